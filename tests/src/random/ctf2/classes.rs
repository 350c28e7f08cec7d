//! Field classes, and their JSON.

use std::fmt;

use crate::random::Integer;

#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    Plain,
    /// In the bit order that is not the default of its byte order.
    Reversed,
    Variable,
}

/// The layout of a number.
#[derive(Clone, Copy)]
pub struct Number {
    pub integer: Integer,
    pub packing: Packing,
}

/// A field that gives a length or selects something.
#[derive(Clone)]
pub struct Location {
    /// The key under which its value is kept while it is encoded.
    pub key: u32,
    pub json: String,
}

#[derive(Clone)]
pub enum Extent {
    Static(u64),
    Dynamic(Location),
}

#[derive(Clone)]
pub enum Class {
    Integer(Number),
    Boolean(Number),
    /// It has two flags, for its lowest bit and for all its bits.
    BitMap(Number),
    Float(Number),
    /// An integer from 0 to 3, or from -2 to 1 if it is signed, which is kept under the key.
    Small(Number, u32),
    /// A boolean that is kept under the key.
    Switch(Number, u32),
    /// A string in this encoding. Without an extent, a NUL ends it.
    String(&'static str, Option<Extent>),
    Blob(Extent),
    Array {
        element: Box<Class>,
        extent: Extent,
        alignment: u32,
    },
    Structure {
        members: Vec<(String, Class)>,
        alignment: u32,
    },
    /// It is there if a boolean is true or, with `by_range`, if an integer is in that range.
    Optional {
        content: Box<Class>,
        selector: Location,
        by_range: Option<[i64; 2]>,
    },
    /// The first option is for 0, the second for 1 and 3, and the third for 2 or for what is negative.
    Variant {
        options: Vec<Class>,
        selector: Location,
        is_signed: bool,
    },
}

impl Number {
    pub fn alignment(self) -> u32 {
        if self.packing == Packing::Variable {
            8
        } else {
            self.integer.alignment
        }
    }

    /// The properties of a class of a fixed length whose type ends in `kind`.
    fn fixed(self, kind: &str) -> String {
        let Integer {
            bits,
            alignment,
            is_big_endian,
            ..
        } = self.integer;
        let order = if is_big_endian { "big" } else { "little" };
        let is_first_to_last = is_big_endian == (self.packing == Packing::Reversed);
        let bit_order = if is_first_to_last {
            "first-to-last"
        } else {
            "last-to-first"
        };
        format!(
            r#""type": "fixed-length-{kind}", "length": {bits}, "alignment": {alignment}, "byte-order": "{order}-endian", "bit-order": "{bit_order}""#
        )
    }

    fn integer_properties(self) -> String {
        let kind = if self.integer.signed {
            "signed-integer"
        } else {
            "unsigned-integer"
        };
        match self.packing {
            Packing::Variable => format!(r#""type": "variable-length-{kind}""#),
            Packing::Plain | Packing::Reversed => self.fixed(kind),
        }
    }

    pub fn with_role(self, role: &str) -> String {
        format!(r#"{{{}, "roles": ["{role}"]}}"#, self.integer_properties())
    }
}

impl Extent {
    /// The properties of a class with this extent whose type ends in `kind`.
    fn properties(&self, kind: &str) -> String {
        match self {
            Self::Static(length) => {
                format!(r#""type": "static-length-{kind}", "length": {length}"#)
            }
            Self::Dynamic(location) => format!(
                r#""type": "dynamic-length-{kind}", "length-field-location": {}"#,
                location.json
            ),
        }
    }
}

impl Class {
    pub fn alignment(&self) -> u32 {
        match self {
            Self::Integer(number)
            | Self::Boolean(number)
            | Self::BitMap(number)
            | Self::Float(number)
            | Self::Small(number, _)
            | Self::Switch(number, _) => number.alignment(),
            Self::String(..) | Self::Blob(_) => 8,
            Self::Array {
                element, alignment, ..
            } => element.alignment().max(*alignment),
            Self::Structure { members, alignment } => members
                .iter()
                .map(|(_, class)| class.alignment())
                .fold(*alignment, u32::max),
            Self::Optional { .. } | Self::Variant { .. } => 1,
        }
    }
}

/// The JSON of a structure, given the names of its members and the JSON of their classes.
pub fn structure(members: &[(impl fmt::Display, impl fmt::Display)], alignment: u32) -> String {
    let members = Vec::from_iter(
        members
            .iter()
            .map(|(name, class)| format!(r#"{{"name": "{name}", "field-class": {class}}}"#)),
    );
    format!(
        r#"{{"type": "structure", "minimum-alignment": {alignment}, "member-classes": [{}]}}"#,
        members.join(",\n")
    )
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let properties = match self {
            Self::Structure { members, alignment } => {
                return f.write_str(&structure(members, *alignment));
            }
            Self::Integer(number) | Self::Small(number, _) => number.integer_properties(),
            Self::Boolean(number) | Self::Switch(number, _) => number.fixed("boolean"),
            Self::BitMap(number) => {
                let last = number.integer.bits - 1;
                format!(
                    r#"{}, "flags": {{"low": [[0, 0]], "any": [[0, {last}]]}}"#,
                    number.fixed("bit-map")
                )
            }
            Self::Float(number) => number.fixed("floating-point-number"),
            Self::String(encoding, None) => {
                format!(r#""type": "null-terminated-string", "encoding": "{encoding}""#)
            }
            Self::String(encoding, Some(extent)) => format!(
                r#"{}, "encoding": "{encoding}""#,
                extent.properties("string")
            ),
            Self::Blob(extent) => extent.properties("blob"),
            Self::Array {
                element,
                extent,
                alignment,
            } => {
                format!(
                    r#"{}, "minimum-alignment": {alignment}, "element-field-class": {element}"#,
                    extent.properties("array")
                )
            }
            Self::Optional {
                content,
                selector,
                by_range,
            } => {
                let ranges = by_range.map_or(String::new(), |range| {
                    format!(r#", "selector-field-ranges": [{range:?}]"#)
                });
                format!(
                    r#""type": "optional", "selector-field-location": {}, "field-class": {content}{ranges}"#,
                    selector.json
                )
            }
            Self::Variant {
                options,
                selector,
                is_signed,
            } => {
                let ranges = [
                    "[[0, 0]]",
                    "[[1, 1], [3, 3]]",
                    if *is_signed { "[[-2, -1]]" } else { "[[2, 2]]" },
                ];
                let names = [r#""name": "a b", "#, "", r#""name": "_c", "#];
                let option = |((class, ranges), name)| {
                    format!(
                        r#"{{{name}"selector-field-ranges": {ranges}, "field-class": {class}}}"#
                    )
                };
                let options = Vec::from_iter(options.iter().zip(ranges).zip(names).map(option));
                format!(
                    r#""type": "variant", "selector-field-location": {}, "options": [{}]"#,
                    selector.json,
                    options.join(",\n")
                )
            }
        };
        write!(f, "{{{properties}}}")
    }
}
