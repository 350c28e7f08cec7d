//! A writer for classes that are only known at run time.

use std::sync::Arc;

use tsdl_metadata::model::{Field, Metadata, Role};
use tsdl_metadata::plan::{LATE_ROLES, StreamPlan};
use tsdl_runtime::internal::{Output, PacketFormat, PacketValues, Packets, Preamble, fit};
use tsdl_runtime::{Buffered, MAGIC, Refusal, Sink, WriteError};

use super::copying::CopyMethods;
use super::event::{Copied, Listed, Scopes, Values};
use super::{Encoder, Purpose};
use crate::events::event::Event;
use crate::events::packet::Packet;
use crate::events::value::Value;

/// The size of a packet, unless an event needs more.
const PACKET_BYTES: usize = 1 << 16;

/// How far a packet that reports a loss grows, to end when the loss does.
const MAX_LOSS_PACKET_BYTES: usize = 64 << 20;

/// Writes one stream from dynamic values, as a converter needs to.
///
/// The stream class must have a `packet_size`, and an event header whose `id` and 64-bit `timestamp` are plain members.
/// Fields with a role are filled in. All others take the values that are given, in order.
///
/// An event that would not read back as it was given is refused, and changes nothing. Dropping the writer flushes it;
/// call [`finish`](Self::finish) to learn whether that worked.
pub struct StreamWriter<K: Sink> {
    packets: Packets<Buffered<Vec<u8>, Lent<K>>>,
    preamble: Fields,
    copy_methods: CopyMethods,
    now: u64,
    /// When the open packet must end, if it reports a loss.
    loss_end: Option<u64>,
}

/// A sink, until `finish` takes it back.
struct Lent<K>(Option<K>);

impl<K: Sink> Sink for Lent<K> {
    type Error = K::Error;

    fn write(&mut self, bytes: &[u8]) -> Result<usize, K::Error> {
        self.0
            .as_mut()
            .map_or(Ok(bytes.len()), |sink| sink.write(bytes))
    }

    fn flush(&mut self) -> Result<(), K::Error> {
        self.0.as_mut().map_or(Ok(()), Sink::flush)
    }
}

/// The encoder of a packet's header and context.
struct Fields {
    metadata: Arc<Metadata>,
    stream: usize,
    instance: u64,
    format: PacketFormat,
    /// The packet whose members without a role, in order, give values to those of the new ones.
    packet: Option<Packet>,
    clears_stale_text: bool,
    /// The lengths and tags that events take from the open packet.
    shared: Vec<u64>,
    /// The same for the packet that was last measured.
    measured_shared: Vec<u64>,
}

impl Preamble for Fields {
    fn format(&self) -> PacketFormat {
        self.format
    }

    fn uuid(&self) -> [u8; 16] {
        self.metadata.uuid.map_or([0; 16], |uuid| uuid.0)
    }

    fn encode<const DRY: bool>(
        &mut self,
        out: &mut Output<DRY>,
        values: &PacketValues,
    ) -> Result<[usize; 4], Refusal> {
        let mut encoder = Encoder::new(out, self.purpose(), &[]);
        let mut late = [0; 4];
        let stream = &self.metadata.streams[self.stream];
        let sources = [
            self.packet.as_ref().map(|packet| packet.header()),
            self.packet.as_ref().map(|packet| packet.context()),
        ];
        for (scope, source) in [&self.metadata.packet_header, &stream.packet_context]
            .into_iter()
            .zip(sources)
        {
            let mut copies = source
                .into_iter()
                .flatten()
                .filter(|(member, _)| member.is_data());
            scope.iter().try_for_each(|scope| encoder.align(scope))?;
            for member in scope.iter().flat_map(Field::members) {
                encoder.align(member)?;
                let bits = member.scalar().map_or(0, |(bits, _)| bits);
                let word = match member.role.filter(|_| member.has_meaning()) {
                    None => {
                        copies.next().map_or(Err(Refusal::Values), |(_, value)| {
                            encoder.value(member, value)
                        })?;
                        continue;
                    }
                    Some(Role::Uuid) => {
                        encoder.bytes(&values.uuid)?;
                        continue;
                    }
                    Some(Role::Magic) => MAGIC.into(),
                    Some(Role::StreamClass) => fit(stream.id, bits, "stream_id")?,
                    Some(Role::StreamInstance) => fit(self.instance, bits, "stream_instance_id")?,
                    Some(Role::Begin | Role::Timestamp) => values.now,
                    Some(Role::Sequence) => values.sequence,
                    Some(role) => {
                        LATE_ROLES
                            .iter()
                            .position(|&other| other == role)
                            .map_or(0, |index| {
                                late[index] = encoder.position();
                                values.late[index]
                            })
                    }
                };
                encoder.word(member, member.scalar().ok_or(Refusal::Class)?, word)?;
            }
        }
        let shared = if DRY {
            &mut self.measured_shared
        } else {
            &mut self.shared
        };
        *shared = encoder.into_shared();
        Ok(late)
    }
}

