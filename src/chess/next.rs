//! The tokens that can continue a game towards a legal move.

use super::{
    Game, Games, Naming, Notation, Ply, Scheme, Side, Square, Writing,
    fen::Setup,
    inspect::squares_in,
    read::after_last_boundary,
    roles::decode,
    sample_game,
    speller::{Fit, Speller},
};
use crate::{
    text::{IdListError, is_id_line, parse_ids, visible_within},
    vocab::{TokenId, TokenKind},
};
use cozy_chess::Board;
use rustc_hash::FxHashMap;
use std::{cell::OnceCell, collections::BTreeSet};

/// A byte of text, or an id where the tokenizer does not spell all of the text.
type Symbol = u32;

/// Why nothing can be said of what comes next.
#[derive(Debug, thiserror::Error)]
pub enum NextError {
    /// The moves so far have this fault.
    #[error("{0}")]
    Illegal(String),
    /// The tokenizer reads positions, each of which stands alone.
    #[error("this tokenizer reads positions, so no token of it continues a game")]
    ReadsPositions,
    /// The moves so far look like ids, but are not.
    #[error(transparent)]
    Ids(#[from] IdListError),
}

/// What may come next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Next {
    /// The tokens, in order. There are none once the game is over.
    pub ids: Vec<TokenId>,
    /// Whether the text ends with a whole move, so that a special token could end the game there.
    pub may_end: bool,
}

/// Finds what may come next under one scheme. Making it goes through the vocabulary once.
#[derive(Clone, Debug)]
pub struct Continuations {
    scheme: Scheme,
    /// The notation in which an unfinished move is given.
    notation: Notation,
    /// If the tokens spell the text exactly: what they put before it.
    spelled_after: Option<&'static str>,
    /// The tokens that could be in a game, by their first symbol.
    tokens: FxHashMap<Symbol, Vec<(TokenId, Vec<Symbol>)>>,
}

/// A position. The moves from it are worked out when a token first reaches them.
struct Node {
    board: Board,
    plies: usize,
    /// Each move with the space and the number before it.
    steps: OnceCell<Vec<(Vec<Symbol>, Node)>>,
}

impl Continuations {
    /// Those of a scheme.
    pub fn new(scheme: Scheme) -> Self {
        let &Writing::Text(notation) = scheme.writing() else {
            return Continuations {
                scheme,
                notation: Notation::Uci,
                spelled_after: None,
                tokens: FxHashMap::default(),
            };
        };
        let tokenizer = &scheme.tokenizer;
        let vocab = scheme.tokenizer.vocab();
        let sample = sample_game().cut_to(8).transcript(notation).text;
        let ids = tokenizer.encode(&sample).unwrap_or_default();
        let spelled = ids.iter().filter_map(|&id| vocab.token(id)).flat_map(|token| token.text().into_owned());
        let spelled = Vec::from_iter(spelled);
        let spelled_after = ["", " "].into_iter().find(|lead| spelled == [lead, &*sample].concat().as_bytes());

        let mut tokens = FxHashMap::<_, Vec<_>>::default();
        let characters = notation.characters().as_bytes();
        for token in vocab.tokens().filter(|token| !matches!(token.kind(), TokenKind::Special | TokenKind::Unknown)) {
            let symbols = match spelled_after.map(|_| token.text()) {
                None => vec![token.id()],
                Some(text) if text.iter().all(|byte| characters.contains(byte)) => {
                    text.iter().map(|&byte| byte.into()).collect()
                }
                Some(_) => continue,
            };
            if let Some(&first) = symbols.first() {
                tokens.entry(first).or_default().push((token.id(), symbols));
            }
        }
        Continuations { scheme, notation, spelled_after, tokens }
    }

    /// What may follow a line of ids, or moves in any notation. The last move may be unfinished.
    pub fn after(&self, moves: &str) -> Result<Next, NextError> {
        if is_id_line(moves) {
            return self.after_ids(&parse_ids(moves)?);
        }
        if *self.scheme.writing() == Writing::Positions {
            return Err(NextError::ReadsPositions);
        }
        // A scheme's own tokens, such as `WP e2_f`, are in no notation.
        let as_tokens = || self.after_ids(&self.ids_of_words(moves).filter(|_| self.scheme.speller.is_some())?).ok();
        self.after_text(after_last_boundary(moves)).or_else(|error| as_tokens().ok_or(error))
    }

    fn ids_of_words(&self, text: &str) -> Option<Vec<TokenId>> {
        text.split_whitespace().map(|word| self.scheme.tokenizer.vocab().id_of_spelling(word)).collect()
    }

