//! `mergewalk fix`

use super::{
    Status,
    args::{self, Format, WeightFlags, kind_among},
    check::print_finding,
    output::{BAD, Force, GOOD, Output, QUIET, STRONG, interruptibly, note},
};
use crate::{
    sandbox::Sandbox,
    settings::{Freshness, TokenizerSpec},
};
use anyhow::{Context, Result};
use clap::Args;
use mergewalk::{
    check::{FindingKind, Severity, kinds},
    fix::{FileDiff, Fixed, Left, Repair, Scope, check_destination, repair},
    text::{counted, grouped, list, printable},
};
use serde::Serialize;
use std::{io::Write, path::PathBuf};

/// On a terminal, a file's diff is cut short after this many lines.
const TERMINAL_LINES: usize = 60;

/// Show the changes that fix a model's findings, and write them if asked; exit 1 while an error remains
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk fix model/
  mergewalk fix model/ -o fixed/
  mergewalk fix model/ --in-place --only never-stops
  mergewalk fix tuned/ --from HuggingFaceTB/SmolLM2-135M-Instruct -o fixed/")]
pub struct Fix {
    /// A model folder or a hub id
    #[arg(value_hint = clap::ValueHint::DirPath)]
    model: String,
    /// Write a repaired copy of the whole model
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    /// Change the model's own files, and keep each original beside it as NAME.orig
    #[arg(long, conflicts_with_all = ["output", "force"])]
    in_place: bool,
    /// Fix only these kinds of finding
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind_among(kinds()), hide_possible_values = true)]
    only: Vec<FindingKind>,
    /// Restore a lost or faulty chat template, and lost stop ids, from this model
    #[arg(long, value_name = "MODEL")]
    from: Option<String>,
    #[command(flatten)]
    weights: WeightFlags,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Outcome<'a> {
    model: &'a str,
    fixed: &'a [Fixed],
    changes: Vec<FileDiff>,
    left: &'a [Left],
    /// The folder that has the result.
    written: Option<String>,
    originals: Vec<String>,
}

impl Fix {
    pub(super) fn run(self) -> Result<Status> {
        let open = |name: &String| args::open(&TokenizerSpec::named(name), Freshness::Latest);
        self.output.iter().try_for_each(|folder| check_destination(folder, self.force.overwrite()).map(drop))?;
        let model = open(&self.model)?;
        self.weights.provide(&model)?;
        let base = self.from.as_ref().map(open).transpose()?;
        let scope = Scope { only: &self.only, base: base.as_ref() };
        let Repair { draft, fixed, left } =
            repair(&model, scope, &Sandbox).with_context(|| format!("cannot fix {}", self.model))?;

        draft.notes.iter().for_each(|remark| note(remark));
        let mut outcome = Outcome {
            model: &self.model,
            fixed: &fixed,
            changes: draft.diff(),
            left: &left,
            written: None,
            originals: Vec::new(),
        };
        if let Some(folder) = &self.output {
            interruptibly(folder, |is_interrupted| {
                Ok(draft.write_copy(folder, self.force.overwrite(), is_interrupted)?)
            })?;
            outcome.written = Some(folder.display().to_string());
        } else if self.in_place && !draft.is_empty() {
            outcome.originals =
                interruptibly(self.model.as_ref(), |is_interrupted| Ok(draft.write_in_place(is_interrupted)?))?;
            outcome.written = Some(self.model.clone());
        }
        let mut out = Output::new();
        match self.format {
            Format::Json => out.json(&outcome)?,
            Format::Table => outcome.print(&mut out)?,
        }
        out.finish(Status::fine_if(left.iter().all(|left| left.finding.severity != Severity::Error)))
    }
}

impl Outcome<'_> {
    fn print(&self, out: &mut Output) -> Result<()> {
        self.changes.iter().try_for_each(|diff| print_diff(out, diff))?;
        for Fixed { kind, summary } in self.fixed {
            let what = kind.map_or_else(String::new, |kind| format!("{}: ", kind.name()));
            out.labelled(if self.written.is_some() { "fixed" } else { "would fix" }, &format!("{what}{summary:#}"))?;
        }
        for Left { finding, reason } in self.left {
            print_finding(out, finding, false)?;
            out.labelled("  not fixed", &format!("{reason:#}"))?;
        }

        let changed = counted(self.changes.len(), "file");
        let done = match (&self.written, self.changes.len()) {
            (None, 0) => "There is nothing to change.".to_owned(),
            (None, _) => {
                "Nothing was written: -o DIR writes a repaired copy, and --in-place changes the model.".to_owned()
            }
            (Some(folder), _) if self.originals.is_empty() => format!("Wrote {folder}, with {changed} changed."),
            (Some(folder), _) => {
                format!("Changed {changed} in {folder}, and kept {}.", list(self.originals.clone(), "and"))
            }
        };
        let remaining = match self.left.len() {
            0 => "No finding is left.".to_owned(),
            1 => "1 finding is left.".to_owned(),
            count => format!("{} findings are left.", grouped(count)),
        };
        let gap = if self.fixed.is_empty() && self.left.is_empty() { "" } else { "\n" };
        Ok(writeln!(out, "{gap}{}\n{}", out.paint(STRONG, &remaining), printable(&done))?)
    }
}

fn print_diff(out: &mut Output, FileDiff { file, is_new, lines }: &FileDiff) -> Result<()> {
    let old = if *is_new { "/dev/null" } else { file };
    writeln!(out, "{}", out.paint(STRONG, &format!("--- {old}\n+++ {file}")))?;
    let shown = if out.is_terminal { lines.len().min(TERMINAL_LINES) } else { lines.len() };
    for line in &lines[..shown] {
        let style = match line.sign {
            '-' => BAD.effects(anstyle::Effects::new()),
            '+' => GOOD,
            '@' => QUIET,
            _ => anstyle::Style::new(),
        };
        writeln!(out, "{}", out.paint(style, &line.to_string()))?;
    }
    if shown < lines.len() {
        writeln!(
            out,
            "{}",
            out.paint(QUIET, &format!("{} more lines; a pipe gets them all", grouped(lines.len() - shown)))
        )?;
    }
    Ok(writeln!(out)?)
}
