//! The choices that are made before training starts.

use super::{base::Base, error::TrainError};
use crate::{
    Tokenizer,
    export::ExportFormat,
    model::{Algorithm, Bpe, Missing, Model, Resolve, Unmatched, WholePiece},
    pipeline::{
        AddedToken, AddedTokens, Matching, Pattern,
        split::{CharKind, Dialect, Known, Matcher, Splitter, Splitters},
    },
    vocab::{MAX_ID, TokenId, Vocab},
};
use std::sync::Arc;

/// The tokens that merging starts from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Alphabet {
    /// The 256 bytes, each with its value as its id.
    #[default]
    Bytes,
    /// The corpus's characters in code point order, after 256 fallback tokens for the bytes of any other.
    Chars,
    /// The corpus's characters alone, as in the textbooks. The tokenizer drops any other.
    Seen,
}

/// Which of the pairs with the highest count wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ties {
    /// The one with the lowest (left id, right id).
    #[default]
    LowestIds,
    /// The one that is met first, reading the words in their order.
    FirstSeen,
}

/// How to train. The default is bytes, the `gpt2` pattern, no minimum count and no special tokens.
#[derive(Clone, Debug)]
pub struct Recipe {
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

    pub fn starts_from(&self) -> Alphabet {
        self.alphabet
    }

    /// The label of its end-of-word symbol.
    pub fn word_end(&self) -> Option<&str> {
        self.end_of_word.as_deref().filter(|_| self.base.is_none())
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
        self.base.as_ref().map(|(base, _)| base)
    }

    pub(super) fn splits_at_whitespace(&self) -> bool {
        self.splitters.stages == [Splitter::removing(CharKind::Whitespace)]
    }

    /// Fails if no corpus could give a vocabulary of this size, so that none need be read first.
    pub fn check_size(&self, size: usize) -> Result<(), TrainError> {
        let bytes = if self.alphabet == Alphabet::Seen { 0 } else { 256 };
        let alphabet = self.base().map_or(bytes + usize::from(self.end_of_word.is_some()), |base| base.vocab().len());
        self.merges_for(size, alphabet).map(drop)
    }

    /// The merges that fit in a vocabulary of `size`, when merging starts from this many tokens.
    pub(super) fn merges_for(&self, size: usize, alphabet: usize) -> Result<usize, TrainError> {
        let least = alphabet + self.special_tokens.len();
        let needs = match (self.alphabet, alphabet > 256, self.special_tokens.len()) {
            _ if self.base.is_some() => "the base's tokens alone",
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
    pub(super) fn splitter(&self) -> Result<Tokenizer, TrainError> {
        if let Some(base) = self.base() {
            return Ok(base.clone());
        }
        let vocab = Vocab::builder().build()?;
        let bpe =
            Bpe::new(&vocab, Unmatched::new(&vocab, Missing::default()), Resolve::BeforeMerging, WholePiece::Always);
        Ok(self.pipeline(Model::new(vocab, Algorithm::Bpe(bpe)), 0))
    }

    /// The pipeline around `model`, with the special tokens numbered from `first_special`.
    pub(super) fn pipeline(&self, model: Model, first_special: TokenId) -> Tokenizer {
        let specials = (first_special..).zip(&self.special_tokens).map(|(id, text)| AddedToken::special(id, text));
        let mut tokenizer = Tokenizer::new(model);
        tokenizer.added = Arc::new(AddedTokens::verbatim(specials.collect(), Matching::Leftmost));
        tokenizer.splitters = Arc::clone(&self.splitters);
        tokenizer
    }
}
