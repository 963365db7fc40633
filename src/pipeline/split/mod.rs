//! Cuts text into the pieces that no token may cross.

mod known;
mod lookahead;
mod masks;
mod matcher;
mod oniguruma;
mod pattern;
mod regex;
mod scanner;
mod scripts;

pub(crate) use self::regex::{Dialect, Regex};
pub(crate) use known::Known;
pub(crate) use matcher::{CharKind, Matcher};
pub(crate) use pattern::Pattern;
pub use regex::{PATTERN_NAMES, PatternError};
pub(super) use scanner::{Ends, Scanner};

use super::view::{Rewriter, Rewritten, View, spell_bytes};
use crate::{
    text::{Alignment, Origin},
    vocab::notation::byte_of_char,
};
use regex::Outcome;
use std::{fmt, ops::Range};

/// What becomes of a match. The names are those of `tokenizer.json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
pub(crate) enum Behavior {
    Isolated,
    Removed,
    MergedWithPrevious,
    MergedWithNext,
    Contiguous,
}

/// Which segments get a leading marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Prefixing {
    Always,
    /// Only the one at the very start of the original text.
    First,
    Never,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Splitter {
    /// With `invert`, the text between matches plays the part of the matches.
    Split {
        matcher: Matcher,
        behavior: Behavior,
        invert: bool,
    },
    /// Turns spaces into `marker`, and may start a piece at each.
    Metaspace {
        marker: char,
        prefixing: Prefixing,
        split: bool,
    },
    /// Starts each piece with a space, unless it has one.
    PrefixSpace,
    /// Starts each piece with this, whatever it has.
    Prefix(char),
    /// Spells each byte in GPT-2's printable alphabet.
    ByteChars,
    FixedLength(usize),
    Scripts,
}

/// The split stage: each splitter works on the pieces of the one before.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Splitters {
    pub stages: Vec<Splitter>,
    /// A byte-level model follows a [`Splitter::ByteChars`], and wants its bytes back.
    pub ends_spelled: bool,
}

impl Splitters {
    pub fn new(stages: Vec<Splitter>) -> Self {
        Splitters { stages, ends_spelled: false }
    }

    pub(super) fn asks_for_origins(&self) -> bool {
        self.stages.iter().any(|stage| matches!(stage, Splitter::Metaspace { prefixing: Prefixing::First, .. }))
    }

    /// Keeps what rewrites the text, and puts `pattern` in place of what only cuts it.
    pub(super) fn with_pattern(&self, pattern: Pattern, dialect: Dialect) -> Self {
        let mut stages: Vec<_> =
            self.stages.iter().filter(|stage| matches!(stage, Splitter::PrefixSpace)).cloned().collect();
        stages.extend(pattern.into_splitter(dialect));
        let rewrites = self.stages.iter().filter(|stage| match stage {
            Splitter::ByteChars => !self.ends_spelled,
            other => matches!(other, Splitter::Metaspace { .. } | Splitter::Prefix(_)),
        });
        stages.extend(rewrites.cloned());
        Splitters::new(stages)
    }

    /// Reports the non-empty pieces of `view` in order.
    pub(super) fn split(&self, view: View<'_>, mut emit: impl FnMut(&[u8], Origin<'_>) -> Outcome) -> Outcome {
        run(&self.stages, view, &mut |piece| {
            if self.ends_spelled { unspell(piece, &mut emit) } else { emit(piece.text.as_bytes(), piece.origin) }
        })
    }
}

fn run(stages: &[Splitter], view: View<'_>, emit: &mut dyn FnMut(View<'_>) -> Outcome) -> Outcome {
    match stages.split_first() {
        _ if view.text.is_empty() => Ok(()),
        Some((stage, rest)) => stage.split(view, |piece| run(rest, piece, emit)),
        None => emit(view),
    }
}

