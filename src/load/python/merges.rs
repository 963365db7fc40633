//! A list of merges on its own, as a student hands it in.

use super::{
    Datum,
    pickle::is_pickle,
    spelling::{BYTES_LITERAL, Saved},
};
use crate::load::{Problem, Result, merges_txt::pairs_of, source::text_of};
use rustc_hash::FxHashMap;

/// The names of such a file in a folder, in order of preference.
pub(in crate::load) const FILE_NAMES: [&str; 4] = ["merges.pkl", "merges.pickle", "merges.json", "merges.txt"];
/// Each merge of two ids can double a token's length.
const MAX_TOKEN_LEN: usize = 1 << 12;

pub(in crate::load) struct SavedMerges(Vec<[Saved; 2]>);

impl SavedMerges {
    pub fn read(bytes: &[u8], name: Option<&str>) -> Result<SavedMerges> {
        if is_pickle(bytes, name) {
            return SavedMerges::of(&Datum::from_pickle(bytes)?);
        }
        let text = text_of(bytes)?;
        let is_text_file = name.is_some_and(|name| name.ends_with(".txt") || name.ends_with(".bpe"));
        if text.trim_start().starts_with(['[', '{']) && !is_text_file {
            return SavedMerges::of(&Datum::from_json(&text)?);
        }
        let literals = |line| {
            let is_only_literals =
                BYTES_LITERAL.split(line).all(|gap| gap.trim_matches(['(', ')', ',', ' ', '\t']).is_empty());
            let found = Vec::from_iter(BYTES_LITERAL.find_iter(line).map(|found| found.as_str()));
            <[&str; 2]>::try_from(found).ok().filter(|_| is_only_literals).map(<(_, _)>::from)
        };
        let pairs = text.lines().filter(|line| !line.trim().is_empty()).map(literals).collect::<Option<Vec<_>>>();
        let pairs = pairs.map_or_else(|| pairs_of((1..).zip(text.lines())), Ok)?;
        SavedMerges::new(
            pairs.into_iter().map(|(left, right)| [left, right].map(|half| Saved::Text(half.to_owned()))).collect(),
        )
    }

    fn new(mut pairs: Vec<[Saved; 2]>) -> Result<SavedMerges> {
        Saved::read_literals(pairs.iter_mut().flatten());
        if pairs.is_empty() { Err(Problem::damaged("it has no merges")) } else { Ok(SavedMerges(pairs)) }
    }

    /// The merges in `{"vocab": …, "merges": …}` or in `(vocab, merges)`.
    pub fn within(datum: &Datum) -> Option<&Datum> {
        match datum {
            Datum::List(both) => matches!(both[..], [Datum::Dict(_), Datum::List(_)]).then(|| &both[1]),
            _ => datum
                .fields()
                .find(|(key, value)| *key == "merges" && !matches!(value, Datum::Integer(_)))
                .map(|(_, merges)| merges),
        }
    }

    pub fn of(datum: &Datum) -> Result<SavedMerges> {
        let wrong = |number: usize, what: String| Problem::Damaged(format!("merge {number} is {what}"));
        let pair = |(number, item): (usize, &Datum)| match item {
            Datum::List(halves) if halves.len() == 2 => {
                let half = |side: usize| {
                    Saved::of(&halves[side]).map_err(|what| Problem::Damaged(format!("merge {number} has {what}")))
                };
                Ok([half(0)?, half(1)?])
            }
            Datum::Text(line) if line.split(' ').count() == 2 => {
                let (left, right) = line.split_once(' ').unwrap_or_default();
                Ok([left, right].map(|half| Saved::Text(half.to_owned())))
            }
            other => Err(wrong(number, format!("{}, not a pair of tokens", other.kind()))),
        };
        match SavedMerges::within(datum).unwrap_or(datum) {
            Datum::List(items) => SavedMerges::new((1..).zip(items).map(pair).collect::<Result<_>>()?),
            Datum::Dict(entries) if matches!(entries.first(), Some((Datum::List(_), _))) => {
                SavedMerges::of_ids(entries)
            }
            other => Err(Problem::NotATokenizer(format!("it holds {}, not a list of merges", other.kind()))),
        }
    }

    /// `{(left id, right id): new id}`, where the ids below 256 are the bytes, as in minbpe.
    fn of_ids(entries: &[(Datum, Datum)]) -> Result<SavedMerges> {
        let mut tokens = FxHashMap::from_iter((0..=255).map(|byte: u8| (i64::from(byte), vec![byte])));
        let mut pairs = Vec::new();
        for (number, entry) in (1..).zip(entries) {
            let token = |half: &Datum| if let Datum::Integer(id) = half { tokens.get(id).cloned() } else { None };
            let merge = match entry {
                (Datum::List(halves), Datum::Integer(id)) if halves.len() == 2 => {
                    token(&halves[0]).zip(token(&halves[1])).zip(Some(*id))
                }
                _ => None,
            };
            let merge = merge.filter(|((left, right), _)| left.len() + right.len() <= MAX_TOKEN_LEN);
            let ((left, right), id) = merge.ok_or_else(|| {
                Problem::Damaged(format!("merge {number} is not the ids of two earlier tokens with a new id"))
            })?;
            tokens.insert(id, [&left[..], &right].concat());
            pairs.push([left, right].map(Saved::Bytes));
        }
        SavedMerges::new(pairs)
    }

    pub fn bytes(&self, is_byte_level: bool) -> Result<Vec<[Vec<u8>; 2]>> {
        let pair = |(number, [left, right]): (usize, &[Saved; 2])| {
            let half = |half: &Saved| {
                half.bytes(is_byte_level).map_err(|why| Problem::Damaged(format!("merge {number} {why}")))
            };
            Ok([half(left)?, half(right)?])
        };
        (1..).zip(&self.0).map(pair).collect()
    }
}
