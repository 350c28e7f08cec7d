//! What the events of one class say about addresses: their own, and those of the binaries that are loaded.

use tsdl_trace::model::{EnvValue, Scope};
use tsdl_trace::{Class, Event, Trace, TraceInfo, Value};

use super::files::DebugLink;
use super::process::{Load, Record};
use crate::fields::Member;

const CONTEXT: &[Scope] = &[Scope::CommonContext];

/// A process of one trace.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ProcessId {
    trace: usize,
    namespace: Option<i64>,
    pid: i64,
}

/// What an event of the loader says.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RecordKind {
    DumpStart,
    /// If it `expects_build_id`, the trace also has the class that gives the build id.
    Load {
        expects_build_id: bool,
    },
    BuildId,
    DebugLink,
    Unload,
}

impl RecordKind {
    fn of(class: Class) -> Option<Self> {
        let (provider, name) = class.name().split_once(':')?;
        if !matches!(
            provider,
            "lttng_ust_statedump" | "lttng_ust_lib" | "lttng_ust_dl"
        ) {
            return None;
        }
        let is_declared = |name: &str| class.trace().classes().any(|other| other.name() == name);
        match name {
            "start" => Some(Self::DumpStart),
            "bin_info" | "load" | "dlopen" | "dlmopen" => Some(Self::Load {
                expects_build_id: is_declared(&format!("{provider}:build_id")),
            }),
            "build_id" => Some(Self::BuildId),
            "debug_link" => Some(Self::DebugLink),
            "unload" => Some(Self::Unload),
            // A library that was opened twice stays after one `dlclose`, which only `unload` tells.
            "dlclose" if !is_declared("lttng_ust_lib:unload") => Some(Self::Unload),
            _ => None,
        }
    }
}

pub struct ClassPlan {
    pid: Member,
    /// The one process of a trace whose buffers are per process.
    trace_pid: Option<i64>,
    namespace: Member,
    address: Member,
    record: Option<RecordKind>,
}

impl ClassPlan {
    pub fn of(class: Class) -> Self {
        let mut address = Member::integer(class, CONTEXT, &["ip"]);
        if class.name().starts_with("lttng_ust_cyg_profile") {
            address = address.or(Member::integer(class, &[Scope::Payload], &["addr"]));
        }
        Self {
            pid: Member::integer(class, CONTEXT, &["vpid"]),
            trace_pid: match class.trace().env("vpid") {
                Some(&EnvValue::Integer(pid)) => i64::try_from(pid).ok(),
                Some(EnvValue::Text(_)) | None => None,
            },
            namespace: Member::integer(class, CONTEXT, &["pid_ns"]),
            address,
            record: RecordKind::of(class),
        }
    }

    pub fn has_address(&self) -> bool {
        self.address.exists() && (self.pid.exists() || self.trace_pid.is_some())
    }

    pub fn address(&self, event: &Event) -> Option<u64> {
        self.address.number(event).map(i64::cast_unsigned)
    }

    pub fn process(&self, event: &Event) -> Option<ProcessId> {
        Some(ProcessId {
            trace: event.trace().index(),
            namespace: self.namespace.number(event),
            pid: self.pid.number(event).or(self.trace_pid)?,
        })
    }

    /// What `event` says about the binaries of its process.
    #[inline]
    pub fn record(&self, event: &Event) -> Option<Record> {
        read_record(self.record?, event)
    }
}

/// A process has a few dozen of these events, so their fields are looked up by name.
#[cold]
fn read_record(kind: RecordKind, event: &Event) -> Option<Record> {
    let payload = event.payload();
    let number = |name| payload.get(name)?.as_u64();
    let text = |name| Some(payload.get(name)?.as_text()?.as_bytes().to_vec());
    Some(match kind {
        RecordKind::DumpStart => Record::DumpStart,
        RecordKind::Load { expects_build_id } => Record::Load(Load {
            base: number("baddr")?,
            size: number("memsz")?,
            path: text("path")?,
            // Only a dump has this field: what is loaded later is always position-independent.
            is_relative: number("is_pic") != Some(0),
            awaits_build_id: expects_build_id && number("has_build_id") == Some(1),
        }),
        RecordKind::BuildId => Record::BuildId {
            base: number("baddr")?,
            id: bytes(payload.get("build_id")?)?,
        },
        RecordKind::DebugLink => Record::DebugLink {
            base: number("baddr")?,
            link: DebugLink {
                name: text("filename")?,
                checksum: number("crc")?.try_into().ok()?,
            },
        },
        RecordKind::Unload => Record::Unload {
            base: number("baddr")?,
        },
    })
}

/// The bytes of an array or, in CTF 2, of a BLOB.
fn bytes(value: Value) -> Option<Vec<u8>> {
    if let Some(blob) = value.as_blob() {
        return Some(blob.to_vec());
    }
    let Value::Array(array) = value else {
        return None;
    };
    array
        .iter()
        .map(|byte| byte.as_u64()?.try_into().ok())
        .collect()
}

/// Why no event of a recorded `trace` can have a symbol, if none can.
pub fn explain_lack(trace: &Trace) -> Option<&'static str> {
    trace.size()?;
    let classes = || trace.traces().flat_map(TraceInfo::classes);
    let is_load = |class| matches!(RecordKind::of(class), Some(RecordKind::Load { .. }));
    if !classes().any(|class| ClassPlan::of(class).has_address()) {
        Some(
            "no symbols: no event has an address and a process\n  \
             = help: record with `lttng add-context --userspace --type=ip --type=vpid`",
        )
    } else if !classes().any(is_load) {
        Some(
            "no symbols: the trace does not say which binaries were loaded\n  \
             = help: record the events `lttng_ust_statedump:*` and `lttng_ust_lib:*` too",
        )
    } else {
        None
    }
}
