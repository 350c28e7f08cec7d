//! Telling the files that continue one stream from those of another run, or another board, with the same ids.

use std::sync::Arc;

use crate::error::Error;
use crate::info::TraceInfo;
use crate::source::Supply;
use crate::stream::{HEADER_READ_SIZE, Headers, Part};

/// How much of two packets is compared.
const SAMPLE_BYTES: u64 = 1 << 16;

/// The files that carry one stream's id, as the streams that they make up, each in order.
pub fn split(trace: &Arc<TraceInfo>, mut parts: Vec<Part>) -> Result<Vec<Vec<Part>>, Error> {
    parts.sort_by_key(|part| part.first.map(|first| (first.begin, first.sequence.map(|sequence| sequence.value))));
    let mut runs = Vec::<Vec<Part>>::new();
    'parts: for part in parts {
        for run in &mut runs {
            if continues(trace, &run[run.len() - 1], &part)? {
                run.push(part);
                continue 'parts;
            }
        }
        runs.push(vec![part]);
    }
    Ok(runs)
}

/// Whether `later` starts after the packets of `earlier` or, as a later snapshot does, with one of them.
fn continues(trace: &Arc<TraceInfo>, earlier: &Part, later: &Part) -> Result<bool, Error> {
    let Some(first) = later.first else { return Ok(false) };
    let mut headers = Headers::skipping(earlier.scan(trace, 0, HEADER_READ_SIZE), false);
    while let Some(header) = headers.next()? {
        let is_numbered_before = header.info.sequence.zip(first.sequence).map(|(own, other)| own.value < other.value);
        let is_over = header.info.begin < first.begin && header.info.end <= first.begin;
        if !(is_over || is_numbered_before == Some(true) && header.info.begin <= first.begin) {
            let len = first.content_bits().map_or(SAMPLE_BYTES, |bits| SAMPLE_BYTES.min(bits / 8));
            return Ok(sample(trace, earlier, header.offset, len)? == sample(trace, later, later.range.start, len)?);
        }
    }
    Ok(true)
}

fn sample(trace: &Arc<TraceInfo>, part: &Part, offset: u64, len: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = vec![0; len as usize];
    let supply = part.scan(trace, 0, HEADER_READ_SIZE).source.read(offset, &mut bytes)?;
    bytes.truncate(if let Supply::Bytes(len) = supply { len } else { 0 });
    Ok(bytes)
}
