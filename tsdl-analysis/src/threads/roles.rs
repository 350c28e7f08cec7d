//! What the events of a class say about threads, going by its name and its fields.

use tsdl_trace::model::Scope;
use tsdl_trace::{Class, TraceInfo};

use crate::fields::{CONTEXTS, Member, PAYLOAD, short_name};
use crate::tracer::Tracer;

/// The fields that say where an event happened.
pub struct Whereabouts {
    pub cpu: Member,
    /// Whether the field `cpu` is the packet's, and so need not be read for each event.
    pub is_cpu_per_packet: bool,
    pub tid: Member,
    pub pid: Member,
    pub name: Member,
    /// The PID namespace that the ids belong to, if that need not be the host's own.
    pub namespace: Member,
    /// Whether the ids are those that the thread itself sees, which differ from the kernel's in a container.
    pub has_virtual_ids: bool,
}

impl Whereabouts {
    fn of(class: Class, tracer: Tracer) -> Self {
        let context = |names| Member::integer(class, CONTEXTS, names);
        let payload = |names| Member::integer(class, PAYLOAD, names);
        let cpu = context(&["cpu_id", "cpu"]).or(payload(&["perf_cpu"]));
        let mut fields = Self {
            is_cpu_per_packet: cpu.scope() == Some(Scope::PacketContext),
            cpu,
            tid: context(&["tid"]).or(payload(&["perf_tid"])),
            pid: context(&["tgid", "pid"]).or(payload(&["perf_pid"])),
            name: Member::text(
                class,
                CONTEXTS,
                &["procname", "task", "thread_name", "comm"],
            ),
            namespace: Member::default(),
            has_virtual_ids: false,
        };
        if tracer == Tracer::Ftrace {
            fields.tid = context(&["pid"]);
            fields.pid = context(&["tgid"]);
        } else if tracer == Tracer::Cpel {
            fields.name = Member::text(class, CONTEXTS, &["track"]);
        } else if class.name().ends_with("_with_context") {
            // Zephyr's instrumentation has its contexts in the payload.
            fields.tid = payload(&["thread_id"]);
            fields.name = Member::text(class, PAYLOAD, &["thread_name"]);
        } else if !fields.tid.exists() {
            fields.tid = context(&["vtid", "thread_id", "pthread_id", "task_id", "thread"]);
            if fields.tid.exists() || !fields.pid.exists() {
                fields.pid = context(&["vpid"]).or(fields.pid);
                fields.namespace = context(&["pid_ns"]);
                fields.has_virtual_ids = true;
            }
        }
        fields
    }

    /// Whether the fields say anything of the thread.
    #[inline]
    pub fn has_any(&self) -> bool {
        self.tid.exists() || self.pid.exists() || self.name.exists()
    }
}

/// The fields in which an event tells of some thread.
#[derive(Default)]
pub struct Mention {
    pub tid: Member,
    pub pid: Member,
    pub name: Member,
}

/// What the events of a class do to threads.
pub enum Role {
    /// A CPU goes from one thread to the next.
    Switch { previous: Mention, next: Mention },
    /// An RTOS gives the CPU to a thread.
    SwitchIn(Mention),
    /// An RTOS takes the CPU from a thread.
    SwitchOut(Mention),
    /// A thread becomes ready to run.
    Wake(Mention),
    /// A thread is created. In a container, it has the last of `virtual_tids` in its `namespace`.
    Fork {
        child: Mention,
        virtual_tids: Member,
        namespace: Member,
    },
    /// A thread is created, and its fork is still to come. The `flags` are those of `clone`.
    NewTask { child: Mention, flags: Member },
    /// A thread starts another program, and becomes the first of its process.
    Exec { thread: Mention, file: Member },
    /// A thread ends.
    Exit(Mention),
    /// A thread is described. It may be known as `virtual_tid` in a `namespace`.
    Describe {
        thread: Mention,
        virtual_tid: Member,
        namespace: Member,
    },
    /// An Android marker, whose `pid` is the process that wrote it if its `kind` begins a slice.
    Marker { kind: Member, pid: Member },
}

