//! The buffer that text is built in.
//!
//! Output is mostly short pieces, and a call to copy each costs more than the piece. So the buffer always has spare
//! bytes at its end: a piece is stored with one move of a fixed size, and the length only grows by what counts.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::mpsc::SyncSender;

/// How many bytes of a string are tested at once for special ones.
const CHUNK_BYTES: usize = 32;

/// How much text a buffer with a drain collects before it passes that on.
const DRAINED_BYTES: usize = 1 << 20;

/// Text that is appended often, in a form that makes that fast. Its first `HEAD_BYTES` are stored with one move.
#[derive(Clone, Debug, PartialEq)]
pub struct Literal<const HEAD_BYTES: usize = 32> {
    /// The start of the text, padded with zeros.
    head: [u8; HEAD_BYTES],
    head_len: usize,
    /// What does not fit the head.
    tail: Box<[u8]>,
}

impl<const HEAD_BYTES: usize> Default for Literal<HEAD_BYTES> {
    fn default() -> Self {
        Self::new("")
    }
}

impl<const HEAD_BYTES: usize> Literal<HEAD_BYTES> {
    /// What `write` appends.
    pub fn of(write: impl FnOnce(&mut TextBuffer)) -> Self {
        let mut buffer = TextBuffer::default();
        write(&mut buffer);
        Self::new(buffer.as_bytes())
    }

    pub fn new(text: impl AsRef<[u8]>) -> Self {
        let text = text.as_ref();
        let head_len = text.len().min(HEAD_BYTES);
        let mut head = [0; HEAD_BYTES];
        head[..head_len].copy_from_slice(&text[..head_len]);
        Self {
            head,
            head_len,
            tail: text[head_len..].into(),
        }
    }
}

/// The bytes that a format does not copy as they are, as a table by byte.
pub struct SpecialBytes([bool; 256]);

impl SpecialBytes {
    /// ASCII's control characters, the `marks`, and the bytes of `beyond_ascii`.
    pub const fn new(mut marks: &[u8], beyond_ascii: RangeInclusive<u8>) -> Self {
        let mut table = [false; 256];
        let mut index = 0;
        while index < table.len() {
            let byte = index as u8;
            let is_in_range = *beyond_ascii.start() <= byte && byte <= *beyond_ascii.end();
            table[index] = byte.is_ascii_control() || is_in_range;
            index += 1;
        }
        while let [mark, rest @ ..] = marks {
            assert!(!is_always_plain(*mark));
            table[*mark as usize] = true;
            marks = rest;
        }
        Self(table)
    }

    #[inline(always)]
    fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}

/// Whether no format takes `byte` as special. With `&` in place of `&&`, the test has no branch.
#[inline(always)]
const fn is_always_plain(byte: u8) -> bool {
    let is_printable = byte.wrapping_sub(b' ') <= b'~' - b' ';
    is_printable & (byte != b'"') & (byte != b'\'') & (byte != b'?') & (byte != b'\\')
}

/// Whether no format takes any byte of `chunk` as special. Having no early exit, this is a few vector instructions.
#[inline(always)]
fn is_all_plain(chunk: &[u8; CHUNK_BYTES]) -> bool {
    chunk
        .iter()
        .fold(true, |is_plain, &byte| is_plain & is_always_plain(byte))
}

/// Text that grows at its end. Each method that is named for a kind of text appends such text.
#[derive(Default)]
pub struct TextBuffer {
    /// The text, and spare bytes after it.
    bytes: Vec<u8>,
    /// The length of the text.
    len: usize,
    /// Where the text goes in the middle of an event, if that may be too long to hold.
    pub drain: Option<SyncSender<Vec<u8>>>,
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

    /// Passes long text on to the drain, if there is one. The loops over the elements of arrays call it.
    #[inline(always)]
    pub fn drain_if_long(&mut self) {
        if self.len > DRAINED_BYTES {
            self.drain_all();
        }
    }

    #[cold]
    #[inline(never)]
    fn drain_all(&mut self) {
        if let Some(drain) = &self.drain {
            // The receiver only leaves if it panics, which is reported when its thread is joined.
            drain.send(self.as_bytes().to_vec()).ok();
            self.clear();
        }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, more: usize) {
        // The vector doubles its allocation, but only some spare bytes are zeroed: pages with no text stay untouched.
        let spare = self.len.clamp(256, 1 << 14);
        self.bytes.resize(self.len + more + spare, 0);
    }

    /// Stores all of `bytes`, and keeps the first `len`.
    #[inline(always)]
    pub fn put<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        // No length has the highest bit. Clearing it shows the compiler that the sum cannot overflow, which saves a test.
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

    /// Appends bytes whose number is known when compiling.
    #[inline(always)]
    pub fn fixed<const N: usize>(&mut self, bytes: &[u8; N]) {
        self.put(*bytes, N);
    }

    /// Appends `bytes` if they are wanted. They are stored either way, so that there is no branch to mispredict.
    #[inline(always)]
    pub fn fixed_if<const N: usize>(&mut self, is_wanted: bool, bytes: &[u8; N]) {
        self.put(*bytes, usize::from(is_wanted) * N);
    }

    #[inline(always)]
    pub fn literal<const HEAD_BYTES: usize>(&mut self, literal: &Literal<HEAD_BYTES>) {
        self.put(literal.head, literal.head_len);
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
        while let Some((chunk, rest)) = bytes.split_first_chunk()
            && is_all_plain(chunk)
        {
            self.fixed(chunk);
            bytes = rest;
        }
        let mut plain_len = 0;
        for (target, &byte) in self.room(bytes.len()).iter_mut().zip(bytes) {
            if specials.contains(byte) {
                break;
            }
            *target = byte;
            plain_len += 1;
        }
        self.len += plain_len;
        &bytes[plain_len..]
    }

    /// Appends `value` through `std::fmt`, which is for what is too rare to need speed.
    pub fn display(&mut self, value: impl fmt::Display) {
        // A write to this buffer cannot fail.
        fmt::Write::write_fmt(self, format_args!("{value}")).ok();
    }
}

impl fmt::Write for TextBuffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text(text);
        Ok(())
    }
}
