//! The fast way to ids: the same stages, with a cache before each.
//!
//! What a stage makes of a short text does not depend on its neighbours, so the ids of a word that
//! was seen before skip all the stages after it. Property tests hold this equal to the stepper.

mod cache;

use super::{
    Tokenizer,
    added::Pass,
    normalize::{self, Normalizer},
    run::Sink,
    split::{Behavior, CharKind, Matcher, Splitter},
    view::{Rewritten, View},
};
use crate::{
    model::{EncodeError, Scratch, Symbol},
    text::{Origin, places_where},
    vocab::TokenId,
};
use cache::{Cache, Key, MAX_KEY_LEN, TAGS};
use std::ops::Range;

type Outcome = Result<(), EncodeError>;

/// The tags below these are the depths of the splitters.
const RAW_WORD: usize = TAGS - 1;
const PIECE: usize = TAGS - 2;
const FRAGMENT: usize = TAGS - 3;

/// Finding a vocabulary's seams and remembering its pairs cost more than less text would repay.
const LONG_TEXT_FROM: usize = if cfg!(test) { 0 } else { 32 << 10 };

/// How many lookups wait for memory together.
const BATCH_LEN: usize = 32;

/// What an encoder keeps from text to text.
#[derive(Debug, Default)]
pub(super) struct Memory {
    cache: Cache,
    bytes_seen: usize,
    pub scratch: Scratch,
    pub tokens: Vec<Symbol>,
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

    /// Appends the ids of the first `len` bytes of `text`: from the cache, or else by `encode`.
    #[inline(always)]
    fn cached(&mut self, text: &[u8], len: usize, tag: usize, encode: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let key = Key::new(text, len, tag);
        if key.is_some_and(|key| self.memory.cache.append(key, self.ids)) {
            return Ok(());
        }
        let start = self.ids.len();
        encode(self)?;
        key.into_iter().for_each(|key| self.memory.cache.insert(key, &self.ids[start..]));
        Ok(())
    }

    /// The same for each of some parts of `text`, a batch at a time.
    #[inline(always)]
    fn each_cached(
        &mut self,
        text: &[u8],
        mut parts: impl Iterator<Item = Range<usize>>,
        tag: usize,
        encode: impl Fn(&mut Self, Range<usize>) -> Outcome,
    ) -> Outcome {
        let mut batch = [const { 0..0 }; BATCH_LEN];
        loop {
            let count = batch.iter_mut().zip(&mut parts).map(|(slot, part)| *slot = part).count();
            let key_of = |part: &Range<usize>| Key::new(&text[part.start..], part.len(), tag).unwrap_or_default();
            self.memory.cache.warm(batch[..count].iter().map(key_of));
            for part in &batch[..count] {
                self.cached(&text[part.start..], part.len(), tag, |sink| encode(sink, part.clone()))?;
            }
            if count < BATCH_LEN {
                return Ok(());
            }
        }
    }

    /// Normalizes and splits word by word, so that a known word is neither.
    fn encode_words(&mut self, segment: View<'_>) -> Outcome {
        let (bytes, mut start) = (segment.text.as_bytes(), 0);
        // A space between two ASCII characters combines with neither.
        let is_plain = |&at: &usize| at > 0 && bytes[at - 1].is_ascii() && bytes.get(at + 1).is_some_and(u8::is_ascii);
        let ends = places_where(bytes, |byte| byte == b' ').filter(is_plain).chain([bytes.len()]);
        let words = ends.map(|end| std::mem::replace(&mut start, end + 1)..end).filter(|word| !word.is_empty());
        self.each_cached(bytes, words, RAW_WORD, |sink, word| {
            let word = segment.slice(word);
            sink.split_from(0, Rewritten::or(&normalize::apply(&sink.tokenizer.normalizers, word)?, word))
        })
    }

    fn split_from(&mut self, depth: usize, view: View<'_>) -> Outcome {
        let (splitters, bytes) = (&self.tokenizer.splitters, view.text.as_bytes());
        match &splitters.stages[depth..] {
            _ if bytes.is_empty() => Ok(()),
            [] => self.piece(bytes, view.origin),
            [last] => match last.scanner() {
                Some(scanner) => self.each_cached(bytes, scanner.pieces(view.text), PIECE, |sink, piece| {
                    sink.encode_piece(&bytes[piece])
                }),
                None => last.split(view, |piece| self.split_from(depth + 1, piece)),
            },
            [stage, ..] => stage.split(view, |piece| match piece.text.len() {
                0 => Ok(()),
                len => self.cached(piece.text.as_bytes(), len, depth, |sink| sink.split_from(depth + 1, piece)),
            }),
        }
    }

    /// A piece that the cache of short keys does not have.
    #[inline(never)]
    fn encode_piece(&mut self, piece: &[u8]) -> Outcome {
        let (model, start) = (&self.tokenizer.model, self.ids.len());
        if let Some(id) = model.whole_piece_id(piece) {
            self.ids.push(id);
            return Ok(());
        }
        if let Some(seams) =
            (self.memory.bytes_seen > LONG_TEXT_FROM && !piece.is_ascii()).then(|| model.seams()).flatten()
        {
            return self
                .each_cached(piece, seams.fragments(piece), FRAGMENT, |sink, fragment| sink.merge(&piece[fragment]));
        }
        if piece.len() <= MAX_KEY_LEN {
            return self.merge(piece);
        }
        match self.memory.cache.long(piece) {
            Some(ids) => self.ids.extend_from_slice(ids),
            None => {
                self.merge(piece)?;
                self.memory.cache.insert_long(piece, &self.ids[start..]);
            }
        }
        Ok(())
    }

