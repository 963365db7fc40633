//! What went wrong with a move on its way to the model, in words.

use super::{GameToken, Inspection};
use crate::text::{Sentence, quote};
use std::collections::BTreeMap;

/// A kind of [`Finding`], from the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum FindingKind {
    /// A bishop has the token of Black.
    Misread,
    /// Some text became the unknown token.
    Unknown,
    /// Something that the move says reaches no token.
    Lost,
    /// A token has parts of two moves, or of a move and a number.
    Straddles,
    /// Only punctuation reaches no token.
    DroppedPunctuation,
}

impl FindingKind {
    /// The gravest thing that is wrong with a token, if anything is.
    pub fn of(token: &GameToken) -> Option<FindingKind> {
        let kinds = [
            (token.is_misread, FindingKind::Misread),
            (token.is_unknown, FindingKind::Unknown),
            (token.straddles, FindingKind::Straddles),
        ];
        kinds.into_iter().find_map(|(applies, kind)| applies.then_some(kind))
    }
}

/// One thing that a tokenizer does to a move.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub kind: FindingKind,
    /// What happened.
    pub sentence: Sentence,
    /// What it has in common with its like in other moves.
    topic: &'static str,
}

impl Finding {
    fn new(kind: FindingKind, topic: &'static str, sentence: String) -> Finding {
        Finding { kind, topic, sentence: Sentence(sentence) }
    }
}

impl Inspection {
    /// What is misread, lost or cut badly in one ply, from the gravest.
    pub fn findings(&self, ply: usize) -> Vec<Finding> {
        let text = self.transcript().text().as_bytes();
        let mut found: Vec<_> =
            self.tokens()[self.tokens_of(ply)].iter().filter_map(|token| of_token(token, text)).collect();

        let (mut punctuation, mut other) = (Vec::new(), Vec::new());
        for span in self.dropped_of(ply) {
            let (character, quoted) = (text[span.start], quote(&text[span.clone()]));
            match meaning(character) {
                Some(what) => found.push(Finding::new(
                    FindingKind::Lost,
                    what,
                    format!("The {what} is lost: {quoted} has no token."),
                )),
                None if b"().;=".contains(&character) => punctuation.push(quoted),
                None => other.push(quoted),
            }
        }
        for (kind, characters) in [(FindingKind::Lost, other), (FindingKind::DroppedPunctuation, punctuation)] {
            let sentence =
                format!("{} {} dropped.", characters.join(" "), if characters.len() == 1 { "is" } else { "are" });
            found.extend((!characters.is_empty()).then(|| Finding::new(kind, "", sentence)));
        }
        found.sort_by_key(|finding| finding.kind);
        found.dedup_by_key(|finding| (finding.kind, finding.topic));
        found
    }

    /// The first of each sort of finding in the game, from the gravest, with the plies that have it.
    pub fn summary(&self) -> Vec<(Finding, Vec<usize>)> {
        let mut sorts = BTreeMap::new();
        for ply in 0..self.transcript().moves().len() {
            for finding in self.findings(ply) {
                sorts.entry((finding.kind, finding.topic)).or_insert((finding, Vec::new())).1.push(ply);
            }
        }
        sorts.into_values().collect()
    }
}

fn of_token(token: &GameToken, text: &[u8]) -> Option<Finding> {
    let (kind, id) = (FindingKind::of(token)?, token.id);
    let quoted = quote(&text[token.span.clone()]);
    let sentence = match kind {
        FindingKind::Misread => format!("The bishop is read as Black: both are {quoted}, id {id}."),
        FindingKind::Unknown => format!("{quoted} is unknown: the model sees only id {id}."),
        _ if token.plies.len() > 1 => format!("The token {quoted} straddles two moves."),
        _ => format!("The token {quoted} straddles a number and a move."),
    };
    Some(Finding::new(kind, "", sentence))
}

/// What a character says, if it says the same in every notation.
fn meaning(character: u8) -> Option<&'static str> {
    Some(match character {
        b'*' | b'#' => "mate mark",
        b'+' => "check mark",
        b'x' => "capture mark",
        b'E' => "en passant mark",
        b'o' | b'O' => "castling mark",
        b'q' | b'r' | b'n' => "promotion",
        _ => return None,
    })
}
