//! Mistral's `tekken.json`: tiktoken ranks, placed after a block of special tokens.

use super::{Problem, Result, json::OtherKeys, tiktoken};
use crate::{
    Tokenizer,
    account::Remark,
    pipeline::{
        Format, Template,
        split::{Dialect, Matcher, Splitter, Splitters},
    },
    vocab::{MAX_ID, Shadowed, TokenId, TokenKind, Vocab, VocabError},
};
use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use serde::Deserialize;
use std::{borrow::Cow, sync::Arc};

/// The special tokens of a file that lists none.
const IMPLIED_SPECIALS: &str = "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] \
    [/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] \
    [/SYSTEM_PROMPT] [TOOL_CONTENT]";

/// Real files reserve a thousand ids. The bound keeps a damaged count from inventing millions.
const MAX_SPECIALS: TokenId = 1 << 16;

#[derive(Deserialize)]
struct File<'a> {
    config: Settings,
    #[serde(borrow)]
    vocab: Vec<Entry<'a>>,
    special_tokens: Option<Vec<Special>>,
    #[serde(flatten)]
    others: OtherKeys,
}

#[derive(Deserialize)]
struct Settings {
    pattern: String,
    default_vocab_size: TokenId,
    default_num_special_tokens: TokenId,
}

#[derive(Deserialize)]
struct Entry<'a> {
    rank: TokenId,
    #[serde(borrow)]
    token_bytes: Cow<'a, str>,
}

#[derive(Deserialize)]
struct Special {
    rank: TokenId,
    token_str: String,
}

pub(super) fn read(text: &str) -> Result<Tokenizer> {
    let File { config, vocab: entries, special_tokens, others } =
        serde_json::from_str(text).map_err(Problem::in_json)?;
    let first_id = config.default_num_special_tokens;
    let Some(kept) = config.default_vocab_size.checked_sub(first_id).filter(|_| first_id <= MAX_SPECIALS) else {
        return Err(Problem::Damaged(format!(
            "{first_id} special tokens do not fit a vocabulary of {}",
            config.default_vocab_size
        )));
    };

    let mut names: Vec<_> = (0..first_id).map(|id| format!("<SPECIAL_{id}>")).collect();
    let implied = || {
        (0..first_id)
            .zip(IMPLIED_SPECIALS.split_whitespace())
            .map(|(rank, name)| Special { rank, token_str: name.into() })
            .collect()
    };
    for special in special_tokens.unwrap_or_else(implied) {
        *names.get_mut(special.rank as usize).ok_or(VocabError::SpecialOutOfRange(special.rank))? = special.token_str;
    }
    let mut builder = Vocab::byte_level_builder();
    let mut bytes = Vec::new();
    for (id, name) in (0..).zip(&names) {
        builder.token(id, name.as_bytes(), TokenKind::Special);
    }
    for Entry { rank, token_bytes } in entries.iter().take(kept as usize) {
        bytes.clear();
        BASE64
            .decode_vec(&**token_bytes, &mut bytes)
            .map_err(|_| Problem::Damaged(format!("the token of rank {rank} is not base64")))?;
        builder.token(rank.min(&MAX_ID) + first_id, &bytes, TokenKind::Ordinary);
    }

    let mut tokenizer =
        Tokenizer::new(tiktoken::model(builder.build_as_found(Shadowed::LeavesHole)?.ranked_from(first_id)));
    tokenizer.splitters =
        Arc::new(Splitters::new(vec![Splitter::keeping(Matcher::regex(&config.pattern, Dialect::Tiktoken)?)]));
    tokenizer.template = Template::around(names.iter().position(|name| name == "<s>").map(|id| id as TokenId), None);
    tokenizer.about.format = Format::Tekken;
    tokenizer.about.account.extend(others.keys().map(|key| Remark::unused_key(key).in_file(Format::Tekken.name())));
    Ok(tokenizer)
}
