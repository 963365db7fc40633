//! Names the rule of the split stage that made a cut.

use crate::{
    Stepper, Tokenizer,
    model::{EncodeError, Piece, Role},
    pipeline::{
        Input,
        split::{Behavior, Known, Matcher, Splitter, Splitters},
    },
    text::{Class, class_of, quote},
};
use std::sync::Arc;

/// Which stage of a tokenizer's split made each cut in one text.
#[derive(Clone, Debug)]
pub struct SplitRules {
    splitters: Arc<Splitters>,
    /// For each stage but the last, where pieces start once it has run, as (is in the pair, offset).
    starts: Vec<Vec<(bool, u32)>>,
}

impl SplitRules {
    /// Splits the text once more for each stage but the last, which for most tokenizers is never.
    pub fn new(tokenizer: &Tokenizer, input: Input<'_>) -> Result<Self, EncodeError> {
        let stages = &tokenizer.splitters.stages[..];
        let starts_after = |count: usize| {
            let partial =
                Tokenizer { splitters: Arc::new(Splitters::new(stages[..count].to_vec())), ..tokenizer.clone() };
            let mut starts: Vec<_> = partial.layout(input)?.pieces().map(|piece| key_of(&piece)).collect();
            starts.sort_unstable();
            Ok(starts)
        };
        let starts = (1..stages.len()).map(starts_after).collect::<Result<_, _>>()?;
        Ok(SplitRules { splitters: Arc::clone(&tokenizer.splitters), starts })
    }

    /// The rule that cut between two pieces, and a sentence that says so.
    pub(super) fn explain(&self, walk: &Stepper, [left, right]: &[Piece; 2]) -> (String, String) {
        let made_by = self.starts.iter().position(|starts| starts.binary_search(&key_of(right)).is_ok());
        let [before, after] = [left, right].map(|piece| &walk.text()[piece.at.clone()]);
        let stages = &self.splitters.stages;
        let rule = match made_by.map_or(stages.last(), |stage| stages.get(stage)) {
            Some(Splitter::Split { matcher: Matcher::Known(known), .. }) => {
                format!(
                    "the {} pattern: {}",
                    known.name(),
                    clause(*known, &String::from_utf8_lossy(before), &String::from_utf8_lossy(after))
                )
            }
            Some(stage @ Splitter::Split { behavior: Behavior::Removed, invert: false, .. })
                if left.source.end == right.source.start =>
            {
                format!("{stage}, which the normalizer put there")
            }
            Some(stage) => stage.to_string(),
            None => "an added token between them was left out".to_owned(),
        };
        let sentence = format!("The split put {} and {} in different pieces ({rule}).", quote(before), quote(after));
        (rule, sentence)
    }
}

fn key_of(piece: &Piece) -> (bool, u32) {
    (piece.role == Role::Pair, piece.source.start as u32)
}

/// The part of a well-known pattern that ended the piece `before`.
fn clause(known: Known, before: &str, after: &str) -> String {
    let [last, next] = [before.chars().next_back(), after.chars().next()].map(|c| c.map_or(Class::NONE, class_of));
    let is_word = |class: Class| class.has(Class::LETTER.or(Class::MAY_BE_LOWER));
    let is_contraction = |piece: &str| {
        ["'s", "'t", "'re", "'ve", "'m", "'ll", "'d"].iter().any(|ending| piece.eq_ignore_ascii_case(ending))
    };
    match known.scanner().max_digits {
        1 if last.has(Class::NUMBER) => "each digit stands alone",
        most if last.has(Class::NUMBER) && next.has(Class::NUMBER) => {
            return format!("digits go in groups of at most {most}");
        }
        _ if is_contraction(before) || is_contraction(after) => "a contraction stands alone",
        _ if last.has(Class::NUMBER) || next.has(Class::NUMBER) => "digits are split from other text",
        _ if before.ends_with(['\n', '\r']) => "a piece ends after its newlines",
        _ if last.has(Class::SPACE) => {
            "a run of whitespace is a piece of its own, except for a last space before a word"
        }
        _ if next.has(Class::SPACE) => "whitespace starts a new piece",
        _ if last.has(Class::LETTER) && next.has(Class::LETTER) => "a capital starts a new word",
        _ if is_word(last) && is_word(next) => "a combining mark does not count as a letter",
        _ if is_word(last) => "a word ends at the first character that is not a letter",
        _ => "a run of symbols stands apart from letters",
    }
    .to_owned()
}
