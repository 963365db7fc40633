//! A game that has been read, and what playing it shows.

use super::{draft::Draft, error::BadGame, strict};
use crate::{
    chess::{
        Cause, Fault, Game, Notation, Transcript,
        game::Player,
        roles::UNKNOWN,
        written::{false_claim, usual_spelling},
    },
    text::printable,
    vocab::TokenId,
};
use std::{path::Path, sync::Arc};

/// A game that has been read, but not yet held to the rules. That takes most of the time, and any thread can do it.
#[derive(Clone, Debug)]
pub struct GameText {
    pub(super) draft: Draft,
    pub(super) number: usize,
    /// The line on which it ends.
    pub(super) line: usize,
    pub(super) path: Option<Arc<Path>>,
}

/// A move that was written in another way than its notation writes it, such as `a7b8Q` or `e1h1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Respelled {
    /// The plies before it.
    pub ply: usize,
    pub written: String,
    pub usual: String,
}

/// A game with all that is known of how it was written, and of what is wrong with it.
#[derive(Clone, Debug)]
pub struct Judgement {
    /// As much of it as could be played.
    pub game: Game,
    /// Why no more could be.
    pub stop: Option<Fault>,
    /// The first legal move that claims something false.
    pub false_flag: Option<Fault>,
    pub respelled: Vec<Respelled>,
    /// Its moves as they were written, unless it is PGN with tags, or the tokens of a scheme that is no notation.
    pub written: Option<Transcript>,
    /// The ids that it was decoded from.
    pub ids: Option<Vec<TokenId>>,
    /// Its place in its file, from 1.
    pub number: usize,
    /// That file, unless the games come from a stream.
    pub path: Option<Arc<Path>>,
}

impl GameText {
    /// Its moves, legal or not. If only the board can tell where they end, it is the number of its ids.
    pub fn plies(&self) -> usize {
        let unread_ids = self.draft.ids.as_ref().filter(|_| self.draft.speller.is_some());
        unread_ids.map_or(self.draft.lines.len(), Vec::len)
    }

    /// The lower of the players' ratings, and the higher, if both are known.
    pub fn ratings(&self) -> Option<[u32; 2]> {
        let rating = |tag| self.draft.tag(tag)?.trim().parse::<u32>().ok();
        let white = rating("WhiteElo")?;
        let black = rating("BlackElo")?;
        Some([white.min(black), white.max(black)])
    }

    /// Plays it. Captures and checks are left for the board to decide.
    pub fn play(self) -> Result<Game, Box<BadGame>> {
        self.judge_by(false).into_game()
    }

    /// Plays it, and holds its marks to the board too. What was decoded from ids must be nothing but a game.
    pub fn judge(self) -> Judgement {
        self.judge_by(true)
    }

