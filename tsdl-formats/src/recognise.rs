//! Telling a log's format by its content, and importing it. A new kind of log is one more entry in [`IMPORTERS`].

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::{error, fmt};

use crate::import::compression::Content;
use crate::import::log::Log;
use crate::import::{Import, foreign};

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

/// Why nothing could be imported. A log that is only damaged gives an [`Import`] with errors.
#[derive(Debug)]
#[non_exhaustive]
pub enum ImportError {
    /// The file is in no format that is known here. It may be a CTF stream, or metadata.
    NoLog {
        /// The file's name.
        name: String,
    },
    /// The file has no bytes.
    Empty {
        /// The file's name.
        name: String,
    },
    /// The file is in a known format that is not read, such as an archive or `perf.data`.
    Foreign {
        /// The file's name.
        name: String,
        /// What the file is.
        format: &'static str,
        /// The command that converts or unpacks it.
        help: String,
    },
    /// The file's start cannot be read or decompressed.
    Io {
        /// The file's name.
        name: String,
        /// The cause.
        error: io::Error,
    },
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoLog { name } => write!(
                f,
                "{name}: this is no CPEL log or ftrace text\n  = help: give a trace's folder or, for a CTF stream, its metadata with `--metadata FILE`"
            ),
            Self::Empty { name } => write!(f, "{name}: it is empty"),
            Self::Foreign { name, format, help } => {
                write!(f, "{name}: this is {format}\n  = help: {help}")
            }
            Self::Io { name, error } => write!(f, "{name}: {error}"),
        }
    }
}

impl error::Error for ImportError {}

struct Importer {
    /// Whether a file with this start is such a log.
    is_certain: fn(&[u8]) -> bool,
    /// Whether it may be one.
    is_likely: fn(&[u8]) -> bool,
    import: fn(&mut dyn Read, &mut Log) -> anyhow::Result<()>,
}

impl Importer {
    fn likeness(&self, start: &[u8]) -> Likeness {
        if (self.is_certain)(start) {
            Likeness::Certain
        } else if (self.is_likely)(start) {
            Likeness::Possible
        } else {
            Likeness::None
        }
    }
}

const IMPORTERS: &[Importer] = &[
    #[cfg(feature = "cpel")]
    Importer {
        is_certain: crate::cpel::is_certain,
        is_likely: crate::cpel::is_likely,
        import: crate::cpel::import,
    },
    #[cfg(feature = "ftrace")]
    Importer {
        is_certain: crate::ftrace::is_certain,
        is_likely: crate::ftrace::is_likely,
        import: crate::ftrace::import,
    },
];

/// How much a file that has this `start` looks like a log, compressed or not.
///
/// [`SAMPLE_BYTES`](crate::SAMPLE_BYTES) of it are enough.
pub fn likeness(start: &[u8]) -> Likeness {
    let content = Content::new(start);
    match choose_importer("", &content) {
        Ok(importer) => importer.likeness(&content.start),
        // Zstandard gives nothing before a whole window is decoded, which can take more than the sample.
        Err(ImportError::Empty { .. }) if content.was_compressed => Likeness::Possible,
        Err(_) => Likeness::None,
    }
}

/// The CPEL log or ftrace text in the file at `path`, which may be compressed with gzip or Zstandard.
///
/// It takes little memory whatever the file's size: a large trace is kept in a temporary file.
///
/// # Errors
/// If the file cannot be read, or is no such log.
pub fn import_file(path: &Path) -> Result<Import, ImportError> {
    let name = path.display().to_string();
    match File::open(path) {
        Ok(file) => import_reader(&name, file),
        Err(error) => Err(ImportError::Io { name, error }),
    }
}

/// [`import_file`] for all that `reader` gives, which messages call `name`. Of what is no log, only the start is read.
///
/// # Errors
/// As for `import_file`.
pub fn import_reader(name: &str, reader: impl Read) -> Result<Import, ImportError> {
    let mut content = Content::new(reader);
    let importer = choose_importer(name, &content).map_err(|refusal| {
        let name = name.to_owned();
        match (refusal, content.failure.take()) {
            (refusal @ ImportError::Foreign { .. }, _) | (refusal, None) => refusal,
            (_, Some(error)) if content.was_compressed => {
                let error = io::Error::other(format!("it cannot be decompressed: {error}"));
                ImportError::Io { name, error }
            }
            (_, Some(error)) => ImportError::Io { name, error },
        }
    })?;
    let mut log = Log::default();
    if let Err(error) = (importer.import)(&mut content.into_reader(), &mut log) {
        log.errors.push(format!("{error:#}"));
    }
    Ok(log.finish(name))
}

/// The CPEL log or ftrace text in `bytes`, which messages call `name`. `None` if they are neither.
pub fn import(name: &str, bytes: &[u8]) -> Option<Import> {
    import_reader(name, bytes).ok()
}

/// The error for the regular file at `path`, if it is in a known format that is not read.
pub fn foreign_format(path: &Path) -> Option<ImportError> {
    let content = Content::new(File::open(path).ok()?);
    choose_importer(&path.display().to_string(), &content)
        .err()
        .filter(|error| matches!(error, ImportError::Foreign { .. }))
}

fn choose_importer(name: &str, content: &Content) -> Result<&'static Importer, ImportError> {
    let start = &content.start;
    let name = name.to_owned();
    if start.is_empty() {
        return Err(ImportError::Empty { name });
    }
    // An archive comes first, because the lines of a log within it can be seen.
    if let Some(foreign) = foreign::recognise(start) {
        return Err(ImportError::Foreign {
            format: foreign.format,
            help: foreign.help.replace("FILE", &name),
            name,
        });
    }
    let mut importers = IMPORTERS.iter();
    match importers.find(|importer| importer.likeness(start) != Likeness::None) {
        Some(importer) => Ok(importer),
        None if content.was_compressed => Err(ImportError::Foreign {
            format: "compressed, and holds no CPEL log or ftrace text",
            help: "a CTF stream or its metadata must be unpacked first, with `gunzip` or `unzstd`"
                .to_owned(),
            name,
        }),
        None => Err(ImportError::NoLog { name }),
    }
}
