//! The tokenizers that are measured, each through its fastest single-threaded interface.

use crate::vocabulary::Vocabulary;
use anyhow::{Result, anyhow, bail};
use fastokens::tiktoken::TiktokenConfig;
use serde::{Deserialize, Serialize};
use std::{collections::HashSet, path::Path};
use tokenizers::pipeline::EncodeOptions;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Mergewalk,
    Fastokens,
    Gigatoken,
    Snaptokens,
    Tokenizers,
    Toktok,
    Tiktoken,
    Sentencepiece,
}

/// Appends the ids of a text, without a template, truncation or padding.
pub type Encode = Box<dyn FnMut(&str, &mut Vec<u32>) -> Result<()>>;

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Engine::Mergewalk => "mergewalk",
            Engine::Fastokens => "fastokens",
            Engine::Gigatoken => "gigatoken",
            Engine::Snaptokens => "snaptokens",
            Engine::Tokenizers => "tokenizers",
            Engine::Toktok => "toktok-rs",
            Engine::Tiktoken => "tiktoken-rs",
            Engine::Sentencepiece => "sentencepiece",
        }
    }

    pub fn is_python(self) -> bool {
        matches!(self, Engine::Gigatoken | Engine::Sentencepiece)
    }

    /// The name or path by which this engine opens a vocabulary, if it can.
    pub fn source(self, vocabulary: &Vocabulary) -> Option<String> {
        let Vocabulary { built_in, json, gapless_json, ranks, sentencepiece } = vocabulary;
        let [json, gapless_json, ranks, sentencepiece] =
            [json, gapless_json, ranks, sentencepiece].map(|file| Some(file.as_ref()?.display().to_string()));
        let built_in = built_in.map(str::to_owned);
        match self {
            Engine::Mergewalk => built_in.or(sentencepiece).or(json),
            // It refuses cl100k and o200k as `tokenizer.json`.
            Engine::Fastokens => ranks.or(json),
            // It refuses a gap in the ids, and the normalizer of a SentencePiece vocabulary.
            Engine::Snaptokens => gapless_json.or(json).filter(|_| sentencepiece.is_none()),
            Engine::Tokenizers => json,
            Engine::Gigatoken => sentencepiece.or(json),
            Engine::Toktok => built_in.filter(|name| name != "gpt2"),
            Engine::Tiktoken => built_in,
            Engine::Sentencepiece => sentencepiece,
        }
    }

    pub fn open(self, source: &str) -> Result<Encode> {
        match self {
            Engine::Mergewalk => open_mergewalk(source),
            Engine::Fastokens => open_fastokens(source),
            Engine::Snaptokens => open_snaptokens(source),
            Engine::Tokenizers => open_tokenizers(source),
            Engine::Toktok => open_toktok(source),
            Engine::Tiktoken => open_tiktoken(source),
            Engine::Gigatoken | Engine::Sentencepiece => bail!("{} runs in peers.py", self.name()),
        }
    }
}

fn open_mergewalk(source: &str) -> Result<Encode> {
    // The encoder borrows its tokenizer, and the process ends after one measurement.
    let mut encoder = Box::leak(Box::new(mergewalk::load::open(source)?)).encoder();
    Ok(Box::new(move |text, ids| Ok(encoder.encode_into(text, ids)?)))
}

fn open_fastokens(file: &str) -> Result<Encode> {
    let path = Path::new(file);
    let encoding = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".tiktoken"));
    let tokenizer = match encoding.and_then(TiktokenConfig::from_preset) {
        Some(config) => fastokens::Tokenizer::from_tiktoken_file(path, config)?,
        None => fastokens::Tokenizer::from_file(path)?,
    };
    Ok(Box::new(move |text, ids| {
        ids.extend(tokenizer.encode(text)?);
        Ok(())
    }))
}

fn open_snaptokens(file: &str) -> Result<Encode> {
    let tokenizer = snaptokens::Tokenizer::from_file(Path::new(file))?;
    Ok(Box::new(move |text, ids| {
        ids.extend(tokenizer.encode(text)?);
        Ok(())
    }))
}

fn open_tokenizers(file: &str) -> Result<Encode> {
    let tokenizer = tokenizers::from_file(file).map_err(|error| anyhow!(error))?;
    let options = EncodeOptions::no_specials().without_padding().without_truncation();
    let mut tokens = Vec::new();
    Ok(Box::new(move |text, ids| {
        tokens.clear();
        tokenizer.encode_into(text, &options, &mut tokens).map_err(|error| anyhow!(error))?;
        ids.extend(tokens.iter().map(|token| token.id()));
        Ok(())
    }))
}

fn open_toktok(name: &str) -> Result<Encode> {
    let tokenizer = toktok::Tokenizer::builtin(&format!("{name}_base"))?;
    Ok(Box::new(move |text, ids| {
        tokenizer.encode_into(text.as_bytes(), ids);
        Ok(())
    }))
}

fn open_tiktoken(name: &str) -> Result<Encode> {
    let tokenizer = match name {
        "gpt2" => tiktoken_rs::r50k_base()?,
        "cl100k" => tiktoken_rs::cl100k_base()?,
        "o200k" => tiktoken_rs::o200k_base()?,
        _ => bail!("tiktoken-rs has no {name}"),
    };
    Ok(Box::new(move |text, ids| {
        // `encode_ordinary` does the same work, but panics where this returns an error.
        ids.extend(tokenizer.encode(text, &HashSet::new())?.0);
        Ok(())
    }))
}
