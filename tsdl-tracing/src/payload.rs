//! Encoding the fields of one call, and noting which it has and of what types.

use std::error::Error;
use std::fmt::{self, Debug, Write};

use tracing_core::field::{Field, Visit};
use tsdl_runtime::internal::find_nul;

use crate::columns::{Column, Columns, ValueType};

/// The bytes of a payload, and the columns that describe those after its ids.
#[derive(Debug, Default)]
pub struct Payload {
    pub bytes: Vec<u8>,
    pub columns: Columns,
}

impl Payload {
    /// Starts again, with the ids of spans that come before the fields.
    #[inline]
    pub fn start(&mut self, ids: &[u64]) {
        self.bytes.clear();
        self.columns.clear();
        for id in ids {
            self.bytes.extend_from_slice(&id.to_le_bytes());
        }
    }

    #[inline]
    fn add_column(&mut self, field: &Field, ty: ValueType) {
        let field = field.index() as u32;
        self.columns.push(Column { field, ty });
    }

    #[inline]
    fn add_number(&mut self, field: &Field, ty: ValueType, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.add_column(field, ty);
    }

    /// Adds the text that `write` gives. If that fails, the text ends there.
    #[inline]
    fn add_text(&mut self, field: &Field, write: impl FnOnce(&mut TextSink) -> fmt::Result) {
        let start = self.bytes.len();
        let mut sink = TextSink {
            bytes: &mut self.bytes,
            has_nul: false,
        };
        write(&mut sink).ok();
        if sink.has_nul {
            self.add_text_as_bytes(field, start);
        } else {
            self.bytes.push(0);
            self.add_column(field, ValueType::String);
        }
    }

    /// Adds the text from `start` on as bytes, since a string would end at its NUL.
    #[cold]
    fn add_text_as_bytes(&mut self, field: &Field, start: usize) {
        let text = self.bytes.split_off(start);
        self.record_bytes(field, &text);
    }
}

struct TextSink<'b> {
    bytes: &'b mut Vec<u8>,
    has_nul: bool,
}

impl Write for TextSink<'_> {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.has_nul |= find_nul(text.as_bytes()).is_some();
        self.bytes.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

impl Visit for Payload {
    fn record_i64(&mut self, field: &Field, value: i64) {
        self.add_number(field, ValueType::Signed, &value.to_le_bytes());
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.add_number(field, ValueType::Unsigned, &value.to_le_bytes());
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.add_number(field, ValueType::Float, &value.to_le_bytes());
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.add_number(field, ValueType::Bool, &[value.into()]);
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.add_text(field, |text| text.write_str(value));
    }

    fn record_bytes(&mut self, field: &Field, value: &[u8]) {
        // A length that this cuts is far past the largest event, so the recording refuses it.
        let len = value.len() as u32;
        self.bytes.extend_from_slice(&len.to_le_bytes());
        self.bytes.extend_from_slice(value);
        self.add_column(field, ValueType::Bytes);
    }

    fn record_error(&mut self, field: &Field, value: &(dyn Error + 'static)) {
        self.add_text(field, |text| {
            write!(text, "{value}")?;
            let mut sources = std::iter::successors(value.source(), |&error| error.source());
            sources.try_for_each(|source| write!(text, ": {source}"))
        });
    }

    /// Integers of 128 bits come here too, and so become text: babeltrace2 reads none wider than 64.
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.add_text(field, |text| write!(text, "{value:?}"));
    }
}
