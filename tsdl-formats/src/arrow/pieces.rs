//! Copying many short texts or arrays. A call of `memcpy` for each would mostly mispredict its branches on the length.

/// A piece of up to so many bytes is copied in one move of this size, if so many can be read.
pub const MOVE_BYTES: usize = 32;

/// The first `len` of some bytes. It is copied faster if more follow.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub from: &'a [u8],
    pub len: usize,
}

impl<'a> Piece<'a> {
    pub fn bytes(self) -> &'a [u8] {
        &self.from[..self.len]
    }

    #[inline(always)]
    pub fn append_to(self, output: &mut Vec<u8>) {
        match self.from.first_chunk::<MOVE_BYTES>() {
            Some(chunk) if self.len <= MOVE_BYTES => {
                let end = output.len() + self.len;
                output.extend_from_slice(chunk);
                output.truncate(end);
            }
            _ => output.extend_from_slice(self.bytes()),
        }
    }
}
