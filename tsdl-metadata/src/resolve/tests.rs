//! Declarations that a program builds, and models that are printed and parsed again.

use crate::Source;
use crate::declarations::{Declarations, Event, FieldType, Length, Member, Stream, Struct};
use crate::model::{ByteOrder, ClockClass, EnvValue, Field, Integer, Metadata, Role};

fn unsigned(bits: u32) -> FieldType {
    FieldType::integer(Integer::unsigned(bits, ByteOrder::Little))
}

fn with_payload(members: impl IntoIterator<Item = Member>) -> Declarations {
    let mut event = Event::new(0, "sample");
    event.payload = Some(Struct::new(members));
    let mut stream = Stream::new(0);
    stream.events.push(event);
    let mut declarations = Declarations::new(ByteOrder::Little);
    declarations.streams.push(stream);
    declarations
}

fn payload(metadata: &Metadata) -> &[Field] {
    metadata.streams[0].events[0]
        .payload
        .as_ref()
        .unwrap()
        .members()
}

fn parse(text: &str) -> Metadata {
    let source = Source::from_bytes("text", text.as_bytes());
    source.parse().unwrap().metadata
}

fn error_of(declarations: &Declarations) -> String {
    declarations.resolve().unwrap_err().to_string()
}

const RICH_SCHEMA: &str = r#"
    typealias integer { size = 8; } := u8;
    typealias integer { size = 32; map = "clock.cpu-clock.value"; } := ticks;
    clock { name = "cpu-clock"; freq = 1000; offset = 1500; };
    clock { name = other; };
    env { count = 2; host = "a\n\"b"; };
    trace { byte_order = be; packet.header := struct { u8 uuid[16]; u8 stream_id; u8 len; }; };
    stream { id = 3; event.header := struct { u8 id; ticks timestamp; }; };
    stream { id = 4; packet.context := struct { u8 packet_size; u8 len; }; };
    event { name = late; stream_id = 4; fields := struct { u8 data[stream.packet.context.len]; }; };
    event {
        name = early; stream_id = 3; id = 1; loglevel = -2;
        fields := struct {
            u8 x; u8 _x; u8 __x; u8 _event; u8 low : 3; u8 : 2; u8 high : 7;
            u8 of_header[trace.packet.header.len]; u8 fixed[env.count]; u8 by_x[_x];
            ticks moments[2];
            enum : u8 { a, _b, c = 5 ... 9 } tag;
            variant <tag> { string a; struct { u8 x; u8 outer[event.fields.x]; } _b; } choice;
            floating_point { exp_dig = 5; mant_dig = 11; byte_order = le; } half;
        } align(32);
    };
    callsite { name = early; func = main; file = "a.c"; line = 3; ip = 0x10; };
"#;

#[test]
fn a_printed_model_parses_to_an_equal_one() {
    let metadata = parse(RICH_SCHEMA);
    assert_eq!(parse(&metadata.to_string()), metadata);
}

#[test]
fn the_declarations_of_a_model_resolve_to_an_equal_one() {
    let metadata = parse(RICH_SCHEMA);
    assert_eq!(Declarations::from(&metadata).resolve().unwrap(), metadata);
}

#[test]
fn an_option_is_printed_as_its_label_is_spelled() {
    let printed = parse(
        "typealias integer { size = 8; } := u8; trace { byte_order = le; };
         event { name = e; fields := struct {
             enum : u8 { plain, _escaped } tag; variant <tag> { string _plain; string escaped; } choice;
         }; };",
    )
    .to_string();
    assert!(
        printed.contains("string plain;") && printed.contains("string _escaped;"),
        "{printed}"
    );
}

#[test]
fn a_declared_role_needs_no_standard_name() {
    let mut declarations = with_payload([]);
    declarations
        .clocks
        .push(ClockClass::new("cpu-clock").into());
    declarations.streams[0].header = Some(Struct::new([
        Member::new("when", unsigned(64)).with_role(Role::Timestamp),
        Member::new("id", unsigned(8)),
    ]));
    let metadata = declarations.resolve().unwrap();
    let stream = &metadata.streams[0];
    let header = stream.header.as_ref().unwrap().members();
    assert_eq!(stream.clock, Some(0));
    assert_eq!(
        [header[0].role, header[1].role],
        [Some(Role::Timestamp), None]
    );
}

#[test]
fn built_names_stay_names_in_printed_text() {
    let hostile = "x; }; }; event { name = injected";
    let mut declarations = with_payload([
        Member::new("event", unsigned(8)),
        Member::new("_hidden", FieldType::Text(Length::of_member("event"))),
        Member::new("9 lives", unsigned(8)),
        Member::new(hostile, unsigned(8)),
    ]);
    let entry = (hostile.to_owned(), EnvValue::Integer(1));
    declarations.environment.push(entry);
    let printed = parse(&declarations.resolve().unwrap().to_string());
    let names: Vec<_> = payload(&printed).iter().map(Field::name).collect();
    assert_eq!(names[..3], ["event", "_hidden", "9_20lives"]);
    assert_eq!(names.len(), 4);
    assert_eq!(printed.events().count(), 1);
}

#[test]
fn each_fault_of_a_built_type_is_an_error() {
    let misaligned = FieldType::Integer {
        integer: Integer::unsigned(8, ByteOrder::Little),
        alignment: 0,
    };
    let of_no_clock = FieldType::integer(Integer {
        clock: Some(3),
        ..Integer::unsigned(8, ByteOrder::Little)
    });
    let too_deep = (0..100).fold(unsigned(8), |inner, _| {
        FieldType::array(inner, Length::Fixed(1))
    });
    let cases = [
        (unsigned(0), "`field`: an integer cannot have 0 bits"),
        (misaligned, "the alignment 0"),
        (of_no_clock, "no clock has the index 3"),
        (too_deep, "nest more than"),
        (FieldType::Invalid, "the type is invalid"),
        (
            FieldType::Text(Length::of_member("absent")),
            "cannot find the field `absent`",
        ),
    ];
    for (ty, expected) in cases {
        let error = error_of(&with_payload([Member::new("field", ty)]));
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn misplaced_roles_and_repeated_names_and_ids_are_errors() {
    let size = Member::new("size", unsigned(8)).with_role(Role::PacketSize);
    assert!(error_of(&with_payload([size])).contains("cannot have the role PacketSize"));

    let twice = [Member::new("x", unsigned(8)), Member::new("x", unsigned(8))];
    assert!(error_of(&with_payload(twice)).contains("`x` is declared twice"));

    let mut declarations = with_payload([]);
    declarations.streams[0].events.push(Event::new(0, "other"));
    assert!(error_of(&declarations).contains("two events have the id 0"));
}

#[test]
fn shared_types_that_expand_without_bound_are_refused() {
    let mut ty = unsigned(8);
    for _ in 0..60 {
        let halves = [Member::new("a", ty.clone()), Member::new("b", ty)];
        ty = FieldType::Struct(Struct::new(halves));
    }
    // Long names reach their limit quickly, and the 2^60 fields are then never expanded.
    let long_name = Struct::new([Member::new("n".repeat(1 << 20), unsigned(8))]);
    let mut members: Vec<_> = (0..200)
        .map(|index| Member::new(format!("m{index}"), FieldType::Struct(long_name.clone())))
        .collect();
    members.push(Member::new("huge", ty));
    assert!(error_of(&with_payload(members)).contains("the types expand to more than"));
}
