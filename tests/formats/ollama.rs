//! Models in a store like Ollama's.

use crate::{
    gguf::Gguf,
    harness::{Ran, program, words},
    support::{byte_alphabet, folder},
};
use serde_json::{Value, json};
use std::fs;
use tempfile::TempDir;

/// A byte-level vocabulary in which `aB` has the id 260.
fn blob(architecture: &str) -> Gguf {
    let alphabet = byte_alphabet();
    let tokens = Vec::from_iter(alphabet.iter().map(String::as_str).chain(["aB"]));
    Gguf::new("gpt2", &tokens).text("general.architecture", architecture).merges(&["a B"])
}

/// A store with the one model `tiny`. Its GGUF is the blob `sha256-00`.
fn store(model: Gguf, further_layers: &[(&str, &str)]) -> TempDir {
    let store = folder(&[]);
    let manifests = store.path().join("manifests/registry.ollama.ai/library/tiny");
    for path in [&manifests, &store.path().join("blobs")] {
        fs::create_dir_all(path).unwrap();
    }
    let further_layers = further_layers.iter().map(|&(kind, text)| (kind, text.as_bytes().to_vec()));
    let layers =
        [("model", model.bytes())].into_iter().chain(further_layers).enumerate().map(|(index, (kind, bytes))| {
            fs::write(store.path().join(format!("blobs/sha256-0{index}")), bytes).unwrap();
            json!({ "mediaType": format!("application/vnd.ollama.image.{kind}"), "digest": format!("sha256:0{index}") })
        });
    fs::write(manifests.join("latest"), json!({ "layers": Vec::from_iter(layers) }).to_string()).unwrap();
    store
}

fn run(store: &TempDir, line: &str) -> Ran {
    let mut command = program(store.path(), &words(line));
    command.env("OLLAMA_MODELS", store.path());
    Ran::of(command, "")
}

fn json_of(store: &TempDir, line: &str) -> Value {
    run(store, &format!("{line} --format json")).json()
}

#[test]
fn a_model_opens_by_name_with_ollamas_patches() {
    let store = store(blob("gptoss"), &[]);
    let encode = |name: &str| run(&store, &format!("encode aB -t {name}"));
    assert_eq!([&encode("ollama:Tiny").out, &encode("./blobs/sha256-00").out], ["101 70\n", "260\n"]);
    assert!(encode("ollama:tiny:3b").err.contains("which has tiny; run `ollama pull tiny:3b`"));
}

#[test]
fn a_go_template_has_its_markers_checked_and_the_rest_left_open() {
    let layers = [
        ("template", "{{ range .Messages }}<|turn|>{{ .Content }}</s>{{ end }}"),
        ("params", r#"{"stop": ["<|halt|>"]}"#),
        ("mystery", "?"),
    ];
    let report = json_of(&store(blob("llama").text("pre", "gpt-2"), &layers), "check ollama:tiny");
    let findings = report["findings"].to_string();
    let unchecked = report["unchecked"].to_string();
    assert!(["marker-not-token", "<|turn|>", "<|halt|>"].iter().all(|part| findings.contains(part)), "{findings}");
    assert!(unchecked.contains("Go template") && report["ignored"].to_string().contains("mystery"), "{report}");
}

#[test]
fn gemma_3_gets_its_chat_template() {
    let store = store(blob("gemma3").text("pre", "gpt-2").id("bos_token_id", 1), &[]);
    let chat = json!([{ "role": "user", "content": " Hi " }, { "role": "assistant", "content": "Yes" }]);
    fs::write(store.path().join("chat.json"), chat.to_string()).unwrap();
    assert_eq!(
        json_of(&store, "encode -t ollama:tiny --chat chat.json --add-generation-prompt")["text"],
        "<s><start_of_turn>user\nHi<end_of_turn>\n<start_of_turn>model\nYes<end_of_turn>\n<start_of_turn>model\n"
    );
}

#[test]
fn glm4moelite_stops_at_every_id_of_its_list() {
    let template = "{% for m in messages %}{{ m.content }}<s>{% endfor %}";
    let stops = [2_u32, 1].into_iter().map(|id| id.to_le_bytes().into());
    let model = blob("glm4moelite").text("pre", "gpt-2").text("tokenizer.chat_template", template);
    let store = store(model.id("eos_token_id", 2).array("eos_token_ids", 4, stops), &[]);
    let never_stops = |name| json_of(&store, &format!("check {name}"))["findings"].to_string().contains("never-stops");
    assert_eq!(["ollama:tiny", "./blobs/sha256-00"].map(never_stops), [false, true]);
}
