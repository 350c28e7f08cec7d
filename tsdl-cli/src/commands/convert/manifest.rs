//! The hidden file in which a conversion lists what it wrote in its folder, so that a later one may replace just that.
//!
//! Each line after the first has a file's size, the time at which it was written, and its path in the folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use walkdir::{DirEntry, WalkDir};

const FILE_NAME: &str = ".tsdl-conversion";
const HEADING: &str = "`tsdl convert --force` may replace these files while they are unchanged.\n";

/// Lists the files below `folder` as written by a conversion.
pub fn write(folder: &Path) -> io::Result<()> {
    let mut text = HEADING.to_owned();
    for file in files_below(folder) {
        text += &describe(&file?, folder)?;
        text.push('\n');
    }
    fs::write(folder.join(FILE_NAME), text)
}

/// The first file below `folder` that no conversion is known to have written, or that has changed since.
pub fn find_foreign_file(folder: &Path) -> io::Result<Option<PathBuf>> {
    let manifest = folder.join(FILE_NAME);
    let text = fs::read_to_string(&manifest).unwrap_or_default();
    let listed: Option<HashSet<_>> = text
        .strip_prefix(HEADING)
        .map(|lines| lines.lines().collect());
    for file in files_below(folder) {
        let file = file?;
        let line = describe(&file, folder)?;
        let is_own = listed
            .as_ref()
            .is_some_and(|listed| file.path() == manifest || listed.contains(&*line));
        if !is_own {
            return Ok(Some(file.into_path()));
        }
    }
    Ok(None)
}

/// Everything below `folder` that is no folder. Links are not followed.
fn files_below(folder: &Path) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let entries = WalkDir::new(folder)
        .follow_root_links(false)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter();
    entries.filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir()))
}

fn describe(file: &DirEntry, folder: &Path) -> io::Result<String> {
    let metadata = file.metadata()?;
    let modified = metadata
        .modified()?
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    let path = file.path().strip_prefix(folder).unwrap_or(file.path());
    Ok(format!(
        "{} {} {}",
        metadata.len(),
        modified.as_nanos(),
        path.display()
    ))
}
