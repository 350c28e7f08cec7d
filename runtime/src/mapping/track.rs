//! One clock's course against one parent.

use super::arithmetic::mul_div;
use super::pace::{SECOND, period_of};
use super::piece::{Piece, UNIT};
use super::{History, Ignored, Link, Pace};

/// Lifts a result over the rounding errors below it, so that one which is exactly whole is not rounded down by 1.
const BIAS: u128 = UNIT >> 20;

/// Readers work near the newest point, so a search tries this many of the last ones first.
const RECENT_POINTS: usize = 64;

/// A sync point.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    cycles: u64,
    parent: u64,
    /// The nominal time as it was known on arrival, for when the frequency of that time has been forgotten.
    nominal: i128,
}

/// The frequency between the first two points of a clock's first map.
#[derive(Clone, Copy, Debug)]
pub struct Measured {
    /// The value of the clock at the second point.
    until: u64,
    /// The nominal time of a cycle.
    period: u128,
}

/// A pace, and the values of the clock between which it holds.
struct PaceSpan {
    pace: Pace,
    start: u64,
    end: u64,
    /// Whether the pace only stands in for an earlier one that the history has forgotten.
    is_stand_in: bool,
}

/// How fast the parent runs against nominal time.
struct Rate {
    /// What the parent gains.
    rise: u64,
    /// The nominal time in which it gains that.
    run: u128,
}

impl Rate {
    /// What the parent gains in the `nominal` time, where [`UNIT`] is 1.
    fn gain(&self, nominal: u128) -> u128 {
        mul_div(u128::from(self.rise) * UNIT, nominal, self.run)
    }
}

/// What is known of one link, with its points in `P` and its frequencies in `F`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Track<P, F> {
    points: P,
    paces: F,
    first_update: Option<Pace>,
    measured: Option<Measured>,
    /// The piece that was last used. Whatever is learnt empties it.
    piece: Piece,
}

impl<P: History<Point>, F: History<Pace>> Track<P, F> {
    /// Whether there is a point.
    pub fn is_mapped(&self) -> bool {
        !self.points.entries().is_empty()
    }

    /// Whether no later point can change the value at `cycles`.
    pub(super) fn is_settled(&self, cycles: u64) -> bool {
        matches!(self.points.entries(), [_, .., last] if last.cycles >= cycles)
    }

    /// Takes in the measured frequency. Only the first counts.
    pub(super) fn set_measured(&mut self, measured: Measured) {
        self.measured.get_or_insert(measured);
        self.piece.len = 0;
    }

    /// Notes that the clock runs at `frequency` Hz from `cycles` on, or from the last update if that is later.
    pub(super) fn add_pace(&mut self, cycles: u64, frequency: u64) {
        let last = self.paces.entries().last();
        let cycles = last.map_or(cycles, |last| cycles.max(last.cycles));
        let pace = Pace {
            cycles,
            period: period_of(frequency),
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
            [.., last] if last.cycles == cycles && last.parent == parent => return Ok(None),
            [.., last] if cycles <= last.cycles || parent < last.parent => {
                return Err(Ignored::StepsBack);
            }
            [first] if parent > first.parent => {
                let divisor =
                    u128::from(cycles - first.cycles) * u128::from(link.parent.frequency());
                let period = mul_div((parent - first.parent).into(), SECOND, divisor);
                Some(Measured {
                    until: cycles,
                    period: period.clamp(1, i128::MAX as u128),
                })
            }
            _ => None,
        };
        let nominal = self.pace_at(link, cycles).pace.nominal_at(cycles);
        self.points.push(Point {
            cycles,
            parent,
            nominal,
        });
        self.piece.len = 0;
        Ok(measured)
    }

    /// The parent's value at `cycles`, rounded down.
    #[inline]
    pub(super) fn value(&mut self, link: &Link, cycles: u64) -> Option<u64> {
        if !self.piece.contains(cycles) {
            self.piece = self.piece_at(link, cycles)?;
        }
        Some(self.piece.value(cycles))
    }

    /// The pace that holds at `cycles`.
    fn pace_at(&self, link: &Link, cycles: u64) -> PaceSpan {
        let paces = self.paces.entries();
        let passed = paces.partition_point(|pace| pace.cycles <= cycles);
        let is_updated = self
            .first_update
            .is_some_and(|first| first.cycles <= cycles);
        match paces.get(passed.saturating_sub(1)) {
            Some(&pace) if is_updated => PaceSpan {
                pace,
                start: pace.cycles.min(cycles),
                end: paces.get(passed).map_or(u64::MAX, |next| next.cycles),
                is_stand_in: passed == 0,
            },
            _ => PaceSpan {
                pace: self.initial_pace(link),
                start: 0,
                end: self.first_update.map_or(u64::MAX, |first| first.cycles),
                is_stand_in: false,
            },
        }
    }

