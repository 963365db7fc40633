//! Why is there a boundary here?

use super::{
    narrate::{characters, pair, path_verdict, span},
    split_rule::SplitRules,
};
use crate::{
    Stepper, Tokenizer,
    model::{EncodeError, LookupUnit, ModelKind, Pair, Role, Span, Step, StepKind},
    pipeline::Input,
    text::{Sentence, quote, serialize_by_name},
    vocab::{Rank, TokenId, TokenKind},
};
use serde::{Serialize, Serializer};
use std::{cmp::Ordering, ops::Range};

/// Why two neighbouring tokens are not one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// One of them was cut out before the model ran.
    AddedToken,
    /// The split put them in different pieces.
    Split,
    /// A pair across the boundary was queued, and lost a half to another merge.
    Outranked,
    /// No pair across the boundary was ever in the queue.
    NoMerge,
    /// One of them stands in for text that has no token.
    Fallback,
    /// They were merged into a token marked as unused, which was split back.
    Unused,
    /// The left one is the longest token that starts where it does.
    LongestPrefix,
    /// The best-scoring path cuts here.
    BestPath,
    /// A plain table has one token for each character.
    Lookup,
    /// One of them comes from the template, or they belong to different texts of a pair.
    Template,
    /// They would merge into a token that is banned.
    Banned,
    /// They could merge, and dropout skipped that.
    Dropout,
}

serialize_by_name!(Cause);

impl Cause {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Cause::AddedToken => "added-token",
            Cause::Split => "split",
            Cause::Outranked => "outranked",
            Cause::NoMerge => "no-merge",
            Cause::Fallback => "fallback",
            Cause::Unused => "unused",
            Cause::LongestPrefix => "longest-prefix",
            Cause::BestPath => "best-path",
            Cause::Lookup => "lookup",
            Cause::Template => "template",
            Cause::Banned => "banned",
            Cause::Dropout => "dropout",
        }
    }
}

/// The place between two final tokens, and its cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Boundary {
    /// Its byte offset in the original text.
    pub at: usize,
    /// Why it is there.
    pub cause: Cause,
    /// The tokens on its two sides.
    #[serde(flatten, serialize_with = "left_and_right")]
    pub sides: [Span; 2],
    /// The number of the step that decided it, from 1, if a step did.
    pub step: Option<usize>,
    /// For [`Cause::Split`], the rule that cut here.
    pub rule: Option<String>,
    /// For [`Cause::Outranked`], the best pair across it.
    pub lost: Option<RankedPair>,
    /// The merge that took a half of that pair.
    pub won: Option<RankedPair>,
    /// The same in words.
    pub sentence: Sentence,
}

fn left_and_right<S: Serializer>([left, right]: &[Span; 2], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map([("left", left.id), ("right", right.id)])
}

/// A pair by its rank and the ids of its halves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RankedPair {
    /// Its priority: the lowest goes first.
    pub rank: Rank,
    /// The first half, unless that has no token.
    pub left: Option<TokenId>,
    /// The second half.
    pub right: Option<TokenId>,
}

impl From<Pair> for RankedPair {
    fn from(pair: Pair) -> Self {
        RankedPair { rank: pair.rank, left: pair.left.id, right: pair.right.id }
    }
}

/// What the walk did at one boundary.
struct History {
    /// The best-ranked pair across it that was cancelled, with the step that did so.
    lost: Option<(usize, Pair, Step)>,
    /// The step other than a merge that made the token on its left, or else the one on its right.
    settled: Option<(usize, Step)>,
}

impl History {
    fn at(walk: &Stepper, offset: usize) -> History {
        let best = walk.beaten_across(offset).into_iter().min_by_key(|(_, pair)| pair.rank);
        History {
            lost: best.and_then(|(number, pair)| Some((number, pair, walk.step(number)?))),
            settled: walk.rewrite_touching(offset).and_then(|number| Some((number, walk.step_in_short(number, 1)?))),
        }
    }
}

