//! From a stream's parts to its batches of events and the messages between them, all on the stream's own clock.

mod open_part;
mod recent;
mod repeats;
mod time_check;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use tsdl_runtime::internal::{EarlyWrap, Item};
use tsdl_runtime::{Fault, PacketInfo, ReadError};

use self::open_part::OpenPart;
use self::recent::RecentEvents;
use self::repeats::Repeats;
use self::time_check::TimeCheck;
use super::losses::{self, EarlierPackets, moment};
use super::{Found, Identity, Part, PartQueue, Scan, Sorter, StreamKey, seek};
use crate::classes::info::TraceInfo;
use crate::events::batch::View;
use crate::events::content::Content;
use crate::events::message::{Inactivity, Moment};
use crate::events::packet::{Packet, PacketData, Stream};
use crate::events::stream_message::StreamMessage;
use crate::framing::{Framed, Observed};
use crate::report::error::{Error, ErrorKind};
use crate::report::warning::Warning;
use crate::source::Nature;

/// The memory that the windows of all streams share, and the least and the most that one gets.
const ALL_WINDOWS_BYTES: usize = 8 << 20;
const MIN_READ_SIZE: usize = 1 << 10;
const MAX_READ_SIZE: usize = 1 << 16;

/// The events that the batches of all streams share, so that they stay in the cache; and the least and the most that one gets.
const ALL_BATCHES_EVENTS: usize = 8 << 10;
const MIN_BATCH_SIZE: usize = 16;
const MAX_BATCH_SIZE: usize = 512;

pub enum Entry {
    Events(View, Vec<Framed>),
    Message(Result<StreamMessage, Error>),
}

/// What a step of decoding came to.
#[derive(PartialEq, Eq)]
pub enum Progress {
    Made,
    Pending,
    Done,
}

pub struct Decoder {
    pub identity: Identity,
    /// The parts that are still to be read, last first.
    parts: Vec<Part>,
    /// Where the further files of a followed stream arrive.
    pub later_parts: Option<Arc<PartQueue>>,
    /// It is boxed because each step takes it out and puts it back.
    open_part: Option<Box<OpenPart>>,
    read_size: usize,
    batch_size: usize,
    pub entries: VecDeque<Entry>,
    pub observed: Vec<Observed>,
    /// Batches that have been used, to be filled again.
    pub spare_batches: Vec<Vec<Framed>>,
    has_begun: bool,
    open_packet: Option<Packet>,
    pub previous_packet: Option<PacketInfo>,
    earlier_packets: EarlierPackets,
    repeats: Repeats,
    time_check: TimeCheck,
    recent_events: RecentEvents,
    /// Follows a counter that wraps early, if the options give its period.
    early_wrap: Option<EarlyWrap>,
    /// That counter as it was when the open packet began.
    early_wrap_at_packet: Option<EarlyWrap>,
    sorter: Sorter,
    /// The key of the previous packet.
    key: Option<StreamKey>,
    /// The last packet of each other key, where a source has turned out to hold several streams too late to split it.
    other_previous_packets: HashMap<StreamKey, PacketInfo>,
    /// The stream's clock before the open part.
    clock: u64,
    /// Packets that begin after this time are passed over.
    latest_begin: Option<i128>,
}

impl Decoder {
    /// Reads `parts`, as one of `count` streams, with the stream's clock at `clock`.
    pub fn new(identity: Identity, mut parts: Vec<Part>, clock: u64, count: usize) -> Self {
        parts.reverse();
        let count = count.max(1);
        Self {
            identity,
            parts,
            later_parts: None,
            open_part: None,
            read_size: (ALL_WINDOWS_BYTES / count).clamp(MIN_READ_SIZE, MAX_READ_SIZE),
            batch_size: (ALL_BATCHES_EVENTS / count).clamp(MIN_BATCH_SIZE, MAX_BATCH_SIZE),
            entries: VecDeque::new(),
            observed: Vec::new(),
            spare_batches: Vec::new(),
            has_begun: false,
            open_packet: None,
            previous_packet: None,
            earlier_packets: EarlierPackets::Outside,
            repeats: Repeats::default(),
            time_check: TimeCheck::default(),
            recent_events: RecentEvents::default(),
            early_wrap: None,
            early_wrap_at_packet: None,
            sorter: Sorter::default(),
            key: None,
            other_previous_packets: HashMap::new(),
            clock,
            latest_begin: None,
        }
    }

