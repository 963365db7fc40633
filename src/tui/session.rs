//! What the screens share: the tokenizer, the text, and requests to the shell.

use super::{
    document::{Document, MAX_TEXT_LEN},
    editor::{Edit, Editor},
    state::Recent,
    task::Task,
};
use crate::failure::describe_error;
use mergewalk::{
    Options, Tokenizer,
    explain::Lineage,
    model::Role,
    pipeline::Input,
    text::{ReadOptions, counted, short_name},
    vocab::TokenId,
};
use std::{ops::Range, path::PathBuf, sync::Arc};

/// Most terminals drop a longer OSC 52 message.
pub(super) const MAX_COPIED_LEN: usize = 70_000;

/// Something that only the shell can do.
#[allow(clippy::large_enum_variant, reason = "there is at most a request or two for each key")]
pub enum Request {
    /// Show the Walk screen, with the token at this byte of the text selected.
    Walk {
        select: Option<usize>,
        asks_why: bool,
    },
    /// Show the Compare screen, with a row for this tokenizer.
    Compare(Tokenizer),
    /// Show the Vocab screen, with this token selected.
    Vocab(TokenId),
    /// Return to the screen from which this one was entered, if there is one.
    Back,
    Copy(String),
}

/// A message that stays until the next key.
pub struct Notice {
    pub text: String,
    pub is_error: bool,
}

/// The file, or the record of one, that a text was read from.
#[derive(Clone, Debug, Default)]
pub struct TextOrigin {
    pub path: PathBuf,
    pub field: Option<String>,
    pub row: Option<usize>,
}

/// The user's own text, while Walk shows one that another screen sent it.
struct SetAside {
    text: String,
    origin: Option<TextOrigin>,
    step: usize,
    /// If the lent text came with its own.
    options: Option<Options>,
    /// The same for the second text.
    pair: Option<Option<String>>,
}

pub struct Session {
    tokenizer: Tokenizer,
    options: Options,
    text: Document,
    pair: Option<Document>,
    /// Grows whenever the tokenizer changes.
    tokenizer_revision: u64,
    account_revision: u64,
    /// Grows whenever anything changes that could change the ids.
    revision: u64,
    set_aside: Option<SetAside>,
    /// How far the Walk screen has walked this text.
    pub step: usize,
    /// Where the text comes from, until it is changed.
    pub text_origin: Option<TextOrigin>,
    /// The token that was last picked out on the Walk screen.
    pub token_in_play: Option<TokenId>,
    lineage: Option<Arc<Lineage>>,
    lineage_task: Task<Lineage>,
    pub recent: Recent,
    /// How to read the files that are opened.
    pub read_options: ReadOptions,
    pub notice: Option<Notice>,
    pub requests: Vec<Request>,
}

/// A copy of the input that a background task can own.
pub struct OwnedInput {
    pub text: String,
    pair: Option<String>,
    options: Options,
}

impl OwnedInput {
    pub fn input(&self) -> Input<'_> {
        self.options.input(&self.text).with_pair(self.pair.as_deref())
    }
}

impl Session {
    pub fn new(tokenizer: Tokenizer, options: Options, text: String, pair: Option<String>) -> Self {
        let (text, pair) =
            (Document::new(text, &tokenizer, options), pair.map(|pair| Document::new(pair, &tokenizer, options)));
        let mut session = Session {
            tokenizer,
            options,
            text,
            pair,
            tokenizer_revision: 1,
            account_revision: 0,
            revision: 1,
            set_aside: None,
            step: 0,
            text_origin: None,
            token_in_play: None,
            lineage: None,
            lineage_task: Task::default(),
            recent: Recent::default(),
            read_options: ReadOptions::default(),
            notice: None,
            requests: Vec::new(),
        };
        session.tell_notes();
        session
    }

    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    pub fn options(&self) -> Options {
        self.options
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn tokenizer_revision(&self) -> u64 {
        self.tokenizer_revision
    }

    pub fn text(&self) -> &str {
        self.text.text()
    }

    pub fn document(&self, role: Role) -> Option<&Document> {
        match role {
            Role::Text => Some(&self.text),
            Role::Pair => self.pair.as_ref(),
            _ => None,
        }
    }

    pub fn input(&self) -> Input<'_> {
        self.options.input(self.text()).with_pair(self.pair.as_ref().map(Document::text))
    }

