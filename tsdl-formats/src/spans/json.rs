//! A span as a line of JSON.

use tsdl_analysis::Span;
use tsdl_trace::Thread;

use crate::json::values::string;
use crate::render::TextBuffer;

/// Turns spans into lines of JSON.
pub struct JsonLines {
    buffer: TextBuffer,
    has_wakers: bool,
}

impl JsonLines {
    /// Lines with `name`, `start_ns`, `duration_ns`, `pid`, `tid` and `comm`. If `has_wakers`, the last three come
    /// again for the waker.
    pub fn new(has_wakers: bool) -> Self {
        Self {
            buffer: TextBuffer::default(),
            has_wakers,
        }
    }

    /// The line for `span`, with its line end.
    pub fn line(&mut self, span: &Span) -> &[u8] {
        self.buffer.clear();
        self.buffer.text("{\"name\":");
        string(span.name.as_bytes(), &mut self.buffer);
        self.number("", "start_ns", Some(span.start));
        self.number("", "duration_ns", span.duration.map(i128::from));
        self.thread("", span.thread.as_deref());
        if self.has_wakers {
            self.thread("waker_", span.waker.as_deref());
        }
        self.buffer.text("}\n");
        self.buffer.as_bytes()
    }

    fn thread(&mut self, prefix: &str, thread: Option<&Thread>) {
        let (pid, tid) = thread.map_or((None, None), |thread| (thread.pid, thread.tid));
        self.number(prefix, "pid", pid.map(i128::from));
        self.number(prefix, "tid", tid.map(i128::from));
        self.key(prefix, "comm");
        match thread.and_then(|thread| thread.name.as_ref()) {
            Some(name) => string(name.as_bytes(), &mut self.buffer),
            None => self.buffer.text("null"),
        }
    }

    fn number(&mut self, prefix: &str, key: &str, number: Option<i128>) {
        self.key(prefix, key);
        match number {
            Some(number) => self.buffer.integer(number),
            None => self.buffer.text("null"),
        }
    }

    fn key(&mut self, prefix: &str, key: &str) {
        for part in [",\"", prefix, key, "\":"] {
            self.buffer.text(part);
        }
    }
}
