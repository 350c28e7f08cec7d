//! Reading whole streams on several threads, for work that needs no order among them.

use std::cmp::Reverse;
use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use tsdl_trace::{Message, Messages, Trace};

use crate::observer::{Notice, Observer, each_message};
use crate::threads::threads;

/// Has each thread `add` messages to a result of its own. All the messages of a stream go to one result, in order.
pub fn fold<T: Default + Send>(
    trace: &Trace,
    observer: &(dyn Observer + Sync),
    add: impl Fn(&mut T, &Message) + Sync,
) -> Vec<T> {
    let read = |result: &mut T, messages: Messages| {
        let Ok(()) = each_message::<Infallible>(
            messages,
            observer,
            #[inline(always)]
            |message| {
                add(result, message);
                Ok(())
            },
        );
    };
    // A live trace gains streams while it is read, and only the merge sees those. One stream cannot tell its threads.
    let needs_merge = trace.size().is_none() || trace.has_thread_selection();
    // The merge reads ahead, and so shares the work of a single stream with another thread.
    if needs_merge || trace.streams().len() == 1 {
        let mut result = T::default();
        read(&mut result, trace.messages());
        return vec![result];
    }

    // The merge would start with these, but no single stream has them.
    for error in trace.errors() {
        observer.notice(Notice::Damage(error));
    }
    for warning in trace.warnings() {
        observer.notice(Notice::Warning(Box::new(warning.clone())));
    }

    // With the largest streams first, the threads end at about the same time.
    let mut sources: Vec<_> = trace.streams().iter().collect();
    sources.sort_by_key(|source| Reverse(source.size()));
    let next_index = AtomicUsize::new(0);
    let take_source = || sources.get(next_index.fetch_add(1, Ordering::Relaxed));
    on_threads(threads(trace).min(sources.len()), || {
        let mut result = T::default();
        while let Some(source) = take_source() {
            read(&mut result, source.messages());
        }
        result
    })
}

/// Runs `work` on so many threads, of which this is one. If it panics on any, so does this.
fn on_threads<T: Send>(count: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let others: Vec<_> = (1..count).map(|_| scope.spawn(&work)).collect();
        let mut results = vec![work()];
        for other in others {
            match other.join() {
                Ok(result) => results.push(result),
                Err(payload) => panic::resume_unwind(payload),
            }
        }
        results
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic = "another thread fails"]
    fn a_panic_on_another_thread_gives_no_partial_result() {
        let first = thread::current().id();
        on_threads(2, || {
            assert!(thread::current().id() == first, "another thread fails")
        });
    }
}
