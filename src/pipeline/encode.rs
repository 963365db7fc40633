//! Encoding texts to their final tokens.

use super::{
    Input, Options, Slot, Tokenizer,
    added::Pass,
    bulk::{END_OF_TEXT, Exchange, IdSink, JoinedTexts, Memory, of_each_text},
    piece_cache::PieceCache,
    run::Sink,
    view::View,
};
use crate::{
    model::{Bpe, EncodeError, Role, Symbol},
    text::Origin,
    vocab::TokenId,
};
use std::ops::Range;

/// The tokens of a text. All four lists have an entry per token.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Encoding {
    /// The ids.
    pub ids: Vec<TokenId>,
    /// The bytes of the original text that each covers; `0..0` for a token of the template.
    pub spans: Vec<Range<usize>>,
    /// The type ids.
    pub type_ids: Vec<u32>,
    /// Which text each span points into.
    pub roles: Vec<Role>,
}

/// Encodes texts one after another. Get one from [`Tokenizer::encoder`], one per thread.
#[derive(Debug)]
pub struct Encoder<'t> {
    pub(crate) tokenizer: &'t Tokenizer,
    memory: Memory,
    pieces: PieceCache,
}

impl<'t> Encoder<'t> {
    pub(super) fn new(tokenizer: &'t Tokenizer) -> Self {
        Encoder { tokenizer, memory: Memory::default(), pieces: PieceCache::default() }
    }

    /// Shares what it learns through `exchange`, whose other members must have the same tokenizer.
    pub(crate) fn sharing(mut self, exchange: Option<&Exchange>) -> Self {
        if let Some(exchange) = exchange {
            self.memory.join(exchange);
        }
        self
    }

    /// The ids of a text.
    pub fn encode<'a>(&mut self, input: impl Into<Input<'a>>) -> Result<Vec<TokenId>, EncodeError> {
        let mut ids = Vec::new();
        self.encode_into(input, &mut ids)?;
        Ok(ids)
    }

    /// Appends the ids of a text to `ids`.
    pub fn encode_into<'a>(&mut self, input: impl Into<Input<'a>>, ids: &mut Vec<TokenId>) -> Result<(), EncodeError> {
        let input = input.into();
        // The fast way reuses the ids of a word, which dropout draws afresh in each place.
        if self.tokenizer.has_dropout() {
            return self.encode_with_spans(input).map(|encoding| ids.extend(encoding.ids));
        }
        self.tokenizer.run(input, &mut IdSink::new(self.tokenizer, &mut self.memory, ids, input.text.len()))
    }

    /// Puts the ids of all the texts into `ids`, without the template, and gives the ids of each.
    pub(crate) fn encode_each<'i>(
        &mut self,
        texts: &JoinedTexts,
        options: Options,
        ids: &'i mut Vec<TokenId>,
    ) -> Result<impl Iterator<Item = &'i [TokenId]> + use<'i>, EncodeError> {
        ids.clear();
        if let Some(scanner) = texts.only_stage(self.tokenizer, options) {
            IdSink::new(self.tokenizer, &mut self.memory, ids, texts.buffer.len()).scan_joined(scanner, texts)?;
        } else {
            for text in texts.iter() {
                self.encode_into(options.add_special(false).input(text), ids)?;
                ids.push(END_OF_TEXT);
            }
        }
        Ok(of_each_text(ids))
    }

    /// What [`encode_with_spans`](Self::encode_with_spans) gives for each of the texts.
    #[doc(hidden)]
    pub fn encode_each_with_spans(
        &mut self,
        texts: &JoinedTexts,
        options: Options,
    ) -> Vec<Result<Encoding, EncodeError>> {
        let tokenizer = self.tokenizer;
        let scanner = tokenizer.ids_give_spans().then(|| texts.only_stage(tokenizer, options)).flatten();
        let mut ids = Vec::new();
        let mut scan = |scanner| {
            IdSink::new(tokenizer, &mut self.memory, &mut ids, texts.buffer.len()).scan_joined(scanner, texts).is_ok()
        };
        if !scanner.is_some_and(&mut scan) {
            return texts.iter().map(|text| self.encode_with_spans(options.input(text))).collect();
        }
        let slots = tokenizer.template.slots(false);
        let complete = |own: &[TokenId]| {
            let mut encoding = Encoding::with_capacity(own.len() + slots.len());
            for &slot in slots {
                match slot {
                    Slot::Token { id, type_id } if options.add_special => {
                        encoding.push(id, 0..0, Role::Template, type_id)
                    }
                    Slot::Token { .. } => {}
                    Slot::Input { role, type_id } => {
                        encoding.ids.extend_from_slice(own);
                        encoding.span_new_ids(tokenizer, Origin::default(), role, type_id);
                    }
                }
            }
            Ok(encoding)
        };
        of_each_text(&ids).map(complete).collect()
    }

    /// The ids of a text, with the place and type id of each.
    pub fn encode_with_spans<'a>(&mut self, input: impl Into<Input<'a>>) -> Result<Encoding, EncodeError> {
        let tokenizer = self.tokenizer;
        let input = input.into();
        // Short texts would spend much of their time growing four vectors.
        let encoding = Encoding::with_capacity(input.text.len().min(1 << 10) / 3);
        let mut sink = SpanSink { encoder: self, encoding, role: Role::Text, type_id: 0 };
        tokenizer.run(input, &mut sink)?;
        Ok(sink.encoding)
    }
}

