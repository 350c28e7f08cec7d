//! The commands of the relay daemon's viewer protocol, versions 2.4 to 2.15, and what their replies mean.

use std::fmt::Display;
use std::time::Duration;

use tsdl_metadata::limits::MAX_BYTES;

use super::Url;
use super::wire::Wire;
use crate::report::error::Error;

const MAJOR_VERSION: u32 = 2;

/// The version that this viewer offers. A relay hides its CTF 2 sessions from a viewer that offers less, and an older
/// relay answers with its own. The two differ only in how a session is listed.
const MINOR_VERSION: u32 = 15;

/// The most sessions or streams in one reply.
const MAX_ENTRIES: u32 = 1 << 20;

/// The longest name of a host or a session. LTTng's own limits are far below this.
const MAX_COUNTED_NAME_BYTES: usize = 4096;

/// The sizes of padded texts.
const HOST_NAME_BYTES: usize = 64;
const NAME_BYTES: usize = 255;
const PATH_BYTES: usize = 4096;

#[derive(Clone, Copy)]
enum Command {
    Connect = 1,
    ListSessions = 2,
    Attach = 3,
    NextIndex = 4,
    Packet = 5,
    Metadata = 6,
    NewStreams = 7,
    CreateViewer = 8,
}

/// The statuses of replies. The numbers after the first mean something else for each command.
mod status {
    pub const OK: u32 = 1;

    pub const ATTACH_TAKEN: u32 = 2;
    pub const ATTACH_UNKNOWN: u32 = 3;
    pub const ATTACH_NOT_LIVE: u32 = 4;
    pub const ATTACH_SEEK_FAILED: u32 = 5;
    pub const ATTACH_NO_VIEWER: u32 = 6;

    pub const STREAMS_NONE: u32 = 2;
    pub const STREAMS_FAILED: u32 = 3;
    pub const STREAMS_HUNG_UP: u32 = 4;

    pub const INDEX_RETRY: u32 = 2;
    pub const INDEX_HUNG_UP: u32 = 3;
    pub const INDEX_FAILED: u32 = 4;
    pub const INDEX_INACTIVE: u32 = 5;
    pub const INDEX_END: u32 = 6;

    pub const PACKET_RETRY: u32 = 2;
    pub const PACKET_FAILED: u32 = 3;
    pub const PACKET_END: u32 = 4;

    pub const METADATA_NONE: u32 = 2;
    pub const METADATA_FAILED: u32 = 3;
}

/// A session that a relay serves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SessionInfo {
    pub(super) id: u64,
    /// The traced host.
    pub host: String,
    /// The session's name.
    pub name: String,
    /// The period of its live timer. It is zero if the session is not live.
    pub timer: Duration,
    /// The number of viewers that are attached.
    pub viewers: u32,
}

pub struct StreamInfo {
    pub id: u64,
    pub trace_id: u64,
    pub is_metadata: bool,
}

/// What the relay says besides its answer.
#[derive(Clone, Copy)]
pub struct Flags(u32);

impl Flags {
    pub fn has_new_metadata(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn has_new_streams(self) -> bool {
        self.0 & 2 != 0
    }
}

/// Where a packet lies in the relay's file, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RemotePacket {
    pub offset: u64,
    pub len: u64,
    /// The length without padding.
    pub content_len: u64,
}

impl RemotePacket {
    /// The packet that an index describes, if its sizes are possible.
    fn new(offset: u64, packet_bits: u64, content_bits: u64) -> Option<Self> {
        let is_possible = packet_bits > 0
            && packet_bits.is_multiple_of(8)
            && content_bits <= packet_bits
            && offset.checked_add(packet_bits).is_some();
        is_possible.then(|| Self {
            offset,
            len: packet_bits / 8,
            content_len: content_bits.div_ceil(8),
        })
    }
}

/// What a stream has next.
pub enum Index {
    Packet(RemotePacket),
    Retry,
    Closed,
    /// No event will come before these cycles of the stream class with this id.
    Inactive {
        class: u64,
        cycles: u64,
    },
}

/// The answer to a request for bytes of a packet.
pub enum Data {
    Bytes(usize),
    Retry,
    /// The relay holds the packet back until what the flags name has been fetched.
    Withheld,
    End,
}

pub struct Connection {
    wire: Wire,
    /// The relay's own minor version of the protocol, which can be above the viewer's.
    minor_version: u32,
}

