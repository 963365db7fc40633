use crate::tui::testing::Driver;
use mergewalk::{
    load,
    teach::lesson::{Lesson, Phrase, built_ins},
};

fn explorer() -> Driver {
    Driver::new("cl100k", "a jam")
}

/// The words in the Lesson pane.
fn paragraph(driver: &Driver) -> String {
    let screen = driver.screen();
    let rows = screen.lines().skip(2).take_while(|row| row.starts_with('│'));
    rows.flat_map(|row| row.trim_matches('│').split_whitespace()).collect::<Vec<_>>().join(" ")
}

#[test]
fn every_lesson_plays_to_its_end_and_every_key_that_it_names_does_something() {
    let mut driver = explorer();
    driver.press("L");
    for built_in in built_ins() {
        let lesson = Lesson::read(built_in.source, &load::open).unwrap();
        driver.shows("Lessons").press("Enter");
        for (number, page) in (1..).zip(&lesson.pages) {
            driver.shows(&page.heading).shows(&format!("page {number}/{}", lesson.pages.len()));
            assert_eq!(paragraph(&driver), page.to_string());
            let keys = page.prose.iter().filter(|phrase| matches!(phrase, Phrase::Key(_)));
            for key in keys.map(Phrase::text) {
                let before = driver.buffer.clone();
                assert!(driver.press(key).buffer != before, "{key} does nothing in `{}`", page.heading);
                driver.hides("Problem");
            }
            driver.press("Esc PgDn");
        }
    }
    driver.shows("That was the last page");
}

#[test]
fn a_page_can_be_set_up_again_and_leaving_brings_back_what_was_there() {
    let mut driver = explorer();
    let before = driver.screen();
    let first = driver.press("L 1").shows("tiny").screen();
    assert_eq!(driver.press("End").run("page up again").screen(), first);
    assert_eq!(driver.press(". ,").screen(), first);
    assert_eq!(driver.press("L 6 . . X").screen(), before);
}

#[test]
fn a_page_can_search_the_vocabulary() {
    explorer().press("L 6 . . .").shows("100259").hides("83739").press(".").shows("Lessons");
}

#[test]
fn predicting_a_walk_hides_the_queue_until_the_answer() {
    let mut driver = explorer();
    driver.press("P").shows("The queue is hidden").hides("next─").hides("309").hides("309").shows("b · + j");
    driver.press("b").shows("No. · + j has rank 503, so it waits: a + m has rank 309.").shows("0 of 1 right");
    driver.shows("▶ 309 a + m").press("d").shows("Yes.").shows("0 of 1 right");
    driver.press("→").shows("step 1/3").shows("The queue is hidden").hides("503");
    driver.point_at("· + j", None).shows("Yes.").shows("1 of 2 right");
    driver.press("End").shows("No merge is left").press("Home P").hides("Predict").shows("▶ 309");
}

#[test]
fn predicting_training_hides_the_counts_until_the_answer() {
    let mut driver = explorer();
    driver.press("4 > > > > P").shows("The counts are hidden").hides("wins:").shows("a a + a");
    driver.press("a").shows("Yes. a + a wins: it occurs 4 times").shows("▶ a + a 4");
    driver.press("→").shows("The counts are hidden").hides("tie");
}

#[test]
fn no_size_panics() {
    for keys in ["L", "L 1", "L 2 . . . a", "L 3 . . . b", "L 4 . .", "L 6 . . ."] {
        let mut driver = explorer();
        driver.press(keys);
        for (width, height) in [0, 30, 31, 60, 300].into_iter().flat_map(|width| (0..20).map(move |h| (width, h))) {
            driver.resize(width, height);
        }
        driver.resize(80, 24).shows("Lesson");
    }
}
