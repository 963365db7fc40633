//! Opens Ollama's models by name from its local store.

use super::{
    Loader, Problem, Result, detect,
    settings::{Settings, parse_json, strings_of},
    source::{Source, read_limited, text_of},
};
use crate::{
    Tokenizer,
    account::{Remark, Topic},
    pipeline::FileKey,
    text::{list, printable},
};
use serde::Deserialize;
use serde_json::Value;
use std::{
    env,
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};
use walkdir::WalkDir;

pub(super) const PREFIX: &str = "ollama:";
/// The default host, namespace and tag.
const DEFAULTS: [&str; 3] = ["registry.ollama.ai", "library", "latest"];
/// Where the Linux service keeps its models.
const SERVICE_STORE: &str = "/usr/share/ollama/.ollama/models";
const MAX_LISTED: usize = 8;
const LAYER_TYPE: &str = "application/vnd.ollama.image.";
const TEMPLATE: &str = "Ollama's template";

#[derive(Deserialize)]
struct Manifest {
    config: Option<Layer>,
    layers: Vec<Layer>,
    #[serde(flatten)]
    others: super::json::OtherKeys,
}

#[derive(Deserialize)]
struct Layer {
    #[serde(rename = "mediaType")]
    media_type: String,
    digest: String,
}

impl Layer {
    /// The layer's type, such as `model`, `template` or `params`.
    fn kind(&self) -> &str {
        self.media_type.strip_prefix(LAYER_TYPE).unwrap_or(&self.media_type)
    }

    fn blob(&self, store: &Path) -> Result<PathBuf> {
        let hex = self.digest.strip_prefix("sha256:").filter(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let hex =
            hex.ok_or_else(|| Problem::Damaged(format!("the digest of its `{}` layer is damaged", self.kind())))?;
        Ok(store.join("blobs").join(format!("sha256-{hex}")))
    }
}

struct Installed {
    /// The name, without any default host, namespace or tag.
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
    let manifest: Manifest = read(&model.manifest, parse_json)?;
    let no_gguf = || Problem::NotATokenizer("its manifest lists no GGUF, as with a cloud model".into());
    let gguf = manifest.layers.iter().position(|layer| layer.kind() == "model").ok_or_else(no_gguf)?;
    let path = manifest.layers[gguf].blob(&model.store)?;
    let mut tokenizer = detect::read_file(&path, Source::in_ollama(&path, loader))
        .map_err(|problem| problem.within(&path.to_string_lossy()))?;

    for (_, layer) in manifest.layers.iter().enumerate().filter(|&(index, _)| index != gguf) {
        match layer.kind() {
            "params" => {
                let parameters =
                    read(&layer.blob(&model.store)?, |bytes| Settings::parse("Ollama's parameters", bytes))?;
                take_parameters(&mut tokenizer, &parameters);
            }
            "template" => take_template(&mut tokenizer, read(&layer.blob(&model.store)?, text_of)?),
            kind => {
                // Ollama puts these before the messages of every chat.
                let affects: &[Topic] = if ["system", "messages"].contains(&kind) { &[Topic::Chats] } else { &[] };
                tokenizer.about.account.add(Remark::unused_file(format!("Ollama's {kind} layer")).affecting(affects));
            }
        }
    }
    if let Some(layer) = &manifest.config {
        take_config(&mut tokenizer, layer, &model.store);
    }
    let unused = manifest.others.keys().filter(|key| !["schemaVersion", "mediaType"].contains(&key.as_str()));
    tokenizer.about.account.extend(unused.map(|key| Remark::unused_key(key).in_file("Ollama's manifest")));
    Ok(tokenizer)
}

fn take_parameters(tokenizer: &mut Tokenizer, parameters: &Settings) {
    if let Some(strings) = parameters.take_as("stop", strings_of) {
        let ids = strings.value.iter().filter_map(|text| tokenizer.vocab().id_of_spelling(text));
        let ids = Vec::from_iter(ids.map(i64::from));
        let claims = Arc::make_mut(&mut tokenizer.about.claims);
        claims.stop_ids.extend((!ids.is_empty()).then(|| strings.place.clone().claims(ids)));
        claims.stop_strings = Some(strings);
    }
    if let Some(length) =
        parameters.take_as("num_ctx", |length| usize::try_from(length.as_u64()?).ok().filter(|&length| length > 0))
    {
        tokenizer.about.limit_length(length);
    }
    tokenizer.about.account.extend(parameters.unused(|key| if key == "stop" { &[Topic::Stops] } else { &[] }));
}

fn take_template(tokenizer: &mut Tokenizer, template: String) {
    Arc::make_mut(&mut tokenizer.about.claims).go_template = Some(FileKey::whole(TEMPLATE).claims(template));
    let note = "Ollama renders chats with a Go template, but mergewalk runs only Jinja templates";
    tokenizer.about.account.add(Remark::unused_file(TEMPLATE).because(note).notable().affecting(&[Topic::Chats]));
}

/// The configuration may name a renderer, which is code within Ollama that takes the place of any template.
fn take_config(tokenizer: &mut Tokenizer, layer: &Layer, store: &Path) {
    const FILE: &str = "Ollama's configuration";
    const RENDERING: &[Topic] = &[Topic::Chats, Topic::Markers];
    let account = &mut tokenizer.about.account;
    let Ok(config) = layer.blob(store).and_then(|path| read(&path, |bytes| Settings::parse(FILE, bytes))) else {
        account.add(Remark::unused_file(FILE).affecting(RENDERING));
        return;
    };
    if let Some(renderer) = config.take("renderer").and_then(Value::as_str).filter(|name| !name.is_empty()) {
        let note = format!(
            "Ollama renders chats with its built-in `{renderer}` renderer, but mergewalk runs only Jinja templates"
        );
        account.add(Remark::unused_key("renderer").in_file(FILE).because(note).notable().affecting(RENDERING));
    }
    account.extend(config.unused(|_| &[]));
}

fn read<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let bytes = File::open(path).map_err(Problem::from).and_then(|file| read_limited(file, None));
    bytes.and_then(|bytes| parse(&bytes)).map_err(|problem| problem.within(&path.to_string_lossy()))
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
