//! `mergewalk grade`

use super::{
    Status,
    costs::Format,
    input::{CorpusFlags, Decoding, STANDARD},
    look::{HEADING, Look},
    output::Output,
    recipe::RecipeFlags,
    table::{Table, optional},
    train::read_with_progress,
};
use crate::{
    failure::describe_error,
    settings::DEFAULT_TOKENIZER,
    tui::{App, Class, MAX_TEXT_LEN, SAMPLE_TEXT, Session, Submission, Tab},
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use mergewalk::{
    Options,
    corpus::Corpus,
    export::ExportFormat,
    load::{self, merges_file_in, read_merges},
    teach::grade::{Grade, GradedPair, Grader},
    text::{counted, grouped},
    train::{Algorithm, Alphabet, Recipe},
};
use serde::Serialize;
use std::{
    io::Write,
    path::{Path, PathBuf},
};

/// On screen the corpus is one text, and this special token keeps its documents apart.
const DOCUMENT_BREAK: &str = "<|next document|>";

/// Find the first wrong merge of someone's BPE trainer, and its likely cause; exit 1 if there is one
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk grade merges.pkl corpus.txt --special-token '<|endoftext|>' --ties greatest
  mergewalk grade merges.txt corpus.txt --show      the wrong step, on the Train screen
  mergewalk grade class/ corpus.txt --format csv    a row for each submission in a folder")]
pub struct Grading {
    /// Their merges or tokenizer, a folder with those, or a folder of submissions; several may be named
    theirs: PathBuf,
    /// The files and folders that they trained on
    #[arg(value_name = "CORPUS", required_unless_present = "sample")]
    files: Vec<PathBuf>,
    /// The size that was asked for, with the alphabet and the special tokens [default: any]
    #[arg(long, value_name = "N")]
    vocab_size: Option<usize>,
    /// The form of the output
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    /// Open the Train screen at the wrong step
    #[arg(long, conflicts_with = "format", help_heading = HEADING)]
    show: bool,
    #[command(flatten)]
    look: Look,
    #[command(flatten)]
    settings: RecipeFlags,
    #[command(flatten)]
    corpus: CorpusFlags,
    #[command(flatten)]
    decoding: Decoding,
}

#[derive(Serialize)]
struct Row {
    submission: String,
    #[serde(flatten)]
    grade: Grade,
    /// Why it could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
struct ClassReport<'a> {
    correct: bool,
    submissions: &'a [Row],
}

impl Grading {
    pub(super) fn run(self) -> Result<Status> {
        // A pattern means what it does in Python, where text that it does not match is left out.
        let recipe = self.settings.recipe(ExportFormat::Ranks)?;
        ensure!(recipe.learns_by() != Algorithm::Unigram, "grading replays merges, and Unigram has none");
        let read = |path: &Path| {
            read_merges(path, recipe.starts_from() == Alphabet::Bytes)
                .with_context(|| format!("cannot read the merges in {}", path.display()))
        };
        let (paths, files) = self.submissions_and_corpus(|path| read(path).is_ok())?;
        let is_class = paths != [self.theirs.clone()];
        let mut submissions = Vec::from_iter(paths.iter().map(|path| (path.display().to_string(), read(path))));
        if submissions.iter().all(|(_, merges)| merges.is_err()) {
            submissions.swap_remove(0).1?;
        }
        let sample = self.settings.sample();
        ensure!(sample.is_none() || files.is_empty(), "give either --sample or a corpus");
        let corpus = sample.is_none().then(|| self.corpus.corpus(files, self.decoding)).transpose()?;
        if self.show || self.look.takes_snapshot() {
            return self.open(submissions, &paths, corpus.as_ref(), recipe);
        }

        let recipe = recipe.without_undo();
        let text = sample.map_or("", |sample| sample.text);
        let (start, failures) = match &corpus {
            Some(corpus) => read_with_progress(corpus, |notify| recipe.start_on_corpus(corpus, notify))?,
            None => (recipe.start(text)?, 0),
        };
        ensure!(failures == 0, "no grade can be given unless all of the corpus is read");
        let can_reread = files.iter().all(|file| file != Path::new(STANDARD) && (file.is_file() || file.is_dir()));
        let restart = |recipe: &Recipe| match &corpus {
            Some(corpus) => can_reread.then(|| recipe.start_on_corpus(corpus, |_| {}).ok())?,
            None => recipe.start(text).ok(),
        };
        let merge_count = self.vocab_size.map(|size| start.merges_for(size)).transpose()?;
        let mut grader =
            Grader::new(start, &restart).checking_ties(self.settings.ties.is_some()).expecting(merge_count);
        let rows = Vec::from_iter(submissions.into_iter().map(|(submission, merges)| match merges {
            Ok(merges) => Row { submission, grade: grader.grade(&merges), error: None },
            Err(error) => Row { submission, grade: Grade::default(), error: Some(describe_error(&error)) },
        }));

        let correct = rows.iter().all(|row| row.grade.correct);
        let mut out = Output::new();
        match self.format {
            Format::Json if is_class => out.json(&ClassReport { correct, submissions: &rows })?,
            Format::Json => out.json(&rows[0])?,
            Format::Csv => table_of(&rows, true).print_csv(&mut out)?,
            Format::Markdown => table_of(&rows, true).print_markdown(&mut out)?,
            Format::Table if is_class => print_class(&mut out, &rows)?,
            Format::Table => writeln!(out, "{:#}", rows[0].grade.sentence)?,
        }
        out.finish(Status::fine_if(correct))
    }

    /// A shell pattern such as `*/merges.pkl` puts further submissions where the corpus starts.
    fn submissions_and_corpus(&self, is_readable: impl Fn(&Path) -> bool) -> Result<(Vec<PathBuf>, &[PathBuf])> {
        let is_submission = |path: &&PathBuf| match path.extension().and_then(|extension| extension.to_str()) {
            _ if path.is_dir() => merges_file_in(path).is_some(),
            _ if path.file_name().is_some_and(|name| name.to_string_lossy().contains("merges")) => true,
            Some("pkl" | "pickle") => true,
            _ => {
                path.is_file()
                    && path.extension() == self.theirs.extension()
                    && !self.settings.reads_counts()
                    && is_readable(path)
            }
        };
        let last = self.files.len().saturating_sub(usize::from(self.settings.sample().is_none()));
        let count = self.files[..last].iter().rposition(|path| is_submission(&path)).map_or(0, |place| place + 1);
        let (more, corpus) = self.files.split_at(count);
        if !more.is_empty()
            || !self.theirs.is_dir()
            || merges_file_in(&self.theirs).is_some_and(|file| is_the_only_one(&file))
        {
            return Ok(([&self.theirs].into_iter().chain(more).cloned().collect(), corpus));
        }
        let entries = self.theirs.read_dir().with_context(|| format!("cannot read {}", self.theirs.display()))?;
        let holds_no_merges = |path: &PathBuf| {
            path.file_name()
                .map(|name| name.to_string_lossy())
                .is_some_and(|name| name.starts_with(['.', '_']) || (name.contains("vocab") && path.is_file()))
        };
        let is_corpus = |path: &PathBuf| corpus.iter().any(|file| same_file::is_same_file(file, path).unwrap_or(false));
        let mut paths = Vec::from_iter(
            entries.flatten().map(|entry| entry.path()).filter(|path| !holds_no_merges(path) && !is_corpus(path)),
        );
        paths.sort();
        ensure!(!paths.is_empty(), "the folder {} has no submissions", self.theirs.display());
        Ok((paths, corpus))
    }

    fn open(
        &self,
        read: Vec<(String, Result<load::MergeList>)>,
        paths: &[PathBuf],
        corpus: Option<&Corpus>,
        recipe: Recipe,
    ) -> Result<Status> {
        self.look.check("without --show, the grade is printed")?;
        let documents = match corpus {
            Some(corpus) => corpus.texts(MAX_TEXT_LEN).context("cannot put the corpus on screen")?,
            None => Vec::from_iter(self.settings.sample().map(|sample| sample.text.to_owned())),
        };
        let (text, recipe) = match documents.len() {
            2.. if !recipe.reads_counts() => (documents.join(DOCUMENT_BREAK), recipe.special_token(DOCUMENT_BREAK)?),
            _ => (documents.join("\n"), recipe),
        };
        let added = recipe.special_tokens().iter().filter(|token| *token == DOCUMENT_BREAK).count();
        let submission = |(name, merges): (String, Result<_>)| Submission {
            name,
            merges: merges.map_err(|error| describe_error(&error)),
        };
        let class = Class {
            submissions: read.into_iter().map(submission).collect(),
            shown: 0,
            checks_ties: self.settings.ties.is_some(),
            vocab_size: self.vocab_size.map(|size| size.saturating_add(added)),
        };
        let session = Session::new(load::open(DEFAULT_TOKENIZER)?, Options::default(), SAMPLE_TEXT.to_owned(), None);
        let mut app = App::new(session, self.look.theme);
        app.has_users_input = true;
        let name = self.files.last().and_then(|file| file.file_name()).unwrap_or("corpus".as_ref()).to_string_lossy();
        app.screens.train.load_class(self.settings.sample().map_or(&name, |sample| sample.name), &text, recipe, class);
        app.screens.tab = Tab::Train;
        self.look.show(app, None, &Vec::from_iter(paths.iter().chain(&self.files).map(PathBuf::as_path)))
    }
}

/// Whether a file of merges is its folder's own, and not one student's among others.
fn is_the_only_one(file: &Path) -> bool {
    let folders = file.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let has_plain_name = file.file_stem().is_some_and(|stem| stem == "merges" || stem == "tokenizer");
    let is_other =
        |path: PathBuf| path != file && (merges_file_in(&path).is_some() || path.to_string_lossy().contains("merges."));
    has_plain_name || !folders.map(|entry| entry.path()).any(is_other)
}

fn table_of(rows: &[Row], is_for_programs: bool) -> Table {
    let headings = ["submission", "result", ">step", "theirs", ">count", "expected", ">count", "slip"];
    let for_programs = [
        "submission",
        "result",
        ">step",
        "theirs",
        ">their_count",
        "expected",
        ">expected_count",
        "slip",
        ">merges",
        "sentence",
    ];
    let mut table = Table::new(if is_for_programs { &for_programs[..] } else { &headings });
    for Row { submission, grade, error } in rows {
        let result = grade.cause.map_or(if error.is_some() { "unreadable" } else { "correct" }, |cause| cause.name());
        let cells = |pair: &Option<GradedPair>| {
            [optional(pair.as_ref().map(|pair| &pair.shown)), optional(pair.as_ref().map(|pair| pair.count))]
        };
        let sentence = error.clone().unwrap_or_else(|| format!("{:#}", grade.sentence));
        let first = [submission.clone(), result.to_owned(), optional(grade.step)];
        let last = [optional(grade.slip.map(|slip| slip.name())), grade.merges.to_string(), sentence];
        table.row(first.into_iter().chain(cells(&grade.theirs)).chain(cells(&grade.expected)).chain(last));
    }
    table
}

fn print_class(out: &mut Output, rows: &[Row]) -> Result<()> {
    table_of(rows, false).print(out)?;
    let correct = rows.iter().filter(|row| row.grade.correct).count();
    writeln!(out, "\nCorrect: {} of {}.", grouped(correct), counted(rows.len(), "submission"))?;
    for error in rows.iter().filter_map(|row| row.error.as_ref()) {
        out.labelled("unreadable", error)?;
    }
    Ok(())
}
