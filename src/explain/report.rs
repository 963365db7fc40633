//! The answers of this module as they are written out. Their keys are promised to stay.

use super::{Audit, Boundary, FindingKind, Reason, Suspect};
use crate::{
    Tokenizer,
    text::Sentence,
    vocab::{Rank, Token, TokenId},
};
use serde::{Serialize, Serializer};

impl Serialize for Boundary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Merge {
            rank: Rank,
            left: Option<TokenId>,
            right: Option<TokenId>,
        }
        #[derive(Serialize)]
        struct Keys<'a> {
            at: usize,
            cause: &'a str,
            left: Option<TokenId>,
            right: Option<TokenId>,
            step: Option<usize>,
            rule: Option<&'a str>,
            lost: Option<Merge>,
            won: Option<Merge>,
            sentence: &'a Sentence,
        }
        let winner = self.contest.as_ref().and_then(|(_, step)| step.joined.as_ref().zip(step.rank));
        let keys = Keys {
            at: self.at,
            cause: self.cause.name(),
            left: self.sides[0].id,
            right: self.sides[1].id,
            step: self.step,
            rule: self.rule.as_deref(),
            lost: self.contest.as_ref().map(|(lost, _)| Merge {
                rank: lost.rank,
                left: lost.left.id,
                right: lost.right.id,
            }),
            won: winner.map(|([left, right], rank)| Merge { rank, left: left.id, right: right.id }),
            sentence: &self.sentence,
        };
        keys.serialize(serializer)
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Serialize for Suspect {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.name())
    }
}

impl Audit {
    /// The audit of `tokenizer`, to be written out.
    pub fn report<'a>(&'a self, tokenizer: &'a Tokenizer) -> impl Serialize + 'a {
        #[derive(Serialize)]
        struct Fault<'a> {
            kind: &'a str,
            severity: &'a str,
            count: usize,
            examples: Vec<String>,
            ids: &'a [TokenId],
            bytes: &'a [u8],
        }
        #[derive(Serialize)]
        struct Keys<'a> {
            tokenizer: &'a str,
            size: usize,
            findings: Vec<Fault<'a>>,
            partial_characters: usize,
            whole_piece_only: &'a [TokenId],
        }
        let findings = self.faults().map(|fault| Fault {
            kind: fault.kind.name(),
            severity: fault.severity.name(),
            count: fault.count,
            examples: fault.examples(tokenizer.vocab()),
            ids: &fault.ids,
            bytes: &fault.bytes,
        });
        let whole = self.findings.iter().find(|finding| finding.kind == FindingKind::WholePieceOnly);
        Keys {
            tokenizer: &tokenizer.about().name,
            size: tokenizer.vocab().len(),
            findings: findings.collect(),
            partial_characters: self.count(FindingKind::PartialCharacter),
            whole_piece_only: whole.map_or(&[], |finding| &finding.ids),
        }
    }
}

/// What a tokenizer is, in a few figures.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Overview {
    /// Its name.
    pub tokenizer: String,
    /// The format of its file.
    pub format: &'static str,
    /// The kind of its model.
    pub model: &'static str,
    /// The number of its tokens.
    pub size: usize,
    /// The number of its merges.
    pub merges: usize,
    /// The most tokens that its model is said to take.
    pub max_length: Option<usize>,
    /// The ids of its special tokens.
    pub special_ids: Vec<TokenId>,
}

impl Overview {
    /// Sums `tokenizer` up.
    pub fn of(tokenizer: &Tokenizer) -> Overview {
        let about = tokenizer.about();
        let vocab = tokenizer.vocab();
        Overview {
            tokenizer: about.name.clone(),
            format: about.format.name(),
            model: tokenizer.model().kind().name(),
            size: vocab.len(),
            merges: vocab.merge_count(),
            max_length: about.max_length,
            special_ids: vocab.special_tokens().into_iter().map(Token::id).collect(),
        }
    }
}
