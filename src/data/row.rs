//! One row as the model sees it.

use super::{
    Shape, Summary, Worker,
    coverage::{may_be_mask, unused_field},
    faults,
    shape::Content,
};
use crate::{
    Tokenizer,
    account::{Remark, Topic},
    chat::{Chat, Conversation, MaskSource, Source},
    corpus::{DocumentError, Place, Record},
    explain::Finding,
    model::Role,
    pipeline::Encoding,
    text::TextError,
    vocab::TokenId,
};
use std::{borrow::Cow, ops::Range};

/// A row's tokens, its loss mask, and what is wrong with it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// Its file and its row there.
    pub place: Place,
    /// `None` if it could not be read.
    pub shape: Option<Shape>,
    /// Its ids. In a row that came as ids, they need not name tokens.
    pub ids: Vec<i64>,
    /// For each id, whether it is in the loss.
    pub trained: Vec<bool>,
    /// For a conversation, the places of its tokens in runs, each with its source.
    pub runs: Vec<(Range<usize>, Source)>,
    /// The role of each of its messages.
    pub roles: Vec<String>,
    /// How the mask of a conversation was found.
    pub mask_source: Option<MaskSource>,
    /// One for each kind that it has.
    pub faults: Vec<Finding>,
    /// The fields that were ignored or respelled.
    pub remarks: Vec<Remark>,
    /// For a pair of texts, the byte of [`text`](Self::text) at which the second starts.
    pub pair_start: Option<usize>,
    /// Unless it came as ids: its text, and the bytes of each token.
    pub(super) text: Option<(String, Vec<Range<usize>>)>,
}

/// What to look for in a row.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Query {
    /// These characters, in the text that the model sees.
    Text(String),
    /// This token.
    Id(i64),
}

/// `#` and a number is an id, and anything else is text.
impl From<&str> for Query {
    fn from(query: &str) -> Self {
        query.strip_prefix('#').and_then(|id| id.parse().ok()).map_or_else(|| Query::Text(query.to_owned()), Query::Id)
    }
}

impl Row {
    fn empty(place: &Place, shape: Option<Shape>) -> Row {
        let (ids, trained, runs, roles, faults) = Default::default();
        Row {
            place: place.clone(),
            shape,
            ids,
            trained,
            runs,
            roles,
            mask_source: None,
            faults,
            remarks: Vec::new(),
            pair_start: None,
            text: None,
        }
    }

    /// Its text, with the bytes that each token covers. Ids are decoded, and one that names no token is left out.
    pub fn text(&self, tokenizer: &Tokenizer) -> (Cow<'_, str>, Cow<'_, [Range<usize>]>) {
        if let Some((text, spans)) = &self.text {
            return (text.into(), spans.into());
        }
        let mut bytes = Vec::new();
        let mut spans = Vec::new();
        for &id in &self.ids {
            let start = bytes.len();
            bytes.extend(
                TokenId::try_from(id)
                    .ok()
                    .and_then(|id| tokenizer.vocab().token(id))
                    .iter()
                    .flat_map(|token| token.text().into_owned()),
            );
            spans.push(start..bytes.len());
        }
        // A stand-in of the same length keeps the spans right where a row starts or ends inside a character.
        let text =
            bytes.utf8_chunks().flat_map(|chunk| [Cow::from(chunk.valid()), "?".repeat(chunk.invalid().len()).into()]);
        (String::from_iter(text).into(), spans.into())
    }

    /// The tokens of the first place where `query` occurs.
    pub fn find(&self, query: &Query, tokenizer: &Tokenizer) -> Option<Range<usize>> {
        match query {
            Query::Id(id) => self.ids.iter().position(|own| own == id).map(|at| at..at + 1),
            Query::Text(wanted) => {
                let (text, spans) = self.text(tokenizer);
                let start = text.find(wanted)?;
                let overlaps = |span: &Range<usize>| span.start < start + wanted.len() && start < span.end;
                Some(spans.iter().position(overlaps)?..spans.iter().rposition(overlaps)? + 1)
            }
        }
    }

    /// The source of the token at `index`, if the row is a conversation.
    pub fn source(&self, index: usize) -> Option<Source> {
        self.runs.get(self.runs.partition_point(|(run, _)| run.end <= index)).map(|&(_, source)| source)
    }

    /// The trained tokens that a model with this context does not get to.
    pub fn lost(&self, context: Option<usize>) -> usize {
        let cut = self.cut(context).unwrap_or(self.ids.len());
        self.trained[cut..].iter().filter(|&&is_trained| is_trained).count()
    }

    /// The number of tokens that fit, if not all do.
    pub fn cut(&self, context: Option<usize>) -> Option<usize> {
        context.filter(|&limit| self.ids.len() > limit && !self.shape.is_some_and(Shape::is_packed))
    }

