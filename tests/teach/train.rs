use crate::Folder;
use mergewalk::{
    export::{ExportFormat, export},
    train::{Recipe, samples},
};
use serde_json::{Value, json};

fn merges(folder: &Folder, name: &str) -> Value {
    serde_json::from_str::<Value>(&folder.read(name)).unwrap()["model"]["merges"].take()
}

/// Several times the size that a corpus is read in, with words that only some parts have.
fn long_corpus() -> String {
    (0..700).map(|round| format!("{}{} w{round}x\n", samples()[1].text, samples()[2 + round % 2].text)).collect()
}

#[test]
fn learns_the_textbook_example() {
    let folder = Folder::with(&[("a.txt", b"aaabdaaabac")]);
    let summary = folder.out("train a.txt --pattern none --vocab-size 259 -o t.json --format json", &[]);
    assert_eq!(
        serde_json::from_str::<Value>(&summary).unwrap(),
        json!({"vocab_size": 259, "merges": 3, "distinct_words": 1, "tokens_before": 11, "tokens_after": 5})
    );
    assert_eq!(merges(&folder, "t.json"), json!([["a", "a"], ["a", "b"], ["aa", "ab"]]));
    assert_eq!(folder.out("encode -t t.json aaabdaaabac", &[]), "258 100 258 97 99\n");
}

#[test]
fn a_rank_file_gives_the_ids_of_tokenizer_json() {
    let folder = Folder::with(&[("a.txt", samples()[1].text.as_bytes())]);
    folder.out("train a.txt --vocab-size 500 -o t.json", &[]);
    folder.out("train a.txt --vocab-size 500 -o t.tiktoken", &[]);
    assert_eq!(
        folder.out("encode -t t.tiktoken --pattern gpt2", &[samples()[2].text]),
        folder.out("encode -t t.json", &[samples()[2].text])
    );
}

#[test]
fn streaming_on_any_number_of_threads_equals_training_on_the_whole_text() {
    let text = long_corpus();
    let folder = Folder::with(&[("a.txt", text.as_bytes())]);
    for pattern in ["gpt2", "none", r"[^.]+|\."] {
        let mut trainer =
            Recipe::default().pattern_for(pattern, ExportFormat::TokenizerJson).unwrap().start(&text).unwrap();
        trainer.seek(trainer.merges_for(400).unwrap());
        let whole = export(&trainer.tokenizer().unwrap(), ExportFormat::TokenizerJson);
        let whole = whole.unwrap().contents;
        for threads in ["1", "3"] {
            let line = "train a.txt --vocab-size 400 -o t.json --force --format json";
            let summary: Value = folder.out(line, &["--pattern", pattern, "--threads", threads]).parse().unwrap();
            assert_eq!(summary["distinct_words"], trainer.words().len(), "{pattern} on {threads}");
            assert!(folder.read("t.json") == whole, "{pattern} on {threads}");
        }
    }
}

#[test]
fn how_the_corpus_was_saved_changes_nothing() {
    let text = "naïve naïve 世界";
    let utf16: Vec<u8> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let with_bom = format!("\u{FEFF}{text}");
    let record = format!("{}\r\n\r\n", json!({ "text": text }));
    let folder = Folder::with(&[
        ("plain", text.as_bytes()),
        ("bom", with_bom.as_bytes()),
        ("utf16", &utf16),
        ("lines", record.as_bytes()),
    ]);
    folder.out("train plain --vocab-size 264 -o plain.json", &[]);
    for input in ["bom", "utf16", "lines --field text"] {
        folder.out(&format!("train {input} --vocab-size 264 -o t.json --force"), &[]);
        assert_eq!(merges(&folder, "t.json"), merges(&folder, "plain.json"), "{input}");
    }
}

#[test]
fn what_cannot_be_trained_is_refused_and_writes_nothing() {
    let folder =
        Folder::with(&[("a.txt", b"abc"), ("empty.txt", b""), ("latin1.txt", b"caf\xE9"), ("old.json", b"old")]);
    let cases = [
        ("empty.txt --vocab-size 300 -o t.json", "the corpus is empty"),
        ("a.txt --vocab-size 255 -o t.json", "a vocabulary of 255 is too small: the bytes alone take 256"),
        ("a.txt --vocab-size 258 --alphabet chars -o t.json", "characters alone take 259"),
        ("a.txt --vocab-size 5000000 -o t.json", "above the limit"),
        ("a.txt --vocab-size 300 --pattern gpt5 -o t.json", "unknown pattern `gpt5`"),
        ("a.txt --vocab-size 300 --pattern [0-9]+ -o t.tiktoken", "nothing is left of the corpus"),
        ("a.txt --vocab-size 300 --special-token <s> --special-token <s> -o t.json", "`<s>` is given twice"),
        ("a.txt --vocab-size 300 --alphabet chars -o t.tiktoken", "it holds only byte-level BPE"),
        ("a.txt --vocab-size 300 -o vocab.json", "vocab.json holds no merges"),
        ("a.txt --vocab-size 300 -o old.json", "without --force"),
        ("latin1.txt --vocab-size 300 -o t.json", "--encoding"),
        ("missing.txt --vocab-size 300 -o t.json", "cannot read `missing.txt`"),
    ];
    for (arguments, cause) in cases {
        let ran = folder.run(&format!("train {arguments}"), &[]);
        assert!(ran.code == 2 && ran.err.contains(cause), "{arguments}: {}", ran.err);
    }
    assert_eq!((folder.path("").read_dir().unwrap().count(), folder.read("old.json")), (4, "old".into()));
}

