//! babeltrace2's default text, to the byte.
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
mod line;
mod style;
mod values;

use std::io::{self, Write};

use tsdl_trace::{Event, Moment, Trace};

use self::clock::ClockText;
pub use self::clock::TimeStyle;
use self::line::Line;
use self::style::Style;
use crate::dense_map::{DenseMap, PacketCache};
use crate::observer::{Observer, Summary};
use crate::render::{self, Literal, Printer, TextBuffer};
use crate::threads::threads;

/// How text is printed. The default has times in seconds, deltas and no colour.
#[derive(Clone, Debug, Default)]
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
    render::print(trace, threads(trace), out, observer, || {
        TextPrinter::new(options)
    })
}

struct TextPrinter {
    style: Style,
    clock: ClockText,
    shows_delta: bool,
    /// The time of the previous event.
    previous: Option<Moment>,
    /// By the key of the event class.
    lines: DenseMap<Line>,
    packet_contexts: PacketCache<Literal>,
}

impl TextPrinter {
    fn new(options: &Options) -> Self {
        Self {
            style: Style {
                is_for_terminal: options.is_for_terminal,
                has_colour: options.has_colour,
            },
            clock: ClockText::new(options.time_style.clone()),
            shows_delta: !options.omits_delta,
            previous: None,
            lines: DenseMap::default(),
            packet_contexts: PacketCache::default(),
        }
    }
}

impl Printer for TextPrinter {
    fn resume(&mut self, previous: Option<Moment>) {
        self.previous = previous;
    }

    #[inline]
    fn event(&mut self, event: &Event, buffer: &mut TextBuffer) {
        let style = self.style;
        if let Some(moment) = event.moment() {
            buffer.fixed(b"[");
            style.switch(style::TIME, buffer);
            self.clock.time(moment, buffer);
            style.switch(style::RESET, buffer);
            buffer.fixed(b"] ");
            if self.shows_delta {
                self.clock.delta(moment, self.previous, buffer);
            }
            self.previous = Some(moment);
        }
        let line = self
            .lines
            .get(event.class_key(), || Line::new(event.class(), style, true));
        buffer.literal(&line.name);
        if line.packet_context.prefix.is_some() {
            let packet = event.packet();
            let context = self.packet_contexts.get(packet, || {
                Literal::of(|text| {
                    values::scope(|| packet.context(), &line.packet_context, style, text)
                })
            });
            buffer.literal(context);
        }
        line.write_scopes(event, style, buffer);
        buffer.fixed(b"\n");
    }
}

/// A writer of just the contexts and the payload of events, without their packet's context.
#[derive(Default)]
pub(crate) struct FieldText {
    lines: DenseMap<Line>,
}

impl FieldText {
    pub fn write(&mut self, event: &Event, buffer: &mut TextBuffer) {
        let line = self.lines.get(event.class_key(), || {
            Line::new(event.class(), Style::PLAIN, false)
        });
        line.write_scopes(event, Style::PLAIN, buffer);
    }
}
