//! SentencePiece models: a protocol buffer of pieces, scores and normalizer settings.

use super::{Problem, Result, config::Config};
use crate::{
    Tokenizer,
    account::Remark,
    model::{Algorithm, Bpe, Lookup, LookupUnit, Missing, Model, Precision, Resolve, Unigram, Unmatched, WholePiece},
    pipeline::{
        AddedToken, AddedTokens, Format, Matching, Template,
        decode::Decoder,
        normalize::{CharsMap, Normalizer, SentencePieceNormalizer, SpaceRule},
        split::Dialect,
    },
    vocab::{Notation, Shadowed, TokenId, TokenKind, Vocab, VocabBuilder, notation::SPACE_MARKER},
};
use prost::Message;
use std::sync::Arc;

// The fields of sentencepiece_model.proto that change ids or decoding.

#[derive(Message)]
pub(super) struct ModelProto {
    #[prost(message, repeated, tag = "1")]
    pieces: Vec<Piece>,
    #[prost(message, optional, tag = "2")]
    trainer: Option<TrainerSpec>,
    #[prost(message, optional, tag = "3")]
    normalizer: Option<NormalizerSpec>,
    #[prost(message, optional, tag = "5")]
    denormalizer: Option<NormalizerSpec>,
}

#[derive(Message)]
struct Piece {
    #[prost(string, tag = "1")]
    text: String,
    #[prost(float, tag = "2")]
    score: f32,
    #[prost(int32, optional, tag = "3", default = "1")]
    piece_type: Option<i32>,
}

#[derive(Message)]
struct TrainerSpec {
    #[prost(int32, optional, tag = "3", default = "1")]
    model_type: Option<i32>,
    #[prost(bool, tag = "24")]
    treat_whitespace_as_suffix: bool,
    #[prost(bool, tag = "35")]
    byte_fallback: bool,
    #[prost(string, optional, tag = "44", default = " ⁇ ")]
    unk_surface: Option<String>,
    #[prost(string, optional, tag = "46", default = "<s>")]
    bos_piece: Option<String>,
    #[prost(string, optional, tag = "47", default = "</s>")]
    eos_piece: Option<String>,
}

#[derive(Message)]
struct NormalizerSpec {
    #[prost(bytes = "vec", tag = "2")]
    precompiled_charsmap: Vec<u8>,
    #[prost(bool, optional, tag = "3", default = "true")]
    add_dummy_prefix: Option<bool>,
    #[prost(bool, optional, tag = "4", default = "true")]
    remove_extra_whitespaces: Option<bool>,
    #[prost(bool, optional, tag = "5", default = "true")]
    escape_whitespaces: Option<bool>,
}

const UNIGRAM: i32 = 1;
const BPE: i32 = 2;
const CHAR: i32 = 4;

/// Checks the protobuf tags at the start: a model begins with its first piece, and a piece begins with its text.
pub(super) fn is_model(bytes: &[u8]) -> bool {
    matches!(bytes, [0x0A, piece_len, 0x0A, text_len, ..] if (1..piece_len.saturating_sub(1)).contains(text_len) && *piece_len != b'\n')
        || matches!(bytes, [0x0A, b'\n', 0x0A, 1..=8, ..])
}

/// The piece types, which GGUF numbers the same way.
pub(super) fn kind_of(piece_type: i32) -> TokenKind {
    match piece_type {
        2 => TokenKind::Unknown,
        3 => TokenKind::Special,
        4 => TokenKind::Added,
        5 => TokenKind::Unused,
        6 => TokenKind::ByteFallback,
        _ => TokenKind::Ordinary,
    }
}

