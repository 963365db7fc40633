//! A corpus under every row: counted on other threads, with the totals so far always at hand.

use super::rows::Row;
use crate::{
    failure::field_flag,
    sandbox::{self, Sandbox},
    settings::absolute,
    tui::{
        MAX_TEXT_LEN, Session, TextOrigin,
        job::{Derived, Job, Reporter},
        session::{Destination, Link, OwnedInput},
        widgets::list::ListCursor,
    },
};
use anyhow::{Context, Result, ensure};
use mergewalk::{
    Options, Tokenizer,
    chat::Conversation,
    compare::{CorpusCounter, Detail, DocumentCost, Group, Grouping, Survey},
    corpus::{Corpus, Document, Entry, Notice},
    text::ReadOptions,
};
use serde::{Deserialize, Serialize};
use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

const REFRESH: Duration = Duration::from_millis(100);
/// A field with a longer value is text, and not a label to group by.
const MAX_LABEL_LEN: usize = 40;

/// A corpus as a command line or a saved state names it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CorpusSpec {
    pub path: PathBuf,
    pub field: Option<String>,
    pub by: Option<String>,
}

impl CorpusSpec {
    fn corpus(&self, options: ReadOptions) -> Corpus {
        Corpus::new([&self.path]).field(self.field.clone()).read_options(options)
    }

    /// The same for any working folder.
    pub fn absolute(&self) -> CorpusSpec {
        CorpusSpec { path: absolute(&self.path.to_string_lossy()).into(), ..self.clone() }
    }

    /// The same with the likeliest field, if it names none and all of its files hold records.
    pub fn completed(self, options: ReadOptions) -> Result<CorpusSpec> {
        let found = self.path.metadata().with_context(|| format!("cannot read `{}`", self.path.display()));
        let is_stream = self.path == Path::new("-") || found.map(|found| !found.is_file() && !found.is_dir())?;
        ensure!(
            !is_stream,
            "Compare reads a corpus more than once, so it needs files; `mergewalk compare` takes a pipe"
        );
        let field = self.field.clone().or_else(|| self.corpus(options).common_field());
        Ok(CorpusSpec { field, ..self })
    }
}

/// How far the count has come.
#[derive(Default)]
pub struct Totals {
    pub survey: Survey,
    /// In percent, until it is over.
    pub progress: Option<u64>,
    pub first_failure: Option<String>,
    /// What to say of records that are counted as plain text, as the command says it.
    pub hint: Option<String>,
    /// The fields of the first record that could be labels.
    labels: Vec<String>,
}

#[derive(Default)]
pub struct CorpusView {
    pub spec: CorpusSpec,
    pub totals: Totals,
    /// It depends on the revision of the rows, the options and the grouping.
    counting: Derived<(u64, Options, Grouping), Totals>,
    pub groups: ListCursor,
    pub documents: ListCursor,
    pub documents_are_focused: bool,
    /// A text with its origin, which a rendered conversation lacks.
    opening: Job<Result<(String, Option<TextOrigin>)>>,
}

impl CorpusView {
    pub fn new(spec: CorpusSpec) -> Self {
        CorpusView { spec, ..CorpusView::default() }
    }

    pub fn grouping(&self) -> Grouping {
        let usual = if self.spec.path.is_dir() { Grouping::File } else { Grouping::Script };
        self.spec.by.as_ref().and_then(|by| by.parse().ok()).unwrap_or(usual)
    }

    pub fn regroup(&mut self) {
        let fields = self.totals.labels.iter().cloned().map(Grouping::Field);
        let all = Vec::from_iter([Grouping::File, Grouping::Extension, Grouping::Script].into_iter().chain(fields));
        let next = all.iter().position(|each| *each == self.grouping()).map_or(0, |place| (place + 1) % all.len());
        self.spec.by = Some(all[next].to_string());
        (self.groups, self.documents, self.documents_are_focused) = Default::default();
    }

    pub fn group(&self) -> Option<&Group> {
        self.totals.survey.groups.get(self.groups.selected)
    }

    pub fn worst(&self) -> &[DocumentCost] {
        self.group().map_or(&[], |group| &group.worst)
    }

    pub fn move_by(&mut self, rows: isize) {
        if self.documents_are_focused {
            self.documents.move_by(rows, self.worst().len());
        } else {
            self.groups.move_by(rows, self.totals.survey.groups.len());
            self.documents = ListCursor::default();
        }
    }

