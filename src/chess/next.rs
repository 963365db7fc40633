//! The tokens that can continue a game towards a legal move.

use super::{
    Game, Games, Naming, Notation, Ply, Scheme, Square, famous_games,
    inspect::squares_in,
    read::{after_last_boundary, decode, last_game},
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
        let tokenizer = &scheme.tokenizer;
        let vocab = scheme.tokenizer.vocab();
        let sample = famous_games().swap_remove(0).cut_to(8).transcript(scheme.notation).text;
        let ids = tokenizer.encode(&sample).unwrap_or_default();
        let spelled = ids.iter().filter_map(|&id| vocab.token(id)).flat_map(|token| token.text().into_owned());
        let spelled = Vec::from_iter(spelled);
        let spelled_after = ["", " "].into_iter().find(|lead| spelled == [lead, &*sample].concat().as_bytes());

        let (mut tokens, characters) = (FxHashMap::<_, Vec<_>>::default(), scheme.notation.characters().as_bytes());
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
        Continuations { scheme, spelled_after, tokens }
    }

    /// What may follow a line of ids, or moves in any notation. The last move may be unfinished.
    pub fn after(&self, moves: &str) -> Result<Next, NextError> {
        if is_id_line(moves) { self.after_ids(&parse_ids(moves)?) } else { self.after_text(after_last_boundary(moves)) }
    }

    /// What may follow these ids. A special token other than padding starts a new game.
    pub fn after_ids(&self, ids: &[TokenId]) -> Result<Next, NextError> {
        let tokenizer = &self.scheme.tokenizer;
        let ids = last_game(tokenizer, ids);
        let kind = |&id: &TokenId| tokenizer.vocab().kind(id);
        if let Some(id) = ids.iter().find(|id| kind(id).is_none()) {
            return Err(NextError::Illegal(format!("id {id} names no token")));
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
        let written = judged.written.clone().unwrap_or_else(|| game.transcript(self.scheme.notation));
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
                    format!("no legal move in {} starts with `{tail}`", self.scheme.notation.name())
                }),
            )
        })
    }

    /// `tail` with the space and the number that the notation would write.
    fn respelled(&self, game: &Game, plies: usize, tail: &str) -> String {
        let mut lead = String::new();
        self.scheme.notation.write_lead(game, plies, &mut lead);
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
        let notation: Notation = self.scheme.notation;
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

    /// The squares that any of these tokens names.
    pub fn squares(&self, next: &Next) -> Vec<(Square, Naming)> {
        let tokens = next.ids.iter().filter_map(|&id| self.scheme.tokenizer.vocab().token(id));
        tokens
            .flat_map(|token| squares_in(token.text().trim_ascii().split(|&byte| byte == b' ').next().unwrap_or(&[])))
            .collect()
    }
}
