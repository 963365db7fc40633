//! The Tokens pane: the whole game under one tokenizer, or the same moves under each of a stack.

use super::{
    ChessScreen,
    analysis::{Analysis, StackRow},
    findings,
};
use crate::tui::{
    canvas::{Canvas, below, more_notes, row_of},
    theme::Theme,
    widgets::{
        chips::{self, Caption, Chip, Mark},
        list::ListCursor,
    },
};
use mergewalk::{
    chess::{GameToken, Inspection},
    explain::FindingKind,
    text::{counted, grouped, short_name, short_names},
    vocab::{Token, Vocab},
};
use ratatui::layout::Rect;
use std::ops::Range;

/// Its index is a token's place times [`MAX_STACK`], plus the row.
pub const ZONE: &str = "tokens";
pub const STACK_ZONE: &str = "stack";
pub const MAX_STACK: usize = 32;

const NAME_WIDTH: u16 = 24;
const FINDING_ROWS: u16 = 3;

pub fn draw(screen: &ChessScreen, analysis: &Analysis, canvas: &mut Canvas<'_>, area: Rect) {
    let Some(row) = screen.selected_row() else {
        canvas.pane(area, "Tokens", "", false);
        return;
    };
    let inner = canvas.pane(area, "Tokens", &description(row), false);
    canvas.target(area, ZONE, usize::MAX);
    let mut chips_area = Rect { height: chip_rows(analysis.rows.len() as u16, inner.height), ..inner };
    let [has_before, has_after] = match (analysis.rows.len(), &row.seen) {
        (1, Ok(seen)) => {
            let tape = Tape { screen, row: 0, seen, vocab: row.tokenizer.vocab(), theme: canvas.theme };
            // The sentences follow a short game at once, not at the foot of a tall pane.
            let rows = chips::rows_needed(tape.chips_from(0), inner.width, usize::from(chips_area.height / 3).max(1));
            chips_area.height = chips_area.height.min(3 * rows as u16);
            let start = if seen.position(0).is_some() { 0 } else { tape.scroll(chips_area) };
            let [has_before, has_after] = chips::draw(canvas, chips_area, ZONE, tape.chips_from(start));
            [has_before || start > 0, has_after]
        }
        (1, Err(_)) => [false; 2],
        _ => draw_stack(screen, analysis, canvas, chips_area),
    };
    let advice = (analysis.rows.len() > 1 && (has_before || has_after)).then_some("z selects");
    canvas.pane_notes(area, more_notes([has_before, has_after]).chain(advice), canvas.theme.quiet);
    let place = if analysis.rows.len() == 1 && row.seen.is_err() { inner } else { below(inner, chips_area.height) };
    findings::draw(screen, analysis, row, canvas, place);
}

/// The rows for chips, out of `height`. The sentences get the rest.
fn chip_rows(rows: u16, height: u16) -> u16 {
    match rows {
        1 => (height.saturating_sub(FINDING_ROWS) / 3 * 3).max(3).min(height),
        _ => {
            let room = height.saturating_sub(FINDING_ROWS - 1).max(height / 2);
            room.min(rows * (room / rows).clamp(1, 3) + 1)
        }
    }
}

/// The height in which every row shows its ids.
pub fn roomy_height(analysis: &Analysis) -> u16 {
    (2 * analysis.rows.len() as u16).max(9) + FINDING_ROWS + 1
}

fn description(row: &StackRow) -> String {
    let scheme = format!("{} · {}", short_name(&row.tokenizer.about().name), row.notation_name());
    let Ok(seen) = &row.seen else { return scheme };
    if let Some((_, places)) = seen.position(0) {
        return format!("{scheme} · {} for each position", counted(places.len(), "token"));
    }
    let verdict = if seen.round_trips() { "decodes exactly" } else { "decodes differently" };
    format!("{scheme} · {} · {verdict}", counted(seen.tokens().len(), "token"))
}

