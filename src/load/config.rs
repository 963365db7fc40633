//! `tokenizer_config.json` and the other small files that transformers keeps beside a tokenizer.

use super::{Problem, Result, source::Source};
use crate::{
    Tokenizer,
    pipeline::AddedToken,
    text::check_value_count,
    vocab::{TokenId, TokenKind, Vocab},
};
use serde_json::{Map, Value};

const ROLES: [&str; 7] = ["bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"];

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

#[derive(Debug, Default)]
pub(super) struct Config {
    settings: Map<String, Value>,
    /// `added_tokens.json`: ids by content.
    added_ids: Map<String, Value>,
    model_type: Option<String>,
    chat_template: Option<String>,
}

impl Config {
    /// Loads a format whose ids depend on the configuration, so that a damaged one is an error.
    pub fn deciding(source: &Source<'_>, load: impl FnOnce(&Config) -> Result<Tokenizer>) -> Result<Tokenizer> {
        let config = Config::beside(source)?;
        Ok(config.annotate(load(&config)?))
    }

    /// Loads a format that the configuration only describes, so that a damaged one is a note.
    pub fn describing(source: &Source<'_>, load: impl FnOnce(&Config) -> Result<Tokenizer>) -> Result<Tokenizer> {
        let (config, note) = match Config::beside(source) {
            Ok(config) => (config, None),
            Err(Problem::Within { file, problem }) => (Config::default(), Some(format!("ignored {file}: {problem}"))),
            Err(other) => return Err(other),
        };
        let mut tokenizer = config.annotate(load(&config)?);
        tokenizer.about.notes.extend(note);
        Ok(tokenizer)
    }

