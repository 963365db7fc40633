//! Reads a `chess.json`, and says which entry or field is wrong with one.

use super::{Entry, Field, FieldTexts, OWN_NAME, Part, Spelling};
use crate::text::{ReadOptions, TextReader, list, visible_within};
use serde_json::{Map, Value};
use std::{collections::BTreeMap, fmt::Display, fs::File, path::Path, str::FromStr};

const VERSION: u64 = 1;
const KEYS: [&str; 7] = ["version", "start", "move", "end", "spell", "elo_step", "mirror_black"];
const MAX_FILE_LEN: usize = 1 << 20;
/// The most entries in a list, and the most bytes in an entry or a spelled value.
const MAX_LEN: usize = 64;

/// What is wrong with a scheme.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SpellingError(String);

type Result<T> = std::result::Result<T, String>;

impl Spelling {
    /// Reads a scheme's file. The error names the file.
    pub fn open(path: &Path) -> std::result::Result<Spelling, SpellingError> {
        parse(&Spelling::read_source(path)?).map_err(|cause| in_file(path, cause))
    }

    /// The text of that file, sound or not.
    pub fn read_source(path: &Path) -> std::result::Result<String, SpellingError> {
        let file = File::open(path).map_err(|error| in_file(path, error))?;
        TextReader::new(file, ReadOptions::default()).read_all(MAX_FILE_LEN).map_err(|error| in_file(path, error))
    }
}

fn in_file(path: &Path, cause: impl Display) -> SpellingError {
    SpellingError(format!("cannot use the scheme {}: {cause}", path.display()))
}

impl FromStr for Spelling {
    type Err = SpellingError;

    fn from_str(source: &str) -> std::result::Result<Self, SpellingError> {
        parse(source).map_err(SpellingError)
    }
}

fn quoted(text: &str) -> String {
    format!("`{}`", visible_within(text.as_bytes(), 40))
}

fn parse(source: &str) -> Result<Spelling> {
    let json: Value = serde_json::from_str(source).map_err(|error| format!("it is not valid JSON: {error}"))?;
    let object = json.as_object().ok_or("it must be a JSON object with `version` and `move`")?;
    match object.get("version").map(Value::as_u64) {
        Some(Some(VERSION)) => {}
        Some(Some(other)) => return Err(format!("its `version` is {other}, and only version {VERSION} can be read")),
        _ => return Err(format!("it needs `\"version\": {VERSION}`")),
    }
    if let Some(key) = object.keys().find(|key| !KEYS.contains(&key.as_str())) {
        return Err(format!("{} is not a key of a scheme; those are {}", quoted(key), list(KEYS.map(quoted), "and")));
    }
    let start = entries(object, "start", &Field::OF_GAME)?;
    let of_move = entries(object, "move", &Field::OF_MOVE)?;
    let end = entries(object, "end", &Field::OF_GAME)?;
    if !of_move.iter().any(|entry| Field::OF_MOVE.iter().any(|&field| entry.has(field))) {
        return Err("`move` must list the tokens of a move, such as [\"{from}\", \"{to}\", \"{promotion}\"]".into());
    }
    let elo_step = object.get("elo_step").map_or(Some(1), |step| u32::try_from(step.as_u64()?).ok());
    let elo_step = elo_step.filter(|&step| step > 0).ok_or("`elo_step` must be a whole number of at least 1")?;
    let mirror_black = object.get("mirror_black").map_or(Some(false), Value::as_bool);
    let mirror_black = mirror_black.ok_or("`mirror_black` must be true or false")?;

    let no_spell = Map::new();
    let spell = object.get("spell").map_or(Some(&no_spell), Value::as_object);
    let spell = spell.ok_or("`spell` must be an object with a table for each field")?;
    if let Some(name) = spell.keys().find(|&name| Field::all().all(|field| field.name() != name)) {
        return Err(format!("in `spell`, {} is not a field; those are {}", quoted(name), names(Field::all())));
    }
    let texts_of = |field: Field| {
        let is_used = Field::OF_MOVE.contains(&field) || start.iter().chain(&end).any(|entry| entry.has(field));
        let values = if is_used { field.values(elo_step) } else { Vec::new() };
        let replacements = spell.get(field.name()).map(|table| replacements(field, table)).transpose()?;
        Ok(FieldTexts::new(values, replacements.unwrap_or_default()))
    };
    let texts = Field::all().map(texts_of).collect::<Result<_>>()?;
    Ok(Spelling { source: source.to_owned(), name: OWN_NAME, start, of_move, end, texts, elo_step, mirror_black })
}

