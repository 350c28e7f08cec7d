//! An attached session, in which streams keep appearing.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tsdl_metadata::model::EnvValue;

use super::Url;
use super::protocol::{Connection, SessionInfo, StreamInfo};
use super::source::LiveSource;
use super::viewer::{SharedViewer, Viewer};
use crate::classes::context::Context;
use crate::classes::correlation::Provenance;
use crate::classes::info::TraceInfo;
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

type Messages = Vec<Result<Message, Error>>;

/// A session as the user knows it. The relay has a session of its own for each domain and, before 2.11, each process.
struct Session {
    viewer: SharedViewer,
    url: Url,
    /// The ids of the relay's sessions that have been attached to, and of those among them that are not over.
    attached: BTreeSet<u64>,
    running: Vec<u64>,
    last_listing: Instant,
    /// The streams that wait for their trace's first metadata.
    waiting: Vec<StreamInfo>,
    last_announcement: Instant,
    /// The ids of the streams since attaching, and the highest before. The relay counts them up, over all its sessions.
    stream_ids: BTreeSet<u64>,
    has_per_process_buffers: bool,
}

/// Attaches to the session that `url` names, as the input at `position`.
pub fn attach(
    context: &Arc<Context>,
    url: &Url,
    position: usize,
) -> Result<Box<dyn Supplier>, Error> {
    let mut relay = Connection::open(url)?;
    let sessions = relay.list_sessions()?;
    let wanted = Vec::from_iter(sessions.iter().filter(|session| is_named_by(url, session)));
    if wanted.is_empty() {
        return Err(relay.error(describe_absence(url, &sessions)));
    }
    relay.create_viewer()?;
    let mut waiting = Vec::new();
    for session in &wanted {
        waiting.extend(relay.attach(session, context.options.from_start)?);
    }
    let spellings = url.spellings();
    let names = Vec::from_iter(spellings.iter().map(Path::new));
    let provenance = Provenance {
        input: position,
        place: None,
        clock_offset: context.correlation.offset_for(&names),
    };
    let highest_stream_id = waiting.iter().map(|stream| stream.id).max();
    Ok(Box::new(Session {
        viewer: SharedViewer::new(relay, context, provenance),
        url: url.clone(),
        attached: wanted.iter().map(|session| session.id).collect(),
        running: wanted.iter().map(|session| session.id).collect(),
        last_listing: Instant::now(),
        waiting,
        last_announcement: Instant::now(),
        stream_ids: BTreeSet::from_iter(highest_stream_id),
        has_per_process_buffers: false,
    }))
}

fn is_named_by(url: &Url, session: &SessionInfo) -> bool {
    url.session
        .as_ref()
        .is_some_and(|(host, name)| *host == session.host && *name == session.name)
}

/// Says that `url` names none of the relay's `sessions`, and lists them.
fn describe_absence(url: &Url, sessions: &[SessionInfo]) -> String {
    let problem = match &url.session {
        Some((host, name)) => format!("the relay has no session `{name}` of the host `{host}`"),
        None => "name a session".to_owned(),
    };
    let mut urls = BTreeSet::new();
    for session in sessions {
        let mut url = url.clone();
        url.session = Some((session.host.clone(), session.name.clone()));
        urls.insert(url.to_string());
    }
    if urls.is_empty() {
        format!("{problem}; it has no sessions")
    } else {
        format!(
            "{problem}; it has:\n  {}",
            Vec::from_iter(urls).join("\n  ")
        )
    }
}

