//! A game's tokens, lined up with its moves.

use super::{
    Cause, Game, Notation, Ply, Scheme, Square, Transcript, Writing, parts,
    speller::{SpelledToken, Speller},
    written::starts_extended,
};
use crate::{
    Options, Tokenizer,
    model::{EncodeError, Role},
    pipeline::{Encoding, fen::POSITION_LEN},
    vocab::{Token, TokenId, TokenKind},
};
use std::{ops::Range, sync::Arc};

/// One token of a game.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GameToken {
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
    /// The part of the move that it spells, such as `from`.
    pub part: Option<&'static str>,
}

/// How much of a square's name a token holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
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
    decoded: Option<String>,
    source: Source,
}

/// Where the tokens came from.
#[derive(Clone, Debug)]
enum Source {
    Text,
    /// With the game's start, and for a model's ids, the token with which they went wrong.
    Spelled {
        speller: Arc<Speller>,
        start: Box<Game>,
        dead_end: Option<usize>,
    },
    /// With the bytes of the starting position, whose tokens belong to no ply.
    Positions(Range<usize>),
}

impl Scheme {
    /// Encodes a game, and works out what became of each move.
    pub fn inspect(&self, game: &Game, options: Options) -> Result<Inspection, EncodeError> {
        match (&self.speller, self.writing().notation()) {
            // The words after an illegal move cannot be spelled, but a tokenizer that reads text can cut them.
            (Some(speller), notation) if notation.is_none() || game.unplayed().is_empty() || !self.reads_text() => {
                Ok(self.line_up_spelled(speller, game, &speller.tokens(game, options), None))
            }
            (_, Some(notation)) => self.inspect_text(game, game.transcript(notation), options),
            (_, None) => self.inspect_positions(game),
        }
    }

    fn inspect_positions(&self, game: &Game) -> Result<Inspection, EncodeError> {
        let mut encoder = self.tokenizer.encoder();
        let Transcript { mut text, mut moves } = Transcript::default();
        let mut tokens = Vec::new();
        for (step, fen) in game.fens().enumerate() {
            let encoding = encoder.encode_with_spans(&fen)?;
            let start = text.len();
            tokens.extend(encoding.ids.into_iter().zip(encoding.spans).enumerate().map(|(place, (id, span))| {
                GameToken {
                    id,
                    span: start + span.start..start + span.end,
                    plies: step.saturating_sub(1)..step,
                    is_unknown: false,
                    straddles: false,
                    is_misread: false,
                    part: parts::of_position(place),
                }
            }));
            moves.push(start..start + fen.len());
            text.extend([
                &fen, "
",
            ]);
        }
        let first = moves.remove(0);
        moves.extend(game.unplayed().iter().map(|_| text.len()..text.len()));
        Ok(Inspection {
            tokenizer: self.tokenizer.clone(),
            decoded: Some(text.clone()),
            transcript: Transcript { text, moves },
            tokens,
            dropped: Vec::new(),
            castling: Vec::new(),
            source: Source::Positions(first),
        })
    }

