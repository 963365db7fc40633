//! The algorithms that turn one piece of text into tokens, and the stepper that walks them.

mod bpe;
mod cut_points;
mod equivalence;
mod error;
mod lattice;
mod lookup;
mod order;
mod steering;
mod stepper;
mod symbol;
mod tree;
mod trie;
mod unigram;
mod wordpiece;

pub(crate) use bpe::{BatchedMerger, Bpe, Resolve, Scratch, WholePiece};
pub(crate) use cut_points::CutPoints;
#[doc(hidden)]
pub use lattice::{Edge, Lattice};
pub(crate) use lookup::Lookup;
#[doc(hidden)]
pub use lookup::LookupUnit;
pub(crate) use order::MergeOrder;
#[doc(hidden)]
pub use steering::{Dropout, Probability, Steering};
pub(crate) use stepper::Layout;
#[doc(hidden)]
pub use stepper::{Candidate, Growth, Pair, Piece, RealTokens, Role, StepTree, Take};
pub use stepper::{Span, Step, StepKind, Stepper};
#[doc(hidden)]
pub use symbol::Missing;
pub(crate) use symbol::{Symbol, Unmatched};
pub(crate) use tree::Derivation;
#[doc(hidden)]
pub use tree::MergeTree;
pub(crate) use unigram::{Precision, Unigram};
pub(crate) use wordpiece::WordPiece;

use crate::{
    text::Origin,
    vocab::{Token, TokenId, TokenKind, Vocab},
};
use bpe::WordPart;
pub use error::EncodeError;
use std::sync::Arc;
use trie::Trie;

/// The family of a [`Model`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum ModelKind {
    /// Merges that start from bytes.
    ByteBpe,
    /// Merges that start from characters.
    CharBpe,
    /// Longest prefixes.
    WordPiece,
    /// The best-scoring path.
    Unigram,
    /// A plain table.
    Lookup(LookupUnit),
}

impl ModelKind {
    /// Its name on screen, such as `byte-level BPE`.
    pub fn name(self) -> &'static str {
        match self {
            ModelKind::ByteBpe => "byte-level BPE",
            ModelKind::CharBpe => "character BPE",
            ModelKind::WordPiece => "WordPiece",
            ModelKind::Unigram => "Unigram",
            ModelKind::Lookup(LookupUnit::Char) => "character lookup",
            ModelKind::Lookup(LookupUnit::Word) => "word lookup",
            ModelKind::Lookup(LookupUnit::Longest) => "longest-match lookup",
        }
    }

    /// Whether its steps are merges.
    pub fn is_bpe(self) -> bool {
        matches!(self, ModelKind::ByteBpe | ModelKind::CharBpe)
    }
}

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "a model has one, and a box would cost a load for each word")]
pub(crate) enum Algorithm {
    Bpe(Bpe),
    WordPiece(WordPiece),
    Unigram(Unigram),
    Lookup(Lookup),
}

/// A vocabulary and the algorithm that applies it. Clones share both.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Model {
    vocab: Arc<Vocab>,
    algorithm: Arc<Algorithm>,
    steering: Steering,
}

impl Model {
    /// BPE over a [ranked](Vocab::ranked_by_id) vocabulary. It starts from bytes if the vocabulary
    /// is byte-level, and otherwise from characters; `missing` stands in for one that has no token.
    pub fn bpe(vocab: Vocab, missing: Missing) -> Self {
        let bpe = Bpe::new(&vocab, Unmatched::new(&vocab, missing), Resolve::BeforeMerging, WholePiece::Never);
        Model::new(vocab, Algorithm::Bpe(bpe))
    }

    pub(crate) fn new(vocab: Vocab, algorithm: Algorithm) -> Self {
        Model { vocab: Arc::new(vocab), algorithm: Arc::new(algorithm), steering: Steering::default() }
    }

    /// Its vocabulary.
    pub fn vocab(&self) -> &Vocab {
        &self.vocab
    }

    /// Its family.
    pub fn kind(&self) -> ModelKind {
        match self.algorithm() {
            Algorithm::Bpe(_) if self.vocab.is_byte_level() => ModelKind::ByteBpe,
            Algorithm::Bpe(_) => ModelKind::CharBpe,
            Algorithm::WordPiece(_) => ModelKind::WordPiece,
            Algorithm::Unigram(_) => ModelKind::Unigram,
            Algorithm::Lookup(lookup) => ModelKind::Lookup(lookup.unit),
        }
    }

    /// How merging builds a token from its own bytes. Without merges, the tree is a single leaf.
    pub fn merge_tree(&self, id: TokenId) -> Option<MergeTree> {
        Some(MergeTree::of(self, self.vocab.token(id)?))
    }

    pub(crate) fn algorithm(&self) -> &Algorithm {
        &self.algorithm
    }

    pub(crate) fn as_bpe(&self) -> Option<&Bpe> {
        match self.algorithm() {
            Algorithm::Bpe(bpe) => Some(bpe),
            _ => None,
        }
    }

    /// The same algorithm over a vocabulary that differs only in its added tokens.
    pub(crate) fn with_vocab(&self, vocab: Vocab) -> Self {
        Model { vocab: Arc::new(vocab), ..self.clone() }
    }

    /// The size of its vocabulary, less the tokens whose merges are switched off.
    pub fn usable_len(&self) -> usize {
        self.vocab.len() - self.as_bpe().map_or(0, |bpe| bpe.switched_off)
    }

    /// The same model with only its first `count` merges, if it has merges.
    pub(crate) fn with_max_merges(&self, count: usize) -> Option<Self> {
        let bpe = self.as_bpe()?.with_rank_limit(&self.vocab, self.vocab.merge_ranks().nth(count));
        Some(Model { algorithm: Arc::new(Algorithm::Bpe(bpe)), ..self.clone() })
    }

