//! Lines up two lists of ids for the same text.

use crate::{
    text::visible_within,
    vocab::{TokenId, Vocab},
};
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};
use std::{
    ops::Range,
    time::{Duration, Instant},
};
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

/// Texts that differ this much are not worth aligning exactly.
const MAX_ALIGNING_TIME: Duration = Duration::from_secs(2);

/// Splits two lists into the smallest groups that end at the same place in the text. Where their texts
/// differ, as they do after an extra `▁`, the texts are aligned first.
pub fn align_ids(vocab: &Vocab, first: &[TokenId], second: &[TokenId]) -> Vec<Group> {
    let lists = [first, second];
    let [(first_text, first_edges), (second_text, second_edges)] = lists.map(|ids| spelled(vocab, ids));
    let deadline = Some(Instant::now() + MAX_ALIGNING_TIME);
    let mut shared_edges = Vec::new();
    for change in capture_diff_slices_deadline(Algorithm::Myers, &first_text, &second_text, deadline) {
        let DiffOp::Equal { old_index, new_index, len } = change else { continue };
        let within = first_edges.partition_point(|&edge| edge < old_index)
            ..first_edges.partition_point(|&edge| edge <= old_index + len);
        let in_both = |place: usize| {
            Some([place, second_edges.binary_search(&(first_edges[place] - old_index + new_index)).ok()?])
        };
        shared_edges.extend(within.filter_map(in_both));
    }
    let mut groups = Vec::new();
    let mut starts = [0; 2];
    for ends in shared_edges.into_iter().chain([lists.map(<[_]>::len)]) {
        let [left, right] = [0, 1].map(|side| &lists[side][starts[side]..ends[side]]);
        let tail = left.iter().rev().zip(right.iter().rev()).take_while(|(a, b)| a == b).count();
        let head =
            left[..left.len() - tail].iter().zip(&right[..right.len() - tail]).take_while(|(a, b)| a == b).count();
        let same = |places: [usize; 2], offset: usize| Group {
            places: places.map(|place| place + offset..place + offset + 1),
            is_same: true,
        };
        let places = [0, 1].map(|side| starts[side] + head..ends[side] - tail);
        groups.extend((0..head).map(|offset| same(starts, offset)));
        groups.extend(places.iter().any(|place| !place.is_empty()).then_some(Group { places, is_same: false }));
        groups.extend((0..tail).map(|offset| same(ends.map(|end| end - tail), offset)));
        starts = ends;
    }
    groups
}

/// The text of some tokens, and the offset of each one's start and of the end.
fn spelled(vocab: &Vocab, ids: &[TokenId]) -> (Vec<u8>, Vec<usize>) {
    let mut text = Vec::new();
    let mut edges = vec![0];
    for &id in ids {
        // A token without text still needs a place of its own.
        match vocab.token(id).map(|token| token.text()).filter(|text| !text.is_empty()) {
            Some(bytes) => text.extend_from_slice(&bytes),
            None => text.push(0),
        }
        edges.push(text.len());
    }
    (text, edges)
}
