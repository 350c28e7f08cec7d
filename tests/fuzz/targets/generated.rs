//! Streams, through generated readers and writers.

#![no_main]

mod app {
    tsdl_macros::tsdl!("../../examples/recording");
}

mod board {
    tsdl_macros::tsdl!("../../examples/clocks/metadata");
}

mod packed {
    tsdl_macros::tsdl!("../bench/packed.tsdl");
}

/// A slice and chunks give the same events, up to the first damage.
macro_rules! read {
    ($trace:ident, $data:expr) => {
        let show = |event: $trace::Event| {
            format!(
                "{:?}",
                (event, event.header(), event.common_context(), event.time())
            )
        };
        for event in $trace::Reader::new($data).resync().flatten() {
            _ = $trace::Writer::new([0; 256], || 0, Vec::new(), event.packet().fields())
                .copy(&event);
        }
        let mut wanted = $trace::Reader::new($data).map_while(Result::ok).map(show);
        let mut feed = $trace::Feed::new(vec![0; 2 * $data.len() + 256]);
        for mut chunk in $data.chunks(1 + $data.len() % 61) {
            while let Some(event) = feed.next(&mut chunk) {
                if let (Ok(event), Some(wanted)) = (event, wanted.next()) {
                    assert_eq!(show(event), wanted);
                }
            }
        }
        while feed.finish().is_some() {}
    };
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    read!(app, data);
    read!(board, data);
    read!(packed, data);
});
