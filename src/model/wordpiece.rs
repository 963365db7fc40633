//! WordPiece: take the longest prefix that is a token, again and again.

use super::{
    Missing, Symbol, Unmatched,
    error::EncodeError,
    trie::{Node, Trie},
};
use crate::{
    text::starts_char,
    vocab::{TokenId, Vocab},
};

#[derive(Clone, Debug)]
pub(crate) struct WordPiece {
    pub(super) trie: Trie,
    /// Where the keys of tokens inside a word start, if there are any.
    continuations: Option<Node>,
    pub unmatched: Unmatched,
    /// A longer word is unknown without being tried.
    pub max_chars: usize,
}

impl WordPiece {
    pub fn new(vocab: &Vocab, unknown: Option<TokenId>, max_chars: usize) -> Self {
        let trie = Trie::new(vocab.model_keys());
        let continuations = trie.descend(vocab.notation().continuation.as_deref().unwrap_or("").as_bytes());
        WordPiece {
            trie,
            continuations,
            unmatched: Unmatched::new(vocab, Missing::unknown_or_error(unknown)),
            max_chars,
        }
    }

    pub fn tokenize(&self, word: &[u8], tokens: &mut Vec<Symbol>) -> Result<(), EncodeError> {
        if self.is_too_long(word) || self.take_prefixes(word, tokens) < word.len() {
            tokens.clear();
            return self.unmatched.resolve(word, 0..word.len(), tokens);
        }
        Ok(())
    }

    pub fn is_too_long(&self, word: &[u8]) -> bool {
        word.len() > self.max_chars && word.iter().filter(|&&byte| starts_char(byte)).count() > self.max_chars
    }

    /// Appends longest prefixes while there are any, and returns how far they reach.
    pub fn take_prefixes(&self, word: &[u8], tokens: &mut Vec<Symbol>) -> usize {
        let mut at = 0;
        let mut root = Some(Trie::ROOT);
        while let Some((len, id)) = root.and_then(|root| self.trie.prefixes(root, &word[at..]).last()) {
            tokens.push(Symbol::new(at..at + len, id));
            at += len;
            root = self.continuations;
        }
        at
    }
}