    pub fn steering(&self) -> &Steering {
        &self.steering
    }

    /// The same model with `steering` in place of its own. Each banned token must be one that a step [can make](Self::can_make).
    pub(crate) fn with_steering(&self, steering: Steering) -> Self {
        let mut algorithm = self.algorithm().clone();
        let ban_in = |trie: &mut Trie| {
            let lifted = self.steering.banned.iter().map(|&id| (id, id));
            for (id, found_as) in lifted.chain(steering.banned.iter().map(|&id| (id, Symbol::NO_ID))) {
                if let Some(token) = self.vocab.token(id) {
                    trie.set_id(token.label(), found_as);
                }
            }
        };
        match &mut algorithm {
            Algorithm::Bpe(bpe) => bpe.banned = steering.banned[..].into(),
            Algorithm::WordPiece(model) => ban_in(&mut model.trie),
            Algorithm::Unigram(model) => {
                ban_in(&mut model.trie);
                model.banned = steering.banned[..].into();
            }
            Algorithm::Lookup(_) => {}
        }
        Model { vocab: Arc::clone(&self.vocab), algorithm: Arc::new(algorithm), steering }
    }

    /// Whether some step could make this token if it were not banned. No step makes a starting symbol.
    pub(crate) fn can_make(&self, token: Token<'_>) -> bool {
        let is_text = token.is_in_model() && matches!(token.kind(), TokenKind::Ordinary | TokenKind::Continuation);
        is_text
            && match self.algorithm() {
                Algorithm::Bpe(_) => self.derivation(token, &mut Scratch::default()) != Derivation::Leaf,
                Algorithm::Unigram(model) => {
                    model.banned.contains(&token.id()) || model.can_match(token.label(), token.id())
                }
                Algorithm::WordPiece(_) => true,
                Algorithm::Lookup(_) => false,
            }
    }

    /// Whether the tokens before and after two neighbouring characters are independent, even within
    /// one piece. Only plain merges and character lookups can promise that.
    pub(crate) fn never_joins(&self, before: char, after: char) -> bool {
        let before = before.to_string().into_bytes();
        let after = after.to_string().into_bytes();
        let first_symbol = if self.vocab.is_byte_level() { &after[..1] } else { &after[..] };
        let notation = self.vocab.notation();
        let is_plain = match self.algorithm() {
            Algorithm::Bpe(bpe) => {
                let drops_text = bpe.resolve == Resolve::BeforeMerging && !bpe.unmatched.covers_everything(&self.vocab);
                bpe.whole_piece == WholePiece::Never
                    && !drops_text
                    && notation.continuation.is_none()
                    && notation.word_end.is_none()
            }
            Algorithm::Lookup(lookup) => lookup.unit == LookupUnit::Char,
            Algorithm::WordPiece(_) | Algorithm::Unigram(_) => false,
        };
        is_plain
            && self.vocab.lookup(first_symbol).is_some()
            && !self.vocab.has_adjacent(before[before.len() - 1], after[0])
    }

    /// Replaces `tokens` with the final tokens of one piece.
    pub(crate) fn tokenize(
        &self,
        piece: &[u8],
        scratch: &mut Scratch,
        tokens: &mut Vec<Symbol>,
    ) -> Result<(), EncodeError> {
        let Some(id) = self.whole_piece_id(piece) else { return self.tokenize_in_parts(piece, scratch, tokens) };
        tokens.clear();
        tokens.push(Symbol::new(0..piece.len(), id));
        Ok(())
    }

    /// The same for a piece in its place in a text, which decides the draws of any dropout.
    pub(crate) fn tokenize_at(
        &self,
        piece: &[u8],
        origin: Origin<'_>,
        role: Role,
        scratch: &mut Scratch,
        tokens: &mut Vec<Symbol>,
    ) -> Result<(), EncodeError> {
        let Some((bpe, dropout)) = self.as_bpe().zip(self.steering.dropout) else {
            return self.tokenize(piece, scratch, tokens);
        };
        if piece.len() >= u32::MAX as usize {
            return Err(EncodeError::TooLong);
        }
        tokens.clear();
        bpe.seed(&self.vocab, piece, WordPart::WHOLE, tokens)?;
        let skips = dropout.skips(origin.source(0..piece.len()).start, role == Role::Pair);
        bpe.merge_with_dropout(&self.vocab, piece, tokens, skips, |_, _| {});
        bpe.settle(&self.vocab, piece, tokens)
    }

    /// The token that a piece is taken as without merging, if the model does that.
    #[inline]
    pub(crate) fn whole_piece_id(&self, piece: &[u8]) -> Option<TokenId> {
        self.as_bpe()?.whole_piece_id(&self.vocab, piece)
    }

    /// Where the parts of a piece merge on their own.
    pub(crate) fn cut_points(&self) -> Option<&CutPoints> {
        self.as_bpe()?.cut_points(&self.vocab)
    }

    /// Like [`tokenize`](Self::tokenize), but never takes the piece whole.
    pub(crate) fn tokenize_in_parts(
        &self,
        piece: &[u8],
        scratch: &mut Scratch,
        tokens: &mut Vec<Symbol>,
    ) -> Result<(), EncodeError> {
        tokens.clear();
        if piece.len() >= u32::MAX as usize {
            return Err(EncodeError::TooLong);
        }
        match self.algorithm() {
            Algorithm::Bpe(bpe) => bpe.tokenize(&self.vocab, piece, scratch, tokens),
            Algorithm::WordPiece(model) => model.tokenize(piece, tokens),
            Algorithm::Unigram(model) => model.tokenize(&self.vocab, piece, tokens),
            Algorithm::Lookup(model) => model.tokenize(&self.vocab, piece, tokens),
        }
    }
}
