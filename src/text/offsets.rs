//! Converts byte offsets to character offsets, which Python uses.

use super::starts_char;
use std::ops::Range;

/// Turns spans of one text's bytes into spans of its characters. It is quickest when they come in order.
pub struct CharOffsets<'t> {
    text: &'t [u8],
    /// A byte offset. `chars` is the number of characters that start before it.
    at: usize,
    chars: usize,
}

impl<'t> CharOffsets<'t> {
    /// Creates a converter for spans of `text`.
    pub fn new(text: &'t str) -> Self {
        CharOffsets { text: text.as_bytes(), at: 0, chars: 0 }
    }

    /// A span that covers part of a character gets all of it, as in Hugging Face.
    pub fn of(&mut self, span: &Range<usize>) -> Range<usize> {
        let is_inside = self.text.get(span.start).is_some_and(|&byte| !starts_char(byte));
        self.chars_before(span.start) - usize::from(is_inside)..self.chars_before(span.end)
    }

    fn chars_before(&mut self, at: usize) -> usize {
        let at = at.min(self.text.len());
        let between = self.text[self.at.min(at)..self.at.max(at)].iter().filter(|&&byte| starts_char(byte)).count();
        self.chars = if at < self.at { self.chars - between } else { self.chars + between };
        self.at = at;
        self.chars
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn parts_of_a_character_each_get_the_whole_of_it() {
        let mut offsets = super::CharOffsets::new("a中b");
        assert_eq!([0..1, 1..3, 3..4, 4..5, 0..0].map(|span| offsets.of(&span)), [0..1, 1..2, 1..2, 2..3, 0..0]);
    }
}
