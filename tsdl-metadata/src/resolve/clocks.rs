//! Linking clocks to each other, and to the events that carry their sync points and frequency updates.

use crate::declarations::{self, Clock, PayloadField};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::limits::MAX_CLOCKS;
use crate::model::{ClockClass, EventField, Field, Metadata, SyncMap};
use crate::suggest;

/// Adds the `declared` clocks to `metadata`, which has its events already.
pub fn link(declared: &[Clock], metadata: &mut Metadata, diagnostics: &mut Diagnostics) {
    for clock in declared {
        metadata.clocks.push(ClockClass {
            maps: Vec::new(),
            frequency_update: None,
            ..clock.class.clone()
        });
    }
    if let Some(surplus) = declared.get(MAX_CLOCKS) {
        let error = Diagnostic::error(format!("there are more than {MAX_CLOCKS} clocks"));
        diagnostics.push(error.at(surplus.span).help("split the trace"));
        return;
    }
    for (index, clock) in declared.iter().enumerate() {
        diagnostics.take(check_name(clock, &declared[..index]));
        if let Some(update) = &clock.frequency_update {
            metadata.clocks[index].frequency_update =
                diagnostics.take(event_field(metadata, update));
        }
        for map in &clock.maps {
            if let Some(map) = sync_map(metadata, index, map, diagnostics) {
                metadata.clocks[index].maps.push(map);
            }
        }
    }
}

fn check_name(clock: &Clock, earlier: &[Clock]) -> Result<(), Diagnostic> {
    let name = &clock.class.name;
    match earlier.iter().find(|other| other.class.name == *name) {
        Some(first) => {
            let message = format!("two clocks are called `{name}`");
            Err(Diagnostic::repeated(message, clock.span, first.span).help("rename one"))
        }
        None => Ok(()),
    }
}

/// The error for an index past the last clock.
pub fn no_such_clock(index: usize) -> Diagnostic {
    Diagnostic::error(format!("no clock has the index {index}")).help("declare the clock")
}

fn sync_map(
    metadata: &mut Metadata,
    child: usize,
    map: &declarations::SyncMap,
    diagnostics: &mut Diagnostics,
) -> Option<SyncMap> {
    let checked = check_parent(&metadata.clocks, child, map.parent);
    let parent = diagnostics.take(checked.map_err(|error| error.at(map.parent_span)));
    let parent_value = diagnostics.take(event_field(metadata, &map.parent_value));
    let value = diagnostics.take(event_field(metadata, &map.value));
    let resolved = SyncMap {
        parent: parent?,
        parent_value: parent_value?,
        value: value?,
    };
    if resolved.value.event != resolved.parent_value.event {
        let error = Diagnostic::error("the two values of a sync point are in different events");
        diagnostics.push(error.at(map.span).help("record both in one event"));
    }
    Some(resolved)
}

/// `parent`, if the clock `child` can have one more map to it.
fn check_parent(clocks: &[ClockClass], child: usize, parent: usize) -> Result<usize, Diagnostic> {
    if parent >= clocks.len() {
        return Err(no_such_clock(parent));
    }
    if descends_from(clocks, parent, child) {
        let error = Diagnostic::error("this makes a clock its own ancestor");
        return Err(error.help("remove one map of the cycle"));
    }
    if clocks[child].maps.iter().any(|map| map.parent == parent) {
        let error = Diagnostic::error("the clock already has a map to this parent");
        return Err(error.help("remove one"));
    }
    Ok(parent)
}

/// Whether `clock` is `ancestor`, or has it among its parents at any remove.
fn descends_from(clocks: &[ClockClass], clock: usize, ancestor: usize) -> bool {
    let mut is_reached = vec![false; clocks.len()];
    let mut pending = vec![clock];
    while let Some(clock) = pending.pop() {
        if !is_reached[clock] {
            is_reached[clock] = true;
            pending.extend(clocks[clock].maps.iter().map(|map| map.parent));
        }
    }
    is_reached[ancestor]
}

/// Finds `wanted` in each event class of that name, and has framing keep its value in one shared slot.
fn event_field(metadata: &mut Metadata, wanted: &PayloadField) -> Result<EventField, Diagnostic> {
    let mut found: Option<EventField> = None;
    let classes = metadata
        .streams
        .iter_mut()
        .flat_map(|stream| stream.events.make_mut())
        .filter(|class| class.name == wanted.event);
    for class in classes {
        let member = unsigned_member(&mut class.payload, wanted)?;
        let proposed_slot = found
            .as_ref()
            .map_or(metadata.shared_slots, |found| found.slot);
        let slot = *member.shared_slot.get_or_insert(proposed_slot);
        member.users += 1;
        metadata.shared_slots = metadata.shared_slots.max(slot + 1);
        found = Some(EventField {
            event: wanted.event.clone(),
            field: member.name().to_owned(),
            slot,
        });
    }
    found.ok_or_else(|| {
        let names = metadata.events().map(|class| class.name.as_str());
        let help = suggest::help(&wanted.event, names, "declare it in an `event` block");
        let error = Diagnostic::error(format!("unknown event `{}`", wanted.event));
        error.at(wanted.span).help(help)
    })
}

fn unsigned_member<'p>(
    payload: &'p mut Option<Field>,
    wanted: &PayloadField,
) -> Result<&'p mut Field, Diagnostic> {
    let PayloadField { event, field, span } = wanted;
    let members = payload.as_mut().map_or(&mut [][..], Field::members_mut);
    let index = members
        .iter()
        .position(|member| member.name() == field)
        .or_else(|| members.iter().position(|member| member.spelling() == field));
    let Some(index) = index else {
        let names = members.iter().map(Field::name);
        let help = suggest::help(field, names, "name a member of its `fields`");
        let error = Diagnostic::error(format!("the event `{event}` has no field `{field}`"));
        return Err(error.at(*span).help(help));
    };
    let member = &mut members[index];
    if member.word().is_none_or(|integer| integer.signed) {
        let error = Diagnostic::error(format!("`{field}` is not an unsigned integer"));
        return Err(error.at(*span).help("a clock counts with at most 64 bits"));
    }
    Ok(member)
}
