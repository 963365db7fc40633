//! `mergewalk` without a command: the explorer.

use super::{
    Cli, Status,
    args::{self, SpecialTokens, TokenizersWithDropout},
    chat::ChatFlags,
    input::{STANDARD, Text},
    look::{HEADING, Look},
};
use crate::{
    sandbox,
    settings::DatasetSpec,
    tui::{App, CorpusSpec, Kind, MAX_ROWS, MAX_TEXT_LEN, SAMPLE_TEXT, Session, Store, Tab, TextOrigin, ViewFlags},
};
use anyhow::{Context, Result, ensure};
use clap::{Args, builder::PossibleValuesParser};
use std::{num::NonZeroUsize, path::Path};

#[derive(Args)]
#[command(mut_arg("text", |text| text.help("The text to explore [default: standard input if it is piped, else a sample]")))]
pub struct Explore {
    #[command(flatten)]
    text: Text,
    /// A second text, for models that take pairs
    #[arg(long, value_name = "TEXT")]
    pair: Option<String>,
    #[command(flatten)]
    chat: ChatFlags,
    /// Reopen the last screen, tokenizers, text and step, or with 2, 3 … an earlier state
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1", conflicts_with_all = ["text", "file", "field", "row", "pair", "chat", "add_special", "no_parse_special"], help_heading = HEADING)]
    resume: Option<NonZeroUsize>,
    /// Compare on the file as a corpus, by file, extension, script or a field of its records
    #[arg(long, value_name = "WHAT", requires = "file", conflicts_with = "row", help_heading = HEADING)]
    by: Option<String>,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    look: Look,
    #[command(flatten)]
    tokenizers: TokenizersWithDropout,
    #[command(flatten)]
    special: SpecialTokens,
}

#[derive(Args)]
struct View {
    /// Open on this screen or view; views of one screen combine, as in forest,history
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        ignore_case = true,
        value_parser = PossibleValuesParser::new(Tab::ALL.iter().flat_map(|tab| tab.views())),
        help_heading = HEADING
    )]
    screen: Vec<String>,
    /// Open at this step, or at the last if there are fewer
    #[arg(long, value_name = "N", help_heading = HEADING)]
    step: Option<usize>,
    /// Select the token at this byte; in Vocab this id, in Train or Chess this built-in corpus or game, and in Data or Check this row
    #[arg(long, value_name = "N", help_heading = HEADING)]
    at: Option<usize>,
    /// In Train, give the held-out cost of these sizes on the chart
    #[arg(long, value_name = "N", value_delimiter = ',', help_heading = HEADING)]
    vocab_size: Vec<usize>,
    /// Walk only the selected word
    #[arg(long, help_heading = HEADING)]
    word: bool,
    /// Search the vocabulary, or in Compare and the reading view the text
    #[arg(long, value_name = "QUERY", allow_hyphen_values = true, help_heading = HEADING)]
    search: Option<String>,
}

impl View {
    fn flags(&self) -> Result<ViewFlags> {
        let views = Vec::from_iter(self.screen.iter().map(|name| name.to_lowercase()));
        let is_one_screen = views.iter().all(|view| Tab::of_view(view) == Tab::of_view(&views[0]));
        ensure!(is_one_screen, "--screen {} names views of different screens", views.join(","));
        Ok(ViewFlags {
            views,
            step: self.step,
            at: self.at,
            word: self.word,
            vocab_sizes: self.vocab_size.clone(),
            search: self.search.clone(),
            tokenizers: Vec::new(),
        })
    }
}

impl Explore {
    pub(super) fn run(self) -> Result<Status> {
        let hint = self.text.file_hint().or_else(|| self.command_hint());
        let instead = "in a pipe or a script, use `mergewalk encode`, `count`, `trace` or another command (see --help)";
        self.look
            .check(&hint.as_ref().map_or_else(|| instead.to_owned(), |hint| format!("{instead}\nnote: {hint}")))?;
        ensure!(
            self.tokenizers.specs.len() <= MAX_ROWS,
            "the explorer compares at most {MAX_ROWS} tokenizers; `mergewalk compare` takes more"
        );
        let mut app = self.resume.map_or_else(|| self.start(), |number| self.resume(number))?;
        if let Some(hint) = hint {
            app.session.tell(hint);
        }
        self.look.show(app, self.text.file.as_deref().map(|path| (Kind::Text, path)), self.chat.file().as_slice())
    }

