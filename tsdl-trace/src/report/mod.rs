//! What can go wrong, as data: errors, and warnings after which reading goes on.

pub mod error;
pub mod mismatch;
pub mod missing;
pub mod warning;
