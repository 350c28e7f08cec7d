//! A relay daemon that plays a script to one viewer, on loopback.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};

/// The relay's id for the session of the first domain.
const FIRST_SESSION: usize = 7;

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
    /// Whether it has a viewer already.
    pub is_taken: bool,
    /// Whether it fails when it is asked for new streams.
    pub fails_to_announce: bool,
    /// Packets and metadata are sent in parts of at most so many bytes, unless this is 0.
    pub part: usize,
}

struct Player {
    relay: Relay,
    announced: usize,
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
        let url = format!("net://{}/host/box/demo", listener.local_addr().unwrap());
        let mut player = Player {
            files: vec![Vec::new(); self.traces.len()],
            relay: self,
            announced: 0,
            now: 0,
        };
        std::thread::spawn(move || player.serve(listener.accept()?.0));
        url
    }
}

impl Player {
    fn serve(&mut self, mut viewer: TcpStream) -> io::Result<()> {
        let number = |bytes: &[u8]| {
            bytes
                .iter()
                .fold(0, |number, &byte| number << 8 | usize::from(byte))
        };
        loop {
            let mut header = [0; 16];
            viewer.read_exact(&mut header)?;
            let mut request = vec![0; number(&header[..8])];
            viewer.read_exact(&mut request)?;
            // Each trace has an even id for its metadata, and the next for its stream.
            let trace = || number(&request[..8]) / 2;
            let session = || number(&request[..8]);
            let part = if self.relay.part == 0 {
                usize::MAX
            } else {
                self.relay.part
            };
            let reply = match number(&header[8..12]) {
                1 => vec![long(1), word(2), word(13), word(1)],
                2 => self.sessions(),
                3 if self.relay.is_taken => vec![word(2), word(0)],
                3 => vec![word(1), self.announce(session())],
                4 => match self.relay.traces[trace()].steps.pop_front() {
                    Some(Step::Raw(bytes)) => return viewer.write_all(&bytes),
                    step => self.index(trace(), step),
                },
                5 => {
                    let bytes = &self.files[trace()][number(&request[8..16])..]
                        [..number(&request[16..]).min(part)];
                    vec![word(1), word(bytes.len()), word(0), bytes.to_vec()]
                }
                6 => {
                    let ScriptedTrace {
                        metadata, steps, ..
                    } = &mut self.relay.traces[trace()];
                    let bytes = Vec::from_iter(metadata.drain(..metadata.len().min(part)));
                    if let (true, Some(Step::Metadata(more))) =
                        (bytes.is_empty(), steps.front_mut())
                    {
                        metadata.append(more);
                    }
                    vec![
                        long(bytes.len()),
                        word(if bytes.is_empty() { 2 } else { 1 }),
                        bytes,
                    ]
                }
                7 if self.relay.fails_to_announce => vec![word(3), word(0)],
                7 if self.has_news(session()) => vec![word(1), self.announce(session())],
                7 => vec![
                    word(
                        if self.relay.traces.iter().all(|trace| trace.steps.is_empty()) {
                            4
                        } else {
                            2
                        },
                    ),
                    word(0),
                ],
                _ => vec![word(1)],
            };
            viewer.write_all(&reply.concat())?;
        }
    }

    fn sessions(&self) -> Vec<Vec<u8>> {
        let has_second_domain = self
            .relay
            .traces
            .iter()
            .any(|trace| trace.is_in_second_domain && trace.created <= self.now);
        let count = 1 + usize::from(has_second_domain);
        let entry = |id| {
            [
                long(id),
                word(1000),
                word(self.relay.is_taken),
                word(0),
                text("box", 64),
                text("demo", 255),
            ]
        };
        [word(count)]
            .into_iter()
            .chain((FIRST_SESSION..FIRST_SESSION + count).flat_map(entry))
            .collect()
    }

    /// Whether the next trace has appeared, in the session with this id.
    fn has_news(&self, session: usize) -> bool {
        let is_in_session = |trace: &ScriptedTrace| {
            FIRST_SESSION + usize::from(trace.is_in_second_domain) == session
        };
        self.relay
            .traces
            .get(self.announced)
            .is_some_and(|trace| trace.created <= self.now && is_in_session(trace))
    }

    fn announce(&mut self, session: usize) -> Vec<u8> {
        let mut streams = Vec::new();
        while self.has_news(session) {
            for (id, name) in [
                (2 * self.announced, "metadata"),
                (2 * self.announced + 1, "stream"),
            ] {
                streams.push(
                    [
                        long(id),
                        long(self.announced),
                        word(id % 2 == 0),
                        text("", 4096),
                        text(name, 255),
                    ]
                    .concat(),
                );
            }
            self.announced += 1;
        }
        [word(streams.len()), streams.concat()].concat()
    }

    fn index(&mut self, trace: usize, step: Option<Step>) -> Vec<Vec<u8>> {
        let offset = self.files[trace].len();
        let (status, end) = match step {
            Some(Step::Packet(bytes, end)) => {
                self.files[trace].extend(bytes);
                (1, end)
            }
            Some(Step::Beacon(time)) => (5, time),
            Some(Step::Metadata(bytes)) => {
                self.relay.traces[trace].metadata.extend(bytes);
                (2, 0)
            }
            Some(Step::Retry | Step::Raw(_)) => (2, 0),
            None => (3, 0),
        };
        self.now = self.now.max(end);
        let bits = long(8 * (self.files[trace].len() - offset));
        let flags = u32::from(!self.relay.traces[trace].metadata.is_empty())
            | u32::from(self.has_news(FIRST_SESSION)) << 1;
        vec![
            long(offset),
            bits.clone(),
            bits,
            long(0),
            long(end),
            long(0),
            long(0),
            word(status),
            word(flags),
        ]
    }
}
