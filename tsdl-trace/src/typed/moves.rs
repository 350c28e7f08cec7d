//! The conversion of a flat scope as a list of moves, which need not look at types again.
//!
//! Most scopes are flat: numbers, text, and arrays of numbers. The moves give the bytes that the recipe would.

use tsdl_metadata::model::{ByteOrder, Field, Length, Slot, Type};
use tsdl_metadata::plan::spacing;
use tsdl_runtime::internal::{Cursor, Output, sign_extend};
use tsdl_runtime::{Refusal, Text};

use super::convert::Recipe;

/// The most stretches at constant offsets that a recorded scope may have.
const MAX_STRETCHES: usize = 8;

/// The index of a stretch, and the bits from its start.
type Place = (usize, u64);

/// The width and the byte order of a number.
type Scalar = (u32, ByteOrder);

#[derive(Clone, Copy)]
enum Number {
    Constant(u64),
    Recorded {
        place: Place,
        scalar: Scalar,
        signed: bool,
    },
}

#[derive(Clone, Copy)]
enum Extent {
    String,
    /// So many elements, with their spacing.
    Elements(Number, (u64, u64)),
}

/// The last member of a stretch, and the alignment of the next.
struct Gap {
    place: Place,
    extent: Extent,
    alignment: u32,
}

enum Move {
    Number(Number, Scalar),
    /// So many recorded numbers, from the first on at a stride, to numbers of an alignment.
    Numbers {
        count: Number,
        first: Number,
        stride: u64,
        to: (Scalar, u32),
    },
    /// Text of a length, or a string; to text of a length, or a string.
    Text {
        place: Place,
        len: Option<Number>,
        to: Option<Number>,
    },
}

pub struct Moves {
    gaps: Vec<Gap>,
    /// Each with the alignment of its compiled field.
    moves: Vec<(u32, Move)>,
}

/// Where the first members of a recorded scope lie.
struct Survey<'f> {
    members: &'f [Field],
    places: Vec<Place>,
    gaps: Vec<Gap>,
}

impl<'f> Survey<'f> {
    fn new(scope: &'f Field, count: usize) -> Option<Self> {
        let mut survey = Self {
            members: scope.members(),
            places: Vec::new(),
            gaps: Vec::new(),
        };
        let (mut known_alignment, mut previous) = (scope.alignment, None::<(&Field, Place)>);
        for member in &survey.members[..count] {
            let place = match previous {
                None => (0, 0),
                Some((
                    &Field {
                        size: Some(size), ..
                    },
                    (stretch, offset),
                )) if member.alignment <= known_alignment => (
                    stretch,
                    (offset + size).next_multiple_of(member.alignment.into()),
                ),
                Some((field, place)) => {
                    known_alignment = member.alignment;
                    survey.gaps.push(Gap {
                        place,
                        extent: survey.extent(field)?,
                        alignment: member.alignment,
                    });
                    (survey.gaps.len(), 0)
                }
            };
            survey.places.push(place);
            previous = Some((member, place));
        }
        (survey.gaps.len() < MAX_STRETCHES).then_some(survey)
    }

    fn extent(&self, field: &Field) -> Option<Extent> {
        match (&field.ty, field.size) {
            (_, Some(size)) => Some(Extent::Elements(Number::Constant(1), (size, size))),
            (Type::String, _) => Some(Extent::String),
            (Type::Text(_), _) => Some(Extent::Elements(self.count(field)?, (8, 8))),
            (Type::Array(array), _) => Some(Extent::Elements(
                self.count(field)?,
                spacing(&array.element)?,
            )),
            _ => None,
        }
    }

    /// The length of text or of an array, if it is constant or a member.
    fn count(&self, field: &Field) -> Option<Number> {
        match field.length()? {
            Length::Fixed(count) => Some(Number::Constant(*count)),
            Length::Field(length) => {
                let is_it =
                    |member: &Field| member.local_slot.map(Slot::Local) == Some(length.slot);
                let index = self.members.iter().position(is_it)?;
                number(&self.members[index], *self.places.get(index)?)
            }
        }
    }

    /// The move from the member at `index` to `compiled`.
    fn step(&self, compiled: &Field, index: usize) -> Option<Move> {
        let (recorded, place) = (&self.members[index], self.places[index]);
        match (&compiled.ty, &recorded.ty) {
            (Type::String, Type::String) => Some(Move::Text {
                place,
                len: None,
                to: None,
            }),
            (ours, Type::Text(_)) => {
                let len = Some(self.count(recorded)?);
                let to = match ours {
                    Type::Text(Length::Fixed(count)) => Some(Number::Constant(*count)),
                    Type::Text(_) => len,
                    _ => None,
                };
                Some(Move::Text { place, len, to })
            }
            (Type::Array(ours), Type::Array(theirs)) => Some(Move::Numbers {
                count: self.count(recorded)?,
                first: number(&theirs.element, place)?,
                stride: spacing(&theirs.element)?.0,
                to: (
                    target(&ours.element, &theirs.element)?,
                    ours.element.alignment,
                ),
            }),
            _ => Some(Move::Number(
                number(recorded, place)?,
                target(compiled, recorded)?,
            )),
        }
    }
}

