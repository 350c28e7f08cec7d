//! What the options select of an opened trace, and refusing one that would silently select nothing.

mod filters;
mod times;

use tsdl_metadata::{Report, closest};

use crate::classes::class::Class;
use crate::classes::info::TraceInfo;
use crate::input::trace::Trace;
use crate::options::DebugInfo;
use crate::report::error::{Error, ErrorKind};
use crate::stream::StreamSource;

impl Trace {
    /// How to look up symbols, if the options ask for [them](crate::Options::debug_info).
    pub fn debug_info(&self) -> Option<&DebugInfo> {
        self.context.options.debug_info.as_ref()
    }

    /// Checks the options against the traces, if all that they declare is known.
    pub(crate) fn check_options(&self) -> Result<(), Error> {
        let filters = self.context.selector.filters.as_ref();
        let filters = filters.map_err(|report| ErrorKind::Selection(report.clone()))?;
        if !self.is_all_declared() {
            return Ok(());
        }
        let check_all = || {
            self.check_clock_offsets()?;
            self.check_event_patterns()?;
            let classes: Vec<_> = self.traces().flat_map(TraceInfo::classes).collect();
            for filter in filters {
                filters::check(filter, &classes)?;
            }
            self.check_clock_name()?;
            self.check_time_range()
        };
        check_all().map_err(|report| ErrorKind::Selection(report).into())
    }

    /// Whether no metadata is still to come, or invalid.
    pub(crate) fn is_all_declared(&self) -> bool {
        !self.can_grow && self.invalid.is_empty()
    }

    fn check_clock_offsets(&self) -> Result<(), Report> {
        let Some(input) = self.context.correlation.unmatched_input() else {
            return Ok(());
        };
        Err(Report::error(
            format!(
                "{}: no trace that is read lies here, so its clock offset applies to none",
                input.display()
            ),
            "name one of the inputs, or a folder within one",
        ))
    }

    fn check_event_patterns(&self) -> Result<(), Report> {
        let classes = self.traces().flat_map(|trace| trace.metadata().events());
        let names: Vec<_> = classes.map(|class| class.name.as_str()).collect();
        let selector = &self.context.selector;
        selector.included.require_matches("event", &names)?;
        selector.excluded.require_matches("event", &names)?;
        let mut classes = self.traces().flat_map(TraceInfo::classes);
        if selector.has_patterns() && !classes.any(Class::is_selected) {
            return Err(Report::error(
                "every event is excluded",
                "an exclusion wins over a pattern that selects the same event",
            ));
        }
        Ok(())
    }

    fn check_clock_name(&self) -> Result<(), Report> {
        let Some(wanted) = self.context.options.clock.as_deref() else {
            return Ok(());
        };
        let clocks = self.traces().flat_map(|trace| &trace.metadata().clocks);
        let names: Vec<_> = clocks.map(|clock| clock.name.as_str()).collect();
        if names.contains(&wanted) {
            return Ok(());
        }
        let help = match closest(wanted, names.iter().copied()) {
            Some(name) => format!("did you mean `{name}`?"),
            None => format!("the clocks are: {}", names.join(", ")),
        };
        Err(Report::error(
            format!("no clock is called `{wanted}`"),
            help,
        ))
    }

    fn check_time_range(&self) -> Result<(), Report> {
        if !self.context.range().is_bounded() {
            return Ok(());
        }
        self.require_clocks()
    }

    /// Checks that a range of time can apply to every stream.
    fn require_clocks(&self) -> Result<(), Report> {
        let mut streams = self.sources.iter().map(StreamSource::stream);
        match streams.find(|stream| stream.class().clock.is_none()) {
            Some(stream) => Err(Report::error(
                format!("{}: a time range needs a clock", stream.name()),
                "this stream has no timestamps: read it whole",
            )),
            None => Ok(()),
        }
    }
}