    /// Fails if the JSON object with these keys is a configuration. One of integers passes for a vocabulary.
    pub fn reject<'k>(source: &Source<'_>, keys: impl Iterator<Item = &'k str>) -> Result<()> {
        let name = source.file_name().unwrap_or_default();
        let is_named = ["config.json", "added_tokens.json", "special_tokens_map.json"].contains(&name)
            || name.ends_with("_config.json");
        let keys: Vec<_> = keys.take(MAX_KEYS).collect();
        if !is_named && (keys.len() == MAX_KEYS || !keys.iter().any(|key| TELLING_KEYS.contains(key))) {
            return Ok(());
        }
        let folder = source.path.and_then(|path| path.parent()).map(|folder| folder.to_string_lossy());
        let folder = folder.map(|folder| format!(", `{}`", if folder.is_empty() { "." } else { &folder }));
        let what = format!("this is a config file, not a tokenizer; open its folder{}", folder.unwrap_or_default());
        Err(Problem::NotATokenizer(what))
    }

    fn beside(source: &Source<'_>) -> Result<Config> {
        let object = |name: &str| match source.sibling(name)? {
            Some(text) => {
                check_value_count(&text, MAX_VALUES).map_err(|error| Problem::damaged(error).within(name))?;
                serde_json::from_str::<Map<String, Value>>(&text).map_err(|error| Problem::in_json(error).within(name))
            }
            None => Ok(Map::new()),
        };
        let text = |name, key| object(name).ok()?.get(key)?.as_str().map(str::to_owned);
        let mut settings = object("special_tokens_map.json")?;
        settings.extend(object("tokenizer_config.json")?);
        let chat_template =
            source.sibling("chat_template.jinja")?.or_else(|| text("chat_template.json", "chat_template"));
        Ok(Config {
            settings,
            added_ids: object("added_tokens.json")?,
            model_type: text("config.json", "model_type"),
            chat_template,
        })
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.settings.get(key)?.as_bool()
    }

    /// The tokenizer class without its suffix, or else the model type, in lower case: `roberta`.
    pub fn family(&self) -> Option<String> {
        let class = self.settings.get("tokenizer_class").and_then(Value::as_str);
        let name = class
            .map(|class| class.trim_end_matches("Fast").trim_end_matches("Tokenizer"))
            .or(self.model_type.as_deref())?;
        Some(name.to_ascii_lowercase())
    }

    /// The text of a token such as `bos_token`.
    pub fn token(&self, role: &str) -> Option<&str> {
        content_of(self.settings.get(role)?)
    }

    /// The id of the token in `role`, which is `default` unless the configuration names another.
    pub fn id_of(&self, vocab: &Vocab, role: &str, default: &str) -> Option<TokenId> {
        vocab.id_of_spelling(self.token(role).unwrap_or(default))
    }

    /// Declares the added and special tokens in `vocab`, and returns them. `defaults` gives the
    /// tokens that transformers assumes for roles that the configuration leaves out. A token
    /// that it names without an id takes the next free one.
    pub fn declare_added(&self, vocab: &mut Vocab, defaults: &[(&str, &str)]) -> Result<Vec<AddedToken>> {
        let as_id = |number: u64| TokenId::try_from(number).unwrap_or(TokenId::MAX);
        let decoder = self.settings.get("added_tokens_decoder").and_then(Value::as_object).into_iter().flatten();
        let mut tokens: Vec<_> =
            decoder.filter_map(|(id, token)| added_token(as_id(id.parse().ok()?), token, false)).collect();
        let defaults = defaults.iter().filter(|(role, _)| !self.settings.contains_key(*role));
        let assumed = defaults.map(|&(_, content)| content).filter(|content| vocab.id_of_spelling(content).is_some());
        let extras = ["additional_special_tokens", "extra_special_tokens"].into_iter().flat_map(|key| {
            match self.settings.get(key) {
                Some(Value::Array(list)) => list.iter().collect(),
                Some(Value::Object(by_role)) => by_role.values().collect(),
                _ => Vec::new(),
            }
        });
        let named = ROLES.into_iter().filter_map(|role| self.settings.get(role)).chain(extras).cloned();
        let specials = named.chain(assumed.map(Value::from)).map(|token| (token, true));
        let plain = self.added_ids.keys().map(|content| (Value::from(content.as_str()), false));

        let stated_ids =
            tokens.iter().map(|token| token.id).chain(self.added_ids.values().filter_map(Value::as_u64).map(as_id));
        let mut free_ids = stated_ids.map(|id| id.saturating_add(1)).fold(vocab.id_limit(), TokenId::max)..TokenId::MAX;
        let mut seen: rustc_hash::FxHashSet<_> = tokens.iter().map(|token| token.content.clone()).collect();
        for (token, special) in specials.chain(plain) {
            let Some(content) = content_of(&token).filter(|content| seen.insert((*content).to_owned())) else {
                continue;
            };
            let id = vocab.id_of_spelling(content).or_else(|| self.added_ids.get(content)?.as_u64().map(as_id));
            tokens.extend(id.or_else(|| free_ids.next()).and_then(|id| added_token(id, &token, special)));
        }
        for token in &tokens {
            vocab.declare(
                token.id,
                &token.content,
                if token.special { TokenKind::Special } else { TokenKind::Added },
            )?;
        }
        Ok(tokens)
    }

    fn annotate(&self, mut tokenizer: Tokenizer) -> Tokenizer {
        let about = &mut tokenizer.about;
        let limit = self.settings.get("model_max_length").or(self.settings.get("max_len")).and_then(Value::as_f64);
        about.max_length =
            limit.filter(|limit| (1.0..NO_LIMIT_FROM).contains(limit)).map(|limit| limit as usize).or(about.max_length);
        for (role, token) in self.settings.iter().filter(|(role, _)| role.ends_with("_token")) {
            if let Some(content) = content_of(token) {
                about.named_tokens.retain(|(known, _)| known != role);
                about.named_tokens.push((role.clone(), content.to_owned()));
            }
        }
        if self.flag("split_special_tokens") == Some(true) {
            about.notes.push("transformers would split special tokens in text; --no-parse-special does that".into());
        }
        let named = |entry: &Value| {
            Some((entry.get("name")?.as_str()?.to_owned(), entry.get("template")?.as_str()?.to_owned()))
        };
        about.chat_templates = match (&self.chat_template, self.settings.get("chat_template")) {
            (Some(template), _) | (_, Some(Value::String(template))) => vec![("default".into(), template.clone())],
            (_, Some(Value::Array(entries))) => entries.iter().filter_map(named).collect(),
            _ => Vec::new(),
        };
        tokenizer
    }
}

/// A token is written as its text, or as an object with flags.
fn content_of(token: &Value) -> Option<&str> {
    token.get("content").unwrap_or(token).as_str().filter(|content| !content.is_empty())
}

fn added_token(id: TokenId, token: &Value, special: bool) -> Option<AddedToken> {
    let flag = |name| token.get(name).and_then(Value::as_bool);
    let special = special || flag("special") == Some(true);
    Some(AddedToken {
        id,
        content: content_of(token)?.to_owned(),
        special,
        lstrip: flag("lstrip") == Some(true),
        rstrip: flag("rstrip") == Some(true),
        single_word: flag("single_word") == Some(true),
        normalized: flag("normalized").unwrap_or(!special),
    })
}
