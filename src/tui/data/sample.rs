//! The rows that are shown until a dataset is opened. Two of them have a fault to find.

use mergewalk::Tokenizer;
use serde_json::json;
use std::{fs, io, path::PathBuf};
use tempfile::TempDir;

const EXCHANGES: [(&str, &str); 6] = [
    ("What is the capital of Norway?", "Oslo."),
    ("How many letters are in strawberry?", "There are ten, and three of them are an r."),
    ("Translate into French: good morning", ""),
    ("Write a line of Python that doubles x.", "y = 2 * x"),
    ("What is 12 × 12?", "144"),
    ("Name a fruit that grows on a vine.", ""),
];

/// The rows in a temporary file, because a dataset is read from files.
pub struct Sample(TempDir);

impl Sample {
    /// Conversations for a model that has a chat template, and prompts with completions for any other.
    pub fn for_model(tokenizer: &Tokenizer) -> io::Result<Sample> {
        let row = |(question, answer): (&str, &str)| {
            if tokenizer.about().chat_templates.is_empty() {
                json!({ "prompt": format!("{question}\n"), "completion": answer })
            } else {
                json!({ "messages": [{ "role": "user", "content": question }, { "role": "assistant", "content": answer }] })
            }
        };
        let sample = Sample(tempfile::tempdir()?);
        fs::write(sample.path(), EXCHANGES.map(|exchange| format!("{}\n", row(exchange))).concat())?;
        Ok(sample)
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("sample.jsonl")
    }
}
