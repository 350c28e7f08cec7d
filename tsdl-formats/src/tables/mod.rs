//! A trace as rows: a table for each event name, one of losses and one of spans.
//!
//! A [`TableFormat`](format::TableFormat) holds the cells, and [`Parts`](parts::Parts) drives it. On the caller's
//! thread, [`SideTables`](side::SideTables) follows all messages. The selected events go in blocks to the `filler`'s
//! thread, where they wait in a `backlog` for their [`EventTables`](events::EventTables).

pub mod backlog;
pub mod block;
pub mod cell;
pub mod events;
mod filler;
pub mod format;
mod grouping;
pub mod layout;
mod losses;
mod memory;
mod names;
pub mod parts;
mod side;
mod spans;
mod threads;

use tsdl_analysis::SpanOptions;

/// Which tables to make of a trace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Choice {
    /// A table for each event name, that of losses, and that of the spans that the default options find.
    All,
    /// One table of the events whose name this pattern matches, such as `sched_*`. It has the columns of all their
    /// classes. The very name of an event is no pattern, even if it has a `*` or a `?`.
    Events(String),
    /// The table of losses.
    Losses,
    /// The table of the spans that these options find.
    Spans(SpanOptions),
}
