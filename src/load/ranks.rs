//! tiktoken's rank files: a token in base64 and its rank on each line.

use super::{
    Loader, Problem, Result, builtin,
    releases::{RELEASES, Release},
    tiktoken::assemble,
};
use crate::{
    Tokenizer,
    account::Remark,
    pipeline::{
        AddedToken, Format, Template,
        normalize::{Form, Normalizer},
    },
    text::visible_within,
    vocab::{Shadowed, TokenId, TokenKind, Vocab},
};
use base64::{Engine, engine::general_purpose::STANDARD as BASE64};

pub(super) fn is_rank_file(text: &str) -> bool {
    text.lines().find(|line| !line.trim().is_empty()).is_some_and(|line| parse_line(line, &mut Vec::new()).is_some())
}

fn parse_line(line: &str, bytes: &mut Vec<u8>) -> Option<TokenId> {
    let mut words = line.split_ascii_whitespace();
    let (token, rank, None) = (words.next()?, words.next()?, words.next()) else { return None };
    bytes.clear();
    // Whisper's multilingual file writes its empty token as bare padding.
    if token != "=" {
        BASE64.decode_vec(token, bytes).ok()?;
    }
    rank.parse().ok()
}

pub(super) fn read(text: &str, loader: &Loader<'_>) -> Result<Tokenizer> {
    let mut builder = Vocab::byte_level_builder();
    let mut bytes = Vec::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let damaged = || {
            format!("line {number} is `{}`, not a token in base64 and its rank", visible_within(line.as_bytes(), 40))
        };
        let rank = parse_line(line, &mut bytes).ok_or_else(|| Problem::Damaged(damaged()))?;
        builder.token(rank, &bytes, TokenKind::Ordinary);
    }
    let vocab = builder.build_as_found(Shadowed::LeavesHole)?;

    let is_same = |known: &Vocab| known.model_keys().eq(vocab.model_keys());
    let is_release = |release: &&Release| vocab.id_limit() == release.len && fingerprint(&vocab) == release.fingerprint;
    let (known_as, mut tokenizer) = if let Some((name, tokenizer)) = builtin::recognise(vocab.len(), is_same) {
        (Some(name), tokenizer)
    } else if let Some(release) = RELEASES.iter().find(is_release) {
        (Some(release.name), released(vocab, release)?)
    } else if loader.pattern.is_some() {
        (None, assemble(vocab, None, Vec::new())?)
    } else {
        return Err(Problem::NeedsPattern(
            "this rank file is not a well-known one, and rank files do not say how to split text".into(),
        ));
    };
    tokenizer.about.format = Format::Ranks;
    let note = known_as.map(|name| format!("recognised the ranks of {name}, and added its pattern and special tokens"));
    tokenizer.about.account.extend(note.map(Remark::assumed));
    Ok(tokenizer)
}

/// FNV-1a over each token's length and bytes.
fn fingerprint(vocab: &Vocab) -> u64 {
    let bytes = vocab.model_keys().flat_map(|(key, _)| std::iter::once(key.len() as u8).chain(key.iter().copied()));
    bytes.fold(0xCBF2_9CE4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))
}

fn released(vocab: Vocab, release: &Release) -> Result<Tokenizer> {
    let specials = (release.len..).zip(release.specials()).map(|(id, name)| AddedToken::special(id, &name));
    let mut tokenizer = assemble(vocab, Some(release.pattern), specials.collect())?;
    tokenizer.template = Template::around(release.has_bos.then_some(release.len), None);
    tokenizer.normalizers = release.applies_nfc.then_some(Normalizer::Unicode(Form::Nfc)).into_iter().collect();
    Ok(tokenizer)
}
