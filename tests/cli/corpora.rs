use crate::{folder_with, run, run_in};
use serde_json::json;

#[test]
fn one_unreadable_file_does_not_lose_the_rest() {
    let folder = folder_with(&[
        ("c/a.txt", b"strawberry jam"),
        ("c/b.txt", b"\xFF"),
        ("c/sub/c.txt", b"hi"),
        ("c/.git/d", b"hidden"),
    ]);
    let ran = run_in(folder.path(), &["count", "c", "--context", "3", "--format", "json"], "");
    let report = ran.json();
    let stats = ran.json()["tokenizers"][0].clone();
    assert!(ran.code == 1 && ran.err.contains("b.txt: invalid UTF-8 at byte 0"));
    assert_eq!([&report["documents"], &report["failures"], &report["words"]], [2, 1, 3]);
    assert_eq!(
        [&stats["tokens"], &stats["over_context"], &stats["length_max"], &stats["vocabulary_used"]],
        [5, 1, 4, 5]
    );
    assert_eq!(stats["approximate_costliest_words"], json!([{ "word": "strawberry", "count": 1, "tokens": 3 }]));
    assert_eq!(run_in(folder.path(), &["count", "c/a.txt"], "").out, "4\n");
}

#[test]
fn json_lines_are_a_document_each() {
    let ran = run(
        &["count", "--field", "a.b", "--format", "json"],
        "{\"a\": {\"b\": \"strawberry\"}}\n{\"c\": 1}\n\n{\"a.b\": \"x\"}\n",
    );
    assert!(ran.code == 1 && ran.err.contains("line 2: there is no field `a.b` (it has: c)"));
    assert_eq!([&ran.json()["documents"], &ran.json()["tokenizers"][0]["tokens"]], [2, 4]);
}

#[test]
fn streaming_gives_the_count_of_the_whole_text_on_any_number_of_threads() {
    let text = include_str!("../../assets/gallery.txt").repeat(500);
    let whole = mergewalk::load::open("o200k").unwrap().encode(&text).unwrap().len();
    let reports = ["1", "3"]
        .map(|threads| run(&["count", "-t", "o200k", "--threads", threads, "--format", "json"], &text).json());
    assert_eq!(
        (&reports[0]["tokenizers"][0]["tokens"], &reports[0]["words"]),
        (&json!(whole), &json!(text.split_ascii_whitespace().count()))
    );
    assert_eq!(reports[0], reports[1]);
}

