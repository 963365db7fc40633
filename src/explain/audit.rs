//! What is wrong with a vocabulary, as far as its own file can show.

use super::{Finding, FindingKind, Lineage};
use crate::{
    Tokenizer,
    model::Model,
    text::{visible, visible_within},
    vocab::{Token, TokenId, TokenKind, Vocab, VocabError},
};

const MAX_EXAMPLES: usize = 8;
const MAX_GAPS_IN_A_LINE: usize = 12;

/// A run of neighbouring bytes or ids that have no token.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// Its first and last, such as `0xF5–0xFF`, or its only one.
    pub label: String,
    /// How many it has.
    pub count: usize,
    /// What its bytes are in a text. It is empty for ids.
    pub meaning: String,
}

/// How a byte occurs in UTF-8, or `None` if it is a character by itself.
fn use_of(byte: u8) -> Option<&'static str> {
    match byte {
        0..=0x7F => None,
        0xC0 | 0xC1 | 0xF5.. => Some("never in UTF-8"),
        _ => Some("part of a character"),
    }
}

impl Finding {
    /// All the cases, if they are things that the vocabulary lacks and so cannot be listed as tokens.
    pub fn gaps(&self) -> Vec<Gap> {
        let gap = |first: String, last: String, count, meaning| Gap {
            label: if count > 1 { format!("{first}–{last}") } else { first },
            count,
            meaning,
        };
        let of_bytes = |run: &[u8]| {
            let meaning = use_of(run[0]).map_or_else(|| visible(run), str::to_owned);
            gap(format!("0x{:02X}", run[0]), format!("0x{:02X}", run[run.len() - 1]), run.len(), meaning)
        };
        let of_ids =
            |run: &[TokenId]| gap(run[0].to_string(), run[run.len() - 1].to_string(), run.len(), String::new());
        match self.kind {
            FindingKind::MissingByte => {
                self.bytes.chunk_by(|&a, &b| b.abs_diff(a) == 1 && use_of(a) == use_of(b)).map(of_bytes).collect()
            }
            FindingKind::IdHole | FindingKind::SpecialOutOfRange => {
                self.ids.chunk_by(|a, b| b.abs_diff(*a) == 1).map(of_ids).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The first few cases, as visible text.
    pub fn examples(&self, vocab: &Vocab) -> Vec<String> {
        let token = |&id: &TokenId| match vocab.token(id).filter(|token| !token.label().is_empty()) {
            Some(token) => format!("{id}:{}", visible_within(token.label(), 24)),
            None => id.to_string(),
        };
        self.bytes
            .iter()
            .map(|byte| format!("0x{byte:02X}"))
            .chain(self.ids.iter().map(token))
            .take(MAX_EXAMPLES)
            .collect()
    }

    /// The first gaps or examples, with an ellipsis if there are more.
    pub fn in_a_line(&self, vocab: &Vocab) -> String {
        let (shown, all) = match self.gaps() {
            gaps if gaps.is_empty() => (self.examples(vocab), self.ids.len()),
            gaps => (gaps.iter().take(MAX_GAPS_IN_A_LINE).map(|gap| gap.label.clone()).collect(), gaps.len()),
        };
        shown.join(" ") + if shown.len() < all { " …" } else { "" }
    }
}

/// The findings about one vocabulary. It says nothing of "glitch" tokens, which takes model weights.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Audit {
    /// One for each kind that occurs.
    pub findings: Vec<Finding>,
}

impl Audit {
    /// The findings that are faults, unlike parts of characters and tokens that are only taken whole.
    pub fn faults(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.kind.is_fault())
    }

    /// How many kinds of fault there are, in words.
    pub fn verdict(&self) -> String {
        match self.faults().count() {
            0 => "no findings".to_owned(),
            count => crate::text::counted(count, "finding"),
        }
    }

    /// Audits a model, given its [`Lineage`]. Any text can be a piece of it.
    pub fn of(model: &Model, lineage: &Lineage) -> Audit {
        Audit::with_pieces(model, lineage, |_| true)
    }

    /// Audits a tokenizer's model, knowing which texts its split leaves in one piece.
    pub fn of_tokenizer(tokenizer: &Tokenizer, lineage: &Lineage) -> Audit {
        Audit::with_pieces(tokenizer.model(), lineage, |token| {
            let text = token.text();
            let Ok(text) = str::from_utf8(&text) else { return false };
            // What stands beside a text can decide where its piece ends.
            let settings = [("", ""), ("a", ""), ("\n", ""), ("", "a"), ("", " a"), ("a", " a")];
            settings.into_iter().any(|(before, after)| {
                tokenizer.encode(&[before, text, after].concat()[..]).is_ok_and(|ids| ids.contains(&token.id()))
            })
        })
    }

    fn with_pieces(model: &Model, lineage: &Lineage, can_be_a_piece: impl Fn(Token<'_>) -> bool) -> Audit {
        let vocab = model.vocab();
        let mut audit = Audit::default();
        for fault in vocab.faults() {
            match *fault {
                VocabError::MissingByte(byte) => audit.add(FindingKind::MissingByte, &[]).bytes.push(byte),
                VocabError::EmptyToken(id) => _ = audit.add(FindingKind::EmptyToken, &[id]),
                VocabError::DuplicateToken { first, second, .. } => {
                    _ = audit.add(FindingKind::DuplicateToken, &[first, second])
                }
                VocabError::DuplicateId(id) => _ = audit.add(FindingKind::DuplicateToken, &[id]),
                VocabError::SpecialOutOfRange(id) => _ = audit.add(FindingKind::SpecialOutOfRange, &[id]),
                VocabError::IdTooLarge(_) | VocabError::MergeWithoutToken { .. } => {}
            }
        }
        vocab.holes().for_each(|id| _ = audit.add(FindingKind::IdHole, &[id]));
        let unmerged = lineage.unreachable().iter().filter_map(|&id| vocab.token(id));
        let (whole, unreachable): (Vec<_>, Vec<_>) = unmerged
            .filter(|token| !token.bytes().is_empty())
            .partition(|&token| model.whole_piece_id(token.label()) == Some(token.id()) && can_be_a_piece(token));
        for (kind, tokens) in [(FindingKind::Unreachable, unreachable), (FindingKind::WholePieceOnly, whole)] {
            for token in tokens {
                audit.add(kind, &[token.id()]);
            }
        }
        let partial = vocab.tokens().filter(|token| token.kind() != TokenKind::Special && token.is_partial_character());
        partial.for_each(|token| _ = audit.add(FindingKind::PartialCharacter, &[token.id()]));
        audit.findings.iter_mut().for_each(|finding| finding.ids.sort_unstable());
        audit
    }

    /// The number of cases of one kind.
    pub fn count(&self, kind: FindingKind) -> usize {
        self.findings.iter().find(|finding| finding.kind == kind).map_or(0, |finding| finding.count)
    }

    fn add(&mut self, kind: FindingKind, ids: &[TokenId]) -> &mut Finding {
        let index = self.findings.iter().position(|finding| finding.kind == kind).unwrap_or_else(|| {
            self.findings.push(Finding { count: 0, ..Finding::new(kind, kind.meaning().to_owned()) });
            self.findings.len() - 1
        });
        let finding = &mut self.findings[index];
        finding.count += 1;
        finding.ids.extend(ids);
        finding
    }
}
