//! An event, and the packet, the stream and the thread that it belongs to.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use tsdl_trace::Bundle;
use tsdl_trace::model::{EnvValue, Scope};

use crate::class::EventClass;
use crate::locator::Findings;

/// An event. It stays valid for as long as it is kept, and decodes its fields each time that they are asked for.
///
/// event["name"] looks for a field in the payload, the specific context, the common context and the packet's context, in
/// that order.
#[pyclass(frozen, mapping, module = "tsdl")]
pub struct Event {
    pub bundle: Arc<Mutex<Bundle>>,
    pub index: usize,
    pub time: Option<i128>,
    pub findings: Option<Box<Findings>>,
    /// The class of the event.
    #[pyo3(get)]
    pub cls: Py<EventClass>,
}

/// The library's event at `index` in `bundle`, for this thread.
pub fn local_event(bundle: &Mutex<Bundle>, index: usize) -> tsdl_trace::Event {
    let bundle = bundle.lock().unwrap_or_else(PoisonError::into_inner);
    bundle
        .get(index)
        .expect("the iterator only gives indices within the bundle")
}

impl Event {
    fn local(&self) -> tsdl_trace::Event {
        local_event(&self.bundle, self.index)
    }

    fn scope<'py>(&self, py: Python<'py>, scope: Scope) -> PyResult<Bound<'py, PyDict>> {
        let event = self.local();
        let converter = self.cls.get().converter(py, event.class(), scope);
        converter.dict(py, event.scope(scope))
    }

    fn field<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        let event = self.local();
        let class = self.cls.get();
        let Some(place) = class.place(event.class(), name) else {
            return Ok(None);
        };
        let members = event.scope(place.scope);
        let field = &members.fields()[place.index];
        let converter = &class.converter(py, event.class(), place.scope).children[place.index];
        let value = members.member(place.index);
        value
            .map(|value| converter.object(py, field, value))
            .transpose()
    }
}

#[pymethods]
impl Event {
    /// The name of the event's class.
    #[getter]
    fn name(&self) -> &Py<PyString> {
        &self.cls.get().name
    }

    /// The id of the event's class.
    #[getter]
    fn id(&self) -> u64 {
        self.cls.get().id
    }

    /// Nanoseconds from the clock's origin, which is mostly the Unix epoch. It is None if the stream has no clock.
    #[getter]
    fn time_ns<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        // The stable ABI has no fast way to make an integer of 128 bits.
        match self.time.map(i64::try_from) {
            Some(Ok(time)) => time.into_bound_py_any(py),
            Some(Err(_)) | None => self.time.into_bound_py_any(py),
        }
    }

    /// The value of the stream's clock, or None if it has none.
    #[getter]
    fn cycles(&self) -> Option<u64> {
        self.local().cycles()
    }

    /// The fields of the payload, as a new dict.
    #[getter]
    fn payload<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.scope(py, Scope::Payload)
    }

    /// The fields of the context that the event's class has, as a new dict.
    #[getter]
    fn specific_context<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.scope(py, Scope::SpecificContext)
    }

    /// The fields of the context that every event of the stream has, as a new dict.
    #[getter]
    fn common_context<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.scope(py, Scope::CommonContext)
    }

    /// The fields of the event header, as a new dict.
    #[getter]
    fn header<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.scope(py, Scope::Header)
    }

    /// The packet that holds the event.
    #[getter]
    fn packet(this: Py<Self>) -> Packet {
        Packet { event: this }
    }

    /// The stream that the event belongs to.
    #[getter]
    fn stream(&self) -> Stream {
        Stream(self.local().stream().clone())
    }

    /// The thread in which the event happened, or None if the trace does not tell.
    #[getter]
    fn thread(&self) -> Option<Thread> {
        let thread = match &self.findings {
            Some(findings) => findings.thread.clone(),
            None => self.local().thread().cloned(),
        };
        thread.map(|thread| Thread {
            pid: thread.pid,
            tid: thread.tid,
            name: thread.name.as_deref().map(str::to_owned),
        })
    }

    /// Where in its program the event happened, as a dict of "bin", "func" and "src".
    ///
    /// It is None unless the trace was opened with debug_info=True, and the binary that ran is found.
    #[getter]
    fn debug_info(&self) -> Option<BTreeMap<&str, &str>> {
        let location = self.findings.as_ref()?.location.as_ref()?;
        Some(BTreeMap::from([
            ("bin", location.bin()),
            ("func", location.func()),
            ("src", location.src()),
        ]))
    }

    /// The field called `name`, or `default` if the event has none.
    #[pyo3(signature = (name, default=None))]
    fn get<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        default: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        Ok(self.field(py, name)?.or(default))
    }

    fn __getitem__<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        self.field(py, name)?
            .ok_or_else(|| PyKeyError::new_err(name.to_owned()))
    }

    fn __contains__(&self, name: &str) -> bool {
        self.cls.get().place(self.local().class(), name).is_some()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let time = self
            .time
            .map(|time| format!(" at {time}"))
            .unwrap_or_default();
        Ok(format!(
            "<tsdl.Event {}{time} {}>",
            self.name(),
            self.payload(py)?
        ))
    }
}

