//! Tests of `StreamWriter`: whatever it accepts is read back.

use std::sync::Arc;

use tsdl_metadata::Source;
use tsdl_runtime::{Refusal, WriteError};

use super::{OwnedValue, StreamWriter};
use crate::{Event, Input, Trace, Value};

const PLAIN_HEADER: &str = "u8 id; u64 timestamp;";

const COMPACT_HEADER: &str = "
    enum : u8 { compact, extended } form;
    u8 cpu;
    variant <form> { struct { u8 timestamp; } compact; struct { u64 timestamp; } extended; } v;";

/// The metadata of a trace with one event class.
struct Schema(String);

impl Schema {
    fn new(packet_members: &str, header_members: &str, payload_members: &str) -> Self {
        Self(format!(
            "typealias integer {{ size = 8; }} := u8;
             typealias integer {{ size = 64; }} := u64;
             typealias floating_point {{ exp_dig = 8; mant_dig = 24; }} := float;
             trace {{ byte_order = le; }};
             clock {{ name = c; }};
             stream {{
                 packet.context := struct {{ u64 packet_size; {packet_members} }};
                 event.header := struct {{ {header_members} }};
             }};
             event {{ name = e; fields := struct {{ {payload_members} }}; }};"
        ))
    }

    fn with_payload(members: &str) -> Self {
        Self::new("", PLAIN_HEADER, members)
    }

    fn writer(&self) -> StreamWriter<Vec<u8>> {
        let parsed = Source::from_bytes("metadata", self.0.as_bytes()).parse();
        StreamWriter::new(Arc::new(parsed.unwrap().metadata), 0, Vec::new())
    }

    fn read(&self, writer: StreamWriter<Vec<u8>>) -> Vec<Event> {
        let streams = vec![("stream".into(), writer.finish().unwrap())];
        let input = Input::Memory("trace".into(), self.0.clone().into(), streams);
        let trace = Trace::options().open_all([input]).unwrap();
        trace.events().map(Result::unwrap).collect()
    }
}

/// The values that a payload with these `members` has after `values` are written.
fn read_back(members: &str, values: &[OwnedValue]) -> Vec<OwnedValue> {
    let schema = Schema::with_payload(members);
    let mut writer = schema.writer();
    writer.write_owned(0, 1, values).unwrap();
    let events = schema.read(writer);
    let payload = events[0].payload();
    payload.iter().map(|(_, value)| value.into()).collect()
}

/// Why `values` are refused for a payload with these `members`. The stream must stay empty.
fn refusal(members: &str, values: &[OwnedValue]) -> Refusal {
    let mut writer = Schema::with_payload(members).writer();
    let Err(WriteError::Refused(refusal)) = writer.write_owned(0, 1, values) else {
        panic!("{values:?} were written as `{members}`")
    };
    assert_eq!(writer.finish().unwrap(), []);
    refusal
}

fn times(events: &[Event]) -> Vec<u64> {
    let cycles = |event: &Event| event.moment().unwrap().cycles;
    events.iter().map(cycles).collect()
}

#[test]
fn compound_values_read_back() {
    let members = "
        u8 len; struct { u8 x; string label; } points[len];
        enum : u8 { none, some } tag; variant <tag> { struct { } none; float some[2]; } maybe;";
    let point =
        |x: u8, label: &str| OwnedValue::structure([("x", x.into()), ("label", label.into())]);
    let values = [
        2u8.into(),
        [point(1, "one"), point(2, "two")].into(),
        1i8.into(),
        OwnedValue::variant("some", [0.5, -2.0]),
    ];
    assert_eq!(read_back(members, &values), values);
}

#[test]
fn members_go_by_name_and_padding_takes_no_value() {
    let members = "struct { u8 low:3; u8 high:7; } flags;";
    let given = OwnedValue::structure([("high", 100u8.into()), ("low", 5u8.into())]);
    let expected = OwnedValue::structure([("low", 5u8.into()), ("high", 100u8.into())]);
    assert_eq!(read_back(members, &[given]), [expected]);
}

#[test]
fn wide_numbers_read_back() {
    let mut minus_two = vec![0xFF; 17];
    minus_two[0] = 0xFE;
    minus_two[16] = 0b11;
    let mut largest_u128 = vec![0xFF; 17];
    largest_u128[16] = 0;
    let huge = "integer { size = 130; signed = true; byte_order = be; } x;";
    let half = "floating_point { exp_dig = 5; mant_dig = 11; } x;";
    for (members, given, bytes) in [
        (
            "integer { size = 128; } x;",
            u128::MAX.into(),
            vec![0xFF; 16],
        ),
        (
            "integer { size = 72; signed = true; } x;",
            (-1).into(),
            vec![0xFF; 9],
        ),
        (huge, (-2).into(), minus_two.clone()),
        (huge, u128::MAX.into(), largest_u128),
        (huge, OwnedValue::Bits(minus_two.clone()), minus_two),
        (half, OwnedValue::Bits(vec![0, 0x3C]), vec![0, 0x3C]),
    ] {
        assert_eq!(read_back(members, &[given]), [OwnedValue::Bits(bytes)]);
    }
}

#[test]
fn a_number_that_its_field_cannot_hold_is_refused() {
    for (members, value) in [
        ("u8 x;", 256.into()),
        ("u64 x;", u128::MAX.into()),
        ("integer { size = 72; } x;", (1u128 << 72).into()),
        (
            "integer { size = 128; signed = true; } x;",
            u128::MAX.into(),
        ),
        ("integer { size = 200; } x;", (-1).into()),
        ("integer { size = 65; } x;", OwnedValue::Bits(vec![2; 9])),
        ("integer { size = 65; } x;", OwnedValue::Bits(vec![0; 8])),
    ] {
        let refusal = refusal(members, &[value]);
        assert!(matches!(refusal, Refusal::OutOfRange(_)), "{members}");
    }
}

