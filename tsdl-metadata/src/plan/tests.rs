//! The plan of small schemas, against layouts worked out from CTF 1.8, section 4.

use super::*;
use crate::Source;
use crate::model::{Field, Metadata, Role, Slot};

const ALIASES: &str = "
    typealias integer { size = 3; } := u3;
    typealias integer { size = 5; } := u5;
    typealias integer { size = 8; } := u8;
    typealias integer { size = 16; } := u16;
    typealias integer { size = 32; align = 32; } := aligned32;
    trace { byte_order = le; };";

fn parse(blocks: &str) -> Metadata {
    let text = format!("{ALIASES} {blocks}");
    let source = Source::from_bytes("text", text.as_bytes());
    source.parse().unwrap().metadata
}

fn payload(members: &str) -> Field {
    let metadata = parse(&format!(
        "event {{ name = e; fields := struct {{ {members} }}; }};"
    ));
    metadata.streams[0].events[0].payload.clone().unwrap()
}

fn steps_for(members: &str) -> Vec<Step> {
    steps(Some(&payload(members)), KnownAlignment::BYTE)
}

#[test]
fn a_struct_has_padding_between_members_and_none_after_the_last() {
    let field = payload("u8 a; aligned32 b; u3 c;");
    assert_eq!((field.alignment, field.size), (32, Some(67)));
    assert!(member_offsets(&field).eq([Some(0), Some(32), Some(64)]));
}

#[test]
fn an_array_has_padding_between_elements_and_none_after_the_last() {
    let field = payload("struct { aligned32 a; u8 b; } pairs[3];");
    let pairs = &field.members()[0];
    assert_eq!(spacing(pairs.children().next().unwrap()), Some((64, 40)));
    assert_eq!(pairs.size, Some(2 * 64 + 40));
}

#[test]
fn a_segment_ends_wherever_the_position_depends_on_data() {
    let field = payload("u8 a; string b; u8 c; u16 d; aligned32 e; u8 f;");
    let places = member_places(&field).map(|place| (place.segment, place.offset));
    assert!(places.eq([(0, 0), (0, 8), (1, 0), (1, 8), (2, 0), (2, 32)]));
}

#[test]
fn data_of_constant_size_is_one_skip() {
    let members = "u8 a; struct { u16 b; u3 c; u5 d; } inner; u16 many[1000];";
    assert_eq!(steps_for(members), [Step::Skip(32 + 16_000)]);
}

#[test]
fn framing_loads_only_the_length_of_a_sequence() {
    let steps = steps_for("u16 other; u8 len; u16 values[len]; string name;");
    let [
        Step::Run {
            bits: 24, loads, ..
        },
        elements,
        Step::String,
    ] = &steps[..]
    else {
        panic!("{steps:?}");
    };
    assert!(matches!(
        loads[..],
        [Load {
            offset: 16,
            bits: 8,
            is_far: false,
            ..
        }]
    ));
    let expected = Step::Elements {
        count: Slot::Local(0),
        stride: 16,
        size: 16,
    };
    assert_eq!(*elements, expected);
}

#[test]
fn a_length_is_far_if_another_lies_between_it_and_its_user() {
    let field = payload("u8 first; u8 second; u8 a[first]; u8 b[second];");
    let is_near = field
        .members()
        .iter()
        .map(|member| member.access == Access::Near);
    assert!(is_near.eq([true, false, true, false]));
}

#[test]
fn each_option_of_a_variant_has_its_own_steps() {
    let steps = steps_for("enum : u8 { a, b } tag; variant <tag> { u16 a; string b; } choice;");
    let [
        _,
        Step::Select {
            tag: Slot::Local(0),
            branches,
            ..
        },
    ] = &steps[..]
    else {
        panic!("{steps:?}");
    };
    assert_eq!(branches[0].steps, [Step::Skip(16)]);
    assert_eq!(branches[1].steps, [Step::String]);
}

#[test]
fn bit_fields_that_share_a_byte_are_one_word() {
    let field = payload("u3 a; u5 b; u8 c;");
    let [Piece::Run(run)] = &cut(&field, KnownAlignment::BYTE)[..] else {
        panic!("expected one run");
    };
    assert!(run.words().map(<[Leaf]>::len).eq([2, 1]));
}

#[test]
fn what_is_known_of_a_position_holds_for_every_length() {
    let phase_after = |members| KnownAlignment::BYTE.after(&payload(members)).phase();
    assert_eq!(phase_after("u3 a;"), Some(3));
    assert_eq!(phase_after("u3 a; string b;"), Some(0));
    assert_eq!(phase_after("u8 len; u16 values[len]; u5 a;"), Some(5));
    assert_eq!(phase_after("u8 len; u3 values[len];"), None);
}

#[test]
fn events_share_bytes_only_if_one_can_end_within_a_byte() {
    let shares_bytes = |members: &str| {
        let metadata = parse(&format!(
            "stream {{ event.header := struct {{ u3 id; }}; }};
             event {{ name = e; fields := struct {{ {members} }}; }};"
        ));
        let stream = &metadata.streams[0];
        assert_eq!(
            stream.header.as_ref().unwrap().members()[0].role,
            Some(Role::EventId)
        );
        StreamPlan::new(&metadata, stream)
            .packet_format
            .events_share_bytes
    };
    assert!(shares_bytes("u3 a;"));
    assert!(!shares_bytes("u8 a;"));
}

#[test]
fn layouts_differ_in_names_widths_and_lengths_but_not_in_labels() {
    let original = payload("u8 len; u16 values[len]; enum : u8 { a } kind;");
    let is_same = |members| have_same_layout(&original, &payload(members));
    assert!(is_same("u8 _len; u16 values[_len]; u8 kind;"));
    assert!(!is_same("u8 len; u16 others[len]; u8 kind;"));
    assert!(!is_same("u8 len; u8 values[len]; u8 kind;"));
    assert!(!is_same("u8 len; u16 values[2]; u8 kind;"));
}
