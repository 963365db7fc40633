//! A line to type on, over a list of what it could mean: given names, and files.

use crate::tui::{
    canvas::{Canvas, Pointer, below, row_of},
    keys::{Keymap, bind},
    modal::Response,
    session::Event,
    widgets::{line::LineInput, list::ListCursor},
};
use ratatui::layout::Rect;
use std::{
    fs,
    path::{Path, PathBuf},
};

const ZONE: &str = "choices";
/// A folder with more entries than this is listed in part.
const MAX_FILES: usize = 5000;

#[derive(Clone, Copy)]
pub enum Action {
    Choose,
    Complete,
    Move(isize),
    Cancel,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Picking",
    bindings: &[
        bind("Enter", Action::Choose, "open the selection").in_footer("open"),
        bind("Tab", Action::Complete, "complete the name").in_footer("complete"),
        bind("↓", Action::Move(1), "select the next").in_footer("next"),
        bind("↑", Action::Move(-1), "select the previous").in_footer("previous"),
        bind("PgDn", Action::Move(10), "ten down"),
        bind("PgUp", Action::Move(-10), "ten up"),
        bind("Esc", Action::Cancel, "cancel").always_in_footer("cancel"),
    ],
};

#[derive(Clone)]
pub struct Choice {
    /// What choosing it gives, or puts on the line.
    pub value: String,
    pub label: String,
    pub note: String,
    /// Choosing it lists what is inside.
    pub is_folder: bool,
}

impl Choice {
    pub fn new(value: &str, note: &str) -> Self {
        Choice { value: value.to_owned(), label: value.to_owned(), note: note.to_owned(), is_folder: false }
    }
}

pub struct Chooser {
    title: &'static str,
    hint: &'static str,
    /// With any of these, files are listed only once the line looks like a path.
    named: Vec<Choice>,
    recent: Vec<Choice>,
    input: LineInput,
    choices: Vec<Choice>,
    cursor: ListCursor,
    /// What a line that is not among the choices would open, if that is known.
    recognise: fn(&str) -> Option<String>,
    /// What choosing a folder itself does, if it can be chosen.
    folder_note: Option<&'static str>,
    pub error: Option<String>,
}

impl Chooser {
    pub fn new(title: &'static str, hint: &'static str, named: Vec<Choice>) -> Self {
        let mut chooser = Chooser {
            title,
            hint,
            folder_note: (!named.is_empty()).then_some("open this folder as a model"),
            named,
            recent: Vec::new(),
            input: LineInput::default(),
            choices: Vec::new(),
            cursor: ListCursor::default(),
            recognise: |_| None,
            error: None,
        };
        chooser.refresh();
        chooser
    }

    pub fn recognising(self, recognise: fn(&str) -> Option<String>) -> Self {
        Chooser { recognise, ..self }
    }

    pub fn taking_folders(self, hint: &'static str) -> Self {
        Chooser { hint, folder_note: Some("open all that is in this folder"), ..self }
    }

