//! Everything about one token.

use crate::tui::{
    canvas::{Canvas, below, row_of},
    widgets::tree,
};
use mergewalk::{
    explain::code_points,
    model::Model,
    text::visible_within,
    vocab::{Token, TokenId, TokenKind, Vocab},
};
use ratatui::layout::Rect;

/// Half of a merge as visible text. One without an id is a character that is no token.
pub fn label_of(vocab: &Vocab, half: Option<TokenId>) -> String {
    half.and_then(|id| vocab.token(id))
        .map_or_else(|| "(no token)".to_owned(), |token| visible_within(token.label(), 32))
}

/// Each byte has `0x` before it, so that it cannot be taken for a decimal id.
pub fn hex_bytes(bytes: &[u8]) -> String {
    Vec::from_iter(bytes.iter().map(|byte| format!("{byte:#04X}"))).join(" ")
}

/// Draws a token's id, rank, bytes and code points, and returns the rows that they take.
pub fn draw_facts(canvas: &mut Canvas<'_>, area: Rect, token: Token<'_>) -> u16 {
    let theme = canvas.theme;
    let mut pen = canvas.pen(area);
    pen.text("id ", theme.quiet).text(&token.id().to_string(), theme.strong);
    match (token.rank(), token.score()) {
        (Some(rank), _) => _ = pen.text("  rank ", theme.quiet).text(&rank.to_string(), theme.strong),
        (None, Some(score)) => _ = pen.text("  score ", theme.quiet).text(&format!("{score:.3}"), theme.strong),
        (None, None) => _ = pen.text("  no rank", theme.quiet),
    }
    if token.kind() != TokenKind::Ordinary {
        pen.skip(2).text(token.kind().name(), theme.next);
    }
    let spelling = token.spelling();
    let spelled = (area.height > 12 && spelling.as_bytes() != token.label())
        .then(|| ("saved ", format!("as {spelling} in files")));
    let lines = [("bytes ", hex_bytes(token.bytes())), ("chars ", code_points(token.bytes()).join(" "))]
        .into_iter()
        .chain(spelled);
    let most_rows = (area.height / 6).max(1);
    // A low pane keeps its rows for the tree.
    lines.take(usize::from(area.height.saturating_sub(7) / 2)).fold(1, |used, (name, value)| {
        let line = below(area, used);
        let value_area =
            Rect { x: line.x + 6, width: line.width.saturating_sub(6), height: line.height.min(most_rows), ..line };
        canvas.pen(line).text(name, theme.quiet);
        if most_rows == 1 {
            canvas.pen(row_of(value_area, 0)).clipped(&value, value_area.width, theme.text);
            return used + 1;
        }
        used + canvas.paragraph(value_area, &value, theme.text).clamp(1, most_rows)
    })
}

pub fn draw_tree(canvas: &mut Canvas<'_>, area: Rect, model: &Model, token: Token<'_>) {
    if let Some(merges) = model.merge_tree(token.id()) {
        tree::draw(canvas, area, &merges);
    }
}
