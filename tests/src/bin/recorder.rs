//! `recorder FOLDER [MAX_BYTES]`: records numbered events until it is killed or a write fails.
//!
//! After each write that returned, it prints the event's number.

use std::error::Error;
use std::io::Write;

mod jobs {
    tsdl_macros::tsdl!("../examples/server/metadata", readers = false);
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args().nth(1).ok_or("no folder")?;
    let mut options = tsdl_trace::Recording::<jobs::Schema>::options();
    if let Some(max_bytes) = std::env::args().nth(2) {
        options = options.max_bytes(max_bytes.parse()?);
    }
    let recording = options.create(folder)?;
    let mut writer = recording.writer::<jobs::Stream>(jobs::PacketFields { tid: 1 })?;
    let padding = [b'x'; 6000];
    let mut out = std::io::stdout().lock();
    for job in 0.. {
        let len = if job % 64 == 63 {
            padding.len()
        } else {
            job as usize % 300
        };
        writer
            .write(&jobs::JobStart {
                job,
                kind: padding[..len].into(),
            })
            .map_err(|error| error.to_string())?;
        if job % 7 == 0 {
            writer.flush()?;
        }
        writeln!(out, "{job}")?;
    }
    Ok(())
}
