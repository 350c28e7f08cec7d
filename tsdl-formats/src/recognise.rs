//! Telling a log's format by its content. A new kind of log is one more entry in [`IMPORTERS`].

use crate::import::Import;
use crate::import::log::Log;

/// How much a file looks like a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// It is none.
    None,
    /// It starts like one, and so may a CTF stream by chance.
    Possible,
    /// It is one.
    Certain,
}

struct Importer {
    /// Judges a file by its start.
    likeness: fn(&[u8]) -> Likeness,
    import: fn(&[u8], &mut Log) -> anyhow::Result<()>,
}

const IMPORTERS: &[Importer] = &[
    #[cfg(feature = "cpel")]
    Importer {
        likeness: |start| {
            if crate::cpel::is_certain(start) {
                Likeness::Certain
            } else if crate::cpel::is_likely(start) {
                Likeness::Possible
            } else {
                Likeness::None
            }
        },
        import: crate::cpel::import,
    },
    #[cfg(feature = "ftrace")]
    Importer {
        likeness: |start| {
            if crate::ftrace::is_likely(start) {
                Likeness::Certain
            } else {
                Likeness::None
            }
        },
        import: crate::ftrace::import,
    },
];

/// How much a file that has this `start` looks like a log. [`SAMPLE_BYTES`](crate::SAMPLE_BYTES) of it are enough.
pub fn likeness(start: &[u8]) -> Likeness {
    let mut verdicts = IMPORTERS.iter().map(|importer| (importer.likeness)(start));
    verdicts
        .find(|&verdict| verdict != Likeness::None)
        .unwrap_or(Likeness::None)
}

/// The CPEL log or ftrace text in `bytes`, which messages call `name`. `None` if they are neither.
pub fn import(name: &str, bytes: &[u8]) -> Option<Import> {
    let importer = IMPORTERS
        .iter()
        .find(|importer| (importer.likeness)(bytes) != Likeness::None)?;
    let mut log = Log::default();
    if let Err(error) = (importer.import)(bytes, &mut log) {
        log.errors.push(format!("{error:#}"));
    }
    Some(log.finish(name))
}
