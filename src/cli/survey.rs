//! The report on a corpus, which `count` and `compare -f` share.

use super::{
    Status,
    costs::{self, Format, Row, three_places},
    input::name_of,
    output::{Output, QUIET, note},
    progress::Reading,
    table::{Table, markdown, optional},
};
use crate::sandbox::Sandbox;
use anyhow::{Result, bail};
use clap::Args;
use mergewalk::{
    Options, Tokenizer,
    compare::{CorpusCounter, Detail, Grouping, Survey, TokenizerStats, ratio},
    corpus::Corpus,
    text::{counted, grouped, short_names, visible_within},
};
use std::{cmp::Reverse, io::Write, iter::zip};

const MAX_FILES_IN_TABLE: usize = 20;
const MAX_GROUPS_IN_TABLE: usize = 50;

#[derive(Args, Clone, Debug)]
pub struct Report {
    /// [default: table; `count` of one input with one tokenizer gives only the number in a pipe]
    #[arg(long, value_enum)]
    pub format: Option<Format>,
    /// Count the documents longer than N tokens [default: the tokenizer's stated limit]
    #[arg(long, value_name = "N")]
    pub context: Option<usize>,
    /// Break the totals down by file, extension, script, or a field of the records
    #[arg(long, value_name = "WHAT")]
    pub by: Option<Grouping>,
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
        let is_bare = may_be_bare && self.format.is_none() && self.by.is_none() && !out.is_terminal;
        let corpus_counter =
            CorpusCounter::new(tokenizers, options, if is_bare { Detail::Counts } else { Detail::Full });
        let survey = scan(corpus, &corpus_counter.renderer(&Sandbox).grouping(self.by).context(self.context))?;
        match self.format {
            _ if is_bare => {
                writeln!(out, "{}", survey.tokenizers[0].tokens)?;
                let stats = &survey.tokenizers[0];
                if let (Some(limit), Some(over @ 1..)) = (stats.context, stats.over_context) {
                    let source = stats.context_source.as_ref().map_or_else(String::new, |place| format!(" ({place})"));
                    note(&format!("{} over the limit of {} tokens{source}", counted(over, "document"), grouped(limit)));
                }
            }
            Some(Format::Json) => out.json(&survey)?,
            Some(Format::Csv) if survey.grouping.is_some() => groups_in_full(&survey).print_csv(&mut out)?,
            Some(Format::Csv) => Table::of_records(&survey.tokenizers, costliest)?.print_csv(&mut out)?,
            format => print(&mut out, format.unwrap_or(Format::Table), &survey)?,
        }
        out.finish(Status::fine_if(survey.failures == 0))
    }
}

fn scan(corpus: &Corpus, corpus_counter: &CorpusCounter<'_>) -> Result<Survey> {
    let mut reading = Reading::start("counting", corpus.byte_len());
    let survey = corpus_counter.run(corpus, &|| false, |notice, _| reading.notice(notice));
    reading.finish();
    match (survey.documents, survey.failures) {
        (0, _) if survey.failures + survey.account.skipped_files().count() > 0 => bail!("nothing could be counted"),
        (_, 0) => {}
        (_, failures) => note(&format!(
            "{} failed, and the totals leave {} out",
            counted(failures, "document"),
            if failures == 1 { "it" } else { "them" }
        )),
    }
    if survey.has_chats && survey.tokenizers.len() > 1 {
        note(
            "each model's count is of its own chat template's text, default system prompt included; the totals of bytes and words are the first's",
        );
    }
    if let (Some(Grouping::Field(field)), [only]) = (&survey.grouping, &survey.groups[..])
        && only.name == "(none)"
    {
        note(&format!("no record has a value in `{field}`; --by takes file, extension, script or a field"));
    }
    Ok(survey)
}

