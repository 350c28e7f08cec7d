//! Functions and source lines from DWARF.

use std::sync::Arc;

use addr2line::{Context, Frame};
use gimli::{AttributeValue, EndianArcSlice, Reader as _, RunTimeEndian, UnitOffset, UnitRef};
use object::{Object, ObjectSection};

use super::elf::Elf;
use super::location::{Function, SourceLine};

type Reader = EndianArcSlice<RunTimeEndian>;

/// How many references may lead from a function to the entry that has its name. It ends a cycle in a damaged file.
const MAX_REFERENCES: usize = 8;

/// The debug information of one file. What is damaged in it counts as absent.
pub struct Dwarf(Context<Reader>);

impl Dwarf {
    pub fn load(elf: &Elf) -> Option<Self> {
        let file = elf.parse()?;
        let endian = if file.is_little_endian() {
            RunTimeEndian::Little
        } else {
            RunTimeEndian::Big
        };
        let sections = gimli::Dwarf::load(|id| {
            let bytes = match file.section_by_name(id.name()) {
                Some(section) if is_needed(id) => Arc::from(section.uncompressed_data()?),
                _ => Arc::default(),
            };
            Ok::<_, object::Error>(Reader::new(bytes, endian))
        });
        Context::from_dwarf(sections.ok()?).ok().map(Self)
    }

    /// The frame of the function that `address` was compiled into, and not that of one inlined there.
    ///
    /// A tracepoint is an inlined function, so this is the frame whose line the programmer wrote.
    fn outermost_frame(&self, address: u64) -> Option<Frame<'_, Reader>> {
        let mut frames = self.0.find_frames(address).skip_all_loads().ok()?;
        let mut outermost = None;
        while let Some(frame) = frames.next().ok()? {
            outermost = Some(frame);
        }
        outermost
    }

    pub fn source_at(&self, address: u64) -> Option<SourceLine> {
        let location = self.outermost_frame(address)?.location?;
        Some(SourceLine {
            path: location.file?.to_owned(),
            line: location.line?,
        })
    }

    pub fn function_at(&self, address: u64) -> Option<Function> {
        let offset = self.outermost_frame(address)?.dw_die_offset?;
        let unit = self.0.find_dwarf_and_unit(address).skip_all_loads()?;
        // The compiler may have split the function, and then an offset counts from the start of its part.
        let mut ranges = unit.die_ranges(&unit.entry(offset).ok()?).ok()?;
        while let Some(range) = ranges.next().ok()? {
            if (range.begin..range.end).contains(&address) {
                return Some(Function {
                    name: name_of(unit, offset)?,
                    start: range.begin,
                });
            }
        }
        None
    }
}

/// Whether a section has a part in names and lines. The others, such as the places of variables, are large.
fn is_needed(id: gimli::SectionId) -> bool {
    use gimli::SectionId::{DebugLoc, DebugLocLists, DebugMacinfo, DebugMacro, DebugTypes};
    !matches!(
        id,
        DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugTypes
    )
}

/// The name that the source gives the function at `offset`, as babeltrace2 shows it: with no scope or parameters.
fn name_of(unit: UnitRef<Reader>, mut offset: UnitOffset) -> Option<String> {
    for _ in 0..MAX_REFERENCES {
        let entry = unit.entry(offset).ok()?;
        if let Some(name) = entry.attr_value(gimli::DW_AT_name) {
            return Some(
                unit.attr_string(name)
                    .ok()?
                    .to_string_lossy()
                    .ok()?
                    .into_owned(),
            );
        }
        let origin = entry.attr_value(gimli::DW_AT_abstract_origin);
        let AttributeValue::UnitRef(next) =
            origin.or_else(|| entry.attr_value(gimli::DW_AT_specification))?
        else {
            return None;
        };
        offset = next;
    }
    None
}
