//! The conversion of a flat scope as a list of moves, which need not look at types again.
//!
//! Most scopes are flat: numbers, text, and arrays of numbers. The moves give the bytes that the recipe would. The plan
//! says where each recorded member lies; only the starts of its segments are left to find in each event.

use tsdl_metadata::model::{ByteOrder, Field, Length, Slot, Type};
use tsdl_metadata::plan::{MemberPlace, member_places, spacing};
use tsdl_runtime::internal::{Cursor, Output, sign_extend};
use tsdl_runtime::{Refusal, Text};

use super::recipe::MemberRecipe;
use super::words::WordCopy;

/// The most segments that a recorded scope may have. A power of two lets a mask replace the bounds check.
const MAX_SEGMENTS: usize = 8;

/// A number of at most 64 bits.
#[derive(Clone, Copy)]
struct Word {
    bits: u32,
    order: ByteOrder,
}

impl Word {
    fn of(field: &Field) -> Option<Self> {
        let (bits, order) = field.scalar()?;
        (bits <= 64 && !field.is_reversed()).then_some(Self { bits, order })
    }

    /// The word of `compiled`, if it takes the bits of `recorded` as they are. A float or a truth value of
    /// another width does not.
    fn taking(compiled: &Field, recorded: &Field) -> Option<Self> {
        let can_widen = compiled.integer().is_some() && !matches!(compiled.ty, Type::Boolean(_));
        Self::of(compiled).filter(|_| can_widen || compiled.size == recorded.size)
    }
}

/// Where the value of a number comes from.
#[derive(Clone, Copy)]
enum Number {
    Constant(u64),
    Recorded {
        place: MemberPlace,
        word: Word,
        signed: bool,
    },
}

impl Number {
    fn recorded(field: &Field, place: MemberPlace) -> Option<Self> {
        Some(Self::Recorded {
            place,
            word: Word::of(field)?,
            signed: field.integer().is_some_and(|integer| integer.signed),
        })
    }
}

/// How far a recorded member reaches.
#[derive(Clone, Copy)]
enum Extent {
    String,
    Elements {
        count: Number,
        stride: u64,
        size: u64,
    },
}

/// The last member of a segment, after which the next one starts.
struct SegmentEnd {
    place: MemberPlace,
    extent: Extent,
    next_alignment: u32,
}

enum Move {
    /// The moves of consecutive members that need nothing more.
    Words(Vec<WordCopy>),
    General(GeneralMove),
}

enum GeneralMove {
    Number {
        from: Number,
        to: Word,
    },
    /// The elements of an array of numbers, which lie `stride` bits apart from the `first` on.
    Numbers {
        count: Number,
        first: Number,
        stride: u64,
        to: Word,
        alignment: u32,
    },
    /// Text. Where it has no length, it is a string.
    Text {
        place: MemberPlace,
        recorded_len: Option<Number>,
        compiled_len: Option<Number>,
    },
}

pub struct Moves {
    recorded_alignment: u32,
    segment_ends: Vec<SegmentEnd>,
    /// Each move after the alignment of its compiled field.
    moves: Vec<(u32, Move)>,
}

/// The members of a recorded scope that are needed, with their places.
struct RecordedLayout<'f> {
    members: &'f [Field],
    places: Vec<MemberPlace>,
}

