//! Times every interface beside its peer, in one run. `tests/bench/run` starts it.

mod analysis;
mod building;
mod filters;
mod ftrace;
mod inputs;
mod live;
mod python;
mod reading;
mod scale;
mod shapes;
mod specialised;
mod timing;
mod traces;
#[cfg(feature = "tracing")]
mod tracing_layers;
mod versions;
mod writing;

use std::path::Path;
use std::process::Command;

const SECTIONS: &[(&str, fn())] = &[
    ("reading", reading::run),
    ("traces", traces::run),
    ("shapes", shapes::run),
    ("versions", versions::run),
    ("filters", filters::run),
    ("scale", scale::run),
    ("writing", writing::run),
    #[cfg(feature = "tracing")]
    ("tracing", tracing_layers::run),
    ("live", live::run),
    ("ftrace", ftrace::run),
    ("python", python::run),
    ("analysis", analysis::run),
    ("building", building::run),
];

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    if let [first, program, arguments @ ..] = &arguments[..]
        && first == timing::TIME_ONE_RUN
    {
        let mut command = Command::new(program);
        let seconds = timing::once(|| timing::quietly(command.args(arguments)));
        println!("{seconds}");
        return;
    }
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