fn names(fields: impl Iterator<Item = Field>) -> String {
    list(fields.map(|field| field.name().to_owned()), "and")
}

fn entries(object: &Map<String, Value>, key: &str, fields: &[Field]) -> Result<Vec<Entry>> {
    let Some(value) = object.get(key) else { return Ok(Vec::new()) };
    let items = value.as_array().filter(|items| items.len() <= MAX_LEN);
    let items =
        items.ok_or_else(|| format!("`{key}` must be a list of up to {MAX_LEN} strings, one for each token"))?;
    let read = |(number, item): (usize, &Value)| {
        let text = item.as_str().ok_or_else(|| format!("entry {number} of `{key}` is not a string"))?;
        entry(text, fields).map_err(|cause| format!("in entry {number} of `{key}`, {}, {cause}", quoted(text)))
    };
    (1..).zip(items).map(read).collect()
}

fn entry(mut text: &str, fields: &[Field]) -> Result<Entry> {
    if text.len() > MAX_LEN {
        return Err(format!("there are more than {MAX_LEN} bytes"));
    }
    let mut parts = Vec::new();
    while !text.is_empty() {
        let (part, rest) = if text.starts_with("{{") || text.starts_with("}}") {
            (Part::Literal(text[..1].to_owned()), &text[2..])
        } else if let Some(rest) = text.strip_prefix('{') {
            let (name, rest) = rest.split_once('}').ok_or("a `{` is not closed; `{{` writes the character itself")?;
            let field = fields.iter().find(|field| field.name() == name).ok_or_else(|| {
                format!(
                    "the field {} cannot be used; those that can are {}",
                    quoted(name),
                    names(fields.iter().copied())
                )
            })?;
            (Part::Field(*field), rest)
        } else if text.starts_with('}') {
            return Err("a `}` closes no field; `}}` writes the character itself".into());
        } else {
            let (literal, rest) = text.split_at(text.find(['{', '}']).unwrap_or(text.len()));
            (Part::Literal(literal.to_owned()), rest)
        };
        parts.push(part);
        text = rest;
    }
    Ok(Entry(parts))
}

fn replacements(field: Field, table: &Value) -> Result<BTreeMap<String, String>> {
    let place = format!("`spell.{}`", field.name());
    let table = table.as_object().ok_or_else(|| format!("{place} must be an object from values to their texts"))?;
    let (is_value, expected): (&dyn Fn(&str) -> bool, _) = match field {
        Field::WhiteElo | Field::BlackElo => (&|value| value.parse::<u32>().is_ok(), "ratings".to_owned()),
        Field::Flags => (
            &|value| {
                value.chars().map(|flag| "xEoO+*".find(flag)).is_sorted()
                    && value.starts_with(|flag| "xEoO+*".contains(flag))
            },
            "made of x E o O + *, in that order".to_owned(),
        ),
        Field::From | Field::To => (&|value| value.parse::<cozy_chess::Square>().is_ok(), "a1 to h8".to_owned()),
        _ => (
            &|value| field.values(1).iter().any(|known| known == value),
            list(field.values(1).into_iter().filter(|value| !value.is_empty()), "and"),
        ),
    };
    let read = |(value, text): (&String, &Value)| match text.as_str().filter(|text| text.len() <= MAX_LEN) {
        _ if !value.is_empty() && !is_value(value) => {
            Err(format!("in {place}, {} is never a value; the values are {expected}", quoted(value)))
        }
        Some(text) => Ok((value.clone(), text.to_owned())),
        None => Err(format!("in {place}, {} must become a string of up to {MAX_LEN} bytes", quoted(value))),
    };
    table.iter().map(read).collect()
}
