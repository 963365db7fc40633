//! Rows of text, as an aligned table or as CSV.

use super::output::{Output, QUIET};
use mergewalk::text::printable;
use serde_json::{Map, Value};
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

pub struct Table {
    headings: Vec<String>,
    is_right_aligned: Vec<bool>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A heading that starts with `>` makes a right-aligned column.
    pub fn new(headings: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let parse = |heading: &str| (printable(heading.strip_prefix('>').unwrap_or(heading)), heading.starts_with('>'));
        let (headings, is_right_aligned) = headings.into_iter().map(|heading| parse(heading.as_ref())).unzip();
        Table { headings, is_right_aligned, rows: Vec::new() }
    }

    /// A row for each JSON object. The first one's keys are the headings.
    pub fn of_records(records: Vec<Map<String, Value>>) -> Self {
        let mut table = Table::new(records.first().into_iter().flat_map(Map::keys));
        let cell = |value: Value| match value {
            Value::String(text) => text,
            Value::Null => String::new(),
            other => other.to_string(),
        };
        records.into_iter().for_each(|record| table.row(record.into_values().map(cell)));
        table
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let is_plain = |cell: &str| cell.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        self.rows.push(
            cells
                .into_iter()
                .map(|cell| if is_plain(&cell) { cell } else { printable(&cell).replace('\n', "↵").replace('\t', "⇥") })
                .collect(),
        );
    }

    pub fn print(&self, out: &mut Output) -> io::Result<()> {
        let width_of = |column: usize| {
            self.rows.iter().chain([&self.headings]).filter_map(|row| row.get(column)).map(|cell| cell.width()).max()
        };
        let widths: Vec<_> = (0..self.headings.len()).map(|column| width_of(column).unwrap_or(0)).collect();
        let line = |row: &[String]| {
            let padded =
                row.iter().zip(&widths).zip(&self.is_right_aligned).map(|((cell, width), is_right_aligned)| {
                    let padding = " ".repeat(width - cell.width());
                    if *is_right_aligned { padding + cell } else { format!("{cell}{padding}") }
                });
            padded.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        writeln!(out, "{}", out.paint(QUIET, &line(&self.headings)))?;
        self.rows.iter().try_for_each(|row| writeln!(out, "{}", line(row)))
    }

    pub fn print_csv(&self, out: &mut Output) -> io::Result<()> {
        let line = |row: &Vec<String>| row.iter().map(|cell| csv_cell(cell)).collect::<Vec<_>>().join(",");
        [&self.headings].into_iter().chain(&self.rows).try_for_each(|row| writeln!(out, "{}", line(row)))
    }
}

/// An apostrophe keeps a spreadsheet from running the cell as a formula.
fn csv_cell(cell: &str) -> String {
    let guard = if cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) { "'" } else { "" };
    if cell.contains([',', '"', ';']) {
        format!("\"{guard}{}\"", cell.replace('"', "\"\""))
    } else {
        format!("{guard}{cell}")
    }
}

/// A number, or an empty cell.
pub fn optional(value: Option<impl ToString>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_csv_cell_never_starts_a_formula() {
        let cells = ["=1+1", " @x", "-a,\"b\"", "a;=b", "12"].map(super::csv_cell);
        assert_eq!(cells, ["'=1+1", "' @x", "\"'-a,\"\"b\"\"\"", "\"a;=b\"", "12"]);
    }
}
