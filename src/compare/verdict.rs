//! Which tokenizer is cheapest, and by how much. One that loses text is never ranked.

use super::Figures;
use crate::text::{counted, list, percent};

/// The tokenizers that keep the text, from the fewest tokens up. `None` stands for one that cannot encode it.
pub fn ranking(figures: impl IntoIterator<Item = Option<Figures>>) -> Vec<usize> {
    let counts = figures.into_iter().enumerate();
    let mut ranked: Vec<_> =
        counts.filter_map(|(row, figures)| Some((figures.filter(|it| !it.is_lossy())?.tokens, row))).collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, row)| row).collect()
}

/// The [`ranking`] in a sentence or two, unless there is no text.
pub fn verdict(rows: &[(&str, Option<Figures>)]) -> Option<String> {
    rows.iter().filter_map(|(_, figures)| *figures).find(|figures| figures.bytes > 0)?;
    let ranked = ranking(rows.iter().map(|(_, figures)| *figures));
    let name = |row: usize| rows[row].0;
    let figures = |row: usize| rows[row].1.unwrap_or_default();
    let level = ranked.iter().take_while(|&&row| figures(row).tokens == figures(ranked[0]).tokens).count();
    let (cheapest, rest) = ranked.split_at(level);
    let names = if level > 3 {
        counted(level, "tokenizer")
    } else {
        list(cheapest.iter().map(|&row| name(row).to_owned()), "and")
    };
    let saving = |&row: &usize| percent(-figures(cheapest[0]).against(&figures(row)).unwrap_or(0.0));
    let mut sentence = match (cheapest, rest) {
        ([], _) => return Some("No tokenizer keeps all of the text, so none is ranked.".to_owned()),
        ([_], []) => format!("Only {names} keeps all of the text."),
        ([first, ..], []) => format!("{names} are level, at {}.", counted(figures(*first).tokens, "token")),
        (_, [next, others @ ..]) => {
            let first = others.iter().find(|&&row| row == 0);
            let also = first.map_or_else(String::new, |row| format!(", {} fewer than {}", saving(row), name(*row)));
            let verb = if level == 1 { "is" } else { "are" };
            format!("{names} {verb} cheapest: {} fewer tokens than {}{also}.", saving(next), name(*next))
        }
    };
    for row in (0..rows.len()).filter(|&row| figures(row).is_lossy()) {
        sentence += &format!(" {} loses {} of the text.", name(row), percent(figures(row).lost_share()));
    }
    Some(sentence)
}
