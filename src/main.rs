//! The `mergewalk` program: the explorer and the commands, both on top of the library.

mod cli;
mod failure;
mod sandbox;
mod settings;
mod tui;

fn main() -> std::process::ExitCode {
    sandbox::serve().unwrap_or_else(cli::main)
}
