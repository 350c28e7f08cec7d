//! Tables, which other libraries take through Arrow's PyCapsule interface.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, SchemaRef};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCapsule};
use tsdl_formats::arrow::{Choice, PendingBatch, RecordBatches, TableBatch};
use tsdl_formats::wording::{counted, harmless};

use crate::errors::{error, value_error};
use crate::source::Source;
use crate::worker::{Policy, Worker};

/// One pass over a trace for its batches. A worker collects their rows, and the caller's thread makes their arrays.
pub struct Batches(Worker<PendingBatch>);

impl Batches {
    pub fn start(source: &Arc<Source>, choice: Choice) -> PyResult<Self> {
        let source = source.begin_pass()?;
        let policy = Policy {
            warns_of_losses: !matches!(choice, Choice::Losses),
            ..source.policy
        };
        let worker = Worker::start(policy, move |outbox| {
            let batches = RecordBatches::of(&source.trace, &choice, source.text_arrays, outbox);
            let mut batches = batches.map_err(value_error)?;
            while let Some(batch) = batches.next_pending() {
                outbox.send(batch.map_err(error)?);
            }
            Ok(())
        });
        worker.map(Self)
    }

    pub fn next(&mut self, py: Python<'_>) -> PyResult<Option<TableBatch>> {
        let pending = self.0.next(py)?;
        py.detach(|| pending.map(PendingBatch::finish))
            .transpose()
            .map_err(error)
    }
}

/// A pass for one table, whose first batch has told the columns.
struct Pass {
    first: Option<RecordBatch>,
    later: Batches,
}

impl Pass {
    /// The next batch that has rows.
    fn next(&mut self, py: Python<'_>) -> PyResult<Option<RecordBatch>> {
        let mut batch = self.first.take();
        while batch.as_ref().is_none_or(|batch| batch.num_rows() == 0) {
            let Some(next) = self.later.next(py)? else {
                return Ok(None);
            };
            batch = Some(next.rows);
        }
        Ok(batch)
    }
}

/// A table whose rows are still in the trace.
struct Unread {
    source: Arc<Source>,
    choice: Choice,
    schema: OnceLock<SchemaRef>,
    /// The only pass over a live trace, from when it has told the columns until somebody asks for rows.
    waiting: Mutex<Option<Pass>>,
}

impl Unread {
    fn replace_waiting(&self, pass: Option<Pass>) -> Option<Pass> {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut waiting, pass)
    }

    fn pass(&self, py: Python<'_>) -> PyResult<Pass> {
        if let Some(pass) = self.replace_waiting(None) {
            return Ok(pass);
        }
        let mut later = Batches::start(&self.source, self.choice.clone())?;
        let first = later.next(py)?.map(|batch| batch.rows);
        Ok(Pass { first, later })
    }

    fn schema(&self, py: Python<'_>) -> PyResult<SchemaRef> {
        if let Some(schema) = self.schema.get() {
            return Ok(Arc::clone(schema));
        }
        let pass = self.pass(py)?;
        let first = pass.first.as_ref();
        let schema = first
            .ok_or_else(|| error("the table has no columns"))?
            .schema();
        if self.source.is_live() {
            self.replace_waiting(Some(pass));
        }
        Ok(Arc::clone(self.schema.get_or_init(|| schema)))
    }
}

/// The batches of an Arrow stream. Reading starts with the first, since some consumers open a stream only for its columns.
struct StreamedBatches {
    table: Arc<Unread>,
    pass: Option<Pass>,
}

impl StreamedBatches {
    fn next_batch(&mut self, py: Python<'_>) -> PyResult<Option<RecordBatch>> {
        match &mut self.pass {
            Some(pass) => pass.next(py),
            unstarted @ None => unstarted.insert(self.table.pass(py)?).next(py),
        }
    }
}

impl Iterator for StreamedBatches {
    type Item = Result<RecordBatch, ArrowError>;

    /// An exception can only cross the interface as text without a NUL.
    fn next(&mut self) -> Option<Self::Item> {
        let as_text = |error: PyErr| ArrowError::ExternalError(harmless(&error.to_string()).into());
        Python::attach(|py| self.next_batch(py).map_err(as_text)).transpose()
    }
}

