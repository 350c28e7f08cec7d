//! The machines that traces come from, and their CPUs.

use foldhash::HashMap;
use tsdl_trace::model::Uuid;
use tsdl_trace::{Event, Stream, TraceInfo};

use super::roles::Whereabouts;
use super::table::ThreadIndex;
use crate::dense_map::DenseMap;
use crate::tracer::{Tracer, env_text};

/// A number that tells the hosts of one reading apart, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostIndex(pub usize);

/// A number that tells the CPUs of all hosts apart, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CpuIndex(pub usize);

/// One run of one machine.
struct Host {
    name: Option<String>,
    /// LTTng gives its clock the id of the boot.
    boot: Option<Uuid>,
}

impl Host {
    fn of(trace: &TraceInfo) -> Self {
        let is_lttng = matches!(Tracer::of(trace), Tracer::LttngKernel | Tracer::LttngUser);
        let clock = trace.metadata().clocks.first().filter(|_| is_lttng);
        let name = env_text(trace, "hostname").or_else(|| env_text(trace, "host"));
        Self {
            name: name.map(str::to_owned),
            boot: clock.and_then(|clock| clock.uuid),
        }
    }

    /// Whether something shows that the two are the same, and nothing that they differ.
    fn is(&self, other: &Self) -> bool {
        fn agree<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> Option<bool> {
            Some(one.as_ref()? == other.as_ref()?)
        }
        let verdicts = [
            agree(&self.name, &other.name),
            agree(&self.boot, &other.boot),
        ];
        verdicts.contains(&Some(true)) && !verdicts.contains(&Some(false))
    }
}

/// A CPU. A stream whose events name no CPU stands for one of its own.
#[derive(Debug)]
#[non_exhaustive]
pub struct Cpu {
    /// The host that it belongs to.
    pub host: HostIndex,
    /// Its number on that host.
    pub number: Option<i64>,
    /// The stream of its first event.
    pub stream: Stream,
    /// The thread that it runs, if that is known.
    pub(super) current: Option<ThreadIndex>,
    /// The index of the stream that has its switches.
    pub(super) switch_stream: Option<usize>,
}

impl Cpu {
    /// The thread that it runs, if that is known.
    pub fn current(&self) -> Option<ThreadIndex> {
        self.current
    }
}

/// Where a stream's last event happened.
#[derive(Clone, Copy)]
struct StreamPlace {
    number: Option<i64>,
    cpu: CpuIndex,
}

#[derive(Default)]
pub struct Hosts {
    hosts: Vec<Host>,
    /// The hosts before this one were on other clocks, and no later trace can be of them.
    first_present: usize,
    /// By the index of the trace.
    of_traces: DenseMap<HostIndex>,
    /// By the index of the stream.
    of_streams: DenseMap<StreamPlace>,
    /// By the index of the stream: the CPU that its current packet names, once an event has asked for that.
    of_packets: DenseMap<CpuIndex>,
    numbered_cpus: HashMap<(HostIndex, i64), CpuIndex>,
    pub cpus: Vec<Cpu>,
}

impl Hosts {
    pub fn host_of(&mut self, trace: &TraceInfo) -> HostIndex {
        *self.of_traces.get(trace.index(), || {
            let host = Host::of(trace);
            let mut present = self.first_present..self.hosts.len();
            if let Some(index) = present.find(|&index| self.hosts[index].is(&host)) {
                return HostIndex(index);
            }
            self.hosts.push(host);
            HostIndex(self.hosts.len() - 1)
        })
    }

    /// The CPU of `event`, which has these `fields`.
    #[inline]
    pub fn cpu_of(&mut self, event: &Event, fields: &Whereabouts) -> CpuIndex {
        let stream = event.stream();
        if fields.is_cpu_per_packet
            && let Some(cpu) = *self.of_packets.slot(stream.index())
        {
            return cpu;
        }
        let number = fields.cpu.number(event);
        let cpu = match *self.of_streams.slot(stream.index()) {
            Some(place) if place.number == number => place.cpu,
            _ => self.move_stream(stream, number),
        };
        if fields.is_cpu_per_packet {
            *self.of_packets.slot(stream.index()) = Some(cpu);
        }
        cpu
    }

    /// Notes that the next events of `stream` are those of another packet.
    pub fn change_packet(&mut self, stream: &Stream) {
        *self.of_packets.slot(stream.index()) = None;
    }

    fn move_stream(&mut self, stream: &Stream, number: Option<i64>) -> CpuIndex {
        let host = self.host_of(stream.trace());
        let mut add_cpu = || {
            self.cpus.push(Cpu {
                host,
                number,
                stream: stream.clone(),
                current: None,
                switch_stream: None,
            });
            CpuIndex(self.cpus.len() - 1)
        };
        let cpu = match number {
            Some(number) => *self
                .numbered_cpus
                .entry((host, number))
                .or_insert_with(add_cpu),
            None => add_cpu(),
        };
        *self.of_streams.slot(stream.index()) = Some(StreamPlace { number, cpu });
        cpu
    }

    /// Notes that the next traces are on an unrelated clock. What was known of the hosts so far does not hold for them.
    pub fn change_clock(&mut self) {
        self.first_present = self.hosts.len();
        self.of_traces = DenseMap::default();
        self.of_streams = DenseMap::default();
        self.of_packets = DenseMap::default();
    }
}