fn print(out: &mut Output, format: Format, survey: &Survey) -> Result<()> {
    let Survey { documents, bytes, words, .. } = *survey;
    writeln!(out, "{}, {}, {}", counted(documents, "document"), counted(bytes, "byte"), counted(words, "word"))?;
    match survey.account.summary() {
        Some(summary) if format == Format::Markdown => writeln!(out, "\nIgnored: {}\n", markdown(&summary))?,
        _ => out.account(&survey.account).and_then(|()| writeln!(out))?,
    }
    let names = short_names(Vec::from_iter(survey.tokenizers.iter().map(|stats| stats.name.as_str())));
    let rows = names.iter().zip(&survey.tokenizers);
    let rows = Vec::from_iter(rows.map(|(name, stats)| Row {
        name,
        figures: stats.figures,
        renyi_efficiency: stats.renyi_efficiency,
    }));
    let headings = [">vocabulary used", ">Gini"];
    let totals = costs::totals(&rows, &headings[..1 + usize::from(survey.groups.len() > 1)], |index| {
        let stats = &survey.tokenizers[index];
        let share = 100.0 * ratio(stats.vocabulary_used, stats.vocabulary_size).unwrap_or(0.0);
        vec![format!("{} ({share:.1}%)", grouped(stats.vocabulary_used)), three_places(stats.gini)]
    });
    let mut largest = Vec::from_iter(&survey.groups);
    if largest.len() > MAX_GROUPS_IN_TABLE {
        largest.sort_by_key(|group| Reverse(group.figures[0].bytes));
        note(&format!(
            "the table has the largest {MAX_GROUPS_IN_TABLE} of {}; --format csv has all",
            counted(largest.len(), "group")
        ));
    }
    let groups = largest
        .iter()
        .take(MAX_GROUPS_IN_TABLE)
        .map(|group| (&*group.name, group.figures.iter().copied().map(Some).collect()));
    let groups = survey.grouping.as_ref().map(|by| costs::heat_table(&format!("by {by}"), &names, groups));
    if format == Format::Markdown {
        return Ok(costs::print(out, format, [Some(totals), groups], survey.verdict.as_deref())?);
    }

    let heading =
        if survey.sampled_bytes < bytes { "costliest differences, in a sample" } else { "costliest differences" };
    let differences = costs::costliest(heading, &names, &survey.costliest);
    let tables = [
        Some(totals),
        Some(costs::parts(&rows)),
        groups.or_else(|| files_table(survey, &names)),
        lengths_table(survey, &names),
    ];
    costs::print(
        out,
        format,
        tables.into_iter().chain([differences.or_else(|| words_table(survey, &names))]),
        survey.verdict.as_deref(),
    )?;
    if survey.files.len() > MAX_FILES_IN_TABLE && survey.grouping.is_none() {
        writeln!(out, "\n{}", out.paint(QUIET, "--by file lists the files"))?;
    }
    Ok(())
}

fn lengths_table(survey: &Survey, names: &[&str]) -> Option<Table> {
    let mut table = Table::new(["tokens per document", ">min", ">median", ">p90", ">p99", ">max", ">over context"]);
    for (&name, stats) in zip(names, &survey.tokenizers) {
        let over = stats
            .over_context
            .zip(stats.context)
            .map(|(over, limit)| format!("{} over {}", grouped(over), grouped(limit)));
        table.row([name.to_owned()].into_iter().chain(stats.lengths.summary().map(grouped)).chain([optional(over)]));
    }
    (survey.documents > 1 || survey.tokenizers.iter().any(|stats| stats.context.is_some())).then_some(table)
}

fn words_table(survey: &Survey, names: &[&str]) -> Option<Table> {
    let mut table = Table::new(["tokenizer", "costliest words, as uses×tokens (approximate)"]);
    zip(names, &survey.tokenizers).for_each(|(&name, stats)| table.row([name.to_owned(), costliest(stats)]));
    survey.tokenizers.iter().any(|stats| !stats.approximate_costliest_words.is_empty()).then_some(table)
}

/// A line for each group and tokenizer.
fn groups_in_full(survey: &Survey) -> Table {
    let mut table = Table::new(["group", "documents", "bytes", "tokenizer", "tokens", "lost_bytes"]);
    for group in &survey.groups {
        for (figures, stats) in zip(&group.figures, &survey.tokenizers) {
            let [documents, bytes, tokens, lost] =
                [group.documents, group.figures[0].bytes, figures.tokens, figures.lost].map(|count| count.to_string());
            table.row([group.name.clone(), documents, bytes, stats.name.clone(), tokens, lost]);
        }
    }
    table
}

fn files_table(survey: &Survey, names: &[&str]) -> Option<Table> {
    let names = names.iter().map(|name| format!(">{name}"));
    let mut table = Table::new(["file".to_owned(), ">bytes".to_owned()].into_iter().chain(names));
    for file in (2..=MAX_FILES_IN_TABLE).contains(&survey.files.len()).then_some(&survey.files)? {
        let sizes = [&file.bytes].into_iter().chain(&file.tokens).copied().map(grouped);
        table.row([name_of(Some(file.path.as_ref()))].into_iter().chain(sizes));
    }
    Some(table)
}

fn costliest(stats: &TokenizerStats) -> String {
    let words = stats.approximate_costliest_words.iter().take(5).map(|word| {
        format!("{} ({}×{})", visible_within(word.word.as_bytes(), 20), word.count, word.tokens.div_ceil(word.count))
    });
    words.collect::<Vec<_>>().join("  ")
}