impl Connection {
    pub fn open(url: &Url) -> Result<Self, Error> {
        const NO_VIEWER_ID: u64 = u64::MAX;
        const FOR_COMMANDS: u32 = 1;
        let mut connection = Self {
            wire: Wire::connect(url)?,
            minor_version: MINOR_VERSION,
        };
        connection.send(
            Command::Connect,
            &[
                &NO_VIEWER_ID.to_be_bytes(),
                &MAJOR_VERSION.to_be_bytes(),
                &MINOR_VERSION.to_be_bytes(),
                &FOR_COMMANDS.to_be_bytes(),
            ],
        )?;
        let _viewer_id = connection.wire.u64()?;
        let major = connection.wire.u32()?;
        let minor = connection.wire.u32()?;
        let _kind = connection.wire.u32()?;
        if major != MAJOR_VERSION {
            return Err(connection.error(format!(
                "it speaks version {major}.{minor} of the protocol, or is no relay's port for viewers"
            )));
        }
        connection.minor_version = minor;
        Ok(connection)
    }

    pub fn error(&self, problem: impl Display) -> Error {
        self.wire.error(problem)
    }

    fn send(&mut self, command: Command, arguments: &[&[u8]]) -> Result<(), Error> {
        self.wire.send(command as u32, arguments)
    }

    /// Reads a count, and then so many entries.
    fn list<T>(&mut self, read_entry: fn(&mut Wire) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let count = self.wire.u32()?;
        if count > MAX_ENTRIES {
            return Err(self.wire.malformed(format!("a list of {count} entries")));
        }
        (0..count).map(|_| read_entry(&mut self.wire)).collect()
    }

    pub fn list_sessions(&mut self) -> Result<Vec<SessionInfo>, Error> {
        self.send(Command::ListSessions, &[])?;
        if self.minor_version < MINOR_VERSION {
            self.list(|wire| read_session(wire, read_padded_names))
        } else {
            self.list(|wire| read_session(wire, read_counted_names))
        }
    }

    pub fn create_viewer(&mut self) -> Result<(), Error> {
        self.send(Command::CreateViewer, &[])?;
        match self.wire.u32()? {
            status::OK => Ok(()),
            _ => Err(self.error("the relay refused a new viewer")),
        }
    }

    /// Attaches to `session`, and gives the streams that it has so far.
    pub fn attach(
        &mut self,
        session: &SessionInfo,
        from_start: bool,
    ) -> Result<Vec<StreamInfo>, Error> {
        const UNUSED_OFFSET: u64 = 0;
        const SEEK_START: u32 = 1;
        const SEEK_END: u32 = 2;
        let seek = if from_start { SEEK_START } else { SEEK_END };
        self.send(
            Command::Attach,
            &[
                &session.id.to_be_bytes(),
                &UNUSED_OFFSET.to_be_bytes(),
                &seek.to_be_bytes(),
            ],
        )?;
        let reason = match self.wire.u32()? {
            status::OK => return self.list(read_stream),
            status::ATTACH_TAKEN => "another viewer is attached to it",
            status::ATTACH_UNKNOWN => "it has just ended",
            status::ATTACH_NOT_LIVE => "it is not live; create it with `lttng create --live`",
            status::ATTACH_SEEK_FAILED | status::ATTACH_NO_VIEWER => {
                "the relay cannot position a viewer in it"
            }
            other => return Err(self.wire.malformed(format!("attach status {other}"))),
        };
        let name = &session.name;
        Err(self.error(format!("cannot attach to the session `{name}`: {reason}")))
    }

    /// The streams that have appeared, or `None` once the session is over.
    pub fn new_streams(&mut self, session: u64) -> Result<Option<Vec<StreamInfo>>, Error> {
        self.send(Command::NewStreams, &[&session.to_be_bytes()])?;
        let status = self.wire.u32()?;
        match status {
            status::OK => return self.list(read_stream).map(Some),
            status::STREAMS_NONE | status::STREAMS_FAILED | status::STREAMS_HUNG_UP => {}
            other => return Err(self.wire.malformed(format!("new streams status {other}"))),
        }
        let _count = self.wire.u32()?;
        if status == status::STREAMS_FAILED {
            // The relay gives the same answer for a failure, and for a destroyed session that it has forgotten.
            let sessions = self.list_sessions()?;
            if sessions.iter().any(|listed| listed.id == session) {
                return Err(self.error(
                    "the relay failed to give the session's new streams; its own log says why",
                ));
            }
        }
        Ok((status == status::STREAMS_NONE).then(Vec::new))
    }

