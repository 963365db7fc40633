//! The shell: it routes events to the dialog on top or to the screen in view, and grants their requests.

use super::{
    MAX_TEXT_LEN,
    canvas::Target,
    command_line::CommandLine,
    editor,
    help::Help,
    hub_check::HubCheck,
    keys::{Command, Hint, Key, Keymap, Section, bind, command},
    learn::Guide,
    palette, pickers,
    pickers::Picker,
    screen::Wake,
    screens,
    screens::{Screens, Tab},
    session::{Event, Modal, Request, Session},
    snapshot::PictureFormat,
    state::State,
    theme::{Theme, ThemeChoice},
    widgets::line::Prompt,
};
use mergewalk::{
    pipeline::Stage,
    text::{Overwrite, TextError},
};
use ratatui::layout::{Rect, Size};
use std::time::{Duration, Instant};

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
        bind("T", Action::NextTheme, "switch between dark, light and monochrome"),
        command(Action::CopyCommand, "copy this view as a command"),
        command(Action::SaveScreen, "save a snapshot of this screen: SVG, HTML or text"),
        bind(palette::KEY, Action::Palette, "find any command by name").in_footer("commands"),
        bind("Ctrl-z", Action::Suspend, "suspend"),
        bind("?", Action::Help, "explain this screen and list its keys").always_in_footer("help"),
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
    /// The open dialogs, with the top one last.
    pub(super) modals: Vec<Box<dyn Modal>>,
    pub(super) theme: Theme,
    pub(super) effects: Vec<Effect>,
    /// What the last frame made clickable.
    pub(super) targets: Vec<(Rect, Target)>,
    /// The screen that last had input.
    prepared: Option<Tab>,

    /// The size of the last frame.
    pub(super) size: Size,
    /// Whether the command line gave it a text, a dataset or games, and not only the samples.
    pub has_users_input: bool,
    /// The state before the first key, click or paste.
    untouched_state: Option<State>,
    hub_check: HubCheck,
}

impl App {
    pub fn new(session: Session, theme: ThemeChoice) -> Self {
        App {
            session,
            screens: Screens::default(),
            guide: Guide::default(),
            modals: Vec::new(),
            theme: Theme::new(theme.by_environment()),
            effects: Vec::new(),
            targets: Vec::new(),
            prepared: None,

            size: Size::ZERO,
            has_users_input: false,
            untouched_state: None,
            hub_check: HubCheck::default(),
        }
    }

    /// Input that is typed ahead can reach a screen before the tick in which it sets itself up.
    fn prepare_screen(&mut self) {
        if self.prepared.replace(self.screens.tab) != Some(self.screens.tab) {
            self.screens.shown_mut().tick(Instant::now(), &mut self.session);
        }
    }

    pub(super) fn before_input(&mut self) {
        self.prepare_screen();
        self.grant_requests();
        self.session.notice = None;
        if !self.has_users_input && self.untouched_state.is_none() {
            self.untouched_state = Some(State::of(&self.screens, &self.session));
        }
    }

    /// The present state, unless it holds nothing that anybody has brought or done.
    pub(super) fn state_to_save(&self) -> Option<State> {
        let is_touched = |state: &State| self.untouched_state.as_ref().is_some_and(|untouched| untouched != state);
        Some(State::of(&self.screens, &self.session)).filter(|state| self.has_users_input || is_touched(state))
    }

    pub(super) fn key(&mut self, key: Key) {
        self.before_input();
        let hint = self.hint_for(key);
        if key.is("Ctrl-c") {
            self.effects.push(Effect::Quit);
        } else if let Some(plain) = key.after_escape().filter(|_| hint.is_none() && key.typed().is_none()) {
            for key in Key::parse("Esc").into_iter().chain([plain]) {
                self.key(key);
            }
        } else if !self.modals.is_empty() {
            self.send_to_modal(Event::Key(key));
        } else if self.screens.shown().is_typing() {
            self.screens.shown_mut().type_key(key, &mut self.session);
        } else if let Some(hint) = hint {
            self.perform(hint.action);
        }
        self.grant_requests();
    }

