//! Numbers with their digits in groups.

use std::fmt;

use crate::format::Sheet;

/// A decimal number, with commas from 10,000 on.
pub struct Grouped(pub i128);

impl fmt::Display for Grouped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sheet = Sheet::default();
        decimal(self.0, &mut sheet);
        f.write_str(&String::from_utf8_lossy(sheet.as_bytes()))
    }
}

pub fn decimal(value: i128, sheet: &mut Sheet) {
    sheet.put(*b"-", usize::from(value < 0));
    match u64::try_from(value.unsigned_abs()) {
        Ok(small @ ..10_000) => sheet.unsigned(small),
        Ok(large) => thousands(large, sheet),
        Err(_) => grouped(&value.unsigned_abs().to_string(), 3, b',', sheet),
    }
}

fn thousands(value: u64, sheet: &mut Sheet) {
    if value < 1000 {
        return sheet.unsigned(value);
    }
    thousands(value / 1000, sheet);
    sheet.fixed(b",");
    sheet.digits((value % 1000) as u32, 3);
}

/// A number in the base of its type. Binary is shown as hexadecimal.
pub fn in_base(value: i128, base: u8, sheet: &mut Sheet) {
    let (prefix, digits, group) = match base {
        10 => return decimal(value, sheet),
        8 => ("0", format!("{:o}", value.unsigned_abs()), 3),
        _ => ("0x", format!("{:x}", value.unsigned_abs()), 4),
    };
    sheet.put(*b"-", usize::from(value < 0));
    sheet.text(prefix);
    grouped(&digits, group, b':', sheet);
}

fn grouped(digits: &str, group: usize, separator: u8, sheet: &mut Sheet) {
    for (index, digits) in digits.as_bytes().rchunks(group).rev().enumerate() {
        sheet.put([separator], usize::from(index > 0));
        sheet.bytes(digits);
    }
}
