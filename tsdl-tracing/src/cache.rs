//! Finding the id of a call's class again, by the address of its callsite.

use foldhash::HashMap;
use tracing_core::Metadata;

use crate::class::Occasion;
use crate::payload::Column;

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
}

/// The classes of one site. Nearly every site has only its first.
#[derive(Debug)]
struct SiteClasses {
    first_columns: Box<[Column]>,
    first_id: u64,
    others: HashMap<Box<[Column]>, u64>,
}

#[derive(Debug, Default)]
pub struct ClassCache(HashMap<Site, SiteClasses>);

impl ClassCache {
    #[inline]
    pub fn get(&self, site: Site, columns: &[Column]) -> Option<u64> {
        let classes = self.0.get(&site)?;
        if *classes.first_columns == *columns {
            return Some(classes.first_id);
        }
        classes.others.get(columns).copied()
    }

    pub fn insert(&mut self, site: Site, columns: &[Column], id: u64) {
        let classes = self.0.entry(site).or_insert_with(|| SiteClasses {
            first_columns: columns.into(),
            first_id: id,
            others: HashMap::default(),
        });
        if classes.first_id != id {
            classes.others.insert(columns.into(), id);
        }
    }
}
