//! Clock blocks, with the draft dialect's sync points and frequency updates.

use tsdl_runtime::internal::NANOSECONDS;

use super::attributes::Attributes;
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::limits::MAX_CLOCKS;
use crate::model::{ClockClass, EventField, Field, Metadata, SyncMap, Timebase};
use crate::suggest;
use crate::syntax::tree::{Block, Entry, Expression, Value};

/// The clocks, and what they say about events that are still to be declared.
pub struct Clocks<'t, 's> {
    pub classes: Vec<ClockClass>,
    attributes: Vec<(Span, Attributes<'t, 's>)>,
}

/// The index of the clock `name`, which is written at `span`.
pub fn find(clocks: &[ClockClass], name: &str, span: Span) -> Result<usize, Diagnostic> {
    clocks
        .iter()
        .position(|clock| clock.name == name)
        .ok_or_else(|| {
            let otherwise = format!("declare it: `clock {{ name = {name}; freq = 1000000000; }};`");
            let help = suggest::help(
                name,
                clocks.iter().map(|clock| clock.name.as_str()),
                &otherwise,
            );
            Diagnostic::error(format!("unknown clock `{name}`"))
                .at(span)
                .help(help)
        })
}

pub fn declare<'t, 's>(
    blocks: impl Iterator<Item = &'t Block<'s>>,
    diagnostics: &mut Diagnostics,
) -> Clocks<'t, 's> {
    let mut clocks = Clocks {
        classes: Vec::new(),
        attributes: Vec::new(),
    };
    for block in blocks {
        let keyword = block.keyword.span;
        let known = [
            "name",
            "uuid",
            "description",
            "freq",
            "precision",
            "offset_s",
            "offset",
            "absolute",
            "sync_points",
        ];
        let attributes = Attributes::new("clock", &block.entries, &known, &[], diagnostics);
        let Some(class) = clock(keyword, &attributes, diagnostics) else {
            continue;
        };
        if let Some(first) = clocks
            .classes
            .iter()
            .position(|other| other.name == class.name)
        {
            let error = Diagnostic::repeated(
                format!("two clocks are called `{}`", class.name),
                keyword,
                clocks.attributes[first].0,
            );
            diagnostics.push(error.help("rename one"));
        } else if clocks.classes.len() == MAX_CLOCKS {
            diagnostics.push(
                Diagnostic::error(format!("there are more than {MAX_CLOCKS} clocks"))
                    .at(keyword)
                    .help("split the trace"),
            );
        } else {
            clocks.classes.push(class);
            clocks.attributes.push((keyword, attributes));
        }
    }
    clocks
}

fn clock(
    keyword: Span,
    attributes: &Attributes,
    diagnostics: &mut Diagnostics,
) -> Option<ClockClass> {
    let frequency = attributes.get("freq", diagnostics, |freq| {
        group(freq).map_or_else(|_| freq.within(1..=u64::MAX), |_| Ok(NANOSECONDS))
    });
    let seconds = attributes
        .get("offset_s", diagnostics, Expression::signed)
        .unwrap_or(0);
    let timebase = |cycles| Timebase::new(frequency.unwrap_or(NANOSECONDS), seconds, cycles);
    let with_offset = attributes.get("offset", diagnostics, |offset| {
        let timebase = timebase(offset.number()?);
        let error = || {
            Diagnostic::error("the offset is more than 2^63 seconds")
                .at(offset.span)
                .help("`offset` counts cycles")
        };
        i64::try_from(timebase.offset().0)
            .map(|_| timebase)
            .map_err(|_| error())
    });
    Some(ClockClass {
        uuid: attributes.get("uuid", diagnostics, Expression::uuid),
        description: attributes.get("description", diagnostics, Expression::text),
        timebase: with_offset.unwrap_or_else(|| timebase(0)),
        precision: attributes
            .get("precision", diagnostics, Expression::unsigned)
            .unwrap_or(0),
        absolute: attributes
            .get("absolute", diagnostics, Expression::boolean)
            .unwrap_or(false),
        ..ClockClass::new(attributes.require(
            (keyword, "name", "monotonic"),
            diagnostics,
            Expression::text,
        )?)
    })
}

fn group<'t, 's>(expression: &'t Expression<'s>) -> Result<&'t [Entry<'s>], Diagnostic> {
    match &expression.value {
        Value::Group(entries) => Ok(entries),
        _ => Err(Diagnostic::error("expected `{ ... }`")
            .at(expression.span)
            .help(MAP_FORM)),
    }
}

const MAP_FORM: &str = "write `sync_points = { map { parent.clock = NAME; parent.value = event.NAME.FIELD; value = event.NAME.FIELD; }; };`";

