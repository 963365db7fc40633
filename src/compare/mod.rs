//! What texts cost under several tokenizers, and where two tokenizers disagree.

pub use parting::{Parting, explain_agreement, partings};
mod align;
mod cost;
mod counter;
mod diff;
mod figures;
mod gallery;
mod groups;
#[doc(hidden)]
pub mod layout;
mod lengths;
mod loss;
mod overlap;
mod parting;
mod scripts;
mod stats;
mod stretches;
#[cfg(test)]
mod tests;
mod verdict;
mod words;

pub use align::{Cell, Column, align, differences};
pub use cost::Cost;
pub use counter::{CorpusCounter, Detail};
pub(crate) use diff::first_disagreement;
pub use diff::{Diff, DiffSummary, Disagreement, Mismatch, PortDiff, diff, diff_models, diff_port};
#[doc(hidden)]
pub use figures::ratio;
pub use figures::{Figures, Parts};
pub use gallery::{Sample, gallery};
pub use groups::{DocumentCost, Group, Grouping, gini};
pub use lengths::Lengths;
pub use overlap::{Membership, Overlap, TokenSet};
pub use stats::{FileStats, Survey, TokenizerStats, survey};
pub use stretches::{Stretch, costliest, spread, tokens_within};
pub use verdict::{ranking, verdict};
pub use words::CostlyWord;
