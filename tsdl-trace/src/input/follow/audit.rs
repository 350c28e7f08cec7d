//! Reporting what a followed folder lacks, once it is clear that it is not just unfinished.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::Messages;
use crate::classes::info::TraceInfo;
use crate::input::open::{Folder, Index, Listing};
use crate::report::error::Error;
use crate::report::missing::Missing;
use crate::source::UNFINISHED_GRACE;

#[derive(Default)]
pub struct Audit {
    last_time: Option<Instant>,
    /// What was missing at the last time.
    suspected: HashSet<Missing>,
    reported: HashSet<Missing>,
    /// The greatest length that each stream file beside an index has been listed with.
    listed_lens: HashMap<PathBuf, u64>,
}

impl Audit {
    /// Reports what is missing in `listing`, and already was a while ago.
    pub fn report_lasting(&mut self, listing: &mut Listing, messages: &mut Messages) {
        self.note_lens(listing);
        let is_due = self
            .last_time
            .is_none_or(|time| time.elapsed() >= UNFINISHED_GRACE);
        if !is_due {
            return;
        }
        let all = listing.take_missing();
        for missing in &all {
            if self.suspected.contains(missing) {
                messages.extend(self.report_once(missing.clone()).map(Err));
            }
        }
        self.suspected = all.into_iter().collect();
        self.last_time = Some(Instant::now());
    }

    /// The error for `missing`, unless it has been given before.
    pub fn report_once(&mut self, missing: Missing) -> Option<Error> {
        let is_new = self.reported.insert(missing.clone());
        is_new.then(|| missing.into())
    }

    fn note_lens(&mut self, listing: &Listing) {
        let indexed = listing.folders.iter().filter(|it| !it.indexes.is_empty());
        for file in indexed.flat_map(|folder| &folder.streams) {
            let len = self.listed_lens.entry(file.path.clone()).or_default();
            *len = file.state.len.max(*len);
        }
    }

    /// What the stream files of `folder` lack, by their indexes. A file may be cut or deleted after it has been read.
    pub fn check_indexes(&self, trace: &Arc<TraceInfo>, folder: &Folder) -> Vec<Missing> {
        let mut all = Vec::new();
        for index in folder.indexes.iter().filter_map(|path| Index::read(path)) {
            let Some(missing) = index.check(trace, folder) else {
                continue;
            };
            let listed_len = self.listed_lens.get(&index.stream);
            let was_whole = listed_len.is_some_and(|&len| len >= index.stream_len());
            let is_zeroed = matches!(missing, Missing::Packet { .. });
            if is_zeroed || !was_whole {
                all.push(missing);
            }
        }
        all
    }
}