    fn merge(&mut self, bytes: &[u8]) -> Outcome {
        let Memory { scratch, tokens, .. } = self.memory;
        self.tokenizer.model.tokenize_in_parts(bytes, scratch, tokens)?;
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
        (has_plain_splitters(self.tokenizer) && has_independent_words(self.tokenizer)).then(|| self.encode_words(raw))
    }

    fn take_normalized(&mut self, view: View<'_>) -> Option<Outcome> {
        has_plain_splitters(self.tokenizer).then(|| self.split_from(0, view))
    }

    fn piece(&mut self, bytes: &[u8], _: Origin<'_>) -> Outcome {
        self.cached(bytes, bytes.len(), PIECE, |sink| sink.encode_piece(bytes))
    }
}

/// Whether each splitter looks only at its own piece, and has a tag.
fn has_plain_splitters(Tokenizer { splitters, .. }: &Tokenizer) -> bool {
    !splitters.asks_for_origins() && !splitters.ends_spelled && splitters.stages.len() <= FRAGMENT
}

/// Whether spaces are cut out first, and nothing before that looks across one.
fn has_independent_words(tokenizer: &Tokenizer) -> bool {
    let keeps_to_its_word = |normalizer: &Normalizer| match normalizer {
        Normalizer::Precompiled(map) => map.leaves_alone(" "),
        Normalizer::Unicode(_) | Normalizer::Lowercase | Normalizer::StripAccents | Normalizer::Nmt => true,
        other => matches!(
            other,
            Normalizer::BertClean | Normalizer::BertPadCjk | Normalizer::BertStripMarks | Normalizer::LlamaCppBert
        ),
    };
    let cuts_out_spaces = matches!(
        tokenizer.splitters.stages.first(),
        Some(Splitter::Split {
            matcher: Matcher::Kind(CharKind::Whitespace),
            behavior: Behavior::Removed,
            invert: false
        })
    );
    // After another normalizer, a mark could have come to stand next to the space.
    let maps_first = tokenizer.normalizers.iter().skip(1).all(|later| !matches!(later, Normalizer::Precompiled(_)));
    cuts_out_spaces
        && maps_first
        && tokenizer.normalizers.iter().all(keeps_to_its_word)
        && !tokenizer.added.has_normalized()
}

#[cfg(test)]
mod tests {
    use crate::{
        Tokenizer,
        load::{Loader, open},
        testing::{awkward_text, seeded},
    };
    use proptest::{collection::vec, prelude::*};
    use serde_json::json;
    use std::sync::LazyLock;

    static TOKENIZERS: LazyLock<Vec<Tokenizer>> = LazyLock::new(|| {
        let pieces =
            ["<unk>", "▁", "a", "b", "e", "中", "文", "ab", "▁a", "b▁", "中文", "▁中", "##b"].map(String::from);
        let tokens = pieces.into_iter().chain((0..=255).map(crate::vocab::notation::fallback_spelling));
        let vocab: serde_json::Map<_, _> = tokens.zip(0..).map(|(token, id)| (token, json!(id))).collect();
        let bpe = json!({ "vocab": vocab, "merges": ["b ▁", "a b", "▁ a", "中 文", "▁ 中"], "unk_token": "<unk>", "byte_fallback": true });
        let wordpiece = json!({ "vocab": vocab, "unk_token": "<unk>", "continuing_subword_prefix": "##" });
        let metaspace = |split| json!({ "type": "Metaspace", "replacement": "▁", "split": split });
        let stages = [
            json!({ "type": "WhitespaceSplit" }),
            json!({ "type": "Digits", "individual_digits": true }),
            metaspace(true),
        ];
        let bert =
            json!({ "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true });
        let files = [
            json!({ "model": bpe, "pre_tokenizer": metaspace(false) }),
            json!({ "model": bpe, "normalizer": { "type": "NFKC" }, "pre_tokenizer": { "type": "Sequence", "pretokenizers": stages } }),
            json!({ "model": wordpiece, "normalizer": bert, "pre_tokenizer": { "type": "BertPreTokenizer" } }),
        ];
        let files = files.map(|file| Loader::new().open_bytes("test", file.to_string().as_bytes()).unwrap());
        let unsplit = open("cl100k").unwrap().with_pattern("none").unwrap();
        ["gpt2", "o200k"].map(|name| open(name).unwrap()).into_iter().chain([unsplit]).chain(files).collect()
    });

    proptest! {
        #![proptest_config(seeded(150))]

        #[test]
        fn caches_seams_and_windows_change_no_id(parts in vec(prop_oneof![awkward_text().boxed(), "[的一是不了人我在中文ㅋあ ]{30}|[ab]{90}".boxed()], 12)) {
            let text = parts.concat();
            for tokenizer in &*TOKENIZERS {
                let (mut walk, mut encoder) = (tokenizer.walk(&text).unwrap(), tokenizer.encoder());
                walk.seek(usize::MAX);
                // The cache appears once enough text has been seen, and then starts to answer.
                for _ in 0..5 {
                    prop_assert_eq!(encoder.encode(&text).unwrap(), walk.ids());
                }
            }
        }
    }
}
