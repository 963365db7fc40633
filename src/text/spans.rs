//! Spans in JSON.

use std::ops::Range;

/// Writes each span as `[start, end]`.
pub fn as_pairs<S: serde::Serializer>(spans: &[Range<usize>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(spans.iter().map(|span| [span.start, span.end]))
}
