//! Layout: the only place that works out where fields lie.
//!
//! A scope is cut into [`Piece`]s: runs of fields at constant offsets, between the things that depend on data.
//! Decoders and encoders follow the pieces. Framing follows the [`Step`]s, which keep only what it has to look at.

mod access;
mod alignment;
mod clocks;
mod compare;
mod offsets;
mod pieces;
mod size;
mod steps;
mod stream;
#[cfg(test)]
mod tests;
pub mod writing;

pub use crate::model::Access;
pub(crate) use access::mark_near_fields;
pub use alignment::KnownAlignment;
pub use clocks::ClockPlan;
pub use compare::have_same_layout;
pub use offsets::{MemberPlace, member_offsets, member_places};
pub use pieces::{Cutter, Leaf, Piece, Run, cut};
pub use size::spacing;
pub use steps::{Branch, Branches, Count, Load, Step, steps};
pub use stream::{EventEntries, LATE_ROLES, StreamPlan};
pub use tsdl_runtime::internal::Observation;
