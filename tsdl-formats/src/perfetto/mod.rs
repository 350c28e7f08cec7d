//! Events on a timeline, as the JSON that the Perfetto UI opens.
//!
//! ```
//! use tsdl_formats::{Notice, TextArrays, import, perfetto};
//!
//! let log = b"a-1 [000] 1.5: tick: load=3\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//! let observer = |notice: Notice| eprintln!("{notice}");
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//!
//! perfetto::write(&trace, "timeline.json".as_ref(), TextArrays::EndAtNul, &observer)?;
//! let timeline = std::fs::read_to_string("timeline.json")?;
//! assert!(timeline.contains(r#""ts":1500000.000,"name":"tick","args":{"load":3}"#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod meaning;
mod painter;
mod plan;
mod timeline;
mod tracks;

use std::path::Path;

use tsdl_trace::{Event, Message, Trace, Value};

use self::painter::Painter;
use self::plan::{Plan, Planner};
use self::timeline::Timeline;
use self::tracks::Tracks;
use crate::dense_map::DenseMap;
use crate::error::Error;
use crate::export::{self, Export};
use crate::observer::{Observer, Summary};
use crate::render::TextArrays;

/// Writes `trace` as a timeline in the file `path`.
///
/// # Errors
/// If `path` exists or cannot be written, or the format cannot hold the trace. Part of the output may then be left.
pub fn write(
    trace: &Trace,
    path: &Path,
    text_arrays: TextArrays,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    export::run(Perfetto::new(trace, path, text_arrays), trace, observer)
}

struct Perfetto<'t> {
    planner: Planner<'t>,
    /// By the key of the event class.
    plans: DenseMap<Plan>,
    painter: Painter,
}

impl<'t> Perfetto<'t> {
    fn new(trace: &'t Trace, path: &Path, text_arrays: TextArrays) -> anyhow::Result<Self> {
        // A live session that has no trace yet may get any number.
        let has_several_traces = trace.traces().count() != 1;
        Ok(Self {
            planner: Planner::new(trace, text_arrays),
            plans: DenseMap::default(),
            painter: Painter::new(Timeline::create(path)?, Tracks::new(has_several_traces)),
        })
    }
}

impl Export for Perfetto<'_> {
    #[inline]
    fn event(&mut self, event: &Event) -> anyhow::Result<()> {
        let plan = self
            .plans
            .get(event.class_key(), || self.planner.plan(event.class()));
        Ok(self.painter.event(event, plan)?)
    }

    fn message(&mut self, message: &Message) -> anyhow::Result<()> {
        match message {
            Message::OtherClock => self.painter.change_clock(),
            Message::Loss(loss) => self.painter.loss(loss)?,
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        Ok(self.painter.finish()?)
    }
}

/// A field's value as part of a name on the timeline. An absent field gives nothing.
fn shown_text(value: Option<Value>) -> String {
    let Some(value) = value else {
        return String::new();
    };
    match value.as_text() {
        Some(text) => text.to_string(),
        None => format!("{value:?}"),
    }
}
