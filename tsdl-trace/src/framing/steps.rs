//! Takes the plan's steps one by one. This frames any scope, and finds every fault.

use tsdl_metadata::model::{Role, Slot};
use tsdl_metadata::plan::{Count, Load, Step};
use tsdl_runtime::internal::{Cursor, Progress, UNSET, reverse, sign_extend};
use tsdl_runtime::{Fault, MAGIC, PacketInfo};

/// The most notes that are kept at once. It bounds the memory that a damaged event can take.
const MAX_NOTES: usize = 1 << 22;

/// A note for decoding: the value of a length or a tag that is not [near](tsdl_metadata::plan::Access::Near) its users.
///
/// Notes compare by slot and then by position, which is how they are looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SlotValue {
    pub slot: Slot,
    /// The position after the field that holds the value.
    pub end: u64,
    pub value: u64,
}

/// What steps read and write, besides the cursor and the progress.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// The latest value of each [`Slot::Local`].
    pub local_slots: Vec<u64>,
    /// The latest value of each [`Slot::Shared`].
    pub shared_slots: Vec<u64>,
    pub notes: Vec<SlotValue>,
    /// Whether a magic number may have either byte order, because no other field has one.
    pub ignores_byte_order: bool,
    /// Whether packets may have any UUID.
    pub ignores_uuid: bool,
    /// The UUID that packets must have.
    pub required_uuid: Option<[u8; 16]>,
    /// The first UUID since the last report that was not the required one.
    pub foreign_uuid: Option<[u8; 16]>,
    /// What the special fields of the latest packet say.
    pub packet: PacketInfo,
}

impl Machine {
    /// Moves `cursor` past the fields that `steps` describe.
    #[inline(always)]
    pub fn run(
        &mut self,
        steps: &[Step],
        cursor: &mut Cursor,
        progress: &mut Progress,
    ) -> Result<(), Fault> {
        // Many scopes and options need no call.
        match steps {
            [] => Ok(()),
            [Step::Skip(bits)] => {
                cursor.skip(*bits);
                Ok(())
            }
            _ => self.repeat(steps, None, cursor, progress),
        }
    }

    /// Takes `steps` for each of `count` elements or, without a count, once.
    #[inline(never)]
    fn repeat(
        &mut self,
        steps: &[Step],
        count: Option<u64>,
        cursor: &mut Cursor,
        progress: &mut Progress,
    ) -> Result<(), Fault> {
        with_cursor_copy(
            cursor,
            #[inline(always)]
            |cursor| match count {
                None => self.take_steps(steps, cursor, progress),
                Some(count) => progress.repeat(
                    cursor,
                    count,
                    #[inline(always)]
                    |cursor, progress| self.take_steps(steps, cursor, progress),
                ),
            },
        )
    }

    #[inline(always)]
    fn take_steps(
        &mut self,
        steps: &[Step],
        cursor: &mut Cursor,
        progress: &mut Progress,
    ) -> Result<(), Fault> {
        let mut steps = steps.iter();
        while let Some(step) = steps.next() {
            match step {
                Step::Align(bits) => cursor.align(*bits),
                Step::Skip(bits) => cursor.skip(*bits),
                Step::Run { bits, loads, .. } => {
                    let run = *cursor;
                    cursor.skip((*bits).into());
                    cursor.try_stay()?;
                    for load in loads {
                        self.load(load, &run, progress)?;
                    }
                }
                Step::String => {
                    cursor.try_string()?;
                }
                Step::WideString(encoding) => {
                    with_cursor_copy(cursor, |cursor| cursor.try_wide_string(*encoding))?;
                }
                Step::Variable { signed, loads } => {
                    let integer = cursor.try_variable(*signed)?;
                    for load in loads {
                        self.use_value(
                            load,
                            integer.word,
                            integer.bits(),
                            cursor.position(),
                            progress,
                        )?;
                    }
                }
                Step::Uuid if self.ignores_uuid => cursor.skip(u128::BITS.into()),
                Step::Uuid => with_cursor_copy(cursor, |cursor| self.check_uuid(cursor))?,
                Step::Elements {
                    count,
                    stride,
                    size,
                } => cursor.try_skip_elements(self.slot(*count), *stride, *size)?,
                Step::Repeat(count, element) => {
                    let count = match *count {
                        Count::Fixed(count) => count,
                        Count::Slot(slot) => self.slot(slot),
                    };
                    with_cursor_copy(cursor, |cursor| {
                        self.repeat(element, Some(count), cursor, progress)
                    })?;
                }
                Step::Select {
                    tag,
                    may_be_unset,
                    branches,
                    exported,
                } => {
                    let tag = self.slot(*tag);
                    if *may_be_unset && tag == UNSET {
                        return Err(Fault::AbsentTag);
                    }
                    let branch = branches.select(tag).ok_or(Fault::Tag(tag))?;
                    for &slot in exported {
                        self.keep(slot, UNSET);
                    }
                    // A variant that comes last needs no call: the steps of its option replace those of the loop.
                    if steps.len() == 0 {
                        steps = branch.steps.iter();
                    } else {
                        with_cursor_copy(cursor, |cursor| {
                            self.run(&branch.steps, cursor, progress)
                        })?;
                    }
                }
            }
        }
        Ok(())
    }

