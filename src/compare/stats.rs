//! Token counts over a corpus.

use super::{
    CostlyWord, Figures, Group, Grouping, Lengths, Parts, Stretch,
    counter::{CorpusCounter, Counter, Counts, Detail, Sample},
    figures::{add_each, renyi_efficiency},
    gini,
    groups::GroupIndex,
    ranking, ratio, verdict,
    words::WordCosts,
};
use crate::{
    Options, Tokenizer,
    account::Account,
    chat::{InProcess, Renderer},
    corpus::{Corpus, Event, Notice, Place},
    pipeline::Exchange,
    text::{as_text, short_names},
};
use serde::{Serialize, Serializer};
use std::{
    iter::zip,
    path::Path,
    sync::{Arc, OnceLock},
};

const COSTLY_WORDS: usize = 10;
const COSTLY_STRETCHES: usize = 20;
/// With more files than this, they are not listed one by one.
const MAX_LISTED_FILES: usize = 10_000;

/// What one tokenizer makes of a corpus. Only `figures` and `lengths` are kept up to date while counting.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TokenizerStats {
    pub name: String,
    pub tokens: usize,
    pub documents: usize,
    pub bytes: usize,
    pub bytes_per_token: Option<f64>,
    pub tokens_per_word: Option<f64>,
    pub unknown: usize,
    pub fallback: usize,
    pub vocabulary_used: usize,
    pub vocabulary_size: usize,
    /// The most tokens that a document should have.
    pub context: Option<usize>,
    /// The key and the file that set that limit, unless it was given.
    pub context_source: Option<String>,
    /// The documents that are longer.
    pub over_context: Option<usize>,
    #[serde(flatten)]
    pub lengths: Lengths,
    /// The words that waste the most tokens, going by a sample.
    pub approximate_costliest_words: Vec<CostlyWord>,
    pub lost_bytes: usize,
    pub lost_share: f64,
    #[serde(flatten)]
    pub parts: Parts,
    /// How evenly it uses its vocabulary, from 0 to 1.
    pub renyi_efficiency: Option<f64>,
    /// How unequal the tokens per byte of the groups are, if there are several.
    pub gini: Option<f64>,
    #[serde(skip)]
    pub figures: Figures,
}

#[derive(Clone, Debug, Serialize)]
pub struct FileStats {
    #[serde(serialize_with = "lossy_path")]
    pub path: Arc<Path>,
    pub bytes: usize,
    /// One count for each tokenizer.
    pub tokens: Vec<usize>,
}

fn lossy_path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// The token counts and statistics of a corpus, under each of several tokenizers.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Survey {
    pub documents: usize,
    /// The documents that failed, and are in no total.
    pub failures: usize,
    pub bytes: usize,
    /// The runs of text between ASCII whitespace.
    pub words: usize,
    pub tokenizers: Vec<TokenizerStats>,
    /// One for each file, or none if there are more than 10,000.
    pub files: Vec<FileStats>,
    /// The files in folders that hold no records with the field.
    pub passed_over: Vec<String>,
    /// The files and fields that were ignored or respelled. [`Detail::Counts`] does not look at other fields.
    #[serde(rename = "ignored")]
    pub account: Account,
    /// Of several tokenizers, the index of the cheapest that keeps the text.
    pub best: Option<usize>,
    pub verdict: Option<String>,
    /// The differences that cost the most, in a sample of `sampled_bytes`.
    pub costliest: Vec<Stretch>,
    pub sampled_bytes: usize,
    #[serde(rename = "by", serialize_with = "as_text", skip_serializing_if = "Option::is_none")]
    pub grouping: Option<Grouping>,
    /// In the order in which they were met.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Group>,
    /// Whether some documents were conversations, which each tokenizer renders with its own template.
    #[serde(skip)]
    pub has_chats: bool,
}

/// Counts the tokens of a corpus under each of `tokenizers`.
pub fn survey(
    corpus: &Corpus,
    tokenizers: &[Tokenizer],
    options: Options,
    detail: Detail,
    mut notify: impl FnMut(Notice),
) -> Survey {
    CorpusCounter::new(tokenizers, options, detail).run(corpus, &|| false, |notice, _| notify(notice))
}

