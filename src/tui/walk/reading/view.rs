//! Draws the Reading view.

use super::{MAX_COUNTED, Reading, TAB_WIDTH};
use crate::tui::canvas::more_notes;
use crate::tui::{
    canvas::{Canvas, Pen, below, inside, row_of},
    document::Document,
    session::Session,
    widgets::input,
};
use memchr::{memchr, memchr_iter, memmem};
use mergewalk::text::is_right_to_left;
use mergewalk::{
    model::Role,
    text::{GlyphKind, counted, glyphs, grouped},
    vocab::Token,
};
use ratatui::layout::Rect;
use std::ops::Range;

pub const ZONE: &str = "reading";

const COUNT_WIDTH: u16 = 8;
/// Between the numbers and the text.
const RULE: &str = " │ ";

impl Reading {
    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        let Some(document) = session.document(Role::Text) else { return };
        let theme = canvas.theme;
        let text = document.text();
        let inner = inside(area);
        let newlines_in = |range: Range<usize>| memchr_iter(b'\n', &text.as_bytes()[range]).count();
        let lines = newlines_in(0..text.len()) + usize::from(!text.is_empty() && !text.ends_with('\n'));
        self.draw_title(&mut canvas.pane_with_open_title(area, "Reading", true), lines, session);
        canvas.target(area, ZONE, usize::MAX);

        let number_width = lines.to_string().len().max(4) as u16;
        let gutter = (number_width + COUNT_WIDTH + 3).min(inner.width);
        let body = Rect { height: inner.height.saturating_sub(2), ..below(inner, 1) };
        canvas.pen(inner).right_column("line", number_width, theme.quiet).right_column(
            "tokens",
            COUNT_WIDTH,
            theme.quiet,
        );
        let rows = self.rows_in_view(text, Rect { width: body.width - gutter, ..body });

        let in_view = rows.first().zip(rows.last()).map_or(0..0, |(first, last)| first.start..last.end);
        let matches = self.matches_in(text, in_view.clone());
        let mut number = 1 + newlines_in(0..in_view.start);
        let selected = self.selected_token(session).map_or(0..0, |(_, source)| source);
        for (index, row) in rows.iter().enumerate() {
            let mut pen = canvas.pen(row_of(body, index));
            if row.start == 0 || text.as_bytes()[row.start - 1] == b'\n' {
                let end = memchr(b'\n', &text.as_bytes()[row.start..]).map_or(text.len(), |len| row.start + len + 1);
                let count = document.tokens.index_from(end) - document.tokens.index_from(row.start);
                let style = if (row.start..end).contains(&self.at) { theme.accent.bold() } else { theme.quiet };
                pen.right_column(&number.to_string(), number_width, style).right_column(
                    &grouped(count),
                    COUNT_WIDTH,
                    style,
                );
            } else {
                pen.skip(number_width + COUNT_WIDTH);
            }
            pen.text(RULE, theme.border);
            draw_row(&mut pen, document, row.clone(), &selected, &matches);
            number += usize::from(text[row.clone()].ends_with('\n'));
        }

