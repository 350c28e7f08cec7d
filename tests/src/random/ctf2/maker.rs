//! Drawing random field classes.

use fastrand::Rng;

use super::classes::{Class, Extent, Location, Number, Packing};
use crate::random::Integer;

const ENCODINGS: [&str; 5] = ["utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be"];

type Members = Vec<(String, Class)>;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Unsigned,
    Signed,
    Boolean,
}

/// A field that later ones may use.
#[derive(Clone)]
struct Target {
    key: u32,
    kind: Kind,
    origin: &'static str,
    path: Vec<String>,
}

/// Makes the scopes of one trace, in the order in which a reader meets them.
pub struct Maker<'r> {
    rng: &'r mut Rng,
    is_big_endian: bool,
    /// How many names and keys have been given out.
    count: u32,
    origin: &'static str,
    /// The names that lead from the origin to the structure that is being made.
    path: Vec<String>,
    visible: Vec<Target>,
}

impl<'r> Maker<'r> {
    pub fn new(rng: &'r mut Rng, is_big_endian: bool) -> Self {
        Self {
            rng,
            is_big_endian,
            count: 0,
            origin: "",
            path: Vec::new(),
            visible: Vec::new(),
        }
    }

    /// The structure at `path` in the scope `origin`, whose classes nest at most `depth` deep.
    pub fn scope(&mut self, origin: &'static str, path: &[&str], depth: u32) -> Class {
        self.origin = origin;
        self.path = Vec::from_iter(path.iter().map(|&name| name.to_owned()));
        self.structure(depth)
    }

