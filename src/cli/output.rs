//! Writing results and messages, so that no user's text can drive the terminal.

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result, ensure};
use clap::Args;
use mergewalk::{
    account::Account,
    check::{FindingKind, Unchecked},
    corpus::Corpus,
    text::{AtomicFile, Overwrite, printable},
};
use serde::Serialize;
use serde_json::{Serializer, ser::Formatter};
use std::{
    io::{self, BufWriter, IsTerminal, StdoutLock, Write},
    path::Path,
    process::ExitCode,
};
use unicode_width::UnicodeWidthStr;

pub const QUIET: Style = Style::new().dimmed();
pub const DIFFERENT: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const STRONG: Style = Style::new().bold();

/// Standard output, buffered. Call [`finish`](Self::finish), so that a failed write is an error.
///
/// A closed pipe is no error: the reader has seen enough, and the command still ends with its own status.
pub struct Output {
    writer: BufWriter<StdoutLock<'static>>,
    pub is_terminal: bool,
    has_colour: bool,
    is_closed: bool,
}

impl Output {
    pub fn new() -> Self {
        let stdout = io::stdout();
        let has_colour = AutoStream::choice(&stdout) != ColorChoice::Never;
        Output {
            is_terminal: stdout.is_terminal(),
            has_colour,
            is_closed: false,
            writer: BufWriter::with_capacity(1 << 16, stdout.lock()),
        }
    }

    /// `text` in `style`, where colours are wanted.
    pub fn paint(&self, style: Style, text: &str) -> String {
        if self.has_colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    /// The columns that a line may take: the terminal's, or 100 in a pipe.
    pub fn width(&self) -> usize {
        crossterm::terminal::size()
            .ok()
            .filter(|&(columns, _)| self.is_terminal && columns > 0)
            .map_or(100, |(columns, _)| columns.into())
    }

    /// Visible text beside a label, wrapped at spaces.
    pub fn labelled(&mut self, label: &str, text: &str) -> io::Result<()> {
        const INDENT: usize = 13;
        let room = self.width().saturating_sub(INDENT);
        let mut used = 0;
        write!(self, "{}", self.paint(QUIET, &format!("{label:INDENT$}")))?;
        for word in text.split(' ') {
            let wraps = used > 0 && used + 1 + word.width() > room;
            let gap = if wraps { format!("\n{:INDENT$}", "") } else { " ".repeat(used.min(1)) };
            used = if wraps { 0 } else { used + gap.len() } + word.width();
            write!(self, "{gap}{word}")?;
        }
        writeln!(self)
    }

    /// The reader's account in one line, if it has ignored or respelled anything.
    pub fn account(&mut self, account: &Account) -> io::Result<()> {
        account.summary().map_or(Ok(()), |summary| self.labelled("ignored", &summary))
    }

    /// The checks that passed, those that could not with their reasons, and the account that they go by.
    pub fn coverage(
        &mut self,
        passed: impl Iterator<Item = FindingKind>,
        unchecked: &[Unchecked],
        account: &Account,
    ) -> io::Result<()> {
        let passed = Vec::from_iter(passed.map(|kind| format!("{}.", kind.opposite()))).join(" ");
        if !passed.is_empty() {
            self.labelled("passed", &passed)?;
        }
        for (index, Unchecked { kinds, reason, .. }) in unchecked.iter().enumerate() {
            let kinds = if kinds.is_empty() {
                String::new()
            } else {
                format!(" ({})", Vec::from_iter(kinds.iter().map(|kind| kind.name())).join(", "))
            };
            self.labelled(if index == 0 { "not checked" } else { "" }, &format!("{reason:#}{kinds}"))?;
        }
        self.account(account)
    }

    /// One line of JSON.
    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        value.serialize(&mut Serializer::with_formatter(&mut *self, SafeJson)).map_err(io::Error::from)?;
        Ok(writeln!(self)?)
    }

    pub fn finish<T>(mut self, status: T) -> Result<T> {
        self.flush()?;
        Ok(status)
    }

