//! The clock of a recording.

use std::time::Instant;

use tsdl_runtime::Clock;
use tsdl_runtime::internal::NANOSECONDS;

/// The system's monotonic clock, in nanoseconds since a [`Recording`](super::Recording) was created.
#[derive(Clone, Copy, Debug)]
pub struct SystemClock(Instant);

impl SystemClock {
    pub(super) fn start() -> Self {
        Self(Instant::now())
    }
}

impl Clock for SystemClock {
    #[inline]
    fn now(&mut self) -> u64 {
        let elapsed = self.0.elapsed();
        elapsed.as_secs() * NANOSECONDS + u64::from(elapsed.subsec_nanos())
    }
}
