//! What a function graph leaves unsaid: which task a CPU runs, and which function a closing brace ends.

use foldhash::{HashMap, HashSet};

use super::remark::Task;

/// What has a stack of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Thread {
    Task(u32),
    /// Each CPU has its own idle task, and they all have the PID 0.
    Idle {
        cpu: u32,
    },
    /// The task that runs before the CPU's first switch.
    First {
        cpu: u32,
    },
}

impl Thread {
    pub fn new(pid: Option<u32>, cpu: u32) -> Self {
        match pid {
            None => Self::First { cpu },
            Some(0) => Self::Idle { cpu },
            Some(pid) => Self::Task(pid),
        }
    }
}

/// A call that has not ended.
pub struct OpenCall {
    pub function: String,
    pub depth: u64,
    pub time: u64,
}

#[derive(Default)]
pub struct CallStacks {
    stacks: HashMap<Thread, Vec<OpenCall>>,
    /// The task that each CPU runs, once a switch has told it.
    pub running: HashMap<u32, Task<String>>,
    /// The task that each CPU ran before its first switch.
    pub first_tasks: HashMap<u32, Task<String>>,
    /// The CPUs that have had a line with no task.
    cpus_without_task: HashSet<u32>,
}

impl CallStacks {
    pub fn note_unknown_task(&mut self, cpu: u32) {
        self.cpus_without_task.insert(cpu);
    }

    /// Whether any line has no task, and no later switch has told it.
    pub fn lacks_any_task(&self) -> bool {
        self.cpus_without_task
            .iter()
            .any(|cpu| !self.first_tasks.contains_key(cpu))
    }

    pub fn switch(&mut self, cpu: u32, previous: Task<&str>, next: Task<&str>) {
        let owned = |task: Task<&str>| Task {
            name: task.name.to_owned(),
            pid: task.pid,
        };
        self.first_tasks
            .entry(cpu)
            .or_insert_with(|| owned(previous));
        self.running.insert(cpu, owned(next));
        if let Some(stack) = self.stacks.remove(&Thread::First { cpu }) {
            self.stacks
                .insert(Thread::new(Some(previous.pid), cpu), stack);
        }
    }

    pub fn enter(&mut self, thread: Thread, call: OpenCall) {
        let stack = self.stacks.entry(thread).or_default();
        // Calls that are as deep have ended in lines that were lost.
        stack.truncate(stack.partition_point(|open| open.depth < call.depth));
        stack.push(call);
    }

    /// The call that an exit at `depth` ends, if the log has its entry.
    pub fn exit(&mut self, thread: Thread, depth: u64) -> Option<OpenCall> {
        let stack = self.stacks.get_mut(&thread)?;
        stack.truncate(stack.partition_point(|open| open.depth <= depth));
        let call = stack.pop_if(|open| open.depth == depth);
        if stack.is_empty() {
            self.stacks.remove(&thread);
        }
        call
    }

    /// Forgets all open calls. After a loss, a brace may end another call of the same depth.
    pub fn forget(&mut self) {
        self.stacks.clear();
    }
}