#[test]
fn running_out_of_pairs_is_a_notice() {
    let folder = Folder::with(&[("a.txt", b"aaabdaaabac")]);
    let ran = folder.run("train a.txt --vocab-size 1000 --min-count 2 -o t.json", &[]);
    let notice = "note: the corpus ran out of pairs that occur 2 times, so the vocabulary has 259 tokens, not 1,000\n";
    assert_eq!((ran.code, ran.err.as_str()), (0, notice));
}

#[test]
fn unmatched_text_is_kept_by_tokenizer_json_and_dropped_by_ranks_with_a_notice() {
    let folder = Folder::with(&[("a.txt", b"ab, ab")]);
    let ran = folder.run(r"train a.txt --vocab-size 257 --pattern \w+ -o t.tiktoken", &[]);
    assert!(ran.code == 0 && ran.err.contains("does not match 2 bytes"), "{}", ran.err);
    assert_eq!(folder.run(r"train a.txt --vocab-size 257 --pattern \w+ -o t.json", &[]).err, "");
    assert_eq!(folder.out("encode -t t.json ab,", &[]), "256 44\n");
}

#[test]
fn a_bad_record_is_named_and_left_out() {
    let folder = Folder::with(&[("a.jsonl", b"{\"text\": \"ab\"}\n{\"text\": \"zz zz\n")]);
    let ran = folder.run("train a.jsonl --field text --vocab-size 257 -o t.json", &[]);
    assert!(ran.code == 1 && ran.err.contains("a.jsonl, line 2"), "{}", ran.err);
    assert_eq!(merges(&folder, "t.json"), json!([["a", "b"]]));
}

#[test]
fn sennrichs_counts_give_his_merges_and_no_file() {
    let folder = Folder::with(&[("counts.txt", b"low 5\r\nlower,2\n      6 newest\nwidest 3\n")]);
    let line = "train counts.txt --counts --pattern whitespace --alphabet seen --end-of-word </w> --ties first-seen --vocab-size 16";
    let summary: Value = folder.out(line, &["--steps", "--format", "json"]).parse().unwrap();
    let pair = |step: &Value| {
        format!("{} {} {}", step["left"].as_str().unwrap(), step["right"].as_str().unwrap(), step["count"])
    };
    let steps = Vec::from_iter(summary["steps"].as_array().unwrap().iter().map(pair));
    assert_eq!(steps, ["e s 9", "es t 9", "est </w> 9", "l o 7", "lo w 7"]);
    assert!(folder.run(line, &["-o", "t.json"]).err.contains("no format has an end-of-word symbol"));
}

#[test]
fn a_vocabulary_grows_and_shrinks_with_a_map_of_its_ids() {
    let folder =
        Folder::with(&[("story.txt", samples()[1].text.as_bytes()), ("code.txt", samples()[2].text.as_bytes())]);
    let ids = |file: &str| folder.out("encode -t", &[file, " the"]).trim().parse::<usize>().unwrap();
    folder.out("train story.txt --vocab-size 400 -o base.json", &[]);
    std::fs::copy(folder.path("code.txt"), folder.path("same.txt")).unwrap();
    let line = "train -t base.json --add 50 code.txt --held-out same.txt -o more.json --format json";
    let summary: Value = folder.out(line, &[]).parse().unwrap();
    assert!(summary["added"] == 50 && summary["held_out"]["saving"].as_f64().unwrap() > 0.2, "{summary}");
    let map: Value = folder.read("more.map.json").parse().unwrap();
    assert_eq!(
        (&map["version"], &map["new_tokens"][0]["id"], ids("more.json")),
        (&json!(1), &json!(400), ids("base.json"))
    );

    folder.out("prune -t more.json --vocab-size 400 story.txt -o less.json", &[]);
    let map: Value = folder.read("less.map.json").parse().unwrap();
    assert_eq!(map["old_to_new"][ids("more.json").to_string()], ids("less.json"));
    assert!(folder.run("prune -t less.json --vocab-size 10 story.txt -o tiny.json", &[]).err.contains("too small"));
}

#[test]
fn what_is_held_out_is_not_trained_on() {
    let folder = Folder::with(&[("a.txt", b"qzqz qzqz"), ("b.txt", b"jxjx jxjx jxjx")]);
    let steps = folder.out("train -t gpt2 --add 1 . --held-out b.txt --steps --format json", &[]);
    let summary: Value = steps.parse().unwrap();
    assert!(steps.contains(r#""left":"q""#) && summary["held_out"]["saving"] == 0.0, "{steps}");
    let both = folder.run("train -t gpt2 --add 1 a.txt --held-out . --steps", &[]);
    assert!(both.code == 2 && both.err.contains("a.txt is both in the corpus and held out"), "{}", both.err);
}

#[test]
fn a_worksheet_keeps_the_counts_of_a_list() {
    let folder = Folder::with(&[("a.txt", b"low 5\nlower 5\nnewest 5\nwidest 5\nnever 0")]);
    assert_eq!(folder.out("learn --exercise a.txt --counts", &[]).matches(" | 5 | `").count(), 3);
}

#[test]
fn slides_keep_a_corpus_as_text_and_a_worksheet_follows_its_seed() {
    let folder = Folder::with(&[("a.txt", b"<script> <script> <script>")]);
    folder.out("train a.txt --pattern none --vocab-size 264 --slides deck.html", &[]);
    assert!(folder.read("deck.html").contains("&lt;script") && !folder.read("deck.html").contains("<script> "));
    assert!(folder.out("learn --exercise sennrich --answers", &[]).contains("| 3 | `est` `</w>` | 9 |"));
    let sheet = |seed: &str| folder.out("learn --exercise story --seed", &[seed]);
    assert!(sheet("1") == sheet("1") && sheet("1") != sheet("2"));
}
