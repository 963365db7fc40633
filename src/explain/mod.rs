//! Answers about a tokenizer and a text, as plain data and plain sentences.

#[doc(hidden)]
pub use alternatives::{Alternative, Alternatives, alternatives};
mod aligned;
mod alternatives;
mod audit;
mod boundary;
mod encoder_slips;
mod facet;
mod finding;
mod ids;
mod lineage;
mod marks;
mod narrate;
mod near_miss;
mod overview;
mod passages;
mod seam;
mod search;
mod seldom;
mod split_rule;
#[cfg(test)]
mod tests;
mod unchecked;
mod unused;

#[doc(hidden)]
pub use aligned::{Group, align_ids};
#[doc(hidden)]
pub use audit::{Audit, Gap};
#[doc(hidden)]
pub use boundary::boundaries_from;
pub use boundary::{Boundary, Cause, RankedPair, boundaries};
pub(crate) use encoder_slips::longest_matches;
#[doc(hidden)]
pub use facet::Facet;
pub(crate) use facet::scripts_of;
pub use finding::{Example, Finding, FindingKind, Severity};
#[doc(hidden)]
pub use ids::{Divergence, IdCheck, IdCheckError, Suspect, check_ids};
pub(crate) use ids::{blame, slips_giving};
#[doc(hidden)]
pub use lineage::{Lineage, MergeColumn, MergeRule};
#[doc(hidden)]
pub use marks::{Change, Fragment, MarkedPart, mark_stage};
#[doc(hidden)]
pub use narrate::{caveats, narrate};
#[doc(hidden)]
pub use narrate::{code_points, hex};
#[doc(hidden)]
pub use near_miss::why_apart;
pub use near_miss::{Miss, NearMiss, near_misses};
#[doc(hidden)]
pub use overview::Overview;
#[doc(hidden)]
pub use seam::{Seam, Tail, seam, unstable_tail};
#[doc(hidden)]
pub use search::{NoSuchToken, Order, Query, QueryError};
#[doc(hidden)]
pub use seldom::why_seldom_made;
#[doc(hidden)]
pub use split_rule::SplitRules;
pub(crate) use unchecked::Checks;
pub use unchecked::Unchecked;
#[doc(hidden)]
pub use unused::{Reason, Verdict, why_not};
