//! Places where a text can be cut without changing its ids, for streaming and for editing.
//!
//! A cut lies between a letter or digit and a space or symbol. It is safe if no added token is
//! near, the normalizers treat both sides separately, and either a splitter always cuts there or no
//! token of the model spans it. Whatever cannot be shown safe is not cut.
//!
//! Text after a cut is encoded with the character before it, whose tokens are then dropped. That
//! way a prefix space or a `▁` is not added a second time.

mod adjacency;

use super::{
    Encoder, Encoding, Options, Tokenizer,
    added::Pass,
    normalize::{self, Form, Normalizer, SpaceRule},
    split::{Behavior, Dialect, Matcher, Splitter},
    view::{Rewritten, View},
};
use crate::{
    model::EncodeError,
    text::{Class, ceil_char, class_of, floor_char},
    vocab::TokenId,
};
use std::ops::Range;

/// A search gives up after this many candidates, since the rest would fail for the same reason.
const MAX_TRIES: usize = 64;

/// Part of a longer text that encodes on its own. Its ends are [cuts](Tokenizer::find_cut).
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'a> {
    /// The chunk, with the character before it if there is one.
    text: &'a str,
    lead_len: usize,
}

impl<'a> Chunk<'a> {
    /// The `range` of `text`, each end of which must be a cut or an end of the whole text.
    pub fn new(text: &'a str, range: Range<usize>) -> Self {
        let start = floor_char(text, range.start.saturating_sub(1));
        Chunk { text: &text[start..range.end], lead_len: range.start - start }
    }

    /// The text that it covers.
    pub(crate) fn text(self) -> &'a str {
        &self.text[self.lead_len..]
    }

    /// Whether it starts at a cut, rather than at the start of its text.
    pub(crate) fn continues_text(self) -> bool {
        self.lead_len > 0
    }
}

impl Encoder<'_> {
    /// The ids that `chunk` has within its whole text, without a template.
    #[doc(hidden)]
    pub fn encode_chunk(
        &mut self,
        chunk: Chunk<'_>,
        options: Options,
        ids: &mut Vec<TokenId>,
    ) -> Result<(), EncodeError> {
        let options = options.add_special(false);
        if chunk.lead_len == 0 {
            return self.encode_into(options.input(chunk.text), ids);
        }
        let start = ids.len();
        let lead_tokens = self.encode(options.input(&chunk.text[..chunk.lead_len]))?.len();
        self.encode_into(options.input(chunk.text), ids)?;
        ids.drain(start..ids.len().min(start + lead_tokens));
        Ok(())
    }

    /// The same with spans, which count from the start of the chunk.
    pub(crate) fn encode_chunk_with_spans(
        &mut self,
        chunk: Chunk<'_>,
        options: Options,
    ) -> Result<Encoding, EncodeError> {
        let options = options.add_special(false);
        let mut encoding = self.encode_with_spans(options.input(chunk.text))?;
        let lead_tokens = self.encode(options.input(&chunk.text[..chunk.lead_len]))?.len().min(encoding.ids.len());
        encoding.ids.drain(..lead_tokens);
        encoding.spans.drain(..lead_tokens);
        encoding.roles.drain(..lead_tokens);
        encoding.type_ids.drain(..lead_tokens);
        for span in &mut encoding.spans {
            *span = span.start.saturating_sub(chunk.lead_len)..span.end.saturating_sub(chunk.lead_len);
        }
        Ok(encoding)
    }
}

/// What one splitter does between two given characters.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    AlwaysCuts,
    NeverCuts,
    /// It may cut, but nothing that it matches spans the place.
    MayCut,
    Unknown,
}

#[doc(hidden)]
impl Tokenizer {
    /// The first of `offsets` at which `text` can be cut without changing any id. The answer holds
    /// whatever is more than [`cut_margin`](Self::cut_margin) bytes away from it.
    pub fn find_cut(&self, text: &str, offsets: impl IntoIterator<Item = usize>) -> Option<usize> {
        Tokenizer::find_common_cut(std::slice::from_ref(self), text, offsets)
    }

    /// The same for a cut that all of `tokenizers` allow.
    pub(crate) fn find_common_cut(
        tokenizers: &[Tokenizer],
        text: &str,
        offsets: impl IntoIterator<Item = usize>,
    ) -> Option<usize> {
        let candidates = offsets.into_iter().filter_map(|at| Some((at, neighbours(text, at)?)));
        let is_safe = |&(at, around): &_| {
            tokenizers.iter().all(|tokenizer| tokenizer.is_safe_cut(text, at, around).unwrap_or(false))
        };
        candidates.take(MAX_TRIES).find(is_safe).map(|(at, _)| at)
    }

    /// How far on each side of a cut the text is looked at.
    pub(crate) fn cut_margin(&self) -> usize {
        4 * self.added.reach() + 16
    }

