//! The Pair counts and Merges panes.

use super::{TrainScreen, run::TrainingRun};
use crate::tui::canvas::{Canvas, below, row_of, width_of};
use mergewalk::{
    text::{grouped, visible_within},
    train::{Algorithm, PairCount, Trainer},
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
    let is_scored = screen.recipe.learns_by() == Algorithm::WordPiece;
    let list = below(inner, u16::from(is_scored && inner.height > 2));
    let theirs = run
        .grade
        .as_ref()
        .filter(|grade| grade.accepted.len() == run.position())
        .and_then(|grade| grade.theirs.as_ref());
    let their_ids = theirs.and_then(|theirs| theirs.ids);
    let their_pair = their_ids.and_then(|ids| run.trainer.pair(ids));
    // Their pair stands right under the one that should have won, wherever it ranks.
    let mut rows = Vec::from_iter(
        run.ranking
            .iter()
            .filter(|pair| Some([pair.left, pair.right]) != their_ids)
            .take(list.height.into())
            .map(|&pair| Some(pair)),
    );
    if theirs.is_some() {
        rows.insert(rows.len().min(1), their_pair);
    }
    let scores = Vec::from_iter(
        rows.iter().map(|pair| pair.filter(|_| is_scored).map_or_else(String::new, |pair| pair.score.in_short())),
    );
    let score_width =
        scores.iter().map(|score| width_of(score)).max().filter(|_| is_scored).map_or(0, |width| width.max(5) + 2);
    let widest_count = rows.iter().flatten().map(|pair| grouped(pair.count as usize).len() as u16).max().unwrap_or(1);
    let count_width = widest_count.max(if is_scored { 5 } else { 0 });
    // The bars get only what the pairs leave.
    let room = inner.width.saturating_sub(count_width + score_width + 4);
    let name_of = |pair: &Option<PairCount>| match pair {
        Some(pair) => show_pair(&run.trainer, pair.left, pair.right, room + 1),
        None => theirs.map_or_else(String::new, |theirs| theirs.shown.clone()),
    };
    let names = Vec::from_iter(rows.iter().map(name_of));
    let name_width = names.iter().map(|name| width_of(name)).max().unwrap_or(0).clamp(room * 2 / 5, room + 1);
    if list.y > inner.y {
        canvas
            .pen(inner)
            .skip(2)
            .column("pair", name_width, theme.quiet)
            .skip(1)
            .right_column("count", count_width, theme.quiet)
            .right_column("score", score_width, theme.quiet);
    }
    for (row, ((pair, name), score)) in rows.iter().zip(&names).zip(&scores).enumerate() {
        let (sign, style, bar, remark) = match row {
            0 => ("▶ ", theme.next.bold(), theme.next, theirs.map(|_| "right")),
            1 if theirs.is_some() => ("× ", theme.bad.bold(), theme.bad, Some("theirs")),
            _ if pair.is_some_and(|pair| pair.score == best.score) => ("= ", theme.text, theme.next, None),
            _ => ("  ", theme.text, theme.accent, None),
        };
        let mut pen = canvas.pen(row_of(list, row));
        pen.text(sign, bar).column(name, name_width, style).skip(1);
        pen.right_column(&grouped(pair.map_or(0, |pair| pair.count as usize)), count_width, style)
            .right_column(score, score_width, style)
            .skip(1);
        let share = pair.map_or(0.0, |pair| pair.score.value() / best.score.value()).min(1.0);
        let bar_room = pen.room().saturating_sub(if theirs.is_some() { 7 } else { 0 });
        let halves = (share * 2.0 * f64::from(bar_room) - 1e-9).ceil() as u16;
        pen.repeat("━", halves / 2, bar).repeat("╸", halves % 2, bar).flush_right(remark.unwrap_or(""), style);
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
