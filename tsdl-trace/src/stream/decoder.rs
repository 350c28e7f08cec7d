//! From a stream's parts to its batches of events and the messages between them, all on the stream's own clock.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use tsdl_runtime::PacketInfo;
use tsdl_runtime::internal::{Item, mask};

use super::time_resolver::is_mapped;
use super::{Found, Part, PartQueue, Scan, losses, seek};
use crate::classes::info::TraceInfo;
use crate::events::batch::View;
use crate::events::content::Content;
use crate::events::message::{Inactivity, Message, Moment};
use crate::events::packet::{Packet, PacketData, Stream};
use crate::framing::Framed;
use crate::framing::Observed;
use crate::report::error::{Error, ErrorKind};
use crate::report::warning::Warning;
use crate::source::Nature;

/// The memory that the windows of all streams share, and the least and most that one gets.
const WINDOWS_BYTES: usize = 8 << 20;
const READ_SIZES: (usize, usize) = (1 << 10, 1 << 16);

/// The events that the batches of all streams share, so that they stay in the cache; and the least and most that one gets.
const BATCHES_EVENTS: usize = 8 << 10;
const BATCH_SIZES: (usize, usize) = (16, 512);

/// Which stream a decoder reads.
pub enum Identity {
    Known(Stream),
    /// Its name, and an id for if its packets have none. The first packet will tell its class.
    Unseen(Arc<TraceInfo>, u64, String),
}

pub enum Entry {
    Events(View, Vec<Framed>),
    Message(Result<Message, Error>),
}

/// What a step of decoding came to.
#[derive(PartialEq, Eq)]
pub enum Progress {
    Made,
    Pending,
    Done,
}

/// What tells a packet from others, when snapshots of a stream overlap.
type Fingerprint = [Option<u64>; 4];

pub struct Decoder {
    pub identity: Identity,
    /// Those still to be read, last first.
    parts: Vec<Part>,
    /// Where the further files of a followed stream arrive.
    pub later_parts: Option<Arc<PartQueue>>,
    /// Whether such a file has had no packet yet that the earlier ones lacked.
    is_catching_up: bool,
    /// The part that is being read, and its name.
    scan: Option<(Scan, String)>,
    read_size: usize,
    batch_size: usize,
    pub entries: VecDeque<Entry>,
    pub observed: Vec<Observed>,
    /// Batches that have been used, to be filled again.
    pub spare_batches: Vec<Vec<Framed>>,
    has_begun: bool,
    packet: Option<Packet>,
    previous: Option<PacketInfo>,
    /// The packets that a later part may hold again.
    repeatable: HashSet<Fingerprint>,
    clock: u64,
    /// The time of the latest event, for as long as the next one follows from it.
    last_cycles: Option<u64>,
    time_faults: u64,
    /// Packets that begin after this time are passed over.
    latest_begin: Option<i128>,
}

impl Decoder {
    /// Reads `parts`, as one of `count` streams, with the stream's clock at `clock`.
    pub fn new(identity: Identity, mut parts: Vec<Part>, clock: u64, count: usize) -> Self {
        parts.reverse();
        Self {
            identity,
            parts,
            later_parts: None,
            is_catching_up: false,
            scan: None,
            read_size: (WINDOWS_BYTES / count.max(1)).clamp(READ_SIZES.0, READ_SIZES.1),
            batch_size: (BATCHES_EVENTS / count.max(1)).clamp(BATCH_SIZES.0, BATCH_SIZES.1),
            entries: VecDeque::new(),
            observed: Vec::new(),
            spare_batches: Vec::new(),
            has_begun: false,
            packet: None,
            previous: None,
            repeatable: HashSet::new(),
            clock,
            last_cycles: None,
            time_faults: 0,
            latest_begin: None,
        }
    }

    /// Reads one scan that is under way.
    pub fn of_scan(scan: Scan, id: u64, name: String) -> Self {
        let identity = Identity::Unseen(Arc::clone(&scan.interpreter.trace), id, name.clone());
        Self {
            scan: Some((scan, name)),
            ..Self::new(identity, Vec::new(), 0, 1)
        }
    }

    pub fn trace(&self) -> &Arc<TraceInfo> {
        match &self.identity {
            Identity::Known(stream) => &stream.0.home.0,
            Identity::Unseen(trace, ..) => trace,
        }
    }

