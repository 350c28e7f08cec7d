//! Encoding the header and the context of a packet whose class is only known at run time.

use std::sync::Arc;

use tsdl_metadata::model::{Field, Metadata, StreamClass};
use tsdl_metadata::plan::writing::{PacketValue, is_writable_in_packet, packet_time_bits};
use tsdl_runtime::internal::{Output, PacketFormat, PacketValues, Preamble, fit};
use tsdl_runtime::{MAGIC, Refusal};

use super::event::refuse_surplus;
use super::{Encoder, OwnedValue, Purpose};
use crate::events::packet::Packet;
use crate::events::value::Struct;

/// What gives values to the members of a packet's header and context that have no role.
pub enum GivenFields {
    /// The members without a role of a packet that was read, scope by scope and in order.
    Copied(Packet),
    /// One value for each member of the header and then of the context.
    Owned(Vec<OwnedValue>),
}

/// The encoder of a packet's header and context.
pub struct PacketEncoder {
    pub metadata: Arc<Metadata>,
    /// The index of the stream class.
    pub stream: usize,
    pub instance: u64,
    pub format: PacketFormat,
    pub given: GivenFields,
    pub clears_stale_text: bool,
    /// The lengths and tags that events take from the open packet.
    pub shared: Vec<u64>,
    /// The lengths and tags of the packet that was last measured, which may never be opened.
    pub measured_shared: Vec<u64>,
}

/// What encoding a packet's header and context leaves for later.
struct Encoded {
    /// The positions of the fields that have the late roles.
    late_positions: [usize; 4],
    shared: Vec<u64>,
}

impl PacketEncoder {
    /// An encoder for the stream class at index `stream`, with no given fields yet.
    pub fn new(metadata: Arc<Metadata>, stream: usize, format: PacketFormat) -> Self {
        Self {
            metadata,
            stream,
            instance: 0,
            format,
            given: GivenFields::Owned(Vec::new()),
            clears_stale_text: false,
            shared: Vec::new(),
            measured_shared: Vec::new(),
        }
    }

    #[inline]
    pub fn stream_class(&self) -> &StreamClass {
        &self.metadata.streams[self.stream]
    }

    #[inline]
    pub fn purpose(&self) -> Purpose {
        Purpose::Stream {
            clears_stale_text: self.clears_stale_text,
        }
    }

    /// Fails unless a packet could be opened with the `given` fields.
    pub fn check(&self, given: &GivenFields) -> Result<(), Refusal> {
        let values = PacketValues {
            magic: MAGIC,
            uuid: self.uuid(),
            now: 0,
            sequence: 0,
            late: [0; 4],
        };
        self.encode_with(&mut Output::<true>::new(&mut [], 0, 0), &values, given)?;
        Ok(())
    }

    fn encode_with<const DRY: bool>(
        &self,
        out: &mut Output<DRY>,
        values: &PacketValues,
        given: &GivenFields,
    ) -> Result<Encoded, Refusal> {
        let mut scopes = ScopeEncoder {
            encoder: Encoder::new(out, self.purpose(), &[]),
            values,
            stream_id: self.stream_class().id,
            instance: self.instance,
            late_positions: [0; 4],
        };
        let header = self.metadata.packet_header.as_ref();
        let context = self.stream_class().packet_context.as_ref();
        match given {
            GivenFields::Copied(packet) => {
                scopes.copy(header, packet.header())?;
                scopes.copy(context, packet.context())?;
            }
            GivenFields::Owned(owned) => {
                let mut owned = owned.iter();
                for scope in [header, context].into_iter().flatten() {
                    scopes.encode(scope, |encoder, member| {
                        encoder.next_owned(member, &mut owned)
                    })?;
                }
                refuse_surplus(owned)?;
            }
        }
        Ok(Encoded {
            late_positions: scopes.late_positions,
            shared: scopes.encoder.into_shared(),
        })
    }
}

impl Preamble for PacketEncoder {
    fn format(&self) -> PacketFormat {
        self.format
    }

    fn uuid(&self) -> [u8; 16] {
        self.metadata.packet_uuid().map_or([0; 16], |uuid| uuid.0)
    }

    fn encode<const DRY: bool>(
        &mut self,
        out: &mut Output<DRY>,
        values: &PacketValues,
    ) -> Result<[usize; 4], Refusal> {
        let encoded = self.encode_with(out, values, &self.given)?;
        if DRY {
            self.measured_shared = encoded.shared;
        } else {
            self.shared = encoded.shared;
        }
        Ok(encoded.late_positions)
    }
}

/// Appends the two scopes of one packet.
struct ScopeEncoder<'o, 'b, const DRY: bool> {
    encoder: Encoder<'o, 'b, DRY>,
    values: &'o PacketValues,
    stream_id: u64,
    instance: u64,
    late_positions: [usize; 4],
}

impl<const DRY: bool> ScopeEncoder<'_, '_, DRY> {
    /// Appends `scope`, if there is one, with the values of those members of `old` that hold no role.
    fn copy(&mut self, scope: Option<&Field>, old: Struct) -> Result<(), Refusal> {
        let scope = scope.unwrap_or(Field::empty());
        let data_count =
            |members: &[Field]| members.iter().filter(|member| member.is_data()).count();
        let keeps_lengths = data_count(scope.members()) > data_count(old.fields());
        let is_kept =
            |member: &Field| member.is_data() || (keeps_lengths && member.outlives_framing());
        let mut data = old.iter().filter(|(member, _)| is_kept(member));
        self.encode(scope, |encoder, member| {
            let (_, value) = data.next().ok_or(Refusal::Values)?;
            encoder.rare_value(member, value)
        })
    }

    /// Appends `scope`. `append_given` appends each member that means nothing to the format.
    fn encode(
        &mut self,
        scope: &Field,
        mut append_given: impl FnMut(&mut Encoder<DRY>, &Field) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        if !is_writable_in_packet(scope) {
            return Err(Refusal::Class);
        }
        let encoder = &mut self.encoder;
        let values = self.values;
        if let Some(bits) = packet_time_bits(scope) {
            if !encoder.output().reaches(values.now, bits) {
                return Err(Refusal::Gap);
            }
            encoder.output().set_clock(values.now);
        }
        encoder.align(scope)?;
        for member in scope.members() {
            encoder.align(member)?;
            let bits = member.integer().map_or(0, |integer| integer.bits);
            match PacketValue::of(member) {
                PacketValue::Given | PacketValue::Padding => append_given(encoder, member)?,
                PacketValue::Magic => encoder.low_bits(member, MAGIC.into())?,
                PacketValue::Uuid => encoder.bytes(&values.uuid)?,
                PacketValue::StreamClass => {
                    encoder.low_bits(member, fit(self.stream_id, bits, "stream_id")?)?;
                }
                PacketValue::StreamInstance => {
                    encoder.low_bits(member, fit(self.instance, bits, "stream_instance_id")?)?;
                }
                PacketValue::Time => encoder.low_bits(member, values.now)?,
                PacketValue::Sequence => encoder.low_bits(member, values.sequence)?,
                PacketValue::Late(index) => {
                    self.late_positions[index] = encoder.position();
                    encoder.low_bits(member, values.late[index])?;
                }
                PacketValue::Zero => encoder.low_bits(member, 0)?,
            }
        }
        Ok(())
    }
}
