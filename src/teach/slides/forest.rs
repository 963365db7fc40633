//! A whole walk as trees, from the starting symbols up to the final tokens.

use crate::{
    Stepper,
    model::{Span, Step},
    text::visible_within,
    vocab::TokenId,
};

const MAX_LABEL_COLUMNS: usize = 40;

/// A starting symbol, or what one step made of its parts.
pub(super) struct Tree {
    /// Visible text and id. A fallback makes several tokens at once, and a drop makes none.
    pub tokens: Vec<(String, Option<TokenId>)>,
    /// The step's number, and its rank or kind.
    pub step: Option<(usize, String)>,
    pub parts: Vec<Tree>,
    /// The longest way down to a starting symbol.
    pub height: usize,
    /// The span that it stands for, or the first of them.
    pub span: Span,
}

/// The trees from left to right.
pub(super) fn grow(mut walk: Stepper) -> Vec<Tree> {
    walk.seek(0);
    let token = |walk: &Stepper, span: &Span| (visible_within(walk.label(span), MAX_LABEL_COLUMNS), span.id);
    let leaf = |span: Span| Tree { tokens: vec![token(&walk, &span)], step: None, parts: Vec::new(), height: 0, span };
    let mut trees: Vec<_> = walk.spans().map(leaf).collect();
    while let Some(step) = walk.merge() {
        let Some(taken) = taken_by(&step, &trees) else { continue };
        let parts: Vec<_> = trees.drain(taken.clone()).collect();
        let reason = step.rank.map_or_else(|| step.kind.name().replace('-', " "), |rank| format!("rank {rank}"));
        let tree = Tree {
            tokens: step.made.iter().map(|span| token(&walk, span)).collect(),
            step: Some((walk.position(), reason)),
            height: parts.iter().map(|part| part.height + 1).max().unwrap_or(0),
            span: step.made.first().unwrap_or(&parts[0].span).clone(),
            parts,
        };
        trees.insert(taken.start, tree);
    }
    trees
}

/// The trees that a step joins or replaces.
fn taken_by(step: &Step, trees: &[Tree]) -> Option<std::ops::Range<usize>> {
    if let Some([left, right]) = &step.joined {
        let first = trees.windows(2).position(|two| two[0].span == *left && two[1].span == *right)?;
        return Some(first..first + 2);
    }
    let is_within = |tree: &Tree| !tree.span.at.is_empty() && step.at.contains(&tree.span.at.start);
    Some(trees.iter().position(is_within)?..trees.iter().rposition(is_within)? + 1)
}
