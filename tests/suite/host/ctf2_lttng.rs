//! What LTTng declares differently in the two versions, such as the contexts of applications.

use std::fs;

use tempfile::TempDir;
use tsdl_tests::process::Run;
use tsdl_tests::{folder_with, repository};
use tsdl_trace::Trace;

use super::ctf2::convert;

mod first {
    tsdl_macros::tsdl!(
        text = r#"
        trace { major = 1; minor = 8; byte_order = le; };
        stream { event.context := struct {
            enum : integer { size = 8; signed = true; } { "_string" = 11, "uint8" = 5 } __app_db_user_tag;
            variant <__app_db_user_tag> { integer { size = 8; } uint8; string _string; } __app_db_user;
        }; };
        event { name = e; };
    "#
    );
}

mod second {
    tsdl_macros::tsdl!("fixtures/app-context/metadata");
}

fn recording(metadata: &str) -> TempDir {
    folder_with(&[
        ("metadata", metadata.as_bytes()),
        ("stream", b"\x05\x09\x0bann\0"),
    ])
}

#[test]
fn code_from_ctf1_reads_the_context_in_ctf2() {
    let folder = recording(second::METADATA);
    let trace = Trace::open(&folder).unwrap();
    let events = Vec::from_iter(trace.typed::<first::Schema>().unwrap().map(Result::unwrap));
    let users = events
        .iter()
        .map(|event| event.common_context().unwrap().app_db_user);
    assert_eq!(
        Vec::from_iter(users),
        [
            first::CommonContextAppDbUser::Uint8(9),
            first::CommonContextAppDbUser::String("ann".into())
        ]
    );
}

#[test]
fn code_from_ctf2_reads_the_context_in_ctf1() {
    let folder = recording(first::METADATA);
    let trace = Trace::open(&folder).unwrap();
    let events = Vec::from_iter(trace.typed::<second::Schema>().unwrap().map(Result::unwrap));
    let users = events
        .iter()
        .map(|event| event.common_context().unwrap().app_db_user);
    assert_eq!(
        Vec::from_iter(users),
        [
            second::CommonContextAppDbUser::Uint8(9),
            second::CommonContextAppDbUser::String("ann".into())
        ]
    );
}

#[test]
fn a_copy_in_ctf1_has_the_context_as_lttng_declares_it_there() {
    let copy = convert(recording(second::METADATA).path(), "ctf");
    assert_eq!(
        tsdl!("print", copy.path()).text(),
        tsdl!("print", recording(first::METADATA).path()).text()
    );
}

#[test]
fn a_copy_has_no_second_uuid() {
    for example in ["examples/recording", "examples/recording-ctf2"] {
        let copy = convert(&repository(example), "ctf");
        let metadata = fs::read_to_string(copy.path().join("copy/metadata")).unwrap();
        assert_eq!(metadata.matches("uuid[16]").count(), 1, "{example}");
    }
}
