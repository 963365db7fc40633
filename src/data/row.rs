//! One row as the model sees it.

use super::{Counts, Shape, Summary};
use crate::{
    Tokenizer,
    account::Remark,
    chat::{MaskSource, Source},
    corpus::Place,
    explain::Finding,
    model::ModelKind,
    vocab::{TokenId, TokenKind},
};
use std::{borrow::Cow, ops::Range};

/// A row's tokens, its loss mask, and what is wrong with it.
#[derive(Clone, Debug)]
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
    /// The number of tokens before the completion, if it has a prompt.
    pub prompt_len: Option<usize>,
    /// In a preference pair, the prompt with the rejected reply. The row itself has the chosen one.
    pub rejected: Option<Box<Row>>,
    /// KTO's label.
    pub is_good: Option<bool>,
    /// In a packed row, the first token of each document but the first.
    pub document_starts: Vec<usize>,
    /// One for each kind that it has. The tokens of a rejected side are counted on from the row's own.
    pub faults: Vec<Finding>,
    /// The fields that were ignored or respelled.
    pub remarks: Vec<Remark>,
    /// For a pair of texts, the byte of [`text`](Self::text) at which the second starts.
    pub pair_start: Option<usize>,
    /// Unless it came as ids: its text, and the bytes of each token.
    pub(super) text: Option<(String, Vec<Range<usize>>)>,
    /// If it came as ids: its labels as they were given.
    pub(super) labels: Option<Vec<i64>>,
    /// The tokens of reasoning and tools that never reach its text.
    pub(super) dropped_tokens: usize,
    pub(super) trained_by_trl: usize,
    /// Whether its template uses a field that not every trainer passes on.
    pub(super) depends_on_conversion: bool,
}

/// What to look for in a row.
#[derive(Clone, Debug, PartialEq, Eq)]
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
    pub(super) fn empty(place: &Place, shape: Option<Shape>) -> Row {
        Row {
            place: place.clone(),
            shape,
            ids: Vec::new(),
            trained: Vec::new(),
            runs: Vec::new(),
            roles: Vec::new(),
            mask_source: None,
            prompt_len: None,
            rejected: None,
            is_good: None,
            document_starts: Vec::new(),
            faults: Vec::new(),
            remarks: Vec::new(),
            pair_start: None,
            text: None,
            labels: None,
            dropped_tokens: 0,
            trained_by_trl: 0,
            depends_on_conversion: false,
        }
    }

    /// Whether it was rendered by a chat template.
    pub fn is_chat(&self) -> bool {
        !self.roles.is_empty()
    }

    /// The row, and then its rejected side if it has one.
    pub fn sequences(&self) -> impl Iterator<Item = &Row> {
        [self].into_iter().chain(self.rejected.as_deref())
    }

    /// The side that has the token at `index`, and its place there. A rejected side is counted on from the row's own.
    pub fn side_of(&self, index: usize) -> (&Row, usize) {
        self.rejected.as_deref().zip(index.checked_sub(self.ids.len())).unwrap_or((self, index))
    }

    /// In a pair, the number of tokens before the two sides differ.
    pub fn shared_len(&self) -> Option<usize> {
        Some(self.ids.iter().zip(&self.rejected.as_ref()?.ids).take_while(|(own, other)| own == other).count())
    }

    /// Whether a space stands before the token at `index` that no token spells, as between WordPiece's words.
    pub fn has_space_before(&self, index: usize, tokenizer: &Tokenizer) -> bool {
        if index == 0 || tokenizer.model().kind() != ModelKind::WordPiece {
            return false;
        }
        let kind = |at: usize| TokenId::try_from(self.ids[at]).ok().and_then(|id| tokenizer.vocab().kind(id));
        match &self.text {
            _ if [kind(index - 1), kind(index)].contains(&Some(TokenKind::Special)) => true,
            Some((_, spans)) => spans[index].start != spans[index - 1].end,
            None => kind(index) != Some(TokenKind::Continuation),
        }
    }

    /// The bytes of its ids, and those of each. An id that names no token has none.
    pub(super) fn decoded(&self, tokenizer: &Tokenizer) -> (Vec<u8>, Vec<Range<usize>>) {
        let mut bytes = Vec::new();
        let mut spans = Vec::new();
        for (index, &id) in self.ids.iter().enumerate() {
            bytes.extend(self.has_space_before(index, tokenizer).then_some(b' '));
            let start = bytes.len();
            if let Some(token) = TokenId::try_from(id).ok().and_then(|id| tokenizer.vocab().token(id)) {
                bytes.extend(&*token.text());
            }
            spans.push(start..bytes.len());
        }
        (bytes, spans)
    }

    /// Its text, with the bytes that each token covers. Ids are decoded, and one that names no token is left out.
    pub fn text(&self, tokenizer: &Tokenizer) -> (Cow<'_, str>, Cow<'_, [Range<usize>]>) {
        if let Some((text, spans)) = &self.text {
            return (text.into(), spans.into());
        }
        let (bytes, spans) = self.decoded(tokenizer);
        // A stand-in of the same length keeps the spans right where a row starts or ends inside a character.
        let text =
            bytes.utf8_chunks().flat_map(|chunk| [Cow::from(chunk.valid()), "?".repeat(chunk.invalid().len()).into()]);
        (String::from_iter(text).into(), spans.into())
    }

    /// The tokens of the first place where `query` occurs.
    pub fn find(&self, query: &Query, tokenizer: &Tokenizer) -> Option<Range<usize>> {
        let in_rejected = || self.rejected.as_ref()?.find_in_own(query, tokenizer);
        self.find_in_own(query, tokenizer)
            .or_else(|| in_rejected().map(|found| self.ids.len() + found.start..self.ids.len() + found.end))
    }

    fn find_in_own(&self, query: &Query, tokenizer: &Tokenizer) -> Option<Range<usize>> {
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

    /// Its tokens that are in the loss, on both sides of a pair.
    pub fn trained_len(&self) -> usize {
        self.sequences().flat_map(|side| &side.trained).filter(|&&is_trained| is_trained).count()
    }

    /// Whether nothing is left to train once it is cut to this length.
    pub(super) fn is_untrained_within(&self, context: Option<usize>) -> bool {
        self.shape != Some(Shape::PromptOnly)
            && self.trained_len() == self.sequences().map(|side| side.lost(context)).sum::<usize>()
    }

    /// What the totals and the index take of it.
    pub fn counts(&self, context: Option<usize>) -> Counts {
        let count = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        let summary = Summary {
            tokens: count(self.sequences().map(|side| side.ids.len()).max().unwrap_or(0)),
            trained: count(self.trained_len()),
            line: count(self.place.line.unwrap_or(0)),
            faults: self.faults.iter().map(|fault| fault.kind).collect(),
            shape: self.shape,
            mask_source: self.mask_source,
        };
        Counts {
            summary,
            tokens: self.sequences().map(|side| side.ids.len()).sum(),
            lost_tokens: self.sequences().map(|side| side.lost(context)).sum(),
            dropped_tokens: self.sequences().map(|side| side.dropped_tokens).sum(),
            trained_by_trl: self.trained_by_trl,
            is_chat: self.is_chat(),
            is_untrained: self.shape.is_some() && self.is_untrained_within(context),
            chosen_is_longer: self.rejected.as_ref().is_some_and(|rejected| self.ids.len() > rejected.ids.len()),
        }
    }
}
