mod algorithms;

use super::*;
use crate::{testing, vocab::TokenId};
use proptest::prelude::*;
use std::{cmp::Reverse, collections::BTreeMap};

type Words = Vec<(u64, Vec<TokenId>)>;

fn words(trainer: &Trainer) -> Words {
    trainer.words().map(|word| (word.count, word.ids.collect())).collect()
}

/// Counts every pair from scratch.
fn recount(words: &Words, min_count: u64) -> Vec<PairCount> {
    let mut counts = BTreeMap::new();
    for (count, ids) in words {
        ids.windows(2).for_each(|two| *counts.entry((two[0], two[1])).or_default() += count);
    }
    let counts = counts.into_iter().map(|((left, right), count)| PairCount {
        left,
        right,
        count,
        score: Score { count, halves: [1, 1] },
    });
    let mut ranking: Vec<_> = counts.filter(|pair| pair.count >= min_count).collect();
    ranking.sort_by_key(|pair| (Reverse(pair.count), pair.left, pair.right));
    ranking
}

fn replace(words: &mut Words, pair: PairCount, id: TokenId) {
    for (_, ids) in words {
        let mut at = 0;
        while at + 1 < ids.len() {
            if ids[at..at + 2] == [pair.left, pair.right] {
                ids.splice(at..at + 2, [id]);
            }
            at += 1;
        }
    }
}

/// Few letters, so that ties and overlaps are the rule.
fn corpus() -> impl Strategy<Value = String> {
    prop_oneof![
        "[ab]{1,40}",
        "[\0a]{1,20}",
        "([abc]{1,6} ?){1,16}",
        testing::awkward_text().prop_map(|text| text + "x")
    ]
}

fn recipe() -> impl Strategy<Value = Recipe> {
    let alphabet = prop_oneof![Just(Alphabet::Bytes), Just(Alphabet::Chars)];
    (prop::sample::select(&["none", "gpt2", "cl100k"][..]), alphabet, 1..3u64).prop_map(|(pattern, alphabet, least)| {
        Recipe::default().pattern(pattern).unwrap().alphabet(alphabet).min_count(least)
    })
}

proptest! {
    #![proptest_config(testing::seeded(400))]

    #[test]
    fn equals_a_trainer_that_recounts(text in corpus(), recipe in recipe()) {
        let mut trainer = recipe.start(&text).unwrap();
        let mut expected = words(&trainer);
        loop {
            let ranking = recount(&expected, recipe.min_count);
            let id = trainer.vocab_size() as TokenId;
            prop_assert_eq!(&trainer.ranking(usize::MAX), &ranking);
            prop_assert_eq!(trainer.ranking(3), &ranking[..ranking.len().min(3)]);
            prop_assert_eq!(trainer.token_count(), expected.iter().map(|(count, ids)| count * ids.len() as u64).sum::<u64>());
            let learned = trainer.merge().map(|merge| (merge.left, merge.right, merge.count, merge.id));
            prop_assert_eq!(learned, ranking.first().map(|best| (best.left, best.right, best.count, id)));
            let Some(&best) = ranking.first() else { break };
            replace(&mut expected, best, id);
            prop_assert_eq!(&words(&trainer), &expected);
        }
    }

    #[test]
    fn any_way_to_a_step_gives_the_same_state(
        text in corpus(),
        recipe in recipe(),
        stops in prop::collection::vec(0..30usize, 1..12),
    ) {
        let mut wanderer = recipe.start(&text).unwrap();
        for stop in stops {
            let mut direct = recipe.start(&text).unwrap();
            direct.seek(stop);
            wanderer.seek(stop);
            prop_assert_eq!(&wanderer.pairs, &direct.pairs);
            prop_assert_eq!((wanderer.merges(), wanderer.vocab_size()), (direct.merges(), direct.vocab_size()));
        }
    }

    #[test]
    fn the_tokenizer_cuts_the_corpus_as_the_trainer_has_it(text in corpus(), recipe in recipe(), stop in 0..30usize) {
        let mut trainer = recipe.start(&text).unwrap();
        trainer.seek(stop);
        let tokenizer = trainer.tokenizer().unwrap();
        let mut ids = tokenizer.encode(&text).unwrap();
        prop_assert_eq!(tokenizer.decode(&ids).unwrap(), text);
        let mut held: Vec<_> = words(&trainer).into_iter().flat_map(|(count, ids)| ids.repeat(count as usize)).collect();
        ids.sort_unstable();
        held.sort_unstable();
        prop_assert_eq!(ids, held);
    }
}

