//! Holding back a new file that may be a copy of a followed one, where packets carry no id that would tell.
//!
//! A copy is often renamed over its original, whose reader then goes on in it. One that stays is read with a warning,
//! because two streams can have the same bytes.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::Messages;
use super::new_file::NewFile;
use crate::input::open::{FirstEvent, first_event};
use crate::report::warning::Warning;
use crate::source::{FileId, FileState, FollowedFile, UNFINISHED_GRACE};

/// How many of the files that begin alike a new one is compared with. All files without a clock do.
const MAX_COMPARED: usize = 64;

/// What a copy shares with its original: the trace, and the time of the first event.
#[derive(PartialEq, Eq, Hash)]
pub struct Beginning {
    trace: usize,
    cycles: u64,
}

pub enum Verdict {
    /// The file is to be read. It has a beginning if copies of it must be watched for.
    Read(Option<Beginning>),
    Wait,
}

/// A file that agrees with a followed one, and since when it has been in this state.
struct Suspect {
    state: FileState,
    since: Instant,
}

#[derive(Default)]
pub struct Copies {
    followed: HashMap<Beginning, Vec<Weak<FollowedFile>>>,
    suspects: HashMap<FileId, Suspect>,
    /// The files that have no event to compare yet, and since when.
    eventless: HashMap<FileId, Instant>,
}

impl Copies {
    pub fn note_followed(&mut self, beginning: Beginning, file: &Arc<FollowedFile>) {
        let alike = self.followed.entry(beginning).or_default();
        if alike.len() == MAX_COMPARED {
            alike.remove(0);
        }
        alike.push(Arc::downgrade(file));
    }

    /// Forgets the files that were held back, unless they are still among `new_files`.
    pub fn forget_all_but(&mut self, new_files: &[NewFile]) {
        let ids: HashSet<_> = new_files.iter().map(|new| &new.found.state.id).collect();
        self.suspects.retain(|id, _| ids.contains(id));
        self.eventless.retain(|id, _| ids.contains(id));
    }

    /// Decides whether to read `new` now. A file that `was_there` when following began is not held back.
    pub fn judge(&mut self, new: &NewFile, was_there: bool, messages: &mut Messages) -> Verdict {
        if new.start().is_some() || new.first.is_none() {
            return Verdict::Read(None);
        }
        let state = &new.found.state;
        let suspect = self.suspects.get(&state.id);
        let unchanged_for = suspect
            .filter(|suspect| suspect.state == *state)
            .map(|suspect| suspect.since.elapsed());
        if unchanged_for.is_some_and(|duration| duration < UNFINISHED_GRACE) {
            return Verdict::Wait;
        }
        let trace = new.trace.latest();
        let cycles = match first_event(&trace, &new.found.part()) {
            FirstEvent::At(cycles) => cycles,
            FirstEvent::None if !was_there => return self.await_event(&state.id),
            FirstEvent::None | FirstEvent::Damaged => return Verdict::Read(None),
        };
        let beginning = Beginning {
            trace: trace.index(),
            cycles,
        };
        if let Some(original) = self.original_of(new, &beginning) {
            if unchanged_for.is_none() && !was_there {
                let suspect = Suspect {
                    state: state.clone(),
                    since: Instant::now(),
                };
                self.suspects.insert(state.id.clone(), suspect);
                return Verdict::Wait;
            }
            let original = original.display().to_string();
            messages.push(Ok(Warning::SameBytes(original, new.found.name()).into()));
        }
        Verdict::Read(Some(beginning))
    }

    fn await_event(&mut self, id: &FileId) -> Verdict {
        let since = self
            .eventless
            .entry(id.clone())
            .or_insert_with(Instant::now);
        if since.elapsed() < UNFINISHED_GRACE {
            Verdict::Wait
        } else {
            Verdict::Read(None)
        }
    }

    /// The path of a followed file that has the bytes of `new`, as far as both go.
    fn original_of(&self, new: &NewFile, beginning: &Beginning) -> Option<PathBuf> {
        let mut alike = self
            .followed
            .get(beginning)?
            .iter()
            .filter_map(Weak::upgrade);
        let original = alike.find(|file| file.agrees_with(&new.found.path))?;
        Some(original.path())
    }
}