    pub(crate) fn judge_by(self, is_strict: bool) -> Judgement {
        let GameText { draft, number, line, path } = self;
        let Draft {
            tags,
            mut written,
            lines,
            result,
            after_result,
            failure,
            ids,
            decoded,
            speller,
            is_tagged,
            movetext_line,
            ..
        } = draft;
        let (mut player, bad_setup) = Player::new(tags, result);
        let unreadable = |(ply, line, reason): (_, _, String)| Fault { ply, line, cause: Cause::Unreadable, reason };
        let mut stop = bad_setup.map(|reason| unreadable((0, movetext_line.unwrap_or(line), on_one_line(&reason))));
        if let Some((speller, own)) = speller.zip(ids.as_ref()).filter(|_| stop.is_none()) {
            let mut game = player.game;
            let read = speller.read(&mut game, own);
            let ply = game.plies().len();
            let stop = read.fault.map(|(cause, reason)| Fault { ply, line, cause, reason: on_one_line(&reason) });
            let is_notation = speller.spelling.name == Notation::Uci.name();
            let written = is_notation.then(|| speller.transcript(&read.tokens).0);
            return Judgement { stop, written, ids, path, ..Judgement::of_sound(game, number) };
        }
        let mut false_flag = None;
        let mut respelled = Vec::new();
        let is_strict_on_text = is_strict && !is_tagged;
        let decoded = decoded.filter(|_| is_strict_on_text);
        let starts_in_uci = is_strict_on_text && written.move_text(0).is_some_and(strict::is_uci);
        let is_uci = starts_in_uci || decoded.as_ref().is_some_and(|decoded| decoded.is_uci);
        let mut end = 0;
        for (ply, (span, &line)) in written.moves.iter().zip(&lines).enumerate() {
            let word = &written.text[span.clone()];
            let gap = &written.text[std::mem::replace(&mut end, span.end)..span.start];
            let check = |game: &Game| {
                decoded.as_ref().map_or(Ok(()), |_| strict::check_gap(game, gap, false))?;
                if is_uci { strict::check_whole(game, word) } else { Ok(()) }
            };
            let played = match player.play_checked(word, check) {
                Ok(Some(played)) if is_strict => played,
                Ok(_) => continue,
                Err((cause, reason)) => {
                    stop = Some(Fault { ply, line, cause, reason: on_one_line(&reason) });
                    continue;
                }
            };
            let usual = usual_spelling(word, played);
            if let Some((cause, why)) = decoded.as_ref().and_then(|_| strict::misspelling(played, usual.as_deref())) {
                stop = Some(Fault { ply, line, cause, reason: format!("{} {why}", player.game.quote(ply, word)) });
                player.take_back(word);
                continue;
            }
            respelled.extend(usual.map(|usual| Respelled { ply, written: word.to_owned(), usual }));
            if let Some(what) = false_claim(word, played).filter(|_| false_flag.is_none()) {
                let reason = format!("{} is marked as {what}, and is not", player.game.quote(ply, word));
                false_flag = Some(Fault { ply, line, cause: Cause::FalseFlag, reason });
            }
        }
        if let Some(decoded) = decoded.as_ref().filter(|_| stop.is_none())
            && let Err((cause, reason)) = strict::check_gap(&player.game, &decoded.tail, true)
        {
            stop = Some(Fault { ply: lines.len(), line, cause, reason });
            // It is shown as one more move, which is not played.
            let tail = decoded.tail.trim_end();
            let number = player.game.move_number(lines.len()).to_string();
            let word = tail.trim_start().trim_start_matches(&number).trim_start();
            written.text.replace_range(end.., tail);
            written.moves.push(written.text.len() - word.len()..written.text.len());
            player.game.unplayed.push(word.to_owned());
        }
        if let Some(moves) = after_result.filter(|_| is_strict_on_text && stop.is_none()) {
            let reason = format!("`{moves}` comes after the result");
            stop = Some(Fault { ply: lines.len(), line, cause: Cause::Malformed, reason });
        }
        if let Some((stop, stray_id)) = stop.as_mut().zip(decoded.and_then(|decoded| decoded.stray_id))
            && stop.reason.contains(UNKNOWN)
        {
            stop.reason += &format!(" ({stray_id})");
        }
        let stop = failure.map(unreadable).into_iter().chain(stop).min_by_key(|fault| fault.ply);
        Judgement {
            game: player.game,
            stop,
            false_flag,
            respelled,
            written: (!is_tagged).then_some(written),
            ids,
            number,
            path,
        }
    }
}

fn on_one_line(reason: &str) -> String {
    printable(reason).replace(['\t', '\n'], " ")
}

impl Judgement {
    /// A game that is known to be sound.
    pub fn of_sound(game: Game, number: usize) -> Judgement {
        Judgement {
            game,
            stop: None,
            false_flag: None,
            respelled: Vec::new(),
            written: None,
            ids: None,
            number,
            path: None,
        }
    }

    /// Its first fault.
    pub fn fault(&self) -> Option<&Fault> {
        self.stop.iter().chain(&self.false_flag).min_by_key(|fault| fault.ply)
    }

    /// The game, if all of it could be played.
    pub fn into_game(self) -> Result<Game, Box<BadGame>> {
        let Judgement { game, stop, number, path, .. } = self;
        let Some(Fault { line, reason, .. }) = stop else { return Ok(game) };
        Err(Box::new(BadGame { number, line, path: path.map(|path| path.to_path_buf()), reason, game }))
    }

    /// Whether a tag has this text, in either case, or its moves have, as written or in SAN.
    pub fn mentions(&self, text: &str) -> bool {
        let lowercase = text.to_lowercase();
        self.game.tags.iter().any(|(_, value)| value.to_lowercase().contains(&lowercase))
            || self.written.as_ref().is_some_and(|written| written.text.contains(text))
            || self.game.transcript(Notation::San).text.contains(text)
    }
}
