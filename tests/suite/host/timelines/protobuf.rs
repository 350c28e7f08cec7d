//! As much of protocol buffers as the tests of timelines need.

/// The fields of an encoded message.
#[derive(Clone, Copy)]
pub struct Message<'a>(pub &'a [u8]);

enum Value<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

impl<'a> Message<'a> {
    /// Each message or text in the field with this `number`.
    pub fn all(self, number: u64) -> impl Iterator<Item = Self> {
        self.values(number).filter_map(|value| match value {
            Value::Bytes(bytes) => Some(Self(bytes)),
            Value::Number(_) => None,
        })
    }

    pub fn number(self, number: u64) -> Option<u64> {
        self.values(number).find_map(|value| match value {
            Value::Number(number) => Some(number),
            Value::Bytes(_) => None,
        })
    }

    pub fn text(self, number: u64) -> Option<&'a str> {
        self.all(number)
            .next()
            .map(|text| str::from_utf8(text.0).unwrap())
    }

    fn values(mut self, number: u64) -> impl Iterator<Item = Value<'a>> {
        std::iter::from_fn(move || {
            while !self.0.is_empty() {
                let tag = self.take_varint();
                let value = match tag & 7 {
                    0 => Value::Number(self.take_varint()),
                    1 => Value::Bytes(self.0.split_off(..8).unwrap()),
                    _ => {
                        let len = self.take_varint() as usize;
                        Value::Bytes(self.0.split_off(..len).unwrap())
                    }
                };
                if tag >> 3 == number {
                    return Some(value);
                }
            }
            None
        })
    }

    fn take_varint(&mut self) -> u64 {
        let len = 1 + self.0.iter().position(|&byte| byte < 0x80).unwrap();
        let bytes = self.0.split_off(..len).unwrap().iter().rev();
        bytes.fold(0, |value, byte| (value << 7) | u64::from(byte & 0x7f))
    }
}

pub fn varint(value: usize) -> Vec<u8> {
    match value {
        ..0x80 => vec![value as u8],
        _ => [vec![value as u8 | 0x80], varint(value >> 7)].concat(),
    }
}

/// The field with this `number`, which holds `bytes`.
pub fn field(number: usize, bytes: &[u8]) -> Vec<u8> {
    [&varint((number << 3) | 2), &varint(bytes.len()), bytes].concat()
}
