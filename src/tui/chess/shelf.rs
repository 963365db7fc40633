//! The games that the screen can show.

use crate::failure::{describe_notice, describe_passed_over};
use anyhow::{Result, ensure};
use mergewalk::{
    chess::{Game, Games, ReadError, famous_games},
    corpus::Notice,
    text::{counted, grouped},
};
use std::{path::Path, sync::Arc};

/// A file is read only this far, because its games are all held in memory.
const MAX_GAMES: usize = 20_000;
const MAX_PLIES: usize = 4_000_000;

pub struct Entry {
    pub game: Game,
    /// Why it could not be read to its end.
    pub fault: Option<String>,
}

impl Entry {
    /// Its players, else its event, else its first moves.
    pub fn title(&self) -> String {
        let known = |tag| self.game.tag(tag).map(str::trim).filter(|value| !matches!(*value, "" | "?"));
        let surname = |name: &'_ str| name.split(',').next().unwrap_or(name).to_owned();
        match (known("White").map(surname), known("Black").map(surname)) {
            (None, None) => known("Event").map_or_else(|| self.opening(), str::to_owned),
            (white, black) => [white, black].map(|name| name.unwrap_or("?".into())).join(" – "),
        }
    }

    fn opening(&self) -> String {
        let transcript = self.game.transcript(mergewalk::chess::Notation::San);
        let moves: Vec<_> = (0..8).filter_map(|ply| transcript.move_text(ply)).collect();
        if moves.is_empty() { "No moves".into() } else { moves.join(" ") }
    }

    pub fn year(&self) -> Option<&str> {
        let date = self.game.tag("Date").or_else(|| self.game.tag("UTCDate"))?;
        date.get(..4).filter(|year| year.bytes().all(|byte| byte.is_ascii_digit()))
    }

    /// Its plies, played or not.
    pub fn len(&self) -> usize {
        self.game.plies().len() + self.game.unplayed().len()
    }
}

#[derive(Default)]
pub struct Shelf {
    pub name: String,
    pub entries: Vec<Arc<Entry>>,
    pub is_famous: bool,
    is_cut_short: bool,
    remarks: Vec<String>,
}

impl Shelf {
    pub fn famous() -> Shelf {
        let entries = famous_games().into_iter().map(|game| Arc::new(Entry { game, fault: None })).collect();
        Shelf { name: "famous".into(), entries, is_famous: true, ..Shelf::default() }
    }

    pub fn open(path: &Path) -> Result<Shelf> {
        Shelf::read(&path.file_name().unwrap_or_default().to_string_lossy(), Games::open(path))
    }

    pub fn read(name: &str, mut games: Games<'_>) -> Result<Shelf> {
        let (mut shelf, mut plies) = (Shelf { name: name.to_owned(), ..Shelf::default() }, 0);
        for game in games.by_ref() {
            shelf.is_cut_short = shelf.entries.len() == MAX_GAMES || plies > MAX_PLIES;
            let entry = match game {
                _ if shelf.is_cut_short => break,
                Ok(game) => Entry { game, fault: None },
                Err(ReadError::Game(bad)) => Entry { game: bad.game, fault: Some(bad.reason) },
                Err(error) => return Err(error.into()),
            };
            plies += entry.len();
            shelf.entries.push(Arc::new(entry));
        }
        ensure!(!shelf.entries.is_empty(), "it has no games");
        let notices = games.take_notices();
        let passed_over = notices
            .iter()
            .filter_map(|notice| if let Notice::PassedOver(place) = notice { Some(place.clone()) } else { None });
        let passed_over = describe_passed_over(&passed_over.collect::<Vec<_>>());
        shelf.remarks = notices.iter().filter_map(describe_notice).chain(passed_over).collect();
        Ok(shelf)
    }

    /// The games in some typed or pasted text, which must start with one.
    pub fn of_text(text: &str) -> Result<Shelf> {
        let shelf = Shelf::read("typed", Games::new(text.as_bytes()))?;
        match &*shelf.entries[0] {
            Entry { game, fault: Some(fault) } if !game.has_moves() => anyhow::bail!("{fault}"),
            _ => Ok(shelf),
        }
    }

    /// What the user should know about how it was read.
    pub fn remark(&self) -> Option<String> {
        let bad = self.entries.iter().filter(|entry| entry.fault.is_some()).count();
        let about_games = if self.is_cut_short {
            Some(format!(
                "These are the first {} games; `mergewalk chess stats` reads them all.",
                grouped(self.entries.len())
            ))
        } else {
            (bad > 0 && self.entries.len() > 1)
                .then(|| format!("{} could not be read to the end: see ✗ in the list.", counted(bad, "game")))
        };
        about_games
            .into_iter()
            .chain(self.remarks.iter().map(|remark| format!("Note: {remark}.")))
            .reduce(|all, next| all + " " + &next)
    }
}