impl RecordedLayout<'_> {
    /// The end of each segment but the last, if each can be found without decoding.
    fn segment_ends(&self) -> Option<Vec<SegmentEnd>> {
        let mut ends = Vec::new();
        for next in 1..self.places.len() {
            let place = self.places[next - 1];
            if self.places[next].segment != place.segment {
                ends.push(SegmentEnd {
                    place,
                    extent: self.extent(&self.members[next - 1])?,
                    next_alignment: self.members[next].alignment,
                });
            }
        }
        (ends.len() < MAX_SEGMENTS).then_some(ends)
    }

    fn extent(&self, field: &Field) -> Option<Extent> {
        let elements = |count, (stride, size)| Extent::Elements {
            count,
            stride,
            size,
        };
        if let Some(size) = field.size {
            return Some(elements(Number::Constant(1), (size, size)));
        }
        match &field.ty {
            Type::String => Some(Extent::String),
            Type::Text(_) | Type::WideText(_) | Type::Blob(_) => {
                Some(elements(self.count(field)?, (8, 8)))
            }
            Type::Array(array) => Some(elements(self.count(field)?, spacing(&array.element)?)),
            Type::Integer(_)
            | Type::Enumeration(_)
            | Type::Float(_)
            | Type::Boolean(_)
            | Type::BitMap(_)
            | Type::Struct(_)
            | Type::Variant(_) => None,
        }
    }

    /// The length of text or of an array, if it is constant or a member.
    fn count(&self, field: &Field) -> Option<Number> {
        match field.length()? {
            Length::Fixed(count) => Some(Number::Constant(*count)),
            Length::Field(length) => {
                let is_length =
                    |member: &Field| member.local_slot.map(Slot::Local) == Some(length.slot);
                let index = self.members.iter().position(is_length)?;
                Number::recorded(&self.members[index], self.places[index])
            }
        }
    }

    /// The move from the member at `index` to `compiled`, which matching has found to be able to hold it.
    fn move_to(&self, compiled: &Field, index: usize) -> Option<Move> {
        let recorded = &self.members[index];
        let place = self.places[index];
        let general_move = self.general_move(compiled, recorded, place)?;
        Some(
            WordCopy::plan(compiled, recorded, place)
                .map_or(Move::General(general_move), Move::Words),
        )
    }

    fn general_move(
        &self,
        compiled: &Field,
        recorded: &Field,
        place: MemberPlace,
    ) -> Option<GeneralMove> {
        match &recorded.ty {
            Type::Integer(_)
            | Type::Enumeration(_)
            | Type::Boolean(_)
            | Type::BitMap(_)
            | Type::Float(_) => Some(GeneralMove::Number {
                from: Number::recorded(recorded, place)?,
                to: Word::taking(compiled, recorded)?,
            }),
            Type::String => (compiled.ty == Type::String).then_some(GeneralMove::Text {
                place,
                recorded_len: None,
                compiled_len: None,
            }),
            Type::Text(_) => {
                let recorded_len = self.count(recorded)?;
                let compiled_len = compiled.length().map(|length| match length {
                    Length::Fixed(count) => Number::Constant(*count),
                    Length::Field(_) => recorded_len,
                });
                Some(GeneralMove::Text {
                    place,
                    recorded_len: Some(recorded_len),
                    compiled_len,
                })
            }
            Type::Array(array) => {
                let compiled_element = compiled.children().next()?;
                let (stride, _) = spacing(&array.element)?;
                Some(GeneralMove::Numbers {
                    count: self.count(recorded)?,
                    first: Number::recorded(&array.element, place)?,
                    stride,
                    to: Word::taking(compiled_element, &array.element)?,
                    alignment: compiled_element.alignment,
                })
            }
            Type::WideText(_) | Type::Blob(_) | Type::Struct(_) | Type::Variant(_) => None,
        }
    }
}

/// The bytes of a recorded scope, with the start of each of its segments.
struct RecordedScope<'a> {
    bytes: &'a [u8],
    segment_starts: [u64; MAX_SEGMENTS],
}

impl<'a> RecordedScope<'a> {
    #[inline(always)]
    fn at(&self, place: MemberPlace) -> Cursor<'a> {
        let start = self.segment_starts[place.segment % MAX_SEGMENTS];
        Cursor::new(self.bytes, start + place.offset)
    }

    /// The value of `number`, or of the like so many bits `later`.
    #[inline(always)]
    fn read(&self, number: &Number, later: u64) -> u64 {
        match *number {
            Number::Constant(value) => value,
            Number::Recorded {
                place,
                word,
                signed,
            } => {
                let value = self.at(place).peek(later, word.bits, word.order);
                if signed {
                    sign_extend(value, word.bits).cast_unsigned()
                } else {
                    value
                }
            }
        }
    }
}

