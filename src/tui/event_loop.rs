//! Waits for something to happen, lets the app handle all that has, then draws once.

use super::logical_order;
use super::{
    App,
    app::Effect,
    background::{self, Heard, Listener},
    screen::Wake,
    state::Store,
    terminal::{self, Guard, Signal},
    theme::{Theme, ThemeChoice},
};
use anyhow::{Context, Result};
use crossterm::{
    clipboard::CopyToClipboard,
    event::{self, Event, KeyEventKind, MouseButton, MouseEventKind},
    execute,
    style::Print,
};
use ratatui::{Terminal, backend::CrosstermBackend, layout::Position};
use std::{
    io::{self, BufWriter},
    mem::ManuallyDrop,
    panic::{self, AssertUnwindSafe},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

const TASK_POLL: Duration = Duration::from_millis(2);
/// Input that never stops still gets a frame this often.
const LONGEST_FRAME: Duration = Duration::from_millis(50);

enum Message {
    Input(io::Result<Event>),
    Signal(Signal),
}

/// Runs the explorer until it ends, in whatever way, and then saves its state in `store`.
/// `warn` is told if that fails, once the terminal is given back.
pub fn run(app: App, store: Option<&Store>, warn: impl FnOnce(anyhow::Error)) -> Result<()> {
    // Freeing a long walk would only delay the exit.
    let mut app = ManuallyDrop::new(app);
    let ending = panic::catch_unwind(AssertUnwindSafe(|| explore(&mut app)));
    app.before_exit();
    if let Some(store) = store {
        store.save(&app).unwrap_or_else(warn);
    }
    match ending.unwrap_or_else(|panic| panic::resume_unwind(panic))? {
        Some(signal) => terminal::die_by(signal),
        None => Ok(()),
    }
}

/// Returns the signal that ended it, unless it was quit.
fn explore(app: &mut App) -> Result<Option<i32>> {
    let (sender, messages) = mpsc::channel();
    let signals = sender.clone();
    terminal::watch(move |signal| drop(signals.send(Message::Signal(signal))))?;
    let _guard = Guard::take().context("cannot use the terminal")?;
    thread::spawn(move || while sender.send(Message::Input(event::read())).is_ok() {});

    // Its own clean-up would print an error if the terminal were gone. The guard does the job.
    let mut screen =
        ManuallyDrop::new(Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout())))?);
    if app.theme.choice == ThemeChoice::Auto
        && std::env::var("TERM").is_ok_and(|name| name != "linux" && name != "dumb")
    {
        execute!(io::stdout(), Print(background::QUESTION))?;
    }
    let mut listener = Listener::default();
    let mut wake = app.tick(Instant::now());
    let mut is_stale = true;
    let needs_marks = logical_order::needs_marks();
    while terminal::is_taken() {
        if is_stale {
            screen.draw(|frame| {
                if let Some(cursor) = app.draw(frame.buffer_mut()) {
                    frame.set_cursor_position(cursor);
                }
                if needs_marks {
                    logical_order::add_marks(frame.buffer_mut());
                }
            })?;
        }
        let first = match wake {
            Wake::Now => messages.try_recv().ok(),
            Wake::Soon => messages.recv_timeout(TASK_POLL).ok(),
            Wake::After(delay) => messages.recv_timeout(delay).ok(),
            Wake::Never => messages.recv().ok(),
        };
        is_stale = wake != Wake::Never;
        if first.is_none() {
            wake = app.tick(Instant::now());
        }
        let deadline = Instant::now() + LONGEST_FRAME;
        for message in first
            .into_iter()
            .chain(std::iter::from_fn(|| (Instant::now() < deadline).then(|| messages.try_recv().ok())?))
        {
            match message {
                Message::Input(event) => {
                    is_stale |= handle(app, &mut listener, event.context("cannot read the terminal")?)
                }
                Message::Signal(Signal::Suspend) => app.effects.push(Effect::Suspend),
                Message::Signal(Signal::Terminate(signal)) => return Ok(Some(signal)),
            }
            wake = app.tick(Instant::now());
            if app.effects.contains(&Effect::Quit) {
                break;
            }
        }
        for effect in std::mem::take(&mut app.effects) {
            match effect {
                Effect::Copy(text) => execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?,
                Effect::Suspend => {
                    terminal::suspend()?;
                    let size = screen.size()?;
                    screen.resize(size.into())?;
                    is_stale = true;
                }
                Effect::Quit => return Ok(None),
            }
        }
    }
    anyhow::bail!("the explorer stopped after an internal error")
}

/// Returns whether the event could change the picture.
fn handle(app: &mut App, listener: &mut Listener, event: Event) -> bool {
    match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => match listener.hear(key.into()) {
            Heard::Key => app.key(key.into()),
            Heard::Answer(choice) if app.theme.choice == ThemeChoice::Auto => app.theme = Theme::new(choice),
            Heard::Answer(_) | Heard::PartOfAnswer => return false,
        },
        Event::Paste(text) => app.paste(&text),
        Event::Mouse(mouse) => {
            let wheel = match mouse.kind {
                MouseEventKind::Down(MouseButton::Left) => None,
                MouseEventKind::ScrollDown => Some(1),
                MouseEventKind::ScrollUp => Some(-1),
                _ => return false,
            };
            app.point(Position::new(mouse.column, mouse.row), wheel);
        }
        Event::Resize(..) => {}
        _ => return false,
    }
    true
}
