//! Standard error, and the exit status that follows from what was said there.

use std::fmt::{self, Display};
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use indicatif::ProgressBar;
use tsdl_formats::wording::harmless;
use tsdl_formats::{LogWait, Notice, Observer};
use tsdl_runtime::Fault;
use tsdl_trace::{Error, ErrorKind};

use crate::interrupt;

/// Collects what goes wrong, from any thread.
#[derive(Default)]
pub struct Console {
    errors: AtomicUsize,
    warnings: AtomicUsize,
    /// The bar that messages must not tear.
    progress_bar: Mutex<Option<ProgressBar>>,
}

impl Console {
    pub fn set_progress_bar(&self, bar: Option<ProgressBar>) {
        *self.progress_bar() = bar;
    }

    fn progress_bar(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.progress_bar
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn say(&self, level: &str, message: impl Display) {
        let text = harmless(&message.to_string());
        // Reports about metadata bring their own levels.
        let has_level = text.starts_with("error: ") || text.starts_with("warning: ");
        let level = if has_level { "" } else { level };
        let write = || {
            // If standard error fails, there is nowhere left to say so.
            writeln!(io::stderr(), "{level}{text}").ok();
        };
        let bar = self.progress_bar().clone();
        match bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    pub fn note(&self, message: impl Display) {
        self.say("", message);
    }

    pub fn warning(&self, message: impl Display) {
        self.warnings.fetch_add(1, Ordering::Relaxed);
        self.say("warning: ", message);
    }

    pub fn error(&self, message: impl Display) {
        self.errors.fetch_add(1, Ordering::Relaxed);
        self.say("error: ", message);
    }

    pub fn error_count(&self) -> usize {
        self.errors.load(Ordering::Relaxed)
    }

    pub fn warning_count(&self) -> usize {
        self.warnings.load(Ordering::Relaxed)
    }

    pub fn has_errors(&self) -> bool {
        self.error_count() > 0
    }

    pub fn status(&self) -> ExitCode {
        if self.has_errors() {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        }
    }
}

/// If more of a packet or an event is there than this, and it is still cut off, its size may be wrong.
const LONG_CUT_BYTES: u64 = 1 << 16;

/// The option that may get past an error of reading.
fn help_for(error: &Error) -> Option<&'static str> {
    let ErrorKind::Damage(_, damage) = error.kind() else {
        return None;
    };
    if damage.fault == Fault::Uuid {
        Some(
            "use the metadata that was recorded with this stream or, if this one has the same layout, give \
             `--ignore-uuid`",
        )
    } else if let Fault::Cut(end) = damage.fault
        && end.saturating_sub(damage.offset) > LONG_CUT_BYTES
    {
        Some(
            "if the file is whole, a size in it is damaged: try `--resync` to search for a place to go on",
        )
    } else if damage.skipped.is_some() {
        None
    } else if damage.fault.suggests_other_metadata() {
        Some(
            "check that the metadata belongs to this stream, or try `--resync` to search for a place to go on",
        )
    } else {
        Some("try `--resync` to search for a place to go on")
    }
}

impl Observer for Console {
    fn notice(&self, notice: Notice) {
        match notice {
            Notice::Damage(error) => match help_for(&error) {
                Some(help) => self.error(format_args!("{error}\n  = help: {help}")),
                None => self.error(error),
            },
            _ if notice.is_error() => self.error(notice),
            _ => self.warning(notice),
        }
    }

    fn is_cancelled(&self) -> bool {
        interrupt::is_interrupted()
    }

    fn log_wait(&self, name: &str, stage: LogWait) {
        match stage {
            LogWait::Started => interrupt::catch(),
            LogWait::Long if io::stderr().is_terminal() => self.note(format_args!(
                "{name}: a log is read until it ends, or until Ctrl-C"
            )),
            LogWait::Ended => interrupt::release(),
            _ => {}
        }
    }
}

/// An error in the arguments, which has an exit status of its own.
#[derive(Debug)]
pub struct WrongCall(String);

impl WrongCall {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl std::error::Error for WrongCall {}

impl Display for WrongCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
