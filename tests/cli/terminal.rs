//! The real explorer in a pseudo-terminal.

use crate::harness::PROGRAM;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use std::{
    io::{Read, Write},
    path::Path,
    process::Command,
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    received: Vec<u8>,
    settings_at_start: String,
}

impl Terminal {
    /// Runs a shell command in which `$0` is the program, and waits for the first frame. Nothing is saved.
    fn start(script: &str) -> Terminal {
        Terminal::keeping_state_in(Path::new(""), &format!("export MERGEWALK_NO_SAVE=1; {script}"))
    }

    pub fn keeping_state_in(state_home: &Path, script: &str) -> Terminal {
        let pty = native_pty_system().openpty(PtySize { rows: 24, cols: 80, ..PtySize::default() }).unwrap();
        let settings_at_start = format!("{:?}", pty.master.get_termios());
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", script, PROGRAM]);
        command.env("TERM", "xterm-256color");
        command.env("XDG_STATE_HOME", state_home);
        command.env_remove("MERGEWALK_NO_SAVE");
        let child = pty.slave.spawn_command(command).unwrap();
        let mut reader = pty.master.try_clone_reader().unwrap();
        let (sender, output) = mpsc::channel();
        thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(len @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..len].to_vec());
            }
        });
        let keyboard = pty.master.take_writer().unwrap();
        let parser = vt100::Parser::default();
        let mut terminal =
            Terminal { master: pty.master, child, keyboard, output, parser, received: Vec::new(), settings_at_start };
        terminal.wait_for("Tokens ─ step");
        terminal
    }

    fn jam() -> Terminal {
        Terminal::start("exec \"$0\" 'strawberry jam'")
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn signal(&mut self, name: &str) -> &mut Self {
        let script = format!("kill -{name} {}", self.child.process_id().unwrap());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
        self
    }

    /// Takes in what arrives within `time`, and says whether anything did.
    fn listen(&mut self, time: Duration) -> bool {
        let Ok(bytes) = self.output.recv_timeout(time) else { return false };
        self.parser.process(&bytes);
        self.received.extend(bytes);
        true
    }

    #[track_caller]
    fn wait_until(&mut self, is_done: impl Fn(&Terminal) -> bool) -> &mut Self {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < PATIENCE, "gave up on this screen:\n{}", self.parser.screen().contents());
            self.listen(Duration::from_millis(20));
        }
        self
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.wait_until(|terminal| terminal.parser.screen().contents().contains(text))
    }

    /// Waits for the program to end, and returns all that it wrote.
    pub fn finish(&mut self) -> String {
        self.wait_until(Terminal::is_restored).child.wait().unwrap();
        while self.listen(Duration::from_millis(50)) {}
        String::from_utf8_lossy(&self.received).into_owned()
    }

    fn is_restored(&self) -> bool {
        let screen = self.parser.screen();
        let has_modes = screen.alternate_screen() || screen.bracketed_paste() || screen.hide_cursor();
        let has_settings = format!("{:?}", self.master.get_termios()) == self.settings_at_start;
        !has_modes && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None && has_settings
    }
}

#[test]
fn steps_copies_and_restores_the_terminal_on_quit() {
    for quit in ["q", "\x03"] {
        let mut terminal = Terminal::jam();
        assert!(!terminal.is_restored());
        terminal.send("\x1B[C").wait_for("Joined e + r").send("y").wait_for("Copied 4 ids");
        terminal.send(quit).wait_until(Terminal::is_restored);
        assert!(terminal.child.wait().unwrap().success());
        assert!(String::from_utf8_lossy(&terminal.received).contains("\x1B]52;c;WzQ5NiwgNjc1LCAxNTcxNywgMjA2NzNd"));
    }
}

#[test]
fn restores_the_terminal_on_sigterm() {
    let mut terminal = Terminal::jam();
    terminal.signal("TERM").wait_until(Terminal::is_restored);
    assert!(!terminal.child.wait().unwrap().success());
}

#[test]
fn gives_the_terminal_back_while_suspended() {
    let mut terminal = Terminal::jam();
    terminal.send("\x1A").wait_until(Terminal::is_restored);
    // A signal that comes before the process has stopped is lost.
    while terminal.is_restored() {
        terminal.signal("CONT").listen(Duration::from_millis(50));
    }
    terminal.send("l").wait_for("step 1/10").wait_for("Merge queue").send("q").wait_until(Terminal::is_restored);
}

#[test]
fn piped_text_leaves_the_keyboard_working() {
    Terminal::start("printf 'strawberry jam' | \"$0\"")
        .send("G")
        .wait_for("step 10/10")
        .send("q")
        .wait_until(Terminal::is_restored);
}

#[test]
fn draws_nothing_while_idle() {
    let mut terminal = Terminal::jam();
    let start = Instant::now();
    while terminal.listen(Duration::from_millis(500)) {
        assert!(start.elapsed() < PATIENCE, "it keeps drawing");
    }
    let mouse_motion = "\x1B[<35;10;10M";
    assert!(!terminal.send(mouse_motion).listen(Duration::from_millis(300)));
    terminal.send("q");
}

#[test]
fn saves_and_ends_when_its_terminal_closes() {
    for controls_terminal in [true, false] {
        let state_home = tempfile::tempdir().unwrap();
        let pty = native_pty_system().openpty(PtySize { rows: 24, cols: 80, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(PROGRAM);
        command.env("TERM", "xterm-256color");
        command.env("XDG_STATE_HOME", state_home.path());
        command.env_remove("MERGEWALK_NO_SAVE");
        command.arg("a text of one's own");
        command.set_controlling_tty(controls_terminal);
        let mut child = pty.slave.spawn_command(command).unwrap();
        pty.master.try_clone_reader().unwrap().read_exact(&mut [0; 200]).unwrap();
        drop(pty);
        let start = Instant::now();
        while child.try_wait().unwrap().is_none() {
            assert!(start.elapsed() < PATIENCE, "it outlived its terminal");
            thread::sleep(Duration::from_millis(10));
        }
        assert!(state_home.path().join("mergewalk/state.json").exists(), "{controls_terminal}");
    }
}

#[cfg(feature = "hub")]
#[test]
fn a_cached_model_opens_while_the_hub_is_silent() {
    let commit = "a".repeat(40);
    let home = crate::folder_with(&[
        ("hub/models--org--model/refs/main", commit.as_bytes()),
        (
            &format!("hub/models--org--model/snapshots/{commit}/tokenizer.json"),
            include_bytes!("../references/byte-bpe.json"),
        ),
    ]);
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let home = home.path().display();
    let hub = silent.local_addr().unwrap();
    let settings = format!("MERGEWALK_NO_SAVE=1 HF_HOME='{home}' HF_ENDPOINT=http://{hub} HF_HUB_ETAG_TIMEOUT=9999");
    let mut terminal = Terminal::start(&format!("exec env -i TERM=xterm {settings} \"$0\" -t org/model 'the cat'"));
    let _unanswered = silent.accept().unwrap();
    terminal.send("l").wait_for("step 1/").send("q").finish();
}
