//! Why training failed.

use crate::{
    corpus::{DocumentError, Place},
    model::EncodeError,
    pipeline::PatternError,
    text::{grouped, visible_within},
    vocab::{MAX_ID, VocabError},
};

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
    #[error("the distinct words of the corpus come to more than 1.3 GiB; train on a sample")]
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
    /// A line of a list of counts is not one.
    #[error("line {line} is not a word and its count, such as `low 5`: `{text}`")]
    #[non_exhaustive]
    NotACount {
        /// The line, from 1.
        line: usize,
        /// Its start, as visible text.
        text: String,
    },
    /// A line of a list of counts has two numbers in a row, which may or may not both belong to the count.
    #[error(
        "in line {line}, `{text}`, it is unclear where the count starts; put a tab between each word and its count"
    )]
    AmbiguousCount {
        /// The line, from 1.
        line: usize,
        /// Its start, as visible text.
        text: String,
    },
    /// A tokenizer cannot be extended or pruned, for this reason.
    #[error("this tokenizer cannot be extended or pruned: {0}")]
    UnsuitableBase(String),
    /// Merges were asked of Unigram.
    #[error("Unigram learns no merges")]
    NoMerges,
    /// The merges can be learned, but no tokenizer can be made of them.
    #[error("a tokenizer can end words with a symbol only if it starts from characters and splits at whitespace")]
    EndOfWord,
}
