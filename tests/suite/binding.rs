//! Code that was compiled from one metadata reads recordings with others.

use std::collections::HashMap;

use fastrand::Rng;
use tempfile::TempDir;
use tsdl_tests::random::{Encoder, Integer, Member, Type};
use tsdl_tests::{corpus, folder_with, leaves, lttng};
use tsdl_trace::{ErrorKind, Trace};

use crate::fixtures::{app, bare_trace, recording};

mod compiled {
    tsdl_macros::tsdl!(
        text = r#"
        trace { byte_order = le; };
        event { name = job; fields := struct {
            integer { size = 32; } count;
            integer { size = 16; signed = true; } delta;
            string label;
            integer { size = 8; } len;
            integer { size = 16; } sizes[len];
            struct { integer { size = 8; } x; } inner;
        }; };"#
    );
}

/// The compiled event in another layout, and without its struct: binding converts a flat payload in a faster way.
mod flat {
    tsdl_macros::tsdl!(
        text = r#"
        trace { byte_order = be; };
        event { name = job; fields := struct {
            integer { size = 33; } count;
            integer { size = 16; signed = true; align = 32; } delta;
            string label;
            integer { size = 9; } len;
            integer { size = 24; align = 16; } sizes[len];
        }; };"#
    );
}

/// A flat layout of little-endian whole bytes, whose numbers are converted in the fastest way.
mod whole_bytes {
    tsdl_macros::tsdl!(
        text = r#"
        trace { byte_order = le; };
        event { name = job; id = 0; fields := struct {
            integer { size = 40; } count;
            integer { size = 64; signed = true; } delta;
            string label;
            integer { size = 16; } len;
            integer { size = 32; } sizes[len];
        }; };
        event { name = thread; id = 1; fields := struct {
            integer { size = 8; encoding = UTF8; } name[17];
            integer { size = 8; } priority;
        }; };
        stream { event.header := struct { integer { size = 8; } id; }; };"#
    );
}

/// The fields of the compiled payload, in its order. The flat ones lack the last.
const COMPILED_FIELDS: [&str; 5] = ["count", "delta", "label", "sizes", "inner"];

/// A field of a recording.
struct Recorded {
    member: Member,
    /// Whether the compiled field of its name can hold all its values.
    fits: bool,
}

/// A random integer in place of the compiled one `name`, which has `bits`.
fn changed_integer(
    rng: &mut Rng,
    name: &str,
    bits: u32,
    signed: bool,
    is_big_endian: bool,
) -> Recorded {
    let same = Integer {
        bits,
        signed,
        alignment: 8,
        is_big_endian,
    };
    let integer = match rng.u8(0..8) {
        0 => Integer::random(rng, 1, is_big_endian),
        1 | 2 => Integer {
            bits: rng.u32(1..=bits),
            alignment: 1 << rng.u32(0..7),
            ..same
        },
        _ => same,
    };
    let fits = if integer.signed == signed {
        integer.bits <= bits
    } else {
        // An unsigned value needs one more bit in a signed field.
        signed && integer.bits < bits
    };
    Recorded {
        member: Member::new(name, Type::Integer(integer)),
        fits,
    }
}

/// The compiled fields with other widths, and perhaps with one renamed, retyped or added, or all in another order.
fn changed_fields(rng: &mut Rng, is_big_endian: bool) -> Vec<Recorded> {
    let count = changed_integer(rng, "count", 32, false, is_big_endian);
    let delta = changed_integer(rng, "delta", 16, true, is_big_endian);
    let size = changed_integer(rng, "size", 16, false, is_big_endian);
    let x = changed_integer(rng, "x", 8, false, is_big_endian);
    let field = |name: &str, ty, fits| Recorded {
        member: Member::new(name, ty),
        fits,
    };
    let label = if rng.bool() {
        Type::String
    } else {
        Type::Text(6)
    };
    let mut fields = vec![
        count,
        delta,
        field("label", label, true),
        field(
            "sizes",
            Type::Sequence(size.member.ty.into(), "len".into()),
            size.fits,
        ),
        field("inner", Type::Struct(vec![x.member], 1), x.fits),
    ];
    let victim = rng.usize(0..fields.len());
    let name = COMPILED_FIELDS[victim];
    match rng.u8(0..12) {
        0 => fields[victim].member.name = "renamed".into(),
        1 if name != "label" => fields[victim] = field(name, Type::String, false),
        2..=4 => rng.shuffle(&mut fields),
        5 | 6 => {
            let added = Type::Integer(Integer::random(rng, 1, is_big_endian));
            fields.insert(victim, field("added", added, true));
        }
        _ => {}
    }
    fields
}

