//! In how many ways can the vocabulary spell a text, and why does the tokenizer give only one of them?

use super::{SplitRules, narrate::path, unused::Case};
use crate::{
    Stepper, Tokenizer,
    model::{Candidate, Span},
    pipeline::Input,
    text::{Sentence, counted, grouped, quote},
    vocab::TokenId,
};
use num_bigint::BigUint;
use serde::{Serialize, Serializer, ser::Error};
use serde_json::value::RawValue;
use std::{cmp::Reverse, ops::Range};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Alternatives {
    /// What the tokenizer gives.
    pub ids: Vec<TokenId>,
    /// How many lists of tokens spell the text.
    #[serde(serialize_with = "in_full")]
    pub ways: BigUint,
    /// The fewest tokens that any of them has.
    pub fewest: Option<usize>,
    /// The shortest first, or for Unigram the best first.
    pub alternatives: Vec<Alternative>,
    /// The counts in words.
    pub sentence: Sentence,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Alternative {
    pub ids: Vec<TokenId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// Whether the tokenizer gives it.
    pub given: bool,
    /// The number of the step that ruled it out, if a step did.
    pub step: Option<usize>,
    /// Why the tokenizer does not give it.
    pub sentence: Sentence,
}

/// JSON has no limit on the digits of a number.
fn in_full<S: Serializer>(number: &BigUint, serializer: S) -> Result<S::Ok, S::Error> {
    RawValue::from_string(number.to_string()).map_err(S::Error::custom)?.serialize(serializer)
}

/// `1,234 ways`, or `about 1.2 × 10^34 ways`.
fn ways_in_words(ways: &BigUint) -> String {
    let digits = ways.to_string();
    match usize::try_from(ways) {
        Ok(ways) if digits.len() <= 15 => counted(ways, "way"),
        _ => format!("about {}.{} × 10^{} ways", &digits[..1], &digits[1..2], digits.len() - 1),
    }
}

/// The first `count` ways to spell `at` in the text of `walk`, which is `tokenizer`'s walk of `input` or of a word of it.
pub fn alternatives(
    tokenizer: &Tokenizer,
    input: Input<'_>,
    walk: &Stepper,
    rules: &SplitRules,
    at: Range<usize>,
    count: usize,
) -> Alternatives {
    let lattice = walk.lattice(at.clone());
    let given = Vec::from_iter(walk.final_spans_from(at.start).take_while(|span| span.at.start < at.end));
    let paths = walk.best_paths(&lattice, count);
    let explain = |candidate: &Candidate| match (candidate.score, paths[0].score) {
        _ if candidate.chosen => (None, "The tokenizer gives this.".to_owned()),
        (Some(own), Some(best)) if best - own < 1e-4 => {
            (None, "It ties with the best path, which was found first.".to_owned())
        }
        (Some(own), Some(best)) => {
            (None, format!("It scores {:.2} less than {}.", best - own, path(walk, &paths[0].spans)))
        }
        _ => {
            let is_missing = |span: &&Span| walk.final_spans_from(span.at.start).next().as_ref() != Some(span);
            let judge = |span: &Span| {
                Some(
                    Case::new(tokenizer, input, tokenizer.vocab().token(span.id?)?, walk).judge(rules, span.at.clone()),
                )
            };
            // A longer token says more about a way to cut than a single letter that was merged on.
            let longest = candidate.spans.iter().filter(is_missing).min_by_key(|span| Reverse(span.at.len()));
            longest.and_then(judge).map_or((None, "The tokenizer gives other tokens.".to_owned()), |verdict| {
                (verdict.step, verdict.sentence.0)
            })
        }
    };
    let alternative = |candidate: &Candidate| {
        let (step, sentence) = explain(candidate);
        let ids = candidate.spans.iter().filter_map(|span| span.id).collect();
        Alternative { ids, score: candidate.score, given: candidate.chosen, step, sentence: Sentence(sentence) }
    };
    let ways = lattice.ways();
    let fewest = lattice.fewest();
    let text = quote(&walk.text()[at]);
    let sentence = match fewest {
        Some(fewest) => format!(
            "The vocabulary can spell {text} in {}. The shortest has {}, and the tokenizer gives {}.",
            ways_in_words(&ways),
            counted(fewest, "token"),
            grouped(given.len())
        ),
        None => format!("The vocabulary cannot spell {text}."),
    };
    Alternatives {
        ids: given.iter().filter_map(|span| span.id).collect(),
        ways,
        fewest,
        alternatives: paths.iter().map(alternative).collect(),
        sentence: Sentence(sentence),
    }
}