/// Explains the boundaries of a text that lie within `sources`, which may be `0..usize::MAX`.
///
/// ```
/// use mergewalk::explain::{Cause, boundaries};
///
/// let found = boundaries(&mergewalk::load::open("cl100k")?, "strawberry".into(), 0..usize::MAX)?;
/// assert_eq!((found[0].at, found[0].cause), (3, Cause::Outranked));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn boundaries(
    tokenizer: &Tokenizer,
    input: Input<'_>,
    sources: Range<usize>,
) -> Result<Vec<Boundary>, EncodeError> {
    let walk = tokenizer.walk(input)?;
    let rules = SplitRules::new(tokenizer, input)?;
    let within = sides_from(&walk, 0).filter(|sides| sources.contains(&place_of(&walk, sides)));
    Ok(within.map(|sides| explain(&walk, &rules, sides)).collect())
}

/// Explains the boundaries of a walk one at a time, starting with the one after the final token at
/// `offset` in the [model's text](Stepper::text). Each costs the same in a text of any length.
pub fn boundaries_from(walk: &Stepper, rules: &SplitRules, offset: usize) -> impl Iterator<Item = Boundary> {
    sides_from(walk, offset).map(|sides| explain(walk, rules, sides))
}

fn sides_from(walk: &Stepper, offset: usize) -> impl Iterator<Item = [Span; 2]> {
    walk.final_spans_from(offset).zip(walk.final_spans_from(offset).skip(1)).map(Into::into)
}

fn place_of(walk: &Stepper, [left, right]: &[Span; 2]) -> usize {
    if walk.piece_of(right).role == Role::Template { left.source.end } else { right.source.start }
}

fn explain(walk: &Stepper, rules: &SplitRules, sides: [Span; 2]) -> Boundary {
    let mut boundary = Boundary {
        at: place_of(walk, &sides),
        sides,
        cause: Cause::Split,
        step: None,
        rule: None,
        lost: None,
        won: None,
        sentence: Sentence::default(),
    };
    let mut sentence = boundary.between_pieces(walk, rules).unwrap_or_else(|| boundary.within_piece(walk));
    let offset = boundary.sides[1].at.start;
    if let Some(character) = characters(walk, offset..offset).filter(|_| boundary.cause != Cause::Fallback) {
        sentence = format!("This cuts {character} apart. {sentence}");
    }
    Boundary { sentence: Sentence(sentence), ..boundary }
}

impl Boundary {
    /// Sets the cause and gives its sentence, if the boundary was there before the model ran.
    fn between_pieces(&mut self, walk: &Stepper, rules: &SplitRules) -> Option<String> {
        let pieces = self.sides.each_ref().map(|side| walk.piece_of(side));
        let side_where = |test: &dyn Fn(usize) -> bool| (0..2).find(|&side| test(side)).map(|side| &self.sides[side]);
        if let Some(inserted) = side_where(&|side| pieces[side].role == Role::Template) {
            self.cause = Cause::Template;
            Some(format!("The template puts {} here.", span(walk, inserted)))
        } else if pieces[0].role != pieces[1].role {
            self.cause = Cause::Template;
            Some("The two texts of a pair are encoded apart.".to_owned())
        } else if let Some(added) = side_where(&|side| pieces[side].fixed.is_some()) {
            self.cause = Cause::AddedToken;
            let is_special = added.id.and_then(|id| walk.model().vocab().kind(id)) == Some(TokenKind::Special);
            let kind = if is_special { "a special token" } else { "an added token" };
            Some(format!(
                "{} is {kind} (id {}), cut out of the text before the model runs.",
                span(walk, added),
                added.id.unwrap_or_default()
            ))
        } else if self.sides[0].piece != self.sides[1].piece {
            let (rule, sentence) = rules.explain(walk, &pieces);
            self.rule = Some(rule);
            Some(sentence)
        } else {
            None
        }
    }