    /// Reads one scan that is under way.
    pub fn of_scan(scan: Scan, id: u64, name: String) -> Self {
        let identity = Identity::Unseen(Arc::clone(&scan.interpreter.trace), id, name.clone());
        Self {
            open_part: Some(Box::new(OpenPart::new(scan, name))),
            ..Self::new(identity, Vec::new(), 0, 1)
        }
    }

    /// Reads so many `bytes` at once, and puts their events in few batches. It must be called before the first step.
    pub fn set_read_size(&mut self, bytes: usize) {
        const SMALL_EVENT_BYTES: usize = 32;
        self.read_size = bytes.max(MIN_READ_SIZE);
        self.batch_size = (bytes / SMALL_EVENT_BYTES).max(MIN_BATCH_SIZE);
    }

    /// Has the packets from number `first` up to the first one that is read reported as lost.
    ///
    /// With no `first`, a stream that does not start with packet 0 has lost an unknown number of packets.
    pub fn expect_packets_from(&mut self, first: Option<u64>) {
        self.earlier_packets = first.map_or(EarlierPackets::SomeLost, EarlierPackets::LostFrom);
    }

    pub fn trace(&self) -> &Arc<TraceInfo> {
        self.identity.trace()
    }

    pub fn stream(&self) -> Option<&Stream> {
        match &self.identity {
            Identity::Known(stream) => Some(stream),
            Identity::Unseen(..) => None,
        }
    }

    pub fn nature(&self) -> Nature {
        match &self.open_part {
            Some(part) => part.scan.source.nature(),
            None if self.later_parts.is_some() => Nature::Followed,
            None => Nature::Recorded,
        }
    }

    /// Whether the other streams must wait while this one has nothing.
    pub fn blocks_others(&self) -> bool {
        let has_yielded = |part: &OpenPart| part.scan.source.has_yielded();
        self.nature() == Nature::Arriving && !self.open_part.as_deref().is_some_and(has_yielded)
    }

    pub fn push(&mut self, message: impl Into<StreamMessage>) {
        self.entries.push_back(Entry::Message(Ok(message.into())));
    }

    fn push_error(&mut self, error: Error) {
        self.entries.push_back(Entry::Message(Err(error)));
    }

    /// Skips the packets that end before `time`. It must be called before the first step.
    pub fn skip_to(&mut self, time: i128) {
        let Identity::Known(stream) = &self.identity else {
            return;
        };
        self.parts.reverse();
        // A file that cannot be read says so when its turn comes.
        let last_skipped = seek::skip_to(&mut self.parts, stream, time).unwrap_or_default();
        self.previous_packet = last_skipped.or(self.previous_packet);
        self.parts.reverse();
    }

    /// Reads no further.
    pub fn stop(&mut self) {
        self.open_part = None;
        self.parts.clear();
        self.later_parts = None;
    }

    /// Reads no packet that begins after `time`. Where time can step back, as at a reboot, later ones are still looked at.
    pub fn stop_after(&mut self, time: Option<i128>) {
        let can_step_back = self.stream().is_some_and(|stream| {
            seek::has_whole_begin(stream.class()) && !stream.has_sync_points()
        });
        if can_step_back && self.nature() == Nature::Recorded {
            self.latest_begin = time;
        } else {
            self.stop();
        }
    }

    /// Adds the entries for what comes next in the stream.
    pub fn step(&mut self) -> Progress {
        let Some(mut part) = self.open_part.take().or_else(|| self.open_next_part()) else {
            return match &self.later_parts {
                Some(queue) if !queue.is_exhausted() => Progress::Pending,
                Some(_) | None => self.end_stream(),
            };
        };
        let mut progress = Progress::Made;
        match part.advance() {
            Ok(Found::Item(Item::Events)) => self.take_events(&mut part),
            Ok(Found::Item(Item::PacketBegin)) => self.begin_packet(&mut part.scan),
            Ok(Found::Item(Item::PacketEnd)) => self.end_packet(part.scan.scanner.clock()),
            Ok(Found::Item(Item::Damage(error))) => self.report_damage(&mut part, error),
            Ok(Found::Item(Item::Starved)) => {}
            Ok(Found::Idle { class, cycles }) => self.report_inactivity(&part.scan, class, cycles),
            Ok(Found::Pending) => progress = Progress::Pending,
            Ok(Found::Item(Item::End)) => return self.end_part(&part),
            Err(error) => {
                self.push_error(error);
                self.note_cut();
                return self.end_part(&part);
            }
        }
        self.open_part = Some(part);
        progress
    }

