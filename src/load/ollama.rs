//! Ollama's models by name, from its store on this machine.

use super::{Loader, Problem, Result, detect, source::Source};
use crate::{
    Tokenizer,
    pipeline::FileKey,
    text::{decode_text, list, printable},
};
use serde::{Deserialize, de::DeserializeOwned};
use std::{
    env,
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};
use walkdir::WalkDir;

pub(super) const PREFIX: &str = "ollama:";
/// Of the host, the namespace and the tag.
const DEFAULTS: [&str; 3] = ["registry.ollama.ai", "library", "latest"];
/// Where the Linux service keeps its models.
const SERVICE_STORE: &str = "/usr/share/ollama/.ollama/models";
const MAX_LISTED: usize = 8;

#[derive(Deserialize)]
struct Manifest {
    layers: Vec<Layer>,
}

#[derive(Deserialize)]
struct Layer {
    #[serde(rename = "mediaType")]
    media_type: String,
    digest: String,
}

#[derive(Default, Deserialize)]
struct Parameters {
    #[serde(default)]
    stop: Vec<String>,
}

struct Installed {
    /// Without the parts that are defaults.
    name: String,
    store: PathBuf,
    manifest: PathBuf,
}

fn stores() -> Vec<PathBuf> {
    match env::var_os("OLLAMA_MODELS").filter(|folder| !folder.is_empty()) {
        Some(folder) => vec![folder.into()],
        None => {
            env::home_dir().map(|home| home.join(".ollama/models")).into_iter().chain([SERVICE_STORE.into()]).collect()
        }
    }
}

/// `[host/][namespace/]model[:tag]` without the parts that are defaults.
fn shortest(name: &str) -> &str {
    let [host, namespace, tag] = DEFAULTS;
    fn after<'a>(name: &'a str, part: &str) -> Option<&'a str> {
        name.split_once('/').filter(|(own, _)| own.eq_ignore_ascii_case(part)).map(|(_, rest)| rest)
    }
    let name = after(name, host).unwrap_or(name);
    let name = after(name, namespace).unwrap_or(name);
    name.rsplit_once(':').filter(|(_, own)| own.eq_ignore_ascii_case(tag)).map_or(name, |(model, _)| model)
}

fn installed() -> impl Iterator<Item = Installed> {
    stores().into_iter().flat_map(|store| {
        let root = store.join("manifests");
        let manifests = WalkDir::new(&root).follow_links(true).min_depth(4).max_depth(4).sort_by_file_name();
        manifests.into_iter().flatten().filter_map(move |entry| {
            let parts: Option<Vec<_>> =
                entry.path().strip_prefix(&root).ok()?.iter().map(|part| part.to_str()).collect();
            let [host, namespace, model, tag] = parts?[..] else { return None };
            let name = shortest(&format!("{host}/{namespace}/{model}:{tag}")).to_owned();
            (!tag.starts_with('.')).then(|| Installed { name, store: store.clone(), manifest: entry.path().to_owned() })
        })
    })
}

/// The names that open Ollama's models, such as `ollama:llama3.2`.
pub fn ollama_models() -> Vec<String> {
    installed().map(|model| format!("{PREFIX}{}", model.name)).collect()
}

pub(super) fn open(name: &str, loader: &Loader<'_>) -> Result<Tokenizer> {
    let model =
        installed().find(|model| model.name.eq_ignore_ascii_case(shortest(name))).ok_or_else(|| absent(name))?;
    let within = |path: &Path| {
        let path = path.to_string_lossy().into_owned();
        move |problem: Problem| problem.within(&path)
    };
    let manifest: Manifest = read_json(&model.manifest).map_err(within(&model.manifest))?;
    let blob = |kind: &str| {
        let layer = manifest
            .layers
            .iter()
            .find(|layer| layer.media_type.strip_prefix("application/vnd.ollama.image.") == Some(kind))?;
        let hex =
            layer.digest.strip_prefix("sha256:").filter(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        Some(model.store.join("blobs").join(format!("sha256-{hex}")))
    };
    let no_gguf = || Problem::NotATokenizer("its manifest lists no GGUF, as with a cloud model".into());
    let path = blob("model").ok_or_else(no_gguf)?;
    let mut tokenizer = detect::read_file(&path, Source::in_ollama(&path, loader)).map_err(within(&path))?;

    let parameters = blob("params").map(|path| read_json::<Parameters>(&path).map_err(within(&path))).transpose()?;
    let stops = parameters.unwrap_or_default().stop;
    let stops: Vec<_> = stops.iter().filter_map(|text| tokenizer.vocab().id_of_spelling(text)).map(i64::from).collect();
    let stops = (!stops.is_empty()).then(|| FileKey::new("Ollama's parameters", "stop").claims(stops));
    Arc::make_mut(&mut tokenizer.about.claims).stop_ids.extend(stops);
    let note = "Ollama renders chats by a Go template, which is not read; a chat here takes the GGUF's Jinja template";
    tokenizer.about.notes.extend(blob("template").map(|_| note.to_owned()));
    Ok(tokenizer)
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = super::source::read_limited(File::open(path)?, None)?;
    serde_json::from_str(&decode_text(&bytes)?).map_err(Problem::in_json)
}

fn absent(name: &str) -> Problem {
    let places = list(stores().iter().map(|store| store.display().to_string()), "or");
    let others = match list(installed().take(MAX_LISTED).map(|model| model.name), "and") {
        none if none.is_empty() => String::new(),
        others => format!(", which has {others}"),
    };
    let pull = format!("run `ollama pull {}`, or set OLLAMA_MODELS", shell_words::quote(name));
    Problem::NotATokenizer(printable(&format!("Ollama has no such model in {places}{others}; {pull}")))
}

#[cfg(test)]
mod tests {
    use super::shortest;

    #[test]
    fn defaults_are_left_out_of_a_name() {
        let names =
            ["Registry.Ollama.ai/library/phi:latest", "library/phi:3b", "me/phi:LATEST", "hf.co/library/phi:Q4"];
        assert_eq!(names.map(shortest), ["phi", "phi:3b", "me/phi", "hf.co/library/phi:Q4"]);
    }
}
