//! An attached session: its traces, and the streams that keep appearing.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tsdl_metadata::model::EnvValue;

use super::Url;
use super::metadata::LiveMetadata;
use super::protocol::{Connection, SessionInfo, StreamInfo};
use super::source::LiveSource;
use crate::classes::correlation::Provenance;
use crate::classes::info::Context;
use crate::events::message::Message;
use crate::merge::Supplier;
use crate::report::error::Error;
use crate::report::missing::Missing;
use crate::report::warning::Warning;
use crate::stream::{Decoder, METADATA_GRACE, Scan, StreamReader};

/// How much of a packet one request fetches.
const READ_SIZE: usize = 1 << 18;

/// How often the relay is asked whether the session has a new domain.
const LISTING_PERIOD: Duration = Duration::from_millis(100);

/// What the streams of a session share.
pub struct Viewer {
    /// `None` once it has failed. Only the first to notice reports that.
    relay: Option<Connection>,
    context: Arc<Context>,
    provenance: Provenance,
    /// By the relay's id of their trace.
    pub metadata: HashMap<u64, LiveMetadata>,
    /// Whether the relay has hinted at new streams, or promised idleness that a new stream would not share.
    pub must_look_for_streams: bool,
}

impl Viewer {
    /// Talks to the relay. `None` if the connection has failed before.
    pub fn ask<T>(
        &mut self,
        ask: impl FnOnce(&mut Connection) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.relay
            .as_mut()
            .map(ask)
            .transpose()
            .inspect_err(|_| self.relay = None)
    }

