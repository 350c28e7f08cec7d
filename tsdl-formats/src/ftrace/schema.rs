//! The events of a file, their fields, and the types that hold every value of each.

use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use tsdl_metadata::{is_keyword, quote};

use super::line::EventLine;
use super::payload::{Datum, Field, split_unit};
use crate::import::log::{PRELUDE, framing};

/// The most sets of keys that one event may have. Beyond that, its payloads are free text, and are kept whole.
const MAX_SHAPES: usize = 64;

/// What has been seen under one key of one event.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Column<'a> {
    has_text: bool,
    has_decimal: bool,
    has_hexadecimal: bool,
    has_negative: bool,
    exceeds_signed: bool,
    longest_list: Option<usize>,
    /// The unit of the first integer, which may be empty.
    unit: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Integer(&'static str),
    Text,
    /// So many integers, as fields of their own.
    List(usize),
}

impl<'a> Column<'a> {
    fn with(mut self, field: &Field<'a>) -> Self {
        match field.datum {
            Datum::Text => self.has_text = true,
            Datum::List(len) => self.longest_list = self.longest_list.max(Some(len)),
            Datum::Integer(value, is_hexadecimal) => {
                // Numbers of different units only stay apart as text.
                let (_, unit) = split_unit(field.text);
                self.has_text |= *self.unit.get_or_insert(unit) != unit;
                (self.has_decimal, self.has_hexadecimal) = (
                    self.has_decimal | !is_hexadecimal,
                    self.has_hexadecimal | is_hexadecimal,
                );
                (self.has_negative, self.exceeds_signed) = (
                    self.has_negative | (value < 0),
                    self.exceeds_signed | (value > i64::MAX.into()),
                );
            }
        }
        self
    }

    /// Integers are signed where they can be, so that the type is the same in most files.
    pub fn kind(self) -> Kind {
        match self.longest_list {
            _ if self.has_text || (self.has_negative && self.exceeds_signed) => Kind::Text,
            Some(_) if self.has_decimal || self.has_hexadecimal => Kind::Text,
            Some(len) => Kind::List(len),
            None if self.has_hexadecimal && !self.has_negative => Kind::Integer("hex64_t"),
            None => Kind::Integer(if self.exceeds_signed {
                "uint64_t"
            } else {
                "int64_t"
            }),
        }
    }
}

/// The keys of some of an event's lines. CTF has no absent fields, so each shape is an event class.
pub struct Shape<'a> {
    name: &'a str,
    /// Each key, with the index of its column.
    keys: Vec<(&'a str, usize)>,
}

#[derive(Default)]
pub struct Schema<'a> {
    shapes: Vec<Shape<'a>>,
    shapes_by_name: HashMap<&'a str, Vec<usize>>,
    columns: Vec<Column<'a>>,
    columns_by_key: HashMap<(&'a str, &'a str), usize>,
    pub has_tgid: bool,
    pub has_flags: bool,
}

impl<'a> Schema<'a> {
    /// The index of the class for these fields.
    pub fn find(&self, name: &str, fields: &[Field]) -> Option<usize> {
        let has_keys = |shape: &Shape| {
            shape.keys.len() == fields.len()
                && shape
                    .keys
                    .iter()
                    .zip(fields)
                    .all(|((key, _), field)| *key == field.key)
        };
        self.shapes_by_name
            .get(name)?
            .iter()
            .copied()
            .find(|&index| has_keys(&self.shapes[index]))
    }

    /// Whether these fields can be taken in. Those of a line that may be cut short must not turn numbers into text.
    pub fn accepts(&self, name: &str, fields: &[Field<'a>], may_be_cut: bool) -> bool {
        let keeps_kind = |field: &Field<'a>| {
            let column = self
                .columns_by_key
                .get(&(name, field.key))
                .map(|&index| self.columns[index]);
            column.is_none_or(|column| {
                column.kind() == Kind::Text || column.with(field).kind() != Kind::Text
            })
        };
        (!may_be_cut || fields.iter().all(keeps_kind))
            && (self
                .shapes_by_name
                .get(name)
                .is_none_or(|shapes| shapes.len() < MAX_SHAPES)
                || self.find(name, fields).is_some())
    }

