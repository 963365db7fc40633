//! One game under each of the stacked tokenizers. It is made off the drawing thread.

use super::page::Entry;
use mergewalk::{
    Options, Tokenizer,
    chess::{Continuations, Inspection, Notation, Scheme, SchemeError, Spelling, Transcript, Writing},
    explain::{Finding, FindingKind},
};
use std::sync::{Arc, OnceLock};

/// A row of the stack, as the user chose it.
#[derive(Clone)]
pub struct Choice {
    pub tokenizer: Tokenizer,
    /// A notation that goes before the scheme and before the tokenizer's own writing.
    pub notation: Option<Notation>,
    /// A scheme that was typed, or named on the command line.
    pub spelling: Option<Arc<Spelling>>,
    /// What the tokenizer gets without either, once that is known.
    own: Arc<OnceLock<Result<Scheme, SchemeError>>>,
}

impl Choice {
    pub fn new(tokenizer: Tokenizer, writing: Option<&Writing>) -> Choice {
        let (notation, spelling) = match writing.filter(|_| !Scheme::reads_positions(&tokenizer)) {
            Some(Writing::Text(notation)) => (Some(*notation), None),
            Some(Writing::Spelled(spelling)) => (None, Some(Arc::clone(spelling))),
            _ => (None, None),
        };
        Choice { tokenizer, notation, spelling, own: Arc::default() }
    }

    /// The writing that the user asked for, if any.
    pub fn asked(&self) -> Option<Writing> {
        self.notation.map(Writing::Text).or_else(|| self.spelling.clone().map(Writing::Spelled))
    }

    /// The tokenizer's own writing, if it has one and that has been worked out.
    pub fn own_writing(&self) -> Option<&Writing> {
        Some(self.own.get()?.as_ref().ok()?.writing())
    }

    fn scheme(&self) -> Result<Scheme, SchemeError> {
        let own = self.own.get_or_init(|| Scheme::new(self.tokenizer.clone(), None));
        self.asked().map_or_else(|| own.clone(), |writing| Scheme::new(self.tokenizer.clone(), Some(writing)))
    }
}

/// A row of the stack, and what it makes of the game.
pub struct StackRow {
    pub tokenizer: Tokenizer,
    /// `None` if the tokenizer cannot be given games.
    pub scheme: Option<Scheme>,
    /// The error is a sentence.
    pub seen: Result<Inspection, String>,
    pub summary: Vec<(Finding, Vec<usize>)>,
    /// Whether it has the game as that was written, and not in the scheme's notation.
    pub is_verbatim: bool,
    /// The token at which the game's first fault became certain.
    pub dead_end: Option<usize>,
    continuations: OnceLock<Continuations>,
}

pub struct Analysis {
    /// The game as its page has it.
    pub listed: Arc<Entry>,
    /// The same, unless it is ids, which are read by the scheme that their tokenizer has now.
    pub entry: Arc<Entry>,
    pub san: Transcript,
    pub rows: Vec<StackRow>,
}

impl Analysis {
    /// With `is_verbatim`, the text is taken as it is, and `decoder` gets the very ids that it decoded.
    pub fn new(
        listed: Arc<Entry>,
        choices: &[Choice],
        options: Options,
        is_verbatim: bool,
        decoder: Option<&Tokenizer>,
    ) -> Analysis {
        let schemes = Vec::from_iter(choices.iter().map(Choice::scheme));
        let is_decoder =
            |tokenizer: &Tokenizer| decoder.is_some_and(|decoder| std::ptr::eq(decoder.vocab(), tokenizer.vocab()));
        let typed = choices.iter().zip(&schemes).find(|(choice, _)| {
            choice.spelling.is_some() && choice.notation.is_none() && is_decoder(&choice.tokenizer)
        });
        let entry = typed
            .and_then(|(_, scheme)| listed.read_again(scheme.as_ref().ok()?))
            .map_or_else(|| listed.clone(), Arc::new);
        let row = |(choice, scheme): (&Choice, Result<Scheme, SchemeError>)| match scheme {
            Ok(scheme) => {
                // Another tokenizer's text is no use to a stack that compares them.
                let is_verbatim = is_verbatim && (is_decoder(&scheme.tokenizer) || entry.ids.is_none());
                StackRow::new(scheme, &entry, options, is_verbatim)
            }
            Err(error) => StackRow::without_scheme(choice.tokenizer.clone(), &error),
        };
        Analysis {
            rows: choices.iter().zip(schemes).map(row).collect(),
            san: entry.game.transcript(Notation::San),
            entry,
            listed,
        }
    }
}

impl StackRow {
    fn new(scheme: Scheme, entry: &Entry, options: Options, is_verbatim: bool) -> StackRow {
        let game = &entry.game;
        let ids = entry.ids.as_ref().filter(|_| is_verbatim);
        let written = entry.written.clone().filter(|_| is_verbatim && (ids.is_some() || scheme.reads_text()));
        let is_verbatim = ids.is_some() || written.is_some();
        let seen = match (ids, written) {
            (Some(ids), written) => scheme.inspect_ids(game, written, ids),
            (None, Some(written)) => scheme.inspect_text(game, written, options),
            (None, None) => scheme.inspect(game, options),
        };
        // Another notation leaves a false mark out.
        let fault = if is_verbatim { entry.fault() } else { entry.stop.as_ref() };
        StackRow {
            tokenizer: scheme.tokenizer.clone(),
            scheme: Some(scheme),
            dead_end: seen.as_ref().ok().zip(fault).and_then(|(seen, fault)| seen.dead_end(game, fault.ply)),
            summary: seen.as_ref().map(Inspection::summary).unwrap_or_default(),
            seen: seen.map_err(|error| error.to_string()),
            is_verbatim,
            continuations: OnceLock::new(),
        }
    }

    fn without_scheme(tokenizer: Tokenizer, error: &SchemeError) -> StackRow {
        let seen = Err(match error {
            SchemeError::NoneFits(_) => {
                "No known scheme spells moves with these tokens. Press E to start from a draft of one.".to_owned()
            }
            error => format!("{error}. Press E to edit a scheme."),
        });
        StackRow {
            tokenizer,
            scheme: None,
            seen,
            summary: Vec::new(),
            is_verbatim: false,
            dead_end: None,
            continuations: OnceLock::new(),
        }
    }

    pub fn continuations(&self) -> Option<&Continuations> {
        let scheme = self.scheme.as_ref()?;
        Some(self.continuations.get_or_init(|| Continuations::new(scheme.clone())))
    }

    pub fn writing_name(&self) -> &'static str {
        self.scheme.as_ref().map_or("no scheme", |scheme| scheme.writing().name())
    }

    pub fn notation_name(&self) -> &'static str {
        if self.is_verbatim { "as written" } else { self.writing_name() }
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
