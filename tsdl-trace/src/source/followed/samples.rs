//! Bytes that are remembered from a followed file, to tell whether it still holds the same stream.

use std::io;

use crate::source::descriptor::Descriptor;

/// How many bytes of a file are remembered in each place.
const SAMPLE_BYTES: usize = 256;

/// How a file compares with what is remembered of it, from the best case to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Same,
    /// The file agrees as far as it goes, and ends too early. It may be in the middle of being copied again.
    Shorter,
    Different,
}

struct Sample {
    offset: u64,
    bytes: Vec<u8>,
}

impl Sample {
    fn compare(&self, descriptor: &Descriptor) -> Likeness {
        let found = &mut [0; SAMPLE_BYTES][..self.bytes.len()];
        match descriptor.read_at(self.offset, found) {
            Ok(count) if found[..count] != self.bytes[..count] => Likeness::Different,
            Ok(count) if count < self.bytes.len() => Likeness::Shorter,
            Ok(_) => Likeness::Same,
            Err(_) => Likeness::Different,
        }
    }
}

#[derive(Default)]
pub struct Samples {
    first_events: Option<Sample>,
    latest_events: Option<Sample>,
    /// The start of the file, from when it last had nothing new. It stands in for events until there are some.
    idle_start: Option<Sample>,
}

impl Samples {
    pub fn has_events(&self) -> bool {
        self.first_events.is_some()
    }

    /// Remembers `events`, which were taken from the file at `offset`.
    pub fn remember_events(&mut self, offset: u64, events: &[u8]) {
        let len = events.len().min(SAMPLE_BYTES);
        if self.first_events.is_none() {
            let bytes = events[..len].to_vec();
            self.first_events = Some(Sample { offset, bytes });
        }
        let latest_start = events.len() - len;
        self.latest_events = Some(Sample {
            offset: offset + latest_start as u64,
            bytes: events[latest_start..].to_vec(),
        });
        self.idle_start = None;
    }

    /// Remembers the start of a file that has nothing new, unless it has had events.
    pub fn remember_idle_start(&mut self, descriptor: &Descriptor) -> io::Result<()> {
        if !self.has_events() {
            let mut bytes = vec![0; SAMPLE_BYTES];
            let count = descriptor.read_at(0, &mut bytes)?;
            bytes.truncate(count);
            self.idle_start = Some(Sample { offset: 0, bytes });
        }
        Ok(())
    }

    pub fn forget_idle_start(&mut self) {
        self.idle_start = None;
    }

    pub fn compare(&self, descriptor: &Descriptor) -> Likeness {
        [&self.first_events, &self.latest_events, &self.idle_start]
            .into_iter()
            .flatten()
            .map(|sample| sample.compare(descriptor))
            .max()
            .unwrap_or(Likeness::Same)
    }
}
