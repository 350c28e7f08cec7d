//! The address of a relay, and of one of its sessions.

use std::fmt;
use std::str::FromStr;

use crate::report::error::{Error, ErrorKind};

/// The port on which a relay listens for viewers, unless told otherwise.
const DEFAULT_PORT: u16 = 5344;

/// `net://RELAY[:PORT]`, and for a session `/host/HOST/SESSION` after that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Url {
    /// The name or address of the relay.
    pub relay: String,
    /// Its port for viewers.
    pub port: u16,
    /// The name of the traced host, and of the session.
    pub session: Option<(String, String)>,
}

fn parse(text: &str) -> Option<Url> {
    let rest = ["net://", "net4://", "net6://"]
        .iter()
        .find_map(|scheme| text.strip_prefix(scheme))?;
    let (address, path) = rest.split_once('/').unwrap_or((rest, ""));
    let (relay, port) = match address.rsplit_once(':').filter(|_| !address.ends_with(']')) {
        Some((relay, port)) => (relay, port.parse().ok()?),
        None => (address, DEFAULT_PORT),
    };
    let session = match path
        .trim_end_matches('/')
        .splitn(3, '/')
        .collect::<Vec<_>>()[..]
    {
        [""] => None,
        ["host", host, session] => Some((host.to_owned(), session.to_owned())),
        _ => return None,
    };
    (!relay.is_empty()).then(|| Url {
        relay: relay.trim_matches(['[', ']']).to_owned(),
        port,
        session,
    })
}

impl Url {
    /// The ways to write it: with its port and, if that is the default, without.
    pub(super) fn spellings(&self) -> [String; 2] {
        let full = self.to_string();
        [full.replacen(&format!(":{DEFAULT_PORT}/"), "/", 1), full]
    }
}

impl FromStr for Url {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text).ok_or_else(|| {
            ErrorKind::Relay(format!(
                "{text}: expected net://RELAY[:PORT]/host/HOST/SESSION"
            ))
            .into()
        })
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.relay.contains(':') {
            write!(f, "net://[{}]:{}", self.relay, self.port)?
        } else {
            write!(f, "net://{}:{}", self.relay, self.port)?
        }
        self.session
            .iter()
            .try_for_each(|(host, session)| write!(f, "/host/{host}/{session}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ports_and_sessions_are_optional() {
        assert_eq!(
            parse("net://relay").unwrap().to_string(),
            "net://relay:5344"
        );
        assert_eq!(
            parse("net://[::1]/host/a/b").unwrap().to_string(),
            "net://[::1]:5344/host/a/b"
        );
        assert_eq!(
            parse("net4://relay:9/host/a/b/").unwrap().to_string(),
            "net://relay:9/host/a/b"
        );
        assert!(
            ["net://", "net://relay:x", "net://relay/a/b", "tcp://relay"]
                .iter()
                .all(|text| parse(text).is_none())
        );
    }
}
