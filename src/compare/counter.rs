//! What one thread of a survey makes of each chunk or record.

use super::{
    Figures, Grouping, differences,
    figures::{Traits, add_each, count_words},
    layout::with_spaces,
    scripts::ScriptRuns,
    stretches::Stretches,
    words::WordCosts,
};
use crate::{
    Options, Tokenizer,
    chat::{ChatError, Conversation, Renderer, Rendering, python_list},
    corpus::{DocumentError, Fields, Unit, UnusedFields, parse_record, take_text},
    model::EncodeError,
    pipeline::{Chunk, Encoder, Exchange, JoinedTexts},
    text::{floor_char, without_nan},
    vocab::TokenId,
};
use smallvec::SmallVec;
use std::{collections::VecDeque, iter::zip, sync::OnceLock};
use unicode_script::Script;

/// Words and differences are costed in all of the first this many bytes, and in a sample of what follows.
const FULLY_SAMPLED_LEN: u64 = 1 << 20;
const SAMPLE_ONE_IN: usize = 64;
const LONG_TEXT_LEN: usize = 1 << 16;
/// Enough conversations to share the cost of a call to another process, and few enough to hold what it makes of them.
const RENDERED_AT_ONCE: usize = 16;
/// The fields in which a string may be a conversation's JSON.
const CHAT_FIELDS: [&str; 2] = ["messages", "conversations"];

/// The counts of a chunk or a document. Lists of figures are by tokenizer.
#[derive(Default)]
pub(super) struct Counts {
    pub bytes: usize,
    pub words: usize,
    pub figures: SmallVec<[Figures; 1]>,
    /// If it stands for several documents: by tokenizer, the tokens of each, without the template.
    pub lengths: Vec<Vec<usize>>,
    /// The group that a record's field puts it in.
    pub group: Option<String>,
    pub scripts: Vec<(Script, Vec<Figures>)>,
    pub sample: Option<Box<Sample>>,
}

/// What is worked out from the spans of part of the text.
#[derive(Default)]
pub(super) struct Sample {
    pub bytes: usize,
    /// By tokenizer.
    pub words: Vec<WordCosts>,
    pub stretches: Stretches,
}

impl Counts {
    /// Adds a chunk of this document, and hands back its sample.
    pub fn add(&mut self, chunk: Counts) -> Option<Box<Sample>> {
        self.bytes += chunk.bytes;
        self.words += chunk.words;
        self.group = chunk.group;
        self.lengths = chunk.lengths;
        add_each(&mut self.figures, &chunk.figures);
        for (script, figures) in chunk.scripts {
            match self.scripts.iter_mut().find(|(known, _)| *known == script) {
                Some((_, sums)) => add_each(sums, &figures),
                None => self.scripts.push((script, figures)),
            }
        }
        chunk.sample
    }

    fn add_scripts(&mut self, tokenizer: usize, of: usize, shares: Vec<(Script, Figures)>) {
        for (script, figures) in shares {
            let place = self.scripts.iter().position(|(known, _)| *known == script).unwrap_or_else(|| {
                self.scripts.push((script, vec![Figures::default(); of]));
                self.scripts.len() - 1
            });
            self.scripts[place].1[tokenizer] = figures;
        }
    }
}

/// What is known of one tokenizer's ids.
pub(super) struct Usage {
    pub uses: Vec<usize>,
    traits: Vec<Option<Traits>>,
}

impl Usage {
    fn traits_of(&mut self, tokenizer: &Tokenizer, id: TokenId) -> Traits {
        *self.traits[id as usize].get_or_insert_with(|| Traits::of(tokenizer.vocab().token(id)))
    }

    /// Counts the uses of `ids`, and gives the figures and the lost characters of their text.
    fn measure(&mut self, tokenizer: &Tokenizer, text: &str, ids: &[TokenId]) -> (Figures, Vec<(char, usize)>) {
        Figures::measure(tokenizer, text, ids, |id| {
            self.uses[id as usize] += 1;
            self.traits_of(tokenizer, id)
        })
    }
}