    pub fn stream(&self) -> Option<&Stream> {
        if let Identity::Known(stream) = &self.identity {
            Some(stream)
        } else {
            None
        }
    }

    pub fn nature(&self) -> Nature {
        match &self.scan {
            Some((scan, _)) => scan.source.nature(),
            None if self.later_parts.is_some() => Nature::Followed,
            None => Nature::Recorded,
        }
    }

    pub fn push(&mut self, message: impl Into<Message>) {
        self.entries.push_back(Entry::Message(Ok(message.into())));
    }

    /// Before the first step: skips the packets that end before `time`.
    pub fn skip_to(&mut self, time: i128) {
        let Identity::Known(stream) = &self.identity else {
            return;
        };
        self.parts.reverse();
        // A file that cannot be read says so when its turn comes.
        self.previous = seek::skip_to(&mut self.parts, stream, time).unwrap_or_default();
        self.parts.reverse();
    }

    /// Reads no further.
    pub fn stop(&mut self) {
        self.scan = None;
        self.parts.clear();
        self.later_parts = None;
    }

    /// Reads no packet that begins after `time`. Where time can step back, as at a reboot, later ones are still looked at.
    pub fn stop_after(&mut self, time: Option<i128>) {
        let can_step_back = self
            .stream()
            .is_some_and(|stream| seek::has_whole_begin(stream.class()) && !is_mapped(stream));
        if can_step_back && self.nature() == Nature::Recorded {
            self.latest_begin = time
        } else {
            self.stop()
        }
    }

    /// Adds some entries.
    pub fn step(&mut self) -> Progress {
        let Some((mut scan, name)) = self.scan.take().or_else(|| self.next_part()) else {
            let may_go_on = self
                .later_parts
                .as_ref()
                .is_some_and(|queue| !queue.is_exhausted());
            return if may_go_on {
                Progress::Pending
            } else {
                self.finish()
            };
        };
        let found = scan.advance();
        let progress = if matches!(found, Ok(Found::Pending)) {
            Progress::Pending
        } else {
            Progress::Made
        };
        match found {
            Ok(Found::Item(Item::Events)) => self.events(&mut scan, &name),
            Ok(Found::Item(Item::PacketBegin)) => self.begin_packet(&mut scan),
            Ok(Found::Item(Item::PacketEnd)) => self.end_packet(scan.scanner.clock()),
            Ok(Found::Item(Item::Damage(error))) => {
                self.last_cycles = None;
                let note = scan.interpreter.explain(error.fault);
                let error = Error::from(ErrorKind::Damage(name.clone(), error)).with_note(note);
                self.entries.push_back(Entry::Message(Err(error)));
            }
            Ok(Found::Idle { class, cycles }) => {
                let trace = &scan.interpreter.trace;
                let clock = trace
                    .metadata()
                    .streams
                    .iter()
                    .find(|stream| stream.id == class)
                    .unwrap_or(&trace.metadata().streams[0])
                    .clock;
                let inactivity = clock.map(|clock| Inactivity {
                    trace: Arc::clone(trace),
                    until: Moment::new(trace, clock, cycles),
                });
                inactivity
                    .into_iter()
                    .for_each(|inactivity| self.push(Message::Inactivity(Box::new(inactivity))));
            }
            Ok(Found::Pending | Found::Item(Item::Starved)) => {}
            Ok(Found::Item(Item::End)) | Err(_) => {
                self.entries
                    .extend(found.err().map(|error| Entry::Message(Err(error))));
                self.clock = scan.scanner.clock();
                self.end_packet(self.clock);
                return Progress::Made;
            }
        }
        self.scan = Some((scan, name));
        progress
    }

    fn next_part(&mut self) -> Option<(Scan, String)> {
        let part = match self.parts.pop() {
            Some(part) => part,
            None => {
                self.is_catching_up = true;
                self.later_parts.as_ref()?.pop()?
            }
        };
        Some((
            part.scan(self.trace(), self.clock, self.read_size),
            part.name,
        ))
    }

