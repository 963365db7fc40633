//! minbpe's `.model`: a pattern, the special tokens, and then the two ids of each merge.

use super::{Problem, Result};
use crate::{
    Tokenizer,
    model::{Missing, Model},
    pipeline::{
        AddedToken, AddedTokens, Format, Matching,
        split::{Dialect, Matcher, Splitter, Splitters},
    },
    text::visible_within,
    vocab::{ListedMerge, Merges, Repeats, Shadowed, TokenId, TokenKind, Vocab},
};
use std::sync::Arc;

/// Each line can double a token's length, so a short file could ask for any amount of memory.
const MAX_TOKEN_BYTES: usize = 64 << 20;

pub(super) fn is_model(text: &str) -> bool {
    text.starts_with("minbpe v")
}

pub(super) fn read(text: &str) -> Result<Tokenizer> {
    let mut lines = (1..).zip(text.lines().map(str::trim));
    let mut next = |what: &str| lines.next().ok_or_else(|| Problem::Damaged(format!("it is cut short before {what}")));
    let (_, version) = next("its version")?;
    if version != "minbpe v1" {
        return Err(Problem::Unsupported(format!("the format `{}`", visible_within(version.as_bytes(), 40))));
    }
    let (_, pattern) = next("its pattern")?;
    let line = next("the number of its special tokens")?;
    let mut specials = Vec::new();
    for _ in 0..line.1.parse::<usize>().map_err(|_| is_not(line, "the number of special tokens"))? {
        let line = next("the last of its special tokens")?;
        let token = line.1.rsplit_once(' ').and_then(|(name, id)| Some(AddedToken::special(id.parse().ok()?, name)));
        specials.push(token.ok_or_else(|| is_not(line, "a special token and its id"))?);
    }

    let mut vocab = vocab_of(lines.filter(|(_, line)| !line.is_empty()))?;
    specials.iter().try_for_each(|token| vocab.declare(token.id, &token.content, TokenKind::Special))?;
    let mut tokenizer = Tokenizer::new(Model::bpe(vocab, Missing::is_an_error()));
    let matcher = (!pattern.is_empty()).then(|| Matcher::regex(pattern, Dialect::Tiktoken)).transpose()?;
    tokenizer.splitters = Arc::new(Splitters::new(matcher.map(Splitter::keeping).into_iter().collect()));
    tokenizer.added = Arc::new(AddedTokens::verbatim(specials, Matching::Leftmost));
    tokenizer.about.format = Format::MinBpe;
    Ok(tokenizer)
}

fn vocab_of<'a>(lines: impl Iterator<Item = (usize, &'a str)>) -> Result<Vocab> {
    let mut tokens: Vec<Vec<u8>> = (0..=u8::MAX).map(|byte| vec![byte]).collect();
    let mut merges = Vec::new();
    let mut total = 0;
    for line in lines {
        let merged = tokens.len() as TokenId;
        let earlier = |id: &str| id.trim().parse().ok().filter(|&id| id < merged);
        let halves = line.1.split_once(' ').and_then(|(left, right)| earlier(left).zip(earlier(right)));
        let (left, right) = halves.ok_or_else(|| is_not(line, "the ids of two earlier tokens"))?;
        let halves = [left, right].map(|id| &tokens[id as usize][..]);
        total += halves[0].len() + halves[1].len();
        if total > MAX_TOKEN_BYTES {
            return Err(Problem::Unsupported(format!("a vocabulary of over {} MiB", MAX_TOKEN_BYTES >> 20)));
        }
        tokens.push(halves.concat());
        merges.push(ListedMerge { left, right, merged });
    }
    let mut builder = Vocab::byte_level_builder();
    (0..).zip(&tokens).for_each(|(id, bytes)| _ = builder.token(id, bytes, TokenKind::Ordinary));
    Ok(builder.build_as_found(Shadowed::StillDecodes)?.with_merges(Merges::listed(merges, Repeats::LastWins)))
}

fn is_not((number, line): (usize, &str), what: &str) -> Problem {
    Problem::Damaged(format!("line {number} is `{}`, not {what}", visible_within(line.as_bytes(), 40)))
}
