//! What the events of a trace mean: which thread caused each, and which of them begin and end a span.

#![forbid(unsafe_code)]

mod dense_map;
mod fields;
mod tracer;

pub mod spans;
#[cfg(feature = "symbols")]
pub mod symbols;
pub mod threads;

pub use dense_map::DenseMap;
pub use fields::{Member, PAYLOAD, short_name};
pub use spans::{Span, SpanOptions, SpanRule, can_have_spans};
pub use threads::{can_tell_threads, messages_with_threads, select_threads};
