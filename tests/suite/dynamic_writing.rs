//! `StreamWriter`, which must refuse whatever would not read back as it was given.

use std::sync::Arc;

use tsdl_metadata::Source;
use tsdl_runtime::{Refusal, WriteError};
use tsdl_trace::{Input, StreamWriter, Trace, Value};

/// Metadata with one event class that has these `fields`, and a length and a tag in its common context.
fn metadata(fields: &str) -> String {
    format!(
        "typealias integer {{ size = 8; }} := u8; typealias integer {{ size = 64; }} := u64;
         typealias integer {{ size = 8; encoding = UTF8; }} := char;
         typealias floating_point {{ exp_dig = 8; mant_dig = 24; }} := float;
         trace {{ byte_order = le; }};
         stream {{
             packet.context := struct {{ u64 packet_size; }};
             event.header := struct {{ u8 id; u64 timestamp; }};
             event.context := struct {{ u8 len; }};
         }};
         event {{ name = e; fields := struct {{ {fields} }}; }};"
    )
}

fn writer<K: tsdl_runtime::Sink>(fields: &str, sink: K) -> StreamWriter<K> {
    let parsed = Source::from_bytes("metadata", metadata(fields).as_bytes())
        .parse()
        .unwrap();
    StreamWriter::new(Arc::new(parsed.metadata), 0, sink)
}

fn open(fields: &str, stream: Vec<u8>) -> Trace {
    let input = Input::Memory(
        "trace".into(),
        metadata(fields).into(),
        vec![("stream".into(), stream)],
    );
    Trace::options().open_all([input]).unwrap()
}

fn payloads(fields: &str, stream: Vec<u8>) -> Vec<String> {
    open(fields, stream)
        .events()
        .map(|event| format!("{:?}", event.unwrap().payload()))
        .collect()
}

/// Writes `good`, `bad` and `good` again, each after a `len` of 2. Gives why `bad` was refused.
fn refusal(fields: &str, good: &[Value], bad: &[Value]) -> Refusal {
    let mut writer = writer(fields, Vec::new());
    let mut write = |values: &[Value]| {
        writer.write(
            0,
            1,
            [Value::Unsigned(2)]
                .into_iter()
                .chain(values.iter().copied()),
        )
    };
    // The first refusal comes before any packet is open, and the second within one.
    let refused_first = write(bad);
    write(good).unwrap();
    let Err(WriteError::Refused(refusal)) = write(bad) else {
        panic!("{bad:?} was written as `{fields}`")
    };
    write(good).unwrap();
    assert_eq!(refused_first, Err(WriteError::Refused(refusal)));
    let payloads = payloads(fields, writer.finish().unwrap());
    assert!(
        payloads.len() == 2 && payloads[0] == payloads[1],
        "{payloads:?}"
    );
    refusal
}

fn text(text: &str) -> Value<'_> {
    Value::Text(text.into())
}

#[test]
fn a_sequence_must_agree_with_its_length_in_any_scope() {
    let outer = refusal(
        "char s[stream.event.context.len];",
        &[text("ab")],
        &[text("abc")],
    );
    let own = refusal(
        "u8 n; char s[n];",
        &[Value::Unsigned(1), text("a")],
        &[Value::Unsigned(1), text("")],
    );
    assert!(matches!(
        (outer, own),
        (Refusal::Disagrees(_), Refusal::Disagrees(_))
    ));
}

#[test]
fn a_number_that_its_field_cannot_hold_is_refused() {
    for (fields, good, bad) in [
        ("float x;", Value::Float(0.5), Value::Float(1e300)),
        (
            "float x;",
            Value::Float(f64::INFINITY),
            Value::Float(-1e-300),
        ),
        ("u8 x;", Value::Signed(255), Value::Unsigned(256)),
        ("u64 x;", Value::Unsigned(u64::MAX), Value::Signed(-1)),
        (
            "integer { size = 128; } x;",
            Value::Signed(1),
            Value::Signed(-1),
        ),
        ("char x[2];", text("ab"), text("abc")),
    ] {
        assert!(
            matches!(refusal(fields, &[good], &[bad]), Refusal::OutOfRange(_)),
            "{fields} {bad:?}"
        );
    }
}

#[test]
fn a_string_with_a_nul_is_refused() {
    assert!(matches!(
        refusal("string s;", &[text("a")], &[text("a\0b")]),
        Refusal::Nul(_)
    ));
}

#[test]
fn values_must_match_the_fields_in_number_and_kind() {
    let one = Value::Float(1.0);
    for bad in [&[][..], &[one, one], &[Value::Unsigned(1)], &[text("1")]] {
        assert_eq!(refusal("float x;", &[one], bad), Refusal::Values, "{bad:?}");
    }
}

#[test]
fn a_copy_into_another_layout_keeps_the_values_or_is_refused() {
    let mut original = writer("u8 a; u8 b;", Vec::new());
    original
        .write(0, 1, [0, 1, 2].map(Value::Unsigned).into_iter())
        .unwrap();
    let event = open("u8 a; u8 b;", original.finish().unwrap())
        .events()
        .next()
        .unwrap()
        .unwrap();

    let mut wider = writer("u64 a; u8 b;", Vec::new());
    wider.copy(&event, 1).unwrap();
    assert_eq!(
        payloads("u64 a; u8 b;", wider.finish().unwrap()),
        [format!("{:?}", event.payload())]
    );
    assert_eq!(
        writer("u8 a;", Vec::new()).copy(&event, 1),
        Err(Refusal::Values.into())
    );
}

#[test]
fn dropping_the_writer_flushes_it() {
    let mut bytes = Vec::new();
    writer("", &mut bytes)
        .write(0, 1, [Value::Unsigned(0)].into_iter())
        .unwrap();
    assert_eq!(payloads("", bytes).len(), 1);
}

#[test]
fn events_that_are_all_zeros_read_back_after_later_ones() {
    let text = "typealias integer { size = 64; } := u64;
        trace { byte_order = le; };
        stream {
            packet.context := struct { u64 packet_size; u64 content_size; u64 timestamp_begin; u64 timestamp_end; };
            event.header := struct { u64 timestamp; };
        };
        event { name = sample; fields := struct { u64 value; }; };";
    let source = tsdl_metadata::Source::from_bytes("metadata", text.as_bytes());
    let metadata = Arc::new(source.parse().unwrap().metadata);
    let times = [500, 0, 0, 0, 600, 0, 0];
    let mut writer = StreamWriter::new(metadata, 0, Vec::new());
    for cycles in times {
        writer.write_owned(0, cycles, &[0.into()]).unwrap();
    }
    let streams = vec![("stream".into(), writer.finish().unwrap())];
    let input = tsdl_trace::Input::Memory("trace".into(), text.into(), streams);
    let events = Trace::options().open_all([input]).unwrap().events();
    let read = events.map(|event| event.unwrap().cycles().unwrap());
    assert_eq!(Vec::from_iter(read), times);
}
