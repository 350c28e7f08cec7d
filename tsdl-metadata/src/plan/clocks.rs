//! The clocks that a stream's clock can be mapped to, and the events that feed the mapping.

use tsdl_runtime::internal::{Link, Observation, Trigger};

use crate::model::{EventField, Metadata, StreamClass};

/// How one stream class's clock reaches its parents, and theirs.
#[derive(Clone, Debug, Default)]
pub struct ClockPlan {
    /// Each map, after the one that leads to its child.
    pub links: Vec<Link>,
    /// For each link, the index of its parent clock.
    pub parents: Vec<usize>,
    /// The events that feed the links. Classes are counted within the stream class.
    pub triggers: Vec<Trigger>,
}

impl ClockPlan {
    /// Plans one stream class of `metadata`. Without sync points, the plan is empty.
    pub fn new(metadata: &Metadata, stream: &StreamClass) -> Self {
        let mut plan = Self::default();
        if let Some(clock) = stream.clock {
            plan.add_maps(metadata, stream, clock, None);
        }
        plan
    }

    /// Adds a link for each map of `clock`, which the link `child` leads to, and then those of each new parent.
    fn add_maps(
        &mut self,
        metadata: &Metadata,
        stream: &StreamClass,
        clock: usize,
        child: Option<usize>,
    ) {
        let clock = &metadata.clocks[clock];
        for (index, map) in clock.maps.iter().enumerate() {
            let link = self.links.len();
            let is_new = !self.parents.contains(&map.parent);
            self.links.push(Link {
                child,
                is_first: index == 0,
                frequency: clock.timebase.frequency(),
                parent: metadata.clocks[map.parent].timebase,
            });
            self.parents.push(map.parent);
            let point = Observation::Point {
                value: map.value.slot.into(),
                parent: map.parent_value.slot.into(),
            };
            self.add_triggers(stream, &map.value, link, point);
            if let Some(update) = &clock.frequency_update {
                self.add_triggers(
                    stream,
                    update,
                    link,
                    Observation::Frequency(update.slot.into()),
                );
            }
            if is_new {
                self.add_maps(metadata, stream, map.parent, Some(link));
            }
        }
    }

    fn add_triggers(
        &mut self,
        stream: &StreamClass,
        field: &EventField,
        link: usize,
        slots: Observation,
    ) {
        let classes = (0..)
            .zip(&stream.events)
            .filter(|(_, class)| class.name == field.event);
        self.triggers
            .extend(classes.map(|(class, _)| Trigger { class, link, slots }));
    }
}
