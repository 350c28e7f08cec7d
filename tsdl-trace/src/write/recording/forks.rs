//! Noticing that this process is the child of a `fork`, at the cost of one load.

use std::sync::atomic::{AtomicU32, Ordering};

/// How many forks lie between the program's start and this process.
static GENERATION: AtomicU32 = AtomicU32::new(0);

/// One process among those that descend from each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(u32);

impl Process {
    /// This process.
    pub fn current() -> Self {
        #[cfg(unix)]
        count_forks();
        Self(GENERATION.load(Ordering::Relaxed))
    }

    /// Whether it is this process, and not one that this was forked from.
    #[inline(always)]
    pub fn is_current(self) -> bool {
        self.0 == GENERATION.load(Ordering::Relaxed)
    }
}

/// Has the C library count every later fork. Asking for the process id instead would be a system call for each event,
/// which takes longer than writing the event.
#[cfg(unix)]
#[allow(unsafe_code)]
fn count_forks() {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }
    static REGISTERED: std::sync::Once = std::sync::Once::new();
    REGISTERED.call_once(|| {
        // SAFETY: the handler lives as long as the program, and only changes an atomic, which is safe after a fork.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    });
}
