//! What the formats that are files share.

pub mod appender;
pub mod file_names;
pub mod succession;

use tsdl_trace::{Event, Message, Messages, Trace};

use crate::error::Error;
use crate::observer::{Notice, Observer, Summary, each_message, report_unfinished};

/// A writer of one format.
pub trait Export {
    fn event(&mut self, event: &Event) -> anyhow::Result<()>;

    /// Takes a message that is no event.
    fn message(&mut self, _message: &Message) -> anyhow::Result<()> {
        Ok(())
    }

    fn finish(&mut self) -> anyhow::Result<()>;
}

/// Gives all the messages of `trace` to an `export`, if that could be created.
pub fn run(
    export: anyhow::Result<impl Export>,
    trace: &Trace,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    run_on(export.map_err(Error)?, trace.messages(), trace, observer)
}

/// Gives these `messages` of `trace` to an `export`.
pub fn run_on(
    mut export: impl Export,
    messages: Messages,
    trace: &Trace,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    let mut summary = Summary::default();
    let written = each_message(
        messages,
        observer,
        #[inline(always)]
        |message| match message {
            Message::Event(event) => {
                summary.has_events = true;
                export.event(event)
            }
            Message::Loss(loss) => {
                observer.notice(Notice::Loss(loss.clone()));
                export.message(message)
            }
            _ => export.message(message),
        },
    );
    written.and_then(|()| export.finish()).map_err(Error)?;
    report_unfinished(trace, observer);
    Ok(summary)
}
