//! Metadata that comes in packets (CTF 1.8, section 7.1, and CTF2-PMETA-1.0).

use tsdl_runtime::ByteOrder;
use tsdl_runtime::internal::load;

use crate::diagnostic::Diagnostic;

const MAGIC: u64 = 0x75D1_1D57;

/// The bytes of a header up to its version, after which only CTF 2 has more.
const HEADER_BYTES: usize = 37;
const CTF2_HEADER_BYTES: usize = 44;

/// The offsets of the two sizes in the header, in bytes.
const CONTENT_SIZE_AT: u64 = 24;
const PACKET_SIZE_AT: u64 = 28;

const COPY_AGAIN: &str = "copy the file again, in binary mode, once the tracer has stopped";

/// The byte order of the packets, if `bytes` starts with one.
pub fn byte_order(bytes: &[u8]) -> Option<ByteOrder> {
    [ByteOrder::Little, ByteOrder::Big]
        .into_iter()
        .find(|&order| load(bytes, 0, 32, order) == MAGIC)
}

/// The contents of all packets, joined. Their padding holds stale text, so only `content_size` counts.
pub fn unpack(bytes: &[u8], order: ByteOrder) -> Result<Vec<u8>, Diagnostic> {
    let mut text = Vec::with_capacity(bytes.len());
    let mut offset = 0;
    while let Some(rest) = bytes.get(offset..)
        && rest.iter().any(|&byte| byte != 0)
    {
        let packet = read_packet(rest, offset, order)?;
        text.extend_from_slice(packet.content);
        offset = offset.saturating_add(packet.size);
    }
    Ok(text)
}

struct Packet<'b> {
    content: &'b [u8],
    /// The bytes of the whole packet, with its header and padding.
    size: usize,
}

/// Reads the packet that starts `bytes`, which lie at `offset` in their file.
fn read_packet(bytes: &[u8], offset: usize, order: ByteOrder) -> Result<Packet<'_>, Diagnostic> {
    let error = |problem: &str, help: &str| {
        Diagnostic::error(format!("the metadata packet at byte {offset} {problem}")).help(help)
    };
    let cut_off = || error("is cut off", COPY_AGAIN);
    let header = bytes.first_chunk::<HEADER_BYTES>().ok_or_else(cut_off)?;
    let &[.., compression, encryption, _checksum, major, minor] = header;
    let word_at = |byte: u64| load(bytes, byte * 8, 32, order);
    if word_at(0) != MAGIC {
        return Err(error("has no magic number", COPY_AGAIN));
    }
    let header_bytes = match (major, minor) {
        (1, 8) => HEADER_BYTES,
        (2, 0) => CTF2_HEADER_BYTES,
        _ => {
            let help = "the versions that can be read are 1.8 and 2.0";
            return Err(error(&format!("has version {major}.{minor}"), help));
        }
    };
    if compression != 0 || encryption != 0 {
        let how = if compression == 0 {
            "encrypted"
        } else {
            "compressed"
        };
        let help = "record the trace without that option";
        return Err(error(&format!("is {how}, which is not supported"), help));
    }
    let content_bits = word_at(CONTENT_SIZE_AT) as usize;
    let packet_bits = word_at(PACKET_SIZE_AT) as usize;
    let are_whole_bytes = content_bits.is_multiple_of(8) && packet_bits.is_multiple_of(8);
    if !are_whole_bytes || content_bits / 8 < header_bytes || content_bits > packet_bits {
        let problem =
            format!("has an impossible size: {packet_bits} bits, with {content_bits} of content");
        return Err(error(&problem, COPY_AGAIN));
    }
    Ok(Packet {
        content: bytes
            .get(header_bytes..content_bits / 8)
            .ok_or_else(cut_off)?,
        size: packet_bits / 8,
    })
}
