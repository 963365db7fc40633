//! What the screens share: the tokenizer, the text, and requests to the shell.

use super::{
    canvas::{Canvas, Pointer},
    document::{Document, MAX_TEXT_LEN},
    editor::{Edit, Editor},
    job::Derived,
    keys::{Command, Key, Section},
    recent::Recent,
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
use mergewalk::{pipeline::LiveEncoding, text::printable};
use ratatui::layout::Rect;
use serde::{Deserialize, Serialize};
use std::{any::Any, ops::Range, path::PathBuf, sync::Arc};

/// Most terminals drop a longer OSC 52 message.
pub(super) const MAX_COPIED_LEN: usize = 70_000;

/// Something that only the shell can do.
pub enum Request {
    Follow(Box<Link>),
    /// Return to the last place in the history, if there is one.
    Back,
    Open(Box<dyn Modal>),
    Perform(Command),
    /// Show a screen that has the text.
    ShowText,
    StartLesson(usize),
    SaveScreen(PathBuf),
    Copy(String),
    Quit,
}

pub enum Destination {
    /// The screen in view.
    Here,
    /// The Walk screen, with the token at a byte of the text selected.
    Walk { select: Option<usize>, step: Option<usize>, asks_why: bool },
    /// The Lattice of the first word.
    Lattice,
    /// The alignment of the Compare screen, with a row added for each of these.
    Compare(Vec<Tokenizer>),
    /// The Vocab screen, with this token selected.
    Vocab(TokenId),
}

/// A way down to another place. What it brings along replaces the session's own until `Esc` comes back.
pub struct Link {
    pub to: Destination,
    pub tokenizer: Option<Tokenizer>,
    pub input: Option<OwnedInput>,
}

impl Link {
    pub fn to(to: Destination) -> Link {
        Link { to, tokenizer: None, input: None }
    }

    pub fn to_walk(select: Option<usize>, asks_why: bool) -> Link {
        Link::to(Destination::Walk { select, step: None, asks_why })
    }

    pub fn with_input(self, input: impl Into<OwnedInput>) -> Link {
        Link { input: Some(input.into()), ..self }
    }

    pub fn with_tokenizer(self, tokenizer: Tokenizer) -> Link {
        Link { tokenizer: Some(tokenizer), ..self }
    }
}

/// A message that stays until the next key.
pub struct Notice {
    pub text: String,
    pub is_error: bool,
}

/// The file, or the record of one, that a text was read from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TextOrigin {
    pub path: PathBuf,
    pub field: Option<String>,
    pub row: Option<usize>,
}

/// The tokenizer's revision and the input's. Together they change whenever the ids could.
pub type Revision = (u64, u64);

pub struct Session {
    tokenizer: Tokenizer,
    options: Options,
    text: Document,
    pair: Option<Document>,
    tokenizer_revision: u64,
    account_revision: u64,
    input_revision: u64,
    /// Whether the text came from a link, and the user's own waits in the history.
    is_text_lent: bool,
    /// Where the text comes from, until it is changed.
    pub text_origin: Option<TextOrigin>,
    /// The token that was last picked out on the Walk screen.
    pub token_in_play: Option<TokenId>,
    lineage: Derived<(), Arc<Lineage>>,
    pub recent: Recent,
    /// How to read the files that are opened.
    pub read_options: ReadOptions,
    pub notice: Option<Notice>,
    /// Whether the history has a place for `Esc` to return to. The shell keeps this up to date.
    pub can_go_back: bool,
    pub(super) requests: Vec<Request>,
}

/// A copy of the input that a job, a link or a saved state can own.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OwnedInput {
    pub text: String,
    pub pair: Option<String>,
    pub add_special: bool,
    pub no_parse_special: bool,
    pub is_lent: bool,
    #[serde(skip)]
    pub origin: Option<TextOrigin>,
}

