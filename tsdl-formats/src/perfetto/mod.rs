//! Events on a timeline, as the JSON that the Perfetto UI opens.

mod handles;
mod meaning;
mod timeline;

use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;
use tsdl_trace::model::{EnvValue, Scope};
use tsdl_trace::{Class, Event, Handle, Message, Stream, Trace, Value};

use self::handles::Handles;
use self::meaning::{Edges, Meaning};
use self::timeline::{Arguments, COUNTERS, CPUS, Name, TRACKS, Timeline, Track};
use crate::dense_map::DenseMap;
use crate::error::Error;
use crate::export::{self, Export};
use crate::import::CPEL_TRACER;
use crate::json::values as json;
use crate::labels::Labels;
use crate::observer::{Observer, Summary};
use crate::render::{Template, TextArrays};
use crate::wording::describe_loss;

/// The fields that may name a thread, a process, a task or a CPU: in a context, in order of preference.
const THREAD: &[&str] = &[
    "vtid",
    "tid",
    "perf_tid",
    "thread_id",
    "pthread_id",
    "thread",
    "pid",
];
const PROCESS: &[&str] = &["vpid", "tgid", "perf_pid", "pid"];
const TASK: &[&str] = &["procname", "task"];
const CPU: &[&str] = &["cpu_id", "cpu", "perf_cpu"];

/// Writes `trace` as a timeline in the file `path`.
///
/// # Errors
/// If `path` exists or cannot be written, or the format cannot hold the trace. Part of the output may then be left.
pub fn write(
    trace: &Trace,
    path: &Path,
    text_arrays: TextArrays,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    export::run(Perfetto::new(trace, path, text_arrays), trace, observer)
}

/// How to show the events of one class.
struct Plan {
    name: Name,
    meaning: Meaning,
    thread: Option<Rc<Handle>>,
    process: Option<Rc<Handle>>,
    task: Option<Rc<Handle>>,
    cpu: Option<Rc<Handle>>,
    is_cpel: bool,
    payload: Option<Template>,
}

impl Plan {
    #[cold]
    fn new(class: Class, edges: &Edges, handles: &mut Handles, text_arrays: TextArrays) -> Self {
        let [thread, process, task, cpu] = [THREAD, PROCESS, TASK, CPU].map(|names| {
            let contexts = [
                Scope::CommonContext,
                Scope::SpecificContext,
                Scope::PacketContext,
            ];
            // perf keeps its contexts in the payload.
            let of_perf = names
                .iter()
                .filter(|name| name.starts_with("perf_"))
                .map(|name| (Scope::Payload, name));
            let mut places = names
                .iter()
                .flat_map(|name| contexts.map(|scope| (scope, name)))
                .chain(of_perf);
            let place = places.find(|(scope, name)| {
                class
                    .scope(*scope)
                    .is_some_and(|field| field.member(name).is_some())
            });
            place.and_then(|(scope, name)| handles.get(scope, name))
        });
        let is_cpel =
            class.trace().env("tracer_name") == Some(&EnvValue::Text(CPEL_TRACER.to_owned()));
        let payload = class
            .scope(Scope::Payload)
            .map(|field| json::template(field, "", text_arrays));
        Self {
            name: Name::new(class.name()),
            meaning: Meaning::of(class, edges),
            thread,
            process,
            task,
            cpu,
            is_cpel,
            payload,
        }
    }
}

struct Perfetto<'t> {
    handles: Handles<'t>,
    text_arrays: TextArrays,
    /// For each trace, with the number of event classes that they were made from.
    edges: DenseMap<(usize, Edges)>,
    plans: DenseMap<Plan>,
    board: Board,
}

/// The timeline, and which of its tracks stands for what.
struct Board {
    timeline: Timeline,
    has_several_traces: bool,
    /// The track of each thread, in the process that it was first seen in.
    threads: HashMap<i64, Track>,
    streams: DenseMap<Track>,
    /// For each CPU, the track of what runs on it, and that of its other events.
    cpus: HashMap<(i64, bool), Track>,
    /// The thread on each CPU, and its name.
    running: HashMap<i64, (i64, Rc<str>)>,
}

