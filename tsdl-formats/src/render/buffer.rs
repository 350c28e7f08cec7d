//! The buffer that text is built in.
//!
//! Output is mostly short pieces, and a call to copy each costs more than the piece. So the buffer always has spare
//! bytes at its end: a piece is stored with one move of a fixed size, and the length only grows by what counts.

use std::fmt;
use std::ops::RangeInclusive;

/// The size of one move.
const MOVE: usize = 32;

/// Text that is appended often.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Literal {
    head: [u8; MOVE],
    len: usize,
    /// What does not fit the head.
    tail: Box<[u8]>,
}

impl Literal {
    /// What `write` appends.
    pub fn of(write: impl FnOnce(&mut TextBuffer)) -> Self {
        let mut buffer = TextBuffer::default();
        write(&mut buffer);
        Self::new(buffer.as_bytes())
    }

    pub fn new(text: impl AsRef<[u8]>) -> Self {
        let (start, tail) = text.as_ref().split_at(text.as_ref().len().min(MOVE));
        let mut head = [0; MOVE];
        head[..start.len()].copy_from_slice(start);
        Self {
            head,
            len: start.len(),
            tail: tail.into(),
        }
    }
}

/// The bytes that a format does not copy as they are: controls, and some that are given.
pub struct SpecialBytes([bool; 256]);

impl SpecialBytes {
    /// The controls, the `marks`, and the bytes of `beyond_ascii`.
    pub const fn new(marks: &[u8], beyond_ascii: RangeInclusive<u8>) -> Self {
        let (mut table, mut index) = ([false; 256], 0);
        while index < table.len() {
            let byte = index as u8;
            table[index] |= byte.is_ascii_control()
                || (*beyond_ascii.start() <= byte && byte <= *beyond_ascii.end());
            if index < marks.len() {
                assert!(!Self::is_never(marks[index]));
                table[marks[index] as usize] = true;
            }
            index += 1;
        }
        Self(table)
    }

    /// Whether no format takes `byte` as special.
    #[inline(always)]
    const fn is_never(byte: u8) -> bool {
        (byte.wrapping_sub(b' ') < 95)
            & (byte != b'"')
            & (byte != b'\'')
            & (byte != b'?')
            & (byte != b'\\')
    }
}

#[derive(Default)]
pub struct TextBuffer {
    bytes: Vec<u8>,
    len: usize,
}

impl TextBuffer {
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn capacity(&self) -> usize {
        self.bytes.len()
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, more: usize) {
        // The allocation doubles, but pages that get no text are never touched.
        self.bytes
            .resize(self.len + more + self.len.clamp(256, 1 << 14), 0);
    }

    /// Stores all of `bytes`, and keeps the first `len`.
    #[inline(always)]
    pub fn put<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        // No length has this bit, and without it the sum cannot overflow.
        let start = self.len & (usize::MAX >> 1);
        match self.bytes.get_mut(start..start + N) {
            Some(target) => {
                target.copy_from_slice(&bytes);
                self.len = start + len;
            }
            None => self.put_after_growing(bytes, len),
        }
    }

    #[cold]
    #[inline(never)]
    fn put_after_growing<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        self.room(N).copy_from_slice(&bytes);
        self.len += len;
    }

    #[inline(always)]
    pub fn fixed<const N: usize>(&mut self, bytes: &[u8; N]) {
        self.put(*bytes, N);
    }

    #[inline(always)]
    pub fn literal(&mut self, literal: &Literal) {
        self.put(literal.head, literal.len);
        if !literal.tail.is_empty() {
            self.bytes(&literal.tail);
        }
    }

    /// The next `len` bytes, to be filled.
    #[inline(always)]
    fn room(&mut self, len: usize) -> &mut [u8] {
        if self.bytes.len() < self.len + len {
            self.grow(len);
        }
        &mut self.bytes[self.len..self.len + len]
    }

    /// Lets `write` fill up to `most` bytes, and say how many.
    #[inline]
    pub fn fill(&mut self, most: usize, write: impl FnOnce(&mut [u8]) -> usize) {
        self.len += write(self.room(most));
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.room(bytes.len()).copy_from_slice(bytes);
        self.len += bytes.len();
    }

    #[inline]
    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    /// Appends `bytes` up to the first special one, and gives that one and the rest.
    #[inline(always)]
    pub fn plain_prefix<'a>(&mut self, mut bytes: &'a [u8], specials: &SpecialBytes) -> &'a [u8] {
        while let Some((chunk, rest)) = bytes.split_first_chunk::<32>()
            && chunk.iter().fold(true, |is_plain, &byte| {
                is_plain & SpecialBytes::is_never(byte)
            })
        {
            // Without an early exit, that test is a few vector instructions.
            self.fixed(chunk);
            bytes = rest;
        }
        let mut plain = 0;
        for (target, &byte) in self.room(bytes.len()).iter_mut().zip(bytes) {
            if specials.0[usize::from(byte)] {
                break;
            }
            (*target, plain) = (byte, plain + 1);
        }
        self.len += plain;
        &bytes[plain..]
    }

    /// For what is too rare to need speed.
    pub fn display(&mut self, value: impl fmt::Display) {
        _ = fmt::Write::write_fmt(self, format_args!("{value}"));
    }
}

impl fmt::Write for TextBuffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text(text);
        Ok(())
    }
}
