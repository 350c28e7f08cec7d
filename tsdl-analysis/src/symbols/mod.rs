//! The binary, function and source line of the addresses in LTTng's user-space events.
//!
//! The trace says which binaries each process has loaded, and where. Their symbols are read from the files on this
//! machine, once their build ids have shown that they are the ones that ran.
//!
//! ```no_run
//! use tsdl_analysis::symbols::{self, Symbols};
//!
//! let trace = tsdl_trace::Trace::options().debug_info(true).open("trace")?;
//! let mut symbols = Symbols::for_trace(&trace).unwrap();
//! for event in trace.all_messages(symbols::reach).events() {
//!     let event = event?;
//!     symbols.observe(&event);
//!     if trace.selects(&event) && let Some(location) = symbols.locate_event(&event) {
//!         println!("{} in {:?}", event.class().name(), location.function());
//!     }
//! }
//! # Ok::<(), tsdl_trace::Error>(())
//! ```

mod binary;
mod classes;
mod dwarf;
mod elf;
mod files;
mod location;
mod process;

use foldhash::HashMap;
use tsdl_trace::{DebugInfo, Event, Reach, Trace, TraceInfo};

use self::binary::Binaries;
use self::classes::{ClassPlan, ProcessId};
pub use self::location::Location;
use self::process::Process;
use crate::dense_map::DenseMap;
use crate::tracer::Tracer;

/// How much of `trace` [`Symbols::observe`] must see: a binary is loaded long before the events that lie in it.
pub fn reach(trace: &TraceInfo) -> Reach {
    if Tracer::of(trace) == Tracer::LttngUser {
        Reach::FromStart
    } else {
        Reach::Selected
    }
}

/// What the processes of a trace have loaded, as of the event that was observed last.
pub struct Symbols {
    classes: DenseMap<ClassPlan>,
    processes: HashMap<ProcessId, Process>,
    binaries: Binaries,
}

impl Symbols {
    /// The symbols for one reading of `trace`, if its [options](tsdl_trace::Options::debug_info) ask for them.
    pub fn for_trace(trace: &Trace) -> Option<Self> {
        Some(Self::new(trace, trace.debug_info()?.clone()))
    }

    /// The symbols for one reading of `trace`, whatever its options say.
    pub fn new(trace: &Trace, options: DebugInfo) -> Self {
        let mut binaries = Binaries::new(options);
        binaries
            .warnings
            .extend(classes::explain_lack(trace).map(str::to_owned));
        Self {
            classes: DenseMap::default(),
            processes: HashMap::default(),
            binaries,
        }
    }

    /// Takes the next event in time order. It must be given every event within [`reach`], selected or not.
    #[inline]
    pub fn observe(&mut self, event: &Event) {
        let plan = plan_of(&mut self.classes, event);
        if let Some(record) = plan.record(event)
            && let Some(id) = plan.process(event)
        {
            self.processes.entry(id).or_default().apply(record);
        }
    }

    /// Whether the events of this one's class have a process, and an address that says where they happened.
    pub fn has_address(&mut self, event: &Event) -> bool {
        plan_of(&mut self.classes, event).has_address()
    }

    /// Where `event` happened: at its context `ip`, or else in the function that it enters or leaves.
    pub fn locate_event(&mut self, event: &Event) -> Option<&Location> {
        let address = plan_of(&mut self.classes, event).address(event)?;
        self.locate(event, address)
    }

    /// What lies at `address` in the process of `event`.
    ///
    /// It is `None` if no binary is known to be there, or if the one that ran is not on this machine.
    pub fn locate(&mut self, event: &Event, address: u64) -> Option<&Location> {
        let id = plan_of(&mut self.classes, event).process(event)?;
        let mapping = self.processes.get_mut(&id)?.mapping_at(address)?;
        self.binaries.locate(mapping, address)
    }

    /// Takes the warnings so far, which say why symbols are missing. Each is given once.
    #[inline]
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.binaries.warnings)
    }
}

#[inline]
fn plan_of<'p>(classes: &'p mut DenseMap<ClassPlan>, event: &Event) -> &'p ClassPlan {
    classes.get(event.class_key(), || ClassPlan::of(event.class()))
}
