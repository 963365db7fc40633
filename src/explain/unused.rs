//! Why was this token not used?

use super::{
    narrate::span,
    passages::{self, Excerpt},
    search::Query,
    split_rule::SplitRules,
};
use crate::{
    Stepper, Tokenizer,
    model::{EncodeError, Role, Step},
    pipeline::{Input, Stage},
    text::{Sentence, quote, serialize_by_name},
    vocab::{Token, TokenId, TokenKind},
};
use memchr::memmem;
use std::ops::Range;

/// Only this many places are explained.
const MAX_PLACES: usize = 20;

/// What became of a token at one place where its text stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Used,
    /// There is no such token.
    NotInVocabulary,
    /// Its text is nowhere in the input.
    NotInText,
    /// It is never looked for in text, or not with these options or in this position.
    NotMatched,
    /// An added token overlaps it.
    AddedToken,
    /// It crosses a split.
    Split,
    /// The normalizer changed the text.
    Normalizer,
    /// Another merge took part of it.
    Outranked,
    /// It was made, then merged into a longer token.
    Absorbed,
    /// No order of merges reaches it.
    Unreachable,
    /// A model without merges chose other tokens.
    OtherChoice,
    /// It is only for the start, the inside or the end of a word, and this is another place.
    WordPosition,
    Banned,
}

serialize_by_name!(Reason);

impl Reason {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Reason::Used => "used",
            Reason::NotInVocabulary => "not-in-vocabulary",
            Reason::NotInText => "not-in-text",
            Reason::NotMatched => "not-matched",
            Reason::AddedToken => "added-token",
            Reason::Split => "split",
            Reason::Normalizer => "normalizer",
            Reason::Outranked => "outranked",
            Reason::Absorbed => "absorbed",
            Reason::Unreachable => "unreachable",
            Reason::OtherChoice => "other-choice",
            Reason::WordPosition => "word-position",
            Reason::Banned => "banned",
        }
    }
}

/// The fate of a token at one place.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Verdict {
    /// The token, if there is one.
    #[serde(skip)]
    pub id: Option<TokenId>,
    /// The byte of the original text at which its text stands, if it does.
    pub at: Option<usize>,
    /// What happened.
    #[serde(rename = "cause")]
    pub reason: Reason,
    /// The number of the step that decided it, from 1, if a step did.
    pub step: Option<usize>,
    /// The same in words.
    pub sentence: Sentence,
}

/// Explains each place where a token could have been used, up to 20. There is always at least one
/// verdict. `token` is its text, or `#` and its id.
pub fn why_not<'t>(tokenizer: &'t Tokenizer, input: Input<'_>, token: &str) -> Result<Vec<Verdict>, EncodeError> {
    let vocab = tokenizer.vocab();
    let inside_word = vocab.find(token.as_bytes(), TokenKind::Continuation);
    let named = Query::naming(token).exact(vocab);
    let Some(any) = named.or(inside_word) else {
        let hint = token.parse::<TokenId>().map_or_else(|_| String::new(), |id| format!(" For the id, write #{id}."));
        let sentence = Sentence(format!("{} is not in the vocabulary.{hint}", quote(token.as_bytes())));
        return Ok(vec![Verdict { id: None, at: None, reason: Reason::NotInVocabulary, step: None, sentence }]);
    };
    let word_end = vocab.notation().word_end.as_deref().unwrap_or("");
    let bytes_of = |token: Token<'t>| token.bytes().strip_suffix(word_end.as_bytes()).unwrap_or(token.bytes());
    let either = [any, inside_word.unwrap_or(any)].map(bytes_of);

    let parts = passages::cut(tokenizer, input);
    let mut steps = Vec::new();
    let mut may_have_place = vec![false; parts.len()];
    let mut starts_word = false;
    let mut tail = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let passage = Excerpt::of(tokenizer, input, part.clone())?;
        let Excerpt { walk, start, .. } = &passage;
        starts_word |=
            walk.pieces().any(|piece| piece.at.start >= *start && walk.text()[piece.at].starts_with(token.as_bytes()));
        tail.extend_from_slice(&walk.text()[*start..]);
        // A place may start in the passage before.
        if either.iter().any(|bytes| memmem::find(&tail, bytes).is_some()) {
            may_have_place[index.saturating_sub(1)..=index].fill(true);
        }
        tail.drain(..tail.len().saturating_sub(any.bytes().len()));
        steps.push(passage.steps_to(if parts.len() > 1 { walk.step_count() } else { 0 }));
    }
    // WordPiece has one token for the start of a word and another for its inside.
    let token = if starts_word { any } else { inside_word.unwrap_or(any) };
    let bytes = bytes_of(token);

    // Each passage is walked with the next, which has the rest of any place that starts in it.
    let with_next =
        |index: usize| Excerpt::of(tokenizer, input, parts[index].start..parts[(index + 1).min(parts.len() - 1)].end);
    let mut verdicts = Vec::new();
    for index in (0..parts.len()).filter(|&index| may_have_place[index] && !bytes.is_empty()) {
        let excerpt = with_next(index)?;
        let walk = &excerpt.walk;
        let is_last = index + 1 == parts.len();
        let end =
            if is_last { walk.text().len() } else { walk.offset_of(Role::Text, parts[index].end - excerpt.offset) };
        let is_text = |at: &usize| walk.span_at(*at).is_some_and(|span| walk.piece_of(&span).role != Role::Template);
        let starts = memmem::find_iter(&walk.text()[excerpt.start..], bytes).map(|at| excerpt.start + at);
        let starts = starts.take_while(|&at| at < end).filter(is_text).take(MAX_PLACES - verdicts.len());
        let renumber =
            |number| excerpt.steps_to(number).last_among(&steps[..index], steps.get(index + 2..).unwrap_or_default());
        let case = Case { walk, tokenizer, input: excerpt.input, token, offset: excerpt.offset, renumber: &renumber };
        let rules = SplitRules::new(tokenizer, excerpt.input)?;
        verdicts.extend(starts.map(|at| case.judge(&rules, at..at + bytes.len())));
        if verdicts.len() == MAX_PLACES {
            break;
        }
    }
    if verdicts.is_empty() {
        let at = memmem::find(input.text.as_bytes(), &token.text()).unwrap_or(0);
        let Excerpt { walk, input, offset, .. } = with_next(parts.partition_point(|part| part.start <= at) - 1)?;
        verdicts.push(Case { offset, ..Case::new(tokenizer, input, token, &walk) }.absent()?);
    }
    Ok(verdicts)
}

