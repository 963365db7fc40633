//! Model folders with safetensors: resizing them, and what their rows say about training.

use crate::{
    Ran,
    fixing::{files_in, json_in},
    harness::words,
    models::model,
    run_in,
};
use half::{bf16, f16};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde_json::{Value, json};
use std::{fs, path::Path};
use tempfile::TempDir;

const EMBEDDING: &str = "model.embed_tokens.weight";
const WIDTH: usize = 16;
const TOKENS: usize = 423;

type Rows = Vec<Vec<f32>>;

/// Whole numbers, which every data type holds exactly.
fn random_rows(seed: u64, count: usize, width: usize) -> Rows {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| (0..width).map(|_| f32::from(random.i8(-60..60))).collect()).collect()
}

fn save(path: &Path, dtype: Dtype, tensors: &[(&str, &Rows)]) {
    let encode = |&number: &f32| match dtype {
        Dtype::F16 => f16::from_f32(number).to_le_bytes().to_vec(),
        Dtype::BF16 => bf16::from_f32(number).to_le_bytes().to_vec(),
        Dtype::I8 => vec![number as u8],
        _ => number.to_le_bytes().to_vec(),
    };
    let data = Vec::from_iter(tensors.iter().map(|(_, rows)| Vec::from_iter(rows.iter().flatten().flat_map(encode))));
    let views = tensors.iter().zip(&data).map(|(&(name, rows), data)| {
        let shape = if rows[0].len() == 1 { vec![rows.len()] } else { vec![rows.len(), rows[0].len()] };
        (name, TensorView::new(dtype, shape, data).unwrap())
    });
    fs::write(path, safetensors::serialize(views, Some([("format".into(), "pt".into())].into())).unwrap()).unwrap();
}

fn load(path: &Path, name: &str) -> Rows {
    let bytes = fs::read(path).unwrap();
    let tensor = SafeTensors::deserialize(&bytes).unwrap().tensor(name).unwrap();
    let decode = |bytes: &[u8]| match tensor.dtype() {
        Dtype::F16 => f16::from_le_bytes(bytes.try_into().unwrap()).to_f32(),
        Dtype::BF16 => bf16::from_le_bytes(bytes.try_into().unwrap()).to_f32(),
        _ => f32::from_le_bytes(bytes.try_into().unwrap()),
    };
    let numbers = Vec::from_iter(tensor.data().chunks(tensor.dtype().bitsize() / 8).map(decode));
    numbers.chunks(numbers.len() / tensor.shape()[0]).map(<[f32]>::to_vec).collect()
}

/// A folder with a corpus, and a model under `base` whose head is in a second shard.
fn workspace(dtype: Dtype, rows: usize) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let base = folder.path().join("base");
    let config = json!({ "config.json": { "vocab_size": rows, "pad_token_id": 422 }, "pytorch_model.bin": "old" });
    fs::rename(model(config).keep(), &base).unwrap();
    let [embedding, head, bias, layer] =
        [(1, WIDTH), (2, WIDTH), (3, 1), (4, 3)].map(|(seed, width)| random_rows(seed, rows, width));
    save(&base.join("a.safetensors"), dtype, &[(EMBEDDING, &embedding), ("model.layers.0.up.weight", &layer)]);
    save(&base.join("b.safetensors"), dtype, &[("lm_head.weight", &head), ("lm_head.bias", &bias)]);
    let index = json!({ "metadata": { "total_parameters": rows * 36 }, "weight_map": { EMBEDDING: "a.safetensors", "lm_head.weight": "b.safetensors" } });
    fs::write(base.join("model.safetensors.index.json"), index.to_string()).unwrap();
    let lines =
        (0..300).map(|line| format!("the zebra {line} jumps quickly over the {}\n", ["lake", "morning"][line % 2]));
    fs::write(folder.path().join("corpus.txt"), String::from_iter(lines)).unwrap();
    folder
}

fn run(folder: &TempDir, line: &str) -> Ran {
    run_in(folder.path(), &words(line), "")
}

fn ids(value: &Value) -> Vec<usize> {
    serde_json::from_value(value.clone()).unwrap()
}

