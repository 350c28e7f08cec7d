//! The options that ask for the symbols of addresses. A trace only carries them: `tsdl-analysis` looks the symbols up.

use std::path::PathBuf;

use super::Options;

/// Where to look for symbols, and how to show them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DebugInfo {
    /// The folder of separate debug information, in place of `/usr/lib/debug`.
    pub folder: Option<PathBuf>,
    /// The folder that stands for the root of the traced machine.
    pub target_prefix: Option<PathBuf>,
    /// Whether binaries and sources are shown by their paths, and not by their names.
    pub has_full_paths: bool,
}

impl Options {
    /// Has text, JSON and spans give the binary, function and source line of LTTng's user-space events.
    pub fn debug_info(mut self, is_wanted: bool) -> Self {
        self.debug_info = is_wanted.then(|| self.debug_info.unwrap_or_default());
        self
    }

    /// Looks for separate debug information in `folder`. It implies [`debug_info`](Self::debug_info).
    pub fn debug_info_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.debug_info.get_or_insert_default().folder = Some(folder.into());
        self
    }

    /// Looks for the traced binaries below `folder`. It implies [`debug_info`](Self::debug_info).
    pub fn debug_info_target_prefix(mut self, folder: impl Into<PathBuf>) -> Self {
        self.debug_info.get_or_insert_default().target_prefix = Some(folder.into());
        self
    }

    /// Shows the whole paths of binaries and sources. It implies [`debug_info`](Self::debug_info).
    pub fn debug_info_full_path(mut self) -> Self {
        self.debug_info.get_or_insert_default().has_full_paths = true;
        self
    }
}