    /// Whether nobody reads any more, so that a stream may stop.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    #[cold]
    fn attempt(&mut self, write: impl FnOnce(&mut BufWriter<StdoutLock<'static>>) -> io::Result<()>) -> io::Result<()> {
        match (!self.is_closed).then(|| write(&mut self.writer)) {
            Some(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => self.is_closed = true,
            Some(Err(error)) => return Err(io::Error::new(error.kind(), format!("cannot write the output: {error}"))),
            _ => {}
        }
        Ok(())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        // JSON comes a few bytes at a time, and nothing can fail while they fit in the buffer.
        if bytes.len() < self.writer.capacity() - self.writer.buffer().len() {
            return self.writer.write_all(bytes);
        }
        self.attempt(|writer| writer.write_all(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|writer| writer.flush())
    }
}

/// Also escapes what JSON may hold as it is, but terminals act on or line readers split at.
struct SafeJson;

impl Formatter for SafeJson {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, writer: &mut W, mut text: &str) -> io::Result<()> {
        let is_risky = |c: char| matches!(c, '\x7F'..='\u{9F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        let is_plain = text.is_ascii() && !text.contains('\x7F');
        while !is_plain && let Some((at, risky)) = text.char_indices().find(|&(_, c)| is_risky(c)) {
            write!(writer, "{}\\u{:04x}", &text[..at], u32::from(risky))?;
            text = &text[at + risky.len_utf8()..];
        }
        writer.write_all(text.as_bytes())
    }
}

fn say(label: &str, colour: AnsiColor, message: &str) {
    let style = colour.on_default().bold();
    // With standard error gone, there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", printable(message));
}

pub fn note(message: &str) {
    say("note", AnsiColor::Cyan, message);
}

pub fn warn(message: &str) {
    say("warning", AnsiColor::Yellow, message);
}

pub fn error(message: &str) {
    say("error", AnsiColor::Red, message);
}

/// Prints help, the version, or a usage error, which may quote an argument.
pub fn show_usage(usage: &clap::Error) -> ExitCode {
    let has_controls =
        std::env::args_os().any(|argument| argument.to_string_lossy().contains(|c: char| c.is_control() && c != '\n'));
    let _ = if has_controls && usage.use_stderr() {
        write!(io::stderr(), "{}", printable(&usage.to_string()))
    } else {
        usage.print()
    };
    ExitCode::from(if usage.use_stderr() { 2 } else { 0 })
}

/// Fails if `output` is among `inputs`, under whatever name.
pub fn spare(output: &Path, inputs: &Corpus) -> Result<()> {
    ensure!(!inputs.reads(output), "cannot write {}: it is an input, which is never replaced", output.display());
    Ok(())
}

#[derive(Args, Clone, Copy, Debug)]
pub struct Force {
    /// Replace the output if it exists
    #[arg(long)]
    force: bool,
}

impl Force {
    pub fn overwrite(self) -> Overwrite {
        if self.force { Overwrite::Allowed } else { Overwrite::Never }
    }

    /// Fails early if [`write`](Self::write) would be refused.
    pub fn check(self, path: &Path) -> Result<()> {
        // Whatever the command, a file that the shell has opened as standard input is one of its inputs.
        spare(path, &Corpus::new([super::input::STANDARD]))?;
        let advice = if !self.force && path.is_file() { " without --force" } else { "" };
        self.overwrite().check(path).with_context(|| format!("cannot write {}{advice}", path.display()))
    }

    /// Writes a file whole or not at all. Ctrl-C meanwhile takes effect once the draft is removed.
    pub fn write(self, path: &Path, contents: &[u8]) -> Result<()> {
        self.stream(path, |file, _| {
            file.write_all(contents).with_context(|| format!("cannot write {}", path.display()))
        })
    }

    /// The same for contents that `fill` makes. It is told when to give up.
    pub fn stream<T>(
        self,
        path: &Path,
        fill: impl FnOnce(&mut AtomicFile, &dyn Fn() -> bool) -> Result<T>,
    ) -> Result<T> {
        self.check(path)?;
        let cannot_write = || format!("cannot write {}", path.display());
        interruptibly(path, |is_interrupted| {
            let mut file = AtomicFile::create(path, self.overwrite()).with_context(cannot_write)?;
            let outcome = fill(&mut file, is_interrupted)?;
            ensure!(!is_interrupted(), "{}", cannot_write());
            file.commit().map(|()| outcome).with_context(cannot_write)
        })
    }
}

/// Holds Ctrl-C back while `write` runs, so that it can remove its draft of `path`. It is told when to give up.
pub fn interruptibly<T>(path: &Path, write: impl FnOnce(&dyn Fn() -> bool) -> Result<T>) -> Result<T> {
    use signal_hook::{consts::TERM_SIGNALS, flag, low_level};
    use std::sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    };

    let caught = Arc::new(AtomicUsize::new(0));
    for &signal in TERM_SIGNALS {
        flag::register_usize(signal, Arc::clone(&caught), signal as usize)?;
    }
    // Passing a size limit should fail the write, not kill the process beside its draft.
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    let outcome = write(&|| caught.load(Ordering::SeqCst) != 0);
    if let (Err(_), signal @ 1..) = (&outcome, caught.load(Ordering::SeqCst)) {
        error(&format!("interrupted, so {} was not written", path.display()));
        low_level::emulate_default_handler(signal as i32)?;
    }
    outcome
}
