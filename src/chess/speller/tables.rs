//! The tokens of a vocabulary that fit each entry of a scheme. With them, no text is built for a move.

use crate::{
    chess::spelling::{Entry, Field, MoveValues, Reading, Spelling, part_name},
    vocab::TokenId,
};
use rustc_hash::FxHashMap;

/// For each field of a move, a bit for each value that it may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Possible([u64; Field::OF_MOVE.len()]);

impl Possible {
    pub const ANY: Possible = Possible([u64::MAX; Field::OF_MOVE.len()]);

    /// What both allow, unless that leaves a field without a value.
    pub fn and(self, other: Possible) -> Option<Possible> {
        let both = std::array::from_fn(|field| self.0[field] & other.0[field]);
        (!both.contains(&0)).then_some(Possible(both))
    }

    fn or(self, other: Possible) -> Possible {
        Possible(std::array::from_fn(|field| self.0[field] | other.0[field]))
    }

    pub fn bits(self, field: Field) -> u64 {
        self.0[field as usize]
    }

    /// The value of a field, if only one is left.
    pub fn only(self, field: Field) -> Option<usize> {
        let bits = self.bits(field);
        bits.is_power_of_two().then_some(bits.trailing_zeros() as usize)
    }
}

/// One entry of `move`, in both directions.
#[derive(Debug)]
pub struct MoveTable {
    pub part: &'static str,
    /// 0xFF for each field that the entry has.
    mask: MoveValues,
    /// By the values of those fields. `None` is an entry that comes out empty.
    ids: FxHashMap<u64, Option<TokenId>>,
    /// What each token says, and what the entry's absence says.
    says: FxHashMap<Option<TokenId>, Possible>,
}

/// The token of an entry is not in the vocabulary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lacking;

fn key(values: MoveValues, mask: MoveValues) -> u64 {
    values.into_iter().zip(mask).fold(0, |key, (value, mask)| key << 8 | u64::from(value & mask))
}

impl MoveTable {
    /// `first_alike` is [`Spelling::first_alike`] for each field.
    pub fn new(spelling: &Spelling, entry: &Entry, first_alike: &[Vec<u8>], tokens: &[(String, TokenId)]) -> Self {
        let mut table = MoveTable {
            part: part_name(|field| entry.has(field)).unwrap_or("separator"),
            mask: Field::OF_MOVE.map(|field| if entry.has(field) { u8::MAX } else { 0 }),
            ids: FxHashMap::default(),
            says: FxHashMap::default(),
        };
        for (text, id) in tokens.iter().map(|(text, id)| (text.as_str(), Some(*id))).chain([("", None)]) {
            for reading in spelling.readings(entry, text) {
                let values = std::array::from_fn(|field| reading[field].unwrap_or(0) as u8);
                let possible = Possible(std::array::from_fn(|field| {
                    let alike = first_alike[field].iter().enumerate().filter(|&(_, &first)| first == values[field]);
                    reading[field].map_or(u64::MAX, |_| alike.fold(0, |bits, (value, _)| bits | 1 << value))
                }));
                table.ids.insert(key(values, table.mask), id);
                table.says.entry(id).and_modify(|known| *known = known.or(possible)).or_insert(possible);
            }
        }
        table
    }

    /// The token for a move, or none if the entry comes out empty. Each value must be the first with its text.
    pub fn id(&self, values: MoveValues) -> Result<Option<TokenId>, Lacking> {
        self.ids.get(&key(values, self.mask)).copied().ok_or(Lacking)
    }

    /// What a token says of a move, or what no token does. `None` if the entry cannot come out so.
    pub fn says(&self, id: Option<TokenId>) -> Option<Possible> {
        self.says.get(&id).copied()
    }
}

/// One entry of `start` or `end`.
#[derive(Debug)]
pub struct GameTable {
    pub part: &'static str,
    /// Whether a game can do without it: it can come out empty, or it says nothing about the game.
    pub is_optional: bool,
    pub readings: FxHashMap<TokenId, Reading>,
}

impl GameTable {
    /// `plain_part` is the name of an entry without fields.
    pub fn new(spelling: &Spelling, entry: &Entry, plain_part: &'static str, tokens: &[(String, TokenId)]) -> Self {
        let part = part_name(|field| entry.has(field));
        let readings = tokens.iter().filter_map(|(text, id)| Some((*id, spelling.readings(entry, text).pop()?)));
        GameTable {
            part: part.unwrap_or(plain_part),
            is_optional: part.is_none() || !spelling.readings(entry, "").is_empty(),
            readings: readings.collect(),
        }
    }

    pub fn has(&self, id: TokenId) -> bool {
        self.readings.contains_key(&id)
    }
}
