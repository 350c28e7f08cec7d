//! Follows a trace in merged order, and knows at each event which thread has which CPU.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use tsdl_trace::{
    Error, Event, Message, Reach, StreamSource, Thread, ThreadTracker, TraceInfo, Value,
};

use super::first_switch::{FirstSwitch, FirstSwitches};
use super::gaps::{Gap, Gaps};
use super::hosts::{Cpu, CpuIndex, HostIndex, Hosts};
use super::roles::{ClassRoles, Mention, Role, Whereabouts};
use super::table::{Address, Space, Table, ThreadIndex};
use crate::dense_map::DenseMap;
use crate::tracer::Tracer;

/// The flag of `clone` that keeps the new thread in its parent's process.
const CLONE_THREAD: i64 = 0x10000;

/// How many bytes of a program's name Linux keeps as that of its thread.
const MAX_COMM_BYTES: usize = 15;

/// What ftrace prints for a name that it has not kept.
const UNKNOWN_TASK: &[u8] = b"<...>";

/// What an event does to threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// The event's CPU changes hands.
    Switch {
        /// The thread that leaves it.
        previous: Option<ThreadIndex>,
        /// The thread that gets it. An RTOS tells that in an event of its own.
        next: Option<ThreadIndex>,
        /// The thread that seemed to have the CPU, if that is not `previous`. A switch is then missing.
        displaced: Option<ThreadIndex>,
    },
    /// A thread that is on no CPU becomes ready to run.
    Wake(ThreadIndex),
    /// A thread ends.
    Exit(ThreadIndex),
}

/// Where an event happened, and what it did.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The thread that caused it. That of a switch is the thread that leaves the CPU.
    pub thread: Option<ThreadIndex>,
    /// Its CPU.
    pub cpu: CpuIndex,
    /// Its host.
    pub host: HostIndex,
    /// What it did to threads.
    pub action: Option<Action>,
    /// Whether another stream of its trace may be lacking events at that moment.
    pub is_during_loss: bool,
    /// The gap that follows it.
    pub gap: Option<Gap>,
}

/// The threads and CPUs of a trace, as of the last message that it was given.
///
/// It must be given every message of [`Trace::all_messages`](tsdl_trace::Trace::all_messages) with [`Self::reach`].
pub struct Threads {
    /// By the key of the class.
    classes: DenseMap<ClassRoles>,
    machines: Machines,
    gaps: Gaps,
    first_switches: FirstSwitches,
}

impl Threads {
    /// Takes the next event.
    #[inline(always)]
    pub fn follow_event(&mut self, event: &Event) -> Step {
        let roles = self
            .classes
            .get(event.class_key(), || ClassRoles::of(event.class()));
        let machines = &mut self.machines;
        let cpu = machines.hosts.cpu_of(event, &roles.whereabouts);
        let place = Place {
            event,
            cpu,
            host: machines.hosts.cpus[cpu.0].host,
            tracer: roles.tracer,
        };
        let thread = machines.thread_at(place, &roles.whereabouts);
        // Most events change nothing. Their step is made where it is used, since copying one stalls the processor.
        if thread.is_some() && roles.role.is_none() && !self.gaps.has_lossy_streams() {
            return place.step(thread);
        }
        self.follow_changes(place, thread)
    }

    /// Takes an event that may change who has a CPU. `thread` is the one that seems to have caused it.
    #[inline(never)]
    fn follow_changes(&mut self, place: Place, thread: Option<ThreadIndex>) -> Step {
        let Place { event, cpu, .. } = place;
        let machines = &mut self.machines;
        let mut step = place.step(thread);
        if let Some(roles) = self.classes.slot(event.class_key())
            && let Some(role) = &roles.role
        {
            machines.apply(role, place, &mut step);
            if role.is_switch() {
                self.first_switches.note_switch(event);
            }
        }
        if step.thread.is_none() && machines.hosts.cpus[cpu.0].switch_stream.is_none() {
            let first = self.first_switches.after(event);
            step.thread = first.and_then(|first| machines.precede(&first, place));
        }
        match self.gaps.after_event(event) {
            Some(gap) => {
                machines.forget(gap);
                step.gap = Some(gap);
            }
            None => step.is_during_loss = self.gaps.is_losing(event.trace().index()),
        }
        step
    }

