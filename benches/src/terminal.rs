//! A program in a pseudo-terminal, with the time at which each of its frames arrives.

use crate::system;
use anyhow::{Context, Result};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use std::{
    ffi::OsStr,
    io::{Read, Write},
    path::Path,
    sync::mpsc::{self, Receiver, Sender},
    thread,
    time::{Duration, Instant},
};
use vt100::{Parser, Screen};

const SIZE: PtySize = PtySize { rows: 40, cols: 120, pixel_width: 0, pixel_height: 0 };
const PATIENCE: Duration = Duration::from_secs(20);
/// ratatui hides or shows the cursor after the last cell of every frame.
const FRAME_ENDS: [&[u8]; 2] = [b"\x1B[?25l", b"\x1B[?25h"];

struct Frame {
    arrival: Instant,
    output: Vec<u8>,
}

pub struct Terminal {
    started: Instant,
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    frames: Receiver<Frame>,
    parser: Parser,
    _master: Box<dyn MasterPty + Send>,
}

impl Terminal {
    pub fn start(program: &Path, arguments: &[&OsStr]) -> Result<Self> {
        let pty = native_pty_system().openpty(SIZE)?;
        let (sender, frames) = mpsc::channel();
        let reader = pty.master.try_clone_reader()?;
        thread::spawn(move || read_frames(reader, &sender));
        let keyboard = pty.master.take_writer()?;
        let parser = Parser::new(SIZE.rows.try_into()?, SIZE.cols.try_into()?, 0);
        let mut command = CommandBuilder::new(program);
        command.args(arguments);
        command.env("TERM", "xterm-256color");
        command.env_remove("NO_COLOR");
        command.env("MERGEWALK_NO_SAVE", "1");
        let started = Instant::now();
        Ok(Terminal {
            started,
            child: pty.slave.spawn_command(command)?,
            keyboard,
            frames,
            parser,
            _master: pty.master,
        })
    }

    pub fn screen(&self) -> &Screen {
        self.parser.screen()
    }

    /// The seconds from the start until a frame that `is_wanted`.
    pub fn wait_for(&mut self, is_wanted: impl Fn(&Screen) -> bool) -> Result<f64> {
        self.seconds_until(self.started, is_wanted)
    }

    /// The seconds from the start until the program exits.
    pub fn wait_for_exit(&mut self) -> Result<f64> {
        self.child.wait()?;
        Ok(self.started.elapsed().as_secs_f64())
    }

    /// Takes in frames until none has come for `silence`.
    pub fn wait_for_silence(&mut self, silence: Duration) {
        while let Ok(frame) = self.frames.recv_timeout(silence) {
            self.parser.process(&frame.output);
        }
    }

    /// The seconds from a key until the frame in which `watched` changes. Other frames do not count.
    pub fn press<T: PartialEq>(&mut self, key: u8, watched: impl Fn(&Screen) -> T) -> Result<f64> {
        for frame in self.frames.try_iter() {
            self.parser.process(&frame.output);
        }
        let before = watched(self.screen());
        let pressed = Instant::now();
        self.keyboard.write_all(&[key])?;
        let seconds = self.seconds_until(pressed, |screen| watched(screen) != before);
        seconds.with_context(|| format!("after the key {:?}", char::from(key)))
    }

    pub fn peak_bytes(&self) -> Result<u64> {
        system::peak_bytes(self.child.process_id().context("the program has no process id")?)
    }

    fn seconds_until(&mut self, since: Instant, is_wanted: impl Fn(&Screen) -> bool) -> Result<f64> {
        loop {
            let frame = self.frames.recv_timeout(PATIENCE.saturating_sub(since.elapsed()));
            let frame = frame.with_context(|| format!("the screen stayed at\n{}\n", self.screen().contents()))?;
            self.parser.process(&frame.output);
            if is_wanted(self.screen()) {
                return Ok(frame.arrival.duration_since(since).as_secs_f64());
            }
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

/// On a thread of its own, so that emulating the screen is not part of any time.
fn read_frames(mut reader: impl Read, frames: &Sender<Frame>) {
    let mut buffer = vec![0; 1 << 16];
    let mut output = Vec::new();
    while let Ok(len @ 1..) = reader.read(&mut buffer) {
        let arrival = Instant::now();
        for &byte in &buffer[..len] {
            output.push(byte);
            if FRAME_ENDS.iter().any(|end| output.ends_with(end)) {
                let _ = frames.send(Frame { arrival, output: std::mem::take(&mut output) });
            }
        }
    }
    // The last words of a program that failed belong on the screen that is reported.
    let _ = frames.send(Frame { arrival: Instant::now(), output });
}
