//! `mergewalk chess scheme`

use super::TOKENIZER_HELP;
use crate::cli::{
    Status,
    args::Tokenizers,
    output::{Output, note},
};
use anyhow::{Result, bail};
use clap::Args;
use mergewalk::{
    Options,
    chess::{Scheme, SchemeError, Spelling, Writing, sample_game},
    text::{counted, grouped, printable},
};
use std::{io::Write, path::PathBuf, sync::Arc};

const MAX_LISTED: usize = 100;

/// Print a tokenizer's scheme, or draft one from its vocabulary, and list the tokens that it leaves unexplained
#[derive(Args)]
#[command(mut_arg("tokenizer", |arg| arg.help(TOKENIZER_HELP).default_value("chess-squares")), after_help = "\
Examples:
  mergewalk chess scheme -t my-model > my-model/chess.json
  mergewalk chess scheme -t my-model --scheme edited.json      what does it leave out?")]
pub struct Draft {
    /// A scheme to hold against the vocabulary [default: the chess.json beside the tokenizer, or a draft]
    #[arg(long, value_name = "FILE")]
    scheme: Option<PathBuf>,
    #[command(flatten)]
    tokenizer: Tokenizers,
}

impl Draft {
    pub(super) fn run(self) -> Result<Status> {
        let tokenizer = self.tokenizer.open_one()?;
        let name = &tokenizer.about().name;
        let spelled = |spelling| Scheme::new(tokenizer.clone(), Some(Writing::Spelled(Arc::new(spelling))));
        // With `> chess.json`, the shell has made that file already.
        let is_being_written =
            Scheme::file_of(&tokenizer).is_some_and(|path| path.metadata().is_ok_and(|file| file.len() == 0));
        let found = match &self.scheme {
            Some(path) => spelled(Spelling::open(path)?),
            None if is_being_written => Scheme::fitting(tokenizer.clone()),
            None => Scheme::new(tokenizer.clone(), None),
        };
        let scheme = match found.as_ref().map(Scheme::writing) {
            Ok(Writing::Text(notation)) if !is_being_written => {
                bail!("{name} needs no scheme: it cuts games that are written in the notation `{}`", notation.name())
            }
            Ok(Writing::Positions) => bail!("{name} needs no scheme: it reads positions as FEN"),
            Ok(Writing::Text(_)) | Err(SchemeError::NoneFits(_)) => {
                note(
                    "this is a draft; compare the order of its tokens, and its start and end, with the model's own code",
                );
                spelled(Scheme::draft(&tokenizer).parse()?)?
            }
            _ => found?,
        };
        let mut out = Output::new();
        if let Writing::Spelled(spelling) = scheme.writing() {
            writeln!(out, "{}", printable(spelling.source().trim_end()))?;
        }
        out.flush()?;
        report_gaps(&scheme);
        out.finish(Status::Fine)
    }
}

fn report_gaps(scheme: &Scheme) {
    let vocab = scheme.tokenizer.vocab();
    let unexplained = scheme.unexplained();
    let listed =
        Vec::from_iter(unexplained.iter().take(MAX_LISTED).filter_map(|&id| Some(vocab.token(id)?.to_string())));
    let more = unexplained.len() - listed.len();
    let more = if more > 0 { format!(", and {} more", grouped(more)) } else { String::new() };
    if !unexplained.is_empty() {
        note(&format!(
            "the scheme leaves {} unexplained: {}{more}",
            counted(unexplained.len(), "token"),
            listed.join(" ")
        ));
    }
    if let Err(error) = scheme.encoder().encode_known(&sample_game(), Options::default()) {
        note(&format!("the scheme cannot spell a sample game: {error}"));
    }
}
