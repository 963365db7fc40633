//! The merges that someone hands in to be graded.

use super::{
    Loader, Problem, Result, json, minbpe,
    python::{MERGES_FILES, SavedMerges},
    ranks,
    source::{read_limited, text_of},
};
use crate::{Tokenizer, model::MergeOrder, vocab::Merges};
use std::{
    fs::File,
    path::{Path, PathBuf},
};

/// The labels of the two tokens of each merge, in the order in which they were learned.
pub type MergeList = Vec<[Vec<u8>; 2]>;

/// The file with the merges in a submission's folder.
pub fn merges_file_in(folder: &Path) -> Option<PathBuf> {
    let mut files =
        Vec::from_iter(folder.read_dir().ok()?.flatten().map(|entry| entry.path()).filter(|path| path.is_file()));
    files.sort();
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let named = |wanted: &str| files.iter().find(|path| name_of(path) == wanted);
    let with_prefix = |wanted: &str| {
        let mut found = files.iter().filter(|path| name_of(path).ends_with(wanted));
        found.next().filter(|_| found.next().is_none())
    };
    let mut names = MERGES_FILES.into_iter().chain(["tokenizer.json"]);
    names.clone().find_map(named).or_else(|| names.find_map(with_prefix)).cloned()
}

/// Reads a list of merges, or takes those of a tokenizer file. `is_byte_level` says how to read tokens saved as text.
pub fn read_merges(path: &Path, is_byte_level: bool) -> Result<MergeList> {
    if path.is_dir() {
        let missing =
            || Problem::NotATokenizer(format!("the folder has no {} or tokenizer.json", MERGES_FILES.join(", ")));
        let file = merges_file_in(path).ok_or_else(missing)?;
        return read_merges(&file, is_byte_level)
            .map_err(|problem| problem.within(&file.file_name().unwrap_or_default().to_string_lossy()));
    }
    let bytes = read_limited(File::open(path)?, None)?;
    let is_tokenizer = |text: String| {
        let has_model = || json::leading_keys(&text).is_ok_and(|keys| keys.iter().any(|key| key == "model"));
        minbpe::is_model(&text)
            || has_model()
            || (path.extension().is_some_and(|end| end == "tiktoken") && ranks::is_rank_file(&text))
    };
    if text_of(&bytes).is_ok_and(is_tokenizer) {
        // A rank file needs some pattern, which has no bearing on its merges.
        return merges_of(&Loader::new().pattern(Some("none")).open_bytes("", &bytes).map_err(|error| error.problem)?);
    }
    SavedMerges::read(&bytes, path.file_name().and_then(|name| name.to_str()))?.bytes(is_byte_level)
}

fn merges_of(tokenizer: &Tokenizer) -> Result<MergeList> {
    let vocab = tokenizer.vocab();
    let mut merges = match vocab.merges() {
        Some(Merges::Listed(list)) => list.iter().collect(),
        _ => MergeOrder::of(tokenizer.model()).merges,
    };
    merges.sort_by_key(|&(rank, _)| rank);
    let label = |id| vocab.token(id).map_or_else(Vec::new, |token| token.label().to_vec());
    let list = Vec::from_iter(merges.into_iter().map(|(_, merge)| [merge.left, merge.right].map(label)));
    if list.is_empty() { Err(Problem::damaged("this tokenizer has no merges")) } else { Ok(list) }
}
