//! Four threads trace their work to one recording. Look at it with `tsdl print FOLDER`.

use std::error::Error;
use std::thread;

use tsdl_trace::Recording;

mod jobs {
    tsdl_macros::tsdl!("metadata", readers = false);
}

type Failure = Box<dyn Error + Send + Sync>;

const THREADS: u64 = 4;

fn work(recording: &Recording<jobs::Schema>, first_job: u64) -> Result<(), Failure> {
    for job in (first_job..=1000).step_by(THREADS as usize) {
        recording.write(&jobs::JobStart {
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
        recording.write(&jobs::JobEnd { job, steps })?;
    }
    Ok(())
}

fn main() -> Result<(), Failure> {
    let recording = &Recording::create(
        std::env::args()
            .nth(1)
            .ok_or("usage: example-server FOLDER")?,
    )?;
    thread::scope(|scope| {
        let workers =
            Vec::from_iter((1..=THREADS).map(|job| scope.spawn(move || work(recording, job))));
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().map_err(|_| "a worker panicked")?)
    })?;
    println!("{}", recording.path().display());
    Ok(())
}
