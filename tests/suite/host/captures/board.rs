//! A made-up board, whose events have a timestamp of 32 bits and an id of 8, and share their line with a console.

use std::ops::Range;

use fastrand::Rng;
use tsdl_trace::model::{EventClass, Metadata};

pub const CONSOLE_TEXTS: [&str; 11] = [
    "*** Booting the board, build v3.7.0-1234-gabcdef ***\r\n",
    "uart:~$ ",
    "\x1b[1;32muart:~$ \x1b[m",
    "[00:00:01.250,000] <inf> main: sensor ready\r\n",
    "\x1b[0m[00:00:02.004,211] \x1b[1;33m<wrn> net: link is down\x1b[0m\r\n",
    "temperature: 21.5 °C\n",
    "Hello World! qemu_cortex_m3\n",
    "ready\n",
    "OK\r\n",
    "\x1b[8D\x1b[J",
    "\r\n",
];

const NAMES: [&str; 6] = [
    "main",
    "idle",
    "sysworkq",
    "logging",
    "counter_value",
    "rx_queue",
];

/// The nanoseconds that a sleep of one second takes.
const SECOND: Range<u64> = 1_000_000_000..1_000_200_000;

/// How the time between events is distributed.
#[derive(Clone, Copy, Debug)]
pub enum Pace {
    /// Microseconds.
    Busy,
    /// Bursts, with up to a tenth of a second between them.
    Bursty,
    /// A second, which is a quarter of the timestamp's period.
    Slow,
    /// Bursts, with a second between them.
    Sleepy,
    /// Ticks of a clock of 32,768 Hz, so that half of the events have the time of the one before.
    Coarse,
    /// Anything up to half of the timestamp's period, so that time hardly tells an event from other bytes.
    Erratic,
}

/// What a line does to one event.
#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    TextWithin,
    LostBytes,
    NoiseBefore,
}

pub struct Recorded {
    pub cycles: u64,
    pub bytes: Vec<u8>,
}

/// Records `count` events of a few classes of `metadata`.
pub fn record(metadata: &Metadata, pace: Pace, count: usize, random: &mut Rng) -> Vec<Recorded> {
    let class_count = match pace {
        Pace::Slow => random.usize(1..3),
        _ => random.usize(2..20),
    };
    let classes = random.choose_multiple(metadata.events(), class_count);
    let mut cycles = random.u64(1000..1 << 24);
    let mut events = Vec::new();
    for _ in 0..count {
        cycles += match pace {
            Pace::Bursty if random.u8(..8) == 0 => random.u64(1_000_000..100_000_000),
            Pace::Sleepy if random.u8(..5) == 0 => random.u64(SECOND),
            Pace::Busy | Pace::Bursty | Pace::Sleepy => random.u64(1000..60_000),
            Pace::Slow => random.u64(SECOND),
            Pace::Coarse if random.bool() => 0,
            Pace::Coarse => random.u64(1..10) * 1_000_000_000 / 32_768,
            Pace::Erratic => random.u64(100_000_000..2_000_000_000),
        };
        let class = classes[random.usize(..classes.len())];
        let bytes = encode(class, cycles, random);
        events.push(Recorded { cycles, bytes });
    }
    events
}

fn encode(class: &EventClass, cycles: u64, random: &mut Rng) -> Vec<u8> {
    let mut bytes = (cycles as u32).to_le_bytes().to_vec();
    bytes.push(class.id as u8);
    for (index, field) in class.payload.iter().flat_map(|it| it.members()).enumerate() {
        let mut value = if field.integer().is_none() {
            NAMES[random.usize(..NAMES.len())].as_bytes().to_vec()
        } else if index == 0 {
            (0x2000_0400 + 0xb8 * random.u32(..6))
                .to_le_bytes()
                .to_vec()
        } else {
            let values = [0, 0, -1, -11, 100, random.i32(..), random.i32(0..2000)];
            values[random.usize(..values.len())].to_le_bytes().to_vec()
        };
        value.resize(field.size.unwrap() as usize / 8, 0);
        bytes.extend(value);
    }
    bytes
}

/// What a listener has received of some events.
#[derive(Default)]
pub struct Capture {
    pub bytes: Vec<u8>,
    events: Vec<CapturedEvent>,
    /// The offset of each text.
    pub text_offsets: Vec<u64>,
}