impl Session {
    fn update(
        &mut self,
        is_idle: bool,
        readers: &mut Vec<StreamReader>,
        messages: &mut Messages,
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

    /// Attaches to the domains that have been enabled since. The relay announces none of them.
    fn look_for_domains(&mut self, viewer: &mut Viewer) -> Result<(), Error> {
        self.last_listing = Instant::now();
        let mut sessions = viewer.ask(Connection::list_sessions)?.unwrap_or_default();
        sessions.retain(|session| is_named_by(&self.url, session));
        let (attached, new): (Vec<_>, Vec<_>) = sessions
            .into_iter()
            .partition(|session| self.attached.contains(&session.id));
        // Once the attached sessions have ended, a session of the same name is another one.
        if attached.is_empty() {
            return Ok(());
        }
        for session in new {
            self.attached.insert(session.id);
            if let Some(streams) = viewer.ask(|relay| relay.attach(&session, true))? {
                self.note_running(session.id, streams);
            }
        }
        Ok(())
    }

    fn look_for_streams(&mut self, viewer: &mut Viewer) -> Result<(), Error> {
        for id in std::mem::take(&mut self.running) {
            if let Some(streams) = viewer.ask(|relay| relay.new_streams(id))?.flatten() {
                self.note_running(id, streams);
            }
        }
        Ok(())
    }

    /// Notes that the relay's session `id` goes on, and has announced `streams`.
    fn note_running(&mut self, id: u64, streams: Vec<StreamInfo>) {
        self.running.push(id);
        for stream in streams {
            self.last_announcement = Instant::now();
            self.stream_ids.insert(stream.id);
            self.waiting.push(stream);
        }
    }

    /// Starts to read the streams whose metadata is there.
    fn start_streams(
        &mut self,
        viewer: &mut Viewer,
        readers: &mut Vec<StreamReader>,
        messages: &mut Messages,
    ) -> Result<(), Error> {
        for stream in self.waiting.extract_if(.., |stream| stream.is_metadata) {
            viewer.note_metadata_stream(stream.trace_id, stream.id);
        }
        let trace_ids = BTreeSet::from_iter(self.waiting.iter().map(|stream| stream.trace_id));
        for trace_id in trace_ids {
            let metadata = viewer.update_metadata(trace_id)?;
            let Some(trace) = metadata.latest() else {
                metadata.check(self.running.is_empty())?;
                continue;
            };
            if !self.has_per_process_buffers && has_per_process_buffers(&trace) {
                self.has_per_process_buffers = true;
                messages.push(Ok(Warning::PerProcessBuffers.into()));
            }
            let is_in_trace = |stream: &mut StreamInfo| stream.trace_id == trace_id;
            for stream in self.waiting.extract_if(.., is_in_trace) {
                readers.push(reader(&self.viewer, &stream, &trace));
            }
        }
        Ok(())
    }

    /// Reports what was not read, now that the session is over.
    ///
    /// The relay never offers a stream that ended before the viewer asked, and does not say that there was one.
    fn report_unread(&self, messages: &mut Messages) {
        if self.stream_ids.is_empty() {
            messages.push(Ok(Warning::NoLiveStreams.into()));
        }
        let skipped_ids = count_gaps(&self.stream_ids);
        if self.has_per_process_buffers && skipped_ids > 0 {
            messages.push(Ok(Warning::StreamsMissed(skipped_ids).into()));
        }
        if !self.waiting.is_empty() {
            messages.push(Err(Missing::LiveMetadata(self.waiting.len()).into()));
        }
    }
}

fn has_per_process_buffers(trace: &TraceInfo) -> bool {
    let scheme = trace.env("tracer_buffering_scheme");
    matches!(scheme, Some(EnvValue::Text(scheme)) if scheme == "pid")
}

fn reader(viewer: &SharedViewer, stream: &StreamInfo, trace: &Arc<TraceInfo>) -> StreamReader {
    let source = Box::new(LiveSource::new(viewer.clone(), stream.id, stream.trace_id));
    let scan = Scan::new(source, Arc::clone(trace), &(0..u64::MAX), 0, READ_SIZE);
    let decoder = Decoder::of_scan(scan, stream.id, format!("stream-{}", stream.id));
    StreamReader::new(decoder, None)
}

/// How many numbers between the lowest and the highest of `ids` are not among them.
fn count_gaps(ids: &BTreeSet<u64>) -> u64 {
    let neighbours = ids.iter().zip(ids.iter().skip(1));
    neighbours.map(|(lower, higher)| higher - lower - 1).sum()
}

impl Supplier for Session {
    fn supply(
        &mut self,
        is_idle: bool,
        readers: &mut Vec<StreamReader>,
        messages: &mut Messages,
    ) -> bool {
        if let Err(error) = self.update(is_idle, readers, messages) {
            messages.push(Err(error));
            return false;
        }
        if self.running.is_empty() {
            self.report_unread(messages);
        }
        !self.running.is_empty()
    }

    fn holds_back(&self) -> bool {
        !self.waiting.is_empty() && self.last_announcement.elapsed() < METADATA_GRACE
    }
}
