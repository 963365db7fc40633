use crate::tui::testing::Driver;
use mergewalk::chess::Games;
use std::time::Duration;

fn chess(tokenizer: &str, moves: &str) -> Driver {
    let mut driver = Driver::new(tokenizer, moves);
    driver.press("5");
    driver
}

/// The piece drawn on a square of the small board, and its background.
fn square(driver: &Driver, name: &str) -> (String, ratatui::style::Color) {
    let &[file, rank] = name.as_bytes() else { panic!("`{name}` is not a square") };
    let cell = &driver.buffer[(5 + 3 * u16::from(file - b'a'), 2 + u16::from(b'8' - rank))];
    (cell.symbol().to_owned(), cell.bg)
}

#[test]
fn it_opens_on_famous_games_unless_the_text_is_moves() {
    chess("gpt2", "hello").shows("Morphy").shows("step 0/33").press("Tab ↓").shows("Games ─ famous").shows("2/6");
    chess("gpt2", "1. e4 e5").shows("step 0/2");
}

#[test]
fn both_faults_of_atomic_are_plain() {
    let mut driver = chess("chess-atomic", "WBf1b5 WRd1d8(+*)");
    driver.shows("is in the way").press("Home").shows("The bishop is read as Black").shows("The mate mark is lost");
    driver.shows("WBf1b5 ≠ W Bf1b5").shows("WRd1d8(+*) ≠ WRd1d8+");
    driver.run("next chess tokenizer").shows("chess-lossless · extended").shows("decodes exactly").hides("≠");
}

#[test]
fn the_board_follows_moves_and_tokens() {
    let mut driver = chess("chess-squares", "e4 e5");
    let unlit = square(&driver, "e4").1;
    let (piece, moved) = square(driver.press("→"), "e4");
    assert_eq!((piece.as_str(), square(&driver, "e2").0.as_str()), ("♟", " "));
    assert_ne!(moved, unlit);

    let named = square(driver.press("]").shows("Token 1 of 4, id 37, names e2"), "e2").1;
    assert_ne!(named, moved);
    assert_eq!(square(driver.press("]"), "e4").1, named);
    driver.press("]").shows("step 2/2").press("[ [ [").shows("step 0/2");
    assert_eq!(square(driver.run("turn the board"), "e1").0, "♛");
}

#[test]
fn the_whole_of_the_current_move_stays_in_view() {
    let mut driver = chess("chess-atomic", "");
    let game = mergewalk::chess::famous_games().remove(0).transcript(mergewalk::chess::Notation::Extended);
    driver.resize(60, 16);
    let forth_and_back = (0..33).map(|ply| ("→", ply)).chain((0..32).rev().map(|ply| ("←", ply)));
    for (key, ply) in forth_and_back {
        let text = game.move_text(ply).unwrap();
        driver.press(key).shows(&[&text[..1], &text[1..2], &text[2..4], &text[4..6]].join(" "));
    }
}

#[test]
fn straddles_unknowns_and_the_end_of_the_context_are_marked() {
    chess("cl100k", "e4 e5").press("→").shows("The token .e straddles a number and a move").shows("╰&─╯");
    let mut driver = chess("chess-uci", "e4 -- d4 d5");
    driver.press("n").shows("step 2/4").shows("0000 is unknown");
    driver.run("length of the context").press("0 Enter").shows("That is not a number").press("Backspace 3 Enter n");
    driver.shows("step 4/4").shows("the context of 3 runs out").shows("sees none of this move");
}

#[test]
fn notations_and_tokenizers_switch_and_stack() {
    let mut driver = chess("chess-atomic", "e4 e5");
    driver.press("W").shows("chess-atomic · uci").press("*").shows("chess-squares").shows("chess-chars");
    driver.press("z x").hides("chess-lossless").shows("chess-uci · uci");
    driver.press("a").type_text("gpt2").press("Enter").shows("gpt2 · numbered");
    driver.point_at("chess-atomic", None).shows("chess-atomic · uci").press("*").hides("gpt2");
}

#[test]
fn the_current_move_opens_in_walk() {
    let mut driver = chess("cl100k", "e4 e5 Nf3");
    driver
        .press("Space")
        .wait(Duration::from_secs(1))
        .point_at("2. Nf3", None)
        .shows("step 3/3")
        .press("Enter")
        .shows("Input");
    assert_eq!(driver.app.session.text(), " 2.Nf3");
    driver.press("5").shows("step 3/3");
}

