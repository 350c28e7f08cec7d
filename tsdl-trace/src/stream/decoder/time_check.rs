//! Noticing time that steps back within a stream.

use tsdl_runtime::internal::mask;

use crate::framing::Framed;
use crate::report::warning::Warning;

#[derive(Default)]
pub struct TimeCheck {
    /// The time of the latest event, for as long as the next one follows from it.
    pub last_cycles: Option<u64>,
    faults: u64,
}

impl TimeCheck {
    /// Notes that a packet begins at `begin`. That explains a gap which is too long for a narrow timestamp, but no step back.
    pub fn note_packet(&mut self, begin: Option<u64>, timestamp_bits: u32) {
        if timestamp_bits < 64
            && let Some(begin) = begin
            && let Some(last) = self.last_cycles
        {
            self.last_cycles = Some(last.max(begin));
        }
    }

    /// Checks a `batch` whose positions count from byte `offset` of the file `name`. Warns of the stream's first fault.
    pub fn check(
        &mut self,
        batch: &[Framed],
        timestamp_bits: u32,
        name: &str,
        offset: u64,
    ) -> Option<Warning> {
        // Through a narrow timestamp, a step back reads as a jump of almost a whole period.
        let longest_step = if timestamp_bits == 64 {
            u64::MAX / 2
        } else {
            mask(timestamp_bits) - mask(timestamp_bits) / 64
        };
        let mut last = self.last_cycles.unwrap_or(batch.first()?.cycles);
        let mut warning = None;
        for event in batch {
            if event.cycles.wrapping_sub(last) > longest_step {
                self.faults += 1;
                if self.faults == 1 {
                    let event_offset = offset + u64::from(event.header / 8);
                    warning = Some(if event.cycles < last {
                        Warning::TimeStepsBack(name.to_owned(), event_offset)
                    } else {
                        Warning::TimeJumps(name.to_owned(), event_offset)
                    });
                }
            }
            last = event.cycles;
        }
        self.last_cycles = Some(last);
        warning
    }

    /// The warning that counts the faults after the first, in the stream `name`.
    pub fn summary(&self, name: &str) -> Option<Warning> {
        (self.faults > 1).then(|| Warning::MoreTimeFaults(name.to_owned(), self.faults - 1))
    }
}
