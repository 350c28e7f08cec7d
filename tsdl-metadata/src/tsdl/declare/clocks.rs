//! Clock blocks, with the draft dialect's sync points and frequency updates.

use tsdl_runtime::internal::NANOSECONDS;

use super::attributes::{Attributes, Required};
use crate::declarations::{Clock, PayloadField, SyncMap};
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::limits::MAX_CLOCKS;
use crate::model::{ClockClass, Timebase};
use crate::suggest;
use crate::tsdl::syntax::tree::{Block, Entry, Expression, Value};

const CLOCK_ATTRIBUTES: &[&str] = &[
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

const MAP_ATTRIBUTES: &[&str] = &["parent.clock", "parent.value", "value"];

const MAP_FORM: &str = "write `sync_points = { map { parent.clock = NAME; parent.value = event.NAME.FIELD; value = event.NAME.FIELD; }; };`";

const FIELD_FORM: &str = "event.NAME.FIELD";

/// The index of the clock `name`, which is written at `span`.
pub fn find_clock(clocks: &[Clock], name: &str, span: Span) -> Result<usize, Diagnostic> {
    let names = || clocks.iter().map(|clock| clock.class.name.as_str());
    names().position(|other| other == name).ok_or_else(|| {
        let otherwise = format!("declare it: `clock {{ name = {name}; freq = 1000000000; }};`");
        let error = Diagnostic::error(format!("unknown clock `{name}`")).at(span);
        error.help(suggest::help(name, names(), &otherwise))
    })
}

pub fn declare<'t, 's: 't>(
    blocks: impl Iterator<Item = &'t Block<'s>>,
    diagnostics: &mut Diagnostics,
) -> Vec<Clock> {
    let mut clocks = Vec::new();
    let mut attributes_of_clocks = Vec::new();
    // One clock past the limit is enough for resolving to refuse them.
    for block in blocks.take(MAX_CLOCKS + 1) {
        let span = block.keyword.span;
        let attributes =
            Attributes::new("clock", &block.entries, CLOCK_ATTRIBUTES, &[], diagnostics);
        if let Some(class) = class(span, &attributes, diagnostics) {
            clocks.push(Clock {
                frequency_update: frequency_update(&attributes, diagnostics),
                span,
                ..class.into()
            });
            attributes_of_clocks.push(attributes);
        }
    }
    // A map may name a parent that is declared later.
    for (index, attributes) in attributes_of_clocks.iter().enumerate() {
        clocks[index].maps = sync_maps(attributes, &clocks, diagnostics);
    }
    clocks
}

fn class(
    keyword: Span,
    attributes: &Attributes,
    diagnostics: &mut Diagnostics,
) -> Option<ClockClass> {
    let timebase = timebase(attributes, diagnostics);
    let uuid = attributes.get("uuid", diagnostics, Expression::uuid);
    let description = attributes.get("description", diagnostics, Expression::text);
    let precision = attributes.get("precision", diagnostics, Expression::unsigned);
    let absolute = attributes.get("absolute", diagnostics, Expression::boolean);
    let name = Required::new("name", "monotonic", keyword);
    let name = attributes.require(name, diagnostics, Expression::text)?;
    Some(ClockClass {
        uuid,
        description,
        timebase,
        precision: precision.unwrap_or(0),
        absolute: absolute.unwrap_or(false),
        ..ClockClass::new(name)
    })
}

fn timebase(attributes: &Attributes, diagnostics: &mut Diagnostics) -> Timebase {
    let frequency = attributes.get("freq", diagnostics, |freq| match freq.value {
        Value::Group(_) => Ok(NANOSECONDS),
        _ => freq.within(1..=u64::MAX),
    });
    let frequency = frequency.unwrap_or(NANOSECONDS);
    let seconds = attributes.get("offset_s", diagnostics, Expression::signed);
    let seconds = seconds.unwrap_or(0);
    let with_offset = attributes.get("offset", diagnostics, |offset| {
        let timebase = Timebase::new(frequency, seconds, offset.number()?);
        let (all_seconds, _) = timebase.offset();
        if i64::try_from(all_seconds).is_err() {
            let error = Diagnostic::error("the offset is more than 2^63 seconds").at(offset.span);
            return Err(error.help("`offset` counts cycles"));
        }
        Ok(timebase)
    });
    with_offset.unwrap_or(Timebase::new(frequency, seconds, 0))
}

/// The field that `freq = { update = ...; }` names.
fn frequency_update(
    attributes: &Attributes,
    diagnostics: &mut Diagnostics,
) -> Option<PayloadField> {
    let freq = attributes.find("freq")?;
    let entries = group(freq).ok()?;
    let update = Required::new("update", FIELD_FORM, freq.span);
    Attributes::new("freq", entries, &["update"], &[], diagnostics).require(
        update,
        diagnostics,
        payload_field,
    )
}

fn group<'t, 's>(expression: &'t Expression<'s>) -> Result<&'t [Entry<'s>], Diagnostic> {
    if let Value::Group(entries) = &expression.value {
        return Ok(entries);
    }
    let error = Diagnostic::error("expected `{ ... }`").at(expression.span);
    Err(error.help(MAP_FORM))
}

fn sync_maps(
    attributes: &Attributes,
    clocks: &[Clock],
    diagnostics: &mut Diagnostics,
) -> Vec<SyncMap> {
    let entries = attributes.get("sync_points", diagnostics, group);
    let mut maps = Vec::new();
    for (name, body) in Attributes::unchecked(entries.unwrap_or_default()).iter() {
        if name.text != "map" {
            let error = Diagnostic::error("expected `map`").at(name.span);
            diagnostics.push(error.help(MAP_FORM));
        } else if let Some(map) = sync_map(name.span, body, clocks, diagnostics) {
            maps.push(map);
        }
    }
    maps
}

fn sync_map(
    keyword: Span,
    body: &Expression,
    clocks: &[Clock],
    diagnostics: &mut Diagnostics,
) -> Option<SyncMap> {
    let entries = diagnostics.take(group(body))?;
    let attributes = Attributes::new("map", entries, MAP_ATTRIBUTES, &[], diagnostics);
    let parent = Required::new("parent.clock", "monotonic", keyword);
    let parent = attributes.require(parent, diagnostics, |name| {
        let index = find_clock(clocks, &name.text()?, name.span)?;
        Ok((index, name.span))
    });
    let mut field = |name| {
        let required = Required::new(name, FIELD_FORM, keyword);
        attributes.require(required, diagnostics, payload_field)
    };
    let parent_value = field("parent.value");
    let value = field("value");
    let (parent, parent_span) = parent?;
    Some(SyncMap {
        parent,
        parent_value: parent_value?,
        value: value?,
        span: keyword,
        parent_span,
    })
}

/// Reads `event.NAME.FIELD`.
fn payload_field(path: &Expression) -> Result<PayloadField, Diagnostic> {
    let text = path.text()?;
    let names = text
        .strip_prefix("event.")
        .and_then(|rest| rest.rsplit_once('.'));
    let Some((event, field)) = names else {
        let error = Diagnostic::error("expected the path of a payload field").at(path.span);
        return Err(error.help(format!("write `{FIELD_FORM}`")));
    };
    Ok(PayloadField {
        span: path.span,
        ..PayloadField::new(event, field)
    })
}
