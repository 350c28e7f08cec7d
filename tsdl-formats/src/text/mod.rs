//! babeltrace2's text, to the byte.
//!
//! ```
//! use tsdl_formats::{Notice, import, text};
//!
//! let log = b"a-1 [000] 1.5: tick: load=3\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//! let observer = |notice: Notice| eprintln!("{notice}");
//!
//! let mut options = text::Options::default();
//! options.omits_delta = true;
//! let mut out = Vec::new();
//! text::print(&trace, &options, &mut out, &observer)?;
//! assert_eq!(out, b"[1.500000000] tick: { task = \"a\", pid = 1, cpu = 0 }, { load = 3 }\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod clock;
mod heading;
mod line;
#[cfg(feature = "symbols")]
mod located;
mod style;
mod values;

use std::io::{self, Write};

use tsdl_trace::model::Scope;
use tsdl_trace::{Event, Moment, Trace};

pub use self::clock::TimeStyle;
use self::clock::{ClockText, Previous};
pub use self::heading::Fact;
use self::line::Line;
use self::style::Style;
use crate::dense_map::PacketCache;
use crate::observer::{Observer, Summary};
use crate::render::{self, ContextTexts, Lines, Literal, Prepared, Printer, TextBuffer};
use crate::threads::threads;

/// How text is printed. The default has times in seconds, deltas and no colour.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How times are shown.
    pub time_style: TimeStyle,
    /// Whether the time since the previous event is left out.
    pub omits_delta: bool,
    /// Whether the text has a terminal's codes for colour.
    pub has_colour: bool,
    /// Whether every control character is escaped, also those that babeltrace2 lets through.
    pub is_for_terminal: bool,
    /// What stands before an event's name.
    pub facts: Vec<Fact>,
    /// Which parts of a line have their names.
    pub names: Names,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            time_style: TimeStyle::default(),
            omits_delta: false,
            has_colour: false,
            is_for_terminal: false,
            facts: Fact::DEFAULT.to_vec(),
            names: Names::default(),
        }
    }
}

/// Which parts of a line have their names, as babeltrace2's `--names` chooses them. By default the fields do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Names {
    /// Whether the time, the [facts](Fact) and the event's name do.
    pub header: bool,
    /// Whether each scope does.
    pub scope: bool,
    /// Whether the fields of the contexts do.
    pub context: bool,
    /// Whether the fields of the payload do.
    pub payload: bool,
}

impl Default for Names {
    fn default() -> Self {
        Self {
            header: false,
            scope: false,
            context: true,
            payload: true,
        }
    }
}

/// Prints each event of `trace` to `out`, on a line of its own.
///
/// For times that equal babeltrace2's, open the trace with [`Rounding::Babeltrace`](tsdl_trace::Rounding::Babeltrace).
///
/// # Errors
/// If `out` fails.
pub fn print(
    trace: &Trace,
    options: &Options,
    out: &mut (dyn Write + Send),
    observer: &dyn Observer,
) -> io::Result<Summary> {
    #[cfg(feature = "symbols")]
    if let Some(symbols) = tsdl_analysis::symbols::Symbols::for_trace(trace) {
        return render::located::print(trace, symbols, TextPrinter::new(options), out, observer);
    }
    render::print(trace, threads(trace), out, observer, || {
        TextPrinter::new(options)
    })
}

struct TextPrinter<'o> {
    options: &'o Options,
    style: Style,
    clock: ClockText,
    /// By the key of the event class.
    lines: Lines<Line>,
    packet_contexts: PacketCache<Literal>,
    common_contexts: ContextTexts,
}

impl<'o> TextPrinter<'o> {
    fn new(options: &'o Options) -> Self {
        Self {
            options,
            style: Style::of(options),
            clock: ClockText::new(options.time_style.clone()),
            lines: Lines::default(),
            packet_contexts: PacketCache::default(),
            common_contexts: ContextTexts::default(),
        }
    }

    /// Appends the time, the heading and the shared contexts of `event`, and gives what it takes to append the rest.
    #[inline(always)]
    fn start_line(&mut self, event: &Event, buffer: &mut TextBuffer) -> &Line {
        if let Some(moment) = event.moment() {
            if self.options.names.header {
                self.write_named_time(moment.time, moment.cycles, buffer);
            } else {
                self.write_time(moment.time, moment.cycles, buffer);
            }
        }
        let options = self.options;
        let Prepared { heading, line } = self.lines.get(
            event,
            |class| {
                Literal::new(heading::heading(
                    class,
                    &options.facts,
                    options.names.header,
                    Style::of(options),
                ))
            },
            |class| Line::new(class, options, true),
        );
        buffer.literal(heading);
        if line.packet_context.template.prefix.is_some() {
            let context = self.packet_contexts.get(event.packet(), || {
                Literal::of(|text| line.packet_context.write(event, Scope::PacketContext, text))
            });
            buffer.literal(context);
        }
        if line.common_context.template.prefix.is_some() {
            self.common_contexts.write(event, buffer, |text| {
                line.common_context.write(event, Scope::CommonContext, text)
            });
        }
        line
    }

    #[inline(always)]
    fn write_time(&mut self, time: i128, cycles: u64, buffer: &mut TextBuffer) {
        buffer.fixed(b"[");
        self.style.switch(style::TIME, buffer);
        self.clock.time(time, cycles, buffer);
        self.style.switch(style::RESET, buffer);
        buffer.fixed(b"] ");
        if !self.options.omits_delta {
            self.clock.delta(time, cycles, buffer);
        }
    }

    #[inline(never)]
    fn write_named_time(&mut self, time: i128, cycles: u64, buffer: &mut TextBuffer) {
        buffer.fixed(b"timestamp = ");
        self.style.switch(style::TIME, buffer);
        self.clock.time(time, cycles, buffer);
        self.style.switch(style::RESET, buffer);
        if !self.options.omits_delta {
            buffer.fixed(b", delta = ");
            self.clock.step(time, cycles, buffer);
        }
    }
}

impl Printer for TextPrinter<'_> {
    fn resume(&mut self, previous: Option<Moment>) {
        self.clock.previous = previous.map(|moment| Previous {
            time: moment.time,
            cycles: moment.cycles,
        });
    }

    #[inline]
    fn event(&mut self, event: &Event, buffer: &mut TextBuffer) {
        self.start_line(event, buffer)
            .write_scopes_of_class(event, buffer);
        buffer.fixed(b"\n");
    }
}

/// A writer of just the contexts and the payload of events, without their packet's context.
#[derive(Default)]
pub(crate) struct FieldText {
    lines: Lines<Line>,
}

impl FieldText {
    pub fn write(&mut self, event: &Event, buffer: &mut TextBuffer) {
        let Prepared { line, .. } = self.lines.get(
            event,
            |_| Literal::default(),
            |class| Line::new(class, &Options::default(), false),
        );
        line.common_context
            .write(event, Scope::CommonContext, buffer);
        line.write_scopes_of_class(event, buffer);
    }
}
