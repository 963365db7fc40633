//! Where the panes of the Chess screen go.

use super::{ChessScreen, board, games, moves, scheme_editor, tokens};
use crate::tui::canvas::{Canvas, below};
use ratatui::layout::Rect;

const LEAST_TOKENS_HEIGHT: u16 = 6;
const LEAST_MOVES_WIDTH: u16 = 30;
const GAMES_WIDTH: std::ops::RangeInclusive<u16> = 40..=56;
/// From this height, the games go under the moves where they do not fit beside them.
const TALL: u16 = 18;
const GAMES_HEIGHT: u16 = 8;

pub fn draw(screen: &ChessScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let Some(analysis) = &screen.analysis else {
        canvas.pane(area, "Chess", "preparing the game…", false);
        return;
    };
    let is_roomy = |scale: &board::Scale| {
        area.height >= scale.pane().height + tokens::roomy_height(analysis)
            && area.width >= scale.pane().width + moves::WIDTH
    };
    let scale = board::Scale::FROM_LARGEST.into_iter().find(is_roomy).unwrap_or(board::Scale::Small);
    let height = scale.pane().height.min(area.height.saturating_sub(LEAST_TOKENS_HEIGHT));
    let mut top = Rect { height: if height < 4 { 0 } else { height }, ..area };
    tokens::draw(screen, analysis, canvas, below(area, top.height));

    if top.height == scale.pane().height && area.width >= scale.pane().width + LEAST_MOVES_WIDTH {
        board::draw(screen, analysis, canvas, take_left(&mut top, scale.pane().width), scale);
    }
    let spare = top.width.saturating_sub(moves::WIDTH);
    if let Some(editing) = screen.scheme_editor.as_ref().filter(|editing| editing.is_open) {
        scheme_editor::draw(editing, canvas, top);
    } else if spare >= *GAMES_WIDTH.start() {
        let moves_width = top.width - spare.min(*GAMES_WIDTH.end());
        moves::draw(screen, analysis, canvas, take_left(&mut top, moves_width));
        games::draw(screen, canvas, top);
    } else if top.height >= TALL && screen.page.entries.len() > 1 {
        let height = top.height - GAMES_HEIGHT;
        moves::draw(screen, analysis, canvas, Rect { height, ..top });
        games::draw(screen, canvas, below(top, height));
    } else if screen.games_are_focused {
        games::draw(screen, canvas, top);
    } else {
        moves::draw(screen, analysis, canvas, top);
    }
}

fn take_left(area: &mut Rect, width: u16) -> Rect {
    let left = Rect { width, ..*area };
    area.x += width;
    area.width -= width;
    left
}
