//! What the tests and the benchmark share. It panics wherever a test should fail.

pub mod driver;
pub mod leaves;
pub mod lttng;
pub mod models;
pub mod peers;
pub mod process;
pub mod random;
pub mod relay;
pub mod viewer;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A path below the root of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .unwrap()
        .join(path)
}

/// A path below the corpus, in the folder that `SHARED` names, or else in `shared` beside the repository.
pub fn corpus(path: &str) -> PathBuf {
    let path = std::env::var_os("SHARED")
        .map_or(repository("../shared"), PathBuf::from)
        .join("corpus")
        .join(path);
    path.canonicalize()
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// What is in `folder`, by name.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries = Vec::from_iter(
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path()),
    );
    entries.sort();
    entries
}

/// Every folder at or below `folder` that has a `metadata` file.
pub fn traces_below(folder: &Path) -> Vec<PathBuf> {
    let mut traces = Vec::new();
    if folder.join("metadata").is_file() {
        traces.push(folder.to_owned());
    }
    for path in entries(folder) {
        if path.is_dir() {
            traces.extend(traces_below(&path));
        }
    }
    traces
}

/// A new temporary folder that holds `files`, whose names may lead into folders.
pub fn folder_with(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

/// Copies everything below `from` into `to`.
pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in entries(from) {
        let target = to.join(entry.file_name().unwrap());
        if entry.is_dir() {
            copy_folder(&entry, &target);
        } else {
            fs::write(target, fs::read(entry).unwrap()).unwrap();
        }
    }
}

/// Waits until `condition` holds, and fails if `what` it stands for has not happened within a minute.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
