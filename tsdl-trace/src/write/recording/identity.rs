//! The ids and the name of the calling thread.

use tsdl_runtime::internal::Thread;

#[derive(Debug)]
pub struct Identity {
    process_id: u32,
    thread_id: u32,
    name: String,
}

impl Identity {
    pub fn of_this_thread() -> Self {
        let thread = std::thread::current();
        // Tools name a process after its first thread, and Rust calls that `main` in every program.
        let given_name = thread.name().filter(|&name| name != "main");
        Self {
            process_id: std::process::id(),
            thread_id: thread_id(),
            name: given_name.map_or_else(system_name, str::to_owned),
        }
    }

    /// The thread as the writer of the stream with this number.
    #[inline]
    pub fn writing(&self, stream: u32) -> Thread<'_> {
        Thread {
            process_id: self.process_id,
            id: self.thread_id,
            name: &self.name,
            stream,
        }
    }
}

/// The kernel's id of the thread, which a kernel trace has too.
#[cfg(target_os = "linux")]
fn thread_id() -> u32 {
    rustix::thread::gettid()
        .as_raw_nonzero()
        .get()
        .cast_unsigned()
}

#[cfg(target_os = "linux")]
fn system_name() -> String {
    let name = rustix::thread::name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// A number that no other thread of the process has had.
#[cfg(not(target_os = "linux"))]
fn thread_id() -> u32 {
    use std::sync::atomic::{AtomicU32, Ordering};

    static NEXT: AtomicU32 = AtomicU32::new(1);
    thread_local!(static ID: u32 = NEXT.fetch_add(1, Ordering::Relaxed));
    ID.with(|id| *id)
}

#[cfg(not(target_os = "linux"))]
fn system_name() -> String {
    std::thread::current().name().unwrap_or_default().to_owned()
}
