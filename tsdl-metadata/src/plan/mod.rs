//! Layout: the only place that works out where fields lie.
//!
//! A scope is cut into [`Piece`]s: runs of fields at constant offsets, between the things that depend on data.
//! Decoders and encoders follow the pieces. Framing follows the [`Step`]s, which keep only what it has to look at.

mod access;
mod alignment;
mod clocks;
mod compare;
mod pieces;
mod size;
mod steps;
mod stream;
pub mod writing;

pub use access::Access;
pub(crate) use access::mark_near;
pub use alignment::KnownAlignment;
pub use clocks::ClockPlan;
pub use compare::have_same_layout;
pub use pieces::{Cutter, Leaf, Piece, Run, cut};
pub(crate) use size::measure;
pub use size::{member_offsets, spacing};
pub use steps::{Branch, Count, Load, Step, steps};
pub use stream::{EventEntries, LATE_ROLES, StreamPlan};
pub use tsdl_runtime::internal::Observation;
