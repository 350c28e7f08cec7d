//! All that one stream has said about its clock's parents.

use tsdl_metadata::plan::ClockPlan;
use tsdl_runtime::internal::{Ignored, Link, Mapper, Observation, Pace, Point, Track};

use crate::framing::Observed;
use crate::report::warning::Warning;

/// The warnings of one stream about what it ignores.
const MAX_WARNINGS: usize = 10;

pub struct Timeline {
    plan: ClockPlan,
    tracks: Vec<Track<Vec<Point>, Vec<Pace>>>,
    /// Whether it holds all of the stream's observations.
    pub is_complete: bool,
    /// Whether a reader has begun to feed it.
    pub is_fed: bool,
    /// The cycles of the events that were ignored.
    ignored: Vec<u64>,
}

impl Timeline {
    pub fn new(plan: &ClockPlan) -> Self {
        Self {
            plan: plan.clone(),
            tracks: vec![Track::default(); plan.links.len()],
            is_complete: false,
            is_fed: false,
            ignored: Vec::new(),
        }
    }

    /// A timeline of all of a stream's observations.
    pub fn complete(
        &self,
        mut observed: Vec<Observed>,
        stream: &str,
        warnings: &mut Vec<Warning>,
    ) -> Self {
        // A parent's update can only be placed once the way to that parent is known.
        observed.sort_by_key(|(link, _, observation)| {
            self.updates_a_parent(*link, observation).then_some(*link)
        });
        let mut timeline = Self {
            ignored: self.ignored.clone(),
            ..Self::new(&self.plan)
        };
        timeline.observe(observed, stream, warnings);
        Self {
            is_complete: true,
            ..timeline
        }
    }

    fn updates_a_parent(&self, link: usize, observation: &Observation) -> bool {
        matches!(observation, Observation::Frequency(_)) && self.plan.links[link].child.is_some()
    }

    /// Whether it has to be complete before anything is mapped exactly.
    pub fn needs_everything(&self) -> bool {
        self.plan
            .triggers
            .iter()
            .any(|trigger| self.updates_a_parent(trigger.link, &trigger.slots))
    }

    #[inline]
    pub fn mapper(&mut self) -> Mapper<'_, Vec<Point>, Vec<Pace>> {
        Mapper {
            links: &self.plan.links,
            tracks: &mut self.tracks,
        }
    }

    pub fn observe(
        &mut self,
        observed: impl IntoIterator<Item = Observed>,
        stream: &str,
        warnings: &mut Vec<Warning>,
    ) {
        for (link, cycles, observation) in observed {
            let Err(why) = (if self.is_complete {
                Ok(())
            } else {
                self.mapper().observe(link, cycles, observation)
            }) else {
                continue;
            };
            if self.ignored.len() < MAX_WARNINGS && !self.ignored.contains(&cycles) {
                self.ignored.push(cycles);
                let warning = if why == Ignored::Stopped {
                    Warning::FrequencyIgnored
                } else {
                    Warning::SyncPointIgnored
                };
                warnings.push(warning(stream.to_owned(), cycles));
            }
        }
    }

    /// The link that gives events their time: the one to the `wanted` clock, or else the root. `None` if it has no points.
    pub fn time_link(&self, wanted: Option<usize>) -> Option<usize> {
        let is_mapped = |link| {
            std::iter::successors(Some(link), |&link: &usize| self.plan.links[link].child)
                .all(|link| self.tracks[link].is_mapped())
        };
        match wanted {
            Some(clock) => (0..self.plan.links.len())
                .find(|&link| self.plan.parents[link] == clock && is_mapped(link)),
            None => Link::root(&self.plan.links, is_mapped),
        }
    }

    /// The clock that [`Self::time_link`] would lead to, if every link had points.
    pub fn intended_clock(&self, wanted: Option<usize>) -> Option<usize> {
        wanted.or_else(|| Link::root(&self.plan.links, |_| true).map(|link| self.parent(link)))
    }

    pub fn parent(&self, link: usize) -> usize {
        self.plan.parents[link]
    }

    pub fn value_on(&mut self, clock: usize, cycles: u64) -> Option<u64> {
        let link = self.time_link(Some(clock))?;
        self.mapper().value(link, cycles)
    }
}