    fn line_up_spelled(
        &self,
        speller: &Arc<Speller>,
        game: &Game,
        spelled: &[SpelledToken],
        dead_end: Option<usize>,
    ) -> Inspection {
        let vocab = self.tokenizer.vocab();
        let (mut transcript, spans) = speller.transcript(spelled);
        let end = transcript.text.len();
        transcript.moves.resize(game.plies().len() + game.unplayed().len(), end..end);
        let each = || spelled.iter().zip(&spans);
        let place = |(token, span): (&SpelledToken, &Range<usize>)| {
            let id = token.id?;
            let is_unknown = vocab.kind(id).is_none_or(|kind| kind == TokenKind::Unknown);
            let (plies, _) = plies_of(&transcript, span);
            Some(GameToken {
                id,
                span: span.clone(),
                plies,
                is_unknown,
                straddles: false,
                is_misread: false,
                part: token.part,
            })
        };
        let tokens = Vec::from_iter(each().filter_map(place));
        let lacking = each().filter(|(token, _)| token.id.is_none() && token.part.is_some());

        let as_decoded = |token: &SpelledToken| match token.id.filter(|_| !token.text.is_empty()) {
            Some(id) if vocab.kind(id) == Some(TokenKind::Unknown) => {
                SpelledToken { text: speller.joined(&[id]), ..token.clone() }
            }
            None => SpelledToken { text: String::new(), ..token.clone() },
            Some(_) => token.clone(),
        };
        let mut decoded = speller.transcript(&Vec::from_iter(spelled.iter().map(as_decoded))).0.text;
        let mut read = game.emptied();
        let fault = speller.read(&mut read, &Vec::from_iter(tokens.iter().map(|token| token.id))).fault;
        let is_ambiguous = dead_end.is_none() && fault.is_some_and(|(cause, _)| cause == Cause::Ambiguous);
        if let Some(span) = transcript.moves().get(read.plies().len()).filter(|_| is_ambiguous) {
            decoded = transcript.text[..span.start].to_owned() + "more than one move";
        }
        Inspection {
            tokenizer: self.tokenizer.clone(),
            dropped: lacking.map(|(_, span)| span.clone()).collect(),
            castling: Vec::new(),
            decoded: Some(decoded),
            source: Source::Spelled { speller: Arc::clone(speller), start: Box::new(game.emptied()), dead_end },
            tokens,
            transcript,
        }
    }

    /// The same for a game as it was [written](super::Judgement::written), in whatever notation.
    pub fn inspect_text(&self, game: &Game, written: Transcript, options: Options) -> Result<Inspection, EncodeError> {
        let encoding = self.tokenizer.encode_with_spans(options.input(written.text()))?;
        Ok(self.line_up(game, written, &encoding))
    }

    /// The same with the very ids that it was decoded from. A model need not cut a text as the tokenizer does.
    pub fn inspect_ids(
        &self,
        game: &Game,
        written: Option<Transcript>,
        ids: &[TokenId],
    ) -> Result<Inspection, EncodeError> {
        if let Some(speller) = &self.speller {
            let mut game = game.emptied();
            let read = speller.read(&mut game, ids);
            return Ok(self.line_up_spelled(speller, &game, &read.tokens, read.dead_end));
        }
        let Some(written) = written.filter(|_| *self.writing() != Writing::Positions) else {
            return self.inspect(game, Options::default());
        };
        let text = written.text().as_bytes();
        let mut end = 0;
        let mut encoding = Encoding::default();
        for &id in ids {
            let token = self.tokenizer.vocab().token(id);
            let said = token.filter(|token| token.kind() != TokenKind::Unknown).map_or(b"[UNK]".into(), Token::text);
            let is_special = token.is_some_and(|token| token.kind() == TokenKind::Special);
            // A decoder may add spaces, or drop them.
            let places = [(end, &*said), (text.len() - text[end..].trim_ascii_start().len(), said.trim_ascii())];
            let place = places.into_iter().find(|(start, said)| !is_special && text[*start..].starts_with(said));
            let span = place.map_or(end..end, |(start, said)| start..start + said.len());
            end = span.end;
            encoding.ids.push(id);
            encoding.spans.push(span);
            encoding.roles.push(if is_special { Role::Template } else { Role::Text });
        }
        Ok(self.line_up(game, written, &encoding))
    }

    fn line_up(&self, game: &Game, transcript: Transcript, encoding: &Encoding) -> Inspection {
        let tokenizer = &self.tokenizer;
        let text = transcript.text();
        let takes_bishop_for_black = takes_bishop_for_black(tokenizer);
        let mut covered = 0;
        let place = |((&id, span), &role): ((&TokenId, &Range<usize>), &Role)| {
            let span = if role == Role::Template { covered..covered } else { span.clone() };
            covered = span.end;
            let (plies, straddles) = plies_of(&transcript, &span);
            let is_inside_move = |ply: &Range<usize>| span.start > ply.start && starts_extended(&text[ply.clone()]);
            let is_bishop =
                text.get(span.clone()) == Some("B") && transcript.moves().get(plies.start).is_some_and(is_inside_move);
            let is_unknown = tokenizer.vocab().kind(id) == Some(TokenKind::Unknown);
            let part = parts::of_text(&transcript, plies.start, &span);
            GameToken { id, span, plies, is_unknown, straddles, is_misread: is_bishop && takes_bishop_for_black, part }
        };
        let tokens = encoding.ids.iter().zip(&encoding.spans).zip(&encoding.roles).map(place).collect();
        let castles = |&(index, _): &(usize, _)| transcript.move_text(index).is_some_and(|text| text.starts_with('O'));
        let squares = game.plies().iter().enumerate().filter_map(|(index, ply)| Some((index, ply.squares()?)));
        Inspection {
            tokenizer: tokenizer.clone(),
            tokens,
            dropped: dropped(text, encoding),
            castling: squares.filter(castles).collect(),
            decoded: decoded(tokenizer, encoding),
            source: Source::Text,
            transcript,
        }
    }
}

