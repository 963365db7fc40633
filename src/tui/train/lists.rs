//! The Pair counts and Merges panes.

use super::{TrainScreen, run::TrainingRun};
use crate::tui::canvas::{Canvas, row_of, width_of};
use mergewalk::{
    text::{grouped, visible_within},
    train::Trainer,
    vocab::TokenId,
};
use ratatui::layout::Rect;

pub const MERGES_ZONE: &str = "merges";

/// `left + right` within about `columns`. A short half leaves its room to the other.
fn show_pair(trainer: &Trainer, left: TokenId, right: TokenId, columns: u16) -> String {
    let room = usize::from(columns.saturating_sub(3));
    let left_width = usize::from(width_of(&visible_within(trainer.label(left), room)));
    let right = visible_within(trainer.label(right), room.saturating_sub(left_width).max(room / 2));
    format!("{} + {right}", visible_within(trainer.label(left), room.saturating_sub(width_of(&right).into())))
}

pub fn draw_pairs(screen: &TrainScreen, run: &TrainingRun, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let inner = canvas.pane(area, "Pair counts", "", false);
    let Some(best) = run.ranking.first() else {
        if run.position() == run.step_count() {
            canvas.paragraph(inner, "No pair is left.", theme.quiet);
        }
        return;
    };
    if screen.conceals_next {
        canvas.paragraph(inner, "The counts are hidden. Which pair wins next?", theme.quiet);
        return;
    }
    let count_width = grouped(best.count as usize).len() as u16;
    // The bars get only what the pairs leave.
    let room = inner.width.saturating_sub(count_width + 4);
    let shown = run.ranking.iter().take(inner.height.into());
    let names: Vec<_> = shown.map(|pair| show_pair(&run.trainer, pair.left, pair.right, room + 1)).collect();
    let name_width = names.iter().map(|name| width_of(name)).max().unwrap_or(0).max(room * 2 / 5);
    for (row, (pair, name)) in run.ranking.iter().zip(&names).enumerate() {
        let (sign, style, bar) = match row {
            0 => ("▶ ", theme.next.bold(), theme.next),
            _ if pair.count == best.count => ("= ", theme.text, theme.next),
            _ => ("  ", theme.text, theme.accent),
        };
        let mut pen = canvas.pen(row_of(inner, row));
        pen.text(sign, bar).column(name, name_width, style).skip(1);
        pen.right_column(&grouped(pair.count as usize), count_width, style).skip(1);
        let halves = (pair.count * 2 * u64::from(pen.room())).div_ceil(best.count) as u16;
        pen.repeat("━", halves / 2, bar).repeat("╸", halves % 2, bar);
    }
}

/// The latest merges, in the order learned. A click goes back to one.
pub fn draw_merges(run: &TrainingRun, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let merges = run.trainer.merges();
    let inner = canvas.pane(area, "Merges", &grouped(merges.len()), false);
    let Some(last) = merges.last() else {
        canvas.paragraph(inner, "None yet. Each takes the next id.", theme.quiet);
        return;
    };
    let first = merges.len().saturating_sub(inner.height.into());
    let id_width = last.id.to_string().len() as u16;
    let count_width = merges.get(first).map_or(0, |merge| grouped(merge.count as usize).len() as u16 + 2);
    for (row, merge) in merges[first..].iter().enumerate() {
        let style = if merge == last { theme.good.bold() } else { theme.text };
        let mut pen = canvas.list_row(row_of(inner, row), MERGES_ZONE, first + row + 1, false);
        pen.right_column(&merge.id.to_string(), id_width, theme.quiet).skip(1);
        let room = pen.room().saturating_sub(count_width);
        pen.column(&show_pair(&run.trainer, merge.left, merge.right, room), room, style);
        pen.flush_right(&format!("{}×", grouped(merge.count as usize)), theme.quiet);
    }
}
