//! Generating from a build script, which leaves a file in `OUT_DIR` and talks to Cargo.

use std::env;
use std::path::{Path, PathBuf};

use tsdl_metadata::Report;

use crate::builder::Builder;

impl Builder {
    /// In a build script: writes `metadata.rs` in `OUT_DIR`, and gives its path.
    ///
    /// Cargo is told of the warnings and notes, and to run the script again when the metadata changes.
    ///
    /// # Errors
    /// If the metadata is invalid, an option does not suit it, or the file cannot be written.
    pub fn generate(&self) -> Result<PathBuf, Report> {
        self.generate_as("metadata.rs")
    }

    /// [`generate`](Self::generate) under another file name, for a package with several traces.
    ///
    /// # Errors
    /// As for `generate`.
    pub fn generate_as(&self, file_name: &str) -> Result<PathBuf, Report> {
        let folder = env::var_os("OUT_DIR").ok_or_else(|| {
            Report::error(
                "OUT_DIR is not set",
                "call this from build.rs, or use `Builder::build`",
            )
        })?;
        for file in self.files() {
            println!("cargo::rerun-if-changed={}", file.display());
        }
        let generated = self.build()?;
        for warning in &generated.warnings {
            for line in warning.trim_start_matches("warning: ").lines() {
                println!("cargo::warning={line}");
            }
        }
        for note in &generated.notes {
            println!("cargo::warning={note}");
        }
        let path = Path::new(&folder).join(file_name);
        generated.write(&path)?;
        Ok(path)
    }
}
