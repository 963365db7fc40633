//! The shell: it routes events to the screen in view, and owns what lies over every screen.

use super::{
    canvas::{Canvas, Target},
    chess::ChessScreen,
    compare::CompareScreen,
    editor, frame,
    help::Help,
    keys::{Key, Keymap, Section, bind},
    learn::Guide,
    pickers::{Outcome, Picker, TextFile},
    screen::{Pointer, Screen, Wake},
    session::{Request, Session},
    theme::{Theme, ThemeChoice},
    train::TrainScreen,
    vocabulary::VocabScreen,
    walk::WalkScreen,
};
use mergewalk::Tokenizer;
use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
};
use std::time::Instant;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Walk,
    Compare,
    Vocab,
    Train,
    Chess,
}

impl Tab {
    pub const ALL: [(Tab, &str); 5] = [
        (Tab::Walk, "Walk"),
        (Tab::Compare, "Compare"),
        (Tab::Vocab, "Vocab"),
        (Tab::Train, "Train"),
        (Tab::Chess, "Chess"),
    ];
}

/// Every screen keeps its state while another is shown, and does no work until it is first shown.
#[derive(Default)]
pub struct Screens {
    pub tab: Tab,
    pub walk: WalkScreen,
    pub compare: CompareScreen,
    pub vocab: VocabScreen,
    pub train: TrainScreen,
    pub chess: ChessScreen,
}

impl Screens {
    pub fn get(&self, tab: Tab) -> &dyn Screen {
        match tab {
            Tab::Walk => &self.walk,
            Tab::Compare => &self.compare,
            Tab::Vocab => &self.vocab,
            Tab::Train => &self.train,
            Tab::Chess => &self.chess,
        }
    }

    pub fn shown(&mut self) -> &mut dyn Screen {
        match self.tab {
            Tab::Walk => &mut self.walk,
            Tab::Compare => &mut self.compare,
            Tab::Vocab => &mut self.vocab,
            Tab::Train => &mut self.train,
            Tab::Chess => &mut self.chess,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Show(Tab),
    PickTokenizer,
    OpenFile,
    ToggleTemplate,
    ToggleSpecials,
    Learn,
    NextTheme,
    Help,
    Suspend,
    Quit,
}

pub(super) const KEYS: Keymap<Action> = Keymap {
    title: "Everywhere",
    bindings: &[
        bind("1", Action::Show(Tab::Walk), "Walk: step through a text"),
        bind("2", Action::Show(Tab::Compare), "Compare: tokenizers side by side"),
        bind("3", Action::Show(Tab::Vocab), "Vocab: browse the tokens"),
        bind("4", Action::Show(Tab::Train), "Train: learn a vocabulary"),
        bind("5", Action::Show(Tab::Chess), "Chess: games, moves and tokens"),
        bind("t", Action::PickTokenizer, "pick a tokenizer").in_footer("tokenizer"),
        bind("o", Action::OpenFile, "open a text file"),
        bind("B", Action::ToggleTemplate, "apply the template (BOS, CLS, SEP) or not"),
        bind("S", Action::ToggleSpecials, "read special tokens in the text or not"),
        bind("L", Action::Learn, "lessons on how BPE works").in_wide_footer("lessons"),
        bind("T", Action::NextTheme, "dark, light or monochrome"),
        bind("Ctrl-z", Action::Suspend, "suspend"),
        bind("?", Action::Help, "help").always_in_footer("help"),
        bind("q Ctrl-c", Action::Quit, "quit").always_in_footer("quit"),
    ],
};

pub(super) enum Overlay {
    Help(Help),
    Tokenizers(Box<Picker<Tokenizer>>),
    Files(Box<Picker<TextFile>>),
}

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
}

impl App {
    pub fn new(session: Session, theme: ThemeChoice) -> Self {
        let (screens, guide, theme) = (Screens::default(), Guide::default(), Theme::new(theme.by_environment()));
        App { session, screens, guide, overlay: None, theme, effects: Vec::new(), targets: Vec::new(), prepared: None }
    }

    /// Opens on the Compare screen, with these rows.
    pub fn compare(&mut self, tokenizers: Vec<Tokenizer>) {
        self.screens.compare.set_rows(tokenizers);
        self.screens.tab = Tab::Compare;
    }

    /// Input that is typed ahead can reach a screen before the tick in which it sets itself up.
    fn before_input(&mut self) {
        if self.prepared.replace(self.screens.tab) != Some(self.screens.tab) {
            self.screens.shown().tick(Instant::now(), &mut self.session);
        }
        self.session.notice = None;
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
        } else if let Some(action) = KEYS.action(key).filter(|_| !is_typing) {
            self.act(action);
        }
    }

    fn is_bound(&self, key: Key) -> bool {
        self.active_keys()
            .iter()
            .flat_map(|section| &section.hints)
            .any(|hint| hint.keys.split(' ').any(|name| key.is(name)))
    }

    fn overlay_key(&mut self, key: Key) {
        let stays_open = match &mut self.overlay {
            Some(Overlay::Help(_)) if key.is("q") => return self.effects.push(Effect::Quit),
            Some(Overlay::Help(help)) => help.key(key),
            Some(Overlay::Tokenizers(picker)) => picker.key(key),
            Some(Overlay::Files(picker)) => picker.key(key),
            None => false,
        };
        self.overlay.take_if(|_| !stays_open);
    }