/// A trace of one event with these `fields`, and the leaves of each field by its name.
fn record(
    fields: &[Recorded],
    is_big_endian: bool,
    rng: &mut Rng,
) -> (TempDir, HashMap<String, Vec<String>>) {
    let mut members = Vec::from_iter(fields.iter().map(|field| field.member.clone()));
    let len = Type::Length(Integer {
        alignment: 8,
        ..Integer::packed(8, is_big_endian)
    });
    let sequence = members
        .iter()
        .position(|member| matches!(member.ty, Type::Sequence(..)));
    members.insert(sequence.unwrap_or(0), Member::new("len", len));
    // The stream has no packets, so its event must end on a byte.
    members.push(Member::new("end", Type::Text(1)));

    let mut encoder = Encoder::default();
    let mut values = HashMap::new();
    for member in &members {
        encoder.member(member, rng);
        values.insert(member.name.clone(), std::mem::take(&mut encoder.leaves));
    }
    let payload = Member::new("", Type::Struct(members, 1));
    let metadata =
        format!("trace {{ byte_order = le; }}; event {{ name = job; fields := {payload} }};");
    let folder = folder_with(&[
        ("metadata", metadata.as_bytes()),
        ("stream", &encoder.bytes),
    ]);
    (folder, values)
}

#[test]
fn shorter_text_is_padded_with_zeros_and_not_with_its_neighbour() {
    for len in 1..17 {
        let name = &b"abcdefghijklmnop"[..len];
        let fields = format!("integer {{ size = 8; encoding = UTF8; }} name[{len}]; u8 priority;");
        let folder = bare_trace("thread", &fields, &[name, &[0xff]].concat());
        let mut events = Trace::open(&folder)
            .unwrap()
            .typed::<whole_bytes::Schema>()
            .unwrap();
        let event = events.next().unwrap().unwrap();
        let whole_bytes::Payload::Thread(thread) = event.payload() else {
            panic!("{event:?} is no thread");
        };
        assert_eq!(thread.name.all_bytes(), [name, &[0; 17][len..]].concat());
        assert_eq!(thread.priority, 0xff);
    }
}

#[test]
fn a_changed_schema_reads_right_or_is_refused_by_name() {
    let mut refusals = 0;
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        let is_big_endian = rng.u8(0..4) == 0;
        let fields = changed_fields(rng, is_big_endian);
        let is_supplied = |name: &str| {
            fields
                .iter()
                .any(|field| field.member.name == name && field.fits)
        };
        let wrong = Vec::from_iter(
            COMPILED_FIELDS
                .into_iter()
                .filter(|name| !is_supplied(name)),
        );
        let (folder, values) = record(&fields, is_big_endian, rng);
        let wanted = |names: &[&str]| {
            let leaves = names.iter().flat_map(|name| values[*name].clone());
            Vec::from_iter(leaves).join(" ")
        };

        let trace = Trace::open(&folder).unwrap();
        match trace.typed::<compiled::Schema>() {
            Ok(mut events) => {
                assert!(wrong.is_empty(), "seed {seed}: {wrong:?} cannot be read");
                let read = format!("{:?}", events.next().unwrap().unwrap().payload());
                assert_eq!(
                    leaves::of_debug(&read).trim(),
                    wanted(&COMPILED_FIELDS),
                    "seed {seed}"
                );

                let mut events = trace.typed::<flat::Schema>().unwrap();
                let of_bits = format!("{:?}", events.next().unwrap().unwrap().payload());
                let mut events = trace.typed::<whole_bytes::Schema>().unwrap();
                let of_bytes = format!("{:?}", events.next().unwrap().unwrap().payload());
                for read in [of_bits, of_bytes] {
                    assert_eq!(
                        leaves::of_debug(&read).trim(),
                        wanted(&COMPILED_FIELDS[..4]),
                        "seed {seed}"
                    );
                }
            }
            Err(error) => {
                let ErrorKind::Mismatches(mismatches) = error.kind() else {
                    panic!("seed {seed}: {error}")
                };
                assert_eq!(mismatches.len(), wrong.len(), "seed {seed}: {error}");
                assert!(
                    wrong.iter().all(|name| error.to_string().contains(name)),
                    "seed {seed}: {error}"
                );
                refusals += 1;
            }
        }
    }
    assert!((100..700).contains(&refusals), "{refusals} refusals");
}

