//! The files of a hub model that opening its folder would use.

use super::id::Id;
use crate::load::{
    Result,
    config::{
        GENERATION_CONFIG, MODEL_CONFIG, SENTENCE_CONFIGS, SENTENCE_MODEL_CONFIG, TOKENIZER_CONFIG, TOKENIZER_FILES,
    },
    formats::FORMATS,
    modules::{ADAPTER_CONFIG, MODULES, Module},
};

/// One commit of a model, in the cache or on the hub.
pub(super) trait Repository {
    /// Whether it has this file, as far as that is known.
    fn has(&mut self, file: &str) -> Result<bool>;

    /// The contents of a file that it was found to have.
    fn contents(&self, file: &str) -> Option<Vec<u8>>;
}

/// Asks `repository` for each wanted file. Gives what comes before the names of the tokenizer's files,
/// such as `tokenizer/`, or `None` if it has neither a tokenizer nor a base model.
pub(super) fn ask_for_all(repository: &mut dyn Repository) -> Result<Option<String>> {
    let has_own_tokenizer = ask_for_tokenizer(repository, "")?;
    let mut model = String::new();
    if repository.has(MODULES)? {
        let module = repository.contents(MODULES).and_then(|bytes| Module::first_in(&bytes).ok());
        let subfolder = module.as_ref().and_then(Module::subfolder).filter(|path| path.split('/').all(Id::is_word));
        model = subfolder.map_or(model, |subfolder| format!("{subfolder}/"));
        for name in SENTENCE_CONFIGS {
            if repository.has(&format!("{model}{name}"))? {
                break;
            }
        }
        repository.has(SENTENCE_MODEL_CONFIG)?;
    }
    let has_tokenizer = if model.is_empty() { has_own_tokenizer } else { ask_for_tokenizer(repository, &model)? };
    let is_adapter =
        !repository.has(&format!("{model}{MODEL_CONFIG}"))? && repository.has(&format!("{model}{ADAPTER_CONFIG}"))?;
    repository.has(&format!("{model}{GENERATION_CONFIG}"))?;

    let nested = format!("{model}tokenizer/");
    let prefix = if has_tokenizer || is_adapter {
        model
    } else if ask_for_tokenizer(repository, &nested)? {
        let second = format!("{model}tokenizer_2/");
        if repository.has(&format!("{second}{TOKENIZER_CONFIG}"))? {
            ask_for_tokenizer(repository, &second)?;
            ask_for_settings(repository, &second)?;
        }
        nested
    } else {
        return Ok(None);
    };
    ask_for_settings(repository, &prefix)?;
    Ok(Some(prefix))
}

fn ask_for_settings(repository: &mut dyn Repository, prefix: &str) -> Result<()> {
    for name in TOKENIZER_FILES {
        repository.has(&format!("{prefix}{name}"))?;
    }
    Ok(())
}

fn ask_for_tokenizer(repository: &mut dyn Repository, prefix: &str) -> Result<bool> {
    for files in FORMATS.iter().flat_map(|format| format.hub_names) {
        if repository.has(&format!("{prefix}{}", files[0]))? {
            for partner in &files[1..] {
                repository.has(&format!("{prefix}{partner}"))?;
            }
            return Ok(true);
        }
    }
    Ok(false)
}
