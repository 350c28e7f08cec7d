//! A value as it is written, and what it can be read as.

use smallvec::SmallVec;

/// The most fields that a payload is split into. One with more is kept whole.
pub const MAX_FIELDS: usize = 128;

/// The longest key, unit, or name of an event within a message.
pub const MAX_WORD_BYTES: usize = 128;

/// So many decimal digits always come back unchanged from a float.
pub const FLOAT_DIGITS: usize = f64::DIGITS as usize;

/// The fields of one event. Most events have few, which need no allocation.
pub type Fields<'a> = SmallVec<[Field<'a>; 16]>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Datum {
    Decimal(u64),
    Negative(i64),
    Hexadecimal(u64),
    Octal(u64),
    Float,
    Text,
    /// Text that has no quotes, and looks like no number.
    Unread,
    /// Signed integers, as [`integers`] finds them.
    Integers,
    /// Hexadecimal words with commas between them.
    Words,
    /// The frames of a stack, one on each line.
    Frames,
}

impl Datum {
    pub fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::Unread)
    }
}

/// How a field's value is written, where that is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    /// The text shows it.
    Told,
    /// Decimal, perhaps with leading zeros.
    Decimal,
    /// Hexadecimal, with or without `0x`.
    Hexadecimal,
    Octal,
    /// Decimal or not. Digits that would differ in value stay text.
    Doubtful,
    /// Text, even if it looks like a number.
    Text,
}

impl Notation {
    /// The notation that has this name in a table.
    pub fn named(name: &str) -> Self {
        match name {
            "told" => Self::Told,
            "decimal" => Self::Decimal,
            "hex" => Self::Hexadecimal,
            "octal" => Self::Octal,
            "doubtful" => Self::Doubtful,
            _ => Self::Text,
        }
    }

    /// The notation of a field that has this one in its event's format, on a line of `style`.
    #[inline]
    pub fn in_style(self, style: Style) -> Self {
        match (style, self) {
            (Style::Raw, Self::Hexadecimal | Self::Octal) => Self::Doubtful,
            _ => self,
        }
    }
}

/// What has printed a payload.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Style {
    /// The event's format.
    #[default]
    Formatted,
    /// `trace-cmd report -R`. Newer versions print a number as the event's format does, and older ones in decimal.
    Raw,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field<'a> {
    pub key: &'a str,
    pub text: &'a str,
    pub datum: Datum,
}

impl<'a> Field<'a> {
    /// A field that is written in `notation`. If it is not, it is text.
    #[inline]
    pub fn new(key: &'a str, text: &'a str, notation: Notation) -> Self {
        let (number, _unit) = split_unit(text);
        let datum = match notation {
            Notation::Told => infer(key, number),
            Notation::Decimal => decimal(number).or_else(|| float(number)),
            Notation::Hexadecimal => hexadecimal(number).map(Datum::Hexadecimal),
            Notation::Octal => digits(number, 8).map(Datum::Octal),
            Notation::Doubtful => unambiguous(number),
            Notation::Text => Some(Datum::Text),
        };
        Self {
            key,
            text,
            datum: datum.unwrap_or(Datum::Unread),
        }
    }

    pub fn text(key: &'a str, text: &'a str) -> Self {
        Self {
            key,
            text,
            datum: Datum::Text,
        }
    }

    /// A number that the line does not print as such.
    pub fn derived(key: &'a str, value: u64) -> Self {
        Self {
            key,
            text: "",
            datum: Datum::Decimal(value),
        }
    }

    /// What a function has returned: a signed word, which may be written as unsigned hexadecimal.
    pub fn returned(text: &'a str) -> Self {
        let mut field = Self::new("ret", text, Notation::Told);
        if let Datum::Hexadecimal(word) = field.datum {
            field.datum = signed(word.cast_signed());
        }
        field
    }
}

fn signed(value: i64) -> Datum {
    u64::try_from(value).map_or(Datum::Negative(value), Datum::Decimal)
}

