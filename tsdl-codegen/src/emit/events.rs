//! The structs of event classes. Classes with the same name and fields share one, even across stream classes.

use std::collections::HashMap;

use proc_macro2::Ident;
use tsdl_metadata::Selection;
use tsdl_metadata::model::{EventClass, Field, Metadata, Role};
use tsdl_metadata::plan::EventEntries;

use super::streams::Stream;
use crate::docs;
use crate::names::Case;
use crate::typed::{Member, Presence, TypedField};
use crate::types::{Naming, Types, Wish};

/// An event class, and where it stands in the trace.
pub struct Class<'m> {
    /// Its index among the classes of all stream classes.
    pub index: u32,
    pub stream_id: u64,
    pub model: &'m EventClass,
}

/// The struct of an event's payload, and the classes that it stands for.
pub struct EventStruct<'m> {
    pub name: Ident,
    /// At least one.
    pub classes: Vec<Class<'m>>,
    /// What is known of where the scopes start, whichever of the classes an event has.
    pub entries: EventEntries,
    pub context: Option<TypedField<'m>>,
    pub payload: TypedField<'m>,
}

impl EventStruct<'_> {
    /// Whether the struct holds all that a writer needs.
    pub fn is_writable(&self) -> bool {
        let may_lack_value = |member: &Member| {
            let is_skipped = matches!(member.presence, Presence::Skipped)
                && member.typed.field.role != Some(Role::Padding);
            is_skipped || member.absence_slot.is_some()
        };
        !self.payload.members().iter().any(may_lack_value)
    }

    /// The event's id in the stream class with `stream_id`, if that has the event.
    pub fn id_in(&self, stream_id: u64) -> Option<u64> {
        let mut classes = self.classes.iter();
        let class = classes.find(|class| class.stream_id == stream_id)?;
        Some(class.model.id)
    }
}

/// Classes that have the same name and fields.
struct Group<'m> {
    classes: Vec<Class<'m>>,
    entries: EventEntries,
}

/// Defines the structs of the events that `selection` chooses.
pub fn define<'m>(
    metadata: &Metadata,
    streams: &[Stream<'m>],
    selection: &Selection,
    types: &mut Types,
) -> Vec<EventStruct<'m>> {
    let groups = group_classes(streams, selection);
    // Events choose their names before any of their fields' types do.
    let wanted: Vec<_> = groups
        .iter()
        .map(|group| group.classes[0].model.name.as_str())
        .collect();
    let names = types.names.claim_all(&wanted, "event");

    let mut events = Vec::new();
    for (Group { classes, entries }, name) in groups.into_iter().zip(names) {
        let class = classes[0].model;
        types.renames.add("event", Case::Type, &class.name, &name);
        let context = class.specific_context.as_ref().map(|context| {
            let naming = Naming::Given {
                name: types.names.claim(&format!("{name} context"), ""),
                doc: docs::doc(&format!(
                    "The specific context of {}.",
                    docs::code(&class.name)
                )),
            };
            types.structure(context, naming, entries.specific_context)
        });
        let mut doc = docs::comment(types.comments.on_event(class));
        doc.extend(docs::doc(&describe(&classes, streams.len() > 1)));
        let naming = Naming::Given {
            name: name.clone(),
            doc,
        };
        let fields = class.payload.as_ref().unwrap_or(Field::empty());
        let wish = |index, member: &Field| {
            if selection.skips(class, member) {
                Wish::Skipped
            } else if selection.is_optional(class, member) {
                Wish::Optional {
                    absence_slot: metadata.absence_slot(index),
                }
            } else {
                Wish::Plain
            }
        };
        let payload = types.structure_with(fields, naming, entries.payload, &wish);
        events.push(EventStruct {
            name,
            classes,
            entries,
            context,
            payload,
        });
    }
    events
}

/// The chosen classes in groups, in the order of each group's first class.
fn group_classes<'m>(streams: &[Stream<'m>], selection: &Selection) -> Vec<Group<'m>> {
    let mut groups = Vec::new();
    let mut positions = HashMap::new();
    for stream in streams {
        for (index, model) in (stream.first_event_index..).zip(&stream.class.events) {
            if !selection.events.chooses(&model.name) {
                continue;
            }
            let entries = stream.plan.entries(model);
            let key = (&model.name, &model.specific_context, &model.payload);
            let position = *positions.entry(key).or_insert(groups.len());
            if position == groups.len() {
                groups.push(Group {
                    classes: Vec::new(),
                    entries,
                });
            }
            let group = &mut groups[position];
            group.classes.push(Class {
                index,
                stream_id: stream.class.id,
                model,
            });
            group.entries = EventEntries {
                specific_context: group.entries.specific_context.or(entries.specific_context),
                payload: group.entries.payload.or(entries.payload),
            };
        }
    }
    groups
}

/// The doc comment of the struct for `classes`.
fn describe(classes: &[Class], has_several_streams: bool) -> String {
    let mut facts = Vec::new();
    for class in classes {
        facts.push(if has_several_streams {
            format!("id {} in stream {}", class.model.id, class.stream_id)
        } else {
            format!("id {}", class.model.id)
        });
    }
    let first = classes[0].model;
    if let Some(level) = first.log_level {
        facts.push(format!("log level {level}"));
    }
    format!(
        "The event {}: {}.",
        docs::code(&first.name),
        facts.join(", ")
    )
}
