//! Token counts over a corpus.

use super::{CostlyWord, Lengths, words::WordCosts};
use crate::{
    Options, Tokenizer,
    chat::{self, Conversation, InProcess, Renderer},
    corpus::{Corpus, DocumentError, Event, Notice, Place, Unit},
    model::EncodeError,
    pipeline::{Chunk, Encoder, Exchange},
    text::floor_char,
    vocab::{TokenId, TokenKind},
};
use std::{iter::zip, sync::OnceLock};

/// Words are costed in all of the first this many bytes, and in a sample of what follows.
const FULLY_SAMPLED_LEN: u64 = 1 << 20;
const SAMPLE_ONE_IN: usize = 64;
const COSTLY_WORDS: usize = 10;
/// With more files than this, they are not listed one by one.
const MAX_LISTED_FILES: usize = 10_000;

/// How much a [`survey`] finds out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// Bytes, tokens and document lengths, which is the fastest.
    Counts,
    /// Also words, vocabulary use and the costliest words.
    Full,
}

/// What one tokenizer makes of a corpus.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tally {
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
}

/// The size of one file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileTally {
    /// The file.
    pub place: Place,
    /// Its bytes of text.
    pub bytes: usize,
    /// Its tokens under each tokenizer.
    pub tokens: Vec<usize>,
}

/// What some tokenizers make of a corpus.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    /// The documents that were counted.
    pub documents: usize,
    /// The documents that failed, and are in no total.
    pub failures: usize,
    /// The files in folders that hold no records with the field.
    pub passed_over: Vec<Place>,
    /// The bytes of text.
    pub bytes: usize,
    /// The runs of text between ASCII whitespace.
    pub words: usize,
    /// One for each tokenizer.
    pub tallies: Vec<Tally>,
    /// One for each file, or none if there are more than 10,000.
    pub files: Vec<FileTally>,
}

/// The counts of a chunk or a document.
#[derive(Default)]
struct Counts {
    bytes: usize,
    words: usize,
    /// By tokenizer: all tokens, unknown ones, and fallback ones.
    tokens: Vec<[usize; 3]>,
    costs: Vec<WordCosts>,
}

struct Worker<'t> {
    encoders: Vec<Encoder<'t>>,
    /// Made when the first conversation comes.
    chat_encoders: Vec<Encoder<'t>>,
    /// By tokenizer, then by id.
    used: Vec<Vec<bool>>,
    ids: Vec<TokenId>,
}

/// Counts the tokens of a corpus under each of `tokenizers`.
pub fn survey(
    corpus: &Corpus,
    tokenizers: &[Tokenizer],
    options: Options,
    detail: Detail,
    notify: impl FnMut(Notice),
) -> Survey {
    survey_with(corpus, tokenizers, options, detail, &InProcess, notify)
}

/// The same with a renderer for a field that holds messages. Bytes and words are then those of the first tokenizer's text.
pub fn survey_with(
    corpus: &Corpus,
    tokenizers: &[Tokenizer],
    options: Options,
    detail: Detail,
    renderer: &dyn Renderer,
    mut notify: impl FnMut(Notice),
) -> Survey {
    let template_len = |tokenizer: &Tokenizer| tokenizer.encode(options.input("")).map_or(0, |ids| ids.len());
    let empty_document: Vec<_> = tokenizers.iter().map(|tokenizer| [template_len(tokenizer), 0, 0]).collect();
    let new_document = || Counts { tokens: empty_document.clone(), ..Counts::default() };
    let mut survey = Survey { tallies: vec![Tally::default(); tokenizers.len()], ..Survey::default() };
    let (mut document, mut costs) = (new_document(), vec![WordCosts::default(); tokenizers.len()]);

    let exchanges: Vec<_> = tokenizers.iter().map(|_| corpus.is_parallel().then(Exchange::default)).collect();
    let for_chats = OnceLock::new();
    let new_worker = || Worker {
        chat_encoders: Vec::new(),
        encoders: zip(tokenizers, &exchanges).map(|(of, exchange)| of.encoder().sharing(exchange.as_ref())).collect(),
        used: tokenizers.iter().map(|tokenizer| vec![false; tokenizer.vocab().id_limit() as usize]).collect(),
        ids: Vec::new(),
    };
    let count = |worker: &mut _, unit: Unit<'_>, offset| {
        let fields = match unit {
            Unit::Chunk(chunk) => return Ok(Worker::count(worker, Texts::Plain(chunk), offset, options, detail)?),
            Unit::Record(fields) => fields,
        };
        let field = corpus.field_name().unwrap_or("text");
        let is_list = fields
            .get(field)
            .is_some_and(|json| json.starts_with('[') || ["messages", "conversations"].contains(&field));
        let Some(conversation) = is_list.then(|| Conversation::of_record(&fields, &[field])).flatten() else {
            let text = fields.text(field)?;
            return Ok(Worker::count(worker, Texts::Plain(Chunk::new(&text, 0..text.len())), offset, options, detail)?);
        };
        let tokenizers: &Vec<_> = for_chats.get_or_init(|| tokenizers.iter().map(Tokenizer::for_chats).collect());
        let render = |conversation: Conversation| -> Result<Vec<_>, _> {
            tokenizers.iter().map(|of| Ok(conversation.render(of, renderer, chat::Detail::Text)?.text)).collect()
        };
        let texts = conversation.and_then(render).map_err(|error| DocumentError::Record(error.to_string()))?;
        Ok(Worker::count(worker, Texts::Chats(tokenizers, &texts), offset, options, detail)?)
    };
    let corpus = if detail == Detail::Counts { &corpus.read_once() } else { corpus };
    let workers = corpus.scan_units(&|| false, tokenizers, new_worker, count, |event| match event {
        Event::Chunk(chunk) => {
            document.add(&chunk);
            costs.iter_mut().zip(chunk.costs).for_each(|(costs, more)| costs.absorb(more));
        }
        Event::Finished(place) => survey.add(place, &std::mem::replace(&mut document, new_document())),
        Event::Failed(place, error) => {
            (document, survey.failures) = (new_document(), survey.failures + 1);
            notify(Notice::Failed(place, error));
        }
        Event::Notice(notice) => {
            if let Notice::PassedOver(place) = &notice {
                survey.passed_over.push(place.clone());
            }
            notify(notice);
        }
    });

    for (index, (tally, costs)) in survey.tallies.iter_mut().zip(costs).enumerate() {
        let is_used = |id: &usize| workers.iter().any(|worker| worker.used[index][*id]);
        tally.distinct = (0..tokenizers[index].vocab().id_limit() as usize).filter(is_used).count();
        tally.costliest = costs.costliest(COSTLY_WORDS);
    }
    if survey.files.len() > MAX_LISTED_FILES {
        survey.files.clear();
    }
    survey
}