impl Moves {
    /// The moves that follow `recipes`, if both scopes are flat enough.
    pub fn new(compiled: &Field, recorded: &Field, recipes: &[MemberRecipe]) -> Option<Self> {
        if compiled.reads_outside {
            return None;
        }
        let last_needed = recipes.iter().filter_map(|member| member.recorded).max();
        let needed = last_needed.map_or(0, |last| last + 1);
        let layout = RecordedLayout {
            members: &recorded.members()[..needed],
            places: member_places(recorded).take(needed).collect(),
        };
        let users = compiled.derived_members();
        let mut moves = Vec::new();
        for (index, member) in compiled.members().iter().enumerate() {
            let step = match (recipes[index].recorded, users[index]) {
                (Some(recorded), _) => layout.move_to(member, recorded)?,
                // A length that the struct leaves out is that of the recorded sequence.
                (None, Some(user)) => Move::General(GeneralMove::Number {
                    from: layout.count(&layout.members[recipes[user].recorded?])?,
                    to: Word::of(member)?,
                }),
                (None, None) if member.users == 0 => Move::General(GeneralMove::Number {
                    from: Number::Constant(0),
                    to: Word::of(member)?,
                }),
                (None, None) => return None,
            };
            match (moves.last_mut(), step) {
                (Some((_, Move::Words(earlier))), Move::Words(words)) => earlier.extend(words),
                (_, step) => moves.push((member.alignment, step)),
            }
        }
        Some(Self {
            recorded_alignment: recorded.alignment,
            segment_ends: layout.segment_ends()?,
            moves,
        })
    }

    /// Finds the starts of the segments of `scope` after the first.
    #[inline(never)]
    fn find_segments(&self, scope: &mut RecordedScope) {
        for (next_segment, end) in (1..MAX_SEGMENTS).zip(&self.segment_ends) {
            let mut cursor = scope.at(end.place);
            match &end.extent {
                Extent::String => {
                    cursor.string();
                }
                Extent::Elements {
                    count,
                    stride,
                    size,
                } => {
                    cursor.skip_elements(scope.read(count, 0), *stride, *size);
                }
            }
            cursor.align(end.next_alignment);
            scope.segment_starts[next_segment] = cursor.position();
        }
    }

    /// Converts the scope that follows `start`.
    #[inline(always)]
    pub fn run(&self, mut start: Cursor, out: &mut Output<false>) -> Result<(), Refusal> {
        start.align(self.recorded_alignment);
        let mut scope = RecordedScope {
            bytes: start.bytes(),
            segment_starts: [0; MAX_SEGMENTS],
        };
        scope.segment_starts[0] = start.position();
        if !self.segment_ends.is_empty() {
            self.find_segments(&mut scope);
        }
        for (alignment, step) in &self.moves {
            out.align(*alignment)?;
            match step {
                Move::Words(words) => {
                    for word in words {
                        word.run(scope.at(word.from), out)?;
                    }
                }
                Move::General(general) => general.run(&scope, out)?,
            }
        }
        Ok(())
    }
}

impl GeneralMove {
    #[inline(never)]
    fn run(&self, scope: &RecordedScope, out: &mut Output<false>) -> Result<(), Refusal> {
        match self {
            Self::Number { from, to } => out.number(to.bits, to.order, scope.read(from, 0)),
            Self::Numbers {
                count,
                first,
                stride,
                to,
                alignment,
            } => {
                for index in 0..scope.read(count, 0) {
                    out.align(*alignment)?;
                    out.number(to.bits, to.order, scope.read(first, index * stride))?;
                }
                Ok(())
            }
            Self::Text {
                place,
                recorded_len,
                compiled_len,
            } => {
                let mut cursor = scope.at(*place);
                let Some(recorded_len) = recorded_len else {
                    let mut start = cursor;
                    let len = cursor.string().all_bytes().len() as u64 + 1;
                    return out.blob(len, start.blob(len), "");
                };
                let text = cursor.text(scope.read(recorded_len, 0));
                match compiled_len {
                    Some(len) => out.text(scope.read(len, 0), text, ""),
                    // A string takes only what comes before the NUL.
                    None => out.string(Text::new(text.as_bytes()), ""),
                }
            }
        }
    }
}
