//! The alternatives that a recipe chooses between.

use serde::{Deserialize, Serialize};

/// How a vocabulary is learned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Algorithm {
    /// Merges the most frequent pair, again and again.
    #[default]
    Bpe,
    /// Merges the pair with the highest count(ab) / (count(a) × count(b)).
    WordPiece,
    /// Starts with many tokens, and prunes those that the corpus needs least.
    Unigram,
}

impl Algorithm {
    pub const ALL: [Algorithm; 3] = [Algorithm::Bpe, Algorithm::WordPiece, Algorithm::Unigram];

    pub fn name(self) -> &'static str {
        match self {
            Algorithm::Bpe => "BPE",
            Algorithm::WordPiece => "WordPiece",
            Algorithm::Unigram => "Unigram",
        }
    }

    /// The split pattern that it takes unless one is named. WordPiece marks where words start, so it needs no spaces.
    pub fn usual_pattern(self) -> &'static str {
        if self == Algorithm::WordPiece { "whitespace" } else { "gpt2" }
    }

    /// The token for text that has no other. The tokenizers library cannot do without one.
    pub fn unknown_token(self) -> Option<&'static str> {
        match self {
            Algorithm::Bpe => None,
            Algorithm::WordPiece => Some("[UNK]"),
            Algorithm::Unigram => Some("<unk>"),
        }
    }
}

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

/// Which of the pairs with the highest score wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ties {
    /// The one with the lowest (left id, right id).
    #[default]
    LowestIds,
    /// The one that is met first, reading the words in their order.
    FirstSeen,
    /// The one whose (left bytes, right bytes) is greatest, as in Stanford's CS336.
    Greatest,
}

impl Ties {
    /// What it takes, as in "ties go to the pair that is met first".
    pub fn winner(self) -> &'static str {
        match self {
            Ties::LowestIds => "the pair with the lowest ids",
            Ties::FirstSeen => "the pair that is met first",
            Ties::Greatest => "the pair with the greatest bytes",
        }
    }
}
