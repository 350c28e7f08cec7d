//! The commands.

mod check;
mod convert;
mod generate;
mod init;
mod print;
mod stats;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use tsdl_trace::ErrorKind;

use crate::args::{Arguments, Command};
use crate::console::{Console, WrongCall};

/// Runs the program with these arguments, of which the first is its own name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let console = Console::default();
    let result = match Arguments::parse_from(arguments).command {
        Command::Init { path } => init::run(&path, &console),
        Command::Gen(arguments) => generate::run(&arguments, &console),
        Command::Check(inputs) => check::run(inputs, &console),
        Command::Print(arguments) => print::run(&arguments, &console),
        Command::Stats(selection) => stats::run(&selection, &console),
        Command::Convert(arguments) => convert::run(&arguments, &console),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "tsdl", &mut script);
            io::stdout().write_all(&script).map_err(Into::into)
        }
    };
    // A reader that has seen enough, as `head` has, is no failure.
    let is_closed_pipe = |error: &anyhow::Error| {
        error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    };
    if let Some(error) = result.err().filter(|error| !is_closed_pipe(error)) {
        console.error(format_args!("{error:#}"));
        let kind = error.downcast_ref().map(tsdl_trace::Error::kind);
        if error.is::<WrongCall>() || matches!(kind, Some(ErrorKind::Selection(_))) {
            return ExitCode::from(2);
        }
    }
    console.status()
}