impl Clocks<'_, '_> {
    /// Resolves the sync points and frequency updates of `metadata`'s clocks.
    pub fn link(&self, metadata: &mut Metadata, diagnostics: &mut Diagnostics) {
        for (index, (_, attributes)) in self.attributes.iter().enumerate() {
            if let Some((entries, span)) = attributes
                .find("freq")
                .and_then(|freq| Some((group(freq).ok()?, freq.span)))
            {
                let update = Attributes::new("freq", entries, &["update"], &[], diagnostics);
                let update =
                    update.require((span, "update", "event.NAME.FIELD"), diagnostics, |path| {
                        event_field(metadata, path)
                    });
                metadata.clocks[index].frequency_update = update;
            }
            let entries = attributes
                .get("sync_points", diagnostics, group)
                .unwrap_or_default();
            for (name, body) in Attributes::unchecked(entries).iter() {
                if name.text != "map" {
                    diagnostics.push(
                        Diagnostic::error("expected `map`")
                            .at(name.span)
                            .help(MAP_FORM),
                    );
                } else if let Some(map) = sync_map(metadata, index, name.span, body, diagnostics) {
                    metadata.clocks[index].maps.push(map);
                }
            }
        }
    }
}

fn sync_map(
    metadata: &mut Metadata,
    child: usize,
    keyword: Span,
    body: &Expression,
    diagnostics: &mut Diagnostics,
) -> Option<SyncMap> {
    let entries = diagnostics.take(group(body))?;
    let attributes = Attributes::new(
        "map",
        entries,
        &["parent.clock", "parent.value", "value"],
        &[],
        diagnostics,
    );
    let parent = attributes.require(
        (keyword, "parent.clock", "monotonic"),
        diagnostics,
        |name| {
            let parent = find(&metadata.clocks, &name.text()?, name.span)?;
            let (problem, help) = if descends_from(&metadata.clocks, parent, child) {
                (
                    "this makes a clock its own ancestor",
                    "remove one map of the cycle",
                )
            } else if metadata.clocks[child]
                .maps
                .iter()
                .any(|map| map.parent == parent)
            {
                ("the clock already has a map to this parent", "remove one")
            } else {
                return Ok(parent);
            };
            Err(Diagnostic::error(problem).at(name.span).help(help))
        },
    );
    let [parent_value, value] = ["parent.value", "value"].map(|key| {
        attributes.require((keyword, key, "event.NAME.FIELD"), diagnostics, |path| {
            event_field(metadata, path)
        })
    });
    let map = SyncMap {
        parent: parent?,
        parent_value: parent_value?,
        value: value?,
    };
    if map.value.event != map.parent_value.event {
        diagnostics.push(
            Diagnostic::error("the two values of a sync point are in different events")
                .at(keyword)
                .help("record both in one event"),
        );
    }
    Some(map)
}

/// Whether `clock` is `ancestor`, or has it among its parents at any remove.
fn descends_from(clocks: &[ClockClass], clock: usize, ancestor: usize) -> bool {
    let (mut seen, mut pending) = (vec![false; clocks.len()], vec![clock]);
    while let Some(clock) = pending.pop() {
        if !std::mem::replace(&mut seen[clock], true) {
            pending.extend(clocks[clock].maps.iter().map(|map| map.parent));
        }
    }
    seen[ancestor]
}

/// Resolves `event.NAME.FIELD`, and has framing keep the field's value.
fn event_field(metadata: &mut Metadata, path: &Expression) -> Result<EventField, Diagnostic> {
    let text = path.text()?;
    let error = |message: String, help: String| Diagnostic::error(message).at(path.span).help(help);
    let (event, field) = text
        .strip_prefix("event.")
        .and_then(|rest| rest.rsplit_once('.'))
        .ok_or_else(|| {
            error(
                "expected the path of a payload field".to_owned(),
                "write `event.NAME.FIELD`".to_owned(),
            )
        })?;
    let mut found: Option<EventField> = None;
    for class in metadata
        .streams
        .iter_mut()
        .flat_map(|stream| &mut stream.events)
        .filter(|class| class.name == event)
    {
        let members = class
            .payload
            .as_mut()
            .map_or(&mut [][..], Field::members_mut);
        let Some(index) = members
            .iter()
            .position(|member| member.spelling() == field || member.name() == field)
        else {
            let help = suggest::help(
                field,
                members.iter().map(Field::name),
                "name a member of its `fields`",
            );
            return Err(error(
                format!("the event `{event}` has no field `{field}`"),
                help,
            ));
        };
        let member = &mut members[index];
        if member
            .integer()
            .is_none_or(|integer| integer.bits > 64 || integer.signed)
        {
            return Err(error(
                format!("`{field}` is not an unsigned integer"),
                "a clock counts with at most 64 bits".to_owned(),
            ));
        }
        let slot = *member.shared_slot.get_or_insert(
            found
                .as_ref()
                .map_or(metadata.shared_slots, |found| found.slot),
        );
        (member.users, metadata.shared_slots) =
            (member.users + 1, metadata.shared_slots.max(slot + 1));
        found = Some(EventField {
            event: event.to_owned(),
            field: member.spelling().to_owned(),
            slot,
        });
    }
    found.ok_or_else(|| {
        let help = suggest::help(
            event,
            metadata.events().map(|class| class.name.as_str()),
            "declare it in an `event` block",
        );
        error(format!("unknown event `{event}`"), help)
    })
}
