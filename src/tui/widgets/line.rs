//! One line of typed text, and a question that it answers.

use crate::{
    failure::describe_error,
    tui::{
        canvas::{Canvas, Pen, below},
        editor,
        editor::{EditAction, Editor},
        keys::{Key, Keymap, Section, bind},
        modal::{Dialog, Response},
        session::{Event, Session},
    },
};
use anyhow::{Context, Result};
use mergewalk::text::{GlyphKind, glyphs};
use ratatui::layout::Rect;
use std::str::FromStr;

/// Nothing that is typed on one line needs more.
const MAX_LINE_LEN: usize = 4096;

#[derive(Default)]
pub struct LineInput(Editor);

impl LineInput {
    pub fn new(text: &str) -> Self {
        LineInput(Editor::new(text.to_owned()))
    }

    pub fn text(&self) -> &str {
        self.0.text()
    }

    /// Returns whether the text changed.
    pub fn key(&mut self, key: Key) -> bool {
        !matches!(editor::KEYS.action(key), Some(EditAction::Insert(_) | EditAction::Rows(_)))
            && self.0.key(key).is_some()
    }

    pub fn paste(&mut self, text: &str) {
        let text = text.trim_end_matches(['\r', '\n']);
        self.0.insert(&text[..mergewalk::text::floor_char(text, MAX_LINE_LEN.saturating_sub(self.text().len()))]);
    }

    /// Draws as much as fits up to the cursor, and then the rest.
    pub fn draw(&self, pen: &mut Pen<'_, '_>, has_cursor: bool) {
        let theme = pen.canvas.theme;
        let all = glyphs(self.text().as_bytes()).collect::<Vec<_>>();
        let cursor = all.partition_point(|glyph| glyph.range.start < self.0.cursor());
        let mut used = 0;
        let first = all[..cursor].iter().rposition(|glyph| {
            used += glyph.width();
            used >= pen.room().into()
        });
        for index in first.map_or(0, |hidden| hidden + 1)..=all.len() {
            if index == cursor && has_cursor {
                pen.place_cursor();
            }
            all.get(index)
                .map(|glyph| pen.glyph(glyph, if glyph.kind == GlyphKind::Plain { theme.strong } else { theme.quiet }));
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Accept,
    Cancel,
}

pub const PROMPT_KEYS: Keymap<Reply> = Keymap {
    title: "Questions",
    bindings: &[
        bind("Enter", Reply::Accept, "accept").in_footer("accept"),
        bind("Esc", Reply::Cancel, "cancel").always_in_footer("cancel"),
    ],
};

/// A question in a box.
pub struct Prompt {
    input: LineInput,
    title: &'static str,
    hint: String,
    /// Why the last answer was rejected.
    error: Option<String>,
    is_whole_answer: fn(&str) -> bool,
}

impl Prompt {
    pub fn new(title: &'static str, hint: impl Into<String>) -> Self {
        Prompt { input: LineInput::default(), title, hint: hint.into(), error: None, is_whole_answer: |_| false }
    }

    /// A pasted text that passes this test answers the question at once, so it may be longer than a line.
    pub fn answered_by_paste(self, is_whole_answer: fn(&str) -> bool) -> Self {
        Prompt { is_whole_answer, ..self }
    }
}

/// The number in an answer, which may have separators between its thousands. `what` is such as `a step number`.
pub fn parse_number<N: FromStr>(answer: &str, what: &str) -> Result<N> {
    answer.trim().replace([',', '_'], "").parse().ok().with_context(|| format!("That is not {what}."))
}

impl Dialog for Prompt {
    type Answer = String;

    fn handle(&mut self, event: Event<'_>, _: &mut Session) -> Response<String> {
        match event {
            Event::Key(key) => match PROMPT_KEYS.action(key) {
                Some(Reply::Accept) => return Response::Answered(self.input.text().to_owned()),
                Some(Reply::Cancel) => return Response::Closed,
                None if self.input.key(key) => self.error = None,
                None => {}
            },
            Event::Paste(text) if (self.is_whole_answer)(text) => return Response::Answered(text.to_owned()),
            Event::Paste(text) => self.input.paste(text),
            Event::Pointer(_) | Event::Tick => {}
        }
        Response::Open
    }

    fn reject(&mut self, error: anyhow::Error, _: &mut Session) {
        self.error = Some(describe_error(&error));
    }

    fn keys(&self) -> Section {
        PROMPT_KEYS.section()
    }

    fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) {
        let theme = canvas.theme;
        let (text, style) = self.error.as_ref().map_or((&self.hint, theme.quiet), |error| (error, theme.bad));
        let width = within.width.min(66);
        let rows = canvas.paragraph(Rect::new(0, 0, width.saturating_sub(4), 0), text, style);
        let area = canvas.popup(within, width, rows.saturating_add(3));
        let inner = canvas.pane(area, self.title, "", true);
        self.input.draw(canvas.pen(inner).text("› ", theme.accent), true);
        canvas.paragraph(below(inner, 1), text, style);
    }
}
