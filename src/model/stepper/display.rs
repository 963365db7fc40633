//! A walk in plain text.

use super::{Pair, Span, Stepper};
use crate::text::{visible, visible_within};
use std::fmt;

/// A longer label is cut short inside a sentence.
const LABEL_COLUMNS: usize = 32;

impl Stepper {
    /// A span's [label](Self::label) as visible text.
    pub fn show(&self, span: &Span) -> String {
        visible_within(self.label(span), LABEL_COLUMNS)
    }
}

#[doc(hidden)]
impl Stepper {
    /// A pair as visible text, such as `st + r`.
    pub fn show_pair(&self, pair: &Pair) -> String {
        format!("{} + {}", self.show(&pair.left), self.show(&pair.right))
    }
}

impl fmt::Display for Stepper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "text    {}", visible(self.text()))?;
        writeln!(f, "step    {}/{}", self.position(), self.step_count())?;
        write!(f, "tokens ")?;
        let mut piece = None;
        for span in self.spans() {
            let edge = if piece.replace(span.piece).is_some_and(|piece| piece != span.piece) { " ┊" } else { "" };
            write!(f, "{edge} {}", visible(self.label(&span)))?;
        }
        write!(f, "\nqueue   {} waiting\n", self.queue_len())?;
        self.queue().try_for_each(|pair| {
            let rank = pair.rank;
            let merged = self.show(&pair.merged);
            writeln!(f, "  rank {rank}: {} → {merged} at {}", self.show_pair(&pair), pair.merged.source.start)
        })
    }
}
