//! The outcome of a search for a difference, in one form for two tokenizers and for a port.

use super::{Diff, Disagreement, Mismatch, PortDiff};
use crate::{account::Remark, explain::Suspect, text::Sentence, vocab::TokenId};
use serde::Serialize;
use std::borrow::Cow;

#[derive(Default, Serialize)]
struct Example<'a> {
    example: Option<Cow<'a, str>>,
    stage: Option<&'a str>,
    ids: Option<[Option<Vec<i64>>; 2]>,
    flags: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    conversation: Option<&'a serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    texts: Option<[Option<&'a str>; 2]>,
}

#[derive(Default, Serialize)]
pub struct DiffSummary<'a> {
    same: bool,
    proved: bool,
    #[serde(flatten)]
    first: Example<'a>,
    tried: usize,
    others: Vec<Example<'a>>,
    differences: &'a [Sentence],
    notes: &'a [Sentence],
    ignored: Vec<SidedRemark<'a>>,
    suspects: &'a [Suspect],
}

#[derive(Serialize)]
struct SidedRemark<'a> {
    /// 0 for the first tokenizer, and 1 for the second.
    tokenizer: usize,
    #[serde(flatten)]
    remark: &'a Remark,
}

fn both_ids<E>(ids: &[Result<Vec<TokenId>, E>; 2]) -> Option<[Option<Vec<i64>>; 2]> {
    Some(ids.each_ref().map(|ids| Some(ids.as_ref().ok()?.iter().copied().map(i64::from).collect())))
}

impl<'a> From<&'a Disagreement> for Example<'a> {
    fn from(found: &'a Disagreement) -> Self {
        let example = Some(found.text.as_str().into());
        let stage = Some(found.stage.name());
        Example { example, stage, ids: both_ids(&found.ids), flags: Some(found.flags()), ..Example::default() }
    }
}

impl<'a> From<&'a Mismatch> for Example<'a> {
    fn from(found: &'a Mismatch) -> Self {
        let common = Example { stage: Some(found.stage()), flags: Some(Vec::new()), ..Example::default() };
        match found {
            Mismatch::Chat { conversation, texts } => Example {
                example: Some(conversation.to_string().into()),
                conversation: Some(conversation),
                texts: Some(texts.each_ref().map(|text| text.as_deref().ok())),
                ..common
            },
            Mismatch::Setting { name, .. } => Example { example: Some((*name).into()), ..common },
            Mismatch::SpecialIds { role, ids } => {
                Example { example: Some(role.into()), ids: Some(ids.clone().map(Some)), ..common }
            }
        }
    }
}

impl Diff {
    pub fn summary(&self) -> DiffSummary<'_> {
        let mut examples =
            self.disagreements.iter().map(Example::from).chain(self.mismatches.iter().map(Example::from));
        DiffSummary {
            same: self.is_same(),
            proved: self.is_proved,
            first: examples.next().unwrap_or_default(),
            tried: self.tried,
            others: examples.collect(),
            differences: &self.differences,
            notes: &self.notes,
            suspects: &[],
            ignored: (0..2)
                .flat_map(|tokenizer| {
                    self.accounts[tokenizer].iter().map(move |remark| SidedRemark { tokenizer, remark })
                })
                .collect(),
        }
    }
}

impl PortDiff {
    pub fn summary(&self) -> DiffSummary<'_> {
        let first = self.disagreement.as_ref().map_or_else(Example::default, |(text, ids)| Example {
            example: Some(text.into()),
            ids: both_ids(ids),
            ..Example::default()
        });
        DiffSummary {
            same: self.disagreement.is_none(),
            first,
            tried: self.tried,
            suspects: &self.suspects,
            ..DiffSummary::default()
        }
    }
}
