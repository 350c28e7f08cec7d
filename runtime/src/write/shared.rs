//! A writer that lives in a `static`, for interrupts and threads alike.

use core::cell::{Cell, RefCell};
use core::sync::atomic::{AtomicBool, Ordering};

use critical_section::Mutex;

use super::{Clock, EventOf, Queue, Sink, Store, WriteError, WriteStream, Writer};
use crate::bits::copy;

/// How many bytes a drain copies out in one critical section.
const DRAIN_BYTES: usize = 64;

/// A writer behind a critical section. The clock is read inside it, so events never swap.
///
/// Its flags are only loaded and stored, which cores without atomic operations can do too.
pub struct Shared<W> {
    writer: Mutex<RefCell<W>>,
    /// The events that were written from within the writer, as by its own sink, and that it has not counted yet.
    nested_writes: Mutex<Cell<u32>>,
    disabled: AtomicBool,
    /// Whether a drain is under way. It only changes within the critical section.
    is_draining: AtomicBool,
}

impl<W> Shared<W> {
    /// Shares `writer`.
    pub const fn new(writer: W) -> Self {
        Self {
            writer: Mutex::new(RefCell::new(writer)),
            nested_writes: Mutex::new(Cell::new(0)),
            disabled: AtomicBool::new(false),
            is_draining: AtomicBool::new(false),
        }
    }

    /// Runs `action` on the writer, within the critical section. `None` if this is called from such an action.
    #[inline]
    pub fn with<R>(&self, action: impl FnOnce(&mut W) -> R) -> Option<R> {
        critical_section::with(|section| {
            let mut writer = self.writer.borrow(section).try_borrow_mut().ok()?;
            Some(action(&mut writer))
        })
    }

    /// Switches tracing on or off. While it is off, a write costs a load and a branch.
    pub fn set_enabled(&self, enabled: bool) {
        self.disabled.store(!enabled, Ordering::Relaxed);
    }
}

impl<S: WriteStream, C: Clock, T: Store> Shared<Writer<'_, S, C, T>> {
    /// [`Writer::write`], within the critical section.
    ///
    /// # Errors
    /// If the event cannot be encoded or stored.
    #[inline]
    pub fn write<'c, E>(&self, event: &E) -> Result<(), WriteError<T::Error>>
    where
        S: WriteStream<HeaderFields<'c> = (), CommonContext<'c> = ()>,
        E: EventOf<S, Context<'c> = ()>,
    {
        self.write_with(&(), &(), event)
    }

    /// [`Writer::write_with`], within the critical section.
    ///
    /// # Errors
    /// If the event cannot be encoded or stored.
    #[inline]
    pub fn write_with<'c, E: EventOf<S>>(
        &self,
        common: &S::CommonContext<'c>,
        specific: &E::Context<'c>,
        event: &E,
    ) -> Result<(), WriteError<T::Error>>
    where
        S: WriteStream<HeaderFields<'c> = ()>,
    {
        if self.disabled.load(Ordering::Relaxed) {
            return Ok(());
        }
        self.with(|writer| writer.write_with(common, specific, event))
            .unwrap_or_else(|| self.discard_nested_write())
    }

    #[cold]
    fn discard_nested_write(&self) -> Result<(), WriteError<T::Error>> {
        critical_section::with(|section| {
            let count = self.nested_writes.borrow(section);
            count.set(count.get().saturating_add(1));
        });
        Err(WriteError::Discarded)
    }

    /// Has `writer` count the nested writes as discarded.
    fn count_nested_writes(&self, writer: &mut Writer<'_, S, C, T>) {
        let count = critical_section::with(|section| self.nested_writes.borrow(section).take());
        writer.count_discarded(count.into());
    }

    /// [`Writer::flush`], within the critical section.
    ///
    /// # Errors
    /// If the packet cannot be stored.
    pub fn flush(&self) -> Result<(), WriteError<T::Error>> {
        let flushed = self.with(|writer| {
            self.count_nested_writes(writer);
            match writer.flush() {
                Err(WriteError::Discarded) if T::IS_DRAINED => Ok(()),
                flushed => flushed,
            }
        });
        flushed.unwrap_or(Err(WriteError::Discarded))
    }
}

impl<S: WriteStream, C: Clock, const SIZE: usize, const COUNT: usize>
    Shared<Writer<'_, S, C, Queue<SIZE, COUNT>>>
{
    /// Sends the closed packets to `sink`, then the count of any events that found no room, and flushes the sink. The
    /// sink is only called outside the critical section.
    ///
    /// It stops after one queue's worth, so that busy interrupts cannot hold it for ever. A drain that interrupts
    /// another does nothing.
    ///
    /// # Errors
    /// If the sink fails. The next drain goes on from the same byte.
    pub fn drain<K: Sink>(&self, sink: &mut K) -> Result<(), K::Error> {
        let was_draining = self.with(|_| {
            let was_draining = self.is_draining.load(Ordering::Relaxed);
            self.is_draining.store(true, Ordering::Relaxed);
            was_draining
        });
        if was_draining != Some(false) {
            return Ok(());
        }
        let sent = self.send_and_report(sink).and_then(|()| sink.flush());
        self.with(|_| self.is_draining.store(false, Ordering::Relaxed));
        sent
    }

    fn send_and_report<K: Sink>(&self, sink: &mut K) -> Result<(), K::Error> {
        self.send(sink)?;
        // Only the events that were discarded by now must be reported: busy interrupts may never stop adding more.
        let discarded = self.with(|writer| {
            self.count_nested_writes(writer);
            writer.discarded()
        });
        loop {
            let has_report = self.with(Writer::queue_report);
            if has_report != Some(true) {
                break;
            }
            self.send(sink)?;
            if self.with(|writer| writer.discarded()) != discarded {
                break;
            }
        }
        Ok(())
    }

    /// Sends up to one queue's worth of bytes, of which a few at a time are copied out of the critical section.
    fn send<K: Sink>(&self, sink: &mut K) -> Result<(), K::Error> {
        let mut bytes = [0; DRAIN_BYTES];
        let mut budget = SIZE * COUNT;
        while budget > 0 {
            let len = self.with(|writer| {
                copy(&mut bytes, writer.store().peek());
                writer.store().peek().len().min(DRAIN_BYTES)
            });
            let Some(bytes @ [_, ..]) = bytes.get(..len.unwrap_or(0)) else {
                break;
            };
            let sent = sink.write(bytes)?;
            self.with(|writer| writer.store().consume(sent));
            budget = budget.saturating_sub(sent.max(1));
        }
        Ok(())
    }
}
