//! Lays several tokenizations of a text out in lines, with their boundaries in the same columns.
//!
//! A text is laid out a block at a time, so that any part of it costs the same to show. A token
//! belongs to the block and the line in which it starts, and is never broken.

use crate::{
    text::{ceil_char, floor_char, visible_within},
    vocab::{TokenId, TokenKind, Vocab},
};
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

/// A long line is cut into blocks at multiples of this many bytes.
const BLOCK_LEN: usize = 1024;
const MAX_LABEL_COLUMNS: usize = 48;

/// A token, the tokens that share some characters, or text that is dropped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    /// Its bytes in the text. It is empty for a token that was inserted.
    pub range: Range<usize>,
    /// Its text made visible, and the number of its tokens if there are several: `中³`.
    pub label: String,
    /// Whether no token covers it, or one that is [unknown](Line::mark_unknown).
    pub is_lost: bool,
    /// Whether every row has a boundary where it starts.
    pub is_shared: bool,
    /// The columns that it takes. The first is for its edge.
    pub columns: Range<usize>,
}

/// One line of each tokenization.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The bytes in which its segments start.
    pub range: Range<usize>,
    /// The segments of each tokenization.
    pub rows: Vec<Vec<Segment>>,
}

/// Lets each token take in a dropped space before it, so that `▁the` covers what `·the` does.
/// `covered` is where the spans before these end.
pub fn with_spaces<'t>(
    text: &'t str,
    mut covered: usize,
    spans: impl IntoIterator<Item = Range<usize>> + 't,
) -> impl Iterator<Item = Range<usize>> {
    spans.into_iter().map(move |span| {
        let takes_space = span.start > covered && text.as_bytes().get(span.start - 1) == Some(&b' ');
        covered = covered.max(span.end);
        span.start - usize::from(takes_space)..span.end
    })
}

/// The block that byte `at` is in: a line with the empty ones after it, or part of a long line.
pub fn block_at(text: &str, at: usize) -> Range<usize> {
    let bytes = text.as_bytes();
    let starts_line = |at: usize| at == 0 || (bytes[at - 1] == b'\n' && !matches!(bytes[at], b'\n' | b'\r'));
    let is_on_grid = |at: usize| {
        let multiple = at.next_multiple_of(BLOCK_LEN);
        multiple - at < 4 && multiple < text.len() && floor_char(text, multiple) == at
    };
    let starts_block = |&at: &usize| starts_line(at) || (is_on_grid(at) && !(at - BLOCK_LEN / 2..at).any(starts_line));
    let at = at.min(text.len().saturating_sub(1));
    (0..=at).rfind(starts_block).unwrap_or(0)..(at + 1..text.len()).find(starts_block).unwrap_or(text.len())
}

/// The lines of a block, `width` columns wide. `spans_from` gives a row's spans from the first that ends after a byte.
pub fn lay_out<I: Iterator<Item = Range<usize>>>(
    text: &str,
    block: Range<usize>,
    rows: usize,
    spans_from: impl Fn(usize, usize) -> I,
    width: usize,
) -> Vec<Line> {
    let lead = floor_char(text, block.start.saturating_sub(1));
    let row = |row| {
        segments(text, &block, with_spaces(text, lead, spans_from(row, lead))).into_iter().map(move |it| (row, it))
    };
    let mut all: Vec<_> = (0..rows).flat_map(row).collect();
    let key = |segment: &Segment| (segment.range.start, !segment.range.is_empty());
    all.sort_by_key(|(_, segment)| key(segment));

    // The segments that start together are put where all their rows have room.
    let mut stacks: Vec<_> = all.chunk_by_mut(|(_, a), (_, b)| key(a) == key(b)).collect();
    let mut ends = vec![0; rows];
    let mut least = 0;
    for stack in &mut stacks {
        let column = stack.iter().map(|&(row, _)| ends[row]).fold(least, usize::max);
        let is_shared = stack.len() == rows;
        for (row, segment) in stack.iter_mut() {
            ends[*row] = column + 1 + segment.label.width();
            segment.columns = column..ends[*row];
            segment.is_shared = is_shared;
        }
        least = column + 1;
    }

    let mut lines = Vec::new();
    let mut rest = &stacks[..];
    while let Some(first) = rest.first() {
        let offset = first[0].1.columns.start;
        let fits =
            |stack: &&&mut [(usize, Segment)]| stack.iter().all(|(_, segment)| segment.columns.end - offset <= width);
        let fitting = rest.iter().take_while(fits).count().max(1);
        let len = (1..=fitting).rfind(|&len| rest.get(len).is_none_or(|next| next[0].1.is_shared)).unwrap_or(fitting);
        let (taken, after) = rest.split_at(len);
        let range = first[0].1.range.start..after.first().map_or(block.end, |next| next[0].1.range.start);
        lines.push(Line::of(range, rows, taken.iter().flat_map(|stack| stack.iter()), offset));
        rest = after;
    }
    lines
}

