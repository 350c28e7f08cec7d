//! The `tsdl` program again: cargo only builds a package's own programs for its tests.

fn main() -> std::process::ExitCode {
    tsdl_cli::run(std::env::args_os())
}
