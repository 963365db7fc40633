//! Finds a model's chat templates.

use super::Config;
use crate::{
    account::Remark,
    load::{
        Problem, bearing,
        settings::Settings,
        source::{Source, read_limited, text_of},
    },
    pipeline::{About, Claim, FileKey},
};
use serde_json::Value;
use std::{fs::File, path::Path};

pub(super) const TEMPLATE: &str = "chat_template.jinja";
/// A folder with a `.jinja` file for each additional template.
pub const NAMED_TEMPLATES: &str = "additional_chat_templates";
/// Only a multimodal processor reads this one.
const PROCESSOR_TEMPLATE: &str = "chat_template.json";
const KEY: &str = "chat_template";

impl Config {
    /// Separate template files override the templates in `tokenizer_config.json`.
    pub(super) fn read_templates(&mut self, source: &Source<'_>) {
        let named = source.tokenizer_folders().iter().flat_map(|folder| folder.child(NAMED_TEMPLATES).names());
        let named = named
            .filter_map(|file| Some((file.strip_suffix(".jinja")?.to_owned(), format!("{NAMED_TEMPLATES}/{file}"))));
        for (name, file) in [(About::DEFAULT_TEMPLATE.to_owned(), TEMPLATE.to_owned())].into_iter().chain(named) {
            self.read_template_file(source, name, &file);
        }
        if self.templates.is_empty() {
            self.templates = templates_in(&self.tokenizer);
        }
        self.read_processor_template(source);
    }

    fn read_template_file(&mut self, source: &Source<'_>, name: String, file: &str) {
        let parse = |label: &str, bytes: &[u8]| {
            Ok((FileKey::whole(label).claims(text_of(bytes)?), bytes.starts_with("\u{FEFF}".as_bytes())))
        };
        let Some((template, has_bom)) = self.read(source, source.tokenizer_folders(), file, parse) else { return };
        if has_bom {
            let file = &template.place.file;
            let note = format!(
                "{file} starts with a byte order mark, which was dropped; transformers puts it before every chat"
            );
            self.account.add(Remark::respelled(note).in_file(file).notable());
        }
        self.templates.retain(|(known, _)| *known != name);
        self.templates.push((name, template));
    }

    /// The processor's template is used if there is no other. If it differs from the tokenizer's, the rendered text
    /// depends on whether `AutoProcessor` or `AutoTokenizer` is used.
    fn read_processor_template(&mut self, source: &Source<'_>) {
        let settings = self.read_settings(source, source.tokenizer_folders(), PROCESSOR_TEMPLATE);
        let own = templates_in(&settings);
        let file = &settings.file;
        self.account.extend(settings.unused(|_| &[]));
        let is_known = |(_, template): &(String, Claim<String>)| {
            self.templates.iter().any(|(_, known)| known.value == template.value)
        };
        if self.templates.is_empty() && !own.is_empty() {
            let note =
                format!("the chat template is from {file}, which AutoProcessor reads and AutoTokenizer does not");
            self.account.add(Remark::assumed(note));
            self.templates = own;
        } else if !own.iter().all(is_known) {
            let why =
                format!("{file} has a different chat template, which AutoProcessor uses and which was not tested");
            self.account.add(Remark::unused_file(file).because(why).affecting(bearing::of_file(PROCESSOR_TEMPLATE)));
        }
    }
}

/// The template in a `.jinja` file, or the default one in a file such as `tokenizer_config.json`.
pub fn read_chat_template(path: &Path) -> Result<String, Problem> {
    let bytes = read_limited(File::open(path)?, None)?;
    if path.extension().is_none_or(|extension| extension != "json") {
        return text_of(&bytes);
    }
    let default =
        templates_in(&Settings::parse("", &bytes)?).into_iter().find(|(name, _)| name == About::DEFAULT_TEMPLATE);
    default.map(|(_, template)| template.value).ok_or_else(|| Problem::Damaged(format!("it has no default `{KEY}`")))
}

/// The value may be one template, a list of `{"name": …, "template": …}`, or an object of templates by name.
fn templates_in(settings: &Settings) -> Vec<(String, Claim<String>)> {
    let entries = match settings.take(KEY) {
        Some(Value::Array(list)) => list.iter().map(|entry| (entry["name"].as_str(), &entry["template"])).collect(),
        Some(Value::Object(by_name)) => by_name.iter().map(|(name, template)| (Some(&**name), template)).collect(),
        single => Vec::from_iter(single.map(|template| (Some(About::DEFAULT_TEMPLATE), template))),
    };
    let claim = |(name, template): (Option<&str>, &Value)| {
        Some((name?.to_owned(), FileKey::new(&settings.file, KEY).claims(template.as_str()?.to_owned())))
    };
    entries.into_iter().filter_map(claim).collect()
}