/// The part of a stream that the tracer wrote at once.
#[pyclass(frozen, module = "tsdl")]
pub struct Packet {
    /// One of its events, whose class has the converters.
    event: Py<Event>,
}

#[pymethods]
impl Packet {
    /// The fields of the packet's context, such as `cpu_id`, as a new dict.
    #[getter]
    fn context<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.event.get().scope(py, Scope::PacketContext)
    }

    /// The fields of the packet's header, as a new dict.
    #[getter]
    fn header<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.event.get().scope(py, Scope::PacketHeader)
    }

    /// The number of bytes before the packet in its file.
    #[getter]
    fn offset(&self) -> u64 {
        self.event.get().local().packet().offset()
    }

    /// The stream that the packet belongs to.
    #[getter]
    fn stream(&self) -> Stream {
        self.event.get().stream()
    }

    fn __repr__(&self) -> String {
        format!(
            "<tsdl.Packet at byte {} of {}>",
            self.offset(),
            self.stream().name()
        )
    }
}

/// A sequence of events, such as those of one CPU. It can be the key of a dict.
#[pyclass(frozen, module = "tsdl")]
pub struct Stream(tsdl_trace::Stream);

#[pymethods]
impl Stream {
    /// The path of the stream's first file.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// The id among the streams of its class.
    #[getter]
    fn id(&self) -> u64 {
        self.0.id()
    }

    /// The id of the stream's class.
    #[getter]
    fn class_id(&self) -> u64 {
        self.0.class().id
    }

    /// The name of the stream's trace, if that has one.
    #[getter]
    fn trace_name(&self) -> Option<&str> {
        self.0.trace().name()
    }

    /// The environment of the stream's trace, such as its `hostname`, as a new dict.
    #[getter]
    fn env<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let entries = PyDict::new(py);
        for (name, value) in &self.0.trace().metadata().environment {
            match value {
                EnvValue::Integer(number) => entries.set_item(name, number)?,
                EnvValue::Text(text) => entries.set_item(name, text)?,
            }
        }
        Ok(entries)
    }

    fn __eq__(&self, other: &Self) -> bool {
        std::ptr::eq(self.0.trace(), other.0.trace()) && self.0.index() == other.0.index()
    }

    fn __hash__(&self) -> usize {
        self.0.index()
    }

    fn __repr__(&self) -> String {
        format!("<tsdl.Stream {}>", self.name())
    }
}

/// A thread. What the trace does not tell of it is None. It can be the key of a dict.
#[pyclass(frozen, get_all, eq, hash, module = "tsdl")]
#[derive(PartialEq, Hash)]
pub struct Thread {
    /// The id of its process.
    pid: Option<i64>,
    /// Its own id.
    tid: Option<i64>,
    /// Its name.
    name: Option<String>,
}

#[pymethods]
impl Thread {
    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let template = PyString::new(py, "<tsdl.Thread pid={} tid={} name={!r}>");
        template
            .call_method1("format", (self.pid, self.tid, &self.name))?
            .extract()
    }
}
