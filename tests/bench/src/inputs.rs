//! The traces that are timed. Each is made once, and kept in `target/bench`.

use std::cell::Cell;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tsdl_runtime::Io;
use tsdl_tests::lttng::{self, Release};
use tsdl_tests::repository;

/// The metadata of every recording of `tests/lttng/app.c`, but for its UUID.
pub mod app {
    tsdl_macros::tsdl!("../../examples/recording");
}

pub mod packed {
    tsdl_macros::tsdl!("packed.tsdl");
}

pub const LARGE_EVENTS: usize = 10_000_000;

/// The folder called `name`, which `make` fills if it is not there yet.
pub fn kept(name: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let parent = repository("target/bench");
    if !parent.join(name).exists() {
        fs::create_dir_all(&parent).unwrap();
        let folder = tempfile::tempdir_in(&parent).unwrap();
        make(folder.path());
        fs::rename(folder.keep(), parent.join(name)).unwrap();
    }
    parent.join(name)
}

/// An LTTng-UST recording on two CPUs.
pub fn large() -> PathBuf {
    kept("large", |folder| {
        _ = lttng::record(folder, &format!("2 {}", LARGE_EVENTS / 2), &[])
    })
}

pub const TWIN_EVENTS: usize = 4_000_000;

/// A recording by LTTng 2.16 on two CPUs, in CTF 2 unless the `settings` say otherwise.
pub fn twin(name: &str, settings: &[(&str, &str)]) -> PathBuf {
    kept(name, |folder| {
        _ = Release::New.record(folder, &format!("2 {}", TWIN_EVENTS / 2), settings)
    })
}

/// Two million events of big-endian bit fields, in so many `streams`.
pub fn packed(streams: u64) -> PathBuf {
    kept(&format!("packed-{streams}"), |folder| {
        fs::write(folder.join("metadata"), packed::METADATA).unwrap();
        for stream in 0..streams {
            let mut rng = fastrand::Rng::with_seed(stream);
            let now = Cell::new(0);
            let file = Io(File::create(folder.join(format!("stream_{stream}"))).unwrap());
            let mut writer = packed::Writer::new(vec![0; 1 << 16], || now.get(), file, ());
            for _ in 0..2_000_000 / streams {
                now.set(now.get() + rng.u64(1..2000));
                match rng.bool() {
                    true => writer.write(&packed::Sample {
                        channel: rng.u8(..8),
                        value: rng.i16(-2048..2048),
                        gain: rng.u32(..1 << 19),
                    }),
                    false => writer.write(&packed::Switch {
                        from: rng.u8(..64),
                        to: rng.u8(..64),
                        is_forced: rng.u8(..2),
                    }),
                }
                .unwrap();
            }
            writer.finish().unwrap();
        }
    })
}
