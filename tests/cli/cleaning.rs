//! `data clean` in every format, and the containers that only datasets come in.

use crate::{Ran, folder_with, harness::words, run_in};
use serde_json::{Value, json};
use std::fs;
use tempfile::TempDir;

fn data(folder: &TempDir, command: &str) -> Ran {
    run_in(folder.path(), &words(&format!("data {command} -t gpt2")), "")
}

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn a_text_keeps_its_format_and_its_bytes() {
    for (extension, dirty, clean) in [
        (
            "jsonl",
            "\u{FEFF}{\"text\":\"a\",  \"n\": NaN}\r\n{\"text\": \"\"}\r\n{oops\r\n\r\n{\"text\": \"\\u00e9\", \"n\": 1.50}",
            "\u{FEFF}{\"text\":\"a\",  \"n\": NaN}\r\n\r\n{\"text\": \"\\u00e9\", \"n\": 1.50}",
        ),
        ("csv", "id;text\r\n1;\r\n2;\"a\r\nb\"\r\n3;\r\n4;c\r\n", "id;text\r\n2;\"a\r\nb\"\r\n4;c\r\n"),
        (
            "json",
            "[\n  {\"text\": \"\"},\n  {\n    \"text\": \"a\"\n  },\n  {\"text\": \"b\"}\n]",
            "[\n  {\n    \"text\": \"a\"\n  },\n  {\"text\": \"b\"}\n]\n",
        ),
        ("json", "[[1, 2], [99999], [3]]", "[\n[1, 2],\n [3]\n]\n"),
    ] {
        let folder = folder_with(&[(&format!("in.{extension}"), dirty.as_bytes())]);
        assert_eq!(data(&folder, &format!("check in.{extension}")).code, 1);
        let ran = data(&folder, &format!("clean in.{extension} -o out.{extension}"));
        assert_eq!((ran.code, read(&folder, &format!("out.{extension}"))), (0, clean.to_owned()), "{}", ran.err);
        assert_eq!(data(&folder, &format!("check out.{extension}")).code, 0);
    }
}

const ROWS: &[u8] = b"{\"text\": \"a\"}\n{\"text\": \"\", \"id\": 2}\n{oops\n{\"text\": \"b c d e\"}";

#[test]
fn it_says_what_went_and_keeps_that_with_its_reasons() {
    let folder = folder_with(&[("in.jsonl", ROWS)]);
    let ran = data(
        &folder,
        "clean in.jsonl in.jsonl --context 3 --drop unreadable,nothing-trained -o out.jsonl --rejected no.jsonl",
    );
    assert_eq!(
        ran.out,
        "Kept 4 of 8 rows, and dropped 4: 2 unreadable and 2 nothing-trained.\nAmong the rows that were kept: 2 over-context.\n"
    );
    assert_eq!(read(&folder, "out.jsonl").lines().count(), 4);
    let rejected =
        Vec::from_iter(read(&folder, "no.jsonl").lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert_eq!([&rejected[0]["record"], &rejected[1]["record"]], [&json!({ "text": "", "id": 2 }), &json!("{oops")]);
    assert_eq!((&rejected[2]["row"], &rejected[2]["findings"][0]["kind"]), (&json!(6), &json!("nothing-trained")));
}

#[test]
fn nothing_is_written_over_an_input_or_in_part() {
    let folder = folder_with(&[
        ("in.jsonl", ROWS),
        ("in.csv", b"text\na\n"),
        ("cut.json", b"[{\"text\": \"a\"}, {\"te"),
        ("odd.jsonl", b"{\"a\": 1}"),
    ]);
    for (arguments, cause) in [
        ("in.jsonl -o in.jsonl --force", "it is an input"),
        ("in.jsonl -o out --rejected ./out", "name one file"),
        ("in.jsonl -o out.csv", "must end in .jsonl"),
        ("in.jsonl in.csv -o out --rejected no", "differ from those of the first file"),
        ("cut.json -o out", "cut short"),
        ("odd.jsonl -o out", "no row could be read"),
    ] {
        data(&folder, &format!("clean {arguments}")).assert_refused(cause);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4, "{arguments}");
    }
}

#[test]
fn every_compression_that_is_written_is_read() {
    let folder = folder_with(&[]);
    for extension in ["gz", "zst", "xz", "bz2"] {
        let name = format!("out.jsonl.{extension}");
        assert_eq!(run_in(folder.path(), &["data", "clean", "-t", "gpt2", "-o", &name], ROWS).code, 0);
        let packed = fs::read(folder.path().join(&name)).unwrap();
        assert_eq!(
            (packed.starts_with(b"{"), &data(&folder, &format!("check {name} --format json")).json()["records"]),
            (false, &json!(2))
        );
        fs::write(folder.path().join(&name), &packed[..packed.len() - 9]).unwrap();
        data(&folder, &format!("clean {name} -o again")).assert_refused("again was not written");
    }
}

#[cfg(feature = "parquet")]
#[test]
fn exported_parquet_is_read_and_cleaned_as_parquet() {
    let rows =
        [json!([1, 2]), json!([]), json!([99999]), json!([3])].map(|ids| format!("{}\n", json!({ "input_ids": ids })));
    let folder = folder_with(&[("in.jsonl", rows.concat().as_bytes())]);
    assert_eq!(data(&folder, "export in.jsonl -o all.parquet").code, 0);
    assert_eq!(data(&folder, "export all.parquet").out, data(&folder, "export in.jsonl").out);
    assert_eq!(data(&folder, "clean all.parquet all.parquet -o out.parquet").code, 0);
    assert_eq!(
        data(&folder, "export out.parquet").out,
        "{\"input_ids\":[1,2],\"labels\":[1,2]}\n{\"input_ids\":[3],\"labels\":[3]}\n".repeat(2)
    );
}

#[cfg(feature = "arrow")]
#[test]
fn a_saved_dataset_is_read_without_its_caches_and_cleaned_as_arrow() {
    use arrow_array::{ArrayRef, ListArray, RecordBatch, types::Int32Type};
    use arrow_ipc::writer::{FileWriter, StreamWriter};

    let lists =
        ListArray::from_iter_primitive::<Int32Type, _, _>([Some(vec![Some(1), Some(2)]), None, Some(vec![Some(3)])]);
    let batch = RecordBatch::try_from_iter([("input_ids", std::sync::Arc::new(lists) as ArrayRef)]).unwrap();
    let mut stream = StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    let mut file = FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    stream.write(&batch).and_then(|()| file.write(&batch)).unwrap();
    let [stream, file] = [stream.into_inner().unwrap(), file.into_inner().unwrap()];
    let folder = folder_with(&[
        ("data-0.arrow", &stream),
        ("data-1.arrow", &file),
        ("cache-1.arrow", &stream),
        ("state.json", b"{\"a\": 1}"),
    ]);
    assert_eq!(data(&folder, "check . --format json").json()["records"], 6);
    assert_eq!(data(&folder, "clean . -o out.arrow").code, 0);
    assert_eq!(data(&folder, "export out.arrow").out.lines().count(), 4);

    fs::write(folder.path().join("cut.arrow"), &stream[..stream.len() - 20]).unwrap();
    data(&folder, "check cut.arrow").assert_refused("cut short");
}
