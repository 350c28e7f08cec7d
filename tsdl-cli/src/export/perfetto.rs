//! A timeline in the Trace Event Format, the JSON that the Perfetto UI opens.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use foldhash::HashMap;
use tsdl_trace::model::{EnvValue, Scope};
use tsdl_trace::{Event, Message, Stream, Trace, Value};

use super::Export;
use super::slices::{self, Meaning};
use crate::format::json::{self, quote};
use crate::format::{Sheet, Template};
use crate::labels::{Labels, Lazy};
use crate::reading::describe_loss;

/// Processes that are none, to hold the tracks that are no threads. Real ids are lower.
const CPUS: i64 = 0x7fff_ff00;
const TRACKS: i64 = CPUS + 1;
const COUNTERS: i64 = CPUS + 2;

/// How deeply slices nest before the outermost is taken as never ending.
const MAX_DEPTH: usize = 512;

/// A process and a thread.
type Track = (i64, i64);

/// A field, by its scope and name.
type Place = (Scope, &'static str);

struct ClassPlan {
    name: String,
    meaning: Meaning,
    thread: Option<Place>,
    process: Option<Place>,
    task: Option<Place>,
    cpu: Option<Place>,
    is_cpel: bool,
    payload: Option<Template>,
}

pub struct Perfetto<'t> {
    trace: &'t Trace,
    file: File,
    sheet: Sheet,
    plans: Lazy<std::rc::Rc<ClassPlan>>,
    /// Times count from the first, because the format's numbers are too short for dates in nanoseconds.
    origin: Option<i128>,
    latest: i128,
    now: i128,
    /// The name and the open slices of each track.
    tracks: HashMap<Track, (Vec<u8>, Vec<String>)>,
    /// The process of each thread, as it was first seen.
    processes: HashMap<i64, i64>,
    /// The numbers of the tracks that are no threads.
    numbers: HashMap<(i64, String), i64>,
    /// The thread on each CPU, and its name.
    running: HashMap<i64, (i64, String)>,
}

fn find(event: &Event, names: &'static [&'static str]) -> Option<Place> {
    let scopes = [Scope::CommonContext, Scope::SpecificContext, Scope::PacketContext];
    let has = |(scope, name): &Place| event.class().scope(*scope).is_some_and(|field| field.member(name).is_some());
    let in_contexts = names.iter().flat_map(|name| scopes.map(|scope| (scope, *name)));
    // perf keeps its contexts in the payload.
    in_contexts
        .chain(names.iter().filter(|name| name.starts_with("perf_")).map(|name| (Scope::Payload, *name)))
        .find(has)
}

fn read(event: &Event, place: Option<Place>) -> Option<Value<'_>> {
    place.and_then(|(scope, name)| event.scope(scope).get(name))
}

fn show(value: Option<Value>) -> String {
    value
        .map_or_else(String::new, |value| value.as_text().map_or_else(|| format!("{value:?}"), |text| text.to_string()))
}

