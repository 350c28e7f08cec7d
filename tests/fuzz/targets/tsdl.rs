//! TSDL text, and the code that it gives.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(parsed) = tsdl_metadata::Source::from_bytes("metadata", data).parse() {
        let text = parsed.metadata.to_string();
        let again = tsdl_metadata::Source::from_bytes("printed", text.as_bytes())
            .parse()
            .expect("printed TSDL is valid");
        assert_eq!(
            again.metadata.events().count(),
            parsed.metadata.events().count()
        );
        if let Ok(generated) = tsdl_codegen::Builder::from_text(text).build() {
            generated.code().expect("generated code is Rust");
        }
    }
});
