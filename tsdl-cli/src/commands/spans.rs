//! `tsdl spans`, which measures what begins and ends in a trace.

use std::io::{self, BufWriter, Write};

use tsdl_analysis::{Span, SpanOptions};
use tsdl_formats::spans::{self, ByName, JsonLines, Longest};
use tsdl_trace::Rounding;

use crate::args::{SpanFormat, Spans};
use crate::console::Console;
use crate::{input, interrupt, progress};

pub fn run(arguments: &Spans, console: &Console) -> anyhow::Result<()> {
    if arguments.wakeups {
        arguments.selection.symbols.refuse_for("`--wakeups`")?;
    }
    let trace = input::open_selection(&arguments.selection, Rounding::Exact, console)?;
    interrupt::catch_if_live(&trace);
    let rules = arguments.rules.iter().cloned();
    let options = rules
        .fold(SpanOptions::default(), SpanOptions::rule)
        .wakeups(arguments.wakeups);

    let mut has_spans = false;
    let mut each_span = |handle: &mut dyn FnMut(&Span) -> io::Result<()>| {
        let read = spans::each(&trace, &options, console, |span| {
            has_spans = true;
            handle(span)
        });
        read.map_err(tsdl_formats::Error::into_inner)
    };
    let mut gather = |add: &mut dyn FnMut(&Span)| {
        let mut handle = |span: &Span| {
            add(span);
            Ok(())
        };
        progress::with_bar(&trace, console, || each_span(&mut handle))
    };
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let mut json = JsonLines::new(arguments.wakeups);
    match (arguments.top, arguments.format) {
        (None, SpanFormat::Json) => {
            let is_live = trace.size().is_none();
            each_span(&mut |span| {
                out.write_all(json.line(span))?;
                if is_live { out.flush() } else { Ok(()) }
            })?;
        }
        (None, SpanFormat::Text) => {
            let mut by_name = ByName::default();
            gather(&mut |span| by_name.add(span))?;
            let heading = if arguments.wakeups { "Thread" } else { "Span" };
            out.write_all(by_name.report(heading).as_bytes())?;
        }
        (Some(limit), format) => {
            let mut longest = Longest::new(limit);
            gather(&mut |span| longest.add(span))?;
            let longest = longest.into_spans();
            match format {
                SpanFormat::Text => {
                    out.write_all(spans::list(&longest, arguments.wakeups).as_bytes())?
                }
                SpanFormat::Json => longest
                    .iter()
                    .try_for_each(|span| out.write_all(json.line(span)))?,
            }
        }
    }
    out.flush()?;
    if !has_spans && arguments.wakeups {
        console.note("no wakeup is among the selected events");
    } else if !has_spans {
        console.note("no selected events pair up as a span; `--span BEGIN..END` says which do");
    }
    Ok(())
}