/// What `text` looks like, unless that is text.
#[inline]
fn infer(key: &str, text: &str) -> Option<Datum> {
    if is_key_of_name(key) {
        return None;
    }
    match text.as_bytes() {
        [b'0', b'x', ..] => hexadecimal(text).map(Datum::Hexadecimal),
        // The kernel pads a CPU's number with zeros. Elsewhere they may mean octal, or a mask.
        [b'0', b'0'..=b'9', ..] => {
            let is_cpu = (key.ends_with("cpu") || key == "cpu_id") && text.len() < 8;
            decimal(text).filter(|_| is_cpu)
        }
        [b'{', .., b'}'] => integers(text)
            .all(|element| element.is_some())
            .then_some(Datum::Integers),
        _ => decimal(text).or_else(|| float(text)),
    }
}

/// Whether the values of `key` are names, whatever they look like.
#[inline]
pub fn is_key_of_name(key: &str) -> bool {
    key.ends_with("comm") || key.ends_with("name")
}

/// The number in `text`, if it shows its base or has the same value in each.
fn unambiguous(text: &str) -> Option<Datum> {
    let has_letter = text.contains(|c: char| c.is_ascii_alphabetic());
    // Letters alone may be a name, such as `add`.
    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    let value = hexadecimal(text)?;
    let is_certain = value < 10 || (has_letter && has_digit) || is_padded_word(text);
    is_certain.then_some(Datum::Hexadecimal(value))
}

/// Whether `text` has the zeros that fill a pointer to its 32 or 64 bits.
fn is_padded_word(text: &str) -> bool {
    text.starts_with('0') && is_word_width(text.len())
}

/// Whether `len` hexadecimal digits make a word of 32 or 64 bits.
pub fn is_word_width(len: usize) -> bool {
    matches!(len, 8 | 16)
}

/// A number of up to 64 bits that has only digits.
#[inline]
fn digits(text: &str, radix: u32) -> Option<u64> {
    // The parser would accept a sign.
    if text.starts_with('+') {
        return None;
    }
    u64::from_str_radix(text, radix).ok()
}

#[inline]
fn decimal(text: &str) -> Option<Datum> {
    if text.starts_with('-') {
        text.parse().ok().map(signed)
    } else {
        text.parse().ok().map(Datum::Decimal)
    }
}

/// A hexadecimal number with or without `0x`, or a null pointer. Blanks may pad it.
#[inline]
pub fn hexadecimal(text: &str) -> Option<u64> {
    let text = text.trim_ascii_start();
    match text {
        "(null)" | "(nil)" => Some(0),
        _ => digits(text.strip_prefix("0x").unwrap_or(text), 16),
    }
}

/// `DIGITS.DIGITS`, unless a float would lose some of them.
fn float(text: &str) -> Option<Datum> {
    let (whole, fraction) = text.strip_prefix('-').unwrap_or(text).split_once('.')?;
    let is_number = digits(whole, 10).is_some() && digits(fraction, 10).is_some();
    (is_number && whole.len() + fraction.len() <= FLOAT_DIGITS).then_some(Datum::Float)
}

/// The elements of `{1 2 3}` or `{0x1,0x2}`. One that is no signed integer is `None`.
pub fn integers(list: &str) -> impl Iterator<Item = Option<i64>> {
    let elements = list.trim_matches(['{', '}']).split([' ', ',']);
    elements
        .filter(|element| !element.is_empty())
        .map(|element| match element.as_bytes() {
            [b'0', b'x', ..] => hexadecimal(element)?.try_into().ok(),
            [b'0', _, ..] => None,
            _ => element.parse().ok(),
        })
}

/// The elements of `1, 7ffc, 0`. One that is no hexadecimal number is `None`.
pub fn words(list: &str) -> impl Iterator<Item = Option<u64>> {
    list.split(',').map(|word| hexadecimal(word.trim_ascii()))
}

/// A value without the unit in brackets that follows it, and that unit or nothing.
#[inline]
pub fn split_unit(text: &str) -> (&str, &str) {
    match text
        .strip_suffix(']')
        .and_then(|text| text.split_once(" ["))
    {
        Some((value, unit)) if is_word(unit) => (value, unit),
        _ => (text, ""),
    }
}

/// Whether `text` is an identifier.
pub fn is_word(text: &str) -> bool {
    text.len() <= MAX_WORD_BYTES
        && text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
