//! The binaries that one process has loaded.

use std::collections::BTreeMap;

use super::files::{DebugLink, Identity};

/// What an event of the loader says.
pub enum Record {
    /// A list of all that is loaded follows, as it does when the process starts or runs another program.
    DumpStart,
    Load(Load),
    BuildId {
        base: u64,
        id: Vec<u8>,
    },
    DebugLink {
        base: u64,
        link: DebugLink,
    },
    Unload {
        base: u64,
    },
}

pub struct Load {
    /// The first address of the binary.
    pub base: u64,
    pub size: u64,
    pub path: Vec<u8>,
    pub is_relative: bool,
    /// Whether an event with its build id is due.
    pub awaits_build_id: bool,
}

/// A binary in the memory of a process.
pub struct Mapping {
    pub base: u64,
    size: u64,
    pub identity: Identity,
    /// Its index among the opened binaries, once an address in it has been looked up.
    pub binary: Option<usize>,
}

#[derive(Default)]
pub struct Process {
    /// By their bases. They do not overlap.
    mappings: BTreeMap<u64, Mapping>,
}

impl Process {
    pub fn apply(&mut self, record: Record) {
        match record {
            Record::DumpStart => self.mappings.clear(),
            Record::Load(load) => self.load(load),
            Record::BuildId { base, id } => {
                if let Some(identity) = self.identity_to_change(base) {
                    identity.build_id = Some(id);
                    identity.awaits_build_id = false;
                }
            }
            Record::DebugLink { base, link } => {
                if let Some(identity) = self.identity_to_change(base) {
                    identity.debug_link = Some(link);
                }
            }
            Record::Unload { base } => _ = self.mappings.remove(&base),
        }
    }

    fn load(&mut self, load: Load) {
        // The kernel's vDSO has no size, and no file.
        if load.size == 0 {
            return;
        }
        // A second record of one binary must not take away the build id that came with the first.
        let is_same = |old: &Mapping| old.size == load.size && old.identity.path == load.path;
        if !load.awaits_build_id && self.mappings.get(&load.base).is_some_and(is_same) {
            return;
        }
        // What lay here must be gone, even if no event has said so.
        let end = load.base.saturating_add(load.size);
        while let Some((&base, old)) = self.mappings.range(..end).next_back()
            && base.saturating_add(old.size) > load.base
        {
            self.mappings.remove(&base);
        }
        let identity = Identity {
            path: load.path,
            is_relative: load.is_relative,
            awaits_build_id: load.awaits_build_id,
            build_id: None,
            debug_link: None,
        };
        let mapping = Mapping {
            base: load.base,
            size: load.size,
            identity,
            binary: None,
        };
        self.mappings.insert(load.base, mapping);
    }

    /// The identity of the binary at `base`, whose file is then looked for again.
    fn identity_to_change(&mut self, base: u64) -> Option<&mut Identity> {
        let mapping = self.mappings.get_mut(&base)?;
        mapping.binary = None;
        Some(&mut mapping.identity)
    }

    pub fn mapping_at(&mut self, address: u64) -> Option<&mut Mapping> {
        let (_, mapping) = self.mappings.range_mut(..=address).next_back()?;
        (address - mapping.base < mapping.size).then_some(mapping)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(process: &mut Process, path: &str, base: u64, size: u64) {
        process.apply(Record::Load(Load {
            base,
            size,
            path: path.into(),
            is_relative: true,
            awaits_build_id: false,
        }));
    }

    fn paths<const N: usize>(process: &mut Process, addresses: [u64; N]) -> [String; N] {
        addresses.map(|address| match process.mapping_at(address) {
            Some(mapping) => String::from_utf8_lossy(&mapping.identity.path).into_owned(),
            None => String::new(),
        })
    }

    #[test]
    fn a_binary_displaces_all_that_it_overlaps() {
        let mut process = Process::default();
        for (path, base) in [("a", 0), ("b", 10), ("c", 20), ("d", 30)] {
            load(&mut process, path, base, 10);
        }
        load(&mut process, "new", 15, 10);
        assert_eq!(
            paths(&mut process, [9, 10, 15, 24, 25, 30]),
            ["a", "", "new", "new", "", "d"]
        );
    }

    #[test]
    fn a_binary_may_end_at_the_last_address() {
        let mut process = Process::default();
        load(&mut process, "a", u64::MAX - 1, 10);
        assert_eq!(paths(&mut process, [u64::MAX, 0]), ["a", ""]);
        process.apply(Record::Unload { base: u64::MAX - 1 });
        assert_eq!(paths(&mut process, [u64::MAX]), [""]);
    }
}
