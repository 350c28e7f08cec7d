//! An opened trace with the options of its readers, which a `Trace` shares with its tables and iterators.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pyo3::prelude::*;
use tsdl_formats::TextArrays;

use crate::errors::error;
use crate::worker::Policy;

pub struct Source {
    pub trace: tsdl_trace::Trace,
    pub policy: Policy,
    pub text_arrays: TextArrays,
    pub has_been_read: AtomicBool,
}

impl Source {
    pub fn is_live(&self) -> bool {
        self.trace.size().is_none()
    }

    /// A share of the source for one pass over it. A second pass over a live trace would silently give nothing.
    pub fn begin_pass(self: &Arc<Self>) -> PyResult<Arc<Self>> {
        let has_been_read = self.has_been_read.swap(true, Ordering::Relaxed);
        if has_been_read && self.is_live() {
            return Err(error(
                "a live, followed or piped input can be read only once: open it again",
            ));
        }
        Ok(Arc::clone(self))
    }
}
