//! Converts a SentencePiece model the way transformers does for the tokenizers library.

use super::{
    class::Class,
    setup::{self, Version},
};
use crate::{
    Tokenizer,
    load::{Result, config::Config, sentencepiece::ModelProto},
    model::{Algorithm, Bpe, Missing, Model, Precision, Resolve, Unigram, Unmatched, WholePiece},
    pipeline::{
        AddedToken, AddedTokens, Format, Matching,
        decode::{DecodeStep, Decoder},
        normalize::Normalizer,
        split::{Dialect, Matcher},
    },
    vocab::{
        ListedMerge, Merges, Notation, Repeats, Shadowed, TokenId, TokenKind, Vocab, VocabBuilder,
        notation::SPACE_MARKER,
    },
};
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// Version 4 lowers the score of ALBERT's pieces such as `9,`, so that the comma becomes a separate token.
const COMMA_PENALTY: f64 = 100.0;

/// Converts the model, normalizer and decoder. Control and user-defined pieces become added tokens.
pub(super) fn convert(proto: &ModelProto, class: Class, version: Version, config: &Config) -> Result<Tokenizer> {
    let mut entries: Vec<_> = proto.pieces().map(|(text, score, _)| (text.to_owned(), score)).collect();
    let mut unknown = proto.pieces().position(|(.., kind)| kind == TokenKind::Unknown).map(|id| id as TokenId);
    let unscored = |text: &str| (text.to_owned(), 0.0);
    match class {
        Class::T5 => entries.extend(setup::extra_ids(config).rev().map(|text| (text, 0.0))),
        // XLM-R uses fairseq's ids, which have one more special token at the start.
        Class::XlmRoberta => {
            entries.splice(..entries.len().min(3), ["<s>", "<pad>", "</s>", "<unk>"].map(unscored));
            entries.push(unscored("<mask>"));
            unknown = Some(3);
        }
        Class::Albert if version == Version::Four => {
            let is_digit_and_comma =
                |text: &str| text.strip_suffix(',').is_some_and(|rest| rest.ends_with(char::is_numeric));
            entries
                .iter_mut()
                .filter(|(text, _)| is_digit_and_comma(text))
                .for_each(|(_, score)| *score -= COMMA_PENALTY);
        }
        _ => {}
    }

    let byte_fallback = matches!(class, Class::Llama | Class::Gemma);
    let notation = Notation { byte_fallback, space_marker: Some(SPACE_MARKER), ..Notation::default() };
    let mut builder = VocabBuilder::with_notation(notation);
    (0..).zip(&entries).for_each(|(id, (text, _))| builder.push_spelled(id, text, None));
    let mut vocab = builder.build_as_found(Shadowed::StillDecodes)?;
    if let Some(id) = unknown {
        vocab.set_kind(id, TokenKind::Unknown);
    }

    let mut added = Vec::new();
    for (text, _, kind) in proto.pieces().filter(|(.., kind)| matches!(kind, TokenKind::Special | TokenKind::Added)) {
        let special = kind == TokenKind::Special;
        let id = vocab.id_of_spelling(text).unwrap_or(vocab.id_limit());
        vocab.declare(id, text, kind)?;
        added.push(AddedToken { special, ..AddedToken::special(id, text) });
    }

    let missing = Missing::unknown_or_error(unknown).fused(true).with_byte_fallback(byte_fallback);
    let unmatched = Unmatched::new(&vocab, missing);
    let scores = Vec::from_iter(entries.iter().map(|&(_, score)| score));
    let model = if proto.is_bpe() {
        let merges = merges(&vocab, &entries, version == Version::Four);
        let vocab = vocab.with_merges(Merges::listed(merges, Repeats::LastWins));
        let bpe = Bpe::new(&vocab, unmatched, Resolve::BeforeMerging, WholePiece::Never);
        Model::new(vocab, Algorithm::Bpe(bpe))
    } else {
        let lowest = scores.iter().copied().fold(f64::MAX, f64::min);
        let vocab = vocab.with_scores(scores);
        let unigram = Unigram::new(&vocab, |_| true, lowest, unmatched, Precision::Double);
        Model::new(vocab, Algorithm::Unigram(unigram))
    };

    let mut tokenizer = Tokenizer::new(model);
    tokenizer.added = Arc::new(AddedTokens::verbatim(added, Matching::Leftmost));
    let trimming = proto.trims_spaces().then_some(setup::STRIP);
    tokenizer.normalizers = proto.charsmap()?.map(Normalizer::Precompiled).into_iter().chain(trimming).collect();
    tokenizer.decoder = Arc::new(Decoder::Chain(decode_steps(class, config)));
    tokenizer.dialect = Dialect::Oniguruma;
    tokenizer.about.format = Format::SentencePiece;
    Ok(tokenizer)
}

/// Every pair of pieces that joins into a third piece, ordered by the merged piece's score or else by its id.
fn merges(vocab: &Vocab, entries: &[(String, f64)], by_score: bool) -> Vec<ListedMerge> {
    let lengths: FxHashSet<_> = entries.iter().map(|(text, _)| text.len()).collect();
    let mut merges = Vec::new();
    for (merged, (text, score)) in (0..).zip(entries) {
        for (left_chars, (at, _)) in text.char_indices().enumerate().skip(1) {
            let find = |half: &str| lengths.contains(&half.len()).then(|| vocab.lookup(half.as_bytes())).flatten();
            if let Some(left) = find(&text[..at])
                && let Some(right) = find(&text[at..])
            {
                // Adding zero makes -0.0 tie with +0.0, as it does in Python.
                merges.push((
                    score + 0.0,
                    [left_chars, text[at..].chars().count()],
                    ListedMerge { left, right, merged },
                ));
            }
        }
    }
    if by_score {
        merges.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    }
    merges.into_iter().map(|(.., merge)| merge).collect()
}

fn decode_steps(class: Class, config: &Config) -> Vec<DecodeStep> {
    let has_prefix = class != Class::Gemma && config.flag("add_prefix_space") != Some(false);
    if !matches!(class, Class::Llama | Class::Gemma) {
        return vec![DecodeStep::Metaspace { marker: SPACE_MARKER, strips_first: has_prefix }];
    }
    let spaces = DecodeStep::Replace { matcher: Matcher::Literal(SPACE_MARKER.into()), with: " ".into() };
    let strip = has_prefix.then_some(DecodeStep::Strip { content: ' ', start: 1, stop: 0 });
    [spaces, DecodeStep::ByteFallback, DecodeStep::Fuse].into_iter().chain(strip).collect()
}
