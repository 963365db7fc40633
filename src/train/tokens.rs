//! The tokens learned so far, and the tokenizer that they make.

use super::{Algorithm, Alphabet, Recipe, Score, TrainError, base::Base, word_list::WordList, wordpiece};
use crate::{
    Tokenizer,
    model::{Missing, Model},
    pipeline::{
        normalize::Normalizer,
        split::{Dialect, Matcher},
    },
    vocab::{ListedMerge, Merges, Repeats, TokenId, TokenKind, Vocab, notation},
};
use std::collections::BTreeSet;

/// Stands for a character that the corpus did not have.
pub(super) const UNSEEN: TokenId = TokenId::MAX;
const FALLBACK_LABEL_LEN: usize = "<0x00>".len();
/// In a tokenizer, the end of a word has to be one character that the corpus lacks.
const END_STAND_IN: char = '␃';

/// What a word starts as.
#[derive(Clone, Debug)]
enum Seeding {
    Bytes,
    /// These characters in order, after this many fallback tokens.
    Characters(Vec<char>, usize),
    /// WordPiece's characters, which are this many of the first labels.
    Marked(usize),
    /// The tokens of `seeder`, which is `base` with the characters that were added to it.
    Continued {
        base: Box<Base>,
        seeder: Box<Base>,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Tokens {
    seeding: Seeding,
    end_of_word: Option<TokenId>,
    /// By id, after those of any base.
    labels: Vec<Box<[u8]>>,
}

fn chars_of(word: &[u8]) -> impl Iterator<Item = char> {
    word.utf8_chunks().flat_map(|chunk| chunk.valid().chars())
}

impl Tokens {
    /// The alphabet that covers `words`.
    pub fn new(recipe: &Recipe, words: &WordList) -> Result<Self, TrainError> {
        match recipe.algorithm {
            Algorithm::Bpe => {}
            Algorithm::WordPiece => {
                let labels = wordpiece::alphabet(words);
                return Ok(Tokens { seeding: Seeding::Marked(labels.len()), end_of_word: None, labels });
            }
            Algorithm::Unigram => return Err(TrainError::NoMerges),
        }
        if let Some((base, count)) = &recipe.base {
            let base = Base::of(base)?;
            let labels = base.missing_characters(words, count / 2);
            let seeder =
                if labels.is_empty() { base.clone() } else { Base(base.rebuilt(Some, &labels, std::iter::empty())?) };
            return Ok(Tokens {
                seeding: Seeding::Continued { base: base.into(), seeder: seeder.into() },
                end_of_word: None,
                labels,
            });
        }
        let (seeding, mut labels): (_, Vec<Box<[u8]>>) = match recipe.alphabet {
            Alphabet::Bytes => (Seeding::Bytes, (0..=255).map(|byte| [byte].into()).collect()),
            Alphabet::Chars | Alphabet::Seen => {
                let mut chars = BTreeSet::from_iter(recipe.included.chars());
                chars.extend(words.iter().flat_map(|(word, _)| chars_of(word)));
                let fallback =
                    (0..=255).filter(|_| recipe.alphabet == Alphabet::Chars).map(notation::fallback_spelling);
                let labels = Vec::from_iter(
                    fallback.chain(chars.iter().map(char::to_string)).map(|label| label.into_bytes().into()),
                );
                (Seeding::Characters(chars.iter().copied().collect(), labels.len() - chars.len()), labels)
            }
        };
        let end_of_word = recipe.end_of_word.as_ref().map(|_| labels.len() as TokenId);
        labels.extend(recipe.end_of_word.iter().map(|text| text.as_bytes().into()));
        Ok(Tokens { seeding, end_of_word, labels })
    }

    pub fn base(&self) -> Option<&Base> {
        if let Seeding::Continued { base, .. } = &self.seeding { Some(base) } else { None }
    }

    /// The first id that is not of a base.
    pub fn first_own_id(&self) -> TokenId {
        self.base().map_or(0, |base| base.0.vocab().id_limit())
    }

    pub fn next_id(&self) -> TokenId {
        self.first_own_id() + self.labels.len() as TokenId
    }

    pub fn len(&self) -> usize {
        self.base().map_or(0, |base| base.0.vocab().len()) + self.labels.len()
    }

    pub fn label(&self, id: TokenId) -> &[u8] {
        match id.checked_sub(self.first_own_id()) {
            _ if id == UNSEEN => b"[UNK]",
            Some(own) => self.labels.get(own as usize).map_or(&[], Box::as_ref),
            None => self.base().and_then(|base| base.0.vocab().token(id)).map_or(&[], |token| token.label()),
        }
    }

    /// A function that appends the tokens that a word starts as.
    pub fn seeder(&self) -> impl FnMut(&[u8], &mut Vec<TokenId>) {
        let mut scratch = Default::default();
        move |word, ids| {
            match &self.seeding {
                Seeding::Bytes => ids.extend(word.iter().copied().map(TokenId::from)),
                Seeding::Marked(len) => ids.extend(
                    wordpiece::symbols(word)
                        .map(|label| self.labels[..*len].binary_search(&label).map_or(UNSEEN, |id| id as TokenId)),
                ),
                Seeding::Continued { seeder, .. } => seeder.encode(word, &mut scratch, ids),
                Seeding::Characters(chars, fallback) => {
                    for c in chars_of(word) {
                        match chars.binary_search(&c) {
                            Ok(place) => ids.push((fallback + place) as TokenId),
                            Err(_) if *fallback == 0 => ids.push(UNSEEN),
                            Err(_) => ids.extend(c.to_string().bytes().map(TokenId::from)),
                        }
                    }
                }
            }
            ids.extend(self.end_of_word);
        }
    }

    /// Whether a pair may become a token. One that spells `<0x41>` would be read back as a byte, and
    /// one that a base has already would get two ids.
    pub fn may_join(&self, pair: [TokenId; 2]) -> bool {
        let labels = || pair.map(|id| self.label(id));
        let spells_fallback = || {
            labels().iter().map(|label| label.len()).sum::<usize>() == FALLBACK_LABEL_LEN
                && matches!(labels().concat()[..], [b'<', b'0', b'x', _, _, b'>'])
        };
        match &self.seeding {
            Seeding::Bytes | Seeding::Characters(_, 0) => true,
            Seeding::Marked(_) => wordpiece::may_join(labels()),
            Seeding::Characters(..) => !spells_fallback(),
            Seeding::Continued { base, .. } => {
                let vocab = base.0.vocab();
                pair.iter().all(|&id| vocab.kind(id).is_none_or(|kind| kind == TokenKind::Ordinary))
                    && !spells_fallback()
                    && vocab.id_of_label(&labels().concat()).is_none()
            }
        }
    }

    /// Adds the token that a pair makes. No two merges spell the same one: the same bytes between
    /// two token boundaries are always in the same pieces, so the first merge joined them all.
    pub fn push(&mut self, pair: [TokenId; 2]) -> TokenId {
        self.labels.push(self.joined(pair.map(|id| self.label(id))).into());
        self.next_id() - 1
    }

    pub fn joined(&self, halves: [&[u8]; 2]) -> Vec<u8> {
        if matches!(self.seeding, Seeding::Marked(_)) { wordpiece::joined(halves) } else { halves.concat() }
    }

    /// The tokens that WordPiece gives a word. It does not replay the merges.
    pub fn longest_matches(&self, word: &[u8]) -> Vec<TokenId> {
        wordpiece::longest_matches(&self.labels, word).unwrap_or_else(|| vec![UNSEEN])
    }

    pub fn pop(&mut self) {
        self.labels.pop();
    }

    /// The character that ends each word in the tokenizer.
    pub fn end_character(&self, recipe: &Recipe) -> Option<char> {
        let (text, Seeding::Characters(chars, _)) = (recipe.end_of_word.as_ref()?, &self.seeding) else { return None };
        text.parse().into_iter().chain([END_STAND_IN]).find(|c| !chars.contains(c) && !c.is_whitespace())
    }

    pub fn tokenizer(&self, recipe: &Recipe, merges: &[Merge]) -> Result<Tokenizer, TrainError> {
        let list = merges.iter().map(|merge| ListedMerge { left: merge.left, right: merge.right, merged: merge.id });
        let (mut builder, has_fallback) = match &self.seeding {
            Seeding::Continued { base, .. } => return base.rebuilt(Some, &self.labels, list),
            Seeding::Marked(_) => return wordpiece::tokenizer(recipe, &self.labels),
            Seeding::Bytes => (Vocab::byte_level_builder(), false),
            Seeding::Characters(_, fallback) => (Vocab::builder(), *fallback > 0),
        };
        let end = self.end_character(recipe).filter(|_| recipe.splits_at_whitespace()).map(String::from);
        let mut labels = std::borrow::Cow::from(&self.labels);
        if let Some(id) = self.end_of_word {
            let labels = labels.to_mut();
            labels[id as usize] = end.as_ref().ok_or(TrainError::EndOfWord)?.as_bytes().into();
            for merge in merges {
                labels[merge.id as usize] =
                    [merge.left, merge.right].map(|half| &*labels[half as usize]).concat().into();
            }
        }
        for (id, label) in (0..).zip(labels.iter()) {
            match u8::try_from(id) {
                Ok(byte) if has_fallback => builder.token(id, &[byte], TokenKind::ByteFallback),
                _ => builder.token(id, label, TokenKind::Ordinary),
            };
        }
        let mut vocab = builder.build()?;
        let specials = recipe.declare_specials(&mut vocab)?;
        let vocab = vocab.with_merges(Merges::listed(list.collect(), Repeats::FirstWins));
        let mut tokenizer =
            recipe.pipeline(Model::bpe(vocab, Missing::default().with_byte_fallback(has_fallback)), specials);
        if let Some(with) = end {
            let matcher = Matcher::regex(r"(?<=\S)(?!\S)", Dialect::Oniguruma)?;
            tokenizer.normalizers = [Normalizer::Replace { matcher, with }].into();
        }
        Ok(tokenizer)
    }
}

/// A merge that has been learned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Merge {
    /// The first token.
    pub left: TokenId,
    /// The second token.
    pub right: TokenId,
    /// The token that they make.
    pub id: TokenId,
    /// The count with which the pair won.
    pub count: u64,
    /// The tokens by which the corpus shrank. Where occurrences overlap, it is less than the count.
    pub saved: u64,
    pub(super) halves: [u64; 2],
}

impl Merge {
    /// The score with which the pair won.
    #[doc(hidden)]
    pub fn score(&self) -> Score {
        Score { count: self.count, halves: self.halves }
    }
}
