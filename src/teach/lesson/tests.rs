use super::*;
use crate::{load, testing};
use proptest::{prelude::*, sample::Index};

/// A damaged name must not be looked for on disk or on the hub.
fn open_built_in(name: &str) -> Result<Tokenizer, LoadError> {
    let is_built_in = load::built_ins().iter().any(|built_in| built_in.name == name);
    if is_built_in { load::open(name) } else { load::Loader::new().open_bytes(name, b"") }
}

fn page(body: &str) -> Result<Page, LessonError> {
    let lesson = Lesson::read(&format!("mergewalk lesson 1\n# Title\n## Heading\n{body}"), &open_built_in)?;
    Ok(lesson.pages[0].clone())
}

#[test]
fn figures_of_a_walk() {
    let said = |prose: &str| page(&format!("@text strawberry jam\n{prose}")).unwrap().to_string();
    assert_eq!(said("{bytes} {chars \"é\"} {count} {count at 3} {steps} {size}"), "14 1 4 11 10 100,261");
    assert_eq!(said("{tokens}: {ids}; {pieces}"), "str aw berry ·jam: 496 675 15717 20673; strawberry ·jam");
    assert_eq!(said("{pair at 1} → {made at 1} at {rank at 1}"), "e + r → er at 261");
    assert_eq!(said("{longest \" lollipop\"} / {tokens \" lollipop\"}"), "·lol lip op / ·l ollipop");
    assert_eq!(said("{key End} {{\u{A0}`a b`\n  {count \"}\"}"), "End { a·b 1");
}

#[test]
fn figures_of_training() {
    let prose = "{pair at 2} {occurrences at 1} {corpus at 0} {corpus} {tokens} {size} {steps} {count of 1}";
    let page = page(&format!("@screen train\n@corpus aaab\n@step 3\n@text aaaba\n{prose}")).unwrap();
    assert_eq!(page.to_string(), "a + b 4 11 5 aaab a 259 7 2");
}

#[test]
fn a_change_goes_to_the_nearest_tokenizer_or_corpus() {
    let settings = "@corpus \"a b a b\"\n@pattern none\n@tokenizer trained\n@tokenizer gpt2\n@max-merges 0";
    assert_eq!(page(&format!("{settings}\n@text a b a b\n{{count}} {{count of 2}}")).unwrap().to_string(), "1 7");
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    let cases = [
        ("@colour red\nHi", "line 4: there is no setting `@colour`"),
        ("Hi\n{cuont}", "line 5: there is no figure `cuont`"),
        ("{count", "line 4: a { is not closed"),
        ("{count of 2}", "line 4: there is no tokenizer 2"),
        ("@text ab\n{pair at 9}", "line 5: there is no step 9; it ends after 1 step"),
        ("@text \"a\" b\nHi", "line 4: `b` follows the closing quote"),
        ("@screen train\nHi", "line 3: the Train screen needs a @corpus"),
        ("@screen train\n@corpus \"\"\nHi", "line 3: the corpus is empty"),
        ("@tokenizer tiny\n@max-merges 3\nHi", "line 5: a character lookup model has no merges"),
        ("@text a", "line 3: this page has nothing to say"),
    ];
    for (body, expected) in cases {
        let error = page(body).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
    let newer = Lesson::read("mergewalk lesson 2\n# Title", &open_built_in).unwrap_err();
    assert_eq!(newer.to_string(), "line 1: this is lesson format `2`, and this mergewalk reads format 1");
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let said = |source: &str| {
        let lesson = Lesson::read(source, &open_built_in).unwrap();
        let pages = lesson.pages.iter().map(|page| (page.heading.clone(), page.scene.text.clone(), page.to_string()));
        (pages.collect::<Vec<_>>(), lesson.title)
    };
    let clean = built_ins()[2].source;
    for line_end in ["\r\n", "\r", "\n\n", " \t\n  "] {
        assert_eq!(said(&format!("\u{FEFF}{}", clean.replace('\n', line_end))), said(clean));
    }
}

fn fragment() -> impl Strategy<Value = String> {
    let markup =
        r#"[{}`"\\@#\n\r 0-9]| at | of |\{key |\n@(step|text|corpus|pattern|screen|tokenizer) |9{20}|\x1B|\u{202E}"#;
    prop_oneof![3 => markup, 1 => testing::awkward_text(), 1 => Just(String::new())]
}

proptest! {
    // PROPTEST_CASES makes it run longer.
    #![proptest_config(testing::seeded(ProptestConfig::default().cases))]

    #[test]
    fn a_damaged_lesson_is_read_or_refused_in_safe_text(
        lesson in prop::sample::select(built_ins().iter().map(|lesson| lesson.source).collect::<Vec<_>>()),
        edits in prop::collection::vec((any::<Index>(), 0..6usize, fragment()), 1..4),
    ) {
        let mut chars: Vec<char> = lesson.chars().collect();
        for (at, removed, inserted) in edits {
            let at = at.index(chars.len());
            chars.splice(at..chars.len().min(at + removed), inserted.chars());
        }
        let source = String::from_iter(chars);
        let said = match Lesson::read(&source, &open_built_in) {
            Ok(lesson) => lesson.pages.iter().fold(lesson.title, |all, page| format!("{all}{}{page}", page.heading)),
            Err(error) => {
                prop_assert!((1..=source.split(['\n', '\r']).count()).contains(&error.line));
                error.to_string().replace(['\n', '\t'], " ")
            }
        };
        prop_assert!(!said.contains(|c: char| c.is_control() || c == '\u{202E}'), "{said:?}");
    }
}
