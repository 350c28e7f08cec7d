//! The values of numbers and strings.

use std::borrow::Cow;
use std::num::IntErrorKind;

use crate::diagnostic::Diagnostic;

/// A decimal, octal or hexadecimal constant, with any of C's suffixes.
pub fn number(text: &str) -> Result<u64, Diagnostic> {
    let (digits, radix) = match text.trim_end_matches(['u', 'U', 'l', 'L']) {
        digits if digits.starts_with("0x") || digits.starts_with("0X") => (&digits[2..], 16),
        digits if digits.starts_with('0') => (digits, 8),
        digits => (digits, 10),
    };
    u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        IntErrorKind::PosOverflow => {
            Diagnostic::error("this number is too large").help("numbers have at most 64 bits")
        }
        _ if radix == 8 => {
            Diagnostic::error("invalid number").help("a leading `0` makes a number octal")
        }
        _ => Diagnostic::error("invalid number")
            .help("write it as `42`, `052` or `0x2a`; a name cannot start with a digit"),
    })
}

/// A string or a character constant. As in C, it ends at an escaped NUL.
pub fn quoted(text: &str) -> Result<Cow<'_, str>, Diagnostic> {
    let (quote, mut rest) = text.trim_start_matches('L').split_at(1);
    if rest.contains('\0') {
        return Err(
            Diagnostic::error("this string holds a NUL byte").help("metadata is text: remove it")
        );
    }
    let unclosed = || {
        Diagnostic::error("this string never ends")
            .help(format!("close it with `{quote}` on the same line"))
    };
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend_from_slice(plain.as_bytes());
        rest = unescape(escape, &mut bytes).ok_or_else(|| {
            Diagnostic::error("this string has an unknown escape")
                .help(r"write a backslash as `\\`")
        })?;
    }
    let rest = rest.strip_suffix(quote).ok_or_else(unclosed)?;
    if bytes.is_empty() {
        return Ok(Cow::Borrowed(rest));
    }
    bytes.extend_from_slice(rest.as_bytes());
    Ok(Cow::Owned(tsdl_runtime::Text::new(&bytes).to_string()))
}

/// Appends what the escape that starts `text` stands for, and gives the text after it.
fn unescape<'a>(text: &'a str, bytes: &mut Vec<u8>) -> Option<&'a str> {
    let digits = |text: &'a str, radix: u32, most: usize| {
        let len = text
            .chars()
            .take(most)
            .take_while(|digit| digit.is_digit(radix))
            .count();
        Some((u32::from_str_radix(&text[..len], radix).ok()?, &text[len..]))
    };
    let after = text.get(1..)?;
    let (value, rest) = match text.as_bytes()[0] {
        b'0'..=b'7' => digits(text, 8, 3)?,
        b'x' | b'X' => digits(after, 16, 3)?,
        kind @ (b'u' | b'U') => {
            let (code, rest) = digits(after, 16, if kind == b'u' { 4 } else { 8 })?;
            bytes.extend_from_slice(char::from_u32(code)?.encode_utf8(&mut [0; 4]).as_bytes());
            return Some(rest);
        }
        letter => (simple_escape(letter)?.into(), after),
    };
    bytes.push(u8::try_from(value).ok()?);
    Some(rest)
}

/// The byte that a backslash and `letter` stand for.
fn simple_escape(letter: u8) -> Option<u8> {
    match letter {
        b'\'' | b'"' | b'?' | b'\\' => Some(letter),
        b'a' => Some(0x07),
        b'b' => Some(0x08),
        b'f' => Some(0x0c),
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'v' => Some(0x0b),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_three_bases_and_suffixes() {
        let values = ["0", "017", "0x1Full", "18446744073709551615U"].map(|text| number(text).ok());
        assert_eq!(values, [Some(0), Some(15), Some(31), Some(u64::MAX)]);
        assert!(
            ["1x", "08", "0x", "18446744073709551616"]
                .iter()
                .all(|text| number(text).is_err())
        );
    }

    #[test]
    fn strings_have_the_escapes_of_c() {
        assert_eq!(
            quoted(r#""a\t\"\x41\x0231\101\u00e9\0gone""#).unwrap(),
            "a\t\"A#1Aé"
        );
        assert_eq!(quoted(r"L'\n'").unwrap(), "\n");
        assert!(
            [r#""a\q""#, r#""a\""#, "\"", r#""\é""#]
                .iter()
                .all(|text| quoted(text).is_err())
        );
    }
}
