use crate::tui::testing::Driver;
use base64::Engine;

#[test]
fn shows_what_a_token_builds_and_goes_there() {
    let mut driver = Driver::new("gpt2", "");
    driver.press("3 /").type_text("#83").press("Enter").shows("id 83 rank 83").shows("256 · + t");
    driver.press("Tab Enter").shows("Token ─ ·t").shows("262 ·t + he");
    driver.press("Enter").shows("step 0/1");
}

#[test]
fn sorts_and_filters_by_the_audit() {
    let mut driver = Driver::new("cl100k", "");
    driver.press("3 s s").shows("by length").shows("id 58040");
    driver.press("A").shows("16 id-hole").press("n").shows("773 partial-character").shows("773 tokens");
    driver.press("Esc").shows("100,261 tokens");
}

#[test]
fn lists_every_id_that_names_no_token() {
    let mut driver = Driver::new("cl100k", "");
    driver.press("3 A").shows("Missing ─ 16 ids").shows("1 100256").shows("15 100261–100275").hides("s sort");
    driver.press("/").type_text("berry").shows("15717 berry");
}

#[test]
fn lists_every_missing_byte() {
    let is_missing = |byte: u8| matches!(byte, 0x1B | 0xF1..) || (byte.is_ascii_lowercase() && byte % 2 == 1);
    let folder = tempfile::tempdir().unwrap();
    let base64 = base64::engine::general_purpose::STANDARD;
    let ranks = (0..=255).filter(|&byte| !is_missing(byte)).zip(0..);
    let ranks: String = ranks.map(|(byte, rank)| format!("{} {rank}\n", base64.encode([byte]))).collect();
    let path = folder.path().join("gaps.tiktoken");
    std::fs::write(&path, ranks).unwrap();

    let mut driver = Driver::new("gpt2", "");
    driver.press("t").paste(&format!("{} --pattern gpt2", path.display())).press("Enter 3 A");
    driver.shows("Missing ─ 29 bytes").shows("1 0x1B ‹ESC›").shows("1 0x61 a").shows("↓ more");
    driver.press("End").shows("4 0xF1–0xF4 part of a character").shows("11 0xF5–0xFF never in UTF-8").hides("↓ more");
}

#[test]
fn a_token_comes_from_walk_and_the_text_comes_back() {
    let mut driver = Driver::new("cl100k", "strawberry jam");
    driver.press("End ] ] ] 3").shows("Token ─ berry").press("Enter").shows("Input ─ 5 bytes").shows("Esc");
    assert_eq!(driver.press("Esc").shows("Token ─ berry").app.session.text(), "strawberry jam");
}

#[test]
fn the_merge_table_is_searched_and_sorted() {
    let mut driver = Driver::new("cl100k", "");
    driver.press("3 R /").type_text("berry").press("Enter").shows("15717 b erry berry").shows("by rank");
    driver.press("s").shows("by left");
}

#[test]
fn a_filter_says_what_it_hides_of_a_search() {
    let mut driver = Driver::new("cl100k", "");
    driver.press("3 K").type_text("special").press("Enter").shows("Only kind: special.").shows("13 special");
    driver.press("/").type_text("berry").shows("which hides");
}

#[test]
fn the_text_comes_back_at_its_step() {
    Driver::new("cl100k", "strawberry jam").press("→ → ] 3 Enter Esc Enter Esc 1").shows("step 2/10");
}

#[test]
fn sorting_keeps_the_selected_token() {
    Driver::new("cl100k", "strawberry jam").press("End ] ] ] 3 R s").shows("by left").shows("Token ─ berry");
}
