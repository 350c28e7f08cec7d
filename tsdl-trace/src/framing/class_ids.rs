//! Finding an event class by its id.

use foldhash::HashMap;

/// Finds the index of an event class from its id. Small ids index a table, and the others are hashed.
pub struct ClassIds {
    /// The lowest id that is not small. It keeps the table in proportion to the number of classes.
    small_limit: u64,
    small: Vec<u32>,
    large: HashMap<u64, u32>,
}

impl ClassIds {
    /// The index for an id that no class has. It is past the end of any list of classes.
    const UNKNOWN: u32 = u32::MAX;

    const MAX_SMALL_LIMIT: u64 = 1 << 17;

    pub fn new(class_count: usize) -> Self {
        Self {
            small_limit: (256 + 8 * class_count as u64).min(Self::MAX_SMALL_LIMIT),
            small: Vec::new(),
            large: HashMap::default(),
        }
    }

    pub fn is_small(&self, id: u64) -> bool {
        id < self.small_limit
    }

    pub fn insert(&mut self, id: u64, index: u32) {
        if !self.is_small(id) {
            self.large.insert(id, index);
            return;
        }
        let id = id as usize;
        if self.small.len() <= id {
            self.small.resize(id + 1, Self::UNKNOWN);
        }
        self.small[id] = index;
    }

    /// The index of the class with `id`, or [`Self::UNKNOWN`].
    #[inline]
    pub fn index_of(&self, id: u64) -> u32 {
        let in_table = usize::try_from(id).ok().and_then(|id| self.small.get(id));
        let index = in_table.or_else(|| self.large.get(&id));
        index.copied().unwrap_or(Self::UNKNOWN)
    }
}
