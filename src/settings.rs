//! What the explorer and the commands share: a tokenizer and a dataset as the user named them.

use anyhow::{Context, Result, ensure};
use mergewalk::data::Rules;
use mergewalk::{
    Tokenizer,
    corpus::{Corpus, DocumentError, Entry, IdType},
    explain::Query,
    load::{Download, Loader, read_chat_template},
    model::{Dropout, LookupUnit},
    pipeline::Format,
    text::ReadOptions,
};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

pub const DEFAULT_TOKENIZER: &str = "cl100k";

/// Which copy of a hub model to open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// The one that the hub has now, if it can be reached.
    Latest,
    /// The one in the cache, if there is one. The explorer checks it against the hub in the background.
    Cached,
}

/// A tokenizer's name and the changes to make to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TokenizerSpec {
    pub name: String,
    pub pattern: Option<String>,
    pub lookup: Option<LookupUnit>,
    pub max_merges: Option<usize>,
    pub added_tokens: Vec<String>,
    /// Each is the text of a token, or `#` and its id.
    pub banned: Vec<String>,
    pub dropout: Option<Dropout>,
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
            banned: tokenizer.model().steering().banned.iter().map(|id| format!("#{id}")).collect(),
            dropout: tokenizer.model().steering().dropout,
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
            ("--dropout", self.dropout.map(|dropout| dropout.probability.to_string())),
            ("--seed", self.dropout.map(|dropout| dropout.seed.to_string())),
        ];
        let added = self.added_tokens.iter().map(|text| ("--add-token", text.clone()));
        changes
            .into_iter()
            .filter_map(|(flag, value)| Some((flag, value?)))
            .chain(added)
            .chain(self.banned.iter().map(|name| ("--ban", name.clone())))
    }

    pub fn open(&self, freshness: Freshness, progress: &(dyn Fn(Download<'_>) + Sync)) -> Result<Tokenizer> {
        let loader = Loader::new().pattern(self.pattern.as_deref()).lookup(self.lookup).strict(self.strict);
        let mut tokenizer =
            loader.trust_cache(freshness == Freshness::Cached).on_progress(progress).open(&self.name)?;
        let changing = || format!("cannot change `{}`", self.name);
        if let Some(count) = self.max_merges {
            tokenizer = tokenizer.with_max_merges(count).with_context(changing)?;
        }
        for text in &self.added_tokens {
            tokenizer = tokenizer.with_added_token(text).with_context(changing)?;
        }
        for name in &self.banned {
            let id = Query::id_named(name, tokenizer.vocab()).with_context(changing)?;
            tokenizer = tokenizer.with_ban(id).with_context(changing)?;
        }
        if self.dropout.is_some() {
            tokenizer = tokenizer.with_dropout(self.dropout).with_context(changing)?;
        }
        self.chat_template.as_deref().map_or(Ok(tokenizer.clone()), |choice| with_chat_template(&tokenizer, choice))
    }
}

pub fn with_chat_template(tokenizer: &Tokenizer, choice: &str) -> Result<Tokenizer> {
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

/// A dataset's files, and how to read them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DatasetSpec {
    pub paths: Vec<PathBuf>,
    pub field: Option<String>,
    pub id_type: Option<IdType>,
    pub context: Option<usize>,
    pub rules: Rules,
}

impl DatasetSpec {
    pub fn corpus(&self, options: ReadOptions) -> Corpus {
        Corpus::new(&self.paths)
            .field(self.field.clone())
            .with_fields(vec!["pair".to_owned()])
            .with_shards(self.id_type)
            .read_options(options)
    }

    /// The same for any working folder. A path that is not UTF-8 is left out, since JSON cannot hold it.
    pub fn absolute(&self) -> DatasetSpec {
        let paths =
            self.paths.iter().filter_map(|path| std::path::absolute(path).ok().filter(|path| path.to_str().is_some()));
        DatasetSpec { paths: paths.collect(), ..self.clone() }
    }

    /// Fails unless its rows can be gone back to, which those of a pipe cannot.
    pub fn check(&self) -> Result<()> {
        for path in &self.paths {
            let is_stream =
                path == Path::new("-") || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
            ensure!(
                !is_stream,
                "the Data screen reads a row more than once, so it needs a file; `mergewalk data check` takes a pipe"
            );
        }
        self.check_files()
    }

    /// Fails on a path that is not there, or a raw shard without a type.
    pub fn check_files(&self) -> Result<()> {
        for path in &self.paths {
            path.metadata().with_context(|| format!("cannot read `{}`", path.display()))?;
        }
        // Reading ahead in a pipe would take from it.
        let can_be_read_twice = self.paths.first().is_some_and(|path| path.is_file() || path.is_dir());
        let mut entries =
            can_be_read_twice.then(|| self.corpus(ReadOptions::default()).records(&[])).into_iter().flatten();
        match entries.find(|entry| !matches!(entry, Entry::Remark(_))) {
            Some(Entry::Failed(place, error @ DocumentError::NeedsIdType)) => {
                Err(error).context(format!("cannot read {place}"))
            }
            _ => Ok(()),
        }
    }

    /// The arguments of `mergewalk data` that give it, each flag with its value.
    pub fn flags(&self) -> impl Iterator<Item = (&'static str, Option<String>)> {
        let dtype = self.id_type.map(|id_type| id_type.name().to_owned());
        [
            ("--field", self.field.clone()),
            ("--dtype", dtype),
            ("--context", self.context.map(|limit| limit.to_string())),
            ("--trainer", self.rules.trainer.map(|trainer| trainer.name().to_owned())),
            ("--loss", self.rules.loss.map(|loss| loss.name().to_owned())),
        ]
        .into_iter()
    }
}

/// A name that means the same in any working folder: the whole path, if it names a file or folder.
pub fn absolute(name: &str) -> String {
    let whole = std::path::absolute(name).ok().filter(|path| path.exists());
    whole.and_then(|path| path.into_os_string().into_string().ok()).unwrap_or_else(|| name.to_owned())
}
