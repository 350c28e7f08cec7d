//! CPEL's formats: those of `printf`, with one argument of 32 bits, and `%k` for a symbol.

use std::iter::repeat_n;

/// The widest that one conversion is padded.
const MAX_WIDTH: usize = 1024;

/// The longest text that a format may give and still count as numeric.
const MAX_NUMERIC_BYTES: usize = 1 << 16;

/// A conversion, such as `%-08.3lx`.
struct Conversion<'f> {
    flags: &'f [u8],
    width: usize,
    precision: Option<usize>,
    /// The letter at its end.
    kind: u8,
}

impl<'f> Conversion<'f> {
    /// Takes a conversion off the front of `format`, after its `%`. What is no conversion is taken off all the same.
    fn take(format: &mut &'f [u8]) -> Option<Self> {
        let flags = take_all_of(b"-+ #0", format);
        let width = take_number(format);
        let dots = take_all_of(b".", format);
        let precision = if dots.is_empty() {
            None
        } else {
            Some(take_number(format))
        };
        // The argument has 32 bits, whatever size the format gives.
        take_all_of(b"hlLzjt", format);
        let kind = *format.split_off_first()?;
        b"diuxXocsk%p".contains(&kind).then_some(Self {
            flags,
            width,
            precision,
            kind,
        })
    }

    fn has_flag(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn write<'t>(
        &self,
        argument: u32,
        lookup: impl FnOnce(u8) -> Option<&'t [u8]>,
        output: &mut Vec<u8>,
    ) {
        match self.kind {
            b'%' => output.push(b'%'),
            b'c' => match argument as u8 {
                0 => self.write_padded(&[], output),
                character => self.write_padded(&[character], output),
            },
            b's' | b'k' => match lookup(self.kind) {
                Some(text) => {
                    let len = self
                        .precision
                        .map_or(text.len(), |most| most.min(text.len()));
                    self.write_padded(&text[..len], output);
                }
                None => output.extend_from_slice(format!("{argument:#x}").as_bytes()),
            },
            _ => self.write_number(argument, output),
        }
    }

    fn write_number(&self, argument: u32, output: &mut Vec<u8>) {
        let digits = match self.kind {
            b'd' | b'i' => argument.cast_signed().unsigned_abs().to_string(),
            b'u' => argument.to_string(),
            b'o' => format!("{argument:o}"),
            b'X' => format!("{argument:X}"),
            _ => format!("{argument:x}"),
        };
        let prefix = self.prefix(argument);
        let least_digits = match self.precision {
            Some(precision) => precision,
            None if self.has_flag(b'0') && !self.has_flag(b'-') => {
                self.width.saturating_sub(prefix.len())
            }
            None => 0,
        };
        self.write_padded(
            format!("{prefix}{digits:0>least_digits$}").as_bytes(),
            output,
        );
    }

    /// The sign, or the mark of the base, that stands before the digits of `argument`.
    fn prefix(&self, argument: u32) -> &'static str {
        let marks_base = self.has_flag(b'#') && argument != 0;
        match self.kind {
            b'd' | b'i' if argument.cast_signed() < 0 => "-",
            b'd' | b'i' if self.has_flag(b'+') => "+",
            b'd' | b'i' if self.has_flag(b' ') => " ",
            b'o' if marks_base => "0",
            b'x' if marks_base => "0x",
            b'X' if marks_base => "0X",
            b'p' => "0x",
            _ => "",
        }
    }

    fn write_padded(&self, text: &[u8], output: &mut Vec<u8>) {
        let spaces = repeat_n(b' ', self.width.saturating_sub(text.len()));
        if self.has_flag(b'-') {
            output.extend_from_slice(text);
            output.extend(spaces);
        } else {
            output.extend(spaces);
            output.extend_from_slice(text);
        }
    }
}

/// Takes the bytes that are in `set` off the front of `format`.
fn take_all_of<'f>(set: &[u8], format: &mut &'f [u8]) -> &'f [u8] {
    let len = format.iter().take_while(|byte| set.contains(byte)).count();
    let (taken, rest) = format.split_at(len);
    *format = rest;
    taken
}

/// Takes a width or a precision off the front of `format`. No digits mean 0.
fn take_number(format: &mut &[u8]) -> usize {
    let mut number = 0;
    for digit in take_all_of(b"0123456789", format) {
        number = (number * 10 + usize::from(digit - b'0')).min(MAX_WIDTH);
    }
    number
}

/// Appends `format` with `argument`, and converts no more once `output` is longer than `limit`.
///
/// `lookup` is passed `s` or `k`, and gives the text for that conversion. If it has none, the argument is shown.
pub fn render<'t>(
    mut format: &[u8],
    argument: u32,
    mut lookup: impl FnMut(u8) -> Option<&'t [u8]>,
    output: &mut Vec<u8>,
    limit: usize,
) {
    while output.len() <= limit
        && let Some(percent) = memchr::memchr(b'%', format)
    {
        output.extend_from_slice(&format[..percent]);
        let mut rest = &format[percent + 1..];
        match Conversion::take(&mut rest) {
            Some(conversion) => conversion.write(argument, &mut lookup, output),
            None => output.extend_from_slice(&format[percent..format.len() - rest.len()]),
        }
        format = rest;
    }
    output.extend_from_slice(format);
}

/// Whether `format` has a conversion that ends in the letter `kind`.
pub fn has_conversion(mut format: &[u8], kind: u8) -> bool {
    while let Some(percent) = memchr::memchr(b'%', format) {
        format = &format[percent + 1..];
        if Conversion::take(&mut format).is_some_and(|conversion| conversion.kind == kind) {
            return true;
        }
    }
    false
}

/// Whether the text of `format` follows from its argument alone.
pub fn is_numeric(format: &[u8]) -> bool {
    let mut needs_lookup = false;
    let lookup = |_kind| {
        needs_lookup = true;
        None
    };
    let mut output = Vec::new();
    render(format, 0, lookup, &mut output, MAX_NUMERIC_BYTES);
    !needs_lookup && output.len() <= MAX_NUMERIC_BYTES
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversions_behave_as_in_c() {
        let cases = [
            (
                "%d|%u|%x|%X|%o",
                "-2|4294967294|fffffffe|FFFFFFFE|37777777776",
            ),
            ("%5d|%-5d|%05d|%.3d|%ld%%", "   -2|-2   |-0002|-002|-2%"),
            ("%-4s|%4s|%.1s|%k", "hi  |  hi|h|0xfffffffe"),
            ("%d pkts %q %", "-2 pkts %q %"),
        ];
        for (format, expected) in cases {
            let mut output = Vec::new();
            render(
                format.as_bytes(),
                0xffff_fffe,
                |kind| (kind == b's').then_some(b"hi"),
                &mut output,
                100,
            );
            assert_eq!(String::from_utf8(output).unwrap(), expected);
        }
    }
}
