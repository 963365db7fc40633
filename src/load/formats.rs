//! The table of formats, which is shared by detection, folder search, hub downloads and messages.
//!
//! A new format is a module that reads it, a row here, and a name in [`Format`](crate::pipeline::Format).

use super::{
    Problem, Result, clip,
    config::Config,
    flat, gguf, json, merges_txt, minbpe,
    python::{self, Datum},
    ranks, sentencepiece,
    source::Source,
    tekken, transformers, vocab_txt,
};
use crate::{Tokenizer, text::list};

pub(super) struct FileFormat {
    /// The format's name in messages.
    name: &'static str,
    /// Its file names in a model folder, in order of preference. `*` matches anything.
    file_names: &'static [&'static str],
    /// The names to ask the hub for, each followed by the other files that it needs.
    pub hub_names: &'static [&'static [&'static str]],
    pub reader: Reader,
}

/// A reader returns `None` for a file of another format.
pub(super) enum Reader {
    Binary(fn(&[u8], &Source<'_>) -> Option<Result<Tokenizer>>),
    /// Also gets the object's [leading keys](json::leading_keys).
    Json(fn(&str, &[String], &Source<'_>) -> Option<Result<Tokenizer>>),
    Lines(fn(&str, &Source<'_>) -> Option<Result<Tokenizer>>),
}

/// In order of preference: the more of the pipeline a file records, the less must be assumed.
pub(super) static FORMATS: [FileFormat; 13] = [
    FileFormat {
        name: "tokenizer.json",
        file_names: &["tokenizer.json"],
        hub_names: &[&["tokenizer.json"]],
        reader: Reader::Json(|text, keys, source| {
            has(keys, "model")
                .then(|| Config::describing(source, |config| transformers::open(json::read(text)?, config)))
        }),
    },
    FileFormat {
        name: "tekken.json",
        file_names: &["tekken.json", "tekken*.json"],
        hub_names: &[&["tekken.json"]],
        reader: Reader::Json(|text, keys, source| {
            (has(keys, "config") && has(keys, "vocab"))
                .then(|| Config::describing(source, |config| transformers::open(tekken::read(text)?, config)))
        }),
    },
    FileFormat {
        name: "a SentencePiece .model",
        file_names: &["tokenizer.model", "*.model", "*.model.v*", "*.spm"],
        hub_names: &[
            &["tokenizer.model"],
            &["spiece.model"],
            &["sentencepiece.bpe.model"],
            &["sentencepiece.model"],
            &["spm.model"],
            &["source.spm", "vocab.json"],
        ],
        reader: Reader::Binary(|bytes, source| {
            sentencepiece::is_model(bytes)
                .then(|| Config::describing(source, |config| transformers::open_sentencepiece(bytes, config, source)))
        }),
    },
    FileFormat {
        name: "a .tiktoken rank file",
        file_names: &["*.tiktoken"],
        hub_names: &[&["qwen.tiktoken"]],
        reader: Reader::Lines(|text, source| {
            ranks::is_rank_file(text).then(|| {
                Config::describing(source, |config| transformers::open(ranks::read(text, source.loader)?, config))
            })
        }),
    },
    FileFormat {
        name: "minbpe's .model",
        file_names: &[],
        hub_names: &[],
        reader: Reader::Lines(|text, _| minbpe::is_model(text).then(|| minbpe::read(text))),
    },
    FileFormat {
        name: "CLIP's bpe_simple_vocab",
        file_names: &[],
        hub_names: &[],
        reader: Reader::Binary(|bytes, _| clip::is_vocab(bytes).then(|| clip::read(bytes))),
    },
    FileFormat {
        name: "vocab.json",
        file_names: &["encoder.json", "vocab.json"],
        hub_names: &[&["vocab.json", "merges.txt"]],
        reader: Reader::Json(|text, keys, source| keys.is_empty().then(|| from_vocab_json(text, source))),
    },
    FileFormat {
        name: "a vocab.pkl",
        file_names: &["vocab.pkl", "*vocab*.pkl", "vocab.pickle", "meta.pkl"],
        hub_names: &[],
        reader: Reader::Binary(|bytes, source| {
            let read = |datum: Datum| {
                python::read(&datum, source)
                    .unwrap_or_else(|| Err(unrecognised("this pickle has no table of tokens and ids")))
            };
            python::is_pickle(bytes, source.file_name()).then(|| Datum::from_pickle(bytes).and_then(read))
        }),
    },
    FileFormat {
        name: "a JSON table by id, or under a key",
        file_names: &[],
        hub_names: &[],
        reader: Reader::Json(|text, keys, source| {
            Config::reject(source, keys.iter().map(String::as_str)).ok()?;
            python::read(&Datum::from_json(text).ok()?, source)
        }),
    },
    FileFormat {
        name: "a JSON list of tokens",
        file_names: &[],
        hub_names: &[],
        reader: Reader::Lines(|text, source| {
            let first = text.trim_start().strip_prefix('[')?.trim_start().chars().next()?;
            let is_named = source.file_name().is_some_and(|name| name.ends_with(".json"));
            match Datum::from_json(text) {
                Ok(list) => python::read(&list, source),
                Err(problem) => (is_named && "\"[".contains(first)).then_some(Err(problem)),
            }
        }),
    },
    FileFormat {
        name: "merges.txt",
        file_names: &[],
        hub_names: &[],
        reader: Reader::Lines(|text, source| {
            merges_txt::is_merges_file(text, source.path).then(|| from_merges_txt(text, source))
        }),
    },
    FileFormat {
        name: "vocab.txt",
        file_names: &["vocab.txt"],
        hub_names: &[&["vocab.txt"]],
        reader: Reader::Lines(|text, source| {
            Some(Config::load_with(source, |config| {
                let tokenizer = match flat::entries_by_line(text).filter(|_| config.family().is_none()) {
                    Some(entries) => Some(flat::read(&entries, source.loader.lookup, config)?),
                    None => vocab_txt::read(text, config)?,
                };
                transformers::open(tokenizer.ok_or_else(|| unrecognised("its format is not recognised"))?, config)
            }))
        }),
    },
    FileFormat {
        name: "a .gguf",
        // In a split model, the first part has the vocabulary, and its name sorts first.
        file_names: &["*.gguf"],
        hub_names: &[],
        reader: Reader::Binary(|bytes, source| {
            bytes.starts_with(gguf::MAGIC).then(|| gguf::read(bytes, bytes.len() as u64, source))
        }),
    },
];

fn has(keys: &[String], key: &str) -> bool {
    keys.iter().any(|known| known == key)
}

fn from_vocab_json(text: &str, source: &Source<'_>) -> Result<Tokenizer> {
    let entries = json::flat_entries(text);
    let lookup = source.loader.lookup;
    Config::reject(source, entries.iter().flat_map(|entries| entries.iter().map(|(spelling, _)| spelling)))?;
    let entries = entries?;
    let partner = merges_txt::partner_of(source.path);
    let names = partner.iter().map(String::as_str).chain(["merges.txt"]).filter(|_| lookup.is_none());
    match names.filter_map(|name| source.sibling(name).transpose()).next().transpose()? {
        Some(merges) => {
            Config::load_with(source, |config| transformers::open(merges_txt::read(&entries, &merges, config)?, config))
        }
        None => match python::merges_beside(source)? {
            Some(merges) => {
                python::open_with_merges(&entries, &merges, entries.iter().any(|(token, _)| token == "Ġ"), source)
            }
            None => {
                Config::load_with(source, |config| transformers::open(flat::read(&entries, lookup, config)?, config))
            }
        },
    }
}

fn from_merges_txt(text: &str, source: &Source<'_>) -> Result<Tokenizer> {
    let name = merges_txt::partner_of(source.path).unwrap_or_else(|| "vocab.json".to_owned());
    let alone = || Problem::NotATokenizer(format!("this is a list of merges, and its {name} is not beside it"));
    let entries = json::flat_entries(&source.sibling(&name)?.ok_or_else(alone)?);
    let entries = entries.map_err(|problem| problem.within(&name))?;
    Config::load_with(source, |config| transformers::open(merges_txt::read(&entries, text, config)?, config))
}

fn file_names() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().flat_map(|format| format.file_names).copied()
}

/// The priority of this file name when choosing a folder's tokenizer. Lower is better.
pub(super) fn preference(name: &str) -> Option<usize> {
    file_names().position(|pattern| matches_pattern(name, pattern))
}

fn matches_pattern(name: &str, pattern: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return name == pattern };
    let mut rests = (0..=name.len()).filter_map(|at| name.strip_prefix(head)?.get(at..));
    rests.any(|rest| matches_pattern(rest, tail))
}

/// Whether `name` has the extension of a known tokenizer format.
pub(super) fn has_known_extension(name: &str) -> bool {
    let extension = |name| Some(str::rsplit_once(name, '.')?.1);
    extension(name).is_some_and(|own| file_names().any(|pattern| extension(pattern) == Some(own)))
}

/// The formats that a folder is searched for, as a list for messages.
pub(super) fn names() -> String {
    list(FORMATS.iter().filter(|format| !format.file_names.is_empty()).map(|format| format.name.to_owned()), "or")
}

pub(super) fn unrecognised(why: &str) -> Problem {
    Problem::NotATokenizer(format!("{why}; expected {}", names()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_the_hub_is_asked_for_is_found_in_a_folder_in_the_same_order() {
        let names = FORMATS.iter().flat_map(|format| format.hub_names);
        let preferences: Option<Vec<_>> = names.map(|files| preference(files[0])).collect();
        assert!(preferences.unwrap().is_sorted());
        assert_eq!(
            ["tekken_240911.json", "tokenizer.model.v3", "model.json"].map(preference),
            [Some(2), Some(5), None]
        );
    }
}
