//! Timelines for Perfetto.