impl Tokenizer {
    /// Whether every byte of a normalized text is in exactly one token, so that the fast way to ids gives spans too.
    fn ids_give_spans(&self) -> bool {
        matches!(&self.splitters.stages[..], [splitter] if splitter.scanner().is_some())
            && self.model.as_bpe().is_some_and(Bpe::keeps_every_byte)
            && !self.has_dropout()
    }
}

struct SpanSink<'e, 't> {
    encoder: &'e mut Encoder<'t>,
    encoding: Encoding,
    role: Role,
    type_id: u32,
}

impl Encoding {
    fn with_capacity(tokens: usize) -> Self {
        Encoding {
            ids: Vec::with_capacity(tokens),
            spans: Vec::with_capacity(tokens),
            roles: Vec::with_capacity(tokens),
            type_ids: Vec::with_capacity(tokens),
        }
    }

    fn push(&mut self, id: TokenId, span: Range<usize>, role: Role, type_id: u32) {
        self.ids.push(id);
        self.spans.push(span);
        self.roles.push(role);
        self.type_ids.push(type_id);
    }

    /// Completes the ids that have no spans yet. They spell a whole text, which has `origin`.
    fn span_new_ids(&mut self, tokenizer: &Tokenizer, origin: Origin<'_>, role: Role, type_id: u32) {
        let vocab = tokenizer.vocab();
        let mut end = 0;
        self.spans.extend(self.ids[self.spans.len()..].iter().map(|&id| {
            let start = end;
            end += vocab.key_len(id);
            origin.source(start..end)
        }));
        self.type_ids.resize(self.ids.len(), type_id);
        self.roles.resize(self.ids.len(), role);
    }
}

impl Sink for SpanSink<'_, '_> {
    fn begin(&mut self, role: Role, type_id: u32) {
        self.role = role;
        self.type_id = type_id;
    }

    fn inserted(&mut self, id: TokenId) {
        self.encoding.push(id, 0..0, self.role, self.type_id);
    }

    fn added(&mut self, id: TokenId, view: View<'_>, _: Pass) {
        self.encoding.push(id, view.source(), self.role, self.type_id);
    }

    fn take_normalized(&mut self, view: View<'_>) -> Option<Result<(), EncodeError>> {
        let Encoder { tokenizer, memory, .. } = &mut *self.encoder;
        tokenizer.ids_give_spans().then_some(())?;
        let outcome = IdSink::new(tokenizer, memory, &mut self.encoding.ids, view.text.len()).take_normalized(view)?;
        self.encoding.span_new_ids(tokenizer, view.origin, self.role, self.type_id);
        Some(outcome)
    }

    fn piece(&mut self, bytes: &[u8], origin: Origin<'_>) -> Result<(), EncodeError> {
        let Encoder { tokenizer, memory, pieces } = &mut *self.encoder;
        let key = PieceCache::key(bytes).filter(|_| !tokenizer.has_dropout());
        let mut push =
            |token: &Symbol| self.encoding.push(token.id, origin.source(token.range()), self.role, self.type_id);
        if let Some(tokens) = key.and_then(|key| pieces.get(key)) {
            tokens.iter().for_each(push);
            return Ok(());
        }
        tokenizer.model.tokenize_at(bytes, origin, self.role, &mut memory.scratch, &mut memory.tokens)?;
        if let Some(key) = key {
            pieces.insert(key, &memory.tokens);
        }
        memory.tokens.iter().for_each(&mut push);
        Ok(())
    }
}
