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
    /// While `job` is busy, these are only near enough to draw.
    pub tokens: LiveEncoding,
    pub error: Option<EncodeError>,
    /// Whether `tokens` are those of a walk with merges taken out of turn, which no tokenizer gives.
    pub(super) has_takes: bool,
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
        self.has_takes = false;
        self.job.spawn(move || LiveEncoding::new(&tokenizer, options, &text));
    }

    pub(super) fn follow(&mut self, Edit { old, new_len }: Edit, tokenizer: &Tokenizer, options: Options) {
        let was_settled = self.is_settled() && !self.has_takes;
        if !(self.tokens.follow_edit(tokenizer, options, self.editor.text(), old, new_len) && was_settled) {
            self.encode_afresh(tokenizer, options);
        }
    }

    pub(super) fn show_taken(&mut self, tokens: LiveEncoding) {
        self.job.cancel();
        self.tokens = tokens;
        self.has_takes = true;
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
