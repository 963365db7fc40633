//! `mergewalk` without a command: the explorer.

use super::{
    Cli, Status,
    args::{SpecialTokens, Tokenizers},
    chat::ChatFlags,
    input::Text,
};
use crate::sandbox;
use crate::tui::{self, App, MAX_ROWS, MAX_TEXT_LEN, SAMPLE_TEXT, Session, ThemeChoice};
use anyhow::{Result, bail, ensure};
use clap::Args;
use std::io::{self, IsTerminal};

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
    #[command(flatten)]
    look: Look,
    #[command(flatten)]
    tokenizers: Tokenizers,
    #[command(flatten)]
    special: SpecialTokens,
}

/// The flags of every command that opens the explorer.
#[derive(Args, Clone, Copy)]
pub struct Look {
    /// The colours of the explorer
    #[arg(long, value_enum, default_value_t)]
    pub theme: ThemeChoice,
}

/// Fails with `instead` as advice, unless there is a terminal to draw on.
pub fn require_terminal(instead: &str) -> Result<()> {
    if !io::stdout().is_terminal() || std::env::var_os("TERM").is_some_and(|name| name == "dumb") {
        bail!("the explorer needs a terminal; {instead}");
    }
    Ok(())
}

impl Explore {
    pub(super) fn run(self) -> Result<Status> {
        let hint = self.text.file_hint().or_else(|| self.command_hint());
        let instead = "in a pipe or a script, use `mergewalk encode`, `count`, `trace` or another command (see --help)";
        require_terminal(&hint.as_ref().map_or_else(|| instead.to_owned(), |hint| format!("{instead}\nnote: {hint}")))?;
        ensure!(
            self.tokenizers.specs.len() <= MAX_ROWS,
            "the explorer compares at most {MAX_ROWS} tokenizers; `mergewalk compare` takes more"
        );
        let tokenizers = self.tokenizers.open_all()?;
        let conversation = self.chat.read(self.text.decoding)?;
        let (text, remark) = match &conversation {
            Some(conversation) => (sandbox::chat(&tokenizers[0], conversation, self.special.options())?.text, None),
            None => self.read_text()?,
        };

        let mut app =
            App::new(Session::new(tokenizers[0].clone(), self.special.options(), text, self.pair), self.look.theme);
        app.session.read_options = self.text.decoding.options();
        hint.or(remark).into_iter().for_each(|remark| app.session.tell(remark));
        conversation.into_iter().for_each(|conversation| app.screens.walk.show_chat(conversation));
        if tokenizers.len() > 1 {
            app.compare(tokenizers);
        }
        tui::run(app).map(|()| Status::Fine)
    }

    /// The text, and anything to say about it.
    fn read_text(&self) -> Result<(String, Option<String>)> {
        let file = self.text.file.as_deref();
        if self.text.text.is_some() || (file.is_none() && io::stdin().is_terminal()) {
            return Ok((self.text.text.as_deref().unwrap_or(SAMPLE_TEXT).to_owned(), None));
        }
        let document = self.text.document(MAX_TEXT_LEN)?;
        let remarks = self.text.remarks(&document);
        Ok((document.text, (!remarks.is_empty()).then(|| remarks.join("; "))))
    }

    /// Advice for a text that is nearly the name of a command.
    fn command_hint(&self) -> Option<String> {
        let text = self.text.text.as_ref()?;
        let name = Cli::command_near(text)?;
        Some(format!("`{text}` is taken as text; did you mean `mergewalk {name}`, with its flags after it?"))
    }
}