/// Every row starts at the current move. Returns whether rows are hidden above and below.
fn draw_stack(screen: &ChessScreen, analysis: &Analysis, canvas: &mut Canvas<'_>, area: Rect) -> [bool; 2] {
    let theme = canvas.theme;
    let count = analysis.rows.len();
    let rows = (area.height / count as u16).clamp(1, 3);
    let mut cursor = ListCursor::default();
    cursor.selected = screen.row;
    let window = cursor.window(count, area.height / rows);
    let names = short_names(Vec::from_iter(analysis.rows.iter().map(|row| &*row.tokenizer.about().name)));
    for (line, index) in (0..).zip(window.clone()) {
        let row = &analysis.rows[index];
        let is_selected = index == screen.row;
        let place = Rect { height: rows, ..below(area, line * rows) };
        let name = Rect { width: NAME_WIDTH.min(area.width / 2), ..place };
        let tape = Rect { x: name.right(), width: place.width - name.width, ..place };
        canvas.target(name, STACK_ZONE, index);

        let mut pen = canvas.pen(name);
        pen.text(if is_selected { "▶ " } else { "  " }, theme.accent);
        let style = if is_selected { theme.accent.bold() } else { theme.strong };
        pen.column(names[index], name.width.saturating_sub(9), style);
        let seen = match &row.seen {
            Ok(seen) => seen,
            Err(error) => {
                canvas.pen(tape).clipped(error, tape.width, theme.bad);
                continue;
            }
        };
        let count = seen.tokens().len();
        pen.right_column(&grouped(count), 5, if count > screen.context { theme.next } else { theme.quiet });
        let mut pen = canvas.pen(row_of(name, 1));
        pen.skip(2).text(row.notation_name(), theme.quiet);
        pen.text(if seen.round_trips() { "" } else { ", lossy" }, theme.bad);
        let tape_of_row = Tape { screen, row: index, seen, vocab: row.tokenizer.vocab(), theme };
        let chips = tape_of_row.chips_from(screen.ply().unwrap_or(0));
        if rows == 1 {
            chips::draw_inline(canvas, tape, ZONE, chips);
        } else {
            chips::draw(canvas, tape, ZONE, chips);
        }
    }
    [window.start > 0, window.end < count]
}

/// The chips of one row.
#[derive(Clone, Copy)]
struct Tape<'a> {
    screen: &'a ChessScreen,
    row: usize,
    seen: &'a Inspection,
    vocab: &'a Vocab,
    theme: Theme,
}

impl<'a> Tape<'a> {
    /// The ply to start at. It moves only when it must, to keep the whole of the current move in view.
    fn scroll(self, area: Rect) -> usize {
        let current = self.screen.ply().unwrap_or(0);
        let rows = usize::from(area.height / 3).max(1);
        let fits = |&first: &usize| {
            first <= current && chips::rows_needed(self.chips_in(first..current + 1), area.width, rows + 1) <= rows
        };
        let with_lead = [4, 2, 1].map(|plies| current.saturating_sub(plies));
        let first = [self.screen.first_chip_ply.get()].into_iter().chain(with_lead).find(fits).unwrap_or(current);
        self.screen.first_chip_ply.set(first);
        first
    }

