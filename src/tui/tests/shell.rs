use crate::tui::{
    Tab,
    app::Effect,
    keys::Key,
    testing::Driver,
    theme::{Theme, ThemeChoice},
};
use ratatui::style::{Color, Modifier};

#[test]
fn picks_a_tokenizer_and_keeps_the_old_one_on_failure() {
    let mut driver = Driver::new("cl100k", "hello");
    driver.press("t").shows("o200k GPT-4o and later").type_text("gpt2").press("Enter End").shows("31373");
    driver.press("t").paste("./no-such-file.json").press("Enter").shows("cannot open the tokenizer");
    assert_eq!(driver.press("Esc").app.session.tokenizer().about().name, "gpt2");
}

#[test]
fn browses_to_a_text_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("texts")).unwrap();
    std::fs::write(folder.path().join("texts/a\x1B.txt"), b"\xEF\xBB\xBFhi\r\n").unwrap();
    let mut driver = Driver::new("cl100k", "");
    driver
        .press("o")
        .paste(&format!("{}/te", folder.path().display()))
        .press("Enter")
        .shows("a‹ESC›.txt")
        .press("↓ Enter");
    assert_eq!(driver.shows("hi‹CR›↵").app.session.text(), "hi\r\n");
}

#[test]
fn opens_a_row_of_a_dataset() {
    let folder = tempfile::tempdir().unwrap();
    let mut driver = Driver::new("cl100k", "");
    let path = folder.path().join("a.csv");
    std::fs::write(&path, "id,text\n1,straw\n2,berry\n").unwrap();
    driver.resize(200, 24).press("o").paste(&path.display().to_string()).press("Enter").shows("`text` of row 1");
    assert_eq!(driver.app.session.text(), "straw");
    driver.press("o").paste(&format!("{}:2", path.display())).press("Enter");
    assert_eq!(driver.app.session.text(), "berry");
}

#[test]
fn the_picker_knows_the_names_of_openais_models() {
    Driver::new("tiny", "hello").press("t").type_text("gpt-4o").press("Enter End").shows("24912");
}

#[test]
fn opens_files_in_the_encoding_that_was_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut driver = Driver::new("cl100k", "");
    std::fs::write(&file, b"caf\xE9").unwrap();
    driver.app.session.read_options.charset = "latin1".parse().ok();
    driver.press("o").paste(&file.path().display().to_string()).press("Enter").shows("café");
}

#[test]
fn copies_the_final_ids_and_quits() {
    let mut driver = Driver::new("cl100k", "strawberry jam");
    assert_eq!(driver.press("y q").app.effects, [Effect::Copy("[496, 675, 15717, 20673]".into()), Effect::Quit]);
}

#[test]
fn the_header_and_the_footer_can_be_clicked() {
    let mut driver = Driver::new("cl100k", "strawberry jam");
    driver.point_at("→ step", None).shows("step 1/10").point_at("3 Vocab", None).shows("Builds");
    driver
        .point_at("? help", None)
        .shows("sort by the next")
        .point_at("Help", Some(100))
        .shows("to the end of the text");
}

#[test]
fn a_quick_escape_and_key_are_two_keys() {
    Driver::new("cl100k", "a").press("e Alt-3").shows("Builds");
}

#[test]
fn every_key_in_the_tables_is_a_key_and_has_one_meaning_in_its_table() {
    let driver = Driver::new("cl100k", "");
    for section in Tab::ALL.iter().flat_map(|&tab| driver.app.all_keys(tab)) {
        let keys: Vec<_> = section
            .hints
            .iter()
            .flat_map(|hint| hint.keys.split_whitespace())
            .map(|name| Key::parse(name).expect(name))
            .collect();
        assert!(keys.iter().enumerate().all(|(index, key)| !keys[..index].contains(key)), "{}", section.title);
    }
}

