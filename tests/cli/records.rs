//! Data as people keep it: every format gives the same texts, and nothing is left out in silence.

use crate::{Ran, folder_with, harness::PROGRAM, run, run_in};
use mergewalk::corpus::{Corpus, Entry};
use std::{fs, io::Read, path::Path};

/// The texts of `tests/references/rows*.parquet`, which `rows.py` writes with PyArrow.
const TEXTS: [&str; 4] = ["plain", "a, b; \"c\"\td", "two\r\nlines\n", "naïve 日本"];
const PARQUET: [&str; 2] = ["tests/references/rows.parquet", "tests/references/rows-zstd.parquet"];
const PNG: &[u8] = b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR\0\0\0\x01";

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packed = Vec::new();
    flate2::read::GzEncoder::new(bytes.as_ref(), flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
    packed
}

fn objects() -> [String; 4] {
    TEXTS.map(|text| format!(r#"{{"score": NaN, "text": {}, "low": [-Infinity]}}"#, serde_json::json!(text)))
}

fn rows(delimiter: &str, line_end: &str) -> String {
    TEXTS.map(|text| format!("7{delimiter}\"{}\"{line_end}", text.replace('"', "\"\""))).concat()
}

fn is_row(entry: &Entry) -> bool {
    !matches!(entry, Entry::Remark(_))
}

/// Each record's text, or its place and why it has none.
fn texts_of(path: &Path, field: &str) -> Vec<String> {
    let text_of = |entry| match entry {
        Entry::Record(record) => {
            record.fields().and_then(|fields| fields.text(field)).unwrap_or_else(|error| error.to_string())
        }
        Entry::Failed(place, error) => format!("{:?}: {error}", place.line),
        other => panic!("{other:?}"),
    };
    Corpus::new([path]).field(Some(field.into())).records(&[]).filter(is_row).map(text_of).collect()
}

fn texts_in(name: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    texts_of(&folder_with(&[(name, bytes.as_ref())]).path().join(name), "text")
}

#[test]
fn every_format_gives_the_same_texts_and_each_can_be_fetched_again() {
    let lines = objects().join("\n");
    let csv = format!("id,text\n{}", rows(",", "\n"));
    let utf16 = |text: String| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (head, tail) = lines.as_bytes().split_at(50);
    let files: [(&str, Vec<u8>); 14] = [
        ("a.jsonl", lines.clone().into()),
        ("mac.jsonl", objects().join("\r\r").into()),
        ("joined.jsonl", objects().map(|object| format!("\u{FEFF}{object}\r\n")).concat().into()),
        ("members.jsonl.gz", [gzip(head), gzip(tail)].concat()),
        ("frames.zst", [head, tail].map(|part| zstd::encode_all(part, 1).unwrap()).concat()),
        ("array.json", format!("[{}]", objects().join(",")).into()),
        ("spread.json.gz", gzip(format!("[\r\n{}\r\n]\r\n", objects().join(",\r\n").replace("NaN,", "NaN,\r\n")))),
        ("jq.json", lines.replace('{', "{\n").into()),
        ("a.csv", csv.trim_end().into()),
        ("unnamed", csv.into()),
        ("excel.csv", format!("\u{FEFF}Sales, 2024;\r\n;\r\nID; Text \r\n\r\n{};\r\n", rows(";", "\r\n")).into()),
        ("hinted.csv", format!("sep=|\rid|TEXT\r{}", rows("|", "\r")).into()),
        ("unicode.txt", utf16(format!("id\ttext\r\n{}", rows("\t", "\r\n")))),
        ("pandas.tsv.gz", gzip(format!("\ttext\n{}", rows("\t", "\n")))),
    ];
    let folder = folder_with(&files.each_ref().map(|(name, bytes)| (*name, &bytes[..])));
    for path in files.iter().map(|(name, _)| folder.path().join(name)).chain(PARQUET.map(Into::into)) {
        assert_eq!(texts_of(&path, "text"), TEXTS, "{path:?}");
        let corpus = Corpus::new([&path]).field(Some("text".into()));
        for entry in corpus.records(&[]).filter(is_row) {
            let Entry::Record(record) = entry else { panic!("{entry:?}") };
            assert_eq!(corpus.fetch(&path, record.place().row.unwrap()).unwrap(), record);
        }
        assert_eq!(corpus.fetch(&path, 5).unwrap_err().to_string(), "there is no such row; it has 4 rows");
    }
}

#[test]
fn parquet_gives_nested_columns_from_a_file_or_a_pipe() {
    assert_eq!(texts_of(Path::new(PARQUET[0]), "messages.1.content"), TEXTS);
    assert_eq!(texts_of(Path::new(PARQUET[1]), "meta.title"), TEXTS);
    let piped = run(&["decode", "--jsonl"], fs::read(PARQUET[0]).unwrap());
    assert_eq!(piped.out, "{\"text\":\"straw\"}\n".repeat(4));
    run(&["count", PARQUET[0]], "").assert_refused("as in --field text");
}

#[test]
fn damaged_parquet_is_an_error_and_never_a_panic() {
    let sound = fs::read(PARQUET[0]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.parquet");
    let mut refused = 0;
    for at in (4..sound.len()).step_by(7) {
        let mut bytes = sound.clone();
        bytes[at] ^= 0x15;
        fs::write(&path, bytes).unwrap();
        let corpus = Corpus::new([&path]);
        let mut from_failure = corpus.records(&[]).take(99).skip_while(|entry| !matches!(entry, Entry::Failed(..)));
        refused += usize::from(from_failure.next().is_some());
        assert!(!from_failure.any(|entry| matches!(entry, Entry::Record(_))), "a row follows the damage at {at}");
    }
    assert!(refused > 0);
    assert!(texts_in("cut.parquet", &sound[..99])[0].contains("cut short"));
}

#[test]
fn a_bad_record_spoils_only_itself() {
    assert_eq!(
        texts_in("a.csv", b"text,id\na,1\nb,c,2\n\"d\" e,3\n\xE9,4\n\"f\ng\",5\n\"h,6\ni,7\n"),
        [
            "a",
            "Some(3): it has 3 cells, but the header has 2",
            "Some(4): a cell opens with a quote, but does not end with one",
            "Some(5): invalid UTF-8 at byte 26",
            "f\ng",
            "Some(8): a cell opens with a quote, but does not end with one",
            "i"
        ]
    );
    assert_eq!(
        texts_in("a.json", "[{\"text\": \"]\\\\\"}, 7,\n{\"text\": \"b\"}, {\"text\": \"c"),
        ["]\\", "expected a JSON object", "b", "Some(2): the JSON is cut short"]
    );
}

#[test]
fn tables_without_quoting_keep_their_quotes_and_commas() {
    assert_eq!(texts_in("a.tsv", "text\tid\n\"Hi\" he said\t1\n\"open\t2\nx\t3\n"), ["\"Hi\" he said", "\"open", "x"]);
    assert_eq!(texts_in("a.csv", "text\na, b; c\n\"d\ne\"\n"), ["a, b; c", "d\ne"]);
    assert_eq!(texts_in("a.csv", "kind,body\ntext,hello\n"), ["None: there is no field `text` (it has: kind, body)"]);
}

#[test]
fn a_folder_reads_every_shard_and_names_what_it_passes_over() {
    let record = br#"{"text": "hi"}"#;
    let folder = folder_with(&[
        ("d/a.jsonl", record),
        ("d/b.jsonl.gz", &gzip(record)),
        ("d/c.json", br#"[{"text": "hi"}]"#),
        ("d/e/f.csv", b"text\nhi\n"),
        ("d/README.md", b"# Data\n"),
        ("d/info.json", b"{\n\"rows\": 4}"),
        ("d/logo.png", PNG),
    ]);
    let count = |field| run_in(folder.path(), &["count", "d", "--field", field, "--format", "json"], "");
    let ran = count("text");
    assert_eq!((ran.code, &ran.json()["documents"]), (0, &4.into()));
    assert_eq!(ran.json()["passed_over"], serde_json::json!(["d/README.md", "d/info.json", "d/logo.png"]));
    assert!(ran.err.contains("passed over 3 files"), "{}", ran.err);
    assert_eq!(run_in(folder.path(), &["count", "--jsonl", "d"], "").out, "{\"tokens\":1}\n".repeat(4));

    let wrong = count("body");
    wrong.assert_refused("there is no field `body` (it has: text)");
    assert_eq!(wrong.err.matches("it has:").count(), 1);

    fs::write(folder.path().join("d/cut.json.gz"), &gzip(record)[..15]).unwrap();
    let cut = count("text");
    assert!(cut.code == 1 && cut.err.contains("d/cut.json.gz: its gzip data is cut short"), "{}", cut.err);
}

#[test]
fn a_hint_names_a_field_that_is_there() {
    let folder = folder_with(&[("a.csv", b"id,the body\n1,hello\n2,world\n")]);
    assert!(run_in(folder.path(), &["count", "a.csv"], "").err.contains("use --field 'the body'"));
    let second = run_in(folder.path(), &["encode", "-f", "a.csv", "--row", "2"], "");
    assert_eq!(second.out, run(&["encode", "world"], "").out);
    assert!(second.err.contains("`the body` of a.csv, row 2, line 3"), "{}", second.err);
}

#[test]
fn where_nothing_can_be_read_every_command_exits_2() {
    let folder = folder_with(&[("a.png", PNG), ("a.jsonl", br#"{"body": "e4"}"#), ("a.txt", b"only words\n")]);
    let commands = [
        "count",
        "count --jsonl",
        "encode --jsonl -f",
        "trace --jsonl -f",
        "decode --jsonl -f",
        "why -f",
        "compare -t gpt2 -t tiny -f",
        "diff tiny tiny --corpus",
        "diff tiny gpt2 --corpus",
        "train --vocab-size 300 -o t.json",
        "chess stats",
        "chess convert --to uci",
    ];
    for command in commands {
        for (input, cause) in [("a.png --field x", "binary"), ("a.jsonl --field x", "it has: body")] {
            let Ran { code, out, err } =
                run_in(folder.path(), &Vec::from_iter(format!("{command} {input}").split(' ')), "");
            assert!(code == 2 && (out + &err).contains(cause) && !err.contains("latin1"), "{command} {input}: {err}");
        }
    }
    run_in(folder.path(), &["chess", "stats", "a.txt"], "").assert_refused("no games");
    assert_eq!(run_in(folder.path(), &["chess", "convert", "--to", "uci", "a.txt"], "").code, 2);
}

#[test]
fn nul_is_noted_and_not_guessed_at() {
    for command in ["count", "encode"] {
        let ran = run(&[command], b"h\0\0\0i\0\0\0");
        assert!(ran.code == 0 && ran.err.contains("NUL") && ran.err.contains("UTF-32"), "{}", ran.err);
    }
    run(&["count", "--jsonl"], b"{\0\"\0t\0e\0").assert_refused("--encoding utf-16le");
    run(&["decode"], b"4\x00 \x009\x00").assert_refused("NUL");
}

#[test]
fn games_come_from_any_kind_of_file_and_latin1_is_noted() {
    let folder = folder_with(&[
        ("d/a.pgn.gz", &gzip(b"[White \"R\xE9ti\"]\n\n1. Nf3 *\n")),
        ("d/b.csv", b"id;Moves\n1;e4 e5\n"),
        ("d/notes.md", b"d4 is good\n"),
    ]);
    let ran = run_in(folder.path(), &["chess", "convert", "--to", "uci", "d"], "");
    assert_eq!((ran.code, &*ran.out), (0, "g1f3\ne2e4 e7e5\n"));
    assert!(ran.err.contains("--encoding") && ran.err.contains("d/notes.md"), "{}", ran.err);
    assert!(run_in(folder.path(), &["chess", "convert", "--to", "pgn", "d/a.pgn.gz"], "").out.contains("Réti"));
}

#[test]
fn ignored_labels_are_skipped_with_a_note() {
    let typed = run(&["decode", "[-100, 496, 675]"], "");
    assert!(typed.out == "straw" && typed.err.contains("-100"), "{}", typed.err);
    assert!(run(&["why", "--ids", "-100,496,675"], "").err.contains("-100"));
    let streamed = run(&["decode", "--jsonl"], r#"{"labels": [-100, 496, 675]}"#).json();
    assert!(streamed["text"] == "straw" && streamed["notes"][0].as_str().unwrap().contains("-100"));
}

#[test]
fn a_dataset_given_as_one_chat_points_to_jsonl() {
    let chat = r#"{"messages": [{"role": "user", "content": "hi"}]}"#;
    let folder = folder_with(&[("a.jsonl", format!("{chat}\n{chat}\n").as_bytes())]);
    run_in(folder.path(), &["encode", "--chat", "a.jsonl"], "").assert_refused("--jsonl");
    run(&["encode", "--chat", PARQUET[0]], "").assert_refused("--jsonl");
    assert!(!run(&["count", "my notes.txt"], "").err.contains("as text"));
}

#[cfg(unix)]
#[test]
fn an_output_never_replaces_an_input_and_is_never_read() {
    let folder = folder_with(&[("d/a.json", b"aaab aaab")]);
    let ran = |command: &str| run_in(folder.path(), &Vec::from_iter(command.split(' ')), "");
    std::os::unix::fs::symlink("d/a.json", folder.path().join("link.json")).unwrap();
    for output in ["d/a.json", "link.json"] {
        ran(&format!("train d/a.json --vocab-size 258 --force -o {output}")).assert_refused("it is an input");
    }
    ran("train d --vocab-size 258 --force -o d/a.json").assert_refused("it is an input");
    assert_eq!(fs::read(folder.path().join("d/a.json")).unwrap(), b"aaab aaab");

    let train = "train d --vocab-size 258 --force -o d/tokenizer.json";
    let first = ran(train);
    let again = ran(train);
    assert_eq!((again.code, again.out), (0, first.out));
    for source in ["d/tokenizer.json", "d"] {
        ran(&format!("export -t {source} --max-merges 1 --force -o d/tokenizer.json")).assert_refused("it is an input");
    }
}

#[test]
fn a_closed_pipe_keeps_the_exit_status() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut diff = std::process::Command::new(PROGRAM);
    let ran = diff.args(["diff", "gpt2", "tiny"]).stdout(writer).output().unwrap();
    assert_eq!((ran.status.code(), ran.stderr), (Some(1), Vec::new()));
}

#[test]
fn a_quotation_across_rows_of_a_tsv_loses_none() {
    let tsv = "id\ttext\n1\t\"It was night,\n2\tand it rained\n3\tuntil dawn.\"\n4\tplain\n";
    assert_eq!(texts_in("a.tsv", tsv), ["\"It was night,", "and it rained", "until dawn.\"", "plain"]);
    assert_eq!(texts_in("a.tsv", "id\ttext\n1\t\"two\nlines\"\n2\tplain\n"), ["two\nlines", "plain"]);
}

#[test]
fn a_byte_that_is_not_utf8_fails_its_row_and_is_never_guessed() {
    for (name, bytes) in
        [("a.csv", &b"text\ncaf\xE9\nnext\n"[..]), ("a.jsonl", b"{\"text\": \"caf\xE9\"}\n{\"text\": \"next\"}\n")]
    {
        let texts = texts_in(name, bytes);
        assert!(texts.len() == 2 && texts[0].contains("UTF-8") && texts[1] == "next", "{texts:?}");
    }
}

#[test]
fn parquets_json_type_is_read_as_the_value_that_it_holds() {
    assert_eq!(texts_of("tests/references/rows-json.parquet".as_ref(), "calls.0.arguments.text"), TEXTS);
}

#[test]
fn the_screen_and_the_command_count_a_mixed_folder_alike() {
    let rows = "{\"text\": \"one two three\"}\n".repeat(40);
    let folder =
        folder_with(&[("d/a.jsonl", rows.as_bytes()), ("d/notes.txt", "four five six\n".repeat(9).as_bytes())]);
    let run = |line: &str| run_in(folder.path(), &Vec::from_iter(line.split(' ')), "");
    for field in ["", " --field text"] {
        let report = run(&format!("compare -t gpt2 -t o200k -f d --format json{field}")).json();
        let screen = run(&format!("-t gpt2 -t o200k -f d --snapshot -{field}")).out;
        let shown = [format!("{} documents", report["documents"]), format!(" {} ", report["tokenizers"][0]["tokens"])];
        assert!(shown.iter().all(|figure| screen.contains(figure)), "{shown:?}\n{screen}");
    }
}

#[test]
fn records_in_batches_have_the_figures_of_records_one_by_one() {
    let line = |row: usize| {
        format!(
            "{}\n",
            serde_json::json!({ "text": format!("Row {row} has é{}", " words".repeat(row % 30)), "kind": "a" })
        )
    };
    let rows = String::from_iter((0..15_000).map(line));
    let report = |flags: &[&str]| {
        let arguments = [
            &["count", "--field", "text", "-t", "gpt2", "-t", "tests/references/wordpiece.json", "--format", "json"],
            flags,
        ];
        crate::run(&arguments.concat(), &rows).json()["tokenizers"].take()
    };
    // Grouping looks at each record.
    assert_eq!(report(&[]), report(&["--by", "kind"]));
}
