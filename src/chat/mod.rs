//! What does the model receive for this conversation?

mod conversation;
mod failure;
mod framing;
mod invocation;
mod jinja;
mod losses;
mod mask;
mod memo;
mod renderer;
mod rendering;
pub(crate) mod samples;
mod sources;
mod template;
#[cfg(test)]
mod tests;
mod warnings;

pub use conversation::Conversation;
pub(crate) use conversation::{Conversion, python_list};
pub use failure::{Failure, FailureKind};
pub(crate) use framing::{Framing, markers, shared_start};
#[doc(hidden)]
pub use jinja::MAX_OUTPUT_LEN;
#[doc(hidden)]
pub use renderer::render;
pub use renderer::{InProcess, Renderer};
#[doc(hidden)]
pub use rendering::Detail;
pub use rendering::MaskSource;
#[doc(hidden)]
pub use rendering::Rendering;
#[doc(hidden)]
pub use template::ChatTemplate;

use crate::{
    Options, Tokenizer,
    model::{EncodeError, Role},
    pipeline::{Encoder, Encoding},
    text::{Sentence, list, printable},
    vocab::TokenId,
};
use std::ops::Range;

/// Why a conversation could not be turned into ids.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ChatError {
    /// The JSON is not a conversation, as described here.
    #[error("{0}")]
    Conversation(String),
    /// The tokenizer came without a template.
    #[error(
        "this tokenizer has no chat template, which comes from tokenizer_config.json, chat_template.jinja or a GGUF's header"
    )]
    NoTemplate,
    /// The template failed, refused the conversation, or passed a limit.
    #[error("the chat template failed: {0}")]
    Template(String),
    /// The rendered text could not be encoded.
    #[error(transparent)]
    Encode(#[from] EncodeError),
    /// The tokenizer has templates of these names, and none is the default.
    #[error("this tokenizer has no default chat template, only {}", printable(&list(.0.iter().map(|name| format!("`{name}`")), "and")))]
    NoDefaultTemplate(Vec<String>),
}

/// Where a token of a chat comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// The chat template's own text.
    Template,
    /// The content of the message at this index, at least in part.
    Message(usize),
    /// The tokenizer's post-processor, which `add_special` applies.
    PostProcessor,
}

impl Source {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Source::Template => "template",
            Source::Message(_) => "message",
            Source::PostProcessor => "post-processor",
        }
    }
}

/// A conversation as the model receives it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chat {
    /// The rendered text.
    pub text: String,
    /// Its tokens.
    pub encoding: Encoding,
    /// The places of the tokens in runs, each with its source.
    pub runs: Vec<(Range<usize>, Source)>,
    /// A doubled BOS, a message without `content`, or a special token spelled inside a message.
    pub warnings: Vec<Sentence>,
    /// The bytes of the text that the assistant is trained to write.
    pub assistant_spans: Vec<Range<usize>>,
    /// For each token, whether it overlaps one of those.
    pub assistant_mask: Vec<bool>,
    /// How they were found.
    pub mask_source: MaskSource,
    /// The messages that the template leaves out.
    pub dropped: Vec<usize>,
    /// The variables, and the keys of messages, that the template did not use.
    pub unused: Vec<String>,
}

impl Chat {
    /// Renders a conversation as transformers does, in this process. See [`render`] for the limits.
    pub fn new(tokenizer: &Tokenizer, conversation: &Conversation, options: Options) -> Result<Chat, ChatError> {
        ChatEncoder::new(&tokenizer.for_chats(), &InProcess, options).encode(conversation)
    }

    fn assemble(tokenizer: &Tokenizer, conversation: &Conversation, rendering: Rendering, encoding: Encoding) -> Chat {
        let Rendering { text, contents, dropped, assistant_spans, mask_source, unused } = rendering;
        let mut runs: Vec<(Range<usize>, Source)> = Vec::new();
        for (index, (span, &role)) in encoding.spans.iter().zip(&encoding.roles).enumerate() {
            let content = contents[contents.partition_point(|(place, _)| place.end <= span.start)..].first();
            let source = match content.filter(|(place, _)| place.start < span.end) {
                _ if role == Role::Template => Source::PostProcessor,
                Some(&(_, message)) => Source::Message(message),
                None => Source::Template,
            };
            match runs.last_mut() {
                Some((run, last)) if *last == source => run.end = index + 1,
                _ => runs.push((index..index + 1, source)),
            }
        }
        let mut ahead = &assistant_spans[..];
        let is_trained = |(span, &role): (&Range<usize>, &Role)| {
            ahead = &ahead[ahead.iter().take_while(|turn| role != Role::Template && turn.end <= span.start).count()..];
            role != Role::Template && ahead.first().is_some_and(|turn| turn.start < span.end)
        };
        let assistant_mask = encoding.spans.iter().zip(&encoding.roles).map(is_trained).collect();
        let mut chat = Chat {
            text,
            encoding,
            runs,
            warnings: Vec::new(),
            assistant_spans,
            assistant_mask,
            mask_source,
            dropped,
            unused,
        };
        chat.warnings = chat.warn(tokenizer, conversation).into_iter().map(Sentence).collect();
        chat
    }

    /// What to say if the mask is not to be relied on.
    pub fn doubt(&self) -> Option<&'static str> {
        (self.mask_source == MaskSource::InDoubt).then_some(
            "The template renders a turn differently when later turns exist, or differently from its generation \
            prompt, so the mask is in doubt. {% generation %} blocks would make it exact.",
        )
    }
}

/// Encodes conversations one after another, and keeps the words that it has seen.
#[doc(hidden)]
pub struct ChatEncoder<'t> {
    tokenizer: &'t Tokenizer,
    encoder: Encoder<'t>,
    renderer: &'t dyn Renderer,
    options: Options,
}

impl<'t> ChatEncoder<'t> {
    /// `tokenizer` should be one [for chats](Tokenizer::for_chats).
    pub fn new(tokenizer: &'t Tokenizer, renderer: &'t dyn Renderer, options: Options) -> Self {
        ChatEncoder { tokenizer, encoder: tokenizer.encoder(), renderer, options }
    }

    /// The ids alone, which takes one run of the template, and the variables that it did not use.
    pub(crate) fn ids(&mut self, conversation: &Conversation) -> Result<(Vec<TokenId>, Vec<String>), ChatError> {
        let rendering = conversation.render(self.tokenizer, self.renderer, Detail::Text)?;
        Ok((self.encoder.encode(self.options.input(&rendering.text))?, rendering.unused))
    }

    /// The text, the tokens and where each is from.
    pub fn encode(&mut self, conversation: &Conversation) -> Result<Chat, ChatError> {
        let rendering = conversation.render(self.tokenizer, self.renderer, Detail::Parts)?;
        let encoding = self.encoder.encode_with_spans(self.options.input(&rendering.text))?;
        Ok(Chat::assemble(self.tokenizer, conversation, rendering, encoding))
    }
}
