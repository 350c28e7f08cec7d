//! The `tsdl` program.

fn main() -> std::process::ExitCode {
    tsdl_cli::run(std::env::args_os())
}
