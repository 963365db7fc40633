//! A `chess.json`: the tokens that a move becomes, and those that open and end a game.

mod field;
mod parse;

pub(super) use field::{Field, MoveValues, PROMOTIONS, part_name, values_of};
pub use parse::SpellingError;

use super::Game;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The name of the file beside a vocabulary that holds its scheme.
pub const SCHEME_FILE: &str = "chess.json";

/// What reports call a scheme that a user wrote.
const OWN_NAME: &str = "scheme";

/// How a scheme spells games, whatever the vocabulary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spelling {
    source: String,
    pub(super) name: &'static str,
    pub(super) start: Vec<Entry>,
    pub(super) of_move: Vec<Entry>,
    pub(super) end: Vec<Entry>,
    /// By field.
    texts: Vec<FieldTexts>,
    elo_step: u32,
    pub(super) mirror_black: bool,
}

/// The pattern of one token, such as `{from}_f`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Entry(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Literal(String),
    Field(Field),
}

/// How the values of one field are written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct FieldTexts {
    values: Vec<String>,
    replacements: BTreeMap<String, String>,
    /// For each text, the first value that is written so. Values with one text cannot be told apart.
    first_values: FxHashMap<String, usize>,
    longest_len: usize,
}

/// The value that a token gives to each field, as the first of those with the same text.
pub(super) type Reading = [Option<usize>; Field::COUNT];

impl FieldTexts {
    fn new(values: Vec<String>, replacements: BTreeMap<String, String>) -> Self {
        let mut texts = FieldTexts { values, replacements, ..FieldTexts::default() };
        let written = texts.values.iter().enumerate().rev().map(|(index, value)| (texts.of(value).to_owned(), index));
        texts.first_values = written.collect();
        texts.longest_len = texts.first_values.keys().map(String::len).max().unwrap_or(0);
        texts
    }

    fn of<'a>(&'a self, value: &'a str) -> &'a str {
        self.replacements.get(value).map_or(value, String::as_str)
    }
}

impl Entry {
    pub fn has(&self, field: Field) -> bool {
        self.0.contains(&Part::Field(field))
    }
}

impl Spelling {
    /// The JSON that it was read from.
    pub fn source(&self) -> &str {
        &self.source
    }

    pub(super) fn named(self, name: &'static str) -> Spelling {
        Spelling { name, ..self }
    }

    /// Whether it is one of those that are tried on a vocabulary without a file.
    pub(super) fn is_known(&self) -> bool {
        self.name != OWN_NAME
    }

    /// Whether it writes the players' ratings.
    pub fn uses_ratings(&self) -> bool {
        self.start.iter().chain(&self.end).any(|entry| entry.has(Field::WhiteElo) || entry.has(Field::BlackElo))
    }

    /// What stands between the tokens of one move when they are shown as a text.
    pub(super) fn joint(&self) -> &'static str {
        let mut parts = self.of_move.iter().flat_map(|entry| &entry.0);
        if parts.all(|part| matches!(part, Part::Field(_))) { "" } else { " " }
    }

    pub(super) fn value(&self, field: Field, index: usize) -> &str {
        &self.texts[field as usize].values[index]
    }

    /// For each value of a field, the first that is written in the same way.
    pub(super) fn first_alike(&self, field: Field) -> impl Iterator<Item = usize> {
        let texts = &self.texts[field as usize];
        texts.values.iter().map(|value| texts.first_values[texts.of(value)])
    }

    pub(super) fn write_move(&self, entry: &Entry, values: MoveValues) -> String {
        self.write(entry, |field| self.value(field, values[field as usize].into()).to_owned())
    }

    pub(super) fn write_game(&self, entry: &Entry, game: &Game) -> String {
        self.write(entry, |field| match field {
            Field::Result => game.result().to_owned(),
            _ => game.rating(field.tag()).map_or_else(String::new, |elo| (elo - elo % self.elo_step).to_string()),
        })
    }

    fn write(&self, entry: &Entry, value_of: impl Fn(Field) -> String) -> String {
        let mut token = String::new();
        for part in &entry.0 {
            match part {
                Part::Literal(text) => token.push_str(text),
                Part::Field(field) => token.push_str(self.texts[*field as usize].of(&value_of(*field))),
            }
        }
        token
    }

    /// Every way in which an entry can come out as `token`.
    pub(super) fn readings(&self, entry: &Entry, token: &str) -> Vec<Reading> {
        let mut readings = Vec::new();
        self.read(&entry.0, token, [None; Field::COUNT], &mut readings);
        readings
    }

    fn read(&self, parts: &[Part], text: &str, reading: Reading, readings: &mut Vec<Reading>) {
        match parts.split_first() {
            None => readings.extend(text.is_empty().then_some(reading)),
            Some((Part::Literal(literal), parts)) => {
                if let Some(rest) = text.strip_prefix(literal) {
                    self.read(parts, rest, reading, readings);
                }
            }
            Some((&Part::Field(field), parts)) => {
                let texts = &self.texts[field as usize];
                for (written, rest) in
                    (0..=texts.longest_len.min(text.len())).filter_map(|len| text.split_at_checked(len))
                {
                    let Some(&value) = texts.first_values.get(written) else { continue };
                    let mut reading = reading;
                    if *reading[field as usize].get_or_insert(value) == value {
                        self.read(parts, rest, reading, readings);
                    }
                }
            }
        }
    }
}