    fn open_next_part(&mut self) -> Option<Box<OpenPart>> {
        let part = match self.parts.pop() {
            Some(part) => part,
            None => {
                let further_file = self.later_parts.as_ref()?.pop()?;
                self.repeats.note_further_file();
                further_file
            }
        };
        let scan = part.scan(self.trace(), self.clock, self.read_size);
        Some(Box::new(OpenPart::new(scan, part.name)))
    }

    fn end_part(&mut self, part: &OpenPart) -> Progress {
        self.clock = part.scan.scanner.clock();
        self.end_packet(self.clock);
        Progress::Made
    }

    fn end_stream(&mut self) -> Progress {
        self.end_packet(self.time_check.last_cycles.unwrap_or(self.clock));
        let Some(stream) = self.stream().filter(|_| self.has_begun).cloned() else {
            return Progress::Done;
        };
        if let Some(warning) = self.time_check.summary(stream.name()) {
            self.push(warning);
        }
        self.has_begun = false;
        self.push(StreamMessage::StreamEnd(stream));
        Progress::Made
    }

    /// Notes that the open part has ended early.
    fn note_cut(&mut self) {
        if self.open_packet.is_some() {
            self.repeats.note_cut();
        }
    }

    fn report_damage(&mut self, part: &mut OpenPart, error: ReadError) {
        // A banner is just where a reset of the board makes time step back.
        if !matches!(error.fault, Fault::Text | Fault::Doubtful) {
            self.time_check.last_cycles = None;
        }
        if matches!(error.fault, Fault::Cut(_)) {
            self.note_cut();
        }
        let interpreter = &mut part.scan.interpreter;
        let note = interpreter.explain(error.fault).or_else(|| {
            let class = &interpreter.trace.metadata().streams[interpreter.class];
            let timestamp_bits = interpreter.program().plan.format.timestamp_bits;
            self.recent_events
                .explain(error.fault, class, timestamp_bits)
        });
        self.recent_events.clear();
        let damage = Error::from(ErrorKind::Damage(part.name.clone(), error));
        self.push_error(damage.with_note(note));
    }

    /// Passes on the promise that the stream class with the id `class` has no event before `cycles`.
    fn report_inactivity(&mut self, scan: &Scan, class: u64, cycles: u64) {
        let trace = &scan.interpreter.trace;
        let classes = &trace.metadata().streams;
        let class = classes.iter().find(|stream| stream.id == class);
        if let Some(clock) = class.unwrap_or(&classes[0]).clock {
            self.push(StreamMessage::Inactivity(Box::new(Inactivity {
                trace: Arc::clone(trace),
                until: Moment::new(trace, clock, cycles),
            })));
        }
    }

    fn begin_packet(&mut self, scan: &mut Scan) {
        self.recent_events.clear();
        self.note_key(scan);
        self.follow_early_wrap(scan);
        let info = self.packet_info(scan);
        let next_part_begin = self.parts.last().and_then(|part| part.first?.begin);
        let previous = self.previous_packet.as_ref();
        let is_repeated = self.repeats.begin_packet(&info, previous, next_part_begin);
        if is_repeated {
            scan.scanner.skip_packet();
            return;
        }
        let stream = self.identify(scan);
        if self.begins_too_late(&stream, &info) {
            self.previous_packet = Some(info);
            scan.scanner.skip_packet();
            return;
        }
        if !self.has_begun {
            self.has_begun = true;
            self.identity = Identity::Known(stream.clone());
            self.push(StreamMessage::StreamBegin(stream.clone()));
            if scan.share.as_ref().is_some_and(|it| it.start.is_doubtful) {
                self.push(Warning::UnknownWraps(stream.name().to_owned()));
            }
        }
        let preamble = Content::of_packet(
            scan.scanner.preamble(&scan.buffer.window()),
            scan.interpreter.take_notes(),
        );
        let packet = current_packet(scan, stream, info, preamble);
        let losses = match &self.previous_packet {
            Some(previous) => losses::between(previous, &packet),
            None => losses::before_first(&packet, self.earlier_packets),
        };
        for loss in losses {
            self.push(StreamMessage::Loss(Box::new(loss)));
        }
        let begin = info.begin.and_then(|begin| moment(&packet, begin));
        self.push(StreamMessage::PacketBegin(
            packet.clone(),
            begin.map(Box::new),
        ));
        let timestamp_bits = scan.interpreter.program().plan.format.timestamp_bits;
        self.time_check.note_packet(&info, timestamp_bits);
        self.open_packet = Some(packet);
    }

