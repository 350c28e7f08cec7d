//! Generated writers beside barectf and LTTng-UST.

use std::fs;
use std::hint::black_box;
use std::path::Path;

use tsdl_runtime::Sink;
use tsdl_tests::process::Run;
use tsdl_tests::{command, lttng, repository};
use tsdl_trace::{Recording, RecordingOptions};

use crate::inputs::app;
use crate::timing::{Rows, once, seconds};

mod firmware {
    tsdl_macros::tsdl!("barectf/metadata", readers = false);
}

mod service {
    tsdl_macros::tsdl!("src/writing.tsdl", readers = false);
}

/// The number of events, which is what `barectf/speed.c` writes.
const EVENTS: u32 = 20_000_000;

/// Drops packets, as `barectf/platform.h` does.
struct Nowhere;

impl Sink for Nowhere {
    type Error = std::convert::Infallible;

    fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
        Ok(black_box(bytes).len())
    }
}

/// The seconds that a writer takes over the events that `event` makes.
#[inline(never)]
fn time<E>(event: impl Fn(u32) -> E) -> f64
where
    E: for<'c> tsdl_runtime::EventOf<firmware::Stream, Context<'c> = ()>,
{
    seconds(|| {
        let mut now = 0;
        let clock = move || {
            now += 1;
            now
        };
        let mut writer = firmware::Writer::new([0; 1 << 16], clock, Nowhere, ());
        (0..EVENTS).for_each(|index| writer.write(&event(index)).unwrap());
    })
}

pub fn run() {
    let sources = repository("tests/bench/barectf");
    let built = tempfile::tempdir().unwrap();
    command!("barectf", "generate", sources.join("config.yaml"))
        .current_dir(&built)
        .text();
    speed(&sources, built.path());
    flash(&sources, built.path());
    server();
}

fn speed(sources: &Path, built: &Path) {
    command!(
        "gcc",
        "-O3",
        "-flto",
        "-I.",
        "barectf.c",
        sources.join("speed.c"),
        "-o",
        "speed"
    )
    .current_dir(built)
    .text();
    let printed = command!(built.join("speed")).current_dir(built).text();
    assert_same_layout(built);

    let text = black_box("temperature");
    let ours = [
        (
            "two integers",
            time(|index| firmware::Pair {
                a: index,
                b: index ^ 0x55,
            }),
        ),
        (
            "a string and a float",
            time(|index| firmware::Mixed {
                id: index,
                name: black_box(text).into(),
                level: index as u16,
                value: index as f32,
            }),
        ),
        (
            "bit fields",
            time(|index| firmware::Bits {
                a: index as u8 & 7,
                b: index as u16 & 0xfff,
                c: index as u8 & 1,
                d: index & 0x1_ffff,
            }),
        ),
    ];
    let rows = Rows::per_event("firmware", EVENTS as usize);
    let mut our_mean = 1.0;
    let mut their_mean = 1.0;
    for ((what, ours), theirs) in ours
        .into_iter()
        .zip(printed.lines().map(|line| line.parse::<f64>().unwrap()))
    {
        rows.add(
            &format!("`Writer`, {what}"),
            ours,
            ("barectf", theirs),
            Some(1.0),
        );
        our_mean *= ours.cbrt();
        their_mean *= theirs.cbrt();
    }
    rows.add(
        "`Writer`, geometric mean",
        our_mean,
        ("barectf", their_mean),
        Some(2.0),
    );
}

/// The packet that barectf wrote reads the same through its own metadata and through ours.
fn assert_same_layout(built: &Path) {
    let stream = fs::read(built.join("packet")).unwrap();
    let [ours, theirs] = [
        firmware::METADATA.into(),
        fs::read(built.join("metadata")).unwrap(),
    ]
    .map(|metadata| {
        let folder = tsdl_tests::folder_with(&[("metadata", &metadata), ("stream", &stream)]);
        command!(crate::timing::tsdl(), "print", folder.path()).text()
    });
    assert!(
        ours == theirs && ours.lines().count() == 10,
        "{ours}\n{theirs}"
    );
}