impl Inspection {
    /// The text that was encoded.
    pub fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    pub fn tokens(&self) -> &[GameToken] {
        &self.tokens
    }

    /// Whether the tokens were looked up whole, as a scheme lists them.
    pub fn is_spelled(&self) -> bool {
        matches!(self.source, Source::Spelled { .. })
    }

    /// If the model reads positions: the FEN after this many plies, and the places of its tokens.
    pub fn position(&self, step: usize) -> Option<(Range<usize>, Range<usize>)> {
        let Source::Positions(first) = &self.source else { return None };
        let step = step.min(self.tokens.len() / POSITION_LEN - 1);
        let bytes = step.checked_sub(1).map_or(first, |ply| &self.transcript.moves()[ply]);
        Some((bytes.clone(), step * POSITION_LEN..(step + 1) * POSITION_LEN))
    }

    /// Whether a token of a position differs from the one at its place in the position before.
    pub fn has_changed(&self, index: usize) -> bool {
        index.checked_sub(POSITION_LEN).is_some_and(|before| self.tokens[before].id != self.tokens[index].id)
    }

    /// The bytes of each character that no token covers, whitespace aside, or of each token that a scheme lacks.
    pub fn dropped(&self) -> &[Range<usize>] {
        &self.dropped
    }

    /// Whether decoding the tokens gives the transcript back.
    pub fn round_trips(&self) -> bool {
        self.decoded.as_deref() == Some(self.transcript.text())
    }

    /// Unless it round-trips: the ply at which decoding first gives something else, and what it gives from that ply on.
    pub fn departure(&self) -> Option<(usize, &str)> {
        let decoded = self.decoded.as_deref().filter(|_| !self.round_trips())?;
        let moves = self.transcript.moves();
        let same = decoded.bytes().zip(self.transcript.text().bytes()).take_while(|(a, b)| a == b).count();
        let ply = moves.partition_point(|span| span.end <= same).min(moves.len().checked_sub(1)?);
        let start = if same < moves[ply].start && ply > 0 { moves[ply - 1].start } else { moves[ply].start.min(same) };
        Some((ply, decoded.get(start..)?))
    }

