//! Every screen as text, in a small and a roomy terminal. `INSTA_UPDATE=always cargo test snapshots` records them.

use crate::tui::testing::Driver;

const SIZES: [(u16, u16); 2] = [(80, 24), (120, 36)];

/// Holds the screen after `keys` to its snapshot at each size.
#[track_caller]
fn assert_screen(name: &str, start: impl Fn() -> Driver, keys: &str) {
    for (width, height) in SIZES {
        let screen = start().resize(width, height).press(keys).screen();
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(format!("{name}-{width}x{height}"), screen);
        });
    }
}

fn sample() -> Driver {
    Driver::new("cl100k", crate::tui::SAMPLE_TEXT)
}

#[test]
fn walk() {
    assert_screen("walk", sample, "→ → →");
    assert_screen("walk-why", sample, "w");
    assert_screen("walk-pipeline", sample, "p");
}

#[test]
fn views_of_the_walk() {
    let twice = || Driver::new("cl100k", "strawberry strawberry");
    let code = || Driver::new("cl100k", "def double(x):\n\tif x:\n        return 2 * x  # 两倍\n\nprint(double(21))\n");
    assert_screen("forest", twice, "F ) ) ) ) ) )");
    assert_screen("forest-end", twice, "F End");
    assert_screen("history", twice, "H ) ) ) )");
    assert_screen("reading", code, "V ↓ ↓ ] ]");
    assert_screen("walk-code", code, "");
    assert_screen("walk-chinese", || Driver::new("cl100k", "敏捷的狐狸"), "→ →");
}

#[test]
fn steering() {
    assert_screen("what-if", || Driver::new("gpt2", "the strawberry jam"), "End ] ] x End");
    assert_screen("alternatives", || Driver::new("gpt2", "strawberry"), "O ↓ Enter");
}

#[test]
fn compare() {
    assert_screen("compare", sample, "2");
    assert_screen("steps", || Driver::comparing(&["gpt2", "cl100k"], "strawberry"), "2 → n");
}

#[test]
fn vocab() {
    assert_screen("vocab", sample, "3 / b e r r y Enter");
    assert_screen("vocab-audit", sample, "3 A");
    assert_screen("vocab-merges", sample, "3 R");
    assert_screen("vocab-filter", sample, "3 K");
}

#[test]
fn train() {
    assert_screen("train", sample, "4 → → →");
    assert_screen("train-wordpiece", sample, "4 < @");
    assert_screen("train-unigram", sample, "4 < @ @ →");
}

#[test]
fn chess() {
    assert_screen("chess", || Driver::new("chess-atomic", ""), "5 → → →");
}

#[test]
fn overlays() {
    assert_screen("help", sample, "?");
    assert_screen("palette", sample, "Ctrl-p m e r g e");
    assert_screen("lessons", sample, "L");
}

#[test]
fn data_and_check() {
    assert_screen("data", sample, "6 n");
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("my-model");
    std::fs::rename(super::check::model().path(), &folder).unwrap();
    let with_model = || Driver::new(folder.to_str().unwrap(), "");
    assert_screen("data-chats", with_model, "6 n");
    assert_screen("check", with_model, "7 ↓ ↑");
}
