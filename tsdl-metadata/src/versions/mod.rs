//! A model as text, in its own version of the format or in the other.

mod lower;
mod lttng;
mod paths;
mod renaming;

use std::fmt::{self, Display, Formatter};

use crate::declarations::{Declarations, Stream, Visitor};
use crate::model::{Metadata, Version};
use crate::report::Report;
use crate::{ctf2, tsdl};

impl Display for Metadata {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.version() {
            Version::Ctf1 => tsdl::print(self, f),
            Version::Ctf2 => f.write_str(&ctf2::print(self)),
        }
    }
}

impl Metadata {
    /// The text of CTF 2 that describes the same streams.
    ///
    /// CTF 2 has no sync points, and only a timestamp in a packet's context or an event's header moves its clocks.
    ///
    /// # Errors
    /// If a float is not one of IEEE 754's, as those of CTF 2 are.
    pub fn to_ctf2_text(&self) -> Result<String, Report> {
        match ctf2::odd_float(self) {
            None => Ok(ctf2::print(self)),
            Some(field) => Err(Report::error(
                format!("`{}`: CTF 2 has no such {}", field.name(), field.ty),
                "write CTF 1.8",
            )),
        }
    }

    /// A model of CTF 1.8 whose fields hold the same values as these. Their layout differs where CTF 1.8 lacks a type.
    ///
    /// # Errors
    /// If the new fields are past a limit.
    pub fn to_ctf1(&self) -> Result<Self, Report> {
        let mut declarations = Declarations::from(self);
        if self.version() == Version::Ctf2 {
            visit_scopes(&mut declarations, &mut lttng::KeywordEscaper);
            renaming::rename(&mut declarations);
            visit_scopes(&mut declarations, &mut paths::PathMarker);
            lower::lower(&mut declarations);
        }
        declarations.resolve()
    }
}

/// Calls `visitor` on everything within every scope.
fn visit_scopes(declarations: &mut Declarations, visitor: &mut impl Visitor) {
    let of_streams = declarations.streams.iter_mut().flat_map(Stream::scopes_mut);
    for scope in declarations.packet_header.iter_mut().chain(of_streams) {
        scope.visit_mut(visitor);
    }
}
