//! The Forest: a merge tree over each token of one line, grown as far as the walk has come.

mod paint;
mod shape;

use super::WalkScreen;
use super::tokens;
use super::tokens::SENTENCE_ROWS;
use crate::tui::widgets::walk_chips::BLOCK_LEN;
use crate::tui::{
    canvas::{Canvas, below, inside},
    session::Session,
};
use mergewalk::{
    Stepper,
    model::{Role, Span},
    text::grouped,
};
use paint::Painter;
use ratatui::layout::Rect;
use shape::{Band, GUTTER, Planted, Shape};
use std::ops::Range;

/// Trees over more bytes than this would take too long to draw.
const MAX_DRAWN_LEN: usize = 4 * BLOCK_LEN;
/// The columns between two trees, and between two pieces.
const GAPS: [usize; 2] = [shape::GAP, 3];

/// The part of the model's text that the Forest shows for `span`: its line, or a block of a long one.
pub fn line_around(walk: &Stepper, span: &Span, session: &Session) -> Range<usize> {
    let role = walk.piece_of(span).role;
    let text = walk.text();
    let at = span.at.start;
    let block = at / BLOCK_LEN * BLOCK_LEN..text.len().min((at / BLOCK_LEN + 1) * BLOCK_LEN);
    // A normalizer may have dropped the newlines, so they are looked for in the original.
    let source = session.document(role).map_or(&[][..], |document| document.text().as_bytes());
    let (before, after) = source.split_at(span.source.start.min(source.len()));
    let reach = 8 * BLOCK_LEN;
    let start = before.iter().rev().take(reach).position(|&byte| byte == b'\n').map(|back| before.len() - back);
    let end = after.iter().take(reach).position(|&byte| byte == b'\n').map(|ahead| before.len() + ahead + 1);
    let [start, end] = [start, end].map(|source| source.map(|source| walk.offset_of(role, source)));
    let line = start.unwrap_or(0).min(at)..end.unwrap_or(text.len()).max(at + 1).min(text.len());
    let shown = if line.len() <= BLOCK_LEN { line } else { line.start.max(block.start)..line.end.min(block.end) };
    walk.whole_trees(shown)
}

pub struct Forest<'a> {
    screen: &'a WalkScreen,
    walk: &'a Stepper,
    followed: Span,
    line: Range<usize>,
    /// None if the line is too long to draw.
    bands: Vec<Band>,
}

impl<'a> Forest<'a> {
    pub fn of(screen: &'a WalkScreen, session: &Session, pane_width: u16) -> Option<Self> {
        let walk = screen.walk()?;
        let followed = screen.followed_span()?;
        let line = line_around(walk, &followed, session);
        let width = usize::from(pane_width.saturating_sub(4 + GUTTER));
        let mut bands = Vec::<Band>::new();
        let mut end = 0;
        for tree in if line.len() <= MAX_DRAWN_LEN { walk.forest(line.clone()) } else { Vec::new() } {
            let shape = Shape::of(walk, &tree);
            let starts_piece = walk.piece_at(tree.at.start).at.start == tree.at.start;
            let x = end + GAPS[usize::from(starts_piece)];
            match bands.last_mut().filter(|_| x + shape.width <= width) {
                Some(band) => {
                    end = x + shape.width;
                    band.0.push(Planted { tree, shape, x, starts_piece });
                }
                None => {
                    end = shape.width;
                    bands.push(Band(vec![Planted { tree, shape, x: 0, starts_piece: false }]));
                }
            }
        }
        Some(Forest { screen, walk, followed, line, bands })
    }

    /// Two rows for each level leave one for the rank of each merge. Whole trees, and the whole line, come first.
    fn rows_per_level(&self, rows: u16) -> u16 {
        let [flat, ranked] = [1, 2].map(|rows_per_level| self.pages_at(rows, rows_per_level).len());
        if self.bands.iter().all(|band| band.height(2) <= rows) && (ranked == 1 || flat > 1) { 2 } else { 1 }
    }

    fn pages(&self, rows: u16) -> Vec<(Range<usize>, u16)> {
        self.pages_at(rows, self.rows_per_level(rows))
    }

