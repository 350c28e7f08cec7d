//! Which track stands for which thread, process, CPU or counter.
//!
//! Threads and processes are described at the end of the file, when all is known of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use tsdl_analysis::spans::Lane;
use tsdl_analysis::threads::{CpuIndex, HostIndex, ThreadIndex, Threads};
use tsdl_trace::Thread;

use super::output::{Output, Track, packet};
use super::schema::{process_descriptor, thread_descriptor, trace_packet, track_descriptor};
use super::wire::Fields;
use crate::dense_map::DenseMap;
use crate::labels::Labels;

/// Ids from here on are made up, for threads whose own do not fit Perfetto's 31 bits.
const FIRST_MADE_UP_ID: i64 = 0x7000_0000;

/// The id that Perfetto gives the idle thread of every CPU.
pub const IDLE: i64 = 0;

/// The id of `thread` in the timeline.
pub fn thread_id(thread: &Thread) -> i64 {
    match (thread.pid, thread.tid) {
        (Some(IDLE), Some(IDLE)) => IDLE,
        (_, Some(tid @ 1..FIRST_MADE_UP_ID)) => tid,
        _ => FIRST_MADE_UP_ID + thread.index as i64,
    }
}

/// Whether `pid` can be that of a process in the timeline.
fn is_process_id(pid: i64) -> bool {
    (1..FIRST_MADE_UP_ID).contains(&pid)
}

/// What tells a track apart that has only a name.
#[derive(PartialEq, Eq, Hash)]
struct Label {
    host: HostIndex,
    parent: Option<Track>,
    name: String,
    is_counter: bool,
}

struct Process {
    track: Track,
    name: Option<Arc<str>>,
}

#[derive(Default)]
pub struct Tracks {
    count: u64,
    /// By the index of the thread.
    threads: DenseMap<(ThreadIndex, Track)>,
    /// The tracks of the lanes that are no threads.
    cpus: HashMap<Lane, Track>,
    processes: BTreeMap<(HostIndex, i64), Process>,
    labelled: HashMap<Label, Track>,
}

impl Tracks {
    #[inline]
    pub fn of_lane(&mut self, lane: Lane, threads: &Threads, output: &mut Output) -> Track {
        match lane {
            Lane::Thread(thread) => self.of_thread(thread, threads),
            Lane::Cpu(cpu) => self.of_cpu(lane, cpu, "", threads, output),
            Lane::Interrupts(cpu) => self.of_cpu(lane, cpu, " interrupts", threads, output),
        }
    }

    #[inline]
    pub fn of_thread(&mut self, thread: ThreadIndex, threads: &Threads) -> Track {
        let new_track = || (thread, next_track(&mut self.count, threads.host_of(thread)));
        let (_, track) = *self.threads.get(thread.0, new_track);
        track
    }

    /// The track of a process, unless `pid` can be that of none.
    pub fn of_process(&mut self, host: HostIndex, pid: Option<i64>) -> Option<Track> {
        Some(
            self.process(host, pid.filter(|&pid| is_process_id(pid))?)
                .track,
        )
    }

    /// The track called `name` that belongs to no thread.
    pub fn named(&mut self, host: HostIndex, name: String, output: &mut Output) -> Track {
        let label = Label {
            host,
            parent: None,
            name,
            is_counter: false,
        };
        self.labelled(label, output)
    }

    /// The track of the counter called `name`.
    pub fn counter(
        &mut self,
        host: HostIndex,
        parent: Option<Track>,
        name: String,
        output: &mut Output,
    ) -> Track {
        let label = Label {
            host,
            parent,
            name,
            is_counter: true,
        };
        self.labelled(label, output)
    }

    /// A new track below `parent`. Perfetto shows those of one name together.
    pub fn add_child(&mut self, parent: Track, name: &str, output: &mut Output) -> Track {
        let track = next_track(&mut self.count, parent.host);
        describe(track, output, |fields| {
            write_label(fields, Some(parent), name)
        });
        track
    }

