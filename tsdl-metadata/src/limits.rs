//! The limits past which metadata is refused. Each is far above what real tracers write.

/// The bytes of metadata, all files together.
pub const MAX_BYTES: usize = 128 << 20;

/// The tokens in them.
pub const MAX_TOKENS: usize = 16 << 20;

/// The names, keywords and colons among those, apart from the ones in attributes.
pub const MAX_NAMES: usize = 4 << 20;

/// The `event`, `stream` and other blocks, or the fragments of CTF 2.
pub const MAX_BLOCKS: usize = 500_000;

/// How deeply types may nest, through aliases too.
pub const MAX_DEPTH: u32 = 64;

/// The members of one struct, or the options of one variant.
pub const MAX_MEMBERS: usize = 1 << 14;

/// The fields of all scopes together, with aliases expanded.
pub const MAX_FIELDS: usize = 3 << 20;

/// The bytes that the names of those fields, and the labels that their variants look at, may add up to.
pub const MAX_NAME_BYTES: usize = 128 << 20;

/// The alignment of a type, in bits.
pub const MAX_ALIGNMENT: u32 = 1 << 15;

/// The width of an integer, in bits.
pub const MAX_INTEGER_BITS: u32 = 1 << 16;

/// The width of a float, in bits.
pub const MAX_FLOAT_BITS: u32 = 128;

/// The width of a float's exponent, in bits.
pub const MAX_EXPONENT_BITS: u32 = 31;

/// The size of a field, in bits.
pub const MAX_FIELD_BITS: u64 = 1 << 36;

/// The clocks of one trace.
pub const MAX_CLOCKS: usize = 256;

/// The errors, and the warnings, that are shown for one metadata.
pub const MAX_DIAGNOSTICS: usize = 100;

/// The bytes of one fragment of CTF 2, such as an event class.
pub const MAX_FRAGMENT_BYTES: usize = 16 << 20;
