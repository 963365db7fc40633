//! The checks that cannot pass, because they depend on something that was not read or is not there.

use super::FindingKind;
use crate::{
    account::{Account, Remark, Topic, names_in_short},
    text::{Sentence, printable},
};
use serde::{Serialize, Serializer};

/// Each kind of finding that a report looks for, with what the answer depends on. The gravest comes first.
pub(crate) type Checks = [(FindingKind, &'static [Topic])];

/// Something that a check could not look at.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unchecked {
    /// The kinds of finding that it could hide.
    pub kinds: Vec<FindingKind>,
    /// What it is, and why.
    pub reason: Sentence,
}

impl Unchecked {
    /// `reason` must be visible text already.
    pub(crate) fn new(kinds: &[FindingKind], reason: impl Into<String>) -> Self {
        Unchecked { kinds: kinds.to_vec(), reason: Sentence(reason.into()) }
    }

    /// The checks that depend on something in `account`. Remarks with the same reason share a sentence.
    pub(crate) fn by_account(checks: &Checks, account: &Account) -> Vec<Unchecked> {
        let mut groups: Vec<(Vec<FindingKind>, Vec<&Remark>)> = Vec::new();
        for remark in account.iter() {
            let affected = checks.iter().filter(|(_, topics)| remark.affects_any(topics));
            let kinds = Vec::from_iter(affected.map(|(kind, _)| *kind));
            let is_alike = |(known, alike): &&mut (_, Vec<&Remark>)| {
                alike[0].reason == remark.reason && (remark.reason.is_some() || *known == kinds)
            };
            match groups.iter_mut().find(is_alike) {
                _ if kinds.is_empty() => {}
                Some((known, alike)) => {
                    alike.push(remark);
                    let affected = checks.iter().map(|(kind, _)| *kind);
                    *known = affected.filter(|kind| known.contains(kind) || kinds.contains(kind)).collect();
                }
                None => groups.push((kinds, vec![remark])),
            }
        }
        let unchecked = |(kinds, alike): (Vec<_>, Vec<&Remark>)| {
            let reason = match &alike[0].reason {
                Some(reason) => format!("The answer is in doubt because {}.", printable(reason)),
                None => {
                    let verb = if alike.len() == 1 { "was" } else { "were" };
                    format!("The answer may depend on {}, which {verb} not read.", names_in_short(&alike)?)
                }
            };
            Some(Unchecked::new(&kinds, reason))
        };
        groups.into_iter().filter_map(unchecked).collect()
    }
}

/// JSON has only the reason. It names a kind only where that was found, so that a search of the text is a test.
impl Serialize for Unchecked {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.reason.serialize(serializer)
    }
}
