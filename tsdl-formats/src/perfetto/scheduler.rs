//! Switches and wakeups as the kernel's own events, from which Perfetto draws the CPUs and the states of threads.

use foldhash::{HashMap, HashSet};
use tsdl_analysis::threads::{Action, CpuIndex, HostIndex, Step, ThreadIndex, Threads};
use tsdl_analysis::{Member, PAYLOAD};
use tsdl_trace::{Class, Event, Thread};

use super::output::{Output, packet};
use super::schema::{ftrace_event, ftrace_event_bundle, sched_switch, sched_waking, trace_packet};
use super::tracks::{IDLE, thread_id};
use super::wire::Fields;
use crate::dense_map::DenseMap;

/// How many bytes of one CPU's events make a packet.
const BUNDLE_BYTES: usize = 1 << 14;

/// Perfetto refuses CPUs with numbers from here on.
const MAX_CPUS: i64 = 4096;

/// What LTTng takes off the kernel's priorities.
const LTTNG_PRIORITY_OFFSET: i64 = 100;

/// The state in which a thread leaves a CPU, with the bits of Linux 4.4. Perfetto assumes those unless it is told others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Runnable = 0,
    Sleeping = 1,
    Uninterruptible = 2,
    Stopped = 4,
    Traced = 8,
    Dead = 16,
    Zombie = 32,
    Idle = 1026,
    Preempted = 2048,
}

impl State {
    /// The state that any version of Linux means by `bits`.
    fn from_bits(bits: i64, has_exited: bool) -> Self {
        match (bits & 0xff, bits) {
            (_, 0) => Self::Runnable,
            // The bit for preemption lies above those of all states, wherever they end.
            (0, _) => Self::Preempted,
            (128, _) | (_, 1026) => Self::Idle,
            (low, _) if low & 2 != 0 => Self::Uninterruptible,
            (low, _) if low & 4 != 0 => Self::Stopped,
            (low, _) if low & 8 != 0 => Self::Traced,
            (16, _) => Self::Dead,
            (32, _) => Self::Zombie,
            // This bit means a dead thread before Linux 4.14, and a parked one since.
            (64, _) if has_exited => Self::Dead,
            _ => Self::Sleeping,
        }
    }

    fn from_letters(letters: &[u8]) -> Self {
        match letters {
            [b'R', b'+', ..] => Self::Preempted,
            [b'R', ..] => Self::Runnable,
            [b'D', ..] => Self::Uninterruptible,
            [b'T', ..] => Self::Stopped,
            [b't', ..] => Self::Traced,
            [b'X' | b'x', ..] => Self::Dead,
            [b'Z', ..] => Self::Zombie,
            [b'I', ..] => Self::Idle,
            _ => Self::Sleeping,
        }
    }
}

/// The fields of a switch or a wakeup that say more than which threads it is about.
pub struct SchedulerFields {
    state: Member,
    priority: Member,
    target_cpu: Member,
    priority_offset: i64,
}

impl SchedulerFields {
    pub fn of(class: Class) -> Self {
        let is_of_lttng = Member::integer(class, PAYLOAD, &["next_tid", "tid"]).exists();
        Self {
            state: Member::any(class, PAYLOAD, &["prev_state"]),
            priority: Member::integer(class, PAYLOAD, &["next_prio", "prio"]),
            target_cpu: Member::integer(class, PAYLOAD, &["target_cpu"]),
            priority_offset: if is_of_lttng {
                LTTNG_PRIORITY_OFFSET
            } else {
                0
            },
        }
    }

    fn state(&self, event: &Event, has_exited: bool) -> State {
        match self.state.number(event) {
            Some(bits) => State::from_bits(bits, has_exited),
            None => State::from_letters(self.state.bytes(event).unwrap_or_default()),
        }
    }

    fn priority(&self, event: &Event) -> Option<i64> {
        // Old versions of LTTng take nothing off in wakeups.
        Some(match self.priority.number(event)? {
            priority @ ..LTTNG_PRIORITY_OFFSET => priority + self.priority_offset,
            priority => priority,
        })
    }
}

