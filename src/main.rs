//! The `mergewalk` program: the explorer and the commands, both on top of the library.

mod cli;
mod settings;
mod tui;

fn main() -> std::process::ExitCode {
    cli::main()
}
