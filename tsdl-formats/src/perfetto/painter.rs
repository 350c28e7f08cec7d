//! Draws each event as what it means: part of a slice, a switch, a counter's value, or else an instant.

use std::io;

use tsdl_analysis::spans::{Change, Lane, Spans};
use tsdl_analysis::threads::{Action, Gap, HostIndex, Step};
use tsdl_trace::{Error, Event, Loss, Message, Trace};

use super::arguments::{self, Arguments};
use super::axis::Axis;
use super::counters::CounterFields;
use super::output::{Name, Output, TrackEvent};
use super::scheduler::{Scheduler, SchedulerFields};
use super::schema::track_event::Type;
use super::slices::{Canvas, Slices};
use super::tracks::Tracks;
use super::wire::Fields;
use crate::dense_map::DenseMap;
use crate::labels::Labels;
use crate::observer::Observer;
use crate::render::TextArrays;
use crate::spans::report_missing_symbols;
use crate::wording::describe_discard;

/// How the events of one class are drawn.
struct Plan {
    /// The number of the class's name, if it has one.
    name: Option<u64>,
    arguments: Arguments,
    counter: Option<CounterFields>,
    scheduler: SchedulerFields,
}

pub struct Painter<'t> {
    trace: &'t Trace,
    text_arrays: TextArrays,
    /// By the key of the class.
    plans: DenseMap<Plan>,
    axis: Axis,
    spans: Spans<'t>,
    scheduler: Scheduler,
    slices: Slices,
    tracks: Tracks,
    output: Output,
    /// The arguments of the last instant, kept for their memory.
    instant_arguments: Fields,
    pub has_events: bool,
}

impl<'t> Painter<'t> {
    pub fn new(
        trace: &'t Trace,
        spans: Spans<'t>,
        output: Output,
        text_arrays: TextArrays,
    ) -> Self {
        Self {
            trace,
            text_arrays,
            plans: DenseMap::default(),
            axis: Axis::default(),
            spans,
            scheduler: Scheduler::default(),
            slices: Slices::default(),
            tracks: Tracks::default(),
            output,
            instant_arguments: Fields::default(),
            has_events: false,
        }
    }

    /// Takes the next message that [`Spans::messages`] gives.
    #[inline]
    pub fn message(&mut self, message: Result<&Message, &Error>) -> io::Result<()> {
        match message {
            Ok(Message::Event(event)) => self.event(event),
            _ => self.other(message),
        }
        self.output.write_if_full()
    }

    pub fn finish(&mut self, observer: &dyn Observer) -> io::Result<()> {
        report_missing_symbols(&mut self.spans, observer);
        self.spans.finish();
        self.draw_spans(None);
        self.scheduler.finish(&mut self.output);
        self.tracks.finish(self.spans.threads(), &mut self.output);
        self.output.write()
    }

    fn event(&mut self, event: &Event) {
        let time = self.axis.place(event.time());
        let step = self.spans.follow_event(event, time.into());
        let is_selected = self.trace.selects(event);
        self.has_events |= is_selected;
        self.plans.get(event.class_key(), || Plan {
            name: match self.output.event_name(step.host, event.class().name()) {
                Name::Numbered(iid) => Some(iid),
                Name::Text(_) => None,
            },
            arguments: Arguments::new(event.class(), self.text_arrays, step.host, &mut self.output),
            counter: CounterFields::of(event.class()),
            scheduler: SchedulerFields::of(event.class()),
        });
        if is_selected && let Some(shift) = self.axis.take_new_shift() {
            self.draw_shift(step.host, time, shift);
        }

        let is_in_slice = self.draw_spans(Some((event, time)));
        let is_scheduling = self.draw_scheduling(event, &step, time);
        if is_selected && !is_in_slice && !is_scheduling {
            self.draw_by_itself(event, &step, time);
        }
        if step.gap.is_some() {
            self.scheduler.lose_track(false, self.spans.threads());
        }
    }

    fn other(&mut self, message: Result<&Message, &Error>) {
        let gap = self.spans.follow_message(message);
        if let Some(gap) = gap {
            self.scheduler
                .lose_track(gap == Gap::OtherClock, self.spans.threads());
        }
        if gap == Some(Gap::OtherClock) {
            self.draw_spans(None);
            self.axis.change_clock();
            // The next events are of other hosts, which number their names anew.
            self.plans = DenseMap::default();
        }
        if let Ok(Message::Loss(loss)) = message
            && self.trace.selects_loss(loss)
        {
            self.draw_loss(loss);
        }
    }

