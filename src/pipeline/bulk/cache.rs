//! The ids of short texts that have been seen before, in bounded memory.

use super::{
    exchange::Member,
    key::{Entry, Key},
};
use crate::{text::prefetch, vocab::TokenId};
use memmap2::MmapMut;

pub const INLINE_IDS: usize = 4;

/// With less text than this, there is no cache.
const FIRST_TEXT_LEN: usize = 1 << 10;
/// From this much text on, more is likely to follow, and the cache gets [`BULK_SETS`].
const BULK_TEXT_LEN: usize = 1 << 16;
const FIRST_SETS: usize = if cfg!(test) { 4 } else { 1 << 11 };
const BULK_SETS: usize = if cfg!(test) { 8 } else { 1 << 16 };
/// 16 MiB in all.
const MAX_SETS: usize = if cfg!(test) { 128 } else { 1 << 18 };
/// In ids or in bytes.
const MAX_SPILLED_LEN: usize = 16 * MAX_SETS;

/// Two entries on one cache line, the older one first.
type Set = [Entry; 2];
const FREE: Entry = [[0; 4]; 2];

/// Four ids, with their count in the top byte, which no id reaches. A count of zero means that the
/// ids are spilled: then it holds their place, their count, and the place of a long key's text.
#[derive(Clone, Copy)]
pub struct Value([u32; INLINE_IDS]);

impl Value {
    const COUNT_SHIFT: u32 = u32::BITS - 8;

    fn new([a, b, c, d]: [u32; INLINE_IDS], inline_count: usize) -> Self {
        Value([a, b, c, d | (inline_count as u32) << Self::COUNT_SHIFT])
    }

    /// Ids, of which only the given number count.
    #[inline(always)]
    pub fn inline_ids(self) -> ([TokenId; INLINE_IDS], usize) {
        (self.0.map(|word| word & ((1 << Self::COUNT_SHIFT) - 1)), (self.0[3] >> Self::COUNT_SHIFT) as usize)
    }
}

/// A cache's sets, borrowed for a run of lookups. There is at least one.
#[derive(Clone, Copy)]
pub struct Sets<'a>(&'a [Set]);

impl<'a> Sets<'a> {
    #[inline(always)]
    fn place_of(self, hash: usize) -> usize {
        hash & (self.0.len() - 1)
    }

    #[inline(always)]
    pub fn prefetch(self, hash: usize) {
        prefetch(&self.0[self.place_of(hash)]);
    }

    /// The value that would be that of `key`, which has `hash`, and whether it is. This takes no branch.
    #[inline(always)]
    pub fn peek(self, key: Key, hash: usize) -> (Value, bool) {
        let set = &self.0[self.place_of(hash)];
        let entry = &set[usize::from(key_of(&set[1]) == key)];
        (Value(entry[1]), key_of(entry) == key)
    }
}

#[inline(always)]
fn key_of(entry: &Entry) -> Key {
    Key(bytemuck::cast(entry[0]))
}

#[derive(Debug, Default)]
pub struct Cache {
    /// A power of two of sets, or none until there is enough text to repay them. It is mapped
    /// rather than allocated in order to ask for huge pages, without which a lookup mostly waits
    /// for its address to be translated.
    memory: Option<MmapMut>,
    /// Since the last change of size. Fresh memory is slow too, so it grows only after many.
    evictions: usize,
    spilled_ids: Vec<TokenId>,
    /// The texts behind hashed keys.
    spilled_texts: Vec<u8>,
    pub(super) member: Option<Member>,
}

impl Cache {
    pub fn is_on(&self) -> bool {
        self.memory.is_some()
    }