/// One token in one walk.
pub(super) struct Case<'a> {
    tokenizer: &'a Tokenizer,
    input: Input<'a>,
    token: Token<'a>,
    walk: &'a Stepper,
    /// If the input is part of a longer text: where it starts there, and the number that a step has there.
    offset: usize,
    renumber: &'a dyn Fn(usize) -> usize,
}

impl<'a> Case<'a> {
    pub fn new(tokenizer: &'a Tokenizer, input: Input<'a>, token: Token<'a>, walk: &'a Stepper) -> Self {
        Case { tokenizer, input, token, walk, offset: 0, renumber: &|number| number }
    }
}

/// What the walk did at one place.
#[derive(Default)]
struct Decider {
    /// The step that made the token there.
    made: Option<usize>,
    /// The first step that made a token across one of its edges.
    rival: Option<(usize, Step)>,
}

impl Case<'_> {
    fn name(&self) -> String {
        format!("{} (id {})", quote(self.token.label()), self.token.id())
    }

    fn verdict(&self, at: Option<usize>, reason: Reason, step: Option<usize>, sentence: String) -> Verdict {
        Verdict {
            id: Some(self.token.id()),
            at: at.map(|at| self.offset + at),
            reason,
            step,
            sentence: Sentence(sentence),
        }
    }

    /// The model never sees the token's text.
    fn absent(&self) -> Result<Verdict, EncodeError> {
        let name = self.name();
        let text = self.token.text();
        let Some(at) = memmem::find(self.input.text.as_bytes(), &text).filter(|_| !text.is_empty()) else {
            return Ok(self.verdict(None, Reason::NotInText, None, format!("The text does not contain {name}.")));
        };
        let seen = self.walk.offset_of(Role::Text, at)..self.walk.offset_of(Role::Text, at + text.len());
        let seen = quote(self.walk.text().get(seen).unwrap_or_default());
        let stages = self.tokenizer.stages(self.input.options.input(&String::from_utf8_lossy(&text)))?;
        let is_normalized =
            stages.after(Stage::Normalize).iter().all(|part| memmem::find(&part.bytes, &text).is_none());
        let stage =
            if is_normalized || self.tokenizer.splitters.stages.is_empty() { Stage::Normalize } else { Stage::Split };
        let (reason, culprit) =
            if stage == Stage::Split { (Reason::Split, "split") } else { (Reason::Normalizer, "normalizer") };
        let how = self.tokenizer.describe(stage).join(", ");
        Ok(self.verdict(
            Some(at),
            reason,
            None,
            format!("The {culprit} ({how}) changed the text: in place of {name}, the model sees {seen}."),
        ))
    }

    fn decider(&self, place: &Range<usize>) -> Decider {
        let mut numbers: Vec<_> = self.walk.steps_within(self.walk.whole_trees(place.clone())).collect();
        numbers.sort_unstable();
        let steps = numbers.into_iter().filter_map(|number| Some((number, self.walk.step(number)?)));
        let mut decider = Decider::default();
        for (number, step) in steps.filter(|(_, step)| step.at.start < place.end && place.start < step.at.end) {
            if step.made.iter().any(|made| made.at == *place && made.id == Some(self.token.id())) {
                decider.made = Some(number);
            } else if step.at.start < place.start || place.end < step.at.end || !self.walk.model().kind().is_bpe() {
                decider.rival.get_or_insert((number, step));
            }
        }
        let renumber = self.renumber;
        Decider {
            made: decider.made.map(renumber),
            rival: decider.rival.map(|(number, step)| (renumber(number), step)),
        }
    }

    pub fn judge(&self, rules: &SplitRules, place: Range<usize>) -> Verdict {
        let walk = self.walk;
        let name = self.name();
        let Decider { made, rival } = self.decider(&place);
        let spans: Vec<_> = walk.final_spans_from(place.start).take_while(|span| span.at.start < place.end).collect();
        let at = Some(walk.source_of(place.clone()).start);
        let crossing = spans.windows(2).find(|two| two[0].piece != two[1].piece);
        let tree = walk.model().merge_tree(self.token.id()).filter(|tree| tree.is_unreachable());
        let (reason, step, sentence) = if spans.iter().any(|span| span.id == Some(self.token.id())) {
            (Reason::Used, made, format!("{name} is used here."))
        } else if let Some(added) = spans.iter().find(|span| walk.piece_of(span).fixed.is_some()) {
            (
                Reason::AddedToken,
                None,
                format!("The added token {} overlaps {name}, and is cut out first.", span(walk, added)),
            )
        } else if !self.token.is_in_model()
            || matches!(self.token.kind(), TokenKind::Special | TokenKind::Added | TokenKind::Unused)
        {
            (Reason::NotMatched, None, format!("{name} is {}.", self.why_unmatched()))
        } else if let Some([left, right]) = crossing {
            (
                Reason::Split,
                None,
                format!(
                    "{name} crosses a split. {}",
                    rules.explain(walk, &[walk.piece_of(left), walk.piece_of(right)]).1
                ),
            )
        } else if walk.model().steering().banned.contains(&self.token.id()) {
            (Reason::Banned, None, format!("{name} is banned."))
        } else if let Some(sentence) = self.misplaced(&place) {
            (Reason::WordPosition, None, sentence)
        } else if let Some(tree) = tree {
            let stop = tree.parts.iter().map(|part| quote(&part.label)).take(8).collect::<Vec<_>>().join(" ");
            (
                Reason::Unreachable,
                None,
                format!("No order of merges reaches {name}: merging its bytes stops at {stop}."),
            )
        } else if let Some((number, step)) = rival {
            let (reason, sentence) = self.lost_to(&step, number, made, &place);
            (reason, Some(number), sentence)
        } else {
            (Reason::NotMatched, None, format!("No step makes {name} here."))
        };
        self.verdict(at, reason, step, sentence)
    }

    /// Says so if the token's marks are for another place in a word.
    fn misplaced(&self, place: &Range<usize>) -> Option<String> {
        let vocab = self.tokenizer.vocab();
        let notation = vocab.notation();
        let word = self.walk.piece_at(place.start).at;
        let prefix = notation.continuation.as_deref().filter(|_| place.start > word.start);
        let suffix = notation.word_end.as_deref().filter(|_| place.end == word.end);
        let needed =
            [prefix.unwrap_or("").as_bytes(), &self.walk.text()[place.clone()], suffix.unwrap_or("").as_bytes()]
                .concat();
        let rule = match self.token.kind() {
            _ if !notation.has_marks() || needed == self.token.label() => return None,
            TokenKind::Ordinary if prefix.is_some() => "can only start a word",
            TokenKind::Continuation if prefix.is_none() => "can only continue a word",
            _ if suffix.is_some() => "cannot end a word",
            _ => "can only end a word",
        };
        let fate = vocab.lookup(&needed).map_or_else(|| "not a token".to_owned(), |id| format!("id {id}"));
        Some(format!("{} {rule}. This place needs {}, which is {fate}.", self.name(), quote(&needed)))
    }

    fn why_unmatched(&self) -> &'static str {
        match self.tokenizer.added.tokens().iter().find(|added| added.id == self.token.id()) {
            Some(added) if added.special && !self.input.options.parse_special => {
                "a special token, and special tokens are being read as text"
            }
            Some(added) if added.single_word => "matched only as a whole word",
            Some(_) => "an added token that is looked for at another stage, where the text differs",
            None => "never read from text by this tokenizer",
        }
    }

    fn lost_to(&self, step: &Step, number: usize, made: Option<usize>, place: &Range<usize>) -> (Reason, String) {
        let walk = self.walk;
        let name = self.name();
        let Some(([left, right], rank)) = step.joined.as_ref().zip(step.rank) else {
            return (
                Reason::OtherChoice,
                format!("Step {number} passed over {name}. {}", super::narrate(walk, step).0),
            );
        };
        let merge = format!("{} + {} (rank {rank})", span(walk, left), span(walk, right));
        let inside = if left.at.start < place.start { right } else { left };
        match made {
            _ if inside.at == *place => {
                let when = made
                    .map_or_else(|| "was there from the start".to_owned(), |made| format!("was made at step {made}"));
                (
                    Reason::Absorbed,
                    format!("{name} {when}, then {merge} merged it into a longer token at step {number}."),
                )
            }
            _ => (
                Reason::Outranked,
                format!(
                    "Another merge came first: {merge} took the {} at step {number}, before {name} could form.",
                    span(walk, inside)
                ),
            ),
        }
    }
}
