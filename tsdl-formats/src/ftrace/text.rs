//! The lines of a file of any size, in UTF-8 or UTF-16, whether LF, CR LF or CR ends them.

use std::io::{self, Read};

/// How much is read at once.
const CHUNK_BYTES: usize = 1 << 16;

/// A line that is longer counts as several. The kernel prints no more than a few pages for an event.
const MAX_LINE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a str,
    /// Its number, counted from 1.
    pub number: u64,
    /// Whether it lacks its line end, so that more of it may be missing.
    pub may_be_cut: bool,
}

/// Passes each line of `reader` to `handle`. If reading fails, the line in which it does is left out.
pub fn each_line(
    reader: &mut dyn Read,
    mut handle: impl FnMut(Line) -> io::Result<()>,
) -> io::Result<()> {
    let mut decoder = encoding_rs::UTF_8.new_decoder();
    let mut chunk = vec![0; CHUNK_BYTES];
    let mut text = String::new();
    let mut number = 1;
    let mut follows_carriage_return = false;
    loop {
        let len = match reader.read(&mut chunk) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            outcome => outcome?,
        };
        let is_end = len == 0;
        let new_start = text.len();
        // No byte decodes to more than three, and the decoder may still hold a few.
        text.reserve(3 * len + 16);
        let _ = decoder.decode_to_string(&chunk[..len], &mut text, is_end);

        let mut line_start = 0;
        for offset in memchr::memchr2_iter(b'\n', b'\r', &text.as_bytes()[new_start..]) {
            let end = new_start + offset;
            let is_carriage_return = text.as_bytes()[end] == b'\r';
            let completes_pair =
                follows_carriage_return && !is_carriage_return && end == line_start;
            if !completes_pair {
                pass_on(&text[line_start..end], number, false, &mut handle)?;
                number += 1;
            }
            follows_carriage_return = is_carriage_return;
            line_start = end + 1;
        }
        text.drain(..line_start);

        if is_end || text.len() > MAX_LINE_BYTES {
            // The NULs at the end of a file are unused space.
            pass_on(text.trim_end_matches('\0'), number, true, &mut handle)?;
            text.clear();
        }
        if is_end {
            return Ok(());
        }
    }
}

#[inline]
fn pass_on(
    text: &str,
    number: u64,
    may_be_cut: bool,
    handle: &mut impl FnMut(Line) -> io::Result<()>,
) -> io::Result<()> {
    // A string of CTF cannot hold a NUL.
    let escaped;
    let text = if memchr::memchr(0, text.as_bytes()).is_some() {
        escaped = text.replace('\0', "\\x00");
        &escaped
    } else {
        text
    };
    handle(Line {
        text,
        number,
        may_be_cut,
    })
}
