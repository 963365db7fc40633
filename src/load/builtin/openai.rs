//! Which built-in each of OpenAI's models uses, according to tiktoken.

/// A trailing `*` matches anything. The first match wins.
const MODELS: [(&str, &[&str]); 5] = [
    (
        "o200k",
        &[
            "gpt-5",
            "gpt-5*",
            "gpt-4o",
            "gpt-4o-*",
            "gpt-4.1",
            "gpt-4.1-*",
            "gpt-4.5-*",
            "chatgpt-4o-*",
            "o1",
            "o1-*",
            "o3",
            "o3-*",
            "o4-mini",
            "o4-mini-*",
        ],
    ),
    (
        "cl100k",
        &[
            "gpt-4",
            "gpt-4-*",
            "gpt-3.5",
            "gpt-3.5-turbo*",
            "gpt-35-turbo*",
            "davinci-002",
            "babbage-002",
            "text-embedding-ada-002",
            "text-embedding-3-*",
        ],
    ),
    ("o200k_harmony", &["gpt-oss-*"]),
    ("p50k", &["text-davinci-002", "text-davinci-003", "code-davinci-00*", "code-cushman-00*"]),
    (
        "gpt2",
        &[
            "davinci",
            "curie",
            "babbage",
            "ada",
            "text-davinci-001",
            "text-curie-001",
            "text-babbage-001",
            "text-ada-001",
        ],
    ),
];

/// The name of the built-in that a model uses. A fine-tuned model, `ft:MODEL:…`, uses the same one as its base model.
pub(super) fn encoding_of(model: &str) -> Option<&'static str> {
    let model = model.to_ascii_lowercase();
    let base = model.strip_prefix("ft:").and_then(|rest| rest.split(':').next()).unwrap_or(&model);
    let is_match = |name: &&str| name.strip_suffix('*').map_or(*name == base, |start| base.starts_with(start));
    MODELS.iter().find(|(_, names)| names.iter().any(is_match)).map(|&(encoding, _)| encoding)
}

#[cfg(test)]
mod tests {
    use crate::load::{self, built_in_of_model};

    #[test]
    fn a_model_opens_the_encoding_that_tiktoken_gives_it() {
        let text = "    strawberry 1234 草莓";
        let tuned = "ft:gpt-4o-mini:org::1";
        for model in ["gpt-4", "gpt-4o", "gpt-5", "gpt-4-32k", "o3-mini", "gpt-3.5-turbo", "code-davinci-002", tuned] {
            let expected = tiktoken_rs::bpe_for_model(model).unwrap().encode_ordinary(text);
            assert_eq!(load::open(model).unwrap().encode(text).unwrap(), expected, "{model}");
        }
    }

    #[test]
    fn a_path_or_a_hub_id_is_no_model() {
        for name in ["gpt-4-tokenizer.json", "gpt-5/tokenizer", "gpt-4o-copy@main", "gpt-4x"] {
            assert!(built_in_of_model(name).is_none(), "{name}");
        }
    }
}
