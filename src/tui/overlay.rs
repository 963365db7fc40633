//! The boxes that the shell opens over any screen.

use super::{
    app::{App, Effect},
    canvas::Canvas,
    help::Help,
    keys::{Key, Section},
    palette::Command,
    pickers::{self, Outcome, Picker, TextFile},
    screen::{Pointer, Wake},
    widgets::{
        line::{Prompt, Reply},
        menu::{self, Menu, Response},
    },
};
use crate::failure::describe_error;
use mergewalk::Tokenizer;
use ratatui::layout::Rect;

pub(super) enum Overlay {
    Help(Help),
    Commands(Box<Menu<Command>>),
    Tokenizers(Box<Picker<Tokenizer>>),
    Files(Box<Picker<TextFile>>),
    SaveScreen(Box<Prompt<()>>),
}

impl Overlay {
    pub fn keys(&self) -> Vec<Section> {
        match self {
            Overlay::Help(_) => vec![Help::keys()],
            Overlay::Commands(_) => vec![menu::KEYS.section()],
            Overlay::Tokenizers(_) | Overlay::Files(_) => pickers::keys(),
            Overlay::SaveScreen(prompt) => prompt.keys(),
        }
    }

    pub fn paste(&mut self, text: &str) {
        match self {
            Overlay::Help(_) => {}
            Overlay::Commands(menu) => menu.paste(text),
            Overlay::Tokenizers(picker) => picker.paste(text),
            Overlay::Files(picker) => picker.paste(text),
            Overlay::SaveScreen(prompt) => prompt.input.paste(text),
        }
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) {
        match self {
            Overlay::Help(help) => help.draw(canvas, within),
            Overlay::Commands(menu) => menu.draw(canvas, within),
            Overlay::Tokenizers(picker) => picker.draw(canvas, within),
            Overlay::Files(picker) => picker.draw(canvas, within),
            Overlay::SaveScreen(prompt) => prompt.draw(canvas, within),
        }
    }
}

impl App {
    pub(super) fn overlay_key(&mut self, key: Key) {
        let stays_open = match &mut self.overlay {
            Some(Overlay::Help(_)) if key.is("q") => return self.effects.push(Effect::Quit),
            Some(Overlay::Help(help)) => help.key(key),
            Some(Overlay::Commands(menu)) => {
                let response = menu.key(key);
                return self.heed_palette(response);
            }
            Some(Overlay::Tokenizers(picker)) => picker.key(key),
            Some(Overlay::Files(picker)) => picker.key(key),
            Some(Overlay::SaveScreen(prompt)) => match prompt.key(key) {
                Some(Reply::Accept) => return self.save_as_named(),
                reply => reply.is_none(),
            },
            None => false,
        };
        self.overlay.take_if(|_| !stays_open);
    }

    pub(super) fn point_at_overlay(&mut self, pointer: Pointer) {
        match (&mut self.overlay, pointer) {
            (Some(Overlay::Help(help)), Pointer::Wheel(_, rows)) => help.scroll(rows),
            (Some(Overlay::Help(_)), Pointer::Click(_)) => self.overlay = None,
            (Some(Overlay::Commands(menu)), _) => {
                let response = menu.point(pointer);
                self.heed_palette(response);
            }
            (Some(Overlay::Tokenizers(picker)), _) => picker.point(pointer),
            (Some(Overlay::Files(picker)), _) => picker.point(pointer),
            (Some(Overlay::SaveScreen(_)) | None, _) => {}
        }
    }

    fn heed_palette(&mut self, response: Response<Command>) {
        self.overlay.take_if(|_| !matches!(response, Response::Open));
        if let Response::Chosen(command) = response {
            self.run(command);
        }
    }

    /// The question is taken off the screen first, so that it is not in the picture.
    fn save_as_named(&mut self) {
        let Some(Overlay::SaveScreen(mut prompt)) = self.overlay.take() else { return };
        let path = pickers::expand(prompt.input.text().trim());
        match self.save_screen(&path) {
            Ok(()) => self.session.tell(format!("Saved this screen as {}.", path.display())),
            Err(error) => {
                prompt.complaint = Some(describe_error(&error));
                self.overlay = Some(Overlay::SaveScreen(prompt));
            }
        }
    }

    pub(super) fn tick_overlay(&mut self) -> Wake {
        match &mut self.overlay {
            Some(Overlay::Tokenizers(picker)) => match picker.poll(&mut self.session) {
                Outcome::Pending(wake) => return wake,
                Outcome::Picked(tokenizer) => self.session.set_tokenizer(tokenizer),
            },
            Some(Overlay::Files(picker)) => match picker.poll(&mut self.session) {
                Outcome::Pending(wake) => return wake,
                Outcome::Picked(file) => {
                    self.show_text(&file.text);
                    self.session.tell(file.summary());
                    self.session.text_origin = Some(file.origin);
                }
            },
            _ => return Wake::Never,
        }
        self.overlay = None;
        Wake::Never
    }
}
