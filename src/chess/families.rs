//! Drafts a scheme from the families of tokens in a vocabulary, such as `SQ_a1` to `SQ_h8`.

use super::{
    known::{lacks_blacks_openings, source_of},
    roles::IdRole,
    spelling::Field,
};
use crate::Tokenizer;
use serde_json::json;
use std::collections::BTreeMap;

/// Fewer tokens than this that each name a square are a chance, not a family.
const LEAST_SQUARES: usize = 32;
const NONE: &[&str] = &["none", "no", "null", "-", "_"];

/// The tokens that share a prefix and a suffix.
#[derive(Default)]
struct Family {
    prefix: String,
    suffix: String,
    /// What stands between those in each token.
    members: Vec<String>,
}

#[derive(Default)]
struct Draft {
    /// The entries, each with the first field that it has, by which they are ordered.
    entries: Vec<(Field, String)>,
    spell: BTreeMap<&'static str, BTreeMap<String, String>>,
    elo_step: Option<u32>,
    mirror_black: bool,
}

/// The text of a `chess.json` that may fit. The order of a move's tokens is a guess.
pub(super) fn draft(tokenizer: &Tokenizer) -> String {
    let role = |id| IdRole::of(tokenizer, id);
    let spellings = |wanted: &[IdRole]| {
        let tokens = tokenizer.vocab().tokens().filter(|token| wanted.contains(&role(token.id())));
        Vec::from_iter(tokens.map(|token| token.spelling().into_owned()))
    };
    let tokens = spellings(&[IdRole::Text, IdRole::Separator]);
    let with_squares = |count| tokens.iter().map(String::as_str).filter(move |token| squares_in(token).len() == count);
    let mut draft = Draft::default();
    if with_squares(2).count() > with_squares(1).count() {
        draft.add_whole_moves(&Vec::from_iter(with_squares(2)));
    } else {
        draft.add_squares(with_squares(1));
    }
    let families = families(with_squares(0).map(around_name));
    draft.add_side_and_piece(&families);
    for field in [Field::Side, Field::Piece, Field::Promotion, Field::Flags, Field::Result] {
        draft.add_field(field, &families);
    }
    draft.add_ratings(&families);
    draft.entries.sort_by_key(|&(field, _)| field as usize);

    let entries = |fields: &[Field]| {
        Vec::from_iter(draft.entries.iter().filter(|(field, _)| fields.contains(field)).map(|(_, entry)| entry.clone()))
    };
    let boundaries = spellings(&[IdRole::Boundary]);
    let named = |tokens: &[String], names: &[&str]| {
        tokens.iter().find(|token| names.contains(&&*around_name(token)[1].to_lowercase())).map(|token| escaped(token))
    };
    let mut start = entries(&[Field::WhiteElo, Field::BlackElo]);
    let mut of_move = entries(&Field::OF_MOVE);
    let mut end = entries(&[Field::Result]);
    of_move.extend(named(&tokens, &["sp", "space"]));
    if !start.is_empty() || !end.is_empty() {
        start.splice(..0, named(&boundaries, &["bos", "sos", "start"]));
        end.extend(named(&boundaries, &["eos", "end"]));
    }
    let lists = [("start", start), ("move", of_move), ("end", end)].into_iter().filter(|(_, list)| !list.is_empty());
    let mut lines = Vec::from_iter(lists.map(|(key, list)| {
        format!("\"{key}\": [{}]", Vec::from_iter(list.iter().map(|entry| json!(entry).to_string())).join(", "))
    }));
    let tables = Vec::from_iter(draft.spell.iter().map(|(field, table)| format!("\n  \"{field}\": {}", json!(table))));
    lines.extend((!tables.is_empty()).then(|| format!("\"spell\": {{{}}}", tables.join(","))));
    lines.extend(draft.elo_step.map(|step| format!("\"elo_step\": {step}")));
    lines.extend(draft.mirror_black.then(|| "\"mirror_black\": true".to_owned()));
    source_of(&lines)
}

/// The byte at which each name of a square starts.
fn squares_in(token: &str) -> Vec<usize> {
    let pairs = token.as_bytes().windows(2).enumerate();
    pairs.filter(|(_, pair)| matches!(pair, [b'a'..=b'h', b'1'..=b'8'])).map(|(at, _)| at).collect()
}

