//! Immutable tokens, ids, ranks and special tokens.

mod builder;
mod id;
mod index;
mod join;
mod merges;
pub(crate) mod notation;
mod outside;
mod resolve;
mod table;
#[cfg(test)]
mod tests;
mod token;

pub(crate) use builder::Shadowed;
pub use builder::{VocabBuilder, VocabError};
pub(crate) use index::Aligned;
pub(crate) use join::{Joiner, KeyGuess, Probe};
pub(crate) use merges::{ListedMerge, Merges, NO_RANK, Repeats};
pub(crate) use notation::Notation;
pub(crate) use table::TokenTable;
pub use token::{Token, TokenKind};

use crate::text::starts_char;
pub use id::{MAX_ID, Rank, TokenId};
use memchr::memmem::Finder;
use outside::Outside;
use std::{
    cmp::Reverse,
    sync::{Arc, OnceLock},
};

/// The tokens of a tokenizer, and the rule that ranks their merges. Ids may have holes.
///
/// [`VocabBuilder::build`] checks that a byte-level vocabulary has all 256 bytes, that no token is
/// empty, and that no bytes appear twice within a kind.
///
/// ```
/// use mergewalk::vocab::{TokenKind, Vocab};
///
/// let mut builder = Vocab::byte_level_builder();
/// for byte in 0..=255 {
///     builder.token(byte.into(), &[byte], TokenKind::Ordinary);
/// }
/// let vocab = builder.token(256, b"hi", TokenKind::Ordinary).build()?.ranked_by_id();
/// assert_eq!(vocab.find(b"hi", TokenKind::Ordinary).and_then(|token| token.rank()), Some(256));
/// # Ok::<(), mergewalk::vocab::VocabError>(())
/// ```
///
/// The fourth invariant is that nothing changes a vocabulary once it is built:
///
/// ```compile_fail,E0594
/// # let vocab = mergewalk::vocab::Vocab::builder().build().unwrap();
/// vocab.token(0).unwrap().bytes()[0] = b'x';
/// ```
#[derive(Clone, Debug)]
pub struct Vocab {
    /// What the model can look up. A key is a token's bytes with its marks, as in `##ing`, so that
    /// one lookup here answers as the reference's map of spellings does.
    table: Arc<TokenTable>,
    /// `None` at a hole.
    kinds: Vec<Option<TokenKind>>,
    outside_model: Outside,
    notation: Notation,
    merges: Option<Arc<Merges>>,
    scores: Arc<[f64]>,
    faults: Vec<VocabError>,
    adjacent_bytes: OnceLock<Arc<[bool]>>,
    longest_key_len: OnceLock<usize>,
}

impl Vocab {
    /// Starts a vocabulary whose tokens are text.
    pub fn builder() -> VocabBuilder {
        VocabBuilder::default()
    }

    /// Starts a vocabulary whose tokens are any bytes, and which must have all 256 single bytes.
    pub fn byte_level_builder() -> VocabBuilder {
        VocabBuilder::with_notation(Notation { byte_level: true, ..Notation::default() })
    }

    /// The number of tokens, which holes do not add to.
    pub fn len(&self) -> usize {
        self.kinds.iter().flatten().count()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.kinds.iter().all(Option::is_none)
    }

