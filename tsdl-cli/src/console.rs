//! Standard error, and the exit status that follows from what was said there.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::ProgressBar;
use tsdl_formats::wording::harmless;
use tsdl_formats::{Notice, Observer};
use tsdl_runtime::Fault;
use tsdl_trace::{Error, ErrorKind};

use crate::interrupt;

/// Collects what goes wrong, from any thread.
#[derive(Default)]
pub struct Console {
    errors: AtomicUsize,
    warnings: AtomicUsize,
    /// The bar that messages must not tear.
    pub progress: Mutex<Option<ProgressBar>>,
}

impl Console {
    fn say(&self, level: &str, message: impl Display) {
        let text = harmless(&message.to_string());
        // Reports about metadata bring their own levels.
        let level = if ["error: ", "warning: "]
            .iter()
            .any(|level| text.starts_with(level))
        {
            ""
        } else {
            level
        };
        let write = || _ = writeln!(io::stderr(), "{level}{text}");
        match self.progress.lock().ok().and_then(|bar| bar.clone()) {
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

    /// An error of reading, with what to try.
    fn damage(&self, error: &Error) {
        match error.kind() {
            ErrorKind::Damage(_, damage) if damage.fault == Fault::Uuid => self.error(format_args!(
                "{error}\n  = help: use the metadata that was recorded with this stream or, if this one has the same \
                 layout, give `--ignore-uuid`"
            )),
            ErrorKind::Damage(_, damage) if damage.skipped.is_none() => {
                let also = if damage.fault.suggests_other_metadata() {
                    "check that the metadata belongs to this stream, or "
                } else {
                    ""
                };
                self.error(format_args!("{error}\n  = help: {also}try `--resync` to search for a place to go on"));
            }
            _ => self.error(error),
        }
    }

    /// The numbers of errors and of warnings so far.
    pub fn counts(&self) -> (usize, usize) {
        (
            self.errors.load(Ordering::Relaxed),
            self.warnings.load(Ordering::Relaxed),
        )
    }

    pub fn status(&self) -> ExitCode {
        if self.counts().0 == 0 {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        }
    }
}

impl Observer for Console {
    fn notice(&self, notice: Notice) {
        match notice {
            Notice::Damage(error) => self.damage(&error),
            _ if notice.is_error() => self.error(notice),
            _ => self.warning(notice),
        }
    }

    fn is_cancelled(&self) -> bool {
        interrupt::is_interrupted()
    }
}

/// Arguments that make no sense, whatever the input.
#[derive(Debug)]
pub struct WrongCall(pub &'static str);

impl std::fmt::Display for WrongCall {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)
    }
}
