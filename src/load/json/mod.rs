//! Hugging Face's `tokenizer.json`.

mod legacy;
mod lists;
mod model;
pub(crate) mod schema;
mod stages;

pub(super) use lists::{Entries, flat_entries, leading_keys};
pub(super) use stages::bert_normalizers;

use super::{Problem, Result};
use crate::{
    Tokenizer,
    account::{Account, Remark, Topic},
    pipeline::{
        AddedToken, AddedTokens, Claims, FileKey, Format, Matching, StoredLength, Template,
        decode::Decoder,
        normalize::Normalizer,
        split::{Dialect, Matcher, Splitter, Splitters},
    },
    text::check_value_count,
    vocab::{TokenId, TokenKind, Vocab, VocabError},
};
use rustc_hash::FxHashMap;
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Value, value::RawValue};
use std::{collections::BTreeMap, sync::Arc};

/// Each stage is one level of recursion. Real files have a handful.
const MAX_STAGES: usize = 256;
/// The most JSON values in one component. Real files have dozens.
const MAX_VALUES: usize = 500_000;

#[derive(Deserialize)]
struct File<'a> {
    #[serde(borrow)]
    truncation: Option<&'a RawValue>,
    padding: Option<&'a RawValue>,
    #[serde(rename = "version")]
    _version: Option<IgnoredAny>,
    #[serde(default)]
    added_tokens: Vec<schema::AddedToken>,
    normalizer: Option<&'a RawValue>,
    pre_tokenizer: Option<&'a RawValue>,
    post_processor: Option<&'a RawValue>,
    decoder: Option<&'a RawValue>,
    model: model::ModelJson,
    #[serde(flatten)]
    others: OtherKeys,
}

/// The keys of an object that match none of the struct's fields.
pub(super) type OtherKeys = BTreeMap<String, IgnoredAny>;

pub(super) fn read(text: &str) -> Result<Tokenizer> {
    let file: File<'_> = serde_json::from_str(text).map_err(Problem::in_json)?;
    let mut account = Account::default();
    let normalizers = component("normalizer", file.normalizer, &mut account, stages::normalizers)?;
    let mut splitters =
        Splitters::new(component("pre_tokenizer", file.pre_tokenizer, &mut account, stages::splitters)?);
    let has_decoder = file.decoder.is_some();
    let decode_steps = component("decoder", file.decoder, &mut account, stages::decode_steps)?;
    let mut offset_trimming = None;
    let templates = component("post_processor", file.post_processor, &mut account, |processor| {
        offset_trimming = stages::offset_trimming(&processor);
        stages::templates(processor)
    })?;
    let template = match &templates[..] {
        [] => Template::default(),
        [template] => template.clone(),
        _ => return Err(Problem::Unsupported("a post_processor with more than one template".into())),
    };

    let is_byte_level = file.model.is_bpe() && hand_bytes_to_model(&mut splitters);
    let mut vocab = file.model.vocab(is_byte_level, space_marker(&normalizers, &splitters))?;
    let stored_ids = file.added_tokens.iter().filter(|token| !token.content.is_empty());
    let place = FileKey::new(Format::TokenizerJson.name(), "added_tokens");
    let added_ids = stored_ids.map(|token| place.clone().claims((token.content.clone(), token.id.into()))).collect();
    let added = declare_added(&mut vocab, file.added_tokens)?;
    let stored_length = StoredLength {
        truncation: file.truncation.map(|json| tree("truncation", json)).transpose()?,
        padding: file.padding.map(|json| tree("padding", json)).transpose()?,
    };
    account.extend(stored_length.describe().map(|(key, setting)| not_applied(key, &setting)));
    account
        .extend(file.model.has_dropout().then(|| not_applied("model.dropout", "BPE dropout").affecting(&[Topic::Ids])));
    account.extend(file.others.keys().map(|key| unused(key)));
    account.extend(file.model.others.keys().map(|key| unused(&format!("model.{key}"))));
    let missing = template.tokens().find(|&id| vocab.token(id).is_none());
    account
        .extend(missing.map(|id| Remark::assumed(format!("in the template, {}", VocabError::SpecialOutOfRange(id)))));

    let mut tokenizer = Tokenizer::new(file.model.into_model(vocab)?);
    tokenizer.added = Arc::new(AddedTokens::new(added, Matching::Leftmost, &normalizers)?);
    account.extend(tokenizer.added.note_on_erased().map(|note| unused("added_tokens").because(note).notable()));
    tokenizer.normalizers = normalizers.into();
    tokenizer.splitters = Arc::new(splitters);
    tokenizer.template = template;
    tokenizer.decoder = Arc::new(if has_decoder { Decoder::Chain(decode_steps) } else { Decoder::Spaced });
    tokenizer.dialect = Dialect::Oniguruma;
    tokenizer.about.format = Format::TokenizerJson;
    tokenizer.offset_trimming = offset_trimming;
    tokenizer.about.stored_length = stored_length;
    tokenizer.about.account = account;
    tokenizer.about.claims = Arc::new(Claims { added_ids, ..Claims::default() });
    Ok(tokenizer)
}

