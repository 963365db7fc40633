//! One line of typed text, and a question that it answers.

use crate::tui::{
    canvas::{Canvas, Pen, below},
    editor::{self, EditAction, Editor},
    keys::{Key, Keymap, Section, bind},
};
use mergewalk::text::{GlyphKind, glyphs};
use ratatui::layout::Rect;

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
        let (theme, all) = (pen.canvas.theme, glyphs(self.text().as_bytes()).collect::<Vec<_>>());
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

/// A question in a box. `purpose` is for the screen that asks it.
pub struct Prompt<P> {
    pub purpose: P,
    pub input: LineInput,
    title: &'static str,
    hint: String,
    /// Why the last answer was refused.
    pub complaint: Option<String>,
}

impl<P> Prompt<P> {
    pub fn new(purpose: P, title: &'static str, hint: impl Into<String>) -> Self {
        Prompt { purpose, input: LineInput::default(), title, hint: hint.into(), complaint: None }
    }

    pub fn keys(&self) -> Vec<Section> {
        vec![PROMPT_KEYS.section()]
    }

    /// `None` while it is still being answered.
    pub fn key(&mut self, key: Key) -> Option<Reply> {
        if self.input.key(key) {
            self.complaint = None;
        }
        PROMPT_KEYS.action(key)
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) {
        let theme = canvas.theme;
        let (text, style) =
            self.complaint.as_ref().map_or((&self.hint, theme.quiet), |complaint| (complaint, theme.bad));
        let width = within.width.min(66);
        let rows = canvas.paragraph(Rect::new(0, 0, width.saturating_sub(4), 0), text, style);
        let area = canvas.popup(within, width, rows.saturating_add(3));
        let inner = canvas.pane(area, self.title, "", true);
        self.input.draw(canvas.pen(inner).text("› ", theme.accent), true);
        canvas.paragraph(below(inner, 1), text, style);
    }
}
