//! Requests and replies as bytes. Every number on the wire is big-endian.

use std::fmt::Display;
use std::io::{self, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::time::Duration;

use tsdl_runtime::Text;

use super::Url;
use crate::report::error::{Error, ErrorKind};

/// How long a relay may take to answer.
const TIMEOUT: Duration = Duration::from_secs(30);

/// The version of every command.
const COMMAND_VERSION: u32 = 0;

pub struct Wire {
    stream: BufReader<TcpStream>,
    /// The relay's address, with which errors start.
    name: String,
}

impl Wire {
    pub fn connect(url: &Url) -> Result<Self, Error> {
        let name = url.of_relay().to_string();
        match connect(url) {
            Ok(stream) => Ok(Self {
                stream: BufReader::new(stream),
                name,
            }),
            Err(error) => {
                let message =
                    format!("{name}: cannot connect: {error}; is lttng-relayd running there?");
                Err(ErrorKind::Relay(message).into())
            }
        }
    }

    pub fn error(&self, problem: impl Display) -> Error {
        ErrorKind::Relay(format!("{}: {problem}", self.name)).into()
    }

    pub fn malformed(&self, what: impl Display) -> Error {
        self.error(format!("the relay sent a malformed reply: {what}"))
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

    pub fn send(&mut self, command: u32, arguments: &[&[u8]]) -> Result<(), Error> {
        let arguments = arguments.concat();
        let mut request = Vec::new();
        request.extend((arguments.len() as u64).to_be_bytes());
        request.extend(command.to_be_bytes());
        request.extend(COMMAND_VERSION.to_be_bytes());
        request.extend(arguments);
        let sent = self.stream.get_mut().write_all(&request);
        sent.map_err(|error| self.lost(&error))
    }

    pub fn fill(&mut self, buffer: &mut [u8]) -> Result<(), Error> {
        let received = self.stream.read_exact(buffer);
        received.map_err(|error| self.lost(&error))
    }

    pub fn bytes<const LEN: usize>(&mut self) -> Result<[u8; LEN], Error> {
        let mut bytes = [0; LEN];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Error> {
        self.bytes().map(u32::from_be_bytes)
    }

    pub fn u64(&mut self) -> Result<u64, Error> {
        self.bytes().map(u64::from_be_bytes)
    }

    /// Text that takes `len` bytes, and may be padded with NULs.
    pub fn text(&mut self, len: usize) -> Result<String, Error> {
        let mut bytes = vec![0; len];
        self.fill(&mut bytes)?;
        Ok(Text::new(&bytes).to_string())
    }
}

fn connect(url: &Url) -> io::Result<TcpStream> {
    let stream = connect_to_first((url.relay.as_str(), url.port).to_socket_addrs()?)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.set_write_timeout(Some(TIMEOUT))?;
    Ok(stream)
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
