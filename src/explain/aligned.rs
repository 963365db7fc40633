//! Lines up two lists of ids for the same text.

use crate::{
    text::visible_within,
    vocab::{TokenId, Vocab},
};
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

/// Some ids from each of two lists, which cover the same text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// Their places in the first list and in the second.
    pub places: [Range<usize>; 2],
    /// Whether the two lists agree here.
    pub is_same: bool,
}

impl Group {
    /// One side's tokens as visible text, and their ids beneath, in two lines of equal width.
    #[doc(hidden)]
    pub fn lines(&self, side: usize, vocab: &Vocab, ids: &[TokenId]) -> [String; 2] {
        let mut lines = [String::new(), String::new()];
        for &id in &ids[self.places[side].clone()] {
            let cell = [visible_within(vocab.token(id).map_or(&[], |token| token.label()), 28), id.to_string()];
            let width = cell[0].width().max(cell[1].len()) + 1;
            lines
                .iter_mut()
                .zip(cell)
                .for_each(|(line, text)| line.extend([&text, " ".repeat(width - text.width()).as_str()]));
        }
        lines
    }
}

/// Splits two lists into the smallest groups that end at the same byte of the text.
pub fn align_ids(vocab: &Vocab, first: &[TokenId], second: &[TokenId]) -> Vec<Group> {
    let len_of = |id: TokenId| vocab.token(id).map_or(1, |token| token.text().len().max(1));
    // The common ending is set aside, so that one extra token does not shift all that follows.
    let head = first.iter().zip(second).take_while(|(a, b)| a == b).count();
    let tail = first[head..].iter().rev().zip(second[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let lists = [first, second];
    let limits = [first.len() - tail, second.len() - tail];

    let mut groups = Vec::new();
    let mut starts = [0; 2];
    let mut ends = [0; 2];
    let mut reach = [0; 2];
    while let Some(side) = (0..2).filter(|&side| ends[side] < limits[side]).min_by_key(|&side| reach[side]) {
        reach[side] += len_of(lists[side][ends[side]]);
        ends[side] += 1;
        if reach[0] == reach[1] || ends == limits {
            let places = [starts[0]..ends[0], starts[1]..ends[1]];
            groups.push(Group { is_same: first[places[0].clone()] == second[places[1].clone()], places });
            starts = ends;
        }
    }
    groups.extend(
        (0..tail).map(|offset| Group { places: limits.map(|limit| limit + offset..limit + offset + 1), is_same: true }),
    );
    groups
}
