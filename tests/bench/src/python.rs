//! The Python package, beside babeltrace2's binding.

use std::path::Path;

use tsdl_tests::process::Run;
use tsdl_tests::{command, corpus, repository};

use crate::inputs::{self, kept};
use crate::timing::Rows;

/// The Python that Debian's python3-bt2 is installed for.
const DEBIAN_PYTHON: &str = "/usr/bin/python3";

/// The seconds per event that `python` takes to read `trace` in one `way`.
fn time(python: &Path, way: &str, trace: &Path) -> f64 {
    let script = repository("python/bench/time_reading.py");
    let seconds = command!(python, script, way, trace).text();
    seconds.trim().parse().unwrap()
}

pub fn run() {
    // Both packages run under the same interpreter.
    let environment = kept("python", |folder| {
        command!(DEBIAN_PYTHON, "-m", "venv", folder).text();
    });
    let python = environment.join("bin/python");
    let installed = command!(python, "-m", "pip", "install", "--quiet", repository("")).status();
    assert!(installed.unwrap().success());

    let kernel = "kernel-many-threads";
    for (name, trace, tables_target) in [
        ("large", inputs::large(), 200.0),
        (kernel, corpus("traces").join(kernel), 50.0),
    ] {
        let rows = Rows::per_event(name, 1);
        let bt2 = ("python3-bt2", time(DEBIAN_PYTHON.as_ref(), "bt2", &trace));
        let events = time(&python, "events", &trace);
        rows.add("Python, events with payloads", events, bt2, Some(20.0));
        let tables = time(&python, "tables", &trace);
        rows.add("Python, `trace.tables()`", tables, bt2, Some(tables_target));
    }
}
