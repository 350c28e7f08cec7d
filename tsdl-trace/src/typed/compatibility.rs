//! What a change of metadata does to the traces and the programs that exist already.
//!
//! Each version is bound to the other, by the rules of [`Trace::typed`](crate::Trace::typed).

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

use tsdl_metadata::model::{EventClass, Field, Metadata, Scope, StreamClass, Uuid};
use tsdl_metadata::plan::have_same_layout;
use tsdl_metadata::{Patterns, Report, Selection};

use super::matching::{Need, mismatches};
use crate::report::mismatch::Mismatch;

const OTHER_UUID: &str =
    "packets carry another UUID, so a stream is only read with the metadata of its own version";

const NO_UUID: &str = "packets no longer carry a UUID, so nothing notices the wrong metadata";

/// One difference between two versions of a schema.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SchemaChange {
    /// The name of the event that has changed, unless all events of a stream are concerned.
    pub event: Option<String>,
    /// What has changed, in words.
    pub description: String,
    /// Whether a program that is compiled from the new metadata cannot read all of an old trace.
    pub breaks_old_traces: bool,
    /// Whether a program that was compiled from the old metadata cannot read all of a new trace.
    pub breaks_old_readers: bool,
    /// Whether only one version has some field of the payload.
    pub field_comes_or_goes: bool,
}

impl SchemaChange {
    /// The changes from the `old` metadata to the `new`. Programs take the `optional_fields` as optional.
    ///
    /// A new layout alone breaks nothing if packets tell the versions apart. If they do not, a stream gives wrong values
    /// with the other version's metadata, and that breaks both.
    ///
    /// ```
    /// # use tsdl_metadata::Source;
    /// # use tsdl_trace::SchemaChange;
    /// let version = |fields: &str| {
    ///     let text = format!("trace {{ byte_order = le; }}; event {{ name = boot; fields := struct {{ {fields} }}; }};");
    ///     Source::from_bytes("metadata", text.as_bytes()).parse()
    /// };
    /// let (old, new) = (version("string version;")?, version("string release;")?);
    ///
    /// let changes = SchemaChange::between(&old.metadata, &new.metadata, &[])?;
    /// assert_eq!(changes[1].to_string(), "breaks old traces: `boot`: `release` is new (string)");
    /// # Ok::<(), tsdl_metadata::Report>(())
    /// ```
    ///
    /// # Errors
    /// If a pattern of `optional_fields` matches no `EVENT.FIELD` of either version.
    pub fn between(
        old: &Metadata,
        new: &Metadata,
        optional_fields: &[&str],
    ) -> Result<Vec<Self>, Report> {
        let selection = |patterns: &[&str]| Selection {
            optional_fields: Patterns::new(patterns),
            ..Selection::default()
        };
        for pattern in optional_fields {
            let alone = selection(&[pattern]);
            alone.check(old).or_else(|_| alone.check(new))?;
        }
        let mut changes = binding_changes(old, new, &selection(optional_fields));
        if carried_uuid(old).is_some() && carried_uuid(new).is_none() {
            changes.push(Self {
                breaks_old_readers: true,
                ..Self::new(None, NO_UUID)
            });
        }
        if tells_apart(old, new) {
            // A layout that breaks nothing is only worth a line for an event that has no other.
            let listed: HashSet<_> = changes
                .iter()
                .filter_map(|change| change.event.clone())
                .collect();
            let is_news = |change: &Self| {
                change
                    .event
                    .as_ref()
                    .is_none_or(|name| !listed.contains(name))
            };
            changes.extend(layout_changes(old, new).into_iter().filter(is_news));
            changes.push(Self::new(None, OTHER_UUID));
        } else {
            changes.extend(layout_changes(old, new).into_iter().map(|change| Self {
                breaks_old_traces: true,
                breaks_old_readers: true,
                ..change
            }));
        }
        // Event classes that have one name in several stream classes change alike.
        changes.sort_by(|first, second| first.subject().cmp(&second.subject()));
        changes.dedup();
        Ok(changes)
    }

    /// Whether it breaks old traces or old readers.
    pub fn is_breaking(&self) -> bool {
        self.breaks_old_traces || self.breaks_old_readers
    }

    /// A change that breaks nothing.
    fn new(event: Option<&str>, description: impl Into<String>) -> Self {
        Self {
            event: event.map(str::to_owned),
            description: description.into(),
            breaks_old_traces: false,
            breaks_old_readers: false,
            field_comes_or_goes: false,
        }
    }