pub(super) struct Counter<'s> {
    corpus_counter: &'s CorpusCounter<'s>,
    /// The field of a record that holds its text or its messages.
    field: &'s str,
    encoders: Vec<Encoder<'s>>,
    /// Made when the first conversation comes.
    for_chats: &'s OnceLock<Vec<Tokenizer>>,
    chat_encoders: Vec<Encoder<'s>>,
    /// What came of the conversations whose records are next.
    counted_chats: VecDeque<Result<Counts, DocumentError>>,
    texts: JoinedTexts,
    pub usage: Vec<Usage>,
    /// The fields that it has met and not counted.
    pub unused_fields: UnusedFields,
    ids: Vec<TokenId>,
    /// For each tokenizer, the ids of `texts`.
    batch_ids: Vec<Vec<TokenId>>,
}

impl<'s> Counter<'s> {
    pub fn new(
        corpus_counter: &'s CorpusCounter<'s>,
        field: &'s str,
        exchanges: &[Option<Exchange>],
        for_chats: &'s OnceLock<Vec<Tokenizer>>,
    ) -> Self {
        let usage = |tokenizer: &Tokenizer| {
            let len = if corpus_counter.detail == Detail::Full { tokenizer.vocab().id_limit() as usize } else { 0 };
            Usage { uses: vec![0; len], traits: vec![None; len] }
        };
        let encoders =
            zip(corpus_counter.tokenizers, exchanges).map(|(of, exchange)| of.encoder().sharing(exchange.as_ref()));
        let encoders = encoders.collect();
        let usage = corpus_counter.tokenizers.iter().map(usage).collect();
        Counter {
            corpus_counter,
            field,
            encoders,
            for_chats,
            chat_encoders: Vec::new(),
            counted_chats: VecDeque::new(),
            texts: JoinedTexts::default(),
            usage,
            unused_fields: UnusedFields::default(),
            ids: Vec::new(),
            batch_ids: Vec::new(),
        }
    }

    /// Counts some records at once, if they are plain texts. Once the corpus has turned out to hold
    /// conversations, those are rendered together, and each record gets its counts in its turn.
    pub fn look_ahead(&mut self, records: &[&str], offset: u64) -> Option<Counts> {
        if !self.chat_encoders.is_empty() {
            for few in records.chunks(RENDERED_AT_ONCE) {
                let conversation = |json: &&str| self.conversation(&parse_record(&without_nan(json)).ok()?);
                self.count_chats(&Vec::from_iter(few.iter().filter_map(conversation)));
            }
            return None;
        }
        let CorpusCounter { options, detail, ref grouping, .. } = *self.corpus_counter;
        let is_full = detail == Detail::Full;
        let mut offsets = records
            .iter()
            .scan(offset, |offset, json| Some(std::mem::replace(offset, *offset + json.len() as u64 + 1)));
        let may_be_sampled =
            is_full && (offsets.any(is_sampled) || records.iter().any(|json| json.len() > LONG_TEXT_LEN));
        if grouping.is_some() || may_be_sampled || CHAT_FIELDS.contains(&self.field) {
            return None;
        }
        self.texts.clear();
        for json in records {
            if is_full {
                let fields: Fields<'_> = parse_record(json).ok()?;
                self.texts.push(&fields.borrowed_text(self.field).ok()?);
                self.unused_fields.add(fields.unused().map(|(name, _)| name));
            } else {
                take_text(json, self.field, |text| self.texts.push(text)).then_some(())?;
            }
        }
        // Nothing is added to the usage until every tokenizer has managed every text.
        self.batch_ids.resize_with(self.encoders.len(), Vec::new);
        let encode = |(encoder, ids): (&mut Encoder<'_>, _)| {
            Encoder::encode_each(encoder, &self.texts, options, ids).ok().map(Vec::from_iter)
        };
        let encoded: Vec<_> = zip(&mut self.encoders, &mut self.batch_ids).map(encode).collect::<Option<_>>()?;

        let bytes = self.texts.iter().map(str::len).sum();
        let words = if is_full { self.texts.iter().map(|text| count_words(text, false)).sum() } else { 0 };
        let mut counts = Counts { bytes, words, ..Counts::default() };
        for ((each, usage), tokenizer) in zip(&encoded, &mut self.usage).zip(self.corpus_counter.tokenizers) {
            let lengths = Vec::from_iter(each.iter().map(|ids| ids.len()));
            let mut figures =
                if is_full { Figures::default() } else { Figures::of_counts(bytes, lengths.iter().sum()) };
            for (text, ids) in zip(self.texts.iter(), each).filter(|_| is_full) {
                figures += &usage.measure(tokenizer, text, ids).0;
            }
            figures.words = words;
            counts.figures.push(figures);
            counts.lengths.push(lengths);
        }
        Some(counts)
    }