    /// What may follow these ids. A new game starts after the end of one.
    pub fn after_ids(&self, ids: &[TokenId]) -> Result<Next, NextError> {
        let tokenizer = &self.scheme.tokenizer;
        let ids = &ids[self.scheme.game_ends(ids).last().copied().unwrap_or(0)..];
        let kind = |&id: &TokenId| tokenizer.vocab().kind(id);
        if let Some(id) = ids.iter().find(|id| kind(id).is_none()) {
            return Err(NextError::Illegal(format!("id {id} names no token")));
        }
        match (&self.scheme.speller, self.scheme.writing()) {
            (Some(speller), _) => return after_spelled(speller, ids),
            (None, Writing::Positions) => return Err(NextError::ReadsPositions),
            _ => {}
        }
        let text = decode(tokenizer, ids);
        // Decoding drops the space that the tokenizer puts first.
        let is_only_lead = text.is_empty() && ids.iter().any(|id| kind(id) != Some(TokenKind::Special));
        self.after_text(self.spelled_after.filter(|_| is_only_lead).unwrap_or(&text))
    }

    fn after_text(&self, text: &str) -> Result<Next, NextError> {
        let judged = Games::last_in(text).judge_by(false);
        let game = &judged.game;
        let played = judged.game.plies().len();
        let written = judged.written.clone().unwrap_or_else(|| game.transcript(self.notation));
        // The reader passes over what is no move yet, such as `N`, so the ends are taken from the text itself.
        let end_of = |plies: usize| {
            let mut words = (0..plies).filter_map(|ply| written.move_text(ply));
            words.try_fold(0, |end, word| Some(end + text[end..].find(word)? + word.len()))
        };
        let tail = |plies| end_of(plies).filter(|_| judged.written.is_some()).map_or("", |end| &text[end..]);
        // The last move may be whole and yet go on, as `e8` does to `e8=Q` and `O-O` to `O-O-O`.
        let could_go_on = played > 0 && judged.stop.is_none() && judged.written.is_some() && tail(played).is_empty();
        let starts = could_go_on.then(|| played - 1).into_iter().chain([played]);
        let found = starts.filter(|_| judged.stop.is_none() || judged.written.is_some()).find_map(|plies| {
            let tail = tail(plies).trim_end_matches(['\r', '\n']);
            self.within(game, plies, tail).or_else(|| self.within(game, plies, &self.respelled(game, plies, tail)))
        });
        found.ok_or_else(|| {
            let tail = visible_within(tail(played).trim().as_bytes(), 24);
            let reason = judged.stop.as_ref().map(|stop| stop.reason.clone());
            NextError::Illegal(
                reason.unwrap_or_else(|| {
                    format!("no legal move in {} starts with `{tail}`", self.scheme.writing().name())
                }),
            )
        })
    }

    /// `tail` with the space and the number that the notation would write.
    fn respelled(&self, game: &Game, plies: usize, tail: &str) -> String {
        let mut lead = String::new();
        self.notation.write_lead(game, plies, &mut lead);
        let is_unknown = tail.to_ascii_lowercase().contains("unk");
        let start = tail.rsplit([']', '>']).next().filter(|_| !is_unknown).unwrap_or(tail);
        match start.trim_start_matches(|c: char| c.is_whitespace() || c.is_ascii_digit() || ";.".contains(c)) {
            "" if start.contains('.') => lead,
            "" => lead.chars().take(usize::from(start.ends_with(' ') && plies > 0)).collect(),
            pending => lead + pending,
        }
    }

    /// What may follow the first `plies` of a game and then `tail`. `None` if no legal move starts so.
    pub fn within(&self, game: &Game, plies: usize, tail: &str) -> Option<Next> {
        if let Some(speller) = &self.scheme.speller {
            let is_known = |ids: &Vec<TokenId>| ids.iter().all(|&id| speller.is_in_move(id));
            let ids = self.ids_of_words(tail).or_else(|| self.scheme.tokenizer.encode(tail).ok()).filter(is_known)?;
            return self.within_ids(game, plies, &ids);
        }
        let root = Node { board: game.position_after(plies).0, plies, steps: OnceCell::new() };
        let said = if tail.is_empty() { Vec::new() } else { self.symbols(tail, plies)? };
        let mut open = Vec::new();
        let may_end = self.follow(game, &root, &said, &mut open);
        let mut ids = BTreeSet::new();
        for (rest, after) in &open {
            let fits = |symbols: &[Symbol]| match symbols.strip_prefix(*rest) {
                Some(more) => self.starts(game, after, more),
                None => rest.starts_with(symbols),
            };
            let candidates = self.tokens.get(&rest[0]).into_iter().flatten();
            ids.extend(candidates.filter(|(_, symbols)| fits(symbols)).map(|(id, _)| id));
        }
        (may_end || !open.is_empty()).then(|| Next { ids: ids.into_iter().collect(), may_end })
    }

    /// The same for the ids of a scheme that spells its moves.
    pub fn within_ids(&self, game: &Game, plies: usize, ids: &[TokenId]) -> Option<Next> {
        let speller = self.scheme.speller.as_ref()?;
        let ids = Vec::from_iter(ids.iter().copied().filter(|&id| speller.is_in_move(id)));
        spelled_next(speller, &game.position_after(plies).0, game.setup.is_chess960, &ids)
    }

