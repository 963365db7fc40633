//! The merging state: a linked list of symbols, and a priority queue of their pairs.

use crate::{
    model::{Model, Symbol},
    vocab::{Rank, TokenId},
};
use std::collections::BTreeSet;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Node {
    symbol: Symbol,
    previous: u32,
    next: u32,
    /// The rank at which its pair with `next` waits in the queue, or [`NONE`].
    rank: Rank,
    /// False once it is merged into the node before it. It keeps its state for the undo.
    live: bool,
    starts_piece: bool,
}

/// What a merge overwrote.
#[derive(Clone, Copy, Debug)]
struct Undo {
    right: u32,
    left_end: u32,
    left_id: TokenId,
}

/// The last merge, with the neighbours that it changed.
pub(super) struct LastMerge {
    pub before: Option<Symbol>,
    pub halves: [Symbol; 2],
    pub result: Symbol,
    pub after: Option<Symbol>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Chain {
    nodes: Vec<Node>,
    /// Rank, then the left node, so that a tie goes leftmost. It holds live pairs only.
    queue: BTreeSet<(Rank, u32)>,
    history: Vec<Undo>,
}

impl Chain {
    pub fn push_piece(&mut self, symbols: impl Iterator<Item = Symbol>) {
        for (place, symbol) in symbols.enumerate() {
            let index = self.nodes.len() as u32;
            if let Some(last) = self.nodes.last_mut() {
                last.next = index;
            }
            let previous = index.checked_sub(1).unwrap_or(NONE);
            self.nodes.push(Node { symbol, previous, next: NONE, rank: NONE, live: true, starts_piece: place == 0 });
        }
    }

    /// Queues the starting pairs, once every piece is pushed.
    pub fn fill_queue(&mut self, model: &Model, text: &[u8]) {
        for index in 0..self.nodes.len() {
            self.nodes[index].rank = self.join(model, text, index as u32).map_or(NONE, |(rank, _)| rank);
        }
        self.queue = self.nodes.iter().map(|node| node.rank).zip(0..).filter(|&(rank, _)| rank != NONE).collect();
    }

    pub fn merge(&mut self, model: &Model, text: &[u8]) -> bool {
        let Some(&(_, left)) = self.queue.first() else { return false };
        let Some((_, id)) = self.join(model, text, left) else { return false };
        let Node { symbol, previous, next: right, .. } = self.nodes[left as usize];
        self.history.push(Undo { right, left_end: symbol.end, left_id: symbol.id });

        self.set_rank(right, NONE);
        let absorbed = &mut self.nodes[right as usize];
        absorbed.live = false;
        let (end, after) = (absorbed.symbol.end, absorbed.next);
        self.nodes[left as usize].symbol = Symbol { end, id, ..symbol };
        self.link(left, after);
        self.requeue(model, text, [previous, left]);
        true
    }

    pub fn unmerge(&mut self, model: &Model, text: &[u8]) {
        let Some(Undo { right, left_end, left_id }) = self.history.pop() else { return };
        let Node { previous: left, next: after, .. } = self.nodes[right as usize];
        self.nodes[right as usize].live = true;
        let restored = &mut self.nodes[left as usize];
        (restored.symbol.end, restored.symbol.id) = (left_end, left_id);
        let previous = restored.previous;
        self.link(left, right);
        self.link(right, after);
        self.requeue(model, text, [previous, left, right]);
    }

    fn link(&mut self, left: u32, right: u32) {
        self.nodes[left as usize].next = right;
        if let Some(node) = self.nodes.get_mut(right as usize) {
            node.previous = left;
        }
    }

    fn requeue(&mut self, model: &Model, text: &[u8], nodes: impl IntoIterator<Item = u32>) {
        for index in nodes.into_iter().filter(|&index| index != NONE) {
            self.set_rank(index, self.join(model, text, index).map_or(NONE, |(rank, _)| rank));
        }
    }

    fn set_rank(&mut self, index: u32, rank: Rank) {
        let old = std::mem::replace(&mut self.nodes[index as usize].rank, rank);
        if old != NONE {
            self.queue.remove(&(old, index));
        }
        if rank != NONE {
            self.queue.insert((rank, index));
        }
    }

    fn join(&self, model: &Model, text: &[u8], left: u32) -> Option<(Rank, TokenId)> {
        let left = &self.nodes[left as usize];
        model.as_bpe()?.join(model.vocab(), text, left.symbol, self.follower(left)?)
    }

    /// The next symbol in the same piece.
    fn follower(&self, node: &Node) -> Option<Symbol> {
        self.nodes.get(node.next as usize).filter(|next| !next.starts_piece).map(|next| next.symbol)
    }

    pub fn merges_made(&self) -> usize {
        self.history.len()
    }

    pub fn last_merge(&self) -> Option<LastMerge> {
        let undo = self.history.last()?;
        let right = &self.nodes[undo.right as usize];
        let left = &self.nodes[right.previous as usize];
        Some(LastMerge {
            before: (!left.starts_piece).then(|| self.nodes[left.previous as usize].symbol),
            halves: [Symbol { end: undo.left_end, id: undo.left_id, ..left.symbol }, right.symbol],
            result: left.symbol,
            after: self.follower(left),
        })
    }

    pub fn queue_len(&self) -> usize {
        self.queue.len()
    }

    pub fn queued(&self) -> impl Iterator<Item = (Symbol, Symbol)> {
        let nodes = self.queue.iter().map(|&(_, index)| &self.nodes[index as usize]);
        nodes.filter_map(|node| Some((node.symbol, self.follower(node)?)))
    }

    pub fn live_count(&self) -> usize {
        self.nodes.len() - self.history.len()
    }

    /// The first live node whose symbol is not wholly before `offset`.
    fn node_from(&self, offset: usize) -> u32 {
        let following = self.nodes.partition_point(|node| (node.symbol.start as usize) < offset);
        match self.nodes[..following].iter().rposition(|node| node.live) {
            Some(index) if self.nodes[index].symbol.end as usize > offset => index as u32,
            Some(index) => self.nodes[index].next,
            None => 0,
        }
    }

    /// The live symbols that are not wholly before `offset`, in order.
    pub fn symbols_from(&self, offset: usize) -> impl Iterator<Item = Symbol> {
        let first = self.nodes.get(self.node_from(offset) as usize);
        std::iter::successors(first, |node| self.nodes.get(node.next as usize)).map(|node| node.symbol)
    }

    /// The other live symbols, nearest first.
    pub fn symbols_before(&self, offset: usize) -> impl Iterator<Item = Symbol> {
        let nearest = match self.nodes.get(self.node_from(offset) as usize) {
            Some(node) => self.nodes.get(node.previous as usize),
            None => self.nodes.iter().rfind(|node| node.live),
        };
        std::iter::successors(nearest, |node| self.nodes.get(node.previous as usize)).map(|node| node.symbol)
    }
}
