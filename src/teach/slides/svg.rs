//! The merge trees of a walk, drawn over its text.

use super::forest::{self, Tree};
use crate::{Stepper, text::grouped};
use unicode_width::UnicodeWidthStr;

/// The most bytes of text that [`svg`] and `page` draw.
pub const MAX_DRAWN_LEN: usize = 4096;

/// The text is longer than [`MAX_DRAWN_LEN`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the text is longer than the limit of {} bytes for a picture; draw a part of it", grouped(MAX_DRAWN_LEN))]
pub struct TooLongToDraw;

// Lengths are in pixels, and even so that halves are whole. Columns are a little wider than any
// common monospace font makes them, because the viewer chooses the font.
const COLUMN: usize = 10;
const CAPTION_COLUMN: usize = 6;
const CHIP_HEIGHT: usize = 26;
const CHIP_PADDING: usize = 16;
const CAPTION_HEIGHT: usize = 16;
const LEVEL: usize = 62;
const GAP: usize = 6;
const TREE_GAP: usize = 18;
const ID_HEIGHT: usize = 30;
const MARGIN: usize = 24;
/// Trees wrap to a new row beyond this.
const ROW_WIDTH: usize = 1200;

const INK: &str = "#1f2430";
const QUIET: &str = "#5c6370";
/// The strong and the pale shade of each final token, in turn.
const TINTS: [[&str; 2]; 5] = [
    ["#2563c9", "#e3edfd"],
    ["#b45309", "#fdeed6"],
    ["#15803d", "#def5e5"],
    ["#9333b8", "#f4e5fb"],
    ["#be2d4f", "#fde4ea"],
];

/// A standalone SVG document with a tree for each final token. Its text is selectable.
pub fn svg(walk: Stepper) -> Result<String, TooLongToDraw> {
    if walk.text().len() > MAX_DRAWN_LEN {
        return Err(TooLongToDraw);
    }
    let trees = forest::grow(&walk);
    let mut canvas = Canvas::default();
    let mut tints = TINTS.into_iter().cycle();
    let mut right = MARGIN;
    let mut bottom = 0;
    for row in rows(&trees) {
        let levels = row.iter().map(|tree| tree.height).max().unwrap_or(0);
        let mut left = MARGIN;
        let floor = bottom + MARGIN + CAPTION_HEIGHT + levels * LEVEL;
        for (index, (tree, tint)) in row.iter().zip(&mut tints).enumerate() {
            if index > 0 && tree.starts_piece {
                canvas.piece_edge(left - TREE_GAP / 2, floor);
            }
            canvas.token(tree, left, floor, tint);
            right = right.max(left + root_width(tree));
            left += root_width(tree) + TREE_GAP;
        }
        bottom = floor + CHIP_HEIGHT + ID_HEIGHT;
    }
    Ok(canvas.document(right + MARGIN, bottom + MARGIN))
}

fn rows(mut trees: &[Tree]) -> impl Iterator<Item = &[Tree]> {
    std::iter::from_fn(move || {
        let ends = trees.iter().scan(0, |end, tree| {
            *end += root_width(tree) + TREE_GAP;
            Some(*end)
        });
        trees.split_off(..ends.take_while(|&end| end <= ROW_WIDTH).count().max(1))
    })
}

fn chip_width(label: &str) -> usize {
    label.width() * COLUMN + CHIP_PADDING
}

fn side_by_side(widths: impl Iterator<Item = usize>) -> usize {
    widths.map(|width| width + GAP).sum::<usize>().saturating_sub(GAP)
}

fn chips_width(tree: &Tree) -> usize {
    side_by_side(tree.tokens.iter().map(|(label, _)| chip_width(label)))
}

fn caption(tree: &Tree) -> String {
    tree.step.as_ref().map_or_else(String::new, |(number, reason)| format!("{number}: {reason}"))
}

fn own_width(tree: &Tree) -> usize {
    chips_width(tree).max(caption(tree).len() * CAPTION_COLUMN + GAP)
}

fn width(tree: &Tree) -> usize {
    side_by_side(tree.parts.iter().map(width)).max(own_width(tree))
}

