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
fn compare() {
    assert_screen("compare", sample, "2");
}

#[test]
fn vocab() {
    assert_screen("vocab", sample, "3 / b e r r y Enter");
    assert_screen("vocab-audit", sample, "3 a");
}

#[test]
fn train() {
    assert_screen("train", sample, "4 → → →");
}

#[test]
fn chess() {
    assert_screen("chess", || Driver::new("chess-atomic", ""), "5 → → →");
}

#[test]
fn overlays() {
    assert_screen("help", sample, "?");
    assert_screen("lessons", sample, "L");
}
