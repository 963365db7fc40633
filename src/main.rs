//! The `mergewalk` program: the explorer and the commands, both on top of the library.

mod cli;
mod failure;
mod sandbox;
mod settings;
mod tui;

fn main() -> std::process::ExitCode {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !mergewalk::corpus::is_catching_panics() {
            report(panic);
        }
    }));
    sandbox::serve().unwrap_or_else(cli::main)
}
