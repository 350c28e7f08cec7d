//! The clock of a recording.

use tsdl_runtime::Clock;

/// The system's monotonic clock, in nanoseconds since a [`Recording`](super::Recording) was created.
#[derive(Clone, Copy, Debug)]
pub struct SystemClock {
    start: u64,
}

impl SystemClock {
    pub(super) fn start() -> Self {
        Self {
            start: monotonic_time(),
        }
    }
}

impl Clock for SystemClock {
    #[inline]
    fn now(&mut self) -> u64 {
        monotonic_time().saturating_sub(self.start)
    }
}

/// The nanoseconds since some moment. `Instant` reads the same clock, but its arithmetic adds a tenth to an event's cost.
#[cfg(target_os = "linux")]
#[inline]
fn monotonic_time() -> u64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    time.tv_sec as u64 * tsdl_runtime::internal::NANOSECONDS + time.tv_nsec as u64
}

#[cfg(not(target_os = "linux"))]
#[inline]
fn monotonic_time() -> u64 {
    use std::sync::LazyLock;
    use std::time::Instant;

    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    ORIGIN.elapsed().as_nanos() as u64
}
