//! `tokenizer_config.json` and the other small files that transformers keeps beside a tokenizer.

mod claims;
mod length;
mod templates;
mod tokens;

#[cfg(feature = "hub")]
pub(super) use templates::NAMED_TEMPLATES;
pub use templates::read_chat_template;
pub(super) use tokens::{Numbering, Wanted};

use super::{
    Problem, Result, bearing,
    settings::Settings,
    source::{Sibling, Source},
};
use crate::{
    Tokenizer,
    account::{Account, Remark, Topic},
    pipeline::{Claim, FileKey, Folder},
    vocab::{TokenId, Vocab},
};
use serde_json::Value;
use std::sync::Arc;

pub(super) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
const SPECIAL_TOKENS_MAP: &str = "special_tokens_map.json";
const ADDED_TOKENS: &str = "added_tokens.json";
pub(super) const MODEL_CONFIG: &str = "config.json";
pub(super) const GENERATION_CONFIG: &str = "generation_config.json";
/// The files with fixed names that accompany the main tokenizer file.
pub(super) const TOKENIZER_FILES: [&str; 4] = [TOKENIZER_CONFIG, SPECIAL_TOKENS_MAP, ADDED_TOKENS, templates::TEMPLATE];
/// The file names that sentence-transformers has used for its first module's settings, the current one first.
pub(super) const SENTENCE_CONFIGS: [&str; 7] = [
    "sentence_bert_config.json",
    "sentence_roberta_config.json",
    "sentence_distilbert_config.json",
    "sentence_camembert_config.json",
    "sentence_albert_config.json",
    "sentence_xlm-roberta_config.json",
    "sentence_xlnet_config.json",
];
pub(super) const SENTENCE_MODEL_CONFIG: &str = "config_sentence_transformers.json";

const DECODER_KEY: &str = "added_tokens_decoder";

/// Keys that identify a file as a configuration, whatever it is called.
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
/// An object with this many keys is assumed to be a vocabulary, even if it has some of the keys above.
const MAX_KEYS: usize = 200;

#[derive(Debug, Default)]
pub(super) struct Config {
    /// Whether the user opened a folder, in which case these files are applied as in transformers.
    pub is_folder: bool,
    tokenizer: Settings,
    special_tokens: Settings,
    /// The contents of `added_tokens.json`, which maps each token's text to its id.
    added_ids: Settings,
    model: Settings,
    /// Whether `config.json` is in the tokenizer's own folder. `AutoTokenizer` does not read an adapter's base model's
    /// copy.
    model_is_beside: bool,
    generation: Settings,
    /// The settings of a sentence-transformers model's first module, and those of the whole model.
    sentence: Settings,
    sentence_model: Settings,
    /// Whether there is a `modules.json`. Without it, sentence-transformers reads neither of the two files above.
    has_modules: bool,
    /// The chat templates, each with its name.
    templates: Vec<(String, Claim<String>)>,
    /// The name and the label of each damaged file.
    unreadable: Vec<(String, String, Problem)>,
    account: Account,
}

impl Config {
    /// Loads a format that needs its configuration, so a damaged configuration is an error.
    pub fn load_with(source: &Source<'_>, load: impl FnOnce(&Config) -> Result<Tokenizer>) -> Result<Tokenizer> {
        let mut config = Config::beside(source);
        let is_needed = |file: &str| [TOKENIZER_CONFIG, SPECIAL_TOKENS_MAP, ADDED_TOKENS].contains(&file);
        if let Some(at) = config.unreadable.iter().position(|(name, ..)| is_needed(name)) {
            let (name, _, problem) = config.unreadable.remove(at);
            return Err(problem.within(&name));
        }
        Ok(config.annotate(load(&config)?))
    }

    /// Loads a self-contained format, so a damaged configuration only gets a note.
    pub fn describing(source: &Source<'_>, load: impl FnOnce(&Config) -> Result<Tokenizer>) -> Result<Tokenizer> {
        let config = Config::beside(source);
        Ok(config.annotate(load(&config)?))
    }

    /// Fails if the JSON object with these keys is a configuration. A configuration whose values are all integers would
    /// otherwise be mistaken for a vocabulary.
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
        let mut config = Config { is_folder: source.folders.is_some(), ..Config::default() };
        let folders = source.tokenizer_folders();
        let model_folders = source.model_folders();
        config.tokenizer = config.read_settings(source, folders, TOKENIZER_CONFIG);
        config.special_tokens = config.read_settings(source, folders, SPECIAL_TOKENS_MAP);
        config.added_ids = config.read_settings(source, folders, ADDED_TOKENS);
        config.model = config.read_settings(source, model_folders, MODEL_CONFIG);
        config.model_is_beside = source.path.is_some_and(|path| path.with_file_name(MODEL_CONFIG).is_file());
        config.generation = config.read_settings(source, model_folders, GENERATION_CONFIG);

