//! The parts of the manual that are made from the explorer itself.

use crate::tui::{app::Tab, keys::Section, testing::Driver, theme::Theme};
use ratatui::{
    buffer::{Buffer, Cell},
    style::{Color, Modifier},
};
use std::{fmt::Write, fs, path::Path};

const CELL_WIDTH: usize = 9;
const CELL_HEIGHT: usize = 19;
const MARGIN: usize = 14;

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
    let mut sections: Vec<Section> = vec![crate::tui::app::KEYS.section()];
    sections.extend(Tab::ALL.into_iter().flat_map(|(tab, _)| driver.app.all_keys(tab)));
    for keys in ["P", "P t", "Esc 2 v", "Esc 5 Tab", "Esc L", "Enter"] {
        sections.extend(driver.press(keys).app.active_keys());
    }
    let mut page =
        "# Keys\n\nThese tables are made from the ones that the explorer runs on. A screen's own keys come first.\n"
            .to_owned();
    for (index, section) in sections.iter().enumerate() {
        if sections[..index].iter().all(|earlier| earlier.title != section.title) {
            write!(page, "\n## {}\n\n| Keys | Action |\n|---|---|\n", section.title).unwrap();
            section
                .hints
                .iter()
                .for_each(|hint| writeln!(page, "| `{}` | {} |", hint.keys.replace(' ', "` `"), hint.help).unwrap());
        }
    }
    assert_current("keys.md", &page);
}

#[test]
fn the_picture_is_current() {
    let mut driver = Driver::new("cl100k", "strawberry jam");
    driver.app.theme = Theme::at_depth(driver.app.theme.choice, true);
    driver.resize(96, 24).press("→ → → /").type_text("berry").press("Enter Tab Tab");
    assert_current("walk.svg", &svg_of(&driver.buffer));
}

fn hex(colour: Color) -> String {
    let Color::Rgb(red, green, blue) = colour else { panic!("{colour} is not true colour") };
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Box-drawing characters as paths within a cell, since fonts leave gaps between them.
fn stroke_of(symbol: &str) -> Option<&'static str> {
    Some(match symbol {
        "─" | "━" => "m0 9.5h9",
        "│" => "m4.5 0v19",
        "├" => "m4.5 0v19m0-9.5h4.5",
        "╭" => "m9 9.5q-4.5 0-4.5 4.5v5",
        "╮" => "m0 9.5q4.5 0 4.5 4.5v5",
        "╰" => "m9 9.5q-4.5 0-4.5-4.5v-5",
        "╯" => "m0 9.5q4.5 0 4.5-4.5v-5",
        _ => return None,
    })
}

fn svg_of(buffer: &Buffer) -> String {
    let (columns, paper) = (usize::from(buffer.area.width), buffer[(0, 1)].bg);
    let (width, height) =
        (columns * CELL_WIDTH + 2 * MARGIN, usize::from(buffer.area.height) * CELL_HEIGHT + 2 * MARGIN);
    let mut svg = format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" "#);
    svg += "font-family=\"'DejaVu Sans Mono', Menlo, Consolas, monospace\" font-size=\"15\">\n";
    writeln!(svg, r#"<rect width="{width}" height="{height}" rx="10" fill="{}"/>"#, hex(paper)).unwrap();
    for (row, cells) in buffer.content.chunks(columns).enumerate() {
        let (mut x, y) = (MARGIN, MARGIN + row * CELL_HEIGHT);
        let look = |cell: &Cell| (cell.fg, cell.bg, cell.modifier, cell.symbol() == "━");
        for run in cells.chunk_by(|a, b| look(a) == look(b)) {
            let ((ink, background, modifier, is_heavy), places) = (look(&run[0]), (x..).step_by(CELL_WIDTH).zip(run));
            if background != paper {
                writeln!(
                    svg,
                    r#"<rect x="{x}" y="{y}" width="{}" height="{CELL_HEIGHT}" fill="{}"/>"#,
                    run.len() * CELL_WIDTH,
                    hex(background)
                )
                .unwrap();
            }
            let (mut path, mut text) = (String::new(), String::new());
            for (x, cell) in places.filter(|(_, cell)| cell.symbol() != " ") {
                match stroke_of(cell.symbol()) {
                    Some(stroke) => write!(path, "M{x} {y}{stroke}"),
                    None => write!(
                        text,
                        r#"<tspan x="{x}">{}</tspan>"#,
                        cell.symbol().replace('&', "&amp;").replace('<', "&lt;")
                    ),
                }
                .unwrap();
            }
            if !path.is_empty() {
                writeln!(
                    svg,
                    r#"<path d="{path}" fill="none" stroke="{}" stroke-width="{}"/>"#,
                    hex(ink),
                    if is_heavy { 3 } else { 1 }
                )
                .unwrap();
            }
            if !text.is_empty() {
                let weight = if modifier.contains(Modifier::BOLD) { r#" font-weight="bold""# } else { "" };
                writeln!(svg, r#"<text y="{}" fill="{}"{weight}>{text}</text>"#, y + 14, hex(ink)).unwrap();
            }
            x += run.len() * CELL_WIDTH;
        }
    }
    svg + "</svg>\n"
}