    /// Takes a message that is no event, or an error, and gives the gap that it stands for.
    pub fn follow_message(&mut self, message: Result<&Message, &Error>) -> Option<Gap> {
        match message {
            Ok(Message::PacketBegin(packet, _)) => {
                self.machines.hosts.change_packet(packet.stream())
            }
            Ok(Message::StreamEnd(stream)) => self.machines.forget_stream(stream.index()),
            _ => {}
        }
        let gap = self.gaps.at_message(message)?;
        self.machines.forget(gap);
        if let Ok(Message::Loss(loss)) = message
            && Tracer::of(loss.stream.trace()) == Tracer::Ftrace
        {
            // An imported log has the switches of all CPUs in one stream, and their losses in others.
            self.machines.forget(Gap::Anywhere);
        }
        Some(gap)
    }

    /// What is known of a thread by now.
    #[inline]
    pub fn thread(&self, index: ThreadIndex) -> &Arc<Thread> {
        &self.machines.table[index].thread
    }

    /// The host of a thread.
    pub fn host_of(&self, index: ThreadIndex) -> HostIndex {
        self.machines.table[index].host
    }

    /// The host that `trace` comes from.
    pub fn host_of_trace(&mut self, trace: &TraceInfo) -> HostIndex {
        self.machines.hosts.host_of(trace)
    }

    /// What is known of a CPU.
    #[inline]
    pub fn cpu(&self, index: CpuIndex) -> &Cpu {
        &self.machines.hosts.cpus[index.0]
    }
}

impl ThreadTracker for Threads {
    fn new(recorded: &[StreamSource]) -> Self {
        Self {
            classes: DenseMap::default(),
            machines: Machines::default(),
            gaps: Gaps::default(),
            first_switches: FirstSwitches::new(recorded),
        }
    }

    fn reach(trace: &TraceInfo) -> Reach {
        // The metadata of a live kernel trace may declare the scheduler's events later.
        let is_kernel = Tracer::of(trace).is_kernel();
        if is_kernel || Role::all_in(trace).next().is_some() {
            Reach::FromStart
        } else {
            Reach::Selected
        }
    }

    #[inline]
    fn thread_of(&mut self, event: &Event) -> Option<&Arc<Thread>> {
        let index = self.follow_event(event).thread?;
        Some(self.thread(index))
    }

    fn observe(&mut self, message: Result<&Message, &Error>) {
        self.follow_message(message);
    }
}

/// An event, and where it happened.
#[derive(Clone, Copy)]
struct Place<'e> {
    event: &'e Event,
    cpu: CpuIndex,
    host: HostIndex,
    tracer: Tracer,
}

impl Place<'_> {
    /// The step of an event of `thread` that changes nothing.
    #[inline]
    fn step(self, thread: Option<ThreadIndex>) -> Step {
        Step {
            thread,
            cpu: self.cpu,
            host: self.host,
            action: None,
            is_during_loss: false,
            gap: None,
        }
    }

    /// The address of the thread that has `tid` in `space`.
    #[inline]
    fn address(self, space: Space, tid: i64) -> Address {
        if tid == 0 && self.tracer.is_kernel() {
            Address::Idle(self.cpu)
        } else {
            Address::Tid(space, tid)
        }
    }
}

/// The state of all hosts, which events change.
#[derive(Default)]
struct Machines {
    hosts: Hosts,
    table: Table,
}

impl Machines {
    /// The thread of an event, going by its contexts and by who has its CPU.
    #[inline]
    fn thread_at(&mut self, place: Place, fields: &Whereabouts) -> Option<ThreadIndex> {
        let current = self.hosts.cpus[place.cpu.0].current;
        if !fields.has_any() {
            return current;
        }
        let event = place.event;
        let tid = fields.tid.number(event).filter(|&tid| tid != -1);
        let pid = fields.pid.number(event).filter(|&pid| pid >= 0);
        let name = fields
            .name
            .bytes(event)
            .filter(|&name| name != UNKNOWN_TASK);
        let space = Space::new(place.host, fields.namespace.number(event));

        let index = match (tid, current) {
            (Some(tid), Some(current))
                if fields.has_virtual_ids && self.table[current].virtual_tid == Some(tid) =>
            {
                current
            }
            (Some(tid), _) => self.thread_with_ids(place, space, tid, pid),
            (None, Some(current)) => current,
            (None, None) if pid.is_none() && name.is_none() => return None,
            (None, None) => {
                let name_hash = FixedState::default().hash_one(name);
                let address = Address::Vague {
                    space,
                    pid,
                    name_hash,
                };
                self.table.find(place.host, address)
            }
        };
        let entry = &mut self.table[index];
        let is_contained = fields.has_virtual_ids && entry.virtual_tid.is_some();
        if let Some(pid) = pid
            && entry.thread.pid.is_none()
            && !is_contained
        {
            entry.set_pid(pid);
        }
        if let Some(name) = name {
            entry.set_name(name);
        }
        Some(index)
    }

