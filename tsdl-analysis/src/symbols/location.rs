//! What lies at an address, and babeltrace2's text for it.

use std::path::Path;

/// A function that holds an address.
pub struct Function {
    pub name: String,
    /// Its first address.
    pub start: u64,
}

/// A line of source code.
pub struct SourceLine {
    pub path: String,
    pub line: u32,
}

/// The binary, function and source line of an address. The texts are those of babeltrace2's `debug_info`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    bin: String,
    func: String,
    src: String,
    function: Option<String>,
}

impl Location {
    /// The place `address` in a `binary`. The address is an offset if it `is_relative`.
    pub(super) fn new(
        binary: &Path,
        address: u64,
        is_relative: bool,
        has_full_paths: bool,
    ) -> Self {
        let sign = if is_relative { '+' } else { '@' };
        Self {
            bin: format!(
                "{}{sign}{}",
                shown(binary, has_full_paths),
                hexadecimal(address)
            ),
            ..Self::default()
        }
    }

    pub(super) fn set_function(&mut self, function: Function, address: u64) {
        self.func = format!(
            "{}+{}",
            function.name,
            hexadecimal(address - function.start)
        );
        self.function = Some(function.name);
    }

    pub(super) fn set_source(&mut self, source: &SourceLine, has_full_paths: bool) {
        self.src = format!(
            "{}:{}",
            shown(Path::new(&source.path), has_full_paths),
            source.line
        );
    }

    /// The name of the function, if the binary has one for the address.
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }

    /// The binary with the offset in it, as in `libdb.so+0x1a2b`, or with a fixed address, as in `app@0x401136`.
    pub fn bin(&self) -> &str {
        &self.bin
    }

    /// The function with the offset in it, as in `main+0x2c`. It is empty if that is not known.
    pub fn func(&self) -> &str {
        &self.func
    }

    /// The source file and line, as in `main.c:12`. It is empty if that is not known.
    pub fn src(&self) -> &str {
        &self.src
    }
}

fn shown(path: &Path, is_whole: bool) -> std::path::Display<'_> {
    let name = path.file_name().filter(|_| !is_whole);
    name.map_or(path, Path::new).display()
}

/// `number` as C's `%#x` gives it, which has no prefix for zero.
fn hexadecimal(number: u64) -> String {
    if number == 0 {
        "0".to_owned()
    } else {
        format!("{number:#x}")
    }
}