fn unspell(piece: View<'_>, emit: &mut impl FnMut(&[u8], Origin<'_>) -> Outcome) -> Outcome {
    let mut bytes = Vec::new();
    let mut alignment = Alignment::default();
    for (at, c) in piece.text.char_indices() {
        bytes.extend(byte_of_char(c));
        if piece.tracked {
            alignment.push_replacement(1, piece.origin.source(at..at + c.len_utf8()));
        }
    }
    emit(&bytes, Origin::through(&alignment))
}

impl Splitter {
    pub fn isolating(matcher: Matcher) -> Self {
        Splitter::Split { matcher, behavior: Behavior::Isolated, invert: false }
    }

    pub fn removing(kind: CharKind) -> Self {
        Splitter::Split { matcher: Matcher::Kind(kind), behavior: Behavior::Removed, invert: false }
    }

    /// Keeps the matches and drops the rest, as tiktoken does.
    pub fn keeping(matcher: Matcher) -> Self {
        Splitter::Split { matcher, behavior: Behavior::Removed, invert: true }
    }

    /// BERT's words: cut at whitespace, with each punctuation mark on its own.
    pub fn bert() -> Vec<Self> {
        vec![Splitter::removing(CharKind::Whitespace), Splitter::isolating(Matcher::Kind(CharKind::Punctuation))]
    }

    /// A well-known pattern skips nothing, so keeping its matches is the same as isolating them.
    pub fn canonical(&self) -> Splitter {
        match self {
            Splitter::Split { matcher, .. } if self.scanner().is_some() => Splitter::isolating(matcher.clone()),
            other => other.clone(),
        }
    }

    /// The scanner whose matches are exactly this splitter's pieces, if there is one.
    pub(super) fn scanner(&self) -> Option<Scanner> {
        match self {
            Splitter::Split { matcher: Matcher::Known(known), behavior: Behavior::Isolated, .. }
            | Splitter::Split { matcher: Matcher::Known(known), behavior: Behavior::Removed, invert: true } => {
                Some(known.scanner())
            }
            _ => None,
        }
    }

    pub(super) fn split(&self, view: View<'_>, mut emit: impl FnMut(View<'_>) -> Outcome) -> Outcome {
        let text = view.text;
        let mut rewriter = Rewriter::new(view);
        match self {
            Splitter::Split { matcher, behavior, invert } => {
                return group(matcher, text, *behavior, *invert, |range| emit(view.slice(range)));
            }
            Splitter::FixedLength(chars) => {
                let starts = text.char_indices().map(|(at, _)| at).step_by(*chars);
                return from_each(starts, view, emit);
            }
            Splitter::Scripts => return from_each(scripts::run_starts(text), view, emit),
            Splitter::Metaspace { marker, prefixing, .. } => {
                let marked = &*marker.encode_utf8(&mut [0; 4]).to_owned();
                let wants_prefix =
                    *prefixing == Prefixing::Always || (*prefixing == Prefixing::First && view.source().start == 0);
                if wants_prefix && !text.starts_with([' ', *marker]) {
                    rewriter.insert(0, marked);
                }
                memchr::memchr_iter(b' ', text.as_bytes()).for_each(|at| rewriter.replace(at..at + 1, marked));
            }
            Splitter::PrefixSpace if text.starts_with(' ') => {}
            Splitter::PrefixSpace => rewriter.insert(0, " "),
            Splitter::Prefix(marker) => rewriter.insert(0, marker.encode_utf8(&mut [0; 4])),
            Splitter::ByteChars => spell_bytes(&mut rewriter),
        }
        let rewritten = rewriter.finish();
        let view = Rewritten::or(&rewritten, view);
        match self {
            Splitter::Metaspace { marker, split: true, .. } => {
                from_each([0].into_iter().chain(view.text.match_indices(*marker).map(|(at, _)| at)), view, emit)
            }
            _ => emit(view),
        }
    }
}

