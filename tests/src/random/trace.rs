//! A whole trace: packets, headers, contexts and payloads.

use std::fmt::Write;

use fastrand::Rng;

use super::header::Header;
use super::maker::Maker;
use super::types::{UNIT_ALIASES, declarations};
use super::{Encoder, Integer, Member, Type};

pub(super) const PACKETS: usize = 3;
pub(super) const EVENTS_PER_PACKET: usize = 12;
pub(super) const MAGIC: u64 = 0xc1fc_1fc1;

/// A trace of one stream.
pub struct RandomTrace {
    /// Its metadata.
    pub metadata: String,
    /// Its stream.
    pub stream: Vec<u8>,
    /// A line for each event: its name, its cycles and time if it has any, and all leaves of its contexts and payload.
    pub events: String,
}

impl RandomTrace {
    /// The seeds from this one on draw only what babeltrace2 2.0.4 reads: no C bit field, no integer of over 64 bits,
    /// no length or tag in a specific context, where it aborts, and from an earlier scope only lengths, by whole paths.
    pub const FIRST_FOR_BABELTRACE: u64 = 1000;

    /// The seeds from this one on draw CTF 2, with all its types.
    pub const FIRST_OF_CTF2: u64 = 2000;

    /// The number of events in every trace.
    pub const EVENTS: usize = PACKETS * EVENTS_PER_PACKET;

    /// The trace for `seed`.
    pub fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        if seed >= Self::FIRST_OF_CTF2 {
            return super::ctf2::trace(rng);
        }
        let schema = Schema::random(rng, seed >= Self::FIRST_FOR_BABELTRACE);
        let mut trace = Self {
            metadata: schema.metadata(),
            stream: Vec::new(),
            events: String::new(),
        };
        let mut now = rng.u64(..1 << 44);
        for _ in 0..PACKETS {
            trace.add_packet(&schema, &mut now, rng);
        }
        trace
    }

    fn add_packet(&mut self, schema: &Schema, now: &mut u64, rng: &mut Rng) {
        let begin = *now;
        let mut packet = Encoder::default();
        // The sizes and the end are only known later, when these fields are filled in.
        schema.encode_preamble(&mut packet, &Preamble::default());
        for member in &schema.packet_members {
            packet.member(member, rng);
        }
        packet.leaves.clear();
        for _ in 0..EVENTS_PER_PACKET {
            self.add_event(schema, &mut packet, now, rng);
        }

        let content_size = packet.position as u64;
        packet.align(8 << rng.u32(0..8));
        let preamble = Preamble {
            packet_size: packet.position as u64,
            content_size,
            begin,
            end: *now,
        };
        packet.position = 0;
        schema.encode_preamble(&mut packet, &preamble);
        self.stream.extend(packet.bytes);
    }

    fn add_event(&mut self, schema: &Schema, packet: &mut Encoder, now: &mut u64, rng: &mut Rng) {
        let id = rng.u64(..schema.classes.len() as u64);
        let class = &schema.classes[id as usize];
        let gap = schema.header.random_gap(rng);
        *now += gap;
        schema.header.encode(packet, id, *now, gap);
        packet.member(&schema.common_context, rng);
        if let Some(context) = &class.specific_context {
            packet.member(context, rng);
        }
        packet.member(&class.payload, rng);

        let mut words = vec![format!("\"e{id}\"")];
        if schema.header.has_timestamp() {
            // A cycle is a nanosecond.
            words.push(format!("{now} {now}"));
        }
        words.append(&mut packet.leaves);
        writeln!(self.events, "{}", words.join(" ")).unwrap();
    }

    /// The trace as a folder.
    pub fn folder(&self) -> tempfile::TempDir {
        crate::folder_with(&[
            ("metadata", self.metadata.as_bytes()),
            ("stream", &self.stream),
        ])
    }
}

/// The types of a trace. It has a clock only if its header has a timestamp.
struct Schema {
    is_big_endian: bool,
    /// The members of the packet context that follow the preamble.
    packet_members: Vec<Member>,
    header: Header,
    common_context: Member,
    classes: Vec<EventClass>,
}

struct EventClass {
    specific_context: Option<Member>,
    payload: Member,
}

/// The values at the start of a packet, after its magic number.
#[derive(Default)]
struct Preamble {
    packet_size: u64,
    content_size: u64,
    begin: u64,
    end: u64,
}

impl Schema {
    fn random(rng: &mut Rng, is_for_babeltrace: bool) -> Self {
        let is_big_endian = rng.bool();
        let header = Header::random(rng, is_big_endian);
        let common_depth = rng.u32(0..2);
        let specific_depth = if is_for_babeltrace { 0 } else { 1 };
        let class_count = if header.has_id() { 3 } else { 1 };

        let mut maker = Maker::new(rng, is_big_endian, is_for_babeltrace);
        let packet_members = maker.packet_members();
        let mut common_context = maker.scope("stream.event.context", common_depth);
        if let Type::Struct(members, _) = &mut common_context.ty
            && !header.has_id()
            && !header.has_timestamp()
        {
            // An event must take at least one bit, and all its other fields could be empty sequences.
            let bit = Member::new("bit", Type::Integer(Integer::packed(1, is_big_endian)));
            members.push(bit);
        }
        let visible_in_stream = maker.visible.len();
        let mut classes = Vec::new();
        for id in 0..class_count {
            let has_context = id == class_count / 2;
            classes.push(EventClass {
                specific_context: has_context.then(|| maker.scope("event.context", specific_depth)),
                payload: maker.scope("event.fields", 3),
            });
            maker.visible.truncate(visible_in_stream);
        }
        Self {
            is_big_endian,
            packet_members,
            header,
            common_context,
            classes,
        }
    }

    fn metadata(&self) -> String {
        let order = if self.is_big_endian { "be" } else { "le" };
        let mut clock = "";
        let mut packet_times = "";
        if self.header.has_timestamp() {
            clock = "clock { name = ticks; freq = 1000000000; };
                typealias integer { size = 64; align = 1; map = clock.ticks.value; } := time_t;";
            packet_times = "time_t timestamp_begin; time_t timestamp_end;";
        }
        let packet_members = declarations(&self.packet_members);
        let header = self.header.declaration();
        let common_context = &self.common_context;
        let mut text = format!(
            "/* CTF 1.8 */
            trace {{ major = 1; minor = 8; byte_order = {order}; packet.header := struct {{ integer {{ size = 32; }} magic; }}; }};
            {UNIT_ALIASES}
            {clock}
            stream {{
                packet.context := struct {{
                    integer {{ size = 32; }} packet_size; integer {{ size = 32; }} content_size;
                    {packet_times}
                    {packet_members}
                }};
                {header}
                event.context := {common_context}
            }};\n"
        );
        for (id, class) in self.classes.iter().enumerate() {
            write!(text, "event {{ name = e{id}; id = {id}; ").unwrap();
            if let Some(context) = &class.specific_context {
                write!(text, "context := {context} ").unwrap();
            }
            writeln!(text, "fields := {} }};", class.payload).unwrap();
        }
        text
    }

    fn encode_preamble(&self, packet: &mut Encoder, preamble: &Preamble) {
        let packed = |bits| Integer::packed(bits, self.is_big_endian);
        packet.put(packed(32), MAGIC);
        // The packet context is a struct, which is aligned as its members are.
        for member in &self.packet_members {
            packet.align(member.ty.alignment());
        }
        packet.put(packed(32), preamble.packet_size);
        packet.put(packed(32), preamble.content_size);
        if self.header.has_timestamp() {
            packet.put(packed(64), preamble.begin);
            packet.put(packed(64), preamble.end);
        }
    }
}