    pub fn next_index(&mut self, stream: u64) -> Result<(Index, Flags), Error> {
        self.send(Command::NextIndex, &[&stream.to_be_bytes()])?;
        let offset = self.wire.u64()?;
        let packet_bits = self.wire.u64()?;
        let content_bits = self.wire.u64()?;
        let _begin = self.wire.u64()?;
        let end = self.wire.u64()?;
        let _discarded = self.wire.u64()?;
        let class = self.wire.u64()?;
        let index = match self.wire.u32()? {
            status::OK => match RemotePacket::new(offset, packet_bits, content_bits) {
                Some(packet) => Index::Packet(packet),
                None => {
                    return Err(self
                        .wire
                        .malformed(format!("a packet of {packet_bits} bits")));
                }
            },
            status::INDEX_RETRY => Index::Retry,
            status::INDEX_HUNG_UP | status::INDEX_END => Index::Closed,
            status::INDEX_INACTIVE => Index::Inactive { class, cycles: end },
            status::INDEX_FAILED => {
                return Err(self.error(format!("the relay cannot read its stream {stream}")));
            }
            other => return Err(self.wire.malformed(format!("index status {other}"))),
        };
        Ok((index, Flags(self.wire.u32()?)))
    }

    /// Reads up to the length of `buffer` from a stream's file.
    pub fn data(
        &mut self,
        stream: u64,
        offset: u64,
        buffer: &mut [u8],
    ) -> Result<(Data, Flags), Error> {
        let wanted = buffer.len();
        self.send(
            Command::Packet,
            &[
                &stream.to_be_bytes(),
                &offset.to_be_bytes(),
                &(wanted as u32).to_be_bytes(),
            ],
        )?;
        let status = self.wire.u32()?;
        let len = self.wire.u32()? as usize;
        let flags = Flags(self.wire.u32()?);
        let has_news = flags.has_new_metadata() || flags.has_new_streams();
        let data = match status {
            status::OK if len == 0 || len > wanted => {
                let what = format!("packet data of {len} bytes, for {wanted}");
                return Err(self.wire.malformed(what));
            }
            status::OK => {
                self.wire.fill(&mut buffer[..len])?;
                Data::Bytes(len)
            }
            status::PACKET_RETRY => Data::Retry,
            status::PACKET_FAILED if has_news => Data::Withheld,
            status::PACKET_FAILED => {
                let problem = format!("the relay cannot read a packet of its stream {stream}");
                return Err(self.error(problem));
            }
            status::PACKET_END => Data::End,
            other => return Err(self.wire.malformed(format!("packet status {other}"))),
        };
        Ok((data, flags))
    }

    /// The next bytes of a metadata stream, if there are any, after `known` of them.
    pub fn metadata(&mut self, stream: u64, known: usize) -> Result<Option<Vec<u8>>, Error> {
        self.send(Command::Metadata, &[&stream.to_be_bytes()])?;
        let len = self.wire.u64()?;
        match self.wire.u32()? {
            status::OK if len > MAX_BYTES.saturating_sub(known) as u64 => {
                Err(self.wire.malformed(format!("metadata of {len} bytes")))
            }
            status::OK if len > 0 => {
                let mut bytes = vec![0; len as usize];
                self.wire.fill(&mut bytes)?;
                Ok(Some(bytes))
            }
            status::OK | status::METADATA_NONE => Ok(None),
            // A failure only says that the stream is closed, as a process's is when it exits.
            status::METADATA_FAILED if len == 0 => Ok(None),
            other => Err(self.wire.malformed(format!("metadata status {other}"))),
        }
    }
}

struct SessionNames {
    host: String,
    name: String,
}

fn read_session(
    wire: &mut Wire,
    read_names: fn(&mut Wire) -> Result<SessionNames, Error>,
) -> Result<SessionInfo, Error> {
    let id = wire.u64()?;
    let timer = Duration::from_micros(wire.u32()?.into());
    let viewers = wire.u32()?;
    let _streams = wire.u32()?;
    let SessionNames { host, name } = read_names(wire)?;
    Ok(SessionInfo {
        id,
        host,
        name,
        timer,
        viewers,
    })
}

/// The end of a session's entry before version 2.15.
fn read_padded_names(wire: &mut Wire) -> Result<SessionNames, Error> {
    Ok(SessionNames {
        host: wire.text(HOST_NAME_BYTES)?,
        name: wire.text(NAME_BYTES)?,
    })
}

