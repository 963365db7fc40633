//! The Board pane: the position, the last move, and the squares that the selected token names.

use super::{ChessScreen, analysis::Analysis};
use crate::tui::{
    canvas::{Canvas, row_of},
    theme::{Ink, Theme},
};
use mergewalk::chess::{Game, Naming, Piece, Position, Side, Square};
use ratatui::{
    layout::{Margin, Rect, Size},
    style::Style,
};

/// The columns that the numbers of the ranks take.
const MARGIN: u16 = 3;
const WHITE: Ink = (0xFFFFFF, 231);
const BLACK: Ink = (0x0E1018, 16);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// A row to a rank.
    Small,
    /// Two rows to a rank. Half blocks draw the edges, which puts each piece in the middle of its square.
    Large,
}

impl Scale {
    pub const FROM_LARGEST: [Scale; 2] = [Scale::Large, Scale::Small];

    fn square_width(self) -> u16 {
        if self == Scale::Small { 3 } else { 5 }
    }

    fn rows(self) -> u16 {
        if self == Scale::Small { 8 } else { 17 }
    }

    pub fn pane(self) -> Size {
        Size::new(8 * self.square_width() + MARGIN + 3, self.rows() + 3)
    }
}

/// Why a square stands out, from the least to the most pressing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Light {
    Unlit,
    LastMove,
    Checked,
    PartlyNamed,
    Named,
}

impl Light {
    /// On a dark square, and on a light one. Both kinds of piece can be read on all of them.
    fn inks(self) -> [Ink; 2] {
        match self {
            Light::Unlit => [(0x66759B, 60), (0x94A2C2, 103)],
            Light::LastMove => [(0xAD8B2F, 136), (0xC6A545, 178)],
            Light::Checked => [(0xCF4F66, 167); 2],
            Light::PartlyNamed => [(0x4B8F88, 66), (0x6CB0A6, 73)],
            Light::Named => [(0x1FA86C, 35); 2],
        }
    }
}

struct Diagram {
    position: Position,
    last_move: Option<[Square; 2]>,
    named: Vec<(Square, Naming)>,
    is_rotated: bool,
}

impl Diagram {
    fn after(game: &Game, plies: usize) -> Diagram {
        let last_move = plies.checked_sub(1).and_then(|ply| game.plies().get(ply)?.squares());
        Diagram { position: game.position_after(plies), last_move, named: Vec::new(), is_rotated: false }
    }

    /// The square in a column and a row of the picture.
    fn square(&self, column: usize, row: usize) -> Option<Square> {
        let [file, rank] = if self.is_rotated { [7 - column, row] } else { [column, 7_usize.checked_sub(row)?] };
        Square::new(file, rank)
    }

    fn light(&self, square: Square) -> Light {
        if self.named.contains(&(square, Naming::Whole)) {
            Light::Named
        } else if self.named.contains(&(square, Naming::Partial)) {
            Light::PartlyNamed
        } else if self.position.checked_king() == Some(square) {
            Light::Checked
        } else if self.last_move.is_some_and(|squares| squares.contains(&square)) {
            Light::LastMove
        } else {
            Light::Unlit
        }
    }

    fn ink(&self, square: Square) -> Ink {
        self.light(square).inks()[usize::from(!is_dark(square))]
    }

    /// The middle three columns of a square, and their style.
    fn face(&self, square: Square, theme: Theme) -> (String, Style) {
        let piece = self.position.piece_on(square);
        if !theme.is_mono() {
            let ink = if piece.is_some_and(|(side, _)| side == Side::White) { WHITE } else { BLACK };
            return (
                format!(" {} ", piece.map_or(' ', |(_, piece)| figure(piece))),
                theme.style(ink, self.ink(square)),
            );
        }
        // Without colour a figure's side depends on the terminal's background, so letters say it, as in FEN.
        let (letter, style) = match piece {
            Some((Side::White, piece)) => (piece.letter(), theme.strong),
            Some((Side::Black, piece)) => (piece.letter().to_ascii_lowercase(), theme.text),
            None => (if is_dark(square) { ':' } else { '·' }, theme.text),
        };
        match self.light(square) {
            Light::Unlit => (format!(" {letter} "), style),
            Light::LastMove => (format!("[{letter}]"), style),
            Light::Checked => (format!("+{letter}+"), style),
            Light::PartlyNamed => (format!(" {letter} "), style.reversed()),
            Light::Named => (format!("›{letter}‹"), style.reversed()),
        }
    }