    /// The token with this id.
    #[inline]
    pub fn token(&self, id: TokenId) -> Option<Token<'_>> {
        let kind = self.kind(id)?;
        let outside = if kind == TokenKind::Ordinary { None } else { self.outside_model.key(id) };
        let key = outside.unwrap_or_else(|| self.table.key(id));
        Some(Token { vocab: self, id, kind, key, in_model: outside.is_none() })
    }

    /// The token of this kind with these bytes.
    pub fn find(&self, bytes: &[u8], kind: TokenKind) -> Option<Token<'_>> {
        let in_model = match (kind, bytes, &self.notation.continuation) {
            (TokenKind::ByteFallback, &[byte], _) => self.fallback_id(byte),
            (TokenKind::Continuation, _, Some(prefix)) => self.lookup(&[prefix.as_bytes(), bytes].concat()),
            _ => self.lookup(bytes),
        };
        let candidates = in_model.into_iter().chain(self.outside_model.ids(bytes));
        candidates.filter_map(|id| self.token(id)).find(|token| token.kind == kind)
    }

    /// Every token, by id.
    pub fn tokens(&self) -> impl DoubleEndedIterator<Item = Token<'_>> + Clone {
        (0..self.id_limit()).filter_map(|id| self.token(id))
    }

    /// The same tokens, with a pair ranked by the id of its joined bytes, as tiktoken does.
    pub fn ranked_by_id(self) -> Self {
        self.ranked_from(0)
    }
}

#[doc(hidden)]
impl Vocab {
    /// One more than the highest id.
    pub fn id_limit(&self) -> TokenId {
        self.kinds.len() as TokenId
    }

    /// Whether tokens are any bytes rather than whole characters.
    pub fn is_byte_level(&self) -> bool {
        self.notation.byte_level
    }

    /// The token that the merge of this rank makes.
    pub fn token_by_rank(&self, rank: Rank) -> Option<Token<'_>> {
        self.token(self.merges.as_ref()?.id_at(rank)?).filter(|token| token.in_model)
    }

    /// The special tokens, longest first, then by id.
    pub fn special_tokens(&self) -> Vec<Token<'_>> {
        let ids = (0..).zip(&self.kinds).filter(|(_, kind)| **kind == Some(TokenKind::Special));
        let mut specials: Vec<_> = ids.filter_map(|(id, _)| self.token(id)).collect();
        specials.sort_by_key(|token| Reverse(token.key.len()));
        specials
    }

    /// The ids below [`id_limit`](Self::id_limit) that name no token.
    pub fn holes(&self) -> impl Iterator<Item = TokenId> {
        (0..).zip(&self.kinds).filter(|(_, kind)| kind.is_none()).map(|(id, _)| id)
    }

    /// The number of merges that the rule allows.
    pub fn merge_count(&self) -> usize {
        self.merge_ranks().count()
    }

    /// The invariants that its file broke. The loader did what the reference library does.
    pub fn faults(&self) -> &[VocabError] {
        &self.faults
    }

    /// The same tokens, with a pair ranked by the score of its joined bytes, as SentencePiece does.
    /// `scores` goes by id; a token beyond its end scores 0.
    pub fn ranked_by_score(self, scores: Vec<f64>) -> Self {
        let vocab = self.with_scores(scores);
        let has_two_symbols = |key: &[u8]| key.iter().skip(1).any(|&b| vocab.notation.byte_level || starts_char(b));
        let mergeable = vocab
            .tokens()
            .filter(|token| token.in_model && token.kind != TokenKind::ByteFallback && has_two_symbols(token.key));
        let merges = Merges::by_score(mergeable.map(Token::id), &vocab.scores);
        vocab.with_merges(merges)
    }

    /// The same tokens, with a pair ranked by its place in `pairs`, as `tokenizer.json` does. The
    /// halves are given by their [spelling](Token::spelling).
    pub fn ranked_by_list<'a>(self, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self, VocabError> {
        let list = self.resolve_merges(&mut pairs.into_iter(), 0)?;
        Ok(self.with_merges(Merges::listed(list, Repeats::LastWins)))
    }
}

/// What resolving one listed merge leaves for the next.
#[derive(Default)]
pub(crate) struct MergeScratch {
    bytes: Vec<u8>,
    last_merged: TokenId,
}

