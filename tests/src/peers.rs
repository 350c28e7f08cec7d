//! babeltrace2 2.1 and LTTng 2.16, which `tests/peers/install` unpacks.

use std::ffi::OsStr;
use std::process::Command;

use crate::repository;

/// A command that runs `program` among the peers. It sees every path as the caller does, but for those below `/usr`.
pub fn program(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(repository("tests/peers/enter"));
    command.env("TZ", "UTC").arg(program);
    command
}

/// A command that has babeltrace2 2.1 print `input`, which is a folder or a URL. Options may follow.
pub fn babeltrace2(input: impl AsRef<OsStr>) -> Command {
    let mut command = program("babeltrace2");
    command.arg(input);
    command
}
