//! One game under each of the stacked tokenizers. It is made off the drawing thread.

use super::page::Entry;
use mergewalk::{
    Options, Tokenizer,
    chess::{Continuations, Inspection, Notation, Scheme, Transcript},
    explain::{Finding, FindingKind},
    model::EncodeError,
};
use std::sync::{Arc, OnceLock};

/// A row of the stack, as the user chose it.
#[derive(Clone)]
pub struct Choice {
    pub tokenizer: Tokenizer,
    /// `None` until the tokenizer's own is known.
    pub notation: Option<Notation>,
}

/// A row of the stack, and what it makes of the game.
pub struct StackRow {
    pub scheme: Scheme,
    pub seen: Result<Inspection, EncodeError>,
    pub summary: Vec<(Finding, Vec<usize>)>,
    /// Whether it has the game as that was written, and not in the scheme's notation.
    pub is_verbatim: bool,
    /// The token at which the game's first fault became certain.
    pub dead_end: Option<usize>,
    continuations: OnceLock<Continuations>,
}

pub struct Analysis {
    pub entry: Arc<Entry>,
    pub san: Transcript,
    pub rows: Vec<StackRow>,
}

impl Analysis {
    /// With `is_verbatim`, the text is taken as it is, and `decoder` gets the very ids that it decoded.
    pub fn new(
        entry: Arc<Entry>,
        choices: Vec<Choice>,
        options: Options,
        is_verbatim: bool,
        decoder: Option<&Tokenizer>,
    ) -> Analysis {
        let written = entry.written.as_ref().filter(|_| is_verbatim);
        let row = |Choice { tokenizer, notation }| {
            let is_decoder = decoder.is_some_and(|decoder| std::ptr::eq(decoder.vocab(), tokenizer.vocab()));
            let scheme = Scheme::new(tokenizer, notation);
            let game = &entry.game;
            // Another tokenizer's text is no use to a stack that compares them.
            let written = written.filter(|_| is_decoder || entry.ids.is_none());
            let seen = match (written.cloned(), &entry.ids) {
                (Some(written), Some(ids)) => Ok(scheme.inspect_ids(game, written, ids)),
                (Some(written), None) => scheme.inspect_text(game, written, options),
                (None, _) => scheme.inspect(game, options),
            };
            // Another notation leaves a false mark out.
            let fault = if written.is_some() { entry.fault() } else { entry.stop.as_ref() };
            let dead_end = seen.as_ref().ok().zip(fault).and_then(|(seen, fault)| seen.dead_end(game, fault.ply));
            let summary = seen.as_ref().map(Inspection::summary).unwrap_or_default();
            StackRow { summary, scheme, seen, is_verbatim: written.is_some(), dead_end, continuations: OnceLock::new() }
        };
        Analysis { rows: choices.into_iter().map(row).collect(), san: entry.game.transcript(Notation::San), entry }
    }
}

impl StackRow {
    pub fn continuations(&self) -> &Continuations {
        self.continuations.get_or_init(|| Continuations::new(self.scheme.clone()))
    }

    pub fn notation_name(&self) -> &'static str {
        if self.is_verbatim { "as written" } else { self.scheme.notation.name() }
    }

    /// The first ply that does not fit in `context` tokens.
    pub fn ply_past(&self, context: usize) -> Option<usize> {
        self.seen.as_ref().ok()?.ply_past(context)
    }

    /// The plies where information is lost or a token is cut badly, and where the context runs out.
    pub fn faulty_plies(&self, context: usize) -> impl Iterator<Item = usize> {
        let grave = self.summary.iter().filter(|(finding, _)| finding.kind != FindingKind::DroppedPunctuation);
        let grave = Vec::from_iter(grave.flat_map(|(_, plies)| plies.iter().copied()));
        let departure = self.seen.as_ref().ok().and_then(Inspection::departure).filter(|_| grave.is_empty());
        grave.into_iter().chain(departure.map(|(ply, _)| ply)).chain(self.ply_past(context))
    }
}
