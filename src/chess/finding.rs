//! What went wrong with a move on its way to the model, in words.

use super::{GameToken, Inspection};
use crate::{
    explain::{Finding, FindingKind},
    text::quote,
};
use std::collections::BTreeMap;

/// What a finding has in common with those in other moves: its kind, and the mark that is lost, if one is.
type Group = (FindingKind, &'static str);

impl GameToken {
    /// The gravest thing that is wrong with it, if anything is.
    pub fn fault(&self) -> Option<FindingKind> {
        let kinds = [
            (self.is_misread, FindingKind::PieceMisread),
            (self.is_unknown, FindingKind::UnknownToken),
            (self.straddles, FindingKind::Straddles),
        ];
        kinds.into_iter().find_map(|(applies, kind)| applies.then_some(kind))
    }
}

impl Inspection {
    /// What is misread, lost or cut badly in one ply, from the gravest.
    pub fn findings(&self, ply: usize) -> Vec<Finding> {
        self.findings_by_group(ply).into_values().collect()
    }

    /// The first finding of each group in one ply.
    fn findings_by_group(&self, ply: usize) -> BTreeMap<Group, Finding> {
        let text = self.transcript().text().as_bytes();
        let mut found = BTreeMap::new();
        let mut add = |mark, finding: Finding| _ = found.entry((finding.kind, mark)).or_insert(finding);
        for finding in self.tokens()[self.tokens_of(ply)].iter().filter_map(|token| of_token(token, text)) {
            add("", finding);
        }

        let mut punctuation = Vec::new();
        let mut other = Vec::new();
        for span in self.dropped_of(ply) {
            let character = text[span.start];
            let quoted = quote(&text[span.clone()]);
            match meaning(character) {
                _ if self.is_spelled() => {
                    add("", Finding::new(FindingKind::UnknownToken, format!("{quoted} is not in the vocabulary.")));
                }
                Some(mark) => add(
                    mark,
                    Finding::new(FindingKind::MarkLost, format!("The {mark} is lost: {quoted} has no token.")),
                ),
                None if b"().;=".contains(&character) => punctuation.push(quoted),
                None => other.push(quoted),
            }
        }
        for (kind, characters) in [(FindingKind::MarkLost, other), (FindingKind::DroppedPunctuation, punctuation)] {
            if !characters.is_empty() {
                let verb = if characters.len() == 1 { "is" } else { "are" };
                add("", Finding::new(kind, format!("{} {verb} dropped.", characters.join(" "))));
            }
        }
        found
    }

    /// The first finding of each group in the game, from the gravest, with the plies that have it.
    pub fn summary(&self) -> Vec<(Finding, Vec<usize>)> {
        let mut groups = BTreeMap::new();
        for ply in 0..self.transcript().moves().len() {
            for (group, finding) in self.findings_by_group(ply) {
                groups.entry(group).or_insert((finding, Vec::new())).1.push(ply);
            }
        }
        groups.into_values().collect()
    }
}

fn of_token(token: &GameToken, text: &[u8]) -> Option<Finding> {
    let kind = token.fault()?;
    let id = token.id;
    let quoted = quote(&text[token.span.clone()]);
    let sentence = match kind {
        FindingKind::PieceMisread => format!("The bishop is read as Black: both are {quoted}, id {id}."),
        FindingKind::UnknownToken => format!("{quoted} is unknown: the model sees only id {id}."),
        _ if token.plies.len() > 1 => format!("The token {quoted} straddles two moves."),
        _ => format!("The token {quoted} straddles a number and a move."),
    };
    Some(Finding::new(kind, sentence))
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