/// One CPU of the timeline.
struct Cpu {
    index: CpuIndex,
    host: HostIndex,
    number: i64,
    /// The events that are not yet in a packet.
    events: Fields,
    has_switched: bool,
    /// The thread that the timeline shows on the CPU.
    shown: Option<ThreadIndex>,
    /// The last time at which that thread is known to have had the CPU.
    last_seen: u64,
}

/// A CPU goes from the thread that is shown on it, or else from `previous`, to `next`.
struct Switch {
    time: u64,
    previous: Option<ThreadIndex>,
    state: State,
    next: Option<ThreadIndex>,
    priority: Option<i64>,
}

#[derive(Default)]
pub struct Scheduler {
    /// By the index of the CPU.
    cpus: DenseMap<Cpu>,
    cpu_count: usize,
    /// How many numbers have been made up for the CPUs of each host.
    made_up_numbers: HashMap<HostIndex, i64>,
    /// The threads that have been woken, and have not run since.
    woken: HashSet<ThreadIndex>,
    /// The threads that have exited, and are still to leave their CPUs.
    exited: HashSet<ThreadIndex>,
}

impl Scheduler {
    /// Notes an event, whether or not it is drawn.
    #[inline]
    pub fn observe(&mut self, step: &Step, time: u64) {
        if let Some(cpu) = self.cpus.slot(step.cpu.0)
            && cpu.shown == step.thread
        {
            cpu.last_seen = time;
        }
        if let Some(Action::Exit(thread)) = step.action {
            self.exited.insert(thread);
        }
    }

    /// Draws the event of `step` if it is a switch or a thread's first wakeup, and says whether it is.
    pub fn draw(
        &mut self,
        event: &Event,
        step: &Step,
        time: u64,
        fields: &SchedulerFields,
        threads: &Threads,
    ) -> bool {
        match step.action {
            Some(Action::Switch { previous, next, .. }) => {
                let has_exited = previous.is_some_and(|previous| self.exited.remove(&previous));
                for thread in previous.iter().chain(&next) {
                    self.woken.remove(thread);
                }
                let cpu = self.cpu(step.cpu, threads);
                if cpu.shown != previous {
                    cpu.lose_track(threads);
                }
                let switch = Switch {
                    time,
                    previous,
                    state: fields.state(event, has_exited),
                    next,
                    priority: fields.priority(event),
                };
                cpu.switch(&switch, threads);
                true
            }
            Some(Action::Wake(thread)) => {
                let is_first = self.woken.insert(thread);
                if is_first {
                    let waker = step.thread.map(|waker| &**threads.thread(waker));
                    let cpu = self.cpu(step.cpu, threads);
                    cpu.wake(time, waker, threads.thread(thread), event, fields);
                }
                is_first
            }
            _ => false,
        }
    }

    /// Ends the slices of the threads that may have lost their CPUs unseen. At the end of a clock, that is `all`.
    pub fn lose_track(&mut self, all: bool, threads: &Threads) {
        self.woken.clear();
        for index in 0..self.cpu_count {
            if let Some(cpu) = self.cpus.slot(index)
                && (all || threads.cpu(cpu.index).current().is_none())
            {
                cpu.lose_track(threads);
            }
        }
    }

    /// Puts the events of `cpu` in a packet, if they are many.
    pub fn write_if_full(&mut self, cpu: CpuIndex, output: &mut Output) {
        if let Some(cpu) = self.cpus.slot(cpu.0)
            && cpu.events.len() >= BUNDLE_BYTES
        {
            cpu.write(output);
        }
    }

    pub fn finish(&mut self, output: &mut Output) {
        for mut cpu in std::mem::take(&mut self.cpus).into_values() {
            cpu.write(output);
        }
    }

    fn cpu(&mut self, index: CpuIndex, threads: &Threads) -> &mut Cpu {
        self.cpu_count = self.cpu_count.max(index.0 + 1);
        self.cpus.get(index.0, || {
            let cpu = threads.cpu(index);
            let number = cpu.number.filter(|number| (0..MAX_CPUS).contains(number));
            let make_up_number = || {
                let count = self.made_up_numbers.entry(cpu.host).or_default();
                *count += 1;
                *count - 1
            };
            Cpu {
                index,
                host: cpu.host,
                number: number.unwrap_or_else(make_up_number),
                events: Fields::default(),
                has_switched: false,
                shown: None,
                last_seen: 0,
            }
        })
    }
}

