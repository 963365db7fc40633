//! The parts of the manual that are made from the explorer itself.

use crate::tui::{PictureFormat, Tab, app, keys::Section, screens, testing::Driver};
use ratatui::layout::Size;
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
fn the_picture_is_current() {
    let mut driver = Driver::new("cl100k", "strawberry jam");
    driver.press("F : 8 Enter");
    assert_current("walk.svg", &driver.app.snapshot(Size::new(96, 28), PictureFormat::Svg));
}
