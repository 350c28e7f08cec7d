//! How the events of one class are shown, worked out once.

use std::rc::Rc;

use foldhash::HashMap;
use tsdl_trace::model::{EnvValue, Scope};
use tsdl_trace::{Class, Event, Handle, Trace};

use super::meaning::{EdgeNames, Meaning};
use super::timeline::Name;
use crate::dense_map::DenseMap;
use crate::import::CPEL_TRACER;
use crate::json::values as json;
use crate::render::{Template, TextArrays};

// The names of the fields that may tell a thread, a process, a task's name or a CPU, in order of preference.
const THREAD: &[&str] = &[
    "vtid",
    "tid",
    "perf_tid",
    "thread_id",
    "pthread_id",
    "thread",
    "pid",
];
const PROCESS: &[&str] = &["vpid", "tgid", "perf_pid", "pid"];
const TASK: &[&str] = &["procname", "task"];
const CPU: &[&str] = &["cpu_id", "cpu", "perf_cpu"];

const CONTEXTS: [Scope; 3] = [
    Scope::CommonContext,
    Scope::SpecificContext,
    Scope::PacketContext,
];

/// A field that says where an event happened, if its class has one.
pub struct ContextField(Option<Rc<Handle>>);

impl ContextField {
    pub fn exists(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub fn number(&self, event: &Event) -> Option<i64> {
        let number = event.get(self.0.as_ref()?)?.as_i128()?;
        Some(number as i64)
    }

    #[inline]
    pub fn text<'e>(&self, event: &'e Event) -> Option<&'e [u8]> {
        let text = event.get(self.0.as_ref()?)?.as_text()?;
        Some(text.as_bytes())
    }
}

/// How to show the events of one class.
pub struct Plan {
    pub name: Name,
    pub meaning: Meaning,
    pub thread: ContextField,
    pub process: ContextField,
    pub task: ContextField,
    pub cpu: ContextField,
    /// Whether the events come from a CPEL log, which names their tracks itself.
    pub is_cpel: bool,
    pub payload: Option<Template>,
}

/// Makes plans, and keeps what those of several classes share.
pub struct Planner<'t> {
    trace: &'t Trace,
    text_arrays: TextArrays,
    /// A handle is resolved for all classes at once, so each is made only once.
    handles: HashMap<(Scope, &'static str), Option<Rc<Handle>>>,
    /// By the index of the trace.
    edges: DenseMap<TraceEdges>,
}

#[derive(Default)]
struct TraceEdges {
    names: EdgeNames,
    /// How many event classes the trace had when `names` was made. A live trace gains more.
    class_count: usize,
}

impl<'t> Planner<'t> {
    pub fn new(trace: &'t Trace, text_arrays: TextArrays) -> Self {
        Self {
            trace,
            text_arrays,
            handles: HashMap::default(),
            edges: DenseMap::default(),
        }
    }

    #[cold]
    pub fn plan(&mut self, class: Class) -> Plan {
        let tracer = class.trace().env("tracer_name");
        Plan {
            name: Name::new(class.name()),
            meaning: Meaning::of(class, self.edge_names(class)),
            thread: self.context_field(class, THREAD),
            process: self.context_field(class, PROCESS),
            task: self.context_field(class, TASK),
            cpu: self.context_field(class, CPU),
            is_cpel: matches!(tracer, Some(EnvValue::Text(name)) if name == CPEL_TRACER),
            payload: class
                .scope(Scope::Payload)
                .map(|field| json::template(field, "", self.text_arrays)),
        }
    }

    /// The edges among the event classes of the trace that has `class`.
    fn edge_names(&mut self, class: Class) -> &EdgeNames {
        let trace = class.trace();
        let streams = &trace.metadata().streams;
        let class_count = streams.iter().map(|stream| stream.events.len()).sum();
        let edges = self.edges.get(trace.index(), TraceEdges::default);
        if edges.class_count != class_count {
            edges.names = EdgeNames::new(trace.classes().map(Class::name));
            edges.class_count = class_count;
        }
        &edges.names
    }

    fn context_field(&mut self, class: Class, names: &[&'static str]) -> ContextField {
        let Some((scope, name)) = find_member(class, names) else {
            return ContextField(None);
        };
        let handle = self
            .handles
            .entry((scope, name))
            .or_insert_with(|| self.trace.handle(scope, name).ok().map(Rc::new));
        ContextField(handle.clone())
    }
}

/// The first of `names` that a context of `class` has, with that scope.
fn find_member(class: Class, names: &[&'static str]) -> Option<(Scope, &'static str)> {
    let in_contexts = names
        .iter()
        .flat_map(|&name| CONTEXTS.map(|scope| (scope, name)));
    // perf keeps its contexts in the payload.
    let in_payload = names
        .iter()
        .filter(|name| name.starts_with("perf_"))
        .map(|&name| (Scope::Payload, name));
    in_contexts.chain(in_payload).find(|&(scope, name)| {
        class
            .scope(scope)
            .is_some_and(|field| field.member(name).is_some())
    })
}
