//! Split patterns by name or by expression.

use super::{
    Dialect, Matcher, Regex, Splitter,
    scanner::{Scanner, Words},
};
use crate::text::printable;
use std::sync::Arc;

/// Why a pattern cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PatternError {
    /// A bare word is taken for a name, and this is not one.
    #[error("unknown pattern `{0}`; use {names}, or a regular expression", names = PATTERN_NAMES.join(", "))]
    UnknownName(String),
    /// The expression does not compile.
    #[error("invalid pattern `{}`: {cause}", printable(.pattern))]
    #[non_exhaustive]
    Invalid {
        /// The expression.
        pattern: String,
        /// What is wrong with it.
        cause: String,
    },
}

/// The split patterns that have names. `whitespace` drops what it splits at, and `none` leaves the text in one piece.
pub const PATTERN_NAMES: &[&str] = &["gpt2", "cl100k", "o200k", "llama3", "qwen2", "tekken", "whitespace", "none"];

/// How text is cut into pieces before merging.
#[derive(Clone, Debug)]
pub(crate) enum Pattern {
    Matching(Matcher),
    Whitespace,
    None,
}

impl Pattern {
    pub(crate) fn parse_as(text: &str, dialect: Dialect) -> Result<Self, PatternError> {
        let is_bare_word = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        if !is_bare_word {
            return Ok(Pattern::Matching(Matcher::regex(text, dialect)?));
        }
        let name = text.to_ascii_lowercase().replace('-', "");
        let name = match name.trim_end_matches("_base") {
            "none" => return Ok(Pattern::None),
            "whitespace" => return Ok(Pattern::Whitespace),
            "r50k" | "p50k" => "gpt2",
            name => name,
        };
        let known = Family::ALL.into_iter().map(Known::from).find(|known| known.name() == name);
        Ok(Pattern::Matching(Matcher::Known(known.ok_or_else(|| PatternError::UnknownName(text.to_owned()))?)))
    }

    /// tiktoken drops the text that a pattern skips. The others keep it.
    pub(crate) fn into_splitter(self, dialect: Dialect) -> Option<Splitter> {
        match self {
            Pattern::Matching(matcher) if dialect == Dialect::Tiktoken => Some(Splitter::keeping(matcher)),
            Pattern::Matching(matcher) => Some(Splitter::isolating(matcher)),
            Pattern::Whitespace => Some(Splitter::removing(super::CharKind::Whitespace)),
            Pattern::None => None,
        }
    }
}

impl Matcher {
    /// A scanner if `source` is a well-known pattern, and otherwise the compiled expression.
    pub fn regex(source: &str, dialect: Dialect) -> Result<Self, PatternError> {
        let is_source_of = |known: &Known| {
            source == known.portable_source() || (dialect == Dialect::Tiktoken && source == known.source())
        };
        match Family::ALL.into_iter().map(Known::from).find(is_source_of) {
            Some(known) if dialect != Dialect::LlamaCpp => Ok(Matcher::Known(known)),
            _ => Ok(Matcher::Regex(Arc::new(Regex::new(source, dialect)?))),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Family {
    Gpt2,
    Cl100k,
    O200k,
    Llama3,
    Qwen2,
    Tekken,
}

impl Family {
    const ALL: [Family; 6] =
        [Family::Gpt2, Family::Cl100k, Family::O200k, Family::Llama3, Family::Qwen2, Family::Tekken];
}

/// A pattern that has a scanner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Known {
    family: Family,
    /// With Unicode 15.1, and case folding for ASCII only.
    pub as_llama_cpp: bool,
}

impl From<Family> for Known {
    fn from(family: Family) -> Self {
        Known::of(family)
    }
}

macro_rules! llama3_with_digits {
    ($digits:literal, $newlines:literal) => {
        concat!(
            r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|",
            $digits,
            r"| ?[^\s\p{L}\p{N}]+[\r\n]*|",
            $newlines,
            r"|\s+(?!\S)|\s+"
        )
    };
}

macro_rules! o200k_with {
    ($contraction:literal, $digits:literal) => {
        concat!(
            r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+",
            $contraction,
            r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*",
            $contraction,
            "|",
            $digits,
            r"| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
        )
    };
}

impl Known {
    pub const GPT2: Known = Known::of(Family::Gpt2);
    pub const CL100K: Known = Known::of(Family::Cl100k);
    pub const O200K: Known = Known::of(Family::O200k);
    pub const LLAMA3: Known = Known::of(Family::Llama3);
    pub const QWEN2: Known = Known::of(Family::Qwen2);

    const fn of(family: Family) -> Self {
        Known { family, as_llama_cpp: false }
    }

    pub const fn in_llama_cpp(self) -> Self {
        Known { as_llama_cpp: true, ..self }
    }

    pub fn name(self) -> &'static str {
        match self.family {
            Family::Gpt2 => "gpt2",
            Family::Cl100k => "cl100k",
            Family::O200k => "o200k",
            Family::Llama3 => "llama3",
            Family::Qwen2 => "qwen2",
            Family::Tekken => "tekken",
        }
    }

    /// The expression as tiktoken has it.
    pub fn source(self) -> &'static str {
        match self.family {
            Family::Gpt2 => r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
            Family::Cl100k => concat!(
                r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+",
                r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
            ),
            _ => self.portable_source(),
        }
    }

