//! The tokens learned so far, and the tokenizer that they make.

use super::{Alphabet, Merge, Recipe, TrainError};
use crate::{
    Tokenizer,
    model::{Missing, Model},
    vocab::{ListedMerge, Merges, Repeats, TokenId, TokenKind, Vocab, notation},
};
use std::collections::BTreeSet;

const BYTE_TOKENS: usize = 256;
const FALLBACK_LABEL_LEN: usize = "<0x00>".len();

#[derive(Clone, Debug)]
pub(super) struct Tokens {
    alphabet: Alphabet,
    /// The characters of the alphabet, in order. They follow the bytes.
    chars: Vec<char>,
    /// By id.
    labels: Vec<Box<[u8]>>,
}

fn chars_of(word: &[u8]) -> impl Iterator<Item = char> {
    word.utf8_chunks().flat_map(|chunk| chunk.valid().chars())
}

impl Tokens {
    /// The alphabet that covers `words`.
    pub fn new<'a>(alphabet: Alphabet, words: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut chars = BTreeSet::new();
        let labels = match alphabet {
            Alphabet::Bytes => (0..=255).map(|byte| [byte].into()).collect(),
            Alphabet::Chars => {
                chars.extend(words.into_iter().flat_map(chars_of));
                let spellings = (0..=255).map(notation::fallback_spelling).chain(chars.iter().map(char::to_string));
                spellings.map(|spelling| spelling.into_bytes().into()).collect()
            }
        };
        Tokens { alphabet, chars: chars.into_iter().collect(), labels }
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn char_count(&self) -> usize {
        self.chars.len()
    }

    pub fn label(&self, id: TokenId) -> &[u8] {
        self.labels.get(id as usize).map_or(&[], Box::as_ref)
    }

    /// Appends the tokens that `word` starts as.
    pub fn seed(&self, word: &[u8], ids: &mut Vec<TokenId>) {
        let id_of = |c: char| (BYTE_TOKENS + self.chars.partition_point(|&known| known < c)) as TokenId;
        match self.alphabet {
            Alphabet::Bytes => ids.extend(word.iter().copied().map(TokenId::from)),
            Alphabet::Chars => ids.extend(chars_of(word).map(id_of)),
        }
    }

    /// Whether a pair may become a token. One that spells `<0x41>` would be read back as a byte.
    pub fn may_join(&self, pair: [TokenId; 2]) -> bool {
        let labels = || pair.map(|id| self.label(id));
        self.alphabet == Alphabet::Bytes
            || labels().iter().map(|label| label.len()).sum::<usize>() != FALLBACK_LABEL_LEN
            || !matches!(labels().concat()[..], [b'<', b'0', b'x', _, _, b'>'])
    }

    /// Adds the token that a pair makes. No two merges spell the same one: the same bytes between
    /// two token boundaries are always in the same pieces, so the first merge joined them all.
    pub fn push(&mut self, pair: [TokenId; 2]) -> TokenId {
        self.labels.push(pair.map(|id| self.label(id)).concat().into());
        self.labels.len() as TokenId - 1
    }

    pub fn pop(&mut self) {
        self.labels.pop();
    }

    pub fn tokenizer(&self, recipe: &Recipe, merges: &[Merge]) -> Result<Tokenizer, TrainError> {
        let has_fallback = self.alphabet == Alphabet::Chars;
        let mut builder = if has_fallback { Vocab::builder() } else { Vocab::byte_level_builder() };
        for (id, label) in (0..).zip(&self.labels) {
            match u8::try_from(id) {
                Ok(byte) if has_fallback => builder.token(id, &[byte], TokenKind::ByteFallback),
                _ => builder.token(id, label, TokenKind::Ordinary),
            };
        }
        let mut vocab = builder.build()?;
        let first_special = vocab.id_limit();
        for (id, token) in (first_special..).zip(&recipe.special_tokens) {
            // Hugging Face would give both the same id.
            if vocab.id_of_spelling(token).is_some() {
                let reason = "is how tokenizer.json spells an ordinary token of this vocabulary";
                return Err(TrainError::SpecialToken { token: token.clone(), reason });
            }
            vocab.declare(id, token, TokenKind::Special)?;
        }
        let list = merges.iter().map(|merge| ListedMerge { left: merge.left, right: merge.right, merged: merge.id });
        let vocab = vocab.with_merges(Merges::listed(list.collect(), Repeats::FirstWins));
        Ok(recipe.pipeline(Model::bpe(vocab, Missing::default().with_byte_fallback(has_fallback)), first_special))
    }
}
