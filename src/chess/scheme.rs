//! A tokenizer together with the way in which it is given games.

use super::{
    END_OF_GAME, Notation, families,
    fit::{best_notation, built_in_notation, is_made_for_chess},
    known,
    roles::IdRole,
    sample_game,
    speller::Speller,
    spelling::{SCHEME_FILE, Spelling, SpellingError},
};
use crate::{
    Options, Tokenizer,
    pipeline::decode::Decoder,
    vocab::{TokenId, TokenKind},
};
use std::{num::NonZeroUsize, path::PathBuf, sync::Arc};

/// The length of context, in tokens, that small chess models commonly have.
pub const DEFAULT_CONTEXT: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// How a game is written for a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Writing {
    /// As a line of text, which the tokenizer then cuts.
    Text(Notation),
    /// As the tokens that a scheme's file lists.
    Spelled(Arc<Spelling>),
    /// As each of its positions.
    Positions,
}

/// Why a tokenizer cannot be given games.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SchemeError {
    /// Its `chess.json` is wrong.
    #[error(transparent)]
    File(#[from] SpellingError),
    /// It has none, and nothing that is known fits. This is the tokenizer's name.
    #[error("no known notation or scheme spells moves with the tokens of {0}")]
    NoneFits(String),
    /// A notation or a scheme was asked for, and the tokenizer of this name reads positions.
    #[error("{0} reads positions, not moves, so it takes no notation or scheme")]
    ReadsPositions(String),
}

/// A way to write games paired with a tokenizer, which together turn games into ids.
#[derive(Clone, Debug)]
pub struct Scheme {
    pub tokenizer: Tokenizer,
    writing: Writing,
    /// Set if the writing is spelled.
    pub(super) speller: Option<Arc<Speller>>,
}

impl Writing {
    /// Its name in reports.
    pub fn name(&self) -> &'static str {
        match self {
            Writing::Text(notation) => notation.name(),
            Writing::Spelled(spelling) => spelling.name,
            Writing::Positions => "fen",
        }
    }

    /// The notation that it comes to as a text, if any does.
    pub fn notation(&self) -> Option<Notation> {
        self.name().parse().ok()
    }

    /// Whether it needs the players' ratings.
    pub fn uses_ratings(&self) -> bool {
        matches!(self, Writing::Spelled(spelling) if spelling.uses_ratings())
    }
}

