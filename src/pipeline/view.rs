//! Slices of text that know their origin, and edits that keep that knowledge.

use crate::{
    text::{Alignment, BLOCK_LEN, Origin, Places, accelerated},
    vocab::notation::{SPACE_MARKER, char_of_byte},
};
use std::ops::Range;

/// Some text on its way through the pipeline.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View<'a> {
    pub text: &'a str,
    pub origin: Origin<'a>,
    /// Whether edits keep their alignment. If not, `origin` means nothing after the first edit.
    pub tracked: bool,
}

impl<'a> View<'a> {
    pub fn original(text: &'a str, tracked: bool) -> Self {
        View { text, origin: Origin::default(), tracked }
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        View { origin: self.origin.advanced(range.start), text: &self.text[range], tracked: self.tracked }
    }

    pub fn source(self) -> Range<usize> {
        self.origin.source(0..self.text.len())
    }
}

/// The result of some edits.
#[derive(Debug)]
pub(crate) struct Rewritten {
    text: String,
    alignment: Option<Alignment>,
}

impl Rewritten {
    pub fn view(&self) -> View<'_> {
        let origin = self.alignment.as_ref().map_or_else(Origin::default, Origin::through);
        View { text: &self.text, origin, tracked: self.alignment.is_some() }
    }

    /// The edited text if there was an edit, and otherwise `unchanged`.
    pub fn or<'a>(edited: &'a Option<Rewritten>, unchanged: View<'a>) -> View<'a> {
        edited.as_ref().map_or(unchanged, Rewritten::view)
    }
}

/// Makes edits from left to right, and copies the text between them. No edit means no copy.
pub(crate) struct Rewriter<'a> {
    input: View<'a>,
    output: Rewritten,
    copied: usize,
    edited: bool,
}

impl<'a> Rewriter<'a> {
    pub fn new(input: View<'a>) -> Self {
        let output = Rewritten { text: String::new(), alignment: input.tracked.then(Alignment::default) };
        Rewriter { input, output, copied: 0, edited: false }
    }

    pub fn text(&self) -> &'a str {
        self.input.text
    }

    /// Several calls may name the same range, when one thing becomes several.
    pub fn replace(&mut self, range: Range<usize>, with: &str) {
        if !std::mem::replace(&mut self.edited, true) {
            self.output.text.reserve(self.input.text.len() + with.len());
        }
        self.copy_to(range.start);
        self.copied = self.copied.max(range.end);
        self.output.text.push_str(with);
        if let Some(alignment) = &mut self.output.alignment {
            alignment.push_replacement(with.len(), self.input.origin.source(range));
        }
    }

    pub fn insert(&mut self, at: usize, text: &str) {
        self.replace(at..at, text);
    }

    /// Replaces each character for which `map` returns true with what it wrote.
    pub fn map_chars(&mut self, mut map: impl FnMut(char, &mut String) -> bool) {
        let mut with = String::new();
        for (at, c) in self.text().char_indices() {
            if map(c, &mut with) {
                self.replace(at..at + c.len_utf8(), &with);
                with.clear();
            }
        }
    }

    /// Writes `▁` for every space from here on.
    pub fn mark_spaces(&mut self) {
        let text = self.input.text;
        let Some(first) = text[self.copied..].find(' ').map(|at| self.copied + at) else { return };
        if self.input.tracked {
            let mut marker = [0; 4];
            let marker = &*SPACE_MARKER.encode_utf8(&mut marker);
            text[first..].match_indices(' ').for_each(|(at, _)| self.replace(first + at..first + at + 1, marker));
            return;
        }
        self.insert(first, "");
        self.copied = text.len();
        let marked = accelerated(
            #[inline(always)]
            || with_spaces_marked(&text.as_bytes()[first..]),
        );
        self.output
            .text
            .push_str(simdutf8::basic::from_utf8(&marked).expect("a space is no part of another character"));
    }

    /// Removes every trailing `suffix` from the edited text.
    pub fn trim_end(&mut self, suffix: &str) {
        self.insert(self.input.text.len(), "");
        let len = self.output.text.trim_end_matches(suffix).len();
        self.output.text.truncate(len);
        if let Some(alignment) = &mut self.output.alignment {
            alignment.truncate(len);
        }
    }

    fn copy_to(&mut self, end: usize) {
        if self.copied < end {
            self.output.text.push_str(&self.input.text[self.copied..end]);
            if let Some(alignment) = &mut self.output.alignment {
                alignment.push_copy(self.input.origin, self.copied..end);
            }
            self.copied = end;
        }
    }

    pub fn finish(mut self) -> Option<Rewritten> {
        self.edited.then(|| {
            self.copy_to(self.input.text.len());
            self.output
        })
    }
}

#[inline(always)]
fn with_spaces_marked(text: &[u8]) -> Vec<u8> {
    /// A fixed copy that the next one partly overwrites is faster than a copy of one word.
    const STRIDE: usize = 32;
    let mut marker = [0; SPACE_MARKER.len_utf8()];
    SPACE_MARKER.encode_utf8(&mut marker);
    let spaces = memchr::memchr_iter(b' ', text).count();
    let len = text.len() + spaces * (marker.len() - 1);
    let mut marked = vec![0; len + STRIDE];
    let (mut read, mut written) = (0, 0);
    for origin in (0..text.len()).step_by(BLOCK_LEN) {
        for at in Places::in_block((b' ', b' '), text, origin..text.len()).iter() {
            match text[read..].first_chunk::<STRIDE>().filter(|_| at - read <= STRIDE) {
                Some(stride) => marked[written..][..STRIDE].copy_from_slice(stride),
                None => marked[written..][..at - read].copy_from_slice(&text[read..at]),
            }
            written += at - read;
            marked[written..][..marker.len()].copy_from_slice(&marker);
            (read, written) = (at + 1, written + marker.len());
        }
    }
    marked.truncate(written);
    marked.extend_from_slice(&text[read..]);
    marked
}

pub(super) fn spell_bytes(rewriter: &mut Rewriter<'_>) {
    for (at, byte) in rewriter.text().bytes().enumerate().filter(|(_, byte)| !byte.is_ascii_graphic()) {
        rewriter.replace(at..at + 1, char_of_byte(byte).encode_utf8(&mut [0; 4]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn marking_spaces_equals_replacing_them(text in "([aé中]{0,20} ?){0,20}", tracked: bool) {
            let view = View::original(&text, tracked);
            let mut rewriter = Rewriter::new(view);
            rewriter.mark_spaces();
            let edited = rewriter.finish();
            prop_assert_eq!(Rewritten::or(&edited, view).text, text.replace(' ', "▁"));
        }
    }
}
