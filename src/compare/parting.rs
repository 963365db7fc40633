//! Where the walks of several tokenizers part, word by word, and why.
//!
//! A walk merges by rank across its whole text, so two walks may visit the words in any order without
//! harm. Only the order of the steps within one word is compared.

use crate::{
    Stepper,
    model::{Pair, Role, Span, Step},
    text::{Sentence, counted, printable, quote},
};
use std::ops::Range;

/// A word this long ends at the next cut that all the walks have.
const MAX_WORD_LEN: usize = 256;
const MAX_LISTED_SYMBOLS: usize = 6;
const MAX_COMPARED_PAIRS: usize = 20;

/// The first step in one word that some walk does not take as the first walk does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parting {
    /// The word's bytes in the original text.
    pub source: Range<usize>,
    /// The walk that is set against the first.
    pub rival: usize,
    /// One for each walk.
    sides: Vec<Side>,
    starts_differently: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Side {
    /// The word in this walk's text.
    at: Range<usize>,
    /// The number of the walk's step there, or of its last in the word if it has no more.
    step: usize,
    has_ended: bool,
}

/// Every word in which the walks part, in the order of the text.
pub fn partings(walks: &[Stepper]) -> Vec<Parting> {
    words(walks).filter_map(|(source, ranges)| Parting::in_word(walks, source, ranges)).collect()
}

/// Describes walks that have no parting, and the first place at which their queues now differ even so.
pub fn explain_agreement(walks: &[Stepper], names: &[&str]) -> Sentence {
    let agreement = "They never diverge: within each word, they take the same steps in the same order.";
    let queues_differ = |(walk, name): (&Stepper, &&str)| {
        let mut rows = (1..=MAX_COMPARED_PAIRS).zip(walks[0].queue().zip(walk.queue()));
        let (place, (own, other)) = rows.find(|(_, (own, other))| own.merged.source != other.merged.source)?;
        let [own, other] = [(&walks[0], own), (walk, other)].map(|(walk, pair)| quote_ranked(walk, &pair));
        let [first, second] = [names[0], name].map(printable);
        Some(format!(
            " Their queues do differ, which changes no merge: pair {place} is {own} in {first}, and {other} in {second}."
        ))
    };
    Sentence(agreement.to_owned() + &walks.iter().zip(names).skip(1).find_map(queues_differ).unwrap_or_default())
}

fn quote_ranked(walk: &Stepper, pair: &Pair) -> String {
    format!("{} + {} (rank {})", quote(walk.label(&pair.left)), quote(walk.label(&pair.right)), pair.rank)
}

/// The stretches of the original text between cuts at which every walk starts a word, with their place in each walk.
fn words(walks: &[Stepper]) -> impl Iterator<Item = (Range<usize>, Vec<Range<usize>>)> {
    let mut tokens = Vec::from_iter(
        walks
            .iter()
            .map(|walk| walk.final_spans_from(0).filter(|span| walk.piece_of(span).role == Role::Text).peekable()),
    );
    std::iter::from_fn(move || {
        let start = tokens.iter_mut().filter_map(|tokens| Some(tokens.peek()?.source.start)).min()?;
        let mut end = start + 1;
        let mut ranges = vec![None::<Range<usize>>; walks.len()];
        loop {
            let mut has_grown = false;
            for ((walk, tokens), range) in walks.iter().zip(&mut tokens).zip(&mut ranges) {
                let is_within = |span: &Span, end: usize| {
                    span.source.start < end || (end - start < MAX_WORD_LEN && !walk.starts_word(span))
                };
                while let Some(span) = tokens.next_if(|span| is_within(span, end)) {
                    end = end.max(span.source.end);
                    range.get_or_insert(span.at.clone()).end = span.at.end;
                    has_grown = true;
                }
            }
            if !has_grown {
                return Some((start..end, ranges.into_iter().map(Option::unwrap_or_default).collect()));
            }
        }
    })
}

