//! Sums over the rows of a dataset.

use super::{
    Shape, Summary,
    kinds::{CHECKS, index_of},
};
use crate::{chat::MaskSource, compare::Lengths, explain::FindingKind};
use serde::{Serialize, Serializer, ser::SerializeMap};
use std::collections::BTreeMap;

/// What one row adds to the [`Totals`].
#[derive(Clone, Copy, Debug)]
pub struct Counts {
    /// The part that an index keeps.
    pub summary: Summary,
    pub(super) tokens: usize,
    pub(super) lost_tokens: usize,
    pub(super) dropped_tokens: usize,
    pub(super) trained_by_trl: usize,
    pub(super) is_chat: bool,
    pub(super) is_untrained: bool,
    pub(super) chosen_is_longer: bool,
}

/// Sums over the rows so far.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// All rows, also those that could not be read.
    pub records: usize,
    /// Their tokens, before the context cuts.
    pub tokens: usize,
    /// Those that are in the loss.
    pub trained_tokens: usize,
    /// Those of them that the context cuts off.
    #[serde(rename = "trained_tokens_lost")]
    pub lost_tokens: usize,
    /// The tokens that TRL would train with its default mask, within its length.
    pub trl_trained_tokens: usize,
    /// The tokens of reasoning and tools that never reach the text.
    pub dropped_tokens: usize,
    /// The rows that have nothing to train within the context. TRL leaves them out.
    pub untrained_rows: usize,
    /// The pairs whose chosen reply has more tokens than the rejected one.
    pub chosen_longer: usize,
    /// The rows that were rendered by a chat template.
    #[serde(skip)]
    pub chats: usize,
    /// The lengths of the rows that could be read.
    #[serde(flatten)]
    pub lengths: Lengths,
    /// The rows of each shape.
    #[serde(flatten, serialize_with = "with_commonest")]
    pub shapes: BTreeMap<Shape, usize>,
    /// The conversations whose mask was found in each way.
    #[serde(rename = "mask_sources")]
    pub masks: BTreeMap<MaskSource, usize>,
    /// The rows with any finding.
    #[serde(skip)]
    pub faulty: usize,
    #[serde(skip)]
    by_kind: [usize; CHECKS.len()],
}

#[doc(hidden)]
impl Totals {
    /// Counts one more row.
    pub fn add(&mut self, counts: &Counts) {
        let row = counts.summary;
        self.records += 1;
        self.tokens += counts.tokens;
        self.trained_tokens += row.trained as usize;
        self.lost_tokens += counts.lost_tokens;
        self.trl_trained_tokens += counts.trained_by_trl;
        self.dropped_tokens += counts.dropped_tokens;
        self.untrained_rows += usize::from(counts.is_untrained);
        self.chosen_longer += usize::from(counts.chosen_is_longer);
        self.chats += usize::from(counts.is_chat);
        if let Some(shape) = row.shape {
            self.lengths.add(row.tokens as usize);
            *self.shapes.entry(shape).or_default() += 1;
        }
        if let Some(source) = row.mask_source {
            *self.masks.entry(source).or_default() += 1;
        }
        self.faulty += usize::from(!row.faults.is_empty());
        row.faults.iter().filter_map(index_of).for_each(|place| self.by_kind[place] += 1);
    }

    /// The rows that have this kind of finding.
    pub fn count(&self, kind: FindingKind) -> usize {
        index_of(kind).map_or(0, |place| self.by_kind[place])
    }

    /// The rows whose shape is one of some kind.
    pub fn rows(&self, is_wanted: impl Fn(Shape) -> bool) -> usize {
        self.shapes.iter().filter(|&(&shape, _)| is_wanted(shape)).map(|(_, count)| count).sum()
    }

    /// The shape that most rows have.
    pub fn shape(&self) -> Option<Shape> {
        commonest(&self.shapes)
    }

    /// The conversations whose mask is not to be relied on.
    pub fn in_doubt(&self) -> usize {
        self.masks.get(&MaskSource::InDoubt).copied().unwrap_or(0)
    }
}

fn commonest(shapes: &BTreeMap<Shape, usize>) -> Option<Shape> {
    shapes.iter().rev().max_by_key(|(_, count)| **count).map(|(shape, _)| *shape)
}

fn with_commonest<S: Serializer>(shapes: &BTreeMap<Shape, usize>, serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    map.serialize_entry("shape", &commonest(shapes))?;
    map.serialize_entry("shapes", shapes)?;
    map.end()
}
