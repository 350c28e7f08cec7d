//! Metadata that comes in packets (CTF 1.8, section 7.1).

use tsdl_runtime::ByteOrder;
use tsdl_runtime::internal::load;

use crate::diagnostic::Diagnostic;

const MAGIC: u64 = 0x75D1_1D57;
const HEADER_BYTES: usize = 37;

/// The byte order of the packets, if `bytes` starts with one.
pub fn byte_order(bytes: &[u8]) -> Option<ByteOrder> {
    [ByteOrder::Little, ByteOrder::Big]
        .into_iter()
        .find(|&order| load(bytes, 0, 32, order) == MAGIC)
}

/// The contents of all packets, joined. Their padding holds stale text, so only `content_size` counts.
pub fn unpack(bytes: &[u8], order: ByteOrder) -> Result<Vec<u8>, Diagnostic> {
    let (mut text, mut offset) = (Vec::with_capacity(bytes.len()), 0);
    while let Some(rest) = bytes
        .get(offset..)
        .filter(|rest| rest.iter().any(|&byte| byte != 0))
    {
        let (content, size) = packet(rest, order).map_err(|(problem, help)| {
            Diagnostic::error(format!("the metadata packet at byte {offset} {problem}")).help(help)
        })?;
        text.extend_from_slice(content);
        offset = offset.saturating_add(size);
    }
    Ok(text)
}

/// The content and the size in bytes of the packet that starts `bytes`, or its problem and a likely fix.
fn packet(bytes: &[u8], order: ByteOrder) -> Result<(&[u8], usize), (String, &'static str)> {
    const COPY_AGAIN: &str = "copy the file again, in binary mode, once the tracer has stopped";
    let cut = || ("is cut off".to_owned(), COPY_AGAIN);
    let &[.., compression, encryption, _checksum, major, minor] =
        bytes.first_chunk::<HEADER_BYTES>().ok_or_else(cut)?;
    let word = |offset: u64| load(bytes, offset * 8, 32, order);
    let (content, size) = (word(24) as usize, word(28) as usize);
    if word(0) != MAGIC {
        Err(("has no magic number".to_owned(), COPY_AGAIN))
    } else if (major, minor) != (1, 8) {
        Err((
            format!("has version {major}.{minor}"),
            "only CTF 1.8 is supported, not CTF 2 or the drafts' packets",
        ))
    } else if compression != 0 || encryption != 0 {
        let how = if compression == 0 {
            "encrypted"
        } else {
            "compressed"
        };
        Err((
            format!("is {how}, which is not supported"),
            "record the trace without that option",
        ))
    } else if content % 8 != 0 || size % 8 != 0 || content / 8 < HEADER_BYTES || content > size {
        Err((
            format!("has an impossible size: {size} bits, with {content} of content"),
            COPY_AGAIN,
        ))
    } else {
        Ok((
            bytes.get(HEADER_BYTES..content / 8).ok_or_else(cut)?,
            size / 8,
        ))
    }
}
