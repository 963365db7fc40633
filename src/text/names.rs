//! Short names for tokenizers that are named by their paths.

/// Prefixes of file names that many models share, so that only the folder identifies the model.
const STOCK_NAMES: [&str; 6] = ["tokenizer", "vocab", "spiece", "sentencepiece", "tekken", "model."];

/// The suffixes of `name` that can abbreviate it, shortest first. Any description after a comma is kept.
fn tails(name: &str) -> impl Iterator<Item = &str> {
    let path = name.split(", ").next().unwrap_or(name).trim_end_matches(['/', '\\']);
    let tails = path.rmatch_indices(['/', '\\']).map(|(at, _)| &name[at + 1..]);
    let is_stock = tails.clone().next().is_some_and(|file| STOCK_NAMES.iter().any(|stock| file.starts_with(stock)));
    let may_be_hub_id = tails.clone().count() == 1;
    tails.skip(usize::from(is_stock || may_be_hub_id)).chain([name])
}

/// The last component of a path, with its folder only if the file has a generic name.
pub fn short_name(name: &str) -> &str {
    tails(name).next().unwrap_or(name)
}

/// The shortest suffix of each name that distinguishes it from the others.
pub fn short_names<'n, Names: AsMut<[&'n str]>>(mut names: Names) -> Names {
    let all = names.as_mut().to_vec();
    for name in names.as_mut() {
        let of_others = || all.iter().filter(|other| *other != name).flat_map(|other| tails(other));
        *name = tails(name).find(|&tail| of_others().all(|other| other != tail)).unwrap_or(name);
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_what_says_which_model_it_is() {
        assert_eq!(short_name("/data/models/qwen3/"), "qwen3/");
        assert_eq!(short_name("/data/models/qwen3/tokenizer.json"), "qwen3/tokenizer.json");
        assert_eq!(short_name(r"C:\models\qwen3.gguf, 300 merges"), "qwen3.gguf, 300 merges");
        assert_eq!(short_name("Qwen/Qwen3-8B"), "Qwen/Qwen3-8B");
    }

    #[test]
    fn names_that_end_alike_keep_the_folder_in_which_they_differ() {
        let runs = ["/runs/a/out/last", "/runs/b/out/last", "/runs/b/out/best"];
        assert_eq!(short_names(runs), ["a/out/last", "b/out/last", "best"]);
        assert_eq!(short_names(["gpt2", "/data/old/gpt2"]), ["gpt2", "old/gpt2"]);
        assert_eq!(short_names(["/data/old/gpt2"; 2]), ["gpt2"; 2]);
    }
}
