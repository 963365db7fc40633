//! Finds tokens by text, id, bytes or regular expression.

use crate::{
    text::visible_within,
    vocab::{Token, TokenId, TokenKind, Vocab, notation},
};
use memchr::memmem::Finder;
use std::{cmp::Reverse, str::FromStr};

/// Why a search cannot run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid regular expression: {0}")]
pub struct QueryError(String);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a token; give a token's exact text, with any space before it, or # and its id")]
pub struct NoSuchToken(String);

/// What to look for in a vocabulary.
///
/// | Written | Finds |
/// |---|---|
/// | `berry` | tokens that contain the text; a space, `·` or `Ġ` all mean a space |
/// | `496` | the token with that id, then those that contain the digits |
/// | `#496` | only that id |
/// | `0xE4B8`, `\xE4\xB8` | tokens that contain those bytes |
/// | `/^un.*ly$/`, `re:^un` | tokens that match the regular expression |
#[derive(Clone, Debug, Default)]
pub struct Query {
    id: Option<TokenId>,
    /// Ways to read the text, any of which may be contained.
    needles: Vec<Vec<u8>>,
    regex: Option<regex::bytes::Regex>,
}

/// The order of search results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// An exact match first, then by id.
    #[default]
    Id,
    /// By merge rank, or by score in a Unigram model.
    Rank,
    /// Longest first.
    Length,
    /// By bytes.
    Text,
}

impl Order {
    pub const ALL: &[Order] = &[Order::Id, Order::Rank, Order::Length, Order::Text];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Order::Id => "id",
            Order::Rank => "rank",
            Order::Length => "length",
            Order::Text => "text",
        }
    }
}

impl FromStr for Order {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Order::ALL.iter().copied().find(|order| order.name() == name).ok_or("expected id, rank, length or text")
    }
}

impl FromStr for Query {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        let slashed =
            text.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')).filter(|inner| inner.contains(|c| c != '/'));
        if let Some(source) = text.strip_prefix("re:").or(slashed) {
            let last_line =
                |error: regex::Error| QueryError(error.to_string().lines().last().unwrap_or("").replace("error: ", ""));
            return Ok(Query { regex: Some(regex::bytes::Regex::new(source).map_err(last_line)?), ..Query::default() });
        }
        let id_in = |digits: &str| digits.parse().ok().filter(|_| !digits.starts_with('+'));
        if let Some(id) = text.strip_prefix('#').and_then(id_in) {
            return Ok(Query { id: Some(id), ..Query::default() });
        }
        Ok(Query { id: id_in(text), needles: if text.is_empty() { Vec::new() } else { readings(text) }, regex: None })
    }
}

fn readings(text: &str) -> Vec<Vec<u8>> {
    let with_blanks =
        text.replace('·', " ").replace('↵', "\n").replace('⇥', "\t").replace(r"\n", "\n").replace(r"\t", "\t");
    let mut unspelled = Vec::new();
    let is_spelled = text.contains(['Ġ', 'Ċ', 'ĉ']) && notation::unspell_into(text, &mut unspelled);
    let mut readings = vec![text.as_bytes().to_vec(), with_blanks.into_bytes()];
    readings.extend(is_spelled.then_some(unspelled).into_iter().chain(hex_bytes(text)));
    readings.dedup();
    readings
}

/// A last half byte is ignored, so that results follow the typing.
fn hex_bytes(text: &str) -> Option<Vec<u8>> {
    let digits = text
        .starts_with("0x")
        .then_some(text)
        .or(text.strip_prefix(r"\x"))?
        .replace("0x", "")
        .replace(r"\x", "")
        .replace(' ', "");
    let digits: Vec<u8> = digits.chars().map(|digit| Some(digit.to_digit(16)? as u8)).collect::<Option<_>>()?;
    (digits.len() > 1).then(|| digits.as_chunks().0.iter().map(|[high, low]| high << 4 | low).collect())
}

impl Query {
    /// A query for [`exact`](Self::exact), in which only `#496` is an id and nothing is a regex.
    pub fn naming(token: &str) -> Query {
        Query { id: token.strip_prefix('#').and_then(|id| id.parse().ok()), needles: readings(token), regex: None }
    }

    fn needles_in(&self, vocab: &Vocab) -> Vec<Vec<u8>> {
        let marked = |needle: &Vec<u8>| {
            let text = std::str::from_utf8(needle).ok().filter(|text| text.contains(' '))?;
            Some(text.replace(' ', vocab.notation().space_marker?.encode_utf8(&mut [0; 4])).into_bytes())
        };
        self.needles.iter().cloned().chain(self.needles.iter().filter_map(marked)).collect()
    }

