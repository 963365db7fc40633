//! The stages around a model, as each version of transformers sets them up for each class.
//!
//! Version 4 takes the stages of `tokenizer.json` and adjusts a few. Version 5 keeps only its
//! model and template, and builds the rest from the class.

use super::class::Class;
use crate::{
    Tokenizer,
    load::{
        Result,
        config::{Config, Numbering, Wanted},
        json::bert_normalizers,
    },
    model::{ModelKind, Role},
    pipeline::{
        AddedToken, AddedTokens, Format, Matching, Slot, Template,
        normalize::{Form, Normalizer},
        split::{Behavior, CharKind, Dialect, Known, Matcher, Prefixing, Splitter, Splitters},
    },
    vocab::{TokenId, TokenKind, notation::SPACE_MARKER},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

const DEFAULT_EXTRA_IDS: u64 = 100;
/// Far above any real number of T5's sentinels.
const MAX_EXTRA_IDS: u64 = 100_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Version {
    Four,
    Five,
}

/// Normalizers and splitters are kept together, since a class may do the same job in either stage.
#[derive(Clone, PartialEq)]
pub(super) struct TextStages {
    pub normalizers: Vec<Normalizer>,
    pub splitters: Splitters,
}

#[derive(Clone, PartialEq)]
pub(super) struct Setup {
    pub added: Vec<AddedToken>,
    pub text: TextStages,
    pub template: Template,
}

impl Setup {
    pub fn of(tokenizer: &Tokenizer) -> Setup {
        let text =
            TextStages { normalizers: tokenizer.normalizers.to_vec(), splitters: (*tokenizer.splitters).clone() };
        Setup { added: tokenizer.added.tokens().to_vec(), text, template: tokenizer.template.clone() }
    }

    /// Builds a tokenizer from the model of `base` and these stages.
    pub fn around(self, base: &Tokenizer, splits_special: bool) -> Result<Tokenizer> {
        let mut tokenizer = base.clone();
        if self.added != base.added.tokens() {
            let mut vocab = base.vocab().clone();
            for token in &self.added {
                vocab.declare(
                    token.id,
                    &token.content,
                    if token.special { TokenKind::Special } else { TokenKind::Added },
                )?;
            }
            tokenizer.model = base.model.with_vocab(vocab);
        }
        if self.added != base.added.tokens() || *self.text.normalizers != *base.normalizers || splits_special {
            let mut added = AddedTokens::new(self.added, Matching::Leftmost, &self.text.normalizers)?;
            added.splits_special = splits_special;
            added.language_codes = base.added.language_codes.clone();
            tokenizer.added = Arc::new(added);
        }
        tokenizer.normalizers = self.text.normalizers.into();
        tokenizer.splitters = Arc::new(self.text.splitters);
        tokenizer.template = self.template;
        Ok(tokenizer)
    }
}

/// T5's sentinels, from `<extra_id_0>` on.
pub(super) fn extra_ids(config: &Config) -> impl DoubleEndedIterator<Item = String> + use<> {
    let count = config.setting("extra_ids").and_then(|(_, count)| count.as_u64()).unwrap_or(DEFAULT_EXTRA_IDS);
    (0..count.min(MAX_EXTRA_IDS)).map(|number| format!("<extra_id_{number}>"))
}

pub(super) struct Builder<'a> {
    pub version: Version,
    pub class: Class,
    pub config: &'a Config,
    /// The tokenizer as loaded from its own file, before any settings are applied.
    pub base: &'a Tokenizer,
}