/// Compares every table of `result` with the means of the base's rows that `sources` lists for each new row.
#[track_caller]
fn assert_rows(folder: &TempDir, result: &str, sources: &[Vec<usize>]) {
    let [base, result] = ["base", result].map(|name| folder.path().join(name));
    for (file, name) in [("a", EMBEDDING), ("b", "lm_head.weight"), ("b", "lm_head.bias")] {
        let [old, new] = [&base, &result].map(|folder| load(&folder.join(format!("{file}.safetensors")), name));
        assert_eq!(new.len(), sources.len());
        for (row, source) in new.iter().zip(sources) {
            for (column, number) in row.iter().enumerate() {
                let mean = source.iter().map(|&id| old[id][column]).sum::<f32>() / source.len() as f32;
                assert!((number - mean).abs() <= if source.len() == 1 { 0.0 } else { 0.13 }, "{name} {source:?}");
            }
        }
    }
    let [old, new] = [&base, &result].map(|folder| load(&folder.join("a.safetensors"), "model.layers.0.up.weight"));
    assert_eq!(old, new);
    assert_eq!(json_in(&result, "config.json")["vocab_size"], sources.len());
    let parameters = sources.len() * 33 + old.len() * 3;
    assert_eq!(json_in(&result, "model.safetensors.index.json")["metadata"]["total_parameters"], parameters);
    assert_eq!(run_in(&result, &words("check . --deny warnings"), "").code, 0);
}

#[test]
fn a_new_row_is_the_mean_of_its_old_tokens_in_every_type() {
    for (dtype, rows) in [(Dtype::F32, TOKENS), (Dtype::F16, TOKENS), (Dtype::BF16, TOKENS + 2)] {
        let folder = workspace(dtype, rows);
        let before = files_in(&folder.path().join("base"));
        let ran = run(&folder, "train -t base --add 6 corpus.txt -o more/");
        assert!(ran.code == 0 && ran.err.contains("pytorch_model.bin"), "{ran:?}");
        let map = json_in(&folder.path().join("more"), "tokenizer.map.json");
        let new = map["new_tokens"].as_array().unwrap().iter().map(|token| ids(&token["old_ids"]));
        assert_rows(&folder, "more", &Vec::from_iter((0..TOKENS).map(|id| vec![id]).chain(new)));
        assert!(!folder.path().join("more/pytorch_model.bin").exists());
        assert_eq!(files_in(&folder.path().join("base")), before);
    }
}

#[test]
fn pruning_keeps_the_surviving_rows_and_renumbers_the_configs() {
    let folder = workspace(Dtype::BF16, TOKENS);
    let summary = run(&folder, "prune -t base --vocab-size 262,300 corpus.txt -o less/ --format json").json();
    let less = folder.path().join("less");
    let map = json_in(&less, "tokenizer.map.json");
    assert_rows(
        &folder,
        "less",
        &Vec::from_iter(map["old_to_new"].as_object().unwrap().keys().map(|old| vec![old.parse().unwrap()])),
    );
    let config = json_in(&less, "config.json");
    assert_eq!([&config["eos_token_id"], &config["pad_token_id"]], [297, 299]);
    let costs = [0, 1].map(|at| summary["sizes"][at]["held_out"]["cost"].as_f64().unwrap());
    assert!(costs[0] > costs[1] && summary["vocab_size"] == 300, "{summary}");
}

#[test]
fn fix_gives_a_row_to_each_id_past_the_embedding() {
    let folder = workspace(Dtype::F32, TOKENS - 1);
    assert_eq!(run(&folder, "fix base -o fixed").code, 0);
    let pieces = run(&folder, "encode -t base/tokenizer.json <|pad|>").out;
    let pieces = pieces.split_whitespace().map(|id| id.parse().unwrap()).collect();
    assert_rows(&folder, "fixed", &Vec::from_iter((0..TOKENS - 1).map(|id| vec![id]).chain([pieces])));
}

