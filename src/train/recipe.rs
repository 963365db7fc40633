//! The choices that are made before training starts.

use super::{
    base::Base,
    choices::{Algorithm, Alphabet, Ties},
    error::TrainError,
};
use crate::{
    Tokenizer,
    export::ExportFormat,
    model::{self, Bpe, Missing, Model, Resolve, Unmatched, WholePiece},
    pipeline::{
        AddedToken, AddedTokens, Matching, Pattern,
        split::{CharKind, Dialect, Known, Matcher, Splitter, Splitters},
    },
    vocab::{MAX_ID, TokenKind, Vocab},
};
use std::sync::Arc;

/// How to train. The default is bytes, the `gpt2` pattern, no minimum count and no special tokens.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub(super) algorithm: Algorithm,
    pattern: String,
    splitters: Arc<Splitters>,
    pub(super) alphabet: Alphabet,
    /// Characters that are in the alphabet whether or not the corpus has them.
    pub(super) included: String,
    pub(super) min_count: u64,
    pub(super) special_tokens: Vec<String>,
    pub(super) end_of_word: Option<String>,
    pub(super) ties: Ties,
    pub(super) reads_counts: bool,
    /// Whether Unigram starts only from strings that are part of a longer word, as in Hugging Face's course.
    pub(super) seeds_only_parts: bool,
    pub(super) holds_out: bool,
    pub(super) can_undo: bool,
    /// A tokenizer to continue, and the tokens to add to it.
    pub(super) base: Option<(Tokenizer, usize)>,
}

impl Default for Recipe {
    fn default() -> Self {
        let splitters = Arc::new(Splitters::new(vec![Splitter::keeping(Matcher::Known(Known::GPT2))]));
        Recipe {
            pattern: Known::GPT2.name().to_owned(),
            splitters,
            alphabet: Alphabet::Bytes,
            included: String::new(),
            min_count: 1,
            special_tokens: Vec::new(),
            end_of_word: None,
            ties: Ties::LowestIds,
            reads_counts: false,
            seeds_only_parts: false,
            algorithm: Algorithm::Bpe,
            holds_out: false,
            can_undo: true,
            base: None,
        }
    }
}

impl Recipe {
    /// Splits by a [named pattern](crate::pipeline::PATTERN_NAMES), or by an expression as tiktoken would read it.
    pub fn pattern(self, pattern: &str) -> Result<Self, TrainError> {
        self.pattern_for(pattern, ExportFormat::Ranks)
    }
}

#[doc(hidden)]
impl Recipe {
    /// The same, with an expression read as the library of `format` would read it. tiktoken drops
    /// the text that an expression does not match, and Hugging Face keeps it as pieces of its own.
    pub fn pattern_for(self, pattern: &str, format: ExportFormat) -> Result<Self, TrainError> {
        let dialect = if format == ExportFormat::Ranks { Dialect::Tiktoken } else { Dialect::Oniguruma };
        let splitter = Pattern::parse_as(pattern, dialect)?.into_splitter(dialect);
        Ok(Recipe {
            pattern: pattern.to_owned(),
            splitters: Arc::new(Splitters::new(splitter.into_iter().collect())),
            ..self
        })
    }