impl Parting {
    fn in_word(walks: &[Stepper], source: Range<usize>, ranges: Vec<Range<usize>>) -> Option<Parting> {
        let steps = |side: usize| walks[side].step_sources_within(ranges[side].clone());
        let seeds = |side: usize| walks[side].seeds_within(ranges[side].clone()).map(|seed| seed.source);
        let cuts = |side: usize| tokens_within(&walks[side], ranges[side].clone()).map(|token| token.source.end);
        // How many steps they have in common, or `None` if they do not even start alike.
        let agreement = |rival: usize| {
            let are_bpe = [0, rival].map(|side| walks[side].model().kind().is_bpe());
            match are_bpe {
                [true, true] if !seeds(0).eq(seeds(rival)) => return Some(None),
                [true, true] => {}
                _ if cuts(0).eq(cuts(rival)) => return None,
                [false, false] => {}
                _ => return Some(Some(0)),
            }
            let [mut own, mut other] = [0, rival].map(|side| steps(side).map(|(_, source)| source));
            let mut pairs =
                std::iter::from_fn(|| Some((own.next(), other.next())).filter(|next| *next != (None, None)));
            pairs.position(|(own, other)| own != other).map(Some)
        };
        let (shared, rival) = (1..walks.len()).filter_map(|rival| Some((agreement(rival)?, rival))).min()?;
        let wanted = shared.map_or(0, |shared| shared + 1);
        let side = |(walk, at): (&Stepper, &Range<usize>)| {
            let numbers = Vec::from_iter(walk.step_sources_within(at.clone()).take(wanted).map(|(number, _)| number));
            Side { at: at.clone(), step: numbers.last().copied().unwrap_or(0), has_ended: numbers.len() < wanted }
        };
        Some(Parting {
            source,
            rival,
            sides: walks.iter().zip(&ranges).map(side).collect(),
            starts_differently: shared.is_none(),
        })
    }

    /// The step to show of each walk.
    pub fn steps(&self) -> impl Iterator<Item = usize> {
        self.sides.iter().map(|side| side.step)
    }

    /// When they part, why, and what comes of it. `names` has one for each of `walks`.
    pub fn explain(&self, walks: &[Stepper], names: &[&str]) -> Sentence {
        let parties = [0, self.rival].map(|index| {
            let side = &self.sides[index];
            let step = walks[index].step_in_short(side.step, MAX_LISTED_SYMBOLS).filter(|_| !side.has_ended);
            Party { name: printable(names[index]), walk: &walks[index], side, step }
        });
        let [first, second] = &parties;
        let when = match parties.each_ref().map(|party| party.step.as_ref().map(|_| party.side.step)) {
            [Some(own), Some(other)] if own == other => format!("at step {own}"),
            [Some(own), Some(other)] => format!("at step {own} of {} and step {other} of {}", first.name, second.name),
            [Some(own), None] => format!("at step {own} of {}", first.name),
            [None, Some(other)] => format!("at step {other} of {}", second.name),
            [None, None] => "before the first step".to_owned(),
        };
        let why = if self.starts_differently {
            format!(
                "They start from different symbols: {} from {}, and {} from {}.",
                first.name,
                first.seeds(),
                second.name,
                second.seeds()
            )
        } else {
            reason(first, second)
        };
        let [own, other] = parties.each_ref().map(|party| {
            Vec::from_iter(tokens_within(party.walk, party.side.at.clone()).map(|token| token.source.end))
        });
        let outcome = match own == other {
            true => "They still end with the same cuts.".to_owned(),
            false if own.len() == other.len() => {
                format!("Each ends with {}, cut differently.", counted(own.len(), "token"))
            }
            false => format!(
                "{} ends with {}, and {} with {}.",
                first.name,
                counted(own.len(), "token"),
                second.name,
                other.len()
            ),
        };
        let word = quote(&first.walk.text()[first.side.at.clone()]);
        let word = if first.side.at.is_empty() { quote(&second.walk.text()[second.side.at.clone()]) } else { word };
        Sentence(format!("On {word}, they diverge {when}. {why} {outcome}"))
    }
}

fn tokens_within(walk: &Stepper, at: Range<usize>) -> impl Iterator<Item = Span> {
    walk.final_spans_from(at.start).take_while(move |token| token.at.start < at.end)
}

