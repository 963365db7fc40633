//! The tokens around a text or a pair of texts, and their type ids.

use crate::{
    model::Role,
    vocab::{TokenId, Vocab},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Token { id: TokenId, type_id: u32 },
    Input { role: Role, type_id: u32 },
}

impl Slot {
    pub fn with_type_id(self, type_id: u32) -> Slot {
        match self {
            Slot::Token { id, .. } => Slot::Token { id, type_id },
            Slot::Input { role, .. } => Slot::Input { role, type_id },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Template {
    pub single: Vec<Slot>,
    pub pair: Vec<Slot>,
}

impl Default for Template {
    fn default() -> Self {
        Template::around(None, None)
    }
}

fn wrap(start: Option<TokenId>, role: Role, end: Option<TokenId>) -> Vec<Slot> {
    let type_id = u32::from(role == Role::Pair);
    let token = |id| Slot::Token { id, type_id };
    [start.map(token), Some(Slot::Input { role, type_id }), end.map(token)].into_iter().flatten().collect()
}

impl Template {
    /// `start A end`, and the same again for `B`.
    pub fn around(start: Option<TokenId>, end: Option<TokenId>) -> Self {
        let single = wrap(start, Role::Text, end);
        Template { pair: [single.clone(), wrap(start, Role::Pair, end)].concat(), single }
    }

    /// `[CLS] A [SEP]`, followed by `B [SEP]` with type id 1.
    pub fn bert(cls: TokenId, sep: TokenId) -> Self {
        let single = wrap(Some(cls), Role::Text, Some(sep));
        Template { pair: [single.clone(), wrap(None, Role::Pair, Some(sep))].concat(), single }
    }

    /// `<s> A </s>`, followed by `</s> B </s>`, all with type id 0.
    pub fn roberta(cls: TokenId, sep: TokenId) -> Self {
        let single = wrap(Some(cls), Role::Text, Some(sep));
        let second = wrap(Some(sep), Role::Pair, Some(sep)).into_iter().map(|slot| slot.with_type_id(0));
        Template { pair: single.iter().copied().chain(second).collect(), single }
    }

    pub fn slots(&self, has_pair: bool) -> &[Slot] {
        if has_pair { &self.pair } else { &self.single }
    }

    /// Whether a single text is in it exactly once.
    pub fn has_text_once(&self) -> bool {
        self.single.iter().filter(|slot| matches!(slot, Slot::Input { .. })).count() == 1
    }

    /// The number of tokens that it puts after a single text.
    pub fn closing_len(&self) -> usize {
        self.single.iter().rev().take_while(|slot| matches!(slot, Slot::Token { .. })).count()
    }

    /// The tokens that it adds to one text.
    pub fn tokens(&self) -> impl Iterator<Item = TokenId> {
        self.single.iter().filter_map(|slot| if let Slot::Token { id, .. } = slot { Some(*id) } else { None })
    }

    pub fn describe(&self, vocab: &Vocab) -> Vec<String> {
        let name = |slot: &Slot| match *slot {
            Slot::Token { id, .. } => vocab.token(id).map_or_else(|| id.to_string(), |token| token.to_string()),
            Slot::Input { role: Role::Pair, .. } => "B".to_owned(),
            Slot::Input { .. } => "A".to_owned(),
        };
        let forms = [&self.single, &self.pair].into_iter().filter(|_| self.pair.len() > 2 || self.single.len() > 1);
        forms.map(|slots| slots.iter().map(name).collect::<Vec<_>>().join(" ")).collect()
    }
}
