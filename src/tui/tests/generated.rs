//! The parts of the manual that are made from the explorer itself.

use crate::tui::{PictureFormat, Tab, app, keys::Section, screens, testing::Driver};

use ratatui::layout::Size;
use serde_json::json;
use std::{fmt::Write, fs, path::Path};

fn assert_current(name: &str, contents: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, contents).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap().replace("\r\n", "\n") == contents,
        "run `UPDATE_DOCS=1 cargo test generated`"
    );
}

#[test]
fn the_key_reference_is_current() {
    let mut driver = Driver::new("gpt2", "");
    let mut sections: Vec<Section> = vec![app::KEYS.section(), screens::KEYS.section()];
    sections.extend(Tab::ALL.iter().flat_map(|&tab| driver.app.all_keys(tab)));
    for keys in ["P", "P t", "Esc Ctrl-p", "Esc 2 v", "Esc 5 Tab", "Esc L", "Enter"] {
        sections.extend(driver.press(keys).app.active_keys());
    }
    let mut page =
        "# Keys\n\nThese tables are made from the ones that the explorer runs on. A screen's own keys come first.\n"
            .to_owned();
    for (index, section) in sections.iter().enumerate() {
        if sections[..index].iter().all(|earlier| earlier.title != section.title) {
            write!(page, "\n## {}\n\n| Keys | Action |\n|---|---|\n", section.title).unwrap();
            for hint in &section.hints {
                let keys = if hint.keys.is_empty() {
                    "palette".into()
                } else {
                    format!("`{}`", hint.keys.replace(' ', "` `"))
                };
                writeln!(page, "| {keys} | {} |", hint.help).unwrap();
            }
        }
    }
    assert_current("keys.md", &page);
}

#[test]
fn the_pictures_are_current() {
    let mut driver = Driver::new("cl100k", "strawberry jam");
    driver.press("F : 8 Enter");
    assert_current("walk.svg", &driver.app.snapshot(Size::new(96, 28), PictureFormat::Svg));

    let picture = |name, driver: &mut Driver| {
        assert_current(name, &driver.app.snapshot(Size::new(80, 24), PictureFormat::Svg));
    };
    let mut driver = Driver::comparing(&["gpt2", "o200k"], "def área(r):\n        return 3.14159 * r ** 2");
    picture("compare.svg", driver.settle());
    picture("train.svg", Driver::new("gpt2", "").press("4 → → → →"));
    picture("chess.svg", Driver::new("chess-squares", "").press("5").paste("1 37 39 42 40 28 64 50 49"));

    // A folder's own name would show, and that of a temporary one changes.
    let model = super::check::model();
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("my-model");
    let chats = home.path().join("chats.jsonl");
    fs::rename(model.path(), &folder).unwrap();
    let chat = |question, answer| json!({ "messages": [{ "role": "user", "content": question }, { "role": "assistant", "content": answer }] });
    let rows = [
        ("Where is Oslo?", "In Norway."),
        ("Say <|end|> to me.", "No."),
        ("And Lima?", ""),
        ("Thank you!", "You are welcome."),
    ];
    fs::write(&chats, rows.map(|(question, answer)| format!("{}\n", chat(question, answer))).concat()).unwrap();
    let mut driver = Driver::new(folder.to_str().unwrap(), "");
    picture("check.svg", driver.press("7 ↓ ↑"));
    picture("data.svg", driver.press("6 o").paste(chats.to_str().unwrap()).press("Enter n"));
}
