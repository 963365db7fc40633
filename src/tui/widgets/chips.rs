//! Tokens as chips with their ids beneath, wrapped into rows.

use crate::tui::canvas::{Canvas, row_of, width_of};
use mergewalk::{text::visible_within, vocab::TokenId};
use ratatui::{layout::Rect, style::Style};

const MAX_LABEL_COLUMNS: u16 = 28;
const EDGE_WIDTH: u16 = 2;

/// A word under one or more chips, such as `next`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mark {
    pub word: &'static str,
    pub style: Style,
}

pub struct Chip {
    label: String,
    id: String,
    style: Style,
    /// What a click on it reports.
    index: usize,
    /// Whether a `┊` stands before it.
    pub starts_piece: bool,
    pub mark: Option<Mark>,
    /// Whether it must be in view.
    pub is_focus: bool,
}

impl Chip {
    pub fn new(label: &[u8], id: Option<TokenId>, style: Style, index: usize) -> Self {
        let (label, id) =
            (visible_within(label, MAX_LABEL_COLUMNS.into()), id.map_or_else(String::new, |id| id.to_string()));
        Chip { label, id, style, index, starts_piece: false, mark: None, is_focus: false }
    }

    fn width(&self) -> u16 {
        (width_of(&self.label) + 2).max(self.id.len() as u16)
    }
}

/// Wraps chips into rows, until the page that holds the focus is full. Returns that page, and
/// whether there are rows before and after it.
fn page_of(chips: impl Iterator<Item = Chip>, width: u16, rows_per_page: usize) -> (Vec<Vec<(u16, Chip)>>, [bool; 2]) {
    let (mut page, mut x, mut has_focus, mut has_before) = (vec![Vec::new()], 0, false, false);
    for chip in chips {
        let edge = if chip.starts_piece { EDGE_WIDTH } else { 0 };
        if x > 0 && x + edge + chip.width() > width {
            if page.len() == rows_per_page {
                if has_focus {
                    return (page, [has_before, true]);
                }
                (page, has_before) = (Vec::new(), true);
            }
            page.push(Vec::new());
            x = 0;
        }
        let start = x + edge;
        (x, has_focus) = (start + chip.width() + 1, has_focus || chip.is_focus);
        if let Some(row) = page.last_mut() {
            row.push((start, chip));
        }
    }
    (page, [has_before, false])
}

/// The rows that `chips` take at this width, up to `most`.
pub fn rows_needed(chips: impl Iterator<Item = Chip>, width: u16, most: usize) -> usize {
    page_of(chips.map(|chip| Chip { is_focus: true, ..chip }), width, most).0.len()
}

/// Draws the page that holds the focus, at three lines a row. One chip must be the focus. Returns
/// whether there is more before and after the page.
pub fn draw(canvas: &mut Canvas<'_>, area: Rect, zone: &'static str, chips: impl Iterator<Item = Chip>) -> [bool; 2] {
    let (page, has_more) = page_of(chips, area.width, usize::from(area.height / 3).max(1));
    let theme = canvas.theme;
    for (number, row) in page.iter().enumerate() {
        let [labels, ids, marks] = [0, 1, 2].map(|line| row_of(area, 3 * number + line));
        for (x, chip) in row {
            let width = chip.width();
            if chip.starts_piece {
                for line in [labels, ids] {
                    canvas.pen(line).skip(x - EDGE_WIDTH).text("┊", theme.quiet);
                }
            }
            let (before, mut pen) = ((width - width_of(&chip.label)) / 2, canvas.pen(labels));
            let place = pen.skip(*x).ahead(width);
            pen.repeat(" ", before, chip.style).text(&chip.label, chip.style).repeat(
                " ",
                width - before - width_of(&chip.label),
                chip.style,
            );
            canvas.target(Rect { height: labels.height + ids.height, ..place }, zone, chip.index);
            let id_style = chip.mark.map_or(theme.quiet, |mark| mark.style);
            canvas.pen(ids).skip(x + (width - chip.id.len() as u16).div_ceil(2)).text(&chip.id, id_style);
        }
        draw_marks(canvas, marks, row);
    }
    has_more
}

/// A word that is wider than its chips reaches past them, on the side where there is room.
fn draw_marks(canvas: &mut Canvas<'_>, area: Rect, row: &[(u16, Chip)]) {
    let marked = |run: &[(u16, Chip)]| {
        let ((start, first), (last_x, last)) = (run.first()?, run.last()?);
        Some((*start..last_x + last.width(), first.mark?))
    };
    let runs: Vec<_> = row.chunk_by(|(_, a), (_, b)| a.mark == b.mark).filter_map(marked).collect();
    let (mut starts, mut limit, mut free_from) = (vec![0; runs.len()], area.width, 0);
    for (start, (columns, mark)) in starts.iter_mut().zip(&runs).rev() {
        *start = columns.start.min(limit.saturating_sub(width_of(mark.word)));
        limit = start.saturating_sub(1);
    }
    for (index, (columns, mark)) in runs.iter().enumerate() {
        let start = starts[index].max(free_from);
        let end = starts.get(index + 1).map_or(columns.end, |next| columns.end.min(next.saturating_sub(1)));
        let text = bracket(mark.word, end.saturating_sub(start));
        canvas.pen(area).skip(start).text(&text, mark.style);
        free_from = start + width_of(&text) + 1;
    }
}

/// `╰─next─╯` in `width` columns, with as much of the bracket as fits.
fn bracket(word: &str, width: u16) -> String {
    match usize::from(width).checked_sub(width_of(word).into()) {
        Some(spare @ 2..) => format!("╰{}{word}{}╯", "─".repeat((spare - 2) / 2), "─".repeat((spare - 2).div_ceil(2))),
        Some(1) => format!("╰{word}"),
        Some(0) | None => word.to_owned(),
    }
}