impl ModelProto {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let damaged = |error| Problem::Damaged(format!("this SentencePiece model is damaged or cut short ({error})"));
        let proto = ModelProto::decode(bytes).map_err(damaged)?;
        // The settings follow the pieces, so a file cut between two pieces still parses.
        if proto.trainer.is_none() && proto.normalizer.is_none() {
            return Err(Problem::damaged("this SentencePiece model is cut short: no settings follow its pieces"));
        }
        Ok(proto)
    }

    /// The text, score and kind of each piece.
    pub fn pieces(&self) -> impl Iterator<Item = (&str, f64, TokenKind)> {
        self.pieces.iter().map(|piece| (piece.text.as_str(), piece.score.into(), kind_of(piece.piece_type())))
    }

    pub fn is_unigram(&self) -> bool {
        self.trainer.as_ref().is_none_or(|trainer| trainer.model_type() == UNIGRAM)
    }

    pub fn is_bpe(&self) -> bool {
        self.trainer.as_ref().is_some_and(|trainer| trainer.model_type() == BPE)
    }

    pub fn trims_spaces(&self) -> bool {
        self.normalizer.as_ref().is_none_or(|spec| spec.remove_extra_whitespaces())
    }

    pub fn charsmap(&self) -> Result<Option<CharsMap>> {
        charsmap_of(self.normalizer.as_ref().map_or(&[], |spec| &spec.precompiled_charsmap))
    }
}

pub(super) fn read(proto: ModelProto, config: &Config) -> Result<Tokenizer> {
    let ModelProto { pieces, trainer, normalizer, denormalizer } = proto;
    let lacks_normalizer = normalizer.is_none();
    let trainer = trainer.unwrap_or_default();
    let spec = normalizer.unwrap_or_default();
    let vocab = vocab_of(&pieces, &trainer)?;
    let ids_of = |kind| (0..).zip(&pieces).filter(move |(_, piece)| kind_of(piece.piece_type()) == kind);
    let user_defined: Vec<&str> = ids_of(TokenKind::Added).map(|(_, piece)| piece.text.as_str()).collect();

    let unknown = match ids_of(TokenKind::Unknown).map(|(id, _)| id).collect::<Vec<TokenId>>()[..] {
        [id] => Some(id),
        [] if trainer.byte_fallback => None,
        ref ids => return Err(Problem::Damaged(format!("it has {} unknown pieces, and needs exactly one", ids.len()))),
    };
    let unmatched = Unmatched::new(
        &vocab,
        Missing::unknown_or_error(unknown).fused(true).with_byte_fallback(trainer.byte_fallback),
    );
    if trainer.byte_fallback && (0..=255).any(|byte| unmatched.fallback(&[byte]).is_none()) {
        return Err(Problem::damaged("it asks for byte fallback, but lacks some of the 256 byte pieces"));
    }

    let control = |name: &str| vocab.find(name.as_bytes(), TokenKind::Special).map(|token| token.id());
    let bos = control(trainer.bos_piece());
    let eos = control(trainer.eos_piece());
    let adds_bos = config.flag("add_bos_token").unwrap_or(true);
    let adds_eos = config.flag("add_eos_token").unwrap_or(bos.is_none());

    let mut tokenizer = Tokenizer::new(model_of(vocab, &pieces, trainer.model_type(), unmatched)?);
    tokenizer.normalizers = Arc::new([normalizer_of(&spec, trainer.treat_whitespace_as_suffix, &user_defined)?]);
    if trainer.model_type() != UNIGRAM {
        // User-defined pieces never merge with a neighbour, which is equivalent to matching them first as added tokens.
        let frozen = ids_of(TokenKind::Added).map(|(id, piece)| AddedToken {
            id,
            content: piece.text.clone(),
            normalized: true,
            ..AddedToken::default()
        });
        tokenizer.added = Arc::new(AddedTokens::verbatim(frozen.collect(), Matching::Leftmost));
    }
    tokenizer.template = Template::around(bos.filter(|_| adds_bos), eos.filter(|_| adds_eos));
    let denormalizer = denormalizer.filter(|spec| !spec.precompiled_charsmap.is_empty());
    tokenizer.decoder = Arc::new(Decoder::SentencePiece {
        strips_first_space: spec.add_dummy_prefix(),
        strips_all_leading: spec.remove_extra_whitespaces(),
        unknown: trainer.unk_surface().to_owned(),
        denormalizers: denormalizer.iter().map(|spec| normalizer_of(spec, false, &[])).collect::<Result<_>>()?,
    });
    tokenizer.dialect = Dialect::Oniguruma;
    tokenizer.about.format = Format::SentencePiece;
    if lacks_normalizer {
        let note = "the file has no normalizer settings, so the defaults apply; it may be cut short";
        tokenizer.about.account.add(Remark::assumed(note));
    }
    Ok(tokenizer)
}

