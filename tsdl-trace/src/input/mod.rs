//! Finding the traces and streams of an input: a folder, a folder that is still being written, or a live session.

mod follow;
mod handles;
mod kinds;
pub mod live;
mod open;
mod opener;
mod selection;
pub mod trace;

pub use kinds::{Input, StreamInput};
