//! The four Unicode normal forms, as Unicode 9 defined them.
//!
//! Unicode never changes how an existing character normalizes, so today's tables give the old
//! result if every newer character is left alone and separates its neighbours.

use crate::{
    pipeline::view::Rewriter,
    text::{Class, class_of},
};
use std::ops::Range;
use unicode_normalization::{self as forms, IsNormalized, UnicodeNormalization};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Nfc,
    Nfd,
    Nfkc,
    Nfkd,
}

impl Form {
    pub fn name(self) -> &'static str {
        match self {
            Form::Nfc => "NFC",
            Form::Nfd => "NFD",
            Form::Nfkc => "NFKC",
            Form::Nfkd => "NFKD",
        }
    }

    /// Whether `c` is already normal and cannot combine or swap with anything before it.
    pub fn is_stable(self, c: char) -> bool {
        let quick_check = match self {
            Form::Nfc => forms::is_nfc_quick,
            Form::Nfd => forms::is_nfd_quick,
            Form::Nfkc => forms::is_nfkc_quick,
            Form::Nfkd => forms::is_nfkd_quick,
        };
        let is_plain = c.is_ascii() || ('\u{4E00}'..='\u{9FFF}').contains(&c);
        is_plain
            || (forms::char::canonical_combining_class(c) == 0 && quick_check(std::iter::once(c)) == IsNormalized::Yes)
    }

    fn normalize_into(self, text: &str, out: &mut String) {
        match self {
            Form::Nfc => out.extend(text.nfc()),
            Form::Nfd => out.extend(text.nfd()),
            Form::Nfkc => out.extend(text.nfkc()),
            Form::Nfkd => out.extend(text.nfkd()),
        }
    }

    /// Normalizes each run of unstable characters together with the character before it.
    pub(super) fn edit(self, rewriter: &mut Rewriter<'_>) {
        let text = rewriter.text();
        if text.is_ascii() {
            return;
        }
        let (mut start, mut is_unstable) = (0, false);
        for (at, c) in text.char_indices() {
            let is_new = !class_of(c).has(Class::IN_UNICODE_9);
            if is_new || self.is_stable(c) {
                if std::mem::take(&mut is_unstable) {
                    self.edit_cluster(rewriter, start..at);
                }
                start = if is_new { at + c.len_utf8() } else { at };
            } else {
                is_unstable = true;
            }
        }
        if is_unstable {
            self.edit_cluster(rewriter, start..text.len());
        }
    }

    /// Edits character by character where that gives the same text, to keep spans precise.
    fn edit_cluster(self, rewriter: &mut Rewriter<'_>, range: Range<usize>) {
        let cluster = &rewriter.text()[range.clone()];
        let (mut normal, mut alone) = (String::new(), String::new());
        self.normalize_into(cluster, &mut normal);
        if normal == cluster {
            return;
        }
        let mut rest = normal.as_str();
        let mut chars = cluster.char_indices().map(|(at, c)| range.start + at..range.start + at + c.len_utf8());
        let mut apart = |rewriter: &mut Rewriter<'_>, source: &Range<usize>| {
            let original = &rewriter.text()[source.clone()];
            alone.clear();
            self.normalize_into(original, &mut alone);
            let Some(after) =
                rest.strip_prefix(alone.as_str()).filter(|after| after.is_empty() == (source.end == range.end))
            else {
                return false;
            };
            rest = after;
            if alone != original {
                rewriter.replace(source.clone(), &alone);
            }
            true
        };
        if let Some(entangled) = chars.find(|source| !apart(rewriter, source)) {
            rewriter.replace(entangled.start..range.end, rest);
        }
    }
}
