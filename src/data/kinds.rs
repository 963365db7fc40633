//! The kinds of finding that a dataset is checked for.

use crate::{
    account::Topic::{Chats, Content, Ids, Lengths, Loss, Rows},
    explain::{Checks, FindingKind},
};

pub(super) const CHECKS: &Checks = &[
    (FindingKind::Unreadable, &[Rows]),
    (FindingKind::IdOverflow, &[Rows]),
    (FindingKind::UnknownId, &[Rows]),
    (FindingKind::NothingTrained, &[Rows, Content, Loss, Chats]),
    (FindingKind::MaskInverted, &[Rows, Loss]),
    (FindingKind::PairIdentical, &[Rows, Lengths]),
    (FindingKind::StopNotTrained, &[Rows, Content, Loss, Chats]),
    (FindingKind::PaddingTrained, &[Rows, Loss]),
    (FindingKind::OverContext, &[Rows, Content, Lengths, Ids, Chats]),
    (FindingKind::LabelsShifted, &[Rows]),
    (FindingKind::LabelsDiffer, &[Rows]),
    (FindingKind::DoubleBos, &[Rows, Ids, Chats]),
    (FindingKind::DoubleEos, &[Rows, Ids, Chats]),
    (FindingKind::SeamRetokenized, &[Rows, Ids, Chats]),
    (FindingKind::NotCanonical, &[Rows, Ids]),
    (FindingKind::SpecialInText, &[Rows, Content, Chats]),
    (FindingKind::MessageDropped, &[Rows, Content, Chats]),
    (FindingKind::ContentDropped, &[Rows, Content, Chats]),
    (FindingKind::ArgumentsEncodedTwice, &[Rows, Chats]),
    (FindingKind::BadContent, &[Rows, Content, Chats]),
];

/// The kinds of finding that a dataset can have, the gravest first.
pub fn kinds() -> impl Iterator<Item = FindingKind> {
    CHECKS.iter().map(|&(kind, _)| kind)
}

pub(super) fn index_of(kind: FindingKind) -> Option<usize> {
    kinds().position(|known| known == kind)
}

/// A set of [`kinds`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KindSet(u32);

impl KindSet {
    pub fn has(self, kind: FindingKind) -> bool {
        index_of(kind).is_some_and(|place| self.0 >> place & 1 == 1)
    }

    /// Whether it has none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Its kinds, the gravest first.
    pub fn iter(self) -> impl Iterator<Item = FindingKind> {
        kinds().enumerate().filter(move |(place, _)| self.0 >> place & 1 == 1).map(|(_, kind)| kind)
    }
}

impl FromIterator<FindingKind> for KindSet {
    fn from_iter<I: IntoIterator<Item = FindingKind>>(kinds: I) -> Self {
        KindSet(kinds.into_iter().filter_map(index_of).fold(0, |bits, place| bits | 1 << place))
    }
}
