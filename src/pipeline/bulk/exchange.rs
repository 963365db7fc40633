//! Lets the encoders of several threads tell each other the words that they have merged.
//!
//! Each keeps a cache of its own, so that a lookup needs no lock. Without this, each would also
//! merge every word of a corpus for itself.

use super::key::Entry;
use std::sync::{Arc, Mutex, PoisonError};

/// So many entries are handed in at once, which makes the lock rare.
const LOT_LEN: usize = if cfg!(test) { 3 } else { 512 };
/// 8 MiB. The words that come later are too rare to be worth telling.
const MAX_LEN: usize = if cfg!(test) { 300 } else { 1 << 18 };

/// The cache entries that the encoders of one tokenizer have handed in, oldest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exchange(Arc<Mutex<Vec<Entry>>>);

/// One encoder's dealings with an [`Exchange`].
#[derive(Debug)]
pub(super) struct Member {
    exchange: Exchange,
    /// How many of its entries are known here.
    known: usize,
    lot: Vec<Entry>,
}

impl Member {
    pub fn of(exchange: &Exchange) -> Self {
        Member { exchange: exchange.clone(), known: 0, lot: Vec::new() }
    }

    /// Takes a new entry, and now and then returns what the others have handed in since the last time.
    #[inline]
    pub fn trade(&mut self, entry: Entry) -> Option<Vec<Entry>> {
        if self.known >= MAX_LEN {
            return None;
        }
        self.lot.push(entry);
        (self.lot.len() == LOT_LEN).then(|| self.hand_in())
    }

    fn hand_in(&mut self) -> Vec<Entry> {
        let mut entries = self.exchange.0.lock().unwrap_or_else(PoisonError::into_inner);
        let news = entries[self.known..].to_vec();
        entries.append(&mut self.lot);
        self.known = entries.len();
        news
    }
}
