//! What is wrong with a vocabulary, as far as its own file can show.

use super::{Finding, FindingKind, Lineage};
use crate::{
    Tokenizer,
    text::{visible, visible_within},
    vocab::{Token, TokenId, TokenKind, Vocab, VocabError},
};
use serde::{Serialize, Serializer};

const MAX_EXAMPLES: usize = 8;
const MAX_GAPS_IN_A_LINE: usize = 12;

/// A run of neighbouring bytes or ids that have no token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// Its first and last, such as `0xF5–0xFF`, or its only one.
    pub label: String,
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

#[doc(hidden)]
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

    fn first_cases(&self, vocab: &Vocab) -> Vec<String> {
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
    pub fn in_a_line(&self) -> String {
        let (shown, all) = match self.gaps() {
            gaps if gaps.is_empty() => (self.examples.clone(), self.ids.len()),
            gaps => (gaps.iter().take(MAX_GAPS_IN_A_LINE).map(|gap| gap.label.clone()).collect(), gaps.len()),
        };
        shown.join(" ") + if shown.len() < all { " …" } else { "" }
    }
}

/// The findings about one vocabulary. It says nothing of "glitch" tokens, which takes model weights.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Audit {
    pub tokenizer: String,
    pub size: usize,
    /// One for each kind that occurs. JSON lists only the faults, and has the notes in the two keys below.
    #[serde(serialize_with = "only_faults")]
    pub findings: Vec<Finding>,
    pub partial_characters: usize,
    pub whole_piece_only: Vec<TokenId>,
}

fn only_faults<S: Serializer>(findings: &[Finding], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(findings.iter().filter(|finding| finding.kind.is_fault()))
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

    pub fn of(tokenizer: &Tokenizer, lineage: &Lineage) -> Audit {
        let model = tokenizer.model();
        let vocab = model.vocab();
        let mut audit = Audit { tokenizer: tokenizer.about().name.clone(), size: vocab.len(), ..Audit::default() };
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
        let (whole, unreachable): (Vec<_>, Vec<_>) =
            unmerged.filter(|token| !token.bytes().is_empty()).partition(|&token| {
                model.whole_piece_id(token.label()) == Some(token.id()) && can_be_a_piece(tokenizer, token)
            });
        audit.whole_piece_only = whole.iter().map(|token| token.id()).collect();
        for (kind, tokens) in [(FindingKind::Unreachable, unreachable), (FindingKind::WholePieceOnly, whole)] {
            for token in tokens {
                audit.add(kind, &[token.id()]);
            }
        }
        let partial = vocab.tokens().filter(|token| token.kind() != TokenKind::Special && token.is_partial_character());
        partial.for_each(|token| _ = audit.add(FindingKind::PartialCharacter, &[token.id()]));
        for finding in &mut audit.findings {
            finding.ids.sort_unstable();
            finding.examples = finding.first_cases(vocab);
        }
        audit.partial_characters = audit.count(FindingKind::PartialCharacter);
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

/// Whether the split can leave a token's text in one piece.
fn can_be_a_piece(tokenizer: &Tokenizer, token: Token<'_>) -> bool {
    let text = token.text();
    let Ok(text) = str::from_utf8(&text) else { return false };
    // What stands beside a text can decide where its piece ends.
    let settings = [("", ""), ("a", ""), ("\n", ""), ("", "a"), ("", " a"), ("a", " a")];
    settings.into_iter().any(|(before, after)| {
        tokenizer.encode(&[before, text, after].concat()[..]).is_ok_and(|ids| ids.contains(&token.id()))
    })
}
