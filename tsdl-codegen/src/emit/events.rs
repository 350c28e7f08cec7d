//! The structs of event classes.

use std::collections::HashMap;

use proc_macro2::Ident;
use tsdl_metadata::Selection;
use tsdl_metadata::model::{EventClass, Field, Role};
use tsdl_metadata::plan::EventEntries;

use super::streams::Stream;
use crate::docs;
use crate::types::{Member, Naming, Presence, Types, Value};

/// An event class among all those of the trace.
pub struct Class<'m> {
    pub index: u32,
    pub stream_id: u64,
    pub class: &'m EventClass,
}

/// The classes that have the same name and fields, and their one struct.
pub struct Event<'m> {
    pub name: Ident,
    pub classes: Vec<Class<'m>>,
    /// What holds for all of them.
    pub entries: EventEntries,
    pub context: Option<Value<'m>>,
    pub payload: Value<'m>,
}

pub struct Events<'m>(pub Vec<Event<'m>>);

impl<'m> Events<'m> {
    pub fn new(streams: &[Stream<'m>], selection: &Selection, types: &mut Types) -> Self {
        let (mut groups, mut indices) = (Vec::<(Vec<Class>, EventEntries)>::new(), HashMap::new());
        let classes = streams
            .iter()
            .flat_map(|stream| stream.class.events.iter().map(move |class| (stream, class)));
        for (index, (stream, class)) in (0..)
            .zip(classes)
            .filter(|(_, (_, class))| selection.events.chooses(&class.name))
        {
            let entries = stream.plan.entries(class);
            let group = *indices
                .entry((&class.name, &class.specific_context, &class.payload))
                .or_insert(groups.len());
            groups.extend((group == groups.len()).then(|| (Vec::new(), entries)));
            let (classes, common) = &mut groups[group];
            classes.push(Class {
                index,
                stream_id: stream.class.id,
                class,
            });
            *common = EventEntries {
                specific_context: common.specific_context.or(entries.specific_context),
                payload: common.payload.or(entries.payload),
            };
        }
        // Events choose their names before any of their fields' types do.
        let names = types.names.claim_all(
            &groups
                .iter()
                .map(|(classes, _)| classes[0].class.name.as_str())
                .collect::<Vec<_>>(),
            "event",
        );
        let events = groups
            .into_iter()
            .zip(names)
            .map(|((classes, entries), name)| {
                let class = classes[0].class;
                let context = class.specific_context.as_ref().map(|context| {
                    let doc = format!("The specific context of {}.", docs::code(&class.name));
                    let naming =
                        Naming::Given(types.names.claim(&format!("{name} context"), ""), &doc);
                    types.structure(context, naming, entries.specific_context, &|_| false)
                });
                let doc = describe(&classes, streams.len() > 1);
                let (payload, naming) = (
                    class.payload.as_ref().unwrap_or(Field::empty()),
                    Naming::Given(name.clone(), &doc),
                );
                let payload = types.structure(payload, naming, entries.payload, &|member| {
                    selection.skips(class, member)
                });
                Event {
                    name,
                    classes,
                    entries,
                    context,
                    payload,
                }
            });
        Self(events.collect())
    }
}

impl Event<'_> {
    /// Whether the struct holds all that a writer needs.
    pub fn is_writable(&self) -> bool {
        let is_lost = |member: &Member| {
            matches!(member.presence, Presence::Skipped)
                && member.value.field.role != Some(Role::Padding)
        };
        !self.payload.members().iter().any(is_lost)
    }
}

fn describe(classes: &[Class], has_several_streams: bool) -> String {
    let ids = classes.iter().map(
        |Class {
             stream_id, class, ..
         }| {
            if has_several_streams {
                format!("id {} in stream {stream_id}", class.id)
            } else {
                format!("id {}", class.id)
            }
        },
    );
    let level = classes[0]
        .class
        .log_level
        .map(|level| format!("log level {level}"));
    format!(
        "The event {}: {}.",
        docs::code(&classes[0].class.name),
        ids.chain(level).collect::<Vec<_>>().join(", ")
    )
}