#[test]
fn a_value_of_another_shape_is_refused() {
    let pair = "struct { u8 a; u8 b; } x;";
    let named = |names: &[&str]| OwnedValue::structure(names.iter().map(|&name| (name, 1.into())));
    for (members, value) in [
        (pair, named(&["a"])),
        (pair, named(&["a", "a"])),
        (pair, named(&["a", "b", "c"])),
        (pair, [1, 1].into()),
        ("u8 x;", "1".into()),
        ("u8 x;", 1.0.into()),
        ("string x;", 1.into()),
        ("", 1.into()),
    ] {
        assert_eq!(refusal(members, &[value]), Refusal::Values, "{members}");
    }
}

#[test]
fn arrays_and_variants_must_agree_with_their_lengths_and_tags() {
    let variant = "enum : u8 { a, b } tag; variant <tag> { u8 a; u8 b; } x;";
    for (members, value) in [
        ("u8 n; u8 x[2];", [1].into()),
        ("u8 n; u8 x[n];", [1].into()),
        (variant, OwnedValue::variant("b", 1)),
    ] {
        let refusal = refusal(members, &[0.into(), value]);
        assert!(matches!(refusal, Refusal::Disagrees(_)), "{members}");
    }
    let unknown = [0.into(), OwnedValue::variant("c", 1)];
    assert_eq!(refusal(variant, &unknown), Refusal::Values);
}

#[test]
fn an_f32_takes_only_what_it_holds_exactly() {
    let message = refusal("float x;", &[0.1f64.into()]).to_string();
    assert!(message.contains("convert it through `f32`"), "{message}");
    let mut writer = Schema::with_payload("float x;").writer();
    let borrowed = writer.write(0, 1, [Value::Float(0.1)].into_iter());
    assert_eq!(borrowed.unwrap_err().to_string(), message);

    assert_eq!(read_back("float x;", &[0.1f32.into()]), [0.1f32.into()]);
    let nan = read_back("float x;", &[f64::NAN.into()]);
    assert!(matches!(nan[0], OwnedValue::Float(number) if number.is_nan()));
}

#[test]
fn packet_fields_hold_from_when_they_are_set() {
    let schema = Schema::new("u8 len;", PLAIN_HEADER, "u8 x[stream.packet.context.len];");
    let mut writer = schema.writer();
    let early = writer.write_owned(0, 1, &[[1].into()]);
    assert_eq!(early, Err(Refusal::Values.into()));
    writer.set_packet_fields([1.into()], 1).unwrap();
    writer.write_owned(0, 1, &[[1].into()]).unwrap();
    for bad in [vec![], vec![256.into()], vec![2.into(), 2.into()]] {
        assert!(writer.set_packet_fields(bad, 2).is_err());
    }
    writer.write_owned(0, 2, &[[2].into()]).unwrap();
    writer.set_packet_fields([2.into()], 3).unwrap();
    writer.write_owned(0, 3, &[[3, 4].into()]).unwrap();

    let len = |event: &Event| event.packet().context().get("len")?.as_u64();
    let lens: Vec<_> = schema.read(writer).iter().map(len).collect();
    assert_eq!(lens, [Some(1), Some(1), Some(2)]);
}

#[test]
fn a_header_takes_its_smallest_form_and_a_copy_keeps_its_data() {
    let schema = Schema::new("", COMPACT_HEADER, "");
    let mut writer = schema.writer();
    for cycles in [200, 455, 711, 712] {
        writer.write_owned(0, cycles, &[7.into()]).unwrap();
    }
    let originals = schema.read(writer);
    let mut copier = schema.writer();
    for event in &originals {
        copier.copy(event, event.moment().unwrap().cycles).unwrap();
    }
    for events in [originals, schema.read(copier)] {
        let column = |name| -> Vec<_> {
            let value = |event: &Event| event.header().get(name).unwrap().as_u64().unwrap();
            events.iter().map(value).collect()
        };
        assert_eq!(times(&events), [200, 455, 711, 712]);
        assert_eq!(column("form"), [0, 0, 1, 0]);
        assert_eq!(column("cpu"), [7; 4]);
    }
}

#[test]
fn a_time_that_the_header_cannot_tell_starts_a_packet_or_is_refused() {
    let schema = Schema::new("u64 timestamp_begin;", "u8 timestamp;", "");
    let mut writer = schema.writer();
    for cycles in [1000, 1255, 5000] {
        writer.write_owned(0, cycles, &[]).unwrap();
    }
    assert_eq!(times(&schema.read(writer)), [1000, 1255, 5000]);

    let schema = Schema::new("", "u8 timestamp;", "");
    let mut writer = schema.writer();
    writer.write_owned(0, 200, &[]).unwrap();
    assert_eq!(writer.write_owned(0, 100, &[]), Err(Refusal::Gap.into()));
    writer.write_owned(0, 300, &[]).unwrap();
    assert_eq!(times(&schema.read(writer)), [200, 300]);
}

#[test]
fn a_timestamp_in_a_payload_moves_the_clock_that_the_next_header_counts_from() {
    let payload = "integer { size = 64; map = clock.c.value; } done;";
    let schema = Schema::new("", COMPACT_HEADER, payload);
    let mut writer = schema.writer();
    writer.write_owned(0, 10, &[0.into(), 1000.into()]).unwrap();
    writer
        .write_owned(0, 1001, &[0.into(), 1001.into()])
        .unwrap();
    let events = schema.read(writer);
    assert_eq!(times(&events), [10, 1001]);
    assert_eq!(events[1].header().get("form").unwrap().as_u64(), Some(0));
}
