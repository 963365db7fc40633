//! `mergewalk data check`

use super::{Rows, advice_on};
use crate::cli::{
    Status,
    args::Format,
    output::{BAD, DIFFERENT, Output, QUIET, STRONG},
    progress::Reading,
};
use anyhow::{Result, bail, ensure};
use clap::Args;
use mergewalk::{
    check::{FindingKind, Severity},
    corpus::Corpus,
    data::{Checker, Report, RowReport},
    text::{counted, grouped, percent, printable},
};
use std::{cell::RefCell, io::Write};

const MAX_ROWS_IN_TABLE: usize = 8;

/// Count a dataset's tokens and find its faulty rows; exit 1 if there are any
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk data check chats.jsonl -t model/ --context 4096
  mergewalk data check pairs.parquet -t model/ --trainer trl
  mergewalk data check shards/ -t model/ --dtype uint32 --format json")]
pub struct Check {
    #[command(flatten)]
    rows: Rows,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write a line of JSON for each row, with its length and its findings
    #[arg(long, conflicts_with = "format")]
    jsonl: bool,
}

impl Check {
    pub(super) fn run(self) -> Result<Status> {
        let corpus = self.rows.corpus()?;
        let checker = self.rows.checker()?;
        if self.jsonl {
            return report_each_row(&checker, &corpus);
        }
        let mut reading = Reading::start("checking", corpus.byte_len());
        let report = checker.check(&corpus, |notice| reading.notice(notice));
        reading.finish();
        ensure!(report.totals.records > 0, "there are no rows to check");
        if let Some(failure) = report.findings.first().filter(|_| report.totals.shapes.is_empty()) {
            let problem = format!("{:#}", failure.problem);
            bail!("no row could be read; the first is {}. {problem}{}", failure.places[0], advice_on(&problem));
        }

        let mut out = Output::new();
        match self.format {
            Format::Json => out.json(&report)?,
            Format::Table => print(&mut out, &report)?,
        }
        out.finish(Status::fine_if(report.findings.is_empty()))
    }
}

fn report_each_row(checker: &Checker<'_>, corpus: &Corpus) -> Result<Status> {
    let out = RefCell::new(Output::new());
    let written = RefCell::new(Ok(()));
    let mut reading = Reading::unseen();
    let mut count = 0;
    let mut is_clean = true;
    checker.scan(corpus, &|| out.borrow().is_closed() || written.borrow().is_err(), RowReport::of, |rows, notices| {
        notices.into_iter().for_each(|notice| reading.notice(notice));
        for row in rows {
            count += 1;
            is_clean &= row.findings.is_empty();
            if let Err(error) = out.borrow_mut().json(&RowReport { row: count, ..row }) {
                *written.borrow_mut() = Err(error);
            }
        }
    });
    reading.finish();
    written.into_inner()?;
    ensure!(count > 0, "there are no rows to check");
    out.into_inner().finish(Status::fine_if(is_clean))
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
    for (label, sentence) in [("trainer", report.assumption()), ("pairs", report.length_bias())] {
        sentence.iter().try_for_each(|sentence| out.labelled(label, sentence))?;
    }
    if let Some([drifted, rows]) = report.drift {
        out.labelled(
            "drift",
            &format!("{} of the rows of ids are not canonical.", percent(drifted as f64 / rows as f64)),
        )?;
    }

    for finding in &report.findings {
        let kind = out.paint(if finding.severity == Severity::Error { BAD } else { DIFFERENT }, finding.kind.name());
        let lost = match finding.kind {
            FindingKind::OverContext => format!(", losing {}", counted(totals.lost_tokens, "trained token")),
            FindingKind::ContentDropped => format!(", losing {}", counted(totals.dropped_tokens, "token")),
            _ => String::new(),
        };
        writeln!(out, "\n{kind} in {}{lost}", counted(finding.count, "row"))?;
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
            out.paint(QUIET, &printable(&format!("With `--at {row}` in place of `check`, that row opens on screen. `data clean` leaves such rows out.")))
        )?;
    }
    Ok(())
}