    fn conversation(&self, fields: &Fields<'_>) -> Option<Result<Conversation, ChatError>> {
        Conversation::is_in(fields, self.field).then(|| Conversation::of_record(fields, &[self.field]))?
    }

    fn count_chats(&mut self, conversations: &[Result<Conversation, ChatError>]) {
        let tokenizers =
            self.for_chats.get_or_init(|| self.corpus_counter.tokenizers.iter().map(Tokenizer::for_chats).collect());
        self.chat_encoders.extend(tokenizers[self.chat_encoders.len()..].iter().map(Tokenizer::encoder));
        let sound = Vec::from_iter(conversations.iter().flatten());
        let mut texts = Vec::from_iter(
            tokenizers.iter().map(|of| Conversation::texts(&sound, of, self.corpus_counter.renderer).into_iter()),
        );
        let mut next_of_each = || {
            let each = zip(&mut texts, tokenizers).filter_map(|(texts, of)| {
                let name = &of.about().name;
                Some(texts.next()?.map_err(|cause| match cause {
                    ChatError::NoTemplate | ChatError::NoDefaultTemplate(_) => {
                        DocumentError::NeedsTemplate { tokenizer: name.clone(), cause: cause.into() }
                    }
                    _ if tokenizers.len() > 1 => DocumentError::Record(format!("{name}: {cause}")),
                    _ => DocumentError::Record(cause.to_string()),
                }))
            });
            // Each tokenizer moves on, whichever fails.
            Vec::from_iter(each).into_iter().collect::<Result<Vec<_>, _>>()
        };
        for conversation in conversations {
            let parsed = conversation.as_ref().map_err(|error| DocumentError::Record(error.to_string()));
            let counts = parsed.and_then(|_| next_of_each()).and_then(|renderings| {
                self.unused_fields.add(renderings.iter().flat_map(|rendering| &rendering.unused).map(String::as_str));
                let chunks =
                    Vec::from_iter(renderings.iter().map(|Rendering { text, .. }| Chunk::new(text, 0..text.len())));
                Ok(self.count_texts(&chunks, true, 0)?)
            });
            self.counted_chats.push_back(counts);
        }
    }

    pub fn count(&mut self, unit: Unit<'_>, offset: u64) -> Result<Counts, DocumentError> {
        let fields = match unit {
            Unit::Chunk(chunk) => return Ok(self.count_texts(&[chunk], false, offset)?),
            Unit::Record(fields) => fields,
        };
        let group = self.corpus_counter.grouping.as_ref().and_then(|grouping| grouping.name_in(&fields));
        if self.counted_chats.is_empty()
            && let Some(conversation) = self.conversation(&fields)
        {
            self.count_chats(&[conversation]);
        }
        if Conversation::is_in(&fields, self.field)
            && let Some(counts) = self.counted_chats.pop_front()
        {
            return Ok(Counts { group, ..counts? });
        }
        let text = fields.borrowed_text(self.field)?;
        self.unused_fields.add(fields.unused().map(|(name, _)| name));
        if CHAT_FIELDS.contains(&self.field) && text.starts_with("[{'") {
            return Err(DocumentError::Record(python_list(self.field)));
        }
        Ok(Counts { group, ..self.count_texts(&[Chunk::new(&text, 0..text.len())], false, offset)? })
    }

