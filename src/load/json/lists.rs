//! The long lists of a tokenizer's JSON, read without an allocation per token.

use crate::{
    load::{Problem, Result},
    vocab::{Notation, TokenId, TokenKind, VocabBuilder},
};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::{fmt, ops::Range};

/// Many strings in one buffer.
#[derive(Debug, Default)]
struct Strings {
    text: String,
    ends: Vec<u32>,
}

impl Strings {
    fn push(&mut self, string: &str) {
        self.text.push_str(string);
        self.ends.push(self.text.len() as u32);
    }

    fn iter(&self) -> impl Iterator<Item = &str> {
        self.ends.iter().scan(0, |start, &end| Some(&self.text[std::mem::replace(start, end as usize)..end as usize]))
    }
}

impl<'de> DeserializeSeed<'de> for &mut Strings {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for &mut Strings {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a token")
    }

    fn visit_str<E>(self, string: &str) -> Result<(), E> {
        self.push(string);
        Ok(())
    }
}

/// A vocabulary: `{"token": id, …}`, or Unigram's `[["token", score], …]`.
#[derive(Debug, Default)]
pub(crate) struct Entries {
    spellings: Strings,
    ids: Vec<TokenId>,
    pub scores: Option<Vec<f64>>,
}

impl Entries {
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, TokenId)> {
        self.spellings.iter().zip(self.ids.iter().copied())
    }

    pub fn builder(&self, notation: Notation) -> VocabBuilder {
        let mut builder = VocabBuilder::with_notation(notation);
        let last_empty = self.iter().filter(|(spelling, _)| spelling.is_empty()).last();
        for entry @ (spelling, id) in self.iter() {
            let is_shadowed = spelling.is_empty() && Some(entry) != last_empty;
            builder.push_spelled(id, spelling, is_shadowed.then_some(TokenKind::Unused));
        }
        builder
    }
}

impl<S: AsRef<str>> FromIterator<(S, TokenId)> for Entries {
    fn from_iter<I: IntoIterator<Item = (S, TokenId)>>(tokens: I) -> Self {
        let mut entries = Entries::default();
        for (spelling, id) in tokens {
            entries.spellings.push(spelling.as_ref());
            entries.ids.push(id);
        }
        entries
    }
}

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Entries::default())
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Entries;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a vocabulary: tokens with their ids or scores")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Entries, A::Error> {
        while map.next_key_seed(&mut self.spellings)?.is_some() {
            self.ids.push(map.next_value()?);
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut seq: A) -> Result<Entries, A::Error> {
        let mut scores = Vec::new();
        while let Some((spelling, score)) = seq.next_element::<(String, f64)>()? {
            self.spellings.push(&spelling);
            self.ids.push(scores.len() as TokenId);
            scores.push(score);
        }
        Ok(Entries { scores: Some(scores), ..self })
    }
}

/// Merges, each `"left right"` or `["left", "right"]`.
#[derive(Debug, Default)]
pub(super) struct MergePairs(Strings);

impl MergePairs {
    pub fn len(&self) -> usize {
        self.0.ends.len() / 2
    }

    pub fn within(&self, ranks: Range<usize>) -> impl Iterator<Item = (&str, &str)> {
        let Strings { text, ends } = &self.0;
        let half = |at: usize| &text[at.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[at] as usize];
        ranks.map(move |rank| (half(2 * rank), half(2 * rank + 1)))
    }
}

impl<'de> Deserialize<'de> for MergePairs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(MergePairs::default())
    }
}

impl<'de> Visitor<'de> for MergePairs {
    type Value = MergePairs;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of merges")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut seq: A) -> Result<MergePairs, A::Error> {
        while seq.next_element_seed(OneMerge(&mut self.0))?.is_some() {}
        Ok(self)
    }
}

struct OneMerge<'a>(&'a mut Strings);

impl<'de> DeserializeSeed<'de> for OneMerge<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for OneMerge<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a merge of two tokens")
    }

    fn visit_str<E: de::Error>(self, line: &str) -> Result<(), E> {
        let mut spaces = line.bytes().enumerate().filter(|&(_, byte)| byte == b' ');
        match (spaces.next(), spaces.next()) {
            _ if line.starts_with("#version") => {}
            (Some((at, _)), None) => {
                self.0.push(&line[..at]);
                self.0.push(&line[at + 1..]);
            }
            _ => return Err(E::invalid_value(de::Unexpected::Str(line), &self)),
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        for seen in 0..2 {
            if seq.next_element_seed(&mut *self.0)?.is_none() {
                return Err(de::Error::invalid_length(seen, &self));
            }
        }
        Ok(())
    }
}

pub(crate) fn flat_entries(text: &str) -> Result<Entries> {
    serde_json::from_str(text).map_err(Problem::in_json)
}

/// The keys of a JSON object whose values are not numbers, up to the first key that identifies the format. Stopping
/// there avoids a pass over the vocabulary.
pub(crate) fn leading_keys(text: &str) -> Result<Vec<String>> {
    let mut scan = KeyScan { text, keys: Vec::new(), decided: false };
    match serde_json::Deserializer::from_str(text).deserialize_map(&mut scan) {
        Err(error) if !scan.decided => Err(Problem::in_json(error)),
        _ => Ok(scan.keys),
    }
}

struct KeyScan<'a> {
    text: &'a str,
    keys: Vec<String>,
    decided: bool,
}

impl<'de> Visitor<'de> for &mut KeyScan<'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<&serde_json::value::RawValue>()? {
            let key_end = key.get().as_ptr() as usize - self.text.as_ptr() as usize + key.get().len();
            let value = self.text[key_end..].trim_start_matches([':', ' ', '\t', '\r', '\n']);
            if !value.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
                self.keys.push(key.get().trim_matches('"').to_owned());
                let has = |name| self.keys.iter().take(64).any(|key| key == name);
                self.decided = has("model") || (has("config") && has("vocab"));
            }
            if self.decided {
                return Ok(());
            }
            map.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}
