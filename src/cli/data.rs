//! `mergewalk data`

use super::{
    Status,
    args::{Format, SpecialTokens, Tokenizers},
    input::{CorpusFlags, Decoding, STANDARD, existing},
    look::{HEADING, Look},
    output::{BAD, DIFFERENT, Output, QUIET, STRONG},
    progress::Reading,
};
use crate::{
    failure::field_flag,
    sandbox::Sandbox,
    settings::DatasetSpec,
    tui::{App, SAMPLE_TEXT, Session, ViewFlags},
};
use anyhow::{Result, bail, ensure};
use clap::{Args, Subcommand};
use mergewalk::{
    chat::ChatError,
    check::{FindingKind, Severity},
    corpus::IdType,
    data::{Checker, Report},
    text::{counted, grouped, printable},
};
use std::{
    io::Write,
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

const MAX_ROWS_IN_TABLE: usize = 8;

/// See what a model will be trained on. Without a command, opens the Data screen
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "\
Examples:
  mergewalk data chats.jsonl -t model/                 each row with its loss mask
  mergewalk data shard.bin --dtype uint16 -t gpt2      a shard of ids, decoded
  mergewalk data check chats/ -t model/ --context 4096"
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
    Check(Check),
}

/// Count a dataset's tokens and find its faulty rows; exit 1 if there are any
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk data check chats.jsonl -t model/ --context 4096
  mergewalk data check shards/ -t model/ --dtype uint32 --format json")]
struct Check {
    #[command(flatten)]
    rows: Rows,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Args)]
#[command(mut_arg("field", |field| field.help("The field with the messages, the text or the ids [default: the usual names]")))]
struct Rows {
    /// Files and folders: records, .npy, or raw .bin shards
    files: Vec<PathBuf>,
    /// The most tokens that the model takes [default: its stated limit]
    #[arg(long, value_name = "N")]
    context: Option<NonZeroUsize>,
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
        DatasetSpec { paths: self.files.clone(), field, id_type: self.dtype, context }
    }
}

impl Data {
    pub(super) fn run(self) -> Result<Status> {
        if let Some(Command::Check(command)) = self.command {
            return command.run();
        }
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

impl Check {
    fn run(self) -> Result<Status> {
        let rows = &self.rows;
        let mut spec = self.rows.spec();
        if spec.paths.is_empty() {
            spec.paths.push(existing(None)?.to_owned());
        }
        let corpus = spec.corpus(rows.decoding.options()).threads(rows.corpus.threads).excluding(STANDARD);
        if spec.paths != [Path::new(STANDARD)] {
            spec.check_files()?;
        }
        let checker =
            Checker::new(&rows.tokenizer.open_one()?, &Sandbox).options(rows.special.options()).context(spec.context);
        let mut reading = Reading::start("checking", corpus.byte_len());
        let report = checker.check(&corpus, |notice| reading.notice(notice));
        reading.finish();
        ensure!(report.totals.records > 0, "there are no rows to check");
        if let Some(failure) = report.findings.first().filter(|_| report.totals.shapes.is_empty()) {
            let problem = format!("{:#}", failure.problem);
            let advice = match () {
                () if problem.contains(&ChatError::NoTemplate.to_string()) => {
                    " Name a model with -t, or a template with --chat-template.".into()
                }
                () if problem.contains("(it has: ") => format!(" Name the field with {}.", field_flag("NAME")),
                () => String::new(),
            };
            bail!("no row could be read; the first is {}. {problem}{advice}", failure.places[0]);
        }

        let mut out = Output::new();
        match self.format {
            Format::Json => out.json(&report)?,
            Format::Table => print(&mut out, &report)?,
        }
        out.finish(Status::fine_if(report.findings.is_empty()))
    }
}

fn print(out: &mut Output, report: &Report) -> Result<()> {
    let totals = &report.totals;
    let share = 100.0 * totals.trained_tokens as f64 / totals.tokens.max(1) as f64;
    let rows = counted(totals.records, "row");
    let tokens = counted(totals.tokens, "token");
    writeln!(
        out,
        "{}\n",
        out.paint(STRONG, &format!("{rows}, {tokens}, {} trained ({share:.0}%)", grouped(totals.trained_tokens)))
    )?;
    out.labelled("read", &report.shapes())?;
    let lengths = [("min", 0), ("median", 50), ("p90", 90), ("p99", 99), ("max", 100)];
    let lengths = lengths.map(|(name, percent)| format!("{name} {}", grouped(totals.lengths.percentile(percent))));
    let source = report.context_source.as_ref().map_or_else(String::new, |place| format!(" ({place})"));
    let context = report.context.map(|limit| format!("context {}{source}", grouped(limit)));
    out.labelled("lengths", &Vec::from_iter(lengths.into_iter().chain(context)).join(", "))?;
    if !totals.masks.is_empty() {
        let masks = totals.masks.iter().map(|(source, &count)| format!("{} {}", grouped(count), source.name()));
        out.labelled("masks", &Vec::from_iter(masks).join(", "))?;
    }

    for finding in &report.findings {
        let kind = out.paint(if finding.severity == Severity::Error { BAD } else { DIFFERENT }, finding.kind.name());
        let lost = (finding.kind == FindingKind::OverContext)
            .then(|| format!(", losing {}", counted(totals.lost_tokens, "trained token")));
        writeln!(out, "\n{kind} in {}{}", counted(finding.count, "row"), lost.unwrap_or_default())?;
        let rows = finding.rows.iter().take(MAX_ROWS_IN_TABLE).map(ToString::to_string);
        out.labelled(
            "  rows",
            &Vec::from_iter(rows.chain((finding.count > MAX_ROWS_IN_TABLE).then(|| "…".into()))).join(", "),
        )?;
        out.labelled("  first", &format!("{}: {:#}", finding.places[0], finding.problem))?;
        finding.fix.iter().try_for_each(|fix| out.labelled("  fix", &format!("{fix:#}")))?;
    }
    writeln!(out)?;
    out.coverage(report.passed(), &report.unchecked, &report.account)?;
    if let Some(row) = report.findings.first().and_then(|finding| finding.rows.first()) {
        writeln!(
            out,
            "\n{}",
            out.paint(QUIET, &printable(&format!("With `--at {row}` in place of `check`, that row opens on screen.")))
        )?;
    }
    Ok(())
}