/// What loaders and models need.
impl Vocab {
    fn assemble(table: Arc<TokenTable>, kinds: Vec<Option<TokenKind>>, notation: Notation) -> Self {
        Vocab {
            table,
            kinds,
            outside_model: Outside::default(),
            notation,
            merges: None,
            scores: Arc::default(),
            faults: Vec::new(),
            adjacent_bytes: OnceLock::new(),
            longest_key_len: OnceLock::new(),
        }
    }

    /// A byte-level vocabulary from a table that the build script has checked.
    pub(crate) fn prepared(table: TokenTable) -> Self {
        let kinds = vec![Some(TokenKind::Ordinary); table.len()];
        Self::assemble(Arc::new(table), kinds, Notation { byte_level: true, ..Notation::default() })
    }

    pub(crate) fn ranked_from(self, first_id: TokenId) -> Self {
        let end_id = self.table.len() as TokenId;
        self.with_merges(Merges::ByRank { first_id, end_id })
    }

    pub(crate) fn with_merges(self, merges: Merges) -> Self {
        Vocab { merges: Some(Arc::new(merges)), ..self }
    }

    pub(crate) fn with_scores(self, mut scores: Vec<f64>) -> Self {
        scores.resize(self.kinds.len(), 0.0);
        Vocab { scores: scores.into(), ..self }
    }

    /// Gives an existing token another kind.
    pub(crate) fn set_kind(&mut self, id: TokenId, kind: TokenKind) {
        match self.kinds.get_mut(id as usize) {
            Some(Some(slot)) => *slot = kind,
            _ => self.faults.push(VocabError::SpecialOutOfRange(id)),
        }
    }

    /// Records an added or special token, which may or may not be in the model already.
    pub(crate) fn declare(&mut self, id: TokenId, text: &str, kind: TokenKind) -> Result<(), VocabError> {
        if id > MAX_ID {
            return Err(VocabError::IdTooLarge(id));
        }
        match self.token(id) {
            Some(token) if token.spelling() == text && token.kind == TokenKind::Unknown => return Ok(()),
            Some(token) if token.spelling() == text => {}
            other => {
                self.faults.extend(other.map(|_| VocabError::DuplicateId(id)));
                self.outside_model.insert(id, text.as_bytes());
            }
        }
        self.kinds.resize(self.kinds.len().max(id as usize + 1), None);
        self.kinds[id as usize] = Some(kind);
        Ok(())
    }

    pub(crate) fn notation(&self) -> &Notation {
        &self.notation
    }

    #[inline]
    pub(crate) fn merges(&self) -> Option<&Merges> {
        self.merges.as_deref()
    }

    pub(crate) fn scores(&self) -> &[f64] {
        &self.scores
    }

    pub(crate) fn merge_ranks(&self) -> impl Iterator<Item = Rank> {
        self.merges.iter().flat_map(|merges| merges.ranks(&self.table))
    }

    #[inline]
    pub(crate) fn kind(&self, id: TokenId) -> Option<TokenKind> {
        *self.kinds.get(id as usize)?
    }

    /// The ids whose keys in the model contain what `finder` looks for.
    pub(crate) fn ids_containing(&self, finder: &Finder<'_>) -> impl Iterator<Item = TokenId> {
        self.table.ids_containing(finder.needle().len(), |keys| finder.find(keys))
    }

    /// The id that the model finds under `key`.
    #[inline]
    pub(crate) fn lookup(&self, key: &[u8]) -> Option<TokenId> {
        self.table.get(key)
    }

    /// Every key that the model can find, with its id.
    pub(crate) fn model_keys(&self) -> impl Iterator<Item = (&[u8], TokenId)> {
        let keys = (0..self.table.len() as TokenId).map(|id| (self.table.key(id), id));
        keys.filter(|&(key, id)| self.kind(id) == Some(TokenKind::Ordinary) || self.lookup(key) == Some(id))
    }

    #[inline]
    pub(crate) fn key_len(&self, id: TokenId) -> usize {
        self.table.key(id).len()
    }

