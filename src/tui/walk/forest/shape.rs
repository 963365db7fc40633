//! Where the parts of a tree stand. It is laid out fully grown, so that nothing moves as it grows.

use crate::tui::canvas::width_of;
use mergewalk::{Stepper, model::StepTree, text::visible_within};

/// A longer label would spread its tree too far.
const MAX_LABEL_COLUMNS: usize = 16;
pub const GAP: usize = 1;

pub struct Shape {
    pub label: String,
    pub width: usize,
    /// The column of its stem.
    pub centre: usize,
    /// Each with the column at which it starts.
    pub parts: Vec<(usize, Shape)>,
}

impl Shape {
    pub fn of(walk: &Stepper, tree: &StepTree) -> Shape {
        let labels = tree.spans.iter().take(4).map(|span| visible_within(walk.label(span), MAX_LABEL_COLUMNS));
        let label = if tree.spans.is_empty() { "dropped".to_owned() } else { labels.collect::<Vec<_>>().join(" ") };
        let label = label + if tree.spans.len() > 4 { " …" } else { "" };
        let label_width = usize::from(width_of(&label));
        let Some(growth) = tree.growth else {
            let id_width = tree.spans.first().and_then(|span| span.id).map_or(0, |id| id.to_string().len());
            let width = (label_width + 2).max(id_width);
            return Shape { label, width, centre: (width - 1) / 2, parts: Vec::new() };
        };

        let mut end = 0;
        let place = |part| {
            let start = end;
            let shape = Shape::of(walk, part);
            end = start + shape.width + GAP;
            (start, shape)
        };
        let mut parts: Vec<_> = tree.parts.iter().map(place).collect();
        let caption_width = growth.reason().len();
        match &mut parts[..] {
            // The label stands between the outer stems, and the caption over it.
            [(_, first), .., (last_start, last)] => {
                let least = (label_width + 3).max(caption_width - 3);
                *last_start = (*last_start + last.centre).max(first.centre + least) - last.centre;
            }
            [(start, only)] => *start = (label_width.max(caption_width) / 2).saturating_sub(only.centre),
            [] => {}
        }
        let stem = |part: Option<&(usize, Shape)>| part.map_or(0, |(start, shape)| start + shape.centre);
        let centre = (stem(parts.first()) + stem(parts.last())) / 2;
        let width = parts.last().map_or(0, |(start, last)| start + last.width);
        let width = if parts.len() > 1 { width } else { width.max(centre + label_width.max(caption_width) / 2 + 1) };
        Shape { label, width, centre, parts }
    }
}

/// For the word `id` before each band.
pub(super) const GUTTER: u16 = 3;

/// The leaves and their ids.
pub(super) const FLOOR_ROWS: u16 = 2;

/// A tree with the column at which it starts in its band.
pub(super) struct Planted {
    pub(super) tree: StepTree,
    pub(super) shape: Shape,
    pub(super) x: usize,
    pub(super) starts_piece: bool,
}

/// Trees that stand side by side.
pub(super) struct Band(pub Vec<Planted>);

impl Band {
    pub(super) fn height(&self, rows_per_level: u16) -> u16 {
        let levels = self.0.iter().map(|planted| planted.tree.height).max().unwrap_or(0).min(1000) as u16;
        levels * rows_per_level + FLOOR_ROWS
    }
}
