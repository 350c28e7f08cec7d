//! Lending each thread a stream for as long as it lives, so that a recording has only as many as were in use at once.

use std::cell::RefCell;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use tsdl_runtime::ThreadPackets;

use super::destination::Destination;
use super::forks::Process;
use super::stream::ThreadStream;

thread_local! {
    static LEASES: RefCell<Vec<Lease>> = const { RefCell::new(Vec::new()) };
}

/// The streams of one recording that no thread has.
#[derive(Debug)]
pub struct Pool {
    pub destination: Arc<Destination>,
    idle: Mutex<Vec<OwnedStream>>,
    creator: Process,
}

#[derive(Debug)]
struct OwnedStream {
    stream: ThreadStream,
    /// Any other process has inherited the stream, and must not write it.
    owner: Process,
}

/// A thread's hold on a stream. The stream goes back to its pool when the thread ends.
struct Lease {
    /// While this exists, no other pool can have the same address.
    pool: Weak<Pool>,
    /// It is only `None` while the lease is dropped.
    held: Option<OwnedStream>,
}

impl OwnedStream {
    #[inline(always)]
    fn serves(&self, class: u64) -> bool {
        self.stream.class == class && self.owner.is_current()
    }
}

impl Lease {
    /// Whether its recording still exists, and this process may write its stream.
    fn is_of_use(&self) -> bool {
        let is_own = self.held.as_ref().is_some_and(|it| it.owner.is_current());
        is_own && self.pool.strong_count() > 0
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.upgrade()
            && let Some(held) = self.held.take()
        {
            pool.put_back(held);
        }
    }
}

impl Pool {
    pub fn new(destination: Destination) -> Arc<Self> {
        Arc::new(Self {
            destination: Arc::new(destination),
            idle: Mutex::default(),
            creator: Process::current(),
        })
    }

    /// Calls `action` with the calling thread's stream of the class `T`. Only a thread's first call takes a lock.
    ///
    /// # Errors
    /// If the thread has no stream, and none can be created.
    #[inline(always)]
    pub fn with_stream<T: ThreadPackets, R>(
        self: &Arc<Self>,
        action: impl Fn(&mut ThreadStream) -> R,
    ) -> io::Result<R> {
        let outcome = LEASES.try_with(
            #[inline(always)]
            |leases| {
                let mut leases = leases.try_borrow_mut().ok()?;
                let stream = leases
                    .iter_mut()
                    .filter(|lease| lease.pool.as_ptr() == Arc::as_ptr(self))
                    .filter_map(|lease| lease.held.as_mut())
                    .find(|held| held.serves(T::ID))?;
                Some(action(&mut stream.stream))
            },
        );
        match outcome {
            Ok(Some(outcome)) => Ok(outcome),
            Ok(None) | Err(_) => self.with_new_lease::<T, R>(&action),
        }
    }

    #[cold]
    #[inline(never)]
    fn with_new_lease<T: ThreadPackets, R>(
        self: &Arc<Self>,
        action: &dyn Fn(&mut ThreadStream) -> R,
    ) -> io::Result<R> {
        let mut held = self.take::<T>()?;
        let outcome = action(&mut held.stream);
        let lease = Lease {
            pool: Arc::downgrade(self),
            held: Some(held),
        };
        // A thread that is ending can keep no lease. The closure then drops it, which puts the stream back.
        with_leases(move |leases| {
            leases.retain(Lease::is_of_use);
            leases.push(lease);
        });
        Ok(outcome)
    }

    fn take<T: ThreadPackets>(&self) -> io::Result<OwnedStream> {
        let idle = self.idle().and_then(|mut idle| {
            let index = idle.iter().rposition(|held| held.serves(T::ID))?;
            Some(idle.remove(index))
        });
        if let Some(mut held) = idle {
            held.stream.take_over::<T>();
            return Ok(held);
        }
        Ok(OwnedStream {
            stream: ThreadStream::create::<T>(&self.destination)?,
            owner: Process::current(),
        })
    }

    fn put_back(&self, held: OwnedStream) {
        if let Some(mut idle) = self.idle() {
            idle.push(held);
            idle.retain(|held| held.owner.is_current());
        }
    }

    /// Closes the streams that no thread has, so that a full folder can delete their files.
    #[cold]
    pub fn close_idle_streams(&self) {
        if let Ok(mut idle) = self.idle.try_lock() {
            idle.clear();
        }
    }

    /// A forked child never waits for the lock: the thread that held it at the fork does not exist there.
    fn idle(&self) -> Option<MutexGuard<'_, Vec<OwnedStream>>> {
        if self.creator.is_current() {
            self.idle.lock().ok()
        } else {
            self.idle.try_lock().ok()
        }
    }
}

impl Drop for Pool {
    /// Closes the calling thread's streams. Each other thread closes its own when it ends or takes a new one.
    fn drop(&mut self) {
        with_leases(|leases| leases.retain(Lease::is_of_use));
    }
}

/// Calls `action` with the leases of the calling thread, unless they are gone or in use.
fn with_leases(action: impl FnOnce(&mut Vec<Lease>)) {
    let call = |leases: &RefCell<Vec<Lease>>| {
        if let Ok(mut leases) = leases.try_borrow_mut() {
            action(&mut leases);
        }
    };
    LEASES.try_with(call).ok();
}
