//! Tokenizers that lessons make for themselves, so that they need no file.

use super::error::{Attempt, with_causes};
use crate::{Tokenizer, load::Loader, train::Trainer};
use serde_json::{Map, Value, json};

/// The one template that lessons render by. One from a file would have to run in a sandbox.
pub(super) const CHAT_TEMPLATE: &str = "{% for message in messages %}<|start|>{{ message.role }}<|message|>{{ message.content }}<|end|>\
    {% endfor %}{% if add_generation_prompt %}<|start|>assistant<|message|>{% endif %}";

fn labels(trainer: &Trainer) -> impl Iterator<Item = String> {
    (0..trainer.vocab_size() as u32)
        .filter_map(|id| Some(str::from_utf8(trainer.label(id)).ok()?.to_owned()))
        .filter(|label| !label.is_empty())
}

fn open(model: Value, name: &str) -> Attempt<Tokenizer> {
    let file = json!({ "pre_tokenizer": { "type": "WhitespaceSplit" }, "model": model }).to_string();
    let mut tokenizer = Loader::new().open_bytes("", file.as_bytes()).map_err(with_causes)?;
    tokenizer.about = Tokenizer::new(tokenizer.model.clone()).about;
    Ok(tokenizer.named(name))
}

/// A trainer's tokens, each of which may start or continue a word, taken by longest match.
pub(super) fn wordpiece(trainer: &Trainer) -> Attempt<Tokenizer> {
    let spellings =
        labels(trainer).chain(labels(trainer).map(|label| format!("##{label}"))).chain(["[UNK]".to_owned()]);
    let vocab = Map::from_iter(spellings.zip((0..).map(Value::from)));
    let model = json!({ "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100, "vocab": vocab });
    open(model, "WordPiece")
}

/// A trainer's tokens, each scored by how often its corpus uses it.
pub(super) fn unigram(trainer: &Trainer) -> Attempt<Tokenizer> {
    let mut uses = std::collections::HashMap::<&[u8], u64>::new();
    trainer.words().for_each(|word| word.ids.for_each(|id| *uses.entry(trainer.label(id)).or_default() += word.count));
    let total = (trainer.token_count() + trainer.vocab_size() as u64) as f64;
    let scored = |label: String| json!([label, ((uses.get(label.as_bytes()).unwrap_or(&0) + 1) as f64 / total).ln()]);
    let vocab = Vec::from_iter(labels(trainer).chain(["<unk>".to_owned()]).map(scored));
    open(json!({ "type": "Unigram", "unk_id": vocab.len() - 1, "vocab": vocab }), "Unigram")
}
