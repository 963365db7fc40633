//! The corpus's words in their current tokens, with the count and the places of every pair.
//!
//! There is a cell for each starting symbol. A token's id is in its first and its last cell, so its
//! neighbours are found from the tokens' lengths, without links.
//!
//! Joining a pair visits only its own places, and changes only the pairs on each side of them.
//! Every pair that a join brings about has the new token in it. So pairs are only ever appended,
//! each gets all its places at once and in order, and undoing a join truncates the lists.

use crate::vocab::TokenId;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// An index into the pairs.
pub(super) type PairIndex = u32;

const NO_PAIR: PairIndex = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Cell {
    id: TokenId,
    /// The pair that starts here, if a token does.
    pair: PairIndex,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Pair {
    pub ids: [TokenId; 2],
    pub count: u64,
    /// Its part of the list of places: the cells at which it has started. A cell says whether it still does.
    places: Range<u32>,
}

/// One place where a pair was joined, and the pairs that overlapped it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Site {
    left: u32,
    before: PairIndex,
    after: PairIndex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Join {
    pair: PairIndex,
    first_site: usize,
    first_new_pair: usize,
    first_new_place: usize,
}

/// For 32 cells, a bit at each that starts a word, and the number of words that start before them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct WordStarts {
    bits: u32,
    before: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Pairs {
    cells: Vec<Cell>,
    starts: Vec<WordStarts>,
    /// The first cell and the count of each word.
    words: Vec<(u32, u64)>,
    /// The id that the first join makes, and the cells of each token from there on. Earlier ones have one.
    first_id: TokenId,
    lengths: Vec<u32>,
    pairs: Vec<Pair>,
    places: Vec<u32>,
    /// The pairs that can still gain places: at first all of them, then those of the current join.
    open: FxHashMap<[TokenId; 2], PairIndex>,
    /// What undoing needs, unless it is not kept.
    history: Option<(Vec<Join>, Vec<Site>)>,
    token_count: u64,
}

impl Pairs {
    /// Each cell can come to have three places.
    pub const MAX_CELLS: usize = u32::MAX as usize / 3;

    /// Takes each word as its count and a function that appends its tokens, all of them below `first_id`.
    pub fn new<W>(
        words: impl IntoIterator<Item = (W, u64)>,
        first_id: TokenId,
        can_undo: bool,
        mut seed: impl FnMut(W, &mut Vec<TokenId>),
    ) -> Self {
        let mut pairs = Pairs { first_id, history: can_undo.then(Default::default), ..Pairs::default() };
        let mut ids = Vec::new();
        for (word, count) in words {
            ids.clear();
            seed(word, &mut ids);
            pairs.push_word(&ids, count);
        }
        pairs.open = FxHashMap::default();
        pairs.list_places(0, 0..pairs.cells.len() as u32);
        pairs
    }

    fn push_word(&mut self, ids: &[TokenId], count: u64) {
        let first = self.cells.len() as u32;
        let before = self.words.len() as u32;
        if ids.is_empty() {
            return;
        }
        self.starts.resize(first as usize / 32 + 1, WordStarts { bits: 0, before });
        self.starts[first as usize / 32].bits |= 1 << (first % 32);
        self.starts.resize((first as usize + ids.len()) / 32 + 1, WordStarts { bits: 0, before: before + 1 });
        self.words.push((first, count));
        self.token_count += ids.len() as u64 * count;
        self.cells.extend(ids.iter().map(|&id| Cell { id, pair: NO_PAIR }));
        (first..).zip(ids.windows(2)).for_each(|(at, two)| self.start_pair(at, [two[0], two[1]], count));
    }

    /// Gives the pairs from `first` on their places, which are among the ascending `cells`.
    fn list_places(&mut self, first: usize, cells: impl Iterator<Item = u32> + Clone) {
        let is_new = |pair: &PairIndex| (first as PairIndex..NO_PAIR).contains(pair);
        let found = cells.filter_map(|at| Some((at, Some(self.cells[at as usize].pair).filter(is_new)? as usize)));
        found.clone().for_each(|(_, pair)| self.pairs[pair].places.end += 1);
        let mut end = self.places.len() as u32;
        for pair in &mut self.pairs[first..] {
            (pair.places, end) = (end..end, end + pair.places.end);
        }
        self.places.resize(end as usize, 0);
        for (at, pair) in found {
            let places = &mut self.pairs[pair].places;
            self.places[places.end as usize] = at;
            places.end += 1;
        }
    }

    /// Every pair that has occurred, by index. Some have a count of 0 by now.
    pub fn all(&self) -> &[Pair] {
        &self.pairs
    }

    /// The index of a pair that has occurred. The pairs are in the order of their newer token.
    pub fn find(&self, ids: [TokenId; 2]) -> Option<PairIndex> {
        let age = |[left, right]: [TokenId; 2]| left.max(right).checked_sub(self.first_id);
        let first = self.pairs.partition_point(|pair| age(pair.ids) < age(ids));
        let mut of_same_age = self.pairs[first..].iter().take_while(|pair| age(pair.ids) == age(ids));
        of_same_age.position(|pair| pair.ids == ids).map(|place| (first + place) as PairIndex)
    }

    pub fn token_count(&self) -> u64 {
        self.token_count
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    /// The count and the current tokens of a word.
    pub fn word(&self, index: usize) -> (u64, impl Iterator<Item = TokenId> + Clone) {
        let (first, count) = self.words[index];
        (count, std::iter::successors(Some(first), |&at| self.next(at)).map(|at| self.id(at)))
    }

    /// The cells at which a pair occurs now, in order.
    pub fn places_of(&self, pair: PairIndex) -> impl Iterator<Item = u32> {
        let Range { start, end } = self.pairs[pair as usize].places;
        self.places[start as usize..end as usize]
            .iter()
            .copied()
            .filter(move |&at| self.cells[at as usize].pair == pair)
    }

    /// The cells of the tokens that the last join made, if it can be undone.
    pub fn last_joined(&self) -> impl Iterator<Item = u32> {
        let sites = self.history.as_ref().and_then(|(joins, sites)| Some(&sites[joins.last()?.first_site..]));
        sites.into_iter().flatten().map(|site| site.left)
    }

    pub fn word_at(&self, at: u32) -> usize {
        let WordStarts { bits, before } = self.starts[at as usize / 32];
        (before + (bits << (31 - at % 32)).count_ones()) as usize - 1
    }

    fn starts_word(&self, at: u32) -> bool {
        self.starts[at as usize / 32].bits >> (at % 32) & 1 == 1
    }

    fn id(&self, at: u32) -> TokenId {
        self.cells[at as usize].id
    }

    fn length(&self, id: TokenId) -> u32 {
        self.lengths.get(id.wrapping_sub(self.first_id) as usize).copied().unwrap_or(1)
    }

    fn next(&self, at: u32) -> Option<u32> {
        Some(at + self.length(self.id(at)))
            .filter(|&next| (next as usize) < self.cells.len() && !self.starts_word(next))
    }

    fn previous(&self, at: u32) -> Option<u32> {
        (!self.starts_word(at)).then(|| at - self.length(self.id(at - 1)))
    }

    /// Makes the next id of a pair, from left to right. Returns the pairs that this brings about.
    pub fn join(&mut self, pair: PairIndex) -> Range<PairIndex> {
        let first_new_pair = self.pairs.len();
        let first_new_place = self.places.len();
        if let Some((joins, sites)) = &mut self.history {
            joins.push(Join { pair, first_site: sites.len(), first_new_pair, first_new_place });
        }
        let Pair { ids, places, .. } = self.pairs[pair as usize].clone();
        let mut changed = Vec::new();
        let id = self.skip_id(ids);
        for place in places {
            let at = self.places[place as usize];
            if self.cells[at as usize].pair == pair {
                changed.extend(self.join_at(at, id).filter(|previous| changed.last() != Some(previous)));
                changed.push(at);
            }
        }
        self.open.clear();
        self.list_places(first_new_pair, changed.iter().copied());
        if self.history.is_none() && self.places.len() > self.cells.len() + self.cells.len() / 8 {
            self.drop_stale_places();
        }
        first_new_pair as PairIndex..self.pairs.len() as PairIndex
    }

    /// Uses up the next id for a pair, without joining it anywhere.
    pub fn skip_id(&mut self, [left, right]: [TokenId; 2]) -> TokenId {
        self.lengths.push(self.length(left).saturating_add(self.length(right)));
        self.first_id + self.lengths.len() as TokenId - 1
    }

    /// Returns the cell of the token before.
    fn join_at(&mut self, left: u32, id: TokenId) -> Option<u32> {
        let weight = self.words[self.word_at(left)].1;
        let right = left + self.length(self.id(left));
        let previous = self.previous(left);
        let following = self.next(right);
        let [before, _, after] = [previous, Some(left), Some(right)].map(|at| self.end_pair(at, weight));
        self.history.iter_mut().for_each(|(_, sites)| sites.push(Site { left, before, after }));
        self.set_ends(left, id, [id; 2]);
        if let Some(at) = previous {
            self.start_pair(at, [self.id(at), id], weight);
        }
        if let Some(at) = following {
            self.start_pair(left, [id, self.id(at)], weight);
        }
        self.token_count -= weight;
        previous
    }

    /// Writes `ids` in the first and the last cell of the token `id` at `start`.
    fn set_ends(&mut self, start: u32, id: TokenId, [first, last]: [TokenId; 2]) {
        let end = start + self.length(id);
        (self.cells[start as usize].id, self.cells[end as usize - 1].id) = (first, last);
    }

    fn drop_stale_places(&mut self) {
        let mut end = 0;
        for (index, pair) in (0..).zip(&mut self.pairs) {
            let start = end;
            let old = if pair.count > 0 { pair.places.clone() } else { 0..0 };
            for place in old {
                let at = self.places[place as usize];
                self.places[end as usize] = at;
                end += u32::from(self.cells[at as usize].pair == index);
            }
            pair.places = start..end;
        }
        self.places.truncate(end as usize);
    }

    /// Reverses the last join, if that can be done. Returns the pairs whose counts have gone back up.
    pub fn unjoin(&mut self) -> Option<Vec<PairIndex>> {
        let (joins, sites) = self.history.as_mut()?;
        let Join { pair, first_site, first_new_pair, first_new_place } = joins.pop()?;
        let ids = self.pairs[pair as usize].ids;
        let mut restored = vec![pair];
        for Site { left, before, after } in sites.split_off(first_site).into_iter().rev() {
            let weight = self.words[self.word_at(left)].1;
            let right = left + self.length(ids[0]);
            self.set_ends(left, self.id(left), ids);
            for (at, old) in [(self.previous(left), before), (Some(left), pair), (Some(right), after)] {
                self.end_pair(at, weight);
                if let Some(at) = at.filter(|_| old != NO_PAIR) {
                    self.cells[at as usize].pair = old;
                    self.pairs[old as usize].count += weight;
                }
            }
            restored.extend([before, after].into_iter().filter(|&old| (old as usize) < first_new_pair));
            self.token_count += weight;
        }
        self.pairs.truncate(first_new_pair);
        self.places.truncate(first_new_place);
        self.lengths.pop();
        restored.sort_unstable();
        restored.dedup();
        Some(restored)
    }

    fn start_pair(&mut self, at: u32, ids: [TokenId; 2], weight: u64) {
        let index = *self.open.entry(ids).or_insert_with(|| {
            self.pairs.push(Pair { ids, count: 0, places: 0..0 });
            self.pairs.len() as PairIndex - 1
        });
        self.pairs[index as usize].count += weight;
        self.cells[at as usize].pair = index;
    }

    /// Stops counting the pair that starts at a cell, and says which it was.
    fn end_pair(&mut self, at: Option<u32>, weight: u64) -> PairIndex {
        let index = at.map_or(NO_PAIR, |at| std::mem::replace(&mut self.cells[at as usize].pair, NO_PAIR));
        if let Some(pair) = self.pairs.get_mut(index as usize) {
            pair.count -= weight;
        }
        index
    }
}
