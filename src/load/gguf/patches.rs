//! What Ollama changes in a header as it loads it, so that its own conversions work in llama.cpp.

use super::header::Header;
use crate::account::Remark;

const MODEL: &str = "tokenizer.ggml.model";
const PRE: &str = "tokenizer.ggml.pre";
const EOS: &str = "tokenizer.ggml.eos_token_id";
const EOT: &str = "tokenizer.ggml.eot_token_id";
const EOM: &str = "tokenizer.ggml.eom_token_id";
const CHAT_TEMPLATE: &str = "tokenizer.chat_template";

/// This gives the same text as the template that Ollama supplies for a Gemma 3 model that has none.
const GEMMA3_TEMPLATE: &str = "{{ bos_token }}\
    {% for turn in messages %}\
    {% if (turn.role == 'user') != (loop.index is odd) %}\
    {{ raise_exception('The user speaks first, and then in every other turn.') }}\
    {% endif %}\
    <start_of_turn>{{ 'model' if turn.role == 'assistant' else turn.role }}\n{{ turn.content | trim }}<end_of_turn>\n\
    {% endfor %}\
    {% if add_generation_prompt %}<start_of_turn>model\n{% endif %}";

/// The keys that only Ollama's converter writes for Gemma 3.
const OLLAMA_GEMMA3_KEYS: [&str; 5] = [
    "gemma3.mm.tokens_per_image",
    "gemma3.rope.global.freq_base",
    "gemma3.rope.local.freq_base",
    "tokenizer.ggml.add_padding_token",
    "tokenizer.ggml.add_unknown_token",
];

/// Applies the patches, and returns a remark for each change.
pub(super) fn apply(header: &mut Header) -> Vec<Remark> {
    let mut patcher = Patcher { header, remarks: Vec::new() };
    patcher.patch();
    patcher.remarks
}

struct Patcher<'h> {
    header: &'h mut Header,
    remarks: Vec<Remark>,
}

impl Patcher<'_> {
    fn patch(&mut self) {
        let header = &*self.header;
        let lacks_pre = header.text(MODEL) == Some("gpt2") && matches!(header.text(PRE), None | Some("" | "default"));
        match header.text("general.architecture").unwrap_or_default() {
            "gptoss" | "gpt-oss" => self.set_text(PRE, "gpt-4o"),
            "gemma4" if header.text(MODEL) == Some("llama") => self.set_text(MODEL, "gemma4"),
            "mistral3" if lacks_pre => self.set_text(PRE, "tekken"),
            "llama" => self.patch_llama3(lacks_pre),
            "gemma3" if is_ollama_gemma3(header) => self.patch_gemma3(),
            "gemma3n" => self.patch_gemma3n(),
            "glm4moelite" => self.patch_glm4moelite(),
            _ => {}
        }
    }

    fn patch_llama3(&mut self, lacks_pre: bool) {
        let id_of = |name| self.header.texts("tokens")?.position(|token| token == name).map(|id| id as f64);
        let (Some(turn_end), text_end) = (id_of("<|eot_id|>"), id_of("<|end_of_text|>")) else { return };
        if lacks_pre {
            self.set_text(PRE, "llama-bpe");
        }
        if lacks_pre || self.header.number(EOS) == text_end {
            for key in [EOS, EOT] {
                if self.header.number(key).is_none_or(|id| Some(id) == text_end) {
                    self.set_id(key, turn_end);
                }
            }
        }
    }

    fn patch_gemma3(&mut self) {
        self.cut_tokens_to(Header::EMBEDDING);
        if !self.header.has(CHAT_TEMPLATE) {
            self.header.set_text(CHAT_TEMPLATE, GEMMA3_TEMPLATE);
            self.remark(CHAT_TEMPLATE, "the GGUF has no chat template, so Gemma's is used");
        }
    }

    fn patch_gemma3n(&mut self) {
        const PER_LAYER_EMBEDDING: &str = "per_layer_token_embd.weight";
        let rows = self.header.rows_of(Header::EMBEDDING).zip(self.header.rows_of(PER_LAYER_EMBEDDING));
        if rows.is_some_and(|(main, per_layer)| main != per_layer) {
            self.set_text(MODEL, "llama");
            self.cut_tokens_to(PER_LAYER_EMBEDDING);
        }
    }

    /// This model lists EOS, EOT and EOM, in that order, in `eos_token_ids`, which llama.cpp does not read.
    fn patch_glm4moelite(&mut self) {
        let stops = self.header.numbers("eos_token_ids").unwrap_or_default();
        let after_eos = Vec::from_iter(stops.iter().copied().filter(|&id| id >= 0.0).skip(1));
        for (key, id) in [EOT, EOM].into_iter().zip(after_eos) {
            if !self.header.has(key) {
                self.set_id(key, id);
            }
        }
    }

    fn cut_tokens_to(&mut self, tensor: &str) {
        let Some(rows) = self.header.rows_of(tensor).and_then(|rows| usize::try_from(rows).ok()) else { return };
        if self.header.truncate_tokens(rows) {
            self.remark(
                "tokenizer.ggml.tokens",
                &format!("the vocabulary is truncated to the {rows} rows of {tensor}"),
            );
        }
    }

    fn set_text(&mut self, key: &str, value: &str) {
        if self.header.text(key) != Some(value) {
            self.header.set_text(key, value);
            self.remark(key, &format!("{key} is set to `{value}`"));
        }
    }

    fn set_id(&mut self, key: &str, id: f64) {
        self.header.set_number(key, id);
        self.remark(key, &format!("{key} is set to {id}"));
    }

    fn remark(&mut self, key: &str, change: &str) {
        self.remarks.push(Remark::respelled(format!("{change}, as Ollama does")).at_key(key).notable());
    }
}

fn is_ollama_gemma3(header: &Header) -> bool {
    OLLAMA_GEMMA3_KEYS.iter().any(|key| header.has(key))
        || header.tensor_names().any(|name| name.starts_with("v.") || name.starts_with("mm."))
        || !header.has("gemma3.attention.layer_norm_rms_epsilon")
}
