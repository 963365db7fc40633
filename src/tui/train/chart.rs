//! The chart of corpus tokens against vocabulary size. The steps to come are drawn faintly.
//! Dots show how text that is not trained on shrinks, from the same height.

use super::run::TrainingRun;
use crate::tui::canvas::{Canvas, below, row_of};
use mergewalk::text::{grouped, percent};
use ratatui::{layout::Rect, style::Style};

pub const ZONE: &str = "chart";

const TITLE: &str = "Corpus tokens";
const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

pub fn draw(run: &TrainingRun, sizes: &[usize], canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let trainer = &run.trainer;
    let count = Some(grouped(trainer.token_count() as usize)).filter(|count| count.len() as u16 + 20 <= area.width);
    let inner = canvas.pane(area, TITLE, &count.unwrap_or_default(), false);
    let smallest = trainer.vocab_size() - run.position();
    let marks =
        Vec::from_iter(sizes.iter().filter_map(|size| size.checked_sub(smallest)).filter(|_| run.held_out[0] > 0));
    let inner = below(inner, draw_sizes(run, canvas, inner, &marks, smallest));
    let most = run.curve[0];
    let steps = run.step_count();
    let position = run.position();
    let (most, top_label) = (most.max(1), if most < 10_000 { grouped(most as usize) } else { "100%".to_owned() });
    let margin = top_label.len() as u16 + 1;
    let plot = Rect::new(inner.x + margin, inner.y, inner.width.saturating_sub(margin), inner.height.saturating_sub(1));
    if plot.width < 2 || plot.height == 0 {
        return;
    }
    canvas.pen(row_of(inner, usize::from(plot.height) - 1)).right_column("0", margin - 1, theme.quiet);
    canvas.pen(inner).text(&top_label, theme.quiet);

    let last_column = usize::from(plot.width) - 1;
    let step_at = |column: usize| (column * steps + last_column / 2) / last_column;
    let here = (position * last_column + steps / 2).checked_div(steps).unwrap_or(0);
    for (column, x) in (plot.left()..plot.right()).enumerate() {
        let is_here = column == here || step_at(column) == position;
        let (step, style) = match step_at(column) {
            _ if is_here => (position, theme.good),
            step if column < here => (step, theme.accent),
            step => (step, theme.border),
        };
        let eighths = (run.curve[step] * 8 * u64::from(plot.height)).div_ceil(most);
        for (level, y) in (0..).zip((plot.top()..plot.bottom()).rev()) {
            let filled = eighths.saturating_sub(8 * level).min(8) as usize;
            let is_shaded = theme.is_mono() && step > position && filled > 0;
            canvas.pen(Rect::new(x, y, 1, 1)).text(if is_shaded { "░" } else { EIGHTHS[filled] }, style);
        }
        if let Some(level) = (run.held_out[step] * u64::from(plot.height))
            .checked_sub(1)
            .and_then(|height| height.checked_div(run.held_out[0]))
        {
            let is_within_bar = eighths >= 8 * level + 4 && !theme.is_mono();
            let dot = if step <= position { theme.next } else { theme.quiet };
            let dot = if is_within_bar { Style { bg: style.fg, ..dot } } else { dot };
            canvas.pen(Rect::new(x, plot.bottom() - 1 - level as u16, 1, 1)).text("•", dot);
        }
        canvas.target(Rect { x, width: 1, ..plot }, ZONE, step);
    }

    for (number, &step) in (1..).zip(&marks).filter(|&(_, &step)| step <= steps) {
        let x = plot.x + (step * last_column + steps / 2).checked_div(steps).unwrap_or(0) as u16;
        canvas.pen(Rect::new(x, plot.y, plot.right() - x, 1)).text(&number.to_string(), theme.next.bold());
    }

    let from = grouped(smallest);
    let to = grouped(smallest + steps);
    let mut axis = canvas.pen(Rect { y: plot.bottom(), height: 1, ..plot });
    let labels = ["vocabulary size", "vocab size", ""];
    let room = plot.width.saturating_sub((from.len() + to.len()) as u16);
    let label = labels.into_iter().find(|label| label.len() as u16 + 2 <= room).unwrap_or("");
    axis.text(&from, theme.quiet)
        .skip((room - label.len() as u16) / 2)
        .text(label, theme.quiet)
        .flush_right(&to, theme.quiet);
    let share = |curve: &[u64]| percent(curve[position] as f64 / curve[0].max(1) as f64);
    let shares = format!("█ {}, • unseen {}", share(&run.curve), share(&run.held_out));
    let notes = (run.held_out[0] > 0)
        .then_some(shares)
        .into_iter()
        .chain([format!("vocabulary {}", grouped(trainer.vocab_size()))]);
    canvas.pane_notes(area, Vec::from_iter(notes).iter().map(String::as_str), theme.quiet);
}

/// Lists what unseen text costs at each of these steps, and returns the rows that this took.
fn draw_sizes(run: &TrainingRun, canvas: &mut Canvas<'_>, area: Rect, steps: &[usize], smallest: usize) -> u16 {
    let theme = canvas.theme;
    let shown = &steps[..steps.len().min(area.height.saturating_sub(3).into())];
    for (row, &step) in shown.iter().enumerate() {
        let cost = match run.held_out.get(step) {
            Some(&tokens) => format!("{} unseen", grouped(tokens as usize)),
            None => "not reached".to_owned(),
        };
        let mut pen = canvas.pen(row_of(area, row));
        pen.text(&(row + 1).to_string(), theme.next.bold()).right_column(&grouped(smallest + step), 8, theme.text);
        pen.flush_right(&cost, theme.next);
    }
    shown.len() as u16
}
