//! Two vocabularies side by side, by the bytes that their ordinary tokens stand for.

use crate::{
    Options, Tokenizer,
    explain::scripts_of,
    model::ModelKind,
    pipeline::Chunk,
    text::{counted, grouped, short_names},
    vocab::{Token, TokenId, TokenKind},
};
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use std::{borrow::Cow, cmp::Reverse, collections::BTreeMap};

/// Which of two vocabularies have a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Membership {
    /// Both.
    Shared,
    /// Both, and they give it the same id.
    SameId,
    /// The first alone.
    OnlyFirst,
    /// The second alone.
    OnlySecond,
}

impl Membership {
    pub const ALL: [Membership; 4] =
        [Membership::Shared, Membership::SameId, Membership::OnlyFirst, Membership::OnlySecond];

    /// Whether a token with these ids belongs.
    pub fn holds(self, [first, second]: [Option<TokenId>; 2]) -> bool {
        match self {
            Membership::Shared => first.is_some() && second.is_some(),
            Membership::SameId => first == second,
            Membership::OnlyFirst => second.is_none(),
            Membership::OnlySecond => first.is_none(),
        }
    }
}

/// Some tokens, by their id in each vocabulary.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TokenSet {
    /// A script, or `all`.
    #[serde(skip_serializing_if = "is_all")]
    pub name: &'static str,
    #[serde(flatten, serialize_with = "by_membership")]
    counts: [usize; 4],
    /// Those of the first vocabulary in its order, and then the rest.
    #[serde(skip)]
    pub ids: Vec<[Option<TokenId>; 2]>,
}

fn is_all(name: &str) -> bool {
    name == "all"
}

fn by_membership<S: Serializer>(counts: &[usize; 4], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(["shared", "same_id", "only_first", "only_second"].into_iter().zip(counts))
}

impl TokenSet {
    pub fn count(&self, membership: Membership) -> usize {
        self.counts[membership as usize]
    }

    fn push(&mut self, ids: [Option<TokenId>; 2]) {
        for each in Membership::ALL {
            self.counts[each as usize] += usize::from(each.holds(ids));
        }
        self.ids.push(ids);
    }
}

/// What two vocabularies have in common. `Ġthe`, `▁the` and WordPiece's `the` are one token.
#[derive(Clone, Debug, Serialize)]
pub struct Overlap {
    #[serde(serialize_with = "by_name")]
    pub tokenizers: [Tokenizer; 2],
    /// Every ordinary token of either.
    #[serde(flatten)]
    pub all: TokenSet,
    /// The side, 0 or 1, that has every ordinary token of the other with the same id. If both do, it is 1.
    pub extender: Option<usize>,
    /// The special, added and fallback tokens of the extended vocabulary whose ids mean something else in the extender.
    pub displaced: Vec<TokenId>,
    /// Whether embeddings and draft tokens can pass from one to the other.
    pub conclusion: String,
    /// The tokens by script, from the largest. A token with letters of two scripts is in both.
    pub scripts: Vec<TokenSet>,
}

fn by_name<S: Serializer>(tokenizers: &[Tokenizer; 2], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(tokenizers.iter().map(|tokenizer| &tokenizer.about().name))
}

fn bytes_of<'v>(tokenizer: &Tokenizer, token: Token<'v>) -> Option<Cow<'v, [u8]>> {
    match token.kind() {
        TokenKind::Ordinary if tokenizer.model().kind() == ModelKind::WordPiece => {
            Some([b" ", token.bytes()].concat().into())
        }
        TokenKind::Ordinary | TokenKind::Continuation => Some(token.text()),
        _ => None,
    }
}

fn displaced(shorter: &Tokenizer, longer: &Tokenizer) -> Vec<TokenId> {
    let is_kept =
        |token: &Token<'_>| longer.vocab().token(token.id()).is_some_and(|other| other.label() == token.label());
    let others = shorter.vocab().tokens().filter(|&token| bytes_of(shorter, token).is_none());
    others.filter(|token| !is_kept(token)).map(Token::id).collect()
}

