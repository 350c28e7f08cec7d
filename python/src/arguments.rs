//! The forms that arguments can take.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use tsdl_formats::open::{ClockOffset, Time};

use crate::errors::value_error;

/// An argument that is one value or a sequence of them.
pub struct OneOrMany<T>(pub Vec<T>);

impl<'py, T: FromPyObjectOwned<'py>> FromPyObject<'_, 'py> for OneOrMany<T> {
    type Error = PyErr;

    fn extract(argument: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let not_one = match argument.extract::<T>() {
            Ok(one) => return Ok(Self(vec![one])),
            Err(error) => error.into(),
        };
        if argument.is_instance_of::<pyo3::types::PyString>() {
            return Err(not_one);
        }
        let items = argument.try_iter().map_err(|_| not_one)?;
        let values = items.map(|item| item?.extract::<T>().map_err(Into::into));
        values.collect::<PyResult<_>>().map(Self)
    }
}

/// The values of an argument that may be left out.
pub fn values<T>(argument: Option<OneOrMany<T>>) -> Vec<T> {
    argument.map_or_else(Vec::new, |OneOrMany(values)| values)
}

#[derive(FromPyObject)]
pub enum TimeArgument {
    #[pyo3(annotation = "int")]
    Nanoseconds(i128),
    #[pyo3(annotation = "str")]
    Text(String),
}

impl TimeArgument {
    pub fn parse(self) -> PyResult<Time> {
        match self {
            Self::Nanoseconds(time) => Ok(Time::Exact(time)),
            Self::Text(text) => text
                .parse()
                .map_err(|error| value_error(format!("invalid time `{text}`: {error}"))),
        }
    }
}

#[derive(FromPyObject)]
pub enum OffsetArgument {
    #[pyo3(annotation = "int")]
    OfAll(i64),
    #[pyo3(annotation = "dict")]
    ByInput(BTreeMap<PathBuf, i64>),
}

impl OffsetArgument {
    pub fn into_offsets(self) -> Vec<ClockOffset> {
        let offset = |input, nanoseconds: i64| ClockOffset {
            input,
            nanoseconds: nanoseconds.into(),
        };
        match self {
            Self::OfAll(amount) => vec![offset(None, amount)],
            Self::ByInput(amounts) => amounts
                .into_iter()
                .map(|(input, amount)| offset(Some(input), amount))
                .collect(),
        }
    }
}

/// The values of an argument that chooses events. The libraries take an empty list to choose all, which a caller who has
/// computed the list would not expect.
pub fn chosen<T>(name: &str, argument: Option<OneOrMany<T>>) -> PyResult<Vec<T>> {
    if argument
        .as_ref()
        .is_some_and(|OneOrMany(values)| values.is_empty())
    {
        return Err(value_error(format!(
            "`{name}` is empty, and so chooses no event"
        )));
    }
    Ok(values(argument))
}
