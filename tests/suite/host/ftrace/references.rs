//! Imports that are held against Perfetto's trace processor and the kernel's documentation.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tsdl_tests::process::Run;
use tsdl_tests::{command, corpus, entries, folder_with};

use super::events_of;
use crate::fixtures::cell;
use crate::host::timelines::processor;

/// Where Debian's package `linux-doc` has the sources of its pages on tracing, below the folder of each version.
const TRACING_PAGES: &str = "Documentation/trace";

const SWITCHES: &str =
    "select ts || ' ' || cpu || ' ' || tid || ' ' || priority from sched join thread using (utid)";
const SLICES: &str = "select ts || ' ' || tid || ' ' || slice.name from slice
    join thread_track on track_id = thread_track.id join thread using (utid)";

/// The values at `pointers` in each event that has them all, as sorted rows.
fn rows(events: &[Value], pointers: &[&str]) -> Vec<String> {
    let row = |event: &Value| {
        let cells = pointers
            .iter()
            .map(|pointer| event.pointer(pointer).map(cell));
        cells
            .collect::<Option<Vec<_>>>()
            .map(|cells| cells.join(" "))
    };
    sorted(events.iter().filter_map(row).collect())
}

fn sorted(mut rows: Vec<String>) -> Vec<String> {
    rows.sort();
    rows
}

/// `row` with its time, which comes first, rounded to the microseconds of the log. Perfetto reads it through a float.
fn with_rounded_time(row: &str) -> String {
    let (time, rest) = row.split_once(' ').unwrap();
    let microseconds = (time.parse::<u64>().unwrap() + 500) / 1000;
    format!("{microseconds}000 {rest}")
}

#[test]
#[ignore = "needs the corpus and Perfetto's processor"]
fn switches_and_markers_are_perfettos() {
    for (page, switch_count) in [("surfaceflinger.html", 715), ("trace_systrace.html", 4)] {
        let page = corpus(&format!("ftrace/{page}"));
        let tables = processor::query_with_errors(&page, &[SWITCHES, SLICES]);
        let theirs = |index: usize| {
            sorted(
                tables[index]
                    .iter()
                    .map(|row| with_rounded_time(row))
                    .collect(),
            )
        };

        let mut events = events_of(&page);
        let switches = rows(
            &events,
            &[
                "/time_ns",
                "/common_context/cpu",
                "/payload/next_pid",
                "/payload/next_prio",
            ],
        );
        assert_eq!(switches.len(), switch_count);
        assert_eq!(switches, theirs(0));

        events.retain(|event| event["payload"]["event"] == "B");
        assert_eq!(
            rows(
                &events,
                &["/time_ns", "/common_context/pid", "/payload/func"]
            ),
            theirs(1)
        );
    }
}

/// The indented blocks of a page that start with the heading of a `trace` file.
fn samples(page: &str) -> Vec<String> {
    let mut samples = Vec::new();
    let mut margin = None;
    for line in page.lines() {
        if let Some((indent, _)) = line.split_once("# tracer:") {
            margin = Some(indent);
            samples.push(String::new());
        } else if line.starts_with(|c: char| !c.is_whitespace()) {
            margin = None;
        }
        if let Some((margin, sample)) = margin.zip(samples.last_mut()) {
            *sample += line.strip_prefix(margin).unwrap_or(line);
            sample.push('\n');
        }
    }
    samples
}

/// How many events a line of a sample stands for. Only one with a time does for any.
fn event_count(line: &str) -> usize {
    let is_time = |word: &str| {
        let number = word.trim_end_matches([':', '+', '!', '#', '*', '@', '$']);
        let is_seconds =
            word.ends_with(':') && number.contains('.') && number.parse::<f64>().is_ok();
        is_seconds || number.strip_suffix("us").is_some_and(is_integer)
    };
    let is_of_timed_graph = line
        .split_once(" us |")
        .is_some_and(|(time, _)| is_integer(time.trim()));
    if is_of_timed_graph {
        // A function that calls no other has one line for its entry and its exit.
        return if line.ends_with("();") { 2 } else { 1 };
    }
    usize::from(!line.trim_start().starts_with('#') && line.split_whitespace().any(is_time))
}

fn is_integer(text: &str) -> bool {
    text.parse::<u64>().is_ok()
}

#[test]
#[ignore = "needs the package linux-doc"]
fn every_timed_line_in_the_kernels_documentation_is_an_event() {
    let versions = entries(Path::new("/usr/share/doc"))
        .into_iter()
        .filter(|folder| {
            let name = folder.file_name().unwrap().to_string_lossy();
            name.starts_with("linux-doc-")
        });
    let pages = versions.flat_map(|folder| entries(&folder.join(TRACING_PAGES)));
    let mut sample_count = 0;
    for page in pages.filter(|page| fs::metadata(page).unwrap().is_file()) {
        for sample in samples(&command!("zcat", "--force", &page).text()) {
            sample_count += 1;
            let folder = folder_with(&[("sample", sample.as_bytes())]);
            let outcome = tsdl!("print", "--format=json", folder.path().join("sample")).outcome();
            let timed_count: usize = sample.lines().map(event_count).sum();
            let what = format!("{}: {}\n{sample}", page.display(), outcome.err);
            assert_eq!(outcome.out.lines().count(), timed_count, "{what}");
            assert!(
                outcome.code == Some(0) || outcome.err.contains("funcgraph-abstime"),
                "{what}"
            );
        }
    }
    assert!(sample_count >= 30, "{sample_count} samples");
}
