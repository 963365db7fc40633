//! A draft's changes, as the lines of a unified diff.

use super::draft::{Change, Draft};
use crate::text::{ceil_char, floor_char, printable};
use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};
use std::fmt;

const CONTEXT_LINES: usize = 2;
/// Of a longer line, only what is near the change is shown. Many a JSON file is a single line.
const MAX_LINE_LEN: usize = 240;
const CONTEXT_LEN: usize = 40;
/// A closer comparison takes time with the square of the lines that differ.
const MAX_COMPARED_LINES: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FileDiff {
    pub file: String,
    pub is_new: bool,
    pub lines: Vec<DiffLine>,
}

/// Its text is safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiffLine {
    /// `@` where a hunk starts, `-`, `+`, or a space for a line that stays.
    pub sign: char,
    pub text: String,
}

impl fmt::Display for DiffLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.sign, self.text)
    }
}

impl Serialize for DiffLine {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Draft {
    pub fn diff(&self) -> Vec<FileDiff> {
        let of_file = |(file, change): (&String, &Change)| {
            let lines = match change {
                Change::Text { old, new } => of_text(old.as_deref().unwrap_or_default(), new),
                Change::Weights(resized) => {
                    let of_table = |(name, [old, new]): (&str, [Vec<usize>; 2])| {
                        [('-', old), ('+', new)].map(|(sign, shape)| line(sign, &format!("{name} {shape:?}"), 0))
                    };
                    resized.shapes().flat_map(of_table).collect()
                }
                Change::LeftOut => return None,
            };
            let is_new = matches!(change, Change::Text { old: None, .. });
            Some(FileDiff { file: printable(file).to_string(), is_new, lines })
        };
        self.changes.iter().filter_map(of_file).collect()
    }
}

/// `change` is the offset of the first byte that differs.
fn line(sign: char, text: &str, change: usize) -> DiffLine {
    let start = if text.len() > MAX_LINE_LEN { ceil_char(text, change.saturating_sub(CONTEXT_LEN)) } else { 0 };
    let end = floor_char(text, start + MAX_LINE_LEN);
    let [before, after] = [start > 0, end < text.len()].map(|is_cut| if is_cut { "…" } else { "" });
    DiffLine { sign, text: format!("{before}{}{after}", printable(&text[start..end].replace('\t', "    "))) }
}

fn of_text(old: &str, new: &str) -> Vec<DiffLine> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.lines()));
    let mut lines = Vec::new();
    for hunk in group_diff_ops(operations(&old, &new), CONTEXT_LINES) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let [from, to] = [first.old_range().start..last.old_range().end, first.new_range().start..last.new_range().end]
            .map(|range| format!("{},{}", range.start + usize::from(!range.is_empty()), range.len()));
        lines.push(DiffLine { sign: '@', text: format!("@ -{from} +{to} @@") });
        for (tag, from, to) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
            if tag == DiffTag::Equal {
                lines.extend(old[from].iter().map(|text| line(' ', text, 0)));
                continue;
            }
            let [removed, added] = [&old[from], &new[to]];
            for (sign, own, other) in [('-', removed, added), ('+', added, removed)] {
                lines.extend(own.iter().enumerate().map(|(at, text)| {
                    let other = other.get(at).copied().unwrap_or_default();
                    line(sign, text, text.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count())
                }));
            }
        }
    }
    lines
}

fn operations(old: &[&str], new: &[&str]) -> Vec<similar::DiffOp> {
    let known = rustc_hash::FxHashSet::from_iter(old);
    let differing = new.iter().filter(|line| !known.contains(line)).count() + old.len().abs_diff(new.len());
    if differing > MAX_COMPARED_LINES && !old.is_empty() {
        return vec![similar::DiffOp::Replace { old_index: 0, old_len: old.len(), new_index: 0, new_len: new.len() }];
    }
    capture_diff_slices(Algorithm::Patience, old, new)
}
