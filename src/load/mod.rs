//! Opens a tokenizer in any supported format.

mod bearing;
mod builtin;
mod choices;
mod clip;
mod config;
mod detect;
mod error;
mod flat;
mod folder;
mod formats;
mod gguf;
mod hub;
pub(crate) mod json;
mod layout;
mod merges_txt;
mod minbpe;
mod modules;
mod ollama;
mod python;
mod ranks;
mod releases;
mod sentencepiece;
mod settings;
mod source;
mod submission;
mod tekken;
pub(crate) mod tiktoken;
mod transformers;
mod vocab_txt;

#[doc(hidden)]
pub use builtin::{BuiltIn, built_ins};
#[doc(hidden)]
pub use choices::{Download, Loader};
#[doc(hidden)]
pub use config::read_chat_template;
#[doc(hidden)]
pub use error::MAX_FILE_LEN;
pub use error::{LoadError, Problem};
#[doc(hidden)]
pub use hub::cached_models;
#[doc(hidden)]
pub use ollama::ollama_models;
#[doc(hidden)]
pub use submission::{MergeList, merges_file_in, read_merges};

use crate::{Tokenizer, account::Remark, pipeline::Provenance};
use error::Result;
use layout::Layout;
use source::Source;
use std::path::Path;

/// Opens `name` as the first of these that matches: a built-in, an existing file or folder, `ollama:NAME`, an OpenAI
/// model's name, or a hub id.
pub fn open(name: &str) -> Result<Tokenizer, LoadError> {
    Loader::new().open(name)
}

/// The built-in that one of OpenAI's models uses, such as `o200k` for `gpt-4o`, unless `name` is a path.
#[doc(hidden)]
pub fn built_in_of_model(name: &str) -> Option<&'static BuiltIn> {
    let is_path = name.contains(['/', '\\', '@']) || formats::has_known_extension(name) || Path::new(name).exists();
    builtin::of_model(name).filter(|_| !is_path)
}

/// The hub id that `model` was opened by, if it was.
#[doc(hidden)]
pub fn hub_id_of(model: &Tokenizer) -> Option<&str> {
    let name = &model.about.provenance.as_ref()?.name;
    model.about.claims.root.as_ref().filter(|&root| root != Path::new(name)).map(|_| name.as_str())
}

impl Loader<'_> {
    /// Opens `name` as the first of these that matches: a built-in, an existing file or folder, `ollama:NAME`, an
    /// OpenAI model's name, or a hub id.
    pub fn open(&self, name: &str) -> Result<Tokenizer, LoadError> {
        self.finish(name, self.resolve(name).map(|tokenizer| self.opened_by(name, tokenizer)))
    }

    /// Opens a file as its format's reference library does, or a model folder as transformers does.
    pub fn open_path(&self, path: &Path) -> Result<Tokenizer, LoadError> {
        let name = path.to_string_lossy();
        self.finish(&name, self.read_path(path).map(|tokenizer| self.opened_by(&name, tokenizer)))
    }

    /// Opens the contents of a file that needs no other file beside it.
    pub fn open_bytes(&self, name: &str, bytes: &[u8]) -> Result<Tokenizer, LoadError> {
        self.finish(name, detect::read_bytes(bytes, &Source::new(None, self)))
    }

    /// Downloads the safetensors of a model that was opened by its hub id. For any other it does nothing.
    pub fn download_weights(&self, model: &Tokenizer) -> Result<(), LoadError> {
        let Some((name, snapshot)) = hub_id_of(model).zip(model.about.claims.root.as_ref()) else { return Ok(()) };
        let fetched = hub::Id::parse(name).map_or(Ok(()), |id| hub::fetch_weights(&id, snapshot, self));
        fetched.map_err(|problem| LoadError { name: name.to_owned(), problem })
    }

    fn opened_by(&self, name: &str, mut tokenizer: Tokenizer) -> Tokenizer {
        tokenizer.about.provenance =
            Some(Provenance { name: name.into(), lookup: self.lookup, ..Provenance::default() });
        tokenizer
    }

    fn resolve(&self, name: &str) -> Result<Tokenizer> {
        if let Some(built_in) = builtin::find(name) {
            return built_in.build();
        }
        if let Some(model) = name.strip_prefix(ollama::PREFIX).filter(|_| !Path::new(name).exists()) {
            return ollama::open(model, self);
        }
        if let Some(built_in) = built_in_of_model(name) {
            let mut tokenizer = built_in.build()?;
            tokenizer.about.account.add(Remark::assumed(format!("this model uses the built-in {}", built_in.name)));
            return Ok(tokenizer);
        }
        if name.starts_with("https://") || name.starts_with("http://") {
            let advice = "this is a web address; give a hub id such as `openai-community/gpt2`, or download the file";
            return Err(Problem::NotATokenizer(advice.into()));
        }
        match hub::Id::parse(name).filter(|_| hub::could_be_id(name)) {
            Some(id) => match builtin::closest(name) {
                Some(known) => Err(Problem::Misspelled(known)),
                None => self.read_model(Layout::of_snapshot(hub::fetch(&id, self)?, self)?),
            },
            None => self.read_path(Path::new(name)),
        }
    }

    fn read_path(&self, path: &Path) -> Result<Tokenizer> {
        if path.is_dir() {
            self.read_model(Layout::of_folder(path, self)?)
        } else {
            detect::read_file(path, Source::new(Some(path), self))
        }
    }

    fn read_model(&self, layout: Layout) -> Result<Tokenizer> {
        let (file, label) = layout.tokenizer_file()?;
        let mut tokenizer = detect::read_file(file, Source::in_model(file, &layout.folders, self)).map_err(
            |problem| match &problem {
                Problem::Within { file: other, .. } if file.with_file_name(other).is_file() => problem,
                _ => problem.within(label),
            },
        )?;
        let is_surprising = label != crate::pipeline::Format::TokenizerJson.name();
        tokenizer.about.account.extend(is_surprising.then(|| Remark::assumed(format!("opened {label}"))));
        layout.account_for_files(&mut tokenizer.about);
        Ok(tokenizer)
    }

    fn finish(&self, name: &str, loaded: Result<Tokenizer>) -> Result<Tokenizer, LoadError> {
        let finished = loaded.and_then(|tokenizer| {
            let tokenizer = tokenizer.named(builtin::find(name).map_or(name, |built_in| built_in.name));
            if self.lookup.is_some() && tokenizer.about.format != crate::pipeline::Format::FlatVocab {
                return Err(Problem::Unsupported("--lookup on anything but a flat vocab.json".into()));
            }
            match (tokenizer.vocab().faults(), self.pattern) {
                (faults @ [first, ..], _) if self.strict => {
                    Err(Problem::Faults { first: first.clone(), count: faults.len() })
                }
                (_, Some(pattern)) => Ok(tokenizer.with_pattern(pattern)?),
                (_, None) => Ok(tokenizer),
            }
        });
        finished.map_err(|problem| LoadError { name: name.to_owned(), problem })
    }
}
