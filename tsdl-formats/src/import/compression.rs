//! Reading through gzip, Zstandard and the zlib form of `atrace -z`.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::SAMPLE_BYTES;

/// The most compressions that are undone, one within the other.
const MAX_LAYERS: usize = 3;

/// What `atrace` prints before the trace. A line on its progress may come first.
const ATRACE_HEADING: &[u8] = b"TRACE:\n";
const MAX_ATRACE_PROGRESS_BYTES: usize = 256;

enum Compression {
    Gzip,
    Zstandard,
    /// A zlib stream that starts at this offset.
    Atrace(usize),
}

impl Compression {
    fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, 0x08, ..] => Some(Self::Gzip),
            // The second is a frame to be skipped, with which pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Some(Self::Zstandard)
            }
            _ => {
                let lines = &start[..start.len().min(MAX_ATRACE_PROGRESS_BYTES)];
                let offset = memchr::memmem::find(lines, ATRACE_HEADING)? + ATRACE_HEADING.len();
                let is_zlib = matches!(start[offset..], [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..]);
                is_zlib.then_some(Self::Atrace(offset))
            }
        }
    }
}

/// What a file holds once it is decompressed.
pub(crate) struct Content<'a> {
    /// Its first bytes: [`SAMPLE_BYTES`] of them, unless it ends or fails earlier.
    pub start: Vec<u8>,
    /// Why `start` is short, if reading failed.
    pub failure: Option<io::Error>,
    pub was_compressed: bool,
    rest: Box<dyn Read + 'a>,
}

impl<'a> Content<'a> {
    /// Reads the start of `file`.
    pub fn new(file: impl Read + 'a) -> Self {
        let mut content = Self::sample(Box::new(file), false);
        for _ in 0..MAX_LAYERS {
            let Some(compression) = Compression::of(&content.start) else {
                break;
            };
            let decoder: Box<dyn Read> = match compression {
                Compression::Gzip => Box::new(MultiGzDecoder::new(content.into_reader())),
                Compression::Zstandard => Box::new(ZstandardFrames {
                    source: BufReader::new(content.into_reader()),
                    frame: FrameDecoder::new(),
                    failure: None,
                }),
                Compression::Atrace(offset) => {
                    content.start.drain(..offset);
                    Box::new(ZlibDecoder::new(content.into_reader()))
                }
            };
            content = Self::sample(decoder, true);
        }
        content
    }

    fn sample(mut rest: Box<dyn Read + 'a>, was_compressed: bool) -> Self {
        let mut start = Vec::new();
        let outcome = (&mut rest)
            .take(SAMPLE_BYTES as u64)
            .read_to_end(&mut start);
        // A terminal or a pipe that has ended may give more, or block, if it is read again.
        if start.len() < SAMPLE_BYTES {
            rest = Box::new(io::empty());
        }
        Self {
            start,
            failure: outcome.err(),
            was_compressed,
            rest,
        }
    }

    /// All of the content. A failure comes after the bytes that were read before it.
    pub fn into_reader(self) -> impl Read + 'a {
        Cursor::new(self.start)
            .chain(Failure(self.failure))
            .chain(self.rest)
    }
}

/// A reader that gives its error, and nothing else.
struct Failure(Option<io::Error>);

impl Read for Failure {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

/// The content of any number of Zstandard frames. The library's own reader stops after one, and ignores its checksum.
struct ZstandardFrames<R> {
    source: R,
    frame: FrameDecoder,
    /// The damage that is reported once the content before it has been given.
    failure: Option<io::Error>,
}

impl<R: BufRead> ZstandardFrames<R> {
    fn decode_block(&mut self) -> io::Result<()> {
        // The decoder holds back a window of content until its frame ends, so a damaged frame is given an end.
        const EMPTY_LAST_BLOCK_AND_CHECKSUM: &[u8] = &[1, 0, 0, 0, 0, 0, 0];
        let one_block = || BlockDecodingStrategy::UptoBlocks(1);
        if let Err(error) = self.frame.decode_blocks(&mut self.source, one_block()) {
            self.failure = Some(io::Error::other(format!(
                "the Zstandard data is cut off or damaged ({error})"
            )));
            self.frame
                .decode_blocks(EMPTY_LAST_BLOCK_AND_CHECKSUM, one_block())
                .map_err(io::Error::other)?;
        }
        Ok(())
    }

    fn begin_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.source) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => {
                io::copy(&mut (&mut self.source).take(length.into()), &mut io::sink())?;
                Ok(())
            }
            outcome => outcome.map_err(io::Error::other),
        }
    }
}

impl<R: BufRead> Read for ZstandardFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                self.decode_block()?;
                continue;
            }
            if let Some(failure) = self.failure.take() {
                return Err(failure);
            }
            let stated = self.frame.get_checksum_from_data();
            if stated.is_some() && stated != self.frame.get_calculated_checksum() {
                return Err(io::Error::other("a Zstandard checksum does not match"));
            }
            if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.begin_frame()?;
        }
        self.frame.read(buffer)
    }
}
