//! `mergewalk data`

mod check;
mod clean;
mod export;

use super::{
    Status,
    args::{SpecialTokens, Tokenizers},
    input::{CorpusFlags, Decoding, STANDARD, existing},
    look::{HEADING, Look},
};
use crate::{
    failure::field_flag,
    sandbox::Sandbox,
    settings::DatasetSpec,
    tui::{App, SAMPLE_TEXT, Session, ViewFlags},
};
use anyhow::Result;
use clap::{Args, Subcommand};
use mergewalk::{
    chat::ChatError,
    corpus::{Corpus, IdType},
    data::{Checker, Loss, Rules, Trainer},
};
use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

/// See what a model will be trained on. Without a command, opens the Data screen
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "\
Examples:
  mergewalk data chats.jsonl -t model/                 each row with its loss mask
  mergewalk data shard.bin --dtype uint16 -t gpt2      a shard of ids, decoded
  mergewalk data check chats/ -t model/ --context 4096
  mergewalk data clean chats.jsonl -t model/ -o clean.jsonl"
)]
pub struct Data {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    rows: Rows,
    /// Open at this row, counting from 1
    #[arg(long, value_name = "N", help_heading = HEADING)]
    at: Option<usize>,
    /// List the rows with this text, or with the token #ID
    #[arg(long, value_name = "QUERY", allow_hyphen_values = true, help_heading = HEADING)]
    search: Option<String>,
    #[command(flatten)]
    look: Look,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Clean(clean::Clean),
    Export(export::Export),
}

#[derive(Args)]
#[command(mut_arg("field", |field| field.help("The field with the messages, the text or the ids [default: the usual names]")))]
struct Rows {
    /// Files and folders: records, .npy, or raw .bin shards
    files: Vec<PathBuf>,
    /// The most tokens that the model takes [default: the trainer's length, or the model's stated limit]
    #[arg(long, value_name = "N")]
    context: Option<NonZeroUsize>,
    /// Follow this trainer's defaults exactly: trl [default: what most trainers do]
    #[arg(long, value_name = "NAME")]
    trainer: Option<Trainer>,
    /// What is trained: all, assistant or completion [default: the trainer's]
    #[arg(long, value_name = "MASK")]
    loss: Option<Loss>,
    /// Find rows of ids that their own text would not give
    #[arg(long)]
    canonical: bool,
    /// How a .bin shard without a header or an index stores an id: uint16, uint32, int32 or int64
    #[arg(long, value_name = "TYPE", help_heading = "Input")]
    dtype: Option<IdType>,
    #[command(flatten)]
    corpus: CorpusFlags,
    #[command(flatten)]
    decoding: Decoding,
    #[command(flatten)]
    tokenizer: Tokenizers,
    #[command(flatten)]
    special: SpecialTokens,
}

impl Rows {
    fn spec(&self) -> DatasetSpec {
        let field = self.corpus.field.clone();
        let context = self.context.map(NonZeroUsize::get);
        let rules = Rules { trainer: self.trainer, loss: self.loss, canonical: self.canonical };
        DatasetSpec { paths: self.files.clone(), field, id_type: self.dtype, context, rules }
    }

    /// The files, or else standard input.
    fn corpus(&self) -> Result<Corpus> {
        let mut spec = self.spec();
        if spec.paths.is_empty() {
            spec.paths.push(existing(None)?.to_owned());
        }
        if spec.paths != [Path::new(STANDARD)] {
            spec.check_files()?;
        }
        Ok(spec.corpus(self.decoding.options()).threads(self.corpus.threads).excluding(STANDARD))
    }

    fn checker(&self) -> Result<Checker<'static>> {
        let spec = self.spec();
        Ok(Checker::new(&self.tokenizer.open_one()?, &Sandbox)
            .options(self.special.options())
            .rules(spec.rules)
            .context(spec.context))
    }
}

impl Data {
    pub(super) fn run(self) -> Result<Status> {
        match self.command {
            Some(Command::Check(command)) => command.run(),
            Some(Command::Clean(command)) => command.run(),
            Some(Command::Export(command)) => command.run(),
            None => self.explore(),
        }
    }

    fn explore(self) -> Result<Status> {
        self.look.check("in a pipe or a script, use `mergewalk data check`")?;
        let rows = &self.rows;
        let spec = self.rows.spec();
        spec.check()?;
        let mut session = Session::new(
            rows.tokenizer.with_freshness(self.look.freshness()).open_one()?,
            rows.special.options(),
            SAMPLE_TEXT.to_owned(),
            None,
        );
        session.read_options = rows.decoding.options();
        let mut app = App::new(session, self.look.theme);
        app.has_users_input = !spec.paths.is_empty();
        app.screens.data.open(spec);
        app.screens.data.threads = rows.corpus.threads;
        app.apply_flags(&ViewFlags { at: self.at, search: self.search.clone(), ..ViewFlags::of_view("data") })?;
        self.look.show(app, None, &[])
    }
}

/// What to add to the problem of the first row, if no row could be read.
fn advice_on(problem: &str) -> String {
    if problem.contains(&ChatError::NoTemplate.to_string()) {
        " Name a model with -t, or a template with --chat-template.".into()
    } else if problem.contains("(it has: ") {
        format!(" Name the field with {}.", field_flag("NAME"))
    } else {
        String::new()
    }
}
