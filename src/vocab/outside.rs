//! The tokens that a model cannot look up, such as added ones. A file can have a hundred thousand.

use super::id::TokenId;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default)]
pub(super) struct Outside {
    by_id: BTreeMap<TokenId, Box<[u8]>>,
    by_key: BTreeSet<(Box<[u8]>, TokenId)>,
}

impl Outside {
    pub fn insert(&mut self, id: TokenId, key: &[u8]) {
        if let Some(replaced) = self.by_id.insert(id, key.into()) {
            self.by_key.remove(&(replaced, id));
        }
        self.by_key.insert((key.into(), id));
    }

    #[inline]
    pub fn key(&self, id: TokenId) -> Option<&[u8]> {
        self.by_id.get(&id).map(Box::as_ref)
    }

    /// The ids that have this key, lowest first.
    pub fn ids(&self, key: &[u8]) -> impl Iterator<Item = TokenId> + use<'_> {
        self.by_key.range((key.into(), TokenId::MIN)..=(key.into(), TokenId::MAX)).map(|&(_, id)| id)
    }
}
