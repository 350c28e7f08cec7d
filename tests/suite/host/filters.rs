//! Choosing events by their fields and times.
