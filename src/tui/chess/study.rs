//! One game under each of the stacked tokenizers. It is made off the drawing thread.

use super::shelf::Entry;
use mergewalk::{
    Options, Tokenizer,
    chess::{Finding, FindingKind, Inspection, Notation, Scheme, Transcript},
    model::EncodeError,
};
use std::sync::Arc;

/// A row of the stack, as the user chose it.
#[derive(Clone)]
pub struct Choice {
    pub tokenizer: Tokenizer,
    /// `None` until the tokenizer's own is known.
    pub notation: Option<Notation>,
}

/// A row of the stack, and what it makes of the game.
pub struct Lane {
    pub scheme: Scheme,
    pub seen: Result<Inspection, EncodeError>,
    pub summary: Vec<(Finding, Vec<usize>)>,
}

pub struct Study {
    pub entry: Arc<Entry>,
    pub san: Transcript,
    pub lanes: Vec<Lane>,
}

impl Study {
    pub fn new(entry: Arc<Entry>, choices: Vec<Choice>, options: Options) -> Study {
        let lane = |Choice { tokenizer, notation }| {
            let scheme = Scheme::new(tokenizer, notation);
            let seen = scheme.inspect(&entry.game, options);
            Lane { summary: seen.as_ref().map(Inspection::summary).unwrap_or_default(), scheme, seen }
        };
        Study { lanes: choices.into_iter().map(lane).collect(), san: entry.game.transcript(Notation::San), entry }
    }
}

impl Lane {
    /// The first ply that does not fit in `context` tokens.
    pub fn ply_past(&self, context: usize) -> Option<usize> {
        self.seen.as_ref().ok()?.ply_past(context)
    }

    /// The plies where information is lost or a token is cut badly, and where the context runs out.
    pub fn faulty_plies(&self, context: usize) -> impl Iterator<Item = usize> {
        let grave = self.summary.iter().filter(|(finding, _)| finding.kind != FindingKind::DroppedPunctuation);
        grave.flat_map(|(_, plies)| plies.iter().copied()).chain(self.ply_past(context))
    }
}
