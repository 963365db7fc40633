//! `mergewalk check`

use super::{
    Status,
    args::{Format, Tokenizers, kind_among},
    output::{BAD, DIFFERENT, Output, QUIET, STRONG},
};
use crate::sandbox::Sandbox;
use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use mergewalk::{
    check::{Finding, FindingKind, Report, Severity, check, kinds},
    text::{printable, visible_within},
};
use std::io::Write;

const MAX_EXAMPLE_COLUMNS: usize = 400;

/// Find what is wrong with a model's special ids, added tokens and chat template; exit 1 on an error
#[derive(Args)]
#[command(mut_arg("tokenizer", |model| model.value_name("MODEL").help("A model folder, a hub id, a GGUF or ollama:NAME")))]
#[command(after_help = "\
Examples:
  mergewalk check model/
  mergewalk check model.gguf --deny warnings --allow pad-is-eos --format json
  mergewalk check model/ --chat-template new.jinja")]
pub struct Check {
    #[command(flatten)]
    model: Tokenizers<true>,
    /// Also exit 1 on these
    #[arg(long, value_enum, value_name = "LEVEL")]
    deny: Option<Deny>,
    /// Report these kinds of finding, but never exit 1 for them
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind_among(kinds()), hide_possible_values = true)]
    allow: Vec<FindingKind>,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Deny {
    Warnings,
}

impl Check {
    pub(super) fn run(self) -> Result<Status> {
        ensure!(self.model.specs.len() == 1, "give one model; `mergewalk diff A B` compares two");
        let report = check(&self.model.open_one()?, &Sandbox);
        let mut out = Output::new();
        match self.format {
            Format::Json => out.json(&report)?,
            Format::Table => print(&mut out, &report, &self.allow)?,
        }
        let is_denied = |finding: &Finding| {
            (finding.severity == Severity::Error || self.deny.is_some()) && !self.allow.contains(&finding.kind)
        };
        out.finish(Status::fine_if(!report.findings.iter().any(is_denied)))
    }
}

fn print(out: &mut Output, report: &Report, allowed: &[FindingKind]) -> Result<()> {
    writeln!(out, "{}: {}", printable(&report.model), out.paint(STRONG, &report.verdict()))?;
    report.findings.iter().try_for_each(|finding| print_finding(out, finding, allowed.contains(&finding.kind)))?;
    writeln!(out)?;
    out.coverage(report.passed(), &report.unchecked, &report.account)?;
    if !report.findings.is_empty() {
        let model = shell_words::quote(&report.model);
        let advice = format!(
            "`mergewalk fix {model}` shows what can be fixed, and `mergewalk -t {model} --screen check` opens each example."
        );
        writeln!(out, "\n{}", out.paint(QUIET, &printable(&advice)))?;
    }
    Ok(())
}

pub(super) fn print_finding(out: &mut Output, finding: &Finding, is_allowed: bool) -> Result<()> {
    let severity =
        out.paint(if finding.severity == Severity::Error { BAD } else { DIFFERENT }, finding.severity.name());
    writeln!(
        out,
        "\n{severity} {}{}",
        out.paint(STRONG, finding.kind.name()),
        if is_allowed { " (allowed)" } else { "" }
    )?;
    out.labelled("  problem", &format!("{:#}", finding.problem))?;
    if !finding.places.is_empty() {
        out.labelled("  where", &Vec::from_iter(finding.places.iter().map(ToString::to_string)).join("; "))?;
    }
    if let Some(example) = &finding.example {
        let messages = example.conversation.as_ref().filter(|_| example.text.is_empty());
        let text = messages
            .map_or_else(|| visible_within(example.text.as_bytes(), MAX_EXAMPLE_COLUMNS), |json| json.to_string());
        out.labelled("  example", &text)?;
    }
    Ok(finding.fix.iter().try_for_each(|fix| out.labelled("  fix", &format!("{fix:#}")))?)
}
