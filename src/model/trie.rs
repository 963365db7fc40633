//! A double-array trie: following one byte is one array read.

use super::Symbol;
use crate::vocab::TokenId;

/// A place in a [`Trie`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Node(u32);

#[derive(Clone, Copy, Debug)]
struct Cell {
    /// The child by byte `b` is the cell `base + b`, if that names this cell as its parent.
    base: u32,
    parent: u32,
    id: TokenId,
}

const FREE: u32 = u32::MAX;
const FREE_CELL: Cell = Cell { base: 0, parent: FREE, id: Symbol::NO_ID };

/// Older gaps are given up on, which keeps building linear for a little wasted space.
const SEARCH_WINDOW: usize = 1024;

#[derive(Clone, Debug)]
pub(super) struct Trie {
    cells: Vec<Cell>,
}

impl Trie {
    pub const ROOT: Node = Node(0);

    /// Keys must be distinct. An empty key never matches.
    pub fn new<'a>(entries: impl Iterator<Item = (&'a [u8], TokenId)>) -> Self {
        Trie::of_keys(entries.filter(|(key, _)| !key.is_empty()).collect())
    }

    // Not generic, so that it is compiled once.
    fn of_keys(mut entries: Vec<(&[u8], TokenId)>) -> Self {
        entries.sort_unstable();
        // The root is taken, but is nobody's child.
        let mut cells = vec![Cell { parent: FREE - 1, ..FREE_CELL }];
        let mut pending = vec![(0, 0, &entries[..])];
        let mut first_free = 1;
        let mut labels = Vec::new();
        while let Some((node, depth, mut below)) = pending.pop() {
            if let Some(((key, id), rest)) = below.split_first()
                && key.len() == depth
            {
                cells[node].id = *id;
                below = rest;
            }
            let branches = || below.chunk_by(|a, b| a.0[depth] == b.0[depth]);
            labels.clear();
            labels.extend(branches().map(|branch| usize::from(branch[0].0[depth])));
            let Some(&lowest) = labels.first() else { continue };

            let is_free = |cells: &[Cell], at: usize| cells.get(at).is_none_or(|cell| cell.parent == FREE);
            first_free = first_free.max(cells.len().saturating_sub(SEARCH_WINDOW));
            while !is_free(&cells, first_free) {
                first_free += 1;
            }
            let mut base = first_free.saturating_sub(lowest);
            while !labels.iter().all(|label| is_free(&cells, base + label)) {
                base += 1;
            }
            cells[node].base = base as u32;
            for (label, branch) in labels.iter().zip(branches()) {
                cells.resize(cells.len().max(base + label + 1), FREE_CELL);
                cells[base + label].parent = node as u32;
                pending.push((base + label, depth + 1, branch));
            }
        }
        Trie { cells }
    }

    #[inline]
    fn child(&self, node: Node, byte: u8) -> Option<(Node, TokenId)> {
        let at = self.cells[node.0 as usize].base + u32::from(byte);
        self.cells.get(at as usize).filter(|cell| cell.parent == node.0).map(|cell| (Node(at), cell.id))
    }

    /// Sets the id under a key that it was made with. With [`Symbol::NO_ID`], the key no longer matches.
    pub fn set_id(&mut self, key: &[u8], id: TokenId) {
        if let Some(Node(at)) = self.descend(key) {
            self.cells[at as usize].id = id;
        }
    }

    /// The node below which all keys start with `prefix`.
    pub fn descend(&self, prefix: &[u8]) -> Option<Node> {
        prefix.iter().try_fold(Self::ROOT, |node, &byte| Some(self.child(node, byte)?.0))
    }

    /// The length and id of each non-empty prefix of `text` that completes a key, shortest first.
    #[inline]
    pub fn prefixes(&self, from: Node, text: &[u8]) -> impl Iterator<Item = (usize, TokenId)> {
        let path = text.iter().scan(from, |node, &byte| {
            let id;
            (*node, id) = self.child(*node, byte)?;
            Some(id)
        });
        (1..).zip(path).filter(|&(_, id)| id != Symbol::NO_ID)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::*, prelude::*};

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn finds_exactly_the_keys_that_start_a_text(
            keys in btree_set(vec(prop_oneof![0..3_u8, Just(255)], 0..5), 0..60),
            text in vec(prop_oneof![0..4_u8, Just(255)], 0..6),
        ) {
            let entries = || keys.iter().map(Vec::as_slice).zip(0..);
            let expected: Vec<_> = entries()
                .filter(|(key, _)| !key.is_empty() && text.starts_with(key))
                .map(|(key, id)| (key.len(), id))
                .collect();
            prop_assert_eq!(Trie::new(entries()).prefixes(Trie::ROOT, &text).collect::<Vec<_>>(), expected);
        }
    }
}
