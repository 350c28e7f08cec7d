//! The events of a file, their fields, and the types that hold every value of each.

use foldhash::HashMap;

use super::calls::{PROBE_CALLER, PROBE_LOCATION};
use super::field::{
    Datum, FLOAT_DIGITS, Field, hexadecimal, is_key_of_name, is_word_width, split_unit,
};
use super::known;
use super::line::EventLine;

/// The most sets of keys that one event may have. Beyond that, its payloads are free text, and are kept whole.
const MAX_SHAPES: usize = 64;

/// The most event classes, and the most fields of them all. Beyond either, a line of a new shape is kept whole.
const MAX_CLASSES: usize = 10_000;
const MAX_CLASS_FIELDS: usize = 100_000;

/// The first integer that a float may not hold.
const FLOAT_LIMIT: u64 = 10_u64.pow(FLOAT_DIGITS as u32);

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Signed,
    /// Unsigned, and shown in this base.
    Unsigned(u8),
    /// Hexadecimal without a prefix, which only the values have shown.
    BareHexadecimal,
    Float,
    Text,
    Integers,
    Words,
    Frames,
}

impl Kind {
    #[inline]
    pub fn is_list(self) -> bool {
        matches!(self, Self::Integers | Self::Words | Self::Frames)
    }
}

/// What has been seen under one key of one event.
#[derive(Clone, Default)]
struct Column {
    has_text: bool,
    has_negative: bool,
    has_float: bool,
    /// The base of the values that are not decimal.
    base: Option<u8>,
    largest_magnitude: u64,
    list: Option<Kind>,
    /// Whether any value is a word of hexadecimal digits that is no decimal number.
    has_bare_hexadecimal: bool,
    /// Whether such a word has a letter or a leading zero.
    shows_hexadecimal: bool,
    /// Whether any value is other text than that.
    has_free_text: bool,
    /// The unit of the first number, which may be empty.
    unit: Option<String>,
    shortest_number: Option<usize>,
    /// The length of the first value that may be bare hexadecimal, and whether any has another.
    first_width: Option<usize>,
    has_other_widths: bool,
}

impl Column {
    #[inline]
    fn add(&mut self, field: &Field) {
        let mut magnitude = 0;
        match field.datum {
            Datum::Text => return self.add_free_text(),
            Datum::Unread => return self.add_unread(field.text),
            Datum::Integers => return self.add_list(Kind::Integers),
            Datum::Words => return self.add_list(Kind::Words),
            Datum::Frames => return self.add_list(Kind::Frames),
            Datum::Float => self.has_float = true,
            Datum::Decimal(value) => magnitude = value,
            Datum::Negative(value) => {
                self.has_negative = true;
                // The least signed value has a magnitude that no positive one has.
                magnitude = value.unsigned_abs() - 1;
            }
            Datum::Hexadecimal(value) => {
                self.base = Some(16);
                magnitude = value;
            }
            Datum::Octal(value) => {
                self.base = Some(8);
                magnitude = value;
            }
        }
        self.largest_magnitude = self.largest_magnitude.max(magnitude);
        let len = field.text.len();
        self.add_width(len);
        self.shortest_number = Some(
            self.shortest_number
                .map_or(len, |shortest| shortest.min(len)),
        );

        // Numbers of different units only stay apart as text.
        let (_, unit) = split_unit(field.text);
        let first_unit = self.unit.get_or_insert_with(|| unit.to_owned());
        // Most units are empty, and `memcmp` is slow on the dangling pointer of an empty string.
        if !unit.bytes().eq(first_unit.bytes()) {
            self.add_free_text();
        }
    }

    #[inline]
    fn add_free_text(&mut self) {
        self.has_text = true;
        self.has_free_text = true;
    }

    #[inline]
    fn add_unread(&mut self, text: &str) {
        self.has_text = true;
        if self.has_free_text || hexadecimal(text).is_none() {
            self.has_free_text = true;
        } else {
            self.has_bare_hexadecimal = true;
            self.shows_hexadecimal |= text.starts_with('0') || text.parse::<u64>().is_err();
            self.add_width(text.len());
        }
    }

    #[inline]
    fn add_width(&mut self, len: usize) {
        let first_width = *self.first_width.get_or_insert(len);
        self.has_other_widths |= len != first_width;
    }