/// Emits a piece from each of `starts` to the next, or to the end.
fn from_each(
    mut starts: impl Iterator<Item = usize>,
    view: View<'_>,
    mut emit: impl FnMut(View<'_>) -> Outcome,
) -> Outcome {
    let Some(mut start) = starts.next() else { return Ok(()) };
    starts.chain([view.text.len()]).try_for_each(|end| emit(view.slice(std::mem::replace(&mut start, end)..end)))
}

/// Turns the matches of `text` and the gaps between them into pieces.
fn group(
    matcher: &Matcher,
    text: &str,
    behavior: Behavior,
    invert: bool,
    mut emit: impl FnMut(Range<usize>) -> Outcome,
) -> Outcome {
    let (mut open, mut previous_is_match): (Option<Range<usize>>, bool) = (None, false);
    let mut add = |range: Range<usize>, matched: bool| {
        let is_match = matched != invert;
        let joins_previous = match behavior {
            Behavior::Removed if is_match => return Ok(()),
            Behavior::Isolated | Behavior::Removed => return emit(range),
            Behavior::Contiguous => is_match == previous_is_match,
            Behavior::MergedWithPrevious => is_match && !previous_is_match,
            Behavior::MergedWithNext => !is_match && previous_is_match,
        };
        previous_is_match = is_match;
        match &mut open {
            Some(open) if joins_previous => open.end = range.end,
            _ => open.replace(range).map_or(Ok(()), &mut emit)?,
        }
        Ok(())
    };
    let mut done = 0;
    matcher.for_each_match(text, |range| {
        if done < range.start {
            add(done..range.start, false)?;
        }
        done = range.end;
        add(range, true)
    })?;
    if done < text.len() {
        add(done..text.len(), false)?;
    }
    open.map_or(Ok(()), emit)
}

impl fmt::Display for Splitter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Splitter::Split { matcher: matcher @ Matcher::Known(_), behavior: Behavior::Isolated, .. }
            | Splitter::Split { matcher: matcher @ Matcher::Known(_), behavior: Behavior::Removed, invert: true } => {
                matcher.fmt(f)
            }
            Splitter::Split { matcher, behavior: Behavior::Removed, invert: true } => write!(f, "keep only {matcher}"),
            Splitter::Split { matcher, behavior, invert } => {
                let verb = match behavior {
                    Behavior::Isolated => "isolate",
                    Behavior::Removed => "cut out",
                    Behavior::MergedWithPrevious => "cut after",
                    Behavior::MergedWithNext => "cut before",
                    Behavior::Contiguous => "isolate runs of",
                };
                write!(f, "{verb} {}{matcher}", if *invert { "all but " } else { "" })
            }
            Splitter::Metaspace { marker, prefixing, split } => {
                let prefix = match prefixing {
                    Prefixing::Always => ", also before each segment",
                    Prefixing::First => ", also at the start",
                    Prefixing::Never => "",
                };
                let marker = crate::text::visible(marker.encode_utf8(&mut [0; 4]).as_bytes());
                write!(f, "spaces as `{marker}`{prefix}{}", if *split { ", cut before each" } else { "" })
            }
            Splitter::PrefixSpace => f.write_str("add a prefix space"),
            Splitter::Prefix(marker) => write!(f, "`{marker}` before each word"),
            Splitter::ByteChars => f.write_str("bytes as printable characters"),
            Splitter::FixedLength(chars) => write!(f, "cut every {chars} characters"),
            Splitter::Scripts => f.write_str("cut between scripts"),
        }
    }
}

impl Pattern {
    /// tiktoken drops the text that a pattern skips. The others keep it.
    pub(crate) fn into_splitter(self, dialect: Dialect) -> Option<Splitter> {
        match self {
            Pattern::Matching(matcher) if dialect == Dialect::Tiktoken => Some(Splitter::keeping(matcher)),
            Pattern::Matching(matcher) => Some(Splitter::isolating(matcher)),
            Pattern::Whitespace => Some(Splitter::removing(CharKind::Whitespace)),
            Pattern::None => None,
        }
    }
}
