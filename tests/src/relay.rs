//! A relay daemon that plays a script to one viewer, on loopback.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};

const HOST: &str = "box";
const SESSION: &str = "demo";

/// The relay's id for the session of the first domain.
const FIRST_SESSION: usize = 7;

/// The minor version of the protocol that brought CTF 2, and the one of a relay from before it.
const NEW_VERSION: usize = 15;
const OLD_VERSION: usize = 13;

/// The commands of LTTng's viewer protocol.
mod command {
    pub const CONNECT: usize = 1;
    pub const LIST_SESSIONS: usize = 2;
    pub const ATTACH_SESSION: usize = 3;
    pub const GET_NEXT_INDEX: usize = 4;
    pub const GET_PACKET: usize = 5;
    pub const GET_METADATA: usize = 6;
    pub const GET_NEW_STREAMS: usize = 7;
}

/// The statuses of its replies. Only `OK` has the same number in the reply to every command.
mod status {
    pub const OK: u32 = 1;
    pub const ALREADY_ATTACHED: u32 = 2;
    pub const INDEX_RETRY: u32 = 2;
    pub const INDEX_HUNG_UP: u32 = 3;
    pub const INDEX_INACTIVE: u32 = 5;
    pub const NO_NEW_METADATA: u32 = 2;
    pub const NO_NEW_STREAMS: u32 = 2;
    pub const NEW_STREAMS_ERROR: u32 = 3;
    pub const NEW_STREAMS_HUNG_UP: u32 = 4;
}

/// The flags of an index.
const HAS_NEW_METADATA: u32 = 1;
const HAS_NEW_STREAMS: u32 = 2;

/// What a stream answers when it is asked for its next index.
#[derive(Clone)]
pub enum Step {
    /// A packet that ends at this time.
    Packet(Vec<u8>, u64),
    /// No event comes before this time.
    Beacon(u64),
    /// The trace's metadata grows by these bytes, and the viewer must ask again.
    Metadata(Vec<u8>),
    /// Nothing yet.
    Retry,
    /// These bytes, and then the connection closes.
    Raw(Vec<u8>),
}

/// A trace of one stream.
#[derive(Clone, Default)]
pub struct ScriptedTrace {
    /// It appears once a stream has reached this time.
    pub created: u64,
    /// The metadata that it starts with.
    pub metadata: Vec<u8>,
    /// Whether it is in a second domain, which the relay lists as a session of its own once the trace has appeared.
    pub is_in_second_domain: bool,
    /// The stream closes after these.
    pub steps: VecDeque<Step>,
}

/// One live session, called `demo` on the host `box`.
#[derive(Clone, Default)]
pub struct Relay {
    /// Its traces, in the order in which they appear.
    pub traces: Vec<ScriptedTrace>,
    /// Whether it is a relay from before CTF 2.
    pub is_old: bool,
    /// Whether the session is in CTF 2, and so hidden from a viewer that offers an old version of the protocol.
    pub is_ctf2: bool,
    /// Whether it has a viewer already.
    pub is_taken: bool,
    /// Whether it fails when it is asked for new streams.
    pub fails_to_announce: bool,
    /// Packets and metadata are sent in parts of at most so many bytes, unless this is 0.
    pub part: usize,
}

/// The state of a script that is being played.
struct Player {
    relay: Relay,
    /// The minor version of the protocol that both sides know.
    version: usize,
    /// How many traces the viewer has been told of.
    announced: usize,
    /// The latest time that a stream has reached.
    now: u64,
    /// The bytes so far of each trace's stream.
    files: Vec<Vec<u8>>,
}

fn long(value: impl TryInto<u64>) -> Vec<u8> {
    value.try_into().ok().unwrap().to_be_bytes().to_vec()
}

fn word(value: impl TryInto<u32>) -> Vec<u8> {
    value.try_into().ok().unwrap().to_be_bytes().to_vec()
}

fn text(text: &str, size: usize) -> Vec<u8> {
    text.bytes()
        .chain(std::iter::repeat(0))
        .take(size)
        .collect()
}

impl Relay {
    /// Starts to listen, and gives the URL of the session.
    pub fn start(self) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let url = format!("net://{address}/host/{HOST}/{SESSION}");
        let mut player = Player {
            files: vec![Vec::new(); self.traces.len()],
            relay: self,
            version: 0,
            announced: 0,
            now: 0,
        };
        std::thread::spawn(move || player.serve(listener.accept()?.0));
        url
    }
}

/// A big-endian number of any size.
fn number(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .fold(0, |number, &byte| (number << 8) | usize::from(byte))
}

impl Player {
    fn serve(&mut self, mut viewer: TcpStream) -> io::Result<()> {
        loop {
            let mut header = [0; 16];
            viewer.read_exact(&mut header)?;
            let mut request = vec![0; number(&header[..8])];
            viewer.read_exact(&mut request)?;
            // Each trace has an even id for its metadata, and the next for its stream.
            let trace = || number(&request[..8]) / 2;
            let session = || number(&request[..8]);
            let reply = match number(&header[8..12]) {
                command::CONNECT => self.connect(number(&request[12..16])),
                command::LIST_SESSIONS => self.sessions(),
                command::ATTACH_SESSION => self.attach(session()),
                command::GET_NEXT_INDEX => match self.relay.traces[trace()].steps.pop_front() {
                    Some(Step::Raw(bytes)) => return viewer.write_all(&bytes),
                    step => self.index(trace(), step),
                },
                command::GET_PACKET => {
                    self.packet(trace(), number(&request[8..16]), number(&request[16..]))
                }
                command::GET_METADATA => self.metadata(trace()),
                command::GET_NEW_STREAMS => self.new_streams(session()),
                _ => word(status::OK),
            };
            viewer.write_all(&reply)?;
        }
    }