#[test]
fn a_file_lists_its_games_and_hides_no_escape() {
    let mut driver = chess("chess-uci", "");
    let pgn = "[White \"\x1B[2J\"]\n1. e4 *\n[White \"Bad\"]\n1. e5 *";
    driver
        .app
        .screens
        .chess
        .open_games("two.pgn", move || Games::new(pgn.as_bytes()), None, false, &mut driver.app.session)
        .unwrap();
    driver.settle().shows("Faults in 1 game").press("↓").shows("‹ESC›[2J – ?").shows("✗ Bad").shows("is illegal");
    driver.paste("hello").shows("cannot read the pasted text").paste("d2d4 d7d5 c2c4").shows("step 0/3");
    driver.press("e").type_text("Nf3").press("Enter").shows("step 0/1");
}

#[test]
fn of_a_file_only_the_game_with_a_false_flag_is_shown_as_written() {
    let mut driver = chess("chess-uci", "");
    driver
        .app
        .screens
        .chess
        .open_games("two.txt", || Games::new(&b"1. e4 e5\n1. d4+ d5"[..]), None, false, &mut driver.app.session)
        .unwrap();
    driver.settle().shows("e2e4").hides("as written").press("↓").shows("as written");
}

#[test]
fn no_size_panics() {
    for (moves, keys) in
        [("", "G ]"), ("", "* z Tab T T"), ("WBf1b5 中文\u{301}é ((", "* B → ]"), ("e4", "e * Enter B ] n Enter 5 o")]
    {
        let mut driver = chess("chess-atomic", moves);
        driver.press(keys);
        for (width, height) in [0, 30, 31, 49, 60, 79, 104, 120, 250]
            .into_iter()
            .flat_map(|width| [0, 9, 10, 12, 13, 19, 24, 35, 70].map(|height| (width, height)))
        {
            driver.resize(width, height);
        }
        driver.shows("Tokens");
    }
}

#[test]
fn the_footer_follows_the_focus_to_the_games() {
    let mut driver = chess("chess-uci", "");
    driver.shows("Tab games").press("Tab").shows("↓ next game").hides("Tab games");
    driver.press("↓ Enter").shows("Moves ─ step 0/").hides("Morphy");
}

#[test]
fn the_fault_of_a_game_is_whole_however_much_else_there_is_to_say() {
    let mut driver = chess("chess-atomic", "");
    let pgn = "[Variant \"Crazyhouse\"]\n1. e4 d5 2. exd5 Qxd5 3. P@e4 f5 4. Bc4 *";
    driver
        .app
        .screens
        .chess
        .open_games("one.pgn", move || Games::new(pgn.as_bytes()), None, false, &mut driver.app.session)
        .unwrap();
    driver.settle().shows("The variant `Crazyhouse` is not supported").shows("Chess960");
}

#[test]
fn pasted_text_keeps_its_spelling_and_opens_at_its_fault() {
    let mut driver = chess("chess-lossless", "");
    driver.paste("WPe2e4(x) BPe7e5(+*)").shows("as written").shows("step 1/2").shows("is marked as a capture");
    driver.shows("Token 5 of").shows("dead end").hides("✓").press("Home").hides("✓");
    driver.press("W").shows("chess-lossless · extended").hides("dead end");
    chess("gpt2", "").paste("1. e4").shows("gpt2 · as written · 4 tokens");
}

#[test]
fn a_models_own_ids_are_shown_and_what_may_follow_them() {
    let mut driver = chess("chess-squares", "");
    // [BOS] e2 e4 e7 e3
    driver.paste("[1, 37, 39, 42, 38]").shows("5 tokens").shows("Token 5 of 5").shows("no legal move is left");
    driver.press("[ $").shows("2 tokens may come next: e5 e6");
    assert_eq!(square(&driver, "e5").1, square(&driver, "e6").1);
    assert_ne!(square(&driver, "e5").1, square(&driver, "c5").1);
    driver.press("←").shows("10 tokens may come next");
}