    fn subject(&self) -> (&Option<String>, &str) {
        (&self.event, &self.description)
    }
}

impl fmt::Display for SchemaChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.breaks_old_traces, self.breaks_old_readers) {
            (true, true) => "breaks old traces and old readers: ",
            (true, false) => "breaks old traces: ",
            (false, true) => "breaks old readers: ",
            (false, false) => "compatible: ",
        })?;
        if let Some(event) = &self.event {
            write!(f, "`{}`: ", event.escape_debug())?;
        }
        f.write_str(&self.description)
    }
}

fn carried_uuid(metadata: &Metadata) -> Option<Uuid> {
    metadata.packet_uuid().filter(|_| metadata.has_uuid_field())
}

/// Whether each version refuses the packets of the other.
fn tells_apart(old: &Metadata, new: &Metadata) -> bool {
    carried_uuid(old)
        .zip(carried_uuid(new))
        .is_some_and(|(old, new)| old != new)
}

/// An event class, with the stream class that it belongs to.
#[derive(Clone, Copy)]
struct Class<'m> {
    stream: &'m StreamClass,
    event: &'m EventClass,
}

impl<'m> Class<'m> {
    /// The scopes that binding matches.
    fn bound_scopes(self) -> [(Scope, &'m Field); 3] {
        let scopes = [
            (Scope::CommonContext, &self.stream.common_context),
            (Scope::SpecificContext, &self.event.specific_context),
            (Scope::Payload, &self.event.payload),
        ];
        scopes.map(|(scope, field)| (scope, field.as_ref().unwrap_or(Field::empty())))
    }
}

fn classes_by_name(metadata: &Metadata) -> HashMap<&str, Vec<Class<'_>>> {
    let mut classes = HashMap::<_, Vec<_>>::new();
    for stream in &metadata.streams {
        for event in &stream.events {
            let namesakes = classes.entry(event.name.as_str()).or_default();
            namesakes.push(Class { stream, event });
        }
    }
    classes
}

/// The changes that programs notice when each trace is read with its own metadata.
fn binding_changes(old: &Metadata, new: &Metadata, selection: &Selection) -> Vec<SchemaChange> {
    let old_classes = classes_by_name(old);
    let new_classes = classes_by_name(new);
    let mut changes = Vec::new();
    for (name, old) in &old_classes {
        match new_classes.get(name) {
            Some(new) => changes.extend(field_changes(old, new, selection)),
            None => changes.push(SchemaChange {
                breaks_old_traces: true,
                breaks_old_readers: true,
                ..SchemaChange::new(Some(name), "the event is gone")
            }),
        }
    }
    for name in new_classes.keys() {
        if !old_classes.contains_key(name) {
            changes.push(SchemaChange::new(Some(name), "the event is new"));
        }
    }
    changes
}

/// The changes to the fields of the classes that have one name.
fn field_changes(old: &[Class], new: &[Class], selection: &Selection) -> Vec<SchemaChange> {
    // A field that fails to bind in both directions is one change.
    let mut changes = BTreeMap::new();
    for (scope, mismatch) in failures(old, new, selection) {
        let (old_type, new_type) = (Some(&mismatch.compiled), mismatch.recorded.as_ref());
        let change = field_change(scope, &mismatch, old_type, new_type);
        let known = changes.entry((scope, mismatch.field)).or_insert(change);
        known.breaks_old_readers = true;
    }
    for (scope, mismatch) in failures(new, old, selection) {
        let (old_type, new_type) = (mismatch.recorded.as_ref(), Some(&mismatch.compiled));
        let change = field_change(scope, &mismatch, old_type, new_type);
        let known = changes.entry((scope, mismatch.field)).or_insert(change);
        known.breaks_old_traces = true;
    }
    changes.into_values().collect()
}

/// Why a program that has the `compiled` classes cannot read each of the `recorded` ones as its closest namesake.
fn failures(
    compiled: &[Class],
    recorded: &[Class],
    selection: &Selection,
) -> Vec<(Scope, Mismatch)> {
    let of_pair = |compiled: Class, recorded: Class| {
        let mut found = Vec::new();
        let pairs = compiled
            .bound_scopes()
            .into_iter()
            .zip(recorded.bound_scopes());
        for ((scope, ours), (_, theirs)) in pairs {
            let need = |member: &Field| match scope {
                Scope::Payload => Need::of(member, compiled.event, selection),
                _ => Need::Required,
            };
            let of_scope = mismatches(&compiled.event.name, ours, theirs, &need);
            found.extend(of_scope.into_iter().map(|mismatch| (scope, mismatch)));
        }
        found
    };
    let closest = |&recorded: &Class| {
        let attempts = compiled.iter().map(|&compiled| of_pair(compiled, recorded));
        attempts.min_by_key(Vec::len)
    };
    recorded.iter().filter_map(closest).flatten().collect()
}

