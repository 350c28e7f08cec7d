//! From one call to an event in the recording.

use std::cell::RefCell;
use std::path::Path;
use std::sync::RwLock;
use std::sync::atomic::{AtomicU32, Ordering};

use tracing_core::Metadata;
use tsdl_trace::{Error, GrowingRecording, Recording};

use crate::cache::{ClassCache, RecentClasses, Site};
use crate::class::{self, Occasion};
use crate::columns::Columns;
use crate::payload::Payload;

mod schema {
    tsdl_macros::tsdl!("src/stream.tsdl", readers = false);
}

/// The largest id that the event header can hold.
const MAX_CLASS_ID: u64 = u16::MAX as u64;

/// The largest buffer that a thread keeps between events.
const KEPT_BUFFER_BYTES: usize = 1 << 20;

/// What a thread keeps between calls, so that a call neither allocates nor locks.
#[derive(Default)]
struct Scratch {
    payload: Payload,
    classes: RecentClasses,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// Something to record.
#[derive(Clone, Copy)]
pub struct Call<'i> {
    pub callsite: &'static Metadata<'static>,
    pub occasion: Occasion,
    /// The ids of spans that the occasion has.
    pub ids: &'i [u64],
}

#[derive(Debug)]
pub struct Recorder {
    recording: GrowingRecording<schema::Stream>,
    /// What tells this recorder from the others of the process.
    number: u32,
    /// The classes that any thread has met. Nobody waits for it, since the recording knows them too.
    classes: RwLock<ClassCache>,
}

impl Recorder {
    pub fn create(path: &Path, max_bytes: Option<u64>) -> Result<Self, Error> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let mut options = Recording::<schema::Schema>::options();
        if let Some(bytes) = max_bytes {
            options = options.max_bytes(bytes);
        }
        Ok(Self {
            recording: GrowingRecording::new(options.create(path)?)?,
            number: COUNT.fetch_add(1, Ordering::Relaxed),
            classes: RwLock::default(),
        })
    }

    pub fn path(&self) -> &Path {
        self.recording.path()
    }

    /// Records `call`, with the fields that `visit` adds.
    #[inline]
    pub fn record(&self, call: Call, visit: impl Fn(&mut Payload)) {
        let recorded = SCRATCH.try_with(|scratch| {
            let mut scratch = scratch.try_borrow_mut().ok()?;
            self.record_with(&mut scratch, call, &visit);
            Some(())
        });
        if !matches!(recorded, Ok(Some(()))) {
            self.record_without_scratch(call, &visit);
        }
    }

    /// Records a call of a thread that is ending, or that is formatting a field of another call.
    #[cold]
    fn record_without_scratch(&self, call: Call, visit: &dyn Fn(&mut Payload)) {
        self.record_with(&mut Scratch::default(), call, visit);
    }

    #[inline]
    fn record_with(&self, scratch: &mut Scratch, call: Call, visit: impl Fn(&mut Payload)) {
        scratch.payload.start(call.ids);
        visit(&mut scratch.payload);
        self.write(scratch, call.callsite, call.occasion);
    }

    /// Writes the payload in `scratch`.
    fn write(&self, scratch: &mut Scratch, callsite: &'static Metadata, occasion: Occasion) {
        let Scratch { payload, classes } = scratch;
        let site = Site::new(self.number, callsite, occasion);
        let id = classes.get_or_insert_with(site, &payload.columns, || {
            self.find_or_declare(callsite, occasion, &payload.columns)
        });
        match id {
            Some(id) => self.recording.write(id, &payload.bytes),
            None => self.recording.discard(),
        }
        if payload.bytes.capacity() > KEPT_BUFFER_BYTES {
            *payload = Payload::default();
        }
    }

    /// The id of a class that is new to this thread. `None` if it cannot be declared.
    #[cold]
    fn find_or_declare(
        &self,
        callsite: &'static Metadata,
        occasion: Occasion,
        columns: &Columns,
    ) -> Option<u64> {
        let site = Site::new(self.number, callsite, occasion);
        if let Ok(classes) = self.classes.try_read()
            && let Some(id) = classes.get(site, columns)
        {
            return Some(id);
        }
        let class = class::declare(callsite, occasion, columns);
        let id = self.recording.declare(class, MAX_CLASS_ID).ok()?;
        if let Ok(mut classes) = self.classes.try_write() {
            classes.insert(site, columns, id);
        }
        Some(id)
    }
}