    fn chips_from(self, first: usize) -> impl Iterator<Item = Chip> + 'a {
        let position = self.seen.position(self.screen.step).map(|(_, places)| places);
        let end = if position.is_some() { 0 } else { self.seen.transcript().moves().len().max(1) };
        position.into_iter().flatten().map(move |index| self.position_chip(index)).chain(self.chips_in(first..end))
    }

    /// A token of the position on the board. It stands out if the last move changed it.
    fn position_chip(self, index: usize) -> Chip {
        let tokens = self.seen.tokens();
        let len = self.seen.position(0).map_or(1, |(_, places)| places.len());
        let token = &tokens[index];
        let has_changed = self.seen.has_changed(index);
        let is_square = !self.seen.squares_named(index).is_empty();
        let style = match self.selected_token() {
            Some(selected) if selected == index => self.theme.selected,
            None if has_changed => self.theme.selected,
            _ if is_square => self.theme.chip((index % len - 1) / 8),
            _ => self.theme.neutral,
        };
        let mut chip = Chip::new(
            self.vocab.token(token.id).map_or(&[][..], Token::bytes),
            Some(token.id),
            style,
            index * MAX_STACK + self.row,
        );
        chip.is_focus =
            self.selected_token().map_or(is_square && has_changed || index < len, |selected| selected == index);
        chip.caption = caption(token, &tokens[..len]);
        chip
    }

    fn chips_in(self, plies: Range<usize>) -> impl Iterator<Item = Chip> + 'a {
        let first = plies.start;
        plies.flat_map(move |ply| {
            let mut chips = self.chips_of(ply, ply == first);
            if let Some(chip) = chips.first_mut() {
                chip.edge = (ply > first).then_some("│");
            }
            chips
        })
    }

    fn selected_token(self) -> Option<usize> {
        self.screen.token.filter(|_| self.row == self.screen.row)
    }

    /// The tokens that start in a ply, with its dropped characters in their places.
    fn chips_of(self, ply: usize, is_first: bool) -> Vec<Chip> {
        let seen = self.seen;
        let current = self.screen.ply().unwrap_or(0);
        let tokens = seen.tokens_of(ply).map(|index| (index, &seen.tokens()[index]));
        let tokens = tokens.filter(|(_, token)| is_first || token.plies.start == ply).map(|(index, token)| {
            let mut chip = self.token_chip(index, token);
            chip.is_focus = self.selected_token().map_or(token.plies.end > current, |selected| index >= selected);
            (token.span.start, chip)
        });
        // Brackets alone get no mark, so that it stands out where something is really lost.
        let loses = seen.findings(ply).iter().any(|finding| finding.kind == FindingKind::MarkLost);
        let dropped = seen.dropped_of(ply).iter().map(|span| {
            let mut chip =
                Chip::new(seen.transcript().text()[span.clone()].as_bytes(), None, self.theme.bad, usize::MAX);
            let word = if seen.is_spelled() { Some("?") } else { loses.then_some("lost") };
            chip.mark = word.map(|word| Mark { word, style: self.theme.bad });
            chip.is_focus = self.selected_token().is_none() && ply >= current;
            (span.start, chip)
        });
        let mut chips: Vec<_> = tokens.chain(dropped).collect();
        chips.sort_by_key(|&(start, _)| start);
        chips.into_iter().map(|(_, chip)| chip).collect()
    }

    fn token_chip(self, index: usize, token: &GameToken) -> Chip {
        let theme = self.theme;
        let screen = self.screen;
        let is_dead_end =
            screen.analysis.as_ref().is_some_and(|analysis| analysis.rows[self.row].dead_end == Some(index));
        let fault = token.fault().map(|kind| findings::mark(kind, theme));
        let fault = is_dead_end.then_some(Mark { word: "✗ dead end", style: theme.bad }).or(fault);
        let is_current = screen.ply().is_some_and(|ply| token.plies.contains(&ply));
        let style = match (self.selected_token(), fault) {
            (Some(selected), _) if selected == index => theme.selected,
            (None, Some(fault)) if is_current && !theme.is_mono() => theme.filled(fault.style),
            // In a stack the move is always on the left, and a tint of its own sets each row off.
            (None, _) if is_current && screen.stack.len() > 1 => theme.chip(self.row),
            (None, _) if is_current => theme.selected,
            _ if index >= screen.context => theme.quiet,
            _ if screen.stack.len() > 1 && token.plies.start > 0 => theme.neutral,
            _ if screen.stack.len() > 1 => theme.chip(self.row),
            _ if token.plies.start < screen.step || screen.step == 0 => theme.chip(token.plies.start),
            _ => theme.neutral,
        };
        let label = self.vocab.token(token.id).map_or(&[][..], Token::bytes);
        let mut chip = Chip::new(label, Some(token.id), style, index * MAX_STACK + self.row);
        let is_cut_off = index >= screen.context && self.seen.ply_past(screen.context) == Some(token.plies.start);
        chip.mark = fault.or(is_cut_off.then_some(Mark { word: "cut off", style: theme.next }));
        if screen.stack.len() == 1 {
            chip.caption = caption(token, &self.seen.tokens()[self.seen.tokens_of(token.plies.start)]);
        }
        chip
    }
}

/// The part that a token spells, which it may share with others of its move or position.
fn caption(token: &GameToken, neighbours: &[GameToken]) -> Option<Caption> {
    Some(Caption { word: token.part?, chips: neighbours.iter().filter(|other| other.part == token.part).count() })
}