    fn add_list(&mut self, kind: Kind) {
        self.has_text |= self.list.is_some_and(|earlier| earlier != kind);
        self.has_free_text = true;
        self.list = Some(kind);
    }

    /// The type that holds every value. Integers are signed where they can be, so that it is the same in most files.
    fn kind(&self) -> Kind {
        let has_number = self.shortest_number.is_some();
        let exceeds_signed = self.largest_magnitude > i64::MAX.cast_unsigned();
        if self.has_text {
            Kind::Text
        } else if let Some(list) = self.list {
            if has_number { Kind::Text } else { list }
        } else if self.has_float {
            let is_exact = self.base.is_none() && self.largest_magnitude < FLOAT_LIMIT;
            if is_exact { Kind::Float } else { Kind::Text }
        } else if self.has_negative {
            if exceeds_signed {
                Kind::Text
            } else {
                Kind::Signed
            }
        } else if let Some(base) = self.base {
            Kind::Unsigned(base)
        } else if exceeds_signed {
            Kind::Unsigned(10)
        } else {
            Kind::Signed
        }
    }

    /// Whether the values were taken as decimal with nothing to show it, and some would differ in another base.
    fn depends_on_base(&self) -> bool {
        self.largest_magnitude >= 10
            && !(self.has_negative || self.has_float || self.base.is_some())
    }

    /// Whether every value can be read as hexadecimal without a prefix.
    fn may_be_bare_hexadecimal(&self) -> bool {
        let fits_word = self.largest_magnitude < 10_u64.pow(16);
        fits_word
            && !(self.has_free_text || self.has_negative || self.has_float || self.base.is_some())
    }

    /// Whether every value has the 8 digits of a hexadecimal word, or every value the 16.
    fn has_word_width(&self) -> bool {
        !self.has_other_widths && self.first_width.is_some_and(is_word_width)
    }

    /// Whether the values under `key` fill a word, and one shows by a letter or a leading zero that it is hexadecimal.
    fn has_hexadecimal_words(&self, key: &str) -> bool {
        // A mask of CPUs has several words on a larger machine, so it is text in every file.
        let is_cpu_mask = key.ends_with("cpus") || key.ends_with("cpumask");
        self.has_word_width()
            && !is_cpu_mask
            && self.shows_hexadecimal
            && self.may_be_bare_hexadecimal()
            && !is_key_of_name(key)
    }
}

/// The keys of some of an event's lines. CTF has no absent fields, so each shape is an event class.
struct Shape {
    class: u32,
    /// The index of each key among the event's columns.
    columns: Vec<usize>,
}

/// The lines that have one name.
#[derive(Default)]
struct Event {
    shapes: Vec<Shape>,
    keys: Vec<String>,
    /// The column of each key.
    columns: Vec<Column>,
}

impl Event {
    /// The index of the shape that has the keys of `fields`.
    #[inline]
    fn find(&self, fields: &[Field]) -> Option<usize> {
        self.shapes.iter().position(|shape| {
            let mut pairs = shape.columns.iter().zip(fields);
            shape.columns.len() == fields.len()
                && pairs.all(|(&column, field)| self.keys[column] == field.key)
        })
    }

    #[inline]
    fn add(&mut self, shape: usize, fields: &[Field]) -> u32 {
        let shape = &self.shapes[shape];
        for (&column, field) in shape.columns.iter().zip(fields) {
            self.columns[column].add(field);
        }
        shape.class
    }

    fn column_of(&mut self, key: &str) -> usize {
        self.keys
            .iter()
            .position(|known| known == key)
            .unwrap_or_else(|| {
                self.keys.push(key.to_owned());
                self.columns.push(Column::default());
                self.keys.len() - 1
            })
    }

    /// The kind of each column of the event that has this `name`.
    fn kinds(&self, name: &str) -> Vec<Kind> {
        let keyed_columns = || self.keys.iter().zip(&self.columns);
        let prints_words = keyed_columns().any(|(key, column)| column.has_hexadecimal_words(key));
        let mut kinds = Vec::new();
        for (key, column) in keyed_columns() {
            let may_be_word =
                column.has_word_width() && (prints_words || known::suggests_hexadecimal(name, key));
            let is_doubtful = may_be_word || known::is_doubtful(name, key);
            kinds.push(if column.has_hexadecimal_words(key) {
                Kind::BareHexadecimal
            } else if is_doubtful && column.depends_on_base() {
                Kind::Text
            } else {
                column.kind()
            });
        }
        let place_count = match self.keys.as_slice() {
            [first, second, ..] if first == PROBE_LOCATION && second == PROBE_CALLER => 2,
            [first, ..] if first == PROBE_LOCATION => 1,
            _ => return kinds,
        };
        // Old kernels print all of a probe's arguments as hexadecimal without a prefix, and new ones none.
        let arguments = &self.columns[place_count..];
        if arguments.iter().all(Column::may_be_bare_hexadecimal)
            && arguments.iter().any(|column| column.has_bare_hexadecimal)
        {
            kinds[place_count..].fill(Kind::BareHexadecimal);
        }
        kinds
    }
}