fn vocab_of(pieces: &[Piece], trainer: &TrainerSpec) -> Result<Vocab> {
    let mut builder = VocabBuilder::with_notation(Notation {
        byte_fallback: trainer.byte_fallback,
        // Decoding turns the marker into a space even if encoding never writes it.
        space_marker: Some(SPACE_MARKER),
        ..Notation::default()
    });
    for (id, piece) in (0..).zip(pieces) {
        match kind_of(piece.piece_type()) {
            kind @ (TokenKind::Special | TokenKind::Unknown) => drop(builder.token(id, piece.text.as_bytes(), kind)),
            // An unused single character cannot be split into smaller pieces, so it is treated as unknown text.
            kind @ TokenKind::Unused if piece.text.chars().count() == 1 => {
                builder.token(id, piece.text.as_bytes(), kind);
            }
            kind => builder.push_key(id, piece.text.as_bytes(), kind),
        }
    }
    let vocab = builder.build_as_found(Shadowed::StillDecodes)?;
    // SentencePiece itself refuses an empty or repeated piece.
    vocab.faults().first().cloned().map_or(Ok(vocab), |fault| Err(fault.into()))
}

fn model_of(vocab: Vocab, pieces: &[Piece], model_type: i32, unmatched: Unmatched) -> Result<Model> {
    let (vocab, algorithm) = match model_type {
        BPE => {
            let vocab = vocab.ranked_by_score(pieces.iter().map(|piece| piece.score.into()).collect());
            let mut bpe = Bpe::new(&vocab, unmatched, Resolve::AfterMerging, WholePiece::Never);
            bpe.splits_unused = vocab.tokens().any(|token| token.kind() == TokenKind::Unused);
            (vocab, Algorithm::Bpe(bpe))
        }
        UNIGRAM => {
            let score = |piece: &Piece| match kind_of(piece.piece_type()) {
                TokenKind::Added => f64::from((0.1 * (piece.text.len() - 1) as f64) as f32),
                _ => f64::from(piece.score),
            };
            let vocab = vocab.with_scores(pieces.iter().map(score).collect());
            let can_match = |kind| matches!(kind, TokenKind::Ordinary | TokenKind::Added);
            let unigram = Unigram::new(&vocab, can_match, lowest_ordinary_score(&vocab), unmatched, Precision::Single);
            (vocab, Algorithm::Unigram(unigram))
        }
        CHAR => {
            let lookup = Lookup::new(&vocab, LookupUnit::Char, unmatched.rule);
            (vocab, Algorithm::Lookup(lookup))
        }
        _ => return Err(Problem::Unsupported(format!("SentencePiece's model type {model_type} (word)"))),
    };
    Ok(Model::new(vocab, algorithm))
}

pub(super) fn lowest_ordinary_score(vocab: &Vocab) -> f64 {
    let ordinary = vocab.tokens().filter(|token| token.kind() == TokenKind::Ordinary);
    ordinary.filter_map(|token| token.score()).fold(f32::MAX.into(), f64::min)
}

pub(super) fn charsmap_of(blob: &[u8]) -> Result<Option<CharsMap>> {
    (!blob.is_empty()).then(|| CharsMap::parse(blob).map_err(Problem::damaged)).transpose()
}

fn normalizer_of(spec: &NormalizerSpec, space_as_suffix: bool, user_defined: &[&str]) -> Result<Normalizer> {
    let dummy_space = match (spec.add_dummy_prefix(), space_as_suffix) {
        (false, _) => SpaceRule::None,
        (true, false) => SpaceRule::Prefix,
        (true, true) => SpaceRule::Suffix,
    };
    let charsmap = charsmap_of(&spec.precompiled_charsmap)?;
    let mut normalizer =
        SentencePieceNormalizer::new(charsmap, dummy_space, spec.remove_extra_whitespaces(), user_defined);
    normalizer.escape_spaces = spec.escape_whitespaces();
    Ok(Normalizer::SentencePiece(normalizer))
}
