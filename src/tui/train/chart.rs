//! The chart of corpus tokens against vocabulary size. The steps to come are drawn faintly.

use super::course::Course;
use crate::tui::canvas::{Canvas, row_of};
use mergewalk::text::grouped;
use ratatui::layout::Rect;

pub const ZONE: &str = "chart";

const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

pub fn draw(course: &Course, canvas: &mut Canvas<'_>, area: Rect) {
    let (theme, trainer) = (canvas.theme, &course.trainer);
    let inner = canvas.pane(area, "Corpus tokens", &grouped(trainer.token_count() as usize), false);
    let (most, steps, position) = (course.curve[0], course.step_count(), course.position());
    let top_label = grouped(most as usize);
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
        let eighths = (course.curve[step] * 8 * u64::from(plot.height)).div_ceil(most);
        for (level, y) in (0..).zip((plot.top()..plot.bottom()).rev()) {
            let filled = eighths.saturating_sub(8 * level).min(8) as usize;
            let is_shaded = theme.is_mono() && step > position && filled > 0;
            canvas.pen(Rect::new(x, y, 1, 1)).text(if is_shaded { "░" } else { EIGHTHS[filled] }, style);
        }
        canvas.target(Rect { x, width: 1, ..plot }, ZONE, step);
    }

    let smallest = trainer.vocab_size() - position;
    let (from, to) = (grouped(smallest), grouped(smallest + steps));
    let mut axis = canvas.pen(Rect { y: plot.bottom(), height: 1, ..plot });
    axis.text(&from, theme.quiet).skip(1).flush_right(&to, theme.quiet);
    canvas.pane_footnote(area, &format!("vocabulary {}", grouped(trainer.vocab_size())), theme.quiet);
}
