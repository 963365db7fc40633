//! A row as the trainer has prepared it.

use super::Shape;
use super::{Checker, Row, encode::Depth, ids::IGNORED_LABEL};
use crate::{
    corpus::{Corpus, Notice, Place},
    text::Sentence,
};
use serde::{Serialize, Serializer, ser::SerializeMap};
use std::iter::zip;

/// The lists of ids that a trainer makes of a row, each with its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prepared {
    pub lists: Vec<(&'static str, Vec<i64>)>,
    /// KTO's `label`.
    pub label: Option<bool>,
}

impl Serialize for Prepared {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.lists.iter().try_for_each(|(name, ids)| map.serialize_entry(name, ids))?;
        self.label.iter().try_for_each(|label| map.serialize_entry("label", label))?;
        map.end()
    }
}

/// What became of a row.
#[derive(Clone, Debug)]
pub enum Exported<T> {
    Row {
        row: T,
        is_cut: bool,
        is_untrained: bool,
    },
    /// The trainer leaves it out, because it has nothing to train.
    Dropped,
    Unreadable(Place, Sentence),
}

impl Row {
    fn prepared(mut self, limit: Option<usize>) -> Prepared {
        let end = |side: &Row| side.cut(limit).unwrap_or(side.ids.len());
        let own_end = end(&self);
        self.ids.truncate(own_end);
        let lists = if let Some(rejected) = &self.rejected {
            let prompt_len = self.prompt_len.unwrap_or(0).min(own_end);
            let rejected = rejected.ids[prompt_len..end(rejected)].to_vec();
            let chosen = self.ids.split_off(prompt_len);
            vec![("prompt_ids", self.ids), ("chosen_ids", chosen), ("rejected_ids", rejected)]
        } else {
            let by_mask = || {
                zip(&self.ids, &self.trained)
                    .map(|(&id, &is_trained)| if is_trained { id } else { IGNORED_LABEL })
                    .collect()
            };
            let mut labels = self.labels.unwrap_or_else(by_mask);
            labels.truncate(own_end);
            vec![("input_ids", self.ids), ("labels", labels)]
        };
        Prepared { lists, label: self.is_good }
    }
}

#[doc(hidden)]
impl Checker<'_> {
    /// Prepares every row on several threads, until `is_done` holds. `report` gets what `keep` makes of each, in order.
    pub fn export<T: Send>(
        &self,
        corpus: &Corpus,
        is_done: &dyn Fn() -> bool,
        keep: impl Fn(Prepared) -> T + Sync,
        report: impl FnMut(Vec<Exported<T>>, Vec<Notice>),
    ) {
        let limit = self.rules.cut(self.given_context);
        let export = |mut row: Row| match row.shape {
            None => Exported::Unreadable(row.place, row.faults.swap_remove(0).problem),
            Some(_) if self.rules.defaults().drops_untrained && row.is_untrained_within(limit) => Exported::Dropped,
            Some(_) => {
                let is_cut = row.sequences().any(|side| side.cut(limit).is_some());
                let is_untrained = row.shape != Some(Shape::PromptOnly) && row.is_untrained_within(limit);
                Exported::Row { row: keep(row.prepared(limit)), is_cut, is_untrained }
            }
        };
        self.scan_to(Depth::Ids, corpus, is_done, export, report);
    }
}