/// Cuts `<elo:1500>` or `PR_Q` into a prefix, a name and a suffix.
fn around_name(token: &str) -> [&str; 3] {
    let end = token.trim_end_matches([']', '>', '|']).len();
    let named = token[..end].trim_end_matches('_');
    let start = named.rfind(['_', ':', '[', '<', '|']).map_or(0, |at| at + 1);
    [&token[..start], &token[start..end], &token[end..]]
}

/// In the order of their first tokens.
fn families<'t>(tokens: impl Iterator<Item = [&'t str; 3]>) -> Vec<Family> {
    let mut places = BTreeMap::new();
    let mut families = Vec::new();
    for [prefix, member, suffix] in tokens {
        let place = *places.entry((prefix, suffix)).or_insert(families.len());
        if place == families.len() {
            families.push(Family { prefix: escaped(prefix), suffix: escaped(suffix), members: Vec::new() });
        }
        families[place].members.push(member.to_owned());
    }
    families
}

fn escaped(literal: &str) -> String {
    literal.replace('{', "{{").replace('}', "}}")
}

fn most_common<T: Ord>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(item, _)| item)
}

/// The flags that a text such as `(x+)` or `MATE` stands for.
fn flags_in(text: &str) -> Option<String> {
    let names = [
        ("capture", "x"),
        ("check", "+"),
        ("mate", "+*"),
        ("checkmate", "+*"),
        ("ep", "xE"),
        ("o-o", "o"),
        ("o-o-o", "O"),
    ];
    let named = names.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, flags)| flags.to_owned());
    let flags = named.unwrap_or_else(|| text.replace(['(', ')'], "").replace('#', "+*"));
    Field::Flags.values(1).contains(&flags).then_some(flags)
}

/// Whether `text` is a usual way to write a value.
fn means(text: &str, field: Field, value: &str) -> bool {
    let lower = text.trim_start_matches('=').to_lowercase();
    let words: &[&str] = match (field, &*value.to_lowercase()) {
        (_, "") => return NONE.contains(&&*lower),
        (Field::Flags, _) => return flags_in(text).is_some_and(|flags| flags == value),
        (Field::Side, "w") => &["white"],
        (Field::Side, "b") => &["black"],
        (Field::Result, "1/2-1/2") => &["1/2", "draw"],
        (_, "p") => &["pawn"],
        (_, "n") => &["knight"],
        (_, "b") => &["bishop"],
        (_, "r") => &["rook"],
        (_, "q") => &["queen"],
        (_, "k") => &["king"],
        _ => &[],
    };
    lower.eq_ignore_ascii_case(value) || words.contains(&&*lower)
}

impl Family {
    fn entry(&self, fields: &str) -> String {
        [&self.prefix, fields, &self.suffix].concat()
    }

    fn member_for(&self, field: Field, value: &str) -> Option<&String> {
        let exact = self.members.iter().find(|member| *member == value);
        exact.or_else(|| self.members.iter().find(|member| means(member, field, value)))
    }
}

impl Draft {
    fn has(&self, field: Field) -> bool {
        self.entries.iter().any(|(_, entry)| entry.contains(&format!("{{{}}}", field.name())))
    }

    fn spell(&mut self, field: Field, value: &str, text: &str) {
        if value != text {
            self.spell.entry(field.name()).or_default().insert(value.to_owned(), text.to_owned());
        }
    }

