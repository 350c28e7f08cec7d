//! The program with a terminal: as its output, and as a serial line.

use std::fs::File;
use std::io::{Read, Write};

use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions, Winsize};
use tsdl_tests::process::Run;
use tsdl_tests::viewer::Viewer;

use crate::fixtures::{PREAMBLE, SAMPLE, escapes, samples, starter_trace};

/// A pseudo-terminal that changes no byte.
struct Terminal {
    /// The end of the screen, or of the board.
    far: File,
    /// The program's end.
    near: File,
    /// The path of the program's end.
    path: String,
}

impl Terminal {
    fn new() -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let far = pty::openpt(flags).unwrap();
        pty::unlockpt(&far).unwrap();
        let path = pty::ptsname(&far, []).unwrap().into_string().unwrap();
        let near = rustix::fs::open(&path, flags.into(), rustix::fs::Mode::empty()).unwrap();
        let mut settings = termios::tcgetattr(&near).unwrap();
        settings.make_raw();
        termios::tcsetattr(&near, OptionalActions::Now, &settings).unwrap();
        termios::tcsetwinsize(
            &near,
            Winsize {
                ws_row: 24,
                ws_col: 80,
                ws_xpixel: 0,
                ws_ypixel: 0,
            },
        )
        .unwrap();
        Self {
            far: far.into(),
            near: near.into(),
            path,
        }
    }

    /// What is shown up to and with `end`.
    fn until(&mut self, end: &str) -> String {
        let mut shown = Vec::new();
        let mut byte = [0];
        while !shown.ends_with(end.as_bytes()) {
            self.far.read_exact(&mut byte).unwrap();
            shown.extend(byte);
        }
        String::from_utf8(shown).unwrap()
    }

    /// What a command shows, which must be little.
    fn show(command: &mut std::process::Command) -> String {
        let mut terminal = Self::new();
        command
            .env("TERM", "xterm")
            .stdout(terminal.near.try_clone().unwrap())
            .text();
        terminal.near.write_all(b"\0").unwrap();
        terminal.until("\0").replace('\0', "")
    }
}

#[test]
fn a_terminal_gets_colour_unless_it_is_declined() {
    let trace = starter_trace(&[&samples([1])]);
    let [plain, coloured] =
        ["never", "always"].map(|when| tsdl!("print", trace.path(), "--color", when).text());
    assert!(coloured.contains("\x1b[") && !plain.contains('\x1b'));
    assert_eq!(
        Terminal::show(tsdl!("print", trace.path()).env_remove("NO_COLOR")),
        coloured
    );
    assert_eq!(
        Terminal::show(tsdl!("print", trace.path()).env("NO_COLOR", "1")),
        plain
    );
}

#[test]
fn details_keep_control_characters_from_a_terminal() {
    let shown = Terminal::show(tsdl!("print", "--format=details", escapes().path()));
    assert!(
        shown.contains("]0;x") && !shown.contains('\x07') && !shown.contains("\x1b[H"),
        "{shown:?}"
    );
}

#[test]
fn long_work_shows_its_progress() {
    let trace = starter_trace(&[&samples(0..100_000)]);
    let mut terminal = Terminal::new();
    // The work lasts for as long as its output is not taken.
    let viewer = Viewer::start(
        tsdl!("print", trace.path())
            .env("TERM", "xterm")
            .stderr(terminal.near.try_clone().unwrap()),
    );
    assert!(terminal.until(" left").contains("of 1.72 MiB"));
    let (lines, status) = viewer.finish();
    assert_eq!((lines.len(), status), (100_000, Some(0)));
}

#[test]
fn a_serial_line_is_decoded_as_its_bytes_arrive() {
    let trace = starter_trace(&[]);
    let mut line = Terminal::new();
    let bytes = samples(1..=4);
    let mut viewer = Viewer::start(tsdl!(
        "print",
        "--metadata",
        trace.path().join("metadata"),
        line.path
    ));
    line.far.write_all(&bytes[..PREAMBLE]).unwrap();
    for (value, sample) in (1..).zip(bytes[PREAMBLE..].chunks(SAMPLE)) {
        line.far.write_all(sample).unwrap();
        assert!(viewer.lines(1)[0].ends_with(&format!("value = {value} }}")));
    }
    viewer.signal("INT");
    assert_eq!(viewer.finish(), (vec![], Some(0)));
}
