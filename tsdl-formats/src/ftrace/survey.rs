//! The first pass: it splits each record, learns the types, and stores the events as rows.

use std::io;

use foldhash::HashMap;

use super::call_stacks::{CallStacks, OpenCall, Thread};
use super::field::{Field, Fields};
use super::graph::{self, GraphLine, Step};
use super::line::{EventLine, GRAPH_ENTRY, GRAPH_EXIT, UNNAMED, name_and_payload};
use super::losses::Losses;
use super::payload::{self, Name, keep_whole};
use super::records::Record;
use super::remark::Remark;
use super::rows::RowWriter;
use super::schema::Schema;
use super::text::Line;
use crate::wording::counted;

/// How many of the lines that were not understood are shown, and how much of each.
const MAX_SHOWN_LINES: u64 = 20;
const MAX_SHOWN_CHARACTERS: usize = 200;

/// The name of an event that is only text.
const PLAIN_TEXT: &str = "print";

/// The nanoseconds that a time in microseconds stands for.
const MICROSECOND: u64 = 1000;

/// The most nanoseconds that a line is moved to follow a graph's call. A line that lies further back has stepped back.
const MAX_SHIFT: u64 = 10 * MICROSECOND;

#[derive(Default)]
pub struct Survey {
    pub schema: Schema,
    pub rows: RowWriter,
    pub losses: Losses,
    pub calls: CallStacks,
    pub warnings: Vec<String>,
    pub errors: Vec<String>,
    /// For each CPU of a function graph, the time at which its latest call is known to have ended.
    busy_until: HashMap<u32, u64>,
    /// The number of entries that the headers count.
    promised_entries: u64,
    unknown_lines: u64,
    cut_lines: u64,
    uncounted_losses: u64,
    /// What the lines that are no events lack.
    bare_lines: Option<Remark<'static>>,
    name_buffer: String,
}

impl Survey {
    #[inline]
    pub fn add(&mut self, record: Record) -> io::Result<()> {
        match record {
            Record::Event(event) => self.add_event(event)?,
            Record::Unterminated(event, line) => self.add_unterminated(event, line)?,
            Record::Remark(remark) => self.add_remark(remark),
            Record::Unknown(Line { text, number, .. }) => {
                self.unknown_lines += 1;
                if self.unknown_lines <= MAX_SHOWN_LINES {
                    self.warnings.push(format!(
                        "line {number} is no event, and was left out: {text:.MAX_SHOWN_CHARACTERS$}"
                    ));
                }
            }
        }
        Ok(())
    }

    fn add_remark(&mut self, remark: Remark) {
        match remark {
            Remark::Loss {
                instance,
                cpu,
                count,
            } => {
                self.uncounted_losses += u64::from(count.is_none());
                self.losses.add_gap(instance, cpu, count.unwrap_or(1));
                self.calls.forget();
            }
            Remark::BufferStarted { cpu } => self.losses.mark_start(cpu),
            Remark::Entries {
                kept,
                written,
                cpu_count,
            } => {
                self.promised_entries = self.promised_entries.saturating_add(kept);
                if written > kept {
                    self.losses
                        .add_overwritten(written - kept, cpu_count == Some(1));
                }
            }
            Remark::Switch {
                cpu,
                previous,
                next,
            } => self.calls.switch(cpu, previous, next),
            Remark::BareGraph => self.bare_lines = Some(Remark::BareGraph),
            Remark::BareEvent => self.bare_lines = Some(Remark::BareEvent),
        }
    }

    #[inline]
    fn add_event(&mut self, line: &EventLine<&str>) -> io::Result<()> {
        if matches!(line.name, GRAPH_ENTRY | GRAPH_EXIT)
            && let Some(graph_line) = graph::read(line.payload)
        {
            return self.add_graph_line(line, graph_line);
        }
        self.add_payload(line)
    }

    #[inline]
    fn add_payload(&mut self, line: &EventLine<&str>) -> io::Result<()> {
        let mut fields = Fields::new();
        let name = payload::split(line.name, line.payload, line.style, &mut fields);
        let time = self.earliest_time(line);
        self.add_row(line, time, name, &fields)
    }