    /// One family serves for both squares. Of two, the names tell which is which, or else their order.
    fn add_squares<'t>(&mut self, tokens: impl Iterator<Item = &'t str>) {
        let mut families = families(tokens.map(|token| {
            let at = squares_in(token)[0];
            [&token[..at], &token[at..at + 2], &token[at + 2..]]
        }));
        families.retain(|family| family.members.len() >= LEAST_SQUARES);
        let is_destination = |family: &Family| {
            let name = family.entry(" ").to_lowercase();
            name.split(|c: char| !c.is_alphabetic())
                .any(|word| ["t", "to", "d", "dst", "dest", "target"].contains(&word))
        };
        families.sort_by_key(is_destination);
        let plain = Family::default();
        self.entries.push((Field::From, families.first().unwrap_or(&plain).entry("{from}")));
        self.entries.push((Field::To, families.last().unwrap_or(&plain).entry("{to}")));
    }

    fn add_whole_moves(&mut self, tokens: &[&str]) {
        let cut = |token: &&str| {
            let at = squares_in(token);
            [&token[..at[0]], &token[at[0] + 2..at[1]], &token[at[1] + 1..at[1] + 2], &token[at[1] + 2..]]
                .map(str::to_owned)
        };
        self.mirror_black = lacks_blacks_openings(tokens);
        let tokens = Vec::from_iter(tokens.iter().map(cut));
        let with_fields = |prefix: &str| {
            let Some(rest) = prefix.strip_suffix(|c| "PNBRQK".contains(c)) else { return escaped(prefix) };
            rest.strip_suffix(['W', 'B'])
                .map_or_else(|| escaped(rest) + "{piece}", |rest| escaped(rest) + "{side}{piece}")
        };
        let prefix = most_common(tokens.iter().map(|[prefix, ..]| with_fields(prefix))).unwrap_or_default();
        let between = most_common(tokens.iter().map(|[_, between, ..]| between.as_str())).unwrap_or_default();
        let suffix = most_common(tokens.iter().map(|[.., rest]| rest.as_str())).unwrap_or_default();

        let mut promotion_ranks = Vec::new();
        let mut has_flags = false;
        for [_, _, rank, rest] in &tokens {
            let mut rest = rest.strip_suffix(suffix).unwrap_or(rest);
            let letter = rest.trim_start_matches(['=', '_']).chars().next().filter(|&c| "qrbnQRBN".contains(c));
            if let Some((letter, at)) = letter.and_then(|letter| Some((letter, rest.find(letter)?))) {
                self.spell(Field::Promotion, &letter.to_ascii_lowercase().to_string(), &rest[..=at]);
                promotion_ranks.push(rank.as_str());
                rest = &rest[at + 1..];
            }
            if let Some(flags) = flags_in(rest).filter(|flags| !flags.is_empty()) {
                self.spell(Field::Flags, &flags, rest);
                has_flags = true;
            }
        }
        self.mirror_black |= promotion_ranks.len() >= LEAST_SQUARES && !promotion_ranks.contains(&"1");
        let promotion = if promotion_ranks.is_empty() { "" } else { "{promotion}" };
        let flags = if has_flags { "{flags}" } else { "" };
        let entry = format!("{prefix}{{from}}{}{{to}}{promotion}{flags}{}", escaped(between), escaped(suffix));
        self.entries.push((Field::From, entry));
    }

    fn add_side_and_piece(&mut self, families: &[Family]) {
        for [white, black] in [["W", "B"], ["w", "b"]] {
            let has_both =
                |family: &&Family| [white, black].iter().all(|side| family.members.contains(&format!("{side}K")));
            if let Some(family) = families.iter().find(has_both).filter(|_| !self.has(Field::Piece)) {
                self.entries.push((Field::Side, family.entry("{side}{piece}")));
                self.spell(Field::Side, "W", white);
                self.spell(Field::Side, "B", black);
            }
        }
    }

    /// Takes the smallest family that has the field's usual values.
    fn add_field(&mut self, field: Field, families: &[Family]) {
        let values = field.values(1);
        let needed: &[&str] = match field {
            Field::Side => &["W", "B"],
            Field::Piece => &["N", "B", "R", "Q", "K"],
            Field::Promotion => &["q", "r", "b", "n"],
            Field::Flags => &["+"],
            _ => &["1-0", "0-1"],
        };
        let fitting =
            families.iter().filter(|family| needed.iter().all(|value| family.member_for(field, value).is_some()));
        let Some(family) = fitting.min_by_key(|family| family.members.len()).filter(|_| !self.has(field)) else {
            return;
        };
        self.entries.push((field, family.entry(&format!("{{{}}}", field.name()))));
        for value in &values {
            if let Some(member) = family.member_for(field, value) {
                self.spell(field, value, member);
            }
        }
    }

    fn add_ratings(&mut self, families: &[Family]) {
        let with_ratings = families.iter().filter_map(|family| {
            let ratings =
                family.members.iter().filter_map(|member| member.parse().ok()).filter(|&rating| rating >= 100);
            Some((family, Vec::<u32>::from_iter(ratings))).filter(|(_, ratings)| ratings.len() > 2)
        });
        let found = Vec::from_iter(with_ratings);
        let Some(((white, ratings), (black, _))) = found.first().zip(found.last()) else { return };
        self.elo_step =
            [500, 200, 100, 50, 25, 10].into_iter().find(|step| ratings.iter().all(|rating| rating % step == 0));
        self.entries.push((Field::WhiteElo, white.entry("{white_elo}")));
        self.entries.push((Field::BlackElo, black.entry("{black_elo}")));
    }
}
