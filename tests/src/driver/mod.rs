//! Compiles generated code for metadata that is only known at run time, into a program that uses it.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use tsdl_codegen::Builder;
use tsdl_metadata::Source;
use tsdl_trace::model::Scope;
use tsdl_trace::{Event, Trace};

use crate::leaves::{self, Derived};
use crate::process::{Run, assert_lines};
use crate::{command, repository};

/// The compiler, with the runtime built for it.
pub struct Compiler {
    folder: TempDir,
    optimisation: &'static str,
}

impl Compiler {
    /// One that builds quickly, with all checks.
    pub fn debug() -> Self {
        Self::new("-Copt-level=0")
    }

    /// One that builds fast code.
    pub fn release() -> Self {
        Self::new("-Copt-level=3")
    }

    fn new(optimisation: &'static str) -> Self {
        let compiler = Self {
            folder: tempfile::tempdir().unwrap(),
            optimisation,
        };
        let mut rustc = compiler.rustc(&repository("runtime/src/lib.rs"), "2024");
        rustc.args([
            "--crate-type=rlib",
            "--crate-name=tsdl_runtime",
            "--cfg",
            "feature=\"std\"",
        ]);
        rustc
            .env("CARGO_PKG_VERSION", env!("CARGO_PKG_VERSION"))
            .text();
        compiler
    }

    fn rustc(&self, source: &Path, edition: &str) -> Command {
        let mut rustc = Command::new("rustc");
        rustc.arg(source).args([
            "--edition",
            edition,
            self.optimisation,
            "-Dwarnings",
            "--out-dir",
        ]);
        rustc.arg(self.folder.path());
        rustc
    }

    fn compile(&self, name: &str, code: &str, edition: &str, options: &[&str]) -> PathBuf {
        let source = self.folder.path().join(name).with_extension("rs");
        fs::write(&source, code).unwrap();
        let runtime = format!(
            "tsdl_runtime={}",
            self.folder.path().join("libtsdl_runtime.rlib").display()
        );
        self.rustc(&source, edition)
            .args(["--extern", &runtime])
            .args(options)
            .text();
        source.with_extension(std::env::consts::EXE_EXTENSION)
    }

    /// Asserts that what each builder generates passes as a documented `no_std` library, with no warning.
    pub fn check(&self, builders: impl IntoIterator<Item = Builder>, edition: &str) {
        let mut code =
            "//! Generated.\n#![no_std]\n#![deny(missing_docs)]\n#![forbid(unsafe_code)]\n"
                .to_owned();
        for (index, builder) in builders.into_iter().enumerate() {
            writeln!(
                code,
                "/// One.\npub mod trace_{index} {{\n{}\n}}",
                builder.build().unwrap().code().unwrap()
            )
            .unwrap();
        }
        self.compile(
            "library",
            &code,
            edition,
            &["--crate-type=lib", "--emit=metadata"],
        );
    }

    /// One program for the metadata of each of `traces`.
    pub fn driver(&self, traces: &[PathBuf]) -> Driver {
        let (mut code, mut arms) = (include_str!("program.rs").to_owned(), String::new());
        for (index, trace) in traces.iter().enumerate() {
            let metadata = trace.join("metadata");
            writeln!(
                code,
                "mod trace_{index} {{\n{}\n}}",
                Builder::new(&metadata).build().unwrap().code().unwrap()
            )
            .unwrap();
            for stream in Source::from_file(metadata)
                .parse()
                .unwrap()
                .metadata
                .streams
            {
                write!(
                    arms,
                    "\"{index}/{0}\" => trace_{index}::stream_{0}, ",
                    stream.id
                )
                .unwrap();
            }
        }
        writeln!(code, "program!({arms});").unwrap();
        Driver {
            program: self.compile("driver", &code, "2024", &[]),
            traces: traces.to_vec(),
        }
    }
}

/// A program with the generated readers and writers of some traces. `program.rs` lists its actions.
pub struct Driver {
    program: PathBuf,
    traces: Vec<PathBuf>,
}

/// The scopes that the action `print` shows.
const SCOPES: [Scope; 6] = Scope::ALL;

impl Driver {
    /// Each stream file of the trace at `index`, with what selects its generated code, and its events.
    fn streams(
        &self,
        index: usize,
    ) -> impl Iterator<Item = (PathBuf, String, impl Iterator<Item = Event>)> {
        let is_stream = |path: &PathBuf| {
            let name = path.file_name().unwrap().to_string_lossy();
            path.is_file() && name != "metadata" && !name.starts_with('.')
        };
        crate::entries(&self.traces[index])
            .into_iter()
            .filter(is_stream)
            .filter_map(move |file| {
                let mut events = Trace::open(&file)
                    .unwrap()
                    .events()
                    .map(Result::unwrap)
                    .peekable();
                let class = events.peek()?.stream().class().id;
                Some((file, format!("{index}/{class}"), events))
            })
    }

    /// Asserts that generated readers, from a slice and from chunks, give what the interpreter gives.
    pub fn assert_reads_as_interpreter(&self, index: usize) {
        for (file, key, events) in self.streams(index) {
            let wanted: String = events
                .map(|event| leaves::of_event(&event, &SCOPES, Derived::LeftOut))
                .collect();
            for action in ["print", "feed"] {
                let printed = command!(self.program, key, action, file).text();
                assert_lines(
                    &format!("{action} {}", file.display()),
                    &leaves::of_debug(&printed),
                    &wanted,
                );
            }
        }
    }

    /// The trace at `index`, read and written again by generated code.
    pub fn rewrite(&self, index: usize) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        let metadata = Source::from_file(self.traces[index].join("metadata"))
            .parse()
            .unwrap()
            .metadata;
        fs::write(folder.path().join("metadata"), metadata.to_string()).unwrap();
        for (file, key, _) in self.streams(index) {
            command!(
                self.program,
                key,
                "copy",
                file,
                folder.path().join(file.file_name().unwrap())
            )
            .text();
        }
        folder
    }

    /// The seconds that generated readers take to decode every scope of the trace at `index`, once it is in memory.
    pub fn seconds(&self, index: usize) -> f64 {
        let seconds = |(file, key, _)| {
            command!(self.program, key, "time", file)
                .text()
                .trim()
                .parse::<f64>()
                .unwrap()
        };
        self.streams(index).map(seconds).sum()
    }
}
