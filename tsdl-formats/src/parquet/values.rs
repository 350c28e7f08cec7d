//! The values of a column, as its pages hold them. Text gets a dictionary, and integers are stored as differences.

use std::collections::VecDeque;
use std::hash::Hash;
use std::iter::{once, repeat_n};
use std::sync::Arc;

use anyhow::bail;
use arrow_schema::DataType;
use foldhash::HashMap;
use parquet::basic::Encoding;

use super::encodings::{RunEncoder, append_differences, append_packed};
use crate::arrow::columns::{Column, NameRun};

/// The most bytes of a dictionary. Texts that need more repeat too little for one.
const MAX_DICTIONARY_BYTES: usize = 1 << 20;

/// The distinct texts of a column, and which of them each value is.
pub struct Dictionary<'a> {
    texts: Vec<&'a [u8]>,
    /// The indices of the values that no page holds yet.
    runs: VecDeque<Repeated<u32>>,
}

/// So many consecutive values that are equal.
struct Repeated<T> {
    value: T,
    count: usize,
}

impl<'a> Dictionary<'a> {
    /// The dictionary for the values `keys`, unless it would be too large.
    fn new<K: Copy + Eq + Hash>(
        keys: impl Iterator<Item = Repeated<K>>,
        text_of: impl Fn(K) -> &'a [u8],
    ) -> Option<Self> {
        let mut texts = Vec::new();
        let mut size = 0;
        let mut runs = Vec::<Repeated<u32>>::new();
        let mut known = HashMap::default();
        let mut latest_key = None;
        for Repeated { value: key, count } in keys {
            if let Some(run) = runs.last_mut()
                && latest_key == Some(key)
            {
                run.count += count;
                continue;
            }
            latest_key = Some(key);
            let index = match known.get(&key) {
                Some(&index) => index,
                None => {
                    let text = text_of(key);
                    size += size_of::<u32>() + text.len();
                    if size > MAX_DICTIONARY_BYTES {
                        return None;
                    }
                    texts.push(text);
                    let index = known.len() as u32;
                    known.insert(key, index);
                    index
                }
            };
            runs.push(Repeated {
                value: index,
                count,
            });
        }
        (!known.is_empty()).then(|| Self {
            texts,
            runs: runs.into(),
        })
    }

    pub fn len(&self) -> u32 {
        self.texts.len() as u32
    }

    /// Appends the content of the dictionary's page.
    pub fn encode(&self, output: &mut Vec<u8>) {
        for text in &self.texts {
            append_text(text, output);
        }
    }

    /// Appends the indices of the next `count` values to the content of a page.
    fn encode_next(&mut self, mut count: usize, output: &mut Vec<u8>) {
        let mut encoder = RunEncoder::new(self.len() - 1);
        while count > 0
            && let Some(run) = self.runs.front_mut()
        {
            let taken = run.count.min(count);
            encoder.push(run.value, taken);
            count -= taken;
            run.count -= taken;
            if run.count == 0 {
                self.runs.pop_front();
            }
        }
        output.push(encoder.width() as u8);
        output.extend(encoder.finish());
    }
}

fn append_text(text: &[u8], output: &mut Vec<u8>) {
    output.extend((text.len() as u32).to_le_bytes());
    output.extend_from_slice(text);
}

/// Appends the encoding of some numbers, which are given as a column holds them.
type NumberEncoder = fn(&[u8], &mut Vec<u8>);

/// The values of a column that no page holds yet.
pub enum Values<'a> {
    Numbers {
        bytes: &'a [u8],
        width: usize,
        encoding: Encoding,
        encode: NumberEncoder,
    },
    Texts(Box<dyn Iterator<Item = &'a [u8]> + 'a>),
    Indexed(Dictionary<'a>),
}

