//! The metadata of a clean copy: the same events, under framing that can tell any id and any time.

use anyhow::Context;
use tsdl_metadata::declarations::{Declarations, FieldType, Length, Member, Stream, Struct};
use tsdl_metadata::model::{EnvValue, Metadata, Role, Scope, StreamClass, Timebase, Version};

use super::old_framing::{MakePlain, OldScope};
use crate::framing::{self, special, unsigned};

/// Any time within this many seconds of the origin, and 200 years of events after it, fit babeltrace2's 64 bits.
const MAX_OFFSET_SECONDS: i128 = 4_000_000_000;

pub struct CleanMetadata {
    pub metadata: Metadata,
    /// The text of its file.
    pub text: String,
    /// Whether a clock's offset was too large for other tools, and had to go.
    pub has_dropped_offset: bool,
}

/// The metadata for a copy of a trace that has `original`. `clock_of` gives the clock that a stream class is to count.
pub fn clean(
    original: &Metadata,
    version: Version,
    clock_of: impl Fn(&StreamClass) -> Option<usize>,
) -> anyhow::Result<CleanMetadata> {
    let mut copy = Declarations::from(original);
    // Readers of the copy find roles by name, and its writer must agree with them.
    copy.finds_roles_by_name = true;
    copy.structs.clear();
    // The copy has other framing, and lies beside its own metadata.
    copy.environment
        .retain(|(name, _)| name != Metadata::SCHEMA_ID_ENTRY);
    let old_header = OldScope::of_packet(Scope::PacketHeader, &original.packet_header);
    let mut header = packet_header(original.uuid.is_some());
    header.extend(old_header.kept_members(&[]));
    copy.packet_header = Some(Struct::new(header));
    for (stream, class) in copy.streams.iter_mut().zip(&original.streams) {
        reframe_stream(stream, class, &old_header, clock_of(class));
    }
    let has_dropped_offset = simplify_clocks(&mut copy);
    let metadata = copy
        .resolve()
        .context("the metadata cannot have clean framing")?;
    let (text, metadata) = match (version, original.version()) {
        (Version::Ctf1, Version::Ctf2) => {
            let lowered = metadata
                .to_ctf1()
                .context("CTF 1.8 cannot hold the fields")?;
            (lowered.to_string(), lowered)
        }
        (Version::Ctf1, Version::Ctf1) => (metadata.to_string(), metadata),
        (Version::Ctf2, _) => (metadata.to_ctf2_text()?, metadata),
    };
    Ok(CleanMetadata {
        text,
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
fn reframe_stream(
    stream: &mut Stream,
    original: &StreamClass,
    old_packet_header: &OldScope,
    clock: Option<usize>,
) {
    let old_context = OldScope::of_packet(Scope::PacketContext, &original.packet_context);
    let old_header = OldScope::of_event_header(&original.header);

    stream.default_clock = clock;
    let mut context = framing::packet_bounds(clock);
    context.push(special("packet_seq_num", 64, Role::Sequence));
    context.push(special("events_discarded", 64, Role::Discarded));
    context.extend(old_context.kept_members(&[old_packet_header]));
    stream.packet_context = Some(Struct::new(context));

    let has_wide_ids = original
        .events
        .iter()
        .any(|event| event.id > u32::MAX.into());
    let id_bits = if has_wide_ids { 64 } else { 32 };
    let mut header = framing::event_header(id_bits, clock);
    header.extend(old_header.kept_members(&[old_packet_header, &old_context]));
    stream.header = Some(Struct::new(header));

    for scope in stream.body_scopes_mut() {
        for old_scope in [old_packet_header, &old_context, &old_header] {
            old_scope.follow_new_names(scope);
        }
        // A field that counts the stream's own clock cannot move another.
        if clock != original.clock {
            scope.visit_mut(&mut MakePlain);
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
