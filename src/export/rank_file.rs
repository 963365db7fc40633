//! Writes tiktoken ranks.

use super::{Attempt, Draft};
use crate::{
    Tokenizer,
    load::{Loader, tiktoken},
    model::{MergeOrder, ModelKind, WholePiece},
    pipeline::{
        Stage,
        split::{Behavior, Dialect, Matcher, Splitter},
    },
    text::counted,
    vocab::{Token, TokenKind, Vocab},
};
use base64::{Engine, engine::general_purpose::STANDARD as BASE64};

pub(super) fn write(tokenizer: &Tokenizer) -> Attempt<Draft> {
    let vocab = tokenizer.vocab();
    let notation = tokenizer.vocab().notation();
    let bpe = tokenizer.model.as_bpe().filter(|_| tokenizer.model.kind() == ModelKind::ByteBpe);
    let bpe = bpe.ok_or_else(|| {
        format!("it holds only byte-level BPE, and this tokenizer is {}", tokenizer.model.kind().name())
    })?;
    if !tokenizer.normalizers.is_empty() {
        return Err(format!(
            "it cannot store a normalizer, and this tokenizer has one ({})",
            tokenizer.describe(Stage::Normalize).join(", ")
        ));
    }
    if notation.has_marks() {
        return Err("it cannot store word prefixes or suffixes".into());
    }
    if let Some(token) = tokenizer.added.tokens().iter().find(|token| !token.special) {
        return Err(format!("it cannot store added tokens, and this tokenizer has `{}`", token.content));
    }
    let pattern = pattern_of(tokenizer)?;

    let is_kept = |token: &Token<'_>| {
        let within_limit = token.bytes().len() == 1
            || bpe.rank_limit().is_none_or(|limit| token.rank().is_some_and(|rank| rank < limit));
        token.is_in_model() && token.kind() == TokenKind::Ordinary && within_limit
    };
    let mut builder = Vocab::byte_level_builder();
    for token in vocab.tokens().filter(is_kept) {
        builder.token(token.id(), token.bytes(), TokenKind::Ordinary);
    }
    let reread = tiktoken::model(builder.build().map_err(|fault| fault.to_string())?.ranked_by_id());
    let ours = MergeOrder::of(&tokenizer.model);
    let theirs = MergeOrder::of(&reread);
    if !ours.pairs().eq(theirs.pairs()) {
        return Err("it applies merges in the order of the ids, and this tokenizer uses a different order".into());
    }
    if !theirs.unreachable.is_empty() && bpe.whole_piece != WholePiece::Always {
        return Err(
            "it looks up whole words in the vocabulary, so it would produce tokens that this tokenizer's merges \
            never reach"
                .into(),
        );
    }

    let lines = reread.vocab().tokens().map(|token| format!("{} {}\n", BASE64.encode(token.bytes()), token.id()));
    let contents: String = lines.collect();
    Ok(Draft { notes: notes(tokenizer, &contents, &pattern), contents, pattern: Some(pattern), lookup: None })
}

/// The one `--pattern` that splits as `tokenizer` does.
fn pattern_of(tokenizer: &Tokenizer) -> Attempt<String> {
    match &tokenizer.splitters.stages[..] {
        [] => Ok("none".into()),
        [Splitter::Split { matcher: Matcher::Known(known), behavior: Behavior::Isolated, .. }]
        | [Splitter::Split { matcher: Matcher::Known(known), behavior: Behavior::Removed, invert: true }]
            if !known.as_llama_cpp =>
        {
            Ok(known.name().into())
        }
        [Splitter::Split { matcher: Matcher::Regex(regex), behavior: Behavior::Removed, invert: true }]
            if regex.dialect == Dialect::Tiktoken =>
        {
            Ok(regex.source().to_owned())
        }
        [Splitter::Split { matcher: Matcher::Known(_), .. }] => {
            Err("llama.cpp splits text using older Unicode tables; choose a split with --pattern".into())
        }
        _ => Err(format!(
            "it takes one tiktoken pattern, and this tokenizer splits in a different way ({})",
            tokenizer.describe(Stage::Split).join(", ")
        )),
    }
}

/// Says what must be supplied to open the file. The loader restores a well-known file's pattern and special tokens
/// automatically, so those need no note.
fn notes(tokenizer: &Tokenizer, contents: &str, pattern: &str) -> Vec<String> {
    let known = Loader::new().open_bytes("", contents.as_bytes()).ok();
    let mut notes = Vec::new();
    if known.as_ref().is_none_or(|known| known.describe(Stage::Split) != tokenizer.describe(Stage::Split)) {
        let pattern = shell_words::quote(pattern);
        notes.push(format!("a rank file holds no pattern; open it with --pattern {pattern}"));
    }
    let restored = known.as_ref().map_or(&[][..], |known| known.added.tokens());
    let lost = tokenizer
        .vocab()
        .special_tokens()
        .into_iter()
        .filter(|token| !restored.iter().any(|known| known.id == token.id() && known.content == token.spelling()))
        .count();
    if lost > 0 {
        notes.push(format!(
            "a rank file holds no special tokens; {} must be supplied with it",
            counted(lost, "special token")
        ));
    }
    notes
}