    fn finish(&mut self) -> Progress {
        self.end_packet(self.last_cycles.unwrap_or(self.clock));
        let Some(stream) = self.stream().cloned().filter(|_| self.has_begun) else {
            return Progress::Done;
        };
        if self.time_faults > 1 {
            self.push(Warning::MoreTimeFaults(
                stream.name().to_owned(),
                self.time_faults - 1,
            ));
        }
        self.has_begun = false;
        self.push(Message::StreamEnd(stream));
        Progress::Made
    }

    fn packet_of(
        scan: &Scan,
        stream: Stream,
        offset: u64,
        info: PacketInfo,
        preamble: Content,
    ) -> Packet {
        let (trace, class) = (Arc::clone(&scan.interpreter.trace), scan.interpreter.class);
        Packet(Arc::new(PacketData {
            stream,
            trace,
            class,
            offset,
            info,
            preamble,
        }))
    }

    fn begin_packet(&mut self, scan: &mut Scan) {
        let info = *scan.scanner.packet();
        if self.is_repeated(&info) || self.is_behind(&info) {
            return scan.scanner.skip_packet();
        }
        let stream = match &self.identity {
            Identity::Known(stream) => stream.clone(),
            Identity::Unseen(trace, id, name) => Stream::new(
                trace.context.streams.take(1),
                info.stream_instance.unwrap_or(*id),
                name.clone(),
                (Arc::clone(&scan.interpreter.trace), scan.interpreter.class),
            ),
        };
        let begin = stream
            .class()
            .clock
            .zip(info.begin)
            .map(|(clock, begin)| stream.trace().nanoseconds(clock, begin));
        if self.latest_begin.is_some_and(|latest| begin > Some(latest)) {
            self.previous = Some(info);
            return scan.scanner.skip_packet();
        }
        self.identity = Identity::Known(stream.clone());
        if !std::mem::replace(&mut self.has_begun, true) {
            self.push(Message::StreamBegin(stream.clone()));
        }
        let preamble = Content::of_packet(
            scan.scanner.preamble(&scan.buffer.window()),
            scan.interpreter.take_notes(),
        );
        let packet = Self::packet_of(scan, stream, scan.scanner.packet_offset(), info, preamble);
        for loss in losses::between(self.previous.as_ref(), &packet, |cycles| {
            moment(&packet, cycles)
        })
        .collect::<Vec<_>>()
        {
            self.push(Message::Loss(Box::new(loss)));
        }
        self.push(Message::PacketBegin(
            packet.clone(),
            info.begin
                .and_then(|begin| moment(&packet, begin))
                .map(Box::new),
        ));
        // A packet's beginning tells a long gap legitimately, but not a step back.
        self.last_cycles = self.last_cycles.map(|last| {
            last.max(
                info.begin
                    .filter(|_| scan.interpreter.program().plan.format.timestamp_bits < 64)
                    .unwrap_or(0),
            )
        });
        self.packet = Some(packet);
    }

    /// Whether an earlier part held this very packet, as consecutive snapshots of a ring buffer do.
    fn is_repeated(&mut self, info: &PacketInfo) -> bool {
        let fingerprint = [
            info.begin,
            info.end,
            info.content_size,
            info.sequence.map(|sequence| sequence.value),
        ];
        let next_begin = self.parts.last().and_then(|part| part.first?.begin);
        let is_repeated = self.repeatable.contains(&fingerprint)
            && self
                .previous
                .is_some_and(|previous| previous.begin >= info.begin);
        if info.stream_instance.is_some() && next_begin.is_some_and(|next| Some(next) <= info.begin)
        {
            self.repeatable.insert(fingerprint);
        }
        is_repeated && info.sequence.is_some() | (info.begin != info.end)
    }

    /// Whether a further file of a followed stream starts with a packet that has been read, as a copy of one does.
    fn is_behind(&mut self, info: &PacketInfo) -> bool {
        let number = |info: &PacketInfo| info.sequence.map(|sequence| sequence.value);
        let is_old = |previous: PacketInfo| {
            number(info) <= number(&previous) && info.begin <= previous.begin
        };
        self.is_catching_up &= self.previous.is_some_and(is_old);
        self.is_catching_up
    }

