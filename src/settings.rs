//! What the explorer and the commands share: a tokenizer as the user named it.

use anyhow::{Context, Result, ensure};
use mergewalk::{
    Tokenizer,
    load::{Download, Loader, read_chat_template},
    model::LookupUnit,
    pipeline::Format,
};
use serde::{Deserialize, Serialize};
use std::path::Path;

pub const DEFAULT_TOKENIZER: &str = "cl100k";

/// A tokenizer's name and the changes to make to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TokenizerSpec {
    pub name: String,
    pub pattern: Option<String>,
    pub lookup: Option<LookupUnit>,
    pub max_merges: Option<usize>,
    pub added_tokens: Vec<String>,
    /// The name of one of its templates, or a file.
    pub chat_template: Option<String>,
    pub strict: bool,
}

impl TokenizerSpec {
    pub fn named(name: &str) -> Self {
        TokenizerSpec { name: name.to_owned(), ..Self::default() }
    }

    /// What opens `tokenizer` again from any folder, unless it was made in memory.
    pub fn of(tokenizer: &Tokenizer) -> Option<Self> {
        let provenance = tokenizer.about().provenance.clone()?;
        let name =
            if tokenizer.about().format == Format::BuiltIn { provenance.name } else { absolute(&provenance.name) };
        Some(TokenizerSpec {
            name,
            pattern: provenance.pattern,
            lookup: provenance.lookup,
            max_merges: provenance.max_merges,
            added_tokens: provenance.added_tokens,
            chat_template: provenance.chat_template.map(|choice| absolute(&choice)),
            strict: false,
        })
    }

    /// What to type in a picker for its file: the name, and a flag that the file may need in order to open.
    pub fn picker_line(&self) -> String {
        let needed = self.flags().skip(1).find(|(flag, _)| ["--pattern", "--lookup"].contains(flag));
        needed.map_or_else(|| self.name.clone(), |(flag, value)| format!("{} {flag} {value}", self.name))
    }

    /// The flags that give it on a command line, each with its value.
    pub fn flags(&self) -> impl Iterator<Item = (&'static str, String)> {
        let changes = [
            ("--tokenizer", Some(self.name.clone())),
            ("--pattern", self.pattern.clone()),
            ("--lookup", self.lookup.map(|unit| unit.name().to_owned())),
            ("--max-merges", self.max_merges.map(|count| count.to_string())),
            ("--chat-template", self.chat_template.clone()),
        ];
        let added = self.added_tokens.iter().map(|text| ("--add-token", text.clone()));
        changes.into_iter().filter_map(|(flag, value)| Some((flag, value?))).chain(added)
    }

    pub fn open(&self, progress: &(dyn Fn(Download<'_>) + Sync)) -> Result<Tokenizer> {
        let loader = Loader::new().pattern(self.pattern.as_deref()).lookup(self.lookup).strict(self.strict);
        let mut tokenizer = loader.on_progress(progress).open(&self.name)?;
        let changing = || format!("cannot change `{}`", self.name);
        if let Some(count) = self.max_merges {
            tokenizer = tokenizer.with_max_merges(count).with_context(changing)?;
        }
        for text in &self.added_tokens {
            tokenizer = tokenizer.with_added_token(text).with_context(changing)?;
        }
        self.chat_template.as_deref().map_or(Ok(tokenizer.clone()), |choice| with_chat_template(&tokenizer, choice))
    }
}

fn with_chat_template(tokenizer: &Tokenizer, choice: &str) -> Result<Tokenizer> {
    if let Some(chosen) = tokenizer.with_named_chat_template(choice) {
        return Ok(chosen);
    }
    let names: Vec<_> = tokenizer.about().chat_templates.iter().map(|(name, _)| name.as_str()).collect();
    let own = if names.is_empty() { "has none".to_owned() } else { format!("has {}", names.join(", ")) };
    ensure!(
        Path::new(choice).exists(),
        "the chat template `{choice}` is no file, and `{}` {own}",
        tokenizer.about().name
    );
    let template =
        read_chat_template(Path::new(choice)).with_context(|| format!("cannot read the chat template `{choice}`"))?;
    Ok(tokenizer.with_chat_template(choice, &template))
}

/// A name that means the same in any working folder: the whole path, if it names a file or folder.
pub fn absolute(name: &str) -> String {
    let whole = std::path::absolute(name).ok().filter(|path| path.exists());
    whole.and_then(|path| path.into_os_string().into_string().ok()).unwrap_or_else(|| name.to_owned())
}