/// The end of a session's entry since version 2.15.
fn read_counted_names(wire: &mut Wire) -> Result<SessionNames, Error> {
    let host_len = wire.u32()? as usize;
    let name_len = wire.u32()? as usize;
    // The metadata shows its own version of CTF. A session in a format of the future then hides none of the others.
    let _trace_format = wire.u32()?;
    let longest = host_len.max(name_len);
    if longest > MAX_COUNTED_NAME_BYTES {
        return Err(wire.malformed(format!("a name of {longest} bytes")));
    }
    Ok(SessionNames {
        host: wire.text(host_len)?,
        name: wire.text(name_len)?,
    })
}

fn read_stream(wire: &mut Wire) -> Result<StreamInfo, Error> {
    let id = wire.u64()?;
    let trace_id = wire.u64()?;
    let is_metadata = wire.u32()? != 0;
    let _path = wire.bytes::<PATH_BYTES>()?;
    let _name = wire.bytes::<NAME_BYTES>()?;
    Ok(StreamInfo {
        id,
        trace_id,
        is_metadata,
    })
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::net::{TcpListener, TcpStream};

    use super::*;

    /// A connection to a relay that has sent `replies`, and the relay's end of it.
    fn connection_with(replies: &[&[u8]]) -> (Connection, TcpStream) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("net://{}", listener.local_addr().unwrap());
        let wire = Wire::connect(&url.parse().unwrap()).unwrap();
        let (mut relay, _) = listener.accept().unwrap();
        relay.write_all(&replies.concat()).unwrap();
        let connection = Connection {
            wire,
            minor_version: MINOR_VERSION,
        };
        (connection, relay)
    }

    #[test]
    fn an_index_gives_whole_bytes_and_impossible_sizes_give_no_packet() {
        let expected = RemotePacket {
            offset: 7,
            len: 10,
            content_len: 2,
        };
        assert_eq!(RemotePacket::new(7, 80, 9), Some(expected));
        for [offset, packet, content] in [[0, 0, 0], [0, 81, 8], [0, 80, 81], [u64::MAX, 80, 8]] {
            assert_eq!(RemotePacket::new(offset, packet, content), None);
        }
    }

    /// A list of one session up to its names, as LTTng 2.16's relay sends it.
    fn listing(host_len: u32, name_len: u32) -> Vec<u8> {
        let words = [1, 0, 7, 100_000, 0, 3, host_len, name_len, 1];
        words.map(u32::to_be_bytes).concat()
    }

    #[test]
    fn the_names_of_a_session_follow_their_lengths_and_its_format() {
        let (mut connection, _relay) = connection_with(&[&listing(3, 4), b"boxdemo"]);
        let expected = SessionInfo {
            id: 7,
            host: "box".to_owned(),
            name: "demo".to_owned(),
            timer: Duration::from_millis(100),
            viewers: 0,
        };
        assert_eq!(connection.list_sessions().unwrap(), [expected]);
    }

    #[test]
    fn an_overlong_name_is_refused_before_it_is_read() {
        for reply in [listing(4097, 4), listing(3, 4097)] {
            let (mut connection, _relay) = connection_with(&[&reply]);
            let error = connection.list_sessions().unwrap_err();
            assert!(error.to_string().ends_with("name of 4097 bytes"), "{error}");
        }
    }

    #[test]
    fn more_data_than_was_asked_for_is_refused() {
        let reply = [status::OK, 9, 0].map(u32::to_be_bytes).concat();
        let (mut connection, _relay) = connection_with(&[&reply, &[0; 9]]);
        let error = connection.data(1, 0, &mut [0; 8]).err().unwrap();
        assert!(error.to_string().ends_with("of 9 bytes, for 8"), "{error}");
    }

    #[test]
    fn metadata_is_refused_once_all_its_parts_exceed_the_limit() {
        let reply = [&2u64.to_be_bytes()[..], &status::OK.to_be_bytes(), b"ab"].concat();
        let (mut connection, _relay) = connection_with(&[&reply, &reply]);
        let last_part = connection.metadata(1, MAX_BYTES - 2).unwrap();
        assert_eq!(last_part.unwrap(), b"ab");
        let error = connection.metadata(1, MAX_BYTES - 1).unwrap_err();
        assert!(
            error.to_string().ends_with("metadata of 2 bytes"),
            "{error}"
        );
    }

    #[test]
    fn a_session_that_the_relay_has_forgotten_is_over() {
        let failure = [status::STREAMS_FAILED, 0].map(u32::to_be_bytes).concat();
        let no_sessions = 0u32.to_be_bytes();
        let (mut connection, _relay) = connection_with(&[&failure, &no_sessions]);
        assert!(connection.new_streams(1).unwrap().is_none());
    }
}
