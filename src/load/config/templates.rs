//! Finds a model's chat templates.

use super::{Config, MAX_VALUES, TOKENIZER_CONFIG};
use crate::{
    load::{
        Problem,
        source::{Source, read_limited, text_of},
    },
    pipeline::{About, Claim, FileKey},
    text::{check_value_count, without_nan},
};
use serde_json::Value;
use std::{fs::File, path::Path};

pub(super) const TEMPLATE: &str = "chat_template.jinja";
/// A folder with a `.jinja` file for each further template.
pub const NAMED_TEMPLATES: &str = "additional_chat_templates";
/// Only a multimodal processor reads this one.
const PROCESSOR_TEMPLATE: &str = "chat_template.json";
const KEY: &str = "chat_template";

impl Config {
    /// Files of their own replace whatever `tokenizer_config.json` has.
    pub(super) fn read_templates(&mut self, source: &Source<'_>) {
        let named = source
            .siblings_in(NAMED_TEMPLATES)
            .into_iter()
            .filter_map(|file| Some((file.strip_suffix(".jinja")?.to_owned(), format!("{NAMED_TEMPLATES}/{file}"))));
        for (name, file) in [(About::DEFAULT_TEMPLATE.to_owned(), TEMPLATE.to_owned())].into_iter().chain(named) {
            if let Some(template) = self.read_text(source, &file) {
                self.templates.retain(|(known, _)| *known != name);
                self.templates.push((name, FileKey::whole(&file).claims(template)));
            }
        }
        if self.templates.is_empty() {
            self.templates = listed(TOKENIZER_CONFIG, self.tokenizer.get(KEY));
        }
        if self.templates.is_empty() {
            self.templates = listed(PROCESSOR_TEMPLATE, self.read_object(source, PROCESSOR_TEMPLATE).get(KEY));
        }
    }

    pub(super) fn notes_on_templates(&self) -> impl Iterator<Item = String> {
        self.templates.iter().enumerate().filter_map(|(index, (_, template))| match &template.place.file {
            file if file == PROCESSOR_TEMPLATE && index == 0 => {
                Some(format!("the chat template is from {file}, which AutoProcessor reads and AutoTokenizer does not"))
            }
            file if file.ends_with(".jinja") && self.marked.contains(file) => Some(format!(
                "{file} starts with a byte order mark, which was dropped; transformers puts it before every chat"
            )),
            _ => None,
        })
    }
}

/// The template in a `.jinja` file, or the default one in a file such as `tokenizer_config.json`.
pub fn read_chat_template(path: &Path) -> Result<String, Problem> {
    let text = text_of(&read_limited(File::open(path)?, None)?)?;
    if path.extension().is_none_or(|extension| extension != "json") {
        return Ok(text);
    }
    check_value_count(&text, MAX_VALUES).map_err(Problem::damaged)?;
    let json: Value = serde_json::from_str(&without_nan(&text)).map_err(Problem::in_json)?;
    let default = listed("", json.get(KEY)).into_iter().find(|(name, _)| name == About::DEFAULT_TEMPLATE);
    default.map(|(_, template)| template.value).ok_or_else(|| Problem::Damaged(format!("it has no default `{KEY}`")))
}

/// One template, a list of `{"name": …, "template": …}`, or an object of templates by name.
fn listed(file: &str, templates: Option<&Value>) -> Vec<(String, Claim<String>)> {
    let entries = match templates {
        Some(Value::Array(list)) => list.iter().map(|entry| (entry["name"].as_str(), &entry["template"])).collect(),
        Some(Value::Object(by_name)) => by_name.iter().map(|(name, template)| (Some(&**name), template)).collect(),
        single => Vec::from_iter(single.map(|template| (Some(About::DEFAULT_TEMPLATE), template))),
    };
    let claim = |(name, template): (Option<&str>, &Value)| {
        Some((name?.to_owned(), FileKey::new(file, KEY).claims(template.as_str()?.to_owned())))
    };
    entries.into_iter().filter_map(claim).collect()
}
