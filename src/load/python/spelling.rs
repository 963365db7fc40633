//! The ways in which Python programs write a token down.

use super::Datum;
use crate::vocab::notation::byte_of_char;
use regex::Regex;
use std::sync::LazyLock;

/// What `repr` makes of bytes.
pub(super) static BYTES_LITERAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"b'(?:[^'\\]|\\.)*'|b"(?:[^"\\]|\\.)*""#).expect("the expression is valid"));

/// A token as it was saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Saved {
    Bytes(Vec<u8>),
    /// In a byte-level vocabulary, each of its characters stands for a byte.
    Text(String),
}

impl Saved {
    /// Fails with what `datum` is instead.
    pub fn of(datum: &Datum) -> Result<Saved, String> {
        let byte = |item: &Datum| if let Datum::Integer(number) = item { u8::try_from(*number).ok() } else { None };
        let saved = match datum {
            Datum::Text(text) => Some(Saved::Text(text.clone())),
            Datum::Bytes(bytes) => Some(Saved::Bytes(bytes.clone())),
            Datum::List(items) => items.iter().map(byte).collect::<Option<_>>().map(Saved::Bytes),
            _ => None,
        };
        saved.ok_or_else(|| format!("{}, not a token as bytes, as text or as a list of byte values", datum.kind()))
    }

    /// The bytes of a token that was saved by `str` or `repr`, such as `b' t'`.
    fn literal(&self) -> Option<Saved> {
        let Saved::Text(text) = self else { return None };
        BYTES_LITERAL.find(text).filter(|found| found.len() == text.len())?;
        text.parse::<py_literal::Value>().ok()?.as_bytes().cloned().map(Saved::Bytes)
    }

    /// If all of `tokens` are such literals, replaces them by their bytes.
    pub fn read_literals<'t>(tokens: impl Iterator<Item = &'t mut Saved>) {
        let read: Option<Vec<_>> = tokens.map(|token| Some((token.literal()?, token))).collect();
        for (bytes, token) in read.into_iter().flatten() {
            *token = bytes;
        }
    }

    /// GPT-2's alphabet and Latin-1 agree wherever both have a character, so either can be read without knowing which.
    pub fn bytes(&self, is_byte_level: bool) -> Result<Vec<u8>, String> {
        let byte = |c: char| match byte_of_char(c).or(u8::try_from(c).ok()) {
            Some(byte) => Ok(byte),
            None if c == char::REPLACEMENT_CHARACTER => {
                Err("has U+FFFD, so decoding lost its bytes; save the bytes themselves".to_owned())
            }
            None => {
                Err(format!("has U+{:04X}, which stands for no byte in GPT-2's alphabet or in Latin-1", u32::from(c)))
            }
        };
        match self {
            Saved::Bytes(bytes) => Ok(bytes.clone()),
            Saved::Text(text) if is_byte_level => text.chars().map(byte).collect(),
            Saved::Text(text) => Ok(text.clone().into_bytes()),
        }
    }
}
