//! Recognising ftrace text, and running the two passes over it.

use std::io::{self, Read};

use anyhow::ensure;

use super::declare::declare;
use super::encode::Encoder;
use super::line;
use super::page::{self, Page};
use super::prefix;
use super::records::{Record, RecordReader};
use super::remark::{self, DUMP_HEADING, Remark};
use super::survey::Survey;
use super::text::{self, Line};
use crate::import::log::Log;

/// Whether a file that has this `start` is ftrace text, or a page that may hold some.
pub fn is_certain(start: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(start);
    page::is_page(&text) || lines(&text).any(is_of_ftrace)
}

/// Whether a file that has this `start` may be a log of the kernel, in which a dump can follow any number of messages.
pub fn is_likely(start: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(start);
    let messages = lines(&text).take(3).filter_map(prefix::kernel_message);
    messages.count() == 3 && !text.contains('\0')
}

/// The lines that are not blank.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r'])
        .filter(|line| !line.trim().is_empty())
}

fn is_of_ftrace(line: &str) -> bool {
    let line = prefix::unquoted(line);
    let line = prefix::kernel_message(line).unwrap_or(line).trim();
    let headings = ["# tracer:", "# entries-in-buffer", "cpus=", DUMP_HEADING];
    let has_graph_columns = line.starts_with(|c: char| c.is_ascii_digit()) && line.contains('|');
    headings.iter().any(|heading| line.starts_with(heading))
        || line::event(line).is_some()
        || (has_graph_columns && remark::bare_line(line) == Some(Remark::BareGraph))
}

pub fn import(reader: &mut dyn Read, log: &mut Log) -> anyhow::Result<()> {
    let mut survey = Survey::default();
    let outcome = read_text(reader, &mut survey).and_then(|()| survey.finish());
    log.warnings.append(&mut survey.warnings);
    log.errors.append(&mut survey.errors);
    outcome?;

    let mut context = survey.schema.context;
    context.lacks_pid = survey.calls.lacks_any_task();
    let classes = survey.schema.classes();
    let metadata = log.declare(&declare(context, &classes))?;
    let encoder = Encoder {
        metadata: &metadata,
        context,
        classes: &classes,
        first_tasks: &survey.calls.first_tasks,
    };
    let batches = survey.rows.finish()?;
    log.add_stream(String::new(), |spool| encoder.encode(batches, spool))?;
    survey.losses.add_streams(&metadata, log)
}

/// Gives `survey` the records of a file. If reading fails, those before that count, and the failure is among its errors.
fn read_text(reader: &mut dyn Read, survey: &mut Survey) -> anyhow::Result<()> {
    let mut records = RecordReader::default();
    let mut handle = |record: Record| survey.add(record);
    let mut page = None;
    let mut first_line_is_kernels = None;
    let mut line_count = 0;
    let outcome = text::each_line(reader, |mut line: Line| -> io::Result<()> {
        line_count = line.number;
        if first_line_is_kernels.is_none() && !line.text.trim().is_empty() {
            first_line_is_kernels = Some(prefix::kernel_message(line.text).is_some());
            page = page::is_page(line.text).then(Page::default);
        }
        if let Some(page) = &mut page {
            let Some(text) = page.text_in(line.text) else {
                return Ok(());
            };
            line.may_be_cut &= text.len() == line.text.len();
            line.text = text;
        }
        records.add(line, &mut handle)
    });
    records.finish(&mut handle)?;
    if let Err(error) = outcome {
        survey.errors.push(format!(
            "nothing after line {line_count} can be read: {error}"
        ));
        return Ok(());
    }
    ensure!(
        page.is_none_or(|page| page.has_text),
        "this page holds no ftrace text"
    );
    ensure!(
        first_line_is_kernels != Some(true) || survey.entry_count() > 0,
        "this log of the kernel holds no dump of ftrace's events\n  = help: boot with `ftrace_dump_on_oops`, or give the `trace` file of tracefs"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    const LOG: &str = "\
# tracer: nop
a-1 [000] 1: e: a=1
a-1 (  1) [000] d..3 1.000001: sched_switch: in:log:9 [120] S ==> é:0 [120]
1.0 | 0) a-1 | 1.5 us |  f();
1.1 | 0)     |         |  g() {
 0) a-1 => b-2
CPU:1 [LOST 5 EVENTS]
##### CPU 0 buffer started ####
[ 1.0] a-1 0d. 5us : <stack trace>
 => é
net:   b-2 [001] 3: p: (f <- g) s=\"é\" l={1 2} [v=0.5]
b-2 [001] 4: sys_enter: NR 1 (1, 2)
b-2 [001] 5: workqueue_queue_work: work struct=a0 t = 5 [ns], u=-1
b-2 [001] 6: 0: C|1|é|2
";

    #[test]
    fn a_log_with_random_damage_always_imports_as_a_valid_trace() {
        let whole = LOG.as_bytes().to_vec();
        // The first event stays whole, so that the file is always a log.
        let damage_start = LOG.find("a-1 (").unwrap();
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..1000 {
            let mut log = whole.clone();
            for _ in 0..20 {
                let offset = rng.usize(damage_start..log.len());
                log[offset] = whole[rng.usize(..whole.len())];
            }
            let import = crate::import("log", &log).unwrap();
            let shown = String::from_utf8_lossy(&log);
            assert!(import.errors.is_empty(), "{:?} for {shown}", import.errors);
            let trace = tsdl_trace::Trace::options()
                .open_all([import.input])
                .unwrap();
            assert!(trace.events().all(|event| event.is_ok()), "{shown}");
        }
    }
}
