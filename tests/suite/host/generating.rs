//! The macro, the builder, and the code that they generate.

use std::fs;
use std::path::Path;

use tsdl_codegen::Builder;
use tsdl_tests::driver::Compiler;
use tsdl_tests::process::Run;
use tsdl_tests::random::RandomTrace;
use tsdl_tests::{command, folder_with, repository};

#[test]
fn good_uses_compile_and_misuse_does_not() {
    let cases = trybuild::TestCases::new();
    cases.pass("compile/pass/*.rs");
    cases.compile_fail("compile/fail/*.rs");
}

#[test]
fn the_checked_in_parser_is_fresh() {
    let syntax = repository("tsdl-metadata/src/tsdl/syntax");
    let out = tempfile::tempdir().unwrap();
    lalrpop::Configuration::new()
        .set_in_dir(&syntax)
        .set_out_dir(out.path())
        .process()
        .unwrap();
    let fresh = "// @generated from grammar.lalrpop.\n".to_owned()
        + &fs::read_to_string(out.path().join("grammar.rs")).unwrap();
    if std::env::var_os("TSDL_BLESS").is_some() {
        fs::write(syntax.join("grammar.rs"), &fresh).unwrap();
    }
    assert!(
        fs::read_to_string(syntax.join("grammar.rs")).unwrap() == fresh,
        "run `TSDL_BLESS=1 cargo test parser`"
    );
}

#[test]
fn code_is_deterministic_and_has_no_warning_in_either_edition() {
    let builders = || {
        let random = (100..106).map(|seed| Builder::from_text(RandomTrace::new(seed).metadata));
        let names = Builder::new(repository("tests/compile/names.tsdl"));
        random.chain([
            names.clone().readers(false),
            names.clone().writers(false),
            names,
        ])
    };
    let code = |builder: Builder| builder.build().unwrap().code().unwrap();
    assert!(builders().map(code).eq(builders().map(code)));
    let compiler = Compiler::debug();
    for edition in ["2021", "2024"] {
        compiler.check(builders(), edition);
    }
}

#[test]
fn code_for_another_version_of_the_runtime_says_so() {
    let refusal =
        std::panic::catch_unwind(|| tsdl_runtime::internal::require_version("0.0.0")).unwrap_err();
    assert!(
        refusal
            .downcast_ref::<&str>()
            .unwrap()
            .contains("another version")
    );
}

#[test]
fn editing_the_metadata_rebuilds_for_the_macro_and_the_builder() {
    let path = |name| repository(name).display().to_string();
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2021'\n[workspace]
        [dependencies]\ntsdl-macros.path = '{}'\ntsdl-runtime.path = '{}'
        [build-dependencies]\ntsdl-codegen.path = '{}'",
        path("tsdl-macros"),
        path("runtime"),
        path("tsdl-codegen"),
    );
    let main = r#"mod a { tsdl_macros::tsdl!("a"); }
        mod b { include!(concat!(env!("OUT_DIR"), "/metadata.rs")); }
        fn main() { print!("{:?} {:?}", a::Reader::new(&[0]).next().unwrap().unwrap().payload(), b::Reader::new(&[0]).next().unwrap().unwrap().payload()); }"#;
    let project = folder_with(&[
        ("Cargo.toml", manifest.as_bytes()),
        ("Cargo.lock", &fs::read(repository("Cargo.lock")).unwrap()),
        (
            "build.rs",
            br#"fn main() { tsdl_codegen::Builder::new("b").generate().unwrap(); }"#,
        ),
        ("src/main.rs", main.as_bytes()),
    ]);
    let declare = |file: &str, field: &str| {
        let text = format!(
            "trace {{ byte_order = le; }}; event {{ name = e; fields := struct {{ integer {{ size = 8; }} {field}; }}; }};"
        );
        fs::write(project.path().join(file), text).unwrap();
    };
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("user");
    let run = || {
        command!(env!("CARGO"), "run", "--offline", "--target-dir", target)
            .current_dir(&project)
            .text()
    };
    declare("a", "one");
    declare("b", "one");
    assert_eq!(run(), "E(E { one: 0 }) E(E { one: 0 })");
    declare("a", "two");
    assert_eq!(run(), "E(E { two: 0 }) E(E { one: 0 })");
    declare("b", "three");
    assert_eq!(run(), "E(E { two: 0 }) E(E { three: 0 })");
}

/// A session with a kernel trace, and two user-space traces of which the second has more events.
fn session() -> tempfile::TempDir {
    let metadata = |names: &[&str]| {
        let mut text = "trace { byte_order = le; };
            stream { event.header := struct { integer { size = 8; } id; }; };"
            .to_owned();
        for (id, name) in names.iter().enumerate() {
            text += &format!(
                "event {{ name = {name}; id = {id}; fields := struct {{ string a; string b; }}; }};"
            );
        }
        text
    };
    folder_with(&[
        ("kernel/metadata", metadata(&["sched_switch"]).as_bytes()),
        ("ust/pid/1/metadata", metadata(&["app_start"]).as_bytes()),
        (
            "ust/pid/2/metadata",
            metadata(&["app_start", "app_stop"]).as_bytes(),
        ),
    ])
}

#[test]
fn the_program_finds_the_traces_below_a_folder() {
    let session = session();
    let user_space = tsdl!("gen", session.path().join("ust/pid/2")).text();
    assert_eq!(tsdl!("gen", session.path().join("ust")).text(), user_space);
    let selected = tsdl!("gen", session.path(), "--events=app_*").text();
    assert!(selected.contains("pub struct AppStop") && !selected.contains("pub mod kernel"));

    let both = tsdl!("gen", session.path(), "--skip-fields=sched_switch.b").text();
    assert_eq!(both.matches("pub struct AppStart").count(), 1);
    assert!(both.contains("pub mod kernel {") && both.contains("pub mod ust_pid_2 {"));
}

#[test]
fn a_pattern_that_matches_nothing_is_a_wrong_call() {
    let session = session();
    for input in [session.path(), &session.path().join("kernel/metadata")] {
        for option in ["--events=sched_swich", "--skip-fields=*.c"] {
            let outcome = tsdl!("gen", input, option).outcome();
            assert_eq!(
                (outcome.code, outcome.out.as_str()),
                (Some(2), ""),
                "{}",
                outcome.err
            );
        }
    }
}
