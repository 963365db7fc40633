//! `mergewalk vocab --undertrained`

use super::{
    args::Format,
    output::{Output, QUIET, STRONG},
    table::Table,
};
use anyhow::{Context, Result};
use mergewalk::{
    Tokenizer,
    explain::{Lineage, why_seldom_made},
    text::{Sentence, counted, grouped, printable, text_or_visible, visible_within},
    vocab::TokenId,
    weights::Undertraining,
};
use serde::Serialize;
use std::io::Write;

const CAVEAT: &str = "The score is the cosine distance from the rows that were never trained. It is an indicator: a \
    token that ranks high may still work, so try it on the model.";

#[derive(Serialize)]
struct Ranking<'a> {
    model: &'a str,
    tensor: &'a str,
    note: &'static str,
    matches: usize,
    tokens: Vec<Scored>,
}

#[derive(Serialize)]
struct Scored {
    id: TokenId,
    text: String,
    score: f32,
    /// Among all tokens, from 1.
    place: usize,
    why: Sentence,
}

/// Lists the first `limit` of `ids`, the least trained first. Without a format, each gets a line of JSON.
pub fn report(
    out: &mut Output,
    model: &Tokenizer,
    mut ids: Vec<TokenId>,
    limit: usize,
    format: Option<Format>,
) -> Result<()> {
    let name = &model.about().name;
    let scores = Undertraining::of(model).with_context(|| format!("cannot rank the tokens of {name}"))?;
    scores.sort(&mut ids);
    let vocab = model.vocab();
    let lineage = Lineage::of(model.model());
    let scored = |&id: &TokenId| {
        let token = vocab.token(id)?;
        let why = why_seldom_made(vocab, &lineage, token);
        Some(Scored {
            id,
            text: text_or_visible(&token.text()),
            score: scores.score(id)?,
            place: scores.place(id)?,
            why,
        })
    };
    let tokens = Vec::from_iter(ids.iter().take(limit).filter_map(scored));
    match format {
        None => return tokens.iter().try_for_each(|token| out.json(token)),
        Some(Format::Json) => {
            return out.json(&Ranking {
                model: name,
                tensor: &scores.tensor,
                note: CAVEAT,
                matches: ids.len(),
                tokens,
            });
        }
        Some(Format::Table) => {}
    }

    let count = counted(ids.len(), "token");
    writeln!(
        out,
        "{}: {count}, the least trained first, by {}",
        out.paint(STRONG, &printable(name)),
        printable(&scores.tensor)
    )?;
    let mut table = Table::new([">place", ">id", "token", ">score", "if it is seldom seen, why"]);
    for Scored { id, score, place, why, .. } in &tokens {
        let label = vocab.token(*id).map(|token| visible_within(token.label(), 28)).unwrap_or_default();
        table.row([grouped(*place), id.to_string(), label, format!("{score:.4}"), format!("{why:#}")]);
    }
    table.print(out)?;
    if ids.len() > tokens.len() {
        writeln!(
            out,
            "{}",
            out.paint(QUIET, &format!("{} more; --limit shows them", grouped(ids.len() - tokens.len())))
        )?;
    }
    writeln!(out)?;
    Ok(out.labelled("note", CAVEAT)?)
}
