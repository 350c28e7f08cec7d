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

fn main() -> Result<(), tsdl_trace::Error> {
    let folder = std::env::args()
        .nth(1)
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/trace").to_owned());
    let (mut current, mut totals, mut now) = (BTreeMap::new(), BTreeMap::new(), 0);
    let mut add =
        |clock, (rate, since), until| *totals.entry((clock, rate)).or_insert(0) += until - since;

    for event in tsdl_trace::Trace::open(folder)?.typed::<ftrace::Schema>()? {
        let event = event?;
        now = event.time().unwrap_or(now);
        if let ftrace::Payload::ClockSetRate(change) = event.payload()
            && let Some(before) = current.insert(change.clk_name.to_string(), (change.rate, now))
        {
            add(change.clk_name.to_string(), before, now);
        }
    }
    // Each last rate holds until the trace ends.
    current
        .into_iter()
        .for_each(|(clock, last)| add(clock, last, now));

    for ((clock, rate), nanoseconds) in totals {
        println!("{} at {rate} Hz: {nanoseconds} ns", clock.escape_debug());
    }
    Ok(())
}
