//! The shell: it routes events to the screen in view, and owns what lies over every screen.

use super::{
    MAX_TEXT_LEN,
    canvas::{Canvas, Target},
    editor, frame,
    help::Help,
    hub_check::HubCheck,
    keys::{Key, Keymap, Section, bind, command},
    learn::Guide,
    overlay::Overlay,
    palette,
    pickers::Picker,
    place::Place,
    screen::{Pointer, Wake},
    screens::{self, Screens, Tab},
    session::{Request, Session},
    state::State,
    theme::{Theme, ThemeChoice},
    widgets::line::Prompt,
};
use mergewalk::Tokenizer;
use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect, Size},
};
use std::time::{Duration, Instant};

pub(super) const PALETTE_KEY: &str = "Ctrl-p";

#[derive(Clone, Copy)]
pub(super) enum Action {
    PickTokenizer,
    OpenFile,
    ToggleTemplate,
    ToggleSpecials,
    Learn,
    NextTheme,
    CopyCommand,
    SaveScreen,
    Palette,
    Help,
    Suspend,
    Quit,
}

pub(super) const KEYS: Keymap<Action> = Keymap {
    title: "Everywhere",
    bindings: &[
        bind("t", Action::PickTokenizer, "pick a tokenizer").in_footer("tokenizer"),
        bind("o", Action::OpenFile, "open a text file"),
        bind("B", Action::ToggleTemplate, "apply the template (BOS, CLS, SEP) or not"),
        bind("S", Action::ToggleSpecials, "read special tokens in the text or not"),
        bind("L", Action::Learn, "lessons on how BPE works").in_wide_footer("lessons"),
        bind("T", Action::NextTheme, "dark, light or monochrome"),
        command(Action::CopyCommand, "copy this view as a command"),
        command(Action::SaveScreen, "save a snapshot of this screen: SVG, HTML or text"),
        bind(PALETTE_KEY, Action::Palette, "find any command by name").in_footer("commands"),
        bind("Ctrl-z", Action::Suspend, "suspend"),
        bind("?", Action::Help, "help").always_in_footer("help"),
        bind("q Ctrl-c", Action::Quit, "quit").always_in_footer("quit"),
    ],
};

/// Something that only the terminal can do.
#[derive(Debug, PartialEq, Eq)]
pub enum Effect {
    Copy(String),
    Suspend,
    Quit,
}

pub struct App {
    pub session: Session,
    pub screens: Screens,
    pub guide: Guide,
    pub(super) overlay: Option<Overlay>,
    pub(super) theme: Theme,
    pub(super) effects: Vec<Effect>,
    /// What the last frame made clickable.
    targets: Vec<(Rect, Target)>,
    /// The screen that last had input.
    prepared: Option<Tab>,
    /// The screen from which the one in view was entered.
    came_from: Option<Tab>,
    /// The size of the last frame.
    pub(super) size: Size,
    /// Whether the command line gave it a text, a dataset or games, and not only the samples.
    pub has_users_input: bool,
    /// The state before the first key, click or paste.
    untouched_state: Option<State>,
    pub(super) hub_check: HubCheck,
}

impl App {
    pub fn new(session: Session, theme: ThemeChoice) -> Self {
        App {
            session,
            screens: Screens::default(),
            guide: Guide::default(),
            overlay: None,
            theme: Theme::new(theme.by_environment()),
            effects: Vec::new(),
            targets: Vec::new(),
            prepared: None,
            came_from: None,
            size: Size::ZERO,
            has_users_input: false,
            untouched_state: None,
            hub_check: HubCheck::default(),
        }
    }

    /// Opens at a place. Of `tokenizers`, the first is the session's, and several are compared or stacked.
    pub fn open_at(&mut self, place: &Place, tokenizers: Vec<Tokenizer>) -> anyhow::Result<()> {
        let named = place.views.first().and_then(|view| Tab::of_view(view));
        self.screens.tab = named.unwrap_or(if tokenizers.len() > 1 { Tab::Compare } else { Tab::Walk });
        match self.screens.tab {
            _ if tokenizers.len() < 2 => {}
            Tab::Chess => self.screens.chess.set_stack(tokenizers)?,
            Tab::Vocab if place.shows("overlap") => {
                self.screens.vocab.compare_with(tokenizers[1].clone());
                self.screens.compare.set_rows(tokenizers);
            }
            _ => self.screens.compare.set_rows(tokenizers),
        }
        self.screens.shown().open_at(place, &mut self.session);
        Ok(())
    }

    /// The session's tokenizer, and those of the screens.
    pub fn tokenizers(&self) -> impl Iterator<Item = &Tokenizer> {
        [self.session.tokenizer()]
            .into_iter()
            .chain(self.screens.compare.tokenizers())
            .chain(self.screens.chess.tokenizers())
            .chain(self.screens.vocab.other())
    }

