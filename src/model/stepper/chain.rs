//! The merging state: a linked list of symbols, and a priority queue of their pairs.

use super::timeline::Timeline;
use crate::{
    model::{Model, Symbol},
    vocab::{Rank, TokenId},
};
use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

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

/// What equal pairs have in common: their rank and the ids of their halves.
type PairKind = (Rank, [TokenId; 2]);

#[derive(Clone, Debug, Default)]
pub(super) struct Chain {
    /// One for each seed of the timeline.
    nodes: Vec<Node>,
    /// Rank, then the left node, so that a tie goes leftmost. It holds live pairs only.
    queue: BTreeSet<(Rank, u32)>,
    /// How many pairs of each kind the queue holds.
    counts: BTreeMap<PairKind, u32>,
    merges_made: usize,
}

impl Chain {
    /// The starting symbols, with their pairs queued.
    pub fn new(model: &Model, text: &[u8], timeline: &Timeline) -> Chain {
        let count = timeline.seeds.len() as u32;
        let nodes = timeline.seeds.iter().zip(0..count).map(|(seed, index)| Node {
            symbol: seed.symbol,
            previous: index.checked_sub(1).unwrap_or(NONE),
            next: if index + 1 < count { index + 1 } else { NONE },
            rank: NONE,
            live: true,
            starts_piece: seed.starts_piece(),
        });
        let mut chain = Chain { nodes: nodes.collect(), ..Chain::default() };
        for index in 0..count {
            chain.count_pair(model, text, index);
        }
        let ranks = chain.nodes.iter().map(|node| node.rank);
        let mut pairs: Vec<_> = ranks.zip(0..).filter(|&(rank, _)| rank != NONE).collect();
        // In place, since the set's own sort would take as much memory again.
        pairs.sort_unstable();
        chain.queue = pairs.into_iter().collect();
        chain
    }

    /// The right node of the pair at the head of the queue.
    pub fn best(&self) -> Option<usize> {
        self.queue.first().map(|&(_, left)| self.nodes[left as usize].next as usize)
    }

    /// The rank and result of the queued pair whose right half starts at node `right`.
    pub fn pair_before(&self, model: &Model, text: &[u8], right: usize) -> Option<(Rank, TokenId)> {
        let node = self.nodes.get(right).filter(|node| node.live && !node.starts_piece)?;
        self.join(model, text, node.previous)
    }

    /// Merges that pair, and gives its rank and result.
    pub fn merge(&mut self, model: &Model, text: &[u8], right: usize) -> Option<(Rank, TokenId)> {
        let (rank, id) = self.pair_before(model, text, right)?;
        let left = self.nodes[right].previous;
        let Node { symbol, previous, next: right, .. } = self.nodes[left as usize];
        self.dequeue([previous, left, right]);

        let absorbed = &mut self.nodes[right as usize];
        absorbed.live = false;
        let end = absorbed.symbol.end;
        let after = absorbed.next;
        self.nodes[left as usize].symbol = Symbol { end, id, ..symbol };
        self.link(left, after);
        self.enqueue(model, text, [previous, left]);
        self.merges_made += 1;
        Some((rank, id))
    }

    pub fn unmerge(&mut self, model: &Model, text: &[u8], timeline: &Timeline) {
        let Some(right) = timeline.right_seed(self.merges_made).map(|seed| seed as u32) else { return };
        let Node { previous: left, next: after, .. } = self.nodes[right as usize];
        let previous = self.nodes[left as usize].previous;
        self.dequeue([previous, left]);

        self.nodes[right as usize].live = true;
        self.nodes[left as usize].symbol = timeline.symbol(left as usize..right as usize);
        self.link(left, right);
        self.link(right, after);
        self.enqueue(model, text, [previous, left, right]);
        self.merges_made -= 1;
    }

    fn link(&mut self, left: u32, right: u32) {
        self.nodes[left as usize].next = right;
        if let Some(node) = self.nodes.get_mut(right as usize) {
            node.previous = left;
        }
    }

    fn enqueue(&mut self, model: &Model, text: &[u8], nodes: impl IntoIterator<Item = u32>) {
        for index in nodes.into_iter().filter(|&index| index != NONE) {
            if let Some(rank) = self.count_pair(model, text, index) {
                self.queue.insert((rank, index));
            }
        }
    }

    /// Notes the rank of a node's pair and counts it, if it can merge.
    fn count_pair(&mut self, model: &Model, text: &[u8], index: u32) -> Option<Rank> {
        let (rank, _) = self.join(model, text, index)?;
        self.nodes[index as usize].rank = rank;
        *self.counts.entry(self.kind_at(index)?).or_default() += 1;
        Some(rank)
    }

    /// Takes pairs out of the queue, which must come before any change to their halves.
    fn dequeue(&mut self, nodes: impl IntoIterator<Item = u32>) {
        for index in nodes {
            let Some(kind) = self.kind_at(index) else { continue };
            self.queue.remove(&(kind.0, index));
            self.nodes[index as usize].rank = NONE;
            match self.counts.entry(kind) {
                Entry::Occupied(last) if *last.get() == 1 => _ = last.remove(),
                entry => _ = entry.and_modify(|count| *count -= 1),
            }
        }
    }

    /// The kind of the pair that a node has in the queue.
    fn kind_at(&self, index: u32) -> Option<PairKind> {
        let node = self.nodes.get(index as usize).filter(|node| node.rank != NONE)?;
        Some((node.rank, [node.symbol.id, self.follower(node)?.id]))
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
        self.merges_made
    }

    pub fn queue_len(&self) -> usize {
        self.queue.len()
    }

    pub fn queued(&self) -> impl Iterator<Item = (Symbol, Symbol)> {
        let nodes = self.queue.iter().map(|&(_, index)| &self.nodes[index as usize]);
        nodes.filter_map(|node| Some((node.symbol, self.follower(node)?)))
    }

    /// The number of kinds of pair from rank `first` on.
    pub fn kind_count(&self, first: Rank) -> usize {
        if first == 0 { self.counts.len() } else { self.counts.range((first, [0; 2])..).count() }
    }

    /// The ranks of the kinds of pair that come before `rank`, nearest first.
    pub fn ranks_before(&self, rank: Rank) -> impl Iterator<Item = Rank> {
        self.counts.range(..(rank, [0; 2])).rev().map(|(&(rank, _), _)| rank)
    }

    /// The first queued pair of each kind from rank `first` on, in the queue's order, with the number of its kind.
    pub fn queued_kinds(&self, first: Rank) -> impl Iterator<Item = (Symbol, Symbol, usize)> {
        let rank_from = |rank: Rank| self.counts.range((rank, [0; 2])..).next().map(|(&(rank, _), _)| rank);
        std::iter::successors(rank_from(first), move |rank| rank_from(rank + 1)).flat_map(move |rank| {
            let mut unseen: Vec<_> = self.counts.range((rank, [0; 2])..=(rank, [TokenId::MAX; 2])).collect();
            let kinds = unseen.len();
            let firsts = self.queue.range((rank, 0)..=(rank, NONE)).filter_map(move |&(_, index)| {
                let kind = self.kind_at(index)?;
                let node = &self.nodes[index as usize];
                let (_, &count) = unseen.swap_remove(unseen.iter().position(|(other, _)| **other == kind)?);
                Some((node.symbol, self.follower(node)?, count as usize))
            });
            firsts.take(kinds)
        })
    }

    pub fn live_count(&self) -> usize {
        self.nodes.len() - self.merges_made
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
