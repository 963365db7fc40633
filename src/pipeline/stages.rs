//! The text after each stage of the pipeline.

use super::{Input, Tokenizer, added::Pass, run::Sink, view::View};
use crate::{
    model::{EncodeError, Model, Role, Scratch},
    text::Origin,
    vocab::TokenId,
};
use std::ops::Range;

/// A stage of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Cuts added and special tokens out of the text.
    AddedTokens,
    /// Rewrites the text between them.
    Normalize,
    /// Cuts that into pieces.
    Split,
    /// Turns each piece into tokens.
    Model,
    /// Puts tokens such as BOS around them.
    Template,
}

impl Stage {
    /// The stages in the order that they run.
    pub const ALL: &[Stage] = &[Stage::AddedTokens, Stage::Normalize, Stage::Split, Stage::Model, Stage::Template];

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Stage::AddedTokens => "added-tokens",
            Stage::Normalize => "normalize",
            Stage::Split => "split",
            Stage::Model => "model",
            Stage::Template => "template",
        }
    }
}

/// A segment, piece or token in the output of a stage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// The text that it covers at this stage.
    pub bytes: Vec<u8>,
    /// For each of those bytes, the bytes of the original text that it came from.
    pub sources: Vec<Range<usize>>,
    /// Its token, once it has one.
    pub id: Option<TokenId>,
    /// The input that it belongs to.
    pub role: Role,
    /// The type id that the template gives it.
    pub type_id: u32,
}

impl Part {
    /// Its bytes in the original text.
    pub fn source(&self) -> Range<usize> {
        self.sources.first().zip(self.sources.last()).map_or(0..0, |(first, last)| first.start..last.end)
    }
}

/// What each stage made of one input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stages([Vec<Part>; Stage::ALL.len()]);

impl Stages {
    /// The output of one stage.
    pub fn after(&self, stage: Stage) -> &[Part] {
        &self.0[stage as usize]
    }
}

#[doc(hidden)]
impl Tokenizer {
    /// The text after each stage. It keeps a source for every byte, so it suits short texts.
    pub fn stages<'a>(&self, input: impl Into<Input<'a>>) -> Result<Stages, EncodeError> {
        let mut sink = StageSink { model: &self.model, stages: Stages::default(), role: Role::Text, type_id: 0 };
        self.run(input.into(), &mut sink)?;
        Ok(sink.stages)
    }

    /// What a stage is set up to do, one phrase per component. It is empty if the stage does nothing.
    pub fn describe(&self, stage: Stage) -> Vec<String> {
        match stage {
            Stage::AddedTokens => self.added.describe(),
            Stage::Normalize => self.normalizers.iter().map(ToString::to_string).collect(),
            Stage::Split => self.splitters.stages.iter().map(ToString::to_string).collect(),
            Stage::Model => vec![self.model.kind().name().to_owned()],
            Stage::Template => self.template.describe(self.vocab()),
        }
    }
}

struct StageSink<'m> {
    model: &'m Model,
    stages: Stages,
    role: Role,
    type_id: u32,
}

impl StageSink<'_> {
    /// Adds a part to the output of `first` and, if it has an id, of every later stage.
    fn record(&mut self, first: Stage, bytes: &[u8], origin: Origin<'_>, id: Option<TokenId>) {
        let sources = (0..bytes.len()).map(|at| origin.source(at..at + 1)).collect();
        let part = Part { bytes: bytes.to_vec(), sources, id, role: self.role, type_id: self.type_id };
        let last = if id.is_some() { Stage::Template } else { first };
        self.stages.0[first as usize..=last as usize].iter_mut().for_each(|parts| parts.push(part.clone()));
    }
}

impl Sink for StageSink<'_> {
    fn begin(&mut self, role: Role, type_id: u32) {
        self.role = role;
        self.type_id = type_id;
    }

    fn inserted(&mut self, id: TokenId) {
        self.record(Stage::Template, &[], Origin::default(), Some(id));
    }

    fn added(&mut self, id: TokenId, view: View<'_>, pass: Pass) {
        let stage = if pass == Pass::Raw { Stage::AddedTokens } else { Stage::Normalize };
        self.record(stage, view.text.as_bytes(), view.origin, Some(id));
    }

    fn segment(&mut self, raw: View<'_>) {
        self.record(Stage::AddedTokens, raw.text.as_bytes(), raw.origin, None);
    }

    fn normalized(&mut self, view: View<'_>) {
        self.record(Stage::Normalize, view.text.as_bytes(), view.origin, None);
    }

    fn piece(&mut self, bytes: &[u8], origin: Origin<'_>) -> Result<(), EncodeError> {
        self.record(Stage::Split, bytes, origin, None);
        let mut tokens = Vec::new();
        self.model.tokenize_at(bytes, origin, self.role, &mut Scratch::default(), &mut tokens)?;
        for token in tokens {
            self.record(Stage::Model, &bytes[token.range()], origin.advanced(token.start as usize), Some(token.id));
        }
        Ok(())
    }
}
