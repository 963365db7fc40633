//! The Scheme pane: a `chess.json` that the board and the tokens follow as it is typed.

use super::{ChessScreen, analysis::Choice};
use crate::tui::{
    canvas::{Canvas, below, more_notes},
    editor::{Edit, Editor},
    pickers::expand,
    session::Session,
    widgets::{
        input::{self, Showing},
        line::Prompt,
        menu::{Entry, Menu},
    },
};
use anyhow::{Context, Result, ensure};
use mergewalk::{
    chess::{SCHEME_FILE, Scheme, Spelling, Writing},
    text::{AtomicFile, Overwrite},
};
use ratatui::layout::Rect;
use std::{
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

pub const ZONE: &str = "scheme";
const ERROR_ROWS: u16 = 3;

pub struct SchemeEditor {
    pub editor: Editor,
    /// What is wrong with the text. The tokens then stay with the last scheme that was sound.
    error: Option<String>,
    pub is_open: bool,
}

impl ChessScreen {
    pub(super) fn is_editing_scheme(&self) -> bool {
        self.scheme_editor.as_ref().is_some_and(|editing| editing.is_open)
    }

    pub(super) fn open_scheme_editor(&mut self, session: &mut Session) {
        let Some(choice) = self.stack.get(self.row).filter(|_| self.analysis.is_some()).cloned() else { return };
        if Scheme::reads_positions(&choice.tokenizer) {
            return session.tell("This tokenizer reads positions, so it has no scheme for moves.");
        }
        self.playback.pause();
        self.games_are_focused = false;
        // Text that was left with an error is still there to be finished.
        let unfinished = self.scheme_editor.take().filter(|editing| editing.error.is_some());
        let editor = unfinished.map_or_else(|| Editor::new(first_text(&choice)), |editing| editing.editor);
        self.scheme_editor = Some(SchemeEditor { editor, error: None, is_open: true });
        if matches!(choice.own_writing(), Some(Writing::Text(_))) && choice.spelling.is_none() {
            // Only looking must not take away the notation that the tokenizer was made for.
            return session.tell("This tokenizer needs no scheme. The draft is used once you change it.");
        }
        self.apply_scheme(session);
    }

    pub(super) fn edit_scheme(&mut self, session: &Session, change: impl FnOnce(&mut Editor) -> Option<Edit>) {
        if self.scheme_editor.as_mut().and_then(|editing| change(&mut editing.editor)).is_some() {
            self.apply_scheme(session);
        }
    }

    fn apply_scheme(&mut self, session: &Session) {
        let Some((editing, choice)) = self.scheme_editor.as_mut().zip(self.stack.get_mut(self.row)) else { return };
        match editing.editor.text().parse::<Spelling>() {
            Ok(spelling) => {
                editing.error = None;
                let is_own = |own: &Writing| matches!(own, Writing::Spelled(own) if own.source() == spelling.source());
                choice.spelling = (!choice.own_writing().is_some_and(is_own)).then(|| Arc::new(spelling));
                choice.notation = None;
                self.analyse(session);
            }
            Err(error) => editing.error = Some(error.to_string()),
        }
    }

    /// The other games of the page are read again, if they are this tokenizer's ids.
    pub(super) fn close_scheme_editor(&mut self) {
        let Some(editing) = self.scheme_editor.as_mut().filter(|editing| editing.is_open) else { return };
        editing.is_open = false;
        if let Some(choice) = self.stack.get(self.row).filter(|choice| self.page.is_decoded_by(&choice.tokenizer)) {
            let page = self.page.clone();
            let writing = choice.asked();
            let index = self.games.selected;
            self.search.spawn(move || Ok((page.read_again(writing)?, index)));
        }
    }

    pub(super) fn ask_to_save_scheme(&mut self, session: &mut Session) {
        let Some(choice) = self.stack.get(self.row) else { return };
        if self.scheme_editor.as_ref().is_some_and(|editing| editing.error.is_some()) {
            return session.tell("The scheme has an error, so it is not saved.");
        }
        let typed = self
            .scheme_editor
            .as_ref()
            .filter(|editing| editing.is_open)
            .map(|editing| editing.editor.text().to_owned());
        let Some(source) = typed.or_else(|| source_of(choice)) else {
            return session.tell("This tokenizer has no scheme. Press E to write one.");
        };
        // The files of the hub's cache are links, and nothing is to be put among them.
        let is_in_own_folder = choice.tokenizer.about().path.as_ref().is_some_and(|path| !path.is_symlink());
        let usual =
            Scheme::file_of(&choice.tokenizer).filter(|_| is_in_own_folder).unwrap_or_else(|| SCHEME_FILE.into());
        let prompt =
            Prompt::new("Save the scheme", format!("The file to write. Enter alone writes {}.", usual.display()));
        session.open(prompt, move |answer, session| {
            let path = if answer.trim().is_empty() { usual.clone() } else { expand(&answer) };
            if path.is_file() {
                ensure!(
                    path == usual || Spelling::open(&path).is_ok(),
                    "{} exists, and is not a scheme",
                    path.display()
                );
                ask_to_replace(path, source.clone(), session);
                return Ok(());
            }
            save(&path, &source, Overwrite::Never, session)
        });
    }
}

fn source_of(choice: &Choice) -> Option<String> {
    match (&choice.spelling, choice.own_writing()) {
        (Some(spelling), _) | (None, Some(Writing::Spelled(spelling))) => Some(spelling.source().to_owned()),
        _ => None,
    }
}

/// The row's scheme, or else the text of a file with an error, or else a draft.
fn first_text(choice: &Choice) -> String {
    let in_file = || Spelling::read_source(&Scheme::file_of(&choice.tokenizer)?).ok().filter(|text| !text.is_empty());
    source_of(choice).or_else(in_file).unwrap_or_else(|| Scheme::draft(&choice.tokenizer))
}

fn ask_to_replace(path: PathBuf, source: String, session: &mut Session) {
    let entry = |name, value| Entry { group: "", name, note: String::new(), value };
    let menu = Menu::new("That file exists", vec![entry("keep it, and do not save", false), entry("replace it", true)]);
    session.open(
        menu,
        move |replaces, session| if replaces { save(&path, &source, Overwrite::Allowed, session) } else { Ok(()) },
    );
}

fn save(path: &Path, source: &str, overwrite: Overwrite, session: &mut Session) -> Result<()> {
    let write = || {
        let mut file = AtomicFile::create(path, overwrite)?;
        file.write_all(source.as_bytes())?;
        file.commit()
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    session.tell(format!("Saved {}.", path.display()));
    Ok(())
}

pub fn draw(editing: &SchemeEditor, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let inner = canvas.pane(area, "Scheme", "the tokens follow as you type", true);
    let error_rows = if editing.error.is_some() { ERROR_ROWS.min(inner.height / 2) } else { 0 };
    let text_area = Rect { height: inner.height - error_rows, ..inner };
    let showing = Showing { is_editing: true, ..Showing::default() };
    let has_more = input::draw_text(canvas, text_area, &editing.editor, ZONE, &showing, |_| theme.text);
    if let Some(error) = &editing.error {
        canvas.paragraph(below(inner, text_area.height), &format!("✗ {error}."), theme.bad);
    }
    canvas.pane_notes(area, more_notes(has_more), theme.quiet);
}
