//! Field types, and their TSDL.

use std::fmt;

use fastrand::Rng;

/// An integer type.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Integer {
    pub bits: u32,
    pub signed: bool,
    pub alignment: u32,
    pub is_big_endian: bool,
}

/// A C bit field. One whose member has no name is padding.
#[derive(Clone, Copy, Debug)]
pub struct BitField {
    /// The declared type, which is aligned to its size.
    pub unit: Integer,
    /// The number of bits. A width of 0 ends the unit.
    pub width: u32,
    /// Whether it takes a new unit in any case, as the first of a row does after a member of variable size.
    pub starts_unit: bool,
}

/// The aliases that bit fields with no name are declared with.
pub(super) const UNIT_ALIASES: &str = "
    typealias integer { size = 8; align = 8; } := unit8_t;
    typealias integer { size = 16; align = 16; } := unit16_t;
    typealias integer { size = 32; align = 32; } := unit32_t;
    typealias integer { size = 64; align = 64; } := unit64_t;";

/// A field type.
#[derive(Clone, Debug)]
pub enum Type {
    /// An integer, of any width.
    Integer(Integer),
    /// A C bit field.
    BitField(BitField),
    /// A float, laid out as this integer of 32 or 64 bits.
    Float(Integer),
    /// A length, of at most 3.
    Length(Integer),
    /// An enumeration whose values 0, 1 and 2 to 3 have the labels `a`, `b` and `c`.
    Tag(Integer),
    /// Text that a NUL ends.
    String,
    /// An array of so many characters.
    Text(u32),
    /// An array.
    Array(Box<Type>, u32),
    /// A sequence, with the path of its length.
    Sequence(Box<Type>, String),
    /// A struct, with its least alignment.
    Struct(Vec<Member>, u32),
    /// A variant with the options `a`, `b` and `c`, and the path of its tag.
    Variant(Vec<Member>, String),
}

/// A member of a struct, an option of a variant or, with an empty name, a whole scope.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Member {
    pub name: String,
    pub ty: Type,
}

impl Member {
    /// A member with this name and type.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self {
            name: name.into(),
            ty,
        }
    }
}

impl Integer {
    /// An unsigned integer with no alignment.
    pub fn packed(bits: u32, is_big_endian: bool) -> Self {
        Self {
            bits,
            signed: false,
            alignment: 1,
            is_big_endian,
        }
    }

    /// Any integer of `least` to 64 bits. One in the other byte order takes whole bytes: no byte can hold both orders.
    pub fn random(rng: &mut Rng, least: u32, is_big_endian: bool) -> Self {
        let signed = rng.bool();
        let alignment = 1 << rng.u32(3..=6);
        match rng.u8(0..8) {
            0 => Self {
                bits: 8 * rng.u32(1..=8),
                signed,
                alignment,
                is_big_endian: !is_big_endian,
            },
            1..=3 => Self {
                bits: 8 << rng.u32(0..=3),
                signed,
                alignment: alignment.min(8 << rng.u32(0..4)),
                is_big_endian,
            },
            _ => Self {
                bits: rng.u32(least..=64),
                signed,
                alignment: 1 << rng.u32(0..6).saturating_sub(3),
                is_big_endian,
            },
        }
    }

    fn attributes(self) -> String {
        let order = if self.is_big_endian { "be" } else { "le" };
        format!("align = {}; byte_order = {order};", self.alignment)
    }
}

impl Type {
    /// The alignment in bits that the type gives its struct. A variant has none.
    pub fn alignment(&self) -> u32 {
        match self {
            Self::Integer(integer)
            | Self::Float(integer)
            | Self::Length(integer)
            | Self::Tag(integer) => integer.alignment,
            Self::BitField(field) => field.unit.alignment,
            Self::String | Self::Text(_) => 8,
            Self::Array(element, _) | Self::Sequence(element, _) => element.alignment(),
            Self::Struct(members, least) => members
                .iter()
                .map(|member| member.ty.alignment())
                .fold(*least, u32::max),
            Self::Variant(..) => 1,
        }
    }

    /// Whether it holds no string, sequence or variant.
    pub(super) fn has_fixed_size(&self) -> bool {
        match self {
            Self::String | Self::Sequence(..) | Self::Variant(..) => false,
            Self::Array(element, _) => element.has_fixed_size(),
            Self::Struct(members, _) => members.iter().all(|member| member.ty.has_fixed_size()),
            _ => true,
        }
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "integer {{ size = {}; signed = {}; {} }}",
            self.bits,
            self.signed,
            self.attributes()
        )
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        match &self.ty {
            Type::Array(element, len) => {
                Self::new(format!("{name}[{len}]"), (**element).clone()).fmt(f)
            }
            Type::Sequence(element, len) => {
                Self::new(format!("{name}[{len}]"), (**element).clone()).fmt(f)
            }
            Type::Text(len) => {
                writeln!(f, "integer {{ size = 8; encoding = UTF8; }} {name}[{len}];")
            }
            Type::Integer(integer) | Type::Length(integer) => writeln!(f, "{integer} {name};"),
            // The parser takes a bit field with no name only if its type has one.
            Type::BitField(field) if name.is_empty() => {
                writeln!(f, "unit{}_t : {};", field.unit.bits, field.width)
            }
            Type::BitField(field) => writeln!(f, "{} {name} : {};", field.unit, field.width),
            Type::Float(float) => {
                let (exponent, mantissa) = if float.bits == 32 { (8, 24) } else { (11, 53) };
                writeln!(
                    f,
                    "floating_point {{ exp_dig = {exponent}; mant_dig = {mantissa}; {} }} {name};",
                    float.attributes()
                )
            }
            Type::Tag(integer) => writeln!(f, "enum : {integer} {{ a, b, c = 2 ... 3 }} {name};"),
            Type::String => writeln!(f, "string {name};"),
            Type::Struct(members, least) => writeln!(
                f,
                "struct {{\n{}}} align({least}) {name};",
                declarations(members)
            ),
            Type::Variant(options, tag) => {
                writeln!(f, "variant <{tag}> {{\n{}}} {name};", declarations(options))
            }
        }
    }
}

/// The TSDL of `members`, one after another.
pub(super) fn declarations(members: &[Member]) -> String {
    members.iter().map(Member::to_string).collect()
}