    fn within_piece(&mut self, walk: &Stepper) -> String {
        let History { lost, settled } = History::at(walk, self.sides[1].at.start);
        let [left, right] = self.sides.each_ref().map(|side| span(walk, side));
        let kind_of = |side: &Span| side.id.and_then(|id| walk.model().vocab().kind(id));
        let stand_in =
            self.sides.iter().find(|side| matches!(kind_of(side), Some(TokenKind::ByteFallback | TokenKind::Unknown)));
        self.step = settled.as_ref().map(|&(number, _)| number);
        let sentence;
        (self.cause, sentence) = match (stand_in, settled.map(|(_, step)| step), lost) {
            (Some(side), ..) => {
                let how = if kind_of(side) == Some(TokenKind::Unknown) {
                    "it becomes"
                } else {
                    "it falls back to bytes such as"
                };
                (
                    Cause::Fallback,
                    format!(
                        "{} has no token, so {how} {}.",
                        quote(whole_characters(walk, side.at.clone())),
                        span(walk, side)
                    ),
                )
            }
            (_, Some(step), _)
                if step.kind == StepKind::SplitBack
                    && step.at.start < self.sides[1].at.start
                    && self.sides[1].at.start < step.at.end =>
            {
                (
                    Cause::Unused,
                    format!(
                        "They merged into {}, which is marked as unused and was split back.",
                        quote(&walk.text()[step.at])
                    ),
                )
            }
            (_, Some(step), _) if step.kind == StepKind::BestPath => {
                (Cause::BestPath, format!("{left} ends here, because {}.", path_verdict(walk, &step)))
            }
            _ if walk.banned_join(&self.sides[0], &self.sides[1]).is_some() => {
                self.step = None;
                (Cause::Banned, format!("{left} + {right} would make a token that is banned."))
            }
            _ if walk.model().steering().dropout.is_some()
                && walk.pair_of(&self.sides[0], &self.sides[1]).is_some() =>
            {
                self.step = None;
                (Cause::Dropout, format!("{left} + {right} could merge, but dropout skipped that."))
            }
            (_, _, Some((number, lost, winner))) => {
                let sentence = contest(walk, &lost, &winner, number);
                self.step = Some(number);
                self.lost = Some(lost.into());
                self.won = winner.pair().map(Into::into);
                (Cause::Outranked, sentence)
            }
            _ if walk.model().kind().is_bpe() => {
                self.step = None;
                (Cause::NoMerge, format!("No merge joins {left} + {right}, or any of their parts across this cut."))
            }
            _ if walk.model().kind() == ModelKind::Lookup(LookupUnit::Char) => {
                (Cause::Lookup, "This vocabulary has one token for each character.".to_owned())
            }
            _ => (
                Cause::LongestPrefix,
                format!("{left} is the longest token that starts there; none goes on into {right}."),
            ),
        };
        sentence
    }
}

/// `st + r (rank 496) took the r at step 4, before r + a (rank 969) could merge.`
fn contest(walk: &Stepper, lost: &Pair, winner: &Step, number: usize) -> String {
    let (Some([first, second]), Some(rank)) = (&winner.joined, winner.rank) else { return String::new() };
    let taken = if *second == lost.left { second } else { first };
    let remark = match (rank, first.at.start).cmp(&(lost.rank, lost.left.at.start)) {
        _ if winner.is_taken => " It was taken out of turn.",
        Ordering::Greater => " Dropout had skipped that pair.",
        _ if rank == lost.rank => " At equal ranks, the leftmost goes first.",
        _ => "",
    };
    let first = span(walk, first);
    let second = span(walk, second);
    let taken = span(walk, taken);
    format!(
        "{first} + {second} (rank {rank}) took the {taken} at step {number}, before {} (rank {}) could merge.{remark}",
        pair(walk, lost),
        lost.rank
    )
}

fn whole_characters(walk: &Stepper, at: Range<usize>) -> &[u8] {
    let start = walk.character_cut_at(at.start).map_or(at.start, |character| character.start);
    &walk.text()[start..walk.character_cut_at(at.end).map_or(at.end, |character| character.end)]
}
