//! The metadata of CTF 2, and the code that it gives.

#![no_main]

use tsdl_metadata::Source;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = [b"\x1e{\"type\": \"preamble\", \"version\": 2}\n", data].concat();
    let Ok(parsed) = Source::from_bytes("metadata", &text).parse() else {
        return;
    };
    let printed = parsed.metadata.to_string();
    let again = Source::from_bytes("printed", printed.as_bytes()).parse();
    assert_eq!(
        again
            .expect("printed CTF 2 is valid")
            .metadata
            .events()
            .count(),
        parsed.metadata.events().count()
    );
    if let Ok(lowered) = parsed.metadata.to_ctf1() {
        lowered.to_string();
    }
    if let Ok(generated) = tsdl_codegen::Builder::from_text(printed).build() {
        generated.code().expect("generated code is Rust");
    }
});
