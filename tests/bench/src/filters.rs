//! Filters that select little, beside `stats` with no filter.

use tsdl_tests::command;

use crate::inputs::{self, LARGE_EVENTS};
use crate::timing::{Rows, in_turns, tsdl};

/// A filter may take 1.3 times as long.
const TARGET: f64 = 1.0 / 1.3;

/// Each has a field that every event has, but for the last.
const FILTERS: [&str; 4] = [
    "id == 4711",
    r#"$ctx.procname == "post*""#,
    "$ctx.cpu_id == 1 && id & 0xffff == 0",
    r#"status == 500 && path == "*.html""#,
];

pub fn run() {
    let trace = inputs::large();
    let rows = Rows::per_event("large", LARGE_EVENTS);
    for filter in FILTERS {
        let [counted, printed, whole] = in_turns([
            command!(tsdl(), "stats", trace, "--filter", filter),
            command!(tsdl(), "print", trace, "--filter", filter),
            command!(tsdl(), "stats", trace),
        ]);
        for (command, seconds) in [("stats", counted), ("print", printed)] {
            let interface = format!("`{command} --filter '{filter}'`");
            rows.add(&interface, seconds, ("`tsdl stats`", whole), Some(TARGET));
        }
    }
}
