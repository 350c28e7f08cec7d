//! Memory and time on a trace of 5 GB, and seeking in it.

use std::cell::Cell;
use std::fs::{self, File};
use std::path::Path;
use std::process::Stdio;

use tsdl_runtime::Io;
use tsdl_tests::process::Run;
use tsdl_tests::{command, repository};
use tsdl_trace::Trace;

use crate::inputs::app;
use crate::timing::{Rows, program, tsdl};

const EVENT_BYTES: u64 = 63;

fn write(folder: &Path, bytes: u64) {
    fs::write(folder.join("metadata"), app::METADATA).unwrap();
    for cpu_id in 0..2 {
        let now = Cell::new(0);
        let file = Io(File::create(folder.join(format!("channel_{cpu_id}"))).unwrap());
        let fields = app::PacketFields {
            stream_instance_id: cpu_id.into(),
            cpu_id,
        };
        let mut writer = app::Writer::new(vec![0; 1 << 20], || now.get(), file, fields);
        for id in 0..bytes / EVENT_BYTES / 2 {
            now.set(now.get() + fastrand::u64(1..200));
            let request = app::AppRequest {
                id,
                path: "/api/orders/1042/".into(),
                status: 200,
                ms: 1.5,
            };
            writer
                .write_with(
                    &app::CommonContext {
                        vtid: 7,
                        procname: "app".into(),
                    },
                    &(),
                    &request,
                )
                .unwrap();
        }
        writer.finish().unwrap();
    }
}

pub fn run() {
    let [tenth, whole] = [500_000_000, 5_000_000_000].map(|bytes| {
        let folder = tempfile::tempdir_in(repository("target")).unwrap();
        write(folder.path(), bytes);
        folder
    });
    let rows = Rows::in_milliseconds("5 GB");
    for action in ["stats", "print"] {
        let [tenth_seconds, seconds] =
            [&tenth, &whole].map(|trace| program(command!(tsdl(), action, trace.path())));
        rows.add(
            &format!("`tsdl {action}`"),
            seconds,
            ("10 times a tenth of it", 10.0 * tenth_seconds),
            None,
        );
        let peak = command!("time", "-f", "%M", tsdl(), action, whole.path())
            .stdout(Stdio::null())
            .outcome()
            .err;
        let memory = Rows {
            scale: 1.0 / 1024.0,
            unit: "MiB",
            ..rows
        };
        memory.add(
            &format!("`tsdl {action}`, peak memory"),
            peak.trim().parse().unwrap(),
            ("the limit", 65536.0),
            Some(1.0),
        );
    }
    let last = Trace::open(&tenth)
        .unwrap()
        .events()
        .last()
        .unwrap()
        .unwrap()
        .time()
        .unwrap();
    let begin = format!("--begin={:.6}", last as f64 / 1e9 - 0.001);
    let all = (
        "all of it",
        program(command!(tsdl(), "stats", tenth.path())),
    );
    Rows::in_milliseconds("500 MB").add(
        "`--begin` near the end",
        program(command!(tsdl(), "stats", tenth.path(), begin)),
        all,
        Some(10.0),
    );
}
