//! The games in a record: moves in a field, or ids.

use super::{
    draft::Draft,
    error::ReadError,
    ids::{Decoder, games_in_row},
    parser::Parser,
};
use crate::{
    account::{Remark, Topic, Treatment},
    chess::game::result_named,
    corpus::{DocumentError, Fields, Record, UnusedFields, shard},
};

/// Where data sets keep their moves, in the order that they are tried, and then their ids.
pub(super) const USUAL_FIELDS: [&str; 10] =
    ["text", "moves", "pgn", "movetext", "transcript", "game", "san", "uci", "ids", "input_ids"];
/// The fields that stand for PGN's tags. They are matched in either case.
pub(super) const TAG_FIELDS: [(&str, &[&str]); 3] = [
    ("FEN", &["FEN", "initial_fen", "initialFen", "start_fen", "starting_fen"]),
    ("Variant", &["variant"]),
    ("Result", &["result"]),
];
/// The same for ratings, which a table gives only if all its columns are read.
const RATING_FIELDS: [(&str, &[&str]); 2] = [
    ("WhiteElo", &["WhiteElo", "white_elo", "white_rating"]),
    ("BlackElo", &["BlackElo", "black_elo", "black_rating"]),
];

fn moves_in(fields: &Fields<'_>, name: &str) -> Option<String> {
    let json = fields.get(name).filter(|_| !holds_ids(fields, name))?;
    let listed = || serde_json::from_str::<Vec<String>>(json).map(|moves| moves.join(" "));
    let moves = serde_json::from_str(json).or_else(|_| listed()).ok()?;
    fields.take(name);
    Some(moves)
}

/// A cell of a table has its list as text.
fn holds_ids(fields: &Fields<'_>, name: &str) -> bool {
    fields.get(name).is_some_and(|json| json.starts_with(['[', '"']) && crate::text::is_id_line(json.trim_matches('"')))
}

/// Gives a game the tags that its record has as fields.
fn add_tags(game: &mut Draft, fields: &Fields<'_>) {
    for (tag, names) in TAG_FIELDS.into_iter().chain(RATING_FIELDS) {
        let name = fields.names().find(|name| names.iter().any(|known| known.eq_ignore_ascii_case(name)));
        let Some((name, json)) = name.and_then(|name| Some((name, fields.get(name)?))) else { continue };
        let value = serde_json::from_str(json).unwrap_or_else(|_| json.to_owned());
        let value = match tag {
            // Beside a whole PGN, a FEN is often the last position, as in Chess.com's records.
            "FEN" if game.is_tagged && game.tag(tag).is_none_or(|own| own != value) => continue,
            "Result" if result_named(&value).is_none() => continue,
            "WhiteElo" | "BlackElo" => value.trim_end_matches(".0").to_owned(),
            _ => value,
        };
        fields.take(name);
        if game.tag(tag).is_none() && !value.is_empty() {
            game.tags.push((tag.to_owned(), value));
        }
    }
}

/// A record of moves gives exactly one game, so that output stays in step with input. Ids may be packed.
pub(super) fn games_in(
    record: Result<Record, DocumentError>,
    wanted: &[String],
    decoder: Option<&mut Decoder>,
    line: usize,
    unused: &mut UnusedFields,
) -> Result<Vec<Draft>, ReadError> {
    let failed = |error: &DocumentError| Ok(vec![Draft::failed(line, error.to_string())]);
    let fields = match record.as_ref().map(Record::fields) {
        Ok(Ok(fields)) => fields,
        Ok(Err(error)) => return failed(&error),
        Err(error) => return failed(error),
    };
    let moves = wanted.iter().find_map(|name| moves_in(&fields, name));
    let mut games = match (wanted.iter().find(|name| holds_ids(&fields, name)), decoder, moves) {
        (Some(name), Some(decoder), _) => match fields.ids(Some(name)) {
            Ok(list) => {
                let scheme = decoder.scheme()?;
                if fields.take(shard::PART_KEY) == Some(shard::BLOCK) {
                    decoder.games_in_block(&scheme, &list.ids, line)
                } else {
                    list.rows().flat_map(|ids| games_in_row(&scheme, ids, line)).collect()
                }
            }
            Err(error) => return failed(&error),
        },
        (Some(_), None, None) => return Err(ReadError::Ids),
        (.., Some(moves)) => match Parser::games_in(&moves, line) {
            games if games.len() > 1 => vec![Draft::failed(line, "the record holds more than one game".to_owned())],
            mut games => vec![games.pop().unwrap_or_default()],
        },
        // Asking again gives the message that other commands give.
        (None, _, None) => {
            let name = wanted.first().map_or("text", String::as_str);
            return failed(&fields.text(name).err().unwrap_or_else(|| fields.lack(name)));
        }
    };
    games.iter_mut().for_each(|game| add_tags(game, &fields));
    fields.take(shard::MAX_ID_KEY);
    unused.add(fields.unused().map(|(name, _)| name));
    Ok(games)
}

/// Another field that holds a position may be the one that the moves start from.
pub(super) fn with_bearing(remark: Remark) -> Remark {
    let names_a_start = |key: &String| key.to_lowercase().split('_').any(|word| ["fen", "variant"].contains(&word));
    match remark.key.clone().filter(|key| remark.treatment == Treatment::Unused && names_a_start(key)) {
        Some(key) => {
            let why = format!("the field `{key}` is not read, so a record's moves are played from the usual start");
            remark.because(why).notable().affecting(&[Topic::Content])
        }
        None => remark,
    }
}
