//! Tokens as chips with their ids beneath and any character that they cut above, wrapped into rows.

use crate::tui::canvas::{Canvas, Pen, below, row_of, width_of};
use mergewalk::{
    text::visible_within,
    vocab::{TokenId, Vocab},
};
use ratatui::{layout::Rect, style::Style};
use std::ops::Range;

const MAX_LABEL_COLUMNS: u16 = 28;
const EDGE_WIDTH: u16 = 2;
/// Labels, ids and marks.
pub const ROW_HEIGHT: u16 = 3;

/// A word under one or more chips, such as `next`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mark {
    pub word: &'static str,
    pub style: Style,
}

/// A word that says what a chip is. Unlike a mark, it always gets room.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Caption {
    pub word: &'static str,
    /// How many chips in a row share it.
    pub chips: usize,
}

impl Caption {
    fn share_of_width(self) -> u16 {
        (width_of(self.word) + 1).div_ceil(self.chips.max(1) as u16) - 1
    }
}

pub struct Chip {
    label: String,
    id: String,
    style: Style,
    /// What a click on it reports.
    index: usize,
    /// The line that stands before it, such as `┊` at the start of a piece.
    pub edge: Option<&'static str>,
    pub mark: Option<Mark>,
    /// Whether it must be in view.
    pub is_focus: bool,
    /// Whether the next chip starts a new row.
    pub ends_line: bool,
    /// The characters of which it is a part, each with its place in the text. With `Some`, even of
    /// none, its row has a line for them.
    pub characters: Option<Vec<(usize, String)>>,
    /// The values of its bytes, which get a line between its label and its id.
    pub byte_values: Option<String>,
    /// What stands under it unless a mark does.
    pub caption: Option<Caption>,
}

impl Chip {
    pub fn new(label: &[u8], id: Option<TokenId>, style: Style, index: usize) -> Self {
        let label = visible_within(label, MAX_LABEL_COLUMNS.into());
        let id = id.map_or_else(String::new, |id| id.to_string());
        Chip {
            label,
            id,
            style,
            index,
            edge: None,
            mark: None,
            is_focus: false,
            ends_line: false,
            characters: None,
            byte_values: None,
            caption: None,
        }
    }

    pub fn index(&self) -> usize {
        self.index
    }

    /// The same chip, with another index for a click to report.
    pub fn reporting(self, index_for: impl FnOnce(usize) -> usize) -> Self {
        Chip { index: index_for(self.index), ..self }
    }

    fn width(&self) -> u16 {
        let values = self.byte_values.as_deref().map_or(0, width_of);
        (width_of(&self.label) + 2)
            .max(self.id.len() as u16)
            .max(values)
            .max(self.caption.map_or(0, Caption::share_of_width))
    }
}

/// Chips with their columns.
type Row = Vec<(u16, Chip)>;

fn wrap(chips: impl Iterator<Item = Chip>, width: u16) -> impl Iterator<Item = Row> {
    let mut chips = chips.peekable();
    std::iter::from_fn(move || {
        let mut row = Row::new();
        let mut x = 0;
        let edge = |chip: &Chip| if chip.edge.is_some() { EDGE_WIDTH } else { 0 };
        while row.last().is_none_or(|(_, last)| !last.ends_line)
            && let Some(chip) = chips.next_if(|chip| x == 0 || x + edge(chip) + chip.width() <= width)
        {
            let start = x + edge(&chip);
            x = start + chip.width() + 1;
            row.push((start, chip));
        }
        Some(row).filter(|row| !row.is_empty())
    })
}

fn headroom(row: &Row) -> u16 {
    row.iter().any(|(_, chip)| chip.characters.is_some()).into()
}

fn value_rows(row: &Row) -> u16 {
    row.iter().any(|(_, chip)| chip.byte_values.is_some()).into()
}

/// The page of rows that holds the focus, and whether there are rows before and after it.
fn page_of(chips: impl Iterator<Item = Chip>, area: Rect) -> (Vec<Row>, [bool; 2]) {
    let mut page = Vec::<Row>::new();
    let mut used = 0;
    let mut has_before = false;
    for row in wrap(chips, area.width) {
        let height = ROW_HEIGHT + headroom(&row) + value_rows(&row);
        if used > 0 && used + height > area.height {
            if page.iter().flatten().any(|(_, chip)| chip.is_focus) {
                return (page, [has_before, true]);
            }
            page = Vec::new();
            used = 0;
            has_before = true;
        }
        used += height;
        page.push(row);
    }
    (page, [has_before, false])
}

/// The rows that `chips` take at this width, from one up to `most`.
pub fn rows_needed(chips: impl Iterator<Item = Chip>, width: u16, most: usize) -> usize {
    wrap(chips, width).take(most).count().max(1)
}

