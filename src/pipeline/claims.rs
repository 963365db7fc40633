//! What a model's files say about its tokens. They need not agree with each other, or with the vocabulary.

use crate::text::printable;
use std::{collections::BTreeMap, fmt, path::PathBuf};

/// A key in one of a model's files.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct FileKey {
    /// The file's name.
    pub file: String,
    /// The key, with dots between levels. `None` stands for the whole file.
    pub key: Option<String>,
}

impl FileKey {
    pub(crate) fn new(file: &str, key: &str) -> Self {
        FileKey { file: file.to_owned(), key: Some(key.to_owned()) }
    }

    pub(crate) fn whole(file: &str) -> Self {
        FileKey { file: file.to_owned(), key: None }
    }

    pub(crate) fn claims<T>(self, value: T) -> Claim<T> {
        Claim { value, place: self }
    }
}

/// `eos_token_id in config.json`, safe to print.
impl fmt::Display for FileKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.key.iter().try_for_each(|key| write!(f, "{} in ", printable(key)))?;
        f.write_str(&printable(&self.file))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Claim<T> {
    pub value: T,
    pub place: FileKey,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Claims {
    /// The folder that was named, in which case the files around the tokenizer were applied.
    pub root: Option<PathBuf>,
    /// The folder that has the tokenizer's own file and its settings.
    pub tokenizer_folder: Option<Folder>,
    /// Whether its class in transformers pads on the left, and whether it returns `token_type_ids`.
    pub class_pads_left: bool,
    pub class_gives_type_ids: bool,
    /// The ids of each of `bos`, `eos` and `pad`. The file that generation goes by comes first.
    pub role_ids: Vec<(&'static str, Claim<Vec<i64>>)>,
    /// The same roles as the tokenizer's files spell them. The file that counts comes first.
    pub role_tokens: Vec<(&'static str, Claim<String>)>,
    /// The ids that end a generation, by the files that a runtime goes by.
    pub stop_ids: Vec<Claim<Vec<i64>>>,
    /// The texts that end a generation, whether or not they are tokens.
    pub stop_strings: Option<Claim<Vec<String>>>,
    /// Where transformers looks for stop ids, if that file is there and has none.
    pub missing_stop: Option<FileKey>,
    /// The JSON that stands where a role's id should.
    pub not_ids: Vec<Claim<String>>,
    /// The ids that llama.cpp also stops at, because of how they are spelled.
    pub stops_by_name: Vec<i64>,
    /// The id that is stored with each added token.
    pub added_ids: Vec<Claim<(String, u64)>>,
    /// The number of rows in the embedding, by a configuration or a GGUF's header.
    pub embedding_rows: Option<Claim<u64>>,
    /// The folders that may hold its weights. An adapter's comes before that of its base.
    pub weight_folders: Vec<WeightFolder>,
    /// The Go template that Ollama renders chats with.
    pub go_template: Option<Claim<String>>,
    /// Where each chat template is, by its name.
    pub templates: BTreeMap<String, FileKey>,
    /// Files that are there but could not be read, with the reason.
    pub unreadable: Vec<Claim<String>>,
}

/// A folder of a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Folder {
    pub path: PathBuf,
    /// What comes before a file's name in messages, such as `tokenizer/`. It is empty for the folder that was named.
    pub prefix: String,
}

#[derive(Clone, Debug)]
pub(crate) struct WeightFolder {
    pub folder: Folder,
    /// An adapter holds an embedding only if that was resized or trained.
    pub is_adapter: bool,
}
