//! The four Unicode normal forms, as Unicode 9 defined them.
//!
//! Unicode never changes how an existing character normalizes, so today's tables give the old
//! result if every newer character is left alone and separates its neighbours.

use crate::{
    pipeline::view::Rewriter,
    text::{BLOCK_LEN, Class, LEAD_BYTES, Places, bytes_in, class_of, han_starts},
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
        c.is_ascii()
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
        let bytes = rewriter.text().as_bytes();
        if text.is_ascii() {
            return;
        }
        let is_old = |&c: &char| class_of(c).has(Class::IN_UNICODE_9);
        let beyond_han = |block: &_| bytes_in(block, &[LEAD_BYTES])[0] & !han_starts(block);
        let blocks = (0..bytes.len()).step_by(BLOCK_LEN).map(|at| Places::found_by(beyond_han, bytes, at..bytes.len()));
        // A text has few distinct characters, and Unicode's tables are slow.
        let mut stable = ['\0'; 256];
        let mut cluster = 0..0;
        for at in blocks.flat_map(Places::iter) {
            let Some(c) = text[at..].chars().next().filter(|&c| stable[usize::from(c as u8)] != c) else { continue };
            if !is_old(&c) || self.is_stable(c) {
                stable[usize::from(c as u8)] = c;
                continue;
            }
            if cluster.end < at {
                self.edit_cluster(rewriter, cluster.clone());
                cluster.start = at - text[..at].chars().next_back().filter(is_old).map_or(0, char::len_utf8);
            }
            cluster.end = at + c.len_utf8();
        }
        self.edit_cluster(rewriter, cluster);
    }

    /// Edits character by character where that gives the same text, to keep spans precise.
    fn edit_cluster(self, rewriter: &mut Rewriter<'_>, range: Range<usize>) {
        let cluster = &rewriter.text()[range.clone()];
        let mut normal = String::new();
        let mut alone = String::new();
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::view::{Rewritten, View};
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn editing_clusters_equals_normalizing_the_whole(text in "[a=é中\u{301}\u{323}\u{338}\u{F900}ﬁ，か\u{3099}\u{1100}\u{1161}\u{11A8}가]{0,40}") {
            for form in [Form::Nfc, Form::Nfd, Form::Nfkc, Form::Nfkd] {
                let view = View::original(&text, true);
                let mut whole = String::new();
                let mut rewriter = Rewriter::new(view);
                form.edit(&mut rewriter);
                form.normalize_into(&text, &mut whole);
                let edited = rewriter.finish();
                prop_assert_eq!(Rewritten::or(&edited, view).text, whole);
            }
        }
    }
}
