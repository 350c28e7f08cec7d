//! Sorting the files of a trace into streams, by their first packets.

use std::collections::HashMap;
use std::sync::Arc;

use super::look::{Look, look};
use super::{ring, runs, twins};
use crate::classes::info::TraceInfo;
use crate::events::packet::Stream;
use crate::report::warning::Warning;
use crate::stream::{Part, StreamSource};

/// The files that carry one stream's id, or one file that carries none.
struct Group {
    class: usize,
    id: Option<u64>,
    parts: Vec<Part>,
}

/// What the files of a trace turn out to be.
#[derive(Default)]
pub struct Survey {
    pub streams: Vec<StreamSource>,
    /// The names of the files that are text.
    pub text_files: Vec<String>,
    pub warnings: Vec<Warning>,
}

/// Finds the streams that `parts` make up.
pub fn survey(trace: &Arc<TraceInfo>, parts: Vec<Part>) -> Survey {
    let mut survey = Survey::default();
    let groups = survey.group(trace, parts);
    let without_id = groups.iter().filter(|group| group.id.is_none());
    let lone_parts = without_id.flat_map(|group| &group.parts).collect();
    survey.warnings = twins::find(trace, lone_parts);
    let mut next_number = 0;
    for group in groups {
        let id = group.id.unwrap_or(next_number);
        if group.id.is_none() {
            next_number += 1;
        }
        for parts in runs::split(trace, group.parts) {
            let index = trace.context.streams.take(1);
            let name = parts[0].name.clone();
            let stream = Stream::new(index, id, name, Arc::clone(trace), group.class);
            survey.add_stream(trace, stream, parts);
        }
    }
    survey
}

impl Survey {
    /// Groups `parts` by the stream that they name, and sets the text files aside.
    fn group(&mut self, trace: &Arc<TraceInfo>, parts: Vec<Part>) -> Vec<Group> {
        let mut groups = Vec::<Group>::new();
        let mut by_id = HashMap::new();
        for mut part in parts.into_iter().filter(|part| !part.range.is_empty()) {
            let mut class = 0;
            if part.is_recorded() {
                match look(trace, &part) {
                    Look::Packet(first) => {
                        class = first.class;
                        part.first = Some(first.info);
                    }
                    Look::Text => {
                        self.text_files.push(part.name);
                        continue;
                    }
                    Look::Damaged(_) | Look::Unused | Look::Unreadable => {}
                }
            }
            // Files continue one stream if they carry its id, and times to put them in order by.
            let timed_first = part.first.filter(|first| first.begin.is_some());
            let id = timed_first.and_then(|first| first.stream_instance);
            let index = match id {
                Some(id) => *by_id.entry((class, id)).or_insert(groups.len()),
                None => groups.len(),
            };
            if index == groups.len() {
                let parts = Vec::new();
                groups.push(Group { class, id, parts });
            }
            groups[index].parts.push(part);
        }
        groups
    }

    fn add_stream(&mut self, trace: &Arc<TraceInfo>, stream: Stream, mut parts: Vec<Part>) {
        // A file that cannot be read says so when its turn comes.
        if let [only] = &parts[..]
            && let Ok(Some(unwrapped)) = ring::unwrap(trace, stream.class(), only)
        {
            if only.first.is_some_and(|first| first.sequence.is_none()) {
                let start = unwrapped[0].range.start;
                self.warnings
                    .push(Warning::Reordered(only.name.clone(), start));
            }
            parts = unwrapped;
        }
        let parts = parts.into();
        self.streams.push(StreamSource { stream, parts });
    }
}
