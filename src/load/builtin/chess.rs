//! The chess tokenizers. Models are trained on their ids, so the order of each list is fixed.

use super::Result;
use crate::{
    Tokenizer,
    model::{Algorithm, Lookup, LookupUnit, Missing, Model, WordPiece},
    pipeline::{
        AddedToken, AddedTokens, Matching, Template,
        decode::{DecodeStep, Decoder},
        normalize::Normalizer,
        split::{Behavior, CharKind, Dialect, Matcher, Regex, Splitter, Splitters},
    },
    vocab::{Shadowed, TokenId, TokenKind, Vocab, VocabBuilder},
};
use std::sync::Arc;

const SPECIALS: [&str; 4] = ["[PAD]", "[BOS]", "[EOS]", "[UNK]"];
const BOS: TokenId = 1;
const EOS: TokenId = 2;
const UNKNOWN: TokenId = 3;

/// Reproduces an existing tokenizer with its faults: `B` is both Black and the bishop, and most flags have no token.
pub(super) fn atomic() -> Result<Tokenizer> {
    let tokens = words("W B P N B R Q K").chain(square_names()).chain(words("x + # = O-O O-O-O"));
    let vocab = after_specials(tokens.map(ordinary)).build_as_found(Shadowed::LeavesHole)?;
    let lookup = Lookup::new(&vocab, LookupUnit::Longest, Missing::default()).keeping_whole("O-O", UNKNOWN);
    let decoder = Decoder::SpaceBefore(&["W", "B", "O-O", "O-O-O"]);
    let mut tokenizer = by_words(vocab, Algorithm::Lookup(lookup), decoder);

    // The original is written in Python, which treats four more control characters as whitespace.
    let separators = Regex::new(r"[\x1C-\x1F]", Dialect::Oniguruma).map_err(crate::pipeline::VariantError::from)?;
    tokenizer.splitters = Arc::new(Splitters::new(vec![
        Splitter::removing(CharKind::Whitespace),
        Splitter::Split { matcher: Matcher::Regex(Arc::new(separators)), behavior: Behavior::Removed, invert: false },
    ]));
    tokenizer.template = Template::default();
    Ok(tokenizer)
}

/// WordPiece distinguishes the first token of a move from later ones: `B` is Black, and `##B` is the bishop.
pub(super) fn lossless() -> Result<Tokenizer> {
    let inside = words("P N B R Q K").chain(square_names()).chain(words("( ) x E o O + * ="));
    let tokens = words("W B --").map(ordinary).chain(inside.map(|text| (text, TokenKind::Continuation)));
    let vocab = after_specials(tokens).build()?;
    let model = WordPiece::new(&vocab, Some(UNKNOWN), 100);
    let decoder = Decoder::Chain(vec![DecodeStep::WordPiece { prefix: "##".into(), cleanup: false }]);
    Ok(by_words(vocab, Algorithm::WordPiece(model), decoder))
}

pub(super) fn uci() -> Result<Tokenizer> {
    let vocab = after_specials(possible_moves().into_iter().map(ordinary)).build()?;
    let lookup = Lookup::new(&vocab, LookupUnit::Word, Missing::becomes(UNKNOWN));
    Ok(by_words(vocab, Algorithm::Lookup(lookup), Decoder::Spaced))
}

pub(super) fn squares() -> Result<Tokenizer> {
    let vocab = after_specials(square_names().chain(words("q r b n")).map(ordinary)).build()?;
    let lookup = Lookup::new(&vocab, LookupUnit::Longest, Missing::becomes(UNKNOWN).fused(true));
    Ok(by_words(vocab, Algorithm::Lookup(lookup), Decoder::SquarePairs))
}

