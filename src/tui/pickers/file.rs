//! Picks a file.

use super::{Picker, chooser::Chooser};
use crate::tui::MAX_TEXT_LEN;
use anyhow::{Context, Result};
use mergewalk::text::{ReadOptions, TextReader};
use std::{fs::File, path::Path, sync::Arc};

impl<T: Send + 'static> Picker<T> {
    pub fn of_files(title: &'static str, read: impl Fn(&Path) -> Result<T> + Send + Sync + 'static) -> Self {
        let chooser = Chooser::new(title, "Type a path, or choose from the list.", Vec::new());
        Picker::new(
            chooser,
            Arc::new(move |path, _| read(Path::new(path)).with_context(|| format!("cannot read {path}"))),
        )
    }
}

impl Picker<TextFile> {
    pub fn of_texts(title: &'static str, options: ReadOptions) -> Self {
        Picker::of_files(title, move |path| TextFile::read(path, options))
    }
}

pub struct TextFile {
    pub name: String,
    pub text: String,
    dropped_bom: bool,
}

impl TextFile {
    pub fn read(path: &Path, options: ReadOptions) -> Result<TextFile> {
        let mut reader = TextReader::new(File::open(path)?, options);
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
