//! How far the search through one word's lattice has come.

use crate::tui::{job::Tracker, walk::walker::Walker};
use mergewalk::{
    Stepper,
    model::{Edge, Lattice, Role},
};
use std::ops::Range;

/// The lattice of a longer word is shown in parts.
const MAX_WORD_LEN: usize = 64;

#[derive(Default)]
pub struct LatticeView {
    pub step: usize,
    /// The generation of the walk, and the word.
    shown: Tracker<(u64, Range<usize>)>,
    pub(super) search: Option<Search>,
}

pub(super) struct Search {
    pub lattice: Lattice,
    /// The offsets at which an edge starts or ends. Each but the first takes a step.
    pub positions: Vec<usize>,
    /// The best path from its last edge back. Each edge takes a step.
    pub way_back: Vec<Edge>,
}

impl Search {
    fn of(walk: &Stepper, word: Range<usize>) -> Search {
        let lattice = walk.lattice(word.clone());
        let edges = lattice.edges().iter().flat_map(|edge| [edge.at().start, edge.at().end]);
        let mut positions = Vec::from_iter(edges.chain([word.start, word.end]));
        positions.sort_unstable();
        positions.dedup();
        let way_back = lattice.best_paths(1).concat().into_iter().rev().cloned().collect();
        Search { lattice, positions, way_back }
    }

    /// The last position whose best score is known after `step` steps, and the edges of the way back that are.
    pub fn after(&self, step: usize) -> (usize, &[Edge]) {
        let forwards = step.min(self.positions.len() - 1);
        (self.positions[forwards], &self.way_back[..self.way_back.len().min(step - forwards)])
    }
}

impl LatticeView {
    pub fn at(step: usize) -> Self {
        LatticeView { step, ..LatticeView::default() }
    }

    pub fn step_count(&self) -> usize {
        self.search.as_ref().map_or(usize::MAX, |search| search.positions.len() - 1 + search.way_back.len())
    }

    pub fn word(&self) -> Option<Range<usize>> {
        self.search.as_ref().map(|search| search.lattice.at.clone())
    }

    /// Shows the word at `offset` in the walk's text. Another word starts at step 0.
    pub fn follow(&mut self, walker: &Walker, offset: usize) {
        let Some(walk) = walker.walk() else {
            self.search = None;
            return self.shown.reset();
        };
        let token = walk.final_spans_from(offset).find(|span| walk.piece_of(span).role != Role::Template);
        let word = token.map_or(0..0, |token| walk.short_word_at(token.at.start, MAX_WORD_LEN));
        if self.shown.has_changed((walker.generation, word.clone())) {
            if self.word().is_some_and(|old| old != word) {
                self.step = 0;
            }
            // A run of unknown text is one token, however long it is.
            let is_drawn = (1..=16 * MAX_WORD_LEN).contains(&word.len());
            self.search = is_drawn.then(|| Search::of(walk, word));
            self.step = self.step.min(self.step_count());
        }
    }
}
