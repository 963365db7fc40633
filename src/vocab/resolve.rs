//! Turns the spelled merges of a file into ids.

use super::{ListedMerge, MergeScratch, Merges, Repeats, TokenId, TokenKind, Vocab, VocabError};
use std::{ops::Range, thread};

/// The lookups of this many merges wait for memory together.
const BATCH_LEN: usize = 32;
/// With fewer merges than this for each, more threads would only cost their start.
const MERGES_PER_THREAD: usize = if cfg!(test) { 4 } else { 50_000 };

impl Vocab {
    /// As [`ranked_by_list`](Self::ranked_by_list), on several threads, for `len` pairs that `pairs_in` can enter anywhere.
    pub(crate) fn ranked_by_long_list<'a, I: Iterator<Item = (&'a str, &'a str)>>(
        self,
        len: usize,
        pairs_in: impl Fn(Range<usize>) -> I + Sync,
    ) -> Result<Self, VocabError> {
        let threads = thread::available_parallelism().map_or(1, usize::from).min(len / MERGES_PER_THREAD).max(1);
        let resolve = |part: usize| {
            let ranks = len * part / threads..len * (part + 1) / threads;
            self.resolve_merges(&mut pairs_in(ranks.clone()), ranks.start)
        };
        let list = thread::scope(|scope| {
            let spawn = |part| (part, thread::Builder::new().spawn_scoped(scope, move || resolve(part)));
            let others = Vec::from_iter((1..threads).map(spawn));
            let mut list = resolve(0)?;
            for (part, thread) in others {
                // Where the system grants no more threads, this one does the work.
                list.extend(thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(|| resolve(part))?);
            }
            Ok::<_, VocabError>(list)
        })?;
        Ok(self.with_merges(Merges::listed(list, Repeats::LastWins)))
    }

    pub(super) fn resolve_merges(
        &self,
        pairs: &mut dyn Iterator<Item = (&str, &str)>,
        first_rank: usize,
    ) -> Result<Vec<ListedMerge>, VocabError> {
        let mut list = Vec::with_capacity(pairs.size_hint().0);
        let mut scratch = MergeScratch::default();
        let (mut batch, mut probes, mut guesses) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            batch.extend(pairs.take(BATCH_LEN));
            if batch.is_empty() {
                return Ok(list);
            }
            // A byte-level spelling is not its key, so there is nothing to fetch by it.
            let halves = batch.iter().filter(|_| !self.is_byte_level()).flat_map(|&(left, right)| [left, right]);
            probes.extend(halves.map(|half| self.ask_for_key(half.as_bytes(), 0..half.len())));
            guesses.extend(probes.drain(..).map(|probe| self.guess_id(probe)));
            guesses.iter().for_each(|&guess| self.expect_key(guess));
            let mut guesses = guesses.drain(..);
            for pair @ (left, right) in batch.drain(..) {
                let halves = [left, right].map(|half| self.confirm(guesses.next()?, half.as_bytes()));
                let merge = match (halves, self.expected_result(scratch.last_merged, pair)) {
                    ([Some(left), Some(right)], Some(merged)) => ListedMerge { left, right, merged },
                    _ => self.resolve_merge(first_rank + list.len(), pair, &mut scratch)?,
                };
                scratch.last_merged = merge.merged;
                list.push(merge);
            }
        }
    }

    /// The result of a merge whose halves are spelled as their keys, if it is the one before it or the next token.
    fn expected_result(&self, last: TokenId, (left, right): (&str, &str)) -> Option<TokenId> {
        let is_result = |&id: &TokenId| {
            self.table.key(id).split_at_checked(left.len()) == Some((left.as_bytes(), right.as_bytes()))
                && self.kind(id) == Some(TokenKind::Ordinary)
        };
        let is_plain = !self.is_byte_level() && self.notation.continuation.is_none();
        is_plain.then(|| [last, last + 1].into_iter().find(is_result))?
    }
}
