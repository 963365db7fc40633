//! BERT's text preparation, as Hugging Face and llama.cpp each do it.

use crate::{
    pipeline::view::Rewriter,
    text::{Class, class_of},
};
use regex_syntax::hir::{self, HirKind};
use std::sync::LazyLock;
// Its tables predate Unicode 11, exactly as the reference's do.
use unicode_categories::UnicodeCategories;

/// Removes controls and turns whitespace into a space.
pub(super) fn clean(c: char, with: &mut String) -> bool {
    if matches!(c, ' '..='~') || is_cjk(c) {
        return false;
    }
    if !matches!(c, '\t' | '\n' | '\r') && (c == '\u{FFFD}' || c.is_other()) {
        return true;
    }
    with.extend(c.is_whitespace().then_some(' '));
    c.is_whitespace()
}

pub(super) fn is_stripped_mark(c: char) -> bool {
    !c.is_ascii() && !is_cjk(c) && c.is_mark_nonspacing()
}

/// Both references skip U+2B820 to U+2B91F.
fn is_cjk(c: char) -> bool {
    matches!(c as u32,
        0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF | 0x20000..=0x2A6DF | 0x2A700..=0x2B81F
        | 0x2B920..=0x2CEAF | 0x2F800..=0x2FA1F)
}

pub(super) fn pad_cjk(rewriter: &mut Rewriter<'_>) {
    for (at, c) in rewriter.text().char_indices().filter(|&(_, c)| is_cjk(c)) {
        rewriter.insert(at, " ");
        rewriter.insert(at + c.len_utf8(), " ");
    }
}

struct CharSet(hir::ClassUnicode);

impl CharSet {
    /// The members of a category that llama.cpp's Unicode 15.1 tables know.
    fn of(category: &str) -> Self {
        match regex_syntax::parse(&format!(r"[\p{{{category}}}&&\p{{Age=15.1}}]")).map(hir::Hir::into_kind) {
            Ok(HirKind::Class(hir::Class::Unicode(class))) => CharSet(class),
            other => unreachable!("{category} is a Unicode category, but parsed as {other:?}"),
        }
    }

    fn contains(&self, c: char) -> bool {
        let ranges = self.0.ranges();
        ranges.get(ranges.partition_point(|range| range.end() < c)).is_some_and(|range| range.start() <= c)
    }
}

/// The choices in llama.cpp's preparation for WordPiece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LlamaCppBert {
    pub lowercase: bool,
    pub strip_accents: bool,
    /// Marks that stand on their own go too.
    pub drops_marks: bool,
}

/// llama.cpp keeps only the first character of a decomposition, and the simple lower case.
pub(super) fn llama_cpp(rewriter: &mut Rewriter<'_>, options: LlamaCppBert) {
    static MARK: LazyLock<CharSet> = LazyLock::new(|| CharSet::of("M"));
    static CONTROL: LazyLock<CharSet> = LazyLock::new(|| CharSet::of("C"));
    static PUNCTUATION: LazyLock<CharSet> = LazyLock::new(|| CharSet::of("P"));

    for (at, original) in
        rewriter.text().char_indices().filter(|&(_, c)| class_of(c).has(Class::IN_UNICODE_15) || is_cjk(c))
    {
        let range = at..at + original.len_utf8();
        let mut base = None;
        unicode_normalization::char::decompose_canonical(original, |part| base = base.or(Some(part)));
        let base = base.filter(|_| options.strip_accents).unwrap_or(original);
        if base.is_whitespace() {
            continue;
        }
        let is_dropped_mark = options.drops_marks && MARK.contains(base);
        if base == '\u{FFFD}' || is_dropped_mark || (CONTROL.contains(base) && !is_noncharacter(base)) {
            rewriter.replace(range, "");
            continue;
        }
        let stands_alone = base.is_ascii_punctuation() || PUNCTUATION.contains(base) || is_cjk(base);
        let lowered = base
            .to_lowercase()
            .next()
            .filter(|&c| options.lowercase && class_of(c).has(Class::IN_UNICODE_15))
            .unwrap_or(base);
        if stands_alone {
            rewriter.insert(range.start, " ");
        }
        if lowered != original {
            rewriter.replace(range.clone(), lowered.encode_utf8(&mut [0; 4]));
        }
        if stands_alone {
            rewriter.insert(range.end, " ");
        }
    }
}

fn is_noncharacter(c: char) -> bool {
    c as u32 & 0xFFFE == 0xFFFE || ('\u{FDD0}'..='\u{FDEF}').contains(&c)
}
