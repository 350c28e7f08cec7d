//! Following a stream's clock along its links, from each clock to its parent.

use super::track::Measured;
use super::{History, Link, Observation, Pace, Point, Track};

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
    /// The links of the stream's clock and of its parents.
    pub links: &'a [Link],
    /// The track of each link.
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
                // An update that cannot be placed yet holds from the start.
                let start = self.child_value(link, cycles).unwrap_or(0);
                if let Some(track) = self.tracks.get_mut(index) {
                    track.add_pace(start, frequency);
                }
            }
            Observation::Point { value, parent } => {
                let measured = track.add_point(link, value, parent)?;
                if let Some(measured) = measured
                    && link.is_first
                {
                    self.share_measured(link.child, measured);
                }
            }
        }
        Ok(())
    }

    /// Gives the frequency that a clock's first map has measured to all maps of that clock.
    fn share_measured(&mut self, child: Option<usize>, measured: Measured) {
        for (link, track) in self.links.iter().zip(self.tracks.iter_mut()) {
            if link.child == child {
                track.set_measured(measured);
            }
        }
    }

    /// The value of a link's parent at `cycles` of the stream's clock, if there are points on the whole way.
    #[inline]
    pub fn value(&mut self, index: usize, cycles: u64) -> Option<u64> {
        let link = self.links.get(index)?;
        let child_cycles = self.child_value(link, cycles)?;
        self.tracks.get_mut(index)?.value(link, child_cycles)
    }

    /// The value of a link's child at `cycles` of the stream's clock.
    #[inline]
    fn child_value(&mut self, link: &Link, cycles: u64) -> Option<u64> {
        match link.child {
            None => Some(cycles),
            Some(child) => self.value_through(child, cycles),
        }
    }

    /// Keeps the recursion out of [`Self::value`], so that the usual case is inlined.
    #[inline(never)]
    fn value_through(&mut self, index: usize, cycles: u64) -> Option<u64> {
        self.value(index, cycles)
    }

    /// Whether no later observation can change the value of any link at `cycles`.
    pub fn is_settled(&mut self, cycles: u64) -> bool {
        for (index, link) in self.links.iter().enumerate().take(self.tracks.len()) {
            let Some(child_cycles) = self.child_value(link, cycles) else {
                return false;
            };
            if !self.tracks[index].is_settled(child_cycles) {
                return false;
            }
        }
        true
    }
}
