//! `Enter` goes down, `Esc` comes back, and a resumed explorer shows what was there.

use super::{check::model, data::opened};
use crate::tui::{Tab, testing::Driver};

#[test]
fn esc_comes_back_through_any_depth() {
    for to_vocab in ["3", "End Tab Tab ↓ ↓ ↓ Enter"] {
        let (mut driver, _folder) = opened();
        let before = driver.press("n ←").screen();
        driver.press("Enter").press(to_vocab).shows("Builds");
        assert_eq!(driver.press("Esc").app.screens.tab, Tab::Walk);
        assert_eq!((driver.press("Esc").screen(), driver.app.session.text()), (before, "mine"));
    }
}

#[test]
fn the_key_of_an_earlier_screen_goes_back_to_it() {
    let (mut driver, _folder) = opened();
    driver.press("Enter 3 6").shows("Row 1");
    assert!(driver.app.screens.history.is_empty() && driver.app.session.text() == "mine");
}

#[test]
fn gallery_diff_and_corpus_only_lend_their_texts() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.txt"), "a document").unwrap();
    let mut driver = Driver::comparing(&["gpt2", "p50k"], "mine");
    let visit = |driver: &mut Driver, title: &str| {
        let before = driver.shows(title).screen();
        assert_ne!(driver.press("Enter").shows("Alignment").app.session.text(), "mine");
        assert_eq!((driver.press("Esc").screen(), driver.app.session.text()), (before, "mine"));
    };
    visit(driver.press("v ↓ ↓"), "Gallery");
    visit(driver.press("d"), "Diff");
    visit(driver.press("o").paste(folder.path().to_str().unwrap()).press("Enter Enter Enter"), "Worst documents");
}

#[test]
fn a_lent_text_is_walked_without_the_users_pair() {
    let mut driver = Driver::new("gpt2", "first");
    driver.press("E").type_text("second").press("Esc 3 Enter").shows("Input").hides("Second text");
    driver.press("Esc 1").shows("Second text").shows("second");
}

#[test]
fn a_lent_option_does_not_outlast_resuming() {
    let folder = model();
    let mut driver = Driver::new(folder.path().to_str().unwrap(), "mine");
    let mut resumed = driver.press("7 n Enter").resumed();
    assert!(resumed.app.session.options().add_special);
    resumed.press("Esc").shows("adds it again");
    assert_eq!((resumed.app.session.text(), resumed.app.session.options().add_special), ("mine", false));
}

#[test]
fn an_edited_text_is_the_users_own() {
    let mut driver = Driver::new("gpt2", "mine");
    assert_eq!(driver.press("3 Enter e x Esc Esc").shows("Builds").app.session.text(), "!x");
}

#[test]
fn an_editor_that_was_left_open_does_not_swallow_a_command() {
    let mut driver = Driver::comparing(&["gpt2", "o200k"], "mine");
    driver.press("e").point_at("1 Walk", None).run("sample gallery").shows("Gallery");
    assert_eq!(driver.app.session.text(), "mine");
}

#[test]
fn compare_takes_its_step_to_walk_and_keeps_it() {
    let mut driver = Driver::comparing(&["cl100k", "gpt2"], "strawberry jam");
    driver.press("→ → → z").shows("step 2/").press("Enter").shows("Tokens ─ step 2/");
    assert_eq!(driver.app.session.tokenizer().about().name, "gpt2");
    driver.press("Esc").shows("gpt2 ─ step 2/");
    assert_eq!(driver.app.session.tokenizer().about().name, "cl100k");
}

#[test]
fn every_screen_resumes_as_it_was() {
    for keys in [
        "→ → ] F H",
        "End ] ] f →",
        "V ] ] / j Enter",
        "U r a w Enter",
        "/ b e r Enter",
        "2 z n",
        "2 → → →",
        "2 v ↓ ↓",
        "2 / j a m Enter",
        "3 s s / b e r Enter",
        "3 R s",
        "3 A n",
        "3 K ↓ ↓ Enter",
        "3 a p 5 0 k Enter ↓ Enter",
        "4 > → → b",
        "5 > → → → * W",
        "6 s ↓ → K ↓ Enter",
        "7 ↓ ↓ Tab",
        "3 Enter",
    ] {
        let mut driver = Driver::new("gpt2", "strawberry jam 1250");
        driver.press(keys).app.session.notice = None;
        assert_eq!(driver.settle().resumed().screen(), driver.screen(), "{keys}");
    }
}
