//! How the metadata of a recording differs from the compiled one.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use tsdl_metadata::declarations::{Declarations, FieldType, Member, Struct};
use tsdl_metadata::model::{ByteOrder, Field, Integer, Metadata, Role, StreamClass, Timebase};
use tsdl_metadata::plan::StreamPlan;
use tsdl_metadata::{Report, UniqueNames};
use tsdl_runtime::internal::{Additions, NANOSECONDS};

/// The least width of a packet's number that will not wrap while a service runs.
const MIN_SEQUENCE_BITS: u32 = 32;

/// Has the clock of each stream class count nanoseconds from `start`.
pub fn start_clocks_at(metadata: &mut Metadata, start: SystemTime) {
    let offset = match start.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos().cast_signed(),
        Err(before) => -before.duration().as_nanos().cast_signed(),
    };
    for index in metadata.streams.iter().filter_map(|stream| stream.clock) {
        let clock = &mut metadata.clocks[index];
        clock.timebase = Timebase::new(NANOSECONDS, 0, offset);
        clock.absolute = true;
        clock.uuid = None;
    }
}

/// Declares the fields that a bounded folder needs, and gives them by the id of their stream class.
///
/// # Errors
/// If a stream class cannot be cut into files that readers join again.
pub fn declare_additions(metadata: &mut Metadata) -> Result<BTreeMap<u64, Additions>, Report> {
    let order = metadata.byte_order;
    let mut declarations = Declarations::from(&*metadata);
    let header = declarations
        .packet_header
        .get_or_insert_with(|| Struct::new([]));
    add_prefix(header, order);

    let mut all_additions = BTreeMap::new();
    for (class, declared) in metadata.streams.iter().zip(&mut declarations.streams) {
        // A class whose packets cannot be padded has no writer here.
        let format = StreamPlan::new(metadata, class).packet_format;
        let Some(context) = declared
            .packet_context
            .as_mut()
            .filter(|_| format.can_pad())
        else {
            continue;
        };
        check(class, format.alignment)?;
        let additions = Additions {
            order,
            instance: 0,
            has_sequence: width_of(class, Role::Sequence) < MIN_SEQUENCE_BITS,
            has_discarded: width_of(class, Role::Discarded) == 0,
        };
        if additions.has_sequence {
            let sequence = special("packet_seq_num", 64, order, Role::Sequence);
            add(context, sequence, context.body.members.len());
        }
        if additions.has_discarded {
            let discarded = special("events_discarded", 64, order, Role::Discarded);
            add(context, discarded, context.body.members.len());
        }
        all_additions.insert(class.id, additions);
    }
    *metadata = declarations.resolve()?;
    Ok(all_additions)
}

/// Declares what comes before the compiled `header`.
fn add_prefix(header: &mut Struct, order: ByteOrder) {
    let members = &mut Arc::make_mut(&mut header.body).members;
    let mut id_bits = 32;
    // The id takes the place of a compiled magic number too, since babeltrace2 warns of a field here that has no role.
    if members
        .first()
        .is_some_and(|first| first.role == Some(Role::Magic))
    {
        members.remove(0);
        id_bits += 32;
    }
    let id = special(
        "stream_instance_id",
        id_bits,
        ByteOrder::Little,
        Role::StreamInstance,
    );
    add(header, id, 0);
    add(header, special("magic", 32, order, Role::Magic), 0);
}

fn check(class: &StreamClass, alignment: u32) -> Result<(), Report> {
    let message = format!("`max_bytes` cannot bound the stream with id {}", class.id);
    if width_of(class, Role::Begin) < 64 {
        let help = "readers put its files in order by time: give its `packet.context` a `timestamp_begin` and a `timestamp_end` of 64 bits";
        return Err(Report::error(message, help));
    }
    if alignment > Additions::PREFIX_BYTES {
        return Err(Report::error(
            message,
            "align no field on more than 64 bits",
        ));
    }
    Ok(())
}

/// The bits of the member of the packet context that has `role`, or 0 if there is none.
fn width_of(class: &StreamClass, role: Role) -> u32 {
    let context = class.packet_context.as_ref().unwrap_or(Field::empty());
    let integer = context.member_with(role).and_then(Field::integer);
    integer.map_or(0, |integer| integer.bits)
}

/// An integer with a role, which follows the field before it with no padding.
fn special(name: &str, bits: u32, order: ByteOrder, role: Role) -> Member {
    let ty = FieldType::Integer {
        integer: Integer::unsigned(bits, order),
        alignment: 1,
    };
    Member::new(name, ty).with_role(role)
}

/// Inserts `new` at `index`. A member that had its name or its role becomes plain data, under another name.
fn add(scope: &mut Struct, new: Member, index: usize) {
    let members = &mut Arc::make_mut(&mut scope.body).members;
    let taken = Vec::from_iter(members.iter().map(|member| member.name.as_str()));
    let mut names = UniqueNames::new(&taken);
    for member in members.iter_mut() {
        if member.name == new.name || member.role == new.role {
            let name = names.claim(&format!("compiled_{}", member.name.as_str()));
            member.name = name.into();
            member.role = None;
        }
    }
    members.insert(index, new);
}
