//! Writes `metadata.rs` to `OUT_DIR`.

fn main() -> Result<(), tsdl_codegen::Report> {
    tsdl_codegen::Builder::new("../recording/metadata")
        .events(["app:batch"])
        .writers(false)
        .generate()?;
    Ok(())
}