    /// Keeps the losses of several streams apart, if the packet that has just begun shows that there are several.
    fn note_key(&mut self, scan: &Scan) {
        let key = scan.packet_key(&mut self.sorter);
        let Some(previous_key) = self.key.replace(key).filter(|&previous| previous != key) else {
            return;
        };
        if self.other_previous_packets.is_empty()
            && let Some(stream) = self.stream()
        {
            let offset = scan.scanner.packet_offset();
            self.push(Warning::MixedStreams(stream.name().to_owned(), offset));
        }
        if let Some(previous) = self.previous_packet {
            self.other_previous_packets.insert(previous_key, previous);
        }
        self.previous_packet = self.other_previous_packets.get(&key).copied();
        self.time_check.last_cycles = None;
    }

    /// Takes in the beginning of a packet, if the options say that the clock's counter wraps early.
    fn follow_early_wrap(&mut self, scan: &Scan) {
        let trace = &scan.interpreter.trace;
        let Some(period) = trace.context.options.decoding.clock_period else {
            return;
        };
        let Some(clock) = trace.metadata().streams[scan.interpreter.class].clock else {
            return;
        };
        let timebase = trace.metadata().clocks[clock].timebase;
        let timestamp_bits = scan.interpreter.program().plan.format.timestamp_bits;
        let new_wrap = || {
            let earlier_cycles = scan.share.as_ref().map(|it| it.start.earlier_cycles);
            EarlyWrap::new(period, timebase, timestamp_bits).after(earlier_cycles.unwrap_or(0))
        };
        let wrap = self.early_wrap.get_or_insert_with(new_wrap);
        self.early_wrap_at_packet = Some(*wrap);
        if let Some(begin) = scan.scanner.packet().begin {
            wrap.follow(begin);
        }
    }

    /// What the open packet says, with the wraps of its clock's counter added.
    fn packet_info(&self, scan: &Scan) -> PacketInfo {
        let mut info = *scan.scanner.packet();
        if let Some(mut wrap) = self.early_wrap_at_packet {
            info.begin = info.begin.map(|begin| wrap.follow(begin));
            info.end = info.end.map(|end| wrap.follow(end));
        }
        info
    }

    /// The stream of the packet that has just begun.
    fn identify(&self, scan: &Scan) -> Stream {
        match &self.identity {
            // Nobody could look into a pipe before.
            Identity::Known(stream)
                if !self.has_begun && scan.source.nature() == Nature::Arriving =>
            {
                Stream::new(
                    stream.index(),
                    scan.scanner.packet().stream_instance.unwrap_or(stream.id()),
                    stream.name().to_owned(),
                    Arc::clone(&scan.interpreter.trace),
                    scan.interpreter.class,
                )
            }
            Identity::Known(stream) => stream.clone(),
            Identity::Unseen(trace, id, name) => Stream::new(
                trace.context.streams.take(1),
                scan.scanner.packet().stream_instance.unwrap_or(*id),
                name.clone(),
                Arc::clone(&scan.interpreter.trace),
                scan.interpreter.class,
            ),
        }
    }

    fn begins_too_late(&self, stream: &Stream, info: &PacketInfo) -> bool {
        if let Some(latest) = self.latest_begin
            && let Some(clock) = stream.class().clock
            && let Some(begin) = info.begin
        {
            return stream.trace().nanoseconds(clock, begin) > latest;
        }
        false
    }

    fn end_packet(&mut self, clock: u64) {
        let Some(packet) = self.open_packet.take() else {
            return;
        };
        // Some tracers end a packet before its last event, and a crash leaves the end unset.
        let mut info = *packet.info();
        info.end = info.end.map(|end| end.max(clock));
        let end = info.end.and_then(|end| moment(&packet, end));
        self.push(StreamMessage::PacketEnd(packet, end.map(Box::new)));
        self.previous_packet = Some(info);
    }

    /// The open packet, brought up to date if it or the trace's metadata has grown.
    fn updated_packet(&mut self, scan: &Scan) -> Option<Packet> {
        let info = self.packet_info(scan);
        let packet = self.open_packet.as_mut()?;
        let has_same_metadata = Arc::ptr_eq(&packet.0.trace, &scan.interpreter.trace);
        if !has_same_metadata || *packet.info() != info {
            *packet = current_packet(
                scan,
                packet.stream().clone(),
                info,
                packet.0.preamble.clone(),
            );
        }
        Some(packet.clone())
    }