#[test]
fn says_why_a_pair_wins() {
    let mut trainer = Recipe::default().pattern("none").unwrap().start("aaabdaaabac").unwrap();
    assert_eq!(trainer.verdict().to_string(), "a + a wins: it occurs 4 times, against 2 for a + b.");
    trainer.merge();
    assert_eq!(trainer.narrate().unwrap().to_string(), "Learned a + a → aa. Its 4 uses overlap, so it saved 2 tokens.");
    assert_eq!(
        trainer.verdict().to_string(),
        "a + b wins a tie of 2 pairs that occur 2 times: its ids (97, 98) come before (256, 97) for aa + a."
    );
    trainer.seek(usize::MAX);
    assert_eq!(trainer.verdict().to_string(), "No pair is left to merge.");
}

#[test]
fn characters_outside_the_corpus_fall_back_to_bytes() {
    let trainer = Recipe::default().alphabet(Alphabet::Chars).start("中a").unwrap();
    assert_eq!(trainer.tokenizer().unwrap().encode("a中é").unwrap(), [256, 257, 0xC3, 0xA9]);
}

#[test]
fn no_merge_spells_a_fallback_token() {
    let mut trainer = Recipe::default().pattern("none").unwrap().alphabet(Alphabet::Chars).start("<0x41>").unwrap();
    trainer.seek(usize::MAX);
    let tokenizer = trainer.tokenizer().unwrap();
    let ids = tokenizer.encode("<0x41>").unwrap();
    assert_eq!((ids.len(), tokenizer.decode(&ids).unwrap()), (2, "<0x41>".to_owned()));
}

#[test]
fn special_tokens_are_cut_out_and_numbered_last() {
    let recipe = Recipe::default().pattern("none").unwrap().special_token("<|end|>").unwrap();
    let mut trainer = recipe.start("ab<|end|>ab<|end|>").unwrap();
    trainer.seek(usize::MAX);
    assert_eq!((trainer.vocab_size(), trainer.skipped_bytes()), (258, 0));
    assert_eq!(trainer.tokenizer().unwrap().encode("ab<|end|>").unwrap(), [256, 257]);
}

#[test]
fn a_special_token_may_not_be_spelled_as_an_ordinary_one() {
    let mut trainer = Recipe::default().special_token("Ġa").unwrap().start(" a").unwrap();
    trainer.merge();
    assert!(matches!(trainer.tokenizer(), Err(TrainError::SpecialToken { .. })));
}

fn made(trainer: &Trainer) -> String {
    Vec::from_iter(trainer.merges().iter().map(|merge| String::from_utf8_lossy(trainer.label(merge.id)))).join(" ")
}

#[test]
fn the_textbooks_examples_give_their_merges() {
    for (name, size, merges, tokens) in [
        ("sennrich", 21, "es est est</w> lo low ne new newest</w> low</w> wi", "low est␃"),
        ("jurafsky", 19, "er er_ ne new lo low newer_ low_", "low er_"),
        ("huggingface", 10, "ug un hug", "b ug ug hug"),
    ] {
        let sample = samples().iter().find(|sample| sample.name == name).unwrap();
        let mut trainer = sample.recipe().unwrap().start(sample.text).unwrap();
        trainer.seek(trainer.merges_for(size).unwrap());
        assert_eq!(made(&trainer), merges);
        let tokenizer = trainer.tokenizer().unwrap();
        let ids = tokenizer.encode(sample.test_sentence).unwrap();
        assert_eq!(
            Vec::from_iter(ids.iter().map(|&id| tokenizer.vocab().token(id).unwrap().to_string())).join(" "),
            tokens
        );
        assert!(trainer.encode(sample.test_sentence).unwrap().into_iter().filter(|&id| id != Trainer::UNSEEN).eq(ids));
    }
}

#[test]
fn counts_are_read_as_people_list_them() {
    let start = |list: &str| Recipe::default().counts(true).start(list).map(|trainer| words(&trainer));
    for list in ["ab\t5\r\n\r\nc 2\r\n", "      5 ab\n      2 c", "ab,5\nc;2\nd 0"] {
        assert_eq!(start(list).unwrap(), [(5, vec![97, 98]), (2, vec![99])], "{list}");
    }
    for list in ["      5 19\n      2 c", "5 19\n2 c", "19 5\nc 2"] {
        assert_eq!(start(list).unwrap(), [(5, vec![49, 57]), (2, vec![99])], "{list}");
    }
    assert_eq!(start("      5 19").unwrap(), [(5, vec![49, 57])]);
    assert!(start("a 1\nb").unwrap_err().to_string().starts_with("line 2 is not a word and its count"));
    assert!(start("a 18446744073709551615").is_err());
}