    /// Collects the rest of each step that `said` ends in. Returns whether it also ends between two.
    fn follow<'n>(
        &self,
        game: &Game,
        node: &'n Node,
        said: &[Symbol],
        open: &mut Vec<(&'n [Symbol], &'n Node)>,
    ) -> bool {
        let mut is_between = said.is_empty();
        for (step, after) in self.steps(game, node) {
            match said.strip_prefix(&step[..]) {
                Some(more) => is_between |= self.follow(game, after, more, open),
                None => open.extend(step.strip_prefix(said).map(|rest| (rest, after))),
            }
        }
        is_between
    }

    /// Whether some legal line from `node` starts with `said`.
    fn starts(&self, game: &Game, node: &Node, said: &[Symbol]) -> bool {
        said.is_empty()
            || self.steps(game, node).iter().any(|(step, after)| match said.strip_prefix(&step[..]) {
                Some(more) => self.starts(game, after, more),
                None => step.starts_with(said),
            })
    }

    fn steps<'n>(&self, game: &Game, node: &'n Node) -> &'n [(Vec<Symbol>, Node)] {
        let notation = self.notation;
        let step = |(ply, board)| {
            let mut text = String::new();
            notation.write_lead(game, node.plies, &mut text);
            notation.write(ply, &mut text);
            let symbols = self.symbols(&text, node.plies).filter(|symbols| !symbols.is_empty())?;
            Some((symbols, Node { board, plies: node.plies + 1, steps: OnceCell::new() }))
        };
        node.steps.get_or_init(|| Ply::all(&node.board, game.setup.is_chess960).into_iter().filter_map(step).collect())
    }

    /// `None` if the tokenizer has no tokens for `text`, which follows this many plies.
    fn symbols(&self, text: &str, plies: usize) -> Option<Vec<Symbol>> {
        let tokenizer = &self.scheme.tokenizer;
        let Some(lead) = self.spelled_after else {
            let is_known = |&id: &TokenId| tokenizer.vocab().kind(id) != Some(TokenKind::Unknown);
            return tokenizer.encode(text).ok().filter(|ids| ids.iter().all(is_known));
        };
        let lead = if plies == 0 && !text.starts_with(' ') { lead } else { "" };
        Some(lead.bytes().chain(text.bytes()).map(Symbol::from).collect())
    }

    /// The squares that any of these tokens names in a move by `side`.
    pub fn squares(&self, next: &Next, side: Side) -> Vec<(Square, Naming)> {
        if let Some(speller) = &self.scheme.speller {
            let squares = next.ids.iter().flat_map(|&id| speller.squares_named(id, side));
            return squares.map(|square| (square, Naming::Whole)).collect();
        }
        let tokens = next.ids.iter().filter_map(|&id| self.scheme.tokenizer.vocab().token(id));
        tokens
            .flat_map(|token| squares_in(token.text().trim_ascii().split(|&byte| byte == b' ').next().unwrap_or(&[])))
            .collect()
    }
}

fn after_spelled(speller: &Speller, all_ids: &[TokenId]) -> Result<Next, NextError> {
    let said = Vec::from_iter(all_ids.iter().copied().filter(|&id| speller.role(id).is_said()));
    let setup = Setup::usual(false);
    let next = match speller.start_len(&said) {
        Ok(len) => {
            let ids = &said[len..];
            let line = speller.follow(&setup, ids);
            let rest = &ids[line.len_in_ids()..];
            // The last move may be whole and yet go on, as `a7 a8` does to `a7 a8 q` in some schemes.
            let from_last = line.before_last.as_ref().map(|(board, start)| (board, &ids[*start..]));
            let (board, ids) = from_last.unwrap_or((&line.board, rest));
            let ended = || speller.is_end(rest).then(|| Next { ids: Vec::new(), may_end: true });
            spelled_next(speller, board, false, ids).or_else(ended)
        }
        Err((len, mut ids)) => {
            ids.sort_unstable();
            (len == said.len()).then_some(Next { ids, may_end: false })
        }
    };
    next.ok_or_else(|| {
        let fault = speller.read(&mut Game::starting_at(setup), all_ids).fault;
        NextError::Illegal(fault.map_or_else(|| "no legal move starts so".to_owned(), |(_, reason)| reason))
    })
}

/// What may follow the ids of at most a few moves from a position. `None` if no legal line starts so.
fn spelled_next(speller: &Speller, board: &Board, is_chess960: bool, ids: &[TokenId]) -> Option<Next> {
    let mut next = Next { ids: Vec::new(), may_end: ids.is_empty() };
    speller.fitting_moves(board, is_chess960, ids, |_, after, fit| match fit {
        Fit::Needs(id) => next.ids.push(id),
        Fit::Whole(len) if ids.len() - len <= speller.spelling.of_move.len() => {
            let further = spelled_next(speller, &after, is_chess960, &ids[len..]).unwrap_or_default();
            next.ids.extend(further.ids);
            next.may_end |= further.may_end;
        }
        Fit::Whole(_) => {}
    });
    next.ids.sort_unstable();
    next.ids.dedup();
    (next.may_end || !next.ids.is_empty()).then_some(next)
}