    pub fn owned_input(&self) -> OwnedInput {
        OwnedInput { text: self.text().to_owned(), pair: self.input().pair.map(str::to_owned), options: self.options }
    }

    /// The number of tokens that the template adds to the text, or to the pair if there is one and it `counts_pair`.
    pub fn template_len(&self, counts_pair: bool) -> usize {
        let pair = self.pair.as_ref().filter(|_| counts_pair).map(|_| "");
        self.tokenizer.encode(self.options.input("").with_pair(pair)).map_or(0, |ids| ids.len())
    }

    /// The number of final tokens, template and pair included, once it is known.
    pub fn token_count(&self) -> Option<usize> {
        let documents = [&self.text].into_iter().chain(&self.pair);
        documents
            .map(|document| document.is_settled().then(|| document.tokens.len()))
            .sum::<Option<usize>>()
            .map(|count| count + self.template_len(true))
    }

    /// The bytes of the text or of its pair that the truncation in `tokenizer.json` would keep, if it would cut any.
    pub fn kept_by_truncation(&self, role: Role) -> Option<Range<usize>> {
        let stored = &self.tokenizer.about().stored_length;
        stored.max_length().and(self.token_count())?;
        let lens = [Role::Text, Role::Pair].map(|role| self.document(role).map_or(0, |document| document.tokens.len()));
        let (document, side) = (self.document(role)?, usize::from(role == Role::Pair));
        let kept =
            Some(stored.kept(lens, self.template_len(true))[side].clone()).filter(|kept| kept.len() < lens[side])?;
        let start_of =
            |index| document.tokens.tokens_from(index).next().map_or(document.text().len(), |(_, span)| span.start);
        Some(if kept.start == 0 { 0 } else { start_of(kept.start) }..start_of(kept.end))
    }

    /// What each token builds, once [`want_lineage`](Self::want_lineage) has had it worked out.
    pub fn lineage(&self) -> Option<&Arc<Lineage>> {
        self.lineage.as_ref()
    }

    pub fn want_lineage(&mut self) {
        if self.lineage.is_none() && !self.lineage_task.is_busy() {
            let model = self.tokenizer.model().clone();
            self.lineage_task.start_unhurried(move || Lineage::of(&model));
        }
    }

    pub fn set_tokenizer(&mut self, tokenizer: Tokenizer) {
        self.tokenizer = tokenizer;
        self.tokenizer_revision += 1;
        (self.token_in_play, self.lineage) = (None, None);
        self.lineage_task.cancel();
        self.encode_afresh();
        self.tell_notes();
    }

    /// Replaces a cached copy by the hub's. If only its account is new, the walk stays where it is.
    pub fn confirm_tokenizer(&mut self, tokenizer: Tokenizer, has_changed: bool) {
        if has_changed {
            return self.set_tokenizer(tokenizer);
        }
        self.tokenizer = tokenizer;
        self.account_revision += 1;
    }

    /// Grows whenever the tokenizer or its account changes.
    pub fn account_revision(&self) -> u64 {
        self.tokenizer_revision + self.account_revision
    }

    pub fn set_options(&mut self, options: Options) {
        self.options = options;
        self.encode_afresh();
    }

    /// Replaces the text, in a way that the editor can undo.
    pub fn set_text(&mut self, text: &str) {
        self.edit(Role::Text, |editor| editor.replace_all(text));
    }

    /// Shows a text that a screen has come up with, and keeps the user's own for [`Request::Back`].
    pub fn lend_text(&mut self, text: &str) {
        let own = self.set_aside.take().unwrap_or_else(|| SetAside {
            text: self.text().to_owned(),
            origin: self.text_origin.clone(),
            step: self.step,
            options: None,
            pair: None,
        });
        self.set_text(text);
        self.set_aside = Some(own).filter(|own| own.text != text);
    }

