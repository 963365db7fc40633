//! The fast way to ids: the same stages, with a cache before each.
//!
//! What a stage makes of a short text does not depend on its neighbours, so the ids of a word that
//! was seen before skip all the stages after it. Property tests hold this equal to the stepper.

mod batch;
mod cache;
mod exchange;
mod joined;
mod key;
mod misses;
mod parts;
#[cfg(test)]
mod tests;
mod unigram;
mod words;

use super::{Tokenizer, added::Pass, run::Sink, split::Scanner, view::View};
use crate::{
    model::{Algorithm, CutPoints, EncodeError, Scratch, Symbol},
    text::Origin,
    vocab::TokenId,
};
use batch::Batch;
use cache::Cache;
pub(crate) use exchange::Exchange;
use exchange::Member;
pub use joined::JoinedTexts;
pub(super) use joined::{END_OF_TEXT, of_each_text};
use key::{Key, MAX_PACKED_LEN, Stage};
use misses::MissEncoder;

type Outcome = Result<(), EncodeError>;

/// Finding a vocabulary's safe cut points and remembering its pairs cost more than less text would repay.
const LONG_TEXT_FROM: usize = if cfg!(test) { 0 } else { 32 << 10 };
const CUT_POINTS_FROM: usize = 4 * LONG_TEXT_FROM;

/// What an encoder keeps from text to text.
#[derive(Debug, Default)]
pub(super) struct Memory {
    cache: Cache,
    bytes_seen: usize,
    long_piece_bytes: usize,
    /// Those not in use. A word of one batch can need another for its pieces.
    #[allow(clippy::vec_box, reason = "they are large, and move in and out")]
    batches: Vec<Box<Batch>>,
    miss_encoder: MissEncoder,
    pub scratch: Scratch,
    pub tokens: Vec<Symbol>,
}

impl Memory {
    pub fn join(&mut self, exchange: &Exchange) {
        self.cache.member = Some(Member::of(exchange));
    }
}

pub(super) struct IdSink<'a> {
    tokenizer: &'a Tokenizer,
    memory: &'a mut Memory,
    ids: &'a mut Vec<TokenId>,
}

impl<'a> IdSink<'a> {
    pub fn new(tokenizer: &'a Tokenizer, memory: &'a mut Memory, ids: &'a mut Vec<TokenId>, text_len: usize) -> Self {
        memory.bytes_seen = memory.bytes_seen.saturating_add(text_len);
        memory.cache.size_for(memory.bytes_seen);
        if memory.bytes_seen > LONG_TEXT_FROM {
            memory.scratch.remember_pairs();
        }
        ids.reserve(text_len / 3);
        IdSink { tokenizer, memory, ids }
    }

    /// Appends the ids of `text`, which has `key`: from the cache, or else by `encode`.
    #[inline(always)]
    fn cached(&mut self, key: Key, text: &[u8], encode: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if !self.memory.cache.append(key, text, self.ids) {
            let start = self.ids.len();
            encode(self)?;
            self.memory.cache.insert(key, text, &self.ids[start..]);
        }
        Ok(())
    }

    fn split_from(&mut self, depth: usize, view: View<'_>) -> Outcome {
        match &self.tokenizer.splitters.stages[depth..] {
            _ if view.text.is_empty() => Ok(()),
            [] => self.piece(view.text.as_bytes(), view.origin),
            [last] => match last.scanner() {
                Some(scanner) => self.scan(scanner, view.text),
                None => last.split(view, |piece| self.split_from(depth + 1, piece)),
            },
            [stage, ..] => stage.split(view, |piece| match piece.text.as_bytes() {
                bytes if (1..=MAX_PACKED_LEN).contains(&bytes.len()) => {
                    let key = Key::of(bytes, 0..bytes.len(), Stage::after_splitter(depth));
                    self.cached(key, bytes, |sink| sink.split_from(depth + 1, piece))
                }
                _ => self.split_from(depth + 1, piece),
            }),
        }
    }

    #[inline(never)]
    fn scan(&mut self, scanner: Scanner, text: &str) -> Outcome {
        self.in_parts(
            text.as_bytes(),
            #[inline(always)]
            |parts| parts.scan(scanner, text),
        )
    }

    fn is_long(&self) -> bool {
        self.memory.bytes_seen > LONG_TEXT_FROM
    }

    /// The safe cut points for a piece of `len` bytes beyond ASCII. The odd accented word does not repay finding them.
    #[inline(always)]
    fn cut_points_for(&mut self, len: usize) -> Option<&'a CutPoints> {
        let seen = &mut self.memory.long_piece_bytes;
        *seen = seen.saturating_add(if len > MAX_PACKED_LEN { len } else { 0 });
        (seen.saturating_add(len) > CUT_POINTS_FROM).then(|| self.tokenizer.model.cut_points())?
    }

    /// The plain way, for a text that the cache does not have.
    #[inline(never)]
    fn encode_from(&mut self, stage: Stage, bytes: &[u8]) -> Outcome {
        let model = &self.tokenizer.model;
        let Memory { scratch, tokens, .. } = &mut *self.memory;
        match stage {
            Stage::RAW_WORD => return self.encode_word(bytes),
            Stage::SEPARATOR => *tokens = vec![Symbol::new(0..0, END_OF_TEXT)],
            Stage::FRAGMENT => model.tokenize_in_parts(bytes, scratch, tokens)?,
            _ => model.tokenize(bytes, scratch, tokens)?,
        }
        self.ids.extend(tokens.iter().map(|token| token.id));
        Ok(())
    }
}

impl Sink for IdSink<'_> {
    const TRACKS_ORIGINS: bool = false;

    fn inserted(&mut self, id: TokenId) {
        self.ids.push(id);
    }

    fn added(&mut self, id: TokenId, _: View<'_>, _: Pass) {
        self.ids.push(id);
    }

    fn take_segment(&mut self, raw: View<'_>) -> Option<Outcome> {
        let starts = has_plain_splitters(self.tokenizer).then(|| words::first_bytes(self.tokenizer))??;
        Some(self.encode_words(raw.text.as_bytes(), starts))
    }

    fn take_normalized(&mut self, view: View<'_>) -> Option<Outcome> {
        has_plain_splitters(self.tokenizer).then(|| self.split_from(0, view))
    }

    fn piece(&mut self, bytes: &[u8], _: Origin<'_>) -> Outcome {
        match (bytes.len(), self.tokenizer.model.algorithm()) {
            (0, _) => Ok(()),
            (len @ ..=MAX_PACKED_LEN, _) => {
                self.cached(Key::of(bytes, 0..len, Stage::PIECE), bytes, |sink| sink.encode_from(Stage::PIECE, bytes))
            }
            (len, Algorithm::Unigram(unigram))
                if self.is_long() && len < u32::MAX as usize && !unigram.is_renumbered() =>
            {
                self.best_path_by_words(unigram, unigram.cut_points(self.tokenizer.model.vocab()), bytes)
            }
            (len, _) => self.in_parts(
                bytes,
                #[inline(always)]
                |parts| parts.end_piece_at(len),
            ),
        }
    }
}

/// Whether each splitter looks only at its own piece, and has a stage of its own in a key.
fn has_plain_splitters(Tokenizer { splitters, .. }: &Tokenizer) -> bool {
    !splitters.asks_for_origins() && !splitters.ends_spelled && splitters.stages.len() <= Stage::MAX_SPLITTERS
}
