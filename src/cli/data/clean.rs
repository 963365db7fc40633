//! `mergewalk data clean`

use super::{Rows, advice_on};
use crate::cli::{
    Status,
    args::Format,
    input::STANDARD,
    output::{Force, Output, spare},
    progress::Reading,
};
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use mergewalk::{
    check::FindingKind,
    corpus::{Corpus, Entry, format_extension},
    data::{Checker, Cleaned, Outputs, Row, kinds},
    text::{AtomicFile, Packed},
};
use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};
use tempfile::NamedTempFile;

/// Copy a dataset without its faulty rows, in its own format
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk data clean chats.jsonl -t model/ -o clean.jsonl --rejected rejected.jsonl
  mergewalk data clean pairs.parquet -t model/ --drop over-context,pair-identical -o clean.parquet")]
pub struct Clean {
    #[command(flatten)]
    rows: Rows,
    /// The file for the rows that are kept. A text is compressed if the name ends in .gz, .zst, .xz or .bz2
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Drop only the rows with these kinds of finding [default: any]
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = crate::cli::args::kind_among(kinds()), hide_possible_values = true)]
    drop: Vec<FindingKind>,
    /// Keep the dropped rows with their reasons, as JSON Lines
    #[arg(long, value_name = "FILE")]
    rejected: Option<PathBuf>,
    /// The form of the summary
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    force: Force,
}

impl Clean {
    pub(super) fn run(mut self) -> Result<Status> {
        self.rows.canonical |= self.drop.contains(&FindingKind::NotCanonical);
        let checker = self.rows.checker()?;
        for path in [&self.output].into_iter().chain(&self.rejected) {
            spare(path, &self.rows.corpus()?)?;
            spare(path, &checker.model_files())?;
            self.force.check(path)?;
        }
        if let Some(path) = &self.rejected {
            ensure!(real_path(path) != real_path(&self.output), "--rejected and --output name one file");
            let is_other_format = ["parquet", "arrow", "csv", "tsv"].contains(&&*format_extension(path));
            ensure!(!is_other_format, "cannot write {}: the dropped rows are written as JSON Lines", path.display());
        }
        let _copies = self.copy_pipes()?;
        let corpus = self.rows.corpus()?;
        let cleaned = self.force.stream(&self.output, |kept, is_stopped| match &self.rejected {
            None => self.clean(&checker, &corpus, kept, None, is_stopped),
            Some(path) => self.force.stream(path, |file, is_stopped| {
                let mut rejected = Packed::new(file, path)?;
                let cleaned = self.clean(&checker, &corpus, kept, Some(&mut rejected), is_stopped)?;
                rejected.finish().with_context(|| format!("cannot write {}", path.display())).map(|()| cleaned)
            }),
        })?;

        let mut out = Output::new();
        match self.format {
            Format::Json => out.json(&cleaned)?,
            Format::Table => {
                writeln!(out, "{}", cleaned.summary())?;
                if let Some(remaining) = Cleaned::in_words(&cleaned.remaining) {
                    writeln!(out, "Among the rows that were kept: {remaining}.")?;
                }
            }
        }
        out.finish(Status::Fine)
    }

    /// The rows are read twice, so a pipe is first copied to a file.
    fn copy_pipes(&mut self) -> Result<Vec<NamedTempFile>> {
        if self.rows.files.is_empty() {
            self.rows.files.push(STANDARD.into());
        }
        let pipes = self.rows.files.iter_mut().filter(|path| !path.is_file() && !path.is_dir());
        let copy = |path: &mut PathBuf| {
            let mut file = NamedTempFile::with_prefix("mergewalk-piped-")?;
            match path.as_os_str() == STANDARD {
                true => io::copy(&mut io::stdin(), &mut file),
                false => io::copy(&mut File::open(&path)?, &mut file),
            }?;
            file.path().clone_into(path);
            Ok(file)
        };
        pipes.map(copy).collect::<io::Result<_>>().context("cannot copy the piped rows to a temporary file")
    }

    fn clean(
        &self,
        checker: &Checker<'_>,
        corpus: &Corpus,
        kept: &mut AtomicFile,
        rejected: Option<&mut dyn Write>,
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<Cleaned> {
        // The drafts of the outputs are hidden files, which a folder's rows do not include.
        let drops = |row: &Row| row.faults.iter().any(|fault| self.drop.is_empty() || self.drop.contains(&fault.kind));
        let outputs = Outputs { kept, name: &self.output, rejected: rejected.map(|rejected| rejected as _) };
        let mut reading = Reading::start("cleaning", corpus.byte_len());
        let cleaned = checker.clean(corpus, drops, outputs, is_stopped, |notice| reading.notice(notice));
        reading.finish();
        let not_written = || format!("{} was not written", self.output.display());
        let cleaned = cleaned.with_context(not_written)?;
        if cleaned.unreadable == cleaned.records {
            let first = corpus.records(&[]).find_map(|entry| match entry {
                Entry::Record(record) => Some(checker.examine(corpus, &record.place().clone(), Ok(record))),
                Entry::Failed(place, error) => Some(checker.examine(corpus, &place, Err(error))),
                Entry::Remark(_) => None,
            });
            let problem = first.and_then(|row| Some(format!("{:#}", row.faults.first()?.problem))).unwrap_or_default();
            bail!("{}: no row could be read. {problem}{}", not_written(), advice_on(&problem));
        }
        Ok(cleaned)
    }
}

/// The same for every name of a file, whether or not that exists yet.
fn real_path(path: &Path) -> Option<PathBuf> {
    let in_real_folder =
        || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder)
}