    /// Takes in a line, and gives the index of its class.
    pub fn add(&mut self, line: &EventLine, name: &'a str, fields: &[Field<'a>]) -> usize {
        (self.has_tgid, self.has_flags) = (
            self.has_tgid | line.tgid.is_some(),
            self.has_flags | !line.flags.is_empty(),
        );
        let index = self.find(name, fields).unwrap_or_else(|| {
            let keys = fields.iter().map(|field| {
                let column = *self
                    .columns_by_key
                    .entry((name, field.key))
                    .or_insert(self.columns.len());
                self.columns
                    .resize(self.columns.len().max(column + 1), Column::default());
                (field.key, column)
            });
            self.shapes.push(Shape {
                name,
                keys: keys.collect(),
            });
            self.shapes_by_name
                .entry(name)
                .or_default()
                .push(self.shapes.len() - 1);
            self.shapes.len() - 1
        });
        self.shapes[index]
            .keys
            .iter()
            .zip(fields)
            .for_each(|(&(_, column), field)| {
                self.columns[column] = self.columns[column].with(field)
            });
        index
    }

    /// For each class, the kind of each key.
    pub fn kinds(&self) -> Vec<Vec<Kind>> {
        self.shapes
            .iter()
            .map(|shape| {
                shape
                    .keys
                    .iter()
                    .map(|&(_, column)| self.columns[column].kind())
                    .collect()
            })
            .collect()
    }

    pub fn metadata(&self) -> String {
        let optional = [
            (self.has_tgid, " int64_t tgid;"),
            (self.has_flags, " string flags;"),
        ]
        .map(|(has, field)| if has { field } else { "" })
        .concat();
        let context = format!(
            "event.context := struct {{ string task; uint32_t pid; uint32_t cpu;{optional} }};"
        );
        let mut text = format!(
            "{PRELUDE}env {{ tracer_name = \"ftrace\"; }};\nclock {{ name = ftrace; }};\nstream {{ id = 0; {} {context} }};\n",
            framing("ftrace")
        );
        for (id, (shape, kinds)) in self.shapes.iter().zip(self.kinds()).enumerate() {
            _ = write!(
                text,
                "event {{ name = {}; id = {id}; fields := struct {{",
                quote(shape.name)
            );
            let mut names = Names {
                keys: shape.keys.iter().map(|(key, _)| *key).collect(),
                given: HashSet::default(),
            };
            for (index, (&(key, _), kind)) in shape.keys.iter().zip(kinds).enumerate() {
                // Of a key that is repeated, the last value gets the plain name.
                if shape.keys[index + 1..]
                    .iter()
                    .all(|(later, _)| *later != key)
                {
                    names.keys.remove(key);
                }
                let mut field =
                    |ty: &str, wanted: String| _ = write!(text, " {ty} {};", names.spell(wanted));
                match kind {
                    Kind::Integer(ty) => field(ty, key.to_owned()),
                    Kind::Text => field("string", key.to_owned()),
                    Kind::List(len) => {
                        (0..len).for_each(|index| field("int64_t", format!("{key}{index}")))
                    }
                }
            }
            text.push_str(" }; };\n");
        }
        text
    }
}

/// The names of one payload's fields.
struct Names<'a> {
    /// The keys that are still to come.
    keys: HashSet<&'a str>,
    given: HashSet<String>,
}

impl Names<'_> {
    /// `name` in TSDL. An underscore before it escapes it, and any after it make it free.
    fn spell(&mut self, mut name: String) -> String {
        loop {
            let spelling = format!("_{name}");
            // Some of C's keywords start with an underscore, and babeltrace2 takes `_x` for an earlier `__x`.
            let is_refused = is_keyword(&spelling) || self.given.contains(&spelling);
            if !is_refused && !self.keys.contains(&*name) && self.given.insert(name.clone()) {
                return spelling;
            }
            name.push('_');
        }
    }
}
