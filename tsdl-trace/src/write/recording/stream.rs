//! A stream that threads write in turn, each in packets that carry its own id and name.

use std::io;
use std::sync::Arc;

use tsdl_runtime::internal::{CompiledPreamble, Output, Packets, Thread};
use tsdl_runtime::{Clock, Refusal, Schema, ThreadPackets, WriteError};

use super::clock::SystemClock;
use super::destination::Destination;
use super::identity::Identity;
use super::mapped::MappedFile;

/// The outcome of writing an event.
pub type Written = Result<(), WriteError<io::Error>>;

/// An event, with whatever its header and contexts need.
pub trait Encode {
    /// Appends all of the event, which `thread` writes at the time `now`. `shared` has the lengths and tags of its packet.
    fn encode<const DRY: bool>(
        &self,
        out: &mut Output<DRY>,
        shared: &mut [u64],
        now: u64,
        thread: Thread,
    ) -> Result<(), Refusal>;
}

/// A stream of any class. Each method must be called with the class that the stream was created for.
#[derive(Debug)]
pub struct ThreadStream {
    pub packets: Packets<MappedFile>,
    /// The id of the stream class.
    pub class: u64,
    number: u32,
    clock: SystemClock,
    writer: Identity,
    /// The lengths and tags of the open packet.
    shared: Vec<u64>,
}

impl ThreadStream {
    /// A new stream for the calling thread.
    pub fn create<T: ThreadPackets>(destination: &Arc<Destination>) -> io::Result<Self> {
        const {
            assert!(
                T::PACKET_FORMAT.can_pad(),
                "a recording needs `packet_size` and `content_size` fields in the stream's `packet.context`"
            );
        }
        let store = MappedFile::create(destination, T::ID)?;
        Ok(Self {
            number: store.stream_number(),
            packets: Packets::new(store),
            class: T::ID,
            clock: destination.clock,
            writer: Identity::of_this_thread(),
            shared: Vec::new(),
        })
    }

    /// Makes the calling thread the writer of what follows.
    pub fn take_over<T: ThreadPackets>(&mut self) {
        self.packets.close_packet(T::PACKET_FORMAT);
        self.writer = Identity::of_this_thread();
    }

    /// Writes `event` at the present time.
    #[inline(always)]
    pub fn write<T: ThreadPackets>(&mut self, event: &impl Encode) -> Written {
        let now = if T::TIMEBASE.is_some() {
            self.clock.now()
        } else {
            0
        };
        match self.append::<T>(event, now) {
            Ok(()) => Ok(()),
            Err(refusal) => self.write_to_new_packet::<T>(event, now, refusal),
        }
    }

    #[inline(always)]
    fn append<T: ThreadPackets>(&mut self, event: &impl Encode, now: u64) -> Result<(), Refusal> {
        let mut shared = T::Schema::NO_SHARED;
        for (copy, &value) in shared.as_mut().iter_mut().zip(&self.shared) {
            *copy = value;
        }
        let thread = self.writer.writing(self.number);
        self.packets.append(
            T::PACKET_FORMAT,
            now,
            #[inline(always)]
            |out| event.encode(out, shared.as_mut(), now, thread),
        )
    }

    /// Writes an event that the open packet has met with `refusal`, if another packet can help.
    #[cold]
    fn write_to_new_packet<T: ThreadPackets>(
        &mut self,
        event: &impl Encode,
        now: u64,
        refusal: Refusal,
    ) -> Written {
        if self.packets.is_open() && !matches!(refusal, Refusal::TooLarge | Refusal::Gap) {
            return Err(refusal.into());
        }
        self.open_packet::<T>(event, now)?;
        Ok(self.append::<T>(event, now)?)
    }

    /// Begins empty packets until the stream has one that can count discarded events.
    pub fn prepare_to_count<T: ThreadPackets>(&mut self) -> Written {
        while !self.packets.publish_discarded(T::PACKET_FORMAT) {
            let now = self.clock.now();
            self.open_packet::<T>(&NoEvent, now)?;
        }
        Ok(())
    }

    fn open_packet<T: ThreadPackets>(&mut self, first: &impl Encode, now: u64) -> Written {
        let thread = self.writer.writing(self.number);
        let mut preamble = CompiledPreamble::<T>::new(T::thread_packet_fields(thread)?);
        self.packets
            .make_room(&mut preamble, now, &mut |out, preamble| {
                let mut shared = preamble.measured;
                first.encode(out, shared.as_mut(), now, thread)
            })?;
        self.shared = preamble.shared.as_ref().to_vec();
        Ok(())
    }
}

struct NoEvent;

impl Encode for NoEvent {
    fn encode<const DRY: bool>(
        &self,
        _: &mut Output<DRY>,
        _: &mut [u64],
        _: u64,
        _: Thread,
    ) -> Result<(), Refusal> {
        Ok(())
    }
}
