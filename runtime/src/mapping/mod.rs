//! Mapping a clock to its parents through sync points, in integers and without an allocator.
//!
//! Nominal time is the sum of cycles over frequency. A parent's value is linear in it between neighbouring points,
//! and exact at each. The history is all that differs between readers: one that looks ahead keeps every point, and
//! one that cannot keeps the [`Latest`] two.

mod arithmetic;
mod history;
mod track;

pub use history::{History, Latest};
pub use track::{Pace, Piece, Point, Track};

use crate::clock::Timebase;
use crate::schema::kept;

/// A map from a clock to one of its parents.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// The link whose parent is this link's child. `None` if the child is the stream's clock.
    pub child: Option<usize>,
    /// Whether this is the child's first map.
    pub is_first: bool,
    /// The frequency that the child declares.
    pub frequency: u64,
    /// The parent.
    pub parent: Timebase,
}

impl Link {
    /// The link that gives events their time: the last in the chain of first maps that `is_mapped`.
    #[inline]
    pub fn root(links: &[Self], is_mapped: impl Fn(usize) -> bool) -> Option<usize> {
        let extends = |root, (index, link): (usize, &Self)| {
            if link.is_first && link.child == root && is_mapped(index) {
                Some(index)
            } else {
                root
            }
        };
        links.iter().enumerate().fold(None, extends)
    }
}

/// What an event says about a clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observation {
    /// The clock read `value` when its parent read `parent`.
    Point {
        /// The child's reading.
        value: u64,
        /// The parent's.
        parent: u64,
    },
    /// From this event on, the clock runs at so many Hz.
    Frequency(u64),
}

/// An event class that feeds a link.
#[derive(Clone, Copy, Debug)]
pub struct Trigger {
    /// The index of the class.
    pub class: u32,
    /// The index of the link.
    pub link: usize,
    /// What it says, with the shared slots that hold the numbers in their place.
    pub slots: Observation,
}

impl Trigger {
    /// What the event that has just been framed says.
    #[inline]
    pub fn read(&self, shared: &[u64]) -> Observation {
        let read = |slot: u64| kept(shared, slot as usize);
        match self.slots {
            Observation::Point { value, parent } => Observation::Point {
                value: read(value),
                parent: read(parent),
            },
            Observation::Frequency(slot) => Observation::Frequency(read(slot)),
        }
    }
}

/// Why an observation was not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ignored {
    /// The point would make a clock step back.
    StepsBack,
    /// The frequency is 0.
    Stopped,
}

/// One stream's links, with the track of each.
pub struct Mapper<'a, P, F> {
    /// The links.
    pub links: &'a [Link],
    /// Their tracks.
    pub tracks: &'a mut [Track<P, F>],
}

impl<P: History<Point>, F: History<Pace>> Mapper<'_, P, F> {
    /// Takes in what an event at `cycles` of the stream's clock says about a link.
    ///
    /// # Errors
    /// If that cannot be true. It is then ignored.
    pub fn observe(
        &mut self,
        index: usize,
        cycles: u64,
        observation: Observation,
    ) -> Result<(), Ignored> {
        let (Some(link), Some(track)) = (self.links.get(index), self.tracks.get_mut(index)) else {
            return Ok(());
        };
        match observation {
            Observation::Frequency(0) => return Err(Ignored::Stopped),
            Observation::Frequency(frequency) => {
                let at = link
                    .child
                    .map_or(Some(cycles), |child| self.value(child, cycles));
                // An update that cannot be placed yet holds from the start.
                self.tracks
                    .get_mut(index)
                    .into_iter()
                    .for_each(|track| track.add_pace(at.unwrap_or(0), frequency));
            }
            Observation::Point { value, parent } => {
                if let Some(measured) = track
                    .add_point(link, value, parent)?
                    .filter(|_| link.is_first)
                {
                    let siblings = self
                        .links
                        .iter()
                        .zip(&mut *self.tracks)
                        .filter(|(other, _)| other.child == link.child);
                    siblings.for_each(|(_, track)| track.set_measured(measured));
                }
            }
        }
        Ok(())
    }

    /// The value of a link's parent at `cycles` of the stream's clock, if there are points on the whole way.
    #[inline]
    pub fn value(&mut self, index: usize, cycles: u64) -> Option<u64> {
        let link = self.links.get(index)?;
        let cycles = match link.child {
            None => cycles,
            Some(child) => self.value_through(child, cycles)?,
        };
        self.tracks.get_mut(index)?.value(link, cycles)
    }

    /// Keeps the recursion out of [`Self::value`], so that the usual case is inlined.
    #[inline(never)]
    fn value_through(&mut self, index: usize, cycles: u64) -> Option<u64> {
        self.value(index, cycles)
    }

    /// Whether no later observation can change the value of any link at `cycles`.
    pub fn is_settled(&mut self, cycles: u64) -> bool {
        (0..self.links.len().min(self.tracks.len())).all(|index| {
            let cycles = self.links[index]
                .child
                .map_or(Some(cycles), |child| self.value(child, cycles));
            cycles.is_some_and(|cycles| self.tracks[index].is_settled(cycles))
        })
    }
}
