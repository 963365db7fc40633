//! Picks a file, and reads it in the background.

use super::{
    Outcome,
    chooser::{Chooser, Response},
};
use crate::tui::{
    MAX_TEXT_LEN,
    canvas::Canvas,
    keys::Key,
    screen::{Pointer, Wake},
    task::Task,
};
use anyhow::{Context, Result};
use mergewalk::text::{ReadOptions, TextReader};
use ratatui::layout::Rect;
use std::{fs::File, path::Path};

/// Picks a file and makes a `T` of it.
pub struct FilePicker<T> {
    chooser: Chooser,
    read: fn(&Path) -> Result<T>,
    task: Task<Result<T>>,
}

impl<T: Send + 'static> FilePicker<T> {
    pub fn with_reader(title: &'static str, read: fn(&Path) -> Result<T>) -> Self {
        FilePicker {
            chooser: Chooser::new(title, "Type a path, or choose from the list.", Vec::new()),
            read,
            task: Task::default(),
        }
    }

    /// Returns whether it stays open.
    pub fn key(&mut self, key: Key) -> bool {
        let response = self.chooser.key(key);
        self.respond(response)
    }

    pub fn paste(&mut self, text: &str) {
        self.chooser.paste(text);
    }

    pub fn point(&mut self, pointer: Pointer) {
        let response = self.chooser.point(pointer);
        self.respond(response);
    }

    fn respond(&mut self, response: Response) -> bool {
        let Response::Chosen(path) = response else { return matches!(response, Response::Open) };
        let read = self.read;
        self.task = Task::default();
        self.task.start(move || read(Path::new(&path)).with_context(|| format!("cannot read {path}")));
        true
    }

    pub fn poll(&mut self) -> Outcome<T> {
        match self.task.poll() {
            Some(Ok(value)) => return Outcome::Picked(value),
            Some(Err(error)) => self.chooser.complaint = Some(crate::settings::describe_error(&error)),
            None => {}
        }
        Outcome::Pending(Wake::soon_if(self.task.is_busy()))
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) {
        self.chooser.draw(canvas, within, self.task.is_busy().then_some("Reading…"));
    }
}

pub struct TextFile {
    pub name: String,
    pub text: String,
    dropped_bom: bool,
}

impl TextFile {
    fn read(path: &Path) -> Result<TextFile> {
        let mut reader = TextReader::new(File::open(path)?, ReadOptions::default());
        Ok(TextFile {
            name: path.display().to_string(),
            text: reader.read_all(MAX_TEXT_LEN)?,
            dropped_bom: reader.dropped_bom(),
        })
    }

    pub fn summary(&self) -> String {
        format!("Opened {}{}.", self.name, if self.dropped_bom { ", without its byte order mark" } else { "" })
    }
}

pub type TextFilePicker = FilePicker<TextFile>;

impl TextFilePicker {
    pub fn new(title: &'static str) -> Self {
        FilePicker::with_reader(title, TextFile::read)
    }
}