fn word(field: &Field) -> Option<Scalar> {
    field.scalar().filter(|&(bits, _)| bits <= 64)
}

fn number(field: &Field, place: Place) -> Option<Number> {
    Some(Number::Recorded {
        place,
        scalar: word(field)?,
        signed: field.integer().is_some_and(|integer| integer.signed),
    })
}

/// The layout of `compiled`, if it takes the bits of `recorded` as they are. A float of another width does not.
fn target(compiled: &Field, recorded: &Field) -> Option<Scalar> {
    word(compiled).filter(|_| compiled.integer().is_some() || compiled.size == recorded.size)
}

/// A recorded scope, with the start of each of its stretches.
struct Source<'a> {
    bytes: &'a [u8],
    starts: [u64; MAX_STRETCHES],
}

impl<'a> Source<'a> {
    #[inline(always)]
    fn at(&self, (stretch, offset): Place) -> Cursor<'a> {
        Cursor::new(self.bytes, self.starts[stretch % MAX_STRETCHES] + offset)
    }

    /// The value of `number`, or of the like so many bits `later`.
    #[inline(always)]
    fn read(&self, number: &Number, later: u64) -> u64 {
        match *number {
            Number::Constant(value) => value,
            Number::Recorded {
                place,
                scalar: (bits, order),
                signed,
            } => {
                let word = self.at(place).peek(later, bits, order);
                if signed {
                    sign_extend(word, bits).cast_unsigned()
                } else {
                    word
                }
            }
        }
    }
}

impl Moves {
    /// The moves that follow `recipes`, if both scopes are flat enough.
    pub fn new(
        compiled: &Field,
        recorded: &Field,
        recipes: &[(Option<usize>, Recipe)],
    ) -> Option<Self> {
        let count = recipes
            .iter()
            .filter_map(|(index, _)| Some(index.as_ref()? + 1))
            .max()
            .unwrap_or(0);
        let survey = Survey::new(recorded, count).filter(|_| !compiled.reads_outside)?;
        let members = compiled
            .members()
            .iter()
            .zip(recipes)
            .zip(compiled.derived_members());
        let moves = members.map(|((member, (index, _)), user)| {
            let step = match (index, user) {
                (Some(index), _) => survey.step(member, *index)?,
                (_, Some(user)) => Move::Number(
                    survey.count(&survey.members[recipes[user].0?])?,
                    word(member)?,
                ),
                _ => Move::Number(
                    Number::Constant(0),
                    word(member).filter(|_| member.users == 0)?,
                ),
            };
            Some((member.alignment, step))
        });
        Some(Self {
            moves: moves.collect::<Option<_>>()?,
            gaps: survey.gaps,
        })
    }

    /// Converts the scope that starts at `start`.
    #[inline]
    pub fn run(&self, start: Cursor, out: &mut Output<false>) -> Result<(), Refusal> {
        let mut source = Source {
            bytes: start.bytes(),
            starts: [start.position(); MAX_STRETCHES],
        };
        for (stretch, gap) in (1..MAX_STRETCHES).zip(&self.gaps) {
            let mut at = source.at(gap.place);
            match &gap.extent {
                Extent::String => _ = at.string(),
                Extent::Elements(count, (stride, size)) => {
                    at.skip_elements(source.read(count, 0), *stride, *size)
                }
            }
            at.align(gap.alignment);
            source.starts[stretch] = at.position();
        }
        for (alignment, step) in &self.moves {
            out.align(*alignment)?;
            match step {
                Move::Number(number, (bits, order)) => {
                    out.number(*bits, *order, source.read(number, 0))?
                }
                Move::Numbers {
                    count,
                    first,
                    stride,
                    to: ((bits, order), alignment),
                } => {
                    for index in 0..source.read(count, 0) {
                        out.align(*alignment)?;
                        out.number(*bits, *order, source.read(first, index * stride))?;
                    }
                }
                Move::Text { place, len, to } => {
                    let mut at = source.at(*place);
                    let text = match len {
                        Some(len) => at.text(source.read(len, 0)),
                        None => at.string(),
                    };
                    match to {
                        Some(len) => out.text(source.read(len, 0), text, "")?,
                        None if len.is_some() => out.string(Text::new(text.as_bytes()), "")?,
                        None => out.string(text, "")?,
                    }
                }
            }
        }
        Ok(())
    }
}
