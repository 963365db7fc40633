//! Marian models, in which SentencePiece splits the text and `vocab.json` gives the ids of the pieces.

use crate::{
    Tokenizer,
    load::{
        Problem, Result,
        config::Config,
        json::flat_entries,
        sentencepiece::{self, ModelProto, lowest_ordinary_score},
        source::Source,
    },
    model::{Algorithm, Missing, Model, Unigram, Unmatched},
    pipeline::{
        AddedTokens, LanguageCodes,
        decode::{DecodeStep, Decoder},
    },
    vocab::{Notation, Shadowed, TokenKind, notation::SPACE_MARKER},
};
use std::sync::Arc;

const VOCAB: &str = "vocab.json";

pub(super) fn read(proto: ModelProto, config: &Config, source: &Source<'_>) -> Result<Tokenizer> {
    let lacking = || Problem::NotATokenizer(format!("this is a Marian model, and its {VOCAB} is not beside it"));
    let entries =
        flat_entries(&source.sibling(VOCAB)?.ok_or_else(lacking)?).map_err(|problem| problem.within(VOCAB))?;
    let notation = Notation { space_marker: Some(SPACE_MARKER), ..Notation::default() };
    let mut vocab = entries.builder(notation).build_as_found(Shadowed::LeavesHole)?;
    let unknown = config.id_of(&vocab, "unk_token", "<unk>");
    let unknown = unknown.ok_or_else(|| Problem::damaged("it has no unknown token").within(VOCAB))?;
    vocab.set_kind(unknown, TokenKind::Unknown);

    let mut tokenizer = sentencepiece::read(proto, config)?;
    let matching =
        tokenizer.vocab().tokens().filter(|token| matches!(token.kind(), TokenKind::Ordinary | TokenKind::Added));
    let matching: Vec<_> = matching.map(|token| (token.spelling(), token.score().unwrap_or_default())).collect();
    let pieces: Vec<_> = matching.iter().map(|(text, score)| (&**text, *score)).collect();
    let lowest = lowest_ordinary_score(tokenizer.vocab());
    let mut scores = vec![lowest; vocab.id_limit() as usize];
    for &(text, score) in &pieces {
        if let Some(id) = vocab.lookup(text.as_bytes()) {
            scores[id as usize] = score;
        }
    }
    let vocab = vocab.with_scores(scores);
    let unigram = Unigram::renumbered(&vocab, &pieces, lowest, Unmatched::new(&vocab, Missing::becomes(unknown)));

    let codes = entries.iter().filter(|(text, _)| text.starts_with(">>") && text.ends_with("<<"));
    let mut added = AddedTokens::default();
    added.language_codes =
        Some(LanguageCodes { known: codes.map(|(text, id)| (text.to_owned(), id)).collect(), unknown });
    tokenizer.added = Arc::new(added);
    tokenizer.model = Model::new(vocab, Algorithm::Unigram(unigram));
    tokenizer.decoder =
        Arc::new(Decoder::Chain(vec![DecodeStep::Metaspace { marker: SPACE_MARKER, strips_first: true }]));
    Ok(tokenizer)
}