#[test]
fn games_past_the_first_page_are_reached_by_number_text_and_fault() {
    let game = |number| format!("[White \"Player {number}\"]\n1. {} *\n", if number == 140 { "e5" } else { "e4" });
    let pgn = String::from_iter((1..=200).map(game));
    let mut driver = chess("chess-uci", "");
    driver
        .app
        .screens
        .chess
        .open_games(
            "many.pgn",
            move || Games::new(std::io::Cursor::new(pgn.clone())),
            None,
            true,
            &mut driver.app.session,
        )
        .unwrap();
    driver.settle().shows("1/50+").press(":").type_text("50").press("Enter ↓").shows("51/75+").shows("Player 51 – ?");
    driver.press("n").shows("140/").shows("is illegal").press("/").type_text("player 7").press("Enter").shows(" 7/50+");
    driver.press("/ Enter").shows("70/").press(":").type_text("201").press("Enter").shows("there is no game 201");
}

#[test]
fn a_game_that_does_not_decode_to_itself_has_a_fault_to_go_to() {
    let mut driver = chess("chess-atomic", "e4 e5");
    driver.press("W").shows("decodes differently").shows("it gives e2e4e7e5").press("n").shows("step 2/2");
}

/// A folder with a table of squares that no known scheme fits.
fn unknown_vocabulary() -> tempfile::TempDir {
    let squares = ('a'..='h').flat_map(|file| (1..=8).map(move |rank| format!("SQ_{file}{rank}")));
    let table = serde_json::Map::from_iter(["[UNK]".to_owned()].into_iter().chain(squares).zip((0..).map(Into::into)));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("vocab.json"), serde_json::Value::Object(table).to_string()).unwrap();
    folder
}

#[test]
fn a_scheme_is_drafted_edited_and_saved_on_the_screen() {
    let folder = unknown_vocabulary();
    let mut driver = chess(folder.path().to_str().unwrap(), "1. e4 e5");
    driver.shows("No known scheme spells moves").press("E").shows("SQ_e2 SQ_e4").shows("from to");
    driver.press("Ctrl-l").paste(r#"{"version": 1, "move": ["{too}"]}"#).shows("entry 1 of `move`").shows("SQ_e2");
    driver.press("Ctrl-s").shows("is not saved").press("← ← ← ← Backspace").shows("e4 is unknown");
    driver.press("← ← ←").type_text("SQ_").shows("SQ_e4 │ SQ_e5").hides("unknown");
    driver.press("Ctrl-s Enter").shows("Saved").press("Esc");
    let saved = || std::fs::read_to_string(folder.path().join("chess.json")).unwrap();
    assert_eq!(saved(), r#"{"version": 1, "move": ["SQ_{to}"]}"#);

    driver.press("E Ctrl-End").type_text(" ").press("Ctrl-s Enter").shows("That file exists").press("Enter Esc");
    assert!(saved().ends_with('}'));
    driver.resumed().shows("SQ_e4 │ SQ_e5");
}

#[test]
fn ids_are_read_again_as_the_scheme_changes() {
    let mut driver = chess("chess-squares", "");
    driver.paste("37 39 37 39").shows("Black has no piece on e2");
    let mirrored = r#"{"version": 1, "move": ["{from}", "{to}"], "mirror_black": true}"#;
    driver.press("E Ctrl-l").paste(mirrored).hides("is illegal").press("Esc End");
    assert_eq!(square(&driver, "e5").0, "♟");
}

#[test]
fn a_respelled_move_shows_what_was_written() {
    let mut driver = chess("chess-uci", "");
    driver.paste("a2a4 b7b5 a4b5 h7h6 b5b6 h6h5 b6a7 h5h4 a7b8Q").press("End");
    driver.shows("a7b8Q is unknown").hides("decodes to itself").resize(120, 36).shows("its notation spells it a7b8q");
}

#[test]
fn a_token_of_a_position_lights_its_square() {
    let mut driver = chess("chess-fen", "1. e4");
    let unlit = square(&driver, "a8").1;
    driver.shows("77 tokens for each position").press("] ]").shows("step 0/1").shows("is what stands on a8");
    assert_ne!(square(&driver, "a8").1, unlit);
    driver.press("→").shows("e4 e2").shows("4P3").press("Enter");
    assert!(driver.app.session.text().ends_with("b KQkq - 0 1"));
}
