//! Lines up several tokenizations of one text, so that a character is in the same column in each.

use super::layout::raised;
use crate::text::{ceil_char, floor_char, visible_within};
use std::ops::Range;

const MAX_LABEL_COLUMNS: usize = 40;

/// What one tokenization does in a [`Column`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    /// The index of the first token that covers the column, unless the text was dropped.
    pub token: Option<usize>,
    /// Whether a token starts or ends at the column's left edge.
    pub has_boundary: bool,
    /// The tokens that cover the column. With more than one, it is a single character.
    pub tokens: usize,
}

/// Whole characters that no tokenization has a boundary between.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// Its bytes in the text.
    pub range: Range<usize>,
    /// One for each tokenization.
    pub cells: Vec<Cell>,
}

impl Column {
    /// Its text made visible, followed for one tokenization by the number of tokens that it is cut
    /// into, if that is more than one: `中³`. It is padded to the same width for all of them.
    #[doc(hidden)]
    pub fn label(&self, text: &str, row: usize) -> String {
        let digits = |cell: &Cell| if cell.tokens > 1 { cell.tokens.to_string() } else { String::new() };
        let count: String = digits(&self.cells[row]).bytes().map(raised).collect();
        let width = self.cells.iter().map(|cell| digits(cell).len()).max().unwrap_or(0);
        format!("{}{count:width$}", visible_within(&text.as_bytes()[self.range.clone()], MAX_LABEL_COLUMNS))
    }

    /// Whether every tokenization has a boundary at its left edge.
    pub fn is_shared(&self) -> bool {
        self.cells.iter().all(|cell| cell.has_boundary)
    }
}

/// The columns of `window` in `text`. Each row is the spans of one tokenization, in order.
pub fn align(text: &str, window: Range<usize>, rows: &[Vec<Range<usize>>]) -> Vec<Column> {
    let window = floor_char(text, window.start)..ceil_char(text, window.end);
    let mut edges = vec![window.start, window.end];
    for span in rows.iter().flatten() {
        edges.extend([span.start, span.end].into_iter().flat_map(|at| [floor_char(text, at), ceil_char(text, at)]));
        // An inserted token is counted with the character after it.
        edges.extend(span.is_empty().then(|| ceil_char(text, span.end + 1)));
    }
    edges.retain(|edge| (window.start..=window.end).contains(edge));
    edges.sort_unstable();
    edges.dedup();

    let cell = |spans: &Vec<Range<usize>>, range: &Range<usize>| {
        let first = spans.partition_point(|span| span.end <= range.start && span.start < range.start);
        let tokens = spans[first..].iter().take_while(|span| span.start < range.end).count();
        let ends_here = first.checked_sub(1).is_some_and(|last| spans[last].end == range.start);
        let starts_here = spans.get(first).is_some_and(|span| span.start == range.start);
        Cell {
            token: (tokens > 0).then_some(first),
            has_boundary: starts_here || ends_here || range.start == 0,
            tokens,
        }
    };
    let ranges = edges.windows(2).map(|two| two[0]..two[1]);
    ranges.map(|range| Column { cells: rows.iter().map(|spans| cell(spans, &range)).collect(), range }).collect()
}

/// The stretches between shared boundaries in which the tokenizations differ, in order.
pub fn differences(text: &str, rows: &[Vec<Range<usize>>]) -> Vec<Range<usize>> {
    let mut found = Vec::<Range<usize>>::new();
    let mut next = vec![0; rows.len()];
    let mut start = 0;
    while rows.iter().zip(&next).any(|(spans, &next)| next < spans.len()) {
        // Grow the stretch until every row has a boundary at its end.
        let first = next.clone();
        let mut end = start + 1;
        loop {
            let target = ceil_char(text, end).max(end);
            for (spans, next) in rows.iter().zip(&mut next) {
                *next += spans[*next..].iter().take_while(|span| span.start < target).count();
                end = end.max(next.checked_sub(1).map_or(0, |last| spans[last].end));
            }
            end = end.max(target);
            if end == target {
                break;
            }
        }
        let mut stretches =
            rows.iter().zip(first.iter().zip(&next)).map(|(spans, (&first, &next))| &spans[first..next]);
        if stretches.next().is_some_and(|one| stretches.any(|other| other != one)) {
            found.push(start.min(text.len())..end.min(text.len()));
        }
        start = end;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_cut_wherever_any_row_is() {
        let text = "ab 中c";
        let rows = [vec![0..2, 2..4, 4..6, 6..7], vec![0..1, 1..2, 3..6, 6..7]];
        let columns = align(text, 0..text.len(), &rows);
        assert_eq!(
            columns.iter().map(|column| &text[column.range.clone()]).collect::<Vec<_>>(),
            ["a", "b", " ", "中", "c"]
        );
        assert_eq!(columns.iter().map(Column::is_shared).collect::<Vec<_>>(), [true, false, true, false, true]);
        assert_eq!((columns[2].cells[1].token, columns[3].cells[0].tokens), (None, 2));
        assert_eq!(differences(text, &rows), [0..2, 2..6]);
    }
}