    /// The bands as pages of at most `rows` rows, each with its height.
    fn pages_at(&self, rows: u16, rows_per_level: u16) -> Vec<(Range<usize>, u16)> {
        let mut pages = Vec::<(Range<usize>, u16)>::new();
        for (index, height) in self.bands.iter().map(|band| band.height(rows_per_level)).enumerate() {
            match pages.last_mut().filter(|(_, used)| used + 1 + height <= rows) {
                Some((bands, used)) => (bands.end, *used) = (index + 1, *used + 1 + height),
                None => pages.push((index..index + 1, height)),
            }
        }
        pages
    }

    /// The height of a pane that cuts no tree, if there is one up to `most`.
    pub fn height_within(&self, most: u16, has_sentence: bool) -> Option<u16> {
        let around = 2 + if has_sentence { SENTENCE_ROWS } else { 0 };
        let tallest = self.pages(most.saturating_sub(around)).into_iter().map(|(_, height)| height).max()?;
        // A pane that comes and goes with the line would shake the others.
        let is_one_of_many = has_sentence && self.line.len() < self.walk.text().len();
        Some(around + tallest).filter(|&height| height <= most).map(|height| if is_one_of_many { most } else { height })
    }

    /// Whether the text is one line, and all of it shows in a pane of this height.
    pub fn is_whole_within(&self, height: u16) -> bool {
        self.line.len() == self.walk.text().len() && self.pages(height.saturating_sub(2 + SENTENCE_ROWS)).len() == 1
    }

    /// Draws it in the place of the Tokens pane.
    pub fn draw_as_main(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        tokens::draw_title(self.screen, self.walk, canvas, area, "Forest");
        let inner = inside(area);
        let trees = Rect { height: inner.height.saturating_sub(SENTENCE_ROWS), ..inner };
        let has_more = self.draw_trees(canvas, area, trees, session);
        tokens::draw_notes(self.screen, canvas, area, self.line_name(session).as_deref(), has_more);
        tokens::draw_sentence(canvas, below(inner, trees.height), self.walk, session);
    }

    pub fn draw_beside_tokens(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        let inner = canvas.pane(area, "Forest", "the merges that build each token", false);
        self.draw_trees(canvas, area, inner, session);
    }

    fn line_name(&self, session: &Session) -> Option<String> {
        let is_part = self.line.len() < self.walk.text().len() && self.walk.piece_of(&self.followed).role == Role::Text;
        let before = session.text().as_bytes().get(..self.followed.source.start).filter(|_| is_part)?;
        Some(format!("line {}", grouped(1 + memchr::memchr_iter(b'\n', before).count())))
    }

    /// Draws the page with the followed span, and returns whether there is more before and after it.
    fn draw_trees(&self, canvas: &mut Canvas<'_>, pane: Rect, mut area: Rect, session: &Session) -> [bool; 2] {
        canvas.target(pane, tokens::ZONE, usize::MAX);
        let holds_focus = |band: &Band| band.0.iter().any(|planted| planted.tree.at.end > self.followed.at.start);
        let focus = self.bands.iter().position(holds_focus).unwrap_or(0);
        let rows_per_level = self.rows_per_level(area.height);
        let Some((page, _)) = self.pages(area.height).into_iter().find(|(bands, _)| bands.contains(&focus)) else {
            let message =
                format!("A token here has too many parts to draw: the limit is {} bytes.", grouped(MAX_DRAWN_LEN));
            canvas.paragraph(area, &message, canvas.theme.quiet);
            return [false; 2];
        };
        let trees = || self.bands[page.clone()].iter().flat_map(|band| &band.0).map(|planted| &planted.tree.at);
        let shown = trees().next().zip(trees().next_back()).map(|(first, last)| (first.start, last.end));
        self.screen.forest_page.set(shown.unwrap_or_default());
        for band in &self.bands[page.clone()] {
            let height = band.height(rows_per_level).min(area.height);
            Painter::new(
                self.screen,
                self.walk,
                self.followed.at.start,
                canvas,
                Rect { height, ..area },
                rows_per_level,
            )
            .band(band, session);
            area = below(area, height + 1);
        }
        [page.start > 0 || self.line.start > 0, page.end < self.bands.len() || self.line.end < self.walk.text().len()]
    }
}
