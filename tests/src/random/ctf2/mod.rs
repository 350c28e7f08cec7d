//! Random traces of CTF 2.

mod classes;
mod maker;
mod values;

use std::fmt::Write;

use fastrand::Rng;

use self::classes::{Class, Number, Packing, structure};
use self::maker::Maker;
use self::values::Packet;
use super::trace::{EVENTS_PER_PACKET, MAGIC, PACKETS};
use super::{Integer, RandomTrace};

/// The ids of the event classes. Two of them need more than one byte of a variable-length integer.
const IDS: [u64; 3] = [0, 130, 20_000];

struct Schema {
    is_big_endian: bool,
    id: Number,
    timestamp: Number,
    /// The last member of the packet context.
    packet_data: Class,
    common_context: Class,
    /// The specific context and the payload of each class.
    events: Vec<[Class; 2]>,
}

pub(super) fn trace(rng: &mut Rng) -> RandomTrace {
    let schema = Schema::random(rng);
    let mut trace = RandomTrace {
        metadata: schema.metadata(),
        stream: Vec::new(),
        events: String::new(),
    };
    let mut now = rng.u64(..1 << 44);
    for _ in 0..PACKETS {
        schema.add_packet(&mut trace, &mut now, rng);
    }
    trace
}

impl Schema {
    fn random(rng: &mut Rng) -> Self {
        let is_big_endian = rng.bool();
        let mut maker = Maker::new(rng, is_big_endian);
        let id = maker.unsigned(15);
        let timestamp = maker.unsigned(8);
        let packet_data = maker.scope("packet-context", &["data"], 1);
        let common_context = maker.scope("event-record-common-context", &[], 1);
        let mut events = Vec::new();
        for _ in IDS {
            events.push(maker.privately(|maker| {
                [
                    maker.scope("event-record-specific-context", &[], 1),
                    maker.scope("event-record-payload", &[], 3),
                ]
            }));
        }
        Self {
            is_big_endian,
            id,
            timestamp,
            packet_data,
            common_context,
            events,
        }
    }

    fn plain(&self, bits: u32) -> Number {
        Number {
            integer: Integer::packed(bits, self.is_big_endian),
            packing: Packing::Plain,
        }
    }

    fn metadata(&self) -> String {
        let header = structure(
            &[("the magic", self.plain(32).with_role("packet-magic-number"))],
            1,
        );
        let context = structure(
            &[
                ("total", self.plain(32).with_role("packet-total-length")),
                ("content", self.plain(32).with_role("packet-content-length")),
                ("from", self.plain(64).with_role("default-clock-timestamp")),
                (
                    "until",
                    self.plain(64)
                        .with_role("packet-end-default-clock-timestamp"),
                ),
                ("data", self.packet_data.to_string()),
            ],
            1,
        );
        let event_header = structure(
            &[
                ("class", self.id.with_role("event-record-class-id")),
                ("when", self.timestamp.with_role("default-clock-timestamp")),
            ],
            1,
        );
        let mut fragments = vec![
            r#"{"type": "preamble", "version": 2}"#.to_owned(),
            format!(r#"{{"type": "trace-class", "packet-header-field-class": {header}}}"#),
            r#"{"type": "clock-class", "id": "ticks", "frequency": 1000000000}"#.to_owned(),
            format!(
                r#"{{"type": "field-class-alias", "name": "common", "field-class": {}}}"#,
                self.common_context
            ),
            format!(
                r#"{{"type": "data-stream-class", "default-clock-class-id": "ticks", "packet-context-field-class": {context},
                    "event-record-header-field-class": {event_header}, "event-record-common-context-field-class": "common"}}"#
            ),
        ];
        for (id, [context, payload]) in IDS.iter().zip(&self.events) {
            fragments.push(format!(
                r#"{{"type": "event-record-class", "id": {id}, "name": "e{id}",
                    "specific-context-field-class": {context}, "payload-field-class": {payload}}}"#
            ));
        }
        fragments
            .iter()
            .map(|fragment| format!("\x1e{fragment}\n"))
            .collect()
    }

    /// Encodes the magic number and then `values`: the two sizes and the two times.
    fn encode_preamble(&self, packet: &mut Packet, values: [u64; 4]) {
        packet.encoder.put(self.plain(32).integer, MAGIC);
        packet.encoder.align(self.packet_data.alignment());
        for (bits, value) in [32, 32, 64, 64].into_iter().zip(values) {
            packet.encoder.put(self.plain(bits).integer, value);
        }
    }

    fn add_packet(&self, trace: &mut RandomTrace, now: &mut u64, rng: &mut Rng) {
        let begin = *now;
        let mut packet = Packet::default();
        self.encode_preamble(&mut packet, [0; 4]);
        packet.value(&self.packet_data, rng);
        packet.encoder.leaves.clear();
        for _ in 0..EVENTS_PER_PACKET {
            let class = rng.usize(..IDS.len());
            let id = IDS[class];
            let gap = rng.u64(..1 << self.timestamp.integer.bits.min(40)) >> rng.u32(0..30);
            *now += gap;
            packet
                .encoder
                .align(self.id.alignment().max(self.timestamp.alignment()));
            packet.number(self.id, id.into(), rng);
            packet.timestamp(self.timestamp, *now, gap, rng);
            let [context, payload] = &self.events[class];
            for scope in [&self.common_context, context, payload] {
                packet.value(scope, rng);
            }
            let mut words = vec![format!("\"e{id}\" {now} {now}")];
            words.append(&mut packet.encoder.leaves);
            writeln!(trace.events, "{}", words.join(" ")).unwrap();
        }
        let content_size = packet.encoder.position as u64;
        packet.encoder.align(8 << rng.u32(0..8));
        let packet_size = packet.encoder.position as u64;
        packet.encoder.position = 0;
        self.encode_preamble(&mut packet, [packet_size, content_size, begin, *now]);
        trace.stream.extend(packet.encoder.bytes);
    }
}
