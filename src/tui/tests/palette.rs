use crate::tui::{Tab, app::Effect, testing::Driver};
use std::collections::BTreeMap;

fn jam() -> Driver {
    Driver::new("cl100k", "strawberry jam")
}

#[test]
fn lists_every_action_of_every_screen() {
    let mut driver = jam();
    let hints = Tab::ALL.iter().flat_map(|&tab| driver.app.screens.get(tab).commands()).flat_map(|keys| keys.hints);
    for hint in hints.collect::<Vec<_>>() {
        let row = format!("{} {}", hint.help, hint.first_key());
        driver.press("Ctrl-p").paste(hint.help).shows(row.trim_end()).press("Esc");
    }
}

#[test]
fn finds_by_a_few_letters_and_goes_to_the_screen() {
    jam().run("frst tree").shows("Forest ─ step 0/10").run("merge table").shows("Merges ─ 100,000");
    jam().run("go to a line").shows("The text has 1 line");
}

#[test]
fn a_letter_has_one_meaning() {
    // These act alike on whatever is in view, so their help names that.
    const UNIVERSAL: &str = "lhgGnNkjetoywq";
    let driver = jam();
    let mut meanings = BTreeMap::new();
    for hint in Tab::ALL.iter().flat_map(|&tab| driver.app.all_keys(tab)).flat_map(|section| section.hints) {
        let is_own_letter =
            |key: &&str| key.len() == 1 && key.contains(char::is_alphabetic) && !UNIVERSAL.contains(key);
        for letter in hint.keys.split(' ').filter(is_own_letter) {
            assert_eq!(*meanings.entry(letter).or_insert(hint.help), hint.help, "{letter}");
        }
    }
    assert!(meanings.len() > 20);
}

#[test]
fn copies_the_view_as_a_command() {
    let command = "mergewalk --tokenizer cl100k --screen forest --step 2 -- 'strawberry jam'";
    assert_eq!(jam().press("F → →").run("as a command").app.effects, [Effect::Copy(command.into())]);
    jam().press("4 Enter").run("as a command").shows("its vocabulary exists only in");
}

#[test]
fn saves_the_screen_as_it_was_and_replaces_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut driver = jam();
    let path = folder.path().join("a.txt");
    let screen = driver.press("→").screen();
    driver.run("save a snapshot").paste(path.to_str().unwrap()).press("Enter").shows("Saved this screen");
    assert!(std::fs::read_to_string(&path).unwrap().lines().eq(screen.lines().map(str::trim_end)));
    driver.run("save a snapshot").paste(path.to_str().unwrap()).press("Enter").shows("exists");
}

#[test]
fn a_view_that_is_named_stays_shown() {
    jam().press("F 3").run("forest").shows("Forest ─ step 0/10");
    jam().press("V 3").run("Reading: the whole").shows("Reading");
    jam().press("3 R 1").run("merge table").shows("Merges ─ 100,000");
    jam().press("2 v 1").run("gallery").shows("Gallery");
}
