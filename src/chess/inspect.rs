//! A game's tokens, lined up with its moves.

use super::{Game, Scheme, Square, Transcript, written::starts_extended};
use crate::{
    Options, Tokenizer,
    model::{EncodeError, Role},
    pipeline::Encoding,
    vocab::{TokenId, TokenKind},
};
use std::ops::Range;

/// One token of a game.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GameToken {
    /// Its id.
    pub id: TokenId,
    /// The bytes of the transcript that it covers. It is empty for a token of the template.
    pub span: Range<usize>,
    /// The plies that it has a part of. A move number or a space counts with the ply after it.
    pub plies: Range<usize>,
    /// Whether it stands for text that has no token.
    pub is_unknown: bool,
    /// Whether it has parts of two moves, or of a move and a number.
    pub straddles: bool,
    /// Whether it is a bishop that the tokenizer takes for Black.
    pub is_misread: bool,
}

/// How much of a square's name a token holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// All of it.
    Whole,
    /// Only its file, or only its rank.
    Partial,
}

/// What a model sees of one game.
#[derive(Clone, Debug)]
pub struct Inspection {
    tokenizer: Tokenizer,
    transcript: Transcript,
    tokens: Vec<GameToken>,
    dropped: Vec<Range<usize>>,
    castling: Vec<(usize, [Square; 2])>,
    round_trips: bool,
}

impl Scheme {
    /// Encodes a game, and works out what became of each move.
    pub fn inspect(&self, game: &Game, options: Options) -> Result<Inspection, EncodeError> {
        let (tokenizer, transcript) = (&self.tokenizer, game.transcript(self.notation));
        let text = transcript.text();
        let encoding = tokenizer.encode_with_spans(options.input(text))?;
        let (takes_bishop_for_black, mut covered) = (takes_bishop_for_black(tokenizer), 0);
        let place = |((&id, span), &role): ((&TokenId, &Range<usize>), &Role)| {
            let span = if role == Role::Template { covered..covered } else { span.clone() };
            covered = span.end;
            let (plies, straddles) = plies_of(&transcript, &span);
            let is_inside_move = |ply: &Range<usize>| span.start > ply.start && starts_extended(&text[ply.clone()]);
            let is_bishop =
                text.get(span.clone()) == Some("B") && transcript.moves().get(plies.start).is_some_and(is_inside_move);
            let is_unknown = tokenizer.vocab().kind(id) == Some(TokenKind::Unknown);
            GameToken { id, span, plies, is_unknown, straddles, is_misread: is_bishop && takes_bishop_for_black }
        };
        let tokens = encoding.ids.iter().zip(&encoding.spans).zip(&encoding.roles).map(place).collect();
        let castles = |&(index, _): &(usize, _)| transcript.move_text(index).is_some_and(|text| text.starts_with('O'));
        let squares = game.plies().iter().enumerate().filter_map(|(index, ply)| Some((index, ply.squares()?)));
        Ok(Inspection {
            tokenizer: tokenizer.clone(),
            tokens,
            dropped: dropped(text, &encoding),
            castling: squares.filter(castles).collect(),
            round_trips: round_trips(tokenizer, text, &encoding),
            transcript,
        })
    }
}

impl Inspection {
    /// The text that was encoded.
    pub fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    /// Its tokens.
    pub fn tokens(&self) -> &[GameToken] {
        &self.tokens
    }

    /// The bytes of each character that no token covers, whitespace aside.
    pub fn dropped(&self) -> &[Range<usize>] {
        &self.dropped
    }

    /// Whether decoding the tokens gives the transcript back.
    pub fn round_trips(&self) -> bool {
        self.round_trips
    }

    /// The places in [`tokens`](Self::tokens) of those that have a part of a ply.
    pub fn tokens_of(&self, ply: usize) -> Range<usize> {
        let start = self.tokens.partition_point(|token| token.plies.end <= ply);
        start..self.tokens.partition_point(|token| token.plies.start <= ply).max(start)
    }

    /// The characters of [`dropped`](Self::dropped) that are in a ply or its number.
    pub fn dropped_of(&self, ply: usize) -> &[Range<usize>] {
        let before = |ply: Option<usize>| {
            let end = ply.map_or(0, |ply| self.transcript.moves().get(ply).map_or(usize::MAX, |span| span.end));
            self.dropped.partition_point(|dropped| dropped.start < end)
        };
        &self.dropped[before(ply.checked_sub(1))..before(Some(ply))]
    }

