//! What texts cost under several tokenizers, and where two tokenizers disagree.

mod align;
mod cost;
mod diff;
mod gallery;
mod lengths;
mod report;
mod tally;
mod words;

pub use align::{Cell, Column, align, differences};
pub use cost::Cost;
#[doc(hidden)]
pub use cost::ratio;
pub(crate) use diff::first_disagreement;
pub use diff::{Diff, Disagreement, Mismatch, PortDiff, diff, diff_models, diff_port};
pub use gallery::{Sample, gallery};
pub use lengths::Lengths;
pub use report::{FileReport, SurveyReport, TallyReport};
pub use tally::{Detail, FileTally, Survey, Tally, survey, survey_with};
pub use words::CostlyWord;
