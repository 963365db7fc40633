//! `mergewalk seam`

use super::{
    Status,
    aligned::print_ids,
    args::{Format, SpecialTokens, Tokenizers},
    output::Output,
};
use anyhow::Result;
use clap::Args;
use mergewalk::explain::{seam, unstable_tail};
use std::io::Write;

const EXTENSIONS_IN_TABLE: usize = 12;

/// Check whether joining two texts changes their tokens; exit 1 if it does
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk seam http: //
  mergewalk seam \"Question? \" \"### Assistant:\"
  mergewalk seam \"The link is http:\"")]
pub struct Seam {
    /// The first text
    first: String,
    /// The text that follows it [default: list the tokens that would extend the first]
    second: Option<String>,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tokenizer: Tokenizers,
    #[command(flatten)]
    special: SpecialTokens,
}

impl Seam {
    pub(super) fn run(self) -> Result<Status> {
        let tokenizer = self.tokenizer.open_one()?;
        let options = self.special.options();
        let mut out = Output::new();
        let Some(second) = &self.second else {
            let tail = unstable_tail(&tokenizer, &self.first, options)?;
            let sentence = format!("{:#}", tail.sentence);
            let examples =
                tail.extensions.iter().take(EXTENSIONS_IN_TABLE).filter_map(|&id| tokenizer.vocab().token(id));
            match self.format {
                Format::Json => out.json(&tail)?,
                Format::Table => writeln!(
                    out,
                    "{sentence}\n{}",
                    examples.map(|token| token.to_string()).collect::<Vec<_>>().join("  ")
                )?,
            }
            return out.finish(Status::fine_if(tail.from.is_none()));
        };

        let seam = seam(&tokenizer, &self.first, second, options)?;
        let sentences: Vec<_> = seam.sentences.iter().map(|sentence| format!("{sentence:#}")).collect();
        match self.format {
            Format::Json => out.json(&seam)?,
            Format::Table => {
                print_ids(&mut out, tokenizer.vocab(), [("apart", &seam.apart()), ("joined", &seam.joined)])?;
                writeln!(out, "{}", sentences.join("\n"))?;
            }
        }
        out.finish(Status::fine_if(seam.stable))
    }
}