    /// The pace before any update: the one measured by then, or else the first update's, or else the declared one.
    fn initial_pace(&self, link: &Link) -> Pace {
        let Some(update) = self.first_update else {
            let first_point = self.points.entries().first();
            return Pace {
                cycles: first_point.map_or(0, |point| point.cycles),
                period: match self.measured {
                    Some(measured) => measured.period,
                    None => period_of(link.frequency),
                },
                nominal: 0,
            };
        };
        Pace {
            cycles: update.cycles,
            period: match self.measured {
                Some(measured) if measured.until <= update.cycles => measured.period,
                _ => update.period,
            },
            nominal: 0,
        }
    }

    /// The nominal time of a point, by all that is known now.
    fn nominal(&self, link: &Link, point: &Point) -> i128 {
        let span = self.pace_at(link, point.cycles);
        if span.is_stand_in {
            point.nominal
        } else {
            span.pace.nominal_at(point.cycles)
        }
    }

    /// The piece that holds `cycles`. `None` if there is no point yet.
    #[inline(never)]
    fn piece_at(&self, link: &Link, cycles: u64) -> Option<Piece> {
        let points = self.points.entries();
        let passed = count_passed(points, cycles)?;
        let is_before_points = passed == 0;
        // The piece is placed by the last point that has been passed, or else by the first.
        let anchor_index = passed.saturating_sub(1);
        let anchor = points.get(anchor_index)?;
        let at_anchor = u128::from(anchor.parent) * UNIT;

        let span = self.pace_at(link, cycles);
        // Before the first point the parent may be held at 0, so a piece there starts where it is asked for.
        let start = if is_before_points {
            cycles
        } else {
            span.start.max(anchor.cycles)
        };
        let end = points
            .get(passed)
            .map_or(span.end, |next| next.cycles.min(span.end));
        let len = end.saturating_sub(start);

        // The points on both sides give the rate. Outside all points, the nearest two do.
        let pair_index = anchor_index.min(points.len().saturating_sub(2));
        let rate = match points.get(pair_index..)? {
            [from, to, ..] => {
                let has_one_pace = span.start <= from.cycles && to.cycles <= span.end;
                if has_one_pace && start == anchor.cycles {
                    // The frequency cancels out, so no nominal time is needed.
                    return Some(Piece {
                        start,
                        len,
                        base: at_anchor,
                        slope: slope_between(from, to),
                    });
                }
                Rate {
                    rise: to.parent - from.parent,
                    run: self.nominal(link, to).abs_diff(self.nominal(link, from)),
                }
            }
            _ => Rate {
                rise: link.parent.frequency(),
                run: SECOND,
            },
        };

        let slope = rate.gain(span.pace.period).saturating_add(1);
        let nominal_start = span.pace.nominal_at(start);
        let from_anchor = rate.gain(nominal_start.abs_diff(self.nominal(link, anchor)));
        let at_anchor = at_anchor + BIAS;
        let base = if !is_before_points {
            at_anchor.saturating_add(from_anchor)
        } else if from_anchor <= at_anchor {
            at_anchor - from_anchor
        } else {
            // The parent would be negative, so it is held at 0 until the line gets there.
            let held_cycles = u64::try_from((from_anchor - at_anchor) / slope).unwrap_or(u64::MAX);
            return Some(Piece {
                start,
                len: len.min(held_cycles),
                base: 0,
                slope: 0,
            });
        };
        Some(Piece {
            start,
            len,
            base,
            slope,
        })
    }
}

/// How many of the `points` are at or before `cycles`. `None` if there are no points.
fn count_passed(points: &[Point], cycles: u64) -> Option<usize> {
    let first_recent = points.len().saturating_sub(RECENT_POINTS);
    let skipped = if points.get(first_recent)?.cycles <= cycles {
        first_recent
    } else {
        0
    };
    let searched = points.get(skipped..)?;
    Some(skipped + searched.partition_point(|point| point.cycles <= cycles))
}

/// The slope of the line through two points. It is rounded up, so that whole values are not rounded down by 1.
fn slope_between(from: &Point, to: &Point) -> u128 {
    let rise = u128::from(to.parent - from.parent) * UNIT;
    rise.div_ceil((to.cycles - from.cycles).max(1).into())
}
