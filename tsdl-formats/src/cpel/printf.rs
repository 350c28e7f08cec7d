//! CPEL's formats: those of `printf`, with one argument of 32 bits, and `%k` for a symbol.

use std::io::Write;

/// The widest that one conversion is padded.
const MAX_WIDTH: usize = 1024;

/// A conversion, such as `%-08.3lx`.
#[derive(Default)]
struct Conversion<'f> {
    flags: &'f [u8],
    width: usize,
    precision: Option<usize>,
    kind: u8,
}

impl<'f> Conversion<'f> {
    /// Takes one off the front of `format`, after its `%`.
    fn take(format: &mut &'f [u8]) -> Option<Self> {
        let mut span = |set: &[u8]| {
            format
                .split_off(..format.iter().take_while(|byte| set.contains(byte)).count())
                .unwrap_or_default()
        };
        let number = |digits: &[u8]| {
            digits.iter().fold(0, |number: usize, digit| {
                (number * 10 + usize::from(digit - b'0')).min(MAX_WIDTH)
            })
        };
        let (flags, width) = (span(b"-+ #0"), number(span(b"0123456789")));
        let precision = (!span(b".").is_empty()).then(|| number(span(b"0123456789")));
        span(b"hlLzjt");
        Some(Self {
            flags,
            width,
            precision,
            kind: *format
                .split_off_first()
                .filter(|kind| b"diuxXocsk%p".contains(kind))?,
        })
    }

    fn number(&self, argument: u32, output: &mut Vec<u8>) {
        let has = |flag| self.flags.contains(&flag);
        let (signed, alternate) = (argument.cast_signed(), |prefix| {
            if has(b'#') && argument != 0 {
                prefix
            } else {
                ""
            }
        });
        let (prefix, digits) = match self.kind {
            b'd' | b'i' => (
                if signed < 0 {
                    "-"
                } else if has(b'+') {
                    "+"
                } else if has(b' ') {
                    " "
                } else {
                    ""
                },
                signed.unsigned_abs().to_string(),
            ),
            b'x' => (alternate("0x"), format!("{argument:x}")),
            b'X' => (alternate("0X"), format!("{argument:X}")),
            b'o' => (alternate("0"), format!("{argument:o}")),
            b'u' => ("", argument.to_string()),
            _ => ("0x", format!("{argument:x}")),
        };
        let least = self.precision.unwrap_or(if has(b'0') && !has(b'-') {
            self.width.saturating_sub(prefix.len())
        } else {
            0
        });
        self.pad(format!("{prefix}{digits:0>least$}").as_bytes(), output);
    }

    fn pad(&self, text: &[u8], output: &mut Vec<u8>) {
        let spaces = std::iter::repeat_n(b' ', self.width.saturating_sub(text.len()));
        if self.flags.contains(&b'-') {
            output.extend(text.iter().copied().chain(spaces))
        } else {
            output.extend(spaces.chain(text.iter().copied()))
        }
    }
}

/// Appends `format` with `argument`, and stops once `output` is longer than `limit`.
///
/// `lookup` gives the text for `%s` or `%k`; without any, the argument is shown.
pub fn render<'t>(
    mut format: &[u8],
    argument: u32,
    mut lookup: impl FnMut(u8) -> Option<&'t [u8]>,
    output: &mut Vec<u8>,
    limit: usize,
) {
    while let Some(percent) = memchr::memchr(b'%', format).filter(|_| output.len() <= limit) {
        output.extend_from_slice(&format[..percent]);
        let mut rest = &format[percent + 1..];
        match Conversion::take(&mut rest) {
            Some(Conversion { kind: b'%', .. }) => output.push(b'%'),
            Some(conversion @ Conversion { kind: b'c', .. }) => conversion.pad(
                &[argument as u8][..usize::from(argument as u8 != 0)],
                output,
            ),
            Some(
                conversion @ Conversion {
                    kind: b's' | b'k', ..
                },
            ) => match lookup(conversion.kind) {
                Some(text) => conversion.pad(
                    &text[..text.len().min(conversion.precision.unwrap_or(usize::MAX))],
                    output,
                ),
                None => _ = write!(output, "{argument:#x}"),
            },
            Some(conversion) => conversion.number(argument, output),
            None => output.extend_from_slice(&format[percent..format.len() - rest.len()]),
        }
        format = rest;
    }
    output.extend_from_slice(format);
}

/// Whether the text of `format` follows from its argument alone.
pub fn is_numeric(format: &[u8]) -> bool {
    const MAX_NUMERIC_BYTES: usize = 1 << 16;
    let (mut needs_lookup, mut output) = (false, Vec::new());
    render(
        format,
        0,
        |_| (needs_lookup = true, None).1,
        &mut output,
        MAX_NUMERIC_BYTES,
    );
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
