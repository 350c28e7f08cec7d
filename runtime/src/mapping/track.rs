//! One clock's course against one parent.

use super::arithmetic::mul_div;
use super::{History, Ignored, Link};

/// A second of nominal time. The unit is so fine that rounding a cycle's length is lost far below a parent's unit.
const SECOND: u128 = 1 << 96;

/// One unit of the parent, in the fixed point of a [`Piece`].
const UNIT: u128 = 1 << 64;

/// Lifts a result over the rounding errors below it, so that one which is exactly whole is not rounded down by 1.
const BIAS: u128 = UNIT >> 20;

/// A sync point.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    cycles: u64,
    parent: u64,
    /// As it was known on arrival, for when the frequency of that time has been forgotten.
    nominal: i128,
}

/// A frequency, from some value of the clock on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    cycles: u64,
    /// The nominal time of a cycle.
    period: u128,
    /// The nominal time at its start, counted from the first update.
    nominal: i128,
}

impl Pace {
    fn nominal_at(&self, cycles: u64) -> i128 {
        self.nominal.saturating_add(
            (i128::from(cycles) - i128::from(self.cycles)).saturating_mul(self.period as i128),
        )
    }
}

/// The frequency between the first two points of a clock's first map.
#[derive(Clone, Copy, Debug)]
pub struct Measured {
    until: u64,
    period: u128,
}

/// A stretch with no point or update inside, on which the parent is linear in cycles.
#[derive(Clone, Copy, Debug, Default)]
pub struct Piece {
    start: u64,
    len: u64,
    /// The parent at the start, with 64 bits of fraction.
    base: u128,
    /// What the parent gains in a cycle, likewise.
    slope: u128,
}

/// What is known of one link, with its points in `P` and its frequencies in `F`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Track<P, F> {
    points: P,
    paces: F,
    first_update: Option<Pace>,
    measured: Option<Measured>,
    /// The piece that was last used.
    piece: Piece,
}

impl<P: History<Point>, F: History<Pace>> Track<P, F> {
    /// Whether there is a point.
    pub fn is_mapped(&self) -> bool {
        !self.points.entries().is_empty()
    }

    pub(super) fn is_settled(&self, cycles: u64) -> bool {
        matches!(self.points.entries(), [_, .., last] if last.cycles >= cycles)
    }

    pub(super) fn set_measured(&mut self, measured: Measured) {
        self.measured.get_or_insert(measured);
        self.piece.len = 0;
    }

    pub(super) fn add_pace(&mut self, cycles: u64, frequency: u64) {
        let last = self.paces.entries().last();
        let cycles = last.map_or(cycles, |last| cycles.max(last.cycles));
        let pace = Pace {
            cycles,
            period: SECOND / u128::from(frequency.max(1)),
            nominal: last.map_or(0, |last| last.nominal_at(cycles)),
        };
        self.first_update.get_or_insert(pace);
        self.paces.push(pace);
        self.piece.len = 0;
    }

    /// Adds a point. The second one also measures the frequency.
    pub(super) fn add_point(
        &mut self,
        link: &Link,
        cycles: u64,
        parent: u64,
    ) -> Result<Option<Measured>, Ignored> {
        let measured = match self.points.entries() {
            [.., last] if (last.cycles, last.parent) == (cycles, parent) => return Ok(None),
            [.., last] if cycles <= last.cycles || parent < last.parent => {
                return Err(Ignored::StepsBack);
            }
            [first] if parent > first.parent => {
                let divisor =
                    u128::from(cycles - first.cycles) * u128::from(link.parent.frequency());
                Some(Measured {
                    until: cycles,
                    period: mul_div((parent - first.parent).into(), SECOND, divisor)
                        .clamp(1, i128::MAX as u128),
                })
            }
            _ => None,
        };
        let nominal = self.pace_at(link, cycles).0.nominal_at(cycles);
        self.points.push(Point {
            cycles,
            parent,
            nominal,
        });
        self.piece.len = 0;
        Ok(measured)
    }

