use crate::tui::testing::Driver;

fn comparing(names: &[&str], text: &str) -> Driver {
    let mut driver = Driver::new(names[0], text);
    driver.app.compare(names.iter().map(|name| mergewalk::load::open(name).unwrap()).collect());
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
        .press("A")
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
        .press(&"< ".repeat(25))
        .shows("gpt2, 0 merges 9")
        .press(&"> ".repeat(35))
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
        .press("p")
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
