//! The flags that say how to train, which `train` and `grade` share.

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum, builder::PossibleValuesParser};
use mergewalk::{
    export::ExportFormat,
    train::{Algorithm, Alphabet, Recipe, Sample, Ties, samples},
};

#[derive(Args)]
#[command(next_help_heading = "Training")]
pub(super) struct RecipeFlags {
    /// Use a built-in corpus, with its own settings
    #[arg(
        long,
        value_name = "NAME",
        value_parser = PossibleValuesParser::new(samples().iter().map(|sample| sample.name)),
        conflicts_with_all = ["field", "pattern", "alphabet", "counts", "end_of_word"]
    )]
    sample: Option<String>,
    /// How the vocabulary is learned
    #[arg(long, value_enum, default_value_t)]
    algorithm: AlgorithmFlag,
    /// Split by gpt2, cl100k, o200k, llama3, qwen2, tekken, whitespace, none, or a regex [default: gpt2, or whitespace for WordPiece]
    #[arg(long, value_name = "NAME|REGEX", allow_hyphen_values = true)]
    pub pattern: Option<String>,
    /// The tokens that training starts from [default: bytes for BPE, seen for WordPiece, chars for Unigram]
    #[arg(long, value_enum)]
    alphabet: Option<AlphabetFlag>,
    /// Read lines of a word and its count
    #[arg(long, conflicts_with = "field")]
    counts: bool,
    /// End each word with a symbol of its own
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    end_of_word: Option<String>,
    /// Which of the best pairs wins [default: lowest-ids in train, and any in grade]
    #[arg(long, value_enum)]
    pub ties: Option<TiesFlag>,
    /// Stop when no pair occurs N times; Unigram starts from the strings that do
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_count: u64,
    /// Cut TEXT out of the corpus, and give it an id after the learned tokens
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    special_token: Vec<String>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum AlgorithmFlag {
    /// Merge the most frequent pair
    #[default]
    Bpe,
    /// Merge the pair with the highest count(ab) / (count(a) × count(b))
    Wordpiece,
    /// Start from many tokens, and prune those that are needed least
    Unigram,
}

#[derive(Clone, Copy, ValueEnum)]
enum AlphabetFlag {
    /// The 256 bytes
    Bytes,
    /// The corpus's characters, with byte fallback for the rest
    Chars,
    /// The corpus's characters alone
    Seen,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum TiesFlag {
    /// The one with the lowest ids
    LowestIds,
    /// The one met first, reading the words in their order
    FirstSeen,
    /// The one whose (left bytes, right bytes) is greatest, as in Stanford's CS336
    Greatest,
}

impl From<AlgorithmFlag> for Algorithm {
    fn from(flag: AlgorithmFlag) -> Self {
        match flag {
            AlgorithmFlag::Bpe => Algorithm::Bpe,
            AlgorithmFlag::Wordpiece => Algorithm::WordPiece,
            AlgorithmFlag::Unigram => Algorithm::Unigram,
        }
    }
}

impl From<AlphabetFlag> for Alphabet {
    fn from(flag: AlphabetFlag) -> Self {
        match flag {
            AlphabetFlag::Bytes => Alphabet::Bytes,
            AlphabetFlag::Chars => Alphabet::Chars,
            AlphabetFlag::Seen => Alphabet::Seen,
        }
    }
}

impl From<TiesFlag> for Ties {
    fn from(flag: TiesFlag) -> Self {
        match flag {
            TiesFlag::LowestIds => Ties::LowestIds,
            TiesFlag::FirstSeen => Ties::FirstSeen,
            TiesFlag::Greatest => Ties::Greatest,
        }
    }
}

impl RecipeFlags {
    pub fn sample(&self) -> Option<&'static Sample> {
        samples().iter().find(|sample| Some(sample.name) == self.sample.as_deref())
    }

    pub fn reads_counts(&self) -> bool {
        self.counts
    }

    pub fn algorithm(&self) -> Algorithm {
        self.algorithm.into()
    }

    /// An expression is read as the library of `format` would read it.
    pub fn recipe(&self, format: ExportFormat) -> Result<Recipe> {
        let algorithm = self.algorithm();
        let name = algorithm.name();
        let recipe = match self.sample() {
            Some(sample) => sample.recipe()?,
            None => Recipe::default()
                .pattern_for(self.pattern.as_deref().unwrap_or(algorithm.usual_pattern()), format)?
                .alphabet(self.alphabet.map(Alphabet::from).unwrap_or_default())
                .counts(self.counts)
                .end_of_word(self.end_of_word.as_deref().unwrap_or("")),
        };
        let ties = self.ties.map_or(recipe.tie_rule(), Ties::from);
        let recipe = recipe.algorithm(algorithm).ties(ties).min_count(self.min_count);
        ensure!(
            self.alphabet.is_none_or(|asked| recipe.starts_from() == asked.into()),
            "{name} cannot start from that alphabet; WordPiece takes `seen`, and Unigram `chars` or `seen`"
        );
        ensure!(
            self.end_of_word.is_none() || algorithm == Algorithm::Bpe,
            "--end-of-word is for BPE, and not for {name}"
        );
        ensure!(
            self.ties.is_none() || algorithm != Algorithm::Unigram,
            "--ties chooses between pairs, and Unigram merges none"
        );
        Ok(self.special_token.iter().try_fold(recipe, |recipe, token| recipe.special_token(token))?)
    }
}
