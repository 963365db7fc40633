//! Picks the file that best describes the tokenizer of a model folder.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// Lower is better: the more of the pipeline a file records, the less must be assumed.
fn preference(name: &str) -> Option<u8> {
    Some(match name {
        "tokenizer.json" => 0,
        "tekken.json" => 1,
        _ if name.starts_with("tekken") && name.ends_with(".json") => 2,
        "tokenizer.model" => 3,
        _ if name.ends_with(".model") || name.contains(".model.v") || name.ends_with(".spm") => 4,
        _ if name.ends_with(".tiktoken") => 5,
        "vocab.json" | "encoder.json" => 6,
        "vocab.txt" => 7,
        // A projector has no vocabulary. Of a split model, the first part has it, and sorts first.
        _ if name.ends_with(".gguf") && !name.starts_with("mmproj") => 8,
        _ => return None,
    })
}

pub(super) fn best_file(folder: &Path) -> io::Result<Option<PathBuf>> {
    let mut candidates = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().and_then(|name| name.to_str()).filter(|name| !name.starts_with('.'));
        if let Some(preference) = name.and_then(preference).filter(|_| path.is_file()) {
            candidates.push((preference, path));
        }
    }
    if let Some((_, best)) = candidates.into_iter().min() {
        return Ok(Some(best));
    }
    // Where diffusion pipelines and Meta's releases keep theirs.
    let nested = ["tokenizer", "original"].map(|name| folder.join(name));
    nested.iter().find(|nested| nested.is_dir() && !nested.is_symlink()).map_or(Ok(None), |nested| best_file(nested))
}