    /// The first ply that does not fit whole in `context` tokens.
    pub fn ply_past(&self, context: usize) -> Option<usize> {
        self.tokens.get(context).map(|token| token.plies.start)
    }

    /// What decoding gives back for one ply.
    pub fn decoded(&self, ply: usize) -> String {
        let Some(span) = self.transcript.moves().get(ply) else { return String::new() };
        if self.round_trips {
            return self.transcript.text()[span.clone()].to_owned();
        }
        let is_in_move = |token: &&GameToken| token.span.start < span.end && span.start < token.span.end;
        let ids: Vec<_> = self.tokens[self.tokens_of(ply)].iter().filter(is_in_move).map(|token| token.id).collect();
        self.tokenizer.decode(&ids).unwrap_or_default().trim().to_owned()
    }

    /// The squares that the token at `index` names. Half a name names a whole file or rank.
    pub fn squares_named(&self, index: usize) -> Vec<(Square, Naming)> {
        let Some(token) = self.tokens.get(index).filter(|token| !token.is_unknown) else { return Vec::new() };
        let (text, mut named) = (self.transcript.text().as_bytes(), Vec::new());
        for (ply, span) in token.plies.clone().filter_map(|ply| Some((ply, self.transcript.moves().get(ply)?))) {
            let part = &text[token.span.start.clamp(span.start, span.end)..token.span.end.clamp(span.start, span.end)];
            if let Some((_, squares)) =
                self.castling.iter().find(|&&(castles, _)| castles == ply && part.contains(&b'O'))
            {
                named.extend(squares.map(|square| (square, Naming::Whole)));
            }
            // A `b` that ends a move is the bishop that a pawn promotes to.
            let is_whole_tail = token.span.end >= span.end;
            name_squares(part.strip_suffix(b"b").filter(|_| is_whole_tail).unwrap_or(part), &mut named);
        }
        named
    }
}

fn name_squares(mut text: &[u8], named: &mut Vec<(Square, Naming)>) {
    while let [first, rest @ ..] = text {
        text = rest;
        if let Some(square) = rest.first().and_then(|&rank| Square::from_name(*first, rank)) {
            named.push((square, Naming::Whole));
            text = &rest[1..];
        } else {
            let file = (b'1'..=b'8').filter_map(|rank| Square::from_name(*first, rank));
            let rank = (b'a'..=b'h').filter_map(|file| Square::from_name(file, *first));
            named.extend(file.chain(rank).map(|square| (square, Naming::Partial)));
        }
    }
}

/// The plies that a span has a part of, and whether it straddles.
fn plies_of(transcript: &Transcript, span: &Range<usize>) -> (Range<usize>, bool) {
    let moves = transcript.moves();
    let first = moves.partition_point(|ply| ply.end <= span.start).min(moves.len().saturating_sub(1));
    let end = moves.partition_point(|ply| ply.start < span.end).max(first + 1);
    let covered = &transcript.text().as_bytes()[span.clone()];
    let touches_move = moves.get(first).is_some_and(|ply| ply.start < span.end && span.start < ply.end);
    let leaves_move =
        |ply: &Range<usize>| span.clone().zip(covered).any(|(at, &byte)| byte != b' ' && !ply.contains(&at));
    (first..end, touches_move && leaves_move(&moves[first]))
}

/// Whether decoding starts a new move at a bishop, as it does at Black.
fn takes_bishop_for_black(tokenizer: &Tokenizer) -> bool {
    let again = |text: &str| tokenizer.decode(&tokenizer.encode(text).ok()?).ok();
    again("WNg1f3").as_deref() == Some("WNg1f3") && again("WBf1b5").as_deref() == Some("W Bf1b5")
}

pub(super) fn dropped(text: &str, encoding: &Encoding) -> Vec<Range<usize>> {
    let (mut dropped, mut covered) = (Vec::new(), 0);
    for span in encoding.spans.iter().chain([&(text.len()..text.len())]) {
        let gap = text.get(covered..span.start).unwrap_or("").char_indices();
        dropped
            .extend(gap.filter(|(_, c)| !c.is_whitespace()).map(|(at, c)| covered + at..covered + at + c.len_utf8()));
        covered = covered.max(span.end);
    }
    dropped
}

pub(super) fn round_trips(tokenizer: &Tokenizer, text: &str, encoding: &Encoding) -> bool {
    let of_text = encoding.ids.iter().zip(&encoding.roles).filter(|(_, role)| **role != Role::Template);
    tokenizer.decode(&of_text.map(|(&id, _)| id).collect::<Vec<_>>()).is_ok_and(|decoded| decoded == text)
}
