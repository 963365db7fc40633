//! Follows ids on the board. The legal moves decide where one move's tokens end and the next one's start.

use super::{
    Speller,
    tables::{GameTable, Possible},
};
use crate::{
    chess::{Ply, fen::Setup, spelling::Field},
    vocab::TokenId,
};
use cozy_chess::{BitBoard, Board, Color};

/// How often to go back to a move whose tokens start those of another, as `a7 a8` starts `a7 a8 q`.
const MAX_RETRIES: usize = 256;

/// How some ids fit the tokens of a legal move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// They start with all of its tokens, which are this many.
    Whole(usize),
    /// They end inside it, and this token comes next.
    Needs(TokenId),
}

/// What the first `len` ids could say of a move, whatever the position.
#[derive(Clone, Copy, Debug)]
pub struct Parse {
    pub possible: Possible,
    pub len: usize,
    /// Whether every entry is accounted for.
    pub is_whole: bool,
}

/// The legal moves that some ids start with.
#[derive(Clone, Debug)]
pub struct Line {
    pub plies: Vec<Ply>,
    /// The number of ids up to the end of each.
    pub ends: Vec<usize>,
    pub board: Board,
    /// The board before the last move, and the number of ids before it.
    pub before_last: Option<(Board, usize)>,
}

impl Line {
    pub fn len_in_ids(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    fn push(&mut self, (ply, board, len): (Ply, Board, usize)) {
        self.before_last = Some((std::mem::replace(&mut self.board, board), self.len_in_ids()));
        self.ends.push(self.len_in_ids() + len);
        self.plies.push(ply);
    }
}

impl Speller {
    /// Gives `found` each way to read the start of `ids` as a move, and each place where such a reading stops.
    pub(super) fn parse(&self, ids: &[TokenId], found: &mut dyn FnMut(Parse)) {
        self.parse_from(0, Parse { possible: Possible::ANY, len: 0, is_whole: false }, ids, found);
    }

    fn parse_from(&self, entry: usize, so_far: Parse, ids: &[TokenId], found: &mut dyn FnMut(Parse)) {
        let Some(table) = self.of_move.get(entry) else { return found(Parse { is_whole: so_far.len > 0, ..so_far }) };
        let with = |id| so_far.possible.and(table.says(id)?);
        match ids.get(so_far.len).and_then(|&id| with(Some(id))) {
            Some(possible) => self.parse_from(entry + 1, Parse { possible, len: so_far.len + 1, ..so_far }, ids, found),
            None => found(so_far),
        }
        if let Some(possible) = with(None) {
            self.parse_from(entry + 1, Parse { possible, ..so_far }, ids, found);
        }
    }

    /// Gives `found` each legal move that `ids` start with or end in, and the board after it.
    pub fn fitting_moves(
        &self,
        board: &Board,
        is_chess960: bool,
        ids: &[TokenId],
        mut found: impl FnMut(Ply, Board, Fit),
    ) {
        // Playing a move is what takes time, so only those between the squares that the ids name are tried.
        let mut squares = [BitBoard::EMPTY; 2];
        self.parse(ids, &mut |parse| {
            if parse.is_whole || parse.len == ids.len() {
                squares[0] |= BitBoard(parse.possible.bits(Field::From));
                squares[1] |= BitBoard(parse.possible.bits(Field::To));
            }
        });
        let is_mirrored = self.spelling.mirror_black && board.side_to_move() == Color::Black;
        let [from, to] = squares.map(|squares| if is_mirrored { squares.flip_ranks() } else { squares });
        board.generate_moves_for(from, |mut moves| {
            // The rules library has the king castle onto its own rook.
            moves.to &= to | board.colors(board.side_to_move());
            for legal in moves {
                let mut after = board.clone();
                let ply = Ply::play(&mut after, Some(legal), is_chess960);
                if let Some(fit) = self.fit(ply, ids) {
                    found(ply, after, fit);
                }
            }
            false
        });
    }

    fn fit(&self, ply: Ply, ids: &[TokenId]) -> Option<Fit> {
        let mut len = 0;
        let mut needed = None;
        for own in self.ids_of(self.values(ply)?) {
            let own = own.ok()?;
            match ids.get(len) {
                Some(&id) if id == own => len += 1,
                Some(_) => return None,
                None => needed = needed.or(Some(own)),
            }
        }
        needed.map(Fit::Needs).or((len > 0).then_some(Fit::Whole(len)))
    }

    /// The legal moves whose tokens `ids` start with, from the one with the fewest.
    pub(super) fn whole_moves(&self, board: &Board, is_chess960: bool, ids: &[TokenId]) -> Vec<(Ply, Board, usize)> {
        let mut moves = Vec::new();
        if !ids.is_empty() {
            self.fitting_moves(board, is_chess960, ids, |ply, after, fit| {
                if let Fit::Whole(len) = fit {
                    moves.push((ply, after, len));
                }
            });
        }
        moves.sort_by_key(|&(.., len)| len);
        moves
    }

    /// Plays as many of the ids as can be. They must come after the start of the game.
    pub fn follow(&self, setup: &Setup, ids: &[TokenId]) -> Line {
        let mut line = Line { plies: Vec::new(), ends: Vec::new(), board: setup.position.0.clone(), before_last: None };
        let mut furthest = line.clone();
        let mut untried = Vec::new();
        for _ in 0..MAX_RETRIES {
            loop {
                let mut moves = self.whole_moves(&line.board, setup.is_chess960, &ids[line.len_in_ids()..]);
                let Some(longest) = moves.pop() else { break };
                if moves.last().is_some_and(|&(.., len)| len == longest.2) {
                    break;
                }
                untried.extend(moves.into_iter().map(|shorter| (line.plies.len(), line.board.clone(), shorter)));
                line.push(longest);
            }
            if self.is_end(&ids[line.len_in_ids()..]) {
                return line;
            }
            if line.len_in_ids() > furthest.len_in_ids() {
                furthest = line.clone();
            }
            let Some((plies, board, shorter)) = untried.pop() else { break };
            line.board = board;
            line.plies.truncate(plies);
            line.ends.truncate(plies);
            line.push(shorter);
        }
        furthest
    }

    /// The entry of `start` that each of the first ids fits, and the entry that is missing, if one is.
    pub(super) fn read_start(&self, ids: &[TokenId]) -> (Vec<&GameTable>, Option<&GameTable>) {
        let mut read = Vec::new();
        for table in &self.start {
            if ids.get(read.len()).is_some_and(|&id| table.has(id)) {
                read.push(table);
            } else if !table.is_optional {
                return (read, Some(table));
            }
        }
        (read, None)
    }

    /// The number of ids that the start takes, or else the tokens that it still needs one of.
    pub fn start_len(&self, ids: &[TokenId]) -> Result<usize, (usize, Vec<TokenId>)> {
        match self.read_start(ids) {
            (read, None) => Ok(read.len()),
            (read, Some(missing)) => Err((read.len(), missing.readings.keys().copied().collect())),
        }
    }

    /// The entry of `end` that each id fits, if they are that end, or a start of it.
    pub(super) fn read_end(&self, mut ids: &[TokenId]) -> Option<Vec<&GameTable>> {
        let mut read = Vec::new();
        for table in &self.end {
            if let Some((_, rest)) = ids.split_first().filter(|&(&id, _)| table.has(id)) {
                read.push(table);
                ids = rest;
            }
        }
        ids.is_empty().then_some(read)
    }

    pub fn is_end(&self, ids: &[TokenId]) -> bool {
        self.read_end(ids).is_some()
    }
}
