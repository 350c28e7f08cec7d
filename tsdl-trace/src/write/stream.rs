//! A writer for classes that are only known at run time.

use std::sync::Arc;

use tsdl_metadata::model::{Field, Metadata};
use tsdl_metadata::plan::writing::HeaderPlan;
use tsdl_metadata::plan::{KnownAlignment, StreamPlan};
use tsdl_runtime::internal::{Output, Packets};
use tsdl_runtime::{Buffered, Refusal, Sink, WriteError};

use super::copying::CopyMethods;
use super::event::{Copied, EventValues, Listed, Target};
use super::header::{self, Header};
use super::preamble::{GivenFields, PacketEncoder};
use super::{Encoder, OwnedValue};
use crate::events::event::Event;
use crate::events::packet::Packet;
use crate::events::value::Value;
use crate::stream::MAX_WINDOW_BYTES;

/// The size of the first buffer. Starting small keeps thousands of short streams small.
const FIRST_BUFFER_BYTES: usize = 1 << 10;

/// The size that packets grow to, unless an event needs more.
const PACKET_BYTES: usize = 1 << 16;

/// How far a packet that reports a loss grows, to end when the loss does.
const MAX_LOSS_PACKET_BYTES: usize = 64 << 20;

/// Writes one stream from dynamic values, as a converter needs to.
///
/// The stream class must have a `packet_size`. The writer fills in the packet's fields that have a role, and the id and
/// the timestamp of each event, in the smallest form that the event header has for them. All other fields take the
/// values that are given, in order. A header cannot be written if one of its members holds both kinds of field.
///
/// An event that would not read back as it was given is refused, and changes nothing. That includes a number that an
/// `f32` field could only round, such as `0.1_f64`: convert it through `f32` first.
///
/// Dropping the writer flushes it; call [`finish`](Self::finish) to learn whether that worked.
pub struct StreamWriter<K: Sink> {
    packets: Packets<Buffered<Vec<u8>, Lent<K>>>,
    preamble: PacketEncoder,
    /// `None` if the event header cannot be written.
    header_plan: Option<HeaderPlan>,
    header_start: KnownAlignment,
    copy_methods: CopyMethods,
    /// The time of the latest event or loss.
    now: u64,
    /// When the open packet must end, if it reports a loss.
    loss_end: Option<u64>,
    /// Whether any packet has been opened.
    has_started: bool,
}

/// A sink, until `finish` takes it back.
struct Lent<K>(Option<K>);

impl<K: Sink> Sink for Lent<K> {
    type Error = K::Error;

    fn write(&mut self, bytes: &[u8]) -> Result<usize, K::Error> {
        match &mut self.0 {
            Some(sink) => sink.write(bytes),
            None => Ok(bytes.len()),
        }
    }

    fn flush(&mut self) -> Result<(), K::Error> {
        self.0.as_mut().map_or(Ok(()), Sink::flush)
    }
}

/// Checks and measures what a new packet must have room for.
type Measure<'a> =
    dyn FnMut(&mut Output<true>, &PacketEncoder, Option<&HeaderPlan>) -> Result<(), Refusal> + 'a;

