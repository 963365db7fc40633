//! Recognises a tokenizer file by its content, whatever its name.

use super::{
    Loader, MAX_FILE_LEN, Problem, Result, config::Config, flat, gguf, json, merges_txt, ranks, sentencepiece, tekken,
    vocab_txt,
};
use crate::{
    Tokenizer,
    text::{decode_text, packing_of},
};
use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

pub(super) fn read_file(path: &Path, loader: &Loader<'_>) -> Result<Tokenizer> {
    let file = File::open(path)?;
    let len = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
    let mut reader = BufReader::with_capacity(1 << 16, file);
    let mut tokenizer = if reader.fill_buf()?.starts_with(gguf::MAGIC) {
        gguf::read(reader, len.unwrap_or(u64::MAX), loader)?
    } else {
        reject_impostor(reader.buffer())?;
        read_bytes(&read_limited(reader, len)?, Some(path), loader)?
    };
    tokenizer.about.path = Some(path.to_owned());
    Ok(tokenizer)
}

pub(super) fn read_limited(reader: impl Read, len: Option<u64>) -> Result<Vec<u8>> {
    if len.is_some_and(|len| len > MAX_FILE_LEN) {
        return Err(Problem::TooLarge);
    }
    let mut bytes = Vec::with_capacity(len.unwrap_or(0) as usize);
    match reader.take(MAX_FILE_LEN + 1).read_to_end(&mut bytes)? {
        len if len as u64 > MAX_FILE_LEN => Err(Problem::TooLarge),
        _ => Ok(bytes),
    }
}

/// The text of a file that may be beside a tokenizer.
pub(super) fn read_sibling(path: Option<&Path>, name: &str) -> Result<Option<String>> {
    let Some(path) = path.map(|path| path.with_file_name(name)).filter(|path| path.is_file()) else { return Ok(None) };
    let read = || {
        let bytes = read_limited(File::open(&path)?, None)?;
        reject_placeholder(&bytes)?;
        Ok(Some(decode_text(&bytes)?.into_owned()))
    };
    read().map_err(|problem: Problem| problem.within(name))
}

pub(super) fn read_bytes(bytes: &[u8], path: Option<&Path>, loader: &Loader<'_>) -> Result<Tokenizer> {
    if bytes.starts_with(gguf::MAGIC) {
        return gguf::read(bytes, bytes.len() as u64, loader);
    }
    reject_impostor(bytes)?;
    if sentencepiece::is_model(bytes) {
        return Config::describing(path, |config| sentencepiece::read(bytes, config));
    }
    let text = decode_text(bytes).map_err(|error| unrecognised(&format!("it is not text ({error})")))?;
    if text.trim().is_empty() {
        Err(Problem::NotATokenizer("the file is empty".into()))
    } else if is_json_object(&text) {
        read_json(&text, path, loader)
    } else if ranks::is_rank_file(&text) {
        Config::describing(path, |_| ranks::read(&text, loader))
    } else if merges_txt::is_merges_file(&text, path) {
        let name = merges_txt::partner_of(path).unwrap_or_else(|| "vocab.json".to_owned());
        let vocab = read_sibling(path, &name)?;
        let vocab = vocab.ok_or_else(|| {
            Problem::NotATokenizer(format!("this is a list of merges, and its {name} is not beside it"))
        })?;
        let entries = json::flat_entries(&vocab).map_err(|problem| problem.within(&name))?;
        Config::deciding(path, |config| merges_txt::read(&entries, &text, config))
    } else {
        Config::deciding(path, |config| {
            vocab_txt::read(&text, config)?.ok_or_else(|| unrecognised("its format is not recognised"))
        })
    }
}

fn is_json_object(text: &str) -> bool {
    text.trim_start()
        .strip_prefix('{')
        .is_some_and(|rest| matches!(rest.trim_start().chars().next(), None | Some('"' | '}')))
}

fn read_json(text: &str, path: Option<&Path>, loader: &Loader<'_>) -> Result<Tokenizer> {
    let keys = json::leading_keys(text)?;
    let has = |key: &str| keys.iter().any(|known| known == key);
    if has("model") {
        Config::describing(path, |_| json::read(text))
    } else if has("config") && has("vocab") {
        Config::describing(path, |_| tekken::read(text))
    } else if ["tokenizer_class", "model_max_length", "model_type", "unk_token", "added_tokens_decoder"]
        .into_iter()
        .any(has)
    {
        Err(Problem::NotATokenizer("this is a configuration file, not a tokenizer; open its folder instead".into()))
    } else if let Some(key) = keys.first() {
        Err(unrecognised(&format!("this JSON has no `model`, and its `{key}` is not a token id")))
    } else {
        let entries = json::flat_entries(text)?;
        let (beside, partner) = (path.filter(|_| loader.lookup.is_none()), merges_txt::partner_of(path));
        let names = partner.iter().map(String::as_str).chain(["merges.txt"]);
        match names.filter_map(|name| read_sibling(beside, name).transpose()).next().transpose()? {
            Some(merges) => Config::deciding(path, |config| merges_txt::read(&entries, &merges, config)),
            None => Config::deciding(path, |config| flat::read(&entries, loader.lookup, config)),
        }
    }
}

fn unrecognised(why: &str) -> Problem {
    Problem::NotATokenizer(format!(
        "{why}; expected tokenizer.json, vocab.json, vocab.txt, tekken.json, a SentencePiece model, a rank file or GGUF"
    ))
}

/// Names what a failed download or clone leaves in a file's place.
pub(super) fn reject_placeholder(bytes: &[u8]) -> Result<()> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(256)])
        .trim_start_matches('\u{FEFF}')
        .trim_start()
        .to_ascii_lowercase();
    let what = if start.starts_with("version https://git-lfs") {
        "this is a Git LFS pointer, not the file itself; run `git lfs pull`"
    } else if ["<!doctype html", "<html", "<head>", "<?xml"].iter().any(|tag| start.starts_with(tag)) {
        "this is an HTML page, probably an error or a viewer saved in place of the file; download the raw file"
    } else {
        return Ok(());
    };
    Err(Problem::NotATokenizer(what.into()))
}

fn reject_impostor(bytes: &[u8]) -> Result<()> {
    let what = match bytes {
        [b'P', b'K', 3, 4, ..] => {
            "this is a zip archive or a PyTorch checkpoint, not a tokenizer; open the model's folder"
        }
        [_, _, _, _, 0, 0, 0, 0, b'{', ..] => {
            "this is a safetensors file of weights, not a tokenizer; open the model's folder"
        }
        _ => match packing_of(bytes) {
            Some(packing) => packing,
            None => return reject_placeholder(bytes),
        },
    };
    Err(Problem::NotATokenizer(what.into()))
}
