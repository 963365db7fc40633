//! One row as the model sees it.

use super::{Shape, Summary};
use crate::{
    Tokenizer,
    account::Remark,
    chat::{MaskSource, Source},
    corpus::Place,
    explain::Finding,
    vocab::TokenId,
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