impl Overlap {
    /// Compares them.
    pub fn of(first: &Tokenizer, second: &Tokenizer) -> Overlap {
        let mut places = FxHashMap::default();
        let mut entries = Vec::new();
        for (side, tokenizer) in [first, second].into_iter().enumerate() {
            for (bytes, token) in
                tokenizer.vocab().tokens().filter_map(|token| Some((bytes_of(tokenizer, token)?, token)))
            {
                let place = *places.entry(bytes).or_insert(entries.len());
                entries.extend((place == entries.len()).then_some((token, [None; 2])));
                entries[place].1[side].get_or_insert(token.id());
            }
        }
        let mut all = TokenSet { name: "all", ..TokenSet::default() };
        let mut scripts = BTreeMap::new();
        for (token, ids) in entries {
            all.push(ids);
            for name in scripts_of(token) {
                scripts.entry(name).or_insert_with(|| TokenSet { name, ..TokenSet::default() }).push(ids);
            }
        }
        let mut scripts: Vec<_> = scripts.into_values().collect();
        scripts.sort_by_key(|script| Reverse(script.ids.len()));
        let keeps_ids = all.count(Membership::SameId) == all.count(Membership::Shared);
        let lacks = [Membership::OnlySecond, Membership::OnlyFirst].map(|only| all.count(only));
        let extender = (0..2).rfind(|&side| keeps_ids && lacks[side] == 0);
        let tokenizers = [first.clone(), second.clone()];
        let displaced = extender.map_or_else(Vec::new, |side| displaced(&tokenizers[1 - side], &tokenizers[side]));
        let overlap = Overlap { tokenizers, all, extender, displaced, conclusion: String::new(), scripts };
        Overlap { conclusion: overlap.conclude(), ..overlap }
    }

    fn conclude(&self) -> String {
        let names = short_names(self.tokenizers.each_ref().map(|tokenizer| &*tokenizer.about().name));
        let [shared, same_id, only_first, only_second] = Membership::ALL.map(|each| self.all.count(each));
        let Some(side) = self.extender else {
            return format!(
                "Neither extends the other: of {}, {} the same id.",
                counted(shared, "shared token"),
                match same_id {
                    1 => "1 has".to_owned(),
                    _ => format!("{} have", grouped(same_id)),
                }
            );
        };
        let longer = names[side];
        let shorter = names[1 - side];
        let relation = match only_first + only_second {
            0 => "They have the same ordinary tokens, with the same ids.".to_owned(),
            more => format!(
                "{longer} extends {shorter} by {}, and keeps the ids of the ordinary ones.",
                counted(more, "token")
            ),
        };
        let displaced = &self.displaced;
        match displaced.first() {
            None => format!("{relation} The special tokens of {shorter} also keep their ids."),
            Some(&id) => {
                let example =
                    self.tokenizers[1 - side].vocab().token(id).map_or_else(String::new, |token| token.to_string());
                format!(
                    "{relation} But {longer} does not keep the id of {}, such as {example}.",
                    counted(displaced.len(), "other token")
                )
            }
        }
    }

    /// The bytes that a token of a [`TokenSet`] stands for.
    pub fn bytes(&self, ids: [Option<TokenId>; 2]) -> Cow<'_, [u8]> {
        let mut sides = self.tokenizers.iter().zip(ids);
        sides.find_map(|(tokenizer, id)| bytes_of(tokenizer, tokenizer.vocab().token(id?)?)).unwrap_or_default()
    }

    /// The tokens in which one side spells those bytes in running text, if it can.
    pub fn spelling(&self, side: usize, ids: [Option<TokenId>; 2]) -> Option<Vec<TokenId>> {
        let tokenizer = &self.tokenizers[side];
        let bytes = self.bytes(ids);
        let mut spelled = Vec::new();
        match (ids[side], str::from_utf8(&bytes)) {
            (Some(id), _) => spelled.push(id),
            // After another word, so that no prefix is added.
            (None, Ok(word)) if word.starts_with(' ') => {
                let text = format!("a{word}");
                let options = Options::default().parse_special(false);
                tokenizer.encoder().encode_chunk(Chunk::new(&text, 1..text.len()), options, &mut spelled).ok()?;
            }
            (None, Err(_)) if !tokenizer.vocab().is_byte_level() => {
                return bytes.iter().map(|&byte| tokenizer.vocab().fallback_id(byte)).collect();
            }
            (None, _) => {
                let mut tokens = Vec::new();
                tokenizer.model().tokenize(&bytes, &mut Default::default(), &mut tokens).ok()?;
                spelled.extend(tokens.iter().map(|token| token.id));
            }
        }
        Some(spelled)
    }
}
