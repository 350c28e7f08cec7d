//! The sync points and changes of frequency that one stream has reported, which map its clock to others.

use tsdl_metadata::plan::ClockPlan;
use tsdl_runtime::internal::{Ignored, Link, Mapper, Observation, Pace, Point, Track};

use crate::framing::Observed;
use crate::report::warning::Warning;

/// The most warnings that one stream gives about observations that it ignores.
const MAX_WARNINGS: usize = 10;

/// The course of one stream's clock against its parents. All readers of the stream, and its events, share it.
pub struct Timeline {
    plan: ClockPlan,
    /// One for each link of the plan.
    tracks: Vec<Track<Vec<Point>, Vec<Pace>>>,
    state: State,
    /// The cycles of the events whose observations were ignored with a warning.
    warned_cycles: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// No reader has claimed the timeline. That of a stream which can be read only once stays so.
    Unclaimed,
    /// One reader adds observations, as it finds them.
    Claimed,
    /// The timeline holds all of the stream's observations.
    Complete,
}

/// The clock at the end of the chain of first maps. By default it gives events their time, once each map has points.
pub fn root_clock(plan: &ClockPlan) -> Option<usize> {
    let link = Link::root(&plan.links, |_| true)?;
    Some(plan.parents[link])
}

impl Timeline {
    pub fn new(plan: &ClockPlan) -> Self {
        Self {
            plan: plan.clone(),
            tracks: vec![Track::default(); plan.links.len()],
            state: State::Unclaimed,
            warned_cycles: Vec::new(),
        }
    }

    /// Makes the caller the one reader that adds observations. False if another reader came first.
    pub fn claim(&mut self) -> bool {
        if self.state != State::Unclaimed {
            return false;
        }
        self.state = State::Claimed;
        true
    }

    /// Whether the timeline holds all of the stream's observations.
    pub fn is_complete(&self) -> bool {
        self.state == State::Complete
    }

    pub fn mark_as_complete(&mut self) {
        self.state = State::Complete;
    }

    /// Whether nothing can be mapped exactly until all observations are known, as when a parent changes its frequency.
    pub fn needs_all_observations(&self) -> bool {
        let mut triggers = self.plan.triggers.iter();
        triggers.any(|trigger| self.updates_a_parent(trigger.link, &trigger.slots))
    }

    /// Whether `observation` changes the frequency of a clock other than the stream's own.
    fn updates_a_parent(&self, link: usize, observation: &Observation) -> bool {
        // A later packet may be of another stream class, whose plan has more links.
        let starts_at_a_parent = self
            .plan
            .links
            .get(link)
            .is_some_and(|link| link.child.is_some());
        starts_at_a_parent && matches!(observation, Observation::Frequency(_))
    }

    /// Adds the next observations of the stream called `stream_name`, unless the timeline is complete.
    pub fn observe(
        &mut self,
        observations: impl IntoIterator<Item = Observed>,
        stream_name: &str,
        warnings: &mut Vec<Warning>,
    ) {
        if self.is_complete() {
            return;
        }
        for Observed {
            link,
            cycles,
            observation,
        } in observations
        {
            let Err(reason) = self.mapper().observe(link, cycles, observation) else {
                continue;
            };
            // One event can feed several links, and is seen again when the timeline is replaced.
            if self.warned_cycles.len() >= MAX_WARNINGS || self.warned_cycles.contains(&cycles) {
                continue;
            }
            self.warned_cycles.push(cycles);
            let name = stream_name.to_owned();
            warnings.push(match reason {
                Ignored::Stopped => Warning::FrequencyIgnored(name, cycles),
                Ignored::StepsBack => Warning::SyncPointIgnored(name, cycles),
            });
        }
    }

    /// Starts again from all the `observations` of the stream, which makes the timeline complete.
    pub fn replace_with_all(
        &mut self,
        mut observations: Vec<Observed>,
        stream_name: &str,
        warnings: &mut Vec<Warning>,
    ) {
        // A parent's change of frequency can only be placed once the way to that parent is known. So those changes go
        // last, link by link. The sort is stable, and keeps the stream's order otherwise.
        observations.sort_by_key(|observed| {
            self.updates_a_parent(observed.link, &observed.observation)
                .then_some(observed.link)
        });
        self.tracks.fill(Track::default());
        self.state = State::Claimed;
        self.observe(observations, stream_name, warnings);
        self.state = State::Complete;
    }

    /// Whether no later observation can change what `cycles` of the stream's clock map to.
    pub fn is_settled(&mut self, cycles: u64) -> bool {
        self.is_complete() || self.mapper().is_settled(cycles)
    }

    #[inline]
    pub fn mapper(&mut self) -> Mapper<'_, Vec<Point>, Vec<Pace>> {
        Mapper {
            links: &self.plan.links,
            tracks: &mut self.tracks,
        }
    }

    /// The link that gives events their time: one to the `wanted` clock, or else the furthest in the chain of first
    /// maps. Only links that have sync points count.
    pub fn time_link(&self, wanted: Option<usize>) -> Option<usize> {
        match wanted {
            Some(clock) => (0..self.plan.links.len())
                .find(|&link| self.parent(link) == clock && self.has_points_up_to(link)),
            None => Link::root(&self.plan.links, |link| self.has_points_up_to(link)),
        }
    }

    /// Whether `link` has sync points, and so has each link between it and the stream's clock.
    fn has_points_up_to(&self, link: usize) -> bool {
        let mut chain = std::iter::successors(Some(link), |&link| self.plan.links[link].child);
        chain.all(|link| self.tracks[link].is_mapped())
    }

    /// The index of the clock that `link` leads to.
    pub fn parent(&self, link: usize) -> usize {
        self.plan.parents[link]
    }

    /// The value of the clock at index `clock`, when the stream's own clock reads `cycles`.
    pub fn value_on(&mut self, clock: usize, cycles: u64) -> Option<u64> {
        let link = self.time_link(Some(clock))?;
        self.mapper().value(link, cycles)
    }
}

#[cfg(test)]
mod tests {
    use tsdl_runtime::Timebase;

    use super::*;

    #[test]
    fn an_observation_about_a_link_that_the_plan_lacks_changes_nothing() {
        let link = Link {
            child: None,
            is_first: true,
            frequency: 1000,
            parent: Timebase::new(1000, 0, 0),
        };
        let plan = ClockPlan {
            links: vec![link],
            parents: vec![0],
            triggers: Vec::new(),
        };
        let point = |value, parent| Observed {
            link: 0,
            cycles: value,
            observation: Observation::Point { value, parent },
        };
        let stray = Observed {
            link: 1,
            cycles: 15,
            observation: Observation::Frequency(1),
        };

        let mut timeline = Timeline::new(&plan);
        let mut warnings = Vec::new();
        timeline.replace_with_all(
            vec![point(10, 100), stray, point(20, 200)],
            "stream",
            &mut warnings,
        );
        assert_eq!(timeline.value_on(0, 16), Some(160));
        assert_eq!(warnings, []);
    }
}