#[inline]
fn number(event: &Event, field: &Option<Rc<Handle>>) -> Option<i64> {
    event
        .get(field.as_ref()?)?
        .as_i128()
        .map(|number| number as i64)
}

fn show(value: Option<Value>) -> String {
    value.map_or_else(String::new, |value| {
        value
            .as_text()
            .map_or_else(|| format!("{value:?}"), |text| text.to_string())
    })
}

impl Board {
    fn stream_track(&mut self, stream: &Stream) -> Track {
        *self.streams.get(stream.index(), || {
            let trace = self
                .has_several_traces
                .then(|| format!("trace {}: ", stream.trace().index()));
            self.timeline
                .other_track(TRACKS, trace.unwrap_or_default() + Labels::stream(stream))
        })
    }

    fn cpu_track(&mut self, cpu: i64, is_for_events: bool) -> Track {
        let name = || format!("CPU {cpu}{}", if is_for_events { " events" } else { "" });
        *self
            .cpus
            .entry((cpu, is_for_events))
            .or_insert_with(|| self.timeline.other_track(CPUS, name()))
    }

    /// The event's thread if that is known, and else its CPU, CPEL track or stream.
    fn track(&mut self, event: &Event, plan: &Plan) -> Track {
        let thread = number(event, &plan.thread);
        let cpu = if thread.is_some_and(|thread| thread != 0) {
            None
        } else {
            number(event, &plan.cpu)
        };
        let running = cpu
            .and_then(|cpu| self.running.get(&cpu))
            .filter(|_| plan.thread.is_none());
        match (thread.or(running.map(|(thread, _)| *thread)), cpu) {
            _ if plan.is_cpel => self
                .timeline
                .other_track(TRACKS, show(event.common_context().get("track"))),
            // Every CPU has an idle task with id 0.
            (Some(thread @ 1..0x7000_0000), _) => {
                let process = || {
                    number(event, &plan.process)
                        .filter(|&process| process > 0)
                        .unwrap_or(thread)
                };
                let track = *self
                    .threads
                    .entry(thread)
                    .or_insert_with(|| self.timeline.thread(process(), thread));
                let task = plan
                    .task
                    .as_ref()
                    .and_then(|task| event.get(task)?.as_text())
                    .map(|name| name.as_bytes());
                self.timeline.rename(
                    track,
                    task.or(running.map(|(_, name)| name.as_bytes()))
                        .unwrap_or_default(),
                );
                track
            }
            (Some(thread), _) if thread != 0 => {
                let name = || format!("thread {thread:#x}");
                *self
                    .threads
                    .entry(thread)
                    .or_insert_with(|| self.timeline.other_track(TRACKS, name()))
            }
            (_, Some(cpu)) => self.cpu_track(cpu, true),
            _ => self.stream_track(event.stream()),
        }
    }

    fn counter(&mut self, process: i64, name: &str, value: Option<Value>) -> bool {
        let decimal = || {
            show(value)
                .parse()
                .ok()
                .filter(|value: &f64| value.is_finite())
                .map(|value| value.to_string())
        };
        let number = value
            .and_then(|value| value.as_i128())
            .map(|value| value.to_string())
            .or_else(decimal);
        number
            .map(|number| self.timeline.counter(process, &Name::new(name), &number))
            .is_some()
    }

    fn switch(&mut self, event: &Event, cpu: i64, arguments: Arguments) -> bool {
        let (payload, track) = (event.payload(), self.cpu_track(cpu, false));
        let next = payload
            .get("next_tid")
            .or_else(|| payload.get("next_pid"))
            .and_then(|id| id.as_i64())
            .unwrap_or(0);
        let (name, has_ended) = (
            show(payload.get("next_comm")),
            self.timeline.end(track, None, None),
        );
        if next != 0 {
            self.timeline.begin(track, &Name::new(&name), arguments);
        }
        self.running.insert(cpu, (next, name.into()));
        has_ended || next != 0
    }

