//! Answers about a tokenizer and a text, as plain data and plain sentences.

mod aligned;
mod audit;
mod boundary;
mod facet;
mod finding;
mod ids;
mod lineage;
mod marks;
mod narrate;
mod near_miss;
mod report;
mod seam;
mod search;
mod split_rule;
#[cfg(test)]
mod tests;
mod unchecked;
mod unused;

pub use aligned::{Group, align_ids};
pub use audit::{Audit, Gap};
pub use boundary::{Boundary, Cause, boundaries, boundaries_from};
pub use facet::Facet;
pub(crate) use facet::scripts_of;
pub use finding::{Example, Finding, FindingKind, Severity};
pub use ids::{IdCheck, IdCheckError, Suspect, check_ids};
pub use lineage::{Lineage, MergeColumn, MergeRule};
pub use marks::{Change, Fragment, MarkedPart, mark_stage};
pub use narrate::{caveats, narrate};
#[doc(hidden)]
pub use narrate::{code_points, hex};
pub use near_miss::{Miss, NearMiss, near_misses, why_apart};
pub use report::Overview;
pub use seam::{Seam, Tail, seam, unstable_tail};
pub use search::{Order, Query, QueryError};
pub use split_rule::SplitRules;
pub(crate) use unchecked::Checks;
pub use unchecked::Unchecked;
pub use unused::{Reason, Verdict, why_not};