    /// The edge of the squares above `row` and in it.
    fn edge(&self, column: usize, row: usize, theme: Theme) -> (&'static str, Style) {
        let above = row.checked_sub(1).and_then(|above| self.square(column, above));
        let on_paper = |square| Style { bg: theme.text.bg, ..theme.style(self.ink(square), BLACK) };
        match (above, self.square(column, row)) {
            _ if theme.is_mono() => (" ", theme.text),
            (Some(above), Some(below)) => ("▄", theme.style(self.ink(below), self.ink(above))),
            (Some(above), None) => ("▀", on_paper(above)),
            (None, Some(below)) => ("▄", on_paper(below)),
            (None, None) => (" ", theme.text),
        }
    }
}

fn is_dark(square: Square) -> bool {
    (square.file() + square.rank()).is_multiple_of(2)
}

fn figure(piece: Piece) -> char {
    match piece {
        Piece::Pawn => '♟',
        Piece::Knight => '♞',
        Piece::Bishop => '♝',
        Piece::Rook => '♜',
        Piece::Queen => '♛',
        Piece::King => '♚',
    }
}

pub fn draw(screen: &ChessScreen, analysis: &Analysis, canvas: &mut Canvas<'_>, area: Rect, scale: Scale) {
    let game = &analysis.entry.game;
    let theme = canvas.theme;
    let next = screen.next().zip(screen.selected_row());
    // Within a move, what may come next is about the position before it.
    let step = screen.step.saturating_sub(next.as_ref().is_some_and(|(next, _)| !next.may_end).into());
    let named = match next.and_then(|(next, row)| Some((next, row.continuations()?))) {
        Some((next, continuations)) => continuations.squares(&next, game.move_number(step).side),
        None => screen.seen().zip(screen.token).map(|(seen, token)| seen.squares_named(token)).unwrap_or_default(),
    };
    let diagram = Diagram { named, is_rotated: screen.is_rotated, ..Diagram::after(game, step) };
    canvas.pane(area, "Board", &analysis.entry.title(), false);
    canvas.target(area, super::moves::ZONE, usize::MAX);
    match screen.step.checked_sub(game.plies().len()) {
        Some(1..) => canvas.pane_footnote(area, "not played", theme.bad),
        Some(0) if game.result() != "*" && analysis.entry.stop.is_none() => {
            canvas.pane_footnote(area, game.result(), theme.strong)
        }
        _ => canvas.pane_footnote(area, &format!("{} to move", diagram.position.to_move()), theme.quiet),
    }
    draw_scene(&diagram, canvas, area, scale);
}

/// Draws the end of a game within a pane.
pub fn draw_end(game: &Game, canvas: &mut Canvas<'_>, area: Rect) {
    draw_scene(&Diagram::after(game, game.plies().len()), canvas, area, Scale::Small);
}

fn draw_scene(diagram: &Diagram, canvas: &mut Canvas<'_>, area: Rect, scale: Scale) {
    let theme = canvas.theme;
    let inner = area.inner(Margin::new(1, 1));
    let width = scale.square_width();
    for line in 0..usize::from(scale.rows()) {
        let (row, is_edge) = if scale == Scale::Small { (line, false) } else { (line / 2, line % 2 == 0) };
        let mut pen = canvas.pen(row_of(inner, line));
        let label = diagram
            .square(0, row)
            .filter(|_| !is_edge)
            .map_or_else(String::new, |square| format!(" {}", square.rank() + 1));
        pen.column(&label, MARGIN, theme.quiet);
        for column in 0..8 {
            if let Some(square) = diagram.square(column, row).filter(|_| !is_edge) {
                let (face, style) = diagram.face(square, theme);
                pen.text(&format!("{face:^0$}", width.into()), style);
            } else {
                let (symbol, style) = diagram.edge(column, row, theme);
                pen.repeat(symbol, width, style);
            }
        }
    }
    let mut pen = canvas.pen(row_of(inner, scale.rows().into()));
    pen.skip(MARGIN);
    for square in (0..8).filter_map(|column| diagram.square(column, 0)) {
        pen.text(&format!("{:^1$.1}", square.to_string(), width.into()), theme.quiet);
    }
}
