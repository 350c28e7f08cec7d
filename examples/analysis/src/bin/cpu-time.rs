//! Prints the CPU time of each thread in any LTTng kernel recording, busiest first.

use std::collections::HashMap;
use std::io::Write;

mod kernel {
    tsdl_macros::tsdl!("kernel.tsdl", writers = false);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args().nth(1).ok_or("usage: cpu-time FOLDER")?;
    let trace = tsdl_trace::Trace::options()
        .events(["sched_switch"])
        .open(folder)?;
    let (mut last_switch, mut threads) = (HashMap::new(), HashMap::new());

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
        // Thread 0 is each CPU's idle task.
        if let Some(start) = last_switch
            .insert(cpu, time)
            .filter(|_| switch.prev_tid != 0)
        {
            threads
                .entry(switch.prev_tid)
                .or_insert_with(|| (0, switch.prev_comm.to_string()))
                .0 += time - start;
        }
    }

    let (mut threads, mut out) = (Vec::from_iter(threads), std::io::stdout().lock());
    threads.sort_by_key(|&(tid, (nanoseconds, _))| (-nanoseconds, tid));
    for (tid, (nanoseconds, name)) in threads {
        writeln!(out, "{nanoseconds:>14} ns {tid:>7} {}", name.escape_debug())?;
    }
    Ok(())
}
