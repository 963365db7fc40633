//! The split patterns that have a scanner of their own.

use super::scanner::{Scanner, Words};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Gpt2,
    Cl100k,
    O200k,
    Llama3,
    Qwen2,
    Tekken,
}

impl Family {
    pub(super) const ALL: [Family; 6] =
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
