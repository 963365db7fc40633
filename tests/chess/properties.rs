use crate::{convert, game};
use cozy_chess::{
    Board,
    util::{display_uci_move, parse_uci_move},
};
use mergewalk::{
    Options,
    chess::{Continuations, Game, Games, IdReading, Notation, ReadError, Scheme, Writing},
    load::{Loader, open},
};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};
use serde_json::json;
use std::{
    collections::BTreeSet,
    sync::{Arc, LazyLock},
};

/// The same cases every time. `PROPTEST_CASES` asks for more.
fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(0x6368_6573), failure_persistence: None, ..Config::default() }
}

static SCHEMES: LazyLock<Vec<Scheme>> = LazyLock::new(|| {
    Scheme::built_in_names().chain(["gpt2"]).map(|name| Scheme::new(open(name).unwrap(), None).unwrap()).collect()
});

/// A standard or Chess960 game of random legal moves, which castles when it can.
fn legal_game() -> impl Strategy<Value = Game> {
    (proptest::option::of(0..960_u32), vec(any::<Index>(), 0..240)).prop_map(|(start, choices)| {
        let mut board = start.map_or_else(Board::default, Board::chess960_startpos);
        let mut pgn = start.map_or_else(String::new, |_| format!("[Variant \"Chess960\"]\n[FEN \"{board}\"]\n"));
        for choice in choices {
            let mut moves = Vec::new();
            board.generate_moves(|more| {
                moves.extend(more);
                false
            });
            let castling = moves.iter().find(|legal| board.colors(board.side_to_move()).has(legal.to));
            let Some(&chosen) = castling.or_else(|| moves.get(choice.index(moves.len().max(1)))) else { break };
            pgn += &format!("{chosen} ");
            board.play(chosen);
        }
        Games::new((pgn + "*").as_bytes()).next().unwrap().unwrap()
    })
}

/// A scheme that tells moves apart: it has the squares and the promotion, in any order and grouping.
fn distinct_scheme() -> impl Strategy<Value = serde_json::Value> {
    let optional = proptest::sample::subsequence(vec!["{side}", "{piece}", "{flags}", "_"], 0..=4);
    let parts = optional.prop_map(|parts| [parts, vec!["{from}", "{to}", "{promotion}"]].concat()).prop_shuffle();
    let spells = vec![
        json!({}),
        json!({ "promotion": { "q": "Q", "r": "R", "b": "B", "n": "" }, "piece": { "P": "" } }),
        json!({ "promotion": { "": "none" }, "flags": { "": "none", "+*": "#", "x+*": "#" } }),
    ];
    (parts, any::<[bool; 7]>(), select(spells), any::<[bool; 2]>()).prop_map(|(parts, cuts, spell, [mirror_black, has_frame])| {
        let mut entries = vec![String::new()];
        for (part, starts_entry) in parts.into_iter().zip(cuts) {
            entries.extend(starts_entry.then(String::new));
            entries.last_mut().unwrap().push_str(part);
        }
        let [start, end] = if has_frame { [json!(["[BOS]"]), json!(["<{result}>", "[EOS]"])] } else { [json!([]), json!([])] };
        json!({ "version": 1, "start": start, "move": entries, "end": end, "spell": spell, "mirror_black": mirror_black })
    })
}

/// The tokens of a game, worked out from its extended notation by replacing text.
fn spelled_naively(scheme: &serde_json::Value, game: &Game) -> Vec<String> {
    let entries =
        |key: &str| Vec::from_iter(scheme[key].as_array().unwrap().iter().map(|entry| entry.as_str().unwrap()));
    let mut tokens = Vec::from_iter(entries("start").into_iter().map(str::to_owned));
    for word in game.transcript(Notation::Extended).text().split_whitespace() {
        let is_mirrored = scheme["mirror_black"] == true && word.starts_with('B');
        let square = |at: usize| {
            let rank = word.as_bytes()[at + 1] - b'0';
            format!("{}{}", &word[at..=at], if is_mirrored { 9 - rank } else { rank })
        };
        let marks = |among: &str| String::from_iter(word[6..].chars().filter(|&mark| among.contains(mark)));
        let values = [
            ("side", word[..1].to_owned()),
            ("piece", word[1..2].to_owned()),
            ("from", square(2)),
            ("to", square(4)),
            ("promotion", marks("QRBN").to_lowercase()),
            ("flags", marks("xEoO+*")),
        ];
        tokens.extend(entries("move").into_iter().map(|entry| {
            values.iter().fold(entry.to_owned(), |token, (field, value)| {
                token.replace(&format!("{{{field}}}"), scheme["spell"][field][value].as_str().unwrap_or(value))
            })
        }));
    }
    tokens.extend(entries("end").into_iter().map(|entry| entry.replace("{result}", game.result())));
    tokens.retain(|token| !token.is_empty());
    tokens
}

