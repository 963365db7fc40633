//! `mergewalk learn`

use super::{
    Status,
    look::Look,
    output::{Output, QUIET, STRONG, note},
    progress::DownloadBar,
    recipe::{AlgorithmFlag, TiesFlag},
    table::Table,
};
use crate::{
    settings::DEFAULT_TOKENIZER,
    tui::{App, Kind, MAX_TEXT_LEN, SAMPLE_TEXT, Session},
};
use anyhow::{Context, Result};
use clap::Args;
use mergewalk::{
    Options,
    corpus::Corpus,
    load::{self, Download, Loader},
    teach::{
        Sheet,
        lesson::{Lesson, MAX_LESSON_LEN, built_ins},
    },
    text::{ReadOptions, TextReader},
    train::samples,
};
use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

const USUAL_CORPUS: &str = "story";

/// Learn how BPE works, in short lessons on the real screens
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk learn                      choose a lesson
  mergewalk learn training             start one, by name or number
  mergewalk learn week1.lesson         play your own
  mergewalk learn week1.lesson --print check it, and see its figures
  mergewalk learn --exercise book.txt --seed 7 > sheet.md")]
pub struct Learn {
    /// A built-in lesson's name or number, or a lesson file; with --exercise, the corpus
    lesson: Option<PathBuf>,
    /// Print the lesson, or the list of lessons, as a pipe gets it
    #[arg(long)]
    print: bool,
    /// Print a worksheet instead, from a built-in corpus or a text file [default: story]
    #[arg(long, conflicts_with = "print")]
    exercise: bool,
    /// That file has lines of a word and its count
    #[arg(long, requires_all = ["exercise", "lesson"])]
    counts: bool,
    /// Which worksheet
    #[arg(long, value_name = "N", default_value_t = 1, requires = "exercise")]
    seed: u64,
    /// Which algorithm the worksheet is about
    #[arg(long, value_enum, default_value_t, requires = "exercise")]
    algorithm: AlgorithmFlag,
    /// Which of the best pairs wins in the worksheet
    #[arg(long, value_enum, default_value = "first-seen", requires = "exercise")]
    ties: TiesFlag,
    /// Print that worksheet's answers
    #[arg(long, requires = "exercise")]
    answers: bool,
    #[command(flatten)]
    look: Look,
}

impl Learn {
    pub(super) fn run(self) -> Result<Status> {
        if self.exercise {
            return self.print_exercise();
        }
        let lesson = self.lesson.as_deref().map(find).transpose()?;
        if self.print || !self.look.can_show() {
            let mut out = Output::new();
            match lesson {
                Some((lesson, _)) => print_lesson(&mut out, &lesson)?,
                None => print_list(&mut out)?,
            }
            return out.finish(Status::Fine);
        }
        let session = Session::new(load::open(DEFAULT_TOKENIZER)?, Options::default(), SAMPLE_TEXT.to_owned(), None);
        let mut app = App::new(session, self.look.theme);
        match lesson {
            Some((lesson, built_in)) => app.guide.start(lesson, built_in, &mut app.screens, &mut app.session),
            None => app.guide.open(&mut app.session),
        }
        self.look.show(app, self.lesson.as_deref().filter(|path| path.is_file()).map(|path| (Kind::Lesson, path)), &[])
    }

    fn print_exercise(&self) -> Result<Status> {
        let name = self.lesson.as_deref().unwrap_or(Path::new(USUAL_CORPUS));
        let sheet = Sheet { seed: self.seed, algorithm: self.algorithm.into(), ties: self.ties.into() };
        let exercise = match samples().iter().find(|sample| Path::new(sample.name) == name && !name.is_file()) {
            Some(sample) => sheet.on_sample(sample)?,
            None => {
                let document = Corpus::new([name]).document(name, None, MAX_TEXT_LEN);
                let text = document.with_context(|| format!("cannot read {}", name.display()))?.text;
                if self.counts { sheet.on_counts(&text) } else { sheet.on_text(&text) }?
            }
        };
        let mut out = Output::new();
        out.write_all(if self.answers { exercise.answers } else { exercise.worksheet }.as_bytes())?;
        if !self.answers {
            note("the same command with --answers prints the answers");
        }
        out.finish(Status::Fine)
    }
}

/// The lesson, and its place among the built-in ones if it has one.
fn find(name: &Path) -> Result<(Lesson, Option<usize>)> {
    let is_named =
        |&index: &usize| [built_ins()[index].name, &(index + 1).to_string()].contains(&&*name.to_string_lossy());
    if let Some(index) = (0..built_ins().len()).find(is_named) {
        return Ok((Lesson::read(built_ins()[index].source, &load::open)?, Some(index)));
    }
    let file = File::open(name).with_context(|| {
        let names: Vec<_> = built_ins().iter().map(|lesson| lesson.name).collect();
        format!("`{}` is not a built-in lesson ({}), and cannot be read as a file", name.display(), names.join(", "))
    })?;
    let lesson = read(file, name.parent().unwrap_or(Path::new("")));
    Ok((lesson.with_context(|| format!("cannot read the lesson {}", name.display()))?, None))
}

/// A tokenizer file that the lesson names is looked for in its `folder` first.
fn read(file: File, folder: &Path) -> Result<Lesson> {
    let source = TextReader::new(file, ReadOptions::default()).read_all(MAX_LESSON_LEN);
    // The usual advice on a bad encoding names a flag that this command does not have.
    let source = source.map_err(|error| anyhow::anyhow!("{error}; a lesson is a text file, saved as UTF-8"))?;
    let bar = DownloadBar::default();
    let show = |download: Download<'_>| bar.show(download);
    let open = |name: &str| {
        let loader = Loader::new().on_progress(&show);
        let beside = folder.join(name);
        let is_built_in = load::built_ins().iter().any(|built_in| built_in.name == name);
        if !is_built_in && beside.exists() { Ok(loader.open_path(&beside)?.named(name)) } else { loader.open(name) }
    };
    Ok(Lesson::read(&source, &open)?)
}

fn print_list(out: &mut Output) -> Result<()> {
    let mut table = Table::new([">lesson", "name", "title"]);
    for (number, lesson) in (1..).zip(built_ins()) {
        table.row([number.to_string(), lesson.name.to_owned(), lesson.title().to_owned()]);
    }
    Ok(table.print(out)?)
}

fn print_lesson(out: &mut Output, lesson: &Lesson) -> Result<()> {
    writeln!(out, "{}", out.paint(STRONG, &lesson.title))?;
    for (number, page) in (1..).zip(&lesson.pages) {
        writeln!(out, "\n{}\n{page}", out.paint(QUIET, &format!("{number}. {}", page.heading)))?;
    }
    Ok(())
}
