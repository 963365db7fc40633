//! Reads a model's ids as a game, and says what is wrong with the first move that cannot be played.

use super::{
    Fit, SpelledToken, Speller,
    follow::{Line, Parse},
    tables::{GameTable, Possible},
};
use crate::{
    chess::{
        Cause, Game, MAX_PLIES, Piece, Ply, Side,
        fault::Objection,
        game::result_named,
        legality::resolve,
        roles::{UNKNOWN, stray_id},
        spelling::{Field, PROMOTIONS},
        written::{Description, Written},
    },
    text::{grouped, visible_within},
    vocab::{TokenId, TokenKind},
};
use cozy_chess::Board;

/// What some ids say.
pub struct ReadIds {
    /// One for each id.
    pub tokens: Vec<SpelledToken>,
    /// What is wrong after the game's last ply.
    pub fault: Option<Objection>,
    /// The place of the id with which no legal move was left.
    pub dead_end: Option<usize>,
}

impl Speller {
    /// Fills a game that has no moves yet with what the ids say.
    pub fn read(&self, game: &mut Game, all_ids: &[TokenId]) -> ReadIds {
        let places = Vec::from_iter((0..all_ids.len()).filter(|&place| self.role(all_ids[place]).is_said()));
        let said = Vec::from_iter(places.iter().map(|&place| all_ids[place]));
        let (start, missing) = self.read_start(&said);
        let ids = &said[start.len()..];
        let mut line = self.follow(&game.setup, if missing.is_some() { &[] } else { ids });
        self.take_back_unfinished(&mut line, ids);
        game.plies.clone_from(&line.plies);

        let rest = &ids[line.len_in_ids()..];
        let mut fault = match missing {
            Some(table) => Some((Cause::Malformed, format!("the game does not start with a token for {}", table.part))),
            None if line.plies.len() > MAX_PLIES => {
                Some((Cause::Unreadable, format!("it has more than the limit of {} plies", grouped(MAX_PLIES))))
            }
            None => (!self.is_end(rest)).then(|| self.objection(game, &line.board, rest)),
        };
        let dead_end = fault.as_ref().map(|_| {
            let sound = if missing.is_some() { 0 } else { self.sound_len(game, &line.board, rest) };
            // A move that is only unfinished goes wrong at the token after it.
            let after_all = places.last().map_or(0, |&last| (last + 1).min(all_ids.len() - 1));
            places.get(said.len() - rest.len() + sound).copied().unwrap_or(after_all)
        });
        if let Some(((_, reason), stray)) = fault.as_mut().zip(stray_id(&self.tokenizer, &rest[..self.word(rest).len]))
        {
            *reason += &format!(" ({stray})");
        }

        let mut ends = line.ends;
        let mut at = ids.len() - rest.len();
        while !self.is_end(&ids[at..]) && ends.len() < MAX_PLIES {
            let word = self.word(&ids[at..]);
            game.unplayed.push(self.name_of(word, &ids[at..], game.move_number(ends.len()).side));
            at += word.len;
            ends.push(at);
        }
        let end = self.read_end(&ids[at..]).unwrap_or_default();
        for (table, id) in start.iter().zip(&said).chain(end.iter().zip(&ids[at..])) {
            self.note_tags(table, *id, game);
        }

        let starts = [0].into_iter().chain(ends.iter().copied());
        let moves = starts
            .zip(&ends)
            .enumerate()
            .flat_map(|(ply, (start, &end))| self.parts(&ids[start..end]).map(move |part| (Some(ply), part)));
        let outside = |table: &&GameTable| (None, Some(table.part));
        let mut tokens = Vec::from_iter(all_ids.iter().copied().map(SpelledToken::silent));
        for (&place, (ply, part)) in
            places.iter().zip(start.iter().map(outside).chain(moves).chain(end.iter().map(outside)))
        {
            tokens[place] = SpelledToken { id: Some(all_ids[place]), text: self.text_of(all_ids[place]), ply, part };
        }
        ReadIds { tokens, fault, dead_end }
    }

    /// In `e2 e4 q`, the fault is in the move that has the `q`, and not in a move after it.
    fn take_back_unfinished(&self, line: &mut Line, ids: &[TokenId]) {
        let rest = &ids[line.len_in_ids()..];
        let mut can_go_on = self.is_end(rest);
        self.parse(rest, &mut |parse| can_go_on |= parse.len > 0);
        let Some((board, start)) = line.before_last.take().filter(|_| !can_go_on) else { return };
        let word = self.word(&ids[start..]);
        if word.is_whole && start + word.len > line.len_in_ids() {
            line.plies.pop();
            line.ends.pop();
            line.board = board;
        }
    }

    /// The longest start of `ids` that has the form of a move. If none has, it goes as far as the first wrong token.
    fn word(&self, ids: &[TokenId]) -> Parse {
        let mut best = Parse { possible: Possible::ANY, len: 0, is_whole: false };
        self.parse(ids, &mut |parse| {
            if (parse.is_whole, parse.len) > (best.is_whole, best.len) {
                best = parse;
            }
        });
        let takes_wrong_token = !best.is_whole && (best.len == 0 || !self.is_end(&ids[best.len..]));
        Parse { len: (best.len + usize::from(takes_wrong_token)).min(ids.len()), ..best }
    }

