//! Vocabularies and merges as Python programs save them without a library: in pickles, or in JSON of their own.

mod datum;
mod merges;
mod pickle;
mod spelling;
mod table;

pub(super) use datum::Datum;
pub(super) use merges::{FILE_NAMES as MERGES_FILES, SavedMerges};
pub(super) use pickle::is_pickle;

use super::{Problem, Result, config::Config, flat, json::Entries, merges_txt, source::Source, transformers};
use crate::{Tokenizer, account::Remark, vocab::notation::char_of_byte};
use table::Table;

/// `None` if `datum` holds no vocabulary.
pub(super) fn read(datum: &Datum, source: &Source<'_>) -> Option<Result<Tokenizer>> {
    let merges = SavedMerges::within(datum);
    let (table, keys) = match datum {
        Datum::List(both) if merges.is_some() => (Table::of(&both[0]), Vec::new()),
        Datum::List(_) if Table::of(datum).is_err() && SavedMerges::of(datum).is_ok() => {
            return Some(Err(Problem::NotATokenizer(
                "this is a list of merges; open its vocabulary, or the folder that has both".into(),
            )));
        }
        _ if Table::is_meant(datum) => return Some(Table::of(datum).and_then(|table| open(&table, None, source))),
        _ => match Table::nested_in(datum)? {
            Ok((table, keys)) => (Ok(table), keys),
            Err(problem) => return Some(Err(problem)),
        },
    };
    let opened = table.and_then(|table| open(&table, merges.map(SavedMerges::of).transpose()?, source));
    Some(opened.map(|mut tokenizer| {
        let unused = datum.fields().filter(|(key, _)| !keys.contains(key) && *key != "merges");
        let file = source.file_name().unwrap_or_default();
        tokenizer.about.account.extend(unused.map(|(key, _)| Remark::unused_key(key).in_file(file)));
        tokenizer
    }))
}

/// The merges in the file beside the vocabulary: `a-merges.txt` for `a-vocab.pkl`, or else one named `merges`.
pub(super) fn merges_beside(source: &Source<'_>) -> Result<Option<SavedMerges>> {
    let stem = source.file_name().and_then(|name| Some(name.rsplit_once('.')?.0)).filter(|stem| stem.contains("vocab"));
    let Some(stem) = stem.filter(|_| source.loader.lookup.is_none()) else { return Ok(None) };
    let partners = MERGES_FILES.map(|name| name.replace("merges", &stem.replace("vocab", "merges")));
    let mut names = partners.iter().map(String::as_str).chain(MERGES_FILES);
    let found = names.find_map(|name| Some((name, source.read_beside(name)?)));
    found
        .map(|(name, bytes)| SavedMerges::read(&bytes?, Some(name)).map_err(|problem| problem.within(name)))
        .transpose()
}

fn open(table: &Table, merges: Option<SavedMerges>, source: &Source<'_>) -> Result<Tokenizer> {
    let merges = merges.map_or_else(|| merges_beside(source), |merges| Ok(Some(merges)))?;
    let is_byte_level = table.is_byte_level();
    let spell = |(token, id): &(spelling::Saved, _)| match token.bytes(is_byte_level) {
        Ok(bytes) => Ok((spelled(&bytes, is_byte_level), *id)),
        Err(why) => Err(Problem::Damaged(format!("the token with id {id} {why}"))),
    };
    let entries: Entries = table.0.iter().map(spell).collect::<Result<_>>()?;
    match merges {
        Some(merges) => open_with_merges(&entries, &merges, is_byte_level, source),
        None if is_byte_level => Err(Problem::NotATokenizer(format!(
            "this is the vocabulary of a byte-level BPE, and its merges are not beside it as {}",
            crate::text::list(MERGES_FILES.map(str::to_owned), "or")
        ))),
        None => Config::load_with(source, |config| {
            transformers::open(flat::read(&entries, source.loader.lookup, config)?, config)
        }),
    }
}

pub(super) fn open_with_merges(
    entries: &Entries,
    merges: &SavedMerges,
    is_byte_level: bool,
    source: &Source<'_>,
) -> Result<Tokenizer> {
    let merges = Vec::from_iter(
        merges.bytes(is_byte_level)?.into_iter().map(|halves| halves.map(|half| spelled(&half, is_byte_level))),
    );
    let pairs = Vec::from_iter(merges.iter().map(|[left, right]| (left.as_str(), right.as_str())));
    Config::load_with(source, |config| transformers::open(merges_txt::read_pairs(entries, &pairs, config)?, config))
}

/// A token as `vocab.json` has it.
fn spelled(bytes: &[u8], is_byte_level: bool) -> String {
    match str::from_utf8(bytes) {
        Ok(text) if !is_byte_level => text.to_owned(),
        _ => bytes.iter().copied().map(char_of_byte).collect(),
    }
}
