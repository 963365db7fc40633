//! A table of tokens and ids, in any of the shapes that Python programs keep one in.

use super::{Datum, spelling::Saved};
use crate::{
    load::{Problem, Result},
    vocab::{MAX_ID, TokenId},
};
use std::collections::BTreeSet;

/// A list under a key with one of these in its name is a vocabulary. Other lists may be anything.
const LIST_NAMES: [&str; 4] = ["vocab", "itos", "id_to", "id2"];

/// The tokens in the order of their ids.
#[derive(PartialEq, Eq)]
pub(super) struct Table(pub Vec<(Saved, TokenId)>);

fn id_of(datum: &Datum) -> Option<TokenId> {
    let id = match datum {
        Datum::Integer(number) => TokenId::try_from(*number).ok(),
        Datum::Text(digits) => digits.parse().ok(),
        _ => None,
    };
    id.filter(|&id| id <= MAX_ID)
}

impl Table {
    /// Whether `datum` is meant as a table, even if some entry of it is wrong.
    pub fn is_meant(datum: &Datum) -> bool {
        match datum {
            Datum::List(items) => !items.is_empty(),
            Datum::Dict(entries) => {
                let count = |test: fn(&(Datum, Datum)) -> bool| entries.iter().filter(|entry| test(entry)).count();
                let by_id = count(|(key, value)| id_of(key).is_some() && Saved::of(value).is_ok());
                2 * by_id > entries.len()
                    || count(|(_, value)| matches!(value, Datum::Integer(_))) == entries.len().max(1)
            }
            _ => false,
        }
    }

    /// Reads `[token, …]`, `{id: token}` or `{token: id}`.
    pub fn of(datum: &Datum) -> Result<Table> {
        let token = |number: usize, datum: &Datum| {
            Saved::of(datum).map_err(|what| Problem::Damaged(format!("entry {number} has {what}")))
        };
        let entry = |(number, (key, value)): (usize, &(Datum, Datum))| {
            let (id, spelled) = if matches!(value, Datum::Integer(_)) { (value, key) } else { (key, value) };
            let not_an_id = || Problem::Damaged(format!("entry {number} has {}, not an id up to {MAX_ID}", id.kind()));
            Ok((token(number, spelled)?, id_of(id).ok_or_else(not_an_id)?))
        };
        let mut entries: Vec<_> = match datum {
            Datum::List(items) => {
                (0..).zip(items).map(|(id, item)| Ok((token(id as usize + 1, item)?, id))).collect::<Result<_>>()?
            }
            Datum::Dict(entries) => (1..).zip(entries).map(entry).collect::<Result<_>>()?,
            other => return Err(Problem::NotATokenizer(format!("it holds {}, not a vocabulary", other.kind()))),
        };
        Saved::read_literals(entries.iter_mut().map(|(token, _)| token));
        entries.sort_by_key(|&(_, id)| id);
        Ok(Table(entries))
    }

    /// The largest table under the keys of a dict, and the keys that hold it. `None` if there is none.
    pub fn nested_in(datum: &Datum) -> Option<Result<(Table, Vec<&str>)>> {
        let is_table = |&(key, value): &(&str, &Datum)| {
            Table::is_meant(value)
                && (matches!(value, Datum::Dict(_)) || LIST_NAMES.iter().any(|name| key.contains(name)))
        };
        let len = |value: &Datum| match value {
            Datum::List(items) => items.len(),
            Datum::Dict(entries) => entries.len(),
            _ => 0,
        };
        let tables = || datum.fields().filter(is_table).filter(|&(key, _)| key != "merges");
        let most = tables().map(|(_, value)| len(value)).max()?;
        let (keys, values): (Vec<_>, Vec<_>) = tables().filter(|(_, value)| len(value) == most).unzip();
        let read =
            |(key, value): (&&str, &Datum)| Table::of(value).map_err(|problem| problem.within(&format!("`{key}`")));
        Some(keys.iter().zip(values).map(read).collect::<Result<Vec<_>>>().and_then(|mut tables| {
            match tables.iter().position(|table| *table != tables[0]) {
                Some(other) => {
                    Err(Problem::Damaged(format!("`{}` and `{}` are different vocabularies", keys[0], keys[other])))
                }
                None => Ok((tables.swap_remove(0), keys)),
            }
        }))
    }

    /// Whether its tokens are bytes, or text with a character for each byte.
    pub fn is_byte_level(&self) -> bool {
        let single = |(token, _): &(Saved, TokenId)| token.bytes(true).ok().filter(|bytes| bytes.len() == 1);
        let has_bytes = self.0.iter().any(|(token, _)| matches!(token, Saved::Bytes(_)));
        let lost_bytes = self.0.iter().filter(|(token, _)| *token == Saved::Text('\u{FFFD}'.into())).count();
        has_bytes || BTreeSet::from_iter(self.0.iter().filter_map(single)).len() + lost_bytes >= 256
    }
}