impl<K: Sink> StreamWriter<K> {
    /// A writer for the stream class at index `stream`.
    ///
    /// # Panics
    /// If there is no such class.
    pub fn new(metadata: Arc<Metadata>, stream: usize, sink: K) -> Self {
        let class = &metadata.streams[stream];
        let plan = StreamPlan::new(&metadata, class);
        Self {
            packets: Packets::new(Buffered::new(Vec::new(), Lent(Some(sink)))),
            header_plan: header::plan(class, plan.header),
            header_start: plan.header,
            preamble: PacketEncoder::new(metadata, stream, plan.packet_format),
            copy_methods: CopyMethods::default(),
            now: 0,
            loss_end: None,
            has_started: false,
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

    /// From `cycles` on, packets take the fields that have no role from `packet`, in order.
    ///
    /// If they are more than those of `packet`, its special fields that are also lengths or tags count among them.
    pub fn follow_packet(&mut self, packet: &Packet, cycles: u64) {
        self.close_packet(cycles);
        self.preamble.given = GivenFields::Copied(packet.clone());
    }

    /// From `cycles` on, packets have these `values` in the fields that have no role, such as `cpu_id`.
    ///
    /// The values are those of the members of the packet's header and then of its context, in order. If there are such
    /// members, no event can be written before this call or one to [`follow_packet`](Self::follow_packet).
    ///
    /// # Errors
    /// If the values are too many or too few, or one does not suit its field or its length. Also if the stream has no
    /// packet sizes, and its one packet has begun. The writer is then as it was.
    pub fn set_packet_fields(
        &mut self,
        values: impl IntoIterator<Item = OwnedValue>,
        cycles: u64,
    ) -> Result<(), Refusal> {
        if self.has_started && !self.preamble.format.is_sized() {
            return Err(Refusal::Values);
        }
        let given = GivenFields::Owned(values.into_iter().collect());
        self.preamble.check(&given)?;
        self.close_packet(cycles);
        self.preamble.given = given;
        Ok(())
    }

    /// Goes on with metadata that has more event classes.
    ///
    /// # Panics
    /// If it lacks the writer's stream class.
    #[inline]
    pub fn set_metadata(&mut self, metadata: &Arc<Metadata>) {
        if !Arc::ptr_eq(&self.preamble.metadata, metadata) {
            self.replace_metadata(metadata);
        }
    }

    #[cold]
    fn replace_metadata(&mut self, metadata: &Arc<Metadata>) {
        self.preamble.metadata = Arc::clone(metadata);
        self.header_plan = header::plan(self.preamble.stream_class(), self.header_start);
        self.copy_methods = CopyMethods::default();
    }

    /// Writes an event of the class at index `class`, at `cycles`.
    ///
    /// `values` are those of the members of its header, contexts and payload, in order. The header's id and timestamp
    /// are left out, with any variant that holds them and its tag.
    ///
    /// # Errors
    /// If the values are too many or too few, one does not suit its field or its length, no timestamp can tell the
    /// time, or the sink fails.
    pub fn write<'v>(
        &mut self,
        class: usize,
        cycles: u64,
        values: impl Iterator<Item = Value<'v>> + Clone,
    ) -> Result<(), WriteError<K::Error>> {
        self.append(class, cycles, &Listed(values))
    }

    /// [`write`](Self::write) for values that the caller builds, which can be structs, arrays, variants and wide
    /// numbers too. The padding between C bit fields takes no value.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use tsdl_trace::{Input, StreamWriter, Trace};
    ///
    /// let text = "
    ///     typealias integer { size = 8; } := u8;
    ///     typealias integer { size = 64; } := u64;
    ///     trace { byte_order = le; };
    ///     stream {
    ///         packet.context := struct { u64 packet_size; u8 cpu_id; };
    ///         event.header := struct { u8 id; u64 timestamp; };
    ///     };
    ///     event { name = batch; fields := struct { u8 len; string files[len]; integer { size = 128; } key; }; };";
    /// let metadata = tsdl_metadata::Source::from_bytes("metadata", text.as_bytes()).parse()?.metadata;
    ///
    /// let mut writer = StreamWriter::new(Arc::new(metadata), 0, Vec::new());
    /// writer.set_packet_fields([3.into()], 0)?;
    /// writer.write_owned(0, 100, &[2.into(), ["a.txt", "b.txt"].into(), u128::MAX.into()])?;
    /// let streams = vec![("stream".into(), writer.finish()?)];
    ///
    /// let trace = Trace::options().open_all([Input::Memory("trace".into(), text.into(), streams)])?;
    /// let event = trace.events().next().unwrap()?;
    /// assert_eq!(event.packet().context().get("cpu_id").unwrap().as_u64(), Some(3));
    /// assert_eq!(format!("{:?}", event.payload().get("files").unwrap()), r#"["a.txt", "b.txt"]"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for `write`.
    pub fn write_owned(
        &mut self,
        class: usize,
        cycles: u64,
        values: &[OwnedValue],
    ) -> Result<(), WriteError<K::Error>> {
        self.append(class, cycles, values)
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
        let target = target(&self.preamble, self.header_plan.as_ref(), class, cycles)?;
        let body = self
            .copy_methods
            .body(event, target, self.preamble.clears_stale_text);
        self.append(class, cycles, &Copied { event, body })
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
        // An empty packet marks when the loss began.
        self.now = self.now.max(from);
        self.close_packet(self.now);
        self.open_packet(self.now, &mut |_, _, _| Ok(()))?;

        self.now = self.now.max(begin);
        self.close_packet(self.now);
        self.packets.count_discarded(events);
        self.packets.count_lost_packets(packets);
        self.open_packet(self.now, &mut |_, _, _| Ok(()))?;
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

    /// Appends an event to the open packet or, failing that, to a new one.
    #[inline(always)]
    fn append(
        &mut self,
        class: usize,
        cycles: u64,
        values: &(impl EventValues + ?Sized),
    ) -> Result<(), WriteError<K::Error>> {
        if self.loss_end.is_some_and(|end| end < cycles) {
            self.close_packet(cycles);
        }
        // Events may then be all zeros, which readers take for lost data unless a packet has put the clock at 0.
        let steps_back_to_zero = cycles == 0 && self.now != 0;
        if steps_back_to_zero && self.preamble.format.is_sized() {
            self.close_packet(self.now);
        }
        loop {
            let preamble = &self.preamble;
            let header_plan = self.header_plan.as_ref();
            let appended = self.packets.append(preamble.format, cycles, |out| {
                let mut encoder = Encoder::new(out, preamble.purpose(), &preamble.shared);
                values.encode(&mut encoder, target(preamble, header_plan, class, cycles)?)
            });
            match appended {
                Ok(()) => {
                    self.now = cycles;
                    return Ok(());
                }
                Err(Refusal::TooLarge) if self.can_grow_for_loss() => {
                    self.grow_packet();
                    continue;
                }
                // A new packet has more room, and its own timestamp.
                Err(Refusal::TooLarge | Refusal::Gap) => {}
                // Without an open packet, the lengths and tags of the last one do not count.
                Err(Refusal::Disagrees(_) | Refusal::OutOfRange(_)) if !self.packets.is_open() => {}
                Err(refusal) => return Err(refusal.into()),
            }
            self.open_packet(cycles, &mut |out, preamble, header_plan| {
                let mut encoder = Encoder::new(out, preamble.purpose(), &preamble.measured_shared);
                values.encode(&mut encoder, target(preamble, header_plan, class, cycles)?)
            })?;
        }
    }

    /// Whether the open packet reports a loss, and may grow in order to last as long as the loss.
    fn can_grow_for_loss(&mut self) -> bool {
        self.loss_end.is_some() && self.packets.store().memory().len() < MAX_LOSS_PACKET_BYTES
    }

    #[cold]
    fn grow_packet(&mut self) {
        let memory = self.packets.store().memory();
        let growth = PACKET_BYTES.max(memory.len() / 4);
        memory.resize(memory.len() + growth, 0);
        self.packets.widen(self.preamble.format);
    }

    /// Starts a packet at `cycles`, in a buffer that is large enough for what `measure` appends.
    fn open_packet(
        &mut self,
        cycles: u64,
        measure: &mut Measure,
    ) -> Result<(), WriteError<K::Error>> {
        let header_plan = self.header_plan.as_ref();
        let opened = loop {
            let opened =
                self.packets
                    .make_room(&mut self.preamble, cycles, &mut |out, preamble| {
                        measure(out, preamble, header_plan)
                    });
            let memory = self.packets.store().memory();
            let is_too_small = matches!(opened, Err(WriteError::Refused(Refusal::TooLarge)));
            if !is_too_small || memory.len() > MAX_WINDOW_BYTES {
                break opened;
            }
            memory.resize((memory.len() * 4).max(FIRST_BUFFER_BYTES), 0);
        };
        if matches!(opened, Err(WriteError::Refused(_))) {
            return opened;
        }
        // The last packet is closed now, even if the sink has failed.
        self.now = cycles;
        self.loss_end = None;
        self.has_started = true;
        let memory = self.packets.store().memory();
        if memory.len() < PACKET_BYTES {
            memory.resize((memory.len() * 2).min(PACKET_BYTES), 0);
        }
        opened
    }

    /// Closes the open packet before something at `cycles`.
    #[cold]
    fn close_packet(&mut self, cycles: u64) {
        if let Some(end) = self.loss_end.take() {
            self.packets.reach(end.min(cycles));
        }
        self.packets.close_packet(self.preamble.format);
    }

    fn end(&mut self) -> Result<(), WriteError<K::Error>> {
        self.close_packet(u64::MAX);
        self.packets.flush(&mut self.preamble, || self.now)?;
        self.packets.finish(self.preamble.format)
    }
}

impl<K: Sink> Drop for StreamWriter<K> {
    fn drop(&mut self) {
        // A destructor has nobody to tell of a failure. `finish` reports it.
        self.end().ok();
    }
}

/// An event of the class at index `class`, at `cycles`.
#[inline]
fn target<'m>(
    preamble: &'m PacketEncoder,
    header_plan: Option<&'m HeaderPlan>,
    class: usize,
    cycles: u64,
) -> Result<Target<'m>, Refusal> {
    let stream = preamble.stream_class();
    let class = stream.events.get(class).ok_or(Refusal::Class)?;
    let header = Header {
        plan: header_plan.ok_or(Refusal::Class)?,
        members: stream.header.as_ref().map_or(&[], Field::members),
        id: class.id,
        cycles,
    };
    Ok(Target {
        header,
        stream,
        class,
    })
}
