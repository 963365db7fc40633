//! The games that the screen can show: a page of a file at a time.

use crate::failure::describe_skipped_files;
use anyhow::{Result, ensure};
use mergewalk::{
    Tokenizer,
    account::Account,
    chess::{GameIndex, Games, IdReading, Judgement, Notation, Scheme, Writing, famous_games},
    corpus::Notice,
    text::{counted, grouped},
};
use std::{ops::Deref, path::Path, sync::Arc};

/// What is held in memory at once.
const MAX_GAMES: usize = if cfg!(test) { 50 } else { 20_000 };
const MAX_PLIES: usize = 4_000_000;

/// Reads a file from its start.
pub type Source = Arc<dyn Fn() -> Games<'static> + Send + Sync>;

pub struct Entry(Judgement);

impl Deref for Entry {
    type Target = Judgement;

    fn deref(&self) -> &Judgement {
        &self.0
    }
}

impl Entry {
    /// What its ids say under another scheme, if it has ids.
    pub fn read_again(&self, scheme: &Scheme) -> Option<Entry> {
        Some(Entry(Games::first_in_ids(scheme, self.ids.as_ref()?, self.number).judge()))
    }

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
        let transcript = self.game.transcript(Notation::San);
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

/// Which game to go to.
#[derive(Clone)]
pub enum Wanted {
    Place(usize),
    /// The first after this place that has the text, or else the first of all.
    Mention(usize, String),
    /// The same with a fault.
    Fault(usize),
}

impl Wanted {
    fn is(&self, place: usize, game: impl FnOnce() -> Arc<Entry>) -> bool {
        match self {
            Wanted::Place(wanted) => place == *wanted,
            Wanted::Mention(_, text) => game().mentions(text),
            Wanted::Fault(_) => game().fault().is_some(),
        }
    }

    fn start(&self) -> usize {
        match *self {
            Wanted::Place(place) => place,
            Wanted::Mention(after, _) | Wanted::Fault(after) => after + 1,
        }
    }
}

#[derive(Clone, Default)]
pub struct GamePage {
    pub name: String,
    pub entries: Vec<Arc<Entry>>,
    /// The games of the file before those.
    pub first: usize,
    pub has_more: bool,
    pub is_famous: bool,
    /// Whether its games are to be tokenized as they are written, unless that is left to each.
    pub verbatim: Option<bool>,
    /// How its ids were read.
    pub decoder: Option<IdReading>,
    source: Option<Source>,
    index: Arc<GameIndex>,
    remarks: Vec<String>,
}

impl GamePage {
    pub fn famous() -> GamePage {
        let entries =
            (1..).zip(famous_games()).map(|(number, game)| Arc::new(Entry(Judgement::of_sound(game, number))));
        GamePage { name: "famous".into(), entries: entries.collect(), is_famous: true, ..GamePage::default() }
    }

    pub fn open(path: &Path, decoder: IdReading) -> Result<GamePage> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let path = path.to_owned();
        GamePage::of_source(&name, Arc::new(move || Games::open(&path)), Some(decoder), true)
    }

    /// The first page. If it `can_reopen` the source, it can be read past that page.
    pub fn of_source(name: &str, source: Source, decoder: Option<IdReading>, can_reopen: bool) -> Result<GamePage> {
        let page = GamePage::read(name, decoded(source(), decoder.as_ref()))?;
        Ok(GamePage { source: can_reopen.then_some(source), decoder, ..page })
    }

    pub fn is_decoded_by(&self, tokenizer: &Tokenizer) -> bool {
        let has_ids = self.entries.iter().any(|entry| entry.ids.is_some());
        has_ids
            && self.decoder.as_ref().is_some_and(|decoder| std::ptr::eq(decoder.tokenizer.vocab(), tokenizer.vocab()))
    }

    /// The same games, with their ids read by another writing.
    pub fn read_again(mut self, writing: Option<Writing>) -> Result<GamePage> {
        let Some(decoder) = &mut self.decoder else { return Ok(self) };
        let scheme = Scheme::new(decoder.tokenizer.clone(), writing.clone())?;
        decoder.writing = writing;
        for entry in &mut self.entries {
            if let Some(read) = entry.read_again(&scheme) {
                *entry = Arc::new(read);
            }
        }
        Ok(self)
    }

    /// Whether a game is tokenized as written, and not in each tokenizer's notation. A model's output is, by default.
    pub fn is_verbatim(&self, entry: &Entry) -> bool {
        self.verbatim.unwrap_or(entry.ids.is_some() || entry.false_flag.is_some() || !entry.respelled.is_empty())
    }

    /// The first page.
    pub fn read(name: &str, games: Games<'_>) -> Result<GamePage> {
        GamePage::read_from(name, games, &Arc::default(), 0)
    }

