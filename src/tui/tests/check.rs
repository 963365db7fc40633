use crate::tui::{Tab, testing::Driver};
use serde_json::json;
use tempfile::TempDir;

/// A small chat model whose only stop id is its padding.
pub fn model() -> TempDir {
    let template = "{% for m in messages %}<|go|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}\
        {% if add_generation_prompt %}<|go|>assistant\n{% endif %}";
    let mut tokenizer: serde_json::Value =
        serde_json::from_str(include_str!("../../../tests/references/byte-bpe.json")).unwrap();
    tokenizer["post_processor"] = json!({ "type": "BertProcessing", "cls": ["<|go|>", 421], "sep": ["<|end|>", 420] });
    let files = [
        ("tokenizer.json", tokenizer),
        ("tokenizer_config.json", json!({ "bos_token": "<|go|>", "pad_token": "<|pad|>", "chat_template": template })),
        ("generation_config.json", json!({ "eos_token_id": 422 })),
    ];
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, json)| std::fs::write(folder.path().join(name), json.to_string()).unwrap());
    folder
}

#[test]
fn a_finding_leads_to_its_example_and_back() {
    let folder = model();
    let mut driver = Driver::new(folder.path().to_str().unwrap(), "mine");
    driver
        .press("7")
        .shows("✗ never-stops")
        .shows("✓ The chat template renders")
        .shows("? Every id has an embedding")
        .shows("[422,420]");
    driver.press("n").shows("adds it again").press("Enter");
    let session = &driver.app.session;
    assert!(
        driver.app.screens.tab == Tab::Walk
            && session.text().starts_with("<|go|>user")
            && session.options().add_special
    );
    driver.press("Esc Esc").shows("adds it again");
    assert_eq!((driver.app.session.text(), driver.app.session.options().add_special), ("mine", false));
}

#[test]
fn a_check_that_could_not_be_made_says_why() {
    Driver::new("gpt2", "").press("7").shows("no findings").press("End").shows("not checked").shows("has no chat");
}

#[test]
fn the_pipeline_names_the_file_of_each_setting() {
    let folder = model();
    let mut driver = Driver::new(folder.path().to_str().unwrap(), "a");
    driver.resize(120, 36).press("p").shows("from tokenizer_config.json: 2 tokens").shows("from tokenizer.json");
}

#[test]
fn a_fix_is_shown_and_applied_after_asking() {
    let folder = model();
    let config = || std::fs::read_to_string(folder.path().join("generation_config.json")).unwrap();
    let mut driver = Driver::new(folder.path().to_str().unwrap(), "mine");
    driver
        .resize(120, 36)
        .press("7")
        .shows(r#"+{"eos_token_id":[422,420]}"#)
        .press("Ctrl-s")
        .shows("Apply this fix?")
        .press("Esc");
    assert_eq!(config(), r#"{"eos_token_id":422}"#);
    driver.press("Ctrl-s Enter").shows("kept generation_config.json.orig").shows("✓ Generation stops").shows("By hand");
    assert_eq!(config(), r#"{"eos_token_id":[422,420]}"#);
}

#[test]
fn vocab_lists_the_least_trained_tokens_first() {
    let folder = model();
    let mut random = fastrand::Rng::with_seed(1);
    let mut number = |id: usize| if (301..311).contains(&id) { 3.0 + random.f32() / 50.0 } else { random.f32() - 0.5 };
    let data = Vec::from_iter((0..423 * 8).flat_map(|at| number(at / 8).to_le_bytes()));
    let table = safetensors::tensor::TensorView::new(safetensors::Dtype::F32, vec![423, 8], &data).unwrap();
    safetensors::serialize_to_file([("wte.weight", table)], None, &folder.path().join("model.safetensors")).unwrap();
    let mut driver = Driver::new(folder.path().to_str().unwrap(), "");
    driver.press("3").shows("trained").press("s").shows("by training").shows("Seems under-trained").shows("id 3");
    driver.resumed().shows("by training");
}