    fn take_events(&mut self, part: &mut OpenPart) {
        let scan = &mut part.scan;
        let Some(packet) = self.updated_packet(scan) else {
            scan.scanner.skip_packet();
            return;
        };
        if self.repeats.events_to_skip > 0 {
            self.skip_repeated_events(scan);
            return;
        }
        let mut batch = self.spare_batches.pop().unwrap_or_default();
        batch.clear();
        let first_observed = self.observed.len();
        scan.frame_into(&mut batch, self.batch_size, &mut self.observed);
        if let Some(wrap) = &mut self.early_wrap {
            add_wraps(wrap, &mut batch, &mut self.observed[first_observed..]);
        }
        self.repeats.note_events(batch.len());
        if let Some(first) = batch.first() {
            self.move_messages_before(&packet, first.cycles);
        }
        let offset = scan.scanner.origin();
        self.recent_events.note(&batch, offset);
        let program = &packet.0.trace.programs[packet.0.class];
        let timestamp_bits = program.plan.format.timestamp_bits;
        let warning = self
            .time_check
            .check(&batch, timestamp_bits, &part.name, offset);
        if let Some(warning) = warning {
            self.push(warning);
        }
        let content = packet.0.preamble.of_events(
            Arc::clone(&scan.buffer.bytes),
            scan.start(),
            scan.interpreter.take_notes(),
        );
        let class = &packet.trace().metadata().streams[packet.0.class];
        let view = View {
            timing: None,
            first_key: program.first_key,
            has_clock: class.clock.is_some(),
            packet,
            content,
            offset,
        };
        self.entries.push_back(Entry::Events(view, batch));
    }

    fn skip_repeated_events(&mut self, scan: &mut Scan) {
        let to_skip = self.repeats.events_to_skip;
        let mut batch = Vec::new();
        scan.frame_into(&mut batch, to_skip.min(self.batch_size), &mut Vec::new());
        scan.interpreter.take_notes();
        self.repeats.events_to_skip = to_skip.saturating_sub(batch.len());
    }

    /// Makes the latest messages no later than the event at `cycles` that follows them.
    ///
    /// Some tracers begin a packet, or end the one before, later than its first event. The merge would then hold that
    /// event back.
    fn move_messages_before(&mut self, packet: &Packet, cycles: u64) {
        for entry in self.entries.iter_mut().rev() {
            let Entry::Message(Ok(message)) = entry else {
                return;
            };
            let mut latest = cycles;
            if matches!(message, StreamMessage::PacketEnd(..)) {
                // A packet does not end before its own last event.
                latest = latest.max(self.time_check.last_cycles.unwrap_or(0));
            }
            if let Some(time) = message.moments_mut().first_mut()
                && time.cycles > latest
                && let Some(earlier) = moment(packet, latest)
            {
                *time = earlier;
            }
        }
    }

    /// Whether the latest messages may still be moved before an event that has not been framed yet.
    pub fn is_between_events(&self) -> bool {
        match self.entries.back() {
            None | Some(Entry::Message(Ok(StreamMessage::PacketBegin(..)))) => true,
            // An end that is followed by an empty packet need not wait any longer.
            Some(Entry::Message(Ok(StreamMessage::PacketEnd(..)))) => {
                self.nature() == Nature::Recorded && self.entries.len() == 1
            }
            Some(_) => false,
        }
    }
}

/// Adds the wraps of an early-wrapping counter to the times of a `batch`, and to what its events have `observed`.
fn add_wraps(wrap: &mut EarlyWrap, batch: &mut [Framed], observed: &mut [Observed]) {
    let mut observed = observed.iter_mut().peekable();
    for event in batch {
        let cycles = wrap.follow(event.cycles);
        while let Some(observation) = observed.next_if(|it| it.cycles == event.cycles) {
            observation.cycles = cycles;
        }
        event.cycles = cycles;
        event.mapped_cycles = cycles;
    }
}

/// The packet that `scan` is in.
fn current_packet(scan: &Scan, stream: Stream, info: PacketInfo, preamble: Content) -> Packet {
    Packet(Arc::new(PacketData {
        stream,
        trace: Arc::clone(&scan.interpreter.trace),
        class: scan.interpreter.class,
        offset: scan.scanner.packet_offset(),
        info,
        preamble,
    }))
}
