//! Reporting what a followed folder lacks, once it is clear that it is not just unfinished.

use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

use super::{Messages, UNFINISHED_GRACE};
use crate::input::open::Listing;
use crate::report::error::{Error, ErrorKind};
use crate::report::missing::Missing;

#[derive(Default)]
pub struct Audit {
    last_time: Option<Instant>,
    /// What was missing at that time.
    suspected: HashSet<Missing>,
    reported: HashSet<Missing>,
}

impl Audit {
    /// Reports what is missing in `listing`, and already was a while ago.
    pub fn report(&mut self, listing: &mut Listing, messages: &mut Messages) {
        if self
            .last_time
            .is_some_and(|time| time.elapsed() < UNFINISHED_GRACE)
        {
            return;
        }
        let mut all = listing.take_orphans();
        all.append(&mut listing.missing);
        for missing in &all {
            if self.suspected.contains(missing) && self.reported.insert(missing.clone()) {
                messages.push(Err(missing.clone().into()));
            }
        }
        self.suspected = all.into_iter().collect();
        self.last_time = Some(Instant::now());
    }
}

/// What is known of `root` after listing it has failed. One that is absent may come back.
pub fn listing_of_failure(root: &Path, error: &Error) -> Listing {
    let mut listing = Listing::default();
    if let ErrorKind::Io(_, error) = error.kind()
        && error.kind() != std::io::ErrorKind::NotFound
    {
        listing.missing.push(Missing::Unreadable {
            path: root.to_owned(),
            reason: error.kind().to_string(),
        });
    }
    listing
}