    /// The token that the query names outright: by its whole text, or else by its id.
    pub fn exact<'v>(&self, vocab: &'v Vocab) -> Option<Token<'v>> {
        let by_text = self.needles_in(vocab).into_iter().find_map(|needle| vocab.id_of_label(&needle));
        vocab.token(by_text.or(self.id)?)
    }

    /// The id that a person means by `name`: `#` and a number, or else the text of a token.
    pub fn id_named(name: &str, vocab: &Vocab) -> Result<TokenId, NoSuchToken> {
        let query = Query::naming(name);
        query
            .id
            .or_else(|| query.exact(vocab).map(Token::id))
            .ok_or_else(|| NoSuchToken(visible_within(name.as_bytes(), 40)))
    }

    /// The ids of the tokens that match. An empty query matches all.
    pub fn search(&self, vocab: &Vocab, order: Order) -> Vec<TokenId> {
        let mut found = self.matches(vocab);
        let token = |id: &TokenId| vocab.token(*id);
        match order {
            Order::Id => {
                for first in [self.exact(vocab).map(Token::id), self.id].into_iter().flatten() {
                    if let Some(at) = found.iter().position(|&id| id == first) {
                        found[..=at].rotate_right(1);
                    }
                }
            }
            Order::Rank if vocab.merges().is_none() => {
                let score = |id: &TokenId| vocab.scores().get(*id as usize).copied().unwrap_or(0.0);
                found.sort_by(|a, b| score(b).total_cmp(&score(a)));
            }
            Order::Rank => found.sort_by_cached_key(|id| token(id).and_then(Token::rank).map_or(u64::MAX, u64::from)),
            Order::Length => found.sort_by_cached_key(|id| Reverse(token(id).map(|token| token.bytes().len()))),
            Order::Text => found.sort_by_cached_key(|id| token(id).map(Token::label)),
        }
        found
    }

    /// The number that was written without `#`, which may then be a rank.
    pub(super) fn bare_number(&self) -> Option<u32> {
        self.id.filter(|_| !self.needles.is_empty())
    }

    /// The matches, without taking a bare number for an id.
    pub(super) fn matches_by_text(&self, vocab: &Vocab) -> Vec<TokenId> {
        Query { id: self.id.filter(|_| self.needles.is_empty()), ..self.clone() }.matches(vocab)
    }

    fn matches(&self, vocab: &Vocab) -> Vec<TokenId> {
        let Some(regex) = &self.regex else { return self.plain_matches(vocab) };
        let is_match = |token: &Token<'_>| {
            regex.is_match(token.label()) || (*token.text() != *token.label() && regex.is_match(&token.text()))
        };
        vocab.tokens().filter(is_match).map(Token::id).collect()
    }

    fn plain_matches(&self, vocab: &Vocab) -> Vec<TokenId> {
        let needles = self.needles_in(vocab);
        if self.id.is_none() && needles.is_empty() {
            return vocab.tokens().map(Token::id).collect();
        }
        let finders: Vec<_> = needles.iter().map(Finder::new).collect();
        let mut key_matches = vec![false; vocab.id_limit() as usize];
        for id in finders.iter().flat_map(|finder| vocab.ids_containing(finder)) {
            key_matches[id as usize] = true;
        }
        let contains = |bytes: &[u8]| finders.iter().any(|finder| finder.find(bytes).is_some());
        let is_match = |&id: &TokenId| match vocab.kind(id) {
            None => false,
            _ if self.id == Some(id) => true,
            // Only the other kinds can be outside the table, or have bytes other than their key.
            Some(TokenKind::Ordinary) => key_matches[id as usize],
            Some(_) => vocab.token(id).is_some_and(|token| contains(token.label()) || contains(token.bytes())),
        };
        (0..vocab.id_limit()).filter(is_match).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_by_text_id_bytes_and_regex() {
        let tokenizer = crate::load::open("cl100k").unwrap();
        let search = |query: &str, order| query.parse::<Query>().unwrap().search(tokenizer.vocab(), order);
        assert_eq!(search("berry", Order::Id)[..2], [15717, 37062]);
        for spelling in
            [" strawberry", "·strawberry", "Ġstrawberry", "#73700", "73700", "/^ strawberr.$/", "re:^ strawberry"]
        {
            assert_eq!(search(spelling, Order::Id), [73700], "{spelling}");
        }
        assert_eq!(search("123", Order::Id), [123, 4513]);
        for bytes in ["0xE4B8AD", "0xe4 0xb8 0xad", r"\xE4\xB8\xAD"] {
            assert_eq!(search(bytes, Order::Id)[0], 16325, "{bytes}");
        }
        assert_eq!(search("//", Order::Id)[0], 322);
        assert_eq!(tokenizer.vocab().token(search("", Order::Length)[0]).unwrap().bytes().len(), 128);
        assert_eq!("re:(".parse::<Query>().unwrap_err().to_string(), "invalid regular expression: unclosed group");
    }
}
