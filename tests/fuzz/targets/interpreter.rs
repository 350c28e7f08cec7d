//! Metadata, a NUL, and a stream.

#![no_main]

use tsdl_trace::{Input, Trace};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (metadata, stream) = data.split_at(
        data.iter()
            .position(|&byte| byte == 0)
            .map_or(0, |end| end + 1),
    );
    let metadata = metadata.strip_suffix(&[0]).unwrap_or_default().to_vec();
    let input = Input::Memory(
        "trace".into(),
        metadata,
        vec![("stream".into(), stream.to_vec())],
    );
    if let Ok(trace) = Trace::options()
        .resync(data.len() % 2 == 0)
        .open_all([input])
    {
        trace
            .events()
            .flatten()
            .for_each(|event| tsdl_fuzz::walk(&event));
    }
});
