//! Plain tables: a token per character, per word, or per longest match.

use super::{Missing, Symbol, Unmatched, error::EncodeError, trie::Trie};
use crate::{
    text::char_ranges,
    vocab::{TokenId, Vocab},
};

/// What a plain vocabulary looks up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LookupUnit {
    /// Each character.
    Char,
    /// Each whole piece.
    Word,
    /// The longest token at each place.
    Longest,
}

impl LookupUnit {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            LookupUnit::Char => "char",
            LookupUnit::Word => "word",
            LookupUnit::Longest => "longest",
        }
    }
}

impl std::str::FromStr for LookupUnit {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let units = [LookupUnit::Char, LookupUnit::Word, LookupUnit::Longest];
        let name = if name == "character" { "char" } else { name };
        units.into_iter().find(|unit| unit.name() == name).ok_or_else(|| "expected char, word or longest".to_owned())
    }
}

/// The pieces that are looked up whole, whatever the unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KeptWhole {
    containing: &'static str,
    unknown: TokenId,
}

#[derive(Clone, Debug)]
pub(crate) struct Lookup {
    pub unit: LookupUnit,
    pub unmatched: Unmatched,
    pub kept_whole: Option<KeptWhole>,
    trie: Option<Trie>,
}

impl Lookup {
    pub fn new(vocab: &Vocab, unit: LookupUnit, missing: Missing) -> Self {
        let trie = (unit == LookupUnit::Longest).then(|| Trie::new(vocab.model_keys()));
        Lookup { unit, unmatched: Unmatched::new(vocab, missing), kept_whole: None, trie }
    }

    /// A piece that holds `containing` is one token, or else `unknown`.
    pub fn keeping_whole(self, containing: &'static str, unknown: TokenId) -> Self {
        Lookup { kept_whole: Some(KeptWhole { containing, unknown }), ..self }
    }

    pub fn tokenize(&self, vocab: &Vocab, piece: &[u8], tokens: &mut Vec<Symbol>) -> Result<(), EncodeError> {
        if let Some(KeptWhole { containing, unknown }) = self.kept_whole
            && piece.windows(containing.len()).any(|window| window == containing.as_bytes())
        {
            tokens.push(Symbol::new(0..piece.len(), vocab.lookup(piece).unwrap_or(unknown)));
            return Ok(());
        }
        let mut at = 0;
        while let Some(next_char) = char_ranges(&piece[at..]).next() {
            let rest = &piece[at..];
            let unit_len = if self.unit == LookupUnit::Word { rest.len() } else { next_char.len() };
            let found = match &self.trie {
                Some(trie) => trie.prefixes(Trie::ROOT, rest).last(),
                None => vocab.lookup(&rest[..unit_len]).map(|id| (unit_len, id)),
            };
            let len = found.map_or(unit_len, |(len, _)| len);
            match found {
                Some((_, id)) => tokens.push(Symbol::new(at..at + len, id)),
                None => self.unmatched.resolve(piece, at..at + len, tokens)?,
            }
            at += len;
        }
        Ok(())
    }
}
