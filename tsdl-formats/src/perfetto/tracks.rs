//! Which track of the timeline stands for which thread, CPU or stream.

use foldhash::HashMap;
use tsdl_trace::{Event, Stream};

use super::plan::Plan;
use super::shown_text;
use super::timeline::{CPUS, TRACKS, Timeline, Track};
use crate::dense_map::DenseMap;
use crate::labels::Labels;

/// A thread's id is below this if it comes from the operating system. Any other is an address.
const SYSTEM_ID_END: i64 = 0x7000_0000;

/// The thread id of every CPU's idle task.
pub const IDLE: i64 = 0;

/// The thread that the scheduler last gave a CPU.
pub struct Running {
    pub thread: i64,
    pub name: String,
}

#[derive(Default)]
pub struct Tracks {
    has_several_traces: bool,
    /// The track of each thread, in the process that it was first seen in.
    threads: HashMap<i64, Track>,
    streams: DenseMap<Track>,
    /// For each CPU, the track of the tasks that run on it.
    cpu_tasks: HashMap<i64, Track>,
    /// For each CPU, the track of its events that belong to no thread.
    cpu_events: HashMap<i64, Track>,
    /// By CPU.
    pub running: HashMap<i64, Running>,
}

impl Tracks {
    pub fn new(has_several_traces: bool) -> Self {
        Self {
            has_several_traces,
            ..Self::default()
        }
    }

    /// The track of the event's thread if that is known, and else that of its CPU or its stream.
    pub fn of_event(&mut self, event: &Event, plan: &Plan, timeline: &mut Timeline) -> Track {
        if plan.is_cpel {
            let name = shown_text(event.common_context().get("track"));
            return timeline.named_track(TRACKS, name);
        }
        if let Some(thread) = plan.thread.number(event)
            && thread != IDLE
        {
            return self.of_thread(thread, None, event, plan, timeline);
        }
        let Some(cpu) = plan.cpu.number(event) else {
            return self.of_stream(event.stream(), timeline);
        };
        if !plan.thread.exists()
            && let Some(running) = self.running.get(&cpu)
            && running.thread != IDLE
        {
            return self.of_thread(running.thread, Some(cpu), event, plan, timeline);
        }
        *self
            .cpu_events
            .entry(cpu)
            .or_insert_with(|| timeline.named_track(CPUS, format!("CPU {cpu} events")))
    }

    /// The track of the thread that has caused `event`. If only the scheduler tells that, the thread `runs_on` a CPU.
    #[inline]
    fn of_thread(
        &mut self,
        thread: i64,
        runs_on: Option<i64>,
        event: &Event,
        plan: &Plan,
        timeline: &mut Timeline,
    ) -> Track {
        let entry = self.threads.entry(thread);
        if !(1..SYSTEM_ID_END).contains(&thread) {
            return *entry
                .or_insert_with(|| timeline.named_track(TRACKS, format!("thread {thread:#x}")));
        }
        let track = *entry.or_insert_with(|| {
            let process = plan.process.number(event).filter(|&process| process > 0);
            timeline.thread_track(process.unwrap_or(thread), thread)
        });
        let scheduled_name = || Some(self.running.get(&runs_on?)?.name.as_bytes());
        if let Some(name) = plan.task.text(event).or_else(scheduled_name) {
            timeline.rename(track, name);
        }
        track
    }

    /// The track of the tasks that run on `cpu`.
    pub fn of_cpu(&mut self, cpu: i64, timeline: &mut Timeline) -> Track {
        *self
            .cpu_tasks
            .entry(cpu)
            .or_insert_with(|| timeline.named_track(CPUS, format!("CPU {cpu}")))
    }

    pub fn of_stream(&mut self, stream: &Stream, timeline: &mut Timeline) -> Track {
        *self.streams.get(stream.index(), || {
            let mut name = Labels::stream(stream).to_owned();
            if self.has_several_traces {
                name = format!("trace {}: {name}", stream.trace().index());
            }
            timeline.named_track(TRACKS, name)
        })
    }
}
