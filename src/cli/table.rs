//! Rows of text, as an aligned table or as CSV.

use super::output::{Output, QUIET};
use anstyle::Style;
use mergewalk::text::printable;
use serde::Serialize;
use serde_json::Value;
use std::{
    collections::HashMap,
    io::{self, Write},
};
use unicode_width::UnicodeWidthStr;

/// A streamed table is aligned by this much of it at a time.
const STREAMED_LEN: usize = 1 << 20;

pub struct Table {
    columns: Vec<Column>,
    /// The headings and then each row, as lines of cells that end in tabs.
    lines: String,
    /// Whether `lines` starts with the headings.
    has_headings: bool,
    /// By line and column.
    styles: HashMap<(usize, usize), Style>,
    line_count: usize,
}

struct Column {
    width: usize,
    is_right_aligned: bool,
}

impl Table {
    /// A heading that starts with `>` makes a right-aligned column.
    pub fn new(headings: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let parse = |heading: &str| {
            let title = heading.strip_prefix('>');
            (title.unwrap_or(heading).to_owned(), Column { width: 0, is_right_aligned: title.is_some() })
        };
        let (titles, columns): (Vec<_>, _) = headings.into_iter().map(|heading| parse(heading.as_ref())).unzip();
        let mut table =
            Table { columns, lines: String::new(), has_headings: true, styles: HashMap::new(), line_count: 0 };
        table.row(titles);
        table
    }

    /// A row for each record, with its keys as the headings. `of_list` writes a cell that holds a list.
    pub fn of_records<R: Serialize>(records: &[R], of_list: impl Fn(&R) -> String) -> serde_json::Result<Self> {
        let mut table = None;
        for record in records {
            let Value::Object(fields) = serde_json::to_value(record)? else { continue };
            table.get_or_insert_with(|| Table::new(fields.keys())).row(fields.values().map(|value| match value {
                Value::String(text) => text.clone(),
                Value::Null => String::new(),
                Value::Array(_) => of_list(record),
                other => other.to_string(),
            }));
        }
        Ok(table.unwrap_or_else(|| Table::new([""; 0])))
    }

    /// Cells beyond the last column are dropped.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.visible_row(cells.into_iter().map(|cell| {
            let is_plain = cell.bytes().all(|byte| (b' '..=b'~').contains(&byte));
            if is_plain { cell } else { printable(&cell).replace('\n', "↵").replace('\t', "⇥") }
        }));
    }

    pub fn styled_row(&mut self, cells: impl IntoIterator<Item = (String, Style)>) {
        let (cells, styles): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
        self.styles
            .extend((0..).map(|column| (self.line_count, column)).zip(styles).filter(|(_, style)| !style.is_plain()));
        self.row(cells);
    }

    fn visible_row(&mut self, cells: impl IntoIterator<Item = String>) {
        let count = self.columns.len();
        for (index, (column, cell)) in self.columns.iter_mut().zip(cells).enumerate() {
            // Nothing lines up with the end of the last column.
            if index + 1 < count || column.is_right_aligned {
                column.width = column.width.max(cell.width());
            }
            self.lines.extend([&cell, "\t"]);
        }
        self.lines.push('\n');
        self.line_count += 1;
    }

    /// Prints any number of rows without holding them all. Their cells must be visible text already.
    pub fn stream<const N: usize>(
        mut self,
        out: &mut Output,
        rows: impl Iterator<Item = [String; N]>,
    ) -> io::Result<()> {
        for row in rows {
            self.visible_row(row);
            if self.lines.len() >= STREAMED_LEN {
                self.print(out)?;
                self.lines.clear();
                self.has_headings = false;
                if out.is_closed() {
                    break;
                }
            }
        }
        self.print(out)
    }

    fn rows(&self) -> impl Iterator<Item = impl Iterator<Item = &str>> {
        self.lines.lines().map(|line| line.split_terminator('\t'))
    }

    pub fn print(&self, out: &mut Output) -> io::Result<()> {
        let spaces = " ".repeat(self.columns.iter().map(|column| column.width).max().unwrap_or(0));
        let mut line = String::new();
        for (number, row) in self.rows().enumerate() {
            line.clear();
            for (index, (cell, column)) in row.zip(&self.columns).enumerate() {
                let padding = &spaces[..if column.width == 0 { 0 } else { column.width - cell.width() }];
                let painted = self.styles.get(&(number, index)).map(|&style| out.paint(style, cell));
                let cell = painted.as_deref().unwrap_or(cell);
                line.extend(if column.is_right_aligned { [padding, cell, "  "] } else { [cell, padding, "  "] });
            }
            match number {
                0 if self.has_headings => writeln!(out, "{}", out.paint(QUIET, line.trim_end()))?,
                _ => writeln!(out, "{}", line.trim_end())?,
            }
        }
        Ok(())
    }

    pub fn print_markdown(&self, out: &mut Output) -> io::Result<()> {
        for (number, row) in self.rows().enumerate() {
            writeln!(out, "| {} |", Vec::from_iter(row.map(markdown)).join(" | "))?;
            if number == 0 {
                let rules = self.columns.iter().map(|column| if column.is_right_aligned { "--:|" } else { "---|" });
                writeln!(out, "|{}", String::from_iter(rules))?;
            }
        }
        Ok(())
    }

    pub fn print_csv(&self, out: &mut Output) -> io::Result<()> {
        self.rows().try_for_each(|row| writeln!(out, "{}", row.map(csv_cell).collect::<Vec<_>>().join(",")))
    }
}

/// Text that Markdown shows as it is, on one line.
pub fn markdown(text: &str) -> String {
    let escaped = printable(text)
        .replace('\n', "↵")
        .chars()
        .flat_map(|c| ["\\`*_[]<>|&~$#!".contains(c).then_some('\\'), Some(c)])
        .collect::<Vec<_>>();
    escaped.into_iter().flatten().collect()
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
