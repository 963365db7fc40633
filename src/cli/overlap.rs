//! `mergewalk vocab` with two tokenizers.

use super::{args::Format, output::Output, table::Table};
use anyhow::Result;
use mergewalk::{
    Tokenizer,
    compare::{Membership, Overlap},
    explain::{Order, Query},
    text::{grouped, printable, short_names, visible_within},
    vocab::TokenId,
};
use serde::Serialize;
use std::io::Write;

const SCRIPTS_IN_TABLE: usize = 12;

#[derive(Serialize)]
struct Reply<'a> {
    #[serde(flatten)]
    overlap: &'a Overlap,
    #[serde(skip_serializing_if = "Option::is_none")]
    tokens: Option<Vec<Match>>,
}

#[derive(Serialize)]
struct Match {
    token: String,
    ids: [Option<TokenId>; 2],
    spellings: [Option<Vec<TokenId>>; 2],
}

/// With a search, up to `limit` tokens that match it in either vocabulary are listed too.
pub fn report(
    out: &mut Output,
    [first, second]: [&Tokenizer; 2],
    search: Option<(&Query, usize)>,
    format: Format,
) -> Result<()> {
    let overlap = Overlap::of(first, second);
    let tokens = search.map(|(query, limit)| {
        let found = [first, second].map(|tokenizer| query.search(tokenizer.vocab(), Order::default()));
        let found = found.map(std::collections::HashSet::<_>::from_iter);
        let is_found = |ids: &&[Option<TokenId>; 2]| {
            ids.iter().zip(&found).any(|(id, found)| id.is_some_and(|id| found.contains(&id)))
        };
        let describe = |&ids| Match {
            token: visible_within(&overlap.bytes(ids), 64),
            ids,
            spellings: [0, 1].map(|side| overlap.spelling(side, ids)),
        };
        Vec::from_iter(overlap.all.ids.iter().filter(is_found).take(limit).map(describe))
    });
    if format == Format::Json {
        return out.json(&Reply { overlap: &overlap, tokens });
    }
    let names = short_names([first, second].map(|tokenizer| tokenizer.about().name.as_str()));
    let table = match tokens {
        Some(tokens) => matches_table(&overlap, names, &tokens),
        None => {
            let [only_first, only_second] = names.map(|name| format!(">only {name}"));
            let mut table = Table::new(["ordinary tokens", ">shared", ">same id", &only_first, &only_second]);
            for set in [&overlap.all].into_iter().chain(overlap.scripts.iter().take(SCRIPTS_IN_TABLE)) {
                table
                    .row([set.name.to_owned()].into_iter().chain(Membership::ALL.map(|each| grouped(set.count(each)))));
            }
            table
        }
    };
    table.print(out)?;
    Ok(writeln!(out, "\n{}", printable(&overlap.conclusion))?)
}

fn matches_table(overlap: &Overlap, names: [&str; 2], tokens: &[Match]) -> Table {
    let mut table = Table::new(["token".to_owned()].into_iter().chain(names.map(|name| format!("in {name}"))));
    for Match { token, ids, spellings } in tokens {
        let cell = |side: usize| match (ids[side], &spellings[side]) {
            (Some(id), _) => format!("id {id}"),
            (None, Some(parts)) => {
                let parts = parts.iter().filter_map(|&id| overlap.tokenizers[side].vocab().token(id));
                Vec::from_iter(parts.map(|token| token.to_string())).join(" ")
            }
            (None, None) => "no spelling".to_owned(),
        };
        table.row([token.clone(), cell(0), cell(1)]);
    }
    table
}
