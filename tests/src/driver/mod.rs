//! Compiles generated code for metadata that is only known at run time, into a program that uses it.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use tsdl_codegen::Builder;
use tsdl_metadata::Source;
use tsdl_trace::model::{Metadata, Scope};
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
        let mut code = include_str!("program.rs").to_owned();
        let mut arms = String::new();
        for (index, trace) in traces.iter().enumerate() {
            let generated = Builder::new(trace.join("metadata"))
                .build()
                .unwrap()
                .code()
                .unwrap();
            writeln!(code, "mod trace_{index} {{\n{generated}\n}}").unwrap();
            for stream in metadata_of(trace).streams {
                let key = key(index, stream.id);
                write!(arms, "\"{key}\" => trace_{index}::stream_{}, ", stream.id).unwrap();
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

impl Driver {
    /// The stream files of the trace at `index`.
    fn files(&self, index: usize) -> Vec<PathBuf> {
        let mut files = crate::entries(&self.traces[index]);
        files.retain(|path| {
            let name = path.file_name().unwrap().to_string_lossy();
            path.is_file() && name != "metadata" && !name.starts_with('.')
        });
        files
    }

    /// Asserts that generated readers, from a slice and from chunks, give what the interpreter gives.
    ///
    /// Gives the number of events that were compared, which the caller must hold against one that it knows.
    #[must_use]
    pub fn assert_reads_as_interpreter(&self, index: usize) -> usize {
        let mut count = 0;
        for file in self.files(index) {
            let Some(key) = key_of_file(index, &file) else {
                self.assert_has_no_events(index, &file);
                continue;
            };
            let mut wanted = String::new();
            for event in interpret(&file) {
                wanted += &leaves::of_event(&event, &Scope::ALL, Derived::LeftOut);
                count += 1;
            }
            for action in READING_ACTIONS {
                let what = format!("{action} {}", file.display());
                let printed = command!(self.program, key, action, file).text();
                assert_lines(&what, &leaves::of_debug(&printed), &wanted);
            }
        }
        count
    }

    /// Asserts that no generated reader finds an event in `file`, and that the reader of some class accepts it.
    fn assert_has_no_events(&self, index: usize, file: &Path) {
        let classes = metadata_of(&self.traces[index]).streams;
        for action in READING_ACTIONS {
            let what = format!("{action} {}", file.display());
            let mut is_accepted = false;
            for class in &classes {
                let outcome = command!(self.program, key(index, class.id), action, file).outcome();
                assert_lines(&what, &outcome.out, "");
                is_accepted |= outcome.code == Some(0);
            }
            assert!(is_accepted, "{what}: only the interpreter accepts it");
        }
    }

    /// The trace at `index`, read and written again by generated code. Files with no events are left out.
    pub fn rewrite(&self, index: usize) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        let metadata = metadata_of(&self.traces[index]);
        fs::write(folder.path().join("metadata"), metadata.to_string()).unwrap();
        for file in self.files(index) {
            if let Some(key) = key_of_file(index, &file) {
                let copy = folder.path().join(file.file_name().unwrap());
                command!(self.program, key, "copy", file, copy).text();
            }
        }
        folder
    }

    /// The seconds that generated readers take to decode every scope of the trace at `index`, once it is in memory.
    pub fn seconds(&self, index: usize) -> f64 {
        let mut seconds = 0.0;
        for file in self.files(index) {
            if let Some(key) = key_of_file(index, &file) {
                let printed = command!(self.program, key, "time", file).text();
                seconds += printed.trim().parse::<f64>().unwrap();
            }
        }
        seconds
    }
}

/// The actions of the program that show every scope of every event.
const READING_ACTIONS: [&str; 2] = ["print", "feed"];

/// The argument that selects the generated code for a stream class of the trace at `index`.
fn key(index: usize, stream_class: u64) -> String {
    format!("{index}/{stream_class}")
}

/// The [`key`] for a stream file, unless the interpreter finds no event in it.
fn key_of_file(index: usize, file: &Path) -> Option<String> {
    let first = interpret(file).next()?;
    Some(key(index, first.stream().class().id))
}

fn interpret(file: &Path) -> impl Iterator<Item = Event> + use<> {
    Trace::open(file).unwrap().events().map(Result::unwrap)
}

fn metadata_of(trace: &Path) -> Metadata {
    Source::from_file(trace.join("metadata"))
        .parse()
        .unwrap()
        .metadata
}
