//! Where each byte of a rewritten text came from in the original.

use std::ops::Range;

/// A stretch of derived text with one source.
#[derive(Clone, Debug)]
struct Run {
    start: usize,
    source: Range<usize>,
    /// Whether the run was copied byte for byte. If not, every byte of the run maps to the whole source.
    verbatim: bool,
}

/// Maps offsets in a derived text to offsets in the original, as runs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Alignment {
    runs: Vec<Run>,
    len: usize,
}

impl Alignment {
    /// Appends `len` bytes that together stand for `source`.
    pub fn push_replacement(&mut self, len: usize, source: Range<usize>) {
        if len > 0 {
            self.runs.push(Run { start: self.len, source, verbatim: false });
            self.len += len;
        }
    }

    /// Appends a copy of the `range` of a text whose own origin is `from`.
    pub fn push_copy(&mut self, from: Origin<'_>, range: Range<usize>) {
        let Range { mut start, end } = from.absolute(range);
        let Some(parent) = from.alignment else {
            return self.push_verbatim(start..end);
        };
        let mut index = parent.run_at(start);
        while start < end {
            let run = &parent.runs[index];
            index += 1;
            let stop = parent.runs.get(index).map_or(end, |next| next.start.min(end));
            if run.verbatim {
                let first = run.source.start + start - run.start;
                self.push_verbatim(first..first + stop - start);
            } else {
                self.push_replacement(stop - start, run.source.clone());
            }
            start = stop;
        }
    }

    fn push_verbatim(&mut self, source: Range<usize>) {
        let len = source.len();
        match self.runs.last_mut() {
            _ if len == 0 => {}
            Some(last) if last.verbatim && last.source.end == source.start => last.source.end = source.end,
            _ => self.runs.push(Run { start: self.len, source, verbatim: true }),
        }
        self.len += len;
    }

    pub fn truncate(&mut self, len: usize) {
        self.runs.truncate(self.runs.partition_point(|run| run.start < len));
        if let Some(last) = self.runs.last_mut().filter(|last| last.verbatim) {
            last.source.end = last.source.start + len - last.start;
        }
        self.len = len;
    }

    fn run_at(&self, at: usize) -> usize {
        self.runs.partition_point(|run| run.start <= at).saturating_sub(1)
    }

    fn source_of_byte(&self, at: usize) -> Range<usize> {
        match self.runs.get(self.run_at(at)) {
            Some(run) if run.verbatim => {
                let source = run.source.start + at - run.start;
                source..source + 1
            }
            Some(run) => run.source.clone(),
            None => 0..0,
        }
    }

    /// The part of the original that `range` came from.
    pub fn source(&self, range: Range<usize>) -> Range<usize> {
        if range.start >= self.len {
            let end = self.runs.last().map_or(0, |run| run.source.end);
            return end..end;
        }
        let start = self.source_of_byte(range.start).start;
        if range.is_empty() {
            return start..start;
        }
        start..self.source_of_byte(range.end - 1).end.max(start)
    }

    /// The first offset in `within` whose source ends after `source`. Sources must ascend there.
    pub fn find(&self, within: Range<usize>, source: usize) -> usize {
        let Range { mut start, mut end } = within;
        while start < end {
            let middle = start.midpoint(end);
            if self.source_of_byte(middle).end > source {
                end = middle;
            } else {
                start = middle + 1;
            }
        }
        start
    }
}

/// Where a slice is: in the original text, or in a derived text with its alignment.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin<'a> {
    alignment: Option<&'a Alignment>,
    offset: usize,
}

impl<'a> Origin<'a> {
    pub fn through(alignment: &'a Alignment) -> Self {
        Origin { alignment: Some(alignment), offset: 0 }
    }

    /// The origin of the slice that starts `bytes` further on.
    pub fn advanced(self, bytes: usize) -> Self {
        Origin { offset: self.offset + bytes, ..self }
    }

    fn absolute(self, range: Range<usize>) -> Range<usize> {
        self.offset + range.start..self.offset + range.end
    }

    /// The part of the original that `range` of the slice came from.
    pub fn source(self, range: Range<usize>) -> Range<usize> {
        let range = self.absolute(range);
        match self.alignment {
            Some(alignment) => alignment.source(range),
            None => range,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `a b` as `▁a▁b`.
    fn with_markers() -> Alignment {
        let mut alignment = Alignment::default();
        alignment.push_replacement(3, 0..0);
        alignment.push_copy(Origin::default(), 0..1);
        alignment.push_replacement(3, 1..2);
        alignment.push_copy(Origin::default(), 2..3);
        alignment
    }

    #[test]
    fn inserted_text_has_an_empty_source() {
        let alignment = with_markers();
        assert_eq!([0..3, 0..4, 4..8, 8..8].map(|range| alignment.source(range)), [0..0, 0..1, 1..3, 3..3]);
    }

    #[test]
    fn a_copy_of_a_copy_points_into_the_original() {
        let first = with_markers();
        let mut second = Alignment::default();
        second.push_copy(Origin::through(&first).advanced(3), 1..5);
        assert_eq!([0..1, 3..4].map(|range| second.source(range)), [1..2, 2..3]);
    }

    #[test]
    fn finds_the_derived_offset_of_a_source() {
        assert_eq!([0, 1, 2, 3].map(|source| with_markers().find(0..8, source)), [3, 4, 7, 8]);
    }
}
