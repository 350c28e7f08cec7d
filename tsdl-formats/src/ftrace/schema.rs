//! The events of a file, their fields, and the types that hold every value of each.

use foldhash::HashMap;

use super::line::EventLine;
use super::payload::{Datum, Field, split_unit};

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
    Signed,
    Unsigned,
    /// Unsigned, and shown in hexadecimal.
    Hexadecimal,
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
                let first_unit = *self.unit.get_or_insert(unit);
                // Most units are empty, and `memcmp` is slow on the dangling pointer of an empty string.
                self.has_text |= !unit.bytes().eq(first_unit.bytes());
                self.has_decimal |= !is_hexadecimal;
                self.has_hexadecimal |= is_hexadecimal;
                self.has_negative |= value < 0;
                self.exceeds_signed |= value > i64::MAX.into();
            }
        }
        self
    }

    /// The type that holds every value. Integers are signed where they can be, so that it is the same in most files.
    pub fn kind(self) -> Kind {
        let has_integer = self.has_decimal || self.has_hexadecimal;
        let fits_no_integer = self.has_negative && self.exceeds_signed;
        let mixes_lists = self.longest_list.is_some() && has_integer;
        if self.has_text || fits_no_integer || mixes_lists {
            Kind::Text
        } else if let Some(len) = self.longest_list {
            Kind::List(len)
        } else if self.has_hexadecimal && !self.has_negative {
            Kind::Hexadecimal
        } else if self.exceeds_signed {
            Kind::Unsigned
        } else {
            Kind::Signed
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
        if may_be_cut && !fields.iter().all(keeps_kind) {
            return false;
        }
        let shape_count = self.shapes_by_name.get(name).map_or(0, Vec::len);
        shape_count < MAX_SHAPES || self.find(name, fields).is_some()
    }

    /// Takes in a line, and gives the index of its class.
    pub fn add(&mut self, line: &EventLine, name: &'a str, fields: &[Field<'a>]) -> usize {
        self.has_tgid |= line.tgid.is_some();
        self.has_flags |= !line.flags.is_empty();
        let index = match self.find(name, fields) {
            Some(index) => index,
            None => self.add_shape(name, fields),
        };
        for (&(_, column), field) in self.shapes[index].keys.iter().zip(fields) {
            self.columns[column] = self.columns[column].with(field);
        }
        index
    }

    fn add_shape(&mut self, name: &'a str, fields: &[Field<'a>]) -> usize {
        let mut keys = Vec::new();
        for field in fields {
            let next_column = self.columns.len();
            let column = *self
                .columns_by_key
                .entry((name, field.key))
                .or_insert(next_column);
            if column == next_column {
                self.columns.push(Column::default());
            }
            keys.push((field.key, column));
        }
        let index = self.shapes.len();
        self.shapes.push(Shape { name, keys });
        self.shapes_by_name.entry(name).or_default().push(index);
        index
    }

    /// The name of each class, with its keys and the kind of each.
    pub fn classes(&self) -> impl Iterator<Item = (&'a str, Vec<(&'a str, Kind)>)> {
        self.shapes.iter().map(|shape| {
            let keys = shape
                .keys
                .iter()
                .map(|&(key, column)| (key, self.columns[column].kind()));
            (shape.name, keys.collect())
        })
    }
}