    fn show(&mut self, tab: Tab) {
        (self.screens.tab, self.came_from) = (tab, None);
    }

    /// Replaces the text, and shows a screen that has it.
    pub(super) fn show_text(&mut self, text: &str) {
        self.session.set_text(text);
        self.show(if self.screens.tab == Tab::Compare { Tab::Compare } else { Tab::Walk });
    }

    /// Input that is typed ahead can reach a screen before the tick in which it sets itself up.
    fn before_input(&mut self) {
        if self.prepared.replace(self.screens.tab) != Some(self.screens.tab) {
            self.screens.shown().tick(Instant::now(), &mut self.session);
        }
        self.session.notice = None;
        if !self.has_users_input && self.untouched_state.is_none() {
            self.untouched_state = Some(State::of(self));
        }
    }

    /// The present state, unless it holds nothing that anybody has brought or done.
    pub(super) fn state_to_save(&self) -> Option<State> {
        let is_touched = |state: &State| self.untouched_state.as_ref().is_some_and(|untouched| untouched != state);
        Some(State::of(self)).filter(|state| self.has_users_input || is_touched(state))
    }

    pub(super) fn key(&mut self, key: Key) {
        self.before_input();
        let is_typing = self.is_typing();
        if key.is("Ctrl-c") {
            self.effects.push(Effect::Quit);
        } else if let Some(plain) = key.after_escape().filter(|_| !self.is_bound(key) && key.typed().is_none()) {
            Key::parse("Esc").into_iter().chain([plain]).for_each(|key| self.key(key));
        } else if self.overlay.is_some() {
            self.overlay_key(key);
        } else if (!is_typing && self.guide.key(key, &mut self.screens, &mut self.session))
            || self.screens.shown().key(key, &mut self.session)
        {
        } else if let Some(tab) = screens::KEYS.action(key).filter(|_| !is_typing) {
            self.show(tab);
        } else if let Some(action) = KEYS.action(key).filter(|_| !is_typing) {
            self.act(action);
        }
    }

    pub(super) fn run(&mut self, command: palette::Command) {
        command.tab.filter(|&tab| tab != self.screens.tab).into_iter().for_each(|tab| self.show(tab));
        self.key(command.key);
    }

    fn is_bound(&self, key: Key) -> bool {
        self.active_keys().iter().flat_map(|section| &section.hints).any(|hint| hint.answers_to(key))
    }

    fn act(&mut self, action: Action) {
        let (options, session) = (self.session.options(), &mut self.session);
        match action {
            Action::PickTokenizer => {
                self.overlay = Some(Overlay::Tokenizers(Box::new(Picker::of_tokenizers("Tokenizer", session))))
            }
            Action::OpenFile => {
                self.overlay = Some(Overlay::Files(Box::new(Picker::of_texts("Open a text file", session))))
            }
            Action::ToggleTemplate => {
                session.set_options(options.add_special(!options.add_special));
                match session.tokenizer().describe(mergewalk::pipeline::Stage::Template).first() {
                    Some(template) if !options.add_special => session.tell(format!("The template is on: {template}")),
                    None if !options.add_special => {
                        session.tell("The template is on, but this tokenizer's adds nothing.")
                    }
                    _ => session.tell("The template is off."),
                }
            }
            Action::ToggleSpecials => {
                session.set_options(options.parse_special(!options.parse_special));
                session.tell(format!(
                    "Special tokens spelled in the text are {}.",
                    if options.parse_special { "ordinary text" } else { "recognised" }
                ));
            }
            Action::Learn => self.guide.open(),
            Action::NextTheme => self.theme = Theme::new(self.theme.choice.next()),
            Action::CopyCommand => self.copy_command(),
            Action::SaveScreen => {
                let prompt =
                    Prompt::new((), "Save this screen as", "A new file whose name ends in .svg, .html or .txt.");
                self.overlay = Some(Overlay::SaveScreen(Box::new(prompt)));
            }
            Action::Palette => self.overlay = Some(Overlay::Commands(Box::new(palette::open(self)))),
            Action::Help => self.overlay = Some(Overlay::Help(Help::new(self.all_keys(self.screens.tab)))),
            Action::Suspend => self.effects.push(Effect::Suspend),
            Action::Quit => self.effects.push(Effect::Quit),
        }
    }

    pub(super) fn paste(&mut self, pasted: &str) {
        // Terminals paste a newline as CR. Text that also has LF came through as it was.
        let text = if pasted.contains('\n') { pasted.into() } else { pasted.replace('\r', "\n") };
        self.before_input();
        if text.len() > MAX_TEXT_LEN {
            let error = anyhow::Error::from(mergewalk::text::TextError::TooLong(MAX_TEXT_LEN));
            return self.session.fail(error.context("cannot paste"));
        }
        match &mut self.overlay {
            Some(overlay) => overlay.paste(&text),
            None if self.screens.shown().paste(&text, &mut self.session) => {}
            None => self.show_text(&text),
        }
    }

