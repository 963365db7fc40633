use crate::tui::{Tab, keys::Key, session::Request, testing::Driver};
use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};
use ratatui::layout::Position;
use std::time::Duration;

pub const AWKWARD: &str =
    "\u{301}中文 हिन्दी 👩\u{200D}🔬\x1B[31m\u{9B}\r\n<|endoftext|> [SEP] WPe2e4 strawberry\t\u{202E}ｶﾞ";

pub fn assert_inert(driver: &Driver) {
    let screen = driver.screen();
    assert!(!screen.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202E}'), "{screen:?}");
}

#[test]
fn no_size_panics() {
    let states = [
        "→ → ]",
        "e",
        "p",
        "w",
        "w i 1 , 2 Enter",
        "/ a",
        "?",
        "t",
        ": ",
        "E",
        "2",
        "2 → →",
        "2 → n",
        "End ] x Shift-Tab Shift-Tab",
        "Tab ↓ !",
        "D Enter → n",
        "O ↓ Enter",
        "# →",
        "Ctrl-p l a t t i c e Enter → → →",
        "2 v",
        "2 m",
        "2 Tab Enter",
        "3 a p 5 0 k Enter Tab",
        "3",
        "3 A",
        "3 A n",
        "3 R",
        "3 K",
        "6",
        "6 o",
        "7",
        "7 End Tab ↓",
        "F → → → →",
        "End F H ]",
        "V / e",
        "Ctrl-p",
        "2 d ↓",
        "4",
        "4 @ →",
        "5 E",
        "4 @ @ → Tab ↓",
        "5",
        "L",
    ];
    for keys in states {
        let mut driver = Driver::new("gpt2", AWKWARD);
        driver.press(keys);
        for width in [1, 2, 29, 30, 31, 44, 59, 69, 70, 80, 200] {
            for height in (1..=14).chain([17, 24, 60]) {
                assert_inert(driver.resize(width, height));
            }
        }
    }
}

#[test]
fn a_key_typed_ahead_finds_its_screen_ready() {
    let mut driver = Driver::new("gpt2", "strawberry");
    for name in ["2", "m"] {
        driver.app.key(Key::parse(name).unwrap());
    }
    assert!(driver.settle().screen().contains("fewer merges"));
}

#[test]
fn random_input_neither_panics_nor_hangs() {
    let rounds = std::env::var("MERGEWALK_ABUSE_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    for (round, tab) in (0..rounds).flat_map(|round| Tab::ALL.iter().map(move |&tab| (round, tab))) {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[round * 5 + tab as u8; 32]);
        let mut pick = move |count: usize| random.next_u32() as usize % count;
        let (mut driver, _folder) = match tab {
            Tab::Data | Tab::Check => super::data::opened(),
            _ => (Driver::new(["gpt2", "tiny"][pick(2)], AWKWARD), tempfile::tempdir().unwrap()),
        };
        for event in 0..1200 {
            if event % 60 == 0 {
                driver.press("Esc Esc").press(tab.key());
            }
            let hints: Vec<_> = driver.app.active_keys().into_iter().flat_map(|section| section.hints).collect();
            let hint = hints[pick(hints.len())];
            // Only a frame shows which prompt is open.
            let is_saving =
                hints.iter().any(|hint| hint.help == "accept") && driver.settle().screen().contains("Save th");
            // A picker would open files or go to the hub, a snapshot would write one, and a diff takes a second.
            let is_picking = hints.iter().any(|hint| hint.help == "complete the name") || is_saving;
            match pick(20) {
                _ if is_picking => _ = driver.paste(AWKWARD).press("↓ Esc"),
                0 => _ = driver.resize(1 + pick(140) as u16, 1 + pick(50) as u16),
                1 => _ = driver.paste([AWKWARD, "", "1 2 3", "99999999 5", "(", "e4 e5"][pick(6)]),
                2 | 3 => driver
                    .app
                    .point(Position::new(pick(100) as u16, pick(30) as u16), [None, None, Some(1), Some(-1)][pick(4)]),
                4 => _ = driver.wait(Duration::from_millis(400)),
                5 | 6 => driver.app.key(Key::parse(["a", "1", "中", "\u{301}", "#", "Space"][pick(6)]).unwrap()),
                _ if hint.keys == "d" => {}
                _ if hint.keys.is_empty() => driver.app.session.request(Request::Perform(hint.action)),
                _ => driver.app.key(Key::parse(hint.first_key()).unwrap()),
            }
            // Input that overtakes the tasks is not repeatable, so it is left to the longer runs.
            if round == 0 || pick(3) == 0 {
                assert_inert(driver.settle());
            }
        }
    }
}

#[test]
fn a_paste_past_the_limit_is_refused_on_every_screen() {
    let ids = "1 ".repeat(crate::tui::MAX_TEXT_LEN / 2 + 1);
    for &tab in Tab::ALL.iter() {
        let mut driver = Driver::new("gpt2", "strawberry");
        driver.app.screens.tab = tab;
        assert!(driver.paste(&ids).screen().contains("limit of 16 MiB"), "{}", driver.screen());
    }
}