        self.draw_selection(&mut canvas.pen(below(inner, body.height + 1)), document, session);
        let order = text[in_view.clone()].contains(is_right_to_left).then_some(input::LOGICAL_ORDER);
        canvas.pane_notes(
            area,
            order.into_iter().chain(more_notes([in_view.start > 0, in_view.end < text.len()])),
            theme.quiet,
        );
    }

    fn draw_title(&self, pen: &mut Pen<'_, '_>, lines: usize, session: &Session) {
        let theme = pen.canvas.theme;
        pen.text("─ ", theme.accent);
        if self.typing_from.is_some() || !self.query().is_empty() {
            self.query.draw(pen.text("/", theme.accent), self.typing_from.is_some());
            let (count, style) = match self.match_count {
                _ if self.query().is_empty() => (String::new(), theme.quiet),
                0 => ("no match".to_owned(), theme.bad),
                1 => ("1 match".to_owned(), theme.quiet),
                MAX_COUNTED => (format!("{} or more matches", grouped(MAX_COUNTED)), theme.quiet),
                count => (format!("{} matches", grouped(count)), theme.quiet),
            };
            pen.text(&format!("  {count} "), style);
        } else {
            let is_settled = session.document(Role::Text).is_some_and(Document::is_settled);
            let tokens = if is_settled { input::token_count(session, Role::Text, false) } else { "…".to_owned() };
            let pair = if session.input().pair.is_some() { ", without the pair's second text" } else { "" };
            pen.text(&format!("{} → {tokens}{pair} ", counted(lines, "line")), theme.quiet);
        }
    }

    /// The view stays where it was while the selection is in it or next to it, and else centres on that.
    fn rows_in_view(&self, text: &str, area: Rect) -> Vec<Range<usize>> {
        let old_top = self.viewport.get().0;
        let height = usize::from(area.height);
        self.viewport.set((old_top, area.as_size()));
        let (mut rows, selected) = self.rows_around(text, self.at, height + 1);
        rows.pop_if(|last| last.start == text.len());
        let top = match rows.iter().position(|row| row.contains(&old_top)) {
            Some(top) if top <= selected + 1 && selected <= top + height => {
                top.min(selected).max((selected + 1).saturating_sub(height))
            }
            _ => selected.saturating_sub(height / 2),
        };
        rows.drain(..top.min(rows.len().saturating_sub(height)));
        rows.truncate(height);
        self.viewport.set((rows.first().map_or(0, |row| row.start), area.as_size()));
        rows
    }

    fn matches_in(&self, text: &str, range: Range<usize>) -> Vec<Range<usize>> {
        let len = self.query().len();
        let around = range.start.saturating_sub(len)..text.len().min(range.end + len);
        let starts =
            memmem::find_iter(&text.as_bytes()[around.clone()], self.query().as_bytes()).take_while(|_| len > 0);
        starts.map(|at| around.start + at..around.start + at + len).collect()
    }

    fn draw_selection(&self, pen: &mut Pen<'_, '_>, document: &Document, session: &Session) {
        let theme = pen.canvas.theme;
        match (self.selected_token(session), &document.error) {
            (_, Some(error)) => pen.clipped(&error.to_string(), u16::MAX, theme.bad),
            (None, None) => pen.text("There are no tokens.", theme.quiet),
            (Some((id, source)), None) => {
                let label = session.tokenizer().vocab().token(id).map_or(&[][..], Token::label);
                pen.text(" ", theme.selected).token(label, 32, theme.selected).text(" ", theme.selected);
                pen.text("  id ", theme.quiet).text(&id.to_string(), theme.strong);
                let number = grouped(self.selected_index(&document.tokens) + 1);
                pen.text(
                    &format!("  token {number} of {}, at byte {}", grouped(document.tokens.len()), source.start),
                    theme.quiet,
                )
            }
        };
    }
}

fn draw_row(
    pen: &mut Pen<'_, '_>,
    document: &Document,
    row: Range<usize>,
    selected: &Range<usize>,
    matches: &[Range<usize>],
) {
    let theme = pen.canvas.theme;
    let bytes = &document.text().as_bytes()[row.clone()];
    pen.canvas.target(pen.ahead(u16::MAX), ZONE, row.end.saturating_sub(1));
    for glyph in glyphs(bytes) {
        let range = row.start + glyph.range.start..row.start + glyph.range.end;
        let overlaps = |other: &Range<usize>| other.start < range.end && range.start < other.end;
        let is_match = matches.get(matches.partition_point(|found| found.end <= range.start)).is_some_and(overlaps);
        let style = match input::tint_of(theme, document, range.clone()) {
            _ if overlaps(selected) => theme.selected,
            _ if is_match => theme.filled(theme.next),
            // Blanks recede, so that the words and the indentation can be read.
            tint if glyph.kind == GlyphKind::Blank && !theme.is_mono() => theme.within(tint, theme.quiet),
            tint => tint,
        };
        let style = if is_match { style.underlined() } else { style };
        let padding = if bytes[glyph.range.start] == b'\t' { TAB_WIDTH as u16 - 1 } else { 0 };
        pen.canvas.target(pen.ahead(glyph.width() as u16 + padding), ZONE, range.start);
        pen.glyph(&glyph, style).repeat(" ", padding, style);
    }
}