impl Builder<'_> {
    pub fn setup(&self) -> Result<Setup> {
        let own = Setup::of(self.base);
        let added = self.added();
        let text = match (self.version, self.base.about.format) {
            _ if !self.suits_model() => own.text,
            (Version::Four, Format::SentencePiece) => self.converted()?.unwrap_or(own.text),
            (Version::Four, _) => self.adjusted(own.text)?,
            (Version::Five, _) => self.rebuilt()?.unwrap_or(own.text),
        };
        Ok(Setup { template: self.template(&added).unwrap_or(own.template), added, text })
    }

    /// For a SentencePiece model, the generic class has the same default tokens as Llama.
    fn default_tokens(&self) -> Vec<(&'static str, &'static str)> {
        if self.class == Class::Generic && self.is_converted() { Class::Llama } else { self.class }.default_tokens()
    }

    pub fn wanted(&self) -> Vec<Wanted> {
        let mut wanted = self.config.wanted_tokens(&self.default_tokens());
        if self.class == Class::T5 {
            wanted.extend(extra_ids(self.config).map(|token| Wanted::by_default(&token)));
        }
        wanted
    }

    fn added(&self) -> Vec<AddedToken> {
        let wanted = self.wanted();
        let own = self.base.added.tokens();
        let mut added = Wanted::add_all(&wanted, own, self.base.vocab(), Numbering::Counted);
        let in_order = wanted.iter().map(Wanted::content);
        let wanted: FxHashSet<_> = in_order.clone().collect();
        let is_rebuilt = self.version == Version::Five && self.class != Class::Generic;
        match self.base.about.format {
            Format::TokenizerJson if is_rebuilt && self.config.lists_added_tokens() => {
                // The list in `tokenizer.json` is dropped, so added tokens that are not in the model get new ids.
                let is_outside = |content: &str| !self.base.vocab().is_in_model(content);
                let first_id = added.iter().filter(|token| is_outside(&token.content)).map(|token| token.id).min();
                let mut ids = FxHashMap::default();
                for content in in_order.filter(|content| is_outside(content)) {
                    let next = first_id.unwrap_or(0).saturating_add(ids.len() as TokenId);
                    ids.entry(content).or_insert(next);
                }
                added.retain(|token| wanted.contains(&*token.content));
                added.iter_mut().for_each(|token| token.id = *ids.get(&*token.content).unwrap_or(&token.id));
            }
            // The Unigram model matches user-defined pieces itself, so they are not added tokens.
            Format::SentencePiece if is_rebuilt && self.base.model.kind() == ModelKind::Unigram => {
                added.retain(|token| token.special || wanted.contains(&*token.content));
            }
            _ => {}
        }
        added
    }

    /// Whether the class is meant for this kind of model. If it is not, the file's own stages are kept.
    fn suits_model(&self) -> bool {
        let kind = self.base.model.kind();
        match self.class {
            Class::Generic | Class::Marian => true,
            Class::Llama | Class::Gemma => kind == ModelKind::CharBpe || self.is_converted(),
            Class::T5 | Class::XlmRoberta | Class::DebertaV2 | Class::Albert => {
                kind == ModelKind::Unigram || self.is_converted()
            }
            Class::Gpt2 | Class::GptNeoX | Class::Qwen2 | Class::Roberta => kind == ModelKind::ByteBpe,
            Class::Bert | Class::MpNet => kind == ModelKind::WordPiece,
        }
    }

    fn is_converted(&self) -> bool {
        self.base.about.format == Format::SentencePiece
    }

    fn flag(&self, key: &str, default: bool) -> bool {
        self.config.flag(key).unwrap_or(default)
    }

    fn charsmap(&self) -> Option<Normalizer> {
        self.base.normalizers.iter().find(|step| matches!(step, Normalizer::Precompiled(_))).cloned()
    }

    fn prefixing(&self, is_legacy: bool) -> Prefixing {
        match self.flag("add_prefix_space", true) {
            true if is_legacy => Prefixing::Always,
            true => Prefixing::First,
            false => Prefixing::Never,
        }
    }

    fn bert_normalizers(&self) -> Vec<Normalizer> {
        let pads_cjk = self.flag("tokenize_chinese_chars", true);
        let lowercase = self.flag("do_lower_case", true);
        bert_normalizers(true, pads_cjk, self.config.flag("strip_accents"), lowercase)
    }

    fn byte_level(&self) -> Vec<Splitter> {
        let prefix = self.flag("add_prefix_space", false).then_some(Splitter::PrefixSpace);
        prefix.into_iter().chain([Splitter::isolating(Matcher::Known(Known::GPT2))]).collect()
    }

    fn albert_normalizers(&self) -> Vec<Normalizer> {
        let quotes = ["``", "''"]
            .map(|quote| Normalizer::Replace { matcher: Matcher::Literal(quote.into()), with: "\"".into() });
        let accents = [Normalizer::Unicode(Form::Nfkd), Normalizer::StripAccents];
        let accents = accents.into_iter().filter(|_| !self.flag("keep_accents", false));
        let lowercase = self.flag("do_lower_case", true).then_some(Normalizer::Lowercase);
        quotes.into_iter().chain(accents).chain(lowercase).chain(self.charsmap()).collect()
    }

    /// The stages in version 4, for a file that has stages of its own.
    fn adjusted(&self, mut own: TextStages) -> Result<TextStages> {
        // Setting `add_prefix_space` makes these classes convert their SentencePiece model again.
        if matches!(self.class, Class::Llama | Class::T5) && self.config.flag("add_prefix_space").is_some() {
            return Ok(self.converted()?.unwrap_or(own));
        }
        if matches!(self.class, Class::Bert | Class::MpNet) && own.normalizers.first() == Some(&Normalizer::BertClean) {
            own.normalizers = self.bert_normalizers();
        }
        let unprefixed = own.splitters.stages.strip_prefix(&[Splitter::PrefixSpace]).unwrap_or(&own.splitters.stages);
        if self.base.vocab().is_byte_level() && unprefixed == [Splitter::isolating(Matcher::Known(Known::GPT2))] {
            own.splitters = Splitters::new(self.byte_level());
        }
        Ok(own)
    }

    /// The stages in version 4, for a SentencePiece model.
    fn converted(&self) -> Result<Option<TextStages>> {
        let is_legacy = self.flag("legacy", true);
        let usual =
            || Ok::<_, crate::load::Problem>([self.charsmap(), Some(STRIP_END), Some(spaces_to(SPACE_MARKER)?)]);
        Ok(Some(match self.class {
            Class::Llama if is_legacy => {
                let prefix = self.flag("add_prefix_space", true).then(|| Normalizer::Prepend(SPACE_MARKER.into()));
                stages([prefix, Some(Normalizer::replace_spaces(SPACE_MARKER))], [])
            }
            Class::Llama => stages([], [metaspace(self.prefixing(false), false)]),
            Class::Gemma => gemma(),
            Class::T5 => stages(usual()?, [metaspace(self.prefixing(is_legacy), true)]),
            Class::XlmRoberta => stages(usual()?, [metaspace(Prefixing::Always, true)]),
            Class::DebertaV2 => self.deberta([Some(STRIP), self.charsmap(), Some(spaces_to(' ')?)], Prefixing::Always),
            Class::Albert => {
                let normalizers = self.albert_normalizers().into_iter().chain([spaces_to(' ')?]).map(Some);
                stages(normalizers, [metaspace(Prefixing::Always, true)])
            }
            _ => return Ok(None),
        }))
    }

    /// The stages in version 5, which builds them from the class.
    fn rebuilt(&self) -> Result<Option<TextStages>> {
        let by_words = |prefixing| [Splitter::removing(CharKind::Whitespace), metaspace(prefixing, true)];
        let nfc = || [Some(Normalizer::Unicode(Form::Nfc))];
        Ok(Some(match self.class {
            Class::Generic if self.is_converted() => {
                let as_llama = Builder { class: Class::Llama, ..*self };
                let Some(mut stages) = as_llama.converted()? else { return Ok(None) };
                if self.base.normalizers.contains(&STRIP) {
                    stages.normalizers.splice(..0, [STRIP, spaces_to(' ')?]);
                }
                stages
            }
            Class::Generic | Class::Marian => return Ok(None),
            Class::Llama => stages([], [metaspace(self.prefixing(self.flag("legacy", false)), false)]),
            Class::Gemma => gemma(),
            Class::T5 => stages([self.charsmap()], by_words(Prefixing::Always)),
            Class::XlmRoberta => stages([self.charsmap()], by_words(self.prefixing(true))),
            Class::DebertaV2 => {
                let normalizers = match self.charsmap() {
                    Some(map) => [map, STRIP_END, spaces_to(' ')?],
                    None => [replace(r"\s{2,}|[\n\r\t]", ' ')?, Normalizer::Unicode(Form::Nfc), STRIP_END],
                };
                let prefixing = if self.flag("add_prefix_space", true) { Prefixing::Always } else { Prefixing::First };
                self.deberta(normalizers.map(Some), prefixing)
            }
            Class::Albert => stages(self.albert_normalizers().into_iter().map(Some), by_words(self.prefixing(true))),
            Class::Gpt2 | Class::Roberta => stages([], self.byte_level()),
            Class::GptNeoX => stages(nfc(), self.byte_level()),
            Class::Qwen2 => {
                let prefix = self.flag("add_prefix_space", false).then_some(Splitter::PrefixSpace);
                stages(nfc(), [Splitter::isolating(Matcher::Known(Known::QWEN2))].into_iter().chain(prefix))
            }
            Class::Bert | Class::MpNet => stages(self.bert_normalizers().into_iter().map(Some), Splitter::bert()),
        }))
    }

    fn deberta(&self, normalizers: [Option<Normalizer>; 3], prefixing: Prefixing) -> TextStages {
        let lowercase = self.flag("do_lower_case", false).then_some(Normalizer::Lowercase);
        let punctuation = Splitter::isolating(Matcher::Kind(CharKind::Punctuation));
        let punctuation = self.flag("split_by_punct", false).then_some(punctuation);
        stages([lowercase].into_iter().chain(normalizers), punctuation.into_iter().chain([metaspace(prefixing, true)]))
    }

    /// The class's template, or `None` if the file's template is kept.
    fn template(&self, added: &[AddedToken]) -> Option<Template> {
        let defaults = self.default_tokens();
        let id = |role: &str| -> Option<TokenId> {
            let default = || Some(defaults.iter().find(|(known, _)| *known == role)?.1);
            let content = if self.config.setting(role).is_some() { self.config.token(role) } else { default() }?;
            added.iter().find(|token| token.content == content).map(|token| token.id)
        };
        let by_flags = |adds_bos| {
            let bos = id("bos_token").filter(|_| self.flag("add_bos_token", adds_bos));
            Template::around(bos, id("eos_token").filter(|_| self.flag("add_eos_token", false)))
        };
        let is_built = self.is_converted() || self.version == Version::Five;
        Some(match (self.class, self.version) {
            (Class::Llama | Class::Gemma, Version::Four) => by_flags(true),
            (Class::Llama | Class::Gemma | Class::Generic, Version::Five) if self.is_converted() => by_flags(false),
            (Class::GptNeoX, Version::Five) if self.base.about.format == Format::TokenizerJson => Template::default(),
            (Class::GptNeoX, _) => by_flags(false),
            (Class::T5, _) if is_built => of_one_type(Template::around(None, id("eos_token"))),
            (Class::Marian, _) => {
                let (text, pair) = [Role::Text, Role::Pair].map(|role| Slot::Input { role, type_id: 0 }).into();
                let end = Slot::Token { id: id("eos_token")?, type_id: 0 };
                Template { single: vec![text, end], pair: vec![text, pair, end] }
            }
            (Class::XlmRoberta | Class::Roberta, _) if is_built => {
                Template::roberta(id("cls_token")?, id("sep_token")?)
            }
            (Class::DebertaV2 | Class::Bert, _) if is_built => Template::bert(id("cls_token")?, id("sep_token")?),
            (Class::Albert, _) if self.is_converted() => Template::bert(id("cls_token")?, id("sep_token")?),
            _ => return None,
        })
    }
}