    /// How many of the ids some legal move starts with.
    fn sound_len(&self, game: &Game, board: &Board, ids: &[TokenId]) -> usize {
        let is_sound = |&len: &usize| {
            let mut is_sound = false;
            self.fitting_moves(board, game.setup.is_chess960, &ids[..len], |_, _, fit| {
                is_sound |= fit == Fit::Whole(len) || matches!(fit, Fit::Needs(_));
            });
            is_sound
        };
        (1..=ids.len()).take_while(is_sound).count()
    }

    fn objection(&self, game: &Game, board: &Board, ids: &[TokenId]) -> Objection {
        let ply = game.plies().len();
        let side = Side::of(board.side_to_move());
        let word = self.word(ids);
        let written = game.quote(ply, &self.joined(&ids[..word.len]));
        if !word.is_whole {
            let is_cut_off = self.sound_len(game, board, ids) >= word.len
                || self.is_end(&ids[word.len..]) && self.is_in_move(ids[word.len - 1]);
            let what = if is_cut_off { "is only part of a move" } else { "is not a move in this scheme" };
            return (Cause::Malformed, format!("{written} {what}"));
        }
        let alike = self.whole_moves(board, game.setup.is_chess960, &ids[..word.len]);
        if alike.iter().filter(|&&(.., len)| len == word.len).count() > 1 {
            return (Cause::Ambiguous, format!("{written} is ambiguous: the scheme spells several legal moves so"));
        }
        let Some(description) = self.description(word.possible, side) else {
            return (Cause::Unreachable, format!("{written} is not the spelling of any legal move"));
        };
        let name = game.quote(ply, &self.name_of(word, ids, side));
        let meant = match resolve(board, Written::Move(description)) {
            Ok(legal) => Ply::play(&mut board.clone(), legal, game.setup.is_chess960),
            Err((cause, reason)) => return (cause, format!("{name} is illegal: {reason}")),
        };
        let true_flags = self.values(meant).map_or(0, |values| values[Field::Flags as usize]);
        let flags = |value: usize| self.spelling.value(Field::Flags, value);
        let is_false = |claimed| flags(claimed).chars().any(|flag| !flags(true_flags.into()).contains(flag));
        let cause =
            if word.possible.only(Field::Flags).is_some_and(is_false) { Cause::FalseFlag } else { Cause::Misspelled };
        let right = Vec::from_iter(self.tokens_of_move(meant, ply).into_iter().map(|token| token.text));
        let right = visible_within(right.join(self.spelling.joint()).as_bytes(), 60);
        let written = visible_within(self.joined(&ids[..word.len]).as_bytes(), 60);
        (cause, format!("`{}{written}` is a legal move, but the scheme spells it `{right}`", game.move_number(ply)))
    }

    /// What the tokens say of a move, if they name at least its destination.
    fn description(&self, possible: Possible, side: Side) -> Option<Description> {
        let from = possible.only(Field::From).map(|value| self.square(value, side));
        Some(Description {
            side: possible.only(Field::Side).map(|value| [Side::White, Side::Black][value]),
            piece: possible.only(Field::Piece).map(|value| Piece::of(cozy_chess::Piece::index(value))),
            from_file: from.map(|square| square.file()),
            from_rank: from.map(|square| square.rank()),
            to: self.square(possible.only(Field::To)?, side),
            promotion: possible.only(Field::Promotion).and_then(|value| PROMOTIONS[value]),
            says_castling: false,
        })
    }

    /// The move in UCI, which is the same in every scheme, or else its tokens.
    fn name_of(&self, word: Parse, ids: &[TokenId], side: Side) -> String {
        let in_uci = self.description(word.possible, side).filter(|_| word.is_whole).and_then(|description| {
            let promotion = String::from_iter(description.promotion.map(|piece| piece.letter().to_ascii_lowercase()));
            Some(format!("{}{}{promotion}", description.origin()?, description.to))
        });
        in_uci.unwrap_or_else(|| self.joined(&ids[..word.len]))
    }

    /// The part of a move that each of its tokens spells.
    fn parts(&self, ids: &[TokenId]) -> impl Iterator<Item = Option<&'static str>> {
        let mut tables = self.of_move.iter();
        ids.iter().map(move |&id| tables.find(|table| table.says(Some(id)).is_some()).map(|table| table.part))
    }

    fn note_tags(&self, table: &GameTable, id: TokenId, game: &mut Game) {
        for field in Field::OF_GAME {
            let Some(value) = table.readings[&id][field as usize] else { continue };
            match (field, self.spelling.value(field, value)) {
                (Field::Result, result) => game.result = result_named(result),
                (_, "") => {}
                (_, rating) => game.tags.push((field.tag().to_owned(), rating.to_owned())),
            }
        }
    }

    fn text_of(&self, id: TokenId) -> String {
        let token = self.tokenizer.vocab().token(id).filter(|token| token.kind() != TokenKind::Unknown);
        token.map_or_else(|| UNKNOWN.to_owned(), |token| token.spelling().into_owned())
    }

    /// The tokens of one move as a text.
    pub fn joined(&self, ids: &[TokenId]) -> String {
        Vec::from_iter(ids.iter().map(|&id| self.text_of(id))).join(self.spelling.joint())
    }
}