enum Texts<'a, 't> {
    Plain(Chunk<'a>),
    /// What each of these tokenizers renders.
    Chats(&'t [Tokenizer], &'a [String]),
}

impl<'t> Worker<'t> {
    fn count(
        &mut self,
        texts: Texts<'_, 't>,
        offset: u64,
        options: Options,
        detail: Detail,
    ) -> Result<Counts, EncodeError> {
        let chunk_of = |index: usize| match texts {
            Texts::Plain(chunk) => chunk,
            Texts::Chats(_, texts) => Chunk::new(&texts[index], 0..texts[index].len()),
        };
        let encoders = match texts {
            Texts::Plain(_) => &mut self.encoders,
            Texts::Chats(tokenizers, _) => {
                self.chat_encoders.extend(tokenizers[self.chat_encoders.len()..].iter().map(Tokenizer::encoder));
                &mut self.chat_encoders
            }
        };
        let mut counts = Counts::default();
        for (index, (encoder, used)) in encoders.iter_mut().zip(&mut self.used).enumerate() {
            let (chunk, tokenizer) = (chunk_of(index), encoder.tokenizer);
            if index == 0 {
                counts.bytes = chunk.text().len();
                counts.words =
                    if detail == Detail::Full { count_words(chunk.text(), chunk.continues_text()) } else { 0 };
            }
            self.ids.clear();
            encoder.encode_chunk(chunk, options, &mut self.ids)?;
            let mut tokens = [self.ids.len(), 0, 0];
            if detail == Detail::Full {
                for &id in &self.ids {
                    used[id as usize] = true;
                    let kind = tokenizer.vocab().kind(id);
                    tokens[1] += usize::from(kind == Some(TokenKind::Unknown));
                    tokens[2] += usize::from(kind == Some(TokenKind::ByteFallback));
                }
                let sample = sample_of(chunk.text(), offset);
                counts
                    .costs
                    .push(WordCosts::of(sample, &encoder.encode_with_spans(options.add_special(false).input(sample))?));
            }
            counts.tokens.push(tokens);
        }
        Ok(counts)
    }
}

/// The start of a long chunk, or one short document in many.
fn sample_of(text: &str, offset: u64) -> &str {
    let whole_words = |len| text[..floor_char(text, len)].trim_end_matches(|c: char| !c.is_whitespace());
    match text.len() {
        len if offset < FULLY_SAMPLED_LEN && len as u64 <= FULLY_SAMPLED_LEN => text,
        len if len > 1 << 16 => whole_words(len / SAMPLE_ONE_IN),
        _ if (offset >> 14).is_multiple_of(SAMPLE_ONE_IN as u64) => text,
        _ => "",
    }
}

/// The runs of text between ASCII whitespace. A cut is always just after part of one.
pub(super) fn count_words(text: &str, follows_cut: bool) -> usize {
    let bytes = text.as_bytes();
    let starts = bytes
        .iter()
        .zip(bytes.iter().skip(1))
        .filter(|(a, b)| a.is_ascii_whitespace() & !b.is_ascii_whitespace())
        .count();
    starts + usize::from(!follows_cut && bytes.first().is_some_and(|first| !first.is_ascii_whitespace()))
}

impl Counts {
    fn add(&mut self, chunk: &Counts) {
        self.bytes += chunk.bytes;
        self.words += chunk.words;
        self.tokens.as_flattened_mut().iter_mut().zip(chunk.tokens.as_flattened()).for_each(|(sum, more)| *sum += more);
    }
}

impl Survey {
    fn add(&mut self, place: Place, document: &Counts) {
        self.documents += 1;
        self.bytes += document.bytes;
        self.words += document.words;
        for (tally, &[tokens, unknown, fallback]) in self.tallies.iter_mut().zip(&document.tokens) {
            tally.tokens += tokens;
            tally.unknown += unknown;
            tally.fallback += fallback;
            tally.lengths.add(tokens);
        }
        let is_new_file = self.files.last().is_none_or(|file| !std::sync::Arc::ptr_eq(&file.place.path, &place.path));
        if is_new_file && self.files.len() <= MAX_LISTED_FILES {
            self.files.push(FileTally {
                place: Place::of_file(place.path),
                bytes: 0,
                tokens: vec![0; self.tallies.len()],
            });
        }
        if let Some(file) = self.files.last_mut() {
            file.bytes += document.bytes;
            file.tokens.iter_mut().zip(&document.tokens).for_each(|(sum, [tokens, ..])| *sum += tokens);
        }
    }
}
