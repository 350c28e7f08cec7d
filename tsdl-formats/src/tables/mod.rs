//! A trace as rows: a table for each event name, one of losses and one of spans.
//!
//! A [`TableFormat`](format::TableFormat) holds the cells. [`SideTables`](side::SideTables) follows all messages, and
//! passes the selected events on to [`EventTables`](events::EventTables), which may be on another thread.

pub mod cell;
pub mod events;
pub mod format;
pub mod grouping;
pub mod layout;
mod losses;
pub mod memory;
pub mod names;
pub mod side;
mod spans;
pub mod threads;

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
