//! The encoding of protocol buffers, written straight into bytes.
//!
//! A library would build a tree of owned messages for each event first.

const VARINT: u32 = 0;
const FIXED_64: u32 = 1;
const DELIMITED: u32 = 2;

const MAX_COMPARED_BYTES: usize = 256;

/// The encoded fields of a message.
#[derive(Default)]
pub struct Fields(Vec<u8>);

impl Fields {
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn append(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    #[inline]
    pub fn unsigned(&mut self, field: u32, value: u64) {
        self.tag(field, VARINT);
        self.varint(value);
    }

    #[inline]
    pub fn signed(&mut self, field: u32, value: i64) {
        self.unsigned(field, value.cast_unsigned());
    }

    pub fn double(&mut self, field: u32, value: f64) {
        self.tag(field, FIXED_64);
        self.0.extend_from_slice(&value.to_le_bytes());
    }

    #[inline]
    pub fn text(&mut self, field: u32, text: &str) {
        self.tag(field, DELIMITED);
        self.varint(text.len() as u64);
        self.0.extend_from_slice(text.as_bytes());
    }

    /// Adds the message whose fields `fill` writes.
    #[inline]
    pub fn message(&mut self, field: u32, fill: impl FnOnce(&mut Self)) {
        self.tag(field, DELIMITED);
        // Most messages are short, and their length takes one byte.
        let place = self.0.len();
        self.0.push(0);
        fill(self);
        match self.0.len() - place - 1 {
            len @ ..0x80 => self.0[place] = len as u8,
            len => self.widen_length(place, len),
        }
    }

    /// Drops the last field, which lies from `start` on, if one of the messages that make up the first `len` bytes is
    /// the same. Only short messages at the start are compared, so that the time is bounded.
    #[inline]
    pub fn drop_if_repeated(&mut self, start: usize, len: usize) {
        let last = &self.0[start..];
        let mut earlier = &self.0[..len.min(MAX_COMPARED_BYTES)];
        while let [_tag, len @ ..0x80, ..] = *earlier
            && let Some((field, rest)) = earlier.split_at_checked(2 + usize::from(len))
        {
            if field == last {
                return self.0.truncate(start);
            }
            earlier = rest;
        }
    }

    /// Puts `len` at `place`, where one byte was left for it.
    fn widen_length(&mut self, place: usize, len: usize) {
        self.0[place] = len as u8 | 0x80;
        let end = self.0.len();
        self.varint(len as u64 >> 7);
        let added = self.0.len() - end;
        self.0[place + 1..].rotate_right(added);
    }

    #[inline]
    fn tag(&mut self, field: u32, wire_type: u32) {
        self.varint(u64::from((field << 3) | wire_type));
    }

    #[inline]
    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::Fields;

    #[test]
    fn a_long_message_gets_a_long_length() {
        let mut fields = Fields::default();
        fields.message(1, |inner| inner.text(2, &"x".repeat(297)));
        assert_eq!(
            fields.as_bytes()[..7],
            [0x0a, 0xac, 0x02, 0x12, 0xa9, 0x02, b'x']
        );
        assert_eq!(fields.len(), 303);
    }
}