    /// Draws what has happened to spans, and says whether their `cause`, an event at a time, is part of a slice.
    fn draw_spans(&mut self, cause: Option<(&Event, u64)>) -> bool {
        let (changes, threads) = self.spans.take_changes();
        let mut canvas = Canvas {
            tracks: &mut self.tracks,
            output: &mut self.output,
            threads,
        };
        let mut is_in_slice = false;
        for change in changes {
            let slice_of_event = match &change {
                Change::Begun(id) | Change::Annotated(id) => Some(*id),
                Change::Over { id, span, .. } => span.duration.map(|_| *id),
                Change::Dropped(_) => None,
            };
            if let (Some(id), Some((event, time))) = (slice_of_event, cause) {
                is_in_slice = true;
                if matches!(change, Change::Begun(_)) {
                    self.slices.begin(id, time);
                }
                if let (Some(plan), Some(fields)) = (
                    self.plans.slot(event.class_key()),
                    self.slices.arguments(id),
                ) {
                    plan.arguments.write(event, canvas.output, fields);
                }
            }
            match change {
                Change::Over { id, span, is_async } => {
                    self.slices.end(id, Some(&span), is_async, &mut canvas)
                }
                Change::Dropped(id) => self.slices.end(id, None, false, &mut canvas),
                Change::Begun(_) | Change::Annotated(_) => {}
            }
        }
        is_in_slice
    }

    /// Draws `event` on its CPU if it is the scheduler's, and says whether it has.
    ///
    /// Only the class and the time decide that. With some switches left out, threads would seem to run in their place.
    #[inline]
    fn draw_scheduling(&mut self, event: &Event, step: &Step, time: u64) -> bool {
        self.scheduler.observe(step, time);
        if step.action.is_none() || !event.class().is_selected() || !self.spans.is_in_range(event) {
            return false;
        }
        let Some(plan) = self.plans.slot(event.class_key()) else {
            return false;
        };
        let threads = self.spans.threads();
        if let Some(Action::Switch { previous, next, .. }) = step.action {
            // A thread that has a track is described, and so shown in its process.
            for thread in previous.into_iter().chain(next) {
                self.tracks.of_thread(thread, threads);
            }
        }
        let is_drawn = self
            .scheduler
            .draw(event, step, time, &plan.scheduler, threads);
        self.scheduler.write_if_full(step.cpu, &mut self.output);
        is_drawn
    }

    /// Draws `event` as the value of a counter, or else as an instant.
    fn draw_by_itself(&mut self, event: &Event, step: &Step, time: u64) {
        let Some(plan) = self.plans.slot(event.class_key()) else {
            return;
        };
        if let Some(sample) = plan
            .counter
            .as_ref()
            .and_then(|counter| counter.sample(event))
        {
            let process = self.tracks.of_process(step.host, sample.pid);
            let counter = TrackEvent {
                kind: Type::Counter,
                track: self.tracks.counter(
                    step.host,
                    process,
                    sample.name.clone(),
                    &mut self.output,
                ),
                time,
                name: None,
            };
            return counter.write(&mut self.output.packets, |fields| sample.write(fields));
        }
        let lane = step.thread.map_or(Lane::Cpu(step.cpu), Lane::Thread);
        let instant = TrackEvent {
            kind: Type::Instant,
            track: self
                .tracks
                .of_lane(lane, self.spans.threads(), &mut self.output),
            time,
            name: Some(
                plan.name
                    .map_or_else(|| Name::Text(event.class().name()), Name::Numbered),
            ),
        };
        self.instant_arguments.clear();
        plan.arguments
            .write(event, &mut self.output, &mut self.instant_arguments);
        instant.write(&mut self.output.packets, |fields| {
            fields.append(&self.instant_arguments)
        });
    }

    fn draw_loss(&mut self, loss: &Loss) {
        let time = self.axis.place(loss.range.map(|[from, _]| from.time));
        let host = self.spans.host_of_trace(loss.stream.trace());
        let track = format!("Losses of {}", Labels::stream(&loss.stream));
        let instant = TrackEvent {
            kind: Type::Instant,
            track: self.tracks.named(host, track, &mut self.output),
            time,
            name: Some(Name::Text(&describe_discard(loss))),
        };
        instant.write(&mut self.output.packets, |_| {});
    }

    /// Marks that from `time` on, the timeline's times are `shift` later than those of the trace.
    fn draw_shift(&mut self, host: HostIndex, time: u64, shift: i128) {
        let instant = TrackEvent {
            kind: Type::Instant,
            track: self
                .tracks
                .named(host, "Clock".to_owned(), &mut self.output),
            time,
            name: Some(Name::Text("times are shifted")),
        };
        instant.write(&mut self.output.packets, |fields| {
            arguments::write_text("shift_ns", &shift.to_string(), fields);
        });
    }
}
