//! Which tokens llama.cpp matches in text before tokenizing. That depends on their types and also on their names.

use super::header::Header;
use crate::{
    load::{Problem, Result, sentencepiece::kind_of},
    pipeline::AddedToken,
    vocab::{TokenId, TokenKind},
};

/// Tokens that end a generation, which count as control tokens whatever their type.
const END_MARKERS: &str = "<|eot_id|> <|im_end|> <|end|> <|return|> <|call|> <|flush|> <|calls|> <end_of_turn> \
    <|endoftext|> </s> <|eom_id|> <EOT> _<EOT> [EOT] [EOS] <|end_of_text|> <end_of_utterance> <eos> <turn|> \
    <|tool_response> <｜end▁of▁sentence｜>";

/// Fill-in-the-middle tokens also count as control tokens, unless the file gives an id for that role.
const INFILL_MARKERS: [(&str, &str); 6] = [
    ("fim_pre", "<|fim_prefix|> <fim-prefix> <fim_prefix> <｜fim▁begin｜> <PRE> ▁<PRE> <|code_prefix|> <|prefix|>"),
    ("fim_suf", "<|fim_suffix|> <fim-suffix> <fim_suffix> <｜fim▁hole｜> <SUF> ▁<SUF> <|code_suffix|> <|suffix|>"),
    ("fim_mid", "<|fim_middle|> <fim-middle> <fim_middle> <｜fim▁end｜> <MID> ▁<MID> <|code_middle|> <|middle|>"),
    ("fim_pad", "<|fim_pad|> <fim-pad> <fim_pad> <PAD> [PAD]"),
    ("fim_rep", "<|fim_repo|> <|repo_name|> <fim-repo> <REPO> <reponame>"),
    ("fim_sep", "<|file_sep|>"),
];

/// The markers of the Harmony chat format are always recognised in text.
const ALWAYS_RECOGNISED: &str = "<|channel|> <|message|> <|start|> <|constrain|>";

/// The ids that end a generation because of their names.
pub(super) fn end_markers(tokens: &[&str]) -> impl Iterator<Item = i64> {
    let is_marker =
        |token: &str| token.ends_with(['>', ']']) && END_MARKERS.split_whitespace().any(|name| name == token);
    (0..).zip(tokens).filter(move |(_, token)| is_marker(token)).map(|(id, _)| id)
}

/// The kind of each token.
pub(super) fn kinds(header: &Header, tokens: &[&str]) -> Result<Vec<TokenKind>> {
    let mut kinds = match header.numbers("token_type") {
        Some(types) if types.len() < tokens.len() => {
            return Err(Problem::damaged("there are fewer token types than tokens"));
        }
        Some(types) => types[..tokens.len()].iter().map(|&token_type| kind_of(token_type as i32)).collect(),
        None => vec![TokenKind::Ordinary; tokens.len()],
    };
    let markup: Vec<(usize, &str)> =
        tokens.iter().copied().enumerate().filter(|(_, token)| token.contains(['<', '['])).collect();
    let find = |name: &str| markup.iter().find(|&&(_, token)| token == name).map(|&(id, _)| id);
    let mut set = |names: &str, kind| names.split_whitespace().filter_map(find).for_each(|id| kinds[id] = kind);

    set(END_MARKERS, TokenKind::Special);
    for (role, names) in INFILL_MARKERS {
        if header.number(&format!("tokenizer.ggml.{role}_token_id")).is_none() {
            set(names, TokenKind::Special);
        }
    }
    set(ALWAYS_RECOGNISED, TokenKind::Added);
    let has_any = |names: [&str; 2]| names.into_iter().any(|name| find(name).is_some());
    if has_any(["<|call|>", "<|calls|>"]) && has_any(["<|return|>", "<|flush|>"]) {
        set("<|end|>", TokenKind::Added);
    }
    if find("<|tool_response>").is_some() {
        set("</s>", TokenKind::Ordinary);
    }
    Ok(kinds)
}

/// The tokens that are matched in text. The model's name decides which of them absorb adjacent whitespace.
pub(super) fn added_tokens(header: &Header, tokens: &[&str], kinds: &[TokenKind]) -> Vec<AddedToken> {
    let mentions = |key, names: &[&str]| {
        header.text(key).is_some_and(|text| names.iter().any(|name| text.to_lowercase().contains(name)))
    };
    let is_jina = mentions("tokenizer.ggml.pre", &["jina-v2-de", "jina-v2-es", "jina-v2-code"])
        || mentions("general.architecture", &["nomic-bert-moe", "jina-bert-v3"]);
    let is_phi3 = !is_jina && mentions("general.name", &["phi-3", "phi3"]);
    let is_modern_bert = !is_jina && !is_phi3 && mentions("general.name", &["modern-bert"]);

    let entries = tokens.iter().zip(kinds).enumerate();
    let cut_out =
        entries.filter(|(_, (_, kind))| matches!(kind, TokenKind::Special | TokenKind::Unknown | TokenKind::Added));
    let added = cut_out.map(|(id, (&content, &kind))| AddedToken {
        id: id as TokenId,
        content: content.to_owned(),
        special: kind != TokenKind::Added,
        lstrip: (is_jina && content == "<mask>") || (is_modern_bert && content == "[MASK]"),
        rstrip: is_phi3 && !["<unk>", "<s>", "<|endoftext|>"].contains(&content),
        ..AddedToken::default()
    });
    added.collect()
}
