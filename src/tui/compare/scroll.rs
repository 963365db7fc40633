//! Which lines of the alignment are in view. Only the blocks of text around those are laid out.

use super::outcome::Outcome;
use mergewalk::compare::layout::{Line, block_at, lay_out};
use std::{cell::Cell, iter::successors, ops::Range};

/// The alignment of a whole text, at one width.
pub struct Lines<'a> {
    pub outcome: &'a Outcome,

    pub width: u16,
}

impl Lines<'_> {
    fn of_block(&self, block: Range<usize>) -> Vec<Line> {
        let Lines { outcome, width } = *self;
        let spans_from = |row, at| outcome.tokens_from(row, at).map(|(_, span)| span);
        lay_out(&outcome.text, block, outcome.costs.len(), spans_from, width.into())
    }

    /// From the line that byte `at` is in, upwards.
    fn up_from(&self, at: usize) -> impl Iterator<Item = Line> {
        let text = &self.outcome.text;
        let blocks = successors(Some(block_at(text, at)), |later| Some(block_at(text, later.start.checked_sub(1)?)));
        blocks.flat_map(|block| self.of_block(block).into_iter().rev()).skip_while(move |line| line.range.start > at)
    }

    /// The lines that start at byte `at` or later.
    pub fn down_from(&self, at: usize) -> impl Iterator<Item = Line> {
        let text = &self.outcome.text;
        let blocks =
            successors(Some(block_at(text, at)), |last| (last.end < text.len()).then(|| block_at(text, last.end)));
        blocks.flat_map(|block| self.of_block(block)).skip_while(move |line| line.range.start < at)
    }

    /// The start of the line that is `count` above the one with byte `at`, or of the first.
    fn above(&self, at: usize, count: usize) -> usize {
        self.up_from(at).take(count.saturating_add(1)).last().map_or(0, |line| line.range.start)
    }
}

/// Drawing settles all of it, since only drawing knows the size of the pane.
#[derive(Default)]
pub struct Scroll {
    /// A byte of the first line in view.
    top: Cell<usize>,
    /// A byte that is to come into view.
    wanted: Cell<Option<usize>>,
    /// The width of a line and the number of lines, as last drawn.
    size: Cell<(u16, usize)>,
    is_whole: Cell<bool>,
}

impl Scroll {
    pub fn reveal(&self, at: usize) {
        self.wanted.set(Some(at));
    }

    pub fn put_at_top(&self, at: usize) {
        self.top.set(at);
        self.wanted.take();
    }

    /// Whether all of the text was in view.
    pub fn shows_all(&self) -> bool {
        self.is_whole.get()
    }

    pub fn page(&self) -> isize {
        self.size.get().1.max(1) as isize
    }

    /// Moves by some lines, and gives the bytes that are then in view.
    pub fn by(&self, count: isize, outcome: &Outcome) -> Range<usize> {
        let (width, height) = self.size.get();
        let top = self.top.get();
        let lines = Lines { outcome, width };
        self.put_at_top(match count {
            _ if count == isize::MIN => 0,
            isize::MAX => outcome.text.len(),
            ..0 => lines.above(top, count.unsigned_abs()),
            _ => lines.down_from(top + 1).take(count.unsigned_abs()).last().map_or(top, |line| line.range.start),
        });
        span_of(&self.settle(&lines, height))
    }

    /// The lines to draw, of which there is room for `height`.
    pub fn settle(&self, lines: &Lines<'_>, height: usize) -> Vec<Line> {
        let len = lines.outcome.text.len();
        let take = |top| Vec::from_iter(lines.down_from(top).take(height));
        let mut shown = take(lines.above(self.top.get().min(len), 0));
        if let Some(wanted) = self.wanted.take().filter(|wanted| !span_of(&shown).contains(wanted)) {
            shown = take(lines.above(wanted.min(len), height.saturating_sub(1) / 2));
        }
        if shown.len() < height && span_of(&shown).start > 0 {
            shown = take(lines.above(len, height - 1));
        }
        self.top.set(span_of(&shown).start);
        self.size.set((lines.width, height));
        self.is_whole.set(
            self.top.get() == 0
                && shown.last().is_none_or(|last| lines.down_from(last.range.start + 1).next().is_none()),
        );
        shown
    }
}

pub fn span_of(lines: &[Line]) -> Range<usize> {
    lines.first().zip(lines.last()).map_or(0..0, |(first, last)| first.range.start..last.range.end)
}