    /// What `make` gives. No later field uses any of its fields.
    pub fn privately<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer_count = self.visible.len();
        let made = make(self);
        self.visible.truncate(outer_count);
        made
    }

    /// A number of at least `least` bits, and of a fixed length.
    fn fixed(&mut self, least: u32) -> Number {
        let mut integer = Integer::random(self.rng, least, self.is_big_endian);
        if integer.bits < least {
            integer.bits = least.next_multiple_of(8);
        }
        let packing = if self.rng.u8(0..3) == 0 {
            Packing::Reversed
        } else {
            Packing::Plain
        };
        Number { integer, packing }
    }

    fn integer(&mut self, least: u32) -> Number {
        let mut number = self.fixed(least);
        if self.rng.u8(0..3) == 0 {
            number.packing = Packing::Variable;
            number.integer.bits = 64;
        }
        number
    }

    pub fn unsigned(&mut self, least: u32) -> Number {
        let mut number = self.integer(least);
        number.integer.signed = false;
        number
    }

    fn next_key(&mut self) -> u32 {
        self.count += 1;
        self.count
    }

    fn least_alignment(&mut self) -> u32 {
        1 << self.rng.u32(0..12).saturating_sub(6)
    }

    fn structure(&mut self, depth: u32) -> Class {
        let mut members = Vec::new();
        for _ in 0..self.rng.u32(1..=4) {
            let name = format!("f {}", self.next_key());
            let class = self.any(&name, depth, &mut members);
            members.push((name, class));
        }
        Class::Structure {
            members,
            alignment: self.least_alignment(),
        }
    }

    /// The class of the member `name`, or of what that holds. The new lengths and selectors are added to `before`.
    fn any(&mut self, name: &str, depth: u32, before: &mut Members) -> Class {
        match self.rng.u8(0..if depth == 0 { 8 } else { 15 }) {
            0 | 1 => Class::Integer(self.integer(1)),
            2 => Class::Boolean(self.fixed(1)),
            3 => Class::BitMap(self.fixed(1)),
            4 => {
                let mut number = self.fixed(1);
                number.integer.bits = 32 << self.rng.u32(0..2);
                number.integer.alignment = number.integer.alignment.max(8);
                Class::Float(number)
            }
            5 | 6 => {
                let encoding = ENCODINGS[self.rng.usize(..ENCODINGS.len())];
                // A length of up to 3 bytes would leave part of a code unit.
                let extent = match self.rng.u8(0..3) {
                    0 => None,
                    1 if encoding == "utf-8" => Some(self.extent(before)),
                    _ => Some(Extent::Static(4 * self.rng.u64(0..5))),
                };
                Class::String(encoding, extent)
            }
            7 => Class::Blob(self.extent(before)),
            8 | 9 => Class::Array {
                extent: self.extent(before),
                element: self.held(name, depth, before).into(),
                alignment: self.least_alignment(),
            },
            10 => {
                self.path.push(name.to_owned());
                let class = self.structure(depth - 1);
                self.path.pop();
                class
            }
            11 | 12 => {
                let kind = [Kind::Boolean, Kind::Unsigned, Kind::Signed][self.rng.usize(..3)];
                Class::Optional {
                    selector: self.location(kind, before),
                    by_range: (kind != Kind::Boolean)
                        .then_some([if kind == Kind::Signed { -1 } else { 1 }, 1]),
                    content: self.held(name, depth, before).into(),
                }
            }
            _ => {
                let is_signed = self.rng.bool();
                Class::Variant {
                    selector: self.location(
                        if is_signed {
                            Kind::Signed
                        } else {
                            Kind::Unsigned
                        },
                        before,
                    ),
                    options: Vec::from_iter((0..3).map(|_| self.held(name, depth, before))),
                    is_signed,
                }
            }
        }
    }

    /// The class of an element, an option or the content of an optional field.
    fn held(&mut self, name: &str, depth: u32, before: &mut Members) -> Class {
        self.privately(|maker| maker.any(name, depth - 1, before))
    }

    fn extent(&mut self, before: &mut Members) -> Extent {
        if self.rng.u8(0..3) == 0 {
            Extent::Static(self.rng.u64(0..4))
        } else {
            Extent::Dynamic(self.location(Kind::Unsigned, before))
        }
    }

    /// The location of a new field of this `kind`, or of a visible one.
    fn location(&mut self, kind: Kind, before: &mut Members) -> Location {
        let candidates = Vec::from_iter(
            self.visible
                .iter()
                .filter(|target| target.kind == kind)
                .cloned(),
        );
        let target = if !candidates.is_empty() && self.rng.bool() {
            candidates[self.rng.usize(..candidates.len())].clone()
        } else {
            self.new_target(kind, before)
        };
        let quoted =
            |names: &[String]| Vec::from_iter(names.iter().map(|name| format!("{name:?}")));
        let json = if target.origin == self.origin && self.rng.bool() {
            let shared = self
                .path
                .iter()
                .zip(&target.path)
                .take_while(|(ours, theirs)| ours == theirs)
                .count();
            let steps = [
                vec!["null".to_owned(); self.path.len() - shared],
                quoted(&target.path[shared..]),
            ]
            .concat();
            format!(r#"{{"path": [{}]}}"#, steps.join(", "))
        } else {
            format!(
                r#"{{"origin": "{}", "path": [{}]}}"#,
                target.origin,
                quoted(&target.path).join(", ")
            )
        };
        Location {
            key: target.key,
            json,
        }
    }

    /// Adds a field of this `kind` to `before`. Some lie in every option of a variant, and some have a user there too.
    fn new_target(&mut self, kind: Kind, before: &mut Members) -> Target {
        let key = self.next_key();
        let name = format!("k {key}");
        let mut path = [&self.path[..], std::slice::from_ref(&name)].concat();
        let class = if self.rng.u8(0..4) == 0 {
            let selector = self.location(Kind::Unsigned, before);
            let is_in_structure = self.rng.bool();
            if is_in_structure {
                path.push("inner".to_owned());
            }
            let options = (0..3).map(|_| {
                if is_in_structure {
                    self.holder(kind, key)
                } else {
                    self.kept(kind, key)
                }
            });
            Class::Variant {
                options: options.collect(),
                selector,
                is_signed: false,
            }
        } else {
            self.kept(kind, key)
        };
        before.push((name, class));
        let target = Target {
            key,
            kind,
            origin: self.origin,
            path,
        };
        self.visible.push(target.clone());
        target
    }

    /// A structure whose member `inner` is kept under `key`.
    fn holder(&mut self, kind: Kind, key: u32) -> Class {
        let mut members = vec![("inner".to_owned(), self.kept(kind, key))];
        if kind == Kind::Unsigned && self.rng.bool() {
            let json = r#"{"path": ["inner"]}"#.to_owned();
            members.push((
                "bytes".to_owned(),
                Class::Blob(Extent::Dynamic(Location { key, json })),
            ));
        }
        Class::Structure {
            members,
            alignment: 1,
        }
    }

    fn kept(&mut self, kind: Kind, key: u32) -> Class {
        if kind == Kind::Boolean {
            return Class::Switch(self.fixed(1), key);
        }
        let mut number = self.integer(2);
        number.integer.signed = kind == Kind::Signed;
        Class::Small(number, key)
    }
}
