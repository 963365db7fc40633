//! The tables that compare tokenizers, on a text or on a corpus.

use super::{
    output::{BAD, Output},
    table::{Table, markdown, optional},
};
use anstyle::{AnsiColor, Style};
use clap::ValueEnum;
use mergewalk::{
    compare::{Figures, Parts, Stretch, ranking},
    text::{grouped, percent, printable, signed_percent},
};
use std::io::{self, Write};

const SHOWN_STRETCHES: usize = 5;
/// The least changes that get a colour, and a strong one.
const WARM: f64 = 0.02;
const HOT: f64 = 0.2;

/// One tokenizer's line.
pub struct Row<'a> {
    pub name: &'a str,
    pub figures: Figures,
    pub renyi_efficiency: Option<f64>,
}

pub fn three_places(value: Option<f64>) -> String {
    optional(value.map(|value| format!("{value:.3}")))
}

fn heat(change: f64) -> Style {
    let colour = if change < 0.0 { AnsiColor::Green } else { AnsiColor::Red }.on_default();
    match change.abs() {
        ..WARM => Style::new(),
        ..HOT => colour,
        _ => colour.invert(),
    }
}

/// A row's tokens against the first row's. One that loses text says so instead.
fn against(figures: &Figures, first: &Figures) -> (String, Style) {
    match figures.against(first) {
        _ if figures.is_lossy() => (format!("loses {}", percent(figures.lost_share())), BAD),
        change => (optional(change.map(signed_percent)), heat(change.unwrap_or(0.0))),
    }
}

/// The totals, with further columns at the end.
pub fn totals(rows: &[Row<'_>], headings: &[&str], more: impl Fn(usize) -> Vec<String>) -> Table {
    let has_rivals = rows.len() > 1;
    let first = ["tokenizer", ">tokens"].into_iter().chain(has_rivals.then_some(">vs first"));
    let mut table = Table::new(
        first.chain([">bytes/token", ">tokens/word", ">text lost", ">Rényi"]).chain(headings.iter().copied()),
    );
    let plain = |cell: String| (cell, Style::new());
    for (index, Row { name, figures, renyi_efficiency }) in rows.iter().enumerate() {
        let change = figures.against(&rows[0].figures).filter(|_| index > 0);
        let change =
            (optional(change.map(signed_percent)), heat(change.filter(|_| !figures.is_lossy()).unwrap_or(0.0)));
        let lost = (percent(figures.lost_share()), if figures.is_lossy() { BAD } else { Style::new() });
        let cells =
            [name.to_string(), grouped(figures.tokens)].map(plain).into_iter().chain(has_rivals.then_some(change));
        let cells = cells.chain([figures.bytes_per_token(), figures.tokens_per_word()].map(two_places).map(plain));
        table.styled_row(
            cells.chain([lost, plain(three_places(*renyi_efficiency))]).chain(more(index).into_iter().map(plain)),
        );
    }
    table
}

pub fn parts(rows: &[Row<'_>]) -> Table {
    let headings = Parts::NAMES.into_iter().chain(["unknown", "fallback"]).map(|name| format!(">{name}"));
    let mut table = Table::new(["tokens spent on".to_owned()].into_iter().chain(headings));
    for Row { name, figures, .. } in rows {
        let counts = figures.parts().counts().into_iter().chain([figures.unknown, figures.fallback]);
        table.row([name.to_string()].into_iter().chain(counts.map(grouped)));
    }
    table
}

fn with_columns_for(names: &[&str], first: [&str; 2], last: &[&str]) -> Table {
    let names = names.iter().map(|name| format!(">{name}"));
    Table::new(first.map(str::to_owned).into_iter().chain(names).chain(last.iter().map(|&heading| heading.to_owned())))
}

pub fn costliest(heading: &str, names: &[&str], stretches: &[Stretch]) -> Option<Table> {
    let mut table = with_columns_for(names, [heading, ">times"], &[]);
    for stretch in stretches.iter().take(SHOWN_STRETCHES) {
        let counts = [&stretch.count].into_iter().chain(&stretch.tokens).copied().map(grouped);
        table.row([stretch.describe(32)].into_iter().chain(counts));
    }
    (!stretches.is_empty()).then_some(table)
}

/// The first tokenizer's tokens for each of `groups`, and the others' against those.
pub fn heat_table<'g>(
    heading: &str,
    names: &[&str],
    groups: impl Iterator<Item = (&'g str, Vec<Option<Figures>>)>,
) -> Table {
    let mut table = with_columns_for(names, [heading, ">bytes"], if names.len() > 1 { &["cheapest"] } else { &[] });
    for (name, figures) in groups {
        let first = figures[0].unwrap_or_default();
        let ranked = ranking(figures.iter().copied());
        let tokens = |row: usize| figures[row].map_or(0, |figures| figures.tokens);
        let level =
            Vec::from_iter(ranked.iter().filter(|&&row| tokens(row) == tokens(ranked[0])).map(|&row| names[row]));
        let best =
            (!level.is_empty()).then(|| if level.len() == names.len() { "level".into() } else { level.join(", ") });
        let loss = first.is_lossy().then(|| format!(", loses {}", percent(first.lost_share())));
        let count = optional(figures[0].map(|first| grouped(first.tokens) + loss.as_deref().unwrap_or_default()));
        let bytes = figures.iter().flatten().next().map_or(0, |figures| figures.bytes);
        let cells = [
            (name.to_owned(), Style::new()),
            (grouped(bytes), Style::new()),
            (count, loss.map_or(Style::new(), |_| BAD)),
        ];
        let others = figures[1..].iter().map(|other| other.map(|other| against(&other, &first)).unwrap_or_default());
        table.styled_row(cells.into_iter().chain(others).chain([(optional(best), Style::new())]));
    }
    table
}

/// Prints tables with a blank line between them, and then the verdict.
pub fn print(
    out: &mut Output,
    format: Format,
    tables: impl IntoIterator<Item = Option<Table>>,
    verdict: Option<&str>,
) -> io::Result<()> {
    for (index, table) in tables.into_iter().flatten().enumerate() {
        write!(out, "{}", if index > 0 { "\n" } else { "" })?;
        if format == Format::Markdown { table.print_markdown(out) } else { table.print(out) }?;
    }
    let line =
        |verdict| if format == Format::Markdown { markdown(verdict) } else { printable(verdict).replace('\n', "↵") };
    verdict.into_iter().try_for_each(|verdict| writeln!(out, "\n{}", line(verdict)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
    Markdown,
}

pub fn two_places(value: Option<f64>) -> String {
    optional(value.map(|value| format!("{value:.2}")))
}