impl<'t> Perfetto<'t> {
    pub fn new(trace: &'t Trace, path: &Path) -> anyhow::Result<Self> {
        let mut sheet = Sheet::default();
        sheet.text("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
        for (pid, name) in [(CPUS, "CPUs"), (TRACKS, "Tracks"), (COUNTERS, "Counters")] {
            let comma = if pid == CPUS { "" } else { ",\n" };
            sheet.display(format_args!(
                "{comma}{{\"ph\":\"M\",\"pid\":{pid},\"name\":\"process_name\",\"args\":{{\"name\":\"{name}\"}}}}"
            ));
        }
        let (tracks, processes, numbers, running) = Default::default();
        Ok(Self {
            trace,
            file: File::create_new(path)?,
            sheet,
            plans: Lazy::default(),
            origin: None,
            latest: i128::MIN,
            now: 0,
            tracks,
            processes,
            numbers,
            running,
        })
    }

    /// Starts a record, up to its arguments. `name` is JSON.
    fn start(&mut self, phase: &str, (pid, tid): Track, name: &str) {
        self.sheet.text(",\n{\"ph\":\"");
        self.sheet.text(phase);
        self.sheet.text("\",\"pid\":");
        self.sheet.signed(pid);
        self.sheet.text(",\"tid\":");
        self.sheet.signed(tid);
        self.sheet.text(",\"ts\":");
        let elapsed = u64::try_from(self.now - self.origin.unwrap_or(0)).unwrap_or(0);
        self.sheet.unsigned(elapsed / 1000);
        self.sheet.text(".");
        self.sheet.digits((elapsed % 1000) as u32, 3);
        self.sheet.text(",\"name\":");
        self.sheet.text(name);
    }

    /// A whole record, with the event's payload as its arguments.
    fn record(&mut self, phase: &str, track: Track, name: &str, arguments: Option<(&Event, &ClassPlan)>) {
        self.start(phase, track, name);
        if let Some((event, ClassPlan { payload: Some(template), .. })) = arguments {
            self.sheet.text(",\"args\":");
            json::object(event.payload(), template, &mut self.sheet);
        }
        self.sheet.text(if phase == "i" { ",\"s\":\"t\"}" } else { "}" });
    }

    fn named(&mut self, track: Track, name: &[u8]) -> Track {
        let (known, _) = self.tracks.entry(track).or_default();
        if !name.is_empty() && known != name {
            name.clone_into(known);
            let (pid, tid, name) = (track.0, track.1, quote(&String::from_utf8_lossy(name)));
            self.sheet.display(format_args!(
                ",\n{{\"ph\":\"M\",\"pid\":{pid},\"tid\":{tid},\"name\":\"thread_name\",\"args\":{{\"name\":{name}}}}}"
            ));
        }
        track
    }

    /// The track called `name`, among those of a process that is none.
    fn other_track(&mut self, process: i64, name: String) -> Track {
        let next = COUNTERS + 1 - (self.numbers.len() as i64 + 4);
        let number = *self.numbers.entry((process, name.clone())).or_insert(next);
        self.named((process, number), name.as_bytes())
    }

    fn stream_track(&mut self, stream: &Stream) -> Track {
        let trace = if self.trace.traces().count() == 1 {
            String::new()
        } else {
            format!("trace {}: ", stream.trace().index())
        };
        self.other_track(TRACKS, trace + Labels::stream(stream))
    }

    /// The event's thread if that is known, and else its CPU, CPEL track or stream.
    fn track(&mut self, event: &Event, plan: &ClassPlan, cpu: Option<i64>) -> Track {
        let id = |place| read(event, place)?.as_i128().map(|id| id as i64);
        let running = cpu.and_then(|cpu| self.running.get(&cpu)).filter(|_| plan.thread.is_none()).cloned();
        let task = read(event, plan.task)
            .and_then(|name| name.as_text())
            .map(|name| name.as_bytes())
            .or(running.as_ref().map(|(_, name)| name.as_bytes()));
        match (id(plan.thread).or(running.as_ref().map(|(thread, _)| *thread)), cpu) {
            _ if plan.is_cpel => self.other_track(TRACKS, show(event.common_context().get("track"))),
            // Every CPU has an idle task with id 0.
            (Some(thread @ 1..0x7000_0000), _) => {
                let process = *self
                    .processes
                    .entry(thread)
                    .or_insert_with(|| id(plan.process).filter(|&process| process > 0).unwrap_or(thread));
                self.named((process, thread), task.unwrap_or_default())
            }
            (Some(thread), _) if thread != 0 => self.other_track(TRACKS, format!("thread {thread:#x}")),
            (_, Some(cpu)) => self.other_track(CPUS, format!("CPU {cpu} events")),
            _ => self.stream_track(event.stream()),
        }
    }

    fn begin(&mut self, track: Track, name: &str, arguments: Option<(&Event, &ClassPlan)>) {
        if self.tracks.entry(track).or_default().1.len() == MAX_DEPTH {
            self.end(track, None, None);
        }
        self.tracks.entry(track).or_default().1.push(name.to_owned());
        self.record("B", track, name, arguments);
    }

    /// Ends the slice called `name` with all that it holds, or else the innermost, and says whether there was one.
    fn end(&mut self, track: Track, name: Option<&str>, arguments: Option<(&Event, &ClassPlan)>) -> bool {
        let open = &mut self.tracks.entry(track).or_default().1;
        let Some(depth) = open.iter().rposition(|open| name.is_none_or(|name| open == name)) else { return false };
        for (index, name) in open.split_off(depth).iter().enumerate().rev() {
            self.record("E", track, name, arguments.filter(|_| index == 0));
        }
        true
    }

    fn counter(&mut self, process: i64, name: &str, value: Option<Value>) -> bool {
        let Some(value) = value.and_then(|value| {
            value.as_i128().map(|value| value.to_string()).or_else(|| {
                show(Some(value)).parse().ok().filter(|value: &f64| value.is_finite()).map(|value| value.to_string())
            })
        }) else {
            return false;
        };
        self.start("C", (process, process), &quote(name));
        self.sheet.display(format_args!(",\"args\":{{\"value\":{value}}}}}"));
        true
    }

    fn switch(&mut self, event: &Event, plan: &ClassPlan, cpu: i64) -> bool {
        let (payload, track) = (event.payload(), self.other_track(CPUS, format!("CPU {cpu}")));
        let (next, name) = (
            payload.get("next_tid").or_else(|| payload.get("next_pid")).and_then(|id| id.as_i64()).unwrap_or(0),
            show(payload.get("next_comm")),
        );
        let has_ended = self.end(track, None, None);
        if next != 0 {
            self.begin(track, &quote(&name), Some((event, plan)));
        }
        self.running.insert(cpu, (next, name));
        has_ended || next != 0
    }

    fn marker(&mut self, event: &Event, track: Track) -> bool {
        let payload = event.payload();
        let (name, data, process) = (
            show(payload.get("func")),
            payload.get("data"),
            payload.get("pid").and_then(|pid| pid.as_i64()).unwrap_or(track.0),
        );
        match &*show(payload.get("event")) {
            "B" => self.begin(track, &quote(&name), None),
            "E" => return self.end(track, None, None),
            "C" => return self.counter(process, &name, data),
            kind => {
                self.start(if kind == "S" { "b" } else { "e" }, (process, track.1), &quote(&name));
                self.sheet
                    .display(format_args!(",\"cat\":\"async\",\"id\":{}}}", quote(&format!("{name}:{}", show(data)))));
            }
        }
        true
    }

    fn event(&mut self, event: &Event) {
        let plan = std::rc::Rc::clone(self.plans.get(event.class_key(), || {
            let class = event.class();
            let meaning = match slices::meaning(class, class.trace().classes().map(|other| other.name())) {
                Meaning::Begin(name) => Meaning::Begin(quote(&name)),
                Meaning::End(name) => Meaning::End(quote(&name)),
                meaning => meaning,
            };
            let [thread, process, task, cpu] =
                [slices::THREAD, slices::PROCESS, slices::TASK, slices::CPU].map(|names| find(event, names));
            let is_cpel = class.trace().env("tracer_name") == Some(&EnvValue::Text(crate::cpel::TRACER.to_owned()));
            let payload = class.scope(Scope::Payload).map(|field| json::template(field, ""));
            ClassPlan { name: quote(class.name()), meaning, thread, process, task, cpu, is_cpel, payload }.into()
        }));
        // Without a clock, events are a microsecond apart.
        self.now = event.time().unwrap_or(self.now + 1000);
        // Small times stay as they are, so that one which steps back still has a place. Others would lose digits.
        self.origin.get_or_insert(if (0..1 << 50).contains(&self.now) { 0 } else { self.now });
        self.latest = self.latest.max(self.now);
        let (cpu, arguments) = (read(event, plan.cpu).and_then(|cpu| cpu.as_i64()), Some((event, &*plan)));
        let track = self.track(event, &plan, cpu);
        let is_shown = match &plan.meaning {
            Meaning::Begin(name) => (self.begin(track, name, arguments), true).1,
            Meaning::End(name) => self.end(track, Some(name), arguments),
            Meaning::Switch => self.switch(event, &plan, cpu.unwrap_or(event.stream().id() as i64)),
            Meaning::Counter(kind, which, value) => self.counter(
                COUNTERS,
                &format!("{kind} {}", show(event.payload().get(which))),
                event.payload().get(value),
            ),
            Meaning::Marker => self.marker(event, track),
            Meaning::Instant => false,
        };
        if !is_shown {
            self.record("i", track, &plan.name, arguments);
        }
    }
}

impl Export for Perfetto<'_> {
    fn keeps_losses(&self) -> bool {
        true
    }

    fn message(&mut self, message: &Message) -> anyhow::Result<()> {
        match message {
            Message::Event(event) => self.event(event),
            Message::Loss(loss) => {
                let (track, text) = (self.stream_track(&loss.stream), describe_loss(loss));
                self.record(
                    "i",
                    track,
                    &quote(text.strip_prefix(loss.stream.name()).unwrap_or(&text).trim_start_matches(": ")),
                    None,
                );
            }
            _ => {}
        }
        if self.sheet.len() > 1 << 18 {
            self.file.write_all(self.sheet.as_bytes())?;
            self.sheet.clear();
        }
        Ok(())
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        self.now = self.latest;
        let mut tracks: Vec<_> = self.tracks.keys().copied().collect();
        tracks.sort_unstable();
        tracks.into_iter().for_each(|track| while self.end(track, None, None) {});
        self.sheet.display(format_args!("\n],\"metadata\":{{\"origin_ns\":\"{}\"}}}}\n", self.origin.unwrap_or(0)));
        Ok(self.file.write_all(self.sheet.as_bytes())?)
    }
}
