//! The time to compile generated code, beside a clean build of `syn`.

use std::fs;

use tsdl_tests::{command, corpus, folder_with, repository};

use crate::timing::{Rows, once, quietly};

/// The seconds of a debug build of a package, after its dependencies unless it is `clean`.
fn build(dependencies: &str, code: &str, is_clean: bool) -> f64 {
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[workspace]\n[dependencies]\n{dependencies}"
    );
    let lock = fs::read(repository("Cargo.lock")).unwrap();
    let project = folder_with(&[
        ("Cargo.toml", manifest.as_bytes()),
        ("Cargo.lock", &lock),
        ("src/lib.rs", b""),
    ]);
    let build = || {
        quietly(
            command!("cargo", "build", "--offline")
                .env_remove("CARGO_TARGET_DIR")
                .current_dir(&project),
        )
    };
    if !is_clean {
        build();
    }
    fs::write(project.path().join("src/lib.rs"), code).unwrap();
    once(build)
}

pub fn run() {
    let syn = (
        "clean build of syn",
        build("syn = { version = '3', features = ['full'] }", "", true),
    );
    let metadata = &tsdl_tests::traces_below(&corpus("traces/kernel-many-threads"))[0];
    let ours = format!(
        "tsdl-macros.path = {:?}\ntsdl-runtime.path = {:?}",
        repository("tsdl-macros"),
        repository("runtime")
    );
    for (what, options, target) in [
        ("all 1,181 events", "", 1.0 / 3.0),
        ("`sched_*`", r#"events = ["sched_*"]"#, 3.0),
    ] {
        let seconds = build(
            &ours,
            &format!("tsdl_macros::tsdl!({metadata:?}, {options});"),
            false,
        );
        Rows::in_milliseconds("kernel-many-threads").add(
            &format!("compiling {what}"),
            seconds,
            syn,
            Some(target),
        );
    }
}