    fn end_packet(&mut self, clock: u64) {
        let Some(packet) = self.packet.take() else {
            return;
        };
        // Some tracers end a packet before its last event, and a crash leaves the end unset.
        let mut info = *packet.info();
        info.end = info.end.map(|end| end.max(clock));
        self.push(Message::PacketEnd(
            packet.clone(),
            info.end.and_then(|end| moment(&packet, end)).map(Box::new),
        ));
        self.previous = Some(info);
    }

    fn events(&mut self, scan: &mut Scan, name: &str) {
        let Some(mut packet) = self.packet.clone() else {
            return scan.scanner.skip_packet();
        };
        if !Arc::ptr_eq(&packet.0.trace, &scan.interpreter.trace)
            || packet.info() != scan.scanner.packet()
        {
            packet = Self::packet_of(
                scan,
                packet.stream().clone(),
                packet.offset(),
                *scan.scanner.packet(),
                packet.0.preamble.clone(),
            );
            self.packet = Some(packet.clone());
        }
        let mut batch = self.spare_batches.pop().unwrap_or_default();
        batch.clear();
        scan.frame_into(&mut batch, self.batch_size, &mut self.observed);
        if let Some(first) = batch.first() {
            self.precede(&packet, first.cycles);
        }
        let (offset, program) = (
            scan.scanner.origin(),
            &packet.0.trace.programs[packet.0.class],
        );
        self.check_times(&batch, program.plan.format.timestamp_bits, name, offset);
        let content = packet.0.preamble.of_events(
            Arc::clone(&scan.buffer.bytes),
            scan.start(),
            scan.interpreter.take_notes(),
        );
        let (first_key, has_clock) = (
            program.first_key,
            packet.trace().metadata().streams[packet.0.class]
                .clock
                .is_some(),
        );
        self.entries.push_back(Entry::Events(
            View {
                packet,
                content,
                offset,
                first_key,
                has_clock,
            },
            batch,
        ));
    }

    /// Some tracers begin a packet, or end the one before, later than its first event, at `cycles`. The merge would
    /// then hold that event back, so the messages before it move up.
    fn precede(&mut self, packet: &Packet, cycles: u64) {
        for entry in self.entries.iter_mut().rev() {
            let Entry::Message(Ok(message)) = entry else {
                return;
            };
            let floor = self
                .last_cycles
                .filter(|_| matches!(message, Message::PacketEnd(..)))
                .unwrap_or(0);
            if let Some(time) = message
                .moments_mut()
                .first_mut()
                .filter(|time| time.cycles > cycles.max(floor))
            {
                *time = moment(packet, cycles.max(floor)).unwrap_or(*time);
            }
        }
    }

    /// Whether the last messages can still move up, to an event that has not been framed yet.
    pub fn is_between_events(&self) -> bool {
        match self.entries.back() {
            None | Some(Entry::Message(Ok(Message::PacketBegin(..)))) => true,
            // An end that is followed by an empty packet need not wait any longer.
            Some(Entry::Message(Ok(Message::PacketEnd(..)))) => {
                self.nature() == Nature::Recorded && self.entries.len() == 1
            }
            _ => false,
        }
    }

    /// Warns of time that steps back. Through a narrow timestamp, that reads as a jump of almost a whole period.
    fn check_times(&mut self, batch: &[Framed], timestamp_bits: u32, name: &str, offset: u64) {
        let longest = if timestamp_bits == 64 {
            u64::MAX / 2
        } else {
            mask(timestamp_bits) - mask(timestamp_bits) / 64
        };
        let Some(mut last) = self.last_cycles.or(batch.first().map(|first| first.cycles)) else {
            return;
        };
        for event in batch {
            if event.cycles.wrapping_sub(last) > longest {
                self.time_faults += 1;
                let warning = if event.cycles < last {
                    Warning::TimeStepsBack
                } else {
                    Warning::TimeJumps
                };
                if self.time_faults == 1 {
                    self.push(warning(
                        name.to_owned(),
                        offset + u64::from(event.header / 8),
                    ));
                }
            }
            last = event.cycles;
        }
        self.last_cycles = Some(last);
    }
}

fn moment(packet: &Packet, cycles: u64) -> Option<Moment> {
    packet.trace().metadata().streams[packet.0.class]
        .clock
        .map(|clock| Moment::new(packet.trace(), clock, cycles))
}
