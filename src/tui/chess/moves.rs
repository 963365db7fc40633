//! The Moves pane: each ply as the tokenizer gets it, beside what decoding gives back.

use super::{ChessScreen, analysis::Analysis};
use crate::tui::canvas::{Canvas, Pen, below, inside, row_of};
use mergewalk::{
    chess::{Inspection, Side},
    text::grouped,
};
use ratatui::layout::Rect;

pub const ZONE: &str = "moves";
/// The width at which every column shows.
pub const WIDTH: u16 = 50;

const NUMBER: u16 = 4;
const SAN: u16 = 8;
/// The longest move, such as `WPc7d8(xQ+*)`.
const TEXT: u16 = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Row {
    Ply(usize),
    ContextEnds,
    RulesBreak,
}

pub fn draw(screen: &ChessScreen, analysis: &Analysis, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let inner = inside(area);
    let game = &analysis.entry.game;
    let mut title = canvas.pane_with_open_title(area, "Moves", !screen.games_are_focused);
    screen.playback.draw(&mut title, screen.step, screen.step_count());
    title.text(" ", theme.text);
    canvas.target(area, ZONE, usize::MAX);

    let shows_san = area.width >= WIDTH || screen.seen().is_none();
    let mut heading = canvas.pen(inner);
    heading.skip(NUMBER + 2).column("move", if shows_san { SAN } else { 0 }, theme.quiet);
    let has_positions = screen.seen().is_some_and(|seen| seen.position(0).is_some());
    if has_positions {
        heading.text("squares whose tokens change", theme.quiet);
    } else {
        heading
            .column("model gets", TEXT + 2, theme.quiet)
            .column("decodes to", TEXT, theme.quiet)
            .flush_right("total", theme.quiet);
    }

    let past = screen.selected_row().and_then(|row| row.ply_past(screen.context));
    let rows_of = |ply| {
        let rules =
            [(past == Some(ply)).then_some(Row::ContextEnds), (ply == game.plies().len()).then_some(Row::RulesBreak)];
        rules.into_iter().flatten().chain([Row::Ply(ply)])
    };
    let rows: Vec<_> = (0..analysis.entry.len()).flat_map(rows_of).collect();
    let list = below(inner, 1);
    let mut cursor = screen.moves.borrow_mut();
    let current = screen.ply().and_then(|ply| rows.iter().position(|&row| row == Row::Ply(ply))).unwrap_or(0);
    // Scrolling to the row after it first keeps the next move in view.
    cursor.selected = current + 1;
    cursor.window(rows.len(), list.height);
    cursor.selected = current;
    for (line, index) in cursor.window(rows.len(), list.height).enumerate() {
        let (area, rule) = (row_of(list, line), |mut pen: Pen<'_, '_>, text: &str, style| {
            pen.text(&format!("╌╌ {text} "), style).repeat("╌", u16::MAX, style);
        });
        match rows[index] {
            Row::ContextEnds => {
                rule(canvas.pen(area), &format!("the context of {} runs out", grouped(screen.context)), theme.next)
            }
            Row::RulesBreak => rule(canvas.pen(area), "not played from here", theme.bad),
            Row::Ply(ply) => {
                let is_current = screen.ply() == Some(ply);
                let number = game.move_number(ply);
                let style = if ply < screen.step { theme.strong } else { theme.text };
                let mut pen = canvas.list_row(area, ZONE, ply, is_current);
                let label = if number.side == Side::White { format!("{}.", number.number) } else { String::new() };
                pen.text(if is_current { "▶" } else { " " }, theme.accent)
                    .right_column(&label, NUMBER, theme.quiet)
                    .skip(1);
                if shows_san {
                    pen.column(analysis.san.move_text(ply).unwrap_or(""), SAN - 1, style).skip(1);
                }
                match screen.seen() {
                    Some(seen) if has_positions => draw_changes(&mut pen, seen, ply),
                    Some(seen) => draw_ply(&mut pen, seen, ply, screen.context),
                    None => {}
                }
            }
        }
    }
    if rows.is_empty() {
        canvas.pen(list).text("This game has no moves.", theme.quiet);
    }
}

fn draw_changes(pen: &mut Pen<'_, '_>, seen: &Inspection, ply: usize) {
    let style = pen.canvas.theme.text;
    for (square, _) in
        seen.tokens_of(ply).filter(|&index| seen.has_changed(index)).flat_map(|index| seen.squares_named(index))
    {
        pen.text(&format!("{square} "), style);
    }
}

fn draw_ply(pen: &mut Pen<'_, '_>, seen: &Inspection, ply: usize, context: usize) {
    let theme = pen.canvas.theme;
    let transcript = seen.transcript();
    let start = pen.x;
    let span = &transcript.moves()[ply];
    let written = transcript.move_text(ply).unwrap_or("");
    for (at, c) in written.char_indices().take(TEXT.into()) {
        let is_dropped = seen.dropped_of(ply).iter().any(|dropped| dropped.start == span.start + at);
        pen.text(c.encode_utf8(&mut [0; 4]), if is_dropped { theme.bad.underlined() } else { theme.text });
    }
    pen.skip((start + TEXT).saturating_sub(pen.x));

    let decoded = seen.decoded(ply);
    let (sign, style) = if decoded == written { ("  ", theme.quiet) } else { ("≠ ", theme.bad) };
    pen.text(sign, style).column(if decoded.is_empty() { "nothing" } else { &decoded }, TEXT, style);

    let total = seen.tokens_of(ply).end;
    pen.flush_right(&grouped(total), if total > context { theme.next } else { theme.quiet });
}