impl<'a> CorpusCounter<'a> {
    /// One that renders in this process, and makes no groups.
    pub fn new(tokenizers: &'a [Tokenizer], options: Options, detail: Detail) -> Self {
        CorpusCounter { tokenizers, options, detail, renderer: &InProcess, grouping: None, context: None }
    }

    /// Sets what runs chat templates.
    pub fn renderer(self, renderer: &'a dyn Renderer) -> Self {
        CorpusCounter { renderer, ..self }
    }

    /// Sets the limit that documents are held to, in place of each tokenizer's own.
    pub fn context(self, context: Option<usize>) -> Self {
        CorpusCounter { context, ..self }
    }

    /// Breaks the totals down, which takes full detail. By a field, the text is in `text` unless the corpus says otherwise.
    pub fn grouping(self, grouping: Option<Grouping>) -> Self {
        CorpusCounter { detail: if grouping.is_some() { Detail::Full } else { self.detail }, grouping, ..self }
    }

    /// Counts until the end, or until `is_done` holds. Each notice comes with the totals so far.
    pub fn run(&self, corpus: &Corpus, is_done: &dyn Fn() -> bool, mut notify: impl FnMut(Notice, &Survey)) -> Survey {
        self.survey(corpus, is_done, &mut notify)
    }

    // Not generic, so that it is compiled once.
    fn survey(&self, corpus: &Corpus, is_done: &dyn Fn() -> bool, notify: &mut dyn FnMut(Notice, &Survey)) -> Survey {
        let tokenizers = self.tokenizers;
        let field = corpus.field_name().unwrap_or("text");
        let corpus = match self.grouping {
            Some(Grouping::Field(ref by)) => corpus.clone().field(Some(field.to_owned())).with_fields(vec![by.clone()]),
            _ if self.detail == Detail::Counts => corpus.read_once(),
            _ => corpus.clone(),
        };
        let templates =
            Vec::from_iter(tokenizers.iter().map(|of| of.encode(self.options.input("")).unwrap_or_default()));
        let mut framing = vec![Figures::default(); tokenizers.len()];
        zip(&mut framing, &templates).for_each(|(figures, ids)| figures.tokens = ids.len());
        let new_document = || Counts { figures: framing[..].into(), ..Counts::default() };

        let stats = vec![TokenizerStats::default(); tokenizers.len()];
        let grouping = self.grouping.clone();
        let mut survey = Survey { tokenizers: stats, grouping, ..Survey::default() };
        let mut groups = GroupIndex::default();
        let mut document = new_document();
        let mut sample = Sample { words: vec![WordCosts::default(); tokenizers.len()], ..Sample::default() };
        let exchanges = Vec::from_iter(tokenizers.iter().map(|_| corpus.is_parallel().then(Exchange::default)));
        let for_chats = OnceLock::new();
        let new_counter = || Counter::new(self, field, &exchanges, &for_chats);
        let mut counters = corpus.scan_units(
            is_done,
            tokenizers,
            new_counter,
            Counter::look_ahead,
            Counter::count,
            |event| match event {
                Event::Chunk(chunk) => {
                    let Some(more) = document.add(chunk) else { return };
                    zip(&mut sample.words, more.words).for_each(|(costs, more)| costs.absorb(more));
                    sample.stretches.absorb(more.stretches);
                    sample.bytes += more.bytes;
                }
                Event::Finished(place) => {
                    let mut document = std::mem::replace(&mut document, new_document());
                    document.scripts.iter_mut().take(1).for_each(|(_, figures)| add_each(figures, &framing));
                    survey.add(&mut groups, place, document, &framing);
                }
                Event::Failed(place, error) => {
                    document = new_document();
                    survey.failures += 1;
                    notify(Notice::Failed(place, error), &survey);
                }
                Event::Notice(notice) => {
                    if let Notice::Remark(remark) = &notice {
                        survey.account.add(remark.clone());
                    }
                    notify(notice, &survey);
                }
            },
        );

        let unused = counters.iter_mut().flat_map(|counter| counter.unused_fields.take_remarks());
        // A template does not use the field that conversations are grouped by.
        let is_grouping = |key: &String| self.grouping == Some(Grouping::Field(key.clone()));
        survey.account.extend(unused.filter(|remark| !remark.key.as_ref().is_some_and(is_grouping)));
        survey.has_chats = for_chats.get().is_some();
        for (index, (stats, costs)) in
            zip(&mut survey.tokenizers, sample.words).enumerate().filter(|_| self.detail == Detail::Full)
        {
            let vocab = tokenizers[index].vocab();
            let mut uses = vec![0; vocab.id_limit() as usize];
            for counter in &counters {
                zip(&mut uses, &counter.usage[index].uses).for_each(|(sum, more)| *sum += more);
            }
            stats.vocabulary_used = uses.iter().filter(|&&count| count > 0).count();
            for &id in &templates[index] {
                if let Some(count) = uses.get_mut(id as usize) {
                    *count += survey.documents;
                }
            }
            stats.renyi_efficiency = renyi_efficiency(uses.iter().copied(), tokenizers[index].model().usable_len());
            stats.approximate_costliest_words = costs.costliest(COSTLY_WORDS);
        }
        survey.costliest = sample.stretches.costliest(COSTLY_STRETCHES);
        survey.sampled_bytes = sample.bytes;
        if survey.files.len() > MAX_LISTED_FILES {
            survey.files.clear();
        }
        survey.conclude(tokenizers, self.context);
        survey
    }
}