    #[inline(always)]
    pub fn sets(&self) -> Sets<'_> {
        let sets: &[Set] = self.memory.as_deref().map_or(&[], bytemuck::cast_slice);
        Sets(if sets.is_empty() { &[[FREE; 2]] } else { sets })
    }

    /// Grows to suit the amount of text that has been encoded.
    pub fn size_for(&mut self, text_len: usize) {
        match text_len {
            ..FIRST_TEXT_LEN => {}
            FIRST_TEXT_LEN..BULK_TEXT_LEN => self.grow_to(FIRST_SETS),
            BULK_TEXT_LEN.. if self.sets().0.len() >= BULK_SETS => {}
            BULK_TEXT_LEN.. => self.grow_to(BULK_SETS),
        }
    }

    #[inline(never)]
    fn grow_to(&mut self, sets: usize) {
        if sets <= self.sets().0.len() {
            return;
        }
        let Ok(memory) = MmapMut::map_anon(sets * size_of::<Set>()) else { return };
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        let old = self.memory.replace(memory);
        self.evictions = 0;
        let entries: &[Entry] = old.as_deref().map_or(&[], bytemuck::cast_slice);
        entries.iter().filter(|entry| **entry != FREE).for_each(|entry| self.store(key_of(entry), Value(entry[1])));
    }

    /// Appends the ids of `text`, which has `key`, if they are known.
    #[inline(always)]
    pub fn append(&self, key: Key, text: &[u8], ids: &mut Vec<TokenId>) -> bool {
        match self.find(key, text).map(Value::inline_ids) {
            None => return false,
            Some(([place, count, ..], 0)) => {
                ids.extend_from_slice(&self.spilled_ids[place as usize..][..count as usize]);
            }
            Some((inline, count)) => {
                // A fixed copy and a cut, where a copy of `count` would branch on it.
                let len = ids.len();
                ids.extend_from_slice(&inline);
                ids.truncate(len + count);
            }
        }
        true
    }

    #[inline(always)]
    pub fn find(&self, key: Key, text: &[u8]) -> Option<Value> {
        let (value, is_found) = self.sets().peek(key, key.hash());
        let ([_, _, text_place, _], _) = value.inline_ids();
        let has_text = || !key.is_hashed() || self.spilled_texts[text_place as usize..].starts_with(text);
        (is_found && key != Key::NONE && has_text()).then_some(value)
    }

    #[inline(always)]
    pub fn insert(&mut self, key: Key, text: &[u8], ids: &[TokenId]) {
        if !self.is_on() || key == Key::NONE {
            return;
        }
        let sets = self.sets().0.len();
        if self.evictions > 2 * sets {
            self.grow_to((4 * sets).min(MAX_SETS));
        }
        if self.spilled_ids.len().max(self.spilled_texts.len()) > MAX_SPILLED_LEN {
            self.forget_spilled();
        }
        if !key.is_hashed() && (1..=INLINE_IDS).contains(&ids.len()) {
            let value = Value::new(std::array::from_fn(|at| ids[at.min(ids.len() - 1)]), ids.len());
            self.store(key, value);
            // Only an entry that points at nothing spilled means the same in another cache.
            let news = self.member.as_mut().and_then(|member| member.trade([bytemuck::cast(key.0), value.0]));
            if let Some(news) = news {
                self.learn(&news);
            }
            return;
        }
        let places = [self.spilled_ids.len(), ids.len(), self.spilled_texts.len(), 0];
        self.spilled_ids.extend_from_slice(ids);
        self.spilled_texts.extend_from_slice(if key.is_hashed() { text } else { &[] });
        self.store(key, Value::new(places.map(|place| place as u32), 0));
    }

    #[cold]
    fn learn(&mut self, entries: &[Entry]) {
        entries.iter().for_each(|entry| self.sets().prefetch(key_of(entry).hash()));
        for entry in entries {
            let key = key_of(entry);
            if !self.sets().peek(key, key.hash()).1 {
                self.store(key, Value(entry[1]));
            }
        }
    }

    #[inline(always)]
    fn store(&mut self, key: Key, value: Value) {
        let place = self.sets().place_of(key.hash());
        let Some([older, newer]) = self.sets_mut().get_mut(place) else { return };
        let previous = std::mem::replace(newer, [bytemuck::cast(key.0), value.0]);
        self.evictions += usize::from(key_of(&std::mem::replace(older, previous)) != Key::NONE);
    }

    fn forget_spilled(&mut self) {
        self.spilled_ids.clear();
        self.spilled_texts.clear();
        let entries = self.sets_mut().as_flattened_mut().iter_mut();
        entries.filter(|[_, value]| Value(*value).inline_ids().1 == 0).for_each(|entry| *entry = FREE);
    }

    fn sets_mut(&mut self) -> &mut [Set] {
        self.memory.as_deref_mut().map_or(&mut [], bytemuck::cast_slice_mut)
    }
}
