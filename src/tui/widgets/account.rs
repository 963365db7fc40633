//! The line that says what a reader ignored or respelled.

use crate::tui::canvas::{Canvas, below};
use mergewalk::account::Account;
use ratatui::layout::Rect;

/// Draws the line at the bottom of `area`, if there is anything to say, and gives the room above it.
pub fn draw_below(canvas: &mut Canvas<'_>, area: Rect, account: &Account) -> Rect {
    let Some(summary) = account.summary().filter(|_| area.height > 1) else { return area };
    let theme = canvas.theme;
    let style = if account.iter().all(|remark| remark.affects.is_empty()) { theme.quiet } else { theme.next };
    canvas.pen(below(area, area.height - 1)).text(" Ignored: ", style).clipped(
        &summary.replace('`', ""),
        area.width,
        style,
    );
    Rect { height: area.height - 1, ..area }
}
