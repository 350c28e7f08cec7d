//! An event class, with all that its events share.

use std::sync::OnceLock;

use foldhash::HashMap;
use pyo3::prelude::*;
use pyo3::types::PyString;
use tsdl_formats::TextArrays;
use tsdl_trace::Class;
use tsdl_trace::model::{Field, Role, Scope};

use crate::values::Converter;

/// The scopes in which a field is looked up by its name, in that order. It is the order of babeltrace2's binding.
const LOOKUP_ORDER: [Scope; 4] = [
    Scope::Payload,
    Scope::SpecificContext,
    Scope::CommonContext,
    Scope::PacketContext,
];

/// Where a field lies in an event.
#[derive(Clone, Copy)]
pub struct FieldPlace {
    pub scope: Scope,
    pub index: usize,
}

/// A kind of event, as the metadata declares it.
#[pyclass(frozen, module = "tsdl")]
pub struct EventClass {
    /// The name.
    #[pyo3(get)]
    pub name: Py<PyString>,
    /// The id within its stream class.
    #[pyo3(get)]
    pub id: u64,
    /// The log level, or None if the metadata gives none.
    #[pyo3(get)]
    log_level: Option<i64>,
    /// The names of the payload's fields.
    #[pyo3(get)]
    fields: Vec<String>,
    text_arrays: TextArrays,
    /// By scope. Each is made when an event is first asked for that scope.
    converters: [OnceLock<Converter>; Scope::Payload as usize + 1],
    places: OnceLock<HashMap<String, FieldPlace>>,
}

/// The members of one scope of `class` with their indices, apart from padding.
fn members(class: Class<'_>, scope: Scope) -> impl Iterator<Item = (usize, &Field)> {
    let fields = class.scope(scope).map_or(&[][..], Field::members);
    let indexed = fields.iter().enumerate();
    indexed.filter(|(_, field)| field.role != Some(Role::Padding))
}

impl EventClass {
    pub fn new(py: Python<'_>, class: Class, text_arrays: TextArrays) -> Self {
        let payload = members(class, Scope::Payload);
        Self {
            name: PyString::intern(py, class.name()).unbind(),
            id: class.id(),
            log_level: class.log_level(),
            fields: payload.map(|(_, field)| field.name().to_owned()).collect(),
            text_arrays,
            converters: Default::default(),
            places: OnceLock::new(),
        }
    }

    /// The converter for one scope of `class`, which this stands for.
    pub fn converter(&self, py: Python<'_>, class: Class, scope: Scope) -> &Converter {
        // Making one only allocates strings, so no other thread gets the GIL meanwhile.
        self.converters[scope as usize].get_or_init(|| {
            let field = class.scope(scope).unwrap_or(Field::empty());
            Converter::new(py, field, self.text_arrays)
        })
    }

    /// Where the events of `class`, which this stands for, have the field called `name`.
    pub fn place(&self, class: Class, name: &str) -> Option<FieldPlace> {
        let places = self.places.get_or_init(|| {
            let mut places = HashMap::default();
            for scope in LOOKUP_ORDER {
                for (index, field) in members(class, scope) {
                    let place = FieldPlace { scope, index };
                    places.entry(field.name().to_owned()).or_insert(place);
                }
            }
            places
        });
        places.get(name).copied()
    }
}

#[pymethods]
impl EventClass {
    fn __repr__(&self) -> String {
        format!(
            "<tsdl.EventClass {}({})>",
            self.name,
            self.fields.join(", ")
        )
    }
}
