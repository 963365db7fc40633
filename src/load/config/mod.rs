//! `tokenizer_config.json` and the other small files that transformers keeps beside a tokenizer.

mod claims;
mod templates;
mod tokens;

#[cfg(feature = "hub")]
pub(super) use templates::NAMED_TEMPLATES;
pub use templates::read_chat_template;
pub(super) use tokens::{Numbering, Wanted};

use super::{
    Problem, Result,
    source::{Source, text_of},
};
use crate::{
    Tokenizer,
    pipeline::{Claim, FileKey},
    text::{check_value_count, without_nan},
    vocab::{TokenId, Vocab},
};
use serde_json::{Map, Value};
use std::sync::Arc;

pub(super) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
const SPECIAL_TOKENS_MAP: &str = "special_tokens_map.json";
const ADDED_TOKENS: &str = "added_tokens.json";
const MODEL_CONFIG: &str = "config.json";
const GENERATION_CONFIG: &str = "generation_config.json";
/// Every file of a fixed name that is read.
pub(super) const FILES: [&str; 6] =
    [TOKENIZER_CONFIG, SPECIAL_TOKENS_MAP, ADDED_TOKENS, MODEL_CONFIG, GENERATION_CONFIG, templates::TEMPLATE];

const DECODER_KEY: &str = "added_tokens_decoder";

/// transformers writes 1e30 for "no limit".
const NO_LIMIT_FROM: f64 = 1e15;

/// Keys that give a configuration away, whatever its file is called.
const TELLING_KEYS: [&str; 10] = [
    "added_tokens_decoder",
    "bos_token_id",
    "eos_token_id",
    "hidden_size",
    "model_max_length",
    "model_type",
    "pad_token_id",
    "tokenizer_class",
    "unk_token",
    "vocab_size",
];
/// With more keys than this, those are words in a vocabulary.
const MAX_KEYS: usize = 200;

/// In one file. An added token takes seven.
const MAX_VALUES: usize = 2_000_000;

type Object = Map<String, Value>;

#[derive(Debug, Default)]
pub(super) struct Config {
    /// A folder was named, so these files count as they do in transformers.
    pub is_model: bool,
    tokenizer: Object,
    special_tokens: Object,
    /// Ids by content.
    added_ids: Object,
    model: Object,
    generation: Object,
    /// By name.
    templates: Vec<(String, Claim<String>)>,
    unreadable: Vec<(String, Problem)>,
    /// The files that start with a byte order mark.
    marked: Vec<String>,
}

impl Config {
    /// Loads a format that cannot do without its configuration, so that a damaged one is an error.
    pub fn load_with(source: &Source<'_>, load: impl FnOnce(&Config) -> Result<Tokenizer>) -> Result<Tokenizer> {
        let mut config = Config::beside(source);
        let is_needed = |file: &str| [TOKENIZER_CONFIG, SPECIAL_TOKENS_MAP, ADDED_TOKENS].contains(&file);
        if let Some(at) = config.unreadable.iter().position(|(file, _)| is_needed(file)) {
            let (file, problem) = config.unreadable.remove(at);
            return Err(problem.within(&file));
        }
        Ok(config.annotate(load(&config)?))
    }

    /// Loads a format that stands by itself, so that a damaged configuration is a note.
    pub fn describing(source: &Source<'_>, load: impl FnOnce(&Config) -> Result<Tokenizer>) -> Result<Tokenizer> {
        let config = Config::beside(source);
        Ok(config.annotate(load(&config)?))
    }

