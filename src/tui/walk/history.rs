//! The History pane: every step so far, with the pairs that each one cancelled.

use super::Pane;
use super::WalkScreen;
use super::tokens::MAX_NARRATED;
use crate::tui::canvas::{Canvas, Pen, below, row_of};
use crate::tui::widgets::queue::result_of;
use mergewalk::{
    Stepper,
    model::{Pair, Step},
    text::{counted, visible_within},
};
use ratatui::{layout::Rect, style::Style};

pub const ZONE: &str = "history";

const RANK_WIDTH: u16 = 6;
const ID_WIDTH: u16 = 7;

struct Columns {
    step: u16,
    pair: u16,
    result: u16,
    place: u16,
}

pub fn draw(screen: &WalkScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let is_focused = screen.focus == Pane::History;
    let furthest = screen.walker.furthest;
    canvas.target(area, ZONE, usize::MAX);
    let Some(walk) = screen.walk().filter(|_| screen.editing.is_none()) else {
        canvas.pane(area, "History", "", false);
        return;
    };
    let inner = canvas.pane(area, "History", &format!("{} so far", counted(furthest, "step")), is_focused);
    let digits = |number: usize, least| number.to_string().len().max(least) as u16;
    let step = digits(walk.step_count(), 4);
    let place = digits(walk.text().len(), 2) + 2;
    let left = inner.width.saturating_sub(2 + step + 2 + RANK_WIDTH + 2 + ID_WIDTH + place).min(56);
    let columns = Columns { step, pair: left / 2, result: left - left / 2, place };
    let mut pen = canvas.pen(inner);
    pen.skip(2).right_column("step", step, theme.quiet).skip(2).right_column("rank", RANK_WIDTH, theme.quiet).skip(2);
    pen.column("pair", columns.pair, theme.quiet).column("becomes", columns.result, theme.quiet);
    pen.right_column("id", ID_WIDTH, theme.quiet).right_column("at", place, theme.quiet);

    let mut list = below(inner, 1);
    let position = walk.position();
    // A step that is to be predicted must not be given away by an earlier visit.
    let last = if screen.conceals_next { position } else { furthest.max(position) };
    let top = screen.history_top.get().clamp(earliest_top(walk, position, list.height), position);
    let top = top.min(earliest_top(walk, last, list.height));
    screen.history_top.set(top);
    let mut number = top;
    while number <= last && list.height > 0 {
        let step = walk.step_in_short(number, MAX_NARRATED);
        let (sign, style) = match number {
            _ if number == position => ("▶ ", theme.good.bold()),
            _ if number < position => ("  ", theme.text),
            _ => ("  ", theme.quiet),
        };
        let mut pen = canvas.list_row(row_of(list, 0), ZONE, number, is_focused && number == position);
        pen.text(sign, style).right_column(&number.to_string(), columns.step, style).skip(2);
        match &step {
            Some(step) => columns.draw_step(&mut pen, walk, step, style),
            None => _ = pen.skip(RANK_WIDTH + 2).text("the start, before any step", style),
        }
        list = below(list, 1);
        for (step, beaten) in step.iter().flat_map(|step| step.cancelled.iter().map(move |pair| (step, pair))) {
            let style = if number > position { theme.quiet } else { theme.bad };
            columns.draw_beaten(&mut canvas.list_row(row_of(list, 0), ZONE, number, false), walk, step, beaten, style);
            list = below(list, 1);
        }
        number += 1;
    }
    canvas.pane_more(area, [top > 0, number <= last]);
}

/// The earliest step from which the rows down to the end of step `number` fit in `height`.
fn earliest_top(walk: &Stepper, number: usize, height: u16) -> usize {
    let mut used = 0;
    let fitting = (0..=number).rev().take_while(|&earlier| {
        used += 1 + walk.step_in_short(earlier, 0).map_or(0, |step| step.cancelled.len());
        used <= height.into()
    });
    fitting.last().unwrap_or(number)
}

impl Columns {
    fn draw_step(&self, pen: &mut Pen<'_, '_>, walk: &Stepper, step: &Step, style: Style) {
        let quiet = pen.canvas.theme.quiet;
        let rank = step.rank.map_or_else(String::new, |rank| rank.to_string());
        let (taken, made) = match step.pair() {
            Some(pair) => (walk.show_pair(&pair), result_of(walk, &pair, self.result)),
            None => {
                let made: Vec<_> = step.made.iter().map(|span| walk.show(span)).collect();
                (format!("{}: {}", step.kind.name(), visible_within(&walk.text()[step.at.clone()], 32)), made.join(" "))
            }
        };
        let id = if let [only] = &step.made[..] { only.id.map(|id| id.to_string()) } else { None };
        pen.right_column(&rank, RANK_WIDTH, style).skip(2).column(&taken, self.pair.saturating_sub(1), style).skip(1);
        pen.column(&made, self.result, style).right_column(&id.unwrap_or_default(), ID_WIDTH, quiet);
        pen.right_column(&step.source.start.to_string(), self.place, quiet);
    }

    fn draw_beaten(&self, pen: &mut Pen<'_, '_>, walk: &Stepper, step: &Step, beaten: &Pair, style: Style) {
        let Some(winner) = step.pair() else { return };
        let taken = if beaten.left == winner.right { &beaten.left } else { &beaten.right };
        pen.skip(2).right_column("×", self.step, style).skip(2).right_column(
            &beaten.rank.to_string(),
            RANK_WIDTH,
            style,
        );
        pen.skip(2).column(&walk.show_pair(beaten), self.pair.saturating_sub(1), style).skip(1);
        pen.clipped(&format!("cancelled: {} took its {}", walk.show_pair(&winner), walk.show(taken)), u16::MAX, style);
    }
}
