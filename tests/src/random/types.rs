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

/// A field type.
#[derive(Clone, Debug)]
pub enum Type {
    /// An integer.
    Integer(Integer),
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
    /// A sequence, with the name of its length.
    Sequence(Box<Type>, String),
    /// A struct, with its least alignment.
    Struct(Vec<Member>, u32),
    /// A variant with the options `a`, `b` and `c`, and the name of its tag.
    Variant(Vec<Member>, String),
}

/// A name and a type.
#[derive(Clone, Debug)]
pub struct Member(pub String, pub Type);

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
        let (signed, alignment) = (rng.bool(), 1 << rng.u32(3..=6));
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
        format!(
            "align = {}; byte_order = {};",
            self.alignment,
            if self.is_big_endian { "be" } else { "le" }
        )
    }
}

impl Type {
    /// The alignment in bits. A variant has none.
    pub fn alignment(&self) -> u32 {
        match self {
            Self::Integer(integer)
            | Self::Float(integer)
            | Self::Length(integer)
            | Self::Tag(integer) => integer.alignment,
            Self::String | Self::Text(_) => 8,
            Self::Array(element, _) | Self::Sequence(element, _) => element.alignment(),
            Self::Struct(members, least) => members
                .iter()
                .map(|member| member.1.alignment())
                .fold(*least, u32::max),
            Self::Variant(..) => 1,
        }
    }
}

/// Makes random types.
pub(super) struct Maker<'r> {
    pub rng: &'r mut Rng,
    pub is_big_endian: bool,
    pub names: u32,
    /// The lengths and tags that are in scope.
    pub visible: Vec<Member>,
}

impl Maker<'_> {
    pub fn structure(&mut self, depth: u32) -> Type {
        let (outer, mut members) = (self.visible.len(), Vec::new());
        for _ in 0..self.rng.u32(1..=5) {
            let ty = self.any(depth, &mut members);
            members.push(self.named(ty));
        }
        self.visible.truncate(outer);
        Type::Struct(members, 1 << self.rng.u32(0..12).saturating_sub(6))
    }

    fn named(&mut self, ty: Type) -> Member {
        self.names += 1;
        Member(format!("f{}", self.names), ty)
    }

    /// Any type. The lengths and tags that it needs are added to `before`.
    fn any(&mut self, depth: u32, before: &mut Vec<Member>) -> Type {
        let integer = Integer::random(self.rng, 1, self.is_big_endian);
        match self.rng.u8(0..if depth == 0 { 8 } else { 14 }) {
            0..=4 => Type::Integer(integer),
            5 => Type::Float(Integer {
                bits: 32 << self.rng.u32(0..2),
                alignment: integer.alignment.max(8),
                ..integer
            }),
            6 => Type::String,
            7 => Type::Text(self.rng.u32(1..9)),
            8 => Type::Array(self.any(depth - 1, before).into(), self.rng.u32(1..4)),
            9 | 10 => Type::Sequence(
                self.any(depth - 1, before).into(),
                self.reference(Type::Length, before),
            ),
            11 => self.structure(depth - 1),
            _ => {
                let options = ["a", "b", "c"]
                    .map(|label| Member(label.to_owned(), self.any(depth - 1, before)));
                Type::Variant(options.into(), self.reference(Type::Tag, before))
            }
        }
    }

    /// The name of a length or a tag: a new one, or one that another field already uses.
    fn reference(&mut self, kind: fn(Integer) -> Type, before: &mut Vec<Member>) -> String {
        let ty = kind(Integer {
            signed: false,
            ..Integer::random(self.rng, 2, self.is_big_endian)
        });
        let used = self
            .visible
            .iter()
            .rfind(|member| std::mem::discriminant(&member.1) == std::mem::discriminant(&ty));
        if let Some(member) = used.filter(|_| self.rng.u8(0..3) == 0) {
            return member.0.clone();
        }
        let member = self.named(ty);
        before.push(member.clone());
        self.visible.push(member.clone());
        member.0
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
        let Self(name, ty) = self;
        match ty {
            Type::Array(element, len) => Self(format!("{name}[{len}]"), (**element).clone()).fmt(f),
            Type::Sequence(element, len) => {
                Self(format!("{name}[{len}]"), (**element).clone()).fmt(f)
            }
            Type::Text(len) => {
                writeln!(f, "integer {{ size = 8; encoding = UTF8; }} {name}[{len}];")
            }
            Type::Integer(integer) | Type::Length(integer) => writeln!(f, "{integer} {name};"),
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
            Type::Struct(members, least) => {
                writeln!(f, "struct {{\n{}}} align({least}) {name};", list(members))
            }
            Type::Variant(options, tag) => {
                writeln!(f, "variant <{tag}> {{\n{}}} {name};", list(options))
            }
        }
    }
}

fn list(members: &[Member]) -> String {
    members.iter().map(Member::to_string).collect()
}
