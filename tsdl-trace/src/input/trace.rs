//! An opened input.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};

use tsdl_metadata::Report;

use super::follow::Follower;
use crate::classes::context::Context;
use crate::classes::info::TraceInfo;
use crate::events::batch::Reach;
use crate::events::event::Event;
use crate::events::message::Loss;
use crate::events::thread::ThreadSelection;
use crate::merge::iter::{Events, Messages};
use crate::merge::tracking::{ThreadTracker, Tracking};
use crate::merge::{Merge, Pool, Supplier};
use crate::options::{Options, TimeRange};
use crate::report::error::Error;
use crate::report::missing::Missing;
use crate::report::warning::Warning;
use crate::stream::StreamSource;

/// Says how much of a trace to read.
type ReachOf = fn(&TraceInfo) -> Reach;

/// One or more traces, read as one. A recorded one can be read any number of times; what is live or followed, once.
pub struct Trace {
    pub(crate) context: Arc<Context>,
    pub(crate) infos: Vec<Arc<TraceInfo>>,
    pub(crate) sources: Vec<StreamSource>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) invalid: Vec<Report>,
    pub(crate) missing: Vec<Missing>,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) other_files: Vec<PathBuf>,
    pub(crate) suppliers: Mutex<Vec<Box<dyn Supplier>>>,
    pub(super) followers: Vec<Follower>,
    pub(crate) can_grow: bool,
    thread_selection: ThreadSelection,
    unseen_threads: Arc<Mutex<ThreadSelection>>,
    /// Starts a reading, with a tracker if threads are selected. Given a reach, it gives unselected messages too.
    read: fn(&Self, Option<ReachOf>) -> Messages,
}

impl Trace {
    pub(crate) fn empty(context: Arc<Context>) -> Self {
        Self {
            context,
            infos: Vec::new(),
            sources: Vec::new(),
            warnings: Vec::new(),
            invalid: Vec::new(),
            missing: Vec::new(),
            files: Vec::new(),
            other_files: Vec::new(),
            suppliers: Mutex::default(),
            followers: Vec::new(),
            can_grow: false,
            thread_selection: ThreadSelection::default(),
            unseen_threads: Arc::default(),
            read: Self::read_plainly,
        }
    }

