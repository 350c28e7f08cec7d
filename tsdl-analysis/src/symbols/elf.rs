//! ELF files, of which only the parts that are needed are read.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol, ReadCache, SymbolKind};

use super::location::Function;

pub type Parsed<'a> = object::File<'a, &'a ReadCache<File>>;

/// An open file that has an ELF header.
pub struct Elf {
    pub path: PathBuf,
    content: ReadCache<File>,
}

impl Elf {
    pub fn open(path: &Path) -> io::Result<Self> {
        // The path comes from a trace, and opening a pipe or a device could wait for ever.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is no regular file"));
        }
        let elf = Self {
            path: path.to_owned(),
            content: ReadCache::new(File::open(path)?),
        };
        if elf.parse().is_none() {
            return Err(io::Error::other("it is no ELF file"));
        }
        Ok(elf)
    }

    pub fn parse(&self) -> Option<Parsed<'_>> {
        object::File::parse(&self.content).ok()
    }

    pub fn build_id(&self) -> Option<&[u8]> {
        self.parse()?.build_id().ok()?
    }

    pub fn has_dwarf(&self) -> bool {
        self.parse().is_some_and(|file| file.has_debug_symbols())
    }

    /// The CRC-32 of the whole file, by which a debug link knows it.
    pub fn checksum(&self) -> io::Result<u32> {
        let mut reader = BufReader::new(File::open(&self.path)?);
        let mut hasher = crc32fast::Hasher::new();
        while let bytes @ [_, ..] = reader.fill_buf()? {
            hasher.update(bytes);
            let len = bytes.len();
            reader.consume(len);
        }
        Ok(hasher.finalize())
    }
}

struct Symbol {
    start: u64,
    size: u64,
    name: Box<str>,
}

/// The functions in the symbol tables of some files, by their addresses.
#[derive(Default)]
pub struct SymbolTable(Vec<Symbol>);

impl SymbolTable {
    /// Of several names for one address, the first that has a size counts.
    pub fn new(files: &[Elf]) -> Self {
        let mut symbols = Vec::new();
        for file in files.iter().filter_map(Elf::parse) {
            // In 32-bit Arm code, the lowest bit of a function's address tells its instruction set.
            let flags = u64::from(file.architecture() == object::Architecture::Arm);
            for symbol in file.symbols().chain(file.dynamic_symbols()) {
                if symbol.kind() == SymbolKind::Text
                    && !symbol.is_undefined()
                    && let Ok(name) = symbol.name_bytes()
                {
                    symbols.push(Symbol {
                        start: symbol.address() & !flags,
                        size: symbol.size(),
                        name: String::from_utf8_lossy(name).into(),
                    });
                }
            }
        }
        symbols.sort_by_key(|symbol| (symbol.start, symbol.size == 0));
        symbols.dedup_by_key(|symbol| symbol.start);
        Self(symbols)
    }

    /// The function that holds `address`. The nearest symbol is not enough: a stripped binary keeps only some.
    pub fn function_at(&self, address: u64) -> Option<Function> {
        let after = self.0.partition_point(|symbol| symbol.start <= address);
        let symbol = self.0[..after].last()?;
        (address - symbol.start < symbol.size.max(1)).then(|| Function {
            name: symbol.name.to_string(),
            start: symbol.start,
        })
    }
}