    /// Fails if the JSON object with these keys is a configuration. One of integers passes for a vocabulary.
    pub fn reject<'k>(source: &Source<'_>, keys: impl Iterator<Item = &'k str>) -> Result<()> {
        let name = source.file_name().unwrap_or_default();
        let is_named =
            [MODEL_CONFIG, ADDED_TOKENS, SPECIAL_TOKENS_MAP].contains(&name) || name.ends_with("_config.json");
        let keys: Vec<_> = keys.take(MAX_KEYS).collect();
        if !is_named && (keys.len() == MAX_KEYS || !keys.iter().any(|key| TELLING_KEYS.contains(key))) {
            return Ok(());
        }
        let folder = source.path.and_then(|path| path.parent()).map(|folder| folder.to_string_lossy());
        let folder = folder.map(|folder| format!(", `{}`", if folder.is_empty() { "." } else { &folder }));
        let what = format!("this is a config file, not a tokenizer; open its folder{}", folder.unwrap_or_default());
        Err(Problem::NotATokenizer(what))
    }

    fn beside(source: &Source<'_>) -> Config {
        let mut config = Config { is_model: source.is_model, ..Config::default() };
        config.tokenizer = config.read_object(source, TOKENIZER_CONFIG);
        config.special_tokens = config.read_object(source, SPECIAL_TOKENS_MAP);
        config.added_ids = config.read_object(source, ADDED_TOKENS);
        config.model = config.read_object(source, MODEL_CONFIG);
        config.generation = config.read_object(source, GENERATION_CONFIG);
        config.read_templates(source);
        config
    }

    fn read_text(&mut self, source: &Source<'_>, file: &str) -> Option<String> {
        let decode = |bytes: Vec<u8>| {
            self.marked.extend(bytes.starts_with("\u{FEFF}".as_bytes()).then(|| file.to_owned()));
            text_of(&bytes)
        };
        source.sibling_bytes(file).and_then(|bytes| bytes.map(decode).transpose()).unwrap_or_else(|problem| {
            let problem = if let Problem::Within { problem, .. } = problem { *problem } else { problem };
            self.unreadable.push((file.to_owned(), problem));
            None
        })
    }

    fn read_object(&mut self, source: &Source<'_>, file: &str) -> Object {
        let Some(text) = self.read_text(source, file) else { return Object::new() };
        let parse = |()| serde_json::from_str(&without_nan(&text)).map_err(Problem::in_json);
        check_value_count(&text, MAX_VALUES).map_err(Problem::damaged).and_then(parse).unwrap_or_else(|problem| {
            self.unreadable.push((file.to_owned(), problem));
            Object::new()
        })
    }

    /// Whether `tokenizer_config.json` lists the added tokens, which makes it the only file that counts.
    pub fn lists_added_tokens(&self) -> bool {
        self.tokenizer.contains_key(DECODER_KEY)
    }

    /// The files with settings, the one that wins first.
    fn layers(&self) -> impl Iterator<Item = (&'static str, &Object)> {
        let map = (!self.lists_added_tokens()).then_some((SPECIAL_TOKENS_MAP, &self.special_tokens));
        map.into_iter().chain([(TOKENIZER_CONFIG, &self.tokenizer)])
    }

    /// A setting, with its file.
    pub fn setting(&self, key: &str) -> Option<(&'static str, &Value)> {
        self.layers().find_map(|(file, settings)| Some((file, settings.get(key)?)))
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.setting(key)?.1.as_bool()
    }

    /// The tokenizer class that a file names.
    pub fn class(&self) -> Option<Claim<&str>> {
        let files = [(TOKENIZER_CONFIG, &self.tokenizer), (MODEL_CONFIG, &self.model)];
        files.into_iter().find_map(|(file, settings)| {
            Some(FileKey::new(file, "tokenizer_class").claims(settings.get("tokenizer_class")?.as_str()?))
        })
    }

    pub fn model_type(&self) -> Option<Claim<&str>> {
        Some(FileKey::new(MODEL_CONFIG, "model_type").claims(self.model.get("model_type")?.as_str()?))
    }

    /// The tokenizer class without its suffix, or else the model type, in lower case: `roberta`.
    pub fn family(&self) -> Option<String> {
        let class = self.class().map(|class| class.value.trim_end_matches("Fast").trim_end_matches("Tokenizer"));
        Some(class.or(self.model_type().map(|model_type| model_type.value))?.to_ascii_lowercase())
    }

    /// The text of a token such as `bos_token`.
    pub fn token(&self, role: &str) -> Option<&str> {
        content_of(self.setting(role)?.1)
    }

    /// The id of the token in `role`, which is `default` unless the configuration names another.
    pub fn id_of(&self, vocab: &Vocab, role: &str, default: &str) -> Option<TokenId> {
        vocab.id_of_spelling(self.token(role).unwrap_or(default))
    }

    fn annotate(&self, mut tokenizer: Tokenizer) -> Tokenizer {
        let about = &mut tokenizer.about;
        let limit = ["model_max_length", "max_len"].into_iter().find_map(|key| self.setting(key)?.1.as_f64());
        about.max_length =
            limit.filter(|limit| (1.0..NO_LIMIT_FROM).contains(limit)).map(|limit| limit as usize).or(about.max_length);
        for (role, token) in self.named_tokens() {
            about.named_tokens.retain(|(known, _)| known != role);
            about.named_tokens.extend(content_of(token).map(|content| (role.to_owned(), content.to_owned())));
        }
        if self.flag("split_special_tokens") == Some(true) && !tokenizer.added.splits_special {
            about.notes.push("transformers would split special tokens in text; --no-parse-special does that".into());
        }
        about.chat_templates =
            self.templates.iter().map(|(name, template)| (name.clone(), template.value.clone())).collect();
        about.notes.extend(self.notes_on_templates());
        about.notes.extend(self.unreadable.iter().map(|(file, problem)| format!("ignored {file}: {problem}")));
        self.add_claims(Arc::make_mut(&mut about.claims));
        tokenizer
    }
}

/// A token is written as its text, or as an object with flags.
fn content_of(token: &Value) -> Option<&str> {
    token.get("content").unwrap_or(token).as_str().filter(|content| !content.is_empty())
}