    /// An equivalent expression that Oniguruma and tiktoken read alike.
    pub fn portable_source(self) -> &'static str {
        match self.family {
            Family::Gpt2 => r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
            Family::Cl100k => llama3_with_digits!(r"\p{N}{1,3}", r"\s+\z|\s*[\r\n]"),
            Family::Llama3 => llama3_with_digits!(r"\p{N}{1,3}", r"\s*[\r\n]+"),
            Family::Qwen2 => llama3_with_digits!(r"\p{N}", r"\s*[\r\n]+"),
            Family::O200k => o200k_with!(r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?", r"\p{N}{1,3}"),
            Family::Tekken => o200k_with!("", r"\p{N}"),
        }
    }

    pub(crate) fn scanner(self) -> Scanner {
        let (words, max_digits) = match self.family {
            Family::Gpt2 => (Words::AfterSpace, usize::MAX),
            Family::Cl100k | Family::Llama3 => (Words::AfterAnything, 3),
            Family::Qwen2 => (Words::AfterAnything, 1),
            Family::O200k => (Words::ByCase { contractions: true }, 3),
            Family::Tekken => (Words::ByCase { contractions: false }, 1),
        };
        Scanner {
            words,
            max_digits,
            final_space_is_whole: self.family == Family::Cl100k,
            as_llama_cpp: self.as_llama_cpp,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::sync::LazyLock;

    /// Long and plain enough to be split by masks.
    const LONG_ASCII: &str =
        "([ ]{1,2}|[ \t\r\n]{1,3}|[a-e]{1,3}|[A-C]|[0-9]{1,8}|'[sStm]|'(re|lL|l)|[!/.'\x1C]|[!/\n]{2}|é|'ſ){40,70}";

    static REGEXES: LazyLock<Vec<(Known, fancy_regex::Regex)>> = LazyLock::new(|| {
        let sources = Family::ALL
            .into_iter()
            .map(Known::from)
            .flat_map(|known| [(known, known.source()), (known, known.portable_source())]);
        sources.map(|(known, source)| (known, fancy_regex::Regex::new(source).unwrap())).collect()
    });

    proptest! {
        #![proptest_config(crate::testing::seeded(1500))]

        #[test]
        fn each_scanner_equals_its_expression(text in prop_oneof![crate::testing::awkward_text().boxed(), LONG_ASCII.boxed()]) {
            for (known, regex) in &*REGEXES {
                let expected: Vec<_> = regex.find_iter(&text).map(|found| found.unwrap().range()).collect();
                let pieces: Vec<_> = known.scanner().pieces(&text).collect();
                prop_assert_eq!(pieces, expected, "{}", known.name());
            }
        }
    }

    #[test]
    fn a_bare_word_must_be_a_name() {
        let parse = |text: &str| Pattern::parse_as(text, Dialect::Tiktoken);
        assert!(PATTERN_NAMES.iter().chain(&["cl100k_base", "GPT-2", r"\w+"]).all(|name| parse(name).is_ok()));
        assert_eq!(parse("gpt4").unwrap_err(), PatternError::UnknownName("gpt4".into()));
        assert!(matches!(parse("("), Err(PatternError::Invalid { .. })));
    }
}
