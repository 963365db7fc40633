//! The choices that are made before training starts.

use super::{Trainer, words::WordCounts};
use crate::{
    Tokenizer,
    corpus::{Corpus, DocumentError, Notice, Place},
    export::ExportFormat,
    model::{EncodeError, Model},
    pipeline::{
        AddedToken, AddedTokens, Matching, Pattern, PatternError,
        split::{Dialect, Known, Matcher, Splitter, Splitters},
    },
    text::{grouped, visible_within},
    vocab::{MAX_ID, TokenId, VocabError},
};
use std::sync::Arc;

/// A longer word is not text, and would only make tokens too long to store.
pub(super) const MAX_WORD_LEN: usize = 64 << 20;

/// Why a vocabulary could not be trained.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TrainError {
    /// There is no text to learn from.
    #[error("the corpus is empty")]
    EmptyCorpus,
    /// There is text, but none of it reaches the model.
    #[error("nothing is left of the corpus once it is split; check the pattern and the special tokens")]
    NothingLeft,
    /// Places in the corpus's distinct words have 32 bits.
    #[error("the distinct words of the corpus come to more than 4 GiB; train on a sample")]
    CorpusTooLarge,
    /// The size asked for has no room for the tokens that come before any merge.
    #[error("a vocabulary of {} is too small: {needs} take {}", grouped(*.size), grouped(*.least))]
    #[non_exhaustive]
    SizeTooSmall {
        /// The size asked for.
        size: usize,
        /// The smallest size that would do.
        least: usize,
        /// What takes that room, in words.
        needs: &'static str,
    },
    /// The size asked for needs ids above [`MAX_ID`].
    #[error("a vocabulary of {} is above the limit of {}", grouped(*.0), grouped(MAX_ID as usize + 1))]
    SizeTooLarge(usize),
    /// A special token cannot be used.
    #[error("the special token `{}` {reason}", visible_within(.token.as_bytes(), 40))]
    #[non_exhaustive]
    SpecialToken {
        /// Its text.
        token: String,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// A document failed after part of it had been counted.
    #[error("cannot read {0} to its end")]
    Document(Place, #[source] DocumentError),
    /// The pattern is not usable.
    #[error(transparent)]
    Pattern(#[from] PatternError),
    /// The pattern gave up on the text.
    #[error(transparent)]
    Split(#[from] EncodeError),
    /// The tokens do not make a vocabulary.
    #[error(transparent)]
    Vocab(#[from] VocabError),
    /// One word, of this many bytes, is over the limit.
    #[error("the corpus has a word of {} MiB, above the limit of {} MiB; split it by another pattern", .0 >> 20, MAX_WORD_LEN >> 20)]
    WordTooLong(usize),
    /// Training could take this many bytes, and the system does not grant them.
    #[error("training could take {} MiB, above this process's memory limit; train on a sample", grouped(.0 >> 20))]
    OutOfMemory(usize),
}

/// The tokens that merging starts from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Alphabet {
    /// The 256 bytes, each with its value as its id.
    #[default]
    Bytes,
    /// The corpus's characters in code point order, after 256 fallback tokens for the bytes of any other.
    Chars,
}

/// How to train. The default is bytes, the `gpt2` pattern, no minimum count and no special tokens.
#[derive(Clone, Debug)]
pub struct Recipe {
    pattern: String,
    splitters: Arc<Splitters>,
    pub(super) alphabet: Alphabet,
    pub(super) min_count: u64,
    pub(super) special_tokens: Vec<String>,
}

impl Default for Recipe {
    fn default() -> Self {
        let splitters = Arc::new(Splitters::new(vec![Splitter::keeping(Matcher::Known(Known::GPT2))]));
        Recipe {
            pattern: Known::GPT2.name().to_owned(),
            splitters,
            alphabet: Alphabet::Bytes,
            min_count: 1,
            special_tokens: Vec::new(),
        }
    }
}

impl Recipe {
    /// Splits by a [named pattern](crate::pipeline::PATTERN_NAMES), or by an expression as tiktoken would read it.
    pub fn pattern(self, pattern: &str) -> Result<Self, TrainError> {
        self.pattern_for(pattern, ExportFormat::Ranks)
    }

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

    /// Its alphabet.
    pub fn starts_from(&self) -> Alphabet {
        self.alphabet
    }

    /// Fails if no corpus could give a vocabulary of this size, so that none need be read first.
    pub fn check_size(&self, size: usize) -> Result<(), TrainError> {
        self.merges_for(size, 0).map(drop)
    }

    /// The tokenizer that it gives before any text is read: enough to see if a format can hold it.
    pub fn untrained(&self) -> Result<Tokenizer, TrainError> {
        super::tokens::Tokens::new(self.alphabet, []).tokenizer(self, &[])
    }

    /// Step 0 of training on one text.
    pub fn start(&self, text: &str) -> Result<Trainer, TrainError> {
        Trainer::new(self, WordCounts::of_text(self, text)?)
    }

    /// Step 0 of training on a corpus, which is streamed. Only its distinct words are kept.
    pub fn start_on_corpus(&self, corpus: &Corpus, notify: impl FnMut(Notice)) -> Result<Trainer, TrainError> {
        Trainer::new(self, WordCounts::of_corpus(self, corpus, notify)?)
    }

    /// The merges that fit in a vocabulary of `size`, when the alphabet has this many characters.
    pub(super) fn merges_for(&self, size: usize, chars: usize) -> Result<usize, TrainError> {
        let least = 256 + chars + self.special_tokens.len();
        let needs = match (chars, self.special_tokens.len()) {
            (0, 0) => "the bytes alone",
            (0, _) => "the bytes and special tokens alone",
            (_, 0) => "the fallback bytes and the corpus's characters alone",
            _ => "the fallback bytes, the corpus's characters and the special tokens alone",
        };
        if size > MAX_ID as usize + 1 {
            return Err(TrainError::SizeTooLarge(size));
        }
        size.checked_sub(least).ok_or(TrainError::SizeTooSmall { size, least, needs })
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