pub(super) const STRIP: Normalizer = Normalizer::Strip { left: true, right: true };
const STRIP_END: Normalizer = Normalizer::Strip { left: false, right: true };

fn stages(
    normalizers: impl IntoIterator<Item = Option<Normalizer>>,
    splitters: impl IntoIterator<Item = Splitter>,
) -> TextStages {
    let splitters = Splitters::new(splitters.into_iter().collect());
    TextStages { normalizers: normalizers.into_iter().flatten().collect(), splitters }
}

fn gemma() -> TextStages {
    let at_spaces = Splitter::Split {
        matcher: Matcher::Literal(" ".into()),
        behavior: Behavior::MergedWithPrevious,
        invert: false,
    };
    stages([Some(Normalizer::replace_spaces(SPACE_MARKER))], [at_spaces])
}

fn metaspace(prefixing: Prefixing, split: bool) -> Splitter {
    Splitter::Metaspace { marker: SPACE_MARKER, prefixing, split }
}

fn replace(pattern: &str, with: char) -> Result<Normalizer> {
    Ok(Normalizer::Replace { matcher: Matcher::regex(pattern, Dialect::Oniguruma)?, with: with.into() })
}

fn spaces_to(with: char) -> Result<Normalizer> {
    replace(" {2,}", with)
}

fn of_one_type(template: Template) -> Template {
    Template { pair: template.pair.iter().map(|slot| slot.with_type_id(0)).collect(), ..template }
}
