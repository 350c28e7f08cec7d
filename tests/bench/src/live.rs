//! Waiting on an idle live session, and draining one that the relay has stored.

use std::io::BufRead;
use std::process::Command;
use std::time::Duration;

use tsdl_tests::lttng::Session;
use tsdl_tests::viewer::Viewer;

use crate::timing::{Rows, once, tsdl};

const EVENTS: usize = 2_000_000;

const IDLE_SECONDS: u64 = 5;

/// The processor time of all threads of a process.
fn busy_seconds(id: u32) -> f64 {
    let threads = tsdl_tests::entries(format!("/proc/{id}/task").as_ref());
    let nanoseconds = |thread: std::path::PathBuf| -> f64 {
        std::fs::read_to_string(thread.join("schedstat"))
            .unwrap()
            .split(' ')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    threads.into_iter().map(nanoseconds).sum::<f64>() / 1e9
}

/// A viewer's processor time for each idle second, and the seconds until it has printed every event. It is stopped while
/// they are recorded, and so needs no option to read from the start, which babeltrace2 lacks.
fn view(command: &mut Command) -> (f64, f64) {
    let unused = tempfile::tempdir().unwrap();
    let mut session = Session::live(unused.path(), &[]);
    let mut viewer = Viewer::start(command.arg(&session.address));

    // The viewer must know the streams before they are closed.
    std::thread::sleep(Duration::from_secs(1));
    session.order("app 1 1");
    viewer.lines(1);
    let before = busy_seconds(viewer.id());
    std::thread::sleep(Duration::from_secs(IDLE_SECONDS));
    let idle = (busy_seconds(viewer.id()) - before) / IDLE_SECONDS as f64;

    viewer.signal("STOP");
    session.order(&format!("app 2 {}", EVENTS / 2));
    session.order("lttng stop");
    // Once the session is destroyed, no viewer waits for an idle stream or holds back output.
    session.order("lttng destroy");
    viewer.signal("CONT");
    let mut lines = 0;
    let seconds = once(|| {
        while let chunk @ [_, ..] = viewer.out.fill_buf().unwrap() {
            let len = chunk.len();
            lines += memchr::memchr_iter(b'\n', chunk).count();
            viewer.out.consume(len);
        }
    });
    assert_eq!(lines, EVENTS, "{command:?}");
    (idle, seconds)
}

pub fn run() {
    let ours = view(Command::new(tsdl()).arg("print"));
    let theirs = view(Command::new("babeltrace2").args(["-i", "lttng-live"]));
    Rows::per_event("live session", EVENTS).add(
        "`tsdl print`",
        ours.1,
        ("babeltrace2", theirs.1),
        Some(5.0),
    );
    Rows::in_milliseconds("live session").add(
        "processor time in an idle second",
        ours.0,
        ("babeltrace2", theirs.0),
        None,
    );
}
