//! Times every interface beside its peer, in one run. `tests/bench/run` starts it.

mod building;
mod ftrace;
mod inputs;
mod live;
mod reading;
mod scale;
mod specialised;
mod timing;
mod traces;
mod writing;

use std::path::Path;

const SECTIONS: [(&str, fn()); 7] = [
    ("reading", reading::run),
    ("traces", traces::run),
    ("scale", scale::run),
    ("writing", writing::run),
    ("live", live::run),
    ("ftrace", ftrace::run),
    ("building", building::run),
];

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    timing::heading();
    if arguments.is_empty() {
        for (_, run) in SECTIONS {
            run();
        }
    }
    for argument in &arguments {
        match SECTIONS.iter().find(|(name, _)| name == argument) {
            Some((_, run)) => run(),
            None => traces::time(argument, Path::new(argument)),
        }
    }
}
