use crate::tui::testing::Driver;
use std::time::Duration;

fn jam() -> Driver {
    Driver::new("cl100k", "strawberry jam")
}

#[test]
fn opens_at_step_zero_and_steps_to_the_final_ids() {
    let mut driver = jam();
    driver.shows("Input ─ 14 bytes → 4 tokens").shows("step 0/10").shows("▶ 261 e + r er 6");
    driver.press("→").shows("step 1/10").shows("Joined e + r → er (rank 261).");
    driver.press("l →").shows("Joined a + m → am (rank 309). That cancelled j + a and queued j + am.");
    driver.shows("9 waiting").shows("+ 44811 j + am jam").shows("× 5697 j + a cancelled").shows("╰─next─╯ ╰new");
    driver.press("End").shows("step 10/10").shows("496 675 15717 ┊ 20673");
    driver.press("→ g").shows("step 0/10");
}

#[test]
fn stepping_back_reproduces_every_screen() {
    let mut driver = jam();
    let mut screens = vec![driver.buffer.clone()];
    screens.extend((0..10).map(|_| driver.press("→").buffer.clone()));
    for earlier in screens.iter().rev() {
        assert_eq!(&driver.buffer, earlier);
        driver.press("←");
    }
}

#[test]
fn plays_at_its_speed_and_pauses() {
    let mut driver = jam();
    driver.press("Space").shows("step 1/10").shows("▶ 2/s");
    driver.wait(Duration::from_millis(500)).shows("step 2/10");
    driver.press("+").wait(Duration::from_millis(250)).shows("step 3/10").shows("▶ 4/s");
    driver.press("Space").wait(Duration::from_secs(5)).shows("step 3/10");
}

#[test]
fn goes_to_a_step_or_runs_until_a_token() {
    let mut driver = jam();
    driver.press(": x Enter").shows("That is not a step number.").press("Backspace 7 Enter").shows("step 7/10");
    driver.press("g u").type_text("str").press("Enter").shows("step 4/10");
    driver.press("u").type_text("raw").press("Enter").shows("step 4/10").shows("No step after step 4 makes raw");
}

#[test]
fn a_queue_entry_runs_until_it_fires_or_is_cancelled() {
    jam().press("Tab ↓ ↓").shows("╰this─╯").press("Enter").shows("step 3/10").shows("Joined a + m");
    jam().press("Tab").point_at("r + a", None).press("Enter").shows("step 4/10").shows("× 969 r + a cancelled");
}

#[test]
fn a_selected_token_shows_its_facts_and_tree() {
    let mut driver = jam();
    driver
        .resize(120, 48)
        .press("End ] ] ]")
        .shows("id 15717 rank 15717")
        .shows("bytes 0x62 0x65 0x72")
        .shows("chars U+0062 U+0065");
    driver.shows("├─ b").shows("╰─ erry").press("[").shows("id 675");
    driver.point_at("20673", None).shows("id 20673");
}

#[test]
fn the_walk_can_be_limited_to_a_word() {
    let mut driver = jam();
    driver.press("[ f").shows("step 0/3").hides("s t r").press("End").shows("20673");
    driver.press("f").shows("step 0/10");
}

#[test]
fn searches_the_vocabulary_as_you_type() {
    let mut driver = jam();
    driver.press("/").type_text("berry").shows("15717 berry").shows("37062 aspberry").shows("╰─ erry");
    driver.press("Ctrl-u").type_text("0xE4B8AD").shows("16325 中");
    driver.press("Ctrl-u").type_text("re:(").shows("invalid regular expression");
    driver.press("Esc").shows("Vocabulary ─ er");
}

#[test]
fn shows_every_script_and_hides_nothing() {
    let cases = [
        ("中文", "中文", "‹E4› ‹B8› ‹AD›"),
        ("हिन्दी", "हिन्दी", "‹E0› ‹A4› ‹B9›"),
        ("👩\u{200D}🔬", "👩‹ZWJ›🔬", "‹F0› ‹9F›"),
        ("\u{301}e\u{301}", "◌\u{301}e\u{301}", "‹CC› ‹81›"),
        ("\x1B[31m\r\n", "‹ESC›[31m‹CR›↵", "‹ESC› ┊ ["),
    ];
    for (text, input, tokens) in cases {
        let mut driver = Driver::new("cl100k", text);
        driver.shows(input);
        assert!(!driver.screen().contains(['\x1B', '\u{FFFD}']));
        driver.shows(tokens.split(" ┊").next().unwrap());
    }
}

#[test]
fn a_long_text_follows_the_action() {
    let text = "plain words ".repeat(3000) + " quiz";
    let mut driver = Driver::new("cl100k", &text);
    driver
        .press("End [")
        .shows("↑ more")
        .press("Esc g u")
        .type_text("iz")
        .press("Enter")
        .shows("Joined i + z → iz")
        .shows("quiz");
}

#[test]
fn a_model_without_merges_shows_its_reasoning_and_limit() {
    let mut driver = Driver::new("tiny", "aé");
    driver.shows("Candidates").press("→ →").shows("é has no token, so it became [UNK].");
    driver.paste(&"a".repeat(511)).hides("over the limit").press("B Esc").shows("513 tokens is over the limit of 512");
}

#[test]
fn the_pipeline_shows_each_stage_and_a_pairs_type_ids() {
    let mut driver = Driver::new("tiny", "a[SEP]");
    driver.press("E").type_text("b").press("Esc B p").shows("Second text ─ 1 byte").shows("added-tokens a [SEP] b");
    driver.shows("template 2:0 69:0 3:0 3:0 70:1 3:1").press("S Esc Esc p").shows("special tokens are read as text");
}

#[test]
fn a_mark_keeps_its_word_under_a_narrow_chip() {
    let mut driver = Driver::new("tiny", &"abc".repeat(9));
    for width in [31, 32, 33, 34, 80] {
        driver.resize(width, 40).press("Home").shows("│ next");
        for _ in 0..12 {
            driver.press("→").shows(" new ").shows(" next ");
        }
    }
}

#[test]
fn the_input_says_when_it_has_more_rows() {
    let mut driver = Driver::new("cl100k", &"a\n".repeat(12));
    let input_edge = |driver: &Driver| driver.screen().lines().find(|line| line.starts_with('╰')).unwrap().to_owned();
    assert!(input_edge(&driver).contains("─ ↓ more ─"));
    assert!(input_edge(driver.press("e Ctrl-End")).contains("─ ↑ more ─"));
    assert!(!input_edge(driver.press("Ctrl-l")).contains("more"));
}

#[test]
fn a_short_queue_keeps_new_pairs_in_order_of_rank() {
    let screen = Driver::new("cl100k", "strawberry").resize(80, 19).press("→").screen();
    assert!(screen.find("+    618").unwrap() < screen.find("+    655").unwrap(), "{screen}");
}
