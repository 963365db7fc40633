//! The schemes that are tried on a vocabulary that comes without one.

use super::{
    Notation,
    fit::is_text,
    game::result_named,
    sample_game,
    speller::Speller,
    spelling::{MoveValues, Spelling},
};
use crate::{Options, Tokenizer, vocab::TokenKind};
use std::sync::Arc;

struct Known {
    name: &'static str,
    /// The lines of its file, after the version.
    lines: &'static [&'static str],
    /// Some token must have this text. Without it, the vocabulary is better read as a notation.
    evidence: &'static str,
}

const WHOLE: &str = r#""move": ["{from}{to}{promotion}"]"#;
const SQUARES: &str = r#""move": ["{from}", "{to}", "{promotion}"]"#;
const CAPITALS: &str = r#""spell": {"promotion": {"q": "Q", "r": "R", "b": "B", "n": "N"}}"#;
const MIRRORED: &str = r#""mirror_black": true"#;

/// Of two that fit equally well, the earlier is taken.
const KNOWN: [Known; 10] = [
    Known { name: "uci", lines: &[WHOLE], evidence: "" },
    Known { name: "uci", lines: &[SQUARES], evidence: "" },
    Known { name: "uci-capitals", lines: &[WHOLE, CAPITALS], evidence: "Q" },
    Known { name: "uci-capitals", lines: &[SQUARES, CAPITALS], evidence: "Q" },
    Known { name: "uci-mirrored", lines: &[WHOLE, MIRRORED], evidence: "" },
    Known { name: "uci-mirrored", lines: &[WHOLE, r#""spell": {"promotion": {"n": ""}}"#, MIRRORED], evidence: "8q" },
    Known {
        name: "piece-squares",
        lines: &[r#""move": ["{side}{piece}", "{from}", "{to}", "{promotion}"]"#],
        evidence: "WP",
    },
    Known {
        name: "suffixed",
        lines: &[r#""move": ["{side}{piece}", "{from}_f", "{to}_t", "{promotion}"]"#],
        evidence: "WP",
    },
    Known { name: "suffixed", lines: &[r#""move": ["{from}_f", "{to}_t", "{promotion}"]"#], evidence: "_f" },
    Known {
        name: "extended-equals",
        lines: &[
            r#""move": ["{side}{piece}{from}{to}{promotion}{flags}"]"#,
            r#""spell": {
  "promotion": {"q": "=Q", "r": "=R", "b": "=B", "n": "=N"},
  "flags": {"+": "(+)", "+*": "(+*)", "x": "(x)", "x+": "(x+)", "x+*": "(x+*)",
   "xE": "(xE)", "xE+": "(xE+)", "xE+*": "(xE+*)", "o": "(o)", "o+": "(o+)",
   "o+*": "(o+*)", "O": "(O)", "O+": "(O+)", "O+*": "(O+*)"}}"#,
        ],
        evidence: "=Q",
    },
];

/// The text of a scheme's file with these keys, each on a line.
pub(super) fn source_of(lines: &[impl AsRef<str>]) -> String {
    let lines = String::from_iter(lines.iter().map(|line| format!(",\n {}", line.as_ref())));
    format!("{{\"version\": 1{lines}}}\n")
}

/// The known scheme that accounts for a vocabulary, if one does.
pub(super) fn find(tokenizer: &Tokenizer) -> Option<Speller> {
    let vocab = tokenizer.vocab();
    // Results, ratings and markers stand beside the moves in many vocabularies, and tell nothing about those.
    let is_about_moves = |text: &str| {
        !text.starts_with(['<', '[']) && result_named(text).is_none() && !text.bytes().all(|byte| byte.is_ascii_digit())
    };
    let tokens = vocab.tokens().filter(|token| {
        (is_text(token.kind()) || token.kind() == TokenKind::Added) && is_about_moves(&token.spelling())
    });
    let tokens = Vec::from_iter(tokens);
    let sample = sample_game();
    let seems_mirrored = lacks_blacks_openings(&Vec::from_iter(tokens.iter().map(|token| token.spelling())));
    let is_known = |&id: &_| vocab.kind(id) != Some(TokenKind::Unknown);
    let fits = |speller: Speller| {
        let explained = tokens.iter().filter(|token| speller.is_in_move(token.id())).count();
        let fits = match speller.spelling.of_move.len() {
            // A list of whole moves may hold only those of its training games, and a few stray words.
            1 => explained > 0 && explained * 10 >= tokens.len() * 9,
            _ => {
                explained == tokens.len()
                    && speller.encode(&sample, Options::default()).is_ok_and(|ids| ids.iter().all(is_known))
            }
        };
        let spells_every_promotion = promotions().all(|values| spells(&speller, values));
        fits.then_some(((spells_every_promotion, explained, speller.spelling.mirror_black == seems_mirrored), speller))
    };
    let candidates = KNOWN.iter().filter(|known| tokens.iter().any(|token| token.spelling().contains(known.evidence)));
    let spellers = candidates.filter_map(|known| {
        let spelling = Spelling::named(source_of(known.lines).parse().ok()?, known.name);
        Some(Speller::new(Arc::new(spelling), tokenizer))
    });
    let (_, best) = spellers.filter_map(fits).rev().max_by_key(|&(rank, _)| rank)?;
    // A tokenizer that can cut UCI itself, and has tokens for parts or runs of moves, must be left to do so.
    let has_other_tokens =
        tokens.iter().any(|token| !best.is_in_move(token.id()) && token.text().iter().any(u8::is_ascii_digit));
    let cuts_uci =
        || tokenizer.encode(sample.transcript(Notation::Uci).text()).is_ok_and(|ids| ids.iter().all(is_known));
    (!(best.spelling.name == Notation::Uci.name() && has_other_tokens && cuts_uci())).then_some(best)
}

/// Whether a list of whole moves has White's usual first moves, and lacks many of Black's.
pub(super) fn lacks_blacks_openings(tokens: &[impl AsRef<str>]) -> bool {
    let count =
        |moves: &str| moves.split(' ').filter(|word| tokens.iter().any(|token| token.as_ref().contains(word))).count();
    count("e2e4 d2d4 c2c4 g1f3 b1c3 e2e3 d2d3 c2c3 g2g3 b2b3") >= 9
        && count("e7e5 d7d5 c7c5 g8f6 b8c6 e7e6 d7d6 c7c6 g7g6 b7b6") <= 5
}

/// Every promotion without flags, which is where schemes with the same tokens differ. Squares count from a1.
fn promotions() -> impl Iterator<Item = MoveValues> {
    let files = (0..8_u8).flat_map(|from| (from.saturating_sub(1)..=(from + 1).min(7)).map(move |to| (from, to)));
    let moves = files.flat_map(|(from, to)| [(0, 48 + from, 56 + to), (1, 8 + from, to)]);
    moves.flat_map(|(side, from, to)| (1..=4).map(move |promotion| [side, 0, from, to, promotion, 0]))
}

fn spells(speller: &Speller, [side, piece, from, to, promotion, flags]: MoveValues) -> bool {
    let flip = if speller.spelling.mirror_black && side == 1 { 56 } else { 0 };
    speller.ids_of([side, piece, from ^ flip, to ^ flip, promotion, flags]).all(|id| id.is_ok())
}