/// An event class.
pub struct Class<'a> {
    pub name: &'a str,
    pub keys: Vec<&'a str>,
    /// The kind of each key.
    pub kinds: Vec<Kind>,
}

/// Which of the optional columns any line has.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub has_tgid: bool,
    pub has_flags: bool,
    pub has_instance: bool,
    /// Whether the task of any line is not known.
    pub lacks_pid: bool,
}

#[derive(Default)]
pub struct Schema {
    events: HashMap<String, Event>,
    class_count: usize,
    field_count: usize,
    pub context: Context,
}

impl Schema {
    #[inline]
    pub fn add_context(&mut self, line: &EventLine<&str>) {
        self.context.has_tgid |= line.tgid.is_some();
        self.context.has_flags |= !line.flags.is_empty();
        self.context.has_instance |= !line.instance.is_empty();
    }

    /// Takes in a payload, and gives the index of its class. `None` if it would need one class too many.
    #[inline]
    pub fn add(&mut self, name: &str, fields: &[Field]) -> Option<u32> {
        let mut shape_count = 0;
        if let Some(event) = self.events.get_mut(name) {
            if let Some(shape) = event.find(fields) {
                return Some(event.add(shape, fields));
            }
            shape_count = event.shapes.len();
        }
        let has_room = self.class_count < MAX_CLASSES && self.field_count < MAX_CLASS_FIELDS;
        // An event that has too many shapes may still have that of a whole payload.
        let is_allowed = has_room && (shape_count < MAX_SHAPES || is_whole(fields));
        is_allowed.then(|| self.add_beyond_limits(name, fields))
    }

    /// [`add`](Self::add), which makes a new class whatever their number.
    #[cold]
    pub fn add_beyond_limits(&mut self, name: &str, fields: &[Field]) -> u32 {
        let event = self.events.entry(name.to_owned()).or_default();
        let shape = event.find(fields).unwrap_or_else(|| {
            let columns = fields
                .iter()
                .map(|field| event.column_of(field.key))
                .collect();
            event.shapes.push(Shape {
                class: self.class_count as u32,
                columns,
            });
            self.class_count += 1;
            self.field_count += fields.len();
            event.shapes.len() - 1
        });
        event.add(shape, fields)
    }

    /// Whether these fields have less than every earlier line of their event: other keys, or a shorter last number.
    pub fn falls_short(&self, name: &str, fields: &[Field]) -> bool {
        let Some(event) = self.events.get(name) else {
            return false;
        };
        let Some(shape) = event.find(fields) else {
            return true;
        };
        let Some((&index, last)) = event.shapes[shape].columns.last().zip(fields.last()) else {
            return false;
        };
        let column = &event.columns[index];
        let is_shorter = column
            .shortest_number
            .is_some_and(|len| last.text.len() < len);
        column.kind() != Kind::Text && (is_shorter || last.datum.is_text())
    }

    /// The classes, in the order of their indices.
    pub fn classes(&self) -> Vec<Class<'_>> {
        let mut classes = Vec::new();
        for (name, event) in &self.events {
            let kinds = event.kinds(name);
            for shape in &event.shapes {
                let columns = shape.columns.iter();
                let keys = columns
                    .clone()
                    .map(|&column| event.keys[column].as_str())
                    .collect();
                let kinds = columns.map(|&column| kinds[column]).collect();
                classes.push((shape.class, Class { name, keys, kinds }));
            }
        }
        classes.sort_unstable_by_key(|&(index, _)| index);
        classes.into_iter().map(|(_, class)| class).collect()
    }
}

fn is_whole(fields: &[Field]) -> bool {
    matches!(
        fields,
        [Field {
            key: "text" | "string",
            ..
        }]
    )
}
