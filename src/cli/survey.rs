//! The report on a corpus, which `count` and `compare -f` share.

use super::{
    Status,
    input::name_of,
    output::{Output, QUIET, note},
    progress::Reading,
    table::{Table, optional},
};
use crate::sandbox::Sandbox;
use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use mergewalk::{
    Options, Tokenizer,
    compare::{Detail, Survey, SurveyReport, TallyReport, ratio, survey_with},
    corpus::Corpus,
    text::{counted, grouped, visible_within},
};
use std::io::Write;

const MAX_FILES_IN_TABLE: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
}

#[derive(Args, Clone, Copy, Debug)]
pub struct Report {
    /// [default: table; `count` of one input with one tokenizer gives only the number in a pipe]
    #[arg(long, value_enum)]
    pub format: Option<Format>,
    /// Count the documents longer than N tokens [default: the tokenizer's stated limit]
    #[arg(long, value_name = "N")]
    pub context: Option<usize>,
}

impl Report {
    pub(super) fn run(
        self,
        corpus: &Corpus,
        tokenizers: &[Tokenizer],
        options: Options,
        may_be_bare: bool,
    ) -> Result<Status> {
        let mut out = Output::new();
        let is_bare = may_be_bare && self.format.is_none() && !out.is_terminal;
        let survey = scan(corpus, tokenizers, options, if is_bare { Detail::Counts } else { Detail::Full })?;
        let report = survey.report(tokenizers, self.context);
        match self.format {
            _ if is_bare => {
                writeln!(out, "{}", report.tokenizers[0].tokens)?;
                if let TallyReport { context: Some(limit), over_context: Some(over @ 1..), .. } = report.tokenizers[0] {
                    note(&format!("{} over the limit of {} tokens", counted(over, "document"), grouped(limit)));
                }
            }
            Some(Format::Json) => out.json(&report)?,
            Some(Format::Csv) => Table::of_records(&report.tokenizers, costliest)?.print_csv(&mut out)?,
            Some(Format::Table) | None => print(&mut out, &report)?,
        }
        out.finish(Status::fine_if(survey.failures == 0))
    }
}

fn scan(corpus: &Corpus, tokenizers: &[Tokenizer], options: Options, detail: Detail) -> Result<Survey> {
    let mut reading = Reading::start("counting", corpus.byte_len());
    let survey = survey_with(corpus, tokenizers, options, detail, &Sandbox, |notice| reading.notice(notice));
    reading.finish();
    match (survey.documents, survey.failures) {
        (0, _) if survey.failures + survey.passed_over.len() > 0 => bail!("nothing could be counted"),
        (_, 0) => {}
        (_, failures) => note(&format!(
            "{} failed, and the totals leave {} out",
            counted(failures, "document"),
            if failures == 1 { "it" } else { "them" }
        )),
    }
    Ok(survey)
}

pub fn two_places(value: Option<f64>) -> String {
    optional(value.map(|value| format!("{value:.2}")))
}

fn print(out: &mut Output, report: &SurveyReport) -> Result<()> {
    let SurveyReport { documents, bytes, words, .. } = *report;
    writeln!(out, "{}, {}, {}\n", counted(documents, "document"), counted(bytes, "byte"), counted(words, "word"))?;
    let mut totals = Table::new([
        "tokenizer",
        ">tokens",
        ">bytes/token",
        ">tokens/word",
        ">unknown",
        ">fallback",
        ">vocabulary used",
    ]);
    let mut spread = Table::new(["tokens per document", ">min", ">median", ">p90", ">p99", ">max", ">over context"]);
    let mut costs = Table::new(["tokenizer", "costliest words, as uses×tokens (approximate)"]);
    for tally in &report.tokenizers {
        let share = 100.0 * ratio(tally.vocabulary_used, tally.vocabulary_size).unwrap_or(0.0);
        totals.row([
            tally.name.clone(),
            grouped(tally.tokens),
            two_places(tally.bytes_per_token),
            two_places(tally.tokens_per_word),
            grouped(tally.unknown),
            grouped(tally.fallback),
            format!("{} ({share:.1}%)", grouped(tally.vocabulary_used)),
        ]);
        let lengths = [tally.length_min, tally.length_median, tally.length_p90, tally.length_p99, tally.length_max];
        let over = tally
            .over_context
            .zip(tally.context)
            .map(|(over, limit)| format!("{} over {}", grouped(over), grouped(limit)));
        spread.row([tally.name.clone()].into_iter().chain(lengths.map(grouped)).chain([optional(over)]));
        costs.row([tally.name.clone(), costliest(tally)]);
    }
    totals.print(out)?;
    let has_spread = documents > 1 || report.tokenizers.iter().any(|tally| tally.context.is_some());
    let has_costs = report.tokenizers.iter().any(|tally| !tally.approximate_costliest_words.is_empty());
    for table in [has_spread.then_some(spread), has_costs.then_some(costs), files_table(report)].into_iter().flatten() {
        writeln!(out)?;
        table.print(out)?;
    }
    if report.files.len() > MAX_FILES_IN_TABLE {
        writeln!(out, "\n{}", out.paint(QUIET, "--format json lists each file"))?;
    }
    Ok(())
}

fn files_table(report: &SurveyReport) -> Option<Table> {
    let names = report.tokenizers.iter().map(|tally| format!(">{}", tally.name));
    let mut table = Table::new(["file".to_owned(), ">bytes".to_owned()].into_iter().chain(names));
    for file in (2..=MAX_FILES_IN_TABLE).contains(&report.files.len()).then_some(&report.files)? {
        let sizes = [&file.bytes].into_iter().chain(&file.tokens).copied().map(grouped);
        table.row([name_of(Some(file.path.as_ref()))].into_iter().chain(sizes));
    }
    Some(table)
}

fn costliest(tally: &TallyReport) -> String {
    let words = tally.approximate_costliest_words.iter().take(5).map(|word| {
        format!("{} ({}×{})", visible_within(word.word.as_bytes(), 20), word.count, word.tokens.div_ceil(word.count))
    });
    words.collect::<Vec<_>>().join("  ")
}
