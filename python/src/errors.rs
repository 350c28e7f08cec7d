//! The libraries' errors and notices as Python's exceptions and warnings.

use std::fmt::Display;
use std::io;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::{PyTypeInfo, import_exception};
use tsdl_formats::{Notice, open};
use tsdl_trace::ErrorKind;

import_exception!(tsdl._types, Error);
import_exception!(tsdl._types, DamageError);
import_exception!(tsdl._types, TraceWarning);
import_exception!(tsdl._types, LossWarning);

pub fn error(error: impl Display) -> PyErr {
    Error::new_err(error.to_string())
}

pub fn value_error(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// A `ValueError` for an option, the `OSError` that suits a failed system call, or else an `Error`.
pub fn open_error(failure: open::Error) -> PyErr {
    match failure.io_error() {
        Some(cause) => io::Error::new(cause.kind(), failure.to_string()).into(),
        None if failure.is_wrong_call() => value_error(failure),
        None => error(failure),
    }
}

/// The exception for a notice that is an error.
pub fn damage_error(notice: &Notice) -> PyErr {
    let Notice::Damage(damage) = notice else {
        return DamageError::new_err(notice.to_string());
    };
    let (file, offset) = match damage.kind() {
        ErrorKind::Damage(file, error) => (Some(file.clone()), Some(error.offset)),
        ErrorKind::Io(file, _) => (Some(file.clone()), None),
        _ => (None, None),
    };
    DamageError::new_err((notice.to_string(), file, offset))
}

/// Issues a warning of the class `Category`. A filter may turn it into an exception.
pub fn warn<Category: PyTypeInfo>(py: Python<'_>, message: impl Display) -> PyResult<()> {
    let arguments = (message.to_string(), py.get_type::<Category>());
    py.import("warnings")?.call_method1("warn", arguments)?;
    Ok(())
}
