use crate::tui::testing::Driver;

#[test]
fn explains_the_selected_boundary_and_jumps_to_its_step() {
    let mut driver = Driver::new("cl100k", "strawberry 12345");
    driver.press("End ] w").shows("▶ str │ aw st + r (rank 496) took the r at step 3").press("Enter").shows("step 3/");
    driver.press("End ] ] ] ]").shows("▶ 123 │ 45").shows("at most 3");
}

#[test]
fn says_why_a_token_was_not_used() {
    Driver::new("cl100k", "strawberry")
        .press("U")
        .type_text("raw")
        .press("Enter")
        .shows("Another merge came first")
        .press("Enter")
        .shows("step 3/7");
}

#[test]
fn pasted_ids_are_checked() {
    let mut driver = Driver::new("cl100k", "x");
    driver
        .paste("tensor([[267, 1059, 15717]])")
        .shows("given st raw berry")
        .shows("expected str aw berry")
        .shows("At position 0");
    assert_eq!(driver.press("Enter").app.session.text(), "strawberry");
}

#[test]
fn shows_seams_and_the_unstable_tail() {
    let mut driver = Driver::new("cl100k", "http:");
    driver
        .press("J")
        .type_text("//")
        .press("Enter")
        .shows("Joining the texts changes tokens")
        .press("$")
        .shows("The end : may get other tokens")
        .shows("://");
}

#[test]
fn shows_where_a_chats_tokens_come_from() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text| std::fs::write(folder.path().join(name), text).unwrap();
    write("vocab.json", r#"{"<s>": 0, "<unk>": 1, "h": 2, "i": 3, ":": 4}"#);
    write("chat_template.jinja", "<s>{% for m in messages %}:{{ m.content }}{% endfor %}");
    write("chat.json", r#"[{"role": "user", "content": "hi<s>"}]"#);
    let mut driver = Driver::new(folder.path().to_str().unwrap(), "");
    driver.press("C").paste(folder.path().join("chat.json").to_str().unwrap()).press("Enter");
    driver.shows("template <s> :").shows("message 1 (user) h i <s>").shows("spells the special token");
    assert_eq!(driver.press("Enter").app.session.text(), "<s>:hi<s>");
}

#[test]
fn a_long_answer_says_both_what_enter_does_and_that_there_is_more() {
    Driver::new("cl100k", &"strawberry ".repeat(20)).press("] w").shows("Enter goes to step").shows("· ↓ more");
}

#[test]
fn the_extensions_of_a_tail_scroll_at_the_first_key() {
    Driver::new("cl100k", "end.").press("$").shows("The end").press("↓").hides("The end").shows("↑ more");
}

#[test]
fn opens_on_the_boundary_that_is_in_view() {
    let text = format!("{} strawberry", "a ".repeat(100));
    Driver::new("cl100k", &text).press("End w").shows("·strawberry").shows("▶ · │ ·strawberry");
}