const SAMPLES: [&str; 4] = [
    "[Event \"a\\\"]\n[FEN \"r3k2r/1P6/8/5pP1/8/8/8/R3K2R w KQkq f6 0 9\"]\n\n9. gxf6ep {c} 0-0 (9... Kd7 $2) 10. bxa8Q -- 1-0\n\n[Event \"b\"]\n1. d4 *",
    "[Variant \"Chess960\"]\n[FEN \"1r1k2r1/8/8/8/8/8/8/1R1K2R1 w GBgb - 0 1\"]\nWKd1g1(o) d8b8 Rb1b8+",
    "WPe2e4 BPd7d5 WPe4d5(x)\n;1.e4 e5 2.Nf3\n1. c4\nc5 2. g3\ne2e4 0000",
    "{\"text\": \"1. e4 e5\"}\n{\"moves\": [\"e2e4\"]}",
];

/// A sample with parts cut out, and with bytes or pieces of syntax put in.
fn mutated_file() -> impl Strategy<Value = Vec<u8>> {
    let syntax = select(
        &["{", "}", "(", ")", "[", "\"]", "\\", "\n", "\r", ";1.", "…", "K", "k", "8", "/", "--", "*", "\x1B", "é"][..],
    );
    let insertion = prop_oneof![vec(any::<u8>(), 0..2), syntax.prop_map(Vec::from), "[a-h][1-8]".prop_map(Vec::from)];
    (select(&SAMPLES[..]), vec((any::<Index>(), 0..3_usize, insertion), 1..6)).prop_map(|(sample, edits)| {
        let mut bytes = Vec::from(sample);
        for (at, len, insertion) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + len), insertion);
        }
        bytes
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_game_reads_back_from_every_notation(original in legal_game()) {
        let pgn = original.to_pgn();
        prop_assert_eq!(&game(&pgn).plies().to_vec(), original.plies());
        let tags = if original.tag("FEN").is_some() { pgn.split("\n\n").next().unwrap() } else { "" };
        for &notation in Notation::ALL.iter().filter(|&&notation| tags.is_empty() || notation != Notation::Movetext) {
            let reread = game(&format!("{tags}\n{} *", original.transcript(notation).text()));
            prop_assert_eq!(reread.plies(), original.plies());
        }
    }

    #[test]
    fn every_chess_tokenizer_but_atomic_gives_a_game_back(game in legal_game()) {
        for scheme in SCHEMES.iter().filter(|scheme| scheme.tokenizer.about().name != "chess-atomic") {
            let transcript = game.transcript(scheme.writing().notation().unwrap());
            let ids = scheme.tokenizer.encode(transcript.text()).unwrap();
            prop_assert_eq!(scheme.tokenizer.decode(&ids).unwrap(), transcript.text());
        }
    }

    #[test]
    fn ids_come_back_as_their_game_and_a_planted_move_is_found_at_its_ply(game in legal_game(), at in any::<Index>()) {
        prop_assume!(game.tag("FEN").is_none() && !game.plies().is_empty());
        for scheme in SCHEMES.iter() {
            let judge = |text: &str| {
                let ids = format!("{:?}", scheme.tokenizer.encode(text).unwrap());
                let mut games = Games::new(ids.as_bytes()).decoded_by(scheme.tokenizer.clone());
                games.next_text().unwrap().unwrap().judge()
            };
            let transcript = game.transcript(scheme.writing().notation().unwrap());
            let ply = at.index(game.plies().len());
            let judged = judge(transcript.text());
            prop_assert_eq!((judged.fault(), judged.game.plies()), (None, game.plies()), "{}", transcript.text());
            // The same move again starts from a square that is now empty.
            if matches!(scheme.writing().notation().unwrap(), Notation::Uci | Notation::Extended) && game.plies()[ply].squares().is_some() {
                let planted = format!("{} {}", &transcript.text()[..transcript.moves()[ply].end], transcript.move_text(ply).unwrap());
                prop_assert_eq!(judge(&planted).fault().map(|fault| fault.ply), Some(ply + 1), "{}", planted);
            }
        }
    }

    #[test]
    fn the_next_tokens_are_those_of_the_legal_moves(game in legal_game(), at in any::<Index>()) {
        static MASKS: LazyLock<Vec<Continuations>> = LazyLock::new(|| SCHEMES.iter().cloned().map(Continuations::new).collect());
        prop_assume!(game.tag("FEN").is_none());
        let mut board = Board::default();
        let uci = game.transcript(Notation::Uci);
        uci.text().split_whitespace().for_each(|word| board.play(parse_uci_move(&board, word).unwrap()));
        let mut legal = Vec::new();
        board.generate_moves(|moves| {
            legal.extend(moves.into_iter().map(|legal| display_uci_move(&board, legal).to_string()));
            false
        });
        for (scheme, masks) in SCHEMES.iter().zip(MASKS.iter()) {
            let tokenizer = &scheme.tokenizer;
            let transcript = game.transcript(scheme.writing().notation().unwrap());
            let ids = tokenizer.encode(transcript.text()).unwrap();
            if !ids.is_empty() {
                let cut = at.index(ids.len());
                let next = masks.after_ids(&ids[..cut]).map_err(|error| error.to_string());
                prop_assert!(next.as_ref().is_ok_and(|next| next.ids.contains(&ids[cut])), "{next:?} after {:?}", tokenizer.decode(&ids[..cut]));
            }
            if ["chess-uci", "chess-squares"].contains(&&*tokenizer.about().name) {
                let firsts = BTreeSet::from_iter(legal.iter().map(|word| tokenizer.encode(word).unwrap()[0]));
                prop_assert_eq!(masks.after(uci.text()).unwrap().ids, Vec::from_iter(firsts));
            }
        }
    }

    #[test]
    fn a_scheme_that_tells_moves_apart_decodes_what_it_encodes(source in distinct_scheme(), game in legal_game(), at in any::<Index>()) {
        prop_assume!(!game.plies().is_empty());
        let tokens = spelled_naively(&source, &game);
        let vocabulary = Vec::from_iter(BTreeSet::from_iter(tokens.iter().map(String::as_str).chain(["[UNK]"])));
        let tokenizer = Loader::new().open_bytes("vocab.json", json!(vocabulary).to_string().as_bytes()).unwrap();
        let writing = Some(Writing::Spelled(Arc::new(source.to_string().parse().unwrap())));
        let scheme = Scheme::new(tokenizer.clone(), writing.clone()).unwrap();
        let ids = scheme.encoder().encode_known(&game, Options::default()).unwrap();
        prop_assert_eq!(Vec::from_iter(ids.iter().map(|&id| vocabulary[id as usize])), tokens.clone());

        let record = json!({ "ids": ids, "FEN": game.tag("FEN"), "variant": game.tag("Variant") }).to_string();
        let mut games = Games::new(record.as_bytes()).decoded_by(IdReading { tokenizer, writing, id_type: None });
        let judged = games.next_text().unwrap().unwrap().judge();
        prop_assert_eq!((judged.fault(), judged.game.plies()), (None, game.plies()));
        prop_assert!(scheme.inspect(&game, Options::default()).unwrap().round_trips());

        let cut = at.index(ids.len());
        if game.tag("FEN").is_none() && !vocabulary[ids[cut] as usize].starts_with(['[', '<']) {
            let next = Continuations::new(scheme).after_ids(&ids[..cut]).map_err(|error| error.to_string());
            prop_assert!(next.as_ref().is_ok_and(|next| next.ids.contains(&ids[cut])), "{:?} at {}", next, cut);
        }
    }

    #[test]
    fn any_ids_are_judged_and_lined_up(ids in vec(0..74_u32, 0..40)) {
        let scheme = &SCHEMES[3];
        let judged = Games::first_in_ids(scheme, &ids, 1).judge();
        let own = judged.ids.unwrap_or_default();
        let seen = scheme.inspect_ids(&judged.game, judged.written, &own).unwrap();
        prop_assert_eq!(Vec::from_iter(seen.tokens().iter().map(|token| token.id)), own);
        prop_assert_eq!(seen.transcript().moves().len(), judged.game.plies().len() + judged.game.unplayed().len());
    }

    #[test]
    fn every_position_decodes_to_its_fen(game in legal_game()) {
        let tokenizer = open("chess-fen").unwrap();
        for fen in game.fens() {
            let ids = tokenizer.encode(&fen).unwrap();
            prop_assert_eq!((ids.len(), tokenizer.decode(&ids).unwrap()), (77, fen));
        }
    }

    #[test]
    fn a_damaged_file_gives_sound_games_or_printable_errors(bytes in mutated_file()) {
        for read in Games::new(&bytes[..]) {
            let game = match read {
                Ok(game) => {
                    let uci = game.transcript(Notation::Uci);
                    prop_assert_eq!(convert(game.to_pgn(), Notation::Uci), [uci.text()]);
                    game
                }
                Err(ReadError::Game(bad)) => {
                    prop_assert!(!bad.to_string().contains(char::is_control), "{:?}", bad.reason);
                    bad.game
                }
                Err(_) => continue,
            };
            for scheme in SCHEMES.iter() {
                let seen = scheme.inspect(&game, Options::default().add_special(true)).unwrap();
                for ply in 0..seen.transcript().moves().len() {
                    prop_assert!(seen.findings(ply).iter().all(|finding| !finding.problem.to_string().contains(char::is_control)));
                    prop_assert!(seen.tokens_of(ply).all(|token| seen.squares_named(token).len() <= 8 * 64));
                }
            }
        }
    }
}
