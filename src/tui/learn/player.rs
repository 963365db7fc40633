//! Plays a lesson: sets up the screens for each page, and draws its paragraph over them.

use crate::{
    settings::DatasetSpec,
    tui::{
        canvas::{Canvas, inside, width_of},
        screen::Screen as _,
        screens::{Screens, Tab},
        session::{OwnedInput, Session},
    },
};
use mergewalk::{
    Tokenizer,
    teach::lesson::{Lesson, Phrase, Scene, Screen},
};
use ratatui::layout::Rect;
use std::path::PathBuf;

/// Longer lines than this are hard to read.
const MAX_LINE_WIDTH: u16 = 116;

/// What the user was working on, which comes back when the lesson ends.
struct Interrupted {
    tokenizer: Tokenizer,
    input: OwnedInput,
    /// Taken when the first page is set up.
    screens: Option<Screens>,
}

pub struct Player {
    lesson: Lesson,
    pub page: usize,
    interrupted: Box<Interrupted>,
    /// Holds a page's rows, since the Data screen reads files.
    folder: Option<tempfile::TempDir>,
}

impl Player {
    pub fn new(lesson: Lesson, session: &Session) -> Self {
        let interrupted =
            Interrupted { tokenizer: session.tokenizer().clone(), input: session.owned_input(), screens: None };
        Player { lesson, page: 0, interrupted: Box::new(interrupted), folder: None }
    }

    pub fn scene(&self) -> &Scene {
        &self.lesson.pages[self.page].scene
    }

    pub fn is_on_last_page(&self) -> bool {
        self.page + 1 == self.lesson.pages.len()
    }

    /// Every page starts from fresh screens, so that it looks as its author saw it.
    pub fn turn_to(&mut self, page: usize, screens: &mut Screens, session: &mut Session) {
        self.page = page;
        self.interrupted.screens.get_or_insert(std::mem::take(screens));
        match self.write_rows() {
            Ok(path) => screens.data.open(DatasetSpec { paths: path.into_iter().collect(), ..DatasetSpec::default() }),
            Err(error) => session.fail(error),
        }
        let scene = self.scene();
        session.set_input(scene.options.input(&scene.text).into());
        session.set_tokenizer(scene.tokenizers[0].clone());

        if scene.tokenizers.len() > 1 || matches!(scene.screen, Screen::Compare | Screen::Steps) {
            screens.compare.set_rows(scene.tokenizers.clone());
        }
        if let Some(query) = &scene.search {
            screens.vocab.paste(query, session);
        }
        if let Some(training) = &scene.training {
            let step = if scene.screen == Screen::Train { scene.step } else { 0 };
            screens.train.load(training.name, &training.text, training.recipe.clone(), &scene.text, step);
        }
        screens.tab = match scene.screen {
            Screen::Compare => Tab::Compare,
            Screen::Steps => {
                screens.compare.show_steps(scene.step);
                Tab::Compare
            }
            Screen::Vocab => Tab::Vocab,
            Screen::Train => Tab::Train,
            Screen::Data => Tab::Data,
            Screen::Chess => {
                screens.chess.set_stack(scene.tokenizers.clone()).unwrap_or_else(|error| session.fail(error));
                screens.chess.show_moves(&scene.text, session);
                screens.chess.start_at(scene.step);
                Tab::Chess
            }
            _ => {
                screens.walk.go_to_step(scene.step, session);
                Tab::Walk
            }
        };
    }

    fn write_rows(&mut self) -> std::io::Result<Option<PathBuf>> {
        let rows = self.scene().rows.join("\n");
        self.folder = (!rows.is_empty()).then(tempfile::tempdir).transpose()?;
        let path = self.folder.as_ref().map(|folder| folder.path().join("chats.jsonl"));
        path.iter().try_for_each(|path| std::fs::write(path, &rows)).map(|()| path)
    }

    pub fn finish(self, screens: &mut Screens, session: &mut Session) {
        let Interrupted { tokenizer, input, screens: before } = *self.interrupted;
        session.set_tokenizer(tokenizer);
        session.set_input(input);
        *screens = before.unwrap_or_default();
    }

    /// Draws at the top of `within`, and returns the rows that it took.
    pub fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) -> u16 {
        let theme = canvas.theme;
        let page = &self.lesson.pages[self.page];
        let stretches = page.prose.iter().map(|phrase| {
            let style = match phrase {
                Phrase::Token(_) => theme.within(theme.neutral, theme.accent).bold(),
                Phrase::Number(_) => theme.strong,
                Phrase::Key(_) => theme.next.bold(),
                _ => theme.text,
            };
            (phrase.text(), style)
        });
        let width = inside(within).width.min(MAX_LINE_WIDTH);
        let needed = canvas.flow(Rect::new(0, 0, width, 0), stretches.clone()).saturating_add(2);
        let area = Rect { height: needed.min(within.height * 2 / 3), ..within };
        let mut title = canvas.pane_with_open_title(area, "Lesson", false);
        title.text("─ ", theme.border);
        title.clipped(&page.heading, title.room().saturating_sub(1), theme.next.bold()).text(" ", theme.text);
        canvas.flow(Rect { width, ..inside(area) }, stretches);

        let place = format!("page {}/{}", self.page + 1, self.lesson.pages.len());
        match format!("{} · {place}", self.lesson.title) {
            _ if area.height < needed => canvas.pane_footnote(area, "… enlarge the window", theme.bad),
            titled if width_of(&titled) <= width.saturating_sub(2) => canvas.pane_footnote(area, &titled, theme.quiet),
            _ => canvas.pane_footnote(area, &place, theme.quiet),
        }
        area.height
    }
}