    /// The token after which no legal move was possible any more, given the ply at fault.
    pub fn dead_end(&self, game: &Game, ply: usize) -> Option<usize> {
        match self.source {
            Source::Text => {}
            Source::Spelled { dead_end, .. } => return dead_end,
            Source::Positions(_) => return None,
        }
        let span = self.transcript.moves().get(ply)?;
        let tokens = self.tokens_of(ply);
        // `chess-atomic` adds spaces, and loses the brackets and some flags.
        let letters = |text: &str, lost: &str| {
            Vec::from_iter(text.bytes().enumerate().filter(|(_, byte)| !lost.as_bytes().contains(byte)))
        };
        let written = letters(self.transcript.move_text(ply)?, " ");
        let shared = |notation: Notation, legal: Ply, written: &[(usize, u8)]| {
            let mut text = String::new();
            notation.write(legal, &mut text);
            let alike = |lost| letters(&text, lost).iter().zip(written).take_while(|(a, b)| a.1 == b.1).count();
            alike("").max(if notation == Notation::Extended { alike("()EoO*") } else { 0 })
        };
        let first =
            game.plies().first().filter(|_| ply > 0).zip(self.transcript.move_text(0).map(|text| letters(text, " ")));
        let is_used = |&notation: &Notation| {
            first.as_ref().is_some_and(|(legal, text)| shared(notation, **legal, text) == text.len())
        };
        let notations = [Notation::Extended, Notation::Uci, Notation::San];
        let used = notations.into_iter().rfind(is_used);
        let legal = Ply::all(&game.position_after(ply).0, game.setup.is_chess960);
        let notations = notations.into_iter().filter(|&notation| used.is_none_or(|used| used == notation));
        let each = notations.flat_map(|notation| legal.iter().map(move |&(ply, _)| (notation, ply)));
        let sound = each.map(|(notation, legal)| shared(notation, legal, &written)).max().unwrap_or(0);
        // A move that is only unfinished goes wrong at the token after it.
        let dead_from = written.get(sound).map_or(span.end, |(at, _)| span.start + at);
        (tokens.start..self.tokens.len()).find(|&index| self.tokens[index].span.end > dead_from).or(tokens.last())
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
        let is_one_sequence = !matches!(self.source, Source::Positions(_));
        self.tokens.get(context).filter(|_| is_one_sequence).map(|token| token.plies.start)
    }

    /// What decoding gives back for one ply.
    pub fn decoded(&self, ply: usize) -> String {
        let Some(span) = self.transcript.moves().get(ply) else { return String::new() };
        if self.round_trips() {
            return self.transcript.text()[span.clone()].to_owned();
        }
        let is_in_move = |token: &&GameToken| token.span.start < span.end && span.start < token.span.end;
        let ids: Vec<_> = self.tokens[self.tokens_of(ply)].iter().filter(is_in_move).map(|token| token.id).collect();
        match &self.source {
            Source::Spelled { speller, .. } => speller.joined(&ids),
            _ => self.tokenizer.decode(&ids).unwrap_or_default().trim().to_owned(),
        }
    }

    /// The squares that the token at `index` names. Half a name names a whole file or rank.
    pub fn squares_named(&self, index: usize) -> Vec<(Square, Naming)> {
        let Some(token) = self.tokens.get(index).filter(|token| !token.is_unknown) else { return Vec::new() };
        let whole = |square| (square, Naming::Whole);
        match &self.source {
            Source::Text => {}
            Source::Spelled { speller, start, .. } => {
                return speller
                    .squares_named(token.id, start.move_number(token.plies.start).side)
                    .into_iter()
                    .map(whole)
                    .collect();
            }
            Source::Positions(_) => {
                return parts::square_of_position(index % POSITION_LEN).map(whole).into_iter().collect();
            }
        }
        let text = self.transcript.text().as_bytes();
        let mut named = Vec::new();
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

pub(super) fn squares_in(text: &[u8]) -> Vec<(Square, Naming)> {
    let mut named = Vec::new();
    // A number is no rank, and a `b` after a rank is a bishop.
    let text = text.rsplit(|&byte| byte == b'.').next().unwrap_or(text);
    name_squares(text.strip_suffix(b"b").filter(|rest| rest.len() > 3).unwrap_or(text), &mut named);
    named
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
    let mut dropped = Vec::new();
    let mut covered = 0;
    for span in encoding.spans.iter().chain([&(text.len()..text.len())]) {
        let gap = text.get(covered..span.start).unwrap_or("").char_indices();
        dropped
            .extend(gap.filter(|(_, c)| !c.is_whitespace()).map(|(at, c)| covered + at..covered + at + c.len_utf8()));
        covered = covered.max(span.end);
    }
    dropped
}

fn decoded(tokenizer: &Tokenizer, encoding: &Encoding) -> Option<String> {
    let of_text = encoding.ids.iter().zip(&encoding.roles).filter(|(_, role)| **role != Role::Template);
    tokenizer.decode(&of_text.map(|(&id, _)| id).collect::<Vec<_>>()).ok()
}

pub(super) fn round_trips(tokenizer: &Tokenizer, text: &str, encoding: &Encoding) -> bool {
    decoded(tokenizer, encoding).is_some_and(|decoded| decoded == text)
}
