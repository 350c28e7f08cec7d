//! Streams and packets that are ready to be read, on any thread.

use std::sync::Arc;

use tsdl_runtime::PacketInfo;

use super::Part;
use crate::events::packet::Stream;
use crate::report::error::Error;
use crate::stream::seek::Headers;
use crate::stream::{Decoder, Identity, StreamReader};

/// One stream of a trace, to be read by itself. It can be sent to another thread.
#[derive(Clone)]
pub struct StreamSource {
    pub(crate) stream: Stream,
    pub(crate) parts: Arc<[Part]>,
}

impl StreamSource {
    /// The stream.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Its size in bytes, if it is recorded.
    pub fn size(&self) -> Option<u64> {
        self.parts.iter().map(Part::size).sum()
    }

    /// What the first packet says, if it is recorded and that packet is sound.
    pub fn first_packet(&self) -> Option<&PacketInfo> {
        self.parts.first()?.first.as_ref()
    }

    /// Its packets, if it is recorded, to be read by themselves. Finding them reads little more than their headers.
    ///
    /// Bytes that are no packet stay with the one before, and give their error when that is read.
    ///
    /// # Errors
    /// If a file cannot be read.
    pub fn packets(&self) -> Result<Vec<PacketSource>, Error> {
        self.slices(1)
    }

    /// Whether its slices together give what it gives as a whole, and can be found without framing its events.
    #[cfg(feature = "rayon")]
    pub(crate) fn can_be_cut(&self) -> bool {
        // Several files may repeat each other's packets.
        let has_own_file = matches!(&*self.parts, [part] if part.share.is_none());
        let class = self.stream.class();
        let packets_tell_time =
            class.clock.is_none() || crate::stream::seek::has_whole_begin(class);
        has_own_file && packets_tell_time && !self.stream.has_sync_points()
    }

    /// Its [`packets`](Self::packets), of which consecutive ones are joined until they have `min_bytes`.
    pub(crate) fn slices(&self, min_bytes: u64) -> Result<Vec<PacketSource>, Error> {
        let mut packets = Vec::new();
        let mut clock = 0;
        for part in self.parts.iter() {
            // The rest of the part, from which a packet is split off whenever the next one is found.
            let mut rest = PacketSource {
                source: self.clone(),
                part: part.clone(),
                clock,
                previous: None,
            };
            // A counter that wraps early can only be followed from the stream's start.
            if part.is_recorded() && !self.stream.trace().context.options.decoding.wraps_early() {
                let mut headers = Headers::new(part, &self.stream, clock);
                let mut previous = None;
                while let Some(header) = headers.next()? {
                    if header.offset >= rest.offset() + min_bytes {
                        let mut packet = rest.clone();
                        packet.part.range.end = header.offset;
                        packets.push(packet);
                        rest.part.range.start = header.offset;
                        rest.clock = header.clock;
                        rest.previous = previous.filter(|_| part.share.is_none());
                    }
                    previous = Some(header.info);
                }
                clock = headers.clock();
            }
            packets.push(rest);
        }
        Ok(packets)
    }

    /// A reader for one of `count` streams that are read together.
    pub(crate) fn reader(&self, count: usize) -> StreamReader {
        let identity = Identity::Known(self.stream.clone());
        let decoder = Decoder::new(identity, self.parts.to_vec(), 0, count);
        StreamReader::new(decoder, Some(self.clone()))
    }
}

/// One packet of a stream, to be read by itself. It can be sent to another thread.
#[derive(Clone)]
pub struct PacketSource {
    source: StreamSource,
    part: Part,
    /// The stream's clock before the packet.
    clock: u64,
    /// The packet before it in its file, which tells what was lost between them.
    previous: Option<PacketInfo>,
}

impl PacketSource {
    /// The offset in its file, in bytes.
    pub fn offset(&self) -> u64 {
        self.part.range.start
    }

    /// A reader for this packet alone.
    pub(crate) fn reader(&self) -> StreamReader {
        let stream = Identity::Known(self.source.stream.clone());
        let mut decoder = Decoder::new(stream, vec![self.part.clone()], self.clock, 1);
        decoder.previous_packet = self.previous;
        StreamReader::new(decoder, Some(self.source.clone())).excerpt()
    }
}
