//! `--chat`, for `encode` and the explorer.

use super::{
    input::{Decoding, MAX_TEXT_LEN, name_of},
    output::{Output, QUIET},
    table::Table,
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use mergewalk::{
    Tokenizer,
    explain::chat::{Chat, Conversation, Source},
    text::{counted, visible_within},
};
use serde::Serialize;
use std::{io::Write, path::PathBuf};

#[derive(Args)]
pub struct ChatFlags {
    /// Render the chat template on a JSON list of messages, or an object with `messages` and `tools`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["text", "file", "pair"], help_heading = "Input")]
    chat: Option<PathBuf>,
    /// End the chat with the start of the assistant's turn
    #[arg(long, help_heading = "Input")]
    add_generation_prompt: bool,
}

impl ChatFlags {
    pub fn read(&self, decoding: Decoding) -> Result<Option<Conversation>> {
        let Some(path) = self.chat.as_deref() else {
            ensure!(!self.add_generation_prompt, "--add-generation-prompt needs a conversation, from --chat FILE");
            return Ok(None);
        };
        let text = decoding.read(Some(path), MAX_TEXT_LEN)?.0;
        let conversation = text
            .trim_start_matches('\u{FEFF}')
            .parse()
            .with_context(|| format!("cannot read {}", name_of(Some(path))))?;
        Ok(Some(self.adjust(conversation)))
    }

    pub fn adjust(&self, conversation: Conversation) -> Conversation {
        if self.add_generation_prompt { conversation.with_generation_prompt() } else { conversation }
    }
}

/// What the JSON of a chat has beyond that of a text.
#[derive(Serialize)]
pub struct ChatReply {
    text: String,
    sources: Vec<Run>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Run {
    source: &'static str,
    message: Option<usize>,
    tokens: [usize; 2],
}

impl From<&Chat> for ChatReply {
    fn from(chat: &Chat) -> Self {
        let sources = chat.runs.iter().map(|(run, source)| Run {
            source: source.name(),
            message: if let Source::Message(index) = source { Some(*index) } else { None },
            tokens: [run.start, run.end],
        });
        let warnings = chat.warnings.iter().map(|warning| format!("{warning:#}")).collect();
        ChatReply { text: chat.text.clone(), sources: sources.collect(), warnings }
    }
}

pub fn print_runs(out: &mut Output, tokenizer: &Tokenizer, conversation: &Conversation, chat: &Chat) -> Result<()> {
    let mut table = Table::new(["from", ">count", "tokens"]);
    for (run, source) in &chat.runs {
        let tokens = chat.encoding.ids[run.clone()].iter().filter_map(|&id| tokenizer.vocab().token(id));
        let tokens: Vec<_> = tokens.map(|token| visible_within(token.label(), 40)).collect();
        table.row([conversation.describe(*source), run.len().to_string(), tokens.join(" ")]);
    }
    table.print(out)?;
    Ok(writeln!(out, "{}", out.paint(QUIET, &counted(chat.encoding.ids.len(), "token")))?)
}
