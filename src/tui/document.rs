//! A text in an editor, with its final tokens kept up to date.

use super::{
    editor::{Edit, Editor},
    job::Job,
};
use mergewalk::{Options, Tokenizer, model::EncodeError, pipeline::LiveEncoding};

/// The longest text that the explorer takes.
pub const MAX_TEXT_LEN: usize = 16 << 20;

#[derive(Default)]
pub struct Document {
    pub editor: Editor,
    /// While `task` is busy, these are only near enough to draw.
    pub tokens: LiveEncoding,
    pub error: Option<EncodeError>,
    job: Job<Result<LiveEncoding, EncodeError>>,
}

impl Document {
    pub fn new(text: String, tokenizer: &Tokenizer, options: Options) -> Self {
        let mut document = Document { editor: Editor::new(text), ..Document::default() };
        document.encode_afresh(tokenizer, options);
        document
    }

    pub fn text(&self) -> &str {
        self.editor.text()
    }

    /// Whether `tokens` are exactly those of the text.
    pub fn is_settled(&self) -> bool {
        !self.job.is_busy() && self.error.is_none()
    }

    pub(super) fn encode_afresh(&mut self, tokenizer: &Tokenizer, options: Options) {
        let tokenizer = tokenizer.clone();
        let text = self.text().to_owned();
        self.job.spawn(move || LiveEncoding::new(&tokenizer, options, &text));
    }

    pub(super) fn follow(&mut self, Edit { old, new_len }: Edit, tokenizer: &Tokenizer, options: Options) {
        let was_settled = self.is_settled();
        if !(self.tokens.follow_edit(tokenizer, options, self.editor.text(), old, new_len) && was_settled) {
            self.encode_afresh(tokenizer, options);
        }
    }

    /// Takes in a finished encoding, and says whether one is still to come.
    pub(super) fn poll(&mut self) -> bool {
        if let Some(result) = self.job.poll() {
            self.error = result.as_ref().err().cloned();
            self.tokens = result.unwrap_or_default();
        }
        self.job.is_busy()
    }
}
