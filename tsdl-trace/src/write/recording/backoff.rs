//! Pausing between requests that a full folder refuses, since each locks and lists the folder.

use std::time::{Duration, Instant};

/// A pause is so many times as long as the refused request took, which bounds the share of time that such requests get.
const PAUSE_FACTOR: u32 = 20;

const MAX_PAUSE: Duration = Duration::from_secs(1);

/// The last request that was refused.
#[derive(Debug, Default)]
pub struct Backoff {
    bytes: u64,
    pause_end: Option<Instant>,
}

impl Backoff {
    /// Whether it is too early to ask for so many `bytes` again. Fewer than were refused may be asked for at once.
    pub fn is_pausing(&self, bytes: u64) -> bool {
        bytes >= self.bytes && self.pause_end.is_some_and(|end| Instant::now() < end)
    }

    /// The pause after a request for `bytes`, which began at `start` and has just been refused.
    pub fn after_refusal(bytes: u64, start: Instant) -> Self {
        let pause = (start.elapsed() * PAUSE_FACTOR).min(MAX_PAUSE);
        Self {
            bytes,
            pause_end: Some(Instant::now() + pause),
        }
    }
}
