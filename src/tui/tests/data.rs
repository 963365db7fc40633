use super::{
    abuse::{AWKWARD, assert_inert},
    check::model,
};
use crate::tui::{Tab, testing::Driver};
use serde_json::json;
use std::time::Duration;
use tempfile::TempDir;

/// Row 2 spells a special token, row 3 is the longest, row 4 has no reply and row 5 is no JSON.
pub fn opened() -> (Driver, TempDir) {
    let chat = |question: &str, answer: &str| json!({ "messages": [{ "role": "user", "content": question }, { "role": "assistant", "content": answer }] });
    let rows = [
        chat("first", "one"),
        chat("a<|end|>b", "two"),
        chat(AWKWARD, &"long ".repeat(60)),
        json!({ "messages": [{ "role": "user", "content": "alone" }] }),
    ];
    let folder = model();
    let lines = rows.map(|row| row.to_string() + "\n").concat() + "{oops\n";
    let path = folder.path().join("rows.jsonl");
    std::fs::write(&path, lines).unwrap();
    let mut driver = Driver::new(folder.path().to_str().unwrap(), "mine");
    driver.press("6").shows("o opens your own dataset").press("o").paste(path.to_str().unwrap()).press("Enter");
    (driver, folder)
}

#[test]
fn a_finding_leads_to_its_token_in_walk_and_back() {
    let (mut driver, _folder) = opened();
    driver.shows("5 in rows.jsonl").shows("3 with findings").shows("Row 1").shows("assistant ┃");
    driver.press("n").shows("Row 2").shows("special-in-text").shows("<|end|> id 420 · masked · message 1");
    driver.press("Enter");
    assert!(driver.app.screens.tab == Tab::Walk && driver.app.session.text().contains("a<|end|>b"));
    driver.press("Esc Esc").shows("Row 2");
    assert_eq!(driver.app.session.text(), "mine");
    driver.press("n").shows("No token is in the loss").press("n").shows("It cannot be read").press("n").shows("Row 2");
}

#[test]
fn rows_are_found_by_number_length_text_token_and_kind() {
    let (mut driver, _folder) = opened();
    driver.press(": 4 Enter").shows("Row 4").press("^").shows("Row 3").press(": 9 Enter").shows("only 5 rows");
    driver.press("Esc /").type_text("alone").press("Enter").shows("Row 4").hides("special-in-text");
    driver.press("Esc /").type_text("#422").press("Enter n").shows("No row matches");
    driver.press("Esc K").type_text("unread").press("Enter").shows("Row 5").hides("nothing-trained");
    driver.press("Esc s Home").shows("longest first").shows("Row 3");
}

#[test]
fn another_context_or_template_recounts() {
    let (mut driver, folder) = opened();
    driver.press("= 5 0 Enter ^").shows("over-context").shows("the context ends here, after 50 tokens");
    driver.hides("· trained");
    let template = folder.path().join("users.jinja");
    std::fs::write(&template, "{% for m in messages if m.role == 'user' %}{{ m.content }}{% endfor %}").unwrap();
    driver.run("another chat template").paste(template.to_str().unwrap()).press("Enter Home");
    driver.shows("The template leaves out message 2");
}

#[test]
fn no_size_panics() {
    let (mut driver, _folder) = opened();
    for keys in ["^", "= 4 0 Enter", "Tab End", "Tab End", "K"] {
        driver.resize(80, 24).press(keys);
        for width in [30, 31, 44, 69, 70, 80, 200] {
            (9..=14).chain([24, 60]).for_each(|height| assert_inert(driver.resize(width, height)));
        }
    }
}

#[test]
fn a_file_that_changes_is_read_again() {
    let (mut driver, folder) = opened();
    driver.press(": 2 Enter").shows("a<|end|>b");
    let rows = ["zero", "one", "two"].map(|text| json!({ "text": text, "source": "web" }).to_string() + "\n");
    std::fs::write(folder.path().join("rows.jsonl"), rows.concat()).unwrap();
    driver.wait(Duration::from_secs(2)).shows("changed on disk").shows("3 in rows.jsonl").hides("a<|end|>b");
    driver.press(": 3 Enter").shows("two").shows("Ignored: source");
}

#[test]
fn a_sample_is_shown_until_a_dataset_is_opened() {
    Driver::new("gpt2", "")
        .press("6")
        .shows("What is the capital")
        .press("n")
        .shows("Row 3")
        .shows("Its completion is empty");
    let folder = model();
    Driver::new(folder.path().to_str().unwrap(), "").press("6").shows("rows are chats").hides("<|go|>user↵What is 12");
}

#[test]
fn the_list_shows_how_each_row_starts() {
    opened().0.resize(120, 36).shows("special-in-text a<|end|>b").shows("nothing-trained alone");
}

fn with_rows(tokenizer: &str, rows: &[serde_json::Value]) -> (Driver, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.jsonl");
    std::fs::write(&path, String::from_iter(rows.iter().map(|row| format!("{row}\n")))).unwrap();
    let mut driver = Driver::new(tokenizer, "");
    driver.press("6 o").paste(path.to_str().unwrap()).press("Enter");
    (driver, folder)
}

#[test]
fn the_trainer_and_the_loss_switch_live_and_come_back() {
    let (mut driver, _folder) = opened();
    driver.shows("TRL would train").shows("user │");
    driver.run("follow the trainer").shows("trainer trl").shows("user ┃");
    driver.run("choose the loss").type_text("completion").press("Enter").shows("user │");
    driver.resumed().shows("trainer trl, loss").shows("user │");
}

#[test]
fn a_pair_stands_side_by_side_from_where_it_differs() {
    let pair = json!({ "prompt": "The sky is", "chosen": " very blue today", "rejected": " very<|endoftext|><|endoftext|> green" });
    let (mut driver, _folder) = with_rows("gpt2", &[pair]);
    driver.shows("The·sky·is·very").shows("chosen, 4 tokens").shows("┃ ·blue·today<|endoftext|> ┃ <|endoftext|>");
    driver
        .shows("Rejected side: EOS comes twice")
        .press("→")
        .shows("token 7: ·green")
        .press("← ← ←")
        .shows("token 7: <|endoftext|>");
    driver.press("→ → → Enter");
    assert!(driver.app.session.text().ends_with(" green<|endoftext|>"));
}

#[test]
fn a_packed_row_shows_its_documents_and_wordpiece_its_spaces() {
    with_rows("gpt2", &[json!({ "input_ids": [64, 65, 50256, 66] })]).0.shows("╌╌ document 2 ╌");
    let wordpiece = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/references/wordpiece.json");
    with_rows(wordpiece, &[json!({ "text": "a b" })]).0.shows("a b [SEP]");
}

#[test]
fn a_clean_copy_leaves_out_the_faulty_rows_or_the_listed_ones() {
    let (mut driver, folder) = opened();
    let copy = |driver: &mut Driver, name: &str| {
        let path = folder.path().join(name);
        driver.press("Ctrl-s").paste(path.to_str().unwrap()).press("Enter").settle();
        std::fs::read_to_string(path).unwrap().lines().count()
    };
    assert_eq!(copy(&mut driver, "clean.jsonl"), 2);
    driver.press("K").type_text("unreadable").press("Enter");
    assert_eq!(copy(&mut driver, "readable.jsonl"), 4);
    assert_eq!(copy(&mut driver, "rows.jsonl"), 5);
    driver.shows("already exists");
}
