use crate::tui::testing::Driver;

#[test]
fn aligns_rows_and_jumps_between_differences() {
    let mut driver = Driver::comparing(&["gpt2", "cl100k"], "strawberry in 2023");
    driver
        .shows("gpt2 │st┃raw│berry│·in│·20┃23")
        .shows("cl100k │str┃aw│berry│·in│·┃202┃3")
        .shows("18 bytes → 6 tokens in gpt2")
        .shows("1 of 2, at byte 0");
    driver.press("n ↓").shows("2 of 2").shows("· 220 202 2366 3 18").shows("7 tokens in cl100k");
    driver.press("Enter").shows("Tokens ─ step 0/").shows("id 220");
}

#[test]
fn the_verdict_passes_over_a_row_that_loses_text() {
    let mut driver = Driver::comparing(&["gpt2", "cl100k", "o200k", "tiny"], "हिन्दी विश्व की एक प्रमुख भाषा है।");
    driver
        .shows("gpt2 54")
        .shows("o200k 10 -81%")
        .shows("o200k is cheapest: 70% fewer tokens than cl100k")
        .shows("93%");
    driver.shows("inside a character").shows("Difference ─ 1 of").shows("‹E0›").press("v").shows("-81%✓ loses 93%");
}

fn long_text() -> String {
    (1..=90).map(|line| format!("row {line} {}\n", if line % 3 == 0 { "                x" } else { "2023" })).collect()
}

#[test]
fn a_long_text_scrolls_and_is_searched() {
    let mut driver = Driver::comparing(&["gpt2", "cl100k"], &long_text());
    driver.shows("1 gpt2 │row").shows("line 1 of 90").press("↓").shows("line 2 of").press("End").shows("90 gpt2 │row");
    driver.press("Home PgDn PgUp").shows("line 1 of").press(": 4 0 Enter").shows("line 40 of");
    driver.point_at("Alignment", Some(1)).shows("line 41 of").press("/").type_text("row 7").press("Enter");
    driver
        .shows("70 gpt2")
        .press("N")
        .shows("7 gpt2 │row│·7")
        .press("/")
        .type_text("zebra")
        .press("Enter")
        .shows("does not have");
}

#[test]
fn the_costliest_difference_leads_to_its_occurrences() {
    let mut driver = Driver::comparing(&["gpt2", "cl100k"], &long_text());
    driver
        .press("Tab")
        .shows("16 spaces 30 480 30")
        .press("Enter")
        .shows("3 gpt2")
        .press("Enter Enter")
        .shows("9 gpt2");
}

#[test]
fn an_explanation_goes_with_its_text() {
    let mut driver = Driver::comparing(&["cl100k", "gpt2"], "1234");
    driver.shows("The split put").paste("hello").hides("The split put");
}

#[test]
fn a_corpus_leads_from_a_group_to_a_document_and_back() {
    let folder = tempfile::tempdir().unwrap();
    let rows = [("en", "plain words"), ("zh", "你好"), ("zh", "你好，世界你好")];
    let lines = rows.map(|(lang, text)| serde_json::json!({ "lang": lang, "text": text }).to_string() + "\n");
    std::fs::write(folder.path().join("rows.jsonl"), lines.concat() + "{oops\n").unwrap();
    let mut driver = Driver::comparing(&["gpt2", "o200k"], "mine");
    driver.press("o").paste(folder.path().join("rows.jsonl").to_str().unwrap()).press("Enter");
    driver.shows("3 documents in rows.jsonl, `text`, by script").shows("Han").shows("1 document failed");
    driver
        .press("%")
        .shows("by lang")
        .shows("inequality")
        .shows("o200k is cheapest")
        .press("↓ Enter Enter")
        .shows("Alignment");
    assert_eq!(driver.app.session.text(), rows[2].1);
    driver.press("Esc").shows("Worst documents ─ of zh");
    for (width, height) in [30, 50, 80, 200].into_iter().flat_map(|width| (9..26).map(move |height| (width, height))) {
        driver.resize(width, height);
    }
}

#[test]
fn two_vocabularies_show_how_one_spells_what_it_lacks() {
    let mut driver = Driver::new("gpt2", "mine");
    driver
        .press("3 a")
        .type_text("p50k")
        .press("Enter")
        .shows("p50k extends gpt2 by 24 tokens")
        .shows("··· · · · id 50258");
    driver.press("Enter Enter").shows("Alignment").shows("p50k │··").press("Esc").shows("24 tokens only in p50k");
    assert_eq!(driver.app.session.text(), "mine");
    driver.press("→").shows("50,256 tokens shared").press("Esc Esc").shows("Builds");
}

#[test]
fn an_added_token_is_a_row_and_says_why() {
    let mut driver = Driver::comparing(&["gpt2", "cl100k"], "the light");
    driver
        .press("I")
        .type_text("ht")
        .press("Enter")
        .shows("gpt2, +ht ·lig 26106 ht 4352")
        .shows("ht is an added token (id 4352)");
}