#[test]
fn csv_cells_stay_text() {
    let folder = folder_with(&[("=cmd.json", br#"{"a": 0}"#), ("a.txt", b"a")]);
    let ran =
        run_in(folder.path(), &["compare", "-t", "=cmd.json", "-t", "gpt2", "--format", "csv", "-f", "a.txt"], "");
    assert!(ran.out.starts_with("name,tokens,") && ran.out.contains("\n'=cmd.json,1,"), "{}", ran.out);
}

#[test]
fn the_gallery_has_a_count_for_each_sample_and_tokenizer() {
    let gallery = run(&["compare", "-t", "gpt2", "-t", "o200k", "--gallery", "--format", "json"], "").json();
    let samples = gallery["samples"].as_array().unwrap();
    assert!(
        samples.len() == 16
            && samples.iter().all(|sample| sample["tokens"][0].as_u64() > Some(0) && sample["tokens"][1].is_u64())
    );
}

#[test]
fn counting_and_training_report_failures_and_marks_alike() {
    let broken: Vec<_> = (0..101).map(|number| format!("c/{number}.txt")).collect();
    let mut files: Vec<(_, &[u8])> = vec![("c/a.txt", b"\xEF\xBB\xBFaa"), ("c/b.txt", b"\xEF\xBB\xBFaa")];
    files.extend(broken.iter().map(|name| (name.as_str(), &b"a\xFF"[..])));
    let folder = folder_with(&files);
    for args in [&["count", "c"][..], &["train", "c", "--vocab-size", "257", "-o", "out.json"]] {
        let ran = run_in(folder.path(), args, "");
        let times = |text| ran.err.matches(text).count();
        assert_eq!((ran.code, times("error: "), times("which was dropped"), times("101 documents")), (1, 100, 1, 1));
    }
}

#[test]
fn a_comparison_has_groups_the_costliest_differences_and_a_verdict() {
    let code = format!("{} x\n", " ".repeat(16)).repeat(30);
    let folder = folder_with(&[("a.py", code.as_bytes()), ("b|*.txt", "привет😀".as_bytes())]);
    let compare = |flags: &[&str]| {
        run_in(folder.path(), &[&["compare", "-t", "gpt2", "-t", "o200k", "-t", "tiny"], flags].concat(), "")
    };
    let report = compare(&["-f", ".", "--by", "extension", "--format", "json"]).json();
    let of_text = compare(&["--format", "json", "--", &code]).json();
    let tokens =
        |report: &serde_json::Value| Vec::from_iter((0..3).map(|row| report["tokenizers"][row]["tokens"].clone()));
    assert_eq!(
        (&report["groups"][0]["name"], &report["groups"][0]["tokens"]),
        (&"py".into(), &tokens(&of_text).into())
    );
    assert_eq!([&report["best"], &report["groups"][1]["lost_bytes"][2], &report["costliest"][0]["count"]], [1, 16, 30]);
    assert_eq!(report["costliest"][0]["tokens"], of_text["costliest"][0]["tokens"]);
    let table = compare(&["-f", ".", "--by", "file", "--format", "markdown"]).out;
    assert!(table.contains(r"| ./b\|\*.txt | 16 |") && table.contains("loses 100%"), "{table}");
}

#[test]
fn tables_name_a_tokenizer_by_the_end_of_its_path_and_json_by_all_of_it() {
    let tokenizer = include_bytes!("../references/byte-bpe.json");
    let paths = ["home/runs/a/last/tokenizer.json", "home/runs/b/last/tokenizer.json"];
    let folder = folder_with(&[(paths[0], tokenizer), (paths[1], tokenizer), ("text.txt", b"the text")]);
    let ask = |words: &[&str]| run_in(folder.path(), &[words, &["-t", paths[0], "-t", paths[1]]].concat(), "1. e4 *");
    for words in [
        &["compare", "text"][..],
        &["compare", "--gallery"],
        &["compare", "-f", "text.txt", "--format", "markdown"],
        &["count", "text.txt"],
        &["vocab"],
        &["chess", "stats", "-"],
    ] {
        let table = ask(words).out;
        assert!(
            table.contains("a/last/") && table.contains("b/last/") && !table.contains("runs/"),
            "{words:?}: {table}"
        );
    }
    assert_eq!(ask(&["compare", "text", "--format", "json"]).json()["tokenizers"][1]["name"], paths[1]);
}

#[test]
fn a_missing_chat_template_is_said_once_with_its_mend() {
    let chats = format!("{}\n", json!({ "messages": [{ "role": "user", "content": "Hi" }] })).repeat(3);
    let ran = run(&["count", "--field", "messages", "-t", "gpt2"], chats);
    ran.assert_refused("; --chat-template FILE gives it one");
    assert_eq!(ran.err.matches("gpt2: this tokenizer has no chat template").count(), 1, "{}", ran.err);
}

#[test]
fn records_counted_together_give_the_figures_of_each_alone() {
    use mergewalk::compare::{Detail, survey};
    let odd =
        [r#"{"text": "a<|endoftext|>", "n": NaN}"#, "{oops", r#"{"text": ""}"#, r#"{"text": "a", "text": "b c"}"#];
    let line = |row: usize| {
        odd.get(row % 400).map_or_else(|| format!(r#"{{"text": "{}\n"}}"#, "it's ".repeat(row % 30)), |&odd| odd.into())
    };
    let lines = Vec::from_iter((0..1500).map(line)).join("\n");
    let folder = crate::folder_with(&[("a.jsonl", lines.as_bytes()), ("b.jsonl", br#"{"text": "one more"}"#)]);
    let corpus = mergewalk::corpus::Corpus::new([folder.path()]).field(Some("text".into()));
    let tokenizers = ["cl100k", "tests/references/wordpiece.json"].map(|name| mergewalk::load::open(name).unwrap());
    let [together, alone] = [Detail::Counts, Detail::Full].map(|detail| {
        let found = survey(&corpus, &tokenizers, mergewalk::Options::default().add_special(true), detail, |_| {});
        let stats = Vec::from_iter(found.tokenizers.into_iter().map(|stats| (stats.tokens, stats.lengths)));
        (
            found.documents,
            found.failures,
            found.bytes,
            stats,
            Vec::from_iter(found.files.into_iter().map(|file| file.tokens)),
        )
    });
    assert_eq!((together.0, together.1), (1497, 4));
    assert_eq!(together, alone);
}

#[test]
fn a_cut_vocabulary_counts_only_the_tokens_that_can_be_made() {
    let folder = folder_with(&[("a.txt", b"strawberry jam")]);
    let args = ["count", "a.txt", "-t", "gpt2", "--max-merges", "1000", "--format", "json"];
    assert_eq!(run_in(folder.path(), &args, "").json()["tokenizers"][0]["vocabulary_size"], 256 + 1000 + 1);
}
