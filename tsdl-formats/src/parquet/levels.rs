//! The levels of a column, cut into pages and encoded.

use super::encodings::RunEncoder;
use crate::arrow::levels::{Levels, Run};

/// A page ends within a row when it has so many slots, which the first version of data pages allows.
const MAX_PAGE_SLOTS: usize = 1 << 22;

pub struct PageLevels {
    /// What the content of the page starts with.
    pub encoded: Vec<u8>,
    pub slot_count: usize,
    pub value_count: usize,
}

/// The pages of the latest levels. The members of a struct that are never null all have the same.
#[derive(Default)]
pub struct PagedLevels {
    levels: Option<Levels>,
    page_slots: usize,
    pages: Vec<PageLevels>,
}

impl PagedLevels {
    /// The pages of `levels`, of which each ends with the row in which it reaches `page_slots`.
    pub fn of(&mut self, levels: &Levels, page_slots: usize) -> &[PageLevels] {
        let is_known = self.levels.as_ref().is_some_and(|latest| latest.is(levels));
        if !is_known || page_slots != self.page_slots {
            *self = Self {
                levels: Some(levels.clone()),
                page_slots,
                pages: pages(levels, page_slots),
            };
        }
        &self.pages
    }
}

fn pages(levels: &Levels, page_slots: usize) -> Vec<PageLevels> {
    let mut pages = Vec::new();
    let mut page = OpenPage::new(levels);
    for mut run in levels.runs() {
        let starts_rows = run.repetition == 0;
        let limit = if starts_rows {
            page_slots
        } else {
            MAX_PAGE_SLOTS
        };
        while run.len > 0 {
            if page.slot_count >= limit {
                pages.push(page.finish());
                page = OpenPage::new(levels);
            }
            let len = run.len.min(limit - page.slot_count);
            page.add(Run { len, ..run }, levels);
            run.len -= len;
        }
    }
    pages.push(page.finish());
    pages
}

/// The levels of the page that is being filled.
struct OpenPage {
    /// A column outside all lists has none.
    repetitions: Option<RunEncoder>,
    definitions: RunEncoder,
    slot_count: usize,
    value_count: usize,
}

impl OpenPage {
    fn new(levels: &Levels) -> Self {
        let max_repetition = levels.max_repetition.into();
        Self {
            repetitions: (max_repetition > 0).then(|| RunEncoder::new(max_repetition)),
            definitions: RunEncoder::new(levels.max_definition.into()),
            slot_count: 0,
            value_count: 0,
        }
    }

    #[inline(always)]
    fn add(&mut self, run: Run, levels: &Levels) {
        if let Some(repetitions) = &mut self.repetitions {
            repetitions.push(run.repetition.into(), run.len);
        }
        self.definitions.push(run.definition.into(), run.len);
        self.slot_count += run.len;
        self.value_count += run.len * usize::from(levels.has_values(&run));
    }

    fn finish(self) -> PageLevels {
        let mut encoded = Vec::new();
        for encoder in self.repetitions.into_iter().chain([self.definitions]) {
            let runs = encoder.finish();
            encoded.extend((runs.len() as u32).to_le_bytes());
            encoded.extend(runs);
        }
        PageLevels {
            encoded,
            slot_count: self.slot_count,
            value_count: self.value_count,
        }
    }
}
