//! Compares model folders with the ids that `tests/references/folders.py` recorded from transformers 4 and 5.

use crate::{
    support::{notes, *},
    tokenizer_json::byte_bpe,
};
use mergewalk::{
    Tokenizer,
    chat::{Chat, ChatError, InProcess},
    check::{FindingKind, check},
    load::Loader,
    pipeline::Stage,
};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::BTreeMap, fs, path::Path};

#[derive(Deserialize)]
struct Recording {
    texts: Vec<String>,
    folders: BTreeMap<String, Recipe>,
    /// By major version, and then by folder.
    ids: BTreeMap<u8, BTreeMap<String, Vec<Vec<u32>>>>,
}

#[derive(Deserialize)]
struct Recipe {
    copies: BTreeMap<String, String>,
    json: BTreeMap<String, Value>,
}

#[test]
fn a_folder_gives_the_ids_that_both_versions_agree_on_and_reports_where_they_do_not() {
    let Recording { texts, folders, ids: recorded } =
        serde_json::from_str(include_str!("../references/folders.json")).unwrap();
    let references = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/references");
    let mut agreed = 0;
    for (name, recipe) in folders {
        let made = folder(&[]);
        recipe
            .copies
            .iter()
            .for_each(|(file, source)| _ = fs::copy(references.join(source), made.path().join(file)).unwrap());
        recipe.json.iter().for_each(|(file, json)| fs::write(made.path().join(file), json.to_string()).unwrap());
        let tokenizer = Loader::new().open_path(made.path()).unwrap();
        let [four, five] = [4, 5].map(|major| &recorded[&major][&name]);
        for ((text, four), _) in texts.iter().zip(four).zip(five).filter(|((_, four), five)| four == five) {
            assert_eq!(ids(&tokenizer, templated(text)), *four, "{name} on {text:?}");
            agreed += 1;
        }
        let is_reported =
            check(&tokenizer, &InProcess).findings.iter().any(|found| found.kind == FindingKind::VersionDependent);
        assert!(is_reported || four == five, "{name}");
    }
    assert!(agreed > 80, "{agreed}");
}

fn model(files: &[(&str, Value)]) -> tempfile::TempDir {
    let made = folder(&[("tokenizer.json", &byte_bpe().to_string())]);
    for (name, contents) in files {
        let path = made.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents.as_str().map_or_else(|| contents.to_string(), str::to_owned)).unwrap();
    }
    made
}

fn open_model(files: &[(&str, Value)]) -> Tokenizer {
    Loader::new().open_path(model(files).path()).unwrap()
}

#[test]
fn a_file_named_outright_keeps_its_own_ids() {
    let made = model(&[("tokenizer_config.json", json!({ "pad_token": "[PAD]" }))]);
    let [whole, alone] =
        [made.path(), &made.path().join("tokenizer.json")].map(|path| Loader::new().open_path(path).unwrap());
    assert_eq!((tokens(&whole, "[PAD]"), tokens(&alone, "[PAD]")), ("[PAD]".into(), "[|P|A|D|]".into()));
    let setting = &whole.about().settings[0];
    assert_eq!(
        (setting.stage, &*setting.what, &*setting.source),
        (Stage::AddedTokens, "1 token", "tokenizer_config.json")
    );
}

#[test]
fn a_setting_that_only_one_version_applies_leaves_the_ids_of_the_file() {
    let settings = json!({ "tokenizer_class": "GPTNeoXTokenizer", "add_eos_token": true, "eos_token": "c" });
    let tokenizer = open_model(&[("tokenizer_config.json", settings)]);
    assert_eq!(ids(&tokenizer, templated("ab")), ids(&open(byte_bpe().to_string()), templated("ab")));
    assert!(
        tokenizer.about().settings.iter().any(|setting| setting.what == "add_eos_token=true" && !setting.is_applied)
    );
    assert!(notes(&tokenizer).contains("give some texts different ids"));
}

#[test]
fn a_class_that_is_not_followed_is_named() {
    let tokenizer = open_model(&[("tokenizer_config.json", json!({ "tokenizer_class": "NllbTokenizer" }))]);
    assert!(notes(&tokenizer).contains("NllbTokenizer is not implemented"));
    assert!(
        check(&tokenizer, &InProcess).unchecked.iter().any(|open| open.reason.to_string().contains("NllbTokenizer"))
    );
}

fn text_of(tokenizer: &Tokenizer, variables: &str) -> Result<String, ChatError> {
    let conversation = format!(r#"{{"messages": [{{"role": "user", "content": "a"}}]{variables}}}"#);
    Chat::new(tokenizer, &conversation.parse()?, Default::default()).map(|chat| chat.text)
}

#[test]
fn templates_are_chosen_as_transformers_chooses_them() {
    let in_config = ("tokenizer_config.json", json!({ "chat_template": "config" }));
    let for_processor = ("chat_template.json", json!({ "chat_template": "processor" }));
    let own_file = ("chat_template.jinja", json!("file"));
    let for_tools = ("additional_chat_templates/tool_use.jinja", json!("tools"));
    assert_eq!(text_of(&open_model(&[in_config.clone(), for_processor]), "").unwrap(), "config");

    let both = open_model(&[in_config, own_file, for_tools.clone()]);
    assert_eq!([text_of(&both, ""), text_of(&both, r#", "tools": []"#)].map(Result::unwrap), ["file", "tools"]);
    assert_eq!(text_of(&both.with_named_chat_template("tool_use").unwrap(), "").unwrap(), "tools");
    assert_eq!(text_of(&open_model(&[for_tools]), ""), Err(ChatError::NoDefaultTemplate(vec!["tool_use".into()])));
}

#[test]
fn a_template_sees_class_defaults_extra_tokens_and_a_records_own_variables() {
    let settings = json!({
        "tokenizer_class": "GPT2Tokenizer", "unk_token": null, "extra_special_tokens": { "image_token": "<img>" },
        "chat_template": "{{ bos_token }},{{ unk_token }},{{ image_token }}",
    });
    let tokenizer = open_model(&[("tokenizer_config.json", settings)]);
    assert_eq!(text_of(&tokenizer, "").unwrap(), "<|endoftext|>,,<img>");
    assert_eq!(text_of(&tokenizer, r#", "bos_token": "b""#).unwrap(), "b,,<img>");
}
