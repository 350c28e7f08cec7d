//! Sorting the files of a trace into streams, by their first packets.

use std::collections::HashMap;
use std::sync::Arc;

use super::look::{Look, look};
use super::{mixed, ring, runs, twins};
use crate::classes::info::TraceInfo;
use crate::events::packet::Stream;
use crate::report::warning::Warning;
use crate::stream::{Part, StreamSource, can_tell_streams_apart};

/// The files that carry one stream's id, or one file that carries none.
struct Group {
    class: usize,
    id: Option<u64>,
    parts: Vec<Part>,
    /// The stream's name, if that is not the name of its first file.
    name: Option<String>,
}

#[derive(Default)]
struct Groups {
    all: Vec<Group>,
    /// The index of the group for each stream class and id.
    by_id: HashMap<(usize, u64), usize>,
}

impl Groups {
    fn add(&mut self, class: usize, part: Part, name: Option<String>) {
        // Files continue one stream if they carry its id, and times to put them in order by.
        let timed_first = part.first.filter(|first| first.begin.is_some());
        let id = timed_first.and_then(|first| first.stream_instance);
        let index = match id {
            Some(id) => *self.by_id.entry((class, id)).or_insert(self.all.len()),
            None => self.all.len(),
        };
        if index == self.all.len() {
            let parts = Vec::new();
            self.all.push(Group {
                class,
                id,
                parts,
                name,
            });
        }
        self.all[index].parts.push(part);
    }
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
    let lone_parts = without_id.flat_map(|group| &group.parts);
    let whole_files = lone_parts.filter(|part| part.share.is_none()).collect();
    survey.warnings = twins::find(trace, whole_files);
    let mut next_number = 0;
    for group in groups {
        let id = group.id.unwrap_or(next_number);
        if group.id.is_none() {
            next_number += 1;
        }
        let mut own_name = group.name;
        for parts in runs::split(trace, group.parts) {
            let index = trace.context.streams.take(1);
            let name = own_name.take().unwrap_or_else(|| parts[0].name.clone());
            let stream = Stream::new(index, id, name, Arc::clone(trace), group.class);
            survey.add_stream(trace, stream, parts);
        }
    }
    survey
}

impl Survey {
    /// Groups `parts` by the stream that they name, and sets the text files aside.
    fn group(&mut self, trace: &Arc<TraceInfo>, parts: Vec<Part>) -> Vec<Group> {
        let mut groups = Groups::default();
        let sampled_packets = mixed::SAMPLED_PACKETS / parts.len().max(1);
        let may_be_mixed = sampled_packets > 0 && can_tell_streams_apart(trace.metadata());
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
            // A file that cannot be read says so when its turn comes.
            if may_be_mixed
                && part.first.is_some()
                && let Ok(Some(streams)) = mixed::split(trace, &part, sampled_packets)
            {
                for stream in streams {
                    groups.add(stream.first.class, stream.part, Some(stream.name));
                }
            } else {
                groups.add(class, part, None);
            }
        }
        groups.all
    }

    fn add_stream(&mut self, trace: &Arc<TraceInfo>, stream: Stream, mut parts: Vec<Part>) {
        // A file that cannot be read says so when its turn comes.
        if let [only] = &parts[..]
            && only.share.is_none()
            && !trace.context.options.decoding.wraps_early()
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
