//! Ctrl-C, SIGTERM and SIGHUP, which all end the reading so that the command can finish in order.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once, PoisonError};
use std::time::{Duration, Instant};

use tsdl_trace::Trace;

/// A signal that follows another so soon is part of the same request: `timeout` and a closing terminal send two.
const ECHO_TIME: Duration = Duration::from_millis(250);

/// The exit status of a process that Ctrl-C has ended.
const INTERRUPTED_STATUS: i32 = 130;

static IS_CAUGHT: AtomicBool = AtomicBool::new(false);
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
static FIRST_SIGNAL: Mutex<Option<Instant>> = Mutex::new(None);

/// Makes a signal end the reading, and not the process. A second one ends that too.
pub fn catch() {
    static LISTENING: Once = Once::new();
    IS_CAUGHT.store(true, Ordering::Relaxed);
    LISTENING.call_once(listen);
}

/// Lets a signal end a trace that has no end of its own. For a recorded trace, a signal still ends the process.
pub fn catch_if_live(trace: &Trace) {
    if trace.size().is_none() {
        catch();
    }
}

/// Forgets a signal that was caught, and lets the next end the process.
pub fn release() {
    IS_CAUGHT.store(false, Ordering::Relaxed);
    IS_INTERRUPTED.store(false, Ordering::Relaxed);
}

#[inline]
pub fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::Relaxed)
}

fn on_signal() {
    let mut first = FIRST_SIGNAL.lock().unwrap_or_else(PoisonError::into_inner);
    if first.is_some_and(|time| time.elapsed() < ECHO_TIME) {
        return;
    }
    if !IS_CAUGHT.load(Ordering::Relaxed) || is_interrupted() {
        std::process::exit(INTERRUPTED_STATUS);
    }
    *first = Some(Instant::now());
    IS_INTERRUPTED.store(true, Ordering::Relaxed);
}

/// Where no handler can be installed, a signal still ends the process.
#[cfg(unix)]
fn listen() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let mut wanted = vec![SIGINT, SIGTERM];
    if !is_ignored(SIGHUP) {
        wanted.push(SIGHUP);
    }
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(wanted) {
        std::thread::spawn(move || signals.forever().for_each(|_| on_signal()));
    }
}

#[cfg(not(unix))]
fn listen() {
    ctrlc::set_handler(on_signal).ok();
}

/// Whether the program was started with `signal` ignored, as `nohup` starts it. Only Linux tells that without `unsafe`.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask & (1 << (signal - 1)) != 0)
}
