//! Reads a corpus into batches of work.

use super::{
    Corpus, DocumentError, Entry, Notice, Opener, Place, document::remarks_on, error::MAX_UNCUT_LEN, parse_record,
    record::Fields, workers,
};
use crate::{
    Tokenizer,
    model::EncodeError,
    pipeline::Chunk,
    text::{TextReader, floor_char, without_nan},
};
use std::{fs::Metadata, io::Read, ops::Range, sync::Arc};

/// Large enough that handing a batch to a thread costs nothing, and small enough to stay in cache.
const BATCH_LEN: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Batch {
    pub items: Vec<Item>,
    /// The JSON of its records, end to end.
    pub json: String,
}

pub(super) struct Item {
    /// The bytes of input before it.
    offset: u64,
    content: Content,
}

enum Content {
    /// Part of a file, from `start` on. What is before that is the lead of the chunk.
    Text {
        place: Place,
        text: String,
        start: usize,
        is_last: bool,
    },
    Record(Place, Range<usize>),
    Failure(Place, Box<DocumentError>),
    Notice(Box<Notice>),
}

/// What came of an item. What is rare is boxed, since there may be one of these for each short record.
pub(super) enum Outcome<R> {
    Chunk { place: Place, result: Result<R, Box<DocumentError>>, is_last: bool },
    Notice(Box<Notice>),
}

impl<R> Outcome<R> {
    /// Reports its events, unless an earlier chunk of its document has failed.
    pub fn report(self, is_failing: &mut bool, report: &mut impl FnMut(Event<R>)) {
        match self {
            Outcome::Notice(notice) => report(Event::Notice(*notice)),
            Outcome::Chunk { is_last, .. } if *is_failing => *is_failing = !is_last,
            Outcome::Chunk { place, result: Err(error), is_last } => {
                *is_failing = !is_last;
                report(Event::Failed(place, *error));
            }
            Outcome::Chunk { place, result: Ok(result), is_last } => {
                report(Event::Chunk(result));
                if is_last {
                    report(Event::Finished(place));
                }
            }
        }
    }
}

impl Item {
    fn len(&self) -> usize {
        match &self.content {
            Content::Text { text, start, .. } => text.len() - start,
            Content::Record(_, range) => range.len() + 1,
            Content::Failure(..) | Content::Notice(_) => 0,
        }
    }

    /// The JSON of a record, out of that of its batch.
    pub fn record<'a>(&self, json: &'a str) -> Option<&'a str> {
        if let Content::Record(_, range) = &self.content { Some(&json[range.clone()]) } else { None }
    }

    /// The place of the first of `items`, and how many from it on are records of its file.
    pub fn leading_records(items: &[Item]) -> Option<(&Place, usize)> {
        let Content::Record(first, _) = &items.first()?.content else { return None };
        let is_beside =
            |item: &&Item| matches!(&item.content, Content::Record(place, _) if Arc::ptr_eq(&place.path, &first.path));
        Some((first, items.iter().take_while(is_beside).count()))
    }

    pub fn run<R>(self, json: &str, work: impl FnOnce(Unit<'_>, u64) -> Result<R, DocumentError>) -> Outcome<R> {
        let (result, place, is_last) = match self.content {
            Content::Notice(notice) => return Outcome::Notice(notice),
            Content::Text { place, text, start, is_last } => {
                (work(Unit::Chunk(Chunk::new(&text, start..text.len())), self.offset), place, is_last)
            }
            Content::Record(place, range) => (
                parse_record(&without_nan(&json[range])).and_then(|fields| work(Unit::Record(fields), self.offset)),
                place,
                true,
            ),
            Content::Failure(place, error) => (Err(*error), place, true),
        };
        Outcome::Chunk { place, result: result.map_err(Box::new), is_last }
    }
}

pub(super) struct Batcher<'a> {
    corpus: &'a Corpus,
    tokenizers: &'a [Tokenizer],
    send: &'a mut dyn FnMut(Batch),
    is_done: &'a dyn Fn() -> bool,
    opener: Opener,
    batch: Batch,
    batch_len: usize,
    offset: u64,
}

