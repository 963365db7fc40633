//! Answers about a tokenizer and a text, as plain data and plain sentences.

mod audit;
mod lineage;
mod marks;
mod narrate;
mod search;
mod sentence;

pub use audit::{Audit, Finding, FindingKind};
pub use lineage::Lineage;
pub use marks::{Change, Fragment, MarkedPart, mark_stage};
pub use narrate::{caveats, code_points, hex, narrate};
pub use search::{Order, Query, QueryError};
pub use sentence::Sentence;
pub(crate) use sentence::quote;
