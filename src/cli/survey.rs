//! The report on a corpus, which `count` and `compare -f` share.

use super::{
    Status,
    output::{Output, QUIET, note},
    progress::Reading,
    table::{Table, optional},
};
use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use mergewalk::{
    Options, Tokenizer,
    compare::{Detail, Survey, Tally, ratio, survey},
    corpus::Corpus,
    text::{counted, grouped, visible_within},
};
use serde_json::{Value, json};
use std::io::Write;

const MAX_FILES_IN_TABLE: usize = 20;
const PERCENTILES: [(&str, usize); 5] = [("min", 0), ("median", 50), ("p90", 90), ("p99", 99), ("max", 100)];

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
        let results = Results { survey: &survey, tokenizers, context: self.context };
        match self.format {
            _ if is_bare => {
                writeln!(out, "{}", survey.tallies[0].tokens)?;
                if let Some((limit, over @ 1..)) = results.over_context(0) {
                    note(&format!("{} over the limit of {} tokens", counted(over, "document"), grouped(limit)));
                }
            }
            Some(Format::Json) => out.json(&results.json())?,
            Some(Format::Csv) => results.csv().print_csv(&mut out)?,
            Some(Format::Table) | None => results.print(&mut out)?,
        }
        out.finish(Status::fine_if(survey.failures == 0))
    }
}

fn scan(corpus: &Corpus, tokenizers: &[Tokenizer], options: Options, detail: Detail) -> Result<Survey> {
    let mut reading = Reading::start("counting", corpus.byte_len());
    let survey = survey(corpus, tokenizers, options, detail, |notice| reading.notice(notice));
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

struct Results<'a> {
    survey: &'a Survey,
    tokenizers: &'a [Tokenizer],
    context: Option<usize>,
}

impl Results<'_> {
    fn each(&self) -> impl Iterator<Item = (usize, &Tokenizer, &Tally)> {
        self.tokenizers
            .iter()
            .zip(&self.survey.tallies)
            .enumerate()
            .map(|(index, (tokenizer, tally))| (index, tokenizer, tally))
    }

    /// The limit that applies to a tokenizer, and the number of documents over it.
    fn over_context(&self, index: usize) -> Option<(usize, usize)> {
        let limit = self.context.or(self.tokenizers[index].about().max_length)?;
        Some((limit, self.survey.tallies[index].lengths.over(limit)))
    }

    /// The figures that are one value each, under their JSON and CSV names.
    fn figures(&self, (index, tokenizer, tally): (usize, &Tokenizer, &Tally)) -> serde_json::Map<String, Value> {
        let Survey { documents, bytes, words, .. } = *self.survey;
        let (context, over_context) = self.over_context(index).unzip();
        let named = [
            ("name", json!(tokenizer.about().name)),
            ("tokens", json!(tally.tokens)),
            ("documents", json!(documents)),
            ("bytes", json!(bytes)),
            ("bytes_per_token", json!(ratio(bytes, tally.tokens))),
            ("tokens_per_word", json!(ratio(tally.tokens, words))),
            ("unknown", json!(tally.unknown)),
            ("fallback", json!(tally.fallback)),
            ("vocabulary_used", json!(tally.distinct)),
            ("vocabulary_size", json!(tokenizer.vocab().len())),
            ("context", json!(context)),
            ("over_context", json!(over_context)),
        ];
        let spread =
            PERCENTILES.map(|(name, percent)| (format!("length_{name}"), json!(tally.lengths.percentile(percent))));
        named.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(spread).collect()
    }

    fn json(&self) -> Value {
        let tokenizers = self.each().map(|each @ (_, _, tally)| {
            let mut figures = self.figures(each);
            let words = tally
                .costliest
                .iter()
                .map(|word| json!({ "word": word.word, "count": word.count, "tokens": word.tokens }));
            figures.insert("approximate_costliest_words".into(), words.collect());
            figures
        });
        let files = self.survey.files.iter().map(
            |file| json!({ "path": file.place.path.to_string_lossy(), "bytes": file.bytes, "tokens": file.tokens }),
        );
        let Survey { documents, failures, bytes, words, .. } = *self.survey;
        json!({
            "documents": documents,
            "failures": failures,
            "bytes": bytes,
            "words": words,
            "tokenizers": tokenizers.collect::<Vec<_>>(),
            "files": files.collect::<Vec<_>>(),
        })
    }

    fn csv(&self) -> Table {
        let record = |each @ (_, _, tally)| {
            let mut figures = self.figures(each);
            figures.insert("approximate_costliest_words".into(), costliest(tally).into());
            figures
        };
        Table::of_records(self.each().map(record).collect())
    }

    fn print(&self, out: &mut Output) -> Result<()> {
        let Survey { documents, bytes, words, .. } = *self.survey;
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
        let mut spread =
            Table::new(["tokens per document", ">min", ">median", ">p90", ">p99", ">max", ">over context"]);
        let mut costs = Table::new(["tokenizer", "costliest words, as uses×tokens (approximate)"]);
        for (index, tokenizer, tally) in self.each() {
            let name = || tokenizer.about().name.clone();
            let used = format!(
                "{} ({:.1}%)",
                grouped(tally.distinct),
                100.0 * ratio(tally.distinct, tokenizer.vocab().len()).unwrap_or(0.0)
            );
            let [per_token, per_word] = [ratio(bytes, tally.tokens), ratio(tally.tokens, words)].map(two_places);
            totals.row([
                name(),
                grouped(tally.tokens),
                per_token,
                per_word,
                grouped(tally.unknown),
                grouped(tally.fallback),
                used,
            ]);
            let over = optional(
                self.over_context(index).map(|(limit, over)| format!("{} over {}", grouped(over), grouped(limit))),
            );
            spread.row(
                [name()]
                    .into_iter()
                    .chain(PERCENTILES.map(|(_, percent)| grouped(tally.lengths.percentile(percent))))
                    .chain([over]),
            );
            costs.row([name(), costliest(tally)]);
        }
        totals.print(out)?;
        let has_spread = documents > 1 || (0..self.tokenizers.len()).any(|index| self.over_context(index).is_some());
        let has_costs = self.survey.tallies.iter().any(|tally| !tally.costliest.is_empty());
        for table in
            [has_spread.then_some(spread), has_costs.then_some(costs), self.files_table()].into_iter().flatten()
        {
            writeln!(out)?;
            table.print(out)?;
        }
        if self.survey.files.len() > MAX_FILES_IN_TABLE {
            writeln!(out, "\n{}", out.paint(QUIET, "--format json lists each file"))?;
        }
        Ok(())
    }

    fn files_table(&self) -> Option<Table> {
        let names = self.tokenizers.iter().map(|tokenizer| format!(">{}", tokenizer.about().name));
        let mut table = Table::new(["file".to_owned(), ">bytes".to_owned()].into_iter().chain(names));
        for file in (2..=MAX_FILES_IN_TABLE).contains(&self.survey.files.len()).then_some(&self.survey.files)? {
            table.row(
                [file.place.to_string(), grouped(file.bytes)]
                    .into_iter()
                    .chain(file.tokens.iter().copied().map(grouped)),
            );
        }
        Some(table)
    }
}

fn costliest(tally: &Tally) -> String {
    let words = tally.costliest.iter().take(5).map(|word| {
        format!("{} ({}×{})", visible_within(word.word.as_bytes(), 20), word.count, word.tokens.div_ceil(word.count))
    });
    words.collect::<Vec<_>>().join("  ")
}
