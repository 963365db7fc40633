//! What a walk knows ahead: its merges, and the steps that follow them.

use super::{
    Layout, Role, StepKind,
    take::{Take, merge_taking},
    timeline::{Recorder, Timeline},
};
use crate::{
    model::{Algorithm, Bpe, Model, Scratch, Symbol, bpe::WordPart, error::EncodeError},
    text::char_ranges,
    vocab::{TokenKind, Vocab},
};
use std::ops::Range;

/// A step that replaces some symbols with final tokens.
#[derive(Clone, Debug)]
pub(super) struct Rewrite {
    pub kind: StepKind,
    pub at: Range<u32>,
    /// Its tokens in [`Plan::finals`].
    pub tokens: Range<u32>,
    /// How many symbols it and the rewrites before it have replaced or passed over.
    pub symbols_done: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Plan {
    pub timeline: Timeline,
    /// In text order.
    pub rewrites: Vec<Rewrite>,
    /// The tokens at the end of the walk.
    pub finals: Vec<Symbol>,
}

impl Plan {
    /// Under dropout, `takes` are left out: the draws decide the order.
    pub fn new(model: &Model, layout: &Layout, takes: &[Take]) -> Result<Plan, EncodeError> {
        if layout.text.len() >= u32::MAX as usize - 1 {
            return Err(EncodeError::TooLong);
        }
        let has_dropout = model.steering().dropout.is_some();
        let mut timeline = merge_pieces(model, layout)?;
        if !takes.is_empty() && !has_dropout {
            merge_taking(model, &layout.text, &mut timeline, takes);
        }

        let mut plan = Plan::default();
        let mut scratch = Scratch::default();
        let mut symbols = Vec::new();
        let mut finals = Vec::new();
        let mut symbols_done = 0;
        let mut seeds_by_piece = timeline.seeds.chunk_by(|_, next| !next.starts_piece()).peekable();
        for (at, fixed) in layout.ranges() {
            let piece = &layout.text[at.clone()];
            let seeds = seeds_by_piece.next_if(|seeds| (seeds[0].symbol.start as usize) < at.end).unwrap_or_default();
            symbols.clear();
            symbols.extend(Timeline::merged_symbols(seeds).map(|symbol| symbol.counted_from(at.start)));
            finals.clone_from(&symbols);
            match (fixed, model.as_bpe()) {
                (Some(_), _) => {}
                (None, Some(bpe)) => {
                    // Taking the piece whole would undo the change. The tokenizers library leaves it out under dropout too.
                    let is_steered = has_dropout
                        || seeds
                            .iter()
                            .filter_map(|seed| seed.joined_at())
                            .any(|number| timeline.taken.contains(&number));
                    match bpe.whole_piece_id(model.vocab(), piece).filter(|_| !is_steered) {
                        Some(id) => finals.splice(.., [Symbol::new(0..piece.len(), id)]).for_each(drop),
                        None => bpe.settle(model.vocab(), piece, &mut finals)?,
                    }
                }
                (None, None) => model.tokenize(piece, &mut scratch, &mut finals)?,
            }
            plan.add_rewrites(model, at.start, symbols_done, &symbols, &finals);
            plan.finals.extend(finals.iter().map(|token| token.shifted(at.start)));
            symbols_done += symbols.len();
        }
        Ok(Plan { timeline, ..plan })
    }

