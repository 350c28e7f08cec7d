//! The events of system calls, as LTTng, ftrace and perf name them.

use foldhash::HashMap;
use tsdl_trace::TraceInfo;

use super::words::Side;
use crate::fields::short_name;

/// A way to trace system calls. One trace may have both, and then each call twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// Each call has events of its own.
    Named,
    /// All calls share `sys_enter` and `sys_exit`.
    Raw,
}

/// The start of an event's name, the side that it stands for, and the start of the span's name.
const PREFIXES: [(&str, Side, &str); 6] = [
    ("syscall_entry_", Side::Begin, "syscall_"),
    ("syscall_exit_", Side::End, "syscall_"),
    ("compat_syscall_entry_", Side::Begin, "compat_syscall_"),
    ("compat_syscall_exit_", Side::End, "compat_syscall_"),
    ("sys_enter_", Side::Begin, "sys_"),
    ("sys_exit_", Side::End, "sys_"),
];

/// The one event that ends every call before LTTng 2.6, whose entries are called `sys_read` and so on.
const OLD_EXIT: &str = "exit_syscall";

/// An event class that begins or ends a system call.
pub struct Syscall<'t> {
    pub side: Side,
    pub family: Family,
    /// The name of the call, unless the event may be of any.
    pub call: Option<&'t str>,
    pub stem: String,
    /// Whether the options select the class, and one that can end its calls.
    pub is_wanted: bool,
}

impl<'t> Syscall<'t> {
    fn of(name: &'t str, has_old_exit: bool) -> Option<Self> {
        let new = |side, family, call: Option<&'t str>, stem: &str| Self {
            side,
            family,
            call: call.filter(|&call| call != "unknown"),
            stem: stem.to_owned(),
            is_wanted: false,
        };
        if has_old_exit {
            if name == OLD_EXIT {
                return Some(new(Side::End, Family::Named, None, name));
            }
            let is_entry = name.starts_with("sys_") || name.starts_with("compat_sys_");
            return is_entry.then(|| new(Side::Begin, Family::Named, None, name));
        }
        match name {
            "sys_enter" => Some(new(Side::Begin, Family::Raw, None, "syscall")),
            "sys_exit" => Some(new(Side::End, Family::Raw, None, "syscall")),
            _ => PREFIXES.iter().find_map(|&(prefix, side, start)| {
                let call = name.strip_prefix(prefix)?;
                Some(new(
                    side,
                    Family::Named,
                    Some(call),
                    &format!("{start}{call}"),
                ))
            }),
        }
    }
}

/// The classes of `trace` that begin or end a system call, by their keys.
pub fn find(trace: &TraceInfo) -> HashMap<usize, Syscall<'_>> {
    let has_old_exit = trace.classes().any(|class| class.name() == OLD_EXIT);
    let mut syscalls = HashMap::default();
    // Whether any exit is selected, of each call and of each family.
    let mut call_exits: HashMap<_, bool> = HashMap::default();
    let mut family_exits: HashMap<_, bool> = HashMap::default();
    for class in trace.classes() {
        let Some(mut syscall) = Syscall::of(short_name(class.name()), has_old_exit) else {
            continue;
        };
        syscall.is_wanted = class.is_selected();
        if syscall.side == Side::End {
            *call_exits
                .entry((syscall.family, syscall.call))
                .or_default() |= syscall.is_wanted;
            *family_exits.entry(syscall.family).or_default() |= syscall.is_wanted;
        }
        syscalls.insert(class.key(), syscall);
    }
    for syscall in syscalls.values_mut() {
        // A log has no class for the exit of a call that never returns.
        let own_exit = call_exits.get(&(syscall.family, syscall.call));
        syscall.is_wanted &= own_exit.or(family_exits.get(&syscall.family)) == Some(&true);
    }
    syscalls
}
