//! Running the command that the arguments name, and giving its exit status.

mod check;
mod convert;
mod generate;
mod init;
mod print;
mod schema;
mod spans;
mod stats;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use tsdl_formats::open;
use tsdl_trace::ErrorKind;

use crate::args::{Arguments, Command};
use crate::console::{Console, WrongCall};

const WRONG_CALL_STATUS: u8 = 2;

/// Runs the program with these arguments, of which the first is its own name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let console = Console::default();
    let result = match Arguments::parse_from(arguments).command {
        Command::Init { path } => init::run(&path, &console),
        Command::Gen(arguments) => generate::run(&arguments, &console),
        Command::Check(arguments) => check::run(arguments, &console),
        Command::Print(arguments) => print::run(&arguments, &console),
        Command::Stats(selection) => stats::run(&selection, &console),
        Command::Spans(arguments) => spans::run(&arguments, &console),
        Command::Schema(arguments) => schema::run(&arguments, &console),
        Command::Convert(arguments) => {
            convert::run(&arguments.with_settled_byte_orders(), &console)
        }
        Command::Completions { shell } => print_completions(shell),
    };
    if let Err(error) = result
        && !is_closed_pipe(&error)
    {
        console.error(format_args!("{error:#}"));
        if is_wrong_call(&error) {
            return ExitCode::from(WRONG_CALL_STATUS);
        }
    }
    console.status()
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "tsdl", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// A reader that has seen enough, as `head` has, is no failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn is_wrong_call(error: &anyhow::Error) -> bool {
    let kind = error.downcast_ref().map(tsdl_trace::Error::kind);
    let open_error = error.downcast_ref::<open::Error>();
    error.is::<WrongCall>()
        || open_error.is_some_and(open::Error::is_wrong_call)
        || matches!(kind, Some(ErrorKind::Selection(_)))
}