    pub fn update_metadata(&mut self, trace: u64) -> Result<&LiveMetadata, Error> {
        let metadata = self.metadata.entry(trace).or_default();
        self.relay
            .as_mut()
            .map(|relay| metadata.update(relay, &self.context, &self.provenance))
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
    url: Url,
    /// Every session of the relay that has been attached to, and when it was last asked for more.
    attached: BTreeSet<u64>,
    last_listing: Instant,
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

fn is_named_by(url: &Url, session: &SessionInfo) -> bool {
    url.session
        .as_ref()
        .is_some_and(|(host, name)| *host == session.host && *name == session.name)
}

/// Attaches to the session that `url` names, as the input at `position`.
pub fn attach(
    context: &Arc<Context>,
    url: &Url,
    position: usize,
) -> Result<Box<dyn Supplier>, Error> {
    let mut relay = Connection::open(url)?;
    let sessions = relay.list_sessions()?;
    let wanted: Vec<_> = sessions
        .iter()
        .filter(|session| is_named_by(url, session))
        .collect();
    if wanted.is_empty() {
        let urls: BTreeSet<_> = sessions
            .iter()
            .map(|session| {
                Url {
                    session: Some((session.host.clone(), session.name.clone())),
                    ..url.clone()
                }
                .to_string()
            })
            .collect();
        let known = if urls.is_empty() {
            "it has no sessions".to_owned()
        } else {
            urls.iter()
                .fold("it has:".to_owned(), |list, url| list + "\n  " + url)
        };
        let missing = url
            .session
            .as_ref()
            .map_or("name a session".to_owned(), |(host, name)| {
                format!("the relay has no session `{name}` of the host `{host}`")
            });
        return Err(relay.error(format!("{missing}; {known}")));
    }
    relay.create_viewer()?;
    let mut waiting = Vec::new();
    for session in &wanted {
        waiting.extend(relay.attach(session, context.options.from_start)?);
    }
    let spellings = url.spellings();
    let clock_offset = context
        .correlation
        .offset_for(&Vec::from_iter(spellings.iter().map(Path::new)));
    let viewer = Viewer {
        provenance: Provenance {
            input: position,
            place: None,
            clock_offset,
        },
        relay: Some(relay),
        context: Arc::clone(context),
        metadata: HashMap::new(),
        must_look_for_streams: false,
    };
    let (ids, seen) = (
        wanted.iter().map(|session| session.id).collect(),
        waiting
            .iter()
            .map(|stream| stream.id)
            .max()
            .into_iter()
            .collect(),
    );
    Ok(Box::new(Session {
        viewer: SharedViewer(Arc::new(Mutex::new(viewer))),
        url: url.clone(),
        attached: wanted.iter().map(|session| session.id).collect(),
        last_listing: Instant::now(),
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
                self.take_in(id, streams);
            }
        }
        Ok(())
    }

    /// Attaches to the domains that have been enabled since. The relay has a session for each, and announces none.
    fn look_for_domains(&mut self, viewer: &mut Viewer) -> Result<(), Error> {
        self.last_listing = Instant::now();
        let mut sessions = viewer.ask(Connection::list_sessions)?.unwrap_or_default();
        sessions.retain(|session| is_named_by(&self.url, session));
        // Once ours have ended, a session of the same name is another one.
        if !sessions
            .iter()
            .any(|session| self.attached.contains(&session.id))
        {
            return Ok(());
        }
        for session in sessions {
            if self.attached.insert(session.id)
                && let Some(streams) = viewer.ask(|relay| relay.attach(&session, true))?
            {
                self.take_in(session.id, streams);
            }
        }
        Ok(())
    }

    /// Notes that the relay's session `id` goes on, and has announced `streams`.
    fn take_in(&mut self, id: u64, streams: Vec<StreamInfo>) {
        self.seen.extend(streams.iter().map(|stream| stream.id));
        if !streams.is_empty() {
            self.announced = Instant::now();
        }
        self.waiting.extend(streams);
        self.ids.push(id);
    }

    fn update(
        &mut self,
        is_idle: bool,
        readers: &mut Vec<StreamReader>,
        messages: &mut Vec<Result<Message, Error>>,
    ) -> Result<(), Error> {
        let shared = self.viewer.clone();
        let viewer = &mut *shared.lock();
        let is_prompted = std::mem::take(&mut viewer.must_look_for_streams);
        if is_prompted || self.last_listing.elapsed() >= LISTING_PERIOD {
            self.look_for_domains(viewer)?;
        }
        if is_prompted || is_idle {
            self.look_for_streams(viewer)?;
        }
        self.start_streams(viewer, readers, messages)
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
        for trace_id in self
            .waiting
            .iter()
            .map(|stream| stream.trace_id)
            .collect::<BTreeSet<_>>()
        {
            let metadata = viewer.update_metadata(trace_id)?;
            let Some(trace) = metadata.latest() else {
                metadata.check(self.ids.is_empty())?;
                continue;
            };
            if trace.env("tracer_buffering_scheme") == Some(&EnvValue::Text("pid".to_owned()))
                && !std::mem::replace(&mut self.warns_of_buffers, true)
            {
                messages.push(Ok(Warning::PerProcessBuffers.into()));
            }
            for StreamInfo { id, .. } in self
                .waiting
                .extract_if(.., |stream| stream.trace_id == trace_id)
            {
                let source = Box::new(LiveSource::new(self.viewer.clone(), id, trace_id));
                let scan = Scan::new(source, Arc::clone(&trace), &(0..u64::MAX), 0, READ_SIZE);
                readers.push(StreamReader::new(
                    Decoder::of_scan(scan, id, format!("stream-{id}")),
                    None,
                ));
            }
        }
        Ok(())
    }

    /// How many streams may have come and gone unseen.
    fn missed(&self) -> u64 {
        let span = self
            .seen
            .first()
            .zip(self.seen.last())
            .map_or(0, |(first, last)| (last - first).saturating_add(1));
        if self.warns_of_buffers {
            span.saturating_sub(self.seen.len() as u64)
        } else {
            0
        }
    }
}

impl Supplier for Session {
    fn supply(
        &mut self,
        is_idle: bool,
        readers: &mut Vec<StreamReader>,
        messages: &mut Vec<Result<Message, Error>>,
    ) -> bool {
        if let Err(error) = self.update(is_idle, readers, messages) {
            messages.push(Err(error));
            return false;
        }
        if self.ids.is_empty() && self.missed() > 0 {
            messages.push(Ok(Warning::StreamsMissed(self.missed()).into()));
        }
        if self.ids.is_empty() && !self.waiting.is_empty() {
            messages.push(Err(Missing::LiveMetadata(self.waiting.len()).into()));
        }
        !self.ids.is_empty()
    }

    fn holds_back(&self) -> bool {
        !self.waiting.is_empty() && self.announced.elapsed() < METADATA_GRACE
    }
}
