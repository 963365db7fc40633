use crate::{convert, game};
use mergewalk::chess::{Games, MAX_PLIES, Notation, famous_games};

fn san(input: impl AsRef<[u8]>) -> Vec<String> {
    convert(input, Notation::San)
}

#[test]
fn only_the_main_line_is_read() {
    for movetext in [
        "1. e4 e5 2. Nf3 1-0",
        "{before} 1.e4{glued}e5!? $14 2.Nf3$1 {after} *",
        "1. e4 { [%clk 0:03:00] } 1... e5 {two\n\n[%eval 0.2] lines; (odd} 2. Nf3",
        "1. e4 (1. d4 d5 (1... Nf6 {)} 2. c4 1-0) 2. c4)(1. c4) 1. ... e5 2. Nf3",
        "1. e4 ; to the end { of the line\n% escaped\ne5 +/- 2. Nf3 ∞ N\n\n1/2-1/2",
        "1 e2-e4 e7-e5 2 ♘g1–f3 ½-½ agreed",
        "e2e4 e7e5\ng1f3",
        "WPe2e4 BPe7e5 WNg1f3 1-0\n\n1-0",
    ] {
        assert_eq!(san(format!("[Event \"?\"]\n\n{movetext}\n")), ["e4 e5 Nf3"], "{movetext}");
    }
}

#[test]
fn a_game_ends_at_its_result_or_at_the_next_tags() {
    let pgn = "[Event \"a\"]\n1. e4 * [Event \"b\"] [Site \"c\"] 1. d4\n[White \"d\"]\n\n[Black \"e\"]\n\n[White \"f\"]\n\n0-1\n\n1. c4";
    assert_eq!(san(pgn), ["e4", "d4", "", "", "c4"]);
}

#[test]
fn lines_are_games_unless_their_numbers_run_on() {
    let lines = "e2e4 e7e5\n\nWPd2d4 BPe7e5 WPd4e5(x)\n1. c4 c5\nNf3\n;1.g3 g6;1.b3\n1. e4 e5 2.\nNf3\nNc6 3. Bb5\n{next} 1. a3";
    assert_eq!(san(lines), ["e4 e5", "d4 e5 dxe5", "c4 c5", "Nf3", "g3 g6", "b3", "e4 e5 Nf3 Nc6 Bb5", "a3"]);
}

