//! Drawing random types.

use std::mem::discriminant;

use fastrand::Rng;

use super::{BitField, Integer, Member, Type};

/// Makes the scopes of one trace, in the order in which a reader meets them.
pub(super) struct Maker<'r> {
    rng: &'r mut Rng,
    is_big_endian: bool,
    /// Whether to leave out what babeltrace2 does not read.
    is_for_babeltrace: bool,
    /// How many names have been given out. No two members of a trace have the same name.
    name_count: u32,
    /// The lengths and tags that the next field may use.
    pub visible: Vec<Target>,
}

/// A length or a tag that later fields may use.
pub(super) struct Target {
    member: Member,
    /// The path of the scope whose own member it is, once that scope is complete.
    scope: Option<&'static str>,
}

impl<'r> Maker<'r> {
    pub fn new(rng: &'r mut Rng, is_big_endian: bool, is_for_babeltrace: bool) -> Self {
        Self {
            rng,
            is_big_endian,
            is_for_babeltrace,
            name_count: 0,
            visible: Vec::new(),
        }
    }

    /// A length and a tag for the packet context, or nothing.
    pub fn packet_members(&mut self) -> Vec<Member> {
        let mut members = Vec::new();
        if self.rng.bool() {
            self.reference(Type::Length, &mut members);
            self.reference(Type::Tag, &mut members);
            self.finish_scope("stream.packet.context");
        }
        members
    }

    /// The scope at `path`, whose types nest at most `depth` deep. Its lengths and tags stay visible.
    pub fn scope(&mut self, path: &'static str, depth: u32) -> Member {
        let ty = self.open_structure(depth);
        self.finish_scope(path);
        Member::new("", ty)
    }

    fn finish_scope(&mut self, path: &'static str) {
        for target in &mut self.visible {
            target.scope.get_or_insert(path);
        }
    }

    /// A struct whose lengths and tags stay visible.
    fn open_structure(&mut self, depth: u32) -> Type {
        let mut members = Vec::new();
        for _ in 0..self.rng.u32(1..=5) {
            if !self.is_for_babeltrace && self.rng.u8(0..6) == 0 {
                self.add_bit_fields(&mut members);
            }
            let ty = self.any(depth, &mut members);
            members.push(self.named(ty));
        }
        let least_alignment = 1 << self.rng.u32(0..12).saturating_sub(6);
        Type::Struct(members, least_alignment)
    }

    /// A struct whose lengths and tags only its own members use.
    fn structure(&mut self, depth: u32) -> Type {
        let outer_count = self.visible.len();
        let ty = self.open_structure(depth);
        self.visible.truncate(outer_count);
        ty
    }

    /// Adds a row of C bit fields where its layout is certain: at a constant offset, or some way after a string.
    fn add_bit_fields(&mut self, members: &mut Vec<Member>) {
        let is_at_constant_offset = members.iter().all(|member| member.ty.has_fixed_size());
        let follows_string = members
            .iter()
            .any(|member| matches!(member.ty, Type::String));
        if !is_at_constant_offset && !follows_string {
            return;
        }
        let bits = 8 << self.rng.u32(0..=3);
        for index in 0..self.rng.u32(1..=5) {
            let unit = Integer {
                bits,
                signed: self.rng.bool(),
                alignment: bits,
                is_big_endian: self.is_big_endian,
            };
            let is_padding = index > 0 && self.rng.u8(0..3) == 0;
            let ends_unit = is_padding && self.rng.bool();
            let ty = Type::BitField(BitField {
                unit,
                width: if ends_unit { 0 } else { self.rng.u32(1..=bits) },
                starts_unit: index == 0 && follows_string,
            });
            members.push(if is_padding {
                Member::new("", ty)
            } else {
                self.named(ty)
            });
        }
    }

    fn named(&mut self, ty: Type) -> Member {
        self.name_count += 1;
        Member::new(format!("f{}", self.name_count), ty)
    }

    /// Any type but a bit field. The new lengths and tags that it needs are added to `before`.
    fn any(&mut self, depth: u32, before: &mut Vec<Member>) -> Type {
        let integer = Integer::random(self.rng, 1, self.is_big_endian);
        let kinds = if depth == 0 { 8 } else { 14 };
        match self.rng.u8(0..kinds) {
            0 if !self.is_for_babeltrace => Type::Integer(self.widened(integer)),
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
                let options =
                    ["a", "b", "c"].map(|label| Member::new(label, self.any(depth - 1, before)));
                Type::Variant(options.into(), self.reference(Type::Tag, before))
            }
        }
    }

    /// The integer with 65 to 256 bits. If it had whole bytes, it still has.
    fn widened(&mut self, integer: Integer) -> Integer {
        let words = if self.rng.bool() {
            1
        } else {
            self.rng.u32(2..=3)
        };
        Integer {
            bits: integer.bits + 64 * words,
            ..integer
        }
    }

    /// The path of a length or a tag: a new one, or a visible one from this scope or from an earlier one.
    fn reference(&mut self, kind: fn(Integer) -> Type, before: &mut Vec<Member>) -> String {
        let ty = kind(Integer {
            signed: false,
            ..Integer::random(self.rng, 2, self.is_big_endian)
        });
        let mut candidates = Vec::from_iter(&self.visible);
        candidates.retain(|target| discriminant(&target.member.ty) == discriminant(&ty));
        if self.is_for_babeltrace && matches!(ty, Type::Tag(_)) {
            candidates.retain(|target| target.scope.is_none());
        }
        if !candidates.is_empty() && self.rng.u8(0..3) == 0 {
            let target = candidates[self.rng.usize(..candidates.len())];
            let name = &target.member.name;
            return match target.scope {
                Some(scope) if self.is_for_babeltrace || self.rng.bool() => {
                    format!("{scope}.{name}")
                }
                _ => name.clone(),
            };
        }
        let member = self.named(ty);
        let name = member.name.clone();
        before.push(member.clone());
        self.visible.push(Target {
            member,
            scope: None,
        });
        name
    }
}