    /// The same for a text that comes with its own options and pair.
    pub fn lend(&mut self, input: Input<'_>) {
        self.lend_text(input.text);
        if self.options != input.options {
            self.set_aside.iter_mut().for_each(|own| own.options = own.options.or(Some(self.options)));
            self.set_options(input.options);
        }
        let own_pair = self.input().pair.map(str::to_owned);
        if let Some(own) = self.set_aside.as_mut().filter(|_| own_pair.as_deref() != input.pair) {
            own.pair.get_or_insert(own_pair);
            self.set_pair(input.pair.map(str::to_owned));
        }
    }

    pub fn text_set_aside(&self) -> Option<&str> {
        self.set_aside.as_ref().map(|own| own.text.as_str())
    }

    /// Returns the step at which the text was left, if one was set aside.
    pub fn bring_text_back(&mut self) -> Option<usize> {
        let own = self.set_aside.take()?;
        self.set_text(&own.text);
        self.text_origin = own.origin;
        own.options.into_iter().for_each(|options| self.set_options(options));
        if let Some(pair) = own.pair {
            self.set_pair(pair);
        }
        Some(own.step)
    }

    pub fn set_pair(&mut self, pair: Option<String>) {
        self.pair = pair.map(|pair| Document::new(pair, &self.tokenizer, self.options));
        self.revision += 1;
    }

    /// Lets `change` work on an editor, and keeps the tokens in step with what it did.
    pub fn edit(&mut self, role: Role, change: impl FnOnce(&mut Editor) -> Option<Edit>) {
        let Some(document) = (if role == Role::Pair { self.pair.as_mut() } else { Some(&mut self.text) }) else {
            return;
        };
        let Some(edit) = change(&mut document.editor) else { return };
        if document.text().len() > MAX_TEXT_LEN {
            document.editor.take_back();
            return self.warn(format!("That would pass the limit of {} MiB of text.", MAX_TEXT_LEN >> 20));
        }
        document.follow(edit, &self.tokenizer, self.options);
        if role == Role::Text {
            (self.set_aside, self.text_origin, self.step) = (None, None, 0);
        }
        self.revision += 1;
    }

    fn encode_afresh(&mut self) {
        self.revision += 1;
        for document in [&mut self.text].into_iter().chain(&mut self.pair) {
            document.encode_afresh(&self.tokenizer, self.options);
        }
    }

    /// Takes in finished work, and says whether any is still to come.
    pub(super) fn poll(&mut self) -> bool {
        self.lineage = self.lineage_task.poll().map(Arc::new).or(self.lineage.take());
        self.lineage_task.is_busy() | self.text.poll() | self.pair.as_mut().is_some_and(Document::poll)
    }

    fn tell_notes(&mut self) {
        let about = self.tokenizer.about();
        let notes = Vec::from_iter(about.account.notes()).join("; ");
        if !notes.is_empty() {
            self.tell(format!("{}: {notes}.", short_name(&about.name)));
        }
    }

    pub fn tell(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), is_error: false });
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), is_error: true });
    }

    pub fn fail(&mut self, error: impl Into<anyhow::Error>) {
        self.warn(describe_error(&error.into()));
    }

    /// Sends ids to the clipboard, as a list that Python and JSON both read.
    pub fn copy_ids(&mut self, ids: impl Iterator<Item = TokenId>) {
        let ids: Vec<_> = ids.take(MAX_COPIED_LEN).map(|id| id.to_string()).collect();
        let list = format!("[{}]", ids.join(", "));
        if list.len() > MAX_COPIED_LEN {
            return self.warn("These are too many ids for a terminal's clipboard; use `mergewalk encode -f FILE`.");
        }
        self.copy(&counted(ids.len(), "id"), list);
    }

    pub fn copy(&mut self, what: &str, text: String) {
        if text.len() > MAX_COPIED_LEN {
            return self.warn("That is too much for a terminal's clipboard.");
        }
        self.tell(format!("Copied {what} to the clipboard, if the terminal allows it."));
        self.requests.push(Request::Copy(text));
    }
}
