//! A whole trace: packets, headers, contexts and payloads.

use std::fmt::Write;

use fastrand::Rng;

use super::types::Maker;
use super::{Encoder, Integer, Member};

const CLASSES: u64 = 3;
const EVENTS_PER_PACKET: usize = 12;

/// A trace of one stream.
pub struct RandomTrace {
    /// Its TSDL.
    pub metadata: String,
    /// Its stream.
    pub stream: Vec<u8>,
    /// A line for each event: its name, cycles and time, and all leaves of its contexts and payload.
    pub events: String,
}

impl RandomTrace {
    /// The seeds from this one on have no length or tag in a specific context, where babeltrace2 2.0.4 aborts.
    pub const FIRST_FOR_BABELTRACE: u64 = 1000;

    /// The trace for `seed`.
    pub fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let (is_big_endian, id_bits, time_bits) = (rng.bool(), rng.u32(2..=16), rng.u32(8..=40));
        let mut maker = Maker {
            rng,
            is_big_endian,
            names: 0,
            visible: Vec::new(),
        };
        let mut scope = |depth| Member(String::new(), maker.structure(depth));
        let common = scope(seed as u32 % 2);
        let classes = Vec::from_iter((0..CLASSES).map(|id| {
            (
                (id == 1).then(|| scope((seed < Self::FIRST_FOR_BABELTRACE).into())),
                scope(3),
            )
        }));

        let mut metadata = format!(
            "/* CTF 1.8 */
            trace {{ major = 1; minor = 8; byte_order = {}; packet.header := struct {{ integer {{ size = 32; }} magic; }}; }};
            clock {{ name = ticks; freq = 1000000000; }};
            typealias integer {{ size = 64; align = 1; map = clock.ticks.value; }} := time_t;
            stream {{
                packet.context := struct {{
                    integer {{ size = 32; }} packet_size; integer {{ size = 32; }} content_size;
                    time_t timestamp_begin; time_t timestamp_end;
                }};
                event.header := struct {{
                    enum : integer {{ size = {id_bits}; align = 1; }} {{ compact = 0 ... 1, extended }} id;
                    variant <id> {{
                        struct {{ integer {{ size = {time_bits}; align = 1; map = clock.ticks.value; }} timestamp; }} compact;
                        struct {{ integer {{ size = 9; align = 1; }} id; time_t timestamp; }} extended;
                    }} v;
                }};
                event.context := {common}
            }};\n",
            if is_big_endian { "be" } else { "le" }
        );
        for (id, (context, payload)) in classes.iter().enumerate() {
            let context = context
                .as_ref()
                .map_or(String::new(), |context| format!("context := {context}"));
            writeln!(
                metadata,
                "event {{ name = e{id}; id = {id}; {context} fields := {payload} }};"
            )
            .unwrap();
        }

        let bits = |bits| Integer::packed(bits, is_big_endian);
        let (mut stream, mut events, mut now) = (Vec::new(), String::new(), rng.u64(..1 << 44));
        for _ in 0..3 {
            let (mut packet, begin) = (Encoder::default(), now);
            packet.position = 32 * 3 + 64 * 2;
            for _ in 0..EVENTS_PER_PACKET {
                let (id, gap) = (
                    rng.u64(0..CLASSES),
                    rng.u64(..2 << time_bits) >> rng.u32(0..4),
                );
                now += gap;
                let header: &[_] = match id < 2 && gap >> time_bits == 0 {
                    true => &[(id_bits, id), (time_bits, now)],
                    false => &[(id_bits, 2), (9, id), (64, now)],
                };
                header
                    .iter()
                    .for_each(|&(width, value)| packet.put(bits(width), value));
                let (context, payload) = &classes[id as usize];
                [&common]
                    .into_iter()
                    .chain(context)
                    .chain([payload])
                    .for_each(|scope| packet.member(scope, rng));
                writeln!(
                    events,
                    "\"e{id}\" {now} {now} {}",
                    std::mem::take(&mut packet.leaves).join(" ")
                )
                .unwrap();
            }
            let content = packet.position as u64;
            packet.align(8 << rng.u32(0..8));
            let size = std::mem::take(&mut packet.position) as u64;
            for (width, value) in [
                (32, 0xc1fc_1fc1),
                (32, size),
                (32, content),
                (64, begin),
                (64, now),
            ] {
                packet.put(bits(width), value);
            }
            stream.extend(packet.bytes);
        }
        Self {
            metadata,
            stream,
            events,
        }
    }

    /// The trace as a folder.
    pub fn folder(&self) -> tempfile::TempDir {
        crate::folder_with(&[
            ("metadata", self.metadata.as_bytes()),
            ("stream", &self.stream),
        ])
    }
}
