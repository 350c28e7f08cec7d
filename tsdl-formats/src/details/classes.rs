//! Clock, stream and event classes.

use std::fmt::Display;

use tsdl_trace::model::{
    Annotations, ClockClass, EventClass, Identity, Metadata, Role, Scope, StreamClass, Version,
};

use super::annotations::{title, write_attributes};
use super::field_classes::Scopes;
use super::numbers::Grouped;
use crate::render::TextBuffer;
use crate::wording::{harmless, harmless_name};

/// The names of LTTng's log levels, by number.
const LOG_LEVELS: [&str; 15] = [
    "Emergency",
    "Alert",
    "Critical",
    "Error",
    "Warning",
    "Notice",
    "Info",
    "Debug (system)",
    "Debug (program)",
    "Debug (process)",
    "Debug (module)",
    "Debug (unit)",
    "Debug (function)",
    "Debug (line)",
    "Debug",
];

/// A writer of lines that are all indented alike.
struct Block<'b> {
    indent: usize,
    buffer: &'b mut TextBuffer,
}

impl Block<'_> {
    /// Writes `title`, and gives the block below it.
    fn section(&mut self, title: impl Display) -> Block<'_> {
        let indent = self.indent;
        self.buffer
            .display(format_args!("{:indent$}{title}:\n", ""));
        Block {
            indent: indent + 2,
            buffer: self.buffer,
        }
    }

    fn property(&mut self, name: impl Display, value: impl Display) {
        let indent = self.indent;
        self.buffer
            .display(format_args!("{:indent$}{name}: {value}\n", ""));
    }

    fn number(&mut self, name: &str, value: impl Into<i128>) {
        self.property(name, Grouped(value.into()));
    }

    fn flag(&mut self, name: impl Display, value: bool) {
        self.property(name, if value { "Yes" } else { "No" });
    }

    /// Writes those parts of an identity that it has.
    fn identity(&mut self, identity: &Identity) {
        for (name, part) in [
            ("Namespace", &identity.namespace),
            ("Name", &identity.name),
            ("UID", &identity.uid),
        ] {
            if let Some(part) = part {
                self.property(name, harmless_name(part));
            }
        }
    }

    fn attributes(&mut self, annotations: &Annotations) {
        write_attributes(&annotations.attributes, self.indent, self.buffer);
    }

    fn scope(&mut self, title: &str, scopes: &Scopes, scope: Scope) {
        scopes.write(scope, title, self.indent, self.buffer);
    }
}

/// Appends the properties of a clock class.
pub fn clock(metadata: &Metadata, clock: &ClockClass, indent: usize, buffer: &mut TextBuffer) {
    let mut block = Block { indent, buffer };
    match metadata.version() {
        Version::Ctf1 => block.property("Name", harmless_name(&clock.name)),
        Version::Ctf2 => block.identity(&clock.annotations.identity),
    }
    block.attributes(&clock.annotations);
    if let Some(description) = &clock.description
        && !description.is_empty()
    {
        block.property("Description", harmless(description));
    }
    block.number("Frequency (Hz)", clock.timebase.frequency());
    if !clock.has_unknown_precision {
        block.number("Precision (cycles)", clock.precision);
    }
    if let Some(accuracy) = clock.accuracy {
        block.number("Accuracy (cycles)", accuracy);
    }
    match metadata.version() {
        Version::Ctf1 => origin_in_ctf1(metadata, clock, &mut block),
        Version::Ctf2 => origin_in_ctf2(clock, &mut block),
    }
}

fn origin_in_ctf2(clock: &ClockClass, block: &mut Block) {
    let (offset_seconds, offset_cycles) = clock.timebase.offset();
    block.number("Offset from origin (s)", offset_seconds);
    block.number("Offset from origin (cycles)", offset_cycles);
    if clock.absolute {
        block.property("Origin", "Unix epoch");
    } else if let Some(origin) = &clock.origin {
        block.section("Origin").identity(origin);
    }
}

fn origin_in_ctf1(metadata: &Metadata, clock: &ClockClass, block: &mut Block) {
    let (offset_seconds, offset_cycles) = clock.timebase.offset();
    block.number("Offset (s)", offset_seconds);
    block.number("Offset (cycles)", offset_cycles);
    block.flag("Origin is Unix epoch", metadata.counts_from_epoch(clock));
    if let Some(uuid) = &clock.uuid {
        block.property("UUID", uuid);
    }
}

/// Appends a stream class with all its event classes.
pub fn stream(metadata: &Metadata, stream: &StreamClass, indent: usize, buffer: &mut TextBuffer) {
    let has = |role| {
        let context = stream.packet_context.as_ref();
        context.is_some_and(|context| context.holds_role(role))
    };
    let mut outer = Block { indent, buffer };
    let identity = &stream.annotations.identity;
    let mut block = outer.section(title(
        "Stream class",
        identity.name.as_deref(),
        identity,
        Some(stream.id),
    ));
    block.attributes(&stream.annotations);
    block.flag("Supports packets", true);
    block.flag(
        "Packets have beginning default clock snapshot",
        has(Role::Begin),
    );
    block.flag("Packets have end default clock snapshot", has(Role::End));
    for (counter, things) in [(Role::Discarded, "events"), (Role::Sequence, "packets")] {
        block.flag(format_args!("Supports discarded {things}"), has(counter));
        if has(counter) {
            block.flag(
                format_args!("Discarded {things} have default clock snapshots"),
                has(Role::Begin) && has(Role::End),
            );
        }
    }
    if let Some(index) = stream.clock {
        let Block { indent, buffer } = block.section("Default clock class");
        clock(metadata, &metadata.clocks[index], indent, buffer);
    }

    let scopes = Scopes::new(metadata, stream, None);
    block.scope("Packet context field class", &scopes, Scope::PacketContext);
    block.scope(
        "Event common context field class",
        &scopes,
        Scope::CommonContext,
    );

    let mut classes: Vec<_> = stream.events.iter().collect();
    classes.sort_by_key(|class| class.id);
    for class in classes {
        event(metadata, stream, class, block.indent, block.buffer);
    }
}

/// Appends an event class.
pub fn event(
    metadata: &Metadata,
    stream: &StreamClass,
    event: &EventClass,
    indent: usize,
    buffer: &mut TextBuffer,
) {
    let name = event_name(metadata, event);
    let identity = &event.annotations.identity;
    let mut outer = Block { indent, buffer };
    let mut block = outer.section(title("Event class", name, identity, Some(event.id)));
    block.attributes(&event.annotations);
    if let Some(level) = log_level_name(event) {
        block.property("Log level", level);
    }
    if let Some(uri) = &event.emf_uri {
        block.property("EMF URI", harmless(uri));
    }
    let scopes = Scopes::new(metadata, stream, Some(event));
    block.scope(
        "Specific context field class",
        &scopes,
        Scope::SpecificContext,
    );
    block.scope("Payload field class", &scopes, Scope::Payload);
}

/// The name of an event class, which in CTF 2 need not have one.
pub fn event_name<'m>(metadata: &Metadata, event: &'m EventClass) -> Option<&'m str> {
    let is_unnamed = metadata.version() == Version::Ctf2
        && event.name.is_empty()
        && event.annotations.identity.name.is_none();
    (!is_unnamed).then_some(&event.name)
}

fn log_level_name(event: &EventClass) -> Option<&'static str> {
    let level = usize::try_from(event.log_level?).ok()?;
    LOG_LEVELS.get(level).copied()
}
