//! Recognises a tokenizer file by its content, whatever its name.

use super::{
    Problem, Result, clip,
    config::Config,
    formats::{FORMATS, Reader, unrecognised},
    gguf, json,
    source::{Source, read_limited, reject_placeholder},
};
use crate::{
    Tokenizer,
    pipeline::{Format, WeightFolder},
    text::{ContainerKind, decode_text},
};
use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
    sync::Arc,
};

pub(super) fn read_file(path: &Path, source: Source<'_>) -> Result<Tokenizer> {
    let file = File::open(path)?;
    let len = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
    let mut reader = BufReader::with_capacity(1 << 16, file);
    // Gigabytes of weights follow a GGUF's header, so it is the only format that is not read whole.
    let mut tokenizer = if reader.fill_buf()?.starts_with(gguf::MAGIC) {
        gguf::read(reader, len.unwrap_or(u64::MAX), &source)?
    } else {
        reject_impostor(reader.buffer())?;
        read_bytes(&read_limited(reader, len)?, &source)?
    };
    let about = &mut tokenizer.about;
    if source.folders.is_none() && !source.is_from_ollama && about.format != Format::Gguf {
        let beside =
            source.model_folders().iter().map(|folder| WeightFolder { folder: folder.clone(), is_adapter: false });
        Arc::make_mut(&mut about.claims).weight_folders = beside.collect();
    }
    about.path = Some(path.to_owned());
    about.files = source.into_files_read();
    Ok(tokenizer)
}

pub(super) fn read_bytes(bytes: &[u8], source: &Source<'_>) -> Result<Tokenizer> {
    let readers = || FORMATS.iter().map(|format| &format.reader);
    reject_impostor(bytes)?;
    let as_binary = |reader: &Reader| if let Reader::Binary(read) = reader { read(bytes, source) } else { None };
    if let Some(read) = readers().find_map(as_binary) {
        return read;
    }
    let text = decode_text(bytes).map_err(|error| unrecognised(&format!("it is not text ({error})")))?;
    reject_placeholder(text.as_bytes())?;
    if text.trim().is_empty() {
        return Err(Problem::NotATokenizer("the file is empty".into()));
    }
    let keys = is_json_object(&text).then(|| json::leading_keys(&text)).transpose()?;
    let as_text = |reader: &Reader| match (reader, &keys) {
        (Reader::Json(read), Some(keys)) => read(&text, keys, source),
        (Reader::Lines(read), None) => read(&text, source),
        _ => None,
    };
    readers().find_map(as_text).unwrap_or_else(|| {
        let keys = keys.iter().flatten().map(String::as_str);
        Config::reject(source, keys.clone())?;
        let key = keys.into_iter().next().unwrap_or_default();
        Err(unrecognised(&format!("this JSON has no `model`, and its `{key}` is not a token id")))
    })
}

fn is_json_object(text: &str) -> bool {
    text.trim_start()
        .strip_prefix('{')
        .is_some_and(|rest| matches!(rest.trim_start().chars().next(), None | Some('"' | '}')))
}

fn reject_impostor(bytes: &[u8]) -> Result<()> {
    let what = match (bytes, ContainerKind::of(bytes)) {
        _ if clip::is_vocab(bytes) => return Ok(()),
        (_, Some(ContainerKind::Zip)) => {
            "this is a zip archive or a PyTorch checkpoint, not a tokenizer; open the model's folder"
        }
        (_, Some(ContainerKind::Parquet | ContainerKind::Arrow)) => {
            "this is a Parquet or Arrow data file, not a tokenizer"
        }
        (_, Some(container)) => container.advice(),
        ([_, _, _, _, 0, 0, 0, 0, b'{', ..], _) if !bytes.starts_with(gguf::MAGIC) => {
            "this is a safetensors file of weights, not a tokenizer; open the model's folder"
        }
        _ => return Ok(()),
    };
    Err(Problem::NotATokenizer(what.into()))
}