#[test]
fn the_slider_goes_from_bytes_to_all_merges() {
    let mut driver = Driver::comparing(&["gpt2", "cl100k"], "the light");
    driver
        .press("m")
        .press(&"m ".repeat(25))
        .shows("gpt2, 0 merges 9")
        .press(&"M ".repeat(35))
        .shows("gpt2, 50,000 merges 2");
}

#[test]
fn steps_the_rows_together() {
    let mut driver = Driver::comparing(&["gpt2", "cl100k"], "strawberry");
    driver
        .press("→")
        .shows("step 0/7")
        .press("→")
        .resize(120, 36)
        .shows("Joined e + r → er (rank 263)")
        .shows("Joined e + r → er (rank 261)");
    driver.press("Esc").shows("final tokens").press("←").shows("step 7/7");
}

#[test]
fn the_text_is_live_and_the_gallery_loads_a_sample() {
    let mut driver = Driver::comparing(&["gpt2", "o200k"], "");
    driver
        .press("e")
        .type_text("2023")
        .shows("1 difference")
        .press("Esc v")
        .shows("model-written")
        .point_at("Chinese", None)
        .press("Enter");
    assert!(driver.app.session.text().starts_with("每天早晨"));
}

#[test]
fn runs_a_diff_and_loads_its_example() {
    let mut driver = Driver::comparing(&["gpt2", "tiny"], "x");
    driver
        .press("r")
        .type_text("nope")
        .press("Enter")
        .shows("unknown pattern")
        .press("Ctrl-u")
        .type_text("qwen2")
        .press("Enter");
    driver.press("d").shows("split stage differs").press("Enter").shows("Alignment");
    assert_eq!(driver.app.session.text().len(), 2);
}

#[test]
fn keeps_between_two_and_six_rows() {
    let mut driver = Driver::comparing(&["gpt2", "cl100k", "o200k", "tiny", "p50k", "chess-uci"], "x");
    driver.press("m").shows("room for 6 rows").press("x x x x x").shows("needs two rows");
}

#[test]
fn says_that_a_pair_is_left_out() {
    let mut driver = Driver::comparing(&["gpt2", "cl100k"], "first");
    driver.hides("left out").app.session.set_pair(Some("second".into()));
    driver.settle().shows("the second text is left out").press("1").hides("left out");
}

#[test]
fn the_reason_for_a_difference_is_whole_with_any_number_of_rows() {
    let names = ["cl100k", "gpt2", "o200k", "o200k_harmony", "tiny"];
    for count in 3..=names.len() {
        // Only gpt2 differs from the others.
        Driver::comparing(&names[..count], "1234").shows("gpt2 1 + 2 (rank 1065)").shows("could merge.").hides("…");
    }
}

#[test]
fn reasons_that_do_not_fit_are_counted() {
    let mut driver = Driver::comparing(&["gpt2", "cl100k"], " international");
    driver.press("m").press(&"m ".repeat(25)).shows("more reasons");
    let screen = Driver::comparing(&["tiny", "gpt2"], " international").screen();
    assert_eq!(screen.matches("one token for each character").count(), 1);
}

#[test]
fn the_same_cuts_are_told_from_the_same_ids() {
    Driver::comparing(&["gpt2", "cl100k"], "hello").shows("same places, but the ids differ");
    Driver::comparing(&["gpt2", "p50k"], "hello").shows("the same ids for this text");
    Driver::comparing(&["gpt2", "p50k"], "").shows("no text to compare").hides("0 =");
}

#[test]
fn a_diff_scrolls_to_its_end_and_loads_any_example() {
    let mut driver = Driver::comparing(&["cl100k", "gpt2"], "x");
    driver.press("d").shows("↓ more").shows("Esc back").hides("Stage split");
    driver.press("PgDn PgDn").shows("▶ Stage split").hides("↓ more").point_at("Diff", Some(-99));
    assert_eq!(driver.press("↓").shows("▶ split").press("Enter").app.session.text(), "\tb");
}

#[test]
fn the_input_takes_a_second_row_where_there_is_room() {
    Driver::comparing(&["gpt2", "cl100k"], "if x:\n  y").shows("│ ··y").hides("more");
}

#[test]
fn an_unknown_token_is_marked_as_lost() {
    Driver::comparing(&["gpt2", "chess-chars"], "e4?!").shows("│e").shows("✗?");
}

#[test]
fn a_corpus_of_conversations_leads_to_the_rendered_text() {
    let folder = super::check::model();
    let path = folder.path().join("rows.jsonl");
    let model = folder.path().to_str().unwrap();
    std::fs::write(&path, r#"{"messages": [{"role": "user", "content": "hello"}]}"#).unwrap();
    let mut driver = Driver::comparing(&[model, model], "mine");
    driver.app.screens.compare.open_corpus(crate::tui::CorpusSpec { path, field: Some("messages".into()), by: None });
    driver.settle().press("Enter Enter").shows("Alignment");
    assert!(driver.app.session.text().contains("<|go|>user\nhello<|end|>"));
}
