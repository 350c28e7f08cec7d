//! All the lines of a file, split. They can only be encoded once the last has had its say on the types.

use super::document::Record;
use super::line::{EventLine, LossLine};
use super::payload::Splitter;
use super::schema::Schema;
use crate::wording::counted;

/// How many of the lines that were not understood are shown, and how much of each.
const MAX_SHOWN_LINES: u64 = 20;
const MAX_SHOWN_CHARACTERS: usize = 200;

/// One event, apart from its payload.
pub struct Row<'a> {
    pub task: &'a str,
    pub flags: &'a str,
    pub time: u64,
    /// The index of its first field among the survey's values.
    pub first_value: usize,
    pub class: u32,
    pub pid: u32,
    pub tgid: Option<u32>,
    pub cpu: u32,
}

/// Events that were lost.
pub struct Gap {
    /// `None` if the count is for all CPUs together.
    pub cpu: Option<u32>,
    pub count: u64,
    /// The index of the row that follows the loss.
    pub next_row: usize,
}

#[derive(Default)]
pub struct Survey<'a> {
    pub schema: Schema<'a>,
    pub rows: Vec<Row<'a>>,
    /// The fields of all rows, as they are written.
    pub values: Vec<&'a str>,
    pub gaps: Vec<Gap>,
    splitter: Splitter<'a>,
    unknown_lines: u64,
}

impl<'a> Survey<'a> {
    pub fn add(&mut self, record: Record<'a>, warnings: &mut Vec<String>) {
        match record {
            Record::Event { line, may_be_cut } => self.add_event(&line, may_be_cut),
            Record::Loss(LossLine { cpu, count }) => {
                if count.is_none() {
                    warnings.push(format!(
                        "CPU {cpu} lost an unknown number of events, which counts as 1"
                    ));
                }
                self.add_gap(Some(cpu), count.unwrap_or(1));
            }
            Record::Overwritten(count) => self.add_gap(None, count),
            Record::Unknown { line_number, text } => {
                self.unknown_lines += 1;
                if self.unknown_lines <= MAX_SHOWN_LINES {
                    warnings.push(format!(
                        "line {line_number} is no event, and was left out: {text:.MAX_SHOWN_CHARACTERS$}"
                    ));
                }
            }
        }
    }

    fn add_event(&mut self, line: &EventLine<'a>, may_be_cut: bool) {
        let mut name = self.splitter.split(line.name, line.payload);
        if !self.schema.accepts(name, &self.splitter.fields, may_be_cut) {
            name = line.name;
            self.splitter.keep_whole(name, line.payload);
        }
        let fields = &self.splitter.fields;
        let class = self.schema.add(line, name, fields);
        self.rows.push(Row {
            task: line.task,
            flags: line.flags,
            time: line.time,
            first_value: self.values.len(),
            class: class as u32,
            pid: line.pid,
            tgid: line.tgid.flatten(),
            cpu: line.cpu,
        });
        self.values.extend(fields.iter().map(|field| field.text));
    }

    fn add_gap(&mut self, cpu: Option<u32>, count: u64) {
        self.gaps.push(Gap {
            cpu,
            count,
            next_row: self.rows.len(),
        });
    }

    /// Fails if no line was understood, and says how many were left out if not all were shown.
    pub fn finish(&self, warnings: &mut Vec<String>) -> anyhow::Result<()> {
        anyhow::ensure!(
            self.unknown_lines == 0 || !self.rows.is_empty(),
            "no line is an event\n  = help: record with the `nop` or the `function` tracer; `function_graph` has another form"
        );
        if self.unknown_lines > MAX_SHOWN_LINES {
            warnings.push(format!(
                "{} in all were left out",
                counted(self.unknown_lines, "line")
            ));
        }
        Ok(())
    }
}
