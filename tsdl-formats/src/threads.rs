//! How many threads a job is worth.

use std::num::NonZero;
use std::thread;

use tsdl_trace::Trace;

/// Beyond so many threads besides the first, the merge cannot keep up.
const MAX_HELPERS: u64 = 7;

/// How much input is worth another thread.
const BYTES_PER_THREAD: u64 = 1 << 20;

/// The number of threads that reading `trace` can keep busy.
pub fn threads(trace: &Trace) -> usize {
    threads_for(trace.size().unwrap_or(u64::MAX))
}

/// The number of threads that so many bytes of input can keep busy.
pub(crate) fn threads_for(bytes: u64) -> usize {
    let helpers = (bytes / BYTES_PER_THREAD).min(MAX_HELPERS) as usize;
    if helpers == 0 {
        return 1;
    }
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    cores.min(helpers + 1)
}