impl<'a> Values<'a> {
    pub fn new(column: &'a Column, names: &'a [Arc<str>]) -> anyhow::Result<Self> {
        let numbers = |encoding, encode| Self::Numbers {
            bytes: column.bytes(),
            width: column.ty.primitive_width().unwrap_or(1),
            encoding,
            encode,
        };
        let plain = |encode: NumberEncoder| numbers(Encoding::PLAIN, encode);
        let differences = |encode: NumberEncoder| numbers(Encoding::DELTA_BINARY_PACKED, encode);
        // Parquet has integers of 32 and 64 bits, and keeps an unsigned one as the signed one with the same bits.
        Ok(match &column.ty {
            DataType::Int8 => differences(|bytes, output| {
                append_differences(bytes, |number| i8::from_le_bytes(number).into(), output);
            }),
            DataType::UInt8 => differences(|bytes, output| {
                append_differences(bytes, |number| u8::from_le_bytes(number).into(), output);
            }),
            DataType::Int16 => differences(|bytes, output| {
                append_differences(bytes, |number| i16::from_le_bytes(number).into(), output);
            }),
            DataType::UInt16 => differences(|bytes, output| {
                append_differences(bytes, |number| u16::from_le_bytes(number).into(), output);
            }),
            DataType::Int32 | DataType::UInt32 => differences(|bytes, output| {
                append_differences(bytes, |number| i32::from_le_bytes(number).into(), output);
            }),
            DataType::Int64 | DataType::UInt64 => differences(|bytes, output| {
                append_differences(bytes, i64::from_le_bytes, output);
            }),
            DataType::Float32 | DataType::Float64 => {
                plain(|bytes, output| output.extend_from_slice(bytes))
            }
            DataType::Decimal128(..) => plain(|bytes, output| {
                for &number in bytes.as_chunks().0 {
                    output.extend(i128::from_le_bytes(number).to_be_bytes());
                }
            }),
            DataType::Boolean => plain(|bytes, output| {
                append_packed(bytes.iter().map(|&byte| byte.into()), 1, output);
            }),
            DataType::Utf8 if column.has_names => {
                let repeated = |run: NameRun| Repeated {
                    value: run.index,
                    count: run.len as usize,
                };
                Self::of_texts(
                    || column.name_runs().map(repeated),
                    |index| names[index as usize].as_bytes(),
                )
            }
            DataType::Utf8 | DataType::Binary => match column.only_text() {
                Some(value) => {
                    let count = column.value_count();
                    Self::of_texts(|| once(Repeated { value, count }), |text| text)
                }
                None => {
                    let single = |value| Repeated { value, count: 1 };
                    Self::of_texts(|| column.texts().map(single), |text| text)
                }
            },
            other => bail!("a column of {other} cannot be written as Parquet"),
        })
    }

    fn of_texts<K: Copy + Eq + Hash, I: Iterator<Item = Repeated<K>> + 'a>(
        keys: impl Fn() -> I,
        text_of: impl Fn(K) -> &'a [u8] + 'a,
    ) -> Self {
        match Dictionary::new(keys(), &text_of) {
            Some(dictionary) => Self::Indexed(dictionary),
            None => {
                let texts = keys().flat_map(move |run| repeat_n(text_of(run.value), run.count));
                Self::Texts(Box::new(texts))
            }
        }
    }

    pub fn encoding(&self) -> Encoding {
        match self {
            Self::Numbers { encoding, .. } => *encoding,
            Self::Texts(_) => Encoding::PLAIN,
            Self::Indexed(_) => Encoding::RLE_DICTIONARY,
        }
    }

    pub fn dictionary(&self) -> Option<&Dictionary<'a>> {
        match self {
            Self::Indexed(dictionary) => Some(dictionary),
            Self::Numbers { .. } | Self::Texts(_) => None,
        }
    }

    /// Appends the next `count` values to the content of a page.
    pub fn encode_next(&mut self, count: usize, output: &mut Vec<u8>) {
        match self {
            Self::Numbers {
                bytes,
                width,
                encode,
                ..
            } => {
                let (next, later) = bytes.split_at(count * *width);
                encode(next, output);
                *bytes = later;
            }
            Self::Texts(texts) => texts.take(count).for_each(|text| append_text(text, output)),
            Self::Indexed(dictionary) => dictionary.encode_next(count, output),
        }
    }
}
