//! `--chat`, for `encode` and the explorer.

use super::{
    input::{Decoding, MAX_TEXT_LEN, name_of},
    output::{Output, QUIET, note},
    table::Table,
};
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use mergewalk::{
    Tokenizer,
    chat::{Chat, Conversation, MaskSource, Source},
    corpus::{Corpus, Record},
    text::{as_pairs, counted, visible_within},
};
use serde::Serialize;
use std::{
    io::Write,
    ops::Range,
    path::{Path, PathBuf},
};

#[derive(Args)]
pub struct ChatFlags {
    /// Render the chat template on a JSON list of messages, or an object with `messages` and `tools`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["text", "file", "field", "row", "pair"], help_heading = "Input")]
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
        let text = decoding.read(Some(path), MAX_TEXT_LEN);
        let name = name_of(Some(path));
        let conversation = text.and_then(|text| text.parse().with_context(|| format!("cannot read {name}")));
        if conversation.is_err() && holds_conversations(path, decoding) {
            bail!(
                "{name} is a dataset, not one conversation; `mergewalk encode --jsonl -f {}` takes each",
                shell_words::quote(&name)
            );
        }
        let conversation = conversation?;
        Ok(Some(self.adjust(conversation)))
    }

    pub fn file(&self) -> Option<&Path> {
        self.chat.as_deref()
    }

    pub fn adjust(&self, conversation: Conversation) -> Conversation {
        if self.add_generation_prompt { conversation.with_generation_prompt() } else { conversation }
    }
}

/// Whether the file has several records, and they are conversations and not the messages of one.
fn holds_conversations(path: &Path, decoding: Decoding) -> bool {
    let has_messages = |record: Record| record.fields().is_ok_and(|fields| fields.get("messages").is_some());
    let corpus = Corpus::new([path]).read_options(decoding.options());
    path.is_file() && corpus.fetch(path, 2).is_ok_and(has_messages)
}

/// What the JSON of a chat has beyond that of a text.
#[derive(Serialize)]
pub struct ChatReply {
    text: String,
    sources: Vec<Run>,
    warnings: Vec<String>,
    #[serde(serialize_with = "as_pairs")]
    assistant_spans: Vec<Range<usize>>,
    assistant_mask: Vec<u8>,
    mask_source: MaskSource,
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
        ChatReply {
            text: chat.text.clone(),
            sources: sources.collect(),
            warnings,
            assistant_spans: chat.assistant_spans.clone(),
            assistant_mask: chat.assistant_mask.iter().map(|&is_trained| is_trained.into()).collect(),
            mask_source: chat.mask_source,
        }
    }
}

pub fn print_runs(out: &mut Output, tokenizer: &Tokenizer, conversation: &Conversation, chat: &Chat) -> Result<()> {
    let mut table = Table::new(["from", ">count", ">trained", "tokens"]);
    for (run, source) in &chat.runs {
        let tokens = chat.encoding.ids[run.clone()].iter().filter_map(|&id| tokenizer.vocab().token(id));
        let tokens: Vec<_> = tokens.map(|token| visible_within(token.label(), 40)).collect();
        let trained = chat.assistant_mask[run.clone()].iter().filter(|&&is_trained| is_trained).count();
        table.row([conversation.describe(*source), run.len().to_string(), trained.to_string(), tokens.join(" ")]);
    }
    table.print(out)?;
    if let Some(doubt) = chat.doubt() {
        note(doubt);
    }
    Ok(writeln!(out, "{}", out.paint(QUIET, &counted(chat.encoding.ids.len(), "token")))?)
}