    fn hint_for(&self, key: Key) -> Option<Hint> {
        self.active_keys().into_iter().flat_map(|section| section.hints).find(|hint| hint.answers_to(key))
    }

    pub(super) fn send_to_modal(&mut self, event: Event<'_>) {
        self.modals.pop_if(|modal| !modal.handle(event, self.screens.shown_mut(), &mut self.session));
    }

    pub(super) fn perform(&mut self, command: Command) {
        if let Some(action) = command.action() {
            self.act(action);
        } else if let Some(tab) = command.action() {
            self.screens.switch_to(tab, &mut self.session);
        } else if !self.guide.perform(command, &mut self.screens, &mut self.session) {
            self.screens.shown_mut().perform(command, &mut self.session);
        }
    }

    pub(super) fn act(&mut self, action: Action) {
        let options = self.session.options();
        let session = &mut self.session;
        match action {
            Action::PickTokenizer => session.open(Picker::of_tokenizers("Tokenizer", session), |tokenizer, session| {
                session.set_tokenizer(tokenizer);
                Ok(())
            }),
            Action::OpenFile => session.open(Picker::of_texts("Open a text file", session), |file, session| {
                file.show(session);
                Ok(())
            }),
            Action::ToggleTemplate => {
                session.set_options(options.add_special(!options.add_special));
                match session.tokenizer().describe(Stage::Template).first() {
                    _ if options.add_special => session.tell("The template is off."),
                    Some(template) => session.tell(format!("The template is on: {template}")),
                    None => session.tell("The template is on, but this tokenizer's template adds nothing."),
                }
            }
            Action::ToggleSpecials => {
                session.set_options(options.parse_special(!options.parse_special));
                let treatment = if options.parse_special { "ordinary text" } else { "recognised" };
                session.tell(format!("Special tokens spelled in the text are {treatment}."));
            }
            Action::Learn => self.guide.open(session),
            Action::NextTheme => self.theme = Theme::new(self.theme.choice.next()),
            Action::CopyCommand => self.copy_command(),
            Action::SaveScreen => {
                let prompt = Prompt::new("Save this screen as", "A new file whose name ends in .svg, .html or .txt.");
                session.open(prompt, |name, session| {
                    let path = pickers::expand(name.trim());
                    PictureFormat::of_path(&path)?;
                    Overwrite::Never.check(&path)?;
                    // The prompt closes first, so that it is not in the picture.
                    session.request(Request::SaveScreen(path));
                    Ok(())
                });
            }
            Action::Palette => palette::open(self.commands(), &mut self.session),
            Action::Help => {
                let help = Help::new(self.screens.shown().legend(), &self.all_keys(self.screens.tab));
                self.session.open(help, |(), _| Ok(()));
            }
            Action::Suspend => self.effects.push(Effect::Suspend),
            Action::Quit => self.effects.push(Effect::Quit),
        }
    }

    fn copy_command(&mut self) {
        let mut line = CommandLine::default();
        match self.screens.shown().write_command(&mut line, &self.session).and_then(|()| line.finish()) {
            Ok(command) => {
                let mut note = "Copied this view as a command, if the terminal allows it.".to_owned();
                if !line.left_out.is_empty() {
                    note += &format!(" It leaves out {}.", line.left_out.join(" and "));
                }
                self.session.tell(note);
                self.effects.push(Effect::Copy(command));
            }
            Err(error) => self.session.fail(error.context("cannot make a command of this view")),
        }
    }

    pub(super) fn paste(&mut self, pasted: &str) {
        // Terminals paste a newline as CR. Text that also has LF came through as it was.
        let text = if pasted.contains('\n') { pasted.into() } else { pasted.replace('\r', "\n") };
        self.before_input();
        if text.len() > MAX_TEXT_LEN {
            self.session.fail(anyhow::Error::from(TextError::TooLong(MAX_TEXT_LEN)).context("cannot paste"));
        } else if !self.modals.is_empty() {
            self.send_to_modal(Event::Paste(&text));
        } else if !self.screens.shown_mut().paste(&text, &mut self.session) {
            self.session.set_text(&text);
            self.session.request(Request::ShowText);
        }
        self.grant_requests();
    }

