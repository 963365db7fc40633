//! Drives the explorer with key strings against a screen in memory.

use super::{App, Session, ThemeChoice, ViewFlags, keys::Key, snapshot, state::State};
use crate::settings::Freshness;
use mergewalk::Options;
use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
};
use std::time::{Duration, Instant};
use unicode_width::UnicodeWidthStr;

pub struct Driver {
    pub app: App,
    pub buffer: Buffer,
    /// A clock that only [`wait`](Self::wait) moves.
    now: Instant,
}

impl Driver {
    /// The explorer on `text`, at 80×24.
    pub fn new(tokenizer: &str, text: &str) -> Driver {
        let session =
            Session::new(mergewalk::load::open(tokenizer).unwrap(), Options::default(), text.to_owned(), None);
        Driver::of(App::new(session, ThemeChoice::Dark))
    }

    pub fn of(app: App) -> Driver {
        let mut driver = Driver { app, buffer: Buffer::default(), now: Instant::now() };
        driver.resize(80, 24);
        driver
    }

    /// The same with a row in Compare for each of `names`.
    pub fn comparing(names: &[&str], text: &str) -> Driver {
        let mut driver = Driver::new(names[0], text);
        let tokenizers = names.iter().map(|name| (&mergewalk::load::open(name).unwrap()).into()).collect();
        driver.app.apply_flags(&ViewFlags { tokenizers, ..ViewFlags::default() }).unwrap();
        driver.settle();
        driver
    }

    /// Another explorer, opened on this one's state after a trip through JSON.
    pub fn resumed(&self) -> Driver {
        let state: State =
            serde_json::from_value(serde_json::to_value(State::of(&self.app.screens, &self.app.session)).unwrap())
                .unwrap();
        Driver::of(state.resume(ThemeChoice::Dark, &|spec| spec.open(Freshness::Cached, &|_| {})).unwrap())
    }

    /// Lets background work finish, then draws.
    pub fn settle(&mut self) -> &mut Self {
        self.app.settle(self.now);
        self.app.draw(&mut self.buffer);
        self
    }

    pub fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.buffer = Buffer::empty(Rect::new(0, 0, width, height));
        self.settle()
    }

    /// Presses keys named as the tables name them, such as `→ → e Ctrl-l`.
    pub fn press(&mut self, names: &str) -> &mut Self {
        for name in names.split_whitespace() {
            self.app.key(Key::parse(name).unwrap_or_else(|| panic!("`{name}` is not a key")));
            self.settle();
        }
        self
    }

    pub fn type_text(&mut self, text: &str) -> &mut Self {
        text.chars().fold(self, |driver, c| driver.press(&if c == ' ' { "Space".into() } else { c.to_string() }))
    }

    /// Runs the best match for `name` in the palette.
    pub fn run(&mut self, name: &str) -> &mut Self {
        self.press("Ctrl-p").paste(name).press("Enter")
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.app.paste(text);
        self.settle()
    }

    pub fn wait(&mut self, time: Duration) -> &mut Self {
        self.now += time;
        self.settle()
    }

    /// Clicks the first place where `text` is shown, or with `wheel` turns the wheel there.
    #[track_caller]
    pub fn point_at(&mut self, text: &str, wheel: Option<isize>) -> &mut Self {
        let screen = self.screen();
        let found = (0..)
            .zip(screen.lines())
            .find_map(|(y, line)| Some(Position::new(line[..line.find(text)?].width() as u16, y)));
        self.app.point(found.unwrap_or_else(|| panic!("`{text}` is not on this screen:\n{screen}")), wheel);
        self.settle()
    }

    /// The screen as text.
    pub fn screen(&self) -> String {
        snapshot::rows(&self.buffer).map(|row| row.map(|(_, cell)| cell.symbol()).collect::<String>() + "\n").collect()
    }

    /// Asserts that the screen has `text`, with any run of spaces counting as one.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.has(text), "`{text}` is not on this screen:\n{}", self.screen());
        self
    }

    #[track_caller]
    pub fn hides(&mut self, text: &str) -> &mut Self {
        assert!(!self.has(text), "`{text}` is on this screen:\n{}", self.screen());
        self
    }

    fn has(&self, text: &str) -> bool {
        self.screen().split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").contains(text)
    }
}
