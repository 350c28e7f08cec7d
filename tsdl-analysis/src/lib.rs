//! What the events of a trace mean.

#![forbid(unsafe_code)]