    /// Catches up with jobs, requests and the clock, and says when to do so next.
    pub(super) fn tick(&mut self, now: Instant) -> Wake {
        self.send_to_modal(Event::Tick);
        self.grant_requests();
        let guide = self.guide.tick(now, &mut self.screens, &mut self.session);
        let hub = self.hub_check.tick(&mut self.screens, &mut self.session);
        let screen = self.screens.shown_mut().tick(now, &mut self.session);
        let is_busy = self.session.poll() || self.modals.last().is_some_and(|modal| modal.is_busy());
        let shell = if self.session.requests.is_empty() { Wake::soon_if(is_busy) } else { Wake::Now };
        guide.min(hub).min(screen).min(shell)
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

    pub(super) fn grant_requests(&mut self) {
        while !self.session.requests.is_empty() {
            let request = self.session.requests.remove(0);
            self.session.can_go_back = !self.screens.history.is_empty();
            self.grant(request);
        }
        self.session.can_go_back = !self.screens.history.is_empty();
    }

    fn grant(&mut self, request: Request) {
        let screens = &mut self.screens;
        let session = &mut self.session;
        match request {
            Request::Follow(link) => {
                self.modals.clear();
                screens.follow(*link, session);
            }
            Request::Back => screens.go_back(session),
            Request::Open(modal) => self.modals.push(modal),
            Request::Perform(command) => {
                self.prepare_screen();
                self.perform(command);
            }
            Request::ShowText if screens.tab == Tab::Compare => screens.compare.enter(Vec::new(), session),
            Request::ShowText => {
                screens.switch_to(Tab::Walk, session);
                screens.walk.go_to_step(0, session);
            }
            Request::StartLesson(index) => self.guide.start_built_in(index, screens, session),
            Request::SaveScreen(path) => match self.save_screen(&path) {
                Ok(()) => self.session.tell(format!("Saved this screen as {}.", path.display())),
                Err(error) => self.session.fail(error),
            },
            Request::Copy(text) => self.effects.push(Effect::Copy(text)),
            Request::Quit => self.effects.push(Effect::Quit),
        }
    }

    /// Ends any lesson, which brings back what it interrupted, and deletes temporary files.
    pub(super) fn before_exit(&mut self) {
        self.guide.leave(&mut self.screens, &mut self.session);
        for &tab in Tab::ALL {
            self.screens.get_mut(tab).before_exit();
        }
    }

    /// The key tables in force, from the most particular to the most general.
    pub(super) fn active_keys(&self) -> Vec<Section> {
        let screen = self.screens.shown();
        match self.modals.last() {
            Some(modal) => vec![modal.keys()],
            None if screen.is_typing() => screen.active_keys(),
            None => {
                let shell = vec![screens::KEYS.section(), KEYS.section()];
                [self.guide.active_keys(), screen.active_keys(), self.guide.offered_keys(), shell].concat()
            }
        }
    }

    /// For the palette: the screen in view comes first, then what works everywhere, then the other screens.
    fn commands(&self) -> Vec<(Option<Tab>, Vec<Section>)> {
        let shown = self.screens.shown();
        let first = [
            (None, self.guide.active_keys()),
            (Some(self.screens.tab), [shown.commands(), shown.active_keys()].concat()),
            (None, [self.guide.offered_keys(), vec![KEYS.section(), screens::KEYS.section()]].concat()),
        ];
        first.into_iter().chain(Tab::ALL.iter().map(|&tab| (Some(tab), self.screens.get(tab).commands()))).collect()
    }

    pub(super) fn all_keys(&self, tab: Tab) -> Vec<Section> {
        let shared = vec![screens::KEYS.section(), KEYS.section(), editor::KEYS.section()];
        [self.guide.active_keys(), self.screens.get(tab).all_keys(), self.guide.offered_keys(), shared].concat()
    }
}
