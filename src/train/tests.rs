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
    let counts = counts.into_iter().map(|((left, right), count)| PairCount { left, right, count });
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
            let (ranking, id) = (recount(&expected, recipe.min_count), trainer.vocab_size() as TokenId);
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
    assert_eq!(
        trainer.narrate().unwrap().to_string(),
        "Learned a + a → aa (id 256), which saved 2 tokens: its 4 occurrences overlap."
    );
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
