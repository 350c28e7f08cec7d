//! How often a counter has wrapped before a stream first appears on a line that it shares with others.
//!
//! A packet is sent about when it ends, so a new stream's first packet ends about when the one before it did. But the
//! streams may also have been put one after the other, as `cat` does. So the wraps are only *supposed* until an older
//! stream goes on at a time that fits them.

use std::collections::HashMap;

use tsdl_metadata::model::Role;
use tsdl_runtime::internal::{EarlyWrap, mask};

use crate::classes::info::TraceInfo;
use crate::stream::{Scan, Start, StreamKey};

/// A packet may be sent late by one part in so many of the counter's period.
const DELAY_PARTS: u64 = 4;

const BATCH_SIZE: usize = 1024;

/// The times of the streams in one file or pipe.
#[derive(Default)]
pub struct LineClock {
    /// The streams whose counters wrap, in the order in which they have appeared.
    streams: Vec<StreamClock>,
    indices: HashMap<StreamKey, usize>,
    /// The index of the stream whose packet is open.
    open_stream: Option<usize>,
}

struct StreamClock {
    counter: Counter,
    /// The latest time, without the wraps before the first packet.
    own_cycles: u64,
    /// How many wraps there were before the first packet.
    earlier_wraps: u64,
    certainty: Certainty,
}

#[derive(Clone, Copy, PartialEq)]
enum Certainty {
    /// The first packet has not ended.
    Unknown,
    Supposed,
    Confirmed,
    /// Nothing has borne the supposed wraps out, so they do not count.
    Doubtful,
}

/// A counter whose wraps the packets of a stream class do not tell.
struct Counter {
    clock: usize,
    /// The width of the widest field that holds it.
    bits: u32,
    wrap: EarlyWrap,
}

impl Counter {
    /// The counter of the stream class at the index `class`, if it wraps.
    fn of(trace: &TraceInfo, class: usize) -> Option<Self> {
        let stream_class = &trace.metadata().streams[class];
        let clock = stream_class.clock?;
        let timestamp_bits = trace.programs[class].plan.format.timestamp_bits;
        let context = stream_class.packet_context.as_ref();
        let begin = context.and_then(|context| context.member_with(Role::Begin)?.integer());
        let bits = begin
            .map_or(0, |begin| begin.bits)
            .clamp(timestamp_bits, 64);
        let wrap = match trace.context.options.decoding.clock_period {
            Some(period) => {
                let timebase = trace.metadata().clocks[clock].timebase;
                EarlyWrap::new(period, timebase, timestamp_bits)
            }
            None => EarlyWrap::with_period(1_u64.checked_shl(bits)?, bits),
        };
        (wrap.period() - 1 <= mask(bits)).then_some(Self { clock, bits, wrap })
    }

    /// Takes in the scanner's `clock`, whose higher bits count the wraps of all streams together.
    fn follow(&mut self, clock: u64) -> u64 {
        self.wrap.follow(clock & mask(self.bits))
    }
}

impl StreamClock {
    fn period(&self) -> u64 {
        self.counter.wrap.period()
    }

    fn earlier_cycles(&self) -> u64 {
        self.earlier_wraps.saturating_mul(self.period())
    }

    fn cycles(&self) -> u64 {
        self.own_cycles.saturating_add(self.earlier_cycles())
    }

    /// The earliest time at which a packet can end that is sent after one that ends at `cycles`.
    fn earliest_after(&self, cycles: u64) -> u64 {
        cycles.saturating_sub(self.period() / DELAY_PARTS)
    }

    /// Settles the supposed wraps by the time at which an older stream goes on.
    fn settle(&mut self, older_cycles: u64) {
        let excess = self
            .earliest_after(self.cycles())
            .saturating_sub(older_cycles);
        if excess > self.period() {
            return self.doubt();
        }
        // One wrap too many was supposed if the first packet was sent very late.
        self.earlier_wraps -= u64::from(excess > 0);
        self.certainty = Certainty::Confirmed;
    }

    fn doubt(&mut self) {
        self.earlier_wraps = 0;
        self.certainty = Certainty::Doubtful;
    }
}

