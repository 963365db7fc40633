//! Split patterns by name or by expression.

use super::{
    Dialect, Matcher, Regex,
    known::{Family, Known},
    regex::PatternError,
};
use std::sync::Arc;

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

#[cfg(test)]
mod tests {
    use super::{super::PATTERN_NAMES, *};
    use proptest::prelude::*;
    use std::sync::LazyLock;

    /// Long and plain enough to be split by masks.
    const LONG_ASCII: &str =
        "([ ]{1,2}|[ \t\r\n]{1,3}|[a-e]{1,3}|[A-C]|[0-9]{1,8}|'[sStm]|'(re|lL|l)|[!/.'\x1C]|[!/\n]{2}|é|'ſ){40,70}";

    /// The same with letters of each case and of none, marks, and symbols of each length.
    const LONG_WIDE: &str = concat!(
        "([ \n]|[a-c]{1,2}|[A1.'/]|'[sd]|[中一䶿]{1,3}|[éя]|[ÉǅЯ]|[ʰか𠀀]|[，’«😀䷀]{1,2}|[a中.]\u{301}|\u{93F}",
        "|[ a]{3}[\u{3000}٣ ]){20,70}"
    );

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
        fn each_scanner_equals_its_expression(text in prop_oneof![crate::testing::awkward_text().boxed(), LONG_ASCII.boxed(), LONG_WIDE.boxed()]) {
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
