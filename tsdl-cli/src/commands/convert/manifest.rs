//! The hidden file in which a conversion lists what it wrote in its folder, so that a later one may replace just that.
//!
//! Each line after the first has a file's size, the time at which it was written, and its path in the folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{fs, io};

const FILE_NAME: &str = ".tsdl-conversion";
const HEADING: &str = "`tsdl convert --force` may replace these files while they are unchanged.\n";

/// Lists the files below `folder` as written by a conversion.
pub fn write(folder: &Path) -> io::Result<()> {
    let mut text = HEADING.to_owned();
    for file in files_below(folder)? {
        text += &file.line;
        text.push('\n');
    }
    fs::write(folder.join(FILE_NAME), text)
}

/// The first file below `folder` that no conversion is known to have written, or that has changed since.
pub fn find_foreign_file(folder: &Path) -> io::Result<Option<PathBuf>> {
    let text = fs::read_to_string(folder.join(FILE_NAME)).unwrap_or_default();
    let listed: Option<HashSet<_>> = text
        .strip_prefix(HEADING)
        .map(|lines| lines.lines().collect());
    let is_own = |file: &File| {
        listed
            .as_ref()
            .is_some_and(|listed| listed.contains(&*file.line) || file.path == Path::new(FILE_NAME))
    };
    let foreign = files_below(folder)?.into_iter().find(|file| !is_own(file));
    Ok(foreign.map(|file| folder.join(file.path)))
}

struct File {
    /// Its path in the folder.
    path: PathBuf,
    /// Its line in the list.
    line: String,
}

/// Everything below `folder` that is no folder, by name. Links are not followed, and nothing lies below a file.
///
/// `walkdir` would look up the whole path of each file again, which doubles the time for thousands of tables.
fn files_below(folder: &Path) -> io::Result<Vec<File>> {
    let mut files = Vec::new();
    let mut unread = Vec::from_iter(folder.symlink_metadata()?.is_dir().then(PathBuf::new));
    while let Some(inner) = unread.pop() {
        for entry in fs::read_dir(folder.join(&inner))? {
            let entry = entry?;
            let path = inner.join(entry.file_name());
            let metadata = entry.metadata()?;
            if metadata.is_dir() {
                unread.push(path);
                continue;
            }
            let modified = metadata.modified()?.duration_since(UNIX_EPOCH);
            let nanoseconds = modified.unwrap_or_default().as_nanos();
            let line = format!("{} {nanoseconds} {}", metadata.len(), path.display());
            files.push(File { path, line });
        }
    }
    files.sort_unstable_by(|file, other| file.path.as_os_str().cmp(other.path.as_os_str()));
    Ok(files)
}
