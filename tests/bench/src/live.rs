//! Draining a live session that the relay has stored.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use tsdl_tests::command;
use tsdl_tests::lttng::LiveSession;

use crate::timing::{Rows, once, tsdl};

const EVENTS: usize = 2_000_000;

/// The seconds until a viewer has printed every event. It is stopped while they are recorded, and so needs no option
/// to read from the start, which babeltrace2 lacks.
fn drain(viewer: impl Fn(&mut Command, &str), program: &std::ffi::OsStr) -> f64 {
    let unused = tempfile::tempdir().unwrap();
    let mut session = LiveSession::start(unused.path(), &[]);
    let mut command = Command::new(program);
    viewer(&mut command, &session.url);
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let (mut out, id) = (BufReader::with_capacity(1 << 16, child.stdout.take().unwrap()), child.id().to_string());
    let signal = |name: &str| crate::timing::quietly(command!("sh", "-c", "kill -$0 $1", name, id));
    let pause = || std::thread::sleep(std::time::Duration::from_secs(1));

    // The viewer must know the streams before they are closed.
    pause();
    session.order("app 1 1");
    out.read_line(&mut String::new()).unwrap();
    signal("STOP");
    session.order(&format!("app 2 {}", EVENTS / 2));
    session.order("lttng stop");
    // Once the session is destroyed, no viewer waits for an idle stream or holds back output.
    session.order("lttng destroy");
    signal("CONT");
    let mut lines = 0;
    let seconds = once(|| {
        while let chunk @ [_, ..] = out.fill_buf().unwrap() {
            let len = chunk.len();
            lines += memchr::memchr_iter(b'\n', chunk).count();
            out.consume(len);
        }
    });
    child.wait().unwrap();
    assert_eq!(lines, EVENTS, "{command:?}");
    seconds
}

pub fn run() {
    let ours = drain(|command, url| _ = command.args(["print", url]), tsdl().as_os_str());
    let theirs = drain(|command, url| _ = command.args(["-i", "lttng-live", url]), "babeltrace2".as_ref());
    Rows::per_event("live session", EVENTS).add("`tsdl print`", ours, ("babeltrace2", theirs), Some(5.0));
}