    /// The page that starts after `first` games.
    fn read_from(name: &str, mut games: Games<'_>, index: &Arc<GameIndex>, first: usize) -> Result<GamePage> {
        let page = GamePage { name: name.to_owned(), first, index: Arc::clone(index), ..GamePage::default() };
        let mut page = page;
        let mut plies = 0;
        for text in index.read_from(&mut games, first) {
            page.has_more = page.entries.len() == MAX_GAMES || plies > MAX_PLIES;
            if page.has_more {
                break;
            }
            let entry = Entry(text?.judge());
            plies += entry.len();
            page.entries.push(Arc::new(entry));
        }
        ensure!(!page.entries.is_empty(), "it has no games");
        let remarks = games.take_notices().into_iter();
        let account = Account::from_iter(
            remarks.filter_map(|notice| if let Notice::Remark(remark) = notice { Some(remark) } else { None }),
        );
        page.remarks = account.notes().map(str::to_owned).chain(describe_skipped_files(&account)).collect();
        Ok(page)
    }

    /// The games in some typed or pasted text, which must start with one.
    pub fn of_text(text: &str, decoder: IdReading) -> Result<GamePage> {
        // A lone FEN is a game that starts there.
        let is_fen = text.trim().lines().count() == 1
            && text.split_whitespace().next().is_some_and(|board| board.split('/').count() == 8);
        let text = if is_fen { &format!("[FEN \"{}\"]", text.trim()) } else { text };
        let page = GamePage::read("typed", Games::new(text.as_bytes()).decoded_by(decoder.clone()))?;
        let first = &page.entries[0];
        match first.fault() {
            Some(fault) if !first.game.has_moves() && first.ids.is_none() => anyhow::bail!("{}", fault.reason),
            _ => Ok(GamePage { verbatim: Some(true), decoder: Some(decoder), ..page }),
        }
    }

    /// The page with the wanted game, and the game's place in it.
    pub fn find(self, wanted: &Wanted) -> Result<(GamePage, usize)> {
        let start = wanted.start();
        let end = self.first + self.entries.len();
        let on_page = |from: usize| {
            (from.max(self.first)..end).find(|&place| wanted.is(place, || self.entries[place - self.first].clone()))
        };
        let in_file = |places: std::ops::Range<usize>| {
            let mut games = decoded(self.source.as_ref().filter(|_| !places.is_empty())?(), self.decoder.as_ref());
            let texts = self.index.read_from(&mut games, places.start).map_while(Result::ok);
            let mut texts = places.zip(texts);
            texts.find_map(|(place, text)| wanted.is(place, || Arc::new(Entry(text.judge()))).then_some(place))
        };
        let ahead = || in_file(start.max(end)..if self.has_more { usize::MAX } else { 0 });
        let place = on_page(start).or_else(ahead).or_else(|| in_file(0..self.first)).or_else(|| on_page(0));
        let scope = if self.has_more && self.source.is_none() { " of those that were read" } else { "" };
        let place = place.ok_or_else(|| match wanted {
            Wanted::Place(place) => anyhow::anyhow!("there is no game {}{scope}", grouped(place.saturating_add(1))),
            Wanted::Mention(_, text) => anyhow::anyhow!("no game{scope} has `{text}` in its tags or moves"),
            Wanted::Fault(_) => anyhow::anyhow!("no game{scope} has a fault"),
        })?;
        let Some(source) = self.source.clone().filter(|_| !(self.first..end).contains(&place)) else {
            let index = place - self.first;
            return Ok((self, index));
        };
        // Even the longest games leave room on the page for this many before it.
        let first = place.saturating_sub((MAX_PLIES / mergewalk::chess::MAX_PLIES).min(MAX_GAMES / 2));
        let page = GamePage::read_from(&self.name, decoded(source(), self.decoder.as_ref()), &self.index, first)?;
        Ok((GamePage { entries: page.entries, first, has_more: page.has_more, ..self }, place - first))
    }

    /// What the user should know about how it was read.
    pub fn remark(&self) -> Option<String> {
        let bad = self.entries.iter().filter(|entry| entry.fault().is_some()).count();
        let about_games = if self.has_more && self.source.is_none() {
            Some(format!(
                "These are the first {} games. To see all of them, name a file instead of piping it.",
                grouped(self.entries.len())
            ))
        } else {
            (bad > 0 && self.entries.len() > 1)
                .then(|| format!("Faults in {}: see ✗ in the list, where n goes to the next.", counted(bad, "game")))
        };
        about_games
            .into_iter()
            .chain(self.remarks.iter().map(|remark| format!("Note: {remark}.")))
            .reduce(|all, next| all + " " + &next)
    }
}

/// The screen shows ratings wherever a scheme writes them, so every column is read.
fn decoded(games: Games<'static>, decoder: Option<&IdReading>) -> Games<'static> {
    decoder.into_iter().cloned().fold(games.with_ratings(), Games::decoded_by)
}
