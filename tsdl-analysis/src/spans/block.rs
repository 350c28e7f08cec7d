//! The events of the kernel's block requests, as LTTng, ftrace and perf name them.
//!
//! They carry no id of the request. Its device and its sectors stand for one, and every other field may change.

use tsdl_trace::{Class, TraceInfo};

use super::words::Side;
use crate::fields::{Member, PAYLOAD, short_name};

/// The field that has the length of a request. One of no length, such as a flush, has no address to be found by.
pub const SECTOR_COUNT: &str = "nr_sector";

/// One part of the life of a request.
pub struct Stage {
    /// The name of its spans.
    pub stem: &'static str,
    /// The fields that must agree.
    pub keys: &'static [&'static str],
    events: &'static [(&'static str, Side)],
}

static STAGES: [Stage; 2] = [
    // The driver has the request. A completion of fewer sectors is that of a part, and so ends nothing.
    Stage {
        stem: "block_rq",
        keys: &["dev", "sector", SECTOR_COUNT],
        events: &[
            ("block_rq_issue", Side::Begin),
            ("block_rq_complete", Side::End),
            ("block_rq_requeue", Side::Cancel),
        ],
    },
    // The request exists. It may grow in its queue, and has no sectors left when it is done.
    Stage {
        stem: "block_io",
        keys: &["dev", "sector"],
        events: &[
            ("block_io_start", Side::Begin),
            ("block_io_done", Side::End),
        ],
    },
];

impl Stage {
    /// The stage that the events of `class` are a side of, and which side.
    pub fn of(class: Class) -> Option<(&'static Self, Side)> {
        let mut stages = STAGES.iter();
        stages.find_map(|stage| Some((stage, stage.side_of(class)?)))
    }

    /// The classes of `trace` that end this stage.
    pub fn ends<'t>(&self, trace: &'t TraceInfo) -> impl Iterator<Item = Class<'t>> {
        let classes = trace.classes();
        classes.filter(|&class| self.side_of(class) == Some(Side::End))
    }

    fn side_of(&self, class: Class) -> Option<Side> {
        let name = short_name(class.name());
        let &(_, side) = self.events.iter().find(|(event, _)| *event == name)?;
        let mut fields = self.keys.iter().chain([&SECTOR_COUNT]);
        let has_fields = fields.all(|field| Member::any(class, PAYLOAD, &[field]).exists());
        has_fields.then_some(side)
    }
}
