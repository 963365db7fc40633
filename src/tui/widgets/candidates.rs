//! The Candidates pane: what a model without merges weighs for its next step.

use crate::tui::canvas::{Canvas, Pen, below, row_of, width_of};
use mergewalk::{
    Stepper,
    model::{Candidate, ModelKind, Span},
    text::visible_within,
    vocab::TokenKind,
};
use ratatui::{layout::Rect, style::Style};

pub const TITLE: &str = "Candidates";

pub fn draw(walk: &Stepper, canvas: &mut Canvas<'_>, area: Rect, is_focused: bool) {
    let theme = canvas.theme;
    let is_unigram = walk.model().kind() == ModelKind::Unigram;
    let inner = canvas.pane(area, TITLE, if is_unigram { "ways to cut the word" } else { "longest first" }, is_focused);
    let next = walk.step_in_short(walk.position() + 1, 1);
    // The paths of the last word still say why it was cut as it is.
    let Some(step) = next.or_else(|| walk.step_in_short(walk.position(), 1).filter(|_| is_unigram)) else {
        canvas.paragraph(inner, "Every token is chosen.", theme.quiet);
        return;
    };
    let candidates = walk.candidates(&step, inner.height.into());
    if is_unigram {
        return draw_paths(walk, canvas, inner, &candidates);
    }
    // The last prefixes are the ones that decide.
    let shown = &candidates[candidates.len().saturating_sub(inner.height.into())..];
    let label_of =
        |prefix: &Candidate| visible_within(&walk.prefix_label(&prefix.spans[0]), usize::from(inner.width / 2));
    let width = shown.iter().map(|prefix| width_of(&label_of(prefix))).max().unwrap_or(0) + 2;
    for (row, prefix) in shown.iter().enumerate() {
        let mut pen = canvas.pen(row_of(inner, row));
        let style = draw_sign(&mut pen, prefix);
        pen.column(&label_of(prefix), width, style);
        pen.clipped(&verdict(walk, &prefix.spans[0]), inner.width, if prefix.chosen { style } else { theme.quiet });
    }
}

fn verdict(walk: &Stepper, prefix: &Span) -> String {
    let vocab = walk.model().vocab();
    let label = walk.prefix_label(prefix);
    let bare = &walk.text()[prefix.at.clone()];
    let kind = if label == bare { TokenKind::Ordinary } else { TokenKind::Continuation };
    match prefix.id {
        Some(id) => format!("id {id}"),
        None if vocab.find(bare, kind).is_some_and(|token| walk.model().steering().banned.contains(&token.id())) => {
            "banned".to_owned()
        }
        None if label != bare && vocab.find(bare, TokenKind::Ordinary).is_some() => "only starts a word".to_owned(),
        None => "not a token".to_owned(),
    }
}

fn draw_sign(pen: &mut Pen<'_, '_>, candidate: &Candidate) -> Style {
    let theme = pen.canvas.theme;
    let (sign, style) = if candidate.chosen { ("▶ ", theme.next.bold()) } else { ("  ", theme.text) };
    pen.text(sign, style);
    style
}

/// Lists whole paths by their score, or by their number of tokens if they have none.
pub fn draw_paths(walk: &Stepper, canvas: &mut Canvas<'_>, area: Rect, paths: &[Candidate]) {
    let is_scored = paths.first().is_none_or(|path| path.score.is_some());
    let list = below(area, u16::from(area.height > 2));
    let heading = if is_scored { "    score  path, best first" } else { "   tokens  path, shortest first" };
    let quiet = canvas.theme.quiet;
    canvas.pen(Rect { height: area.height - list.height, ..area }).text(heading, quiet);
    for (row, path) in paths.iter().enumerate() {
        let mut pen = canvas.pen(row_of(list, row));
        let style = draw_sign(&mut pen, path);
        let size = path.score.map_or_else(|| path.spans.len().to_string(), |score| format!("{score:.2}"));
        let labels = Vec::from_iter(path.spans.iter().map(|span| walk.show(span)));
        pen.right_column(&size, 7, style).skip(2).clipped(&labels.join(" "), area.width, style);
    }
}
