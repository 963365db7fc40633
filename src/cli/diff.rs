//! `mergewalk diff`

use super::{
    Status,
    args::{Format, SpecialTokens, Tokenizers},
    input::{CorpusFlags, Decoding},
    output::{Output, QUIET, STRONG},
    port::Port,
    progress::Reading,
    table::Table,
};
use crate::sandbox::Sandbox;
use anyhow::{Result, bail, ensure};
use clap::Args;
use mergewalk::{
    Tokenizer,
    compare::{self, Mismatch, diff, diff_models, diff_port},
    corpus::{Corpus, Notice},
    explain::code_points,
    text::{counted, grouped, visible, visible_within},
};
use std::{io::Write, num::NonZeroU32, path::PathBuf, time::Duration};

/// In characters.
const MAX_QUOTED: usize = 160;

/// Find a text, a chat or a special id on which two models disagree; exit 1 if there is one
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk diff model/tokenizer.json model.gguf
  mergewalk diff cl100k cl100k --pattern gpt2
  mergewalk diff old/ new/ --corpus texts/ --format json
  mergewalk diff model/ --against 'python port.py'")]
pub struct Diff {
    #[command(flatten)]
    tokenizers: Tokenizers<true>,
    /// Compare only the ids of texts, and not chat templates, special ids or stored lengths
    #[arg(long)]
    ids_only: bool,
    /// Test a port: a shell command that answers each line of {"text": …} with one of {"ids": […]}
    #[arg(long, value_name = "COMMAND")]
    against: Option<String>,
    /// How long that command may take over one answer
    #[arg(long, value_name = "SECONDS", default_value = "30", requires = "against")]
    timeout: NonZeroU32,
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
        match (self.tokenizers.specs.len(), &self.against) {
            (2, None) | (1, Some(_)) => {}
            (_, None) => bail!("give exactly two tokenizers, as in `mergewalk diff A B`, or one and --against COMMAND"),
            (_, Some(_)) => bail!("give one tokenizer with --against, which stands for the second"),
        }
        let corpus =
            (!self.corpus.is_empty()).then(|| self.corpus_flags.corpus(&self.corpus, self.decoding)).transpose()?;
        match (&self.tokenizers.open_all()?[..], &self.against) {
            ([only], Some(command)) => self.with_port(only, command, corpus.as_ref()),
            ([first, second], _) => self.of_two([first, second], corpus.as_ref()),
            _ => bail!("give exactly two tokenizers"),
        }
    }

    fn of_two(&self, tokenizers: [&Tokenizer; 2], corpus: Option<&Corpus>) -> Result<Status> {
        let options = self.special.options();
        let mut out = Output::new();
        let mut found = if self.ids_only {
            diff(tokenizers, options, corpus)
        } else {
            diff_models(tokenizers, options, corpus, &Sandbox)
        };
        let failures = found.failures.drain(..).map(|(place, cause)| Notice::Failed(place, cause));
        let is_whole = tell(failures.chain(found.notices.drain(..)));
        ensure!(corpus.is_none() || found.documents > 0, "nothing in the corpus could be read");
        match self.format {
            Format::Json => out.json(&found.summary())?,
            Format::Table => print(&mut out, tokenizers, &found)?,
        }
        out.finish(Status::fine_if(found.is_same() && is_whole && found.unreadable_files == 0))
    }

    fn with_port(&self, tokenizer: &Tokenizer, command: &str, corpus: Option<&Corpus>) -> Result<Status> {
        let mut port = Port::start(command, Duration::from_secs(self.timeout.get().into()))?;
        let mut out = Output::new();
        let mut found = diff_port(tokenizer, self.special.options(), corpus, |texts| port.encode(texts))?;
        let is_whole = tell(found.notices.drain(..));
        let is_same = found.disagreement.is_none();
        ensure!(corpus.is_none() || found.documents > 0 || !is_same, "nothing in the corpus could be read");
        match (self.format, &found.disagreement) {
            (Format::Json, _) => out.json(&found.summary())?,
            (Format::Table, None) => writeln!(
                out,
                "No difference in the ids of {}. That is evidence, not proof.",
                counted(found.tried, "input")
            )?,
            (Format::Table, Some((text, ids))) => {
                writeln!(out, "They disagree on {}.", quoted(text))?;
                let sides = [(&*tokenizer.about().name, tokenizer), ("the command", tokenizer)];
                print_ids(&mut out, sides, ids, found.common_lead())?;
                if let Some(sentence) = found.diagnosis() {
                    writeln!(out, "{sentence:#}")?;
                }
            }
        }
        out.finish(Status::fine_if(is_same && is_whole))
    }
}

