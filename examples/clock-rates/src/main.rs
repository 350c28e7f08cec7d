//! Prints how long each clock ran at each rate, in what `tsdl convert FTRACE --to ctf` wrote.
//!
//! `trace` was made that way from `ftrace.txt`. It gives the types, and is read unless another folder is named.

use std::collections::BTreeMap;

mod ftrace {
    tsdl_macros::tsdl!(
        "trace/metadata",
        events = ["clock_set_rate"],
        writers = false
    );
}

/// The rate that a clock has had since some time.
struct Setting {
    rate: i64,
    since: i128,
}

fn main() -> Result<(), tsdl_trace::Error> {
    let folder = std::env::args()
        .nth(1)
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/trace").to_owned());
    let mut settings = BTreeMap::new();
    let mut totals = BTreeMap::new();
    let mut now = 0;
    let mut end_setting = |clock: String, setting: Setting, until: i128| {
        *totals.entry((clock, setting.rate)).or_insert(0) += until - setting.since;
    };

    for event in tsdl_trace::Trace::open(folder)?.typed::<ftrace::Schema>()? {
        let event = event?;
        now = event.time().unwrap_or(now);
        let ftrace::Payload::ClockSetRate(change) = event.payload() else {
            continue;
        };
        let clock = change.clk_name.to_string();
        let setting = Setting {
            rate: change.rate,
            since: now,
        };
        let previous = settings.insert(clock.clone(), setting);
        if let Some(previous) = previous {
            end_setting(clock, previous, now);
        }
    }
    // Each last rate holds until the trace ends.
    for (clock, setting) in settings {
        end_setting(clock, setting, now);
    }

    for ((clock, rate), nanoseconds) in totals {
        println!("{} at {rate} Hz: {nanoseconds} ns", clock.escape_debug());
    }
    Ok(())
}
