//! One pass over a trace, which gives the parts of its tables as they fill.

use std::time::Instant;

use tsdl_trace::{Error, Message, Messages, Next, Trace};

use super::table::{Columnar, Part, Purpose};
use crate::observer::{Notice, Observer, PATIENCE, Summary};
use crate::render::TextArrays;
use crate::tables::{Choice, Tables};

pub struct Parts<'t> {
    trace: &'t Trace,
    tables: Tables<'t, Columnar>,
    observer: &'t dyn Observer,
    /// It is `None` once the tables are closed.
    messages: Option<Messages>,
    /// When the rows were last handed on, if somebody waits for those of a live trace.
    handed_on: Option<Instant>,
}

impl<'t> Parts<'t> {
    pub fn new(
        trace: &'t Trace,
        choice: &Choice,
        purpose: Purpose,
        text_arrays: TextArrays,
        observer: &'t dyn Observer,
    ) -> anyhow::Result<Self> {
        let format = Columnar::new(trace, purpose, text_arrays);
        let mut tables = Tables::new(trace, format, choice)?;
        if !matches!(choice, Choice::All) {
            // An empty part tells the columns before anything is read.
            tables.flush(0)?;
        }
        let is_awaited = matches!(purpose, Purpose::RecordBatches) && trace.size().is_none();
        Ok(Self {
            trace,
            messages: Some(tables.messages()),
            tables,
            observer,
            handed_on: is_awaited.then(Instant::now),
        })
    }

    pub fn summary(&self) -> Summary {
        self.tables.summary
    }

    /// Tells the observer what it should know of a message.
    fn report(&self, message: Result<Message, Error>) {
        let notice = match message {
            Ok(Message::Warning(warning)) => Notice::Warning(warning),
            Ok(Message::Loss(loss)) if self.trace.selects_loss(&loss) => Notice::Loss(loss),
            Ok(_) => return,
            Err(error) => Notice::Damage(error),
        };
        self.observer.notice(notice);
    }

    /// Reads until a part is ready, and says whether the trace may go on.
    fn read(&mut self, messages: &mut Messages) -> anyhow::Result<bool> {
        while self.tables.format.ready.is_empty() {
            if self.observer.is_cancelled() {
                return Ok(false);
            }
            while let Some(event) = messages.ready_event() {
                self.tables.add_event(&event)?;
            }
            match messages.next_timeout(PATIENCE) {
                Next::Item(message) => {
                    self.tables.add(message.as_ref())?;
                    self.report(message);
                }
                Next::TimedOut => {}
                Next::End => return Ok(false),
            }
            if self
                .handed_on
                .is_some_and(|time| time.elapsed() >= PATIENCE)
            {
                self.tables.flush(1)?;
                self.handed_on = Some(Instant::now());
            }
        }
        Ok(true)
    }

    /// Reads until there are parts, and takes them all. At the end there are none.
    pub fn next_parts(&mut self) -> anyhow::Result<Vec<Part>> {
        if let Some(mut messages) = self.messages.take() {
            if self.read(&mut messages)? {
                self.messages = Some(messages);
            } else {
                self.tables.finish(self.observer)?;
                self.tables.format.report(self.observer);
            }
        }
        Ok(std::mem::take(&mut self.tables.format.ready))
    }
}
