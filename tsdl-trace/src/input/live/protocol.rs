//! The relay daemon's viewer protocol, version 2.4 and later. Every number on the wire is big-endian.

use std::io::{self, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::time::Duration;

use tsdl_metadata::limits::MAX_BYTES;
use tsdl_runtime::Text;

use super::Url;
use crate::report::error::{Error, ErrorKind};

/// The most sessions or streams in one reply.
const MAX_ENTRIES: u32 = 1 << 20;

/// How long a relay may take to answer.
const TIMEOUT: Duration = Duration::from_secs(30);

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

pub enum Index {
    /// The next packet lies at this offset, and has so many bytes, of which so many are not padding.
    Packet {
        offset: u64,
        size: u64,
        content: u64,
    },
    Retry,
    Closed,
    Inactive {
        class: u64,
        cycles: u64,
    },
}

pub enum Data {
    Bytes(usize),
    Retry,
    /// The relay holds the packet back until what the flags name has been fetched.
    Withheld,
    End,
}

pub struct Connection {
    stream: BufReader<TcpStream>,
    name: String,
}

/// Connects to the first of the `addresses` that answers, and leaves the later ones alone.
fn connect_to_first(addresses: impl Iterator<Item = SocketAddr>) -> io::Result<TcpStream> {
    let mut failure = io::Error::other("the name has no address");
    for address in addresses {
        match TcpStream::connect_timeout(&address, TIMEOUT) {
            Ok(stream) => return Ok(stream),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

impl Connection {
    pub fn open(url: &Url) -> Result<Self, Error> {
        let name = Url {
            session: None,
            ..url.clone()
        }
        .to_string();
        let connect = || {
            let stream = connect_to_first((url.relay.as_str(), url.port).to_socket_addrs()?)?;
            stream
                .set_nodelay(true)
                .and(stream.set_read_timeout(Some(TIMEOUT)))
                .and(stream.set_write_timeout(Some(TIMEOUT)))
                .map(|()| stream)
        };
        let stream = connect().map_err(|error| {
            ErrorKind::Relay(format!(
                "{name}: cannot connect: {error}; is lttng-relayd running there?"
            ))
        })?;
        let mut connection = Self {
            stream: BufReader::new(stream),
            name,
        };
        // No viewer id yet, version 2.4, and a connection for commands.
        connection.send(
            Command::Connect,
            &[
                &u64::MAX.to_be_bytes(),
                &2u32.to_be_bytes(),
                &4u32.to_be_bytes(),
                &1u32.to_be_bytes(),
            ],
        )?;
        let (_viewer, major, minor, _kind) = (
            connection.long()?,
            connection.word()?,
            connection.word()?,
            connection.word()?,
        );
        if major != 2 {
            return Err(connection.error(format!(
                "it speaks version {major}.{minor} of the protocol, or is no relay's port for viewers"
            )));
        }
        Ok(connection)
    }

    pub fn error(&self, problem: impl std::fmt::Display) -> Error {
        ErrorKind::Relay(format!("{}: {problem}", self.name)).into()
    }

    fn lost(&self, error: &io::Error) -> Error {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => self.error("the relay closed the connection"),
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => self.error(format!(
                "the relay did not answer within {} s",
                TIMEOUT.as_secs()
            )),
            _ => self.error(format!("lost the connection to the relay: {error}")),
        }
    }

    fn malformed(&self, what: &str, value: impl std::fmt::Display) -> Error {
        self.error(format!("the relay sent a malformed reply: {what} {value}"))
    }

    fn send(&mut self, command: Command, arguments: &[&[u8]]) -> Result<(), Error> {
        let arguments = arguments.concat();
        let request = [
            &(arguments.len() as u64).to_be_bytes()[..],
            &(command as u32).to_be_bytes(),
            &[0; 4],
            &arguments,
        ]
        .concat();
        self.stream
            .get_mut()
            .write_all(&request)
            .map_err(|error| self.lost(&error))
    }

    fn fill(&mut self, buffer: &mut [u8]) -> Result<(), Error> {
        self.stream
            .read_exact(buffer)
            .map_err(|error| self.lost(&error))
    }

    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let mut bytes = [0; N];
        self.fill(&mut bytes).map(|()| bytes)
    }

    fn word(&mut self) -> Result<u32, Error> {
        self.bytes().map(u32::from_be_bytes)
    }

    fn long(&mut self) -> Result<u64, Error> {
        self.bytes().map(u64::from_be_bytes)
    }

    fn text<const N: usize>(&mut self) -> Result<String, Error> {
        Ok(Text::new(&self.bytes::<N>()?).to_string())
    }

    fn list<T>(
        &mut self,
        mut entry: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        match self.word()? {
            count if count > MAX_ENTRIES => {
                Err(self.malformed("a list of", format_args!("{count} entries")))
            }
            count => (0..count).map(|_| entry(self)).collect(),
        }
    }

    fn streams(&mut self) -> Result<Vec<StreamInfo>, Error> {
        self.list(|relay| {
            let info = StreamInfo {
                id: relay.long()?,
                trace_id: relay.long()?,
                is_metadata: relay.word()? != 0,
            };
            relay.bytes::<{ PATH_BYTES + NAME_BYTES }>().map(|_| info)
        })
    }

    pub fn list_sessions(&mut self) -> Result<Vec<SessionInfo>, Error> {
        self.send(Command::ListSessions, &[])?;
        self.list(|relay| {
            let (id, timer, viewers, _streams) = (
                relay.long()?,
                Duration::from_micros(relay.word()?.into()),
                relay.word()?,
                relay.word()?,
            );
            Ok(SessionInfo {
                id,
                timer,
                viewers,
                host: relay.text::<HOST_NAME_BYTES>()?,
                name: relay.text::<NAME_BYTES>()?,
            })
        })
    }

    pub fn create_viewer(&mut self) -> Result<(), Error> {
        self.send(Command::CreateViewer, &[])?;
        if self.word()? == 1 {
            Ok(())
        } else {
            Err(self.error("the relay refused a new viewer"))
        }
    }

    pub fn attach(
        &mut self,
        session: &SessionInfo,
        from_start: bool,
    ) -> Result<Vec<StreamInfo>, Error> {
        self.send(
            Command::Attach,
            &[
                &session.id.to_be_bytes(),
                &[0; 8],
                &(if from_start { 1u32 } else { 2 }).to_be_bytes(),
            ],
        )?;
        let reason = match self.word()? {
            1 => return self.streams(),
            2 => "another viewer is attached to it",
            3 => "it has just ended",
            4 => "it is not live; create it with `lttng create --live`",
            5 | 6 => "the relay cannot position a viewer in it",
            status => return Err(self.malformed("attach status", status)),
        };
        Err(self.error(format!(
            "cannot attach to the session `{}`: {reason}",
            session.name
        )))
    }

    /// The streams that have appeared. `None` once the session is over.
    pub fn new_streams(&mut self, session: u64) -> Result<Option<Vec<StreamInfo>>, Error> {
        self.send(Command::NewStreams, &[&session.to_be_bytes()])?;
        match self.word()? {
            1 => self.streams().map(Some),
            2 => self.word().map(|_| Some(Vec::new())),
            3 => {
                self.word()?;
                // The relay gives the same answer for a failure, and for a destroyed session that it has forgotten.
                if self
                    .list_sessions()?
                    .iter()
                    .any(|listed| listed.id == session)
                {
                    return Err(self.error(
                        "the relay failed to give the session's new streams; its own log says why",
                    ));
                }
                Ok(None)
            }
            4 => self.word().map(|_| None),
            status => Err(self.malformed("new streams status", status)),
        }
    }

    pub fn next_index(&mut self, stream: u64) -> Result<(Index, Flags), Error> {
        self.send(Command::NextIndex, &[&stream.to_be_bytes()])?;
        let (offset, size, content) = (self.long()?, self.long()?, self.long()?);
        let (_begin, end, _discarded, class) =
            (self.long()?, self.long()?, self.long()?, self.long()?);
        let index = match self.word()? {
            1 if size == 0
                || size % 8 != 0
                || content > size
                || offset.checked_add(size).is_none() =>
            {
                return Err(self.malformed("a packet of", format_args!("{size} bits")));
            }
            1 => Index::Packet {
                offset,
                size: size / 8,
                content: content.div_ceil(8),
            },
            2 => Index::Retry,
            3 | 6 => Index::Closed,
            4 => return Err(self.error(format!("the relay cannot read its stream {stream}"))),
            5 => Index::Inactive { class, cycles: end },
            status => return Err(self.malformed("index status", status)),
        };
        Ok((index, Flags(self.word()?)))
    }

    /// Reads up to the length of `buffer` from a stream's file.
    pub fn data(
        &mut self,
        stream: u64,
        offset: u64,
        buffer: &mut [u8],
    ) -> Result<(Data, Flags), Error> {
        self.send(
            Command::Packet,
            &[
                &stream.to_be_bytes(),
                &offset.to_be_bytes(),
                &(buffer.len() as u32).to_be_bytes(),
            ],
        )?;
        let (status, len, flags) = (self.word()?, self.word()? as usize, Flags(self.word()?));
        let data = match status {
            1 if len == 0 || len > buffer.len() => {
                return Err(self.malformed(
                    "packet data of",
                    format_args!("{len} bytes, for {}", buffer.len()),
                ));
            }
            1 => self.fill(&mut buffer[..len]).map(|()| Data::Bytes(len))?,
            2 => Data::Retry,
            3 if flags.has_new_metadata() || flags.has_new_streams() => Data::Withheld,
            3 => {
                return Err(self.error(format!(
                    "the relay cannot read a packet of its stream {stream}"
                )));
            }
            4 => Data::End,
            status => return Err(self.malformed("packet status", status)),
        };
        Ok((data, flags))
    }

    /// The next bytes of a metadata stream, if there are any, after `known` of them.
    pub fn metadata(&mut self, stream: u64, known: usize) -> Result<Option<Vec<u8>>, Error> {
        self.send(Command::Metadata, &[&stream.to_be_bytes()])?;
        match (self.long()?, self.word()?) {
            (len, 1) if len > MAX_BYTES.saturating_sub(known) as u64 => {
                Err(self.malformed("metadata of", format_args!("{len} bytes")))
            }
            (len, 1) => {
                let mut bytes = vec![0; len as usize];
                self.fill(&mut bytes).map(|()| (len > 0).then_some(bytes))
            }
            // An error only says that the stream is closed, as a process's is when it exits.
            (_, 2) | (0, 3) => Ok(None),
            (_, status) => Err(self.malformed("metadata status", status)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn no_address_is_tried_after_one_has_answered() {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let addresses = listeners
            .each_ref()
            .map(|listener| listener.local_addr().unwrap());
        let [closed, _open, later] = listeners;
        drop(closed);
        assert_eq!(
            connect_to_first(addresses.into_iter())
                .unwrap()
                .peer_addr()
                .unwrap(),
            addresses[1]
        );
        later.set_nonblocking(true).unwrap();
        assert_eq!(
            later.accept().unwrap_err().kind(),
            io::ErrorKind::WouldBlock
        );
    }
}
