//! The thread, process and name behind each event.
//!
//! Contexts tell them outright. Without those, the scheduler's events say which thread has each CPU.
//!
//! ```
//! # let trace = tsdl_trace::Trace::open("../examples/recording")?;
//! for event in tsdl_analysis::messages_with_threads(&trace).events() {
//!     let event = event?;
//!     if let Some(thread) = event.thread() {
//!         println!("{thread}: {}", event.class().name());
//!     }
//! }
//! # Ok::<(), tsdl_trace::Error>(())
//! ```

mod first_switch;
mod gaps;
mod hosts;
mod roles;
mod table;
mod tracker;

use tsdl_metadata::Report;
use tsdl_trace::{Error, ErrorKind, Messages, ThreadSelection, Trace, TraceInfo};

pub use self::gaps::Gap;
pub use self::hosts::{Cpu, CpuIndex, HostIndex};
use self::roles::{ClassRoles, Role};
pub use self::table::ThreadIndex;
pub use self::tracker::{Action, Step, Threads};

/// The messages of `trace`, whose events have their [thread](tsdl_trace::Event::thread) where the trace can tell.
///
/// The scheduler's events are followed whether or not the options select them.
pub fn messages_with_threads(trace: &Trace) -> Messages {
    trace.tracked_messages::<Threads>()
}

/// Whether any event of `trace` can have a thread. That of a live or followed trace always can.
pub fn can_tell_threads(trace: &Trace) -> bool {
    let mut classes = trace.traces().flat_map(TraceInfo::classes);
    trace.size().is_none() || classes.any(|class| ClassRoles::of(class).tells_thread())
}

/// Whether `trace` can say which threads belong to one process. A live or followed trace always may.
pub fn can_tell_processes(trace: &Trace) -> bool {
    let mut classes = trace.traces().flat_map(TraceInfo::classes);
    trace.size().is_none() || classes.any(|class| ClassRoles::of(class).tells_process())
}

/// Whether `trace` declares events for both the wakeup of a thread and its turn on a CPU.
pub(crate) fn can_tell_wakeups(trace: &Trace) -> bool {
    let roles: Vec<_> = trace.traces().flat_map(Role::all_in).collect();
    roles.iter().any(|role| matches!(role, Role::Wake(_))) && roles.iter().any(Role::is_switch)
}

/// Makes `trace` give only the events that the threads of `selection` have caused.
///
/// # Errors
/// If threads are selected, and no event of the trace can have one.
pub fn select_threads(trace: Trace, selection: ThreadSelection) -> Result<Trace, Error> {
    if selection.is_empty() {
        return Ok(trace);
    }
    if !can_tell_threads(&trace) {
        let report = Report::error(
            "this trace does not say which thread or process caused its events",
            "record `sched_switch`, or contexts such as `vtid` and `vpid`",
        );
        return Err(ErrorKind::Selection(report).into());
    }
    Ok(trace.of_threads::<Threads>(selection))
}
