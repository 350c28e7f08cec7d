//! Numbers with their digits in groups.

use std::fmt;

use crate::render::TextBuffer;

/// A decimal number, with commas from 10,000 on.
pub struct Grouped(pub i128);

impl fmt::Display for Grouped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = TextBuffer::default();
        decimal(self.0, &mut buffer);
        f.write_str(&String::from_utf8_lossy(buffer.as_bytes()))
    }
}

/// Appends what [`Grouped`] shows.
pub fn decimal(value: i128, buffer: &mut TextBuffer) {
    buffer.fixed_if(value < 0, b"-");
    match u64::try_from(value.unsigned_abs()) {
        Ok(small @ ..10_000) => buffer.unsigned(small),
        Ok(large) => thousands(large, buffer),
        Err(_) => grouped(&value.unsigned_abs().to_string(), 3, b',', buffer),
    }
}

fn thousands(value: u64, buffer: &mut TextBuffer) {
    if value < 1000 {
        return buffer.unsigned(value);
    }
    thousands(value / 1000, buffer);
    buffer.fixed(b",");
    buffer.digits((value % 1000) as u32, 3);
}

/// Appends a number in the base of its type. Binary is shown as hexadecimal.
pub fn in_base(value: i128, base: u8, buffer: &mut TextBuffer) {
    let (prefix, digits, group_len) = match base {
        10 => return decimal(value, buffer),
        8 => ("0", format!("{:o}", value.unsigned_abs()), 3),
        _ => ("0x", format!("{:x}", value.unsigned_abs()), 4),
    };
    buffer.fixed_if(value < 0, b"-");
    buffer.text(prefix);
    grouped(&digits, group_len, b':', buffer);
}

fn grouped(digits: &str, group_len: usize, separator: u8, buffer: &mut TextBuffer) {
    for (index, digits) in digits.as_bytes().rchunks(group_len).rev().enumerate() {
        buffer.fixed_if(index > 0, &[separator]);
        buffer.bytes(digits);
    }
}
