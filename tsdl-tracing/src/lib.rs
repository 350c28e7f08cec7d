//! A `tracing_subscriber` layer that records a trace folder.

#![forbid(unsafe_code)]