    fn resume(&self, number: NonZeroUsize) -> Result<App> {
        let mut state = Store::of_user()?.state(number)?;
        let named = self.tokenizers.specs.iter().filter(|_| self.tokenizers.are_named);
        state.apply_flags(&ViewFlags { tokenizers: named.cloned().map(Into::into).collect(), ..self.view.flags()? });
        let advice = "cannot resume (with -t NAME, another tokenizer takes its place)";
        let mut app = state.resume(self.look.theme, &|spec| args::open(spec, self.look.freshness()).context(advice))?;
        app.session.read_options = self.text.decoding.options();
        Ok(app)
    }

    fn start(&self) -> Result<App> {
        let mut flags = self.view.flags()?;
        let options = self.special.options();
        let corpus = self.corpus(&mut flags)?;
        let tokenizers = self.tokenizers.with_freshness(self.look.freshness()).open_all()?;
        let conversation = self.chat.read(self.text.decoding)?;
        let new_session = |text| Session::new(tokenizers[0].clone(), options, text, self.pair.clone());
        let dataset = self.text.file.clone().filter(|_| flags.shows("data")).map(|path| DatasetSpec {
            paths: vec![path],
            field: self.text.field.clone(),
            ..DatasetSpec::default()
        });
        dataset.iter().try_for_each(DatasetSpec::check)?;
        let mut session = match (&conversation, &self.text.text) {
            _ if dataset.is_some() || corpus.is_some() => new_session(SAMPLE_TEXT.to_owned()),
            (Some(conversation), _) => new_session(sandbox::chat(&tokenizers[0], conversation, options)?.text),
            (None, Some(text)) => new_session(text.clone()),
            (None, None) if self.text.file.is_some() || self.look.has_piped_input() => self.read_into(new_session)?,
            (None, None) => new_session(SAMPLE_TEXT.to_owned()),
        };
        session.read_options = self.text.decoding.options();

        let has_users_input = session.text() != SAMPLE_TEXT || self.pair.is_some();
        let mut app = App::new(session, self.look.theme);
        app.has_users_input = has_users_input;
        if let Some(conversation) = conversation {
            app.screens.walk.show_chat(conversation);
        }
        let at = flags.at.or(self.text.row.map(NonZeroUsize::get).filter(|_| dataset.is_some()));
        if let Some(file) = self
            .text
            .file
            .as_ref()
            .filter(|_| ["train", "wordpiece", "unigram"].into_iter().any(|view| flags.shows(view)))
        {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let base = self.tokenizers.are_named.then(|| &tokenizers[0]);
            app.screens.train.load_text(&name, app.session.text(), base)?;
        }
        if let Some(spec) = dataset {
            app.screens.data.open(spec);
        }
        app.apply_flags(&ViewFlags { at, tokenizers: tokenizers.iter().map(Into::into).collect(), ..flags })?;
        if let Some(spec) = corpus {
            app.screens.compare.open_corpus(spec);
        }
        Ok(app)
    }

    /// The corpus for Compare, if the flags ask for one or the file is a folder. `flags` then shows it.
    fn corpus(&self, flags: &mut ViewFlags) -> Result<Option<CorpusSpec>> {
        let is_folder =
            self.text.file.as_deref().is_some_and(Path::is_dir) && (flags.views.is_empty() || flags.shows("compare"));
        if !is_folder && !flags.shows("corpus") && self.by.is_none() {
            return Ok(None);
        }
        let path = self.text.file.clone().context("--screen corpus needs a folder or a file, after -f")?;
        flags.views = vec!["corpus".to_owned()];
        let spec = CorpusSpec { path, field: self.text.field.clone(), by: self.by.clone() };
        spec.completed(self.text.decoding.options()).map(Some)
    }

    /// A session on the file or the piped text, with anything that there is to say about that.
    fn read_into(&self, new_session: impl FnOnce(String) -> Session) -> Result<Session> {
        let document = self.text.document(MAX_TEXT_LEN)?;
        let remarks = self.text.remarks(&document);
        let mut session = new_session(document.text);
        if !remarks.is_empty() {
            session.tell(remarks.join("; "));
        }
        let path = self.text.file.clone().filter(|path| path != Path::new(STANDARD));
        let row = self.text.row.map(NonZeroUsize::get);
        session.text_origin = path.map(|path| TextOrigin { path, field: document.field, row });
        Ok(session)
    }

    /// Advice for a text that is nearly the name of a command, unless `--` marks it as text.
    fn command_hint(&self) -> Option<String> {
        let text = self.text.text.as_ref().filter(|_| std::env::args_os().all(|argument| argument != "--"))?;
        let name = Cli::command_near(text)?;
        Some(format!("`{text}` is taken as text; did you mean `mergewalk {name}`, with its flags after it?"))
    }
}