    /// A click, or with `wheel` a turn of the wheel.
    pub(super) fn point(&mut self, at: Position, wheel: Option<isize>) {
        let Some(&(_, target)) = self.targets.iter().rev().find(|(area, _)| area.contains(at)) else { return };
        let pointer = wheel.map_or(Pointer::Click(target), |rows| Pointer::Wheel(target, rows));
        self.before_input();
        match (&mut self.overlay, pointer) {
            (_, Pointer::Click(Target { zone: frame::FOOTER, index })) => {
                let key = frame::footer_hints(self).get(index).and_then(|hint| Key::parse(hint.first_key()));
                key.into_iter().for_each(|key| self.key(key));
            }
            (_, Pointer::Click(Target { zone: frame::TABS, index })) => {
                self.overlay = None;
                self.show(Tab::ALL[index]);
            }
            (None, Pointer::Click(Target { zone: frame::TOKENIZER, .. })) => self.act(Action::PickTokenizer),
            (Some(_), _) => self.point_at_overlay(pointer),
            (None, _) if self.guide.point(pointer, &mut self.screens, &mut self.session) => {}
            (None, _) => self.screens.shown().point(pointer, &mut self.session),
        }
    }

    /// Catches up with tasks, requests and the clock, and says when to do so next.
    pub(super) fn tick(&mut self, now: Instant) -> Wake {
        let overlay = self.tick_overlay();
        let guide = self.guide.tick(now, &mut self.screens, &mut self.session);
        for request in std::mem::take(&mut self.session.requests) {
            self.grant(request);
        }
        let hub = self.check_against_hub();
        let screen = self.screens.shown().tick(now, &mut self.session);
        let session = if self.session.requests.is_empty() { Wake::soon_if(self.session.poll()) } else { Wake::Now };
        overlay.min(guide).min(hub).min(screen).min(session)
    }

    /// Lets all background work finish, at a standing clock.
    pub(super) fn settle(&mut self, now: Instant) {
        loop {
            match self.tick(now) {
                Wake::Now => {}
                Wake::Soon => std::thread::sleep(Duration::from_millis(1)),
                Wake::After(_) | Wake::Never => return,
            }
        }
    }

    fn grant(&mut self, request: Request) {
        let from = self.screens.tab;
        match request {
            Request::Walk { select, asks_why } => {
                self.screens.tab = Tab::Walk;
                self.screens.walk.enter(select, asks_why, &self.session);
            }
            Request::Compare(tokenizer) => {
                self.screens.tab = Tab::Compare;
                self.screens.compare.add_row(tokenizer, &mut self.session);
            }
            Request::Vocab(id) => {
                self.screens.tab = Tab::Vocab;
                self.screens.vocab.go_to(id);
            }
            Request::Back => {
                if (from == Tab::Walk || (from, self.came_from) == (Tab::Compare, Some(Tab::Vocab)))
                    && let Some(step) = self.session.bring_text_back()
                {
                    self.screens.walk.go_to_step(step, &self.session);
                    self.session.step = step;
                }
                return self.show(self.came_from.unwrap_or(from));
            }
            Request::Copy(text) => self.effects.push(Effect::Copy(text)),
        }
        if self.screens.tab != from {
            self.came_from = Some(from);
        }
    }

    pub(super) fn is_typing(&self) -> bool {
        self.screens.get(self.screens.tab).is_typing()
    }

    /// The key tables in force, from the most particular to the most general.
    pub(super) fn active_keys(&self) -> Vec<Section> {
        let screen = self.screens.get(self.screens.tab).active_keys();
        match &self.overlay {
            Some(overlay) => overlay.keys(),
            None if self.guide.shows_menu() => self.guide.active_keys(),
            None if self.is_typing() => screen,
            None => [
                self.guide.active_keys(),
                screen,
                self.guide.offered_keys(),
                vec![screens::KEYS.section(), KEYS.section()],
            ]
            .concat(),
        }
    }

    pub(super) fn all_keys(&self, tab: Tab) -> Vec<Section> {
        let shared = vec![screens::KEYS.section(), KEYS.section(), editor::KEYS.section()];
        [self.guide.active_keys(), self.screens.get(tab).all_keys(), self.guide.offered_keys(), shared].concat()
    }

    /// Draws a frame, and returns where the cursor belongs.
    pub(super) fn draw(&mut self, buffer: &mut Buffer) -> Option<Position> {
        let area = buffer.area;
        let mut canvas = Canvas::new(buffer, self.theme);
        frame::draw(self, &mut canvas, area);
        (self.targets, self.size) = (canvas.targets, area.as_size());
        canvas.cursor
    }
}
