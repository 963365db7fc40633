//! Named rows whose columns line up, wrapped to the width of the output.

use super::output::{DIFFERENT, Output, QUIET};
use anstyle::Style;
use mergewalk::{
    explain::align_ids,
    text::printable,
    vocab::{TokenId, Vocab},
};
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

/// Prints `columns`, each of which has a styled cell for each name.
pub fn print_columns(
    out: &mut Output,
    names: &[String],
    columns: impl Iterator<Item = Vec<(String, Style)>>,
) -> io::Result<()> {
    let names: Vec<_> = names.iter().map(|name| printable(name).replace('\n', "↵")).collect();
    let name_width = names.iter().map(|name| name.width()).max().unwrap_or(0) + 2;
    let room = out.width().saturating_sub(name_width).max(20);
    let mut columns = columns.peekable();
    let mut is_first = true;
    while columns.peek().is_some() {
        let mut lines: Vec<_> =
            names.iter().map(|name| out.paint(QUIET, name) + &" ".repeat(name_width - name.width())).collect();
        let mut used = 0;
        let width_of = |cells: &Vec<(String, Style)>| cells.iter().map(|(text, _)| text.width()).max().unwrap_or(0);
        while let Some(cells) = columns.next_if(|cells| used == 0 || used + width_of(cells) <= room) {
            let width = width_of(&cells);
            lines.iter_mut().zip(&cells).for_each(|(line, (text, style))| {
                line.extend([out.paint(*style, text), " ".repeat(width - text.width())])
            });
            used += width;
        }
        let gap = if std::mem::take(&mut is_first) { "" } else { "\n" };
        writeln!(out, "{gap}{}", lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(())
}

/// Prints two lists of ids for one text, one above the other, with `^` under where they differ.
pub fn print_ids(
    out: &mut Output,
    vocab: &Vocab,
    [(first_name, first), (second_name, second)]: [(&str, &[TokenId]); 2],
) -> io::Result<()> {
    let columns = align_ids(vocab, first, second).into_iter().map(|group| {
        let lines = [group.lines(0, vocab, first), group.lines(1, vocab, second)].concat();
        let width = lines.iter().map(|line| line.width()).max().unwrap_or(1);
        let (style, mark) =
            if group.is_same { (Style::new(), String::new()) } else { (DIFFERENT, "^".repeat(width - 1)) };
        lines.into_iter().chain([mark]).map(|line| (line, style)).collect()
    });
    print_columns(out, &[first_name, "", second_name, "", ""].map(String::from), columns)
}
