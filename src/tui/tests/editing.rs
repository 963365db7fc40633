use crate::tui::testing::Driver;

fn text_after(start: &str, keys: &str) -> String {
    Driver::new("cl100k", start).press("e").press(keys).app.session.text().to_owned()
}

#[test]
fn tokens_are_live_while_editing_and_the_walk_restarts_after() {
    let mut driver = Driver::new("cl100k", "strawberry");
    driver.press("→ → e").type_text(" jam").shows("14 bytes → 4 tokens").shows("496 675 15717 20673");
    driver.press("Esc").shows("step 0/10").press("→ e Esc").shows("step 0/10");
}

#[test]
fn the_cursor_moves_by_grapheme_word_and_row() {
    assert_eq!(text_after("a👩\u{200D}🔬e\u{301}", "← Backspace"), "ae\u{301}");
    assert_eq!(text_after("one two three", "Ctrl-← Alt-b Ctrl-w x Ctrl-→ y"), "xtwoy three");
    assert_eq!(text_after("abcd\n中\nefgh", "← ↑ ↑ x ↓ y"), "abcxd\n中y\nefgh");
    assert_eq!(text_after("ab\r\ncd", "Ctrl-Home End x Ctrl-End Home Ctrl-k Tab Enter"), "abx\r\n\t\n");
}

#[test]
fn undo_takes_back_a_word_at_a_time() {
    assert_eq!(text_after("", "a b Space c d Ctrl-z"), "ab");
    assert_eq!(text_after("old", "Ctrl-l x Ctrl-z Ctrl-z"), "old");
    assert_eq!(text_after("old", "Ctrl-l x Ctrl-z Ctrl-z Ctrl-y Ctrl-y"), "x");
}

#[test]
fn a_paste_keeps_its_bytes() {
    let mut driver = Driver::new("cl100k", "");
    assert_eq!(driver.press("e").paste("a\r\nb").paste("c\rd").app.session.text(), "a\r\nbc\nd");
    assert_eq!(driver.press("Esc").paste("new").app.session.text(), "new");
}

#[test]
fn a_text_past_the_limit_is_refused_and_nothing_is_lost() {
    let mut driver = Driver::new("cl100k", "kept");
    driver.press("e").paste(&"x".repeat(crate::tui::MAX_TEXT_LEN)).shows("limit of 16 MiB");
    assert_eq!(driver.app.session.text(), "kept");
}