    /// Takes in the last line of a file that lacks its last line end. Its values count unless something speaks against them.
    #[cold]
    fn add_unterminated(&mut self, event: &EventLine<&str>, line: Line) -> io::Result<()> {
        let mut fields = Fields::new();
        let name = payload::split(event.name, event.payload, event.style, &mut fields);
        let is_graph = matches!(event.name, GRAPH_ENTRY | GRAPH_EXIT);
        let falls_short = !is_graph
            && self
                .schema
                .falls_short(&format!("{}{}", name.prefix, name.stem), &fields);
        let lacks_entries = self.missing_entries() > 1;
        let ends_in_number = fields
            .last()
            .is_some_and(|last| !last.datum.is_text() && event.payload.ends_with(last.text));

        let Line { text, number, .. } = line;
        if falls_short && lacks_entries {
            self.cut_lines += 1;
            self.errors.push(format!(
                "the file is cut off in line {number}, which was left out: {text:.MAX_SHOWN_CHARACTERS$}"
            ));
            return Ok(());
        }
        if falls_short || (lacks_entries && ends_in_number) {
            self.warnings.push(format!(
                "line {number} lacks its end and seems cut off, so its payload is kept as text"
            ));
            keep_whole(event.name, event.payload, &mut fields);
            let time = self.earliest_time(event);
            return self.add_row(event, time, event.name.into(), &fields);
        }
        self.warnings.push(format!(
            "line {number} lacks its end, so its last value may be cut off"
        ));
        self.add_event(event)
    }

    fn add_graph_line(&mut self, line: &EventLine<&str>, graph_line: GraphLine) -> io::Result<()> {
        let running = self
            .calls
            .running
            .get(&line.cpu)
            .filter(|_| line.pid.is_none())
            .cloned();
        let line = &match &running {
            Some(task) => EventLine {
                task: task.name.as_str(),
                pid: Some(task.pid),
                ..*line
            },
            None => *line,
        };
        let GraphLine {
            step,
            depth,
            duration,
            ..
        } = graph_line;
        let thread = Thread::new(line.pid, line.cpu);
        let time = self.earliest_time(line);
        match step {
            Step::Entry(function) => {
                self.calls.enter(
                    thread,
                    OpenCall {
                        function: function.to_owned(),
                        depth,
                        time,
                    },
                );
                self.add_entry(line, time, function, graph_line)
            }
            Step::Leaf(function) => {
                let Some(duration) = duration else {
                    return self.add_row(
                        line,
                        time,
                        UNNAMED.into(),
                        &[Field::text("func", function)],
                    );
                };
                self.add_entry(line, time, function, graph_line)?;
                self.add_exit(
                    line,
                    time.saturating_add(duration),
                    Some(function),
                    graph_line,
                )
            }
            Step::Exit(printed_name) => {
                let call = self.calls.exit(thread, depth);
                let function = printed_name.or(call.as_ref().map(|call| call.function.as_str()));
                // The duration can tell where in its microsecond the exit lies.
                let end = call
                    .as_ref()
                    .zip(duration)
                    .map(|(call, duration)| call.time.saturating_add(duration));
                let is_in_microsecond = |end: &u64| {
                    line.time.is_multiple_of(MICROSECOND)
                        && end / MICROSECOND == line.time / MICROSECOND
                };
                let end = end
                    .filter(is_in_microsecond)
                    .map_or(time, |end| end.max(time));
                self.add_exit(line, end, function, graph_line)
            }
            Step::Comment(text) => {
                let (name, payload) = match name_and_payload(text) {
                    (UNNAMED, message) => (PLAIN_TEXT, message),
                    named => named,
                };
                self.add_payload(&EventLine {
                    name,
                    payload,
                    ..*line
                })
            }
            Step::Arrow => Ok(()),
        }
    }

    fn add_entry(
        &mut self,
        line: &EventLine<&str>,
        time: u64,
        function: &str,
        graph_line: GraphLine,
    ) -> io::Result<()> {
        let mut fields = Fields::new();
        fields.push(Field::text("func", function));
        fields.push(Field::derived("depth", graph_line.depth));
        fields.extend(
            graph_line
                .arguments
                .map(|arguments| Field::text("args", arguments)),
        );
        fields.extend(
            graph_line
                .caller
                .map(|caller| Field::text("caller", caller)),
        );
        self.add_row(line, time, GRAPH_ENTRY.into(), &fields)
    }