impl Line {
    /// Marks as lost what an unknown token covers in one row. `tokens` are that row's, from this line on.
    pub fn mark_unknown(&mut self, row: usize, vocab: &Vocab, tokens: impl Iterator<Item = (TokenId, Range<usize>)>) {
        let end = self.range.end;
        let unknown = tokens
            .take_while(|(_, span)| span.start < end)
            .filter(|&(id, _)| vocab.kind(id) == Some(TokenKind::Unknown));
        for (_, span) in unknown {
            let covered = self.rows[row].iter_mut().filter(|it| it.range.start < span.end && span.start < it.range.end);
            covered.for_each(|segment| segment.is_lost = true);
        }
    }

    /// Each segment is widened to the next of its row, or to the end of the longest row.
    fn of<'s>(
        range: Range<usize>,
        count: usize,
        segments: impl Iterator<Item = &'s (usize, Segment)>,
        offset: usize,
    ) -> Line {
        let mut rows = vec![Vec::<Segment>::new(); count];
        for (row, segment) in segments {
            let columns = segment.columns.start - offset..segment.columns.end - offset;
            if let Some(last) = rows[*row].last_mut() {
                last.columns.end = columns.start;
            }
            rows[*row].push(Segment { columns, ..segment.clone() });
        }
        let end = rows.iter().filter_map(|row| row.last()).map(|last| last.columns.end).max().unwrap_or(0);
        rows.iter_mut().filter_map(|row| row.last_mut()).for_each(|last| last.columns.end = end);
        Line { range, rows }
    }
}

/// The segments of one row that start in `block`.
fn segments(text: &str, block: &Range<usize>, spans: impl Iterator<Item = Range<usize>>) -> Vec<Segment> {
    let mut runs: Vec<(Range<usize>, usize)> = Vec::new();
    for span in spans.map(Some).chain([None]) {
        let range = span.map(|span| floor_char(text, span.start)..ceil_char(text, span.end));
        if let Some(((last, tokens), range)) = runs.last_mut().zip(range.as_ref())
            && (range.start < last.end || range == last)
        {
            last.end = last.end.max(range.end);
            *tokens += 1;
            continue;
        }
        let range = range.filter(|range| range.start < block.end || range.start == text.len());
        let covered = runs.last().map_or(0, |(last, _)| last.end).max(block.start);
        let gap = covered..range.as_ref().map_or(block.end, |range| range.start);
        runs.extend((!gap.is_empty()).then_some((gap, 0)));
        let Some(range) = range else { break };
        runs.push((range, 1));
    }
    let segment = |(range, tokens): (Range<usize>, usize)| {
        let mut label = if range.is_empty() {
            "▁".to_owned()
        } else {
            visible_within(&text.as_bytes()[range.clone()], MAX_LABEL_COLUMNS)
        };
        if tokens > 1 {
            label.extend(tokens.to_string().bytes().map(raised));
        }
        Segment { range, label, is_lost: tokens == 0, is_shared: false, columns: 0..0 }
    };
    runs.into_iter().filter(|(range, _)| range.start >= block.start).map(segment).collect()
}

pub(super) fn raised(digit: u8) -> char {
    ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'][usize::from(digit - b'0')]
}

impl Segment {
    /// What stands in its first column.
    pub fn edge(&self) -> &'static str {
        match self.is_shared {
            _ if self.is_lost => "✗",
            true => "│",
            false => "┃",
        }
    }
}