impl<K: Sink> StreamWriter<K> {
    /// A writer for the stream class at index `stream`.
    ///
    /// # Panics
    /// If there is no such class.
    pub fn new(metadata: Arc<Metadata>, stream: usize, sink: K) -> Self {
        let format = StreamPlan::new(&metadata, &metadata.streams[stream]).packet_format;
        let preamble = Fields {
            metadata,
            stream,
            instance: 0,
            format,
            packet: None,
            clears_stale_text: false,
            shared: Vec::new(),
            measured_shared: Vec::new(),
        };
        let packets = Packets::new(Buffered::new(Vec::new(), Lent(Some(sink))));
        Self {
            packets,
            preamble,
            copy_methods: CopyMethods::default(),
            now: 0,
            loss_end: None,
        }
    }

    /// Sets whether zeros replace what follows the NUL in an array of characters. That is often old memory.
    #[must_use]
    pub fn clear_stale_text(mut self, clears: bool) -> Self {
        self.preamble.clears_stale_text = clears;
        self
    }

    /// Sets the `stream_instance_id` of its packets, which is 0 otherwise.
    #[must_use]
    pub fn with_instance(mut self, instance: u64) -> Self {
        self.preamble.instance = instance;
        self
    }

    /// Closes the open packet before something at `cycles`.
    #[cold]
    fn close(&mut self, cycles: u64) {
        self.loss_end
            .take()
            .into_iter()
            .for_each(|end| self.packets.reach(end.min(cycles)));
        self.packets.close_packet(self.preamble.format);
    }

    /// From `cycles` on, packets take the fields that have no role from `packet`, in order.
    pub fn follow_packet(&mut self, packet: &Packet, cycles: u64) {
        self.close(cycles);
        self.preamble.packet = Some(packet.clone());
    }

    /// Goes on with metadata that has more event classes.
    #[inline]
    pub fn set_metadata(&mut self, metadata: &Arc<Metadata>) {
        if !Arc::ptr_eq(&self.preamble.metadata, metadata) {
            self.preamble.metadata = Arc::clone(metadata);
            self.copy_methods = CopyMethods::default();
        }
    }

