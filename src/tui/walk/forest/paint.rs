//! Draws one band of trees. Columns count from the band's start, and rows up from its ids.

use super::shape::{Band, FLOOR_ROWS, GUTTER, Planted, Shape};
use crate::tui::widgets::walk_chips::tint_of;
use crate::tui::{
    canvas::{Canvas, row_of, width_of},
    session::Session,
    walk::{WalkScreen, tokens},
};
use mergewalk::{Stepper, model::StepTree};
use ratatui::{layout::Rect, style::Style};

const ID_ROW: usize = 0;
const LEAF_ROW: usize = 1;

pub struct Painter<'p, 'c> {
    screen: &'p WalkScreen,
    walk: &'p Stepper,
    /// The offset in the walk's text that is kept in view.
    focus: usize,
    canvas: &'p mut Canvas<'c>,
    area: Rect,
    rows_per_level: usize,
    /// The first column in view, for a tree that is wider than the pane.
    scroll: usize,
    /// The style of the final token whose tree is being drawn.
    tint: Style,
}

impl<'p, 'c> Painter<'p, 'c> {
    pub fn new(
        screen: &'p WalkScreen,
        walk: &'p Stepper,
        focus: usize,
        canvas: &'p mut Canvas<'c>,
        area: Rect,
        rows_per_level: u16,
    ) -> Self {
        let tint = canvas.theme.neutral;
        Painter { screen, walk, focus, canvas, area, rows_per_level: rows_per_level.into(), scroll: 0, tint }
    }

    pub fn band(mut self, band: &Band, session: &Session) {
        let theme = self.canvas.theme;
        let walk = self.walk;
        if self.area.height >= FLOOR_ROWS {
            self.canvas.pen(row_of(self.area, usize::from(self.area.height) - 1)).text("id", theme.quiet);
        }
        let width = usize::from(self.area.width.saturating_sub(GUTTER));
        for Planted { tree, shape, x, starts_piece } in &band.0 {
            self.scroll = column_of(self.focus, tree, shape).saturating_sub(width / 2);
            self.scroll = self.scroll.min(shape.width.saturating_sub(width));
            let tint = tree.spans.first().and_then(|span| tint_of(walk, span, session));
            self.tint = tint.filter(|_| !self.screen.conceals_next).map_or(theme.neutral, |index| theme.chip(index));
            if *starts_piece {
                for row in [ID_ROW, LEAF_ROW] {
                    self.write(x - 2, row, "┊", theme.quiet);
                }
            }
            self.tree(tree, shape, *x);
        }
    }

    /// The cells of a row from `x` on, unless they are out of view.
    fn place(&self, x: usize, row: usize) -> Option<Rect> {
        let line = row_of(self.area, usize::from(self.area.height).checked_sub(row + 1)?);
        let indent = u16::try_from(x.checked_sub(self.scroll)?).ok()?.checked_add(GUTTER)?;
        Some(Rect { width: line.width.checked_sub(indent)?, x: line.x + indent, ..line })
    }

    fn write(&mut self, x: usize, row: usize, text: &str, style: Style) {
        if let Some(place) = self.place(x, row) {
            self.canvas.pen(place).text(text, style);
        }
    }

    fn write_centred(&mut self, centre: usize, row: usize, text: &str, style: Style) {
        self.write(centre.saturating_sub(usize::from(width_of(text)).saturating_sub(1) / 2), row, text, style);
    }

    fn repeat(&mut self, columns: std::ops::Range<usize>, row: usize, symbol: &str, style: Style) {
        let start = columns.start.max(self.scroll);
        if let Some(place) = self.place(start, row) {
            self.canvas.pen(place).repeat(
                symbol,
                columns.end.saturating_sub(start).min(place.width.into()) as u16,
                style,
            );
        }
    }

    /// The row of a tree's label.
    fn row_of(&self, tree: &StepTree) -> usize {
        (LEAF_ROW + tree.height * self.rows_per_level + 1 - self.rows_per_level).max(LEAF_ROW)
    }