/// One of the two walks that a sentence is about.
struct Party<'a> {
    name: String,
    walk: &'a Stepper,
    side: &'a Side,
    step: Option<Step>,
}

impl Party<'_> {
    fn quote_all(&self, spans: impl Iterator<Item = Span>) -> String {
        let mut quoted = Vec::from_iter(spans.take(MAX_LISTED_SYMBOLS + 1).map(|span| quote(self.walk.label(&span))));
        quoted.iter_mut().skip(MAX_LISTED_SYMBOLS).for_each(|more| *more = "…".to_owned());
        if quoted.is_empty() { "nothing".to_owned() } else { quoted.join(" ") }
    }

    fn seeds(&self) -> String {
        self.quote_all(self.walk.seeds_within(self.side.at.clone()))
    }

    fn ranked(&self, pair: &Pair) -> String {
        quote_ranked(self.walk, pair)
    }

    fn merge(&self) -> Option<Pair> {
        self.step.as_ref()?.pair()
    }

    /// The two spans of this walk that stand, just before its step, where `other` merges.
    fn counterpart(&self, other: &Party<'_>) -> Option<[Span; 2]> {
        let gap = other.merge()?.right.at.start;
        let index = other.walk.seeds_within(other.side.at.start..gap).count();
        let offset = self.walk.seeds_within(self.side.at.clone()).nth(index)?.at.start;
        self.walk.neighbours_at(offset, self.side.step - usize::from(self.step.is_some()))
    }

    /// What keeps this walk from making the merge of `other` at all.
    fn obstacle(&self, other: &Party<'_>) -> Option<String> {
        let [left, right] = self.counterpart(other).filter(|[left, right]| self.walk.pair_of(left, right).is_none())?;
        let merge = other.ranked(&other.merge()?);
        Some(if left.piece != right.piece {
            format!(
                "They split the text differently: {} joins {merge}, which {} has in separate pieces.",
                other.name, self.name
            )
        } else if self.walk.banned_join(&left, &right).is_some() {
            format!("The merge {merge} makes a token that is banned in {}.", self.name)
        } else {
            format!("One lacks a merge: {} joins {merge}, and {} has no such merge.", other.name, self.name)
        })
    }

    fn action(&self) -> String {
        match (self.merge(), &self.step) {
            (Some(pair), _) => format!("{} joins {}", self.name, self.ranked(&pair)),
            (None, Some(step)) => format!("{} takes {}", self.name, self.quote_all(step.made.iter().cloned())),
            (None, None) => format!("{} has no step left in the word", self.name),
        }
    }
}

fn reason(first: &Party<'_>, second: &Party<'_>) -> String {
    let kinds = [first, second].map(|party| party.walk.model().kind());
    let actions = format!("{}, and {}", first.action(), second.action());
    if !kinds.iter().all(|kind| kind.is_bpe()) {
        let [own, other] = kinds.map(|kind| kind.name());
        let cause = if own == other {
            "Their vocabularies differ".to_owned()
        } else {
            format!("One is {own} and the other {other}")
        };
        return format!("{cause}: {actions}.");
    }
    if let Some(obstacle) = second.obstacle(first).or_else(|| first.obstacle(second)) {
        return obstacle;
    }
    let order = |party: &Party<'_>, other: &Party<'_>| {
        let [left, right] = party.counterpart(other)?;
        let (own, later) = party.merge().zip(party.walk.pair_of(&left, &right))?;
        let is_by_rank = (own.rank, own.left.at.start) < (later.rank, later.left.at.start);
        is_by_rank.then(|| format!("{} has {} before {}", party.name, party.ranked(&own), party.ranked(&later)))
    };
    match order(first, second).zip(order(second, first)) {
        Some((own, other)) => format!("They rank two merges in opposite order: {own}, and {other}."),
        None if [first, second].iter().any(|party| party.walk.model().steering().dropout.is_some()) => {
            format!("Dropout skipped a merge: {actions}.")
        }
        None => format!("Their vocabularies differ: {actions}."),
    }
}