proptest! {
    #![proptest_config(testing::seeded(200))]

    #[test]
    fn first_seen_takes_the_first_of_the_commonest_pairs(text in corpus(), back in 0..4_usize) {
        let mut trainer = Recipe::default().ties(Ties::FirstSeen).end_of_word("_").start(&text).unwrap();
        while let Some(most) = recount(&words(&trainer), 1).first().map(|best| best.count) {
            let words = words(&trainer);
            let step = trainer.merges().len();
            let counts = recount(&words, most);
            let mut pairs = words.iter().flat_map(|(_, ids)| ids.windows(2));
            let first = pairs.find(|two| counts.iter().any(|pair| [pair.left, pair.right] == **two)).unwrap();
            trainer.seek(step.saturating_sub(back));
            trainer.seek(step);
            prop_assert_eq!(trainer.merge().map(|merge| vec![merge.left, merge.right]), Some(first.to_vec()));
        }
    }

    #[test]
    fn training_without_undo_and_replaying_give_the_same(text in corpus(), other in corpus(), recipe in recipe()) {
        let [mut full, mut lean] = [recipe.clone(), recipe.without_undo()].map(|recipe| recipe.start(&text).unwrap());
        for trainer in [&mut full, &mut lean] {
trainer.seek(usize::MAX);
}
        prop_assert_eq!(full.merges(), lean.merges());
        let tokenizer = full.tokenizer().unwrap();
        let curve = lean.curve_on(&other).unwrap();
        prop_assert_eq!(lean.encode(&other).unwrap(), tokenizer.encode(&other).unwrap());
        for (step, tokens) in curve.into_iter().enumerate() {
            prop_assert_eq!(tokens as usize, tokenizer.with_max_merges(step).unwrap().encode(&other).unwrap().len());
        }
    }
}

fn bases() -> [crate::Tokenizer; 3] {
    let story = &samples()[1];
    let trained = |alphabet| {
        let mut trainer =
            Recipe::default().alphabet(alphabet).special_token("<|end|>").unwrap().start(story.text).unwrap();
        trainer.seek(120);
        trainer.tokenizer().unwrap()
    };
    [
        trained(Alphabet::Bytes),
        trained(Alphabet::Chars),
        crate::load::open("gpt2").unwrap().with_max_merges(300).unwrap(),
    ]
}

#[test]
fn extending_keeps_every_old_id_and_every_new_token_is_reachable() {
    let text = [samples()[3].text, samples()[2].text].concat();
    for base in bases() {
        let mut trainer = Recipe::default().extending(&base, 90).unwrap().start(&text).unwrap();
        trainer.seek(90 - trainer.new_tokens().len());
        let extended = trainer.tokenizer().unwrap();
        let new_tokens = trainer.new_tokens();
        assert!(base.vocab().tokens().all(|old| extended.vocab().token(old.id()).is_some_and(|new| (
            new.label(),
            new.kind()
        ) == (
            old.label(),
            old.kind()
        ))));
        let unreachable = crate::explain::Lineage::of(extended.model()).unreachable().to_vec();
        assert!(new_tokens.len() == 90 && new_tokens.iter().all(|new| !unreachable.contains(&new.id)));
        for new in new_tokens {
            let spelled = new.old_ids.iter().flat_map(|&id| base.vocab().token(id).unwrap().bytes());
            assert!(spelled.eq(trainer.label(new.id)), "{new:?}");
            assert!(new.old_ids.len() > 1 || trainer.label(new.id).len() == 1, "{new:?}");
        }
        let ids = extended.encode(&text).unwrap();
        assert_eq!((ids.len() as u64, extended.decode(&ids).unwrap()), (trainer.token_count(), text.clone()));
        assert!(crate::export::export(&extended, crate::export::ExportFormat::TokenizerJson).is_ok());
    }
}

#[test]
fn pruning_keeps_what_the_corpus_uses_and_all_that_it_is_built_from() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = "the other morning<|end|>";
    std::fs::write(file.path(), text).unwrap();
    let corpus = crate::corpus::Corpus::new([file.path()]);
    for base in &bases()[..2] {
        let pruner = Pruner::new(base, &corpus, |_| {}).unwrap();
        let Pruned { tokenizer, new_ids, corpus: [tokens_before, tokens_after], .. } = pruner.prune(330).unwrap();
        assert_eq!((tokenizer.vocab().len(), tokenizer.vocab().id_limit(), tokens_after), (330, 330, tokens_before));
        let moved = base.encode(text).unwrap().into_iter().map(|id| new_ids[id as usize].unwrap());
        assert!(
            moved.eq(tokenizer.encode(text).unwrap())
                && crate::explain::Lineage::of(tokenizer.model()).unreachable().is_empty()
        );
        assert_eq!(tokenizer.decode(&tokenizer.encode("Wé 中").unwrap()).unwrap(), "Wé 中");
        assert!(matches!(pruner.prune(256), Err(TrainError::SizeTooSmall { .. })));
    }
}
