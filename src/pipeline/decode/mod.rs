//! Ids back to text, by each reference's rule.

mod chain;

pub(crate) use chain::DecodeStep;

use super::{
    AddedTokens,
    normalize::{self, Normalizer},
    view::{Rewritten, View},
};
use crate::{
    model::EncodeError,
    vocab::{Token, TokenId, TokenKind, Vocab, notation::SPACE_MARKER},
};

/// Why ids could not be decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// An id names no token.
    #[error("id {id} (at position {position}) is not in the vocabulary, whose ids end at {}", .id_limit.saturating_sub(1))]
    UnknownId {
        /// The id.
        id: TokenId,
        /// Its place in the list, from 0.
        position: usize,
        /// One more than the highest id of the vocabulary.
        id_limit: TokenId,
    },
    /// The tokenizer reads chess positions, and the ids are none, for this reason.
    #[error("the ids are not a chess position: {0}")]
    NotPosition(String),
    /// A regular expression in the decoder gave up.
    #[error(transparent)]
    Pattern(#[from] EncodeError),
}

#[derive(Debug)]
pub(crate) enum Decoder {
    /// Joins the tokens' bytes. Half a character becomes U+FFFD.
    Bytes,
    /// Joins spellings with spaces: Hugging Face without a decoder.
    Spaced,
    /// Hugging Face's decoders, each working on the strings of the one before.
    Chain(Vec<DecodeStep>),
    SentencePiece {
        strips_first_space: bool,
        strips_all_leading: bool,
        unknown: String,
        denormalizers: Vec<Normalizer>,
    },
    LlamaCpp {
        strips_first_space: bool,
        cleans_spaces: bool,
    },
    /// wav2vec2 in transformers: a run of one token counts once, and then the blank is dropped.
    Ctc {
        blank: String,
        word_delimiter: String,
        /// What the delimiter is written as.
        space: String,
        lowercases: bool,
    },
    /// Drops special tokens, and puts a space before each of these but the first.
    SpaceBefore(&'static [&'static str]),
    /// Puts a space between chess moves, each two squares and perhaps a promotion.
    SquarePairs,
    /// Writes the 77 characters of a chess position as its FEN.
    Fen,
}

impl Decoder {
    pub(super) fn decode(&self, vocab: &Vocab, added: &AddedTokens, ids: &[TokenId]) -> Result<String, DecodeError> {
        let token = |(position, &id)| {
            vocab.token(id).ok_or(DecodeError::UnknownId { id, position, id_limit: vocab.id_limit() })
        };
        ids.iter().enumerate().try_for_each(|entry| token(entry).map(drop))?;
        let tokens = ids.iter().filter_map(|&id| vocab.token(id));
        let spellings = || {
            let spell = |token: Token<'_>| {
                added.respelling(token.id()).map_or_else(|| token.spelling().into_owned(), str::to_owned)
            };
            tokens.clone().map(spell).collect::<Vec<_>>()
        };
        Ok(match self {
            Decoder::Bytes => lossy(tokens.flat_map(Token::bytes).copied().collect()),
            Decoder::Spaced => spellings().join(" "),
            Decoder::Chain(steps) => steps.iter().try_fold(spellings(), |strings, step| step.apply(strings))?.concat(),
            Decoder::SentencePiece { strips_first_space, strips_all_leading, unknown, denormalizers } => {
                let text = sentencepiece(tokens, *strips_first_space, *strips_all_leading, unknown);
                let view = View::original(&text, false);
                Rewritten::or(&normalize::apply(denormalizers, view)?, view).text.to_owned()
            }
            Decoder::LlamaCpp { strips_first_space, cleans_spaces } => {
                let text = llama_cpp(tokens, *strips_first_space);
                if *cleans_spaces { close_up(text, &[" 's", " 'm", " 're", " 've"]) } else { text }
            }
            Decoder::Ctc { blank, word_delimiter, space, lowercases } => {
                let mut runs = spellings();
                runs.dedup();
                let spoken = runs.iter().filter(|run| *run != blank);
                let text =
                    String::from_iter(spoken.map(|run| if run == word_delimiter { space } else { run }.as_str()));
                if *lowercases { text.trim().to_lowercase() } else { text.trim().to_owned() }
            }
            Decoder::SpaceBefore(openers) => space_before(tokens, openers),
            Decoder::SquarePairs => square_pairs(tokens),
            Decoder::Fen if ids.is_empty() => String::new(),
            Decoder::Fen => super::fen::unpad(&spellings().concat()).map_err(DecodeError::NotPosition)?,
        })
    }
}

fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Control tokens are spelled out, although SentencePiece itself hides them.
fn sentencepiece<'v>(
    tokens: impl Iterator<Item = Token<'v>>,
    strips_first: bool,
    strips_all: bool,
    unknown: &str,
) -> String {
    let mut bytes = Vec::new();
    let mut at_start = strips_first || strips_all;
    for token in tokens {
        if token.kind() == TokenKind::Special {
            bytes.extend(token.bytes());
            continue;
        }
        let text = if token.kind() == TokenKind::Unknown { unknown.as_bytes().into() } else { token.text() };
        let stripped = usize::from(at_start && token.spelling().starts_with(SPACE_MARKER) && text.starts_with(b" "));
        at_start &= strips_all && text.len() == stripped;
        bytes.extend(&text[stripped..]);
    }
    // One replacement character per byte, where the standard library gives one per sequence.
    let chunks = bytes.utf8_chunks();
    chunks.flat_map(|chunk| [chunk.valid().to_owned(), "\u{FFFD}".repeat(chunk.invalid().len())]).collect()
}

fn llama_cpp<'v>(tokens: impl Iterator<Item = Token<'v>>, strips_first_space: bool) -> String {
    let mut bytes = Vec::new();
    for (position, token) in tokens.enumerate() {
        let text = match token.kind() {
            TokenKind::Unused => continue,
            TokenKind::Ordinary => token.text(),
            TokenKind::ByteFallback => token.bytes().into(),
            _ => token.spelling().into_owned().into_bytes().into(),
        };
        bytes.extend(&text[usize::from(position == 0 && strips_first_space && text.starts_with(b" "))..]);
    }
    lossy(bytes)
}

/// Takes out the spaces before punctuation and before these contractions.
fn close_up(mut text: String, contractions: &[&str]) -> String {
    for spaced in [" .", " ?", " !", " ,", " ' "].iter().chain(contractions) {
        text = text.replace(spaced, spaced.trim());
    }
    text
}

pub(super) fn clean_up_tokenization(text: String) -> String {
    close_up(text, &[" n't", " 'm", " 's", " 've", " 're"])
}

fn space_before<'v>(tokens: impl Iterator<Item = Token<'v>>, openers: &[&str]) -> String {
    let mut text = String::new();
    for token in tokens.filter(|token| !matches!(token.kind(), TokenKind::Special | TokenKind::Unknown)) {
        let spelling = token.spelling();
        if !text.is_empty() && openers.contains(&&*spelling) {
            text.push(' ');
        }
        text.push_str(&spelling);
    }
    text
}

fn square_pairs<'v>(tokens: impl Iterator<Item = Token<'v>>) -> String {
    let mut text = String::new();
    let mut squares_in_move = 0;
    for token in tokens {
        let continues;
        (continues, squares_in_move) = match (token.kind(), token.bytes().len()) {
            (TokenKind::Ordinary, 2) if squares_in_move == 1 => (true, 2),
            (TokenKind::Ordinary, 2) => (false, 1),
            (TokenKind::Ordinary, _) => (squares_in_move == 2, 0),
            _ => (false, 0),
        };
        if !continues && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&token.spelling());
    }
    text
}
