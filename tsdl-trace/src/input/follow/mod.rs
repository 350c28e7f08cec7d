//! Folders that are still being written: new traces, new files and growing metadata.
//!
//! The follower lists the folder again and again. It knows a file by its identity and not by its path, because tracers
//! rename files, and use a name again for a new one.

mod audit;
mod copies;
mod files;
mod new_file;
mod streams;
mod traces;
mod watched;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use self::audit::Audit;
use self::copies::{Copies, Verdict};
use self::files::Files;
use self::new_file::NewFile;
use self::streams::Streams;
use self::traces::Traces;
use self::watched::FirstListing;
pub use self::watched::Watched;
use crate::classes::context::Context;
use crate::events::message::Message;
use crate::input::open::drop_repeated_streams;
use crate::merge::{IDLE_TIME_SHARE, Supplier};
use crate::report::error::Error;
use crate::report::missing::Missing;
use crate::report::warning::Warning;
use crate::source::UNFINISHED_GRACE;
use crate::stream::StreamReader;

/// The shortest time between two listings.
const LISTING_PERIOD: Duration = Duration::from_millis(50);

/// The shortest time between two listings while new files appear. A tracer that keeps few files soon deletes each.
const BUSY_LISTING_PERIOD: Duration = Duration::from_millis(5);

/// How long a tracer gets to finish replacing a file and its index, once following has ended.
const LAST_GRACE: Duration = Duration::from_millis(200);

type Messages = Vec<Result<Message, Error>>;

/// The follower of one input. The merge has it look for streams, and the trace asks it at the end what is missing.
#[derive(Clone)]
pub struct Follower(Arc<Mutex<State>>);

struct State {
    watched: Watched,
    first_listing: FirstListing,
    traces: Traces,
    files: Files,
    copies: Copies,
    streams: Streams,
    audit: Audit,
    next_listing: Instant,
    /// Until when files have appeared so recently that more are likely to.
    busy_until: Instant,
}

impl Follower {
    /// A follower for the input at `position`.
    pub fn new(context: &Arc<Context>, position: usize, watched: Watched) -> Self {
        Self(Arc::new(Mutex::new(State {
            traces: Traces::new(context, position, watched.paths()),
            first_listing: FirstListing::new(&watched.list()),
            watched,
            files: Files::default(),
            copies: Copies::default(),
            streams: Streams::default(),
            audit: Audit::default(),
            next_listing: Instant::now(),
            busy_until: Instant::now(),
        })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What has not been read now that following has ended, though the tracer may just be still recording.
    pub fn final_warnings(&self) -> Vec<Warning> {
        let listing = self.state().watched.list();
        let folders = listing.folders.iter();
        folders.filter_map(Traces::warn_if_empty).collect()
    }

    /// What the input lacks now that following has ended, unless that has been reported.
    pub fn final_errors(&self) -> Vec<Error> {
        let mut state = self.state();
        let mut missing = state.find_missing();
        if !missing.is_empty() || state.traces.has_unreported_fault() {
            std::thread::sleep(LAST_GRACE);
            let earlier = missing;
            missing = state.find_missing();
            missing.retain(|missing| earlier.contains(missing));
        }
        let mut errors = state.traces.take_unreported_faults();
        for missing in missing {
            errors.extend(state.audit.report_once(missing));
        }
        errors
    }
}

impl State {
    /// Lists the input, and starts to read the stream files that are new.
    fn look(&mut self, readers: &mut Vec<StreamReader>, messages: &mut Messages) {
        let mut listing = self.watched.list();
        self.audit.report_lasting(&mut listing, messages);
        drop_repeated_streams(&mut Vec::from_iter(&mut listing.folders));
        let traces = self.traces.update(&listing.folders, messages);
        let folders = listing.folders.iter().zip(traces);
        let mut new_files = self.files.update(folders, messages);
        // The files of one stream must be queued in their order.
        new_files.sort_by_key(NewFile::start);
        self.copies.forget_all_but(&new_files);
        for new_file in &new_files {
            self.start_reading(new_file, readers, messages);
        }
    }

    fn start_reading(
        &mut self,
        new: &NewFile,
        readers: &mut Vec<StreamReader>,
        messages: &mut Messages,
    ) {
        let was_there = self.first_listing.has_file(&new.found);
        let Verdict::Read(first_event) = self.copies.judge(new, was_there, messages) else {
            return;
        };
        let first_expected = self.first_listing.first_expected_packet(new);
        let count = self.files.count();
        let Some(file) = self.streams.add(new, first_expected, count, readers) else {
            return;
        };
        if let Some(first_event) = first_event {
            self.copies.note_followed(first_event, &file);
        }
        self.files.note_followed(&new.found, file);
        self.busy_until = Instant::now() + UNFINISHED_GRACE;
    }

    /// All that the input shows to be missing at this moment.
    fn find_missing(&mut self) -> Vec<Missing> {
        let mut listing = self.watched.list();
        let mut missing = listing.take_missing();
        for folder in &listing.folders {
            if let Some(trace) = self.traces.refresh(folder, &mut Vec::new()) {
                missing.extend(self.audit.check_indexes(&trace.latest(), folder));
            }
        }
        missing.extend(self.files.unfinished_ends());
        missing
    }
}

impl Supplier for Follower {
    fn supply(
        &mut self,
        _is_idle: bool,
        readers: &mut Vec<StreamReader>,
        messages: &mut Messages,
    ) -> bool {
        let mut state = self.state();
        let start = Instant::now();
        if start >= state.next_listing {
            state.look(readers, messages);
            let period = if start < state.busy_until {
                BUSY_LISTING_PERIOD
            } else {
                LISTING_PERIOD
            };
            let rest = period.max(start.elapsed() * (IDLE_TIME_SHARE - 1));
            state.next_listing = Instant::now() + rest;
        }
        true
    }
}
