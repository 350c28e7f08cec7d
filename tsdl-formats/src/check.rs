//! Reading every event of a trace, to find what is damaged or suspicious.
//!
//! ```
//! use tsdl_formats::{Notice, check, import};
//!
//! let log = b"a-1 [000] 1.5: tick: load=3\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//! let observer = |notice: Notice| panic!("{notice}");
//!
//! assert_eq!(check::events(&trace, &observer), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::fmt;

use tsdl_trace::model::{Field, Scope, Type};
use tsdl_trace::{Class, Event, Message, Packet, Trace, Value};

use crate::dense_map::DenseMap;
use crate::each_stream;
use crate::observer::{Notice, Observer};

/// Looks at every value of `trace`, and gives the number of its events.
///
/// The `observer` is told of damage and losses, and of each kind of [`Notice::Suspicion`] once for a stream.
pub fn events(trace: &Trace, observer: &(dyn Observer + Sync)) -> u64 {
    let checkers = each_stream::fold(trace, observer, |checker: &mut Checker, message| {
        checker.message(message, observer);
    });
    checkers.iter().map(|checker| checker.event_count).sum()
}

/// What is suspicious, though it can be read.
#[derive(Clone, Copy, PartialEq)]
enum Suspicion {
    OutsidePacket,
    PacketBackwards,
    NotUtf8,
    NoLabel,
}

impl fmt::Display for Suspicion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OutsidePacket => "the event's time is outside that of its packet",
            Self::PacketBackwards => "the packet ends before it begins, as after a crash",
            Self::NotUtf8 => "text that is not UTF-8",
            Self::NoLabel => "a value that has no label",
        })
    }
}

#[derive(Default)]
struct Checker {
    event_count: u64,
    reports: Reports,
    /// For each class, the scopes that can hold a suspicious value.
    doubtful_scopes: DenseMap<Vec<Scope>>,
}

impl Checker {
    #[inline]
    fn message(&mut self, message: &Message, observer: &dyn Observer) {
        match message {
            Message::Event(event) => self.event(event, observer),
            Message::PacketBegin(packet, _) => self.packet(packet, observer),
            Message::Loss(loss) => observer.notice(Notice::Loss(loss.clone())),
            _ => {}
        }
    }

    fn packet(&mut self, packet: &Packet, observer: &dyn Observer) {
        if let (Some(begin), Some(end)) = (packet.info().begin, packet.info().end)
            && end < begin
        {
            self.reports.report(
                Suspicion::PacketBackwards,
                packet,
                packet.offset(),
                "",
                observer,
            );
        }
    }

    fn event(&mut self, event: &Event, observer: &dyn Observer) {
        self.event_count += 1;
        let packet = event.packet();
        if is_outside_packet(event) {
            self.reports.report(
                Suspicion::OutsidePacket,
                packet,
                event.offset(),
                "",
                observer,
            );
        }
        let doubtful_scopes = self
            .doubtful_scopes
            .get(event.class_key(), || doubtful_scopes(event.class()));
        for &scope in &*doubtful_scopes {
            for (field, value) in event.scope(scope) {
                if let Some(suspicion) = value.find_within(
                    #[inline(always)]
                    |value| suspect(value),
                ) {
                    self.reports.report(
                        suspicion,
                        packet,
                        event.offset(),
                        format_args!("`{}` of `{}` holds ", field.name(), event.class().name()),
                        observer,
                    );
                }
            }
        }
    }
}

/// For each stream, what has been reported. Once is enough to find it.
#[derive(Default)]
struct Reports(DenseMap<Vec<Suspicion>>);

impl Reports {
    /// Reports the first `suspicion` of its kind in the packet's stream. `preface` stands before its words.
    #[cold]
    fn report(
        &mut self,
        suspicion: Suspicion,
        packet: &Packet,
        offset: u64,
        preface: impl fmt::Display,
        observer: &dyn Observer,
    ) {
        let reported = self.0.get(packet.stream().index(), Vec::new);
        if reported.contains(&suspicion) {
            return;
        }
        reported.push(suspicion);
        observer.notice(Notice::Suspicion(format!(
            "{}: at byte {offset}: {preface}{suspicion} (later cases in this stream are not shown)",
            packet.stream().name()
        )));
    }
}

#[cold]
fn doubtful_scopes(class: Class) -> Vec<Scope> {
    let mut scopes = vec![Scope::CommonContext, Scope::SpecificContext, Scope::Payload];
    scopes.retain(|&scope| class.scope(scope).is_some_and(can_be_suspicious));
    scopes
}

/// A packet that ends before it begins is reported by itself, and says nothing about its events.
#[inline]
fn is_outside_packet(event: &Event) -> bool {
    let info = event.packet().info();
    match (info.begin, info.end, event.cycles()) {
        (Some(begin), Some(end), Some(cycles)) => begin <= end && !(begin..=end).contains(&cycles),
        _ => false,
    }
}

/// Whether [`suspect`] can find anything in a value of `field`.
fn can_be_suspicious(field: &Field) -> bool {
    match &field.ty {
        Type::String | Type::Text(_) | Type::Enumeration(_) => true,
        Type::Array(array) => can_be_suspicious(&array.element),
        Type::Struct(inner) => inner.members.iter().any(can_be_suspicious),
        Type::Variant(variant) => variant
            .choices
            .iter()
            .any(|choice| can_be_suspicious(&choice.field)),
        Type::Integer(_)
        | Type::Boolean(_)
        | Type::BitMap(_)
        | Type::Float(_)
        | Type::WideText(_)
        | Type::Blob(_) => false,
    }
}

#[inline(always)]
fn suspect(value: Value) -> Option<Suspicion> {
    match value {
        Value::Text(text) => {
            let is_valid = text.all_bytes().is_ascii() || text.to_str().is_ok();
            (!is_valid).then_some(Suspicion::NotUtf8)
        }
        Value::Enumeration(enumeration) => (!enumeration.has_label()).then_some(Suspicion::NoLabel),
        Value::Array(_)
        | Value::Struct(_)
        | Value::Variant(_)
        | Value::Optional(_)
        | Value::Unsigned(_)
        | Value::Signed(_)
        | Value::Float(_)
        | Value::Bits(_)
        | Value::Boolean(_)
        | Value::BitMap(_)
        | Value::WideText(_)
        | Value::Blob(_) => None,
    }
}
