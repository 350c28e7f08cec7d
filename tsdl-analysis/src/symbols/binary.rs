//! The binaries that addresses were looked up in. Each is read once, however many processes load it.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use tsdl_trace::DebugInfo;

use super::dwarf::Dwarf;
use super::elf::{Elf, SymbolTable};
use super::files::Identity;
use super::location::Location;
use super::process::Mapping;

pub struct Binaries {
    options: DebugInfo,
    /// A binary is `None` if neither the file that ran nor its debug information was found.
    opened: Vec<Option<Binary>>,
    indexes: HashMap<Identity, usize>,
    /// The warnings that are still to be taken.
    pub warnings: Vec<String>,
    given_warnings: HashSet<String>,
}

struct Binary {
    path: PathBuf,
    is_relative: bool,
    dwarf: Option<Dwarf>,
    symbols: SymbolTable,
    /// What each address was found to be. There are no more of those than the binary has tracepoints and functions.
    locations: HashMap<u64, Location>,
}

impl Binaries {
    pub fn new(options: DebugInfo) -> Self {
        Self {
            options,
            opened: Vec::new(),
            indexes: HashMap::default(),
            warnings: Vec::new(),
            given_warnings: HashSet::default(),
        }
    }

    /// What lies at `address`, which is within `mapping`.
    pub fn locate(&mut self, mapping: &mut Mapping, address: u64) -> Option<&Location> {
        let index = *mapping
            .binary
            .get_or_insert_with(|| self.index_of(&mapping.identity));
        let binary = self.opened[index].as_mut()?;
        let origin = if binary.is_relative { mapping.base } else { 0 };
        Some(binary.locate(address - origin, self.options.has_full_paths))
    }

    #[cold]
    fn index_of(&mut self, identity: &Identity) -> usize {
        if let Some(&index) = self.indexes.get(identity) {
            return index;
        }
        let index = self.opened.len();
        let binary = self.open(identity);
        self.opened.push(binary);
        self.indexes.insert(identity.clone(), index);
        index
    }

    fn open(&mut self, identity: &Identity) -> Option<Binary> {
        // Until the build id is known, the file here may be another build, and so it gives no names.
        let files = if identity.awaits_build_id {
            Vec::new()
        } else {
            self.find_files(identity)?
        };
        Some(Binary {
            path: identity.local_path(&self.options),
            is_relative: identity.is_relative,
            dwarf: files
                .iter()
                .find(|file| file.has_dwarf())
                .and_then(Dwarf::load),
            symbols: SymbolTable::new(&files),
            locations: HashMap::default(),
        })
    }

    /// The binary that ran and its separate debug information, unless neither is found.
    fn find_files(&mut self, identity: &Identity) -> Option<Vec<Elf>> {
        let path = identity.local_path(&self.options);
        let name = path.display();
        let binary = identity.open_binary(&self.options);
        let debug_file = match &binary {
            Ok(binary) if binary.has_dwarf() => None,
            _ => identity.open_debug_file(binary.as_ref().ok(), &self.options),
        };
        match &binary {
            Err(reason) if debug_file.is_none() => {
                self.warn(format!(
                    "{name}: no symbols: {reason}\n  = help: give the traced machine's files with \
                     `--debug-info-target-prefix`, or their debug information with `--debug-info-dir`"
                ));
                return None;
            }
            Ok(_) if identity.build_id.is_none() => self.warn(format!(
                "{name}: the trace has no build id for it, so its symbols are wrong if it was rebuilt since\n  \
                 = help: link it with `--build-id`, and record `lttng_ust_statedump:*` and `lttng_ust_lib:*`"
            )),
            Ok(_) | Err(_) => {}
        }
        Some(binary.into_iter().chain(debug_file).collect())
    }

    fn warn(&mut self, warning: String) {
        let is_new = self.given_warnings.insert(warning.clone());
        if is_new {
            self.warnings.push(warning);
        }
    }
}

impl Binary {
    /// What lies at `address`, as the binary counts it.
    fn locate(&mut self, address: u64, has_full_paths: bool) -> &Location {
        self.locations.entry(address).or_insert_with(|| {
            let mut location = Location::new(&self.path, address, self.is_relative, has_full_paths);
            let dwarf = self.dwarf.as_ref();
            let function = dwarf.and_then(|dwarf| dwarf.function_at(address));
            if let Some(function) = function.or_else(|| self.symbols.function_at(address)) {
                location.set_function(function, address);
            }
            if let Some(source) = dwarf.and_then(|dwarf| dwarf.source_at(address)) {
                location.set_source(&source, has_full_paths);
            }
            location
        })
    }
}