    /// How many of `len` bytes go into one reply.
    fn part_of(&self, len: usize) -> usize {
        if self.relay.part == 0 {
            len
        } else {
            len.min(self.relay.part)
        }
    }

    fn connect(&mut self, offered_version: usize) -> Vec<u8> {
        let own_version = if self.relay.is_old {
            OLD_VERSION
        } else {
            NEW_VERSION
        };
        self.version = own_version.min(offered_version);
        // The viewer's id, the relay's own version, and the kind of connection.
        [long(1), word(2), word(own_version), word(1)].concat()
    }

    fn sessions(&self) -> Vec<u8> {
        if self.relay.is_ctf2 && self.version < NEW_VERSION {
            return word(0);
        }
        let has_second_domain = self
            .relay
            .traces
            .iter()
            .any(|trace| trace.is_in_second_domain && trace.created <= self.now);
        let count = 1 + usize::from(has_second_domain);
        let mut reply = word(count);
        for id in FIRST_SESSION..FIRST_SESSION + count {
            reply.extend(long(id));
            reply.extend(word(1000)); // The live timer.
            reply.extend(word(self.relay.is_taken)); // The number of viewers.
            reply.extend(word(0)); // The number of streams.
            if self.version < NEW_VERSION {
                reply.extend(text(HOST, 64));
                reply.extend(text(SESSION, 255));
            } else {
                reply.extend(word(HOST.len()));
                reply.extend(word(SESSION.len()));
                reply.extend(word(self.relay.is_ctf2));
                reply.extend(HOST.bytes().chain(SESSION.bytes()));
            }
        }
        reply
    }

    fn attach(&mut self, session: usize) -> Vec<u8> {
        if self.relay.is_taken {
            return [word(status::ALREADY_ATTACHED), word(0)].concat();
        }
        [word(status::OK), self.announce(session)].concat()
    }

    fn packet(&self, trace: usize, offset: usize, len: usize) -> Vec<u8> {
        let bytes = &self.files[trace][offset..][..self.part_of(len)];
        let flags = word(0);
        [word(status::OK), word(bytes.len()), flags, bytes.to_vec()].concat()
    }

    fn metadata(&mut self, trace: usize) -> Vec<u8> {
        let len = self.part_of(self.relay.traces[trace].metadata.len());
        let ScriptedTrace {
            metadata, steps, ..
        } = &mut self.relay.traces[trace];
        if len > 0 {
            let bytes = Vec::from_iter(metadata.drain(..len));
            return [long(len), word(status::OK), bytes].concat();
        }
        // Metadata that the next step adds comes right after the viewer was told that there is no more.
        if let Some(Step::Metadata(more)) = steps.front_mut() {
            metadata.append(more);
        }
        [long(0), word(status::NO_NEW_METADATA)].concat()
    }

    fn new_streams(&mut self, session: usize) -> Vec<u8> {
        let status = if self.relay.fails_to_announce {
            status::NEW_STREAMS_ERROR
        } else if self.has_news(session) {
            return [word(status::OK), self.announce(session)].concat();
        } else if self.relay.traces.iter().all(|trace| trace.steps.is_empty()) {
            status::NEW_STREAMS_HUNG_UP
        } else {
            status::NO_NEW_STREAMS
        };
        [word(status), word(0)].concat()
    }

    /// Whether the next trace has appeared, in the session with this id.
    fn has_news(&self, session: usize) -> bool {
        let Some(trace) = self.relay.traces.get(self.announced) else {
            return false;
        };
        let its_session = FIRST_SESSION + usize::from(trace.is_in_second_domain);
        trace.created <= self.now && its_session == session
    }

    /// The count and the list of the streams that have appeared in `session` since the last such list.
    fn announce(&mut self, session: usize) -> Vec<u8> {
        let mut count = 0;
        let mut streams = Vec::new();
        while self.has_news(session) {
            let trace = self.announced;
            for (id, name) in [(2 * trace, "metadata"), (2 * trace + 1, "stream")] {
                streams.extend(long(id));
                streams.extend(long(trace));
                streams.extend(word(name == "metadata"));
                streams.extend(text("", 4096)); // The path.
                streams.extend(text(name, 255));
                count += 1;
            }
            self.announced += 1;
        }
        [word(count), streams].concat()
    }

    fn index(&mut self, trace: usize, step: Option<Step>) -> Vec<u8> {
        let offset = self.files[trace].len();
        let (status, end) = match step {
            Some(Step::Packet(bytes, end)) => {
                self.files[trace].extend(bytes);
                (status::OK, end)
            }
            Some(Step::Beacon(time)) => (status::INDEX_INACTIVE, time),
            Some(Step::Metadata(bytes)) => {
                self.relay.traces[trace].metadata.extend(bytes);
                (status::INDEX_RETRY, 0)
            }
            Some(Step::Retry | Step::Raw(_)) => (status::INDEX_RETRY, 0),
            None => (status::INDEX_HUNG_UP, 0),
        };
        self.now = self.now.max(end);
        let bits = 8 * (self.files[trace].len() - offset);
        let mut flags = 0;
        if !self.relay.traces[trace].metadata.is_empty() {
            flags |= HAS_NEW_METADATA;
        }
        if self.has_news(FIRST_SESSION) {
            flags |= HAS_NEW_STREAMS;
        }
        let fields = [
            long(offset),
            long(bits), // The size of the packet.
            long(bits), // The size of its content.
            long(0),    // Its first time.
            long(end),
            long(0), // The discarded events.
            long(0), // The stream class.
            word(status),
            word(flags),
        ];
        fields.concat()
    }
}