    /// Sets how the vocabulary is learned. Only BPE can start from bytes, end words with a symbol or continue a
    /// base, so the others leave those settings unused.
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Recipe { algorithm, ..self }
    }

    /// Keeps a whole word out of Unigram's seed vocabulary, unless it is part of another.
    pub fn seed_only_parts(self, seeds_only_parts: bool) -> Self {
        Recipe { seeds_only_parts, ..self }
    }

    /// Sets the tokens that merging starts from.
    pub fn alphabet(self, alphabet: Alphabet) -> Self {
        Recipe { alphabet, ..self }
    }

    /// Puts these into an alphabet of characters, even if the corpus lacks them.
    pub fn including(self, characters: &str) -> Self {
        Recipe { included: characters.to_owned(), ..self }
    }

    /// Ends each word with a symbol of its own, which has this label and counts in the alphabet. An empty one is none.
    pub fn end_of_word(self, label: &str) -> Self {
        Recipe { end_of_word: Some(label.to_owned()).filter(|label| !label.is_empty()), ..self }
    }

    /// Sets how ties are broken.
    pub fn ties(self, ties: Ties) -> Self {
        Recipe { ties, ..self }
    }

    /// Reads the corpus as lines of a word and its count.
    pub fn counts(self, reads_counts: bool) -> Self {
        Recipe { reads_counts, ..self }
    }

    /// Keeps about one line in twenty out of training, for the held-out curve.
    pub fn hold_out(self, holds_out: bool) -> Self {
        Recipe { holds_out, ..self }
    }

    /// Saves memory by keeping nothing for [`undo`](super::Trainer::undo), which then does nothing.
    pub fn without_undo(self) -> Self {
        Recipe { can_undo: false, ..self }
    }

    /// Continues the merges of `base`, whose own pipeline and tokens take the place of the pattern and
    /// the alphabet. Up to half of the `count` tokens to come may go to characters that it lacks.
    pub fn extending(self, base: &Tokenizer, count: usize) -> Result<Self, TrainError> {
        Base::check(base).map(|()| Recipe { base: Some((base.clone(), count)), special_tokens: Vec::new(), ..self })
    }

    /// Only reads a corpus into the words that `base` would see.
    pub(super) fn splitting_as(base: &Tokenizer) -> Self {
        Recipe { base: Some((base.clone(), 0)), ..Recipe::default() }
    }

    /// The same from the alphabet again.
    pub fn without_base(self) -> Self {
        Recipe { base: None, ..self }
    }

    /// Stops training when no pair occurs this often.
    pub fn min_count(self, count: u64) -> Self {
        Recipe { min_count: count.max(1), ..self }
    }

    /// Adds a special token. It is cut out of the corpus, and takes an id after the last merge.
    pub fn special_token(mut self, text: &str) -> Result<Self, TrainError> {
        let reason = match text.chars().count() {
            0 => "is empty",
            1 => "is one character, which the alphabet already covers",
            _ if self.special_tokens.iter().any(|known| known == text) => "is given twice",
            _ => {
                self.special_tokens.push(text.to_owned());
                return Ok(self);
            }
        };
        Err(TrainError::SpecialToken { token: text.to_owned(), reason })
    }

    /// Its pattern, as it was given.
    pub fn pattern_name(&self) -> &str {
        &self.pattern
    }

    pub fn learns_by(&self) -> Algorithm {
        self.algorithm
    }

    pub fn starts_from(&self) -> Alphabet {
        match (self.algorithm, self.alphabet) {
            (Algorithm::WordPiece, _) => Alphabet::Seen,
            (Algorithm::Unigram, Alphabet::Bytes) => Alphabet::Chars,
            (_, alphabet) => alphabet,
        }
    }

    pub fn seeds_only_parts(&self) -> bool {
        self.seeds_only_parts
    }

    pub fn least_count(&self) -> u64 {
        self.min_count
    }

    pub fn special_tokens(&self) -> &[String] {
        &self.special_tokens
    }

    pub(crate) fn without_special_tokens(self) -> Self {
        Recipe { special_tokens: Vec::new(), ..self }
    }

    /// The number of tokens that follow the learned ones: the unknown token and the special tokens.
    pub(super) fn reserved_len(&self) -> usize {
        let unknown =
            self.algorithm.unknown_token().filter(|unknown| self.special_tokens.iter().all(|token| token != unknown));
        self.special_tokens.len() + usize::from(unknown.is_some())
    }

    /// The label of its end-of-word symbol.
    pub fn word_end(&self) -> Option<&str> {
        self.end_of_word.as_deref().filter(|_| self.base.is_none() && self.algorithm == Algorithm::Bpe)
    }

    /// How it breaks ties.
    pub fn tie_rule(&self) -> Ties {
        self.ties
    }

    /// Whether its corpus is a list of counts.
    pub fn reads_counts(&self) -> bool {
        self.reads_counts
    }

    /// The tokenizer that it continues.
    pub fn base(&self) -> Option<&Tokenizer> {
        self.base.as_ref().map(|(base, _)| base).filter(|_| self.algorithm == Algorithm::Bpe)
    }

    pub(super) fn splits_at_whitespace(&self) -> bool {
        self.splitters.stages == [Splitter::removing(CharKind::Whitespace)]
    }

    /// Whether its pattern cuts `text`, or drops some of it.
    pub(crate) fn cuts_through(&self, text: &[u8]) -> bool {
        let Some(text) = text.utf8_chunks().map(|chunk| chunk.valid()).max_by_key(|text| text.len()) else {
            return false;
        };
        let mut is_whole = text.is_empty();
        let split = self.splitter().is_ok_and(|splitter| {
            splitter.for_each_piece(text, |piece, _| is_whole |= piece.len() == text.len()).is_ok()
        });
        split && !is_whole
    }

    /// Fails if no corpus could give a vocabulary of this size, so that none need be read first.
    pub fn check_size(&self, size: usize) -> Result<(), TrainError> {
        let bytes = if self.starts_from() == Alphabet::Seen { 0 } else { 256 };
        let alphabet = self.base().map_or(bytes + usize::from(self.word_end().is_some()), |base| base.vocab().len());
        self.merges_for(size, alphabet).map(drop)
    }

    /// The merges that fit in a vocabulary of `size`, when merging starts from this many tokens.
    pub(super) fn merges_for(&self, size: usize, alphabet: usize) -> Result<usize, TrainError> {
        let least = alphabet + self.reserved_len();
        let needs = match (self.starts_from(), alphabet > 256, self.reserved_len()) {
            _ if self.base().is_some() => "the base's tokens alone",
            (Alphabet::Seen, _, 0) => "the corpus's characters alone",
            (Alphabet::Seen, ..) => "the corpus's characters and the special tokens alone",
            (Alphabet::Chars, true, 0) => "the fallback bytes and the corpus's characters alone",
            (Alphabet::Chars, true, _) => "the fallback bytes, the corpus's characters and the special tokens alone",
            (.., 0) => "the bytes alone",
            _ => "the bytes and special tokens alone",
        };
        if size > MAX_ID as usize + 1 {
            return Err(TrainError::SizeTooLarge(size));
        }
        size.checked_sub(least).ok_or(TrainError::SizeTooSmall { size, least, needs })
    }

    /// Its stages before the model. Its own model claims whole pieces, so that a long document is cut
    /// only where the pattern cuts it anyway, and never between two bytes that have yet to merge.
    pub(crate) fn splitter(&self) -> Result<Tokenizer, TrainError> {
        if let Some(base) = self.base() {
            return Ok(base.clone());
        }
        let vocab = Vocab::builder().build()?;
        let bpe =
            Bpe::new(&vocab, Unmatched::new(&vocab, Missing::default()), Resolve::BeforeMerging, WholePiece::Always);
        let specials = (0..).zip(&self.special_tokens).map(|(id, text)| AddedToken::special(id, text));
        Ok(self.pipeline(Model::new(vocab, model::Algorithm::Bpe(bpe)), specials.collect()))
    }

    /// Gives the special tokens the ids after the last of `vocab`.
    pub(super) fn declare_specials(&self, vocab: &mut Vocab) -> Result<Vec<AddedToken>, TrainError> {
        let declare = |token: &String| match vocab.id_of_spelling(token) {
            Some(id) if self.algorithm.unknown_token() == Some(token) => Ok(AddedToken::special(id, token)),
            // Hugging Face would give both the same id.
            Some(_) => {
                let reason = "is how tokenizer.json spells an ordinary token of this vocabulary";
                Err(TrainError::SpecialToken { token: token.clone(), reason })
            }
            None => {
                let id = vocab.id_limit();
                vocab.declare(id, token, TokenKind::Special)?;
                Ok(AddedToken::special(id, token))
            }
        };
        self.special_tokens.iter().map(declare).collect()
    }

    pub(super) fn pipeline(&self, model: Model, specials: Vec<AddedToken>) -> Tokenizer {
        let mut tokenizer = Tokenizer::new(model);
        tokenizer.added = Arc::new(AddedTokens::verbatim(specials, Matching::Leftmost));
        tokenizer.splitters = Arc::clone(&self.splitters);
        tokenizer
    }
}