impl Scheme {
    /// The names of the built-in tokenizers for moves.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        ["chess-atomic", "chess-lossless", "chess-uci", "chess-squares", "chess-chars"].into_iter()
    }

    /// Without a `writing`, a tokenizer gets the scheme in its folder, or else what fits its vocabulary.
    pub fn new(tokenizer: Tokenizer, writing: Option<Writing>) -> Result<Scheme, SchemeError> {
        let spelled = |spelling| Scheme::spelled(Speller::new(spelling, &tokenizer));
        match (writing, Scheme::reads_positions(&tokenizer)) {
            (None | Some(Writing::Positions), true) => {
                Ok(Scheme { tokenizer, writing: Writing::Positions, speller: None })
            }
            (Some(_), true) => Err(SchemeError::ReadsPositions(tokenizer.about().name.clone())),
            (Some(Writing::Spelled(spelling)), false) => Ok(spelled(spelling)),
            (Some(Writing::Text(notation)), false) => {
                // A table of squares holds UCI, although its tokenizer would look up whole words.
                let may_be_table = notation == Notation::Uci && is_made_for_chess(tokenizer.vocab());
                let known = may_be_table.then(|| known::find(&tokenizer)).flatten().map(Scheme::spelled);
                let known = known.filter(|known| known.writing.notation() == Some(notation));
                Ok(known.unwrap_or_else(|| Scheme::of_text(&tokenizer, notation)))
            }
            (None | Some(Writing::Positions), false) => {
                match Scheme::file_of(&tokenizer).filter(|path| path.exists()) {
                    Some(path) => Ok(spelled(Arc::new(Spelling::open(&path)?))),
                    None => Scheme::fitting(tokenizer),
                }
            }
        }
    }

    /// What fits the vocabulary alone.
    pub fn fitting(tokenizer: Tokenizer) -> Result<Scheme, SchemeError> {
        let is_for_chess = is_made_for_chess(tokenizer.vocab());
        let of_text = |notation| Scheme::of_text(&tokenizer, notation);
        let found = built_in_notation(&tokenizer).map(of_text);
        let found = found.or_else(|| is_for_chess.then(|| known::find(&tokenizer))?.map(Scheme::spelled));
        let found = found.or_else(|| best_notation(&tokenizer, is_for_chess).map(of_text));
        found.ok_or_else(|| SchemeError::NoneFits(tokenizer.about().name.clone()))
    }

    fn of_text(tokenizer: &Tokenizer, notation: Notation) -> Scheme {
        Scheme { tokenizer: tokenizer.clone(), writing: Writing::Text(notation), speller: None }
    }

    fn spelled(speller: Speller) -> Scheme {
        let writing = Writing::Spelled(Arc::clone(&speller.spelling));
        Scheme { tokenizer: speller.tokenizer.clone(), writing, speller: Some(Arc::new(speller)) }
    }

    /// Whether a tokenizer takes a FEN, and not moves.
    pub fn reads_positions(tokenizer: &Tokenizer) -> bool {
        matches!(*tokenizer.decoder, Decoder::Fen)
    }

    /// Where the scheme of a tokenizer that came from a file is kept.
    pub fn file_of(tokenizer: &Tokenizer) -> Option<PathBuf> {
        Some(tokenizer.about().path.as_ref()?.with_file_name(SCHEME_FILE))
    }

    /// The text of a `chess.json` that is drafted from the families of a tokenizer's tokens.
    pub fn draft(tokenizer: &Tokenizer) -> String {
        families::draft(tokenizer)
    }

    pub fn writing(&self) -> &Writing {
        &self.writing
    }

    /// Whether the writing was guessed from the vocabulary, and is more than a plain notation.
    pub fn is_guessed(&self) -> bool {
        matches!(&self.writing, Writing::Spelled(spelling) if spelling.is_known()) && self.writing.notation().is_none()
    }

    /// Whether the tokenizer gives the scheme's ids for a text, so that moves can be tokenized as they were written.
    pub fn reads_text(&self) -> bool {
        let Some(notation) = self.writing.notation() else { return false };
        self.speller.as_ref().is_none_or(|speller| {
            let sample = sample_game();
            speller.encode(&sample, Options::default()) == self.tokenizer.encode(sample.transcript(notation).text())
        })
    }

    /// The tokens that a spelled writing never gives, apart from the usual special ones.
    pub fn unexplained(&self) -> Vec<TokenId> {
        let Some(speller) = &self.speller else { return Vec::new() };
        let is_own = |id| matches!(IdRole::of(&self.tokenizer, id), IdRole::Text | IdRole::Separator);
        self.tokenizer
            .vocab()
            .tokens()
            .map(|token| token.id())
            .filter(|&id| is_own(id) && !speller.explains(id))
            .collect()
    }

    pub(super) fn role(&self, id: TokenId) -> IdRole {
        self.speller.as_ref().map_or_else(|| IdRole::of(&self.tokenizer, id), |speller| speller.role(id))
    }

    /// The place after each game that `ids` bring to an end.
    pub(super) fn game_ends(&self, ids: &[TokenId]) -> Vec<usize> {
        let mut ends = Vec::new();
        let mut has_begun = false;
        for (place, &id) in ids.iter().enumerate() {
            let role = self.role(id);
            let [opens, closes] = self.speller.as_ref().map_or([false; 2], |speller| speller.opens_and_closes(id));
            has_begun |= role.is_said() && self.speller.as_ref().is_none_or(|speller| !speller.is_in_start(id));
            if has_begun && (opens || closes || role == IdRole::Boundary) {
                ends.push(if opens && !closes { place } else { place + 1 });
                has_begun = false;
            }
        }
        ends
    }

    /// Whether the games of a flat list can be told apart without a token being added between them.
    pub fn divides_games(&self, options: Options) -> bool {
        match &self.writing {
            Writing::Positions | Writing::Text(Notation::Movetext) => true,
            Writing::Spelled(spelling) if !spelling.start.is_empty() || !spelling.end.is_empty() => true,
            _ => self.tokenizer.encode(options.input("")).is_ok_and(|ids| !ids.is_empty()),
        }
    }

    /// The token to put after each game where games follow each other in one list: EOS, or else a line end.
    pub fn end_of_game(&self) -> Option<TokenId> {
        let tokenizer = &self.tokenizer;
        let vocab = self.tokenizer.vocab();
        let named =
            tokenizer.named_id("eos").map(|eos| eos.value).filter(|&id| vocab.kind(id) == Some(TokenKind::Special));
        let usual = [END_OF_GAME, "<|endoftext|>", "</s>", "<eos>", "<EOS>", "[SEP]"].map(str::as_bytes).into_iter();
        let found = usual.map(|label| (label, TokenKind::Special)).chain([(&b"\n"[..], TokenKind::Ordinary)]);
        let found = found.filter_map(|(label, kind)| vocab.find(label, kind)).map(|token| token.id());
        named.into_iter().chain(found).find(|&id| self.speller.as_ref().is_none_or(|speller| !speller.is_in_move(id)))
    }
}
