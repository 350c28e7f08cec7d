//! Guessing where a damaged stream goes on.

use super::{Cursor, Fault, Framer, Progress, Scanner, Window};
use crate::bits::mask;

/// How many consecutive events make a place plausible, unless the stream ends before.
const RUN_LENGTH: usize = 8;

/// How far a run of plausible events may reach, in bytes. It bounds the work spent on each place.
const LOOKAHEAD: usize = 1 << 16;

/// How many bytes of a stretch of zeros, or of a packet that has lost some, may belong to what follows it.
pub(super) const LOOKAHEAD_OVERLAP: u64 = 64;

/// Garbage that happens to end where a real event starts is betrayed by its time: the step from it is this many times
/// longer than any between the events that follow.
const SUSPICIOUS_STEP: u64 = 64;

/// What a place in a stream holds.
pub(super) enum Verdict<T> {
    Sound(T),
    Damaged(Fault),
    /// More bytes are needed to tell.
    Unknown,
}

impl Scanner {
    /// Moves to the next byte. Where alignment has no packet header to count from, it counts from there.
    pub(super) fn step(&mut self) {
        self.position = (self.position / 8 + 1) * 8;
        if !self.in_packet || self.packet().events_start == 0 {
            self.origin += self.position / 8;
            self.position = 0;
        }
    }

    /// Moves to the next plausible packet or, within a packet that has no size, event. Fails at the stream's end.
    pub(super) fn search(&mut self, window: &Window, framer: &mut dyn Framer) -> Verdict<()> {
        loop {
            if let Some(end) = window
                .end
                .filter(|_| window.ends_before(self.origin, self.position + 1))
            {
                return Verdict::Damaged(Fault::Cut(end));
            }
            if window.from(self.origin).len() as u64 <= self.position / 8 {
                return Verdict::Unknown;
            }
            let verdict = if self.in_packet {
                self.judge_events(window, framer, self.position, None)
            } else {
                match self.try_packet(window, framer) {
                    Verdict::Sound(_) if framer.format().has_magic => Verdict::Sound(()),
                    Verdict::Sound((info, _)) => {
                        self.judge_events(window, framer, info.events_start, info.content_bits())
                    }
                    Verdict::Damaged(fault) => Verdict::Damaged(fault),
                    Verdict::Unknown => Verdict::Unknown,
                }
            };
            match verdict {
                Verdict::Damaged(_) => self.step(),
                verdict => return verdict,
            }
        }
    }

    /// Whether a run of events with believable times starts at bit `start`.
    fn judge_events(
        &self,
        window: &Window,
        framer: &mut dyn Framer,
        start: u64,
        end: Option<u64>,
    ) -> Verdict<()> {
        let bytes = window.from(self.origin);
        let near = &bytes[..bytes.len().min((start / 8) as usize + LOOKAHEAD)];
        let (mut cursor, mut clock) = (Cursor::new(near, start), self.clock);
        let mut times = [0; RUN_LENGTH];
        let mut count = 0;
        while count < RUN_LENGTH && end != Some(cursor.position()) {
            let (before, mut progress) = (cursor.position(), Progress::new(clock));
            let framed = framer
                .event(&mut cursor, &mut progress)
                .and_then(|frame| cursor.try_stay().map(|()| frame));
            let fault = match framed {
                Ok(frame)
                    if cursor.position() > before
                        && end.is_none_or(|end| cursor.position() <= end) =>
                {
                    (times[count], clock, count) = (frame.cycles, progress.clock, count + 1);
                    continue;
                }
                Ok(_) => Fault::EmptyEvent,
                Err(Fault::Overrun) if near.len() == bytes.len() => {
                    match self.shortage::<()>(window, cursor.position()) {
                        Verdict::Damaged(fault) => fault,
                        _ => return Verdict::Unknown,
                    }
                }
                Err(fault) => fault,
            };
            // A shorter run counts if it ends with the data, or if it has some length and only the end stops it.
            let unused = near
                .get(before.div_ceil(8) as usize..)
                .unwrap_or_default()
                .iter()
                .all(|&byte| byte == 0);
            if !(count > 0 && unused
                || count > 2 && matches!(fault, Fault::Cut(_) | Fault::TooLarge))
            {
                return Verdict::Damaged(fault);
            }
            break;
        }
        if believable(&times[..count], framer.format().timestamp_bits) {
            Verdict::Sound(())
        } else {
            Verdict::Damaged(Fault::Overrun)
        }
    }
}

fn believable(times: &[u64], timestamp_bits: u32) -> bool {
    let mut steps = times.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
    let first = steps.next().unwrap_or(0);
    let longest = steps.max();
    longest.unwrap_or(0).max(first) <= mask(timestamp_bits) / 2
        && longest.is_none_or(|longest| first / SUSPICIOUS_STEP <= longest)
}