fn tree(key: &str, json: &RawValue) -> Result<Value> {
    check_value_count(json.get(), MAX_VALUES)
        .map_err(Problem::damaged)
        .and_then(|()| serde_json::from_str(json.get()).map_err(Problem::in_json))
        .map_err(|problem| problem.within(&format!("`{key}`")))
}

fn component<T: DeserializeOwned + Serialize, U>(
    key: &str,
    json: Option<&RawValue>,
    account: &mut Account,
    convert: impl FnOnce(T) -> Result<Vec<U>>,
) -> Result<Vec<U>> {
    let Some(json) = json else { return Ok(Vec::new()) };
    let mut json = tree(key, json)?;
    legacy::name_types(key, &mut json);
    let described =
        |error: serde_json::Error| Problem::Damaged(error.to_string().replace("unknown variant", "unknown component"));
    let parsed = T::deserialize(&json).map_err(described);
    if let Some(taken) = parsed.as_ref().ok().and_then(|parsed| serde_json::to_value(parsed).ok()) {
        account_for_keys(key, &json, &taken, account);
    }
    match parsed.and_then(convert) {
        Ok(stages) if stages.len() > MAX_STAGES => {
            Err(Problem::Unsupported(format!("a `{key}` of more than {MAX_STAGES} steps")))
        }
        result => result.map_err(|problem| problem.within(&format!("`{key}`"))),
    }
}

/// Records the keys of `json` that were ignored. `taken` is the same component after parsing and serializing it again.
fn account_for_keys(path: &str, json: &Value, taken: &Value, account: &mut Account) {
    for (key, value) in json.as_object().into_iter().flatten() {
        match taken.get(key) {
            Some(taken) => account_for_keys(&format!("{path}.{key}"), value, taken, account),
            None => _ = account.add(unused(&format!("{path}.{key}"))),
        }
    }
    for (index, item) in json.as_array().into_iter().flatten().enumerate() {
        account_for_keys(&format!("{path}.{index}"), item, &taken[index], account);
    }
}

/// If the model would get bytes encoded as characters, removes that step so that it gets raw bytes. Returns whether the
/// model is byte-level.
fn hand_bytes_to_model(splitters: &mut Splitters) -> bool {
    let Some(spelling) = splitters.stages.iter().position(|stage| matches!(stage, Splitter::ByteChars)) else {
        return false;
    };
    let only_cuts =
        |stage: &Splitter| matches!(stage, Splitter::Split { .. } | Splitter::FixedLength(_) | Splitter::Scripts);
    match &splitters.stages[spelling + 1..] {
        [] => drop(splitters.stages.pop()),
        later if later.iter().all(only_cuts) => splitters.ends_spelled = true,
        _ => return false,
    }
    true
}

fn space_marker(normalizers: &[Normalizer], splitters: &Splitters) -> Option<char> {
    let replaced = normalizers.iter().find_map(|normalizer| match normalizer {
        Normalizer::Replace { matcher: Matcher::Literal(space), with } if space == " " => with.parse().ok(),
        _ => None,
    });
    replaced.or(splitters
        .stages
        .iter()
        .find_map(|stage| if let Splitter::Metaspace { marker, .. } = stage { Some(*marker) } else { None }))
}

/// A token that is already in the model keeps its id. New tokens are numbered from the size of the model's vocabulary,
/// whatever ids the file states.
fn declare_added(vocab: &mut Vocab, listed: Vec<schema::AddedToken>) -> Result<Vec<AddedToken>> {
    let mut next_id = vocab.len() as TokenId;
    let known_ids: Vec<_> = listed.iter().map(|token| vocab.id_of_spelling(&token.content)).collect();
    let mut tokens = Vec::<AddedToken>::new();
    let mut places = FxHashMap::default();
    for (token, known_id) in listed.into_iter().zip(known_ids).filter(|(token, _)| !token.content.is_empty()) {
        let schema::AddedToken { content, single_word, lstrip, rstrip, normalized, special, .. } = token;
        let place = *places.entry(content.clone()).or_insert(tokens.len());
        let earlier = tokens.get(place);
        let id = earlier.map(|earlier| earlier.id).or(known_id).unwrap_or_else(|| {
            next_id += 1;
            next_id - 1
        });
        let special = special || earlier.is_some_and(|earlier| earlier.special);
        vocab.declare(id, &content, if special { TokenKind::Special } else { TokenKind::Added })?;
        let token = AddedToken {
            id,
            content,
            special,
            lstrip,
            rstrip,
            single_word,
            normalized: normalized.unwrap_or(!special),
        };
        match tokens.get_mut(place) {
            Some(earlier) => *earlier = token,
            None => tokens.push(token),
        }
    }
    Ok(tokens)
}

/// The tokenizers library also ignores unknown keys, so they cannot affect the results.
fn unused(key: &str) -> Remark {
    Remark::unused_key(key).in_file(Format::TokenizerJson.name())
}

fn not_applied(key: &str, setting: &str) -> Remark {
    unused(key).because(format!("tokenizer.json asks for {setting}, which is not applied")).notable()
}