    pub(crate) fn longest_key_len(&self) -> usize {
        *self
            .longest_key_len
            .get_or_init(|| (0..self.table.len() as TokenId).map(|id| self.table.key(id).len()).max().unwrap_or(0))
    }

    /// Whether any key that the model can find has `first` directly before `second`.
    pub(crate) fn has_adjacent(&self, first: u8, second: u8) -> bool {
        let index = || {
            let mut seen = vec![false; 1 << 16];
            for two in self.model_keys().flat_map(|(key, _)| key.windows(2)) {
                seen[usize::from(u16::from_be_bytes([two[0], two[1]]))] = true;
            }
            seen.into()
        };
        self.adjacent_bytes.get_or_init(index)[usize::from(u16::from_be_bytes([first, second]))]
    }

    pub(crate) fn fallback_id(&self, byte: u8) -> Option<TokenId> {
        self.lookup(notation::fallback_spelling(byte).as_bytes())
    }

    /// The id of the token that a file spells this way.
    pub(crate) fn id_of_spelling(&self, spelling: &str) -> Option<TokenId> {
        self.find_spelled(spelling, &mut Vec::new())
    }

    /// The id of the token with this [label](Token::label).
    pub(crate) fn id_of_label(&self, label: &[u8]) -> Option<TokenId> {
        self.lookup(label).or_else(|| self.outside_model.ids(label).next())
    }

    /// Whether the model itself has this token, so that it keeps its id whatever is added.
    pub(crate) fn is_in_model(&self, spelling: &str) -> bool {
        self.find_in_model(spelling, &mut Vec::new()).is_some()
    }

    fn find_spelled(&self, spelling: &str, scratch: &mut Vec<u8>) -> Option<TokenId> {
        self.find_in_model(spelling, scratch).or_else(|| self.outside_model.ids(spelling.as_bytes()).next())
    }

    fn find_in_model(&self, spelling: &str, scratch: &mut Vec<u8>) -> Option<TokenId> {
        scratch.clear();
        if self.notation.byte_level {
            notation::unspell_into(spelling, scratch).then(|| self.lookup(scratch)).flatten()
        } else {
            self.lookup(spelling.as_bytes())
        }
    }

    /// Finds both halves of a listed merge and its result, which loses the right half's prefix.
    pub(crate) fn resolve_merge(
        &self,
        rank: usize,
        (left, right): (&str, &str),
        MergeScratch { bytes: scratch, last_merged }: &mut MergeScratch,
    ) -> Result<ListedMerge, VocabError> {
        let missing = |spelling: &str| VocabError::MergeWithoutToken { rank, spelling: spelling.to_owned() };
        let left_id = self.find_spelled(left, scratch).ok_or_else(|| missing(left))?;
        let right_id = self.find_spelled(right, scratch).ok_or_else(|| missing(right))?;
        let prefix_len = self.notation.continuation.as_ref().map_or(0, String::len);
        let left_key = self.table.key(left_id);
        let right_key = self.table.key(right_id);
        let merged = match right_key.get(prefix_len..) {
            Some(rest) if !left_key.is_empty() && !right_key.is_empty() => {
                scratch.clear();
                scratch.extend_from_slice(left_key);
                scratch.extend_from_slice(rest);
                // Lists go in the order of their results, so guessing spares a lookup far away in memory.
                let is_result =
                    |&id: &TokenId| self.table.key(id) == &scratch[..] && self.kind(id) == Some(TokenKind::Ordinary);
                [*last_merged, *last_merged + 1].into_iter().find(is_result).or_else(|| self.lookup(scratch))
            }
            _ => None,
        };
        let joined = || [left, right.get(prefix_len..).unwrap_or(right)].concat();
        let merged = merged.or_else(|| self.find_spelled(&joined(), scratch)).ok_or_else(|| missing(&joined()))?;
        *last_merged = merged;
        Ok(ListedMerge { left: left_id, right: right_id, merged })
    }
}
