//! The held-out cost of several vocabulary sizes, from one run of training.

use super::{Train, read_with_progress};
use crate::cli::{output::Output, table::Table};
use anyhow::{Context, Result, ensure};
use mergewalk::{
    Tokenizer,
    text::{grouped, signed_percent},
    train::{HeldOut, Recipe},
};
use serde::Serialize;
use std::io::Write;

#[derive(Serialize)]
pub struct SizeCost {
    vocab_size: usize,
    held_out_tokens: u64,
    bytes_per_token: f64,
}

impl SizeCost {
    pub fn of(tokenizer: &Tokenizer, text: &HeldOut) -> SizeCost {
        let held_out_tokens = text.tokens_under(tokenizer);
        let bytes_per_token = text.byte_len() as f64 / held_out_tokens.max(1) as f64;
        SizeCost { vocab_size: tokenizer.vocab().len(), held_out_tokens, bytes_per_token }
    }
}

impl Train {
    pub(super) fn compares_sizes(&self) -> bool {
        self.vocab_size.len() > 1
    }

    /// The text to compare the sizes on, if there are several. `own` has the lines that the trainer held out.
    pub(super) fn text_for_sizes(&self, recipe: &Recipe, own: Option<&HeldOut>) -> Result<Option<HeldOut>> {
        if !self.compares_sizes() {
            return Ok(None);
        }
        ensure!(recipe.word_end().is_none(), "sizes cannot be compared with an end-of-word symbol");
        Ok(Some(match self.settings.sample() {
            _ if !self.held_out.is_empty() => {
                let corpus = self.corpus.corpus(&self.held_out, self.decoding)?;
                read_with_progress(&corpus, |notify| recipe.read_held_out(&corpus, notify))?.0
            }
            Some(sample) => recipe.held_out_text(sample.held_out)?,
            None => {
                own.context("the corpus has too few lines to hold any out; give other text with --held-out")?.clone()
            }
        }))
    }
}

/// `sizes` has the smallest first.
pub fn print(out: &mut Output, sizes: &[SizeCost]) -> Result<()> {
    let Some(largest) = sizes.last() else { return Ok(()) };
    let mut table = Table::new([">vocabulary", ">held-out tokens", ">bytes per token", ">against the largest"]);
    for size in sizes {
        table.row([
            grouped(size.vocab_size),
            grouped(size.held_out_tokens as usize),
            format!("{:.2}", size.bytes_per_token),
            signed_percent(size.held_out_tokens as f64 / largest.held_out_tokens.max(1) as f64 - 1.0),
        ]);
    }
    writeln!(out)?;
    Ok(table.print(out)?)
}
