//! ftrace text.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| tsdl_fuzz::import(data));