impl Survey {
    /// Works out what follows from the counts.
    fn conclude(&mut self, tokenizers: &[Tokenizer], context: Option<usize>) {
        for (index, (stats, tokenizer)) in zip(&mut self.tokenizers, tokenizers).enumerate() {
            let about = tokenizer.about();
            let figures = stats.figures;
            let limit = context.or(about.max_length);
            *stats = TokenizerStats {
                name: about.name.clone(),
                tokens: figures.tokens,
                documents: self.documents,
                bytes: self.bytes,
                bytes_per_token: ratio(self.bytes, figures.tokens),
                tokens_per_word: ratio(figures.tokens, self.words),
                unknown: figures.unknown,
                fallback: figures.fallback,
                vocabulary_size: tokenizer.model().usable_len(),
                context: limit,
                context_source: about.max_length_source.as_ref().filter(|_| context.is_none()).map(ToString::to_string),
                over_context: limit.map(|limit| stats.lengths.over(limit)),
                lost_bytes: figures.lost,
                lost_share: figures.lost_share(),
                parts: figures.parts(),
                gini: gini(&self.groups, index),
                ..std::mem::take(stats)
            };
        }
        self.passed_over = self.account.skipped_files().map(str::to_owned).collect();
        if tokenizers.len() > 1 {
            let names = short_names(Vec::from_iter(self.tokenizers.iter().map(|stats| stats.name.as_str())));
            let figures = || self.tokenizers.iter().map(|stats| Some(stats.figures));
            self.best = ranking(figures()).first().copied();
            self.verdict = verdict(&Vec::from_iter(zip(names, figures())));
        }
    }

    /// The figures of `document` have one `framing` in them, however many documents it stands for.
    fn add(&mut self, groups: &mut GroupIndex, place: Place, mut document: Counts, framing: &[Figures]) {
        let count = document.lengths.first().map_or(1, Vec::len);
        self.documents += count;
        self.bytes += document.bytes;
        self.words += document.words;
        for (index, (stats, figures)) in zip(&mut self.tokenizers, &mut document.figures).enumerate() {
            figures.tokens += (count - 1) * framing[index].tokens;
            stats.figures += &*figures;
            match document.lengths.get(index) {
                Some(lengths) => lengths.iter().for_each(|length| stats.lengths.add(length + framing[index].tokens)),
                None => stats.lengths.add(figures.tokens),
            }
        }
        match &self.grouping {
            Some(Grouping::Script) => {
                document
                    .scripts
                    .iter()
                    .for_each(|(script, figures)| groups.add(&mut self.groups, script.full_name(), &place, figures));
            }
            Some(grouping) => {
                groups.add(&mut self.groups, &grouping.name_of(&place, document.group), &place, &document.figures)
            }
            None => {}
        }
        let is_new_file = self.files.last().is_none_or(|file| !Arc::ptr_eq(&file.path, &place.path));
        if is_new_file && self.files.len() <= MAX_LISTED_FILES {
            let tokens = vec![0; self.tokenizers.len()];
            self.files.push(FileStats { path: place.path, bytes: 0, tokens });
        }
        if let Some(file) = self.files.last_mut() {
            file.bytes += document.bytes;
            zip(&mut file.tokens, &document.figures).for_each(|(sum, figures)| *sum += figures.tokens);
        }
    }
}
