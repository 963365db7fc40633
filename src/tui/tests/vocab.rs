use crate::tui::testing::Driver;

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
    driver.press("a").shows("16 id-hole").press("a").shows("773 partial-character").shows("773 tokens");
    driver.press("Esc").shows("100,261 tokens");
}