    /// A plain text is one chunk for all tokenizers, and a conversation has one for each.
    fn count_texts(&mut self, chunks: &[Chunk<'_>], is_chat: bool, offset: u64) -> Result<Counts, EncodeError> {
        let CorpusCounter { options, detail, ref grouping, tokenizers, .. } = *self.corpus_counter;
        let words_of = |chunk: Chunk<'_>| {
            if detail == Detail::Full { count_words(chunk.text(), chunk.continues_text()) } else { 0 }
        };
        let Some(&first) = chunks.first() else { return Ok(Counts::default()) };
        let mut counts = Counts { bytes: first.text().len(), words: words_of(first), ..Counts::default() };
        let mut sample = Sample::default();
        let mut cuts = Vec::new();
        let encoders = if is_chat { &mut self.chat_encoders } else { &mut self.encoders };
        for (index, (encoder, usage)) in zip(encoders, &mut self.usage).enumerate() {
            let chunk = if is_chat { chunks[index] } else { first };
            let tokenizer = encoder.tokenizer;
            self.ids.clear();
            encoder.encode_chunk(chunk, options, &mut self.ids)?;
            if detail == Detail::Counts {
                counts.figures.push(Figures::of_counts(chunk.text().len(), self.ids.len()));
                continue;
            }
            let (mut figures, lost) = usage.measure(tokenizer, chunk.text(), &self.ids);
            figures.words = if is_chat { words_of(chunk) } else { counts.words };
            counts.figures.push(figures);
            if *grouping == Some(Grouping::Script) {
                let text = chunk.text();
                let encoding = encoder.encode_chunk_with_spans(chunk, options)?;
                let traits_of = |id| usage.traits_of(tokenizer, id);
                let shares = ScriptRuns::of(text).share((text, chunk.continues_text()), &encoding, &lost, traits_of);
                counts.add_scripts(index, tokenizers.len(), shares);
            }
            if let Some(text) = sample_of(chunk.text(), offset).filter(|_| !is_chat) {
                let encoding = encoder.encode_with_spans(options.add_special(false).input(text))?;
                sample.words.resize_with(index, WordCosts::default);
                sample.words.push(WordCosts::of(text, &encoding));
                cuts.push(Vec::from_iter(with_spaces(text, 0, encoding.spans)));
            }
        }
        if let Some(text) = sample_of(first.text(), offset).filter(|_| cuts.len() > 1) {
            sample.bytes = text.len();
            sample.stretches = Stretches::of(text, &cuts, &differences(text, &cuts));
        }
        Ok(Counts { sample: (!cuts.is_empty()).then(|| Box::new(sample)), ..counts })
    }
}

/// The start of a long chunk, or one short document in many.
fn sample_of(text: &str, offset: u64) -> Option<&str> {
    let whole_words = |len| text[..floor_char(text, len)].trim_end_matches(|c: char| !c.is_whitespace());
    match text.len() {
        len if offset < FULLY_SAMPLED_LEN && len as u64 <= FULLY_SAMPLED_LEN => Some(text),
        len if len > LONG_TEXT_LEN => Some(whole_words(len / SAMPLE_ONE_IN)),
        _ => is_sampled(offset).then_some(text),
    }
}

/// Whether a short document at this offset is in the sample.
fn is_sampled(offset: u64) -> bool {
    offset < FULLY_SAMPLED_LEN || (offset >> 14).is_multiple_of(SAMPLE_ONE_IN as u64)
}

/// How much a survey finds out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Bytes, tokens and document lengths, which is the fastest.
    Counts,
    /// Also words, lost text, vocabulary use and the costliest words and differences.
    Full,
}

/// Counts the tokens of a corpus under each of several tokenizers.
///
/// A field that holds messages is rendered by each tokenizer's chat template. Bytes and words are
/// then those of the first one's text.
#[derive(Clone)]
pub struct CorpusCounter<'a> {
    pub(super) tokenizers: &'a [Tokenizer],
    pub(super) options: Options,
    pub(super) detail: Detail,
    pub(super) renderer: &'a dyn Renderer,
    pub(super) grouping: Option<Grouping>,
    pub(super) context: Option<usize>,
}
