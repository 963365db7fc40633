//! A token's merge tree.

use crate::tui::canvas::{Canvas, row_of, width_of};
use mergewalk::model::MergeTree;
use ratatui::layout::Rect;

/// Draws as many levels as fit, with the rank of each merge beside it.
pub fn draw(canvas: &mut Canvas<'_>, area: Rect, tree: &MergeTree) {
    let theme = canvas.theme;
    let rows = tree.rows().collect::<Vec<_>>();
    let depth_of = |branch: &str| width_of(branch) / 3;
    let fits = |depth: &u16| rows.iter().filter(|(branch, _)| depth_of(branch) <= *depth).count() <= area.height.into();
    let depth = (1..=area.width.saturating_sub(4) / 3).take_while(fits).last().unwrap_or(1);
    for (row, (branch, node)) in rows.iter().filter(|(branch, _)| depth_of(branch) <= depth).enumerate() {
        let mut pen = canvas.pen(row_of(area, row));
        let style = match row {
            0 => theme.accent.bold(),
            _ if node.parts.is_empty() => theme.text,
            _ => theme.strong,
        };
        pen.text(branch, theme.border).token(&node.label, area.width, style);
        let rank = node
            .rank
            .map(|rank| format!("  rank {rank}"))
            .or_else(|| node.is_unreachable().then(|| "  no merge makes it".to_owned()));
        if let Some(rank) = rank.filter(|rank| width_of(rank) <= pen.room()) {
            pen.text(&rank, theme.quiet);
        }
        if depth_of(branch) == depth && !node.parts.is_empty() {
            pen.text(" …", theme.quiet);
        }
    }
}
