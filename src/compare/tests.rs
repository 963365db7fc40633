use super::{layout::*, *};
use crate::{Options, Tokenizer, corpus::Corpus, load::open};
use proptest::prelude::*;
use std::collections::HashMap;

fn reference(name: &str) -> Tokenizer {
    open(&format!("{}/tests/references/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn figures(tokenizer: &Tokenizer, text: &str) -> Figures {
    Cost::of(tokenizer, text.into()).unwrap().figures
}

#[test]
fn what_is_unknown_dropped_or_rewritten_is_lost() {
    let bert = reference("wordpiece.json");
    let tiny = open("tiny").unwrap();
    let lost = |tokenizer, text| figures(tokenizer, text).lost;
    assert_eq!(["the light", "The light", "the\n\n  light", "a,b"].map(|text| lost(&bert, text)), [0, 1, 2, 0]);
    assert_eq!([" the", "    the"].map(|text| lost(&bert, text)), [0, 3]);
    assert_eq!([lost(&tiny, "aé b"), lost(&open("gpt2").unwrap(), " e\u{301}中\0")], [2, 0]);
}

#[test]
fn the_parts_follow_one_rule_and_add_up() {
    let parts = figures(&open("gpt2").unwrap(), "strawberry  世\n").parts();
    // st raw berry, two spaces, the first two bytes of 世, its last, and the newline.
    assert_eq!(parts.counts(), [2, 2, 1, 3]);
}

#[test]
fn a_lossy_result_is_never_ranked() {
    let named = |names: &[&'static str], text| {
        Vec::from_iter(names.iter().map(|&name| (name, Some(figures(&open(name).unwrap(), text)))))
    };
    let rows = named(&["gpt2", "tiny", "o200k"], "😀🎉");
    assert!(rows[1].1.unwrap().tokens < rows[2].1.unwrap().tokens);
    assert_eq!(ranking(rows.iter().map(|row| row.1)), [2, 0]);
    assert_eq!(verdict(&rows).unwrap(), "o200k is cheapest: 40% fewer tokens than gpt2. tiny loses 100% of the text.");
    assert_eq!(verdict(&named(&["gpt2", "p50k"], "a b")).unwrap(), "gpt2 and p50k are level, at 2 tokens.");
    assert_eq!(verdict(&named(&["gpt2", "p50k"], "")), None);
}

#[test]
fn a_space_marker_is_no_difference() {
    let text = "the the";
    let tokenizers = [open("gpt2").unwrap(), reference("wordpiece.json")];
    let costs = tokenizers.map(|tokenizer| Cost::of(&tokenizer, text.into()).unwrap());
    assert_eq!(differences(text, &costs.each_ref().map(Cost::spans)).len(), 1);
    assert!(differences(text, &costs.each_ref().map(|cost| cost.cuts(text))).is_empty());
}

#[test]
fn equal_differences_are_ranked_by_their_extra_tokens() {
    let text = format!("2023 x\n{}", format!("{}x\n", " ".repeat(16)).repeat(30));
    let rows = ["gpt2", "cl100k"].map(|name| Cost::of(&open(name).unwrap(), text.as_str().into()).unwrap().cuts(&text));
    let found = costliest(&text, &rows, &differences(&text, &rows), 9);
    assert_eq!(
        (found[0].describe(40), found[0].count, &found[0].tokens[..]),
        ("16 spaces of indentation".into(), 30, &[450, 30][..])
    );
    assert_eq!((found[0].extra(), found[0].at, &*found[1].text, found.len()), (420, Some(7), "2023", 2));
}

#[test]
fn indentation_is_ranked_whole_though_a_row_joins_its_last_space_to_the_word() {
    let text = "    a\n    b";
    let rows = [vec![0..1, 1..2, 2..3, 3..5, 5..6, 6..7, 7..8, 8..9, 9..11], vec![0..4, 4..5, 5..6, 6..10, 10..11]];
    let found = costliest(text, &rows, &differences(text, &rows), 9);
    assert_eq!((found.len(), &*found[0].text, found[0].count, &found[0].tokens[..]), (1, "    ", 2, &[6, 2][..]));
}

fn direct_renyi(ids: &[u32], size: usize) -> f64 {
    let mut counts = HashMap::<u32, f64>::new();
    ids.iter().for_each(|&id| *counts.entry(id).or_default() += 1.0 / ids.len() as f64);
    counts.values().map(|share| share.powf(2.5)).sum::<f64>().log2() / -1.5 / (size as f64).log2()
}

#[test]
fn every_figure_of_a_corpus_is_the_sum_over_its_documents() {
    let texts =
        [("en", "the cat and the other cat"), ("zh", "你好，世界"), ("en", "Cats.\n\n  Dogs"), ("ru", "привет cat")];
    let folder = tempfile::tempdir().unwrap();
    let lines = texts.map(|(language, text)| serde_json::json!({ "lang": language, "text": text }).to_string() + "\n");
    std::fs::write(folder.path().join("rows.jsonl"), lines.concat()).unwrap();
    let tokenizers = [open("gpt2").unwrap(), reference("wordpiece.json")];
    let options = Options::default().add_special(true);
    let corpus = Corpus::new([folder.path()]).field(Some("text".into()));
    for (by, names) in [("lang", "en zh ru"), ("script", "Latin Han Cyrillic"), ("extension", "jsonl")] {
        let survey = CorpusCounter::new(&tokenizers, options, Detail::Counts).grouping(by.parse().ok()).run(
            &corpus,
            &|| false,
            |_, _| {},
        );
        assert_eq!(Vec::from_iter(survey.groups.iter().map(|group| &*group.name)).join(" "), names);
        for (index, tokenizer) in tokenizers.iter().enumerate() {
            let costs = texts.map(|(_, text)| Cost::of(tokenizer, options.input(text)).unwrap());
            let mut of_documents = Figures::default();
            let mut of_groups = Figures::default();
            costs.iter().for_each(|cost| of_documents += &cost.figures);
            survey.groups.iter().for_each(|group| of_groups += &group.figures[index]);
            assert_eq!([survey.tokenizers[index].figures, of_groups], [of_documents; 2], "{by}");

            let ids = Vec::from_iter(costs.iter().flat_map(|cost| cost.encoding.ids.clone()));
            let size = tokenizer.vocab().len();
            assert!((survey.tokenizers[index].renyi_efficiency.unwrap() - direct_renyi(&ids, size)).abs() < 1e-12);
            assert!((costs[0].renyi_efficiency.unwrap() - direct_renyi(&costs[0].encoding.ids, size)).abs() < 1e-12);

            let each = Vec::from_iter(
                survey.groups.iter().map(|group| group.figures[index]).map(|it| it.tokens as f64 / it.bytes as f64),
            );
            let gaps: f64 = each.iter().flat_map(|a| each.iter().map(move |b| (a - b).abs())).sum();
            let direct = gaps / (2.0 * each.len() as f64 * each.iter().sum::<f64>());
            assert!((gini(&survey.groups, index).unwrap_or(0.0) - direct).abs() < 1e-12, "{by}");
        }
        let gaps = survey.groups[0].worst.iter().map(|document| spread(document.figures.iter().map(|it| it.tokens)));
        assert!(gaps.rev().is_sorted());
    }
}

#[test]
fn vocabularies_are_compared_by_their_bytes() {
    let [gpt2, p50k, cl100k] = ["gpt2", "p50k", "cl100k"].map(|name| open(name).unwrap());
    let by_bytes = |tokenizer: &Tokenizer| -> HashMap<_, _> {
        let ordinary = tokenizer.vocab().tokens().filter(|token| token.kind() == crate::vocab::TokenKind::Ordinary);
        ordinary.map(|token| (token.text().into_owned(), token.id())).collect()
    };
    for other in [&cl100k, &reference("bpe.model")] {
        let overlap = Overlap::of(&gpt2, other);
        let first = by_bytes(&gpt2);
        let second = by_bytes(other);
        let shared = first.keys().filter(|bytes| second.contains_key(*bytes)).count();
        let same_id = first.iter().filter(|(bytes, id)| second.get(*bytes) == Some(id)).count();
        assert_eq!(
            Membership::ALL.map(|each| overlap.all.count(each)),
            [shared, same_id, first.len() - shared, second.len() - shared]
        );
        assert!(overlap.extender.is_none() && second.contains_key(&b" the"[..]));
    }
    let extended = Overlap::of(&gpt2, &p50k);
    assert!(extended.conclusion.starts_with("p50k extends gpt2 by 24 tokens") && extended.displaced.is_empty());
    assert_eq!(extended.spelling(0, [None, Some(50258)]), Some(vec![220; 3]));
}

fn drawn(text: &str, rows: &[Vec<std::ops::Range<usize>>], width: usize) -> Vec<Line> {
    let from = |row: usize, at: usize| rows[row].iter().filter(move |span| span.end > at || span.start >= at).cloned();
    let blocks = std::iter::successors(Some(block_at(text, 0)), |last| {
        (last.end < text.len()).then(|| block_at(text, last.end))
    });
    blocks.flat_map(|block| lay_out(text, block, rows.len(), from, width)).collect()
}

#[test]
fn a_token_is_drawn_in_one_piece_between_its_edges() {
    let [line] = &drawn("123 中", &[vec![0..3, 3..7], vec![0..0, 0..1, 1..3, 4..5, 5..7]], 80)[..] else { panic!() };
    let cells = |row: &Vec<Segment>| {
        Vec::from_iter(row.iter().map(|it| format!("{}{}{}", it.columns.start, it.edge(), it.label))).join(" ")
    };
    assert_eq!([cells(&line.rows[0]), cells(&line.rows[1])], ["2│123 7│·中", "0┃▁ 2│1 4┃23 7│·中²"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(17), ..ProptestConfig::default() })]
    #[test]
    fn lines_hold_every_token_once_and_whole(
        parts in prop::collection::vec((prop::sample::select(vec!["the light ", "\n", "\r\n  ", "世界你好", "2023", " ", "é"]), 1..200_usize), 0..8),
        width in 8..90_usize,
    ) {
        let text: String = parts.iter().map(|(part, times)| part.repeat(*times)).collect();
        let tokenizers = [open("gpt2").unwrap(), open("cl100k").unwrap(), reference("wordpiece.json"), reference("bpe.model")];
        let rows = tokenizers.map(|tokenizer| Cost::of(&tokenizer, text.as_str().into()).unwrap().spans());
        let lines = drawn(&text, &rows, width);
        for (row, spans) in rows.iter().enumerate() {
            let segments = Vec::from_iter(lines.iter().flat_map(|line| &line.rows[row]));
            prop_assert_eq!(&String::from_iter(segments.iter().map(|it| &text[it.range.clone()])), &text);
            for segment in segments.iter().filter(|it| !it.is_lost) {
                prop_assert!(spans.iter().all(|span| span.start >= segment.range.end || span.end <= segment.range.end));
            }
            prop_assert!(lines.iter().all(|line| line.rows[row].len() < 2 || line.rows[row].iter().all(|it| it.columns.end <= width)));
        }
    }
}
