//! Fetches the files of one commit that a folder would use, and stores them once all have arrived.

use super::{
    Download, Id,
    cache::{self, Commit},
    client::Client,
    for_each_wanted,
};
use crate::{
    load::{Problem, Result, config::NAMED_TEMPLATES, formats::preference},
    text::{AtomicFile, Overwrite},
};
use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::Path,
};

/// `cached` is completed at its own commit, so that the tokenizer stays that of the weights beside it.
pub(super) fn download(
    id: &Id<'_>,
    cached: Option<&Commit>,
    has_fallback: bool,
    progress: &dyn Fn(Download<'_>),
) -> Result<Commit> {
    let repo = cache::repo_folder(id)
        .ok_or_else(|| Problem::Hub("there is no home folder for the cache; set HF_HOME".into()))?;
    let mut client = Client::new(id, cached.map(|commit| commit.name.clone()), has_fallback, progress);
    // `None` for a file that the commit lacks.
    let mut files = BTreeMap::new();
    let mut has = |client: &mut Client<'_>, file: &str| -> Result<bool> {
        if let Some(is_present) = cached.and_then(|commit| commit.has(file)) {
            return Ok(is_present);
        }
        if !files.contains_key(file) {
            files.insert(file.to_owned(), client.get(file)?);
        }
        Ok(files[file].is_some())
    };
    let mut has_tokenizer = has_fallback;
    for_each_wanted(|file| {
        has(&mut client, file).inspect(|is_present| has_tokenizer |= *is_present && preference(file).is_some())
    })?;
    if !has_tokenizer {
        return Err(Problem::Hub(format!(
            "the hub has no model `{}` with tokenizer files (for a GGUF, download the file and open that)",
            id.repo
        )));
    }
    // A mirror may not list folders, and `tool_use` is the one template that is chosen unasked.
    let templates = client.list(NAMED_TEMPLATES).unwrap_or_else(|| vec!["tool_use.jinja".to_owned()]);
    for name in templates.iter().filter(|name| name.ends_with(".jinja")) {
        has(&mut client, &format!("{NAMED_TEMPLATES}/{name}"))?;
    }

    let commit = Commit::new(&repo, client.commit.as_deref().unwrap_or(id.revision));
    let pointer =
        (commit.name != id.revision).then(|| (repo.join("refs").join(id.revision), commit.name.clone().into_bytes()));
    let entries = files.into_iter().map(|(file, bytes)| match bytes {
        Some(bytes) => (commit.folder.join(file), bytes),
        None => (commit.absences.join(file), Vec::new()),
    });
    for (path, bytes) in entries.chain(pointer) {
        store(&path, &bytes)
            .map_err(|error| Problem::Hub(format!("cannot write {} in the cache: {error}", path.display())))?;
    }
    Ok(commit)
}

fn store(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = AtomicFile::create(path, Overwrite::Allowed)?;
    file.write_all(bytes)?;
    file.commit()
}
