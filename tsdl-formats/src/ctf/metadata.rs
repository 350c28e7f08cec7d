//! The metadata of a clean copy: the same events, under framing that can tell any id and any time.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::anyhow;
use tsdl_metadata::declarations::{
    Declarations, FieldType, Length, Member, Stream, Struct, Visitor,
};
use tsdl_metadata::model::{
    EnvValue, Field, FieldPath, Metadata, Name, Role, Scope, StreamClass, Timebase,
};

use crate::framing::{self, special, unsigned};

/// Any time within this many seconds of the origin, and 200 years of events after it, fit babeltrace2's 64 bits.
const MAX_OFFSET_SECONDS: i128 = 4_000_000_000;

pub struct CleanMetadata {
    pub metadata: Metadata,
    /// Whether a clock's offset was too large for other tools, and had to go.
    pub has_dropped_offset: bool,
}

/// The metadata for a copy of a trace that has `original`. `clock_of` gives the clock that a stream class is to count.
pub fn clean(
    original: &Metadata,
    clock_of: impl Fn(&StreamClass) -> Option<usize>,
) -> anyhow::Result<CleanMetadata> {
    let mut copy = Declarations::from(original);
    // Readers of the copy find roles by name, and its writer must agree with them.
    copy.finds_roles_by_name = true;
    copy.structs.clear();
    let header = packet_header(original.uuid.is_some());
    copy.packet_header = reframed(header, data_members(&original.packet_header));
    for (stream, class) in copy.streams.iter_mut().zip(&original.streams) {
        reframe_stream(stream, class, clock_of(class));
    }
    let has_dropped_offset = simplify_clocks(&mut copy);
    let metadata = copy.resolve().map_err(|report| {
        anyhow!("a length or a tag is a field that frames packets, which a clean copy cannot keep\n{report}")
    })?;
    Ok(CleanMetadata {
        metadata,
        has_dropped_offset,
    })
}

fn packet_header(has_uuid: bool) -> Vec<Member> {
    let mut members = vec![special("magic", 32, Role::Magic)];
    if has_uuid {
        let bytes = FieldType::array(unsigned(8), Length::Fixed(16));
        members.push(Member::new("uuid", bytes).with_role(Role::Uuid));
    }
    members.push(special("stream_id", 64, Role::StreamClass));
    members.push(special("stream_instance_id", 64, Role::StreamInstance));
    members
}

/// Gives `stream`, which declares `original`, new framing that counts `clock`.
fn reframe_stream(stream: &mut Stream, original: &StreamClass, clock: Option<usize>) {
    let mut context = framing::packet_bounds(clock);
    context.push(special("packet_seq_num", 64, Role::Sequence));
    context.push(special("events_discarded", 64, Role::Discarded));
    stream.packet_context = reframed(context, data_members(&original.packet_context));

    let kept_header = match &original.header {
        Some(header) if is_entwined(header) => demote_header(stream, header),
        header => data_members(header),
    };
    let has_wide_ids = original
        .events
        .iter()
        .any(|event| event.id > u32::MAX.into());
    let id_bits = if has_wide_ids { 64 } else { 32 };
    stream.header = reframed(framing::event_header(id_bits, clock), kept_header);

    // A field that counts the stream's own clock cannot move another.
    if clock != original.clock {
        for scope in stream.body_scopes_mut() {
            scope.visit_mut(&mut MakePlain);
        }
    }
}

/// The members of `scope` that do not frame.
fn data_members(scope: &Option<Field>) -> Vec<Member> {
    let members = scope.iter().flat_map(Field::members);
    members
        .filter(|member| member.is_data())
        .map(Member::from)
        .collect()
}

/// A scope with the members of `framing`, and then those of `data`, renamed where the framing has their name.
fn reframed(framing: Vec<Member>, mut data: Vec<Member>) -> Option<Struct> {
    for member in &mut data {
        if framing.iter().any(|special| special.name == member.name) {
            member.name = original_name(&member.name);
        }
    }
    Some(Struct::new(framing.into_iter().chain(data)))
}

fn original_name(name: &Name) -> Name {
    format!("original_{}", name.as_str()).into()
}

/// Whether the id or the time in an event header cannot go without taking data, or a length or a tag, with it.
fn is_entwined(header: &Field) -> bool {
    header.members().iter().any(Field::mixes_data)
        || header.any(&|field| field.has_meaning() && field.shared_slot.is_some())
}

/// All members of `header` as plain data, with new names for those that framed. The paths in `stream` follow those.
fn demote_header(stream: &mut Stream, header: &Field) -> Vec<Member> {
    let mut names = HashSet::new();
    header.walk(&mut |field| {
        if field.has_meaning() {
            names.insert(field.name());
        }
    });
    let mut rename = RenameHeaderFields {
        names,
        is_in_header: true,
    };
    let mut members: Vec<Member> = header.members().iter().map(Member::from).collect();
    for member in &mut members {
        member.visit_mut(&mut rename);
        member.visit_mut(&mut MakePlain);
    }
    rename.is_in_header = false;
    for scope in stream.body_scopes_mut() {
        scope.visit_mut(&mut rename);
    }
    members
}

/// Renames the fields of the event header that have these `names`, and the paths that lead to them.
struct RenameHeaderFields<'m> {
    names: HashSet<&'m str>,
    is_in_header: bool,
}

impl RenameHeaderFields<'_> {
    fn rename(&self, name: &mut Name) {
        if self.names.contains(name.as_str()) {
            *name = original_name(name);
        }
    }
}

impl Visitor for RenameHeaderFields<'_> {
    fn member(&mut self, member: &mut Member) {
        if self.is_in_header {
            self.rename(&mut member.name);
        }
    }

    fn path(&mut self, path: &mut FieldPath) {
        let leads_into_header = match path.scope {
            Some(scope) => scope == Scope::Header,
            None => self.is_in_header,
        };
        if leads_into_header {
            for name in &mut path.names {
                self.rename(name);
            }
        }
    }
}

/// Takes from each field its clock, and any role that framing looks at.
struct MakePlain;

impl Visitor for MakePlain {
    fn member(&mut self, member: &mut Member) {
        member.role = member.role.filter(|role| *role == Role::Padding);
    }

    fn field_type(&mut self, ty: &mut FieldType) {
        if let FieldType::Integer { integer, .. } = ty {
            integer.clock = None;
        } else if let FieldType::Enumeration { enumeration, .. } = ty {
            Arc::make_mut(enumeration).container.clock = None;
        }
    }
}

/// Drops what other tools cannot read: sync points, and offsets that are too large. Gives whether it dropped an offset.
fn simplify_clocks(copy: &mut Declarations) -> bool {
    let mut has_dropped_offset = false;
    for clock in &mut copy.clocks {
        clock.maps.clear();
        clock.frequency_update = None;
        let timebase = &mut clock.class.timebase;
        let (seconds, cycles) = timebase.offset();
        if seconds.abs() > MAX_OFFSET_SECONDS {
            *timebase = Timebase::new(timebase.frequency(), 0, cycles.into());
            let entry = format!("dropped_offset_s_{}", copy.environment.len());
            copy.environment.push((entry, EnvValue::Integer(seconds)));
            has_dropped_offset = true;
        }
    }
    has_dropped_offset
}
