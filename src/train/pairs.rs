//! The corpus's words as linked lists of tokens, with the count and the places of every pair.
//!
//! Joining a pair visits only its own places, and changes only the pairs on each side of them.
//! Every pair that a join brings about has the new token in it. So pairs are only ever appended,
//! each gets all its places at once and in order, and undoing a join truncates the list.

use crate::vocab::TokenId;
use rustc_hash::FxHashMap;

/// An index into the pairs.
pub(super) type PairIndex = u32;

/// No node, or no pair.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Node {
    id: TokenId,
    word: u32,
    previous: u32,
    next: u32,
    /// The pair that starts here. A node that has been joined to the one before it has none.
    pair: PairIndex,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Pair {
    pub ids: [TokenId; 2],
    pub count: u64,
    /// Every node at which it has ever started. The node says whether it still does.
    places: Vec<u32>,
}

/// One place where a pair was joined, and the pairs that overlapped it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Site {
    right: u32,
    before: PairIndex,
    after: PairIndex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Join {
    pair: PairIndex,
    first_site: usize,
    first_new_pair: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Pairs {
    nodes: Vec<Node>,
    /// The first node and the count of each word.
    words: Vec<(u32, u64)>,
    pairs: Vec<Pair>,
    /// The pairs that can still gain places: at first all of them, then those of the current join.
    open: FxHashMap<[TokenId; 2], PairIndex>,
    joins: Vec<Join>,
    sites: Vec<Site>,
    token_count: u64,
}

impl Pairs {
    pub const MAX_NODES: usize = NONE as usize;

    /// Takes each word as its count and a function that appends its tokens.
    pub fn new<W>(words: &[(W, u64)], capacity: usize, seed: impl Fn(&W, &mut Vec<TokenId>)) -> Self {
        let (mut pairs, mut ids) = (Pairs { nodes: Vec::with_capacity(capacity), ..Pairs::default() }, Vec::new());
        for (word, count) in words {
            ids.clear();
            seed(word, &mut ids);
            pairs.push_word(&ids, *count);
        }
        pairs.open = FxHashMap::default();
        pairs
    }

    fn push_word(&mut self, ids: &[TokenId], count: u64) {
        let (word, first) = (self.words.len() as u32, self.nodes.len() as u32);
        self.words.push((first, count));
        self.token_count += ids.len() as u64 * count;
        for (at, &id) in (first..).zip(ids) {
            self.nodes.push(Node { id, word, previous: NONE, next: NONE, pair: NONE });
            if at > first {
                self.link(at - 1, at);
                self.start_pair(at - 1, count);
            }
        }
    }

    /// Every pair that has occurred, by index. Some have a count of 0 by now.
    pub fn all(&self) -> &[Pair] {
        &self.pairs
    }

    pub fn token_count(&self) -> u64 {
        self.token_count
    }

    /// The count and the current tokens of each word.
    pub fn words(&self) -> impl ExactSizeIterator<Item = (u64, impl Iterator<Item = TokenId> + Clone)> {
        let node = |at: u32| self.nodes.get(at as usize);
        self.words.iter().map(move |&(first, count)| {
            (count, std::iter::successors(node(first), move |last| node(last.next)).map(|node| node.id))
        })
    }

    /// Replaces a pair with the token `id`, from left to right. Returns the pairs that this makes.
    pub fn join(&mut self, pair: PairIndex, id: TokenId) -> std::ops::Range<PairIndex> {
        let first_new_pair = self.pairs.len();
        self.joins.push(Join { pair, first_site: self.sites.len(), first_new_pair });
        let places = std::mem::take(&mut self.pairs[pair as usize].places);
        for &at in &places {
            if self.nodes[at as usize].pair == pair {
                self.join_at(at, id);
            }
        }
        self.pairs[pair as usize].places = places;
        self.open.clear();
        first_new_pair as PairIndex..self.pairs.len() as PairIndex
    }

    fn join_at(&mut self, left: u32, id: TokenId) {
        let Node { word, previous, next: right, .. } = self.nodes[left as usize];
        let (weight, following) = (self.words[word as usize].1, self.nodes[right as usize].next);
        let [before, _, after] = [previous, left, right].map(|at| self.end_pair(at, weight));
        self.sites.push(Site { right, before, after });
        self.nodes[left as usize].id = id;
        self.link(left, following);
        self.start_pair(previous, weight);
        self.start_pair(left, weight);
        self.token_count -= weight;
    }

    /// Reverses the last join. Returns the pairs whose counts have gone back up.
    pub fn unjoin(&mut self) -> Vec<PairIndex> {
        let Some(Join { pair, first_site, first_new_pair }) = self.joins.pop() else { return Vec::new() };
        let mut restored = vec![pair];
        for Site { right, before, after } in self.sites.split_off(first_site).into_iter().rev() {
            // A joined node keeps its own links.
            let Node { word, previous: left, next: following, .. } = self.nodes[right as usize];
            let (weight, previous) = (self.words[word as usize].1, self.nodes[left as usize].previous);
            self.nodes[left as usize].id = self.pairs[pair as usize].ids[0];
            self.link(left, right);
            self.link(right, following);
            for (at, old) in [(previous, before), (left, pair), (right, after)] {
                self.end_pair(at, weight);
                if old != NONE {
                    self.nodes[at as usize].pair = old;
                    self.pairs[old as usize].count += weight;
                }
            }
            restored.extend([before, after].into_iter().filter(|&old| (old as usize) < first_new_pair));
            self.token_count += weight;
        }
        self.pairs.truncate(first_new_pair);
        restored.sort_unstable();
        restored.dedup();
        restored
    }

    fn link(&mut self, left: u32, right: u32) {
        self.nodes[left as usize].next = right;
        if let Some(node) = self.nodes.get_mut(right as usize) {
            node.previous = left;
        }
    }

    /// Counts the pair that now starts at a node, if there is a node and it has a successor.
    fn start_pair(&mut self, at: u32, weight: u64) {
        let Some(node) = self.nodes.get(at as usize) else { return };
        let Some(next) = self.nodes.get(node.next as usize) else { return };
        let ids = [node.id, next.id];
        let index = *self.open.entry(ids).or_insert_with(|| {
            self.pairs.push(Pair { ids, count: 0, places: Vec::new() });
            self.pairs.len() as PairIndex - 1
        });
        let pair = &mut self.pairs[index as usize];
        pair.count += weight;
        pair.places.push(at);
        self.nodes[at as usize].pair = index;
    }

    /// Stops counting the pair that starts at a node, and says which it was.
    fn end_pair(&mut self, at: u32, weight: u64) -> PairIndex {
        let index = self.nodes.get_mut(at as usize).map_or(NONE, |node| std::mem::replace(&mut node.pair, NONE));
        if let Some(pair) = self.pairs.get_mut(index as usize) {
            pair.count -= weight;
        }
        index
    }
}