    /// What an index keeps of it.
    pub fn summary(&self, context: Option<usize>) -> Summary {
        let count = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        Summary {
            tokens: count(self.ids.len()),
            trained: count(self.trained.iter().filter(|&&is_trained| is_trained).count()),
            lost: count(self.lost(context)),
            line: count(self.place.line.unwrap_or(0)),
            faults: self.faults.iter().map(|fault| fault.kind).collect(),
            shape: self.shape,
            mask_source: self.mask_source,
        }
    }
}

impl Worker<'_> {
    pub(super) fn examine(&mut self, place: &Place, record: Result<Record, DocumentError>) -> Row {
        let described = |error: DocumentError| match error {
            DocumentError::Text(TextError::Io(_)) => format!("{error}, so the rest of that file is in no total"),
            _ => error.to_string(),
        };
        let row = record.map_err(described).and_then(|record| {
            let fields = record.fields().map_err(described)?;
            let (shape, content) = Content::of(&fields, self.field)?;
            let id_count = if let Content::Ids(ids) = &content { Some(ids.ids.len()) } else { None };
            let mut row = self.fill(Row::empty(place, Some(shape)), shape, content)?;
            let remark_on = |(name, json)| match id_count {
                Some(len) if may_be_mask(name, json, len) => Remark::unused_key(name).affecting(&[Topic::Loss]),
                _ => unused_field(name, shape),
            };
            row.remarks.extend(fields.unused().map(remark_on).chain(record.remark()));
            row.remarks.extend((shape == Shape::ShareGpt).then(|| {
                Remark::respelled("ShareGPT's `from` and `value` are read as `role` and `content`").at_key("from")
            }));
            Ok(row)
        });
        row.unwrap_or_else(|why| Row { faults: vec![faults::unreadable(&why)], ..Row::empty(place, None) })
    }

    fn fill(&mut self, mut row: Row, shape: Shape, content: Content) -> Result<Row, String> {
        let checker = self.checker;
        let own_faults = match content {
            Content::Ids(ids) => faults::of_ids(checker, &mut row, ids),
            Content::Text { text, pair, first_trained } => {
                // A trainer or an embedding pipeline calls the tokenizer with its defaults, which add BOS, CLS and SEP.
                let input = checker.options.add_special(true).input(&text).with_pair(pair.as_deref());
                let encoding = self.encoder.encode_with_spans(input).map_err(|error| error.to_string())?;
                row.take_text(encoding, text, pair, first_trained);
                Vec::new()
            }
            Content::Chat(conversation, first_trained) => {
                let chat = self.chats.encode(&conversation).map_err(|error| error.to_string())?;
                let own_faults = faults::of_chat(checker, &chat, &conversation);
                row.remarks.extend(chat.unused.iter().map(|name| unused_field(name, shape)));
                row.take_chat(chat, &conversation, first_trained);
                own_faults
            }
        };
        row.faults = faults::of_tokens(checker, &row);
        row.faults.extend(own_faults);
        row.faults.sort_by_key(|fault| faults::index_of(fault.kind));
        Ok(row)
    }
}

impl Row {
    fn take_text(&mut self, encoding: Encoding, mut text: String, pair: Option<String>, first_trained: usize) {
        let Encoding { ids, mut spans, roles, .. } = encoding;
        // What the tokenizer puts after the text is trained, as its end is.
        let mut is_reached = first_trained == 0;
        self.trained = Vec::from_iter(spans.iter().zip(&roles).map(|(span, &role)| {
            is_reached |= role != Role::Template && span.end > first_trained;
            is_reached
        }));
        if let Some(pair) = pair {
            for (span, _) in spans.iter_mut().zip(&roles).filter(|&(_, &role)| role == Role::Pair) {
                *span = text.len() + span.start..text.len() + span.end;
            }
            self.pair_start = Some(text.len());
            text += &pair;
        }
        self.ids = ids.into_iter().map(i64::from).collect();
        self.text = Some((text, spans));
    }

    fn take_chat(&mut self, chat: Chat, conversation: &Conversation, first_trained: usize) {
        let Chat { text, encoding, runs, assistant_mask: mut trained, mask_source, .. } = chat;
        // A turn in the prompt is masked through its closing token.
        let is_prompt = |source: &Source| matches!(*source, Source::Message(index) if index < first_trained);
        if let Some((last, _)) = runs.iter().rfind(|(_, source)| is_prompt(source)) {
            let is_in_turn = trained[last.end - 1];
            let closing = trained[last.end..].iter().take_while(|&&is_trained| is_trained && is_in_turn).count();
            trained[..last.end + closing].fill(false);
        }
        self.roles = (0..conversation.messages().len()).map(|index| conversation.role(index).to_owned()).collect();
        self.ids = encoding.ids.into_iter().map(i64::from).collect();
        self.trained = trained;
        self.runs = runs;
        self.mask_source = Some(mask_source);
        self.text = Some((text, encoding.spans));
    }
}
