use crate::tui::testing::Driver;

fn twice() -> Driver {
    Driver::new("cl100k", "strawberry strawberry")
}

#[test]
fn the_screen_alone_shows_what_a_space_does_to_strawberry() {
    let mut driver = Driver::new("cl100k", "strawberry");
    driver.press("End").shows("str + aw straw is no token").shows("similar ·strawberry with a space");
    twice().press("F End").shows("╭─str").shows("─·straw─").shows("─·strawberry─").hides("more");
}

#[test]
fn the_forest_grows_and_shows_the_next_merge_dashed() {
    let mut driver = Driver::new("cl100k", "straw");
    driver.press("F").shows("╭╌st╌╮").hides("str─").press("→").shows("╭─st─╮").shows("rank 267").shows("╌str╌");
    driver.press("End").hides("╌").point_at("675", None).shows("Vocabulary ─ aw");
}

#[test]
fn the_forest_shows_the_selected_line() {
    let mut driver = Driver::new("cl100k", "jam\nzoo\n");
    driver.press("End F ] ").shows("line 1").shows("─jam─").press("↓").shows("line 2").hides("─jam─");
}

#[test]
fn the_history_goes_to_a_step_and_names_what_beat_a_pair() {
    let mut driver = twice();
    driver.resize(80, 40).press("H → → → →").shows("4 steps so far").shows("× 274 · + s cancelled: s + t took its s");
    driver.press("↑ ↑").shows("step 2/17").shows("4 steps so far").point_at("3     267", None).shows("step 3/17");
}

#[test]
fn a_rank_or_a_word_is_one_stride() {
    let mut driver = twice();
    driver.shows("▶ 261 e + r er ×2").press(")").shows("step 2/17").press(") (").shows("step 2/17");
    driver.press("Home ] }").shows("str aw berry ┊").hides("step 17/17").press("{").shows("step 0/17");
    driver.press("Esc } }").shows("step 17/17");
}

#[test]
fn a_character_stands_over_its_bytes() {
    let mut driver = Driver::new("cl100k", "敏");
    driver.shows("─敏─").shows("‹E6› ‹95› ‹8F›").shows("敏").press("→").shows("part of 敏");
    assert!(driver.press("w").screen().split("Why").nth(1).unwrap().contains('敏'));
}

#[test]
fn reading_searches_and_leads_down_to_a_word_and_back() {
    let mut driver = Driver::new("cl100k", &("plain words\n".repeat(500) + "\tstrawberry jam\n"));
    driver.press("V").shows("501 lines").shows("1 3 │ plain·words↵");
    driver.press("/").type_text("jam").shows("1 match").press("Enter").shows("501").shows("·jam id 20673");
    driver.press("Enter").shows("step 0/3").shows("Esc reads on").press("Esc").shows("·jam id 20673");
    driver.press("Esc : 2 Enter").point_at("words", None).shows("·words id 4339");
}

#[test]
fn the_next_pair_is_in_view_from_the_start() {
    let text = "x y z\n".repeat(400) + "in";
    Driver::new("cl100k", &text).shows("step 0/").shows("╰next─╯").shows("Vocabulary ─ in");
}

#[test]
fn input_and_tokens_count_the_template_alike() {
    let screen = Driver::new("tiny", "ab").press("B End").screen();
    assert_eq!(screen.matches("4 tokens").count(), 2, "{screen}");
}

#[test]
fn a_note_takes_rows_of_its_own() {
    let mut driver = twice();
    assert!(driver.press("y").screen().lines().nth(21).unwrap().starts_with('╰'), "{}", driver.screen());
}

#[test]
fn the_arrows_turn_the_pages_of_the_forest() {
    let mut driver = Driver::new("cl100k", &"strawberry jam and more ".repeat(6));
    driver.press("F").shows("↓ more").hides("↑ more").press("↓").shows("↑ more").press("↑").hides("↑ more");
}
