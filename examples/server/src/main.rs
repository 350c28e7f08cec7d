//! Four threads trace their work, each to a stream file of its own. Look at it with `tsdl print FOLDER`.

use std::error::Error;
use std::thread;

use tsdl_trace::Recording;

mod jobs {
    tsdl_macros::tsdl!("metadata", readers = false);
}

type Failure = Box<dyn Error + Send + Sync>;

const THREADS: u32 = 4;

fn work(recording: &Recording<jobs::Schema>, tid: u32) -> Result<(), Failure> {
    let mut writer = recording.writer::<jobs::Stream>(jobs::PacketFields { tid })?;
    for job in (u64::from(tid)..=1000).step_by(THREADS as usize) {
        writer.write(&jobs::JobStart {
            job,
            kind: "collatz".into(),
        })?;
        let next = |&number: &u64| {
            (number > 1).then(|| {
                if number % 2 == 0 {
                    number / 2
                } else {
                    3 * number + 1
                }
            })
        };
        let steps = std::iter::successors(Some(job), next).count() as u32;
        writer.write(&jobs::JobEnd { job, steps })?;
    }
    Ok(writer.finish()?)
}

fn main() -> Result<(), Failure> {
    let recording = &Recording::create(
        std::env::args()
            .nth(1)
            .ok_or("usage: example-server FOLDER")?,
    )?;
    thread::scope(|scope| {
        let workers =
            Vec::from_iter((1..=THREADS).map(|tid| scope.spawn(move || work(recording, tid))));
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().map_err(|_| "a worker panicked")?)
    })?;
    println!("{}", recording.path().display());
    Ok(())
}
