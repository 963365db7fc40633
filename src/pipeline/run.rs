//! The one pipeline. A sink decides how much of what passes through it is kept.

use super::{
    Slot, Tokenizer,
    added::{Found, Pass},
    normalize,
    view::{Rewritten, View},
};
use crate::{
    model::{EncodeError, Layout, Piece, Role},
    text::Origin,
    vocab::TokenId,
};

/// Choices that change the ids of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Apply the template (BOS, CLS, SEP). Off by default.
    pub add_special: bool,
    /// Recognise special tokens spelled in the text. On by default.
    pub parse_special: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options { add_special: false, parse_special: true }
    }
}

impl Options {
    /// Sets whether the template is applied.
    pub fn add_special(self, add_special: bool) -> Self {
        Options { add_special, ..self }
    }

    /// Sets whether special tokens are recognised in the text.
    pub fn parse_special(self, parse_special: bool) -> Self {
        Options { parse_special, ..self }
    }

    /// `text` with these options.
    pub fn input(self, text: &str) -> Input<'_> {
        Input { text, pair: None, options: self }
    }
}

/// What to encode. A plain `&str` converts into one with the default options.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Input<'a> {
    /// The text.
    pub text: &'a str,
    /// A second text, for models that take pairs.
    pub pair: Option<&'a str>,
    /// How to treat special tokens.
    pub options: Options,
}

impl<'a> Input<'a> {
    /// Sets the second text.
    pub fn with_pair(self, pair: Option<&'a str>) -> Self {
        Input { pair, ..self }
    }

    /// The text that spans of this `role` point into.
    pub(crate) fn text_of(self, role: Role) -> &'a str {
        match role {
            Role::Text => self.text,
            Role::Pair => self.pair.unwrap_or(""),
            Role::Template => "",
        }
    }
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Input<'a> {
    fn from(text: &'a T) -> Self {
        Options::default().input(text.as_ref())
    }
}

/// Receives a text in order, as the stages before the model leave it.
pub(super) trait Sink {
    /// Whether it reads origins. Keeping them costs time.
    const TRACKS_ORIGINS: bool = true;

    fn begin(&mut self, _role: Role, _type_id: u32) {}

    /// A token from the template.
    fn inserted(&mut self, id: TokenId);

    /// An added token, with the text that it takes up.
    fn added(&mut self, id: TokenId, view: View<'_>, pass: Pass);

    /// A stretch between added tokens, before and after normalizing.
    fn segment(&mut self, _raw: View<'_>) {}
    fn normalized(&mut self, _view: View<'_>) {}

    /// A sink with a faster way may run the remaining stages on these itself.
    fn take_segment(&mut self, _raw: View<'_>) -> Option<Result<(), EncodeError>> {
        None
    }

    fn take_normalized(&mut self, _view: View<'_>) -> Option<Result<(), EncodeError>> {
        None
    }

    /// Input for the model.
    fn piece(&mut self, bytes: &[u8], origin: Origin<'_>) -> Result<(), EncodeError>;
}

impl Tokenizer {
    pub(super) fn run<S: Sink>(&self, input: Input<'_>, sink: &mut S) -> Result<(), EncodeError> {
        let tracked = S::TRACKS_ORIGINS || self.splitters.asks_for_origins();
        for &slot in self.template.slots(input.pair.is_some()) {
            match slot {
                Slot::Token { id, type_id } if input.options.add_special => {
                    sink.begin(Role::Template, type_id);
                    sink.inserted(id);
                }
                Slot::Token { .. } => {}
                Slot::Input { role, type_id } => {
                    sink.begin(role, type_id);
                    self.run_text(View::original(input.text_of(role), tracked), input.options, sink)?;
                }
            }
        }
        Ok(())
    }

    fn run_text(&self, text: View<'_>, options: Options, sink: &mut impl Sink) -> Result<(), EncodeError> {
        self.added.cut_out(text, Pass::Raw, options.parse_special, |found| match found {
            Found::Token(id, view) => {
                sink.added(id, view, Pass::Raw);
                Ok(())
            }
            Found::Text(segment) => self.run_segment(segment, options, sink),
        })
    }

    fn run_segment(&self, segment: View<'_>, options: Options, sink: &mut impl Sink) -> Result<(), EncodeError> {
        sink.segment(segment);
        if let Some(outcome) = sink.take_segment(segment) {
            return outcome;
        }
        let rewritten = normalize::apply(&self.normalizers, segment)?;
        self.added.cut_out(Rewritten::or(&rewritten, segment), Pass::Normalized, options.parse_special, |found| {
            match found {
                Found::Token(id, view) => {
                    sink.added(id, view, Pass::Normalized);
                    Ok(())
                }
                Found::Text(normalized) => {
                    sink.normalized(normalized);
                    sink.take_normalized(normalized)
                        .unwrap_or_else(|| self.splitters.split(normalized, |bytes, origin| sink.piece(bytes, origin)))
                }
            }
        })
    }

    /// The pieces that the model would be given.
    pub(crate) fn pieces(&self, input: Input<'_>) -> Result<Vec<Piece>, EncodeError> {
        Ok(self.layout(input)?.pieces().collect())
    }

    pub(crate) fn layout(&self, input: Input<'_>) -> Result<Layout, EncodeError> {
        let mut layout = Layout::default();
        self.run(input, &mut layout)?;
        Ok(layout)
    }

    /// Reports the pieces of `text` in order, each with its id if it is an added token.
    pub(crate) fn for_each_piece(
        &self,
        text: &str,
        report: impl FnMut(&[u8], Option<TokenId>),
    ) -> Result<(), EncodeError> {
        self.run(text.into(), &mut PieceSink(report))
    }
}

impl Sink for Layout {
    fn begin(&mut self, role: Role, type_id: u32) {
        self.begin_section(role, type_id);
    }

    fn inserted(&mut self, id: TokenId) {
        self.push_inserted(id);
    }

    fn added(&mut self, id: TokenId, view: View<'_>, _: Pass) {
        self.push(view.text.as_bytes(), view.origin, Some(id));
    }

    fn piece(&mut self, bytes: &[u8], origin: Origin<'_>) -> Result<(), EncodeError> {
        self.push(bytes, origin, None);
        Ok(())
    }
}

struct PieceSink<F>(F);

impl<F: FnMut(&[u8], Option<TokenId>)> Sink for PieceSink<F> {
    const TRACKS_ORIGINS: bool = false;

    fn inserted(&mut self, _: TokenId) {}

    fn added(&mut self, id: TokenId, view: View<'_>, _: Pass) {
        (self.0)(view.text.as_bytes(), Some(id));
    }

    fn piece(&mut self, bytes: &[u8], _: Origin<'_>) -> Result<(), EncodeError> {
        (self.0)(bytes, None);
        Ok(())
    }
}