impl Cpu {
    /// Ends the slice of the thread that is shown, where it was last seen. Perfetto draws nothing for an idle CPU.
    fn lose_track(&mut self, threads: &Threads) {
        if self
            .shown
            .is_some_and(|shown| thread_id(threads.thread(shown)) != IDLE)
        {
            let switch = Switch {
                time: self.last_seen,
                previous: self.shown,
                state: State::Sleeping,
                next: None,
                priority: None,
            };
            self.switch(&switch, threads);
        }
    }

    fn switch(&mut self, switch: &Switch, threads: &Threads) {
        // Perfetto takes it for an error if a thread leaves a CPU that it did not get.
        let previous = if self.has_switched {
            self.shown
        } else {
            switch.previous
        };
        let previous = previous.map(|thread| &**threads.thread(thread));
        let next = switch.next.map(|thread| &**threads.thread(thread));
        self.event(
            switch.time,
            previous,
            ftrace_event::SCHED_SWITCH,
            |fields| {
                write_thread(
                    fields,
                    previous,
                    sched_switch::PREV_PID,
                    sched_switch::PREV_COMM,
                );
                fields.signed(sched_switch::PREV_STATE, switch.state as i64);
                write_thread(
                    fields,
                    next,
                    sched_switch::NEXT_PID,
                    sched_switch::NEXT_COMM,
                );
                if let Some(priority) = switch.priority {
                    fields.signed(sched_switch::NEXT_PRIO, priority);
                }
            },
        );
        self.has_switched = true;
        self.shown = switch.next;
        self.last_seen = switch.time;
    }

    fn wake(
        &mut self,
        time: u64,
        waker: Option<&Thread>,
        woken: &Thread,
        event: &Event,
        fields: &SchedulerFields,
    ) {
        self.event(time, waker, ftrace_event::SCHED_WAKING, |out| {
            write_thread(out, Some(woken), sched_waking::PID, sched_waking::COMM);
            if let Some(priority) = fields.priority(event) {
                out.signed(sched_waking::PRIO, priority);
            }
            if let Some(cpu) = fields.target_cpu.number(event) {
                out.signed(sched_waking::TARGET_CPU, cpu);
            }
        });
    }

    /// Adds an event of `thread`, whose `kind` is the number of the field that `fill` writes.
    fn event(
        &mut self,
        time: u64,
        thread: Option<&Thread>,
        kind: u32,
        fill: impl FnOnce(&mut Fields),
    ) {
        self.events.message(ftrace_event_bundle::EVENT, |event| {
            event.unsigned(ftrace_event::TIMESTAMP, time);
            event.signed(ftrace_event::PID, thread.map_or(IDLE, thread_id));
            event.message(kind, fill);
        });
    }

    fn write(&mut self, output: &mut Output) {
        packet(&mut output.packets, self.host, |packet| {
            packet.message(trace_packet::FTRACE_EVENTS, |bundle| {
                bundle.signed(ftrace_event_bundle::CPU, self.number);
                bundle.append(&self.events);
            });
        });
        self.events.clear();
    }
}

/// Writes the id and the name of `thread` in the fields with these numbers. No thread is the idle one.
fn write_thread(fields: &mut Fields, thread: Option<&Thread>, id_field: u32, name_field: u32) {
    fields.signed(id_field, thread.map_or(IDLE, thread_id));
    if let Some(name) = thread.and_then(|thread| thread.name.as_ref()) {
        fields.text(name_field, name);
    }
}

#[cfg(test)]
mod tests {
    use super::State;

    #[test]
    fn states_mean_the_same_in_old_and_new_kernels() {
        let cases = [
            (256, State::Preempted),
            (2048, State::Preempted),
            (130, State::Uninterruptible),
            (128, State::Idle),
            (1026, State::Idle),
            (64, State::Sleeping),
        ];
        for (bits, state) in cases {
            assert_eq!(State::from_bits(bits, false), state, "{bits}");
        }
        assert_eq!(State::from_bits(64, true), State::Dead);
    }
}