#[test]
fn weights_that_cannot_be_resized_are_refused_by_name_and_nothing_is_written() {
    let refused = |damage: &dyn Fn(&Path), cause: &str| {
        let folder = workspace(Dtype::F32, TOKENS);
        damage(&folder.path().join("base"));
        run(&folder, "prune -t base --vocab-size 300 corpus.txt -o less/").assert_refused(cause);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    };
    let rows = random_rows(1, TOKENS, WIDTH);
    refused(
        &|base| save(&base.join("a.safetensors"), Dtype::I8, &[(EMBEDDING, &rows)]),
        "quantized (`model.embed_tokens.weight` is in I8)",
    );
    refused(
        &|base| fs::write(base.join("config.json"), r#"{"quantization_config": {"quant_method": "awq"}}"#).unwrap(),
        "names awq",
    );
    refused(
        &|base| save(&base.join("c.safetensors"), Dtype::F32, &[("extra.weight", &rows)]),
        "`extra.weight` has the size",
    );
    refused(&|base| fs::remove_file(base.join("b.safetensors")).unwrap(), "lists it, and it is not there");
    let header = |tensor: &str| {
        let json = format!(r#"{{"{EMBEDDING}": {{"dtype": "F32", {tensor}}}}}"#);
        [&(json.len() as u64).to_le_bytes()[..], json.as_bytes()].concat()
    };
    for (bytes, cause) in [
        (b"version https://git-lfs".to_vec(), "Git LFS"),
        (vec![9, 0, 0, 0, 0, 0, 0, 0, b'{'], "cut short"),
        (header(r#""shape": [1000000000, 1000], "data_offsets": [0, 4000000000000]"#), "and it has 0"),
        (header(r#""shape": [9223372036854775807, 9], "data_offsets": [0, 8]"#), "header is damaged"),
        (header(r#""shape": [9223372036854775807, 0], "data_offsets": [0, 0]"#), "is no table"),
    ] {
        refused(&|base| fs::write(base.join("a.safetensors"), &bytes).unwrap(), cause);
    }
}

#[test]
fn a_trained_or_exported_folder_names_its_special_tokens() {
    let folder = workspace(Dtype::F32, TOKENS);
    assert_eq!(
        run(&folder, "train corpus.txt --vocab-size 280 --special-token </s> --special-token <tool> -o new/").code,
        0
    );
    let settings = json_in(&folder.path().join("new"), "tokenizer_config.json");
    assert_eq!((&settings["eos_token"], &settings["additional_special_tokens"]), (&json!("</s>"), &json!(["<tool>"])));
    assert_eq!(run(&folder, "export -t base -o same/").code, 0);
    assert_eq!(run(&folder, "diff base same").code, 0);
}

#[test]
fn several_sizes_come_from_one_run_of_any_algorithm() {
    let folder = workspace(Dtype::F32, TOKENS);
    for (algorithm, sizes) in [("bpe", [260, 280]), ("wordpiece", [70, 200]), ("unigram", [295, 305])] {
        let line =
            format!("train corpus.txt --algorithm {algorithm} --vocab-size {},{} --format json", sizes[1], sizes[0]);
        let summary = run(&folder, &line).json();
        let [small, large] = [0, 1].map(|at| &summary["sizes"][at]);
        assert_eq!([&small["vocab_size"], &large["vocab_size"]], sizes, "{summary}");
        assert!(small["held_out_tokens"].as_u64() > large["held_out_tokens"].as_u64(), "{summary}");
    }
}

#[test]
fn unigram_is_pruned_too() {
    let folder = workspace(Dtype::F32, TOKENS);
    fs::write(folder.path().join("unigram.json"), include_str!("../references/unigram.json")).unwrap();
    let size = run(&folder, "vocab -t unigram.json --format json").json()["matches"].as_u64().unwrap() - 20;
    let summary =
        run(&folder, &format!("prune -t unigram.json --vocab-size {size} corpus.txt -o less.json --format json"))
            .json();
    assert_eq!((&summary["removed"], &summary["tokens_after"]), (&json!(20), &summary["tokens_before"]));
    assert_eq!(run(&folder, "count -t less.json corpus.txt").out, run(&folder, "count -t unigram.json corpus.txt").out);
}

#[test]
fn a_wider_pattern_lets_new_tokens_span_words() {
    let folder = workspace(Dtype::F32, TOKENS);
    assert_eq!(run(&folder, "train -t base --add 30 --pattern [^0-9\\n]+|[0-9\\n] corpus.txt -o wide/").code, 0);
    let ids = run_in(folder.path(), &["encode", "-t", "wide", " jumps quickly over the lake"], "").out;
    assert!(ids.split_whitespace().count() <= 2, "{ids}");
}

#[test]
fn untrained_rows_rank_first_and_only_a_zero_or_copied_marker_is_a_finding() {
    let folder = workspace(Dtype::F16, TOKENS);
    let head = folder.path().join("base/b.safetensors");
    let mut rows = load(&head, "lm_head.weight");
    let untrained = Vec::from_iter((300..312).chain([420]));
    for &id in &untrained {
        rows[id].iter_mut().for_each(|number| *number = 50.0 + *number / 64.0);
    }
    save(&head, Dtype::F16, &[("lm_head.weight", &rows)]);
    let ranking = run(&folder, "vocab --undertrained -t base --limit 13 --format json").json();
    let mut found = ids(&ranking["tokens"].as_array().unwrap().iter().map(|token| token["id"].clone()).collect());
    found.sort_unstable();
    assert_eq!((found, &ranking["tensor"]), (untrained, &json!("lm_head.weight")));
    assert_eq!(run(&folder, "check base --deny warnings").code, 0);

    let mut rows = random_rows(1, TOKENS, WIDTH);
    (rows[420], rows[421]) = (vec![0.0; WIDTH], rows[7].clone());
    save(&folder.path().join("base/a.safetensors"), Dtype::F16, &[(EMBEDDING, &rows)]);
    let finding = &run(&folder, "check base --format json").json()["findings"][0];
    assert_eq!((&finding["kind"], ids(&finding["ids"])), (&json!("marker-untrained"), vec![420, 421]));
    run(&folder, "vocab --undertrained -t gpt2").assert_refused("no safetensors");
}