/// Says what there is to say about the corpus, and whether all of it could be read.
fn tell(notices: impl Iterator<Item = Notice>) -> bool {
    let mut reading = Reading::unseen();
    notices.for_each(|notice| reading.notice(notice));
    reading.finish().failures == 0
}

/// A short text with its code points, unless it is ASCII, or the start of a long one.
fn quoted(text: &str) -> String {
    let bytes = text.as_bytes();
    let len = text.chars().count();
    match len {
        MAX_QUOTED.. => {
            format!("`{}` ({}; JSON has them all)", visible_within(bytes, MAX_QUOTED / 4), counted(len, "character"))
        }
        _ if text.is_ascii() => format!("`{}`", visible(bytes)),
        _ => format!("`{}` ({})", visible(bytes), code_points(bytes).join(" ")),
    }
}

fn print_ids(
    out: &mut Output,
    sides: [(&str, &Tokenizer); 2],
    ids: &[Result<Vec<u32>, impl ToString>; 2],
    from: usize,
) -> Result<()> {
    let mut table = Table::new(["tokenizer", "ids", "tokens"]);
    for ((name, tokenizer), ids) in sides.into_iter().zip(ids) {
        let each = |show: &dyn Fn(u32) -> String| stretch(ids.as_deref().unwrap_or_default(), from, show);
        let tokens = ids.as_ref().map_or_else(ToString::to_string, |_| {
            each(&|id| tokenizer.vocab().token(id).map_or_else(String::new, |token| token.to_string()))
        });
        table.row([name.to_owned(), each(&|id| id.to_string()), tokens]);
    }
    table.print(out)?;
    if let ([Ok(first), Ok(second)], 1..) = (ids, from) {
        writeln!(out, "They have {} and {}.", grouped(first.len()), counted(second.len(), "id"))?;
    }
    Ok(())
}

fn print(out: &mut Output, tokenizers: [&Tokenizer; 2], found: &compare::Diff) -> Result<()> {
    found.agreement().iter().try_for_each(|sentence| writeln!(out, "{sentence}"))?;
    for (number, disagreement) in found.disagreements.iter().enumerate() {
        let stage = out.paint(STRONG, disagreement.stage.name());
        let text = quoted(&disagreement.text);
        let flags = disagreement.flags().iter().map(|flag| format!(" with {flag}")).collect::<String>();
        let lead = if number == 0 { "They disagree" } else { "\nThey also disagree" };
        writeln!(out, "{lead} on {text}{flags}. The first stage that changes the ids is {stage}.")?;
        let sides = tokenizers.map(|tokenizer| (&*tokenizer.about().name, tokenizer));
        print_ids(out, sides, &disagreement.ids, disagreement.common_lead())?;
    }
    for mismatch in &found.mismatches {
        writeln!(out, "\nThey differ in the stage {}.", out.paint(STRONG, mismatch.stage()))?;
        out.labelled("  how", &format!("{:#}", mismatch.describe(tokenizers)))?;
        if let Mismatch::Chat { conversation, .. } = mismatch {
            writeln!(out, "{}{conversation}", out.paint(QUIET, "  example    "))?;
        }
    }
    found.notes.iter().try_for_each(|sentence| writeln!(out, "{sentence:#}"))?;
    let summaries = found.accounts.each_ref().map(|account| account.summary());
    let sides = if summaries[0] == summaries[1] { &["both"][..] } else { &["the first", "the second"] };
    for (side, summary) in sides.iter().zip(summaries) {
        if let Some(summary) = summary {
            out.labelled("ignored", &format!("In {side}: {summary}"))?;
        }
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
