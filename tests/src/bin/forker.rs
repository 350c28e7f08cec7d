//! `forker FOLDER [MAX_BYTES]`: records jobs in a parent and in the children that it forks.
//!
//! The parent writes the jobs 0 to 999. Meanwhile one child only exits, and two write 1,000 jobs each, from 1,000 and
//! from 2,000 on, with the writer that they inherit and with `Recording::write`.

#[cfg(unix)]
mod jobs {
    tsdl_macros::tsdl!("../examples/server/metadata", readers = false);
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args().nth(1).ok_or("no folder")?;
    let mut options = tsdl_trace::Recording::<jobs::Schema>::options();
    if let Some(max_bytes) = std::env::args().nth(2) {
        options = options.max_bytes(max_bytes.parse()?);
    }
    let recording = options.create(folder)?;
    let job = |job| jobs::JobStart {
        job,
        kind: (&[b'x'; 100]).into(),
    };
    let mut writer = recording.writer::<jobs::Stream>(jobs::PacketFields { tid: 1 })?;
    writer.write(&job(0))?;
    recording.write(&job(1))?;

    // The children start when the parent closes its end of this pipe.
    let (mut start_signal, parent_end) = std::io::pipe()?;
    for child in 0..3 {
        // SAFETY: this process has only one thread.
        if unsafe { libc::fork() } != 0 {
            continue;
        }
        drop(parent_end);
        std::io::copy(&mut start_signal, &mut std::io::sink())?;
        std::env::set_current_dir("/")?;
        if child > 0 {
            for number in 0..500 {
                writer.write(&job(1000 * child + 2 * number))?;
                recording.write(&job(1000 * child + 2 * number + 1))?;
            }
        }
        return Ok(());
    }
    for number in 2..50 {
        writer.write(&job(number))?;
    }
    drop(parent_end);
    for number in 50..1000 {
        writer.write(&job(number))?;
    }
    // SAFETY: `wait` accepts a null pointer for the status.
    while unsafe { libc::wait(std::ptr::null_mut()) } > 0 {}
    Ok(())
}

#[cfg(not(unix))]
fn main() {}
