//! Threads, spans and wakeups.