#[test]
fn a_skipped_field_cannot_fail_the_binding() {
    mod partial {
        tsdl_macros::tsdl!(
            "../examples/recording",
            events = ["app:tick"],
            skip_fields = ["app:tick.load"]
        );
    }
    let folder = bare_trace("app:tick", "string load; u8 id;", b"high\0\x07");
    let trace = Trace::open(&folder).unwrap();
    let event = trace
        .typed::<partial::Schema>()
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(
        event.payload(),
        partial::Payload::AppTick(partial::AppTick { id: 7 })
    );
    assert_eq!(event.common_context(), None);

    let error = trace.typed::<app::Schema>().err().unwrap().to_string();
    assert!(
        ["app:tick", "load", "string", "32"]
            .iter()
            .all(|word| error.contains(word)),
        "{error}"
    );
    let mut events = trace.typed_or_other::<app::Schema>().unwrap();
    assert_eq!(
        events.next().unwrap().unwrap().payload(),
        app::Payload::Other
    );
    assert_eq!(
        Vec::from_iter(events.missing().iter().map(|class| class.name())),
        ["app:request", "app:batch"]
    );
}

#[test]
fn a_context_that_cannot_be_supplied_says_why() {
    mod unsigned {
        tsdl_macros::tsdl!(
            text = r#"trace { byte_order = le; }; stream { event.context := struct { integer { size = 32; } vtid; }; };
                      event { name = "app:tick"; };"#
        );
    }
    let mut events = Trace::open(crate::fixtures::recording())
        .unwrap()
        .typed::<unsigned::Schema>()
        .unwrap();
    assert!(events.next().unwrap().unwrap().common_context().is_none());
    assert_eq!(
        Vec::from_iter(
            events
                .context_mismatches()
                .iter()
                .map(|mismatch| &mismatch.field)
        ),
        ["vtid"]
    );
}

#[test]
fn a_recording_with_none_of_the_events_is_an_error() {
    let error = Trace::open(recording())
        .unwrap()
        .typed::<compiled::Schema>()
        .err()
        .unwrap();
    assert!(matches!(error.kind(), ErrorKind::NoCompiledEvents));
}

fn payloads(folder: &std::path::Path) -> Vec<String> {
    let events = Trace::open(folder)
        .unwrap()
        .typed::<app::Schema>()
        .unwrap()
        .map(Result::unwrap);
    let known = events.filter(|event| event.payload() != app::Payload::Other);
    let mut payloads = Vec::from_iter(known.map(|event| format!("{:?}", event.payload())));
    payloads.sort();
    payloads
}

#[test]
#[ignore = "needs LTTng"]
fn one_binary_reads_every_recording_of_a_program() {
    for (arguments, settings) in [
        ("2 150", &[][..]),
        (
            "2 150",
            &[
                ("CFLAGS", "-DREVISED"),
                ("CONTEXTS", "pthread_id procname vpid vtid"),
            ],
        ),
        (
            "2 150 5",
            &[
                ("CONTEXTS", ""),
                (
                    "CHANNEL",
                    "--buffers-pid --subbuf-size=4k --tracefile-size=4k other",
                ),
            ],
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        lttng::record(folder.path(), arguments, settings);
        assert_eq!(
            payloads(folder.path()),
            payloads(&recording()),
            "{settings:?}"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn several_metadata_files_are_one_input() {
    mod any {
        tsdl_macros::tsdl!(
            text = r#"trace { byte_order = le; }; stream { event.header := struct { integer { size = 8; } id; }; };
            event { name = sched_switch; id = 0; fields := struct { string next_comm; }; };
            event { name = "sample_component:message"; id = 1; fields := struct { string message; }; };
            event { name = "lttng_ust_statedump:start"; id = 2; };"#
        );
    }
    for name in ["traces/session-rotation", "traces/multi-domains"] {
        let trace = Trace::open(corpus(name)).unwrap();
        let events = Vec::from_iter(trace.typed::<any::Schema>().unwrap().map(Result::unwrap));
        assert!(
            events
                .iter()
                .map(|event| event.time())
                .eq(trace.events().map(|event| event.unwrap().time()))
        );
        let is_compiled = |name| {
            [
                "sched_switch",
                "sample_component:message",
                "lttng_ust_statedump:start",
            ]
            .contains(&name)
        };
        assert!(
            events
                .iter()
                .all(|event| (event.payload() != any::Payload::Other)
                    == is_compiled(event.class().name()))
        );
        assert!(
            events
                .iter()
                .any(|event| event.payload() != any::Payload::Other),
            "{name}"
        );
    }
}