    /// The thread that a context gives these ids.
    #[inline]
    fn thread_with_ids(
        &mut self,
        place: Place,
        space: Space,
        tid: i64,
        pid: Option<i64>,
    ) -> ThreadIndex {
        let index = self.table.find(place.host, place.address(space, tid));
        let entry = &self.table[index];
        let is_alias = entry.thread.tid != Some(tid);
        match (pid, entry.thread.pid) {
            (Some(pid), Some(known)) if pid != known && !is_alias && !place.tracer.is_kernel() => {
                self.table
                    .find(place.host, Address::InProcess { space, pid, tid })
            }
            (Some(pid), Some(_)) if !is_alias && space == Space::root(place.host) => {
                // The kernel's own word on the process holds over what was inferred.
                self.table[index].set_pid(pid);
                index
            }
            _ => index,
        }
    }

    /// Does what the event's `role` says, and completes its `step`.
    fn apply(&mut self, role: &Role, place: Place, step: &mut Step) {
        let event = place.event;
        match role {
            Role::Switch { previous, next } => {
                let previous = self.mentioned(previous, place).or(step.thread);
                let next = self.mentioned(next, place);
                step.thread = previous;
                step.action = Some(self.switch(place, previous, next));
            }
            Role::SwitchIn(next) => {
                let previous = self.hosts.cpus[place.cpu.0].current;
                step.thread = self.mentioned(next, place);
                step.action = Some(self.switch(place, previous, step.thread));
            }
            Role::SwitchOut(previous) => {
                step.thread = self.mentioned(previous, place).or(step.thread);
                step.action = Some(self.switch(place, step.thread, None));
            }
            Role::Wake(woken) => {
                let woken = self.mentioned(woken, place);
                let waiting = woken.filter(|&woken| !self.is_running(woken));
                step.action = waiting.map(Action::Wake);
            }
            Role::Fork {
                child,
                virtual_tids,
                namespace,
            } => {
                let child = self.created(child, place);
                if let Some(child) = child
                    && let Some(Value::Array(tids)) = virtual_tids.value(event)
                    && let Some(innermost) = tids.iter().last().and_then(|tid| tid.as_i64())
                {
                    self.table
                        .add_alias(child, innermost, namespace.number(event));
                }
            }
            Role::NewTask { child, flags } => {
                if let Some(child) = self.created(child, place) {
                    self.announce(child, step.thread, flags.number(event));
                }
            }
            Role::Exec { thread, file } => {
                if let Some(thread) = self.mentioned(thread, place) {
                    self.exec(place, thread, file.bytes(event));
                    step.thread = Some(thread);
                }
            }
            Role::Exit(thread) => step.action = self.mentioned(thread, place).map(Action::Exit),
            Role::Describe {
                thread,
                virtual_tid,
                namespace,
            } => {
                let thread = self.mentioned(thread, place);
                if let (Some(thread), Some(virtual_tid)) = (thread, virtual_tid.number(event)) {
                    self.table
                        .add_alias(thread, virtual_tid, namespace.number(event));
                }
            }
            Role::Marker { kind, pid } => {
                if let Some(thread) = step.thread
                    && self.table[thread].thread.pid.is_none()
                    && kind.bytes(event) == Some(b"B")
                    && let Some(pid @ 1..) = pid.number(event)
                {
                    self.table[thread].set_pid(pid);
                }
            }
        }
    }

