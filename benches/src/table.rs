//! Markdown tables, and the figures and verdicts in their cells.

use crate::texts::MB;
use std::fmt;

/// A cell with nothing to measure.
pub const BLANK: &str = "–";

pub struct Table {
    caption: String,
    /// The headings come first.
    rows: Vec<Vec<String>>,
    notes: Vec<String>,
}

impl Table {
    pub fn new(caption: impl Into<String>, headings: &[&str]) -> Self {
        let headings = headings.iter().map(|&heading| heading.to_owned()).collect();
        Table { caption: caption.into(), rows: vec![headings], notes: Vec::new() }
    }

    /// Cells left off the end are empty.
    pub fn row(&mut self, label: impl Into<String>, cells: impl IntoIterator<Item = String>) {
        let mut row = vec![label.into()];
        row.extend(cells);
        row.resize(self.rows[0].len(), String::new());
        self.rows.push(row);
    }

    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.rows[0].len()).map(width).collect();
        let rule: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();
        writeln!(formatter, "{}\n", self.caption)?;
        for row in [&self.rows[0], &rule].into_iter().chain(&self.rows[1..]) {
            for (cell, &width) in row.iter().zip(&widths) {
                write!(formatter, "| {cell:width$} ")?;
            }
            writeln!(formatter, "|")?;
        }
        if !self.notes.is_empty() {
            writeln!(formatter)?;
        }
        self.notes.iter().try_for_each(|note| writeln!(formatter, "- {note}"))
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Target {
    /// Such as `1.82 (≥ 1.7: met)`.
    pub fn judge(self, value: f64) -> String {
        let (sign, bound, is_met) = match self {
            Target::AtLeast(bound) => ('≥', bound, value >= bound),
            Target::AtMost(bound) => ('≤', bound, value <= bound),
        };
        format!("{value:.2} ({sign} {}: {})", (bound * 100.0).round() / 100.0, if is_met { "met" } else { "MISSED" })
    }
}

pub fn milliseconds(seconds: f64) -> String {
    format!("{:.1}", seconds * 1e3)
}

pub fn megabytes(bytes: f64) -> String {
    format!("{:.1}", bytes / MB as f64)
}
