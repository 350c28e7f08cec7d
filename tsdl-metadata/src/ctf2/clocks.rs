//! Clock classes.

use super::json::{Json, Object};
use super::properties::{self, IDENTITY};
use crate::declarations::Clock;
use crate::diagnostic::Diagnostic;
use crate::model::{ClockClass, Identity, Timebase, Uuid};

const PROPERTIES: &[&str] = &[
    "type",
    "id",
    "description",
    "frequency",
    "origin",
    "offset-from-origin",
    "precision",
    "accuracy",
];

pub fn clock(fragment: Object) -> Result<Clock, Diagnostic> {
    properties::check(fragment, &[PROPERTIES, IDENTITY])?;
    let id = fragment.require("id")?;
    let annotations = properties::annotations(fragment)?;
    let precision = fragment.optional("precision", Json::unsigned)?;
    let mut class = ClockClass {
        // A tracer that can write both versions gives as the UID what CTF 1.8 has as the UUID.
        uuid: annotations.identity.uid.as_deref().and_then(Uuid::parse),
        annotations,
        description: fragment.optional_string("description")?,
        timebase: timebase(fragment)?,
        precision: precision.unwrap_or(0),
        has_unknown_precision: precision.is_none(),
        accuracy: fragment.optional("accuracy", Json::unsigned)?,
        ..ClockClass::new(id.text()?)
    };
    match fragment.get("origin") {
        Some(origin) if origin.as_text().is_some() => {
            class.absolute = origin.one_of("origin", &[("unix-epoch", true)])?
        }
        Some(origin) => class.origin = Some(named_origin(origin.object()?)?),
        None => {}
    }
    Ok(Clock {
        span: id.span(),
        ..class.into()
    })
}

fn timebase(fragment: Object) -> Result<Timebase, Diagnostic> {
    let frequency = fragment.require("frequency")?.within(1..=u64::MAX)?;
    let Some(offset) = fragment.optional("offset-from-origin", Json::object)? else {
        return Ok(Timebase::new(frequency, 0, 0));
    };
    offset.allow(&[&["seconds", "cycles"]])?;
    let seconds = offset.optional("seconds", |seconds| seconds.within(i64::MIN..=i64::MAX))?;
    let cycles = offset.optional("cycles", |cycles| cycles.within(0..=frequency - 1))?;
    Ok(Timebase::new(
        frequency,
        seconds.unwrap_or(0),
        cycles.unwrap_or(0).into(),
    ))
}

fn named_origin(origin: Object) -> Result<Identity, Diagnostic> {
    origin.allow(&[IDENTITY])?;
    origin.require("name")?;
    origin.require("uid")?;
    properties::identity(origin)
}
