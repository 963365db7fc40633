use mergewalk::{
    Options, Tokenizer,
    chess::{Notation, Scheme},
    export::{ExportFormat, export},
    load::{Loader, open},
};

fn spellings(tokenizer: &Tokenizer, ids: std::ops::Range<u32>) -> String {
    ids.filter_map(|id| tokenizer.vocab().token(id)).map(|token| token.spelling()).collect::<Vec<_>>().join(" ")
}

#[test]
fn ids_keep_their_documented_order() {
    let cases = [
        ("chess-atomic", 0..14, "[PAD] [BOS] [EOS] [UNK] W P N B R Q K a1 a2"),
        ("chess-atomic", 75..99, "h8 x + # = O-O O-O-O"),
        ("chess-lossless", 0..15, "[PAD] [BOS] [EOS] [UNK] W B -- ##P ##N ##B ##R ##Q ##K ##a1 ##a2"),
        ("chess-lossless", 76..99, "##h8 ##( ##) ##x ##E ##o ##O ##+ ##* ##="),
        ("chess-uci", 3..6, "[UNK] a1a2 a1a3"),
        ("chess-uci", 1_970..2_000, "h8h6 h8h7"),
        ("chess-squares", 3..6, "[UNK] a1 a2"),
        ("chess-squares", 67..99, "h8 q r b n"),
        ("chess-chars", 0..99, "  # + - . 0 1 2 3 4 5 6 7 8 9 ; = B K N O Q R a b c d e f g h x [UNK]"),
    ];
    for (name, ids, expected) in cases {
        assert_eq!(spellings(&open(name).unwrap(), ids), expected);
    }
    let uci = open("chess-uci").unwrap();
    assert!(uci.vocab().tokens().skip(4).map(|token| token.bytes()).is_sorted());
}

#[test]
fn atomic_keeps_its_faults() {
    let atomic = open("chess-atomic").unwrap();
    assert_eq!((atomic.vocab().len(), atomic.vocab().holes().collect()), (81, vec![5]));
    let cases: [(&str, &[u32], &str); 5] = [
        ("WBf1b5 WRd1d8(+*)", &[4, 8, 52, 24, 4, 9, 36, 43, 77], "W Bf1b5 WRd1d8+"),
        ("O-O O-O-O+ é O-O-O", &[80, 3, 81], "O-O O-O-O"),
        ("[BOS]WPe2e9[EOS]O-O", &[1, 4, 6, 45, 2, 80], "WPe2 O-O"),
        ("e4\x1FO-O", &[47, 80], "e4 O-O"),
        ("[PAD] [UNK]", &[0, 3], ""),
    ];
    for (text, ids, decoded) in cases {
        assert_eq!((&atomic.encode(text).unwrap()[..], &*atomic.decode(ids).unwrap()), (ids, decoded));
        let mut walk = atomic.walk(text).unwrap();
        while walk.merge().is_some() {}
        assert_eq!(walk.ids(), ids);
    }
    assert_eq!(atomic.encode(Options::default().parse_special(false).input("[BOS]")).unwrap(), [8]);
}

#[test]
fn lossless_tells_black_from_the_bishop_and_keeps_the_dialect() {
    let lossless = open("chess-lossless").unwrap();
    assert_eq!(lossless.encode("BBf8b4").unwrap()[..2], [5, 9]);
    let text = "[BOS] WPe7f8=Q(x+) -- [EOS]";
    assert_eq!(lossless.decode(&lossless.encode(text).unwrap()).unwrap(), text);
}

#[test]
fn squares_finds_the_moves_again_around_other_tokens() {
    let squares = open("chess-squares").unwrap();
    let ids = squares.encode(Options::default().add_special(true).input("a7a8b b2b1q 0000 e2e4")).unwrap();
    assert_eq!(squares.decode(&ids).unwrap(), "[BOS] a7a8b b2b1q [UNK] e2e4 [EOS]");
}

#[test]
fn an_export_reopens_alike_or_is_refused() {
    let text = "[BOS] WBf1b5 BKe8g8(o) O-O+ e7e8q ;1.Nf3 é";
    for name in Scheme::built_in_names() {
        let original = open(name).unwrap();
        let has_tokenizer_json = !matches!(name, "chess-atomic" | "chess-squares");
        for (format, is_possible) in [
            (ExportFormat::VocabJson, true),
            (ExportFormat::TokenizerJson, has_tokenizer_json),
            (ExportFormat::Ranks, false),
        ] {
            let exported = export(&original, format);
            assert_eq!(exported.is_ok(), is_possible, "{name} {format:?}");
            let Ok(exported) = exported else { continue };
            let reopened = Loader::new().open_bytes("file", exported.contents.as_bytes()).unwrap();
            let ids = original.encode(text).unwrap();
            assert_eq!(
                (reopened.encode(text), reopened.decode(&ids)),
                (Ok(ids.clone()), original.decode(&ids)),
                "{name}"
            );
            assert_eq!(
                Scheme::new(reopened, None).unwrap().writing().notation().unwrap(),
                Scheme::new(original.clone(), None).unwrap().writing().notation().unwrap()
            );
        }
    }
    for changed in
        [open("chess-atomic").unwrap().with_added_token("(o)"), open("chess-lossless").unwrap().with_pattern("none")]
    {
        assert!(export(&changed.unwrap(), ExportFormat::VocabJson).is_err());
    }
}

#[test]
fn a_tokenizer_gets_the_notation_that_it_was_made_for() {
    let flat = |json: &str| Loader::new().open_bytes("vocab.json", json.as_bytes()).unwrap();
    let cases = [
        (open("chess-atomic").unwrap(), Notation::Extended),
        (open("chess-squares").unwrap(), Notation::Uci),
        (open("chess-chars").unwrap(), Notation::Movetext),
        (open("gpt2").unwrap(), Notation::Numbered),
        (flat(r#"{"[UNK]": 0, "WPe2e4": 1, "BPe7e5": 2}"#), Notation::Extended),
        (flat(r#"{"e2e4": 0, "e7e5": 1}"#), Notation::Uci),
        (flat(r#"{"<unk>": 0, "e4": 1, "e5": 2, "Nf3": 3}"#), Notation::San),
    ];
    for (tokenizer, notation) in cases {
        assert_eq!(Scheme::new(tokenizer, None).unwrap().writing().notation().unwrap(), notation);
    }
}