#[test]
fn colours_come_in_pairs_and_monochrome_has_none() {
    for &tab in Tab::ALL {
        let mut driver = Driver::new("cl100k", "strawberry jam");
        driver.app.screens.tab = tab;
        let mut cells_in = |choice| {
            driver.app.theme = Theme::new(choice);
            driver.press("→").buffer.content.clone()
        };
        for choice in [ThemeChoice::Dark, ThemeChoice::Light] {
            assert!(cells_in(choice).iter().all(|cell| cell.fg != Color::Reset && cell.bg != Color::Reset), "{tab:?}");
        }
        assert!(
            cells_in(ThemeChoice::Mono).iter().all(|cell| cell.fg == Color::Reset && cell.bg == Color::Reset),
            "{tab:?}"
        );
    }
}

#[test]
fn token_boundaries_show_without_colour() {
    let mut driver = Driver::new("cl100k", "strawberry");
    driver.press("T T");
    let reversed: Vec<_> = (2..12).map(|x| driver.buffer[(x, 2)].modifier.contains(Modifier::REVERSED)).collect();
    assert_eq!(reversed, [true, true, true, false, false, true, true, true, true, true]);
}

#[test]
fn the_footer_keeps_its_margins_and_the_ways_out_at_any_width() {
    let states = [
        ("", "? help"),
        ("w", "Esc close"),
        ("2 v", "Esc back"),
        ("t", "Esc cancel"),
        ("/", "Esc clear"),
        ("L Enter", "X leave"),
    ];
    for (keys, kept) in states {
        let mut driver = Driver::new("gpt2", "strawberry");
        driver.press(keys);
        for width in 30..=160 {
            let screen = driver.resize(width, 24).screen();
            let footer = screen.lines().last().unwrap();
            assert!(footer.starts_with(' ') && footer.ends_with(' ') && footer.contains(kept), "`{footer}`");
        }
    }
}

#[test]
fn the_first_screen_has_the_whole_sample_and_the_main_keys() {
    let mut driver = Driver::new("cl100k", crate::tui::SAMPLE_TEXT);
    driver.hides("more").shows("next").shows("→ step Space play e edit w why F tree view t tokenizer ? help q quit");
    driver.press("2").shows("Difference ─ 1 of");
}

#[test]
fn the_help_of_every_screen_shows_every_key_in_full() {
    for (tab, (width, height)) in Tab::ALL.iter().flat_map(|&tab| [(tab, (80, 24)), (tab, (160, 48))]) {
        let mut driver = Driver::new("gpt2", "");
        driver.app.screens.tab = tab;
        driver.resize(width, height).press("?");
        let pages: String = (0..12).map(|_| driver.screen() + &driver.press("PgDn").screen()).collect();
        let words = pages.split_whitespace().collect::<Vec<_>>().join(" ");
        let hints = driver.app.all_keys(tab).into_iter().flat_map(|section| section.hints);
        for row in hints.map(|hint| format!(" {} {} ", hint.keys_label(), hint.help)).chain(["Ctrl-y redo".to_owned()])
        {
            assert!(words.contains(&row), "`{row}` is not in the help of {tab:?} at {width} columns");
        }
    }
}

#[test]
fn a_popup_fades_the_screen_and_leaves_no_slivers_of_it() {
    let mut driver = Driver::new("cl100k", "strawberry");
    assert!(driver.press("t").screen().lines().nth(1).unwrap().starts_with("╭ Tokenizer"));
    driver.press("Esc L").shows("strawberry");
    assert_eq!(Some(driver.buffer[(2, 2)].bg), driver.app.theme.text.bg);
}

#[test]
fn the_help_opens_on_a_legend_that_fits_a_small_terminal() {
    for &tab in Tab::ALL {
        let mut driver = Driver::new("gpt2", "");
        driver.press(tab.key()).press("?");
        for (term, meaning) in driver.app.screens.get(tab).legend() {
            driver.shows(&format!("{term} {meaning}"));
        }
    }
}