/// `;` starts a game, so there is no BOS, and the characters take the ids from 0.
pub(super) fn chars() -> Result<Tokenizer> {
    const CHARACTERS: &[u8; 32] = b" #+-.0123456789;=BKNOQRabcdefghx";
    let mut builder = Vocab::builder();
    let unknown = AddedToken::special(CHARACTERS.len() as TokenId, "[UNK]");
    for (id, &character) in (0..).zip(CHARACTERS) {
        builder.token(id, &[character], TokenKind::Ordinary);
    }
    let vocab = builder.token(unknown.id, unknown.content.as_bytes(), TokenKind::Unknown).build()?;
    let lookup = Lookup::new(&vocab, LookupUnit::Char, Missing::becomes(unknown.id));
    let mut tokenizer = Tokenizer::new(Model::new(vocab, Algorithm::Lookup(lookup)));
    tokenizer.added = Arc::new(AddedTokens::verbatim(vec![unknown], Matching::Leftmost));
    Ok(tokenizer)
}

/// The ids of DeepMind's searchless chess. `b` is a file, the side to move and Black's bishop.
pub(super) fn fen() -> Result<Tokenizer> {
    let mut builder = Vocab::builder();
    for (id, &character) in (0..).zip(b"0123456789abcdefghpnrkqPBNRQKw.") {
        builder.token(id, &[character], TokenKind::Ordinary);
    }
    let vocab = builder.build()?;
    let lookup = Lookup::new(&vocab, LookupUnit::Char, Missing::unknown_or_error(None));
    let mut tokenizer = Tokenizer::new(Model::new(vocab, Algorithm::Lookup(lookup)));
    tokenizer.normalizers = Arc::new([Normalizer::PadFen]);
    tokenizer.decoder = Arc::new(Decoder::Fen);
    Ok(tokenizer)
}

fn after_specials(tokens: impl Iterator<Item = (String, TokenKind)>) -> VocabBuilder {
    let mut builder = Vocab::builder();
    for (id, name) in (0..).zip(SPECIALS) {
        builder.token(id, name.as_bytes(), if id == UNKNOWN { TokenKind::Unknown } else { TokenKind::Special });
    }
    for (id, (text, kind)) in (SPECIALS.len() as TokenId..).zip(tokens) {
        builder.token(id, text.as_bytes(), kind);
    }
    builder
}

/// A tokenizer that knows the special tokens, and hands its model one move at a time.
fn by_words(vocab: Vocab, algorithm: Algorithm, decoder: Decoder) -> Tokenizer {
    let specials = (0..).zip(SPECIALS).map(|(id, name)| AddedToken::special(id, name)).collect();
    let mut tokenizer = Tokenizer::new(Model::new(vocab, algorithm));
    tokenizer.added = Arc::new(AddedTokens::verbatim(specials, Matching::Leftmost));
    tokenizer.splitters = Arc::new(Splitters::new(vec![Splitter::removing(CharKind::Whitespace)]));
    tokenizer.template = Template::around(Some(BOS), Some(EOS));
    tokenizer.decoder = Arc::new(decoder);
    tokenizer.dialect = Dialect::Oniguruma;
    tokenizer
}

fn ordinary(text: String) -> (String, TokenKind) {
    (text, TokenKind::Ordinary)
}

fn words(list: &str) -> impl Iterator<Item = String> {
    list.split(' ').map(str::to_owned)
}

/// Files and ranks: a1, a2 … h8.
fn coordinates() -> impl Iterator<Item = [u8; 2]> {
    (b'a'..=b'h').flat_map(|file| (b'1'..=b'8').map(move |rank| [file, rank]))
}

fn square_names() -> impl Iterator<Item = String> {
    coordinates().map(|square| square.map(char::from).iter().collect())
}

/// Every move of a queen or a knight, and every promotion, in alphabetical order.
fn possible_moves() -> Vec<String> {
    let mut moves = Vec::new();
    for (from, to) in coordinates().flat_map(|from| coordinates().map(move |to| (from, to))) {
        let files = from[0].abs_diff(to[0]);
        let ranks = from[1].abs_diff(to[1]);
        let name: String = from.into_iter().chain(to).map(char::from).collect();
        if from != to && (files == 0 || ranks == 0 || files == ranks || files * ranks == 2) {
            moves.push(name.clone());
        }
        if files <= 1 && matches!([from[1], to[1]], [b'7', b'8'] | [b'2', b'1']) {
            moves.extend("bnqr".chars().map(|piece| format!("{name}{piece}")));
        }
    }
    moves
}
