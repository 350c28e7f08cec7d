//! Finding a binary and its separate debug information on this machine, in the places where GDB looks.

use std::path::{Path, PathBuf};

use object::Object;
use tsdl_trace::DebugInfo;

use super::elf::Elf;

const DEFAULT_FOLDER: &str = "/usr/lib/debug";

/// What a trace says about a binary.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity {
    /// Its path on the traced machine.
    pub path: Vec<u8>,
    /// Whether its addresses count from where it is loaded, as in position-independent code.
    pub is_relative: bool,
    /// Whether it has a build id that the trace has not given yet, or has lost.
    pub awaits_build_id: bool,
    pub build_id: Option<Vec<u8>>,
    pub debug_link: Option<DebugLink>,
}

/// The name and the CRC-32 of a file with debug information.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct DebugLink {
    pub name: Vec<u8>,
    pub checksum: u32,
}

impl Identity {
    /// Where the binary should be on this machine.
    pub fn local_path(&self, options: &DebugInfo) -> PathBuf {
        let path = path_of(&self.path);
        match &options.target_prefix {
            Some(prefix) => below(prefix, &path),
            None => path,
        }
    }

    /// The binary, if it is the one that ran. The error is a clause that says why not.
    pub fn open_binary(&self, options: &DebugInfo) -> Result<Elf, String> {
        let elf = Elf::open(&self.local_path(options)).map_err(|error| error.to_string())?;
        match &self.build_id {
            Some(id) if elf.build_id() != Some(id) => Err(format!(
                "it is another build than the one that ran, whose build id is {}",
                hexadecimal(id)
            )),
            _ => Ok(elf),
        }
    }

    /// The separate file with the DWARF of the binary. `binary` is the binary itself, if that was found.
    pub fn open_debug_file(&self, binary: Option<&Elf>, options: &DebugInfo) -> Option<Elf> {
        let folder = options
            .folder
            .as_deref()
            .unwrap_or(Path::new(DEFAULT_FOLDER));
        let by_build_id = || {
            let id = self.build_id.as_deref().or_else(|| binary?.build_id())?;
            let (first, rest) = id.split_at_checked(1)?;
            let name = format!(
                ".build-id/{}/{}.debug",
                hexadecimal(first),
                hexadecimal(rest)
            );
            let file = Elf::open(&folder.join(name)).ok()?;
            (file.build_id() == Some(id) && file.has_dwarf()).then_some(file)
        };
        let by_link = || {
            let link = self.debug_link.clone().or_else(|| link_in(binary?))?;
            let name = path_of(&link.name);
            let beside = self.local_path(options).parent()?.to_owned();
            let folders = [
                beside.join(".debug"),
                below(folder, &beside),
                below(folder, path_of(&self.path).parent()?),
                beside,
            ];
            let mut files = folders
                .iter()
                .filter_map(|folder| Elf::open(&folder.join(&name)).ok());
            files.find(|file| {
                file.checksum()
                    .is_ok_and(|checksum| checksum == link.checksum)
            })
        };
        by_build_id().or_else(by_link)
    }
}

fn link_in(binary: &Elf) -> Option<DebugLink> {
    let (name, checksum) = binary.parse()?.gnu_debuglink().ok()??;
    Some(DebugLink {
        name: name.to_vec(),
        checksum,
    })
}

/// `path` as it is when `root` stands for the root folder.
fn below(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

#[cfg(unix)]
fn path_of(bytes: &[u8]) -> PathBuf {
    use std::os::unix::ffi::OsStrExt;
    std::ffi::OsStr::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
