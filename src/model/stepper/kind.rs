//! The kinds of step.

/// What sort of thing a step does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StepKind {
    /// Joins two spans.
    Merge,
    /// Takes a piece whole from the vocabulary, although its merges stop short of that.
    WholePiece,
    /// Spells a character that has no token as bytes.
    ByteFallback,
    /// Replaces text that has no token with the unknown token.
    Unknown,
    /// Leaves out text that has no token.
    Drop,
    /// Splits a token that the vocabulary marks as unused back into its parts.
    SplitBack,
    /// Takes WordPiece's longest prefix.
    Prefix,
    /// Takes the next token of Unigram's best path.
    BestPath,
    /// Finds a token in a plain table.
    Lookup,
}

impl StepKind {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            StepKind::Merge => "merge",
            StepKind::WholePiece => "whole-piece",
            StepKind::ByteFallback => "byte-fallback",
            StepKind::Unknown => "unknown",
            StepKind::Drop => "drop",
            StepKind::SplitBack => "split-back",
            StepKind::Prefix => "prefix",
            StepKind::BestPath => "best-path",
            StepKind::Lookup => "lookup",
        }
    }
}
