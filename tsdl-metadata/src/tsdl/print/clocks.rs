//! `clock` blocks.

use std::fmt::{self, Formatter};

use super::literals::{quote, quote_if_needed};
use crate::model::{ClockClass, EventField, Metadata};
use crate::tsdl::names::is_word;

pub fn write_clock(f: &mut Formatter<'_>, metadata: &Metadata, clock: &ClockClass) -> fmt::Result {
    let name = quote_if_needed(clock.name.clone(), &clock.name);
    writeln!(f, "clock {{\n\tname = {name};")?;
    if let Some(uuid) = clock.uuid {
        writeln!(f, "\tuuid = \"{uuid}\";")?;
    }
    if let Some(description) = &clock.description {
        writeln!(f, "\tdescription = {};", quote(description))?;
    }
    match &clock.frequency_update {
        Some(update) => writeln!(f, "\tfreq = {{ update = {}; }};", path(update))?,
        None => writeln!(f, "\tfreq = {};", clock.timebase.frequency())?,
    }
    let (seconds, cycles) = clock.timebase.offset();
    writeln!(f, "\tprecision = {};", clock.precision)?;
    writeln!(f, "\toffset_s = {seconds};\n\toffset = {cycles};")?;
    if !clock.maps.is_empty() {
        f.write_str("\tsync_points = {\n")?;
        for map in &clock.maps {
            let parent = quote(&metadata.clocks[map.parent].name);
            let parent_value = path(&map.parent_value);
            let value = path(&map.value);
            writeln!(
                f,
                "\t\tmap {{ parent.clock = {parent}; parent.value = {parent_value}; value = {value}; }};"
            )?;
        }
        f.write_str("\t};\n")?;
    }
    writeln!(f, "\tabsolute = {};\n}};\n", clock.absolute)
}

fn path(EventField { event, field, .. }: &EventField) -> String {
    let path = format!("event.{event}.{field}");
    if is_word(event) && is_word(field) {
        path
    } else {
        quote(&path)
    }
}
