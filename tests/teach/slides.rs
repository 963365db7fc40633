use crate::Folder;

/// The contents of the `<text>` elements of one size.
fn texts(svg: &str, size: usize) -> Vec<&str> {
    let lines = svg.lines().filter(|line| line.contains(&format!("font-size=\"{size}\"")));
    lines.map(|line| line.strip_suffix("</text>").unwrap().split_once('>').unwrap().1).collect()
}

#[test]
fn the_picture_has_each_tree_with_its_steps_and_id() {
    let svg = Folder::with(&[]).out("trace --format svg", &["a jam"]);
    assert_eq!(texts(&svg, 16), ["a", "·", "j", "·j", "a", "m", "am", "·jam"]);
    assert_eq!(texts(&svg, 10), ["2: rank 503", "1: rank 309", "3: rank 20673"]);
    assert_eq!(texts(&svg, 13), ["64", "20673"]);
}

#[test]
fn steps_that_are_not_merges_are_drawn_too() {
    let folder = Folder::with(&[("a.txt", b"ab")]);
    folder.out("train a.txt --alphabet chars --vocab-size 259 -o t.json", &[]);
    assert_eq!(texts(&folder.out("trace -t t.json --format svg abé", &[]), 13), ["258", "195", "169"]);
    let svg = folder.out("trace -t tiny --add-special --format svg aé", &[]);
    assert_eq!(texts(&svg, 16), ["[CLS]", "a", "a", "é", "[UNK]", "[SEP]"]);
    assert_eq!(texts(&svg, 10), ["1: lookup", "2: unknown"]);
}

#[test]
fn text_stays_text_in_the_picture() {
    let hostile = "</text><script>&amp;]]>\u{1B}\u{FFFF}";
    let svg = Folder::with(&[]).out("trace --format svg --add-token", &[hostile, hostile]);
    assert_eq!(texts(&svg, 16), ["&lt;/text&gt;&lt;script&gt;&amp;amp;]]&gt;‹ESC›‹U+FFFF›"]);
}

#[test]
fn a_text_too_long_to_draw_is_refused() {
    let ran = Folder::with(&[]).run("trace --format svg", &[&"a ".repeat(3000)]);
    assert!(ran.code == 2 && ran.out.is_empty() && ran.err.contains("4,096 bytes"), "{}", ran.err);
}

#[test]
fn text_stays_text_in_the_table() {
    let table = Folder::with(&[]).out("trace --format markdown", &["\\|\n`` <b"]);
    let expected = [
        "| step | rank | at | from | to | id |",
        "|---:|---:|---:|---|---|---|",
        "| 1 | 366 | 5 | `·` + `<` | `·<` | 366 |",
    ];
    assert_eq!(table.lines().take(3).collect::<Vec<_>>(), expected);
    let mut rows = table.lines().take_while(|line| !line.is_empty());
    assert!(rows.all(|row| row.matches('|').count() == 7), "{table}");
    assert!(table.contains("<code>&#96;&#96;</code>") && table.contains("&#124;"), "{table}");
}