    /// The frequency at `cycles`, the values between which it holds, and whether it is still known exactly.
    fn pace_at(&self, link: &Link, cycles: u64) -> (Pace, u64, u64, bool) {
        let first = self.first_update;
        let paces = self.paces.entries();
        let index = paces.partition_point(|pace| pace.cycles <= cycles);
        match paces
            .get(index.saturating_sub(1))
            .filter(|_| first.is_some_and(|first| first.cycles <= cycles))
        {
            Some(&pace) => (
                pace,
                pace.cycles.min(cycles),
                paces.get(index).map_or(u64::MAX, |next| next.cycles),
                index > 0,
            ),
            None => {
                let measured = self
                    .measured
                    .filter(|measured| first.is_none_or(|first| measured.until <= first.cycles));
                let period = measured
                    .map(|measured| measured.period)
                    .or(first.map(|first| first.period));
                let period = period.unwrap_or_else(|| SECOND / u128::from(link.frequency.max(1)));
                let origin = first.map(|first| first.cycles).or(self
                    .points
                    .entries()
                    .first()
                    .map(|point| point.cycles));
                (
                    Pace {
                        cycles: origin.unwrap_or(0),
                        period,
                        nominal: 0,
                    },
                    0,
                    first.map_or(u64::MAX, |first| first.cycles),
                    true,
                )
            }
        }
    }

    fn nominal(&self, link: &Link, point: &Point) -> i128 {
        let (pace, _, _, is_exact) = self.pace_at(link, point.cycles);
        if is_exact {
            pace.nominal_at(point.cycles)
        } else {
            point.nominal
        }
    }

    /// The parent's value at `cycles`, rounded down.
    #[inline]
    pub(super) fn value(&mut self, link: &Link, cycles: u64) -> Option<u64> {
        if cycles.wrapping_sub(self.piece.start) >= self.piece.len {
            self.piece = self.piece_at(link, cycles)?;
        }
        let gained = self
            .piece
            .slope
            .saturating_mul((cycles - self.piece.start).into());
        Some((self.piece.base.saturating_add(gained) / UNIT) as u64)
    }

    #[inline(never)]
    fn piece_at(&self, link: &Link, cycles: u64) -> Option<Piece> {
        let points = self.points.entries();
        // Readers work near the newest point.
        let near = points.len().saturating_sub(64);
        let skipped = if points.get(near)?.cycles <= cycles {
            near
        } else {
            0
        };
        let passed = skipped
            + points
                .get(skipped..)?
                .partition_point(|point| point.cycles <= cycles);
        let anchor = points.get(passed.saturating_sub(1))?;
        let (pace, pace_start, pace_end, _) = self.pace_at(link, cycles);
        // Before the first point the parent may be held at 0, so a piece there starts where it is asked for.
        let start = if passed == 0 {
            cycles
        } else {
            pace_start.max(anchor.cycles)
        };
        let len = points
            .get(passed)
            .map_or(pace_end, |next| next.cycles.min(pace_end))
            .saturating_sub(start);

        // The parent gains `rise` in the nominal time `run`.
        let (rise, run) = match points
            .get(passed.saturating_sub(1).min(points.len().saturating_sub(2))..)?
        {
            [from, to, ..]
                if pace_start <= from.cycles && to.cycles <= pace_end && start == anchor.cycles =>
            {
                let slope = (u128::from(to.parent - from.parent) * UNIT)
                    .div_ceil((to.cycles - from.cycles).max(1).into());
                return Some(Piece {
                    start,
                    len,
                    base: u128::from(anchor.parent) * UNIT,
                    slope,
                });
            }
            [from, to, ..] => (
                to.parent - from.parent,
                self.nominal(link, to).abs_diff(self.nominal(link, from)),
            ),
            _ => (link.parent.frequency(), SECOND),
        };
        let gain = |nominal: u128| mul_div(u128::from(rise) * UNIT, nominal, run);
        let (slope, offset) = (
            gain(pace.period).saturating_add(1),
            gain(pace.nominal_at(start).abs_diff(self.nominal(link, anchor))),
        );
        let at_anchor = u128::from(anchor.parent) * UNIT + BIAS;
        Some(
            match if passed == 0 {
                at_anchor.checked_sub(offset)
            } else {
                Some(at_anchor.saturating_add(offset))
            } {
                Some(base) => Piece {
                    start,
                    len,
                    base,
                    slope,
                },
                None => Piece {
                    start,
                    len: len.min(((offset - at_anchor) / slope).min(u64::MAX.into()) as u64),
                    base: 0,
                    slope: 0,
                },
            },
        )
    }
}
