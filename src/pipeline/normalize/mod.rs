//! Rewrites text before it is split.

mod bert;
mod charsmap;
mod sentencepiece;
mod unicode;

pub(crate) use bert::LlamaCppBert;
pub(crate) use charsmap::CharsMap;
pub(crate) use sentencepiece::{SentencePieceNormalizer, SpaceRule};
pub(crate) use unicode::Form;

use super::{
    split::Matcher,
    view::{Rewriter, Rewritten, View, spell_bytes},
};
use crate::{
    model::EncodeError,
    text::{Class, class_of, visible},
    vocab::notation::SPACE_MARKER,
};
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Normalizer {
    Unicode(Form),
    Lowercase,
    /// Removes every combining mark.
    StripAccents,
    Strip {
        left: bool,
        right: bool,
    },
    Replace {
        matcher: Matcher,
        with: String,
    },
    Prepend(String),
    /// Removes controls, and turns odd spaces into plain ones.
    Nmt,
    /// A SentencePiece character map, applied as Hugging Face does.
    Precompiled(CharsMap),
    /// Spells each byte in GPT-2's printable alphabet.
    ByteChars,
    /// The steps of `BertNormalizer`, apart from NFD and lower-casing.
    BertClean,
    BertPadCjk,
    BertStripMarks,
    /// llama.cpp's whole preparation for WordPiece.
    LlamaCppBert(LlamaCppBert),
    SentencePiece(SentencePieceNormalizer),
    /// Writes a chess position's FEN as 77 characters.
    PadFen,
}

/// Runs `normalizers` in order. `None` means that the text is unchanged.
pub(super) fn apply(normalizers: &[Normalizer], view: View<'_>) -> Result<Option<Rewritten>, EncodeError> {
    let mut current = None;
    for normalizer in normalizers {
        let mut rewriter = Rewriter::new(Rewritten::or(&current, view));
        normalizer.edit(&mut rewriter)?;
        current = rewriter.finish().or(current);
    }
    Ok(current)
}

impl Normalizer {
    pub fn replace_spaces(marker: char) -> Self {
        Normalizer::Replace { matcher: Matcher::Literal(" ".into()), with: marker.into() }
    }

    fn edit(&self, rewriter: &mut Rewriter<'_>) -> Result<(), EncodeError> {
        let text = rewriter.text();
        match self {
            _ if text.is_empty() => {}
            Normalizer::Unicode(form) => form.edit(rewriter),
            Normalizer::Lowercase => rewriter.map_chars(lowercase),
            Normalizer::StripAccents => rewriter.map_chars(|c, _| is_old_mark(c)),
            Normalizer::Strip { left, right } => {
                let start = if *left { text.len() - text.trim_start().len() } else { 0 };
                let end = if *right { text.trim_end().len().max(start) } else { text.len() };
                [0..start, end..text.len()]
                    .into_iter()
                    .filter(|cut| !cut.is_empty())
                    .for_each(|cut| rewriter.replace(cut, ""));
            }
            Normalizer::Replace { matcher: Matcher::Literal(space), with }
                if space == " " && with.chars().eq([SPACE_MARKER]) =>
            {
                rewriter.mark_spaces()
            }
            Normalizer::Replace { matcher, with } => matcher.for_each_match(text, |range| {
                rewriter.replace(range, with);
                Ok(())
            })?,
            Normalizer::Prepend(prefix) => rewriter.insert(0, prefix),
            Normalizer::Nmt => rewriter.map_chars(nmt),
            Normalizer::Precompiled(map) => map.edit_by_grapheme(rewriter),
            Normalizer::ByteChars => spell_bytes(rewriter),
            Normalizer::BertClean => rewriter.map_chars(bert::clean),
            Normalizer::BertPadCjk => bert::pad_cjk(rewriter),
            Normalizer::BertStripMarks => rewriter.map_chars(|c, _| bert::is_stripped_mark(c)),
            Normalizer::LlamaCppBert(options) => bert::llama_cpp(rewriter, *options),
            Normalizer::SentencePiece(normalizer) => normalizer.edit(rewriter),
            Normalizer::PadFen => super::fen::pad(rewriter).map_err(EncodeError::NotFen)?,
        }
        Ok(())
    }
}

/// One character at a time, so a final sigma gets no special form.
fn lowercase(c: char, lowered: &mut String) -> bool {
    let changes = if c.is_ascii() { c.is_ascii_uppercase() } else { !c.to_lowercase().eq([c]) };
    if changes {
        lowered.extend(c.to_lowercase());
    }
    changes
}

fn is_old_mark(c: char) -> bool {
    // These two became letters after Unicode 9.
    let was_mark = matches!(c, '\u{1CF2}' | '\u{1CF3}');
    was_mark
        || (!c.is_ascii()
            && class_of(c).has(Class::IN_UNICODE_9)
            && unicode_normalization::char::is_combining_mark(c)
            && c != '\u{111C9}')
}

fn nmt(c: char, with: &mut String) -> bool {
    match c {
        '\x01'..='\x08' | '\x0B' | '\x0E'..='\x1F' | '\x7F' | '\u{8F}' | '\u{9F}' => {}
        '\t' | '\n' | '\x0C' | '\r' | '\u{1680}' | '\u{200B}'..='\u{200F}' => with.push(' '),
        '\u{2028}' | '\u{2029}' | '▁' | '\u{FEFF}' | '\u{FFFD}' => with.push(' '),
        _ => return false,
    }
    true
}

impl fmt::Display for Normalizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Normalizer::Unicode(form) => f.write_str(form.name()),
            Normalizer::Lowercase => f.write_str("lowercase"),
            Normalizer::StripAccents | Normalizer::BertStripMarks => f.write_str("strip accents"),
            Normalizer::Strip { left: true, right: false } => f.write_str("strip leading whitespace"),
            Normalizer::Strip { left: false, right: true } => f.write_str("strip trailing whitespace"),
            Normalizer::Strip { .. } => f.write_str("strip whitespace"),
            Normalizer::Replace { matcher, with } => write!(f, "replace {matcher} with `{}`", visible(with.as_bytes())),
            Normalizer::Prepend(prefix) => write!(f, "prepend `{}`", visible(prefix.as_bytes())),
            Normalizer::Nmt => f.write_str("NMT clean-up"),
            Normalizer::Precompiled(_) => f.write_str("character map, by grapheme"),
            Normalizer::ByteChars => f.write_str("bytes as printable characters"),
            Normalizer::BertClean => f.write_str("clean controls"),
            Normalizer::BertPadCjk => f.write_str("pad CJK"),
            Normalizer::LlamaCppBert(options) => {
                let steps = [(options.lowercase, "lowercase, "), (options.strip_accents, "strip accents, ")];
                let steps: String = steps.into_iter().filter_map(|(is_on, step)| is_on.then_some(step)).collect();
                write!(f, "clean, {steps}pad punctuation and CJK")
            }
            Normalizer::SentencePiece(normalizer) => normalizer.fmt(f),
            Normalizer::PadFen => f.write_str("pad a FEN to 77 characters"),
        }
    }
}
