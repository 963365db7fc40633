//! Token counts over a corpus.

use super::{
    CostlyWord, Figures, Group, Grouping, Lengths, Stretch,
    counter::{CorpusCounter, Counter, Counts, Detail, Sample},
    figures::{add_each, renyi_efficiency},
    groups::GroupIndex,
    words::WordCosts,
};
use crate::{
    Options, Tokenizer,
    account::Account,
    chat::{InProcess, Renderer},
    corpus::{Corpus, Event, Notice, Place},
    pipeline::Exchange,
};
use std::{
    iter::zip,
    sync::{Arc, OnceLock},
};

const COSTLY_WORDS: usize = 10;
const COSTLY_STRETCHES: usize = 20;
/// With more files than this, they are not listed one by one.
const MAX_LISTED_FILES: usize = 10_000;

/// What one tokenizer makes of a corpus.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TokenizerStats {
    /// All its tokens.
    pub tokens: usize,
    /// The unknown tokens among them.
    pub unknown: usize,
    /// The byte fallback tokens among them.
    pub fallback: usize,
    /// How many different tokens occur.
    pub distinct: usize,
    /// The documents' lengths in tokens.
    pub lengths: Lengths,
    /// The words that waste the most tokens. This is approximate: it comes from a sample.
    pub costliest: Vec<CostlyWord>,
    /// Its counts, as they are compared.
    pub figures: Figures,
    /// How evenly it uses its vocabulary, from 0 to 1.
    pub renyi_efficiency: Option<f64>,
}

/// The size of one file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileStats {
    /// The file.
    pub place: Place,
    /// Its bytes of text.
    pub bytes: usize,
    /// Its tokens under each tokenizer.
    pub tokens: Vec<usize>,
}

/// The token counts and statistics of a corpus, under each of several tokenizers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    /// The documents that were counted.
    pub documents: usize,
    /// The documents that failed, and are in no total.
    pub failures: usize,
    /// The files and fields that were ignored or respelled. [`Detail::Counts`] does not look at other fields.
    pub account: Account,
    /// The bytes of text.
    pub bytes: usize,
    /// The runs of text between ASCII whitespace.
    pub words: usize,
    /// One for each tokenizer.
    pub stats: Vec<TokenizerStats>,
    /// One for each file, or none if there are more than 10,000.
    pub files: Vec<FileStats>,
    /// What the totals are broken down by.
    pub grouping: Option<Grouping>,
    /// The parts of that, in the order in which they were met.
    pub groups: Vec<Group>,
    /// The differences that cost the most, in a sample.
    pub costliest: Vec<Stretch>,
    /// The bytes of that sample.
    pub sampled_bytes: usize,
    /// Whether some documents were conversations, which each tokenizer renders with its own template.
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
        CorpusCounter { tokenizers, options, detail, renderer: &InProcess, grouping: None }
    }

    /// Sets what runs chat templates.
    pub fn renderer(self, renderer: &'a dyn Renderer) -> Self {
        CorpusCounter { renderer, ..self }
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
        let mut survey = Survey { stats, grouping, ..Survey::default() };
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
            zip(&mut survey.stats, sample.words).enumerate().filter(|_| self.detail == Detail::Full)
        {
            let vocab = tokenizers[index].vocab();
            let mut uses = vec![0; vocab.id_limit() as usize];
            for counter in &counters {
                zip(&mut uses, &counter.usage[index].uses).for_each(|(sum, more)| *sum += more);
            }
            stats.distinct = uses.iter().filter(|&&count| count > 0).count();
            for &id in &templates[index] {
                if let Some(count) = uses.get_mut(id as usize) {
                    *count += survey.documents;
                }
            }
            stats.renyi_efficiency = renyi_efficiency(uses.iter().copied(), tokenizers[index].model().usable_len());
            stats.costliest = costs.costliest(COSTLY_WORDS);
        }
        survey.costliest = sample.stretches.costliest(COSTLY_STRETCHES);
        survey.sampled_bytes = sample.bytes;
        if survey.files.len() > MAX_LISTED_FILES {
            survey.files.clear();
        }
        survey
    }
}

impl Survey {
    /// The figures of `document` have one `framing` in them, however many documents it stands for.
    fn add(&mut self, groups: &mut GroupIndex, place: Place, mut document: Counts, framing: &[Figures]) {
        let count = document.lengths.first().map_or(1, Vec::len);
        self.documents += count;
        self.bytes += document.bytes;
        self.words += document.words;
        for (index, (stats, figures)) in zip(&mut self.stats, &mut document.figures).enumerate() {
            figures.tokens += (count - 1) * framing[index].tokens;
            stats.figures += &*figures;
            Figures { tokens: stats.tokens, unknown: stats.unknown, fallback: stats.fallback, .. } = stats.figures;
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
        let is_new_file = self.files.last().is_none_or(|file| !Arc::ptr_eq(&file.place.path, &place.path));
        if is_new_file && self.files.len() <= MAX_LISTED_FILES {
            let tokens = vec![0; self.stats.len()];
            self.files.push(FileStats { place: Place::of_file(place.path), bytes: 0, tokens });
        }
        if let Some(file) = self.files.last_mut() {
            file.bytes += document.bytes;
            zip(&mut file.tokens, &document.figures).for_each(|(sum, figures)| *sum += figures.tokens);
        }
    }
}
