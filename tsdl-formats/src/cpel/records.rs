//! CPEL's headers and records, in either byte order, through this project's own generated code.

pub use be::{EventDefinition, EventEntry, FileHeader, Naming, Rate, SectionHeader, TableHeader};

use tsdl_runtime::ByteOrder;

mod be {
    tsdl_macros::tsdl!("src/cpel/format.tsdl", byte_order = be);
}

mod le {
    tsdl_macros::tsdl!("src/cpel/format.tsdl", byte_order = le);
}

pub const VERSION: u8 = 1;
/// The bit of the version byte that marks a little-endian file.
pub const LITTLE_ENDIAN: u8 = 0x80;

// The kinds of section.
pub const STRINGS: u32 = 1;
pub const SYMBOLS: u32 = 2;
pub const EVENT_DEFINITIONS: u32 = 3;
pub const TRACKS: u32 = 4;
pub const EVENTS: u32 = 5;

/// The size of an [`EventEntry`].
pub const ENTRY_BYTES: usize = 20;

/// The size of the largest record.
pub const MAX_BYTES: usize = 68;

/// A struct of `format.tsdl`, in a byte order that is chosen at run time.
pub trait Record<'a>: Sized {
    /// Takes a record off the front of `bytes`, if it is whole.
    fn take(bytes: &mut &'a [u8], order: ByteOrder) -> Option<Self>;

    fn append(self, bytes: &mut Vec<u8>, order: ByteOrder);
}

/// Implements [`Record`] for the big-endian structs. The little-endian ones have the same fields, and are converted.
macro_rules! records {
    ($($name:ident $(<$life:lifetime>)? { $($field:ident),* })*) => {$(
        impl<'a> Record<'a> for $name $(<$life>)? {
            #[inline]
            fn take(bytes: &mut &'a [u8], order: ByteOrder) -> Option<Self> {
                let (record, rest) = match order {
                    ByteOrder::Big => Self::decode(bytes).ok()?,
                    ByteOrder::Little => {
                        let (le::$name { $($field),* }, rest) = le::$name::decode(bytes).ok()?;
                        (Self { $($field),* }, rest)
                    }
                };
                *bytes = rest;
                Some(record)
            }

            #[inline]
            fn append(self, bytes: &mut Vec<u8>, order: ByteOrder) {
                let mut buffer = [0; MAX_BYTES];
                let len = match order {
                    ByteOrder::Big => self.encode(&mut buffer),
                    ByteOrder::Little => le::$name { $($field: self.$field),* }.encode(&mut buffer),
                };
                // Encoding cannot fail: each field has a type of its own size, and the table's name is short.
                bytes.extend_from_slice(&buffer[..len.unwrap_or(0)]);
            }
        }
    )*};
}

records! {
    FileHeader { version, unused, sections, created }
    SectionHeader { kind, length }
    TableHeader<'a> { strings, count }
    Rate { ticks_per_second }
    Naming { id, text }
    EventDefinition { code, event_format, datum_format }
    EventEntry { time_high, time_low, track, code, datum }
}
