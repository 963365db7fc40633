//! The added and special tokens that a configuration asks for, and the ids that they get.

use super::{ADDED_TOKENS, Config, DECODER_KEY, TOKENIZER_CONFIG, content_of};
use crate::{
    load::Result,
    pipeline::AddedToken,
    vocab::{TokenId, TokenKind, Vocab},
};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

/// The special token roles, in the order in which new tokens get their ids.
const ROLES: [&str; 7] = ["bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"];
const LISTS: [&str; 2] = ["additional_special_tokens", "extra_special_tokens"];

/// The tokens that transformers assumes for roles that a configuration leaves out.
pub type Defaults<'a> = &'a [(&'a str, &'a str)];

/// How a token that is not in the vocabulary gets its id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbering {
    /// It gets the id that is stored with it.
    Stated,
    /// It gets the next free id, as in the tokenizers library.
    Counted,
}

pub struct Wanted {
    token: AddedToken,
    stated_id: Option<TokenId>,
    /// Whether its flags replace those of a token that is already added.
    overrides: bool,
    /// The file that asks for the token, or `None` if it is a default.
    pub file: Option<&'static str>,
}

impl Wanted {
    pub fn by_default(content: &str) -> Self {
        Wanted { token: AddedToken::special(0, content), stated_id: None, overrides: false, file: None }
    }

    fn from_json(json: &Value, is_named: bool, file: &'static str) -> Option<Self> {
        let flag = |name| json.get(name).and_then(Value::as_bool);
        let special = is_named || flag("special") == Some(true);
        let token = AddedToken {
            id: 0,
            content: content_of(json)?.to_owned(),
            special,
            lstrip: flag("lstrip") == Some(true),
            rstrip: flag("rstrip") == Some(true),
            single_word: flag("single_word") == Some(true),
            normalized: flag("normalized").unwrap_or(!special),
        };
        Some(Wanted { token, stated_id: None, overrides: false, file: Some(file) })
    }

    pub fn content(&self) -> &str {
        &self.token.content
    }

    /// `tokens` with each of `wanted` added in turn.
    pub fn add_all(wanted: &[Wanted], tokens: &[AddedToken], vocab: &Vocab, numbering: Numbering) -> Vec<AddedToken> {
        let stated = |wanted: &Wanted| wanted.stated_id.filter(|_| numbering == Numbering::Stated);
        let size = if numbering == Numbering::Stated { vocab.id_limit() } else { vocab.len() as TokenId };
        let taken = tokens.iter().map(|token| token.id).chain(wanted.iter().filter_map(stated));
        let mut free_ids = taken.map(|id| id.saturating_add(1)).fold(size, TokenId::max)..TokenId::MAX;
        let mut places: FxHashMap<_, _> = tokens.iter().map(|token| &*token.content).zip(0..).collect();
        let mut tokens = tokens.to_vec();
        for wanted in wanted {
            let place = *places.entry(wanted.content()).or_insert(tokens.len());
            match tokens.get_mut(place) {
                Some(known) if wanted.overrides => {
                    let special = known.special || wanted.token.special;
                    *known = AddedToken { id: known.id, special, ..wanted.token.clone() };
                }
                Some(_) => {}
                None => {
                    let id = stated(wanted).or_else(|| vocab.id_of_spelling(wanted.content()));
                    let id = id.or_else(|| free_ids.next()).unwrap_or(TokenId::MAX);
                    tokens.push(AddedToken { id, ..wanted.token.clone() });
                }
            }
        }
        tokens
    }
}

impl Config {
    /// The entries of `added_tokens_decoder`.
    pub(super) fn listed_tokens(&self) -> impl Iterator<Item = (u64, &Value)> {
        let entries = self.tokenizer.take(DECODER_KEY).and_then(Value::as_object).into_iter().flatten();
        entries.filter_map(|(id, token)| Some((id.parse().ok()?, token)))
    }

    /// The entries of `added_tokens.json`.
    pub(super) fn plain_added_ids(&self) -> impl Iterator<Item = (&str, u64)> {
        self.added_ids
            .keys()
            .filter_map(|content| Some((content, self.added_ids.take_as(content, Value::as_u64)?.value)))
    }

    /// The tokens that a chat template can refer to by name. Later entries override earlier ones, and a null removes a
    /// default.
    pub(super) fn named_tokens(&self) -> impl Iterator<Item = (&str, &Value)> {
        let layers = Vec::from_iter(self.layers()).into_iter().rev();
        layers.flat_map(|(_, settings)| {
            let by_role = ["model_specific_special_tokens", "extra_special_tokens"]
                .into_iter()
                .filter_map(|key| settings.take(key)?.as_object())
                .flatten();
            let roles = settings.keys().filter(|key| key.ends_with("_token") && !key.starts_with("add_"));
            let named = roles.filter_map(|role| Some((role, settings.take(role)?)));
            named.chain(by_role.map(|(role, token)| (role.as_str(), token)))
        })
    }

    /// The tokens to add, in order: those stored with an id, and then the special ones.
    pub fn wanted_tokens(&self, defaults: Defaults<'_>) -> Vec<Wanted> {
        let in_role = |role: &str| match self.setting(role) {
            Some((file, token)) => Wanted::from_json(token, true, file),
            None => defaults.iter().find(|(known, _)| *known == role).map(|(_, content)| Wanted::by_default(content)),
        };
        let mut named: Vec<_> = ROLES.into_iter().filter_map(in_role).collect();
        for (key, (file, settings)) in LISTS
            .into_iter()
            .flat_map(|key| Vec::from_iter(self.layers()).into_iter().rev().map(move |layer| (key, layer)))
        {
            let tokens = match settings.take(key) {
                Some(Value::Array(list)) => list.iter().collect(),
                Some(Value::Object(by_role)) => by_role.values().collect(),
                _ => Vec::new(),
            };
            named.extend(tokens.into_iter().filter_map(|token| Wanted::from_json(token, true, file)));
        }

        let specials: FxHashSet<_> = named.iter().map(Wanted::content).collect();
        let stored = |id: u64, json: &Value, file| {
            let wanted = Wanted::from_json(json, specials.contains(content_of(json)?), file)?;
            let stated_id = Some(TokenId::try_from(id).unwrap_or(TokenId::MAX));
            Some(Wanted { stated_id, overrides: file == TOKENIZER_CONFIG, ..wanted })
        };
        let mut wanted: Vec<_> = if self.lists_added_tokens() {
            self.listed_tokens().filter_map(|(id, token)| stored(id, token, TOKENIZER_CONFIG)).collect()
        } else {
            self.plain_added_ids().filter_map(|(content, id)| stored(id, &content.into(), ADDED_TOKENS)).collect()
        };
        wanted.sort_by_key(|wanted| wanted.stated_id);
        wanted.extend(named);
        wanted
    }

    /// Declares the wanted tokens in `vocab`, and returns them. A default is used only if `vocab` already has it.
    pub fn declare_added(
        &self,
        vocab: &mut Vocab,
        defaults: Defaults<'_>,
        numbering: Numbering,
    ) -> Result<Vec<AddedToken>> {
        let defaults: Vec<_> =
            defaults.iter().copied().filter(|(_, content)| vocab.id_of_spelling(content).is_some()).collect();
        let tokens = Wanted::add_all(&self.wanted_tokens(&defaults), &[], vocab, numbering);
        for token in &tokens {
            vocab.declare(
                token.id,
                &token.content,
                if token.special { TokenKind::Special } else { TokenKind::Added },
            )?;
        }
        Ok(tokens)
    }
}