    /// Describes the tracks of all threads and processes.
    pub fn finish(&mut self, threads: &Threads, output: &mut Output) {
        for (index, track) in std::mem::take(&mut self.threads).into_values() {
            self.describe_thread(threads.thread(index), track, output);
        }
        for (&(_, pid), process) in &self.processes {
            describe(process.track, output, |fields| {
                fields.message(track_descriptor::PROCESS, |fields| {
                    fields.signed(process_descriptor::PID, pid);
                    if let Some(name) = &process.name {
                        fields.text(process_descriptor::NAME, name);
                    }
                });
            });
        }
    }

    fn describe_thread(&mut self, thread: &Thread, track: Track, output: &mut Output) {
        let tid = thread_id(thread);
        let Some(own_tid) = thread.tid.filter(|_| tid != IDLE) else {
            let parent = self.of_process(track.host, thread.pid);
            let name = thread.name.as_deref().unwrap_or("events");
            return describe(track, output, |fields| write_label(fields, parent, name));
        };
        let name = match &thread.name {
            name if tid == own_tid => name.clone(),
            name => Some(format!("{} {own_tid:#x}", name.as_deref().unwrap_or("thread")).into()),
        };
        // Perfetto needs a process for each thread. One whose process is not known is shown by itself.
        let pid = thread.pid.filter(|&pid| is_process_id(pid)).unwrap_or(tid);
        let process = self.process(track.host, pid);
        if name.is_some() && (pid == tid || process.name.is_none()) {
            process.name.clone_from(&name);
        }
        describe(track, output, |fields| {
            fields.message(track_descriptor::THREAD, |fields| {
                fields.signed(thread_descriptor::PID, pid);
                fields.signed(thread_descriptor::TID, tid);
                if let Some(name) = &name {
                    fields.text(thread_descriptor::NAME, name);
                }
            });
        });
    }

    fn process(&mut self, host: HostIndex, pid: i64) -> &mut Process {
        self.processes
            .entry((host, pid))
            .or_insert_with(|| Process {
                track: next_track(&mut self.count, host),
                name: None,
            })
    }

    fn of_cpu(
        &mut self,
        lane: Lane,
        cpu: CpuIndex,
        suffix: &str,
        threads: &Threads,
        output: &mut Output,
    ) -> Track {
        *self.cpus.entry(lane).or_insert_with(|| {
            let cpu = threads.cpu(cpu);
            let name = match cpu.number {
                Some(number) => format!("CPU {number}{suffix}"),
                None => format!("{}{suffix}", Labels::stream(&cpu.stream)),
            };
            let track = next_track(&mut self.count, cpu.host);
            describe(track, output, |fields| write_label(fields, None, &name));
            track
        })
    }

    fn labelled(&mut self, label: Label, output: &mut Output) -> Track {
        *self.labelled.entry(label).or_insert_with_key(|label| {
            let track = next_track(&mut self.count, label.host);
            describe(track, output, |fields| {
                write_label(fields, label.parent, &label.name);
                if label.is_counter {
                    fields.message(track_descriptor::COUNTER, |_| {});
                }
            });
            track
        })
    }
}

fn next_track(count: &mut u64, host: HostIndex) -> Track {
    *count += 1;
    Track { host, uuid: *count }
}

fn describe(track: Track, output: &mut Output, fill: impl FnOnce(&mut Fields)) {
    output.start_host(track.host);
    packet(&mut output.packets, track.host, |packet| {
        packet.message(trace_packet::TRACK_DESCRIPTOR, |fields| {
            fields.unsigned(track_descriptor::UUID, track.uuid);
            fill(fields);
        });
    });
}

fn write_label(fields: &mut Fields, parent: Option<Track>, name: &str) {
    fields.text(track_descriptor::NAME, name);
    if let Some(parent) = parent {
        fields.unsigned(track_descriptor::PARENT_UUID, parent.uuid);
    }
}