impl<'a> Batcher<'a> {
    pub fn new(
        corpus: &'a Corpus,
        tokenizers: &'a [Tokenizer],
        send: &'a mut dyn FnMut(Batch),
        is_done: &'a dyn Fn() -> bool,
    ) -> Self {
        let opener = corpus.opener(&[]);
        Batcher { corpus, tokenizers, send, is_done, opener, batch: Batch::default(), batch_len: 0, offset: 0 }
    }

    pub fn read_all(mut self) {
        let is_done = self.is_done;
        if self.corpus.field.is_some() {
            let mut records = self.corpus.records_by(self.opener.clone());
            while !is_done() {
                let start = self.batch.json.len();
                let content = match records.next_into(&mut self.batch.json) {
                    Some(Ok(place)) => Content::Record(place, start..self.batch.json.len()),
                    Some(Err(Entry::Failed(place, error))) => Content::Failure(place, error.into()),
                    Some(Err(Entry::Remark(remark))) => Content::Notice(Notice::Remark(remark).into()),
                    Some(Err(Entry::Record(_))) | None => break,
                };
                self.push(content);
            }
        } else {
            for file in self.corpus.files().take_while(|_| !is_done()) {
                let read = file.and_then(|file| self.read_file(&file.place).map_err(|error| (file.place, error)));
                read.unwrap_or_else(|(place, error)| self.push(Content::Failure(place, error.into())));
            }
        }
        self.send_batch();
    }

    fn push(&mut self, content: Content) {
        let item = Item { offset: self.offset, content };
        self.offset += item.len() as u64;
        self.batch_len += item.len() + size_of::<Item>();
        self.batch.items.push(item);
        if self.batch_len >= BATCH_LEN {
            self.send_batch();
        }
    }

    fn send_batch(&mut self) {
        let progress = Content::Notice(Notice::Progress(self.opener.meter.take()).into());
        self.batch.items.push(Item { offset: self.offset, content: progress });
        let items = self.batch.items.len();
        let json = self.batch.json.len().min(BATCH_LEN);
        let next = Batch { items: Vec::with_capacity(items + items / 8), json: String::with_capacity(json + json / 8) };
        (self.send)(std::mem::replace(&mut self.batch, next));
        self.batch_len = 0;
    }

    fn read_file(&mut self, place: &Place) -> Result<(), DocumentError> {
        let (is_compressed, source) = self.opener.plain(place)?;
        let is_long = |file: Metadata| file.is_file() && (is_compressed || file.len() > BATCH_LEN as u64 / 4);
        if self.corpus.checks_first && place.path.metadata().is_ok_and(is_long) {
            let mut reader = TextReader::new(Opener::default().bytes(place)?, self.corpus.options);
            let mut text = String::new();
            while reader.read_into(&mut text)? {
                text.clear();
            }
        }
        self.read_text(place, TextReader::new(source, self.corpus.options))
    }

    fn read_text(&mut self, place: &Place, mut reader: TextReader<impl Read>) -> Result<(), DocumentError> {
        let margin = self.tokenizers.iter().map(Tokenizer::cut_margin).max().unwrap_or(0);
        let mut text = String::new();
        let mut start = 0;
        let mut searched = 0;
        while reader.read_into(&mut text)? {
            if (self.is_done)() {
                return Ok(());
            }
            if text.len() < BATCH_LEN + 2 * margin {
                continue;
            }
            let unsearched = searched.max(start + margin + 1)..text.len() - margin;
            searched = unsearched.end;
            match Tokenizer::find_common_cut(self.tokenizers, &text, unsearched.rev()) {
                Some(cut) => {
                    let lead = floor_char(&text, cut - 1);
                    let mut rest = String::with_capacity(text.capacity().min(2 * BATCH_LEN));
                    rest.push_str(&text[lead..]);
                    text.truncate(cut);
                    self.push(Content::Text { place: place.clone(), text, start, is_last: false });
                    text = rest;
                    start = cut - lead;
                    searched = 0;
                }
                None if text.len() > MAX_UNCUT_LEN => return Err(DocumentError::Uncuttable),
                None => {}
            }
        }
        for remark in remarks_on(&reader, place) {
            self.push(Content::Notice(Notice::Remark(remark).into()));
        }
        self.push(Content::Text { place: place.clone(), text, start, is_last: true });
        Ok(())
    }
}

/// Enough records to share the cost of a search or a batch of merges, and few enough to do again if one is bad.
pub(super) const LOOK_AHEAD: usize = 256;

