//! Merging with dropout, by the rule of the tokenizers library.
//!
//! Each entry that comes off the queue is skipped by chance. The skipped ones go back into the queue as
//! soon as any entry is not skipped. That holds even if the entry is stale, which changes the odds
//! noticeably, so stale entries stay in the queue here as they do there.

use super::{Bpe, Merged, Symbol};
use crate::vocab::{Rank, TokenId, Vocab};
use std::{cmp::Reverse, collections::BinaryHeap};

/// A pair's rank, the place of its left half among the starting symbols, and its result.
type Entry = Reverse<(Rank, usize, TokenId)>;

/// The starting symbols as a linked list.
struct Links<'a> {
    /// `None` once it is merged into the symbol before it.
    symbols: Vec<Option<Symbol>>,
    previous: Vec<Option<usize>>,
    next: Vec<usize>,
    join: &'a dyn Fn(Symbol, Symbol) -> Option<(Rank, TokenId)>,
}

impl Links<'_> {
    fn halves(&self, left: usize) -> Option<[Symbol; 2]> {
        Some([self.symbols[left]?, (*self.symbols.get(self.next[left])?)?])
    }

    fn entry(&self, left: usize) -> Option<Entry> {
        let [first, second] = self.halves(left)?;
        (self.join)(first, second).map(|(rank, id)| Reverse((rank, left, id)))
    }

    fn is_live(&self, entry: Entry) -> bool {
        self.entry(entry.0.1) == Some(entry)
    }
}

impl Bpe {
    /// `observe` gets each merge, and the place of the right half of the best pair that was skipped for it.
    pub fn merge_with_dropout(
        &self,
        vocab: &Vocab,
        piece: &[u8],
        symbols: &mut Vec<Symbol>,
        mut skips: impl FnMut() -> bool,
        mut observe: impl FnMut(Merged, Option<usize>),
    ) {
        let count = symbols.len();
        let mut links = Links {
            symbols: symbols.drain(..).map(Some).collect(),
            previous: (0..=count).map(|place| place.checked_sub(1)).collect(),
            next: (1..=count).collect(),
            join: &|left, right| self.join(vocab, piece, left, right),
        };
        let mut queue: BinaryHeap<_> = (0..count).filter_map(|left| links.entry(left)).collect();
        let mut skipped = Vec::new();
        while let Some(entry @ Reverse((rank, left, id))) = queue.pop() {
            if skips() {
                skipped.push(entry);
                continue;
            }
            let best_skipped = skipped.iter().find(|&&entry| links.is_live(entry)).map(|entry| links.next[entry.0.1]);
            queue.extend(skipped.drain(..));
            let Some(halves) = links.halves(left).filter(|_| links.is_live(entry)) else { continue };
            let right = links.next[left];
            let result = Symbol { start: halves[0].start, end: halves[1].end, id };
            observe(Merged { rank, halves, result, right }, best_skipped);
            links.symbols[left] = Some(result);
            links.symbols[right] = None;
            links.next[left] = links.next[right];
            links.previous[links.next[left]] = Some(left);
            queue.extend(links.previous[left].into_iter().chain([left]).filter_map(|left| links.entry(left)));
        }
        symbols.extend(links.symbols.into_iter().flatten());
    }
}