impl Role {
    pub fn of(class: Class, tracer: Tracer) -> Option<Self> {
        let integer = |names: &[&str]| Member::integer(class, PAYLOAD, names);
        let text = |names: &[&str]| Member::text(class, PAYLOAD, names);
        // LTTng calls a thread's id `tid` and its process's `pid`. The kernel itself calls the thread's id `pid`.
        let task = |prefix: &str| {
            let tid = integer(&[&format!("{prefix}tid")]);
            let pid = integer(&[&format!("{prefix}pid")]);
            let name = text(&[&format!("{prefix}comm"), "newcomm", "name"]);
            if tid.exists() {
                return Some(Mention { tid, pid, name });
            }
            pid.exists().then(|| Mention {
                tid: pid,
                pid: Member::default(),
                name,
            })
        };
        let rtos_thread = || {
            let tid = integer(&[
                "thread_id",
                "task_id",
                "tid",
                "thread",
                "task",
                "handle",
                "id",
            ]);
            tid.exists().then(|| Mention {
                tid,
                pid: Member::default(),
                name: text(&["name", "thread_name", "task_name"]),
            })
        };
        let describe = |thread| Self::Describe {
            thread,
            virtual_tid: integer(&["vtid"]),
            namespace: integer(&["ns_inum"]),
        };
        // An application's `thread_ready` says nothing of the scheduler.
        let may_be_rtos = tracer == Tracer::Other;

        Some(match short_name(class.name()) {
            "sched_switch" => Self::Switch {
                previous: task("prev_").unwrap_or_default(),
                next: task("next_")?,
            },
            "sched_waking" | "sched_wakeup" | "sched_wakeup_new" => Self::Wake(task("")?),
            "sched_process_fork" => Self::Fork {
                child: task("child_")?,
                virtual_tids: Member::any(class, PAYLOAD, &["vtids"]),
                namespace: integer(&["child_ns_inum"]),
            },
            "task_newtask" => Self::NewTask {
                child: task("")?,
                flags: integer(&["clone_flags"]),
            },
            "sched_process_exec" => Self::Exec {
                thread: task("")?,
                file: text(&["filename"]),
            },
            "sched_process_exit" => Self::Exit(task("")?),
            "lttng_statedump_process_state" | "lttng_statedump_process_pid_ns" | "task_rename" => {
                describe(task("")?)
            }
            "tracing_mark_write" => Self::Marker {
                kind: text(&["event"]),
                pid: integer(&["pid"]),
            },
            _ if !may_be_rtos => return None,
            name if name.ends_with("switched_in") => Self::SwitchIn(rtos_thread()?),
            name if name.ends_with("switched_out") => {
                Self::SwitchOut(rtos_thread().unwrap_or_default())
            }
            "thread_ready" => Self::Wake(rtos_thread()?),
            "thread_abort" => Self::Exit(rtos_thread()?),
            "thread_create" | "thread_info" | "thread_name_set" => describe(rtos_thread()?),
            _ => return None,
        })
    }

    /// The roles that the classes of `trace` have.
    pub fn all_in(trace: &TraceInfo) -> impl Iterator<Item = Self> {
        let tracer = Tracer::of(trace);
        trace
            .classes()
            .filter_map(move |class| Self::of(class, tracer))
    }

    /// Whether it gives a CPU to a thread.
    pub fn is_switch(&self) -> bool {
        matches!(self, Self::Switch { .. } | Self::SwitchIn(_))
    }
}

/// All that the events of one class say about threads.
pub struct ClassRoles {
    pub whereabouts: Whereabouts,
    /// Few classes have a role, and without it many fit the cache.
    pub role: Option<Box<Role>>,
    pub tracer: Tracer,
}

impl ClassRoles {
    pub fn of(class: Class) -> Self {
        let tracer = Tracer::of(class.trace());
        Self {
            whereabouts: Whereabouts::of(class, tracer),
            role: Role::of(class, tracer).map(Box::new),
            tracer,
        }
    }

    /// Whether the events can say which process a thread belongs to.
    pub fn tells_process(&self) -> bool {
        let by_role = match self.role.as_deref() {
            Some(Role::Fork { child: thread, .. } | Role::Describe { thread, .. }) => {
                thread.pid.exists()
            }
            Some(Role::NewTask { .. } | Role::Marker { .. }) => true,
            _ => false,
        };
        by_role || self.whereabouts.pid.exists()
    }

    /// Whether the events tell their own thread, or that of later ones.
    pub fn tells_thread(&self) -> bool {
        self.role.as_deref().is_some_and(Role::is_switch) || self.whereabouts.has_any()
    }
}

/// Whether each packet of the stream class of `class` holds the events of one thread.
pub fn has_thread_per_packet(class: Class) -> bool {
    Member::integer(
        class,
        &[Scope::PacketContext],
        &["tid", "vtid", "thread_id"],
    )
    .exists()
}
