use crate::tui::testing::Driver;

fn comparing(names: &[&str], text: &str) -> Driver {
    let mut driver = Driver::new(names[0], text);
    let tokenizers = names.iter().map(|name| mergewalk::load::open(name).unwrap()).collect();
    driver.app.open_at(&Default::default(), tokenizers).unwrap();
    driver.settle();
    driver
}

#[test]
fn aligns_rows_and_jumps_between_differences() {
    let mut driver = comparing(&["gpt2", "cl100k"], "strawberry in 2023");
    driver
        .shows("gpt2 st┃r aw berry ·in · 20┃2 3")
        .shows("cl100k st r┃aw berry ·in ·┃20 2┃3")
        .shows("1 of 2, at byte 0");
    driver.press("n ↓").shows("2 of 2").shows("· 220 202 2366 3 18");
    driver.press("Enter").shows("Tokens ─ step 0/").shows("id 220");
}

#[test]
fn splits_the_cost_by_cause() {
    let mut driver = comparing(&["gpt2", "cl100k", "o200k", "tiny"], "हिन्दी विश्व की एक प्रमुख भाषा है।");
    driver.shows("gpt2 54").shows("o200k 10").shows("2.65 4.86 28 0 no").press("↓").shows("33 = ▆ 18 pieces");
}

#[test]
fn an_added_token_is_a_row_and_says_why() {
    let mut driver = comparing(&["gpt2", "cl100k"], "the light");
    driver
        .press("I")
        .type_text("ht")
        .press("Enter")
        .shows("gpt2, +ht ·lig 26106 ht 4352")
        .shows("ht is an added token (id 4352)");
}

#[test]
fn the_slider_goes_from_bytes_to_all_merges() {
    let mut driver = comparing(&["gpt2", "cl100k"], "the light");
    driver
        .press("m")
        .press(&"m ".repeat(25))
        .shows("gpt2, 0 merges 9")
        .press(&"M ".repeat(35))
        .shows("gpt2, 50,000 merges 2");
}

#[test]
fn steps_the_rows_together() {
    let mut driver = comparing(&["gpt2", "cl100k"], "strawberry");
    driver
        .press("→")
        .shows("step 0/7")
        .press("→")
        .shows("gpt2 Joined e + r → er (rank 263)")
        .shows("cl100k Joined e + r → er (rank 261)");
    driver.press("Esc").shows("final tokens").press("←").shows("step 7/7");
}

#[test]
fn the_text_is_live_and_the_gallery_loads_a_sample() {
    let mut driver = comparing(&["gpt2", "o200k"], "");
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
    let mut driver = comparing(&["gpt2", "tiny"], "x");
    driver
        .press("r")
        .type_text("nope")
        .press("Enter")
        .shows("unknown pattern")
        .press("Ctrl-u")
        .type_text("qwen2")
        .press("Enter");
    driver.press("d").shows("split changes the ids of").press("Enter").shows("Alignment");
    assert_eq!(driver.app.session.text().len(), 2);
}

#[test]
fn keeps_between_two_and_six_rows() {
    let mut driver = comparing(&["gpt2", "cl100k", "o200k", "tiny", "p50k", "chess-uci"], "x");
    driver.press("m").shows("room for 6 rows").press("x x x x x").shows("needs two rows");
}

#[test]
fn says_that_a_pair_is_left_out() {
    let mut driver = comparing(&["gpt2", "cl100k"], "first");
    driver.hides("left out").app.session.set_pair(Some("second".into()));
    driver.settle().shows("the pair's second text is left out").press("1").hides("left out");
}

#[test]
fn the_reason_for_a_difference_is_whole_with_any_number_of_rows() {
    let names = ["cl100k", "gpt2", "o200k", "p50k", "o200k_harmony", "tiny"];
    for count in 2..=names.len() {
        comparing(&names[..count], "1234")
            .shows("│ 1234")
            .shows("The split put 123 and 4")
            .shows("of at most 3).")
            .hides("…");
    }
}

#[test]
fn reasons_that_do_not_fit_are_counted() {
    let mut driver = comparing(&["gpt2", "cl100k"], " international");
    driver.press("m").press(&"m ".repeat(25)).shows("more reasons: Enter, then w");
    let screen = comparing(&["tiny", "gpt2"], " international").screen();
    assert_eq!(screen.matches("one token for each character").count(), 1);
}

#[test]
fn the_same_cuts_are_told_from_the_same_ids() {
    comparing(&["gpt2", "cl100k"], "hello").shows("same places, but the ids differ");
    comparing(&["gpt2", "p50k"], "hello").shows("the same ids for this text");
    comparing(&["gpt2", "p50k"], "").shows("no text to compare").hides("0 =");
}

#[test]
fn a_diff_scrolls_to_its_end_and_loads_any_example() {
    let mut driver = comparing(&["cl100k", "gpt2"], "x");
    driver.press("d").shows("↓ more").shows("Esc back").hides("Stage split");
    driver.press("PgDn PgDn").shows("▶ Stage split").hides("↓ more").point_at("Diff", Some(-99));
    assert_eq!(driver.press("↓").shows("▶ split").press("Enter").app.session.text(), "\tb");
}

#[test]
fn the_input_takes_a_second_row_where_there_is_room() {
    comparing(&["gpt2", "cl100k"], "if x:\n  y").shows("│ ··y").hides("more");
}
