//! Writes a game in PGN's export format.

use super::{Game, Notation, Side};
use crate::text::visible;

const MAX_LINE_LEN: usize = 79;

/// The tags that every game has, in their order, with the value of one that is not known.
const ROSTER: [(&str, &str); 7] = [
    ("Event", "?"),
    ("Site", "?"),
    ("Date", "????.??.??"),
    ("Round", "?"),
    ("White", "?"),
    ("Black", "?"),
    ("Result", "*"),
];

#[doc(hidden)]
impl Game {
    /// Its tags and main line as PGN, ending in a newline. Control characters in tags are spelled out.
    pub fn to_pgn(&self) -> String {
        let mut pgn = String::new();
        for (name, unknown) in ROSTER {
            write_tag(&mut pgn, name, if name == "Result" { self.result() } else { self.tag(name).unwrap_or(unknown) });
        }
        if self.setup.is_chess960 && self.tag("Variant").is_none() {
            write_tag(&mut pgn, "Variant", "Chess960");
        }
        if self.tag("FEN").is_some() && self.tag("SetUp").is_none() {
            write_tag(&mut pgn, "SetUp", "1");
        }
        let is_in_roster = |name: &str| ROSTER.iter().any(|(known, _)| known.eq_ignore_ascii_case(name));
        for (name, value) in self.tags.iter().filter(|(name, _)| !is_in_roster(name)) {
            write_tag(&mut pgn, name, value);
        }

        let mut line_len = MAX_LINE_LEN;
        for word in (0..self.plies().len()).map(|index| self.numbered_move(index)).chain([self.result().to_owned()]) {
            let fits = line_len + 1 + word.len() <= MAX_LINE_LEN;
            line_len = if fits { line_len + 1 + word.len() } else { word.len() };
            pgn.push(if fits { ' ' } else { '\n' });
            pgn.push_str(&word);
        }
        pgn + "\n"
    }

    fn numbered_move(&self, index: usize) -> String {
        let number = self.move_number(index);
        let mut word = if index == 0 || number.side == Side::White { format!("{number} ") } else { String::new() };
        Notation::San.write(self.plies()[index], &mut word);
        word
    }
}

fn write_tag(pgn: &mut String, name: &str, value: &str) {
    pgn.extend(["[", name, " \""]);
    for c in value.chars() {
        match c {
            '"' | '\\' => pgn.extend(['\\', c]),
            // Spelling out a tab would spoil a FEN that has one between its fields.
            _ if c.is_whitespace() => pgn.push(' '),
            _ if c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}') => {
                pgn.push_str(&visible(c.encode_utf8(&mut [0; 4]).as_bytes()));
            }
            _ => pgn.push(c),
        }
    }
    pgn.push_str("\"]\n");
}
