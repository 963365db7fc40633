use crate::Folder;

const LESSON: &str = "mergewalk lesson 1\n# Café\n\n## Ours\n@tokenizer ours.json\n@text aaab\nIt is {ids}.\n";

#[test]
fn a_teachers_file_finds_the_tokenizer_beside_it_however_it_was_saved() {
    let utf16: Vec<u8> =
        format!("\u{FEFF}{}", LESSON.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_be_bytes).collect();
    let course = Folder::with(&[("a.txt", b"aaabdaaabac"), ("plain", LESSON.as_bytes()), ("utf16", &utf16)]);
    course.out("train a.txt --vocab-size 259 -o ours.json", &[]);
    for name in ["plain", "utf16"] {
        let printed = Folder::with(&[]).out("learn", &[course.path(name).to_str().unwrap()]);
        assert_eq!(printed, "Café\n\n1. Ours\nIt is 258.\n");
    }
}

#[test]
fn a_built_in_lesson_opens_by_name_or_number() {
    let folder = Folder::with(&[]);
    assert!(folder.out("learn", &[]).contains("3  ranks      Encoding by rank"));
    assert!(
        folder
            .out("learn ranks", &[])
            .contains("would give ·lol lip op. BPE goes by rank instead. Press →: ol + l merges")
    );
    assert_eq!(folder.out("learn 3", &[]), folder.out("learn ranks", &[]));
}

#[test]
fn a_bad_lesson_is_refused_with_its_cause() {
    let folder = Folder::with(&[("typo", b"mergewalk lesson 1\n# A\n## B\n{cont}"), ("latin1", b"caf\xE9 au lait")]);
    let cases = [
        ("typo", "cannot read the lesson typo: line 4: there is no figure `cont`"),
        ("latin1", "saved as UTF-8"),
        ("99", "`99` is not a built-in lesson (bytes, training,"),
    ];
    for (name, cause) in cases {
        let ran = folder.run("learn", &[name]);
        assert!(ran.code == 2 && ran.err.contains(cause), "{name}: {}", ran.err);
    }
}