#[derive(Clone)]
enum Rows {
    Unread(Arc<Unread>),
    Read {
        schema: SchemaRef,
        batches: Vec<RecordBatch>,
    },
}

/// A table, as an Arrow stream.
///
/// Pass it to polars.DataFrame or pyarrow.table, name it in a DuckDB query, or call to_pandas(). Unless it is in memory,
/// each of those reads the trace again, a batch of rows at a time.
#[pyclass(frozen, module = "tsdl")]
pub struct Table(Rows);

impl Table {
    pub fn unread(py: Python<'_>, source: &Arc<Source>, choice: Choice) -> PyResult<Self> {
        let table = Unread {
            source: Arc::clone(source),
            choice,
            schema: OnceLock::new(),
            waiting: Mutex::default(),
        };
        if !source.is_live() {
            // A choice that suits no event is refused here, and not once another library reads.
            table.schema(py)?;
        }
        Ok(Self(Rows::Unread(Arc::new(table))))
    }

    pub fn in_memory(schema: SchemaRef, mut batches: Vec<RecordBatch>) -> Self {
        batches.retain(|batch| batch.num_rows() > 0);
        Self(Rows::Read { schema, batches })
    }

    fn schema(&self, py: Python<'_>) -> PyResult<SchemaRef> {
        match &self.0 {
            Rows::Unread(table) => table.schema(py),
            Rows::Read { schema, .. } => Ok(Arc::clone(schema)),
        }
    }
}

#[pymethods]
impl Table {
    /// The names of the columns. For a live trace, this waits for the first row.
    #[getter]
    fn columns(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        let schema = self.schema(py)?;
        Ok(schema
            .fields()
            .iter()
            .map(|field| field.name().clone())
            .collect())
    }

    /// Reads all rows, and gives them as a table in memory.
    fn read(&self, py: Python<'_>) -> PyResult<Self> {
        let Rows::Unread(table) = &self.0 else {
            return Ok(Self(self.0.clone()));
        };
        let schema = table.schema(py)?;
        let mut pass = table.pass(py)?;
        let mut batches = Vec::new();
        while let Some(batch) = pass.next(py)? {
            batches.push(batch);
        }
        Ok(Self::in_memory(schema, batches))
    }

    /// Reads all rows as a pandas.DataFrame. It needs pandas and pyarrow.
    ///
    /// The columns have Arrow's types, so 64-bit integers stay exact where some are null.
    fn to_pandas<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let pyarrow = py.import("pyarrow")?;
        let arrow_types = py.import("pandas")?.getattr("ArrowDtype")?;
        let options = [("types_mapper", arrow_types)].into_py_dict(py)?;
        let table = pyarrow.call_method1("table", (self.read(py)?,))?;
        table.call_method("to_pandas", (), Some(&options))
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let schema = FFI_ArrowSchema::try_from(&*self.schema(py)?).map_err(error)?;
        PyCapsule::new_with_value(py, schema, c"arrow_schema")
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface lets a producer ignore the request, and the consumer then casts.
        drop(requested_schema);
        let batches: Box<dyn Iterator<Item = _> + Send> = match self.0.clone() {
            Rows::Unread(table) => Box::new(StreamedBatches { table, pass: None }),
            Rows::Read { batches, .. } => Box::new(batches.into_iter().map(Ok)),
        };
        let reader = RecordBatchIterator::new(batches, self.schema(py)?);
        let stream = FFI_ArrowArrayStream::new(Box::new(reader));
        PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let rows = match &self.0 {
            Rows::Unread(table) if table.schema.get().is_none() => {
                return Ok("<tsdl.Table, live>".to_owned());
            }
            Rows::Unread(_) => "not read yet".to_owned(),
            Rows::Read { batches, .. } => {
                let count: usize = batches.iter().map(RecordBatch::num_rows).sum();
                counted(count as u64, "row")
            }
        };
        Ok(format!(
            "<tsdl.Table, {rows}: {}>",
            self.columns(py)?.join(", ")
        ))
    }
}