    /// Opens a folder, with every trace at any depth below it.
    ///
    /// Chunks of a rotated session, and files that continue one stream, are joined. Hidden files are left alone.
    ///
    /// # Errors
    /// If there is no trace with valid metadata. Others that have none are among the [`errors`](Self::errors).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::options().open(path)
    }

    /// The default options, to change and then open with.
    pub fn options() -> Options {
        Options::default()
    }

    /// Sets the times to read from now on, as [`Options::begin`] and [`Options::end`] do.
    ///
    /// # Errors
    /// If a stream has no clock.
    pub fn between(self, begin: Option<i128>, end: Option<i128>) -> Result<Self, Error> {
        *self.context.range() = TimeRange { begin, end };
        self.check_options()?;
        Ok(self)
    }

    /// The earliest time that is selected, if the time range has a beginning.
    pub fn selected_from(&self) -> Option<i128> {
        self.context.range().begin
    }

    /// Reads only the events of some threads from now on, which a tracker of type `T` tells.
    ///
    /// `tsdl_analysis::select_threads` calls this. A [stream](Self::streams) that is read by itself has all its threads.
    #[must_use]
    pub fn of_threads<T: ThreadTracker + 'static>(self, selection: ThreadSelection) -> Self {
        Self {
            unseen_threads: Arc::new(Mutex::new(selection.clone())),
            thread_selection: selection,
            read: Self::read_tracked::<T>,
            ..self
        }
    }

    /// The threads whose events are read.
    pub fn thread_selection(&self) -> &ThreadSelection {
        &self.thread_selection
    }

    /// The selected processes and threads that have caused none of the events that were read so far.
    pub fn unseen_threads(&self) -> ThreadSelection {
        let unseen = self.unseen_threads.lock();
        unseen.unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Whether only the events of some threads are read.
    pub fn has_thread_selection(&self) -> bool {
        !self.thread_selection.is_empty()
    }

    /// The traces that were there when it was opened.
    pub fn traces(&self) -> impl Iterator<Item = &TraceInfo> {
        self.infos.iter().map(|info| &**info)
    }

    /// The [`traces`](Self::traces), for another thread to keep.
    pub fn shared_traces(&self) -> &[Arc<TraceInfo>] {
        &self.infos
    }

    /// The streams that were there when it was opened, to read each by itself.
    pub fn streams(&self) -> &[StreamSource] {
        &self.sources
    }

    /// The [`streams`](Self::streams) if all are recorded, and so can be read more than once. Otherwise there are none.
    pub fn recorded_streams(&self) -> &[StreamSource] {
        match self.size() {
            Some(_) => &self.sources,
            None => &[],
        }
    }

    /// What looked wrong when it was opened. Messages start with these too.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// What was found to be invalid or missing when it was opened. Messages and events start with these too.
    pub fn errors(&self) -> impl DoubleEndedIterator<Item = Error> {
        let invalid = self.invalid.iter().cloned().map(Error::from);
        invalid.chain(self.missing.iter().cloned().map(Error::from))
    }

    /// What a followed input lacks at this moment, and its messages have not reported. Call it when following has ended.
    ///
    /// It finds streams that are shorter than their index says, are gone, or have no valid metadata. Until the end, those
    /// may just be unfinished. If it finds any, it looks again after a moment, so that a tracer can finish replacing a file.
    pub fn final_errors(&self) -> Vec<Error> {
        let followers = self.followers.iter();
        followers.flat_map(Follower::final_errors).collect()
    }

    /// The followed traces whose streams were not read because their metadata is still empty, as it may be while LTTng
    /// records. Call it when following has ended.
    pub fn final_warnings(&self) -> Vec<Warning> {
        let followers = self.followers.iter();
        followers.flat_map(Follower::final_warnings).collect()
    }

    /// The folders that were opened, and the metadata and stream files that were in them then.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The files below those folders that belong to no trace, and are not read.
    pub fn other_files(&self) -> &[PathBuf] {
        &self.other_files
    }

    /// The size of the streams in bytes, if they are all recorded.
    pub fn size(&self) -> Option<u64> {
        if self.can_grow {
            return None;
        }
        self.sources.iter().map(StreamSource::size).sum()
    }

    /// About how many bytes all of its readers have passed, for a progress bar.
    pub fn bytes_read(&self) -> u64 {
        self.context.bytes_read.load(Ordering::Relaxed)
    }

    /// Every message of every stream, in time order.
    ///
    /// Ties go by trace identity, UUID and name, stream class id and stream id. Streams whose clocks are unrelated come one
    /// [`ClockGroup`](crate::ClockGroup) after another, with a [`Message::OtherClock`](crate::Message::OtherClock) between.
    pub fn messages(&self) -> Messages {
        (self.read)(self, None)
    }

    /// The [`messages`](Self::messages), whose events have the [thread](Event::thread) that a `T` tells.
    ///
    /// `tsdl_analysis::messages_with_threads` calls this.
    pub fn tracked_messages<T: ThreadTracker + 'static>(&self) -> Messages {
        self.read_tracked::<T>(None)
    }

    /// The selected messages, and as many others as `reach_of` asks for in each trace.
    ///
    /// It is for an analysis that must see more than it reports. [`selects`](Self::selects) tells the events apart.
    pub fn all_messages(&self, reach_of: ReachOf) -> Messages {
        (self.read)(self, Some(reach_of))
    }

    /// Whether [`messages`](Self::messages) would give `event`, which [`all_messages`](Self::all_messages) has given.
    #[inline]
    pub fn selects(&self, event: &Event) -> bool {
        let thread = event.thread().map(Arc::as_ref);
        event.is_selected() && self.thread_selection.includes(thread)
    }

    /// Whether [`messages`](Self::messages) would give `loss`, which [`all_messages`](Self::all_messages) has given.
    pub fn selects_loss(&self, loss: &Loss) -> bool {
        let range = self.context.range();
        loss.range
            .is_none_or(|[_, last]| !range.begins_after(last.time))
    }

    fn read_plainly(&self, reach_of: Option<ReachOf>) -> Messages {
        Messages::new(self.merge(reach_of.unwrap_or(|_| Reach::Selected)))
    }

    fn read_tracked<T: ThreadTracker + 'static>(&self, reach_of: Option<ReachOf>) -> Messages {
        let tracking = Tracking {
            tracker: Box::new(T::new(self.recorded_streams())),
            selection: self.thread_selection.clone(),
            unseen: self.thread_selection.clone(),
            never_seen: Arc::clone(&self.unseen_threads),
            range: *self.context.range(),
            admits_all: reach_of.is_some(),
        };
        let reach_of = reach_of.unwrap_or(T::reach);
        let merge = self.merge(move |trace| reach_of(trace).max(T::reach(trace)));
        Messages::tracked(merge, tracking)
    }

    fn merge(&self, reach_of: impl Fn(&TraceInfo) -> Reach + 'static) -> Merge {
        let readers = self
            .sources
            .iter()
            .map(|source| source.reader(self.sources.len()))
            .collect();
        let suppliers = match self.suppliers.lock() {
            Ok(mut suppliers) => std::mem::take(&mut *suppliers),
            Err(_) => Vec::new(),
        };
        let mut merge = Merge::reaching(readers, suppliers, reach_of);
        if let Some(pool) = self.pool() {
            merge.read_ahead(&pool);
        }
        merge.has_explained_groups = self
            .warnings
            .iter()
            .any(|warning| matches!(warning, Warning::UnrelatedClocks(..)));
        self.add_notices(&mut merge);
        merge
    }

    /// Threads to read ahead with, if the options allow them and the input gains from them.
    fn pool(&self) -> Option<Rc<Pool>> {
        if self.context.options.stays_on_one_thread {
            return None;
        }
        Pool::for_input(self.sources.len(), self.size()?)
    }

    /// Only the errors and warnings with which all messages start.
    #[cfg(feature = "rayon")]
    pub(crate) fn notices(&self) -> Messages {
        let mut merge = Merge::new(Vec::new(), Vec::new());
        self.add_notices(&mut merge);
        Messages::new(merge)
    }

    fn add_notices(&self, merge: &mut Merge) {
        // The merge gives its notices last first.
        for warning in self.warnings.iter().rev() {
            merge.notices.push(Ok(warning.clone().into()));
        }
        merge.notices.extend(self.errors().rev().map(Err));
    }

    /// Every event of every stream, in the order of [`messages`](Self::messages).
    pub fn events(&self) -> Events {
        self.messages().events()
    }
}

impl std::fmt::Debug for Trace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Trace")
            .field("traces", &self.infos)
            .field("streams", &self.sources.len())
            .finish_non_exhaustive()
    }
}
