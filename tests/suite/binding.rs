//! Code that was compiled from one metadata reads recordings with others.

use fastrand::Rng;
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

/// The same without its struct, which takes a faster way, and in another layout.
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

/// An integer in place of one of `bits`, and whether that one can hold all its values.
fn changed(rng: &mut Rng, bits: u32, signed: bool, is_big_endian: bool) -> (Type, bool) {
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
    (
        Type::Integer(integer),
        (signed || !integer.signed) && integer.bits + u32::from(signed && !integer.signed) <= bits,
    )
}

#[test]
fn a_changed_schema_reads_right_or_is_refused_by_name() {
    let mut refusals = 0;
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        let is_big_endian = rng.u8(0..4) == 0;
        let [count, delta, size, x] = [(32, false), (16, true), (16, false), (8, false)]
            .map(|(bits, signed)| changed(rng, bits, signed, is_big_endian));
        let mut fields = vec![
            ("count", count.0, count.1),
            ("delta", delta.0, delta.1),
            (
                "label",
                if rng.bool() {
                    Type::String
                } else {
                    Type::Text(6)
                },
                true,
            ),
            ("sizes", Type::Sequence(size.0.into(), "len".into()), size.1),
            ("inner", Type::Struct(vec![Member("x".into(), x.0)], 1), x.1),
        ];
        let (order, victim) = (
            Vec::from_iter(fields.iter().map(|field| field.0)),
            rng.usize(0..fields.len()),
        );
        match rng.u8(0..12) {
            0 => fields[victim].0 = "renamed",
            1 if victim != 2 => (fields[victim].1, fields[victim].2) = (Type::String, false),
            2..=4 => rng.shuffle(&mut fields),
            5 | 6 => fields.insert(
                victim,
                (
                    "added",
                    Type::Integer(Integer::random(rng, 1, is_big_endian)),
                    true,
                ),
            ),
            _ => {}
        }
        let is_wrong = |name: &&str| !fields.iter().any(|field| field.0 == *name && field.2);
        let wrong = Vec::from_iter(order.iter().copied().filter(is_wrong));
        let mut members = Vec::from_iter(
            fields
                .into_iter()
                .map(|(name, ty, _)| Member(name.into(), ty)),
        );
        let len = Member(
            "len".into(),
            Type::Length(Integer {
                alignment: 8,
                ..Integer::packed(8, is_big_endian)
            }),
        );
        members.insert(
            members
                .iter()
                .position(|member| matches!(member.1, Type::Sequence(..)))
                .unwrap_or(0),
            len,
        );

        let mut encoder = Encoder::default();
        let values = Vec::from_iter(members.iter().map(|member| {
            encoder.member(member, rng);
            (member.0.clone(), std::mem::take(&mut encoder.leaves))
        }));
        members.push(Member("end".into(), Type::Text(1)));
        encoder.member(members.last().unwrap(), rng);
        let payload = Member(String::new(), Type::Struct(members, 1));
        let metadata =
            format!("trace {{ byte_order = le; }}; event {{ name = job; fields := {payload} }};");
        let folder = folder_with(&[
            ("metadata", metadata.as_bytes()),
            ("stream", &encoder.bytes),
        ]);

        let wanted = |names: &[&str]| {
            let leaves = names.iter().flat_map(|name| {
                values
                    .iter()
                    .find(|value| value.0 == *name)
                    .unwrap()
                    .1
                    .clone()
            });
            Vec::from_iter(leaves).join(" ")
        };
        match Trace::open(&folder).unwrap().typed::<compiled::Schema>() {
            Ok(mut events) => {
                assert!(wrong.is_empty(), "seed {seed}: {wrong:?} cannot be read");
                let read = format!("{:?}", events.next().unwrap().unwrap().payload());
                assert_eq!(
                    leaves::of_debug(&read).trim(),
                    wanted(&order),
                    "seed {seed}"
                );
                let event = Trace::open(&folder)
                    .unwrap()
                    .typed::<flat::Schema>()
                    .unwrap()
                    .next()
                    .unwrap()
                    .unwrap();
                assert_eq!(
                    leaves::of_debug(&format!("{:?}", event.payload())).trim(),
                    wanted(&order[..4]),
                    "seed {seed}"
                );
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
