//! `mergewalk count`

use super::{
    Status,
    args::{SpecialTokens, Tokenizers},
    input::{CorpusFlags, Decoding},
    jsonl,
    survey::Report,
};
use crate::sandbox::Sandbox;
use anyhow::Result;
use clap::Args;
use mergewalk::{
    chat::{Conversation, Detail},
    text::MAX_LINE_LEN,
};
use std::path::PathBuf;

/// Count the tokens in files, folders or records
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk count notes.txt
  mergewalk count -t gpt2 -t o200k corpus/
  mergewalk count shards/ --field text --context 8192 --format json
  mergewalk count -t model/ chats.jsonl --field messages")]
pub struct Count {
    /// Files and folders [default: standard input]
    files: Vec<PathBuf>,
    /// One more file or folder
    #[arg(short, long, help_heading = "Input")]
    file: Vec<PathBuf>,
    #[command(flatten)]
    report: Report,
    /// For each record with `text` or `messages`, write a line of {"tokens": …}
    #[arg(long, conflicts_with_all = ["format", "context", "by"])]
    jsonl: bool,
    #[command(flatten)]
    corpus: CorpusFlags,
    #[command(flatten)]
    decoding: Decoding,
    #[command(flatten)]
    tokenizers: Tokenizers,
    #[command(flatten)]
    special: SpecialTokens,
}

#[derive(serde::Serialize)]
struct Reply {
    tokens: usize,
}

impl Count {
    pub(super) fn run(self) -> Result<Status> {
        let paths = [self.files, self.file].concat();
        let options = self.special.options();
        if self.jsonl {
            let tokenizer = self.tokenizers.open_one()?;
            let field = self.corpus.field.as_deref();
            let corpus = self.decoding.corpus(&paths, self.corpus.field.clone())?;
            let mut encoder = tokenizer.encoder();
            let for_chats = tokenizer.for_chats();
            let mut chat_encoder = for_chats.encoder();
            return jsonl::stream(&corpus, &["text", "messages", "pair"], MAX_LINE_LEN, |record| {
                let fields = record.fields()?;
                // A record that has both was always counted by its text.
                let list = field.or(fields.get("text").is_none().then_some("messages"));
                let list = list.filter(|list| Conversation::is_in(&fields, list));
                if let Some(conversation) = list.and_then(|list| Conversation::of_record(&fields, &[list])) {
                    let text = conversation?.render(&for_chats, &Sandbox, Detail::Text)?.text;
                    return Ok(Reply { tokens: chat_encoder.encode(options.input(&text))?.len() });
                }
                let (text, pair) = jsonl::texts_of(&fields, field)?;
                Ok(Reply { tokens: encoder.encode(options.input(&text).with_pair(pair.as_deref()))?.len() })
            });
        }
        let corpus = self.corpus.corpus_with_chats(&paths, self.decoding, self.report.by.as_ref())?;
        let tokenizers = self.tokenizers.open_all()?;
        self.report.run(&corpus, &tokenizers, options, paths.len() <= 1 && tokenizers.len() == 1)
    }
}
