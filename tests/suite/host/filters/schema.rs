//! `tsdl schema`, which shows what there is to filter on.

use tsdl_tests::process::Run;
use tsdl_tests::{folder_with, repository};

use super::{mixed_trace, selected};
use crate::fixtures::{bare_trace, recording, saved_forms};

#[test]
fn the_schema_gives_the_names_for_filters_and_for_rust() {
    let trace = bare_trace(
        "app:Log In",
        "enum : u8 { no, yes = 1 ... 3 } type; u8 len; struct { string who; } users[len];",
        b"",
    );
    let wanted = "\
Trace trace-0, stream class 0

app:Log In (id 0, struct AppLogIn)
  type          unsigned 8-bit enumeration  type_: AppLogInType
                  \"no\" = 0
                  \"yes\" = 1 to 3
  len           unsigned 8-bit integer
";
    let printed = tsdl!("schema", trace.path()).text();
    assert!(printed.starts_with(wanted), "{printed}");
    assert!(printed.ends_with("  users[0].who  string\n"), "{printed}");
}

#[test]
fn every_field_in_the_schema_can_be_filtered_on() {
    let trace = mixed_trace();
    let printed = tsdl!("schema", trace.path()).text();
    let mut tested = 0;
    for line in printed
        .lines()
        .filter(|line| line.contains("-bit integer") && !line.contains("array"))
    {
        let name = line.split_whitespace().next().unwrap();
        let numbers = selected(trace.path(), &[&format!("{name} == {name}")]).unwrap();
        assert!(!numbers.is_empty(), "{name}");
        tested += 1;
    }
    assert_eq!(tested, 11, "{printed}");
}

#[test]
fn the_schema_takes_any_input_and_a_selection() {
    let printed = tsdl!("schema", recording(), "--events=*:tick").text();
    assert!(
        printed.contains("$ctx.procname") && printed.contains("load: i"),
        "{printed}"
    );
    assert!(!printed.contains("app:request"));
    let radio = repository("tests/generated/radio.tsdl");
    assert!(tsdl!("schema", radio).text().contains("struct "));
    let log = repository("examples/clock-rates/ftrace.txt");
    assert!(tsdl!("schema", log).text().contains("clock_set_rate"));
    assert!(tsdl!("schema", "--raw", log).text().contains("trace {"));
}

#[test]
fn raw_metadata_is_shown_even_if_it_is_invalid() {
    let text = "trace { /* unfinished */\n";
    for form in saved_forms(text) {
        let folder = folder_with(&[("metadata", &form)]);
        let printed = tsdl!("schema", "--raw", folder.path()).text();
        assert_eq!(printed.trim_end(), text.trim_end());
    }
    let unpacked = tsdl!("schema", "--raw", recording()).text();
    assert!(unpacked.starts_with("/* CTF 1.8 */") && !unpacked.contains('\0'));
}