/// What a scan works on: part of a plain text, or a record.
pub(crate) enum Unit<'a> {
    Chunk(Chunk<'a>),
    Record(Fields<'a>),
}

/// What a [scan](Corpus::scan) reports, in the order of the corpus.
#[derive(Debug)]
pub(crate) enum Event<R> {
    /// The work on the next chunk of a document gave this.
    Chunk(R),
    /// A document is complete.
    Finished(Place),
    /// A document failed. Any chunks since the last `Finished` or `Failed` were part of it.
    Failed(Place, DocumentError),
    /// There is something else to tell.
    Notice(Notice),
}

impl Corpus {
    /// Runs `work` on every chunk of every document, and returns the state of each thread.
    ///
    /// A long document is cut only where none of `tokenizers` would give other ids. The chunks do
    /// not depend on the number of threads. `work` also gets the bytes of input before its chunk.
    pub(crate) fn scan<W: Send, R: Send>(
        &self,
        tokenizers: &[Tokenizer],
        new_state: impl Fn() -> W + Sync,
        work: impl Fn(&mut W, Chunk<'_>, u64) -> Result<R, EncodeError> + Sync,
        report: impl FnMut(Event<R>),
    ) -> Vec<W> {
        self.scan_until(&|| false, tokenizers, new_state, work, report)
    }

    /// The same, but reading stops soon after `is_done` holds.
    pub(crate) fn scan_until<W: Send, R: Send>(
        &self,
        is_done: &dyn Fn() -> bool,
        tokenizers: &[Tokenizer],
        new_state: impl Fn() -> W + Sync,
        work: impl Fn(&mut W, Chunk<'_>, u64) -> Result<R, EncodeError> + Sync,
        report: impl FnMut(Event<R>),
    ) -> Vec<W> {
        let on_text = |state: &mut W, unit: Unit<'_>, offset| match unit {
            Unit::Chunk(chunk) => Ok(work(state, chunk, offset)?),
            Unit::Record(fields) => {
                let text = fields.borrowed_text(self.field_name().unwrap_or("text"))?;
                Ok(work(state, Chunk::new(&text, 0..text.len()), offset)?)
            }
        };
        self.scan_units(is_done, tokenizers, new_state, |_, _, _| None, on_text, report)
    }

    /// The same for work that reads a record's fields itself.
    ///
    /// `look_ahead` gets the JSON and the offset of each few records of a file before `work` does. If it gives a result, that
    /// stands for them all, and is reported as one document.
    pub(crate) fn scan_units<W: Send, R: Send>(
        &self,
        is_done: &dyn Fn() -> bool,
        tokenizers: &[Tokenizer],
        new_state: impl Fn() -> W + Sync,
        look_ahead: impl Fn(&mut W, &[&str], u64) -> Option<R> + Sync,
        work: impl Fn(&mut W, Unit<'_>, u64) -> Result<R, DocumentError> + Sync,
        mut report: impl FnMut(Event<R>),
    ) -> Vec<W> {
        let run_batch = |state: &mut W, Batch { items, json }| {
            let mut events = Vec::new();
            let mut items = items.into_iter();
            let mut records = Vec::new();
            while items.len() > 0 {
                let few = &items.as_slice()[..items.len().min(LOOK_AHEAD)];
                let (place, count) =
                    Item::leading_records(few).map_or((None, 1), |(place, count)| (Some(place.clone()), count));
                records.clear();
                records.extend(few[..count].iter().filter_map(|item| item.record(&json)));
                let offset = few[0].offset;
                let few = items.by_ref().take(count);
                match place.and_then(|place| Some((place, look_ahead(state, &records, offset)?))) {
                    Some((place, result)) => {
                        few.for_each(drop);
                        events.push(Outcome::Chunk { place, result: Ok(result), is_last: true });
                    }
                    None => events.extend(few.map(|item| item.run(&json, |unit, offset| work(state, unit, offset)))),
                }
            }
            events
        };
        let mut is_failing = false;
        let report_batch = |events: Vec<Outcome<R>>| {
            for outcome in events {
                outcome.report(&mut is_failing, &mut report);
            }
        };
        let produce = |send: &mut dyn FnMut(Batch)| Batcher::new(self, tokenizers, send, is_done).read_all();
        workers::map_in_order(self.threads, produce, new_state, run_batch, report_batch)
    }
}