    /// The thread that an event tells of, which learns what the event says.
    fn mentioned(&mut self, mention: &Mention, place: Place) -> Option<ThreadIndex> {
        let tid = mention.tid.number(place.event)?;
        let address = place.address(Space::root(place.host), tid);
        let index = self.table.find(place.host, address);
        let entry = &mut self.table[index];
        if let Some(pid) = mention.pid.number(place.event) {
            entry.set_pid(pid);
        }
        if let Some(name) = mention.name.bytes(place.event) {
            entry.set_name(name);
        }
        Some(index)
    }

    /// The thread that an event creates. An earlier one that had its id is over.
    fn created(&mut self, child: &Mention, place: Place) -> Option<ThreadIndex> {
        let address = Address::Tid(Space::root(place.host), child.tid.number(place.event)?);
        match self.table.known(address) {
            Some(known) if self.table[known].awaits_fork => self.table[known].awaits_fork = false,
            _ => {
                self.table.add(place.host, address);
            }
        }
        self.mentioned(child, place)
    }

    /// Notes that `parent` is creating `child` with these flags of `clone`.
    fn announce(&mut self, child: ThreadIndex, parent: Option<ThreadIndex>, flags: Option<i64>) {
        self.table[child].awaits_fork = true;
        let pid = match flags.map(|flags| flags & CLONE_THREAD != 0) {
            Some(true) => parent.and_then(|parent| self.table[parent].thread.pid),
            Some(false) => self.table[child].thread.tid,
            None => None,
        };
        if let Some(pid) = pid {
            self.table[child].set_pid(pid);
        }
    }

    /// Notes that `thread` now runs the program in `file`. It may have had another id until now.
    fn exec(&mut self, place: Place, thread: ThreadIndex, file: Option<&[u8]>) {
        let entry = &mut self.table[thread];
        if let Some(tid) = entry.thread.tid {
            entry.set_pid(tid);
        }
        if let Some(name) = file.and_then(|file| file.rsplit(|&byte| byte == b'/').next()) {
            entry.set_name(&name[..name.len().min(MAX_COMM_BYTES)]);
        }
        // Without switches, nothing would ever say that the thread has left the CPU.
        let cpu = &mut self.hosts.cpus[place.cpu.0];
        if cpu.current.is_some() {
            cpu.current = Some(thread);
            entry.cpu = Some(place.cpu);
        }
    }

    fn switch(
        &mut self,
        place: Place,
        previous: Option<ThreadIndex>,
        next: Option<ThreadIndex>,
    ) -> Action {
        if let Some(next) = next {
            // A thread has one CPU at a time, even if the switch that took the last from it is missing.
            if let Some(last) = self.table[next].cpu {
                self.hosts.cpus[last.0]
                    .current
                    .take_if(|current| *current == next);
            }
            self.table[next].cpu = Some(place.cpu);
        }
        let cpu = &mut self.hosts.cpus[place.cpu.0];
        let displaced = cpu.current.filter(|&current| Some(current) != previous);
        cpu.current = next;
        cpu.switch_stream = Some(place.event.stream().index());
        Action::Switch {
            previous,
            next,
            displaced,
        }
    }

    /// Gives the CPU of `place` to the thread that its `first` switch, which is still to come, takes it from.
    #[cold]
    fn precede(&mut self, first: &FirstSwitch, place: Place) -> Option<ThreadIndex> {
        let at_switch = Place {
            event: &first.event,
            ..place
        };
        let thread = self.mentioned(&first.previous, at_switch);
        self.switch(place, None, thread);
        thread
    }

    fn is_running(&self, thread: ThreadIndex) -> bool {
        let cpu = self.table[thread].cpu;
        cpu.is_some_and(|cpu| self.hosts.cpus[cpu.0].current == Some(thread))
    }

    /// Forgets who has the CPUs whose switches may be missing at `gap`.
    fn forget(&mut self, gap: Gap) {
        match gap {
            Gap::Stream { stream, .. } => self.forget_stream(stream),
            Gap::Anywhere => {
                for cpu in &mut self.hosts.cpus {
                    cpu.current = None;
                }
            }
            Gap::OtherClock => self.hosts.change_clock(),
        }
    }

    fn forget_stream(&mut self, stream: usize) {
        for cpu in &mut self.hosts.cpus {
            if cpu.switch_stream == Some(stream) {
                cpu.current = None;
            }
        }
    }
}
