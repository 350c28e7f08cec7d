//! Drawing each event as what it means: the edge of a slice, a counter's value, or an instant.

use std::io;

use tsdl_trace::{Event, Loss, Value};

use super::meaning::{Edge, Meaning};
use super::plan::Plan;
use super::shown_text;
use super::timeline::{Arguments, COUNTERS, Name, Timeline, Track};
use super::tracks::{IDLE, Running, Tracks};
use crate::wording::describe_discard;

pub struct Painter {
    timeline: Timeline,
    tracks: Tracks,
}

impl Painter {
    pub fn new(timeline: Timeline, tracks: Tracks) -> Self {
        Self { timeline, tracks }
    }

    /// Draws `event`. If it cannot be drawn as what it means, as an end without a beginning cannot, it is an instant.
    pub fn event(&mut self, event: &Event, plan: &Plan) -> io::Result<()> {
        self.timeline.advance(event.time())?;
        let track = self.tracks.of_event(event, plan, &mut self.timeline);
        let arguments = plan
            .payload
            .as_ref()
            .map(|template| Arguments { event, template });
        let is_drawn = match &plan.meaning {
            Meaning::Begin(name) => {
                self.timeline.begin(track, name, arguments);
                true
            }
            Meaning::End(name) => self.timeline.end_named(track, name, arguments),
            Meaning::Switch => {
                let cpu = plan.cpu.number(event).unwrap_or(event.stream().id() as i64);
                self.switch(event, cpu, arguments)
            }
            Meaning::Counter(counter) => {
                let payload = event.payload();
                let subject = shown_text(payload.get(counter.subject_field));
                let name = format!("{} {subject}", counter.title);
                self.counter(COUNTERS, &name, payload.get(counter.value_field))
            }
            Meaning::Marker => self.marker(event, track),
            Meaning::Instant => false,
        };
        if !is_drawn {
            self.timeline.instant(track, &plan.name, arguments);
        }
        Ok(())
    }

    /// Draws `loss` as an instant on the track of its stream.
    pub fn loss(&mut self, loss: &Loss) -> io::Result<()> {
        let track = self.tracks.of_stream(&loss.stream, &mut self.timeline);
        if let Some([from, _]) = loss.range {
            self.timeline.advance(Some(from.time))?;
        }
        self.timeline
            .instant(track, &Name::new(&describe_discard(loss)), None);
        Ok(())
    }

    /// Notes that the next events are on an unrelated clock, so that nothing carries over to them.
    pub fn change_clock(&mut self) {
        self.timeline.change_clock();
        self.tracks.running.clear();
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.timeline.finish()
    }

    /// Sets a counter, and says whether `value` is a number.
    fn counter(&mut self, process: i64, name: &str, value: Option<Value>) -> bool {
        let Some(number) = value.and_then(json_number) else {
            return false;
        };
        self.timeline.counter(process, &Name::new(name), &number);
        true
    }

    /// Hands `cpu` to the next task, and says whether a slice has ended or begun.
    fn switch(&mut self, event: &Event, cpu: i64, arguments: Option<Arguments>) -> bool {
        let payload = event.payload();
        let next_id = payload.get("next_tid").or_else(|| payload.get("next_pid"));
        let next = Running {
            thread: next_id.and_then(|id| id.as_i64()).unwrap_or(IDLE),
            name: shown_text(payload.get("next_comm")),
        };
        let track = self.tracks.of_cpu(cpu, &mut self.timeline);
        let has_ended = self.timeline.end_innermost(track);
        let begins = next.thread != IDLE;
        if begins {
            self.timeline
                .begin(track, &Name::new(&next.name), arguments);
        }
        self.tracks.running.insert(cpu, next);
        has_ended || begins
    }

    /// Draws an Android marker, and says whether that was possible.
    fn marker(&mut self, event: &Event, track: Track) -> bool {
        let payload = event.payload();
        let name = shown_text(payload.get("func"));
        let data = payload.get("data");
        let ids = self.timeline.ids(track);
        let process = payload
            .get("pid")
            .and_then(|pid| pid.as_i64())
            .unwrap_or(ids.process);
        match shown_text(payload.get("event")).as_str() {
            "B" => {
                self.timeline.begin(track, &Name::new(&name), None);
                true
            }
            "E" => self.timeline.end_innermost(track),
            "C" => self.counter(process, &name, data),
            kind => {
                let edge = if kind == "S" { Edge::Begin } else { Edge::End };
                let track = self.timeline.thread_track(process, ids.thread);
                let id = format!("{name}:{}", shown_text(data));
                self.timeline
                    .async_edge(edge, track, &Name::new(&name), &id);
                true
            }
        }
    }
}

/// `value` as a JSON number, if it is an integer or its text is a finite number.
fn json_number(value: Value) -> Option<String> {
    if let Some(integer) = value.as_i128() {
        return Some(integer.to_string());
    }
    let number: f64 = shown_text(Some(value)).parse().ok()?;
    number.is_finite().then(|| number.to_string())
}
