//! From a conversation to its text, and to what is known about each part of that text.

use super::{
    ChatError, ChatTemplate, Conversation, MaskSource,
    failure::{Failure, FailureKind},
    invocation::Invocation,
    jinja::{Output, Template},
    mask,
    memo::Memo,
    rendering::{Detail, Rendering},
    sources,
};
use crate::Tokenizer;
use minijinja::value::Serde;

/// Runs chat templates. One that comes with a model is not to be trusted, so the `mergewalk`
/// program has a renderer that passes each call on to [`InProcess`] in a process with limits.
pub trait Renderer: Sync {
    /// Renders `conversation` by `template`.
    fn render(
        &self,
        template: &ChatTemplate<'_>,
        conversation: &Conversation,
        detail: Detail,
    ) -> Result<Rendering, Failure>;

    /// The same for several, which a renderer in another process can do in one exchange.
    fn render_each(
        &self,
        template: &ChatTemplate<'_>,
        conversations: &[&Conversation],
        detail: Detail,
    ) -> Vec<Result<Rendering, Failure>> {
        conversations.iter().map(|conversation| self.render(template, conversation, detail)).collect()
    }
}

/// Renders on the calling thread, within the limits of [`render`](super::render).
#[derive(Clone, Copy, Debug)]
pub struct InProcess;

impl Renderer for InProcess {
    fn render(
        &self,
        template: &ChatTemplate<'_>,
        conversation: &Conversation,
        detail: Detail,
    ) -> Result<Rendering, Failure> {
        let compiled = Template::compiled(&template.source)?;
        let invocation = Invocation::new(template, conversation, &compiled)?;
        let Output { text, generated } = invocation.whole(&invocation.messages)?;
        let mut rendering = Rendering { text, unused: invocation.unused(), ..Rendering::default() };
        if detail == Detail::Parts {
            let memo = Memo::of(&invocation);
            (rendering.contents, rendering.dropped) = sources::locate(&invocation, &memo, &rendering.text);
            (rendering.assistant_spans, rendering.mask_source) = match compiled.has_generation_blocks {
                true => (mask::within(generated, &rendering.text), MaskSource::Marked),
                false => mask::infer(&invocation, &memo, &rendering),
            };
        }
        Ok(rendering)
    }
}

/// Renders `template` with the variables in `context`.
///
/// The template gets no files, and stops after 20 million instructions or [`MAX_OUTPUT_LEN`](super::MAX_OUTPUT_LEN)
/// bytes of output. One instruction can still build a huge value, so run a template that you do not
/// trust in a process with a memory limit, as the `mergewalk` program does.
pub fn render(template: &str, context: &serde_json::Value) -> Result<String, ChatError> {
    Ok(Template::compiled(template)?.render(Serde(context).into())?.text)
}

#[doc(hidden)]
impl Conversation {
    /// What the chat template of `tokenizer` makes of it.
    pub fn render(
        &self,
        tokenizer: &Tokenizer,
        renderer: &dyn Renderer,
        detail: Detail,
    ) -> Result<Rendering, ChatError> {
        let (_, template) = self.template(tokenizer)?;
        renderer.render(&template, self, detail).map_err(|failure| self.explain(failure))
    }

    /// The text of each of `conversations`, without its parts.
    pub(crate) fn texts(
        conversations: &[&Conversation],
        tokenizer: &Tokenizer,
        renderer: &dyn Renderer,
    ) -> Vec<Result<Rendering, ChatError>> {
        let mut texts = Vec::with_capacity(conversations.len());
        for alike in conversations
            .chunk_by(|a, b| a.template(tokenizer).map(|(name, _)| name) == b.template(tokenizer).map(|(name, _)| name))
        {
            match alike[0].template(tokenizer) {
                Ok((_, template)) => {
                    let rendered = renderer.render_each(&template, alike, Detail::Text).into_iter().zip(alike);
                    texts.extend(rendered.map(|(result, each)| result.map_err(|failure| each.explain(failure))));
                }
                Err(error) => texts.extend(alike.iter().map(|_| Err(error.clone()))),
            }
        }
        texts
    }

    /// Renders by a tokenizer that may lack a template, with the kind of any failure.
    pub(crate) fn try_on(
        &self,
        tokenizer: &Tokenizer,
        renderer: &dyn Renderer,
        detail: Detail,
    ) -> Result<Rendering, Failure> {
        let (_, template) =
            self.template(tokenizer).map_err(|error| Failure::new(FailureKind::Fault, error.to_string()))?;
        renderer.render(&template, self, detail)
    }

    pub(super) fn explain(&self, failure: Failure) -> ChatError {
        match self.likely_cause() {
            Some(cause) => ChatError::Template(format!("{}. {cause}", failure.message)),
            None => failure.into(),
        }
    }
}
