//! The tokens that a token nearly was.

use super::narrate::span;
use crate::{
    Stepper,
    model::{Span, Step},
    text::{Sentence, quote},
    vocab::{TokenId, TokenKind},
};

/// A longer word is no token in any vocabulary that people use.
const MAX_WORD_LEN: usize = 256;

/// How a token was missed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Miss {
    /// The word would be this token with a space before it, or without the one that it has.
    Space,
    /// Its pair was queued, and lost a half to another merge.
    Outranked,
    /// It spells this token and a neighbour, which the split keeps apart.
    Split,
}

/// A token of the vocabulary that the text came close to at one place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NearMiss {
    /// The token.
    pub id: TokenId,
    /// How it was missed.
    pub miss: Miss,
    /// The number of the step that decided it, if a step did.
    pub step: Option<usize>,
    /// The same in a few words, such as `with a space`.
    pub sentence: Sentence,
}

/// The near misses of the final token at `offset` in the [model's text](Stepper::text).
///
/// ```
/// use mergewalk::explain::{Miss, near_misses};
///
/// let walk = mergewalk::load::open("cl100k")?.walk("strawberry")?;
/// let misses = near_misses(&walk, 0);
/// assert_eq!((misses[0].id, misses[0].miss), (73700, Miss::Space));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn near_misses(walk: &Stepper, offset: usize) -> Vec<NearMiss> {
    let Some(token) = walk.final_spans_from(offset).next().filter(|token| walk.piece_of(token).fixed.is_none()) else {
        return Vec::new();
    };
    let edges = [token.at.start, token.at.end];
    let mut beaten: Vec<_> = edges.into_iter().flat_map(|edge| walk.beaten_across(edge)).collect();
    beaten.sort_by_key(|(_, lost)| lost.rank);
    let outranked = beaten.into_iter().filter_map(|(number, lost)| {
        let Step { joined: Some([left, right]), .. } = walk.step(number)? else { return None };
        let sentence = format!("lost to {} + {}", span(walk, &left), span(walk, &right));
        Some(NearMiss { id: lost.merged.id?, miss: Miss::Outranked, step: Some(number), sentence: Sentence(sentence) })
    });
    let split = edges.into_iter().filter_map(|edge| across_split(walk, edge));
    other_spacing(walk, &token).into_iter().chain(outranked).chain(split).collect()
}

/// In a few words, why two neighbours that are not in the queue do not merge.
pub fn why_apart(walk: &Stepper, left: &Span, right: &Span) -> Sentence {
    let joined = walk.text().get(left.at.start..right.at.end).unwrap_or_default();
    let is_plain = |side: &Span| walk.text().get(side.at.clone()) == Some(walk.label(side));
    let is_spelled = is_plain(left) && is_plain(right) && !walk.model().vocab().notation().has_marks();
    Sentence(match () {
        () if left.piece != right.piece => "in different pieces".to_owned(),
        () if walk.banned_join(left, right).is_some() => format!("{} is banned", quote(joined)),
        () if walk.pair_of(left, right).is_some() => "skipped by dropout".to_owned(),
        () if is_spelled && ordinary_id(walk, joined).is_none() => format!("{} is no token", quote(joined)),
        () => "no such merge".to_owned(),
    })
}

fn ordinary_id(walk: &Stepper, bytes: &[u8]) -> Option<TokenId> {
    Some(walk.model().vocab().find(bytes, TokenKind::Ordinary)?.id())
}

fn other_spacing(walk: &Stepper, token: &Span) -> Option<NearMiss> {
    let word = Some(&walk.text()[walk.word_of(token, MAX_WORD_LEN)]).filter(|word| word.len() <= MAX_WORD_LEN)?;
    let space = walk.model().vocab().notation().space_marker.unwrap_or(' ').to_string();
    let (id, how) = match word.strip_prefix(space.as_bytes()) {
        Some(bare) if bare.starts_with(space.as_bytes()) => return None,
        _ if word.iter().all(u8::is_ascii_whitespace) => return None,
        Some(bare) => (ordinary_id(walk, bare)?, "with no space"),
        None => (ordinary_id(walk, &[space.as_bytes(), word].concat())?, "with a space"),
    };
    Some(NearMiss { id, miss: Miss::Space, step: None, sentence: Sentence(how.to_owned()) })
}

fn across_split(walk: &Stepper, edge: usize) -> Option<NearMiss> {
    let [left, right] = [edge.checked_sub(1)?, edge].map(|offset| walk.final_spans_from(offset).next());
    let is_text = |side: &Span| walk.piece_of(side).fixed.is_none() && side.at.len() <= MAX_WORD_LEN;
    let (left, right) = left.filter(is_text).zip(right.filter(is_text)).filter(|(a, b)| a.piece != b.piece)?;
    let [left, right] = [left, right].map(|side| &walk.text()[side.at]);
    let sentence = Sentence(format!("split as {} {}", quote(left), quote(right)));
    Some(NearMiss { id: ordinary_id(walk, &[left, right].concat())?, miss: Miss::Split, step: None, sentence })
}
