//! The threads that have been seen, and the ids by which they are found.

use std::sync::Arc;

use foldhash::HashMap;
use tsdl_trace::Thread;

use super::hosts::{CpuIndex, HostIndex};

/// The inode of the PID namespace that Linux starts with.
const ROOT_NAMESPACE: i64 = 0xefff_fffc;

/// The [`index`](Thread::index) of a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadIndex(pub usize);

/// A range of ids in which no two living threads have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Space {
    pub host: HostIndex,
    namespace: i64,
}

impl Space {
    #[inline]
    pub fn new(host: HostIndex, namespace: Option<i64>) -> Self {
        // LTTng records 0 for a namespace that it cannot find out.
        let namespace = namespace.filter(|&inode| inode != 0);
        Self {
            host,
            namespace: namespace.unwrap_or(ROOT_NAMESPACE),
        }
    }

    #[inline]
    pub fn root(host: HostIndex) -> Self {
        Self::new(host, None)
    }
}

/// A way to find a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    Tid(Space, i64),
    /// The thread with this id in this process. It is used where two processes have threads of one id, as those of
    /// containers do whose namespace is not recorded.
    InProcess {
        space: Space,
        pid: i64,
        tid: i64,
    },
    Idle(CpuIndex),
    /// Any thread of a process, of which only the process or a hash of the name is known.
    Vague {
        space: Space,
        pid: Option<i64>,
        name_hash: u64,
    },
}

/// What is known of one thread.
pub struct Entry {
    pub thread: Arc<Thread>,
    /// The thread under its name before the last. Tracers may differ on a name, and then it changes back and forth.
    former: Option<Arc<Thread>>,
    pub host: HostIndex,
    /// The id that the thread itself sees, if it is in a container.
    pub virtual_tid: Option<i64>,
    /// The CPU that the thread was last given.
    pub cpu: Option<CpuIndex>,
    /// Whether its creation has been announced, and its fork is still to come.
    pub awaits_fork: bool,
}

impl Entry {
    #[inline]
    pub fn set_name(&mut self, name: &[u8]) {
        if !has_name(&self.thread, name) {
            self.rename(name);
        }
    }

    fn rename(&mut self, name: &[u8]) {
        if let Some(former) = &mut self.former
            && has_name(former, name)
        {
            std::mem::swap(former, &mut self.thread);
            return;
        }
        let name = String::from_utf8_lossy(name);
        if !has_name(&self.thread, name.as_bytes()) {
            self.former = Some(Arc::clone(&self.thread));
            Arc::make_mut(&mut self.thread).name = Some(name.into());
        }
    }

    #[inline]
    pub fn set_pid(&mut self, pid: i64) {
        if self.thread.pid != Some(pid) {
            self.former = None;
            Arc::make_mut(&mut self.thread).pid = Some(pid);
        }
    }
}

#[inline]
fn has_name(thread: &Thread, name: &[u8]) -> bool {
    thread.name.as_deref().map(str::as_bytes) == Some(name)
}

#[derive(Default)]
pub struct Table {
    entries: Vec<Entry>,
    /// The threads at an [`Address::Tid`]. Nearly every look-up is for one, and this key is quicker to hash and compare.
    by_tid: HashMap<(Space, i64), ThreadIndex>,
    by_other_address: HashMap<Address, ThreadIndex>,
}

impl Table {
    /// The thread at `address`. If there is none, it is added.
    #[inline(always)]
    pub fn find(&mut self, host: HostIndex, address: Address) -> ThreadIndex {
        match self.known(address) {
            Some(index) => index,
            None => self.add(host, address),
        }
    }

    /// The thread at `address`, if there is one. Inlined, an address never has to be put together in memory.
    #[inline(always)]
    pub fn known(&self, address: Address) -> Option<ThreadIndex> {
        let found = match address {
            Address::Tid(space, tid) => self.by_tid.get(&(space, tid)),
            other => self.by_other_address.get(&other),
        };
        found.copied()
    }

    /// Adds a thread, which takes the place of any that had `address`.
    #[cold]
    pub fn add(&mut self, host: HostIndex, address: Address) -> ThreadIndex {
        let index = ThreadIndex(self.entries.len());
        let mut thread = Thread::new(index.0);
        (thread.pid, thread.tid) = match address {
            Address::Tid(_, tid) => (None, Some(tid)),
            Address::InProcess { pid, tid, .. } => (Some(pid), Some(tid)),
            Address::Idle(_) => (Some(0), Some(0)),
            Address::Vague { pid, .. } => (pid, None),
        };
        self.entries.push(Entry {
            thread: Arc::new(thread),
            former: None,
            host,
            virtual_tid: None,
            cpu: None,
            awaits_fork: false,
        });
        match address {
            Address::Tid(space, tid) => self.by_tid.insert((space, tid), index),
            other => self.by_other_address.insert(other, index),
        };
        index
    }

    /// Notes that the thread at `index` sees itself as `virtual_tid`, in a `namespace` if that is recorded.
    pub fn add_alias(&mut self, index: ThreadIndex, virtual_tid: i64, namespace: Option<i64>) {
        let host = self[index].host;
        if self[index].thread.tid != Some(virtual_tid) {
            // The state dump gives a thread's innermost namespace first.
            self[index].virtual_tid.get_or_insert(virtual_tid);
        }
        let space = Space::new(host, namespace);
        if space != Space::root(host) {
            self.by_tid.insert((space, virtual_tid), index);
        }
    }
}

impl std::ops::Index<ThreadIndex> for Table {
    type Output = Entry;

    #[inline]
    fn index(&self, index: ThreadIndex) -> &Entry {
        &self.entries[index.0]
    }
}

impl std::ops::IndexMut<ThreadIndex> for Table {
    #[inline]
    fn index_mut(&mut self, index: ThreadIndex) -> &mut Entry {
        &mut self.entries[index.0]
    }
}
