//! Folders that are still being written: new traces, new files and growing metadata.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tsdl_metadata::{Parsed, Report, Source};

use crate::error::Error;
use crate::info::{Context, TraceInfo};
use crate::merge::Supplier;
use crate::message::Message;
use crate::open::{self, Folder, Look};
use crate::packet::Stream;
use crate::stream::{Origin, Part, StreamReader, StreamSource};
use crate::warning::Warning;

const RESCAN_PERIOD: Duration = Duration::from_millis(100);

/// How long invalid metadata may just be unfinished.
const INVALID_GRACE: Duration = Duration::from_secs(2);

/// A metadata file that may get longer, which the streams of its trace share.
#[derive(Clone)]
pub struct GrowingMetadata {
    path: Arc<Path>,
    /// The length that the file last had, and what it then declared.
    state: Arc<Mutex<(u64, Arc<TraceInfo>)>>,
}

impl GrowingMetadata {
    /// The last state of the file that was valid. One that is cut in mid-declaration is tried again when it grows.
    pub fn latest(&self) -> Arc<TraceInfo> {
        let Self { path, state } = self;
        let (len, trace) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        if let Ok(now) = path.metadata().map(|metadata| metadata.len())
            && std::mem::replace(len, now) != now
            && let Ok(parsed) = Source::from_file(path).parse()
        {
            *trace = trace.grown(parsed.metadata);
        }
        Arc::clone(trace)
    }
}

enum Watched {
    Below(PathBuf),
    Only(Folder),
}

enum State {
    /// The metadata has been invalid, at this length, since then. `None` once that has been reported.
    Invalid(u64, Option<Instant>),
    /// With the number of its streams.
    Valid(GrowingMetadata, u64),
}

pub struct Follower {
    context: Arc<Context>,
    watched: Watched,
    /// By the path of their metadata.
    traces: HashMap<PathBuf, State>,
    files: HashSet<PathBuf>,
    last_scan: Option<Instant>,
}

impl Follower {
    pub fn below(context: &Arc<Context>, root: PathBuf) -> Self {
        Self {
            context: Arc::clone(context),
            watched: Watched::Below(root),
            traces: HashMap::new(),
            files: HashSet::new(),
            last_scan: None,
        }
    }

    pub fn of(context: &Arc<Context>, folder: Folder) -> Self {
        Self { watched: Watched::Only(folder), ..Self::below(context, PathBuf::new()) }
    }

    /// Parses a trace's metadata, unless that has been done. An error is only given once it has lasted.
    fn load(&mut self, folder: &Folder) -> Result<Option<Report>, Report> {
        let len = folder.metadata.metadata().map_or(0, |metadata| metadata.len());
        let since = match self.traces.get(&folder.metadata) {
            Some(State::Valid(..)) => return Ok(None),
            Some(&State::Invalid(old, since)) if old == len => match since {
                Some(since) if len > 0 && since.elapsed() > INVALID_GRACE => None,
                _ => return Ok(None),
            },
            _ => Some(Instant::now()),
        };
        let (state, result) = match Source::from_file(&folder.metadata).parse() {
            Ok(Parsed { metadata, warnings }) => {
                let trace = TraceInfo::new(&self.context, metadata, Some(&folder.place));
                let (path, state) = (folder.metadata.as_path().into(), Arc::new(Mutex::new((len, trace))));
                (State::Valid(GrowingMetadata { path, state }, 0), Ok((!warnings.is_empty()).then_some(warnings)))
            }
            Err(report) => (State::Invalid(len, since), if since.is_none() { Err(report) } else { Ok(None) }),
        };
        self.traces.insert(folder.metadata.clone(), state);
        result
    }

    fn take_in(&mut self, folder: Folder, streams: &mut Vec<StreamReader>, messages: &mut Vec<Result<Message, Error>>) {
        messages.extend(
            self.load(&folder)
                .transpose()
                .map(|report| report.map(|warnings| Warning::Metadata(warnings).into()).map_err(Error::from)),
        );
        let Some(State::Valid(growing, count)) = self.traces.get_mut(&folder.metadata) else { return };
        for path in folder.streams {
            if self.files.contains(&path) {
                continue;
            }
            let (trace, name) = (growing.latest(), path.display().to_string());
            let part = Part {
                name: name.clone(),
                origin: Origin::File(path.clone(), Some(growing.clone())),
                range: 0..u64::MAX,
                first: None,
            };
            let found = match open::look(&trace, &part) {
                Ok(Look::Unfinished) => continue,
                Ok(Look::Packet(class, info)) => Ok((class, info.stream_instance)),
                Ok(Look::Unclear) => Ok((0, None)),
                Ok(Look::Text) => Err(Ok(Warning::TextFile(name.clone()).into())),
                Err(error) => Err(Err(error)),
            };
            self.files.insert(path);
            match found {
                Ok((class, id)) => {
                    // The look may have waited for the metadata that declares the class.
                    let stream = Stream::new(
                        self.context.streams.take(1),
                        id.unwrap_or(*count),
                        name,
                        (growing.latest(), class),
                    );
                    streams.push(StreamSource { stream, parts: [part].into() }.reader(self.files.len()));
                    *count += 1;
                }
                Err(message) => messages.push(message),
            }
        }
    }
}

impl Supplier for Follower {
    fn supply(&mut self, _: bool, streams: &mut Vec<StreamReader>, messages: &mut Vec<Result<Message, Error>>) -> bool {
        if self.last_scan.is_some_and(|last| last.elapsed() < RESCAN_PERIOD) {
            return true;
        }
        let folders = match &self.watched {
            Watched::Below(root) => open::find(root),
            Watched::Only(folder) => Ok(vec![folder.clone()]),
        };
        let goes_on = folders.is_ok();
        match folders {
            Ok(folders) => folders.into_iter().for_each(|folder| self.take_in(folder, streams, messages)),
            Err(error) => messages.push(Err(error)),
        }
        self.last_scan = Some(Instant::now());
        goes_on
    }
}
