//! An attached session: its traces, and the streams that keep appearing.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tsdl_metadata::model::EnvValue;

use super::Url;
use super::metadata::LiveMetadata;
use super::protocol::{Connection, StreamInfo};
use super::source::LiveSource;
use crate::error::Error;
use crate::info::Context;
use crate::merge::Supplier;
use crate::message::Message;
use crate::stream::{Decoder, METADATA_GRACE, Scan, StreamReader};
use crate::warning::Warning;

/// How much of a packet one request fetches.
const READ_SIZE: usize = 1 << 18;

/// What the streams of a session share.
pub struct Viewer {
    /// `None` once it has failed. Only the first to notice reports that.
    relay: Option<Connection>,
    context: Arc<Context>,
    /// By the relay's id of their trace.
    pub metadata: HashMap<u64, LiveMetadata>,
    /// Whether the relay has hinted at new streams, or promised idleness that a new stream would not share.
    pub must_look_for_streams: bool,
}

impl Viewer {
    /// Talks to the relay. `None` if the connection has failed before.
    pub fn ask<T>(&mut self, ask: impl FnOnce(&mut Connection) -> Result<T, Error>) -> Result<Option<T>, Error> {
        self.relay.as_mut().map(ask).transpose().inspect_err(|_| self.relay = None)
    }

    pub fn update_metadata(&mut self, trace: u64) -> Result<&LiveMetadata, Error> {
        let metadata = self.metadata.entry(trace).or_default();
        self.relay
            .as_mut()
            .map(|relay| metadata.update(relay, &self.context))
            .transpose()
            .inspect_err(|_| self.relay = None)?;
        Ok(metadata)
    }
}

#[derive(Clone)]
pub struct SharedViewer(Arc<Mutex<Viewer>>);

impl SharedViewer {
    pub fn lock(&self) -> MutexGuard<'_, Viewer> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Session {
    viewer: SharedViewer,
    /// The relay's sessions that go by the name and are not over: one for each domain and, before 2.11, each process.
    ids: Vec<u64>,
    /// Streams that wait for their trace's first metadata.
    waiting: Vec<StreamInfo>,
    /// When streams last appeared.
    announced: Instant,
    /// The ids of the streams since attaching, and the highest before. The relay counts them up, over all its sessions.
    seen: BTreeSet<u64>,
    warns_of_buffers: bool,
}

/// Attaches to the session that `url` names.
pub fn attach(context: &Arc<Context>, url: &Url) -> Result<Box<dyn Supplier>, Error> {
    let mut relay = Connection::open(url)?;
    let sessions = relay.list_sessions()?;
    let wanted: Vec<_> = sessions
        .iter()
        .filter(|session| {
            url.session.as_ref().is_some_and(|(host, name)| (host, name) == (&session.host, &session.name))
        })
        .collect();
    if wanted.is_empty() {
        let urls: BTreeSet<_> = sessions
            .iter()
            .map(|session| {
                Url { session: Some((session.host.clone(), session.name.clone())), ..url.clone() }.to_string()
            })
            .collect();
        let known = if urls.is_empty() {
            "it has no sessions".to_owned()
        } else {
            urls.iter().fold("it has:".to_owned(), |list, url| list + "\n  " + url)
        };
        let missing = url.session.as_ref().map_or("name a session".to_owned(), |(host, name)| {
            format!("the relay has no session `{name}` of the host `{host}`")
        });
        return Err(relay.error(format!("{missing}; {known}")));
    }
    relay.create_viewer()?;
    let mut waiting = Vec::new();
    for session in &wanted {
        waiting.extend(relay.attach(session, context.options.from_start)?);
    }
    let viewer = Viewer {
        relay: Some(relay),
        context: Arc::clone(context),
        metadata: HashMap::new(),
        must_look_for_streams: false,
    };
    let (ids, seen) = (
        wanted.iter().map(|session| session.id).collect(),
        waiting.iter().map(|stream| stream.id).max().into_iter().collect(),
    );
    Ok(Box::new(Session {
        viewer: SharedViewer(Arc::new(Mutex::new(viewer))),
        ids,
        waiting,
        announced: Instant::now(),
        seen,
        warns_of_buffers: false,
    }))
}

impl Session {
    fn look_for_streams(&mut self, viewer: &mut Viewer) -> Result<(), Error> {
        for id in std::mem::take(&mut self.ids) {
            if let Some(streams) = viewer.ask(|relay| relay.new_streams(id))?.flatten() {
                self.seen.extend(streams.iter().map(|stream| stream.id));
                if !streams.is_empty() {
                    self.announced = Instant::now();
                }
                self.waiting.extend(streams);
                self.ids.push(id);
            }
        }
        Ok(())
    }

    /// Starts to read the streams whose metadata is there.
    fn start_streams(
        &mut self,
        viewer: &mut Viewer,
        readers: &mut Vec<StreamReader>,
        messages: &mut Vec<Result<Message, Error>>,
    ) -> Result<(), Error> {
        for stream in self.waiting.extract_if(.., |stream| stream.is_metadata) {
            viewer.metadata.entry(stream.trace_id).or_default().stream = Some(stream.id);
        }
        for trace_id in self.waiting.iter().map(|stream| stream.trace_id).collect::<BTreeSet<_>>() {
            let metadata = viewer.update_metadata(trace_id)?;
            let Some(trace) = metadata.trace.clone() else {
                metadata.check(self.ids.is_empty())?;
                continue;
            };
            if trace.env("tracer_buffering_scheme") == Some(&EnvValue::Text("pid".to_owned()))
                && !std::mem::replace(&mut self.warns_of_buffers, true)
            {
                messages.push(Ok(Warning::PerProcessBuffers.into()));
            }
            for StreamInfo { id, .. } in self.waiting.extract_if(.., |stream| stream.trace_id == trace_id) {
                let source = Box::new(LiveSource::new(self.viewer.clone(), id, trace_id));
                let scan = Scan::new(source, Arc::clone(&trace), &(0..u64::MAX), 0, READ_SIZE);
                readers.push(StreamReader::new(Decoder::of_scan(scan, id, format!("stream-{id}")), None));
            }
        }
        Ok(())
    }

    /// How many streams may have come and gone unseen.
    fn missed(&self) -> u64 {
        let span = self.seen.first().zip(self.seen.last()).map_or(0, |(first, last)| (last - first).saturating_add(1));
        (if self.warns_of_buffers { span.saturating_sub(self.seen.len() as u64) } else { 0 })
            + self.waiting.len() as u64
    }
}

impl Supplier for Session {
    fn supply(
        &mut self,
        is_idle: bool,
        readers: &mut Vec<StreamReader>,
        messages: &mut Vec<Result<Message, Error>>,
    ) -> bool {
        let shared = self.viewer.clone();
        let viewer = &mut *shared.lock();
        let must_look = std::mem::take(&mut viewer.must_look_for_streams) || is_idle;
        let looked = if must_look { self.look_for_streams(viewer) } else { Ok(()) };
        if let Err(error) = looked.and_then(|()| self.start_streams(viewer, readers, messages)) {
            messages.push(Err(error));
            return false;
        }
        if self.ids.is_empty() && self.missed() > 0 {
            messages.push(Ok(Warning::StreamsMissed(self.missed()).into()));
        }
        !self.ids.is_empty()
    }

    fn holds_back(&self) -> bool {
        !self.waiting.is_empty() && self.announced.elapsed() < METADATA_GRACE
    }
}
