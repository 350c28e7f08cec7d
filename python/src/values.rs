//! The values of fields as plain Python objects.

use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyInt, PyList, PyString, PyTuple, PyType};
use tsdl_formats::TextArrays;
use tsdl_formats::arrow::{text_bytes, wide_text};
use tsdl_trace::model::{Field, Role};
use tsdl_trace::{Struct, Value, WideNumber};

/// The most values of one enumeration whose objects are kept.
const MAX_KEPT_ENUMERATIONS: usize = 1 << 12;

static ENUMERATION_CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();

/// Turns the values of one field into objects, and keeps the objects that they have in common.
pub struct Converter {
    /// The name of the field, as a key of a dict.
    pub key: Py<PyString>,
    /// Those for a struct's members, a variant's options, or an array's element.
    pub children: Vec<Converter>,
    text_arrays: TextArrays,
    enumerations: Mutex<HashMap<i128, Py<PyAny>>>,
}

impl Converter {
    pub fn new(py: Python<'_>, field: &Field, text_arrays: TextArrays) -> Self {
        let children = field.children();
        Self {
            key: PyString::intern(py, field.name()).unbind(),
            children: children
                .map(|child| Self::new(py, child, text_arrays))
                .collect(),
            text_arrays,
            enumerations: Mutex::default(),
        }
    }

    pub fn dict<'py>(&self, py: Python<'py>, members: Struct) -> PyResult<Bound<'py, PyDict>> {
        let dict = PyDict::new(py);
        for (converter, (field, value)) in self.children.iter().zip(members) {
            if field.role != Some(Role::Padding) {
                dict.set_item(&converter.key, converter.object(py, field, value)?)?;
            }
        }
        Ok(dict)
    }

    pub fn object<'py>(
        &self,
        py: Python<'py>,
        field: &Field,
        value: Value,
    ) -> PyResult<Bound<'py, PyAny>> {
        match value {
            Value::Unsigned(number) => number.into_bound_py_any(py),
            Value::Signed(number) => number.into_bound_py_any(py),
            Value::Float(number) => number.into_bound_py_any(py),
            Value::Bits(bits) => wide_number(py, field, WideNumber::new(field, bits)),
            Value::Enumeration(value) => self.labelled(py, value.value(), value.labels()),
            Value::BitMap(map) => self.labelled(py, map.bits().into(), map.flags()),
            Value::Boolean(truth) => truth.into_bound_py_any(py),
            Value::Blob(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
            Value::WideText(text) => wide_text(field, text, self.text_arrays).into_bound_py_any(py),
            Value::Optional(optional) => match optional.value() {
                Some(content) => self.children[0].object(py, optional.content(), content),
                None => Ok(py.None().into_bound(py)),
            },
            Value::Text(text) => string(py, text_bytes(field, text, self.text_arrays)),
            Value::Array(array) => {
                let list = PyList::empty(py);
                for element in array {
                    list.append(self.children[0].object(py, array.element(), element)?)?;
                }
                Ok(list.into_any())
            }
            Value::Struct(members) => self.dict(py, members).map(Bound::into_any),
            Value::Variant(variant) => {
                let option = &self.children[variant.index()];
                let dict = PyDict::new(py);
                dict.set_item(
                    &option.key,
                    option.object(py, variant.option(), variant.value())?,
                )?;
                Ok(dict.into_any())
            }
        }
    }

    /// The lock is never held while Python code runs, which could pass the GIL to a thread that then waits for it.
    fn kept_enumerations(&self) -> MutexGuard<'_, HashMap<i128, Py<PyAny>>> {
        self.enumerations
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// The `Enumeration` for the value of an enumeration or a bit map.
    fn labelled<'py, 'l>(
        &self,
        py: Python<'py>,
        value: i128,
        labels: impl Iterator<Item = &'l str>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if let Some(kept) = self.kept_enumerations().get(&value) {
            return Ok(kept.bind(py).clone());
        }
        let labels = PyTuple::new(py, Vec::from_iter(labels))?;
        let class = ENUMERATION_CLASS.import(py, "tsdl._types", "Enumeration")?;
        let object = class.call1((value, labels))?;
        let mut kept = self.kept_enumerations();
        if kept.len() < MAX_KEPT_ENUMERATIONS {
            kept.entry(value).or_insert_with(|| object.clone().unbind());
        }
        Ok(object)
    }
}

/// Bytes that are not UTF-8 become surrogates, as in Python's file names and in babeltrace2's binding.
fn string<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    match PyString::from_bytes(py, bytes) {
        Ok(text) => Ok(text.into_any()),
        Err(_) => PyBytes::new(py, bytes).call_method1("decode", ("utf-8", "surrogateescape")),
    }
}

fn wide_number<'py>(
    py: Python<'py>,
    field: &Field,
    number: WideNumber,
) -> PyResult<Bound<'py, PyAny>> {
    match number {
        WideNumber::Unsigned(number) => number.into_bound_py_any(py),
        WideNumber::Signed(number) => number.into_bound_py_any(py),
        WideNumber::Float(number) => number.into_bound_py_any(py),
        WideNumber::Huge(bits) => {
            let unsigned = py.get_type::<PyInt>().call1((bits.to_string(), 16))?;
            if !field.integer().is_some_and(|integer| integer.signed) {
                return Ok(unsigned);
            }
            let sign = unsigned.rshift(bits.width() - 1)?;
            unsigned.sub(sign.lshift(bits.width())?)
        }
    }
}
