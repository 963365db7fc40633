//! Downloads the tokenizer and settings files of one commit, and caches them once all have arrived.

use super::{
    Download, Snapshot, cache,
    cache::Commit,
    client::{Answer, Client},
    id::Id,
    wanted::{Repository, ask_for_all},
};
use crate::{
    load::{Problem, Result, config::NAMED_TEMPLATES},
    text::{AtomicFile, Overwrite},
};
use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::Path,
};

/// Updates the cache to the commit that `id` currently points to. `cached` is the commit that it last pointed to.
pub(super) fn download(id: &Id<'_>, cached: Option<&Commit>, progress: &dyn Fn(Download<'_>)) -> Result<Snapshot> {
    let repo = cache::repo_folder(id)
        .ok_or_else(|| Problem::Hub("there is no home folder for the cache; set HF_HOME".into()))?;
    let mut client = Client::new(id, cached.is_some_and(Commit::is_usable), progress);
    if let Some(file) = cached.and_then(any_file).filter(|_| !id.is_pinned()) {
        client.find_commit(&file)?;
    }
    let known = client.commit.as_deref().map(|name| Commit::new(&repo, name));
    let mut remote = Remote { client, known, answers: BTreeMap::new(), listings: BTreeMap::new() };
    let prefix = ask_for_all(&mut remote)?.ok_or_else(|| {
        let advice = "for a GGUF, download the file and open that";
        Problem::Hub(format!("the hub has no model `{}` with tokenizer files ({advice})", id.repo))
    })?;
    if !remote.answers.is_empty() {
        remote.ask_for_templates(&format!("{prefix}{NAMED_TEMPLATES}"))?;
    }

    let commit = Commit::new(&repo, remote.client.commit.as_deref().unwrap_or(id.revision));
    let mut entries = Vec::new();
    let mut unknown = Vec::new();
    for (file, answer) in remote.answers {
        match answer {
            Answer::Found(bytes) => entries.push((commit.folder.join(file), bytes)),
            Answer::Absent { is_lasting: true } => entries.push((commit.absences.join(file), Vec::new())),
            Answer::Absent { is_lasting: false } => {}
            Answer::Unclear => unknown.push(file),
        }
    }
    if commit.name != id.revision && cached.is_none_or(|cached| cached.name != commit.name) {
        entries.push((repo.join("refs").join(id.revision), commit.name.clone().into_bytes()));
    }
    for (path, bytes) in entries {
        store(&path, &bytes)
            .map_err(|error| Problem::Hub(format!("cannot write {} in the cache: {error}", path.display())))?;
    }
    Ok(Snapshot::of(&commit, &unknown, "the server answered 404 without the hub's error code for a missing file"))
}

/// Any file in the commit. The hub's response for any file reports the latest commit.
fn any_file(commit: &Commit) -> Option<String> {
    let entries = walkdir::WalkDir::new(&commit.folder).follow_links(true).sort_by_file_name().into_iter().flatten();
    let names = entries.filter(|entry| entry.file_type().is_file()).filter_map(|entry| {
        let parts: Option<Vec<_>> =
            entry.path().strip_prefix(&commit.folder).ok()?.iter().map(|part| part.to_str()).collect();
        parts.filter(|parts| parts.iter().all(|part| Id::is_word(part))).map(|parts| parts.join("/"))
    });
    names.min_by_key(|name| !name.ends_with(".json"))
}

/// A commit on the hub. A file is not requested if the cache has it or knows that it is absent.
struct Remote<'a> {
    client: Client<'a>,
    known: Option<Commit>,
    answers: BTreeMap<String, Answer>,
    /// The names in each folder, or `None` where the server does not list them.
    listings: BTreeMap<String, Option<Vec<String>>>,
}

impl Remote<'_> {
    fn ask(&mut self, file: &str) -> Result<Answer> {
        const UNLISTED: Answer = Answer::Absent { is_lasting: false };
        // Listings are fetched only after an ambiguous 404. From then on, they save requests that would get the same.
        if !self.listings.is_empty() && self.is_unlisted(file) {
            return Ok(UNLISTED);
        }
        Ok(match self.client.get(file)? {
            Answer::Unclear if self.is_unlisted(file) => UNLISTED,
            answer => answer,
        })
    }

    /// Whether the listing of a folder shows that there is no such file or folder.
    fn is_unlisted(&mut self, path: &str) -> bool {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        (!folder.is_empty() && self.is_unlisted(folder))
            || self.listing(folder).is_some_and(|names| names.iter().all(|listed| listed != name))
    }

    fn listing(&mut self, folder: &str) -> Option<&[String]> {
        self.listings.entry(folder.to_owned()).or_insert_with(|| self.client.list(folder)).as_deref()
    }

    fn ask_for_templates(&mut self, folder: &str) -> Result<()> {
        if !self.listings.is_empty() && self.is_unlisted(folder) {
            return Ok(());
        }
        // A mirror may not list folders, and `tool_use` is the one template that is chosen automatically.
        let names = self.client.list(folder).unwrap_or_else(|| vec!["tool_use.jinja".to_owned()]);
        for name in names.iter().filter(|name| name.ends_with(".jinja")) {
            self.has(&format!("{folder}/{name}"))?;
        }
        Ok(())
    }
}

impl Repository for Remote<'_> {
    fn has(&mut self, file: &str) -> Result<bool> {
        if let Some(is_present) = self.known.as_ref().and_then(|commit| commit.has(file)) {
            return Ok(is_present);
        }
        if !self.answers.contains_key(file) {
            let answer = self.ask(file)?;
            self.answers.insert(file.to_owned(), answer);
        }
        Ok(matches!(self.answers[file], Answer::Found(_)))
    }

    fn contents(&self, file: &str) -> Option<Vec<u8>> {
        match self.answers.get(file) {
            Some(Answer::Found(bytes)) => Some(bytes.clone()),
            _ => fs::read(self.known.as_ref()?.folder.join(file)).ok(),
        }
    }
}

fn store(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = AtomicFile::create(path, Overwrite::Allowed)?;
    file.write_all(bytes)?;
    file.commit()
}
