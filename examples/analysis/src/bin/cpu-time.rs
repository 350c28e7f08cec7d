//! Prints the CPU time of each thread in any LTTng kernel recording, busiest first.

use std::collections::HashMap;
use std::io::Write;

mod kernel {
    tsdl_macros::tsdl!("kernel.tsdl", writers = false);
}

struct Thread {
    name: String,
    nanoseconds: i128,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args().nth(1).ok_or("usage: cpu-time FOLDER")?;
    let trace = tsdl_trace::Trace::options()
        .events(["sched_switch"])
        .open(folder)?;
    let mut last_switch_by_cpu = HashMap::new();
    let mut threads = HashMap::new();

    for event in trace.typed::<kernel::Schema>()? {
        let event = event?;
        let (kernel::Payload::SchedSwitch(switch), Some(time)) = (event.payload(), event.time())
        else {
            continue;
        };
        let cpu = event
            .packet()
            .context()
            .get("cpu_id")
            .and_then(|cpu| cpu.as_u64());
        let last_switch = last_switch_by_cpu.insert(cpu, time);
        // Thread 0 is each CPU's idle task.
        if let Some(start) = last_switch
            && switch.prev_tid != 0
        {
            let thread = threads.entry(switch.prev_tid).or_insert_with(|| Thread {
                name: switch.prev_comm.to_string(),
                nanoseconds: 0,
            });
            thread.nanoseconds += time - start;
        }
    }

    let mut threads = Vec::from_iter(threads);
    threads.sort_by_key(|(tid, thread)| (-thread.nanoseconds, *tid));
    let mut out = std::io::stdout().lock();
    for (tid, Thread { name, nanoseconds }) in threads {
        writeln!(out, "{nanoseconds:>14} ns {tid:>7} {}", name.escape_debug())?;
    }
    Ok(())
}