#[test]
fn each_json_record_is_one_game() {
    let records = [
        r#"{"text": "WPe2e4 BPe7e5"}"#,
        r#"{"moves": ["d2d4", "d7d5"]}"#,
        r#"{"pgn": "[Event \"?\"]\r\n\r\n1. c4 *"}"#,
        r#"{"text": ""}"#,
        r#"{"id": 7}"#,
        r#"{"text": "e4 * 1. d4"}"#,
    ];
    let expected = [
        "e4 e5",
        "d4 d5",
        "c4",
        "",
        "game 5, line 5: there is no field `text` (it has: id)",
        "game 6, line 6: the record holds more than one game",
    ];
    assert_eq!(san(records.join("\n")), expected);

    let mut nested = Games::new(&br#"{"text": "no", "a": {"b": "e4"}}"#[..]).field(Some("a.b".into()));
    assert_eq!(nested.next().unwrap().unwrap().plies().len(), 1);
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let clean = "[White \"Réti\"]\n\n1. Nf3 {a\nb} d5 *\n\n[White \"Euwe\"]\n\n1. d4 *\n";
    let read = |bytes: &[u8]| Games::new(bytes).collect::<Result<Vec<_>, _>>().unwrap();
    let utf16 = |order: fn(u16) -> [u8; 2]| format!("\u{FEFF}{clean}").encode_utf16().flat_map(order).collect();
    let variants: [Vec<u8>; 7] = [
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace('\n', "\n\n").into(),
        clean.replace('[', "\u{FEFF}[").into(),
        clean.chars().map(|c| c as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    assert_eq!(read(clean.as_bytes()).len(), 2);
    for variant in variants {
        assert_eq!(read(&variant), read(clean.as_bytes()), "{variant:?}");
    }
}

#[test]
fn tag_values_keep_what_they_can() {
    let game = Games::new(&b"[A \"Cup \\\"]\n[B \"a \\\"b\\\" \\\\ \"c\" d]\"]\n[C \"\xE9\"]\n[D \"\xC3\xA9\"]\n*"[..])
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(game.tag("A"), Some("Cup \\"));
    assert_eq!([game.tag("C"), game.tag("D")], [Some("é"); 2]);
    assert_eq!(game.tag("B"), Some(r#"a "b" \ "c" d]"#));
    assert_eq!(crate::game(&game.to_pgn()).tag("B"), game.tag("B"));
}

#[test]
fn a_bad_game_spoils_only_itself() {
    let games = [
        "1. e4 e4",
        "1. e4 {open",
        "1. e4 (1. d4",
        "[Site \"open\n1. e4",
        "[Variant \"Crazyhouse\"]\n1. e4",
        "1. \x1B[2J",
        "1. d4",
    ];
    let expected = [
        "game 1, line 2: `1...e4` is illegal: no pawn of Black's can reach e4 that way",
        "game 2, line 5: a comment is never closed",
        "game 3, line 8: a variation is never closed",
        "game 4, line 11: `[Site·\"open` is not a tag like [Name \"value\"]",
        "game 5, line 16: the variant `Crazyhouse` is not supported; only standard chess and Chess960 are",
        "game 6, line 19: `1.‹ESC›` is not a move in SAN, UCI or extended notation",
        "d4",
    ];
    assert_eq!(san(games.map(|game| format!("[Event \"?\"]\n{game}\n\n")).concat()), expected);
}

#[test]
fn other_files_are_named() {
    assert!(san(b"\xFD7zXZ\0\0\x04")[0].contains("xz data is cut short"));
    assert!(san(b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR")[0].starts_with("it is binary"));
    assert!(san(b"e\x004\0")[0].starts_with("it holds NUL"));
    assert!(san("").is_empty());
}

#[test]
fn nesting_is_free_and_length_has_a_limit() {
    assert_eq!(san(format!("1. e4 {}{} e5", "(1. d4 ".repeat(100_000), ")".repeat(100_000))), ["e4 e5"]);
    let longest = "Nf3 Nf6 Ng1 Ng8 ".repeat(MAX_PLIES / 4);
    assert_eq!(game(&longest).plies().len(), MAX_PLIES);
    assert_eq!(san(longest + "e4\nd4"), ["game 1, line 1: it has more than the limit of 50,000 plies", "d4"]);
}

#[test]
fn pgn_is_written_in_export_format() {
    let pgn = game("[FEN \"4k3/8/8/8/8/8/8/4K3 b - - 0 9\"]\n[White \"\x1B]0;x\"]\n\nKe7 Ke2 Ke6 1/2").to_pgn();
    let expected = "[Event \"?\"]\n[Site \"?\"]\n[Date \"????.??.??\"]\n[Round \"?\"]\n[White \"‹ESC›]0;x\"]\n[Black \"?\"]\n\
        [Result \"1/2-1/2\"]\n[SetUp \"1\"]\n[FEN \"4k3/8/8/8/8/8/8/4K3 b - - 0 9\"]\n\n9... Ke7 10. Ke2 Ke6 1/2-1/2\n";
    assert_eq!(pgn, expected);
}

#[test]
fn the_famous_games_are_all_legal_and_use_every_flag() {
    let games = famous_games();
    assert_eq!(games.len(), include_str!("../../assets/games/famous.pgn").matches("[Event ").count());
    let text: String = games.iter().map(|game| game.transcript(Notation::Extended).text().to_owned()).collect();
    for flags in ["(x)", "(xE+*)", "(xN+)", "(o)", "(O)"] {
        assert!(text.contains(flags), "{flags}");
    }
}
