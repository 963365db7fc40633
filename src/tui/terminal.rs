//! Takes over the terminal, and gives it back on every way out.

use super::logical_order;
use crossterm::style::Print;
use crossterm::{
    cursor::Show,
    event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste},
    execute,
    terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode},
};
use std::{
    io,
    sync::{
        Once,
        atomic::{AtomicBool, Ordering},
    },
};

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Clicks and the wheel, in SGR form. crossterm's own command would also report every motion.
#[cfg(unix)]
const ENABLE_MOUSE: Print<&str> = Print("\x1B[?1000h\x1B[?1006h");
#[cfg(not(unix))]
const ENABLE_MOUSE: crossterm::event::EnableMouseCapture = crossterm::event::EnableMouseCapture;

/// Gives the terminal back when it is dropped.
pub struct Guard(());

impl Guard {
    pub fn take() -> io::Result<Guard> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                if !mergewalk::corpus::is_catching_panics() {
                    give_back();
                }
                report(panic);
            }));
        });
        // The theme answers NO_COLOR. crossterm's own answer would also clear reverse and bold.
        crossterm::style::force_color_output(true);
        let guard = Guard(());
        take_over().map(|()| guard)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        give_back();
    }
}

pub fn is_taken() -> bool {
    IS_TAKEN.load(Ordering::SeqCst)
}

pub fn take_over() -> io::Result<()> {
    enable_raw_mode()?;
    IS_TAKEN.store(true, Ordering::SeqCst);
    execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste, ENABLE_MOUSE, Print(logical_order::MODES[0]))
}

/// Does nothing the second time. Errors are ignored, since the terminal may be gone.
pub fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(
            io::stdout(),
            Print(logical_order::MODES[1]),
            DisableMouseCapture,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            Show
        );
        let _ = disable_raw_mode();
    }
}

/// What the system asks of the process.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(unix), allow(dead_code))]
pub enum Signal {
    Terminate(i32),
    Suspend,
}

/// Reports signals from other threads. A terminal that closes counts as a hang-up.
#[cfg(unix)]
pub fn watch(report: impl Fn(Signal) + Clone + Send + 'static) -> io::Result<()> {
    use rustix::event::{PollFd, PollFlags, poll};
    use signal_hook::{consts::*, iterator::Signals};
    use std::{thread, time::Duration};

    let mut signals = Signals::new([SIGTERM, SIGHUP, SIGINT, SIGQUIT, SIGTSTP])?;
    let pass_on = move |signal| {
        report(if signal == SIGTSTP { Signal::Suspend } else { Signal::Terminate(signal) });
        if signal != SIGTSTP {
            // The event loop is stuck on a write if the process is still here after this.
            thread::sleep(Duration::from_secs(2));
            die_by(signal);
        }
    };
    let hang_up = pass_on.clone();
    thread::spawn(move || signals.forever().for_each(pass_on));
    // No SIGHUP comes to a process that the terminal does not control.
    thread::spawn(move || {
        let stdout = io::stdout();
        let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
        while poll(&mut watched, None) == Err(rustix::io::Errno::INTR) {}
        if watched[0].revents().intersects(PollFlags::HUP | PollFlags::ERR) {
            hang_up(SIGHUP);
        }
    });
    Ok(())
}

#[cfg(not(unix))]
pub fn watch(_report: impl Fn(Signal) + Send + 'static) -> io::Result<()> {
    Ok(())
}

/// Ends the process as if `signal` had not been caught, so that its parent sees why.
pub fn die_by(signal: i32) -> ! {
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    std::process::exit(128 + signal)
}

/// Stops the process as Ctrl-Z does in a shell, and takes the terminal again once it is resumed.
pub fn suspend() -> io::Result<()> {
    give_back();
    // The whole group, so that a shell also gets control back from `cargo run` or a pipeline.
    #[cfg(unix)]
    {
        use rustix::process::{Signal, getpgrp, kill_process_group};
        if rustix::termios::tcgetpgrp(io::stdout()).is_ok_and(|foreground| foreground == getpgrp()) {
            kill_process_group(getpgrp(), Signal::STOP)?;
        } else {
            signal_hook::low_level::raise(signal_hook::consts::SIGSTOP)?;
        }
    }
    take_over()
}

#[cfg(all(test, unix))]
mod tests {
    use portable_pty::{CommandBuilder, PtySize, native_pty_system};
    use std::io::Read;

    const IN_TERMINAL: &str = "MERGEWALK_TEST_IN_TERMINAL";

    /// It runs itself again inside a pseudo-terminal, and panics there.
    #[test]
    fn a_panic_restores_the_terminal_before_its_message() {
        if std::env::var_os(IN_TERMINAL).is_some() {
            let _guard = super::Guard::take().unwrap();
            panic!("on purpose");
        }
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let settings = format!("{:?}", pty.master.get_termios());
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["--nocapture", "a_panic_restores_the_terminal"]);
        command.env(IN_TERMINAL, "1");
        let mut child = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);
        let mut output = Vec::new();
        let _ = pty.master.try_clone_reader().unwrap().read_to_end(&mut output);
        assert!(!child.wait().unwrap().success());

        let output = String::from_utf8_lossy(&output);
        let (before_message, _) = output.split_once("on purpose").unwrap();
        assert!(before_message.contains("\x1B[?1049h") && before_message.contains("\x1B[?1049l"));
        assert_eq!((output.matches("\x1B[?1049l").count(), format!("{:?}", pty.master.get_termios())), (1, settings));
    }
}
