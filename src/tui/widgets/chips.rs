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
        for run in row.chunk_by(|(_, a), (_, b)| a.mark == b.mark) {
            let ((start, first), (last_x, last)) = (&run[0], &run[run.len() - 1]);
            if let Some(mark) = first.mark {
                canvas.pen(marks).skip(*start).text(&bracket(mark.word, last_x + last.width() - start), mark.style);
            }
        }
    }
    has_more
}

/// `╰─next─╯` in `width` columns, or as much of it as fits.
fn bracket(word: &str, width: u16) -> String {
    match usize::from(width).checked_sub(word.len()) {
        Some(spare @ 2..) => format!("╰{}{word}{}╯", "─".repeat((spare - 2) / 2), "─".repeat((spare - 2).div_ceil(2))),
        Some(1) => format!("╰{word}"),
        Some(0) => word.to_owned(),
        None => format!("╰{}╯", "─".repeat(usize::from(width).saturating_sub(2))),
    }
}
