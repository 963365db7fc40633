//! What-if changes to a tokenizer: another pattern, fewer merges, one more token, a banned token, dropout, another chat template.

use super::{About, AddedToken, AddedTokens, FileKey, Options, Pattern, PatternError, Provenance, Tokenizer, Versions};
use crate::{
    account::{Remark, Topic},
    model::{Dropout, ModelKind, Steering},
    text::{AWKWARD, Sentence, grouped, printable, visible_within},
    vocab::{Token, TokenId, TokenKind, VocabError},
};
use std::sync::Arc;

/// Why a tokenizer could not be changed as asked.
#[derive(Debug, thiserror::Error)]
pub enum VariantError {
    /// The pattern is not usable.
    #[error(transparent)]
    Pattern(#[from] PatternError),
    /// The model, named here, has no merges to limit.
    #[error("a {0} model has no merges to limit")]
    NoMerges(&'static str),
    /// The token, named here, is not made by any step, for the reason given.
    #[error("{0} cannot be banned, because {1}")]
    NotMade(String, &'static str),
    #[error("dropout skips merges, and a {0} model has none")]
    NoDropout(&'static str),
    /// The token cannot be added.
    #[error("cannot add the token")]
    Token(#[from] VocabError),
}

#[doc(hidden)]
impl Tokenizer {
    /// The same tokenizer, split by a [named pattern](super::PATTERN_NAMES) or a regular expression. An
    /// expression is read as this tokenizer's reference library would read it.
    pub fn with_pattern(&self, pattern: &str) -> Result<Tokenizer, VariantError> {
        let splitters = self.splitters.with_pattern(Pattern::parse_as(pattern, self.dialect)?, self.dialect);
        let change = format!("pattern {}", visible_within(pattern.as_bytes(), 16));
        let changed = self.changed(&change, |provenance| provenance.pattern = Some(pattern.to_owned()));
        Ok(Tokenizer { splitters: Arc::new(splitters), ..changed })
    }

    /// The same tokenizer with only its first `count` merges.
    pub fn with_max_merges(&self, count: usize) -> Result<Tokenizer, VariantError> {
        let model = self.model.with_max_merges(count).ok_or(VariantError::NoMerges(self.model.kind().name()))?;
        let change = format!("{} merges", grouped(count));
        Ok(Tokenizer { model, ..self.changed(&change, |provenance| provenance.max_merges = Some(count)) })
    }

    /// The same tokenizer, with `text` cut out before the model runs. As in Hugging Face, text that
    /// is already a token keeps its id, and new text takes the next free one.
    pub fn with_added_token(&self, text: &str) -> Result<Tokenizer, VariantError> {
        let change = format!("+{}", visible_within(text.as_bytes(), 16));
        let renamed = self.changed(&change, |provenance| provenance.added_tokens.push(text.to_owned()));
        if self.added.tokens().iter().any(|token| token.content == text) {
            return Ok(renamed);
        }
        let mut vocab = self.vocab().clone();
        let known = vocab
            .id_of_spelling(text)
            .filter(|&id| vocab.token(id).is_some_and(|token| token.label() == text.as_bytes()));
        let id = known.unwrap_or(vocab.id_limit());
        if text.is_empty() {
            return Err(VocabError::EmptyToken(id).into());
        }
        if known.is_none() {
            vocab.declare(id, text, TokenKind::Added)?;
        }
        let added = self.added.with(AddedToken { id, content: text.to_owned(), ..AddedToken::default() });
        Ok(Tokenizer { model: self.model.with_vocab(vocab), added: Arc::new(added), ..renamed })
    }

    /// The same tokenizer, in which no step makes the token `id`.
    pub fn with_ban(&self, id: TokenId) -> Result<Tokenizer, VariantError> {
        let token = self.vocab().token(id);
        let why_not = match token.map(Token::kind) {
            None => "the vocabulary has no such token",
            _ if self.can_ban(id) => {
                let mut steering = self.model.steering().clone();
                steering.banned.retain(|&banned| banned != id);
                steering.banned.push(id);
                return Ok(self.with_steering(steering));
            }
            Some(TokenKind::Special | TokenKind::Added) => "it is cut out of the text before the first step",
            Some(TokenKind::Unknown | TokenKind::ByteFallback) => "it stands in for text that has no other token",
            _ if matches!(self.model.kind(), ModelKind::Lookup(_)) => {
                "a plain table has no other way to spell its text"
            }
            Some(TokenKind::Ordinary | TokenKind::Continuation) if self.model.kind().is_bpe() => {
                "merging starts from it, and no step makes it"
            }
            _ => "no step makes it",
        };
        Err(VariantError::NotMade(format!("{:#}", Sentence(self.mention(id))), why_not))
    }

    pub fn can_ban(&self, id: TokenId) -> bool {
        self.vocab().token(id).is_some_and(|token| self.model.can_make(token))
    }

    pub fn without_ban(&self, id: TokenId) -> Tokenizer {
        let mut steering = self.model.steering().clone();
        steering.banned.retain(|&banned| banned != id);
        self.with_steering(steering)
    }

    /// The same tokenizer with this BPE dropout, or with none.
    pub fn with_dropout(&self, dropout: Option<Dropout>) -> Result<Tokenizer, VariantError> {
        let dropout = dropout.filter(|dropout| !dropout.probability.is_zero());
        if dropout.is_some() && !self.model.kind().is_bpe() {
            return Err(VariantError::NoDropout(self.model.kind().name()));
        }
        Ok(self.with_steering(Steering { dropout, ..self.model.steering().clone() }))
    }

    fn with_steering(&self, steering: Steering) -> Tokenizer {
        let [old, new] = [self.model.steering(), &steering].map(|steering| steering.name_suffix(self.vocab()));
        let name = self.about.name.replacen(&old, "", 1) + &new;
        Tokenizer { model: self.model.with_steering(steering), ..self.clone().named(&name) }
    }

    /// The same tokenizer with only the chat template that it calls `name`, if it has one.
    pub fn with_named_chat_template(&self, name: &str) -> Option<Tokenizer> {
        let (_, template) = self.about.chat_templates.iter().find(|(known, _)| known == name)?;
        let place = self.about.claims.templates.get(name).cloned().unwrap_or_default();
        Some(self.with_only_template(name, template, place))
    }

    /// The same tokenizer with this Jinja source as its only chat template. `file` says where it is from.
    pub fn with_chat_template(&self, file: &str, template: &str) -> Tokenizer {
        let mut changed = self.with_only_template(file, template, FileKey::whole(file));
        changed.about.files.push(file.into());
        changed
    }

    fn with_only_template(&self, choice: &str, template: &str, place: FileKey) -> Tokenizer {
        let change = format!("template {}", printable(choice.rsplit(['/', '\\']).next().unwrap_or(choice)));
        let mut changed = self.changed(&change, |provenance| provenance.chat_template = Some(choice.to_owned()));
        changed.about.chat_templates = vec![(About::DEFAULT_TEMPLATE.to_owned(), template.to_owned())];
        let claims = Arc::make_mut(&mut changed.about.claims);
        claims.templates = [(About::DEFAULT_TEMPLATE.to_owned(), place)].into();
        claims.go_template = None;
        // The templates that were not read no longer decide anything.
        let settled = |remark: Remark| if remark.affects_any(&[Topic::Chats]) { remark.affecting(&[]) } else { remark };
        changed.about.account = self.about.account.iter().cloned().map(settled).collect();
        Tokenizer { versions: self.versions.clone(), ..changed }
    }

    /// Whether its files still describe it, with none of the changes above.
    pub(crate) fn is_as_opened(&self) -> bool {
        let is_plain = |own: &Provenance| {
            *own == Provenance { name: own.name.clone(), lookup: own.lookup, ..Provenance::default() }
        };
        self.about.provenance.as_ref().is_some_and(is_plain) && self.model.steering().is_empty()
    }

    /// The same tokenizer under another name.
    pub fn named(mut self, name: &str) -> Tokenizer {
        name.clone_into(&mut self.about.name);
        self
    }

    fn changed(&self, change: &str, record: impl FnOnce(&mut Provenance)) -> Tokenizer {
        let mut changed = self.clone().named(&format!("{}, {change}", self.about.name));
        changed.about.provenance.as_mut().map(record);
        changed.versions = None;
        changed
    }

    /// The tokenizer that a chat is encoded with. A template spells control tokens, so they are
    /// recognised even by SentencePiece and tekken, as they are in transformers.
    pub fn for_chats(&self) -> Tokenizer {
        if self.added.tokens().iter().any(|token| token.special) {
            return self.clone();
        }
        let specials =
            self.vocab().special_tokens().into_iter().map(|token| AddedToken::special(token.id(), &token.spelling()));
        let tokens = specials.chain(self.added.tokens().iter().cloned()).collect();
        Tokenizer { added: Arc::new(AddedTokens::verbatim(tokens, self.added.matching)), ..self.clone() }
    }

    /// Keeps `versions`, with a note if a quick look finds them apart. `check` searches in earnest.
    pub(crate) fn depend_on(&mut self, versions: Versions) {
        let mut encoders = versions.tokenizers.each_ref().map(Tokenizer::encoder);
        let are_apart = AWKWARD.iter().any(|text| {
            let input = Options::default().add_special(true).input(text);
            let [older, newer] = encoders.each_mut().map(|encoder| encoder.encode(input));
            older != newer
        });
        drop(encoders);
        let [older, newer] = versions.names;
        let note = || format!("{older} and {newer} give some texts different ids; `mergewalk check` shows one");
        self.about.account.extend(are_apart.then(note).map(Remark::assumed));
        self.versions = Some(Arc::new(versions));
    }
}