struct CapturedEvent {
    offset: u64,
    cycles: u64,
    is_beside_disturbance: bool,
}

/// An event that a reader has given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReadEvent {
    pub offset: u64,
    pub cycles: u64,
}

impl Capture {
    /// The `events` from their byte `join` on. Before each event comes the text, if any, that `text_before` gives.
    pub fn new(
        events: &[Recorded],
        mut join: usize,
        mut text_before: impl FnMut(usize) -> Option<&'static str>,
    ) -> Self {
        let mut capture = Self::default();
        // No reader can know that a capture has not joined its stream within an event.
        let mut is_after_disturbance = true;
        for (index, event) in events.iter().enumerate() {
            if join > 0 {
                capture.bytes.extend(event.bytes.iter().skip(join));
                join = join.saturating_sub(event.bytes.len());
                continue;
            }
            if let Some(text) = text_before(index) {
                capture.text_offsets.push(capture.bytes.len() as u64);
                capture.bytes.extend(text.bytes());
                is_after_disturbance = true;
                if let Some(before) = capture.events.last_mut() {
                    before.is_beside_disturbance = true;
                }
            }
            capture.events.push(CapturedEvent {
                offset: capture.bytes.len() as u64,
                cycles: event.cycles,
                is_beside_disturbance: is_after_disturbance,
            });
            is_after_disturbance = false;
            capture.bytes.extend(&event.bytes);
        }
        capture
    }

    /// All `events`, one of which suffers a `mishap`.
    pub fn with_mishap(events: &[Recorded], mishap: Mishap, random: &mut Rng) -> Self {
        let mut capture = Self::new(events, 0, |_| None);
        let index = random.usize(2..events.len() - 2);
        let start = capture.events[index].offset as usize;
        let end = start + events[index].bytes.len();
        let within = random.usize(start + 1..end);
        let (lost, gained) = match mishap {
            Mishap::TextWithin => {
                let text = random.choice(CONSOLE_TEXTS).unwrap();
                (within..within, Vec::from(text))
            }
            Mishap::LostBytes => (within..end.min(within + random.usize(1..5)), Vec::new()),
            Mishap::NoiseBefore => {
                let noise = (0..random.usize(1..200)).map(|_| random.u8(..));
                (start..start, noise.collect())
            }
        };
        if lost.start > start {
            capture.events.remove(index);
        }
        for event in &mut capture.events[index..] {
            event.offset = event.offset + gained.len() as u64 - lost.len() as u64;
        }
        capture.events[index - 1].is_beside_disturbance = true;
        capture.events[index].is_beside_disturbance = true;
        capture.bytes.splice(lost, gained);
        capture
    }

    /// The first of the `read` events that is false or has the wrong time.
    pub fn invention_in(&self, read: &[ReadEvent]) -> Option<String> {
        // Nothing tells how often the timestamp has wrapped before the first event that is read.
        let mut unseen_cycles = None;
        for event in read {
            let Some(recorded) = self.events.iter().find(|it| it.offset == event.offset) else {
                return Some(format!("{event:?} is false"));
            };
            let unseen_cycles = *unseen_cycles.get_or_insert(recorded.cycles >> 32 << 32);
            if event.cycles + unseen_cycles != recorded.cycles {
                return Some(format!("{event:?} has the wrong time"));
            }
        }
        None
    }

    /// The first event that is not among those `read`, though it is beside no disturbance.
    pub fn loss_in(&self, read: &[ReadEvent]) -> Option<String> {
        let is_read = |event: &&CapturedEvent| read.iter().any(|it| it.offset == event.offset);
        let mut needed = self.events.iter().filter(|it| !it.is_beside_disturbance);
        let lost = needed.find(|event| !is_read(event))?;
        Some(format!("the event at byte {} is lost", lost.offset))
    }

    /// What is wrong with the `read` events, if anything is.
    pub fn fault_in(&self, read: &[ReadEvent]) -> Option<String> {
        self.invention_in(read).or_else(|| self.loss_in(read))
    }

    /// The events before the first text.
    pub fn events_before_text(&self) -> Vec<ReadEvent> {
        let end = self.text_offsets.first().copied().unwrap_or(u64::MAX);
        let before = self.events.iter().take_while(|event| event.offset < end);
        let as_read = |event: &CapturedEvent| ReadEvent {
            offset: event.offset,
            cycles: event.cycles,
        };
        before.map(as_read).collect()
    }
}
