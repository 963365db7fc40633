use super::{TokenKind::*, *};

fn bytes_except(missing: Option<u8>) -> VocabBuilder {
    let mut builder = Vocab::byte_level_builder();
    for byte in (0..=255).filter(|&byte| Some(byte) != missing) {
        builder.token(byte.into(), &[byte], Ordinary);
    }
    builder
}

#[test]
fn a_byte_level_vocabulary_needs_every_byte() {
    assert_eq!(bytes_except(Some(0xC0)).build().unwrap_err(), VocabError::MissingByte(0xC0));
    assert_eq!(bytes_except(None).build().unwrap().len(), 256);
}

#[test]
fn no_token_is_empty() {
    for kind in [Ordinary, Continuation, Special] {
        assert_eq!(Vocab::builder().token(3, b"", kind).build().unwrap_err(), VocabError::EmptyToken(3));
    }
}

#[test]
fn bytes_appear_once_within_a_kind() {
    for kind in [Ordinary, Continuation, ByteFallback, Special] {
        let error = Vocab::builder().token(0, b"A", kind).token(1, b"A", kind).build().unwrap_err();
        assert!(matches!(error, VocabError::DuplicateToken { first: 0, second: 1, .. }), "{kind:?}");
    }
}

#[test]
fn equal_bytes_coexist_across_kinds() {
    let kinds = [Ordinary, ByteFallback, Continuation, Special];
    let mut builder = Vocab::builder();
    for (id, kind) in (0..).zip(kinds) {
        builder.token(id, b"A", kind);
    }
    let vocab = builder.build().unwrap();
    assert_eq!(kinds.map(|kind| vocab.find(b"A", kind).unwrap().id()), [0, 1, 2, 3]);
    assert!(vocab.tokens().all(|token| token.bytes() == b"A"));
    assert_eq!(vocab.tokens().map(Token::spelling).collect::<Vec<_>>(), ["A", "<0x41>", "##A", "A"]);
}

#[test]
fn a_built_vocabulary_does_not_follow_its_builder() {
    let mut builder = Vocab::builder();
    let vocab = builder.token(0, b"a", Ordinary).build().unwrap();
    builder.token(1, b"b", Ordinary).special(0);
    assert_eq!((vocab.len(), vocab.kind(0)), (1, Some(Ordinary)));
}

#[test]
fn a_special_id_must_name_a_token() {
    let error = Vocab::builder().token(0, b"a", Ordinary).token(2, b"b", Ordinary).special(1).build();
    assert_eq!(error.unwrap_err(), VocabError::SpecialOutOfRange(1));
}

#[test]
fn ids_are_unique_and_bounded() {
    let twice = Vocab::builder().token(0, b"a", Ordinary).token(0, b"b", Special).build();
    assert_eq!(twice.unwrap_err(), VocabError::DuplicateId(0));
    assert_eq!(Vocab::builder().token(u32::MAX, b"a", Ordinary).build().unwrap_err(), VocabError::IdTooLarge(u32::MAX));
}

#[test]
fn special_tokens_go_longest_first_then_by_id() {
    let mut builder = Vocab::builder();
    builder.token(9, b"<a>", Special).token(4, b"<b>", Special).token(7, b"<long>", Ordinary).special(7);
    let vocab = builder.build().unwrap();
    assert_eq!(vocab.special_tokens().into_iter().map(Token::id).collect::<Vec<_>>(), [7, 4, 9]);
    assert_eq!(vocab.holes().collect::<Vec<_>>(), [0, 1, 2, 3, 5, 6, 8]);
}

#[test]
fn rank_is_not_id() {
    let mut builder = Vocab::builder();
    for (id, text) in (0..).zip(["a", "b", "ab", "ba", "aa"]) {
        builder.token(id, text.as_bytes(), Ordinary);
    }
    let ranks = |vocab: &Vocab| vocab.tokens().map(Token::rank).collect::<Vec<_>>();

    let listed = builder.build().unwrap().ranked_by_list([("b", "a"), ("a", "b")]).unwrap();
    assert_eq!(ranks(&listed), [None, None, Some(1), Some(0), None]);
    assert_eq!(listed.token_by_rank(0).unwrap().bytes(), b"ba");

    let scored = builder.build().unwrap().ranked_by_score(vec![0.0, 0.0, -2.0, -1.0, -1.0]);
    assert_eq!(ranks(&scored), [None, None, Some(2), Some(0), Some(0)]);
    assert_eq!(scored.token_by_rank(2).unwrap().bytes(), b"ab");
}

#[test]
fn a_merge_needs_both_halves_and_its_result() {
    let vocab = Vocab::builder().token(0, b"a", Ordinary).build().unwrap();
    for (pair, spelling) in [(("a", "x"), "x"), (("a", "a"), "aa")] {
        let expected = VocabError::MergeWithoutToken { rank: 0, spelling: spelling.into() };
        assert_eq!(vocab.clone().ranked_by_list([pair]).unwrap_err(), expected);
    }
}

#[test]
fn a_faulty_file_loads_with_its_faults_recorded() {
    let mut builder = Vocab::builder();
    builder.token(0, b"a", Ordinary).token(1, b"a", Ordinary);
    let vocab = builder.build_as_found(Shadowed::LeavesHole).unwrap();
    assert_eq!((vocab.lookup(b"a"), vocab.holes().next(), vocab.faults().len()), (Some(1), Some(0), 1));
}