fn ids(tree: &Tree) -> String {
    tree.tokens.iter().filter_map(|(_, id)| id.map(|id| id.to_string())).collect::<Vec<_>>().join(" ")
}

fn root_width(tree: &Tree) -> usize {
    width(tree).max(ids(tree).len() * (COLUMN - 2))
}

/// Visible text has no control characters, which leaves only markup to escape.
pub(super) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Branches are kept apart from the rest, so that they pass behind it.
#[derive(Default)]
struct Canvas {
    branches: String,
    shapes: String,
}

impl Canvas {
    /// A final token: its tree, and its ids under the text that it covers.
    fn token(&mut self, tree: &Tree, left: usize, floor: usize, [strong, pale]: [&str; 2]) {
        let full = root_width(tree);
        let y = floor + CHIP_HEIGHT + GAP;
        self.tree(tree, left + (full - width(tree)) / 2, floor, [strong, pale], true);
        self.shapes += &format!("<rect x=\"{left}\" y=\"{y}\" width=\"{full}\" height=\"3\" fill=\"{strong}\"/>\n");
        self.text(&ids(tree), left + full / 2, y + 20, 13, strong);
    }

    /// Returns the middle of the top of what it drew.
    fn tree(&mut self, tree: &Tree, left: usize, floor: usize, tint: [&str; 2], is_root: bool) -> (usize, usize) {
        let [strong, pale] = tint;
        let full = width(tree);
        let own = own_width(tree);
        let mut next = left + (full - side_by_side(tree.parts.iter().map(width))) / 2;
        let mut tops = Vec::new();
        for part in &tree.parts {
            tops.push(self.tree(part, next, floor, tint, false));
            next += width(part) + GAP;
        }
        let between = tops.first().zip(tops.last()).map_or(left, |(first, last)| (first.0 + last.0) / 2);
        let middle = between.clamp(left + own / 2, left + full - own / 2);
        let y = floor - tree.height * LEVEL;
        for (x, top) in tops {
            let from = y + CHIP_HEIGHT;
            let fork = y + CHIP_HEIGHT + 10;
            self.branches += &format!("<path d=\"M{middle} {from}V{fork}H{x}V{top}\" stroke=\"{strong}\"/>\n");
        }

        let (fill, ink) = if is_root { (strong, "#ffffff") } else { (pale, INK) };
        let mut x = middle - chips_width(tree) / 2;
        for (label, _) in &tree.tokens {
            let width = chip_width(label);
            self.shapes += &format!(
                "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{CHIP_HEIGHT}\" rx=\"6\" fill=\"{fill}\"/>\n"
            );
            self.text(label, x + width / 2, y + 18, 16, ink);
            x += width + GAP;
        }
        if tree.step.is_none() {
            return (middle, y);
        }
        self.text(&caption(tree), middle, y - 4, 10, QUIET);
        (middle, y - CAPTION_HEIGHT)
    }

    /// Marks a place that no merge may cross.
    fn piece_edge(&mut self, x: usize, floor: usize) {
        let top = floor - GAP;
        let len = CHIP_HEIGHT + ID_HEIGHT + GAP;
        self.branches += &format!("<path d=\"M{x} {top}v{len}\" stroke=\"{QUIET}\" stroke-dasharray=\"2 4\"/>\n");
    }

    fn text(&mut self, text: &str, x: usize, y: usize, size: usize, fill: &str) {
        let text = escape(text);
        self.shapes += &format!("<text x=\"{x}\" y=\"{y}\" font-size=\"{size}\" fill=\"{fill}\">{text}</text>\n");
    }

    fn document(self, width: usize, height: usize) -> String {
        let Canvas { branches, shapes } = self;
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">
<title>Merge trees</title>
<rect width="{width}" height="{height}" fill="#ffffff"/>
<g fill="none" stroke-width="1.5" stroke-linejoin="round">
{branches}</g>
<g font-family="'DejaVu Sans Mono', Menlo, Consolas, monospace" text-anchor="middle">
{shapes}</g>
</svg>
"##
        )
    }
}