    /// Records each smallest stretch of a piece in which `merged` and `finals` differ.
    fn add_rewrites(
        &mut self,
        model: &Model,
        offset: usize,
        symbols_before: usize,
        merged: &[Symbol],
        finals: &[Symbol],
    ) {
        let mut old = 0;
        let mut new = 0;
        while let Some(first) = merged.get(old) {
            if finals.get(new) == Some(first) {
                old += 1;
                new += 1;
                continue;
            }
            let first_old = old;
            let first_new = new;
            let mut end = first.end;
            old += 1;
            loop {
                if let Some(token) = finals.get(new).filter(|token| token.start < end) {
                    end = end.max(token.end);
                    new += 1;
                } else if let Some(symbol) = merged.get(old).filter(|symbol| symbol.start < end) {
                    end = end.max(symbol.end);
                    old += 1;
                } else {
                    break;
                }
            }
            let start = finals[first_new..new].iter().fold(first.start, |start, token| start.min(token.start));
            self.rewrites.push(Rewrite {
                kind: kind_of(model, &merged[first_old..old], &finals[first_new..new]),
                at: offset as u32 + start..offset as u32 + end,
                tokens: (self.finals.len() + first_new) as u32..(self.finals.len() + new) as u32,
                symbols_done: (symbols_before + old) as u32,
            });
        }
    }
}

/// The starting symbols of every piece, and their merges.
fn merge_pieces(model: &Model, layout: &Layout) -> Result<Timeline, EncodeError> {
    let vocab = model.vocab();
    let mut recorder = Recorder::default();
    let mut scratch = Scratch::default();
    let mut symbols = Vec::new();
    for (index, (at, fixed)) in layout.ranges().enumerate() {
        let piece = &layout.text[at.clone()];
        symbols.clear();
        match (fixed, model.as_bpe(), model.steering().dropout) {
            (Some(id), ..) => symbols.push(Symbol::new(0..piece.len(), id)),
            (None, Some(bpe), Some(_)) => bpe.seed(vocab, piece, WordPart::WHOLE, &mut symbols)?,
            (None, Some(bpe), None) => seed(bpe, vocab, piece, &mut symbols)?,
            (None, None, _) => symbols.extend(char_ranges(piece).map(|range| Symbol::new(range, Symbol::NO_ID))),
        }
        recorder.begin_piece(symbols.iter().map(|symbol| symbol.shifted(at.start)));
        let Some(bpe) = model.as_bpe().filter(|_| fixed.is_none()) else { continue };
        if let Some(dropout) = model.steering().dropout {
            let place = layout.piece(index);
            let skips = dropout.skips(place.source.start, place.role == Role::Pair);
            bpe.merge_with_dropout(vocab, piece, &mut symbols, skips, |merge, skipped| recorder.record(merge, skipped));
        } else {
            bpe.merge_observed(vocab, piece, &mut scratch, &mut symbols, |merge| recorder.record(merge, None));
        }
    }
    Ok(recorder.finish())
}

/// A piece that is taken whole needs a symbol to start from, even if none of its characters is a token.
fn seed(bpe: &Bpe, vocab: &Vocab, piece: &[u8], symbols: &mut Vec<Symbol>) -> Result<(), EncodeError> {
    let seeded = bpe.seed(vocab, piece, WordPart::WHOLE, symbols);
    if (seeded.is_ok() && !symbols.is_empty()) || bpe.whole_piece_id(vocab, piece).is_none() {
        return seeded;
    }
    *symbols = vec![Symbol::new(0..piece.len(), Symbol::NO_ID)];
    Ok(())
}

fn kind_of(model: &Model, symbols: &[Symbol], tokens: &[Symbol]) -> StepKind {
    let Some(token) = tokens.first() else { return StepKind::Drop };
    match (model.vocab().kind(token.id), model.algorithm()) {
        (_, Algorithm::Bpe(_)) if model.vocab().kind(symbols[0].id) == Some(TokenKind::Unused) => StepKind::SplitBack,
        (Some(TokenKind::ByteFallback), _) if token.range().len() == 1 => StepKind::ByteFallback,
        (Some(TokenKind::Unknown), _) => StepKind::Unknown,
        (_, Algorithm::Bpe(_)) => StepKind::WholePiece,
        (_, Algorithm::WordPiece(_)) => StepKind::Prefix,
        (_, Algorithm::Unigram(_)) => StepKind::BestPath,
        (_, Algorithm::Lookup(_)) => StepKind::Lookup,
    }
}
