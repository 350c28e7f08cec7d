//! Waiting on an idle live session, and draining one that the relay has stored.

use std::io::BufRead;
use std::process::Command;
use std::time::Duration;

use tsdl_tests::lttng::{AS_CTF_1_8, Release};
use tsdl_tests::peers;
use tsdl_tests::viewer::Viewer;

use crate::timing::{Rows, once, tsdl};
use crate::versions;

const EVENTS: usize = 2_000_000;

const IDLE_SECONDS: u64 = 3;

/// The time of one session can differ from that of the next by half.
const SESSIONS: usize = 3;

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

/// What a viewer takes.
struct Figures {
    /// Its processor time for each idle second.
    idle: f64,
    /// The seconds until it has printed every event.
    seconds: f64,
}

/// Times a viewer. It is stopped while the events are recorded, and so needs no option to read from the start, which
/// babeltrace2 lacks.
fn view(command: &mut Command, settings: &[(&str, &str)]) -> Figures {
    let unused = tempfile::tempdir().unwrap();
    let mut session = Release::New.live(unused.path(), &[], settings);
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
    Figures { idle, seconds }
}

/// The least figures of `program` with these `arguments` in several sessions.
fn view_several(
    program: impl Fn() -> Command,
    arguments: &[&str],
    settings: &[(&str, &str)],
) -> Figures {
    let sessions = (0..SESSIONS).map(|_| view(program().args(arguments), settings));
    let least = |first: Figures, second: Figures| Figures {
        idle: first.idle.min(second.idle),
        seconds: first.seconds.min(second.seconds),
    };
    sessions.reduce(least).unwrap()
}

pub fn run() {
    let ours = view_several(|| Command::new(tsdl()), &["print"], &[]);
    let twin = view_several(|| Command::new(tsdl()), &["print"], &[AS_CTF_1_8]);
    let theirs = view_several(|| peers::program("babeltrace2"), &["-i", "lttng-live"], &[]);
    Rows::per_event("live session", EVENTS).add(
        "`tsdl print`",
        ours.seconds,
        ("babeltrace2", theirs.seconds),
        Some(5.0),
    );
    Rows::per_event("live session", EVENTS).add(
        "`tsdl print`",
        ours.seconds,
        (versions::TWIN, twin.seconds),
        Some(versions::TARGET),
    );
    Rows::in_milliseconds("live session").add(
        "processor time in an idle second",
        ours.idle,
        ("babeltrace2", theirs.idle),
        None,
    );
}
