//! Reads a corpus into batches of work.

use super::{
    Corpus, DocumentError, Entry, Event, MAX_UNCUT_LEN, Notice, Opener, Place, Record, Unit, document::notices_of,
};
use crate::{
    Tokenizer,
    pipeline::Chunk,
    text::{TextReader, floor_char},
};
use std::{fs::Metadata, io::Read};

/// Large enough that handing a batch to a thread costs nothing, and small enough to stay in cache.
const BATCH_LEN: usize = 256 << 10;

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
    Record(Record),
    Failure(Place, DocumentError),
    Notice(Notice),
}

/// An event, and whether its document ends with it.
pub(super) struct Outcome<R>(Event<R>, bool);

impl<R> Outcome<R> {
    /// Reports the event, unless an earlier chunk of its document has failed.
    pub fn report(self, is_failing: &mut bool, report: &mut impl FnMut(Event<R>)) {
        let Outcome(event, ends_document) = self;
        let is_failure = matches!(event, Event::Failed(..));
        if !*is_failing || matches!(event, Event::Notice(_)) {
            report(event);
        }
        *is_failing = (*is_failing || is_failure) && !ends_document;
    }
}

impl Item {
    fn len(&self) -> usize {
        match &self.content {
            Content::Text { text, start, .. } => text.len() - start,
            Content::Record(record) => record.json().len() + 1,
            Content::Failure(..) | Content::Notice(_) => 0,
        }
    }

    pub fn record(&self) -> Option<&Record> {
        if let Content::Record(record) = &self.content { Some(record) } else { None }
    }

    pub fn run<R>(self, out: &mut Vec<Outcome<R>>, work: impl FnOnce(Unit<'_>, u64) -> Result<R, DocumentError>) {
        let (result, place, is_last) = match self.content {
            Content::Notice(notice) => return out.push(Outcome(Event::Notice(notice), false)),
            Content::Text { place, text, start, is_last } => {
                (work(Unit::Chunk(Chunk::new(&text, start..text.len())), self.offset), place, is_last)
            }
            Content::Record(record) => (
                record.fields().and_then(|fields| work(Unit::Record(fields), self.offset)),
                record.place().clone(),
                true,
            ),
            Content::Failure(place, error) => (Err(error), place, true),
        };
        match result {
            Ok(result) => {
                out.push(Outcome(Event::Chunk(result), false));
                out.extend(is_last.then_some(Outcome(Event::Finished(place), true)));
            }
            Err(error) => out.push(Outcome(Event::Failed(place, error), is_last)),
        }
    }
}

pub(super) struct Batcher<'a> {
    corpus: &'a Corpus,
    tokenizers: &'a [Tokenizer],
    send: &'a mut dyn FnMut(Vec<Item>),
    is_done: &'a dyn Fn() -> bool,
    opener: Opener,
    batch: Vec<Item>,
    batch_len: usize,
    offset: u64,
}

impl<'a> Batcher<'a> {
    pub fn new(
        corpus: &'a Corpus,
        tokenizers: &'a [Tokenizer],
        send: &'a mut dyn FnMut(Vec<Item>),
        is_done: &'a dyn Fn() -> bool,
    ) -> Self {
        let opener = corpus.opener(&[]);
        Batcher { corpus, tokenizers, send, is_done, opener, batch: Vec::new(), batch_len: 0, offset: 0 }
    }

    pub fn read_all(mut self) {
        let is_done = self.is_done;
        if self.corpus.field.is_some() {
            for entry in self.corpus.records_by(self.opener.clone()).take_while(|_| !is_done()) {
                self.push(match entry {
                    Entry::Record(record) => Content::Record(record),
                    Entry::Failed(place, error) => Content::Failure(place, error),
                    Entry::PassedOver(place) => Content::Notice(Notice::PassedOver(place)),
                });
            }
        } else {
            for file in self.corpus.files().take_while(|_| !is_done()) {
                let read = file.and_then(|file| self.read_file(&file.place).map_err(|error| (file.place, error)));
                read.unwrap_or_else(|(place, error)| self.push(Content::Failure(place, error)));
            }
        }
        self.send_batch();
    }

    fn push(&mut self, content: Content) {
        let item = Item { offset: self.offset, content };
        self.offset += item.len() as u64;
        self.batch_len += item.len() + size_of::<Item>();
        self.batch.push(item);
        if self.batch_len >= BATCH_LEN {
            self.send_batch();
        }
    }

    fn send_batch(&mut self) {
        let progress = Content::Notice(Notice::Progress(self.opener.meter.take()));
        self.batch.push(Item { offset: self.offset, content: progress });
        (self.send)(std::mem::take(&mut self.batch));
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
        let (mut text, mut start, mut searched) = (String::new(), 0, 0);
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
                    (text, start, searched) = (rest, cut - lead, 0);
                }
                None if text.len() > MAX_UNCUT_LEN => return Err(DocumentError::Uncuttable),
                None => {}
            }
        }
        notices_of(&reader, place).for_each(|notice| self.push(Content::Notice(notice)));
        self.push(Content::Text { place: place.clone(), text, start, is_last: true });
        Ok(())
    }
}
