//! The two views that take the whole screen: the gallery, and a diff.

use super::CompareScreen;
use crate::tui::{
    canvas::{Canvas, below, row_of},
    frame::short_name,
    widgets::list::ListCursor,
};
use mergewalk::{
    Tokenizer,
    compare::{Diff, Disagreement, gallery},
    text::visible_within,
};
use ratatui::layout::Rect;

pub const GALLERY_ZONE: &str = "gallery";
const SAMPLE_WIDTH: u16 = 12;

pub fn draw_gallery(screen: &CompareScreen, cursor: &ListCursor, canvas: &mut Canvas<'_>, area: Rect) {
    let (theme, inner) = (canvas.theme, canvas.pane(area, "Gallery", "tokens for each sample; Enter loads one", true));
    canvas.pane_footnote(area, "the passage and its translations are model-written", theme.quiet);
    let width = (inner.width.saturating_sub(SAMPLE_WIDTH) / screen.rows.len().max(1) as u16).min(32);
    let mut heading = canvas.pen(inner);
    heading.skip(SAMPLE_WIDTH);
    screen.rows.iter().for_each(|row| _ = heading.column(row.name(), width.saturating_sub(1), theme.strong).skip(1));

    let (samples, most) = (gallery(), screen.gallery.iter().flatten().flatten().copied().max().unwrap_or(1));
    let list = Rect { height: inner.height.saturating_sub(1).min(samples.len() as u16), ..below(inner, 1) };
    for (line, index) in cursor.window(screen.gallery.len(), list.height).enumerate() {
        let (counts, mut pen) = (
            &screen.gallery[index],
            canvas.list_row(row_of(list, line), GALLERY_ZONE, index, index == cursor.selected),
        );
        pen.column(samples[index].name, SAMPLE_WIDTH, theme.text);
        for count in counts {
            let (end, is_cheapest) =
                (pen.x + width, count.is_some() && count.as_ref() == counts.iter().flatten().min());
            let style = if is_cheapest { theme.good.bold() } else { theme.text };
            pen.right_column(&count.map_or_else(|| "-".to_owned(), |count| count.to_string()), 3, style).skip(1);
            let bar = (count.unwrap_or(0) * usize::from(width.saturating_sub(5))).div_ceil(most.max(1));
            pen.repeat("━", bar as u16, if is_cheapest { theme.good } else { theme.accent });
            pen.skip(end.saturating_sub(pen.x));
        }
    }
    if let Some(sample) = samples.get(cursor.selected) {
        canvas.paragraph(below(inner, list.height + 2), sample.text, theme.quiet);
    }
}

pub fn draw_diff(pair: &[Tokenizer; 2], found: Option<&Diff>, canvas: &mut Canvas<'_>, area: Rect) {
    let names = pair.each_ref().map(|tokenizer| short_name(&tokenizer.about().name));
    let (theme, mut inner) = (canvas.theme, canvas.pane(area, "Diff", &names.join(" against "), true));
    let Some(found) = found else {
        canvas.paragraph(inner, "Hunting for a text on which they disagree…", theme.quiet);
        return;
    };
    if let Some(verdict) = found.agreement() {
        inner = below(inner, canvas.paragraph(inner, &verdict.to_string(), theme.good) + 1);
    }
    canvas.pane_footnote(
        area,
        if found.disagreements.is_empty() { "Esc goes back" } else { "Enter loads the first example, Esc goes back" },
        theme.quiet,
    );
    for disagreement in &found.disagreements {
        inner = below(inner, draw_disagreement(pair, names, disagreement, canvas, inner) + 1);
    }
    for sentence in &found.differences {
        inner = below(inner, canvas.sentence(inner, sentence));
    }
}

/// Returns the rows that it takes.
fn draw_disagreement(
    pair: &[Tokenizer; 2],
    names: [&str; 2],
    found: &Disagreement,
    canvas: &mut Canvas<'_>,
    area: Rect,
) -> u16 {
    let theme = canvas.theme;
    let mut pen = canvas.pen(area);
    pen.text(&format!(" {} ", found.stage.name()), theme.filled(theme.next)).text(" changes the ids of ", theme.text);
    pen.text(&visible_within(found.text.as_bytes(), 24), theme.accent.bold()).skip(2);
    pen.clipped(
        &found.flags().into_iter().chain(found.code_points()).collect::<Vec<_>>().join(" "),
        area.width,
        theme.quiet,
    );
    for (side, ids) in found.ids.iter().enumerate() {
        let mut pen = canvas.pen(row_of(area, 1 + side));
        pen.skip(2).column(names[side], area.width / 3, theme.quiet).skip(1);
        match ids {
            Ok(ids) => {
                for (index, token) in
                    ids.iter().skip(found.common_lead()).filter_map(|&id| pair[side].vocab().token(id)).enumerate()
                {
                    pen.token(token.label(), 24, theme.chip(index)).text(&format!(" {}  ", token.id()), theme.quiet);
                }
            }
            Err(error) => _ = pen.clipped(&error.to_string(), area.width, theme.bad),
        }
    }
    3
}
