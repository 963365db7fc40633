//! Steering a walk, other ways to cut a word, and walks in step.

use crate::tui::testing::Driver;
use serde_json::json;
use tempfile::NamedTempFile;

fn explorer_with(model: serde_json::Value, text: &str) -> Driver {
    let file = NamedTempFile::with_suffix(".json").unwrap();
    std::fs::write(&file, json!({ "model": model }).to_string()).unwrap();
    Driver::new(file.path().to_str().unwrap(), text)
}

fn unigram() -> Driver {
    let vocab =
        json!([["<unk>", 0], ["h", -3], ["u", -3], ["g", -3], ["s", -2], ["hu", -3.5], ["ug", -3], ["gs", -2.5]]);
    explorer_with(json!({ "type": "Unigram", "vocab": vocab, "unk_id": 0 }), "hugs")
}

#[test]
fn a_ban_is_marked_and_can_be_undone() {
    let mut driver = Driver::new("gpt2", " strawberry");
    driver.press("End ] x End").shows("WHAT IF").shows("ban ·strawberry (id 41236)");
    driver.shows("2 tokens instead of the real 1").shows("what if ·straw berry").shows("real ·strawberry");
    driver.press("y").shows("what if");
    driver.resumed().shows("ban ·strawberry");
    driver.press("Backspace End").hides("WHAT IF").shows("1 token");
}

#[test]
fn a_merge_taken_out_of_turn_steps_back_and_is_resumed() {
    let mut driver = Driver::new("gpt2", "strawberry");
    driver.press("Tab ↓ ↓ ↓ ↓ ↓ ↓ !").shows("step 1/").shows("t + r → tr (rank 2213) out of turn");
    driver.press("←").shows("step 0/").shows("10 tokens at this step");
    driver.resumed().shows("make tr at step 1").shows("real st raw berry").hides("what if st raw berry");
    driver.press("e x Esc").hides("WHAT IF");
}

#[test]
fn dropout_shows_what_it_skipped_and_draws_again() {
    let mut driver = Driver::new("gpt2", "strawberry");
    driver.press("D 1 Enter").shows("dropout 1, seed 0").shows("~ 263 e + r skipped").shows("step 0/0");
    driver.press("D").shows("dropout 1, seed 1");
}

#[test]
fn an_alternative_says_why_it_is_not_given() {
    let mut driver = Driver::new("gpt2", "strawberry");
    driver.press("O").shows("in 238 ways").press("↓ Enter").shows("Another merge came first");
    driver.press("Enter").shows("step 6/7");
}

#[test]
fn wordpiece_candidates_keep_their_marks() {
    let vocab = json!({ "[UNK]": 0, "un": 1, "do": 2, "##d": 3, "##o": 4 });
    let model = json!({ "type": "WordPiece", "vocab": vocab, "unk_token": "[UNK]", "continuing_subword_prefix": "##" });
    explorer_with(model, "undo").press("→").shows("Candidates").shows("##do only starts a word").hides("Merge queue");
}

#[test]
fn the_lattice_fills_in_and_then_goes_back() {
    let mut driver = unigram();
    driver.press("F").shows("Lattice ─ step 0/6").shows("7 candidates");
    driver.press("→ → →").shows("best -3.0 -3.5 -6.0").shows("ug ends the best path through hug");
    driver.press("End").shows("The best path is hu gs, and scores -6.00").shows("-8.00 h ug s");
}

#[test]
fn walks_in_step_say_where_and_why_they_diverge() {
    let mut driver = Driver::comparing(&["gpt2", "cl100k"], "strawberry 12345");
    driver.resize(200, 50).press("2 → n").shows("On strawberry, they diverge").shows("in opposite order");
    driver.press("n").shows("They split the text differently");
    let mut driver = Driver::comparing(&["gpt2", "o200k"], "strawberry");
    driver.resize(200, 50).press("2 → Home").shows("They never diverge").shows("pair 3 is r + a (rank 430) in gpt2");
}

#[test]
fn byte_values_stand_under_the_symbols() {
    Driver::new("gpt2", "hé")
        .press("#")
        .shows("104 195 169")
        .press("#")
        .shows("0x68 0xC3 0xA9")
        .press("#")
        .hides("195");
}

#[test]
fn right_to_left_text_is_said_to_be_in_logical_order() {
    Driver::new("gpt2", "שלום").shows("logical order");
    Driver::new("gpt2", "shalom").hides("logical order");
}
