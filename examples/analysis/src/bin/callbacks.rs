//! Prints how long each callback took in a ROS 2 recording.

use std::collections::HashMap;
use std::io::Write;

mod ros2 {
    tsdl_macros::tsdl!("ros2.tsdl", writers = false);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args().nth(1).ok_or("usage: callbacks FOLDER")?;
    // When each running callback started, by its thread and its address.
    let mut running = HashMap::new();
    let mut out = std::io::stdout().lock();

    writeln!(out, "vtid,callback,start_ns,duration_ns")?;
    for event in tsdl_trace::Trace::open(folder)?.typed::<ros2::Schema>()? {
        let event = event?;
        let thread = || {
            event
                .common_context()
                .map(|context| context.vtid)
                .ok_or("record with the `vtid` context")
        };
        let time = event.time().ok_or("the recording has no clock")?;
        match event.payload() {
            ros2::Payload::Ros2CallbackStart(start) => {
                running.insert((thread()?, start.callback), time);
            }
            ros2::Payload::Ros2CallbackEnd(end) => {
                if let Some(start) = running.remove(&(thread()?, end.callback)) {
                    writeln!(
                        out,
                        "{},{},{start},{}",
                        thread()?,
                        end.callback,
                        time - start
                    )?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}
