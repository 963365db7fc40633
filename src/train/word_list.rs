//! The distinct words of a corpus, with their counts.

use crate::{Tokenizer, model::EncodeError};

/// Words side by side in one allocation, each with its count.
#[derive(Clone, Debug, Default)]
pub(super) struct WordList {
    bytes: Vec<u8>,
    ends: Vec<(usize, u64)>,
}

impl WordList {
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], u64)> + Clone {
        self.ends.iter().scan(0, |start, &(end, count)| Some((&self.bytes[std::mem::replace(start, end)..end], count)))
    }

    /// The words of a recipe without a base, which are always whole characters.
    pub fn texts(&self) -> impl Iterator<Item = (&str, u64)> + Clone {
        self.iter().filter_map(|(word, count)| Some((str::from_utf8(word).ok()?, count)))
    }

    pub(super) fn push(&mut self, word: &[u8], count: u64) {
        self.bytes.extend(word);
        self.ends.push((self.bytes.len(), count));
    }

    /// How often each id occurs when the model of `tokenizer` encodes the words.
    pub fn uses_under(&self, tokenizer: &Tokenizer) -> Vec<u64> {
        let mut uses = vec![0; tokenizer.vocab().id_limit() as usize];
        let mut scratch = Default::default();
        let mut symbols = Vec::new();
        for (word, count) in self.iter() {
            if tokenizer.model.tokenize(word, &mut scratch, &mut symbols).is_ok() {
                symbols.iter().for_each(|symbol| uses[symbol.id as usize] += count);
            }
        }
        uses
    }

    /// Every word of a text in turn.
    pub fn of_text(splitter: &Tokenizer, text: &str) -> Result<Self, EncodeError> {
        let mut list = WordList::default();
        for_each_word(splitter, text, |word| list.push(word, 1)).map(|_| list)
    }
}

/// Returns the bytes that are in words or added tokens.
pub(super) fn for_each_word(
    splitter: &Tokenizer,
    text: &str,
    mut take: impl FnMut(&[u8]),
) -> Result<usize, EncodeError> {
    let mut covered = 0;
    let has_own_pattern = splitter.about.provenance.as_ref().is_none_or(|own| own.pattern.is_none());
    let marker = splitter.vocab().notation().space_marker.filter(|_| has_own_pattern).map(String::from);
    splitter.for_each_piece(text, |piece, special| {
        covered += piece.len();
        if special.is_some() {
            return;
        }
        let Some(marker) = marker.as_ref().map(String::as_bytes) else { return take(piece) };
        // SentencePiece learns within words, though it does not split at them.
        let starts = memchr::memmem::find_iter(piece, marker).filter(|&at| at > 0 && !piece[..at].ends_with(marker));
        starts.chain([piece.len()]).fold(0, |start, end| {
            take(&piece[start..end]);
            end
        });
    })?;
    Ok(covered)
}