impl LineClock {
    /// A clock for a line with streams of `trace`, unless all their packets tell their whole time.
    pub fn new(trace: &TraceInfo) -> Option<Self> {
        let mut classes = 0..trace.metadata().streams.len();
        let has_wraps = classes.any(|class| Counter::of(trace, class).is_some());
        has_wraps.then(Self::default)
    }

    /// Takes in the packet that `scan` has just begun, which has this `key`.
    pub fn begin_packet(&mut self, scan: &Scan, key: StreamKey) {
        if !self.indices.contains_key(&key)
            && let Some(counter) = Counter::of(&scan.interpreter.trace, scan.interpreter.class)
        {
            self.indices.insert(key, self.streams.len());
            self.streams.push(StreamClock {
                counter,
                own_cycles: 0,
                earlier_wraps: 0,
                certainty: Certainty::Unknown,
            });
        }
        self.open_stream = self.indices.get(&key).copied();
        self.follow(scan.scanner.packet().begin);
    }

    /// Moves `scan` past some events. A packet can last several periods, which only its events show.
    pub fn pass_events(&mut self, scan: &mut Scan) {
        let mut batch = Vec::new();
        scan.frame_into(&mut batch, BATCH_SIZE, &mut Vec::new());
        scan.interpreter.take_notes();
        self.follow(batch.iter().map(|event| event.cycles));
    }

    /// Takes in the end of the packet that `scan` has just left.
    pub fn end_packet(&mut self, scan: &Scan) {
        // A crash leaves the end unset.
        self.follow(scan.scanner.packet().end.filter(|&end| end != 0));
        let Some(index) = self.open_stream.take() else {
            return;
        };
        match self.streams[index].certainty {
            Certainty::Unknown => self.suppose_wraps(index),
            Certainty::Confirmed => self.settle_streams_after(index),
            Certainty::Supposed | Certainty::Doubtful => {}
        }
    }

    fn follow(&mut self, clocks: impl IntoIterator<Item = u64>) {
        let Some(index) = self.open_stream else {
            return;
        };
        let stream = &mut self.streams[index];
        for clock in clocks {
            stream.own_cycles = stream.counter.follow(clock);
        }
    }

    /// Gives the stream at `index`, whose first packet has ended, the fewest wraps that bring it up to the line's time.
    fn suppose_wraps(&mut self, index: usize) {
        let clock = self.streams[index].counter.clock;
        let older = self.streams[..index].iter();
        let peers = older.filter(|older| older.counter.clock == clock);
        let line_cycles = peers.map(StreamClock::cycles).max().unwrap_or(0);
        let stream = &mut self.streams[index];
        let earliest = stream.earliest_after(line_cycles);
        let lag = earliest.saturating_sub(stream.own_cycles);
        stream.earlier_wraps = lag.div_ceil(stream.period());
        stream.certainty = if lag == 0 {
            Certainty::Confirmed
        } else {
            Certainty::Supposed
        };
    }

    fn settle_streams_after(&mut self, index: usize) {
        let clock = self.streams[index].counter.clock;
        let cycles = self.streams[index].cycles();
        for newer in &mut self.streams[index + 1..] {
            if newer.certainty == Certainty::Supposed && newer.counter.clock == clock {
                newer.settle(cycles);
            }
        }
    }

    /// Confirms what is supposed, because the line is live: its packets come in the order of time.
    pub fn confirm_all(&mut self) {
        for stream in &mut self.streams {
            if stream.certainty == Certainty::Supposed {
                stream.certainty = Certainty::Confirmed;
            }
        }
    }

    /// Gives up on what is not confirmed, because no further packet can be waited for.
    pub fn doubt_the_rest(&mut self) {
        for stream in &mut self.streams {
            if matches!(stream.certainty, Certainty::Unknown | Certainty::Supposed) {
                stream.doubt();
            }
        }
    }

    /// How the clock of the stream with `key` starts. `None` until that is settled.
    pub fn start_of(&self, key: StreamKey) -> Option<Start> {
        let Some(&index) = self.indices.get(&key) else {
            return Some(Start::default());
        };
        let stream = &self.streams[index];
        match stream.certainty {
            Certainty::Unknown | Certainty::Supposed => None,
            Certainty::Confirmed | Certainty::Doubtful => Some(Start {
                earlier_cycles: stream.earlier_cycles(),
                is_doubtful: stream.certainty == Certainty::Doubtful,
            }),
        }
    }
}