    /// Draws what has grown of a tree, and dashed what grows next.
    fn tree(&mut self, tree: &StepTree, shape: &Shape, x: usize) {
        let theme = self.canvas.theme;
        let position = self.walk.position();
        let step = tree.growth.map_or(0, |growth| growth.step);
        if step <= position {
            return self.token(tree, shape, x);
        }
        for (part, (start, part_shape)) in tree.parts.iter().zip(&shape.parts) {
            self.tree(part, part_shape, x + start);
        }
        if step == position + 1 && !self.screen.conceals_next {
            self.fork(tree, shape, x, ["╌", "╎"], [theme.next, theme.next.bold(), theme.next]);
        }
    }

    /// A token as it stands now: one bar under its leaves, its id, and its tree.
    fn token(&mut self, tree: &StepTree, shape: &Shape, x: usize) {
        let theme = self.canvas.theme;
        let Painter { screen, walk, .. } = *self;
        let is_new = tree.growth.is_some_and(|growth| growth.step == walk.position());
        let style = match screen.selection.filter(|at| tree.at.contains(at)) {
            Some(_) => theme.selected,
            None if is_new => theme.filled(theme.good),
            None if tree.spans.iter().all(|span| span.id.is_none()) => theme.neutral,
            None => self.tint,
        };
        self.repeat(x..x + shape.width, LEAF_ROW, " ", style);
        let ids: Vec<_> = tree.spans.iter().take(4).filter_map(|span| Some(span.id?.to_string())).collect();
        if ids.join(" ").len() <= shape.width {
            let centre = (x + (shape.width - 1) / 2).min(self.scroll.max(x) + usize::from(self.area.width) / 2);
            self.write_centred(centre, ID_ROW, &ids.join(" "), if is_new { theme.good } else { theme.quiet });
        }
        self.branches(tree, shape, x, style);
        if let Some(place) = self.place(x.max(self.scroll), LEAF_ROW) {
            let width =
                place.width.min((x + shape.width).saturating_sub(x.max(self.scroll)).min(u16::MAX.into()) as u16);
            self.canvas.target(Rect { x: place.x, width, ..self.area }, tokens::ZONE, tree.at.start);
        }
    }

    fn branches(&mut self, tree: &StepTree, shape: &Shape, x: usize, bar: Style) {
        let theme = self.canvas.theme;
        let Some(growth) = tree.growth else {
            return self.write_centred(x + shape.centre, LEAF_ROW, &shape.label, bar);
        };
        for (part, (start, part_shape)) in tree.parts.iter().zip(&shape.parts) {
            self.branches(part, part_shape, x + start, bar);
        }
        let is_new = growth.step == self.walk.position();
        let styles =
            if is_new { [theme.good, theme.good.bold(), theme.good] } else { [theme.quiet, theme.strong, theme.quiet] };
        self.fork(tree, shape, x, ["─", "│"], styles);
    }

    /// The lines that join a tree's parts, with its label in them and its rank above.
    fn fork(
        &mut self,
        tree: &StepTree,
        shape: &Shape,
        x: usize,
        [flat, upright]: [&str; 2],
        [line, label, caption]: [Style; 3],
    ) {
        let row = self.row_of(tree);
        let stems = shape.parts.iter().map(|(start, part)| x + start + part.centre);
        for (part, stem) in tree.parts.iter().zip(stems.clone()) {
            let part_top = self.row_of(part) + if part.growth.is_some() { self.rows_per_level } else { 1 };
            (part_top..row.min(self.area.height.into())).for_each(|row| self.write(stem, row, upright, line));
        }
        if let (Some(first), Some(last)) = (stems.clone().next(), stems.clone().skip(1).last()) {
            self.repeat(first..last, row, flat, line);
            stems.for_each(|stem| self.write(stem, row, "┬", line));
            self.write(first, row, "╭", line);
            self.write(last, row, "╮", line);
        }
        self.write_centred(x + shape.centre, row, &shape.label, label);
        if let Some(growth) = tree.growth.filter(|_| self.rows_per_level > 1) {
            self.write_centred(x + shape.centre, row + 1, &growth.reason(), caption);
        }
    }
}

/// The column, within its tree, of the leaf at `offset`.
fn column_of(offset: usize, tree: &StepTree, shape: &Shape) -> usize {
    let holder = tree.parts.iter().zip(&shape.parts).find(|(part, _)| part.at.contains(&offset));
    holder.map_or(0, |(part, (start, part_shape))| start + column_of(offset, part, part_shape))
}
