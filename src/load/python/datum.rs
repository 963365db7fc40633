//! Python's plain data, from a pickle or from JSON.

use super::pickle::{MAX_DEPTH, screen};
use crate::load::{Problem, Result};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use std::{cell::Cell, fmt};

/// A pickle can refer to one value many times, so a short one could ask for any amount of memory.
const MAX_SIZE: usize = 256 << 20;

#[derive(Debug)]
pub(in crate::load) enum Datum {
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
    /// A list, a tuple or a set.
    List(Vec<Datum>),
    Dict(Vec<(Datum, Datum)>),
    /// A float, a boolean or `None`.
    Other,
}

impl Datum {
    pub fn from_pickle(bytes: &[u8]) -> Result<Datum> {
        screen(bytes)?;
        let mut parser = serde_pickle::Deserializer::new(bytes, serde_pickle::DeOptions::new());
        let datum = Reader { room: &Cell::new(MAX_SIZE), depth: 0 }.deserialize(&mut parser);
        datum.map_err(|error| Problem::Damaged(format!("invalid pickle: {error}")))
    }

    pub fn from_json(text: &str) -> Result<Datum> {
        let mut parser = serde_json::Deserializer::from_str(text);
        let datum = Reader { room: &Cell::new(MAX_SIZE), depth: 0 }.deserialize(&mut parser);
        datum.and_then(|datum| parser.end().map(|()| datum)).map_err(Problem::in_json)
    }

    /// The entries of a dict whose keys are text.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Datum)> {
        let entries = if let Datum::Dict(entries) = self { &entries[..] } else { &[] };
        entries
            .iter()
            .filter_map(|(key, value)| if let Datum::Text(key) = key { Some((key.as_str(), value)) } else { None })
    }

    /// What it is, for a message.
    pub fn kind(&self) -> String {
        match self {
            Datum::Integer(number) => format!("the number {number}"),
            Datum::Text(text) => format!("the text `{}`", crate::text::visible_within(text.as_bytes(), 30)),
            Datum::Bytes(_) => "bytes".to_owned(),
            Datum::List(items) => format!("a list of {}", crate::text::counted(items.len(), "item")),
            Datum::Dict(_) => "a dict".to_owned(),
            Datum::Other => "a float, a boolean or None".to_owned(),
        }
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    /// The bytes that the values may still take.
    room: &'a Cell<usize>,
    depth: usize,
}

impl Reader<'_> {
    fn spend<E: de::Error>(self, size: usize) -> Result<(), E> {
        let room = self.room.get().checked_sub(size).filter(|_| self.depth <= MAX_DEPTH);
        self.room.set(room.ok_or_else(|| E::custom("it is too large or too deeply nested for a vocabulary"))?);
        Ok(())
    }

    fn deeper(self) -> Self {
        Reader { depth: self.depth + 1, ..self }
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Datum;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Datum, D::Error> {
        self.spend(size_of::<Datum>())?;
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Datum;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("plain data")
    }

    fn visit_i64<E>(self, number: i64) -> Result<Datum, E> {
        Ok(Datum::Integer(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Datum, E> {
        Ok(number.try_into().map_or(Datum::Other, Datum::Integer))
    }

    fn visit_f64<E>(self, _: f64) -> Result<Datum, E> {
        Ok(Datum::Other)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Datum, E> {
        Ok(Datum::Other)
    }

    fn visit_unit<E>(self) -> Result<Datum, E> {
        Ok(Datum::Other)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Datum, E> {
        self.spend(text.len()).map(|()| Datum::Text(text.to_owned()))
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Datum, E> {
        self.spend(bytes.len()).map(|()| Datum::Bytes(bytes.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Datum, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self.deeper()).transpose())
            .collect::<Result<_, _>>()
            .map(Datum::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Datum, A::Error> {
        std::iter::from_fn(|| entries.next_entry_seed(self.deeper(), self.deeper()).transpose())
            .collect::<Result<_, _>>()
            .map(Datum::Dict)
    }
}
