//! Two cores count at different rates, from different starts. Sync points put their events in one order.

use std::cell::Cell;
use std::error::Error;

use tsdl_trace::{Input, Trace};

mod board {
    tsdl_macros::tsdl!("metadata");
}

/// The stream of a core that counts from `start` at `megahertz`, and takes each of `steps` at a microsecond.
fn core(start: u64, megahertz: u64, steps: &[(u64, &str)]) -> Result<Vec<u8>, Box<dyn Error>> {
    let wall = Cell::new(0);
    let mut bytes = Vec::new();
    let counter = || start + wall.get() * megahertz;
    let mut writer = board::Writer::new([0; 256], counter, &mut bytes, ());

    writer.write(&board::Speed {
        hertz: megahertz * 1_000_000,
    })?;
    writer.write(&board::Sync {
        wall: wall.get(),
        counter: counter(),
    })?;
    for &(microsecond, what) in steps {
        wall.set(microsecond);
        writer.write(&board::Step { what: what.into() })?;
    }
    wall.set(1000);
    writer.write(&board::Sync {
        wall: wall.get(),
        counter: counter(),
    })?;
    writer.finish()?;
    Ok(bytes)
}

fn main() -> Result<(), Box<dyn Error>> {
    let streams = vec![
        (
            "big".to_owned(),
            core(9_000_000, 400, &[(100, "send"), (700, "get the answer")])?,
        ),
        (
            "little".to_owned(),
            core(12, 48, &[(250, "receive"), (600, "answer")])?,
        ),
    ];
    let trace = Trace::options().open_all([Input::Memory(
        "board".to_owned(),
        board::METADATA.into(),
        streams,
    )])?;

    for event in trace.typed::<board::Schema>()? {
        let event = event?;
        if let (board::Payload::Step(step), Some(time), Some(cycles)) =
            (event.payload(), event.time(), event.cycles())
        {
            println!(
                "{time:>7} ns: {} at cycle {cycles}: {}",
                event.stream().name(),
                step.what
            );
        }
    }
    Ok(())
}