/// Draws the page that holds the focus. One chip must be the focus. Returns whether there is more
/// before and after the page.
pub fn draw(
    canvas: &mut Canvas<'_>,
    mut area: Rect,
    zone: &'static str,
    chips: impl Iterator<Item = Chip>,
) -> [bool; 2] {
    let (page, has_more) = page_of(chips, area);
    let theme = canvas.theme;
    for row in &page {
        if headroom(row) > 0 && area.height >= ROW_HEIGHT {
            draw_characters(canvas, area, row);
            area = below(area, 1);
        }
        let extra = value_rows(row);
        let [labels, values, ids, marks] = [0, 1, 1 + extra, 2 + extra].map(|line| row_of(area, line.into()));
        area = below(area, ROW_HEIGHT + extra);
        for (x, chip) in row {
            let width = chip.width();
            if let Some(edge) = chip.edge {
                for line in [labels, values, ids] {
                    canvas.pen(line).skip(x - EDGE_WIDTH).text(edge, theme.quiet);
                }
            }
            let before = (width - width_of(&chip.label)) / 2;
            let mut pen = canvas.pen(labels);
            let place = pen.skip(*x).ahead(width);
            pen.repeat(" ", before, chip.style).text(&chip.label, chip.style).repeat(
                " ",
                width - before - width_of(&chip.label),
                chip.style,
            );
            canvas.target(Rect { height: labels.height + extra + ids.height, ..place }, zone, chip.index);
            if let Some(text) = &chip.byte_values {
                canvas.pen(values).skip(x + (width - width_of(text)).div_ceil(2)).text(text, theme.accent.italic());
            }
            let id_style = chip.mark.map_or(theme.quiet, |mark| mark.style);
            canvas.pen(ids).skip(x + (width - chip.id.len() as u16).div_ceil(2)).text(&chip.id, id_style);
        }
        draw_marks(canvas, marks, row);
    }
    has_more
}

/// Draws as many as fit on one line, each with its id after it.
pub fn draw_inline(canvas: &mut Canvas<'_>, area: Rect, zone: &'static str, chips: impl Iterator<Item = Chip>) {
    let theme = canvas.theme;
    let mut x = 0;
    for (index, chip) in chips.enumerate() {
        let edge = &chip.edge.filter(|_| index > 0).map_or_else(String::new, |edge| format!("{edge} "));
        let width = width_of(edge) + width_of(&chip.label) + chip.id.len() as u16 + 2;
        if x + width > area.width {
            break;
        }
        let mut pen = canvas.pen(area);
        let place = pen.skip(x).ahead(width);
        pen.text(edge, theme.quiet).text(&chip.label, chip.style).skip(1);
        pen.text(&chip.id, chip.mark.map_or(theme.quiet, |mark| mark.style));
        canvas.target(place, zone, chip.index);
        x += width;
    }
}

/// A chip that ends one character and starts another gives half of its width to each.
fn draw_characters(canvas: &mut Canvas<'_>, area: Rect, row: &Row) {
    let mut shares: Vec<(&(usize, String), Range<u16>)> = Vec::new();
    for (x, chip) in row {
        let characters = chip.characters.as_deref().unwrap_or_default();
        let edge = |part: u16| x + chip.width() * part / characters.len() as u16;
        for (part, character) in (0..).zip(characters) {
            match shares.last_mut() {
                Some((last, columns)) if *last == character => columns.end = edge(part + 1),
                _ => shares.push((character, edge(part)..edge(part + 1))),
            }
        }
    }
    for ((_, character), columns) in shares {
        let theme = canvas.theme;
        let spare = (columns.len() as u16).saturating_sub(width_of(character));
        let mut pen = canvas.pen(area);
        pen.skip(columns.start);
        if spare >= 2 {
            pen.text("╭", theme.quiet).repeat("─", spare / 2 - 1, theme.quiet).text(character, theme.strong);
            pen.repeat("─", spare.div_ceil(2) - 1, theme.quiet).text("╮", theme.quiet);
        } else {
            pen.text(character, theme.strong);
        }
    }
}

/// A word that is wider than its chips reaches past them, on the side where there is room.
fn draw_marks(canvas: &mut Canvas<'_>, area: Rect, row: &[(u16, Chip)]) {
    let marked = |run: &[(u16, Chip)]| {
        let (start, first) = run.first()?;
        let (last_x, last) = run.last()?;
        let columns = *start..last_x + last.width();
        let Some(Caption { word, .. }) = first.caption.filter(|_| first.mark.is_none()) else {
            return Some((columns, first.mark?));
        };
        // Only a caption for several chips needs a bracket.
        let centred = columns.start + (columns.len() as u16).saturating_sub(width_of(word)).div_ceil(2);
        Some((
            if run.len() > 1 { columns } else { centred..centred + width_of(word) },
            Mark { word, style: canvas.theme.quiet },
        ))
    };
    let shares_word = |(_, a): &(u16, Chip), (_, b): &(u16, Chip)| {
        a.mark == b.mark && (a.mark.is_some() || (a.caption == b.caption && b.edge.is_none()))
    };
    let runs: Vec<_> = row.chunk_by(shares_word).filter_map(marked).collect();
    let mut starts = vec![0; runs.len()];
    let mut limit = area.width;
    let mut free_from = 0;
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

/// Writes tokens with their ids, and an ellipsis in place of those that do not fit.
pub fn draw_tokens(pen: &mut Pen<'_, '_>, vocab: &Vocab, ids: impl Iterator<Item = TokenId>) {
    let theme = pen.canvas.theme;
    for (index, token) in ids.filter_map(|id| vocab.token(id)).enumerate() {
        let label = visible_within(token.label(), 24);
        let id = format!(" {}  ", token.id());
        if width_of(&label) + id.len() as u16 >= pen.room() {
            pen.text("…", theme.quiet);
            return;
        }
        pen.text(&label, theme.chip(index)).text(&id, theme.quiet);
    }
}
