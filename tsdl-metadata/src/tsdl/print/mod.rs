//! The model as CTF 1.8 text, with none of the departures that this crate accepts and other tools refuse.
//!
//! Parsing the text gives an equal model, but for the names of types and the structs that no scope uses. CTF 1.8 knows
//! roles only by their standard names, and a name must be a word: a model that a program has built may differ in those.

mod aliases;
mod clocks;
mod literals;
mod types;

use std::fmt::{self, Display, Formatter, Write};

use super::names::{as_word, key_in_block};
use crate::model::{Callsite, EnvValue, EventClass, Field, Metadata, Scope, StreamClass};
use aliases::Aliases;
use literals::{order_name, quote};
use types::TypePrinter;

/// Writes `metadata`, which is of CTF 1.8.
pub fn print(metadata: &Metadata, f: &mut Formatter<'_>) -> fmt::Result {
    // The aliases come first in the text, but are only known once the blocks have been printed.
    let mut printer = BlockPrinter {
        metadata,
        aliases: Aliases::new(metadata),
        text: String::new(),
    };
    printer.blocks()?;
    f.write_str("/* CTF 1.8 */\n\n")?;
    for clock in &metadata.clocks {
        clocks::write_clock(f, metadata, clock)?;
    }
    write!(f, "{}{}", printer.aliases.declarations(), printer.text)
}

impl Metadata {
    /// The CTF 1.8 block of `event` alone, which uses no alias. It can be appended to the text of the other classes.
    pub fn event_block(&self, stream: &StreamClass, event: &EventClass) -> String {
        let mut printer = BlockPrinter {
            metadata: self,
            aliases: Aliases::none(self),
            text: String::new(),
        };
        let stream_id = self.has_stream_ids().then_some(stream.id);
        // Writing to a string cannot fail.
        printer.event(event, stream_id).ok();
        printer.text
    }
}

struct BlockPrinter<'m> {
    metadata: &'m Metadata,
    aliases: Aliases<'m>,
    text: String,
}

impl BlockPrinter<'_> {
    fn blocks(&mut self) -> fmt::Result {
        let metadata = self.metadata;
        self.trace()?;
        self.environment()?;
        for stream in &metadata.streams {
            // Other tools refuse the id of a stream class that packets do not carry.
            let id = metadata.has_stream_ids().then_some(stream.id);
            self.stream(stream, id)?;
            for event in &stream.events {
                self.event(event, id)?;
            }
        }
        for callsite in &metadata.callsites {
            self.callsite(callsite)?;
        }
        Ok(())
    }

    fn open(&mut self, keyword: &str) -> fmt::Result {
        writeln!(self.text, "\n{keyword} {{")
    }

    fn attribute(&mut self, name: &str, value: impl Display) -> fmt::Result {
        writeln!(self.text, "\t{name} = {value};")
    }

    fn scope(&mut self, scope: Scope, field: &Option<Field>) -> fmt::Result {
        let Some(field) = field else {
            return Ok(());
        };
        write!(self.text, "\t{} := ", key_in_block(scope))?;
        let mut printer = TypePrinter {
            metadata: self.metadata,
            scope,
            aliases: &mut self.aliases,
            text: &mut self.text,
        };
        printer.specifier(field, 1)?;
        self.text.write_str(";\n")
    }

    fn close(&mut self) -> fmt::Result {
        self.text.write_str("};\n")
    }

    fn trace(&mut self) -> fmt::Result {
        let metadata = self.metadata;
        self.open("trace")?;
        self.attribute("major", 1)?;
        self.attribute("minor", 8)?;
        self.attribute("byte_order", order_name(metadata.byte_order))?;
        if let Some(uuid) = metadata.uuid {
            self.attribute("uuid", quote(&uuid.to_string()))?;
        }
        self.scope(Scope::PacketHeader, &metadata.packet_header)?;
        self.close()
    }

    fn environment(&mut self) -> fmt::Result {
        let entries = &self.metadata.environment;
        if entries.is_empty() {
            return Ok(());
        }
        self.open("env")?;
        for (name, value) in entries {
            let name = name.split('.').map(as_word).collect::<Vec<_>>().join(".");
            match value {
                EnvValue::Integer(number) => self.attribute(&name, number)?,
                EnvValue::Text(text) => self.attribute(&name, quote(text))?,
            }
        }
        self.close()
    }

    fn stream(&mut self, stream: &StreamClass, id: Option<u64>) -> fmt::Result {
        self.open("stream")?;
        if let Some(id) = id {
            self.attribute("id", id)?;
        }
        self.scope(Scope::PacketContext, &stream.packet_context)?;
        self.scope(Scope::Header, &stream.header)?;
        self.scope(Scope::CommonContext, &stream.common_context)?;
        self.close()
    }

    fn event(&mut self, event: &EventClass, stream_id: Option<u64>) -> fmt::Result {
        self.open("event")?;
        self.attribute("name", quote(&event.name))?;
        self.attribute("id", event.id)?;
        if let Some(id) = stream_id {
            self.attribute("stream_id", id)?;
        }
        if let Some(level) = event.log_level {
            self.attribute("loglevel", level)?;
        }
        if let Some(uri) = &event.emf_uri {
            self.attribute("model.emf.uri", quote(uri))?;
        }
        self.scope(Scope::SpecificContext, &event.specific_context)?;
        self.scope(Scope::Payload, &event.payload)?;
        self.close()
    }

    fn callsite(&mut self, callsite: &Callsite) -> fmt::Result {
        self.open("callsite")?;
        self.attribute("name", quote(&callsite.name))?;
        self.attribute("func", quote(&callsite.function))?;
        self.attribute("file", quote(&callsite.file))?;
        self.attribute("line", callsite.line)?;
        self.attribute("ip", format_args!("{:#x}", callsite.address))?;
        self.close()
    }
}