impl OwnedInput {
    pub fn options(&self) -> Options {
        Options::default().add_special(self.add_special).parse_special(!self.no_parse_special)
    }

    pub fn input(&self) -> Input<'_> {
        self.options().input(&self.text).with_pair(self.pair.as_deref())
    }
}

impl From<Input<'_>> for OwnedInput {
    fn from(input: Input<'_>) -> Self {
        OwnedInput {
            text: input.text.to_owned(),
            pair: input.pair.map(str::to_owned),
            add_special: input.options.add_special,
            no_parse_special: !input.options.parse_special,
            ..OwnedInput::default()
        }
    }
}

impl Session {
    pub fn new(tokenizer: Tokenizer, options: Options, text: String, pair: Option<String>) -> Self {
        let text = Document::new(text, &tokenizer, options);
        let pair = pair.map(|pair| Document::new(pair, &tokenizer, options));
        let mut session = Session {
            tokenizer,
            options,
            text,
            pair,
            tokenizer_revision: 0,
            account_revision: 0,
            input_revision: 0,
            is_text_lent: false,
            text_origin: None,
            token_in_play: None,
            lineage: Derived::default(),
            recent: Recent::default(),
            read_options: ReadOptions::default(),
            notice: None,
            can_go_back: false,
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

    pub fn revision(&self) -> Revision {
        (self.tokenizer_revision, self.input_revision)
    }

    /// Changes with the text, its pair and the options.
    pub fn input_revision(&self) -> u64 {
        self.input_revision
    }

    pub fn is_text_lent(&self) -> bool {
        self.is_text_lent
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
        OwnedInput { is_lent: self.is_text_lent, origin: self.text_origin.clone(), ..self.input().into() }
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
        let document = self.document(role)?;
        let side = usize::from(role == Role::Pair);
        let kept =
            Some(stored.kept(lens, self.template_len(true))[side].clone()).filter(|kept| kept.len() < lens[side])?;
        let start_of =
            |index| document.tokens.tokens_from(index).next().map_or(document.text().len(), |(_, span)| span.start);
        Some(if kept.start == 0 { 0 } else { start_of(kept.start) }..start_of(kept.end))
    }

    /// What each token builds, once [`want_lineage`](Self::want_lineage) has had it worked out.
    pub fn lineage(&self) -> Option<&Arc<Lineage>> {
        self.lineage.get()
    }

    pub fn want_lineage(&mut self) {
        self.lineage.refresh((), |job| {
            let model = self.tokenizer.model().clone();
            job.spawn_background(move || Arc::new(Lineage::of(&model)));
        });
    }

    pub fn set_tokenizer(&mut self, tokenizer: Tokenizer) {
        self.steer(tokenizer);
        self.tell_notes();
    }

    /// Takes the same tokenizer with other bans or dropout, of which there is nothing new to tell.
    pub fn steer(&mut self, tokenizer: Tokenizer) {
        self.tokenizer = tokenizer;
        self.tokenizer_revision += 1;
        self.token_in_play = None;
        self.lineage.reset();
        self.encode_afresh();
    }

    /// Shows the tokens that a walk with merges taken out of turn gives the text and its pair, or the tokenizer's own again.
    pub fn show_taken(&mut self, tokens: Option<[LiveEncoding; 2]>) {
        match tokens {
            Some(tokens) => [&mut self.text]
                .into_iter()
                .chain(&mut self.pair)
                .zip(tokens)
                .for_each(|(document, tokens)| document.show_taken(tokens)),
            None if self.text.has_takes => self.encode_afresh(),
            None => {}
        }
    }

    /// What has been changed, if the tokens of the text are not those of the real tokenizer.
    pub fn what_if(&self) -> Option<String> {
        let name = short_name(&self.tokenizer.about().name);
        self.text
            .has_takes
            .then(|| format!("{name}, with merges taken out of turn"))
            .or_else(|| what_if(&self.tokenizer))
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
        self.input_revision += 1;
        self.encode_afresh();
    }

    /// Replaces the text, in a way that the editor can undo.
    pub fn set_text(&mut self, text: &str) {
        self.edit(Role::Text, |editor| editor.replace_all(text));
    }

    pub fn set_input(&mut self, input: OwnedInput) {
        self.set_pair_and_options(input.pair.clone(), input.options());
        if input.text != self.text() {
            self.set_text(&input.text);
        }
        self.text_origin = input.origin;
        self.is_text_lent = input.is_lent;
    }

    pub fn set_pair_and_options(&mut self, pair: Option<String>, options: Options) {
        if options != self.options {
            self.set_options(options);
        }
        if pair.as_deref() != self.input().pair {
            self.set_pair(pair);
        }
    }

    pub fn set_pair(&mut self, pair: Option<String>) {
        self.pair = pair.map(|pair| Document::new(pair, &self.tokenizer, self.options));
        self.input_revision += 1;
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
            self.is_text_lent = false;
            self.text_origin = None;
        }
        self.input_revision += 1;
    }

    fn encode_afresh(&mut self) {
        for document in [&mut self.text].into_iter().chain(&mut self.pair) {
            document.encode_afresh(&self.tokenizer, self.options);
        }
    }

    /// Takes in finished work, and says whether any is still to come.
    pub(super) fn poll(&mut self) -> bool {
        self.lineage.poll();
        self.lineage.is_busy() | self.text.poll() | self.pair.as_mut().is_some_and(Document::poll)
    }

    fn tell_notes(&mut self) {
        let about = self.tokenizer.about();
        let notes = Vec::from_iter(about.account.notes()).join("; ");
        if !notes.is_empty() {
            self.tell(format!("{}: {notes}.", short_name(&about.name)));
        }
    }

    pub fn request(&mut self, request: Request) {
        self.requests.push(request);
    }

    pub fn follow(&mut self, link: Link) {
        self.request(Request::Follow(Box::new(link)));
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

    /// Sends ids to the clipboard, as a list that Python and JSON both read. Those of a changed
    /// walk are followed by a comment that says so.
    pub fn copy_ids(&mut self, ids: impl Iterator<Item = TokenId>, what_if: Option<String>) {
        let ids: Vec<_> = ids.take(MAX_COPIED_LEN).map(|id| id.to_string()).collect();
        let comment =
            what_if.map(|change| format!("  # what if, not the real ids: {}", printable(&change).replace('\n', " ")));
        let list = format!("[{}]{}", ids.join(", "), comment.as_deref().unwrap_or(""));
        if list.len() > MAX_COPIED_LEN {
            return self.warn("These are too many ids for a terminal's clipboard; use `mergewalk encode -f FILE`.");
        }
        self.copy(&counted(ids.len(), if comment.is_some() { "what-if id" } else { "id" }), list);
    }

    pub fn copy(&mut self, what: &str, text: String) {
        if text.len() > MAX_COPIED_LEN {
            return self.warn("That is too much for a terminal's clipboard.");
        }
        self.tell(format!("Copied {what} to the clipboard, if the terminal allows it."));
        self.request(Request::Copy(text));
    }
}

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Key(Key),
    Paste(&'a str),
    Pointer(Pointer),
    /// Background work may have finished.
    Tick,
}

/// A dialog together with what is to be done with its answer.
pub trait Modal {
    /// Returns whether it stays open. `screen` is the screen in view.
    fn handle(&mut self, event: Event<'_>, screen: &mut dyn Any, session: &mut Session) -> bool;

    fn is_busy(&self) -> bool;

    fn keys(&self) -> Section;

    fn draw(&self, canvas: &mut Canvas<'_>, within: Rect);
}

/// The name of a tokenizer that has a ban or dropout.
pub fn what_if(tokenizer: &Tokenizer) -> Option<String> {
    (!tokenizer.model().steering().is_empty()).then(|| short_name(&tokenizer.about().name).to_owned())
}
