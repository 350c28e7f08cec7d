//! Mapping a clock to its parents through sync points, in integers and without an allocator.
//!
//! Nominal time is the sum of cycles over frequency. A parent's value is linear in it between neighbouring points,
//! and exact at each. The history is all that differs between readers: one that looks ahead keeps every point, and
//! one that cannot keeps the [`Latest`] two.

mod arithmetic;
mod history;
mod link;
mod mapper;
mod pace;
mod piece;
mod track;

pub use history::{History, Latest};
pub use link::{Link, Observation, Trigger};
pub use mapper::{Ignored, Mapper};
pub use pace::Pace;
pub use track::{Point, Track};