    /// From a group to its worst documents, and from one of those to its text.
    pub fn descend(&mut self, session: &Session) {
        let Some(place) = self.worst().get(self.documents.selected).map(|document| document.place.clone()) else {
            return;
        };
        if std::mem::replace(&mut self.documents_are_focused, true) {
            let corpus = self.spec.corpus(session.read_options);
            let field = self.spec.field.clone();
            let tokenizer = session.tokenizer().clone();
            let options = session.options();
            let read = move || {
                let origin = TextOrigin { path: place.path.to_path_buf(), field: field.clone(), row: place.row };
                let conversation = place.row.zip(field).and_then(|(row, field)| {
                    Conversation::of_record(&corpus.fetch(&place.path, row).ok()?.fields().ok()?, &[&field])?.ok()
                });
                Ok(match conversation {
                    Some(conversation) => (sandbox::chat(&tokenizer, &conversation, options)?.text, None),
                    None => {
                        let document = corpus.document(&place.path, place.row, MAX_TEXT_LEN);
                        let Document { text, field, .. } = document.with_context(|| format!("cannot open {place}"))?;
                        (text, Some(TextOrigin { field, ..origin }))
                    }
                })
            };
            self.opening.spawn(read);
        }
    }

    /// Follows the link to a document once it has been read.
    fn open_document(&mut self, session: &mut Session) {
        match self.opening.poll() {
            Some(Ok((text, origin))) => {
                if origin.is_none() {
                    let name = &session.tokenizer().about().name;
                    session.tell(format!("This is the conversation as {name}'s template writes it."));
                }
                let input = OwnedInput { origin, ..session.options().input(&text).into() };
                session.follow(Link::to(Destination::Compare(Vec::new())).with_input(input));
            }
            Some(Err(error)) => session.fail(error),
            None => {}
        }
    }

    /// Counts again if need be, and says whether more is to come.
    pub fn tick(&mut self, rows: &[Row], rows_revision: u64, session: &mut Session) -> bool {
        self.open_document(session);
        let options = session.options();
        let grouping = self.grouping();
        self.counting.refresh((rows_revision, options, grouping.clone()), |job| {
            let labels = std::mem::take(&mut self.totals.labels);
            self.totals = Totals { progress: Some(0), labels, ..Totals::default() };
            // One core is left for the screen.
            let spare = thread::available_parallelism().ok().and_then(|cores| NonZeroUsize::new(cores.get() - 1));
            let corpus = self.spec.corpus(session.read_options).threads(spare);
            let tokenizers = Vec::from_iter(rows.iter().map(|row| row.tokenizer.clone()));
            let field = self.spec.field.clone();
            job.spawn_reporting(move |reporter| {
                count(&corpus, field.as_deref(), &tokenizers, options, grouping, reporter)
            });
        });
        if let Some(totals) = self.counting.take() {
            self.totals = totals;
            if let Some(hint) = self.totals.hint.take() {
                session.tell(hint);
            }
        }
        self.counting.is_busy() || self.opening.is_busy()
    }
}

fn count(
    corpus: &Corpus,
    field: Option<&str>,
    tokenizers: &[Tokenizer],
    options: Options,
    grouping: Grouping,
    reporter: &Reporter<Totals>,
) -> Totals {
    let total_len = corpus.byte_len().unwrap_or(0);
    let labels = field.map_or_else(Vec::new, |field| labels_of(corpus, field));
    let mut read_len = 0;
    let mut first_failure = None;
    let mut last_reported = Instant::now();
    let corpus_counter =
        CorpusCounter::new(tokenizers, options, Detail::Full).renderer(&Sandbox).grouping(Some(grouping));
    let survey = corpus_counter.run(corpus, &|| reporter.is_cancelled(), |notice, so_far| match notice {
        Notice::Progress(len) => {
            read_len += len;
            if last_reported.elapsed() >= REFRESH {
                last_reported = Instant::now();
                let progress = Some((100 * read_len).checked_div(total_len).unwrap_or(0).min(99));
                reporter.send(Totals { survey: so_far.clone(), progress, labels: labels.clone(), ..Totals::default() });
            }
        }
        Notice::Failed(place, error) if first_failure.is_none() => first_failure = Some(format!("{place}: {error}")),
        _ => {}
    });
    let hint = corpus.overlooked_records().map(|(path, field)| {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        format!("{file} is read as plain text. For its records, open the folder with {} after it.", field_flag(&field))
    });
    Totals { survey, progress: None, first_failure, hint, labels }
}

fn labels_of(corpus: &Corpus, text_field: &str) -> Vec<String> {
    let first = corpus.clone().field(None).records(&[]).find_map(|entry| match entry {
        Entry::Record(record) => Some(record),
        _ => None,
    });
    let Some(fields) = first.as_ref().and_then(|record| record.fields().ok()) else { return Vec::new() };
    let is_label =
        |name: &&str| *name != text_field && fields.text(name).is_ok_and(|value| value.len() <= MAX_LABEL_LEN);
    fields.names().filter(is_label).map(str::to_owned).collect()
}
