//! The trees of a walk, with their labels as visible text.

use crate::{Stepper, model::StepTree, text::visible_within, vocab::TokenId};
use serde::Serialize;

const MAX_LABEL_COLUMNS: usize = 40;

/// A starting symbol, or what one step made of its parts.
#[derive(Serialize)]
pub(super) struct Tree {
    /// Visible text and id. A fallback makes several tokens at once, and a drop makes none.
    pub tokens: Vec<(String, Option<TokenId>)>,
    /// The step's number, and its rank or kind.
    pub step: Option<(usize, String)>,
    pub parts: Vec<Tree>,
    /// The longest way down to a starting symbol.
    pub height: usize,
    /// Whether a piece starts with it, other than the first.
    pub starts_piece: bool,
    pub ends_line: bool,
}

/// The trees from left to right.
pub(super) fn grow(walk: &Stepper) -> Vec<Tree> {
    let starts_piece = |at: usize| at > 0 && walk.piece_at(at).at.start == at;
    let root = |tree: &StepTree| Tree { starts_piece: starts_piece(tree.at.start), ..labelled(walk, tree) };
    walk.forest(0..usize::MAX).iter().map(root).collect()
}

fn labelled(walk: &Stepper, tree: &StepTree) -> Tree {
    Tree {
        tokens: tree.spans.iter().map(|span| (visible_within(walk.label(span), MAX_LABEL_COLUMNS), span.id)).collect(),
        step: tree.growth.map(|growth| (growth.step, growth.reason())),
        parts: tree.parts.iter().map(|part| labelled(walk, part)).collect(),
        height: tree.height,
        starts_piece: false,
        ends_line: walk.text()[tree.at.clone()].contains(&b'\n'),
    }
}