    /// The value in `slot`, or 0 if nothing has been kept there.
    #[inline]
    fn slot(&self, slot: Slot) -> u64 {
        let value = match slot {
            Slot::Local(index) => self.local_slots.get(index as usize),
            Slot::Shared(index) => self.shared_slots.get(index as usize),
        };
        value.copied().unwrap_or(0)
    }

    #[inline(always)]
    fn keep(&mut self, slot: Slot, value: u64) {
        if let Slot::Local(index) = slot
            && let Some(kept) = self.local_slots.get_mut(index as usize)
        {
            *kept = value;
        } else {
            self.keep_in_any(slot, value);
        }
    }

    /// [`keep`](Self::keep) for a slot that may be shared or new.
    #[inline(never)]
    fn keep_in_any(&mut self, slot: Slot, value: u64) {
        let (slots, index) = match slot {
            Slot::Local(index) => (&mut self.local_slots, index as usize),
            Slot::Shared(index) => (&mut self.shared_slots, index as usize),
        };
        if slots.len() <= index {
            slots.resize(index + 1, 0);
        }
        slots[index] = value;
    }

    fn check_uuid(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let found = cursor.ahead().copied();
        let result = cursor.try_uuid(self.required_uuid.as_ref());
        if result.is_err() && self.foreign_uuid.is_none() {
            self.foreign_uuid = found;
        }
        result
    }

    /// Reads one integer of the run that starts at `run`, and gives it to its slots and its role.
    #[inline(always)]
    fn load(&mut self, load: &Load, run: &Cursor, progress: &mut Progress) -> Result<(), Fault> {
        let mut word = run.peek(load.offset.into(), load.bits, load.order);
        if load.is_reversed {
            word = reverse(word, load.bits);
        }
        let end = run.position() + u64::from(load.offset + load.bits);
        self.use_value(load, word, load.bits, end, progress)
    }

    fn note(&mut self, slot: Slot, end: u64, value: u64) -> Result<(), Fault> {
        if self.notes.len() >= MAX_NOTES {
            return Err(Fault::TooLarge);
        }
        self.notes.push(SlotValue { slot, end, value });
        Ok(())
    }

    /// Gives `word`, which has so many `bits` and whose field ends at `end`, to the slots and the role of `load`.
    #[inline(always)]
    fn use_value(
        &mut self,
        load: &Load,
        word: u64,
        bits: u32,
        end: u64,
        progress: &mut Progress,
    ) -> Result<(), Fault> {
        let value = if load.signed {
            sign_extend(word, bits).cast_unsigned()
        } else {
            word
        };
        for &slot in &load.slots {
            self.keep(slot, value);
            if load.is_far {
                self.note(slot, end, value)?;
            }
        }
        match load.role {
            None => {}
            Some(Role::EventId) => progress.id = word,
            Some(Role::Timestamp) => progress.tick(word, bits),
            Some(Role::Magic) if self.ignores_byte_order && word == MAGIC.swap_bytes().into() => {}
            Some(packet_role) => {
                self.packet
                    .record(packet_role, word, bits, &mut progress.clock)?;
            }
        }
        Ok(())
    }
}

/// Has `step` move a copy of `cursor`. A call that took the cursor's own address would force it out of its registers.
#[inline(always)]
fn with_cursor_copy<'a, T>(cursor: &mut Cursor<'a>, step: impl FnOnce(&mut Cursor<'a>) -> T) -> T {
    let mut copy = *cursor;
    let result = step(&mut copy);
    *cursor = copy;
    result
}
