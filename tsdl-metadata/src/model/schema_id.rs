//! The identifier that packets carry when their metadata asks for one that follows from the schema.
//!
//! Stored streams hold these identifiers, so what is hashed, and how, must never change. All that decides the values
//! and times of a stream goes in. The text's form, the names of types, the environment, log levels and the clocks'
//! offsets stay out.

use tsdl_runtime::internal::SCHEMA_ID_PREFIX;

use super::{
    ByteOrder, Field, Integer, Length, Metadata, Reference, Role, StreamClass, Type, Uuid,
    ValueRange,
};

/// The constants of the 128-bit FNV-1a hash.
const FNV_OFFSET_BASIS: u128 = 0x6c62_272e_07bb_0142_62b8_2175_6295_c58d;
const FNV_PRIME: u128 = (1 << 88) + 0x13b;

impl Metadata {
    /// The `env` entry that asks for packets to identify their schema.
    pub const SCHEMA_ID_ENTRY: &str = "packet_uuid";

    /// What the field `uuid` of each packet holds: the trace's UUID, or else the identifier of its schema.
    ///
    /// Metadata asks for such an identifier with `env { packet_uuid = "from_schema"; };`.
    pub fn packet_uuid(&self) -> Option<Uuid> {
        self.uuid.or(self.schema_id)
    }

    /// Whether packets have a field for a UUID.
    pub fn has_uuid_field(&self) -> bool {
        let header = self.packet_header.as_ref();
        header.is_some_and(|header| header.holds_role(Role::Uuid))
    }

    /// Has packets carry the identifier of the schema.
    pub(crate) fn derive_schema_id(&mut self) {
        self.schema_id = Some(SchemaHasher::identify(self));
    }
}

/// Hashes a model. Each list starts with its length, so that no two models give the same bytes.
struct SchemaHasher<'m> {
    metadata: &'m Metadata,
    state: u128,
}

impl<'m> SchemaHasher<'m> {
    fn identify(metadata: &'m Metadata) -> Uuid {
        let mut hasher = Self {
            metadata,
            state: FNV_OFFSET_BASIS,
        };
        hasher.scope(&metadata.packet_header);
        let mut streams = Vec::from_iter(&metadata.streams);
        streams.sort_by_key(|stream| stream.id);
        hasher.list(streams, Self::stream);

        let mut bytes = hasher.state.to_be_bytes();
        bytes[..SCHEMA_ID_PREFIX.len()].copy_from_slice(&SCHEMA_ID_PREFIX);
        // These bits make it a UUID of version 8, whose contents are the maker's own (RFC 9562).
        bytes[6] = 0x80 | (bytes[6] & 0x0f);
        bytes[8] = 0x80 | (bytes[8] & 0x3f);
        Uuid(bytes)
    }

    fn bytes(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.state = (self.state ^ u128::from(byte)).wrapping_mul(FNV_PRIME);
        }
    }

    fn number(&mut self, number: impl Into<i128>) {
        self.bytes(&number.into().to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.bytes(text.as_bytes());
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, add: impl Fn(&mut Self, T)) {
        let items = Vec::from_iter(items);
        self.number(items.len() as u64);
        for item in items {
            add(self, item);
        }
    }

    fn stream(&mut self, stream: &StreamClass) {
        // An id that packets do not carry is not printed either.
        let id = self.metadata.has_stream_ids().then_some(stream.id);
        self.list(id, Self::number);
        self.list(stream.clock, Self::clock);
        self.scope(&stream.packet_context);
        self.scope(&stream.header);
        self.scope(&stream.common_context);
        let mut events = Vec::from_iter(&stream.events);
        events.sort_by_key(|event| event.id);
        self.list(events, |hasher, event| {
            hasher.number(event.id);
            hasher.text(&event.name);
            hasher.scope(&event.specific_context);
            hasher.scope(&event.payload);
        });
    }

    fn clock(&mut self, index: usize) {
        let clock = self.metadata.clocks.get(index);
        self.number(clock.map_or(0, |clock| clock.timebase.frequency()));
    }

    fn scope(&mut self, scope: &Option<Field>) {
        self.field(scope.as_ref().unwrap_or(Field::empty()));
    }

    fn field(&mut self, field: &Field) {
        self.text(field.name());
        self.number(field.alignment);
        match &field.ty {
            Type::Integer(integer) => {
                self.text("integer");
                self.integer(integer);
            }
            Type::Enumeration(enumeration) => {
                self.text("enumeration");
                self.integer(&enumeration.container);
                self.list(&enumeration.mappings, |hasher, mapping| {
                    hasher.text(&mapping.label);
                    hasher.list(&mapping.ranges, Self::range);
                });
            }
            Type::Float(float) => {
                self.text("float");
                self.number(float.exponent);
                self.number(float.mantissa);
                self.order(float.order);
            }
            Type::String => self.text("string"),
            Type::Text(length) => {
                self.text("text");
                self.length(length);
            }
            Type::Array(array) => {
                self.text("array");
                self.length(&array.length);
            }
            Type::Struct(_) => self.text("struct"),
            Type::Variant(variant) => {
                self.text("variant");
                self.reference(&variant.tag);
            }
            // Only CTF 2 has these, and there a packet's UUID is always one that the metadata states.
            Type::Boolean(_) | Type::BitMap(_) | Type::WideText(_) | Type::Blob(_) => {}
        }
        self.list(field.children(), Self::field);
    }

    fn integer(&mut self, integer: &Integer) {
        self.number(integer.bits);
        self.number(integer.signed);
        self.order(integer.order);
        self.list(integer.clock, Self::clock);
    }

    fn order(&mut self, order: ByteOrder) {
        self.number(order == ByteOrder::Big);
    }

    fn range(&mut self, range: &ValueRange) {
        self.number(range.low);
        self.number(range.high);
    }

    fn length(&mut self, length: &Length) {
        match length {
            Length::Fixed(count) => {
                self.text("fixed");
                self.number(*count);
            }
            Length::Field(reference) => {
                self.text("field");
                self.reference(reference);
            }
        }
    }

    fn reference(&mut self, reference: &Reference) {
        let path = &reference.path;
        self.list(path.scope, |hasher, scope| hasher.text(scope.path()));
        self.list(&path.names, |hasher, name| hasher.text(name.as_str()));
    }
}
