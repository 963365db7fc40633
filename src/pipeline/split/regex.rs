//! Patterns that have no scanner, in the syntax of each reference.

use super::{
    lookahead::{Automaton, MIN_WATCHED_LEN, Meter},
    oniguruma,
};
use crate::{
    model::EncodeError,
    text::{ceil_char, grouped, printable},
};
use fancy_regex::{Error, RegexBuilder, RegexInput, RuntimeError};
use std::{ops::Range, sync::OnceLock};

/// The usual ending of a split pattern. Its lookahead would force backtracking on the whole
/// pattern, and overflow on a long run of spaces, so it is matched by hand.
const SPACE_ENDINGS: [&str; 2] = [r"|\s+(?!\S)|\s+", r"|\s+(?!\S)|\s"];
const MAX_BACKTRACKS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// fancy-regex: `{1,3}+` is possessive, and `$` ends the text.
    Tiktoken,
    /// Hugging Face: `{1,3}+` repeats, and `$` ends a line.
    Oniguruma,
    /// As tiktoken, but categories are those of Unicode 15.1.
    LlamaCpp,
}

impl Dialect {
    /// `source` in fancy-regex's terms.
    pub fn respell(self, source: &str) -> String {
        match self {
            Dialect::Tiktoken => source.to_owned(),
            Dialect::Oniguruma => oniguruma::respell(source),
            Dialect::LlamaCpp => by_unicode_15(source),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Regex {
    source: String,
    pub dialect: Dialect,
    /// The pattern, less a space ending if it has one.
    compiled: fancy_regex::Regex,
    has_space_ending: bool,
    /// Made when the first long text comes.
    automaton: OnceLock<Option<Automaton>>,
}

impl PartialEq for Regex {
    fn eq(&self, other: &Self) -> bool {
        (&self.source, self.dialect) == (&other.source, other.dialect)
    }
}

impl Regex {
    pub fn new(source: &str, dialect: Dialect) -> Result<Self, PatternError> {
        let compile = |pattern: &str| {
            let pattern = dialect.respell(pattern);
            let is_oniguruma = dialect == Dialect::Oniguruma;
            RegexBuilder::new(&pattern)
                .backtrack_limit(MAX_BACKTRACKS)
                .oniguruma_mode(is_oniguruma)
                .multi_line(is_oniguruma)
                .build()
        };
        let head =
            SPACE_ENDINGS.iter().find_map(|ending| source.strip_suffix(ending)).filter(|head| !head.ends_with('\\'));
        let head = head.and_then(|head| compile(head).ok());
        let has_space_ending = head.is_some();
        let compiled = head.map_or_else(|| compile(source), Ok);
        let compiled =
            compiled.map_err(|cause| PatternError::Invalid { pattern: source.to_owned(), cause: cause.to_string() })?;
        Ok(Regex { source: source.to_owned(), dialect, compiled, has_space_ending, automaton: OnceLock::new() })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn for_each_match(&self, text: &str, mut found: impl FnMut(Range<usize>) -> Outcome) -> Outcome {
        let mut at = 0;
        let mut last_end = None;
        let automaton = || self.automaton.get_or_init(|| Automaton::new(self.compiled.as_str())).as_ref();
        let mut meter = (text.len() >= MIN_WATCHED_LEN).then(automaton).flatten().map(|it| Meter::new(it, text));
        // The next match of the compiled part, which stays valid until the search passes its start.
        let mut upcoming = self.find(text, 0)?;
        while at <= text.len() {
            if upcoming.as_ref().is_some_and(|upcoming| upcoming.start < at) {
                upcoming = self.find(text, at)?;
                if let (Some(meter), Some(upcoming)) = (&mut meter, &upcoming) {
                    meter.charge(at, upcoming.end).map_err(|limit| {
                        self.gave_up(format!("it reads ahead in vain, past the limit of {} MiB in all", limit >> 20))
                    })?;
                }
            }
            let gap_end = upcoming.as_ref().map_or(text.len(), |upcoming| upcoming.start);
            let space = self.has_space_ending.then(|| space_match(text, at..gap_end)).flatten();
            let Some(range) = space.or_else(|| upcoming.clone()) else { break };
            at = match range.end {
                end if !range.is_empty() => end,
                end if end == text.len() => end + 1,
                end => ceil_char(text, end + 1),
            };
            if !range.is_empty() || last_end != Some(range.end) {
                last_end = Some(range.end);
                found(range)?;
            }
        }
        Ok(())
    }

    fn find(&self, text: &str, from: usize) -> Result<Option<Range<usize>>, EncodeError> {
        match self.compiled.find_input(RegexInput::new(text).from_pos(from)) {
            Ok(found) => Ok(found.map(|found| found.range())),
            Err(error) => {
                let cause = match error {
                    Error::RuntimeError(RuntimeError::BacktrackLimitExceeded) => {
                        format!("over {} steps of backtracking", grouped(MAX_BACKTRACKS))
                    }
                    other => other.to_string(),
                };
                Err(self.gave_up(cause))
            }
        }
    }

    fn gave_up(&self, cause: String) -> EncodeError {
        EncodeError::Pattern { pattern: self.source.clone(), cause }
    }
}

/// The first match of `\s+(?!\S)|\s+` that starts within `starts`.
fn space_match(text: &str, starts: Range<usize>) -> Option<Range<usize>> {
    let start = starts.start + text[starts].find(char::is_whitespace)?;
    let end = text.len() - text[start..].trim_start().len();
    let last = text[start..end].char_indices().next_back().map_or(0, |(last, _)| last);
    Some(start..if last > 0 && end < text.len() { start + last } else { end })
}

fn by_unicode_15(pattern: &str) -> String {
    ["L", "N", "P", "M", "S"].iter().fold(pattern.to_owned(), |pattern, category| {
        pattern.replace(&format!(r"\p{{{category}}}"), &format!(r"[\p{{{category}}}&&\p{{Age=15.1}}]"))
    })
}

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

pub(super) type Outcome = Result<(), EncodeError>;

/// The split patterns that have names. `whitespace` drops what it splits at, and `none` leaves the text in one piece.
pub const PATTERN_NAMES: &[&str] = &["gpt2", "cl100k", "o200k", "llama3", "qwen2", "tekken", "whitespace", "none"];

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::sync::LazyLock;

    fn matches<'a>(regex: &Regex, text: &'a str) -> Result<Vec<&'a str>, EncodeError> {
        let mut found = Vec::new();
        regex.for_each_match(text, |range| {
            found.push(&text[range]);
            Ok(())
        })?;
        Ok(found)
    }

    #[test]
    fn the_dialects_differ_on_intervals_and_line_ends() {
        let find = |source, dialect, text| matches(&Regex::new(source, dialect).unwrap(), text).unwrap();
        assert_eq!(find(r"\d{1,3}+", Dialect::Tiktoken, "12345"), ["123", "45"]);
        assert_eq!(find(r"\d{1,3}+", Dialect::Oniguruma, "12345"), ["12345"]);
        assert_eq!(find(r"\w$", Dialect::Tiktoken, "a\nb"), ["b"]);
        assert_eq!(find(r"\w$", Dialect::Oniguruma, "a\nb"), ["a", "b"]);
    }

    #[test]
    fn a_long_run_of_spaces_needs_no_stack() {
        let regex = Regex::new(r" ?\p{L}+|\s+(?!\S)|\s+", Dialect::Tiktoken).unwrap();
        let text = " ".repeat(2_000_000) + "a";
        assert_eq!(matches(&regex, &text).unwrap().iter().map(|found| found.len()).collect::<Vec<_>>(), [1_999_999, 2]);
    }

    #[test]
    fn a_pattern_that_explodes_is_an_error() {
        let regex = Regex::new(r"((a*)*)\1\2b", Dialect::Tiktoken).unwrap();
        assert!(matches!(matches(&regex, &("a".repeat(60) + "c b")), Err(EncodeError::Pattern { .. })));
    }

    #[test]
    fn a_pattern_that_rereads_the_text_for_each_match_is_refused() {
        let spaces = " ".repeat(100_000);
        for source in [r"\s+x|\S+|\s", r"\s++x|\s", r"(\s+(?=x))|\s", r"\s(?=\s*x)|\s"] {
            let regex = Regex::new(source, Dialect::Tiktoken).unwrap();
            let error = matches(&regex, &spaces).unwrap_err().to_string();
            assert!(error.contains("past the limit of 134 MiB"), "{source}: {error}");
            assert_eq!(matches(&regex, &"        a".repeat(2000)).unwrap().concat().matches(' ').count(), 16_000);
        }
    }

    static PAIRS: LazyLock<Vec<(Regex, fancy_regex::Regex)>> = LazyLock::new(|| {
        let sources = [r" ?\p{L}+|\s*[\r\n]+|\s+(?!\S)|\s+", r"\p{N}{2}|\s+(?!\S)|\s", r"a*|\s+(?!\S)|\s+", r"\b"];
        sources
            .map(|source| (Regex::new(source, Dialect::Tiktoken).unwrap(), fancy_regex::Regex::new(source).unwrap()))
            .into()
    });

    proptest! {
        #![proptest_config(crate::testing::seeded(1000))]

        #[test]
        fn matching_spaces_by_hand_changes_nothing(text in crate::testing::awkward_text()) {
            for (ours, plain) in &*PAIRS {
                let expected: Vec<_> = plain.find_iter(&text).map(|found| found.unwrap().as_str()).collect();
                prop_assert_eq!(matches(ours, &text).unwrap(), expected, "{}", ours.source());
            }
        }
    }
}