fn flash(sources: &Path, built: &Path) {
    const TARGET: &str = "thumbv7m-none-eabi";
    let size = |program: &Path| {
        let sizes = command!("arm-none-eabi-size", program).text();
        sizes
            .lines()
            .last()
            .unwrap()
            .split_whitespace()
            .take(2)
            .map(|size| size.parse::<f64>().unwrap())
            .sum::<f64>()
    };
    let flags = "-Os -flto -mthumb -mcpu=cortex-m3 -ffunction-sections -Wl,--gc-sections -nostartfiles -specs=nano.specs -DNDEBUG -I. barectf.c -o flash";
    command!("arm-none-eabi-gcc", sources.join("flash.c"))
        .args(flags.split(' '))
        .current_dir(built)
        .text();
    command!(
        repository("tests/cross/with-target"),
        TARGET,
        "cargo",
        "build",
        "--release",
        "--target",
        TARGET,
        "--target-dir",
        built
    )
    .current_dir(repository("tests/bench/flash"))
    .text();
    let ours = size(&built.join(TARGET).join("release/flash"));
    Rows {
        input: "firmware",
        scale: 1.0,
        unit: "B",
    }
    .add(
        "flash for ten events",
        ours,
        ("barectf", size(&built.join("flash"))),
        Some(1.0),
    );
}

const SERVER_EVENTS: u64 = 5_000_000;

/// The seconds that it takes to `write` the events of `tests/lttng/app.c`, as the structs of the module `schema`.
macro_rules! time_server {
    ($schema:ident, |$event:ident| $write:expr) => {{
        const PATHS: [&str; 4] = ["/", "/login", "/api/orders/1042", "/static/styles/main.css"];
        const SIZES: [u32; 8] = [512, 64, 4096, 1500, 9000, 20, 65536, 300];
        let mut rng = fastrand::Rng::with_seed(1);
        let write = |id| {
            let random = rng.u32(..) as usize;
            match random % 3 {
                0 => {
                    let $event = &$schema::AppRequest {
                        id,
                        path: PATHS[(random >> 8) & 3].into(),
                        status: 200,
                        ms: (random >> 20) as f64,
                    };
                    $write
                }
                1 => {
                    let load = (random >> 24) as i32;
                    let $event = &$schema::AppTick { id, load };
                    $write
                }
                _ => {
                    let sizes = SIZES[..(random >> 8) & 7].into();
                    let $event = &$schema::AppBatch { id, sizes };
                    $write
                }
            }
        };
        once(|| (0..SERVER_EVENTS).try_for_each(write).unwrap())
    }};
}

fn time_recording_writer(folder: &Path) -> f64 {
    let recording = Recording::<app::Schema>::create(folder.join("trace")).unwrap();
    let fields = app::PacketFields {
        stream_instance_id: 0,
        cpu_id: 0,
    };
    let mut writer = recording.writer::<app::Stream>(fields).unwrap();
    let context = &app::CommonContext {
        vtid: 7,
        procname: "app".into(),
    };
    time_server!(app, |event| writer.write_with(context, &(), event))
}

fn time_recording(folder: &Path, options: RecordingOptions<service::Schema>) -> f64 {
    let recording = options.create(folder.join("trace")).unwrap();
    time_server!(service, |event| recording.write(event))
}

/// One thread writes what `tests/lttng/app.c` does.
fn server() {
    let least = |time: &dyn Fn(&Path) -> f64| {
        let runs = [(); 3].map(|()| time(tempfile::tempdir().unwrap().path()));
        runs.into_iter().fold(f64::INFINITY, f64::min)
    };
    let theirs = least(&|folder| {
        lttng::record(folder, &format!("1 {SERVER_EVENTS}"), &[]) * 1e-9 * SERVER_EVENTS as f64
    });
    let add = |interface, time: &dyn Fn(&Path) -> f64| {
        let rows = Rows::per_event("server", SERVER_EVENTS as usize);
        rows.add(interface, least(time), ("LTTng-UST", theirs), Some(2.0));
    };
    add("`Recording::writer`", &time_recording_writer);
    add("`Recording::write`", &|folder| {
        time_recording(folder, Recording::options())
    });
    add("`Recording::write`, within 64 MiB", &|folder| {
        time_recording(folder, Recording::options().max_bytes(64 << 20))
    });
}
