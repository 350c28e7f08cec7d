//! What the caller learns while a trace is read: damage, losses and warnings.

use std::fmt;
use std::time::Duration;

use tsdl_trace::{Error, Loss, Message, Messages, Next, Trace, Warning};

use crate::wording::{counted, describe_loss};

/// How soon work that waits for a live input notices that it is cancelled.
pub const PATIENCE: Duration = Duration::from_millis(100);

/// Something that the user should know, and that does not stop the work.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice {
    /// Part of the input is damaged or missing.
    Damage(Error),
    /// Something in the input looks wrong.
    Warning(Box<Warning>),
    /// The tracer discarded events or packets.
    Loss(Box<Loss>),
    /// So many events have a time that the output cannot hold, and have none there.
    TimesOutOfRange(u64),
    /// A clock's offset is too large for other tools. It was moved to `env`, and times count from the clock's zero.
    ClockOffsetMoved,
    /// So many events begin a span on a thread that is not known, and are left out.
    SpansWithoutThread(u64),
    /// A check has found something that can be read, and is probably not what the tracer meant. The text says where.
    Suspicion(String),
    /// Part of a log is damaged. The text says where.
    LogDamage(String),
    /// A log, or part of one, was left out or guessed at. The text says which.
    LogWarning(String),
}

impl Notice {
    /// Whether the output lacks something that the input should have given it.
    pub fn is_error(&self) -> bool {
        match self {
            Self::Damage(_) | Self::TimesOutOfRange(_) | Self::LogDamage(_) => true,
            Self::Warning(_)
            | Self::Loss(_)
            | Self::ClockOffsetMoved
            | Self::SpansWithoutThread(_)
            | Self::Suspicion(_)
            | Self::LogWarning(_) => false,
        }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damage(error) => error.fmt(f),
            Self::Warning(warning) => warning.fmt(f),
            Self::Loss(loss) => f.write_str(&describe_loss(loss)),
            Self::TimesOutOfRange(count) => write!(
                f,
                "`time_ns` is null for {}, whose times lie over 292 years from their clock's origin\n  \
                 = help: convert to CSV, which holds any time",
                counted(*count, "event")
            ),
            Self::ClockOffsetMoved => f.write_str(
                "a clock's offset is too large for other tools: it was moved to `env`, and times count from the \
                 clock's zero",
            ),
            Self::SpansWithoutThread(count) => write!(
                f,
                "left out {} with no known thread, as before a CPU's first switch or after a loss\n  \
                 = help: record `sched_switch`, or the context `tid`",
                counted(*count, "span")
            ),
            Self::Suspicion(text) | Self::LogDamage(text) | Self::LogWarning(text) => f.write_str(text),
        }
    }
}

/// Whoever is told of each [`Notice`], and may end the work early. Any `Fn(Notice)` is one.
pub trait Observer {
    /// Takes a notice.
    fn notice(&self, notice: Notice);

    /// Whether to stop reading, and finish the output with what has been read. That is how a live input ends.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// Hears how the wait goes for the log called `name`, which comes through a pipe and is read as a whole.
    fn log_wait(&self, _name: &str, _stage: LogWait) {}
}

/// A stage in the wait for a log that comes through a pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LogWait {
    /// The wait starts. A cancellation from now on ends the log, and what has arrived is read.
    Started,
    /// The wait has lasted long enough for a person to wonder.
    Long,
    /// The wait is over.
    Ended,
}

impl<F: Fn(Notice)> Observer for F {
    fn notice(&self, notice: Notice) {
        self(notice);
    }
}

/// What an output turned out to hold.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// Whether it has at least one event.
    pub has_events: bool,
}

/// Passes each message to `handle`, until the end or until the `observer` cancels. Errors and warnings go to that.
///
/// # Errors
/// The first that `handle` gives.
#[inline]
pub fn each_message<E>(
    messages: Messages,
    observer: &dyn Observer,
    mut handle: impl FnMut(&Message) -> Result<(), E>,
) -> Result<(), E> {
    each_result(
        messages,
        observer,
        #[inline(always)]
        |result| match result {
            Ok(message) => handle(message),
            Err(_) => Ok(()),
        },
    )
}

/// [`each_message`] for an analysis that follows [`Trace::all_messages`]: `handle` is shown the errors too, and the
/// `observer` is told of the losses in the time range.
///
/// # Errors
/// The first that `handle` gives.
#[inline]
pub fn each_of_all<E>(
    trace: &Trace,
    messages: Messages,
    observer: &dyn Observer,
    mut handle: impl FnMut(Result<&Message, &Error>) -> Result<(), E>,
) -> Result<(), E> {
    each_result(
        messages,
        observer,
        #[inline(always)]
        |result| {
            if let Ok(Message::Loss(loss)) = result
                && trace.selects_loss(loss)
            {
                observer.notice(Notice::Loss(loss.clone()));
            }
            handle(result)
        },
    )
}

#[inline]
fn each_result<E>(
    mut messages: Messages,
    observer: &dyn Observer,
    mut handle: impl FnMut(Result<&Message, &Error>) -> Result<(), E>,
) -> Result<(), E> {
    while !observer.is_cancelled() {
        while let Some(event) = messages.ready_event() {
            handle(Ok(&Message::Event(event)))?;
        }
        match messages.next_timeout(PATIENCE) {
            Next::Item(Ok(Message::Warning(warning))) => observer.notice(Notice::Warning(warning)),
            Next::Item(Ok(message)) => handle(Ok(&message))?,
            Next::Item(Err(error)) => {
                handle(Err(&error))?;
                observer.notice(Notice::Damage(error));
            }
            Next::TimedOut => {}
            Next::End => break,
        }
    }
    Ok(())
}

/// Tells `observer` what `trace` still lacks, now that reading has ended: selected threads, or the rest of followed files.
pub fn report_unfinished(trace: &Trace, observer: &dyn Observer) {
    let unseen = trace.unseen_threads();
    if !unseen.is_empty() {
        observer.notice(Notice::Suspicion(format!(
            "no event that was read is known to come from {unseen}\n  \
             = help: `--pid` takes the id of a process, and `--tid` that of a thread"
        )));
    }
    for warning in trace.final_warnings() {
        observer.notice(Notice::Warning(Box::new(warning)));
    }
    for error in trace.final_errors() {
        observer.notice(Notice::Damage(error));
    }
}
