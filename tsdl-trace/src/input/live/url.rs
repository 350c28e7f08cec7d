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
    /// The relay's port for viewers.
    pub port: u16,
    /// The name of the traced host, and of the session.
    pub session: Option<(String, String)>,
}

fn parse(text: &str) -> Option<Url> {
    let rest = ["net://", "net4://", "net6://"]
        .iter()
        .find_map(|scheme| text.strip_prefix(scheme))?;
    let (address, path) = rest.split_once('/').unwrap_or((rest, ""));
    // An IPv6 address has colons of its own, within brackets.
    let (relay, port) = match address.rsplit_once(':') {
        Some((relay, port)) if !address.ends_with(']') => (relay, port.parse().ok()?),
        Some(_) | None => (address, DEFAULT_PORT),
    };
    let relay = relay.trim_matches(['[', ']']);
    if relay.is_empty() {
        return None;
    }
    let session = match path.trim_end_matches('/') {
        "" => None,
        path => {
            let (host, name) = path.strip_prefix("host/")?.split_once('/')?;
            Some((host.to_owned(), name.to_owned()))
        }
    };
    Some(Url {
        relay: relay.to_owned(),
        port,
        session,
    })
}

impl Url {
    /// The address of the relay alone.
    pub(super) fn of_relay(&self) -> Self {
        Self {
            session: None,
            ..self.clone()
        }
    }

    /// The ways to write the address: with its port and, if that is the default, without.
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
            write!(f, "net://[{}]:{}", self.relay, self.port)?;
        } else {
            write!(f, "net://{}:{}", self.relay, self.port)?;
        }
        if let Some((host, session)) = &self.session {
            write!(f, "/host/{host}/{session}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ports_and_sessions_are_optional() {
        for (text, in_full) in [
            ("net://relay", "net://relay:5344"),
            ("net://[::1]/host/a/b", "net://[::1]:5344/host/a/b"),
            ("net6://[::1]:9/", "net://[::1]:9"),
            ("net4://relay:9/host/a/b/", "net://relay:9/host/a/b"),
        ] {
            assert_eq!(parse(text).unwrap().to_string(), in_full);
        }
    }

    #[test]
    fn what_names_no_relay_or_half_a_session_is_refused() {
        for text in [
            "net://",
            "net://[]",
            "net://relay:x",
            "net://relay:65536",
            "net://relay/a/b",
            "net://relay/host/a/",
            "tcp://relay",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn only_the_default_port_may_be_left_out() {
        let spellings = |text| parse(text).unwrap().spellings();
        let usual = ["net://r/host/a/b", "net://r:5344/host/a/b"];
        assert_eq!(spellings("net://r/host/a/b"), usual);
        assert_eq!(spellings("net://r:9/host/a/b"), ["net://r:9/host/a/b"; 2]);
    }
}