/// The change to the field of `mismatch`, with its type in each version that has it.
fn field_change(
    scope: Scope,
    mismatch: &Mismatch,
    old_type: Option<&String>,
    new_type: Option<&String>,
) -> SchemaChange {
    let field = mismatch.field.escape_debug();
    let field = match scope {
        Scope::Payload => format!("`{field}`"),
        _ => format!("`{field}` in `{}`", scope.path()),
    };
    let description = match (old_type, new_type) {
        (Some(old), Some(new)) => format!("{field} was {old}, and is now {new}"),
        (Some(old), None) => format!("{field} is gone ({old})"),
        (None, _) => format!("{field} is new ({})", mismatch.compiled),
    };
    let event = (scope != Scope::CommonContext).then_some(mismatch.event.as_str());
    SchemaChange {
        field_comes_or_goes: scope == Scope::Payload && mismatch.recorded.is_none(),
        ..SchemaChange::new(event, description)
    }
}

/// The changes that give a stream other values or times when it is read with the other version's metadata.
fn layout_changes(old: &Metadata, new: &Metadata) -> Vec<SchemaChange> {
    let mut changes = Vec::from_iter(new_layout(
        None,
        Scope::PacketHeader,
        [&old.packet_header, &new.packet_header],
    ));
    for old_stream in &old.streams {
        let is_successor =
            |stream: &&StreamClass| stream.id == old_stream.id || !new.has_stream_ids();
        let Some(new_stream) = new.streams.iter().find(is_successor) else {
            continue;
        };
        if let (Some(before), Some(now)) = (frequency(old, old_stream), frequency(new, new_stream))
            && before != now
        {
            let description = format!("the clock ran at {before} Hz, and now runs at {now} Hz");
            changes.push(SchemaChange::new(None, description));
        }
        changes.extend(stream_layout_changes([old_stream, new_stream]));
    }
    changes
}

fn frequency(metadata: &Metadata, stream: &StreamClass) -> Option<u64> {
    Some(metadata.clocks[stream.clock?].timebase.frequency())
}

fn stream_layout_changes(versions: [&StreamClass; 2]) -> Vec<SchemaChange> {
    let mut changes = Vec::new();
    for (scope, fields) in [
        (
            Scope::PacketContext,
            versions.map(|stream| &stream.packet_context),
        ),
        (Scope::Header, versions.map(|stream| &stream.header)),
        (
            Scope::CommonContext,
            versions.map(|stream| &stream.common_context),
        ),
    ] {
        changes.extend(new_layout(None, scope, fields));
    }

    let [old, new] = versions;
    let new_by_id: HashMap<_, _> = new.events.iter().map(|event| (event.id, event)).collect();
    let new_ids: HashMap<_, _> = new
        .events
        .iter()
        .map(|event| (&event.name, event.id))
        .collect();
    for old_event in &old.events {
        let name = Some(old_event.name.as_str());
        let Some(new_event) = new_by_id.get(&old_event.id) else {
            if let Some(id) = new_ids.get(&old_event.name) {
                let description = format!("its id was {}, and is now {id}", old_event.id);
                changes.push(SchemaChange::new(name, description));
            }
            continue;
        };
        if new_event.name != old_event.name {
            let successor = new_event.name.escape_debug();
            let description = format!("its id {} now stands for `{successor}`", old_event.id);
            changes.push(SchemaChange::new(name, description));
            continue;
        }
        let contexts = [&old_event.specific_context, &new_event.specific_context];
        changes.extend(new_layout(name, Scope::SpecificContext, contexts));
        let payloads = [&old_event.payload, &new_event.payload];
        changes.extend(new_layout(name, Scope::Payload, payloads));
    }
    changes
}

/// The change to `scope`, if its old and new `versions` put different fields in the same bits.
fn new_layout(
    event: Option<&str>,
    scope: Scope,
    versions: [&Option<Field>; 2],
) -> Option<SchemaChange> {
    let [old, new] = versions.map(|field| field.as_ref().unwrap_or(Field::empty()));
    let description = format!("`{}` has another layout", scope.path());
    (!have_same_layout(old, new)).then(|| SchemaChange::new(event, description))
}
