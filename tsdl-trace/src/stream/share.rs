//! Telling apart the streams whose packets lie in one file or pipe.

use tsdl_metadata::model::{Field, Metadata, Role, StreamClass};
use tsdl_metadata::plan::member_offsets;
use tsdl_runtime::PacketInfo;
use tsdl_runtime::internal::Cursor;

use crate::source::Pipe;

/// What the packets of one stream have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StreamKey {
    /// The id of the stream class.
    pub class: u64,
    /// The stream's id or, if packets have none, their CPU.
    pub number: Option<u64>,
}

/// Whether the packets of `metadata` can show that they belong to different streams.
pub fn can_tell_streams_apart(metadata: &Metadata) -> bool {
    let header = metadata.packet_header.as_ref();
    let has_ids = header.is_some_and(|header| header.member_with(Role::StreamInstance).is_some());
    let has_cpus = metadata
        .streams
        .iter()
        .any(|class| cpu_field(class).is_some());
    has_ids || has_cpus || metadata.streams.len() > 1
}

/// Gives each packet of a source the key of its stream.
#[derive(Clone, Default)]
pub struct Sorter {
    /// Whether each CPU has a stream of its own. The first change of CPU settles that.
    splits_by_cpu: Option<bool>,
    first_cpu: Option<u64>,
    previous_packet: Option<PacketInfo>,
}

impl Sorter {
    /// The key of the next packet, which is of `class` and whose header and context are `preamble`.
    pub fn key(&mut self, class: &StreamClass, info: &PacketInfo, preamble: &[u8]) -> StreamKey {
        let number = match info.stream_instance {
            Some(id) => Some(id),
            None => read_cpu(class, info, preamble).map(|cpu| self.stream_of_cpu(cpu, info)),
        };
        StreamKey {
            class: class.id,
            number,
        }
    }

    fn stream_of_cpu(&mut self, cpu: u64, info: &PacketInfo) -> u64 {
        let first_cpu = *self.first_cpu.get_or_insert(cpu);
        if cpu != first_cpu && self.splits_by_cpu.is_none() {
            let has_moved = self.previous_packet.is_some_and(|it| continues(&it, info));
            self.splits_by_cpu = Some(!has_moved);
        }
        match self.splits_by_cpu {
            Some(true) => return cpu,
            Some(false) => {}
            None => self.previous_packet = Some(*info),
        }
        first_cpu
    }
}

/// Whether `later` has the number after that of `earlier`, and no earlier time: one writer has moved to another CPU.
fn continues(earlier: &PacketInfo, later: &PacketInfo) -> bool {
    let numbers = later.sequence.zip(earlier.sequence);
    let is_next = numbers.is_some_and(|(later, earlier)| later.since(earlier) == Some(1));
    is_next && earlier.end.or(earlier.begin) <= later.begin
}

/// The `cpu_id` of a packet's context and its offset in bits, if that is constant.
fn cpu_field(class: &StreamClass) -> Option<(&Field, u64)> {
    let context = class.packet_context.as_ref()?;
    let mut members = context.members().iter().zip(member_offsets(context));
    let (field, offset) = members.find(|(member, _)| member.name() == "cpu_id")?;
    Some((field, offset?))
}

fn read_cpu(class: &StreamClass, info: &PacketInfo, preamble: &[u8]) -> Option<u64> {
    let (field, offset) = cpu_field(class)?;
    let integer = field.integer().filter(|integer| integer.bits <= 64)?;
    let mut cursor = Cursor::new(preamble, info.context_start);
    cursor.align(class.packet_context.as_ref()?.alignment);
    Some(cursor.peek(offset, integer.bits, integer.order))
}

/// What the other streams of a source tell of a stream's clock before its first packet.
#[derive(Clone, Copy, Default)]
pub struct Start {
    /// The cycles of the wraps that its counter has made by then.
    pub earlier_cycles: u64,
    /// Whether it may have made more.
    pub is_doubtful: bool,
}

/// One stream's share of a source that holds several.
///
/// Damage between packets belongs to the stream of the packet before it, and so is reported once.
#[derive(Clone)]
pub struct Share {
    sorter: Sorter,
    /// The stream's key. Without one, it is that of the first packet.
    key: Option<StreamKey>,
    /// The pipe of a first stream, which keeps all packets unless the other streams get readers.
    pipe: Option<Pipe>,
    /// Whether the latest packet is of another stream.
    pub is_in_other_stream: bool,
    /// The stream's clock before that packet.
    pub clock: u64,
    pub start: Start,
}

impl Share {
    /// The packets that `sorter` gives this `key`.
    pub fn new(sorter: Sorter, key: StreamKey, start: Start) -> Self {
        Self {
            start,
            sorter,
            key: Some(key),
            pipe: None,
            is_in_other_stream: false,
            clock: 0,
        }
    }

    /// The packets of the first stream in `pipe`.
    pub fn first_of(pipe: Pipe) -> Self {
        Self {
            sorter: Sorter::default(),
            key: None,
            start: Start::default(),
            pipe: Some(pipe),
            is_in_other_stream: false,
            clock: 0,
        }
    }

    /// Notes that a packet begins, as [`Sorter::key`] takes it.
    pub fn begin_packet(&mut self, class: &StreamClass, info: &PacketInfo, preamble: &[u8]) {
        let key = self.sorter.key(class, info, preamble);
        let own_key = *self.key.get_or_insert(key);
        self.is_in_other_stream = key != own_key && self.pipe.as_ref().is_none_or(Pipe::is_split);
    }
}

/// The name of the stream with `key`, which is not the first in the source called `name`.
pub fn later_stream_name(name: &str, key: StreamKey, metadata: &Metadata) -> String {
    match key.number {
        Some(number) if metadata.streams.len() > 1 => format!("{name}#{}.{number}", key.class),
        Some(number) => format!("{name}#{number}"),
        None => format!("{name}#{}", key.class),
    }
}