    /// Writes an event of the class at index `class`, at `cycles`.
    ///
    /// `values` are those of the members of its header, contexts and payload, in order, apart from the header's id and
    /// timestamp.
    ///
    /// # Errors
    /// If the values are too many or too few, one does not suit its field or its length, or the sink fails.
    pub fn write<'v>(
        &mut self,
        class: usize,
        cycles: u64,
        values: impl Iterator<Item = Value<'v>> + Clone,
    ) -> Result<(), WriteError<K::Error>> {
        self.append(class, cycles, &Listed(values))
    }

    /// Writes `event` at `cycles`. Its class must be here too, with the same index, contexts and payload.
    ///
    /// The members of its header give values to those of the new one that have no role, in order: all of them if they
    /// are as many, and else those that have no role either.
    ///
    /// # Errors
    /// As for [`write`](Self::write).
    #[inline]
    pub fn copy(&mut self, event: &Event, cycles: u64) -> Result<(), WriteError<K::Error>> {
        let class = event.class().index();
        let body = self.copy_methods.body(
            event,
            self.preamble.scopes(class, cycles)?,
            self.preamble.clears_stale_text,
        );
        self.append(class, cycles, &Copied { event, body })
    }

    #[inline(always)]
    fn append(
        &mut self,
        class: usize,
        cycles: u64,
        values: &impl Values,
    ) -> Result<(), WriteError<K::Error>> {
        self.now = cycles;
        if self.loss_end.is_some_and(|end| end < cycles) {
            self.close(cycles);
        }
        loop {
            let (format, fields) = (self.preamble.format, &self.preamble);
            let appended = self.packets.append(format, cycles, |out| {
                values.encode(
                    &mut Encoder::new(out, fields.purpose(), &fields.shared),
                    fields.scopes(class, cycles)?,
                )
            });
            match appended {
                // Without an open packet, the lengths and tags of the last one do not count.
                Err(Refusal::Disagrees(_)) if !self.packets.is_open() => {}
                Err(Refusal::TooLarge) if self.grows_for_loss() => continue,
                Err(Refusal::TooLarge) => {}
                result => return Ok(result?),
            }
            self.open(&mut |out, fields| {
                let mut encoder = Encoder::new(out, fields.purpose(), &fields.measured_shared);
                values.encode(&mut encoder, fields.scopes(class, cycles)?)
            })?;
        }
    }

    /// Gives the open packet more room if it reports a loss, and says whether it did.
    #[cold]
    fn grows_for_loss(&mut self) -> bool {
        let memory = self.packets.store().memory();
        self.loss_end
            .take_if(|_| memory.len() >= MAX_LOSS_PACKET_BYTES);
        if self.loss_end.is_some() {
            memory.resize(memory.len() + PACKET_BYTES.max(memory.len() / 4), 0);
            self.packets.widen(self.preamble.format);
        }
        self.loss_end.is_some()
    }

    /// Starts a packet, in a buffer that is large enough for what `measure` appends.
    fn open(
        &mut self,
        measure: &mut dyn FnMut(&mut Output<true>, &Fields) -> Result<(), Refusal>,
    ) -> Result<(), WriteError<K::Error>> {
        loop {
            let size = self.packets.store().memory().len();
            match self
                .packets
                .make_room(&mut self.preamble, self.now, measure)
            {
                Err(WriteError::Refused(Refusal::TooLarge))
                    if size <= crate::stream::MAX_WINDOW_BYTES =>
                {
                    // Small steps keep thousands of short streams small.
                    self.packets
                        .store()
                        .memory()
                        .resize((size * 4).max(1 << 10), 0);
                }
                result => {
                    let memory = self.packets.store().memory();
                    memory.resize(memory.len().max((memory.len() * 2).min(PACKET_BYTES)), 0);
                    return result;
                }
            }
        }
    }

    /// Notes that `packets` were lost from `from` to `begin`, and `events` discarded from `from` to `end`.
    ///
    /// Readers take those times from the end of one packet, and from both ends of the next, which gets the events up to
    /// `end`.
    ///
    /// # Errors
    /// If the sink fails.
    pub fn discard(
        &mut self,
        events: u64,
        packets: u64,
        [from, begin, end]: [u64; 3],
    ) -> Result<(), WriteError<K::Error>> {
        for (cycles, events, packets) in [(from, 0, 0), (begin, events, packets)] {
            self.now = self.now.max(cycles);
            self.close(self.now);
            self.packets.count_discarded(events);
            self.packets.count_lost_packets(packets);
            self.open(&mut |_, _| Ok(()))?;
        }
        self.loss_end = Some(end);
        Ok(())
    }

    /// Ends the stream, and gives the sink back.
    ///
    /// # Errors
    /// If the sink fails.
    pub fn finish(mut self) -> Result<K, WriteError<K::Error>> {
        let ended = self.end();
        match self.packets.store().sink().0.take() {
            Some(sink) => ended.map(|()| sink),
            None => unreachable!("only `finish` takes the sink"),
        }
    }

    fn end(&mut self) -> Result<(), WriteError<K::Error>> {
        self.close(u64::MAX);
        self.packets.flush(&mut self.preamble, || self.now)?;
        self.packets.finish(self.preamble.format)
    }
}

impl<K: Sink> Drop for StreamWriter<K> {
    fn drop(&mut self) {
        _ = self.end();
    }
}

impl Fields {
    #[inline]
    fn purpose(&self) -> Purpose {
        Purpose::Stream {
            clears_stale_text: self.clears_stale_text,
        }
    }

    #[inline]
    fn scopes(&self, class: usize, cycles: u64) -> Result<Scopes<'_>, Refusal> {
        let stream = &self.metadata.streams[self.stream];
        Ok(Scopes {
            stream,
            class: stream.events.get(class).ok_or(Refusal::Class)?,
            cycles,
        })
    }
}
