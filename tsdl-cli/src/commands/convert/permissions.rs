//! Keeping a conversion from those who cannot read its input.

use std::collections::BTreeSet;
use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tsdl_trace::Trace;
use walkdir::WalkDir;

use crate::args::Convert;

const OWNER: u32 = 0o7700;
const GROUP: u32 = 0o070;
const OTHERS: u32 = 0o007;

/// Takes the rights to `staged` from its group and from others, unless they can read all of the input.
///
/// An output that it replaces counts as an input, so that a user's own restriction stays.
pub fn restrict(staged: &Path, arguments: &Convert, trace: &Trace) -> io::Result<()> {
    let inputs = &arguments.selection.inputs;
    let named = inputs
        .inputs
        .iter()
        .chain(&inputs.metadata)
        .chain([&arguments.output]);
    let sources = named.chain(trace.files()).map(|path| {
        if path == Path::new("-") {
            Path::new("/dev/stdin")
        } else {
            path
        }
    });
    // A pipe or a relay has no path, and says nothing about who may read its data.
    let sources: BTreeSet<PathBuf> = sources
        .filter_map(|path| fs::canonicalize(path).ok())
        .collect();
    // The folders that the output lies in guard it as they guard the input.
    let staged = fs::canonicalize(staged)?;
    let folders = sources
        .iter()
        .flat_map(|source| source.ancestors().skip(1))
        .filter(|folder| !staged.starts_with(folder));
    let paths: BTreeSet<&Path> = folders
        .chain(sources.iter().map(PathBuf::as_path))
        .collect();

    let group = staged.metadata()?.gid();
    let mut allowed = OWNER | GROUP | OTHERS;
    for metadata in paths.into_iter().filter_map(|path| path.metadata().ok()) {
        allowed &= readers(&metadata, group);
    }
    for entry in WalkDir::new(&staged) {
        let entry = entry?;
        let mode = entry.metadata()?.mode() & (OWNER | GROUP | OTHERS);
        if mode & allowed != mode {
            fs::set_permissions(entry.path(), Permissions::from_mode(mode & allowed))?;
        }
    }
    Ok(())
}

/// The classes of users of a file of `group` who can all read the file, or enter the folder, that has this `metadata`.
fn readers(metadata: &Metadata, group: u32) -> u32 {
    let needed = if metadata.is_dir() { 0o111 } else { 0o444 };
    let may_read = |class: u32| metadata.mode() & needed & class != 0;
    match (may_read(GROUP), may_read(OTHERS)) {
        (true, true) => OWNER | GROUP | OTHERS,
        (true, false) if metadata.gid() == group => OWNER | GROUP,
        _ => OWNER,
    }
}