    fn marker(&mut self, event: &Event, track: Track) -> bool {
        let (payload, (process, thread)) = (event.payload(), self.timeline.ids(track));
        let (name, data) = (show(payload.get("func")), payload.get("data"));
        let process = payload
            .get("pid")
            .and_then(|pid| pid.as_i64())
            .unwrap_or(process);
        match &*show(payload.get("event")) {
            "B" => self.timeline.begin(track, &Name::new(&name), None),
            "E" => return self.timeline.end(track, None, None),
            "C" => return self.counter(process, &name, data),
            kind => {
                let track = self.timeline.thread(process, thread);
                self.timeline.loose_edge(
                    kind == "S",
                    track,
                    &Name::new(&name),
                    &format!("{name}:{}", show(data)),
                );
            }
        }
        true
    }

    fn place(&mut self, event: &Event, plan: &Plan) {
        let (track, arguments) = (
            self.track(event, plan),
            plan.payload.as_ref().map(|template| (event, template)),
        );
        let is_shown = match &plan.meaning {
            Meaning::Begin(name) => {
                self.timeline.begin(track, name, arguments);
                true
            }
            Meaning::End(name) => self.timeline.end(track, Some(name), arguments),
            Meaning::Switch => self.switch(
                event,
                number(event, &plan.cpu).unwrap_or(event.stream().id() as i64),
                arguments,
            ),
            Meaning::Counter(kind, which, value) => {
                let name = format!("{kind} {}", show(event.payload().get(which)));
                self.counter(COUNTERS, &name, event.payload().get(value))
            }
            Meaning::Marker => self.marker(event, track),
            Meaning::Instant => false,
        };
        if !is_shown {
            self.timeline.instant(track, &plan.name, arguments);
        }
    }
}

impl<'t> Perfetto<'t> {
    fn new(trace: &'t Trace, path: &Path, text_arrays: TextArrays) -> anyhow::Result<Self> {
        let (has_several_traces, (threads, streams, cpus, running)) =
            (trace.traces().count() != 1, Default::default());
        let board = Board {
            timeline: Timeline::create(path)?,
            has_several_traces,
            threads,
            streams,
            cpus,
            running,
        };
        Ok(Self {
            handles: Handles::new(trace),
            text_arrays,
            edges: DenseMap::default(),
            plans: DenseMap::default(),
            board,
        })
    }
}

impl Export for Perfetto<'_> {
    #[inline]
    fn event(&mut self, event: &Event) -> anyhow::Result<()> {
        let plan = self.plans.get(event.class_key(), || {
            let trace = event.trace();
            let count = trace
                .metadata()
                .streams
                .iter()
                .map(|stream| stream.events.len())
                .sum();
            self.edges
                .slot(trace.index())
                .take_if(|(known, _)| *known != count);
            let (_, edges) = self.edges.get(trace.index(), || {
                (count, Edges::new(trace.classes().map(Class::name)))
            });
            Plan::new(event.class(), edges, &mut self.handles, self.text_arrays)
        });
        self.board.timeline.advance(event.time())?;
        self.board.place(event, plan);
        Ok(())
    }

    fn message(&mut self, message: &Message) -> anyhow::Result<()> {
        if let Message::OtherClock = message {
            self.board.timeline.change_clock();
            self.board.running.clear();
        }
        if let Message::Loss(loss) = message {
            let (track, text) = (self.board.stream_track(&loss.stream), describe_loss(loss));
            let text = text
                .strip_prefix(loss.stream.name())
                .unwrap_or(&text)
                .trim_start_matches(": ");
            loss.range
                .iter()
                .try_for_each(|[from, _]| self.board.timeline.advance(Some(from.time)))?;
            self.board.timeline.instant(track, &Name::new(text), None);
        }
        Ok(())
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        Ok(self.board.timeline.finish()?)
    }
}
