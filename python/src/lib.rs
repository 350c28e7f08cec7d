//! The native module of the `tsdl` package for Python. It turns arguments into calls of the libraries, and their results
//! into Python objects. Its documentation comments are the docstrings, and `tsdl/_native.pyi` has the types.

#![cfg(feature = "extension")]

mod arguments;
mod class;
mod errors;
mod event;
mod events;
mod locator;
mod open;
mod source;
mod table;
mod trace;
mod values;
mod worker;

/// The native part of `tsdl`.
#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::process::ExitCode;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        class::EventClass,
        event::{Event, Packet, Stream, Thread},
        events::Events,
        open::open,
        table::Table,
        trace::Trace,
    };

    #[pymodule_init]
    fn add_version(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }

    /// Runs the `tsdl` program with these arguments, of which the first is its name, and gives its exit status.
    #[pyfunction]
    fn run_program(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        let code = py.detach(|| tsdl_cli::run(arguments));
        // An exit code does not tell its number, and can only be compared.
        let mut numbers = 0..u8::MAX;
        numbers
            .find(|&number| ExitCode::from(number) == code)
            .unwrap_or(u8::MAX)
    }
}
