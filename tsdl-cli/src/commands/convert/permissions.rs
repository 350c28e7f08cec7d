//! Keeping a conversion from those who cannot read its input.

use std::collections::BTreeSet;
use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tsdl_trace::Trace;
use walkdir::WalkDir;

use crate::args::Convert;
use crate::input::is_standard_input;

const OWNER: u32 = 0o7700;
const GROUP: u32 = 0o070;
const OTHERS: u32 = 0o007;

/// Takes the rights to `staged` from its group and from others, unless they can read all of the input.
///
/// An output that it replaces counts as an input, so that a user's own restriction stays.
pub fn restrict(staged: &Path, arguments: &Convert, trace: &Trace) -> io::Result<()> {
    let staged = fs::canonicalize(staged)?;
    let sources = sources(arguments, trace);
    let mut guards = BTreeSet::new();
    for source in &sources {
        guards.insert(source.as_path());
        // The folders that the output lies in too guard it as they guard the input.
        let folders = source.ancestors().skip(1);
        guards.extend(folders.filter(|folder| !staged.starts_with(folder)));
    }

    let group = staged.metadata()?.gid();
    let mut allowed = OWNER | GROUP | OTHERS;
    for metadata in guards.into_iter().filter_map(|path| path.metadata().ok()) {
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

/// The real paths of the inputs and of the old output. A pipe or a relay has none, and says nothing about who may read.
fn sources(arguments: &Convert, trace: &Trace) -> BTreeSet<PathBuf> {
    let named = &arguments.selection.inputs;
    let paths = named
        .inputs
        .iter()
        .chain(&named.metadata)
        .chain([&arguments.output])
        .chain(trace.files());
    paths
        .filter_map(|path| {
            if is_standard_input(path) {
                fs::canonicalize("/dev/stdin").ok()
            } else {
                fs::canonicalize(path).ok()
            }
        })
        .collect()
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