        let sentence_folders = source.folders.map_or(&[][..], |folders| &folders.sentence);
        // The length limit in the sentence-transformers settings is useful even if `modules.json` is missing.
        config.has_modules = !sentence_folders.is_empty();
        let module = if config.has_modules { sentence_folders } else { model_folders };
        let is_there = |name: &&str| module.iter().any(|folder| folder.path.join(name).exists());
        let name = SENTENCE_CONFIGS.into_iter().find(is_there).unwrap_or(SENTENCE_CONFIGS[0]);
        config.sentence = config.read_settings(source, module, name);
        config.sentence_model = config.read_settings(source, module, SENTENCE_MODEL_CONFIG);
        config.read_templates(source);
        config
    }

    /// A damaged file is treated as absent, and recorded in `unreadable`. `parse` also gets the file's label.
    fn read<T>(
        &mut self,
        source: &Source<'_>,
        folders: &[Folder],
        name: &str,
        parse: impl FnOnce(&str, &[u8]) -> Result<T>,
    ) -> Option<T> {
        let Sibling { label, bytes } = source.read_in(folders, name)?;
        let parsed = bytes.and_then(|bytes| parse(&label, &bytes));
        parsed.map_err(|problem| self.unreadable.push((name.to_owned(), label, problem))).ok()
    }

    fn read_settings(&mut self, source: &Source<'_>, folders: &[Folder], name: &str) -> Settings {
        self.read(source, folders, name, Settings::parse).unwrap_or_default()
    }

    /// Whether `tokenizer_config.json` lists the added tokens, in which case the other two token files are ignored.
    pub fn lists_added_tokens(&self) -> bool {
        self.tokenizer.peek(DECODER_KEY).is_some()
    }

    /// The files with tokenizer settings, highest precedence first.
    fn layers(&self) -> impl Iterator<Item = (&'static str, &Settings)> {
        let map = (!self.lists_added_tokens()).then_some((SPECIAL_TOKENS_MAP, &self.special_tokens));
        map.into_iter().chain([(TOKENIZER_CONFIG, &self.tokenizer)])
    }

    /// A setting, with its file.
    pub fn setting(&self, key: &str) -> Option<(&'static str, &Value)> {
        self.layers().find_map(|(file, settings)| Some((file, settings.take(key)?)))
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.setting(key)?.1.as_bool()
    }

    /// The file and key that tell sentence-transformers to lowercase every text, if there is one.
    pub fn sentence_lowercasing(&self) -> Option<FileKey> {
        let lowercases = self.sentence.take_as("do_lower_case", |flag| flag.as_bool().filter(|_| self.has_modules))?;
        lowercases.value.then_some(lowercases.place)
    }

    /// The tokenizer class that a file names.
    pub fn class(&self) -> Option<Claim<&str>> {
        let mut files = [&self.tokenizer].into_iter().chain(self.model_is_beside.then_some(&self.model));
        files.find_map(|settings| settings.take_as("tokenizer_class", Value::as_str))
    }

    /// The model type, if `AutoTokenizer` would see it and could choose the class from it.
    pub fn model_type(&self) -> Option<Claim<&str>> {
        self.model.take_as("model_type", Value::as_str).filter(|_| self.model_is_beside)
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
        self.limit_length(about);
        for (role, token) in self.named_tokens() {
            about.named_tokens.retain(|(known, _)| known != role);
            about.named_tokens.extend(content_of(token).map(|content| (role.to_owned(), content.to_owned())));
        }
        if self.flag("split_special_tokens") == Some(true) && !tokenizer.added.splits_special {
            let note = "transformers would split special tokens in text; --no-parse-special does that";
            about
                .account
                .add(Remark::unused_key("split_special_tokens").in_file(TOKENIZER_CONFIG).because(note).notable());
        }
        about.chat_templates =
            self.templates.iter().map(|(name, template)| (name.clone(), template.value.clone())).collect();
        self.add_claims(Arc::make_mut(&mut about.claims));
        about.account.extend(self.remarks());
        tokenizer
    }

    /// Remarks on the damaged files, and on the keys that have not been read.
    fn remarks(&self) -> impl Iterator<Item = Remark> {
        // When a single file is opened instead of its folder, the settings beside it do not affect its ids.
        let of_tokenizer_key = |key: &str| match bearing::of_tokenizer_key(key) {
            [Topic::Ids] if !self.is_folder => &[],
            topics => topics,
        };
        let unused = [
            self.tokenizer.unused(of_tokenizer_key),
            self.special_tokens.unused(|_| &[]),
            self.added_ids.unused(|_| &[Topic::SpecialTokens]),
            self.model.unused(bearing::of_model_key),
            self.generation.unused(bearing::of_generation_key),
            self.sentence.unused(bearing::of_sentence_key),
            self.sentence_model.unused(bearing::of_sentence_key),
        ];
        let damaged = self.unreadable.iter().map(|(name, label, problem)| bearing::unreadable(label, name, problem));
        unused.into_iter().flatten().chain(damaged).chain(self.account.clone())
    }
}

/// A token is written as its text, or as an object with flags.
fn content_of(token: &Value) -> Option<&str> {
    token.get("content").unwrap_or(token).as_str().filter(|content| !content.is_empty())
}
