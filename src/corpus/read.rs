//! Reads a corpus into batches of work.

use super::{Corpus, DocumentError, Event, MAX_UNCUT_LEN, Place, is_stdin, record::opens_spread_json, text_of_record};
use crate::{
    Tokenizer,
    model::EncodeError,
    pipeline::Chunk,
    text::{Lines, TextError, TextReader, floor_char},
};
use std::{
    fs::{File, Metadata},
    io,
    io::Read,
};

/// Large enough that handing a batch to a thread costs nothing, and small enough to stay in cache.
const BATCH_LEN: usize = 256 << 10;

pub(super) struct Item {
    place: Place,
    /// The bytes of input before it.
    offset: u64,
    content: Content,
}

enum Content {
    /// Part of a file, from `start` on. What is before that is the lead of the chunk.
    Text {
        text: String,
        start: usize,
        is_last: bool,
    },
    Record(String),
    DroppedBom,
    Failure(DocumentError),
}

/// An event, and whether its document ends with it.
pub(super) struct Outcome<R>(Event<R>, bool);

impl<R> Outcome<R> {
    /// Reports the event, unless an earlier chunk of its document has failed.
    pub fn report(self, is_failing: &mut bool, report: &mut impl FnMut(Event<R>)) {
        let Outcome(event, ends_document) = self;
        let is_failure = matches!(event, Event::Failed(..));
        if !*is_failing || matches!(event, Event::Progress(_)) {
            report(event);
        }
        *is_failing = (*is_failing || is_failure) && !ends_document;
    }
}

impl Item {
    fn len(&self) -> usize {
        match &self.content {
            Content::Text { text, start, .. } => text.len() - start,
            Content::Record(line) => line.len() + 1,
            Content::DroppedBom | Content::Failure(_) => 0,
        }
    }

    pub fn run<R>(
        self,
        field: Option<&str>,
        out: &mut Vec<Outcome<R>>,
        mut work: impl FnMut(Chunk<'_>, u64) -> Result<R, EncodeError>,
    ) {
        out.push(Outcome(Event::Progress(self.len() as u64), false));
        let mut run = |text: &str, start| Ok(work(Chunk::new(text, start..text.len()), self.offset)?);
        let (result, is_last) = match self.content {
            Content::DroppedBom => return out.push(Outcome(Event::DroppedBom(self.place), false)),
            Content::Text { text, start, is_last } => (run(&text, start), is_last),
            Content::Record(line) => {
                (text_of_record(&line, field.unwrap_or("text")).and_then(|text| run(&text, 0)), true)
            }
            Content::Failure(error) => (Err(error), true),
        };
        match result {
            Ok(result) => {
                out.push(Outcome(Event::Chunk(result), false));
                out.extend(is_last.then_some(Outcome(Event::Finished(self.place), true)));
            }
            Err(error) => out.push(Outcome(Event::Failed(self.place, error), is_last)),
        }
    }
}

pub(super) struct Batcher<'a> {
    corpus: &'a Corpus,
    tokenizers: &'a [Tokenizer],
    send: &'a mut dyn FnMut(Vec<Item>),
    batch: Vec<Item>,
    batch_len: usize,
    offset: u64,
}

impl<'a> Batcher<'a> {
    pub fn new(corpus: &'a Corpus, tokenizers: &'a [Tokenizer], send: &'a mut dyn FnMut(Vec<Item>)) -> Self {
        Batcher { corpus, tokenizers, send, batch: Vec::new(), batch_len: 0, offset: 0 }
    }

    pub fn read_all(mut self) {
        for file in self.corpus.files() {
            let (path, found) = file.map_or_else(|(path, error)| (path, Err(error)), |path| (path, Ok(())));
            let place = Place { path: path.into(), line: None };
            if let Err(error) = found.map_err(|error| TextError::Io(error).into()).and_then(|()| self.read_file(&place))
            {
                self.push(place, Content::Failure(error));
            }
        }
        if !self.batch.is_empty() {
            (self.send)(self.batch);
        }
    }

    fn push(&mut self, place: Place, content: Content) {
        let item = Item { place, offset: self.offset, content };
        self.offset += item.len() as u64;
        self.batch_len += item.len() + size_of::<Item>();
        self.batch.push(item);
        if self.batch_len >= BATCH_LEN {
            (self.send)(std::mem::take(&mut self.batch));
            self.batch_len = 0;
        }
    }

    fn read_file(&mut self, place: &Place) -> Result<(), DocumentError> {
        let open = || -> Result<Box<dyn Read>, TextError> {
            Ok(if is_stdin(&place.path) { Box::new(io::stdin().lock()) } else { Box::new(File::open(&place.path)?) })
        };
        if self.corpus.field.is_some() {
            for (line, record) in Lines::new(open()?, self.corpus.options) {
                let is_last = line == 1 && record.as_deref().is_ok_and(opens_spread_json);
                let content = record.map_or_else(|error| Content::Failure(error.into()), Content::Record);
                self.push(Place { line: Some(line), ..place.clone() }, content);
                if is_last {
                    break;
                }
            }
            return Ok(());
        }
        let is_long = |metadata: Metadata| metadata.is_file() && metadata.len() > BATCH_LEN as u64 / 4;
        if self.corpus.checks_first && place.path.metadata().is_ok_and(is_long) {
            let (mut reader, mut text) = (TextReader::new(open()?, self.corpus.options), String::new());
            while reader.read_into(&mut text)? {
                text.clear();
            }
        }
        self.read_text(place, TextReader::new(open()?, self.corpus.options))
    }

    fn read_text(&mut self, place: &Place, mut reader: TextReader<impl Read>) -> Result<(), DocumentError> {
        let margin = self.tokenizers.iter().map(Tokenizer::cut_margin).max().unwrap_or(0);
        let (mut text, mut start, mut searched) = (String::new(), 0, 0);
        while reader.read_into(&mut text)? {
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
                    self.push(place.clone(), Content::Text { text, start, is_last: false });
                    (text, start, searched) = (rest, cut - lead, 0);
                }
                None if text.len() > MAX_UNCUT_LEN => return Err(DocumentError::Uncuttable),
                None => {}
            }
        }
        if reader.dropped_bom() {
            self.push(place.clone(), Content::DroppedBom);
        }
        self.push(place.clone(), Content::Text { text, start, is_last: true });
        Ok(())
    }
}