    /// Lists these first.
    pub fn with_recent<'n>(mut self, names: impl Iterator<Item = &'n str>) -> Self {
        self.recent = names.map(|name| Choice { label: abbreviate(name), ..Choice::new(name, "recent") }).collect();
        self.named.retain(|named| self.recent.iter().all(|recent| recent.value != named.value));
        self.refresh();
        self
    }

    fn refresh(&mut self) {
        let typed = self.input.text();
        let lower = self.input.text().to_lowercase();
        let is_browsing = self.named.is_empty();
        self.choices = self
            .recent
            .iter()
            .chain(&self.named)
            .filter(|choice| choice.label.to_lowercase().contains(&lower))
            .cloned()
            .collect();
        if typed.ends_with(std::path::is_separator) && expand(typed).is_dir() {
            self.choices.extend(self.folder_note.map(|note| Choice::new(typed, note)));
        }
        if is_browsing || !typed.is_empty() {
            self.choices.extend(files_matching(typed));
        }
        self.choices.extend((self.recognise)(typed).map(|note| Choice::new(typed, &note)));
        self.choices.sort_by_key(|choice| choice.value != typed);
        if !typed.is_empty()
            && !typed.ends_with(std::path::is_separator)
            && self.choices.iter().all(|choice| choice.value.trim_end_matches('/') != typed)
        {
            self.choices.push(Choice::new(typed, "as typed"));
        }
        self.cursor = ListCursor::default();
        self.error = None;
    }

    pub fn handle(&mut self, event: Event<'_>) -> Response<String> {
        match event {
            Event::Key(key) => match KEYS.action(key) {
                Some(Action::Choose) => return self.choose(),
                Some(Action::Complete) => self.complete(),
                Some(Action::Move(rows)) => self.cursor.move_by(rows, self.choices.len()),
                Some(Action::Cancel) => return Response::Closed,
                None if self.input.key(key) => self.refresh(),
                None => {}
            },
            Event::Paste(text) => {
                // Dropping a file on a terminal pastes its path in quotes.
                self.input.paste(text.trim().trim_matches(['\'', '"']));
                self.refresh();
            }
            Event::Pointer(Pointer::Click(target)) if target.zone == ZONE => {
                self.cursor.selected = target.index;
                return self.choose();
            }
            Event::Pointer(Pointer::Wheel(_, rows)) => self.cursor.move_by(rows, self.choices.len()),
            Event::Pointer(Pointer::Click(_)) | Event::Tick => {}
        }
        Response::Open
    }

    fn complete(&mut self) {
        if let Some(choice) = self.choices.get(self.cursor.selected) {
            self.input = LineInput::new(&choice.value);
            self.refresh();
        }
    }

    fn choose(&mut self) -> Response<String> {
        match self.choices.get(self.cursor.selected) {
            Some(choice) if !choice.is_folder => {
                return Response::Answered(expand(&choice.value).to_string_lossy().into_owned());
            }
            _ => self.complete(),
        }
        Response::Open
    }

    /// `status` says what is being loaded.
    pub fn draw(&self, canvas: &mut Canvas<'_>, within: Rect, status: Option<&str>) {
        let theme = canvas.theme;
        let area = canvas.popup(within, 76, 20);
        let inner = canvas.pane(area, self.title, "", true);
        self.input.draw(canvas.pen(inner).text("› ", theme.accent), true);
        let (message, style) = match (status, &self.error) {
            (Some(status), _) => (status, theme.next),
            (None, Some(error)) => (error.as_str(), theme.bad),
            (None, None) => (self.hint, theme.quiet),
        };
        let message_rows = canvas.paragraph(below(inner, 1), message, style);
        let list = below(inner, message_rows.saturating_add(2));
        for (row, index) in self.cursor.window(self.choices.len(), list.height).enumerate() {
            let choice = &self.choices[index];
            let is_selected = index == self.cursor.selected;
            let mut pen = canvas.list_row(row_of(list, row), ZONE, index, is_selected);
            let label_width = if choice.note.len() > 10 { list.width / 2 } else { list.width.saturating_sub(14) };
            pen.text(if is_selected { "▶ " } else { "  " }, theme.accent);
            pen.clipped(
                &choice.label,
                label_width.max(list.width.saturating_sub(choice.note.len() as u16 + 4)),
                if choice.is_folder { theme.accent } else { theme.strong },
            );
            pen.flush_right(&format!("{} ", choice.note), theme.quiet);
        }
    }
}

/// A path from the working folder or the home folder, if it lies within one.
fn abbreviate(path: &str) -> String {
    let within = |folder: Option<PathBuf>| Some(Path::new(path).strip_prefix(folder?).ok()?.display().to_string());
    let from_home = || Some(format!("~/{}", within(std::env::home_dir())?));
    within(std::env::current_dir().ok())
        .filter(|rest| !rest.is_empty())
        .or_else(from_home)
        .unwrap_or_else(|| path.to_owned())
}

pub fn expand(path: &str) -> PathBuf {
    path.strip_prefix("~/").zip(std::env::home_dir()).map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}

/// The entries of the folder that `typed` is in, whose names start as it ends. Folders come first.
fn files_matching(typed: &str) -> Vec<Choice> {
    let (folder, start) = typed.split_at(typed.rfind(std::path::is_separator).map_or(0, |separator| separator + 1));
    let entries = fs::read_dir(expand(if folder.is_empty() { "." } else { folder })).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok()).chain(["..".to_owned()]);
    let is_shown = |name: &String| {
        name.to_lowercase().starts_with(&start.to_lowercase())
            && (!name.starts_with('.') || name == ".." || !start.is_empty())
    };
    let choice = |name: String| {
        let metadata = expand(&format!("{folder}{name}")).metadata().ok()?;
        let (label, note) = if metadata.is_dir() {
            (format!("{name}/"), String::new())
        } else {
            (name, indicatif::HumanBytes(metadata.len()).to_string())
        };
        Some(Choice { value: format!("{folder}{label}"), label, note, is_folder: metadata.is_dir() })
    };
    let mut files: Vec<_> = names.filter(is_shown).take(MAX_FILES).filter_map(choice).collect();
    files.sort_by_cached_key(|file| (!file.is_folder, file.label.to_lowercase()));
    files
}
