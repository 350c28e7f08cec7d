//! One call that opens whatever the `tsdl` program reads: folders, logs, pipes, bare streams and live sessions.
//!
//! ```
//! use tsdl_formats::{Notice, open::Request};
//!
//! # std::env::set_current_dir("../examples")?;
//! let mut request = Request::new(["recording"]);
//! request.begin = Some("+0s".parse()?);
//! request.end = Some("+0s".parse()?);
//! let trace = request.open(&|notice: Notice| eprintln!("{notice}"))?;
//! assert_eq!(trace.events().count(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod metadata;
mod paths;
mod pipe;
mod range;
mod recognise;
mod time;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::bail;
use jiff::tz::TimeZone;
use tsdl_analysis::threads::{can_tell_processes, select_threads};
use tsdl_trace::{Input, Options, StreamInput, ThreadSelection, Trace};

use self::error::WrongCall;
pub use self::metadata::{is_metadata_file, metadata_files};
use self::paths::STANDARD_INPUT;
pub use self::paths::{is_beside_metadata, is_standard_input, sample, url};
use self::recognise::recognise;
pub use self::time::{ClockOffset, InvalidTime, Time, TimeRange};
pub use crate::error::Error;
use crate::observer::{Notice, Observer};
use crate::recognise::{Likeness, foreign_format, likeness};

/// What to open, and how to read it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// Folders with traces at any depth, logs, `-` for standard input, or `net://RELAY[:PORT]/host/HOST/SESSION`.
    pub inputs: Vec<PathBuf>,
    /// Metadata files, which are joined as one. If there are any, each input is a stream of that one trace.
    pub metadata: Vec<PathBuf>,
    /// Which events to read, and how to decode them.
    pub options: Options,
    /// The processes whose events to read. Without any, those of all are read.
    pub pids: Vec<i64>,
    /// The threads whose events to read. Without any, those of all are read.
    pub tids: Vec<i64>,
    /// The first time to read. A [relative](Time::After) one counts from the first event.
    pub begin: Option<Time>,
    /// The last time to read. A [relative](Time::After) one counts from `begin`, or else from the first event.
    pub end: Option<Time>,
    /// Whether to read, of each trace, only the time that all its streams cover.
    pub stream_intersection: bool,
    /// Whether a time of day is in UTC, and not in the local time zone.
    pub is_utc: bool,
    /// The amounts to add to times.
    pub clock_offsets: Vec<ClockOffset>,
}

impl Request {
    /// A request for all that `inputs` hold.
    pub fn new(inputs: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        Self {
            inputs: inputs.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }

    /// Opens the inputs as one trace. A log is imported here, and `observer` hears what is wrong with it.
    ///
    /// # Errors
    /// If an input is neither a trace nor a log, or an option does not suit the inputs.
    pub fn open(&self, observer: &dyn Observer) -> Result<Trace, Error> {
        let trace = self.open_inputs(observer).map_err(Error)?;
        let trace = range::apply(self, trace).map_err(Error)?;
        let threads = ThreadSelection::default()
            .pids(self.pids.iter().copied())
            .tids(self.tids.iter().copied());
        let trace = select_threads(trace, threads).map_err(|error| Error(error.into()))?;
        if !self.pids.is_empty() && !can_tell_processes(&trace) {
            observer.notice(crate::Notice::Suspicion(
                "this trace does not say which threads belong to a process, so only the thread with the process's id \
                 is selected\n  = help: select threads with `--tid`, or record LTTng's context `vpid` or ftrace's \
                 option `record-tgid`"
                    .to_owned(),
            ));
        }
        Ok(trace)
    }

    /// The zone in which times of day are read.
    fn zone(&self) -> TimeZone {
        if self.is_utc {
            TimeZone::UTC
        } else {
            TimeZone::system()
        }
    }

    fn open_inputs(&self, observer: &dyn Observer) -> anyhow::Result<Trace> {
        if self.inputs.is_empty() && self.metadata.is_empty() {
            bail!(WrongCall::new("there is no input"));
        }
        let mut inputs = Vec::new();
        if self.metadata.is_empty() {
            for path in without_repeats(&self.inputs) {
                inputs.push(recognise(path, observer)?);
            }
        } else {
            inputs.push(self.streams_with_metadata()?);
        }
        let is_log = |input: &Input| {
            !matches!(
                input,
                Input::Path(_) | Input::JoinedParts(..) | Input::Live(_)
            )
        };
        if self.options.is_following() && inputs.iter().any(is_log) {
            observer.notice(Notice::LogWarning(
                "`--follow` does not apply to a log, which is read as a whole".to_owned(),
            ));
        }
        let trace = self.options_with_offsets().open_all(inputs)?;
        self.warn_of_skipped_logs(&trace, observer);
        Ok(trace)
    }

    fn options_with_offsets(&self) -> Options {
        let mut options = self.options.clone();
        for offset in &self.clock_offsets {
            options = match &offset.input {
                Some(input) if is_standard_input(input) => {
                    options.clock_offset_of(STANDARD_INPUT, offset.nanoseconds)
                }
                Some(input) => options.clock_offset_of(input, offset.nanoseconds),
                None => options.clock_offset(offset.nanoseconds),
            };
        }
        options
    }

    /// The one trace that the metadata makes of all the inputs.
    fn streams_with_metadata(&self) -> anyhow::Result<Input> {
        for file in self.metadata.iter().filter(|path| path.is_file()) {
            if let Some(error) = foreign_format(file) {
                return Err(error.into());
            }
        }
        let mut streams = Vec::new();
        for path in &self.inputs {
            if path.is_dir() {
                bail!(WrongCall::new(
                    "with `--metadata`, each input is one stream\n  = help: name the files, and not their folder"
                ));
            }
            streams.push(if is_standard_input(path) {
                StreamInput::Reader(STANDARD_INPUT.to_owned(), Box::new(io::stdin()))
            } else {
                StreamInput::Path(path.clone())
            });
        }
        Ok(Input::JoinedParts(self.metadata.clone(), streams))
    }

    fn warn_of_skipped_logs(&self, trace: &Trace, observer: &dyn Observer) {
        let is_log =
            |file: &Path| sample(file).is_ok_and(|start| likeness(&start) == Likeness::Certain);
        let is_named = |file: &Path| {
            let mut inputs = self.inputs.iter();
            inputs.any(|input| fs::canonicalize(input).is_ok_and(|input| input == file))
        };
        for file in trace.other_files() {
            if is_log(file) && !is_named(file) {
                observer.notice(Notice::LogWarning(format!(
                    "{}: skipped, because a log is only read if it is named as an input",
                    file.display()
                )));
            }
        }
    }
}

/// The `paths`, apart from those that lead where an earlier one does.
fn without_repeats(paths: &[PathBuf]) -> Vec<&Path> {
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for path in paths {
        // `tsdl-trace` tells the files of traces apart itself, and also sees the folder that a link lies in.
        if !path.is_dir() && !is_beside_metadata(path) {
            let target = fs::canonicalize(path).unwrap_or_else(|_| path.clone());
            let is_new = seen.insert(target);
            if !is_new {
                continue;
            }
        }
        distinct.push(path.as_path());
    }
    distinct
}
