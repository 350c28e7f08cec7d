//! Taking the plan's steps.

use tsdl_metadata::model::{Role, Slot};
use tsdl_metadata::plan::{Count, Load, Step};
use tsdl_runtime::internal::{Cursor, Progress, sign_extend};
use tsdl_runtime::{Fault, PacketInfo};

/// The most lengths and tags of one event that are far from their users.
const MAX_NOTES: usize = 1 << 22;

/// The value of a length or a tag that is not [near](tsdl_metadata::plan::Access::Near) its users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SlotValue {
    pub slot: Slot,
    /// The position after its field.
    pub end: u64,
    pub value: u64,
}

/// What steps read and write, besides the cursor and the progress.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    pub local: Vec<u64>,
    pub shared: Vec<u64>,
    pub notes: Vec<SlotValue>,
    /// The UUID that packets must have, and the first one since the last report that was not that.
    pub uuid: Option<[u8; 16]>,
    pub foreign_uuid: Option<[u8; 16]>,
    pub info: PacketInfo,
}

impl Machine {
    #[inline]
    fn slot(&self, slot: Slot) -> u64 {
        match slot {
            Slot::Local(index) => self.local.get(index as usize),
            Slot::Shared(index) => self.shared.get(index as usize),
        }
        .map_or(0, |value| *value)
    }

    fn keep(&mut self, slot: Slot, value: u64) {
        let (slots, index) = match slot {
            Slot::Local(index) => (&mut self.local, index as usize),
            Slot::Shared(index) => (&mut self.shared, index as usize),
        };
        if slots.len() <= index {
            slots.resize(index + 1, 0);
        }
        slots[index] = value;
    }

    #[inline(never)]
    pub fn run(
        &mut self,
        steps: &[Step],
        cursor: &mut Cursor,
        progress: &mut Progress,
    ) -> Result<(), Fault> {
        for step in steps {
            match step {
                Step::Align(bits) => cursor.align(*bits),
                Step::Skip(bits) => cursor.skip(*bits),
                Step::Run { bits, loads, .. } => {
                    let run = *cursor;
                    cursor.skip((*bits).into());
                    cursor.try_stay()?;
                    loads
                        .iter()
                        .try_for_each(|load| self.load(load, &run, progress))?;
                }
                Step::String => _ = cursor.try_string()?,
                Step::Uuid => {
                    let found = cursor.ahead().copied();
                    cursor
                        .try_uuid(self.uuid.as_ref())
                        .inspect_err(|_| self.foreign_uuid = self.foreign_uuid.or(found))?;
                }
                Step::Elements {
                    count,
                    stride,
                    size,
                } => cursor.try_skip_elements(self.slot(*count), *stride, *size)?,
                Step::Repeat(count, steps) => {
                    let count = match *count {
                        Count::Fixed(count) => count,
                        Count::Slot(slot) => self.slot(slot),
                    };
                    progress.repeat(cursor, count, |cursor, progress| {
                        self.run(steps, cursor, progress)
                    })?;
                }
                Step::Select(tag, branches) => {
                    let tag = self.slot(*tag);
                    let branch = branches
                        .iter()
                        .find(|branch| branch.ranges.iter().any(|range| range.contains_word(tag)));
                    self.run(&branch.ok_or(Fault::Tag(tag))?.steps, cursor, progress)?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn load(&mut self, load: &Load, run: &Cursor, progress: &mut Progress) -> Result<(), Fault> {
        let word = run.peek(load.offset.into(), load.bits, load.order);
        let value = if load.signed {
            sign_extend(word, load.bits).cast_unsigned()
        } else {
            word
        };
        load.slots.iter().for_each(|&slot| self.keep(slot, value));
        if load.is_far {
            if self.notes.len() >= MAX_NOTES {
                return Err(Fault::TooLarge);
            }
            let end = run.position() + u64::from(load.offset + load.bits);
            self.notes.extend(
                load.slots
                    .iter()
                    .map(|&slot| SlotValue { slot, end, value }),
            );
        }
        match load.role {
            None => {}
            Some(Role::EventId) => progress.id = word,
            Some(Role::Timestamp) => progress.tick(word, load.bits),
            Some(role) => self
                .info
                .record(role, word, load.bits, &mut progress.clock)?,
        }
        Ok(())
    }
}
