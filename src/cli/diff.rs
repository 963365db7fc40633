//! `mergewalk diff`

use super::{
    Status,
    args::{Format, SpecialTokens, Tokenizers},
    input::{CorpusFlags, Decoding},
    output::{Output, QUIET, STRONG},
    progress::Reading,
    table::Table,
};
use anyhow::{Result, bail, ensure};
use clap::Args;
use mergewalk::{
    Tokenizer,
    compare::{self, diff},
    corpus::Notice,
    text::visible,
};
use std::{io::Write, path::PathBuf};

/// Find a text on which two tokenizers disagree, and the stage to blame; exit 1 if there is one
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk diff model/tokenizer.json model.gguf
  mergewalk diff cl100k cl100k --pattern gpt2
  mergewalk diff old/ new/ --corpus texts/ --format json")]
pub struct Diff {
    #[command(flatten)]
    tokenizers: Tokenizers<true>,
    /// Also try the text of this file or folder
    #[arg(long, value_name = "PATH", help_heading = "Input")]
    corpus: Vec<PathBuf>,
    #[command(flatten)]
    corpus_flags: CorpusFlags,
    #[command(flatten)]
    decoding: Decoding,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    special: SpecialTokens,
}

impl Diff {
    pub(super) fn run(self) -> Result<Status> {
        ensure!(self.tokenizers.specs.len() == 2, "give exactly two tokenizers, as in `mergewalk diff A B`");
        let corpus =
            (!self.corpus.is_empty()).then(|| self.corpus_flags.corpus(&self.corpus, self.decoding)).transpose()?;
        let [first, second] = &self.tokenizers.open_all()?[..] else { bail!("give exactly two tokenizers") };
        let (mut found, mut out) = (diff([first, second], self.special.options(), corpus.as_ref()), Output::new());
        let is_fine = found.disagreements.is_empty() && found.failures.is_empty();
        let mut reading = Reading::unseen();
        let failures = found.failures.drain(..).map(|(place, cause)| Notice::Failed(place, cause));
        failures.chain(found.notices.drain(..)).for_each(|notice| reading.notice(notice));
        reading.finish();
        ensure!(corpus.is_none() || found.documents > 0, "nothing in the corpus could be read");
        match self.format {
            Format::Json => out.json(&found)?,
            Format::Table => print(&mut out, [first, second], &found)?,
        }
        out.finish(Status::fine_if(is_fine))
    }
}

fn print(out: &mut Output, tokenizers: [&Tokenizer; 2], found: &compare::Diff) -> Result<()> {
    found.agreement().iter().try_for_each(|sentence| writeln!(out, "{sentence}"))?;
    for (number, disagreement) in found.disagreements.iter().enumerate() {
        let (stage, text) = (out.paint(STRONG, disagreement.stage.name()), &disagreement.text);
        let points = disagreement.code_points().map_or_else(String::new, |points| format!(" ({points})"));
        let flags = disagreement.flags().iter().map(|flag| format!(" with {flag}")).collect::<String>();
        let lead = if number == 0 { "They disagree" } else { "\nThey also disagree" };
        writeln!(
            out,
            "{lead} on `{}`{points}{flags}. The first stage that changes the ids is {stage}.",
            visible(text.as_bytes())
        )?;
        let from = disagreement.common_lead();
        let mut table = Table::new(["tokenizer", "ids", "tokens"]);
        for (tokenizer, ids) in tokenizers.into_iter().zip(&disagreement.ids) {
            let each = |show: &dyn Fn(u32) -> String| stretch(ids.as_deref().unwrap_or_default(), from, show);
            let tokens = ids.as_ref().map_or_else(ToString::to_string, |_| {
                each(&|id| tokenizer.vocab().token(id).map_or_else(String::new, |token| token.to_string()))
            });
            table.row([tokenizer.about().name.clone(), each(&|id| id.to_string()), tokens]);
        }
        table.print(out)?;
    }
    if !found.differences.is_empty() {
        writeln!(out, "\n{}", out.paint(QUIET, "How the two are set up differently"))?;
        found.differences.iter().try_for_each(|sentence| writeln!(out, "{sentence:#}"))?;
    }
    Ok(())
}

/// A few of the ids, from the one at `from`, so that a row fits the terminal.
fn stretch(ids: &[u32], from: usize, show: &dyn Fn(u32) -> String) -> String {
    const SHOWN: usize = 8;
    let ellipsis = |is_cut: bool| is_cut.then(|| "…".to_owned());
    let shown = ids.iter().skip(from).take(SHOWN).map(|&id| show(id));
    let parts = ellipsis(from > 0).into_iter().chain(shown).chain(ellipsis(from + SHOWN < ids.len()));
    parts.collect::<Vec<_>>().join(" ")
}
