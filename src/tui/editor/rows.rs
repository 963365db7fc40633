//! Wraps text into rows around one place, at a cost that does not grow with the text.

use mergewalk::text::{ceil_char, floor_char, glyphs};
use std::ops::Range;

/// A line with no newline in this many bytes is also broken at each multiple of it, so that
/// wrapping can start near any place.
const BLOCK_LEN: usize = 1024;

/// Where wrapping starts afresh, at or before `at`.
fn stretch_start(text: &str, at: usize) -> usize {
    let block = at / BLOCK_LEN * BLOCK_LEN;
    let from = block.saturating_sub(BLOCK_LEN);
    let newline = text.as_bytes()[from..at].iter().rposition(|&byte| byte == b'\n');
    newline.map_or_else(|| floor_char(text, block), |newline| from + newline + 1)
}

fn stretch_end(text: &str, start: usize) -> usize {
    let blocks = if start > 0 && text.as_bytes()[start - 1] == b'\n' {
        (start - 1) / BLOCK_LEN + 2
    } else {
        (start + 3) / BLOCK_LEN + 1
    };
    let limit = floor_char(text, blocks * BLOCK_LEN);
    text[start..limit].find('\n').map_or(limit, |newline| start + newline + 1)
}

/// Appends the rows of one stretch, breaking after a space where there is one.
fn wrap(text: &str, stretch: Range<usize>, (width, tab_width): (u16, usize), rows: &mut Vec<Range<usize>>) {
    // The last column is kept for the cursor.
    let width = usize::from(width.max(12) - 1);
    let mut start = stretch.start;
    let mut used = 0;
    let mut last_break = None;
    for glyph in glyphs(text[stretch.clone()].as_bytes()) {
        let at = stretch.start + glyph.range.start;
        let columns = if text.as_bytes()[at] == b'\t' { tab_width } else { glyph.width() };
        while used + columns > width && used > 0 {
            let (end, width_before) = last_break.take().unwrap_or((at, used));
            rows.push(start..end);
            start = end;
            used -= width_before;
        }
        used += columns;
        if text.as_bytes()[at] == b' ' {
            last_break = Some((at + 1, used));
        }
    }
    rows.push(start..stretch.end);
}

/// At least `reach` rows on each side of the one that holds `at`, where the text has them, and the
/// index of that row. After a final newline comes an empty row.
pub fn around(text: &str, at: usize, width: u16, reach: usize) -> (Vec<Range<usize>>, usize) {
    around_with_tabs(text, at, (width, 1), reach)
}

/// The same, for a width of the rows and a width of a tab.
pub fn around_with_tabs(text: &str, at: usize, width: (u16, usize), reach: usize) -> (Vec<Range<usize>>, usize) {
    let at = floor_char(text, at);
    let mut rows = Vec::new();
    let first = stretch_start(text, ceil_char(text, at + 1).saturating_sub(1).max(at));
    let index_in = |rows: &[Range<usize>]| rows.partition_point(|row| row.start <= at).saturating_sub(1);
    let mut start = first.min(at);
    loop {
        let end = stretch_end(text, start);
        wrap(text, start..end, width, &mut rows);
        let has_more = end < text.len() || (start < end && text.ends_with('\n'));
        if !has_more || (end > at && rows.len() - index_in(&rows) > reach) {
            break;
        }
        start = end;
    }
    while rows[0].start > 0 && index_in(&rows) < reach {
        let end = rows[0].start;
        let mut earlier = Vec::new();
        wrap(text, stretch_start(text, end - 1).min(floor_char(text, end - 1))..end, width, &mut earlier);
        rows.splice(..0, earlier);
    }
    let index = index_in(&rows);
    (rows, index)
}

pub fn column_of(text: &str, row: &Range<usize>, at: usize) -> u16 {
    let before = glyphs(text[row.clone()].as_bytes()).take_while(|glyph| row.start + glyph.range.start < at);
    before.map(|glyph| glyph.width() as u16).sum()
}

/// The start of the grapheme at `column`, or of the row's last.
pub fn offset_at(text: &str, row: &Range<usize>, column: u16) -> usize {
    use unicode_segmentation::UnicodeSegmentation;
    let ends_text = row.end == text.len() && !text[row.clone()].ends_with('\n');
    let mut used = 0;
    let under = glyphs(text[row.clone()].as_bytes()).find(|glyph| {
        used += glyph.width();
        used > column.into()
    });
    let limit = under.map_or(row.end, |glyph| row.start + glyph.range.start);
    let starts =
        text[row.clone()].grapheme_indices(true).map(|(at, _)| row.start + at).chain(ends_text.then_some(row.end));
    starts.take_while(|&at| at <= limit).last().unwrap_or(row.start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_the_same_from_wherever_they_are_found() {
        let text = ["short\n\n", &"中文 words ".repeat(400), "\n", &"é".repeat(1500), "x\n"].concat();
        let (all, _) = around(&text, 0, 40, usize::MAX);
        assert!(all.windows(2).all(|two| two[0].end == two[1].start) && all.last() == Some(&(text.len()..text.len())));
        for at in (0..=text.len())
            .filter(|&at| text.is_char_boundary(at) && (at % 7 == 0 || at % BLOCK_LEN < 4 || at % BLOCK_LEN > 1019))
        {
            let (rows, index) = around(&text, at, 40, 2);
            assert!(rows[index].contains(&at) || at == text.len(), "{at}");
            assert!(all.windows(rows.len()).any(|window| window == rows), "{at}");
        }
    }
}
