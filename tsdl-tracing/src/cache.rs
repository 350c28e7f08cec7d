//! Finding the id of a call's class again, by the address of its callsite.

use foldhash::HashMap;
use tracing_core::Metadata;

use crate::class::Occasion;
use crate::columns::Columns;

/// How many classes a thread finds without hashing.
const RECENT_COUNT: usize = 256;

/// A callsite and an occasion, as one layer sees them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    layer: u32,
    occasion: Occasion,
    /// The address of the callsite's metadata, which lives as long as the program.
    address: usize,
}

impl Site {
    #[inline]
    pub fn new(layer: u32, callsite: &'static Metadata<'static>, occasion: Occasion) -> Self {
        Self {
            layer,
            occasion,
            address: std::ptr::from_ref(callsite).addr(),
        }
    }

    /// Its place among the recent classes. The metadata of two callsites lie further apart than there are occasions.
    #[inline]
    fn slot(self) -> usize {
        (self.address / align_of::<Metadata>() + self.occasion as usize) % RECENT_COUNT
    }
}

/// The ids of all the classes that have been met.
#[derive(Debug, Default)]
pub struct ClassCache(HashMap<Site, HashMap<Columns, u64>>);

impl ClassCache {
    pub fn get(&self, site: Site, columns: &Columns) -> Option<u64> {
        self.0.get(&site)?.get(columns).copied()
    }

    pub fn insert(&mut self, site: Site, columns: &Columns, id: u64) {
        self.0.entry(site).or_default().insert(columns.clone(), id);
    }
}

#[derive(Clone, Copy)]
struct Recent {
    site: Site,
    packed_columns: u64,
    id: u64,
}

/// A thread's [`ClassCache`], behind a table of the classes that it used last.
pub struct RecentClasses {
    recent: Box<[Option<Recent>; RECENT_COUNT]>,
    all: ClassCache,
}

impl Default for RecentClasses {
    fn default() -> Self {
        Self {
            recent: Box::new([None; RECENT_COUNT]),
            all: ClassCache::default(),
        }
    }
}

impl RecentClasses {
    /// The id of a class. If the thread has not met it, `find` is asked.
    #[inline]
    pub fn get_or_insert_with(
        &mut self,
        site: Site,
        columns: &Columns,
        find: impl FnOnce() -> Option<u64>,
    ) -> Option<u64> {
        if let Some(recent) = &self.recent[site.slot()]
            && recent.site == site
            && columns.as_word() == Some(recent.packed_columns)
        {
            return Some(recent.id);
        }
        self.look_up(site, columns, find)
    }

    #[cold]
    fn look_up(
        &mut self,
        site: Site,
        columns: &Columns,
        find: impl FnOnce() -> Option<u64>,
    ) -> Option<u64> {
        let id = self.all.get(site, columns).or_else(|| {
            let id = find()?;
            self.all.insert(site, columns, id);
            Some(id)
        })?;
        self.recent[site.slot()] = columns.as_word().map(|packed_columns| Recent {
            site,
            packed_columns,
            id,
        });
        Some(id)
    }
}