    fn is_safe_cut(&self, text: &str, at: usize, [before, after, next]: [char; 3]) -> Option<bool> {
        let near = at - before.len_utf8()..at + after.len_utf8() + next.len_utf8();
        if self.has_dropout()
            || !self.normalizers.iter().all(is_local)
            || self.added.may_touch(Pass::Raw, text, near.clone())
        {
            return None;
        }
        let normalized = |range: Range<usize>| {
            let view = View::original(&text[range], false);
            Some(Rewritten::or(&normalize::apply(&self.normalizers, view).ok()?, view).text.to_owned())
        };
        let window = floor_char(text, at.saturating_sub(self.cut_margin()))..ceil_char(text, at + self.cut_margin());
        let left = normalized(window.start..at)?;
        let whole = normalized(window.clone())?;
        let before = left.chars().next_back()?;
        let after = whole.strip_prefix(&left)?.chars().next()?;
        // A chunk gets a prefix of its own, which an added token may start with.
        let lead = normalized(near.start..at)?;
        let chunk = normalized(near.start..window.end)?;
        if self.added.may_touch(Pass::Normalized, &chunk, 0..lead.len() + 8) {
            return None;
        }
        let lead_is_alike = lead.ends_with(before) && normalized(near)?.contains(after);
        let near = left.len() - before.len_utf8()..left.len() + 8;
        Some(
            lead_is_alike
                && !self.added.may_touch(Pass::Normalized, &whole, near)
                && self.always_separates(before, after),
        )
    }

    fn always_separates(&self, mut before: char, mut after: char) -> bool {
        let mut may_be_cut = false;
        for stage in &self.splitters.stages {
            let effect = match stage {
                Splitter::Split { matcher, behavior, invert } => effect(matcher, *behavior, *invert, before, after),
                Splitter::Metaspace { .. } | Splitter::PrefixSpace | Splitter::Prefix(_) if may_be_cut => {
                    Effect::Unknown
                }
                Splitter::Metaspace { marker, split, .. } => {
                    [before, after] = [before, after].map(|c| if c == ' ' { *marker } else { c });
                    if *split && after == *marker { Effect::AlwaysCuts } else { Effect::NeverCuts }
                }
                Splitter::PrefixSpace | Splitter::Prefix(_) => Effect::NeverCuts,
                Splitter::ByteChars | Splitter::FixedLength(_) | Splitter::Scripts => Effect::Unknown,
            };
            match effect {
                Effect::AlwaysCuts => return true,
                Effect::Unknown => return false,
                Effect::MayCut | Effect::NeverCuts => may_be_cut |= effect == Effect::MayCut,
            }
        }
        self.model.never_joins(before, after)
    }
}

/// The characters around `at`, if they have the shape of a cut.
fn neighbours(text: &str, at: usize) -> Option<[char; 3]> {
    let (left, right) = text.split_at_checked(at)?;
    let mut following = right.chars();
    let around @ [before, after, next] = [left.chars().next_back()?, following.next()?, following.next()?];
    let is_separator = |c: char| c.is_ascii_whitespace() || c.is_ascii_punctuation() || "、。，".contains(c);
    let is_plain =
        |c: char| c.is_alphanumeric() && Form::Nfkc.is_stable(c) && !unicode_normalization::char::is_combining_mark(c);
    (is_separator(after) && is_plain(before) && (is_plain(next) || is_separator(next))).then_some(around)
}

/// Whether it rewrites the two sides of a cut independently.
fn is_local(normalizer: &Normalizer) -> bool {
    match normalizer {
        Normalizer::Replace { matcher: Matcher::Literal(literal), .. } => literal.chars().count() == 1,
        Normalizer::Replace { matcher: Matcher::Regex(regex), .. } => [" {2,}", r"\s+", " +"].contains(&regex.source()),
        Normalizer::Replace { .. } | Normalizer::ByteChars | Normalizer::PadFen => false,
        Normalizer::SentencePiece(normalizer) => normalizer.dummy_space != SpaceRule::Suffix,
        _ => true,
    }
}

fn effect(matcher: &Matcher, behavior: Behavior, invert: bool, before: char, after: char) -> Effect {
    let by_char = |is_match: &dyn Fn(char) -> bool| {
        let cuts = match (behavior, [before, after].map(is_match)) {
            _ if invert => return Effect::Unknown,
            (_, [false, false]) | (Behavior::Contiguous, [true, true]) => false,
            (Behavior::MergedWithPrevious, [false, true]) | (Behavior::MergedWithNext, [true, false]) => false,
            _ => true,
        };
        if cuts { Effect::AlwaysCuts } else { Effect::NeverCuts }
    };
    let source = match matcher {
        Matcher::Kind(kind) => return by_char(&|c| kind.contains(c)),
        Matcher::Literal(literal) if literal.chars().count() == 1 => return by_char(&|c| literal.starts_with(c)),
        Matcher::Literal(_) => return Effect::Unknown,
        _ if !matches!(behavior, Behavior::Isolated | Behavior::Removed) => return Effect::Unknown,
        // Only a contraction can follow a word within a match of these.
        Matcher::Known(_) | Matcher::WordsAndSymbols => {
            // A normalizer may have put a space before the place, or a letter after it.
            let ends_word =
                class_of(before).has(Class::IN_UNICODE_15) && (before.is_ascii_digit() || is_letter(before));
            let is_apart = after != '\'' && !after.is_numeric() && !class_of(after).has(Class::WORD);
            return if ends_word && is_apart { Effect::AlwaysCuts } else { Effect::Unknown };
        }
        Matcher::Regex(regex) if regex.dialect == Dialect::Oniguruma => regex.dialect.respell(regex.source()),
        Matcher::Regex(regex) => regex.source().to_owned(),
    };
    if adjacency::may_span(&source, before, after) {
        return Effect::Unknown;
    }
    let mut matches_alone = false;
    let tried = matcher.for_each_match(before.encode_utf8(&mut [0; 4]), |range| {
        matches_alone |= !range.is_empty();
        Ok(())
    });
    if tried.is_ok() && matches_alone { Effect::AlwaysCuts } else { Effect::MayCut }
}

fn is_letter(c: char) -> bool {
    class_of(c).has(Class::LETTER)
}
