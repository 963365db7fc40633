//! The corpora, and the inputs made from them.

use crate::bench::Missing;
use anyhow::{Context, Result, ensure};
use std::{fs, io::Write, path::Path};
use walkdir::WalkDir;

pub const KB: usize = 1_000;
pub const MB: usize = 1_000_000;

pub const ENGLISH: &str = "en.txt";
pub const CODE: &str = "code.txt";
pub const CHINESE: &str = "zh.txt";

const MAX_CORPUS_LEN: usize = 10 * MB;
/// Long enough to hide the cost of a call, short enough for engines that take a text as one word.
const DOCUMENT_LEN: usize = 100 * KB;

pub struct Corpus {
    file: &'static str,
    pub name: &'static str,
    pub text: String,
}

pub struct Texts(Vec<Corpus>);

impl Texts {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut corpora = Vec::new();
        for (file, name) in [(ENGLISH, "English"), (CODE, "code"), (CHINESE, "Chinese")] {
            let path = folder.join(file);
            if path.is_file() {
                let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
                corpora.push(Corpus { file, name, text });
            }
        }
        if corpora.is_empty() {
            corpora.push(Corpus { file: ENGLISH, name: "text", text: join_text_files(folder)? });
        }
        for corpus in &mut corpora {
            corpus.text.truncate(prefix(&corpus.text, MAX_CORPUS_LEN).len());
            ensure!(!corpus.text.is_empty(), "{} has no {} to measure", folder.display(), corpus.name);
        }
        Ok(Texts(corpora))
    }

    pub fn get(&self, file: &str) -> Result<&Corpus, Missing> {
        self.0.iter().find(|corpus| corpus.file == file).ok_or_else(|| Missing(format!("{file} under --texts")))
    }
}

/// Files that are not UTF-8 are left out.
fn join_text_files(folder: &Path) -> Result<String> {
    let mut text = String::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            text.extend(String::from_utf8(fs::read(entry.path())?));
        }
        if text.len() >= MAX_CORPUS_LEN {
            break;
        }
    }
    Ok(text)
}

/// The most whole characters that fit in `len` bytes.
fn prefix(text: &str, len: usize) -> &str {
    let end = (0..=len.min(text.len())).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// Cuts a text into documents, at line ends where it has them.
pub fn documents(text: &str) -> Vec<&str> {
    cut(text, DOCUMENT_LEN, '\n')
}

/// Cuts a text into parts of at most `len` bytes, after the ASCII `separator` where it can.
pub fn cut(mut text: &str, len: usize, separator: char) -> Vec<&str> {
    let mut documents = Vec::new();
    while !text.is_empty() {
        let most = prefix(text, len);
        let (document, rest) = text.split_at(most.rfind(separator).map_or(most.len(), |at| at + 1));
        documents.push(document);
        text = rest;
    }
    documents
}

/// Writes `text` over and over, up to the last whole character within `len` bytes.
pub fn write_repeated(mut output: impl Write, text: &str, len: usize) -> Result<()> {
    for _ in 0..len / text.len() {
        output.write_all(text.as_bytes())?;
    }
    Ok(output.write_all(prefix(text, len % text.len()).as_bytes())?)
}