    fn act(&mut self, action: Action) {
        let (options, session) = (self.session.options(), &mut self.session);
        match action {
            Action::Show(tab) => self.screens.tab = tab,
            Action::PickTokenizer => {
                self.overlay = Some(Overlay::Tokenizers(Box::new(Picker::of_tokenizers("Tokenizer"))))
            }
            Action::OpenFile => {
                self.overlay =
                    Some(Overlay::Files(Box::new(Picker::of_texts("Open a text file", session.read_options))))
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
            Action::Learn => self.guide.open(&mut self.screens, session),
            Action::NextTheme => self.theme = Theme::new(self.theme.choice.next()),
            Action::Help => self.overlay = Some(Overlay::Help(Help::new(self.all_keys(self.screens.tab)))),
            Action::Suspend => self.effects.push(Effect::Suspend),
            Action::Quit => self.effects.push(Effect::Quit),
        }
    }

    pub(super) fn paste(&mut self, pasted: &str) {
        // Terminals paste a newline as CR. Text that also has LF came through as it was.
        let text = if pasted.contains('\n') { pasted.into() } else { pasted.replace('\r', "\n") };
        self.before_input();
        match &mut self.overlay {
            Some(Overlay::Help(_)) => {}
            Some(Overlay::Tokenizers(picker)) => picker.paste(&text),
            Some(Overlay::Files(picker)) => picker.paste(&text),
            None if self.screens.shown().paste(&text, &mut self.session) => {}
            None => {
                self.session.set_text(&text);
                self.screens.tab = if self.screens.tab == Tab::Compare { Tab::Compare } else { Tab::Walk };
            }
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
                (self.overlay, self.screens.tab) = (None, Tab::ALL[index].0)
            }
            (None, Pointer::Click(Target { zone: frame::TOKENIZER, .. })) => self.act(Action::PickTokenizer),
            (Some(Overlay::Help(help)), Pointer::Wheel(_, rows)) => help.scroll(rows),
            (Some(Overlay::Help(_)), Pointer::Click(_)) => self.overlay = None,
            (Some(Overlay::Tokenizers(picker)), _) => picker.point(pointer),
            (Some(Overlay::Files(picker)), _) => picker.point(pointer),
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
        let screen = self.screens.shown().tick(now, &mut self.session);
        let session = if self.session.requests.is_empty() { Wake::soon_if(self.session.poll()) } else { Wake::Now };
        overlay.min(guide).min(screen).min(session)
    }

    fn tick_overlay(&mut self) -> Wake {
        match &mut self.overlay {
            Some(Overlay::Tokenizers(picker)) => match picker.poll() {
                Outcome::Pending(wake) => return wake,
                Outcome::Picked(tokenizer) => self.session.set_tokenizer(tokenizer),
            },
            Some(Overlay::Files(picker)) => match picker.poll() {
                Outcome::Pending(wake) => return wake,
                Outcome::Picked(file) => {
                    self.session.set_text(&file.text);
                    self.session.tell(file.summary());
                    self.screens.tab = if self.screens.tab == Tab::Compare { Tab::Compare } else { Tab::Walk };
                }
            },
            Some(Overlay::Help(_)) | None => return Wake::Never,
        }
        self.overlay = None;
        Wake::Never
    }

    fn grant(&mut self, request: Request) {
        match request {
            Request::Walk { select } => {
                self.screens.tab = Tab::Walk;
                self.screens.walk.select_source(select);
            }
            Request::Compare(tokenizer) => {
                self.screens.tab = Tab::Compare;
                self.screens.compare.add_row(tokenizer, &mut self.session);
            }
            Request::Copy(text) => self.effects.push(Effect::Copy(text)),
        }
    }

    pub(super) fn is_typing(&self) -> bool {
        self.screens.get(self.screens.tab).is_typing()
    }

    /// The key tables in force, from the most particular to the most general.
    pub(super) fn active_keys(&self) -> Vec<Section> {
        let screen = self.screens.get(self.screens.tab).active_keys();
        match &self.overlay {
            Some(Overlay::Help(_)) => vec![Help::keys()],
            Some(Overlay::Tokenizers(_) | Overlay::Files(_)) => super::pickers::keys(),
            None if self.guide.shows_menu() => self.guide.active_keys(),
            None if self.is_typing() => screen,
            None => [self.guide.active_keys(), screen, self.guide.offered_keys(), vec![KEYS.section()]].concat(),
        }
    }

    pub(super) fn all_keys(&self, tab: Tab) -> Vec<Section> {
        let shared = vec![KEYS.section(), editor::KEYS.section()];
        [self.guide.active_keys(), self.screens.get(tab).all_keys(), self.guide.offered_keys(), shared].concat()
    }

    /// Draws a frame, and returns where the cursor belongs.
    pub(super) fn draw(&mut self, buffer: &mut Buffer) -> Option<Position> {
        let area = buffer.area;
        let mut canvas = Canvas::new(buffer, self.theme);
        frame::draw(self, &mut canvas, area);
        self.targets = canvas.targets;
        canvas.cursor
    }
}
