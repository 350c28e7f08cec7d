//! Shapes of data that a fast path may miss. Any further folder in `target/bench/shapes` is timed too.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use tsdl_tests::{command, entries};

use crate::inputs::kept;
use crate::timing::{Rows, babeltrace2, conversion, in_turns, tsdl};
use crate::traces::{every_field, generated_readers};

const EVENTS_IN_A_PACKET: u64 = 1_000;

/// A trace of one stream, whose classes all have the same scopes.
struct Shape {
    name: &'static str,
    events: u64,
    ids: Vec<u64>,
    /// The scopes of each class, in TSDL.
    scopes: String,
    /// Makes the bytes of those scopes.
    body: fn(&mut Rng) -> Vec<u8>,
}

fn random_bytes(random: &mut Rng, len: usize) -> Vec<u8> {
    Vec::from_iter(std::iter::repeat_with(|| random.u8(..)).take(len))
}

fn string(random: &mut Rng, len: usize) -> Vec<u8> {
    let letters = std::iter::repeat_with(|| random.u8(b'a'..=b'z'));
    letters.take(len).chain([0]).collect()
}

fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

fn shapes() -> Vec<Shape> {
    let shape = |name, events, fields: &str, body| Shape {
        name,
        events,
        ids: vec![0],
        scopes: format!("fields := struct {{ {fields} }};"),
        body,
    };
    let wide = list(200, |index| format!("u16 field_{index};"));
    let labels = list(2_000, |index| format!("code_{index} = {},", index * 1_000));
    let deep = list(12, |_| "struct { u8 level;".into()) + "string leaf;" + &"} inner;".repeat(12);
    vec![
        shape("200 fields", 50_000, &wide, |random| {
            random_bytes(random, 400)
        }),
        shape("long strings", 50_000, "string text; u8 last;", |random| {
            let len = random.usize(500..2_000);
            [string(random, len), vec![1]].concat()
        }),
        shape("deep structs", 200_000, &deep, |random| {
            [random_bytes(random, 12), string(random, 6)].concat()
        }),
        shape(
            "sparse, overlapping labels",
            500_000,
            &format!("enum : u32 {{ {labels} any = 0 ... 2000000 }} code;"),
            |random| (random.u32(..2_000) * 1_000).to_le_bytes().into(),
        ),
        Shape {
            ids: Vec::from_iter((1..=100).map(|index| index * 0x1234_5678_9abc)),
            ..shape("sparse ids", 1_000_000, "u32 value;", |random| {
                random_bytes(random, 4)
            })
        },
        Shape {
            scopes: "context := struct { u8 len; }; \
                     fields := struct { string name; u16 samples[event.context.len]; };"
                .into(),
            ..shape("length in a context", 500_000, "", |random| {
                let len = random.u8(..8);
                [
                    vec![len],
                    string(random, 5),
                    random_bytes(random, 2 * usize::from(len)),
                ]
                .concat()
            })
        },
    ]
}

impl Shape {
    fn metadata(&self) -> String {
        let aliases = [8, 16, 32, 64]
            .map(|bits| format!("typealias integer {{ size = {bits}; }} := u{bits};\n"));
        let classes = list(self.ids.len(), |index| {
            format!(
                "event {{ name = class_{index}; id = {}; {} }};\n",
                self.ids[index], self.scopes
            )
        });
        format!(
            "/* CTF 1.8 */\n{}\
             trace {{ major = 1; minor = 8; byte_order = le; }};\n\
             clock {{ name = ticks; freq = 1000000000; }};\n\
             typealias integer {{ size = 64; map = clock.ticks.value; }} := time;\n\
             stream {{\n\
                 packet.context := struct {{ u64 packet_size; u64 content_size; time timestamp_begin; time timestamp_end; }};\n\
                 event.header := struct {{ u64 id; time timestamp; }};\n\
             }};\n{classes}",
            aliases.concat()
        )
    }

    fn write(&self, folder: &Path) {
        let mut random = Rng::with_seed(self.events);
        let mut stream = Vec::new();
        let mut time = 0u64;
        for _ in 0..self.events / EVENTS_IN_A_PACKET {
            let begin = time;
            let mut events = Vec::new();
            for _ in 0..EVENTS_IN_A_PACKET {
                time += random.u64(1..5_000);
                events.extend(self.ids[random.usize(..self.ids.len())].to_le_bytes());
                events.extend(time.to_le_bytes());
                events.extend((self.body)(&mut random));
            }
            let bits = 8 * (32 + events.len() as u64);
            stream.extend([bits, bits, begin, time].map(u64::to_le_bytes).concat());
            stream.extend(events);
        }
        fs::create_dir(folder).unwrap();
        fs::write(folder.join("metadata"), self.metadata()).unwrap();
        fs::write(folder.join("stream"), stream).unwrap();
    }
}

pub fn run() {
    let folder = kept("shapes", |folder| {
        for shape in shapes() {
            shape.write(&folder.join(shape.name));
        }
    });
    for trace in entries(&folder) {
        time(&trace);
    }
}

fn time(trace: &Path) {
    let name = trace.file_name().unwrap().to_string_lossy();
    let rows = Rows::in_milliseconds(&name);
    let dummy = ("babeltrace2 -o dummy", babeltrace2(trace, &["-o", "dummy"]));
    let text = ("babeltrace2", babeltrace2(trace, &[]));
    let [check, print] = in_turns([
        command!(tsdl(), "check", trace),
        command!(tsdl(), "print", trace),
    ]);
    let parquet = conversion(trace, "parquet");
    rows.add("`tsdl check`", check, dummy, Some(5.0));
    rows.add("`tsdl print`", print, text, Some(5.0));
    rows.add(
        "`Trace::events`, every field",
        every_field(trace),
        dummy,
        Some(5.0),
    );
    rows.add("`tsdl convert --to parquet`", parquet, dummy, Some(2.0));
    rows.add(
        "generated `Reader`",
        generated_readers(trace),
        dummy,
        Some(10.0),
    );
}
