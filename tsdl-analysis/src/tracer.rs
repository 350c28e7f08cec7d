//! The tracers whose conventions change what a field means.

use tsdl_trace::TraceInfo;
use tsdl_trace::model::EnvValue;

/// What has recorded a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracer {
    LttngKernel,
    LttngUser,
    Ftrace,
    Perf,
    Cpel,
    Other,
}

impl Tracer {
    pub fn of(trace: &TraceInfo) -> Self {
        match (env_text(trace, "tracer_name"), env_text(trace, "domain")) {
            (Some("ftrace"), _) => Self::Ftrace,
            (Some("cpel"), _) => Self::Cpel,
            (Some("perf"), _) => Self::Perf,
            (Some("lttng-modules"), _) | (_, Some("kernel")) => Self::LttngKernel,
            (Some("lttng-ust"), _) | (_, Some("ust")) => Self::LttngUser,
            _ => Self::Other,
        }
    }

    /// Whether it records the Linux kernel, in which each CPU has an idle thread with the id 0.
    pub fn is_kernel(self) -> bool {
        matches!(self, Self::LttngKernel | Self::Ftrace | Self::Perf)
    }
}

/// The `env` entry called `name`, if it is text.
pub fn env_text<'t>(trace: &'t TraceInfo, name: &str) -> Option<&'t str> {
    match trace.env(name)? {
        EnvValue::Text(text) => Some(text),
        EnvValue::Integer(_) => None,
    }
}
