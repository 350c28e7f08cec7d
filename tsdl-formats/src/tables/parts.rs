//! One pass over a trace, which gives the parts of its tables as they fill.

use std::mem;
use std::time::Instant;

use tsdl_trace::{Error, Event, Message, Messages, Next, Trace};

use super::Choice;
use super::backlog::EventFormat;
use super::filler::Filler;
use super::grouping::Grouping;
use super::side::SideTables;
use crate::observer::{Notice, Observer, PATIENCE, Summary};

enum Stage {
    Reading(Box<Messages>),
    /// The tables of events are closed. The caller can work on those while the spans that are still open are ended.
    EventsClosed,
    Closed,
}

pub struct Parts<'t, F: EventFormat> {
    trace: &'t Trace,
    side: SideTables<'t, F>,
    /// It is `None` if no table of events is wanted.
    filler: Option<Filler<'t, F>>,
    observer: &'t dyn Observer,
    stage: Stage,
    /// When the rows were last handed on, if somebody waits for those of a live trace.
    handed_on: Option<Instant>,
    /// How many times of the parts so far their columns cannot hold.
    times_out_of_range: u64,
}

impl<'t, F: EventFormat> Parts<'t, F> {
    /// Starts to read. The tables of events and the others each get a `format` of their own.
    pub fn new(
        trace: &'t Trace,
        choice: &Choice,
        format: impl Fn() -> F,
        observer: &'t dyn Observer,
    ) -> anyhow::Result<Self> {
        let grouping = Grouping::of(trace, choice)?;
        let filler = grouping.map(|grouping| Filler::start(trace, format(), grouping));
        let side = SideTables::new(trace, format(), choice)?;
        let mut parts = Self {
            trace,
            stage: Stage::Reading(Box::new(side.messages())),
            side,
            filler: filler.transpose()?,
            observer,
            handed_on: None,
            times_out_of_range: 0,
        };
        if !matches!(choice, Choice::All) {
            // An empty part tells the columns before anything is read.
            parts.flush(0)?;
        }
        Ok(parts)
    }

    /// Has the rows of a live trace wait for no longer than [`PATIENCE`].
    pub fn awaited(self) -> Self {
        Self {
            handed_on: self.trace.size().is_none().then(Instant::now),
            ..self
        }
    }

    pub fn summary(&self) -> Summary {
        self.side.summary
    }

    /// Makes a part of each table that holds at least `min_bytes`.
    fn flush(&mut self, min_bytes: usize) -> anyhow::Result<()> {
        if let Some(filler) = &mut self.filler {
            filler.flush(min_bytes)?;
            filler.wait()?;
        }
        self.side.flush(min_bytes);
        Ok(())
    }

    fn has_parts(&mut self) -> bool {
        let of_events = self.filler.as_ref().map_or(0, |filler| filler.ready.len());
        of_events + self.side.format.ready().len() > 0
    }

    fn take_parts(&mut self) -> Vec<F::Part> {
        let of_events = self
            .filler
            .iter_mut()
            .flat_map(|filler| filler.ready.drain(..));
        let parts = Vec::from_iter(of_events.chain(self.side.format.ready().drain(..)));
        self.times_out_of_range += parts.iter().map(F::times_out_of_range).sum::<u64>();
        parts
    }

    #[inline(always)]
    fn add_event(&mut self, event: &Event) -> anyhow::Result<()> {
        self.side.follow_event(
            event,
            #[inline(always)]
            |thread| match &mut self.filler {
                Some(filler) => filler.add(event, thread),
                None => Ok(()),
            },
        )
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
        while !self.has_parts() {
            if self.observer.is_cancelled() {
                return Ok(false);
            }
            while let Some(event) = messages.ready_event() {
                self.add_event(&event)?;
            }
            // The next event may be as huge as those that have just filled a part.
            if self.has_parts() {
                break;
            }
            match messages.next_timeout(PATIENCE) {
                Next::Item(Ok(Message::Event(event))) => self.add_event(&event)?,
                Next::Item(message) => {
                    self.side.follow_message(message.as_ref())?;
                    self.report(message);
                }
                Next::TimedOut => {}
                Next::End => return Ok(false),
            }
            if self
                .handed_on
                .is_some_and(|time| time.elapsed() >= PATIENCE)
            {
                self.flush(1)?;
                self.handed_on = Some(Instant::now());
            }
        }
        Ok(true)
    }

    /// Reads until there are parts, and takes them all. At the end there are none.
    pub fn next_parts(&mut self) -> anyhow::Result<Vec<F::Part>> {
        match mem::replace(&mut self.stage, Stage::Closed) {
            Stage::Reading(mut messages) => {
                let goes_on = self.read(&mut messages)?;
                if goes_on {
                    self.stage = Stage::Reading(messages);
                } else {
                    self.close_events()?;
                }
                if self.has_parts() {
                    Ok(self.take_parts())
                } else {
                    self.next_parts()
                }
            }
            Stage::EventsClosed => self.close_others(),
            Stage::Closed => Ok(Vec::new()),
        }
    }

    fn close_events(&mut self) -> anyhow::Result<()> {
        if let Some(filler) = &mut self.filler {
            filler.close()?;
            filler.wait()?;
        }
        self.stage = Stage::EventsClosed;
        Ok(())
    }

    /// Closes the tables of losses and spans, and gives their last parts.
    fn close_others(&mut self) -> anyhow::Result<Vec<F::Part>> {
        self.side.finish(self.observer)?;
        let last_parts = self.take_parts();
        if self.times_out_of_range > 0 {
            let notice = Notice::TimesOutOfRange(self.times_out_of_range);
            self.observer.notice(notice);
        }
        Ok(last_parts)
    }
}
