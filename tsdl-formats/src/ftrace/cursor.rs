//! Taking words and numbers off the front of a text.

/// The part of a text that is still to be read.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub rest: &'a str,
}

impl<'a> Cursor<'a> {
    /// Takes ASCII characters for as long as `accept` does.
    #[inline]
    pub fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a str {
        let bytes = self.rest.bytes();
        let len = bytes
            .take_while(|&byte| byte.is_ascii() && accept(byte))
            .count();
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        taken
    }

    #[inline]
    pub fn skip_blanks(&mut self) -> &'a str {
        self.take_while(|byte| byte == b' ' || byte == b'\t')
    }

    /// Takes blanks, of which there must be at least one.
    #[inline]
    pub fn expect_blanks(&mut self) -> Option<()> {
        let blanks = self.skip_blanks();
        (!blanks.is_empty()).then_some(())
    }

    #[inline(always)]
    pub fn expect(&mut self, mark: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(mark)?;
        Some(())
    }

    /// Takes `mark` if it comes next, and says whether it did.
    #[inline(always)]
    pub fn skip(&mut self, mark: &str) -> bool {
        self.expect(mark).is_some()
    }

    /// Takes decimal digits, of which there must be at least one.
    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Option<T> {
        let mut value = 0_u64;
        let mut len = 0;
        for byte in self.rest.bytes().take_while(u8::is_ascii_digit) {
            value = value.checked_mul(10)?.checked_add(u64::from(byte - b'0'))?;
            len += 1;
        }
        if len == 0 {
            return None;
        }
        self.rest = &self.rest[len..];
        value.try_into().ok()
    }

    /// Takes the fraction that follows `whole`, if any does, and gives both in units of so many decimal `places`.
    #[inline]
    pub fn with_fraction(&mut self, whole: u64, places: u32) -> Option<u64> {
        let scaled = whole.checked_mul(10_u64.pow(places))?;
        if !self.skip(".") {
            return Some(scaled);
        }
        let len_before = self.rest.len();
        let fraction: u64 = self.number()?;
        let digit_count = u32::try_from(len_before - self.rest.len()).ok()?;
        scaled.checked_add(fraction * 10_u64.pow(places.checked_sub(digit_count)?))
    }
}
