//! Picks a tokenizer: a built-in, a cached model, a file, or a hub id. It loads in the background.

use super::{
    Outcome,
    chooser::{Choice, Chooser, Response},
};
use crate::{
    settings::{TokenizerSpec, describe_error},
    tui::{
        canvas::Canvas,
        keys::Key,
        screen::{Pointer, Wake},
        task::Task,
    },
};
use indicatif::HumanBytes;
use mergewalk::{
    Tokenizer,
    load::{Download, built_ins, cached_models},
};
use ratatui::layout::Rect;
use std::sync::mpsc::{self, Receiver};

const HINT: &str = "Type a name, a path or a hub id. Add --pattern NAME for a rank file.";

pub struct TokenizerPicker {
    chooser: Chooser,
    task: Task<anyhow::Result<Tokenizer>>,
    progress: Option<Receiver<String>>,
    status: String,
}

impl TokenizerPicker {
    pub fn new(title: &'static str) -> Self {
        let mut named: Vec<_> =
            built_ins().iter().map(|built_in| Choice::new(built_in.name, built_in.summary)).collect();
        named.extend(cached_models().iter().map(|model| Choice::new(model, "in the Hugging Face cache")));
        named.push(Choice { label: "Browse for a file…".into(), is_folder: true, ..Choice::new("./", "") });
        TokenizerPicker {
            chooser: Chooser::new(title, HINT, named),
            task: Task::default(),
            progress: None,
            status: String::new(),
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
        let Response::Chosen(line) = response else { return matches!(response, Response::Open) };
        let (spec, (sender, receiver)) = (spec_of(&line), mpsc::sync_channel(1));
        (self.status, self.progress) = (format!("Opening {line}…"), Some(receiver));
        let report = move |download: Download<'_>| {
            let total = download.total.map_or_else(String::new, |total| format!(" of {}", HumanBytes(total)));
            let _ = sender.try_send(format!("Downloading {}: {}{total}", download.file, HumanBytes(download.received)));
        };
        // A new task, so that a stalled download does not hold up another choice.
        self.task = Task::default();
        self.task.start(move || spec.and_then(|spec| spec.open(&report)));
        true
    }

    pub fn poll(&mut self) -> Outcome<Tokenizer> {
        if let Some(status) = self.progress.as_ref().and_then(|progress| progress.try_recv().ok()) {
            self.status = status;
        }
        match self.task.poll() {
            Some(Ok(tokenizer)) => return Outcome::Picked(tokenizer),
            Some(Err(error)) => self.chooser.complaint = Some(describe_error(&error)),
            None => {}
        }
        Outcome::Pending(Wake::soon_if(self.task.is_busy()))
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) {
        self.chooser.draw(canvas, within, self.task.is_busy().then_some(&self.status));
    }
}

/// A name, and one of the flags that a file may need in order to open.
fn spec_of(line: &str) -> anyhow::Result<TokenizerSpec> {
    Ok(match (line.split_once(" --pattern "), line.split_once(" --lookup ")) {
        (Some((name, pattern)), _) => TokenizerSpec { pattern: Some(pattern.to_owned()), ..TokenizerSpec::named(name) },
        (_, Some((name, unit))) => TokenizerSpec {
            lookup: Some(unit.trim().parse().map_err(anyhow::Error::msg)?),
            ..TokenizerSpec::named(name)
        },
        _ => TokenizerSpec::named(line),
    })
}