    fn add_exit(
        &mut self,
        line: &EventLine<&str>,
        time: u64,
        function: Option<&str>,
        graph_line: GraphLine,
    ) -> io::Result<()> {
        let mut fields = Fields::new();
        fields.extend(function.map(|function| Field::text("func", function)));
        fields.push(Field::derived("depth", graph_line.depth));
        fields.extend(
            graph_line
                .duration
                .map(|duration| Field::derived("duration_ns", duration)),
        );
        fields.extend(graph_line.returned.map(Field::returned));
        self.busy_until.insert(line.cpu, time);
        self.add_row(line, time, GRAPH_EXIT.into(), &fields)
    }

    /// The time of `line`, or the end of its CPU's latest call if that is later.
    ///
    /// A graph prints times in microseconds and durations in nanoseconds, so several calls can have one printed time.
    #[inline]
    fn earliest_time(&mut self, line: &EventLine<&str>) -> u64 {
        if self.busy_until.is_empty() {
            return line.time;
        }
        let busy_until = self.busy_until.get(&line.cpu).copied().unwrap_or(0);
        if busy_until.saturating_sub(line.time) <= MAX_SHIFT {
            return busy_until.max(line.time);
        }
        self.busy_until.remove(&line.cpu);
        self.rows.release(u64::MAX);
        line.time
    }

    #[inline]
    fn add_row(
        &mut self,
        line: &EventLine<&str>,
        time: u64,
        name: Name,
        fields: &[Field],
    ) -> io::Result<()> {
        self.schema.add_context(line);
        self.losses.add_event(line.instance, line.cpu, line.time);
        if line.pid.is_none() {
            self.calls.note_unknown_task(line.cpu);
        }
        let mut whole_name = name.stem;
        if !name.prefix.is_empty() {
            name.prefix.clone_into(&mut self.name_buffer);
            self.name_buffer.push_str(name.stem);
            whole_name = &self.name_buffer;
        }
        match self.schema.add(whole_name, fields) {
            Some(class) => self.rows.add(class, line, time, fields),
            None => self.add_row_as_text(line, time),
        }
    }

    /// Adds an event for whose fields there is no class left. If there is none for its name either, that is text too.
    #[cold]
    fn add_row_as_text(&mut self, line: &EventLine<&str>, time: u64) -> io::Result<()> {
        let mut fields = Fields::new();
        keep_whole(line.name, line.payload, &mut fields);
        let class = self.schema.add(line.name, &fields).unwrap_or_else(|| {
            fields = [
                Field::text("event", line.name),
                Field::text("text", line.payload),
            ]
            .into_iter()
            .collect();
            self.schema.add_beyond_limits(PLAIN_TEXT, &fields)
        });
        self.rows.add(class, line, time, &fields)
    }

    /// The number of events so far, and of lines that may be such.
    pub fn entry_count(&self) -> u64 {
        self.rows.count + self.unknown_lines + self.cut_lines
    }

    /// How many of the entries that the headers count have had no line.
    fn missing_entries(&self) -> u64 {
        self.promised_entries.saturating_sub(self.entry_count())
    }

    /// Fails if no line was understood, and sums up what was left out.
    pub fn finish(&mut self) -> anyhow::Result<()> {
        if self.rows.count == 0 && self.unknown_lines > 0 {
            let cause = match self.bare_lines {
                Some(Remark::BareGraph) => {
                    "this function_graph trace lacks the time or the CPU of its calls\n  = help: set `funcgraph-abstime`, `funcgraph-cpu` and `funcgraph-proc` in `trace_options`, and read the `trace` file again"
                }
                Some(_) => {
                    "its events lack the task, the CPU and the time\n  = help: set `context-info` in `trace_options`, and read the `trace` file again"
                }
                None => {
                    "no line is an event with a task, a CPU and a time\n  = help: in `trace_options`, set `context-info`, and clear `raw`, `hex` and `bin`"
                }
            };
            if self.bare_lines.is_some() {
                self.warnings.clear();
            }
            anyhow::bail!(cause);
        }
        if self.unknown_lines > MAX_SHOWN_LINES {
            self.warnings.push(format!(
                "{} in all were left out",
                counted(self.unknown_lines, "line")
            ));
        }
        if self.uncounted_losses > 0 {
            self.warnings.push(format!(
                "an unknown number of events was lost in {}, and counts as 1 in each",
                counted(self.uncounted_losses, "place")
            ));
        }
        let missing = self.missing_entries();
        if missing > 0 {
            self.warnings.push(format!(
                "the file lacks {missing} of the {} entries that its header counts",
                self.promised_entries
            ));
        }
        Ok(())
    }
}
