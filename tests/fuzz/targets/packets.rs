//! Metadata packets, in both byte orders.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    for magic in [0x75d1_1d57_u32.to_le_bytes(), 0x75d1_1d57_u32.to_be_bytes()] {
        _ = tsdl_metadata::Source::from_bytes("metadata", &[&magic, data].concat()).parse();
    }
});
