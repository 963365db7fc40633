//! The rule for the greatest pair, WordPiece and Unigram.

use super::*;
use crate::{
    export::{ExportFormat, export},
    load::Loader,
};

fn course() -> (Recipe, &'static str) {
    let sample = samples().iter().find(|sample| sample.name == "huggingface").unwrap();
    (sample.recipe().unwrap(), sample.text)
}

proptest! {
    #![proptest_config(testing::seeded(200))]

    #[test]
    fn each_merge_has_the_best_score_of_a_recount_even_after_undoing(text in corpus(), is_wordpiece in any::<bool>(), back in 0..4_usize) {
        let algorithm = if is_wordpiece { Algorithm::WordPiece } else { Algorithm::Bpe };
        let mut trainer = Recipe::default().algorithm(algorithm).ties(Ties::Greatest).start(&text.replace(['#', '['], "x")).unwrap();
        loop {
            let words = words(&trainer);
            let uses = |id| words.iter().map(|(count, ids)| count * ids.iter().filter(|&&other| other == id).count() as u64).sum();
            let key = |pair: &PairCount| {
                let halves = [pair.left, pair.right];
                (Score { count: pair.count, halves: if is_wordpiece { halves.map(uses) } else { [1, 1] } }, halves.map(|id| trainer.label(id).to_vec()))
            };
            let expected = recount(&words, 1).into_iter().max_by_key(key).map(|pair| (pair.left, pair.right));
            let step = trainer.merges().len();
            trainer.seek(step.saturating_sub(back));
            trainer.seek(step);
            prop_assert_eq!(trainer.merge().map(|merge| (merge.left, merge.right)), expected);
            if expected.is_none() {
                break;
            }
        }
    }

    #[test]
    fn a_saved_vocabulary_encodes_and_decodes_as_the_trained_one(text in corpus(), other in corpus(), count in 0..20_usize) {
        for algorithm in [Algorithm::WordPiece, Algorithm::Unigram] {
            let trained = Recipe::default().algorithm(algorithm).special_token("<|end|>").unwrap().learn(&text, count).unwrap();
            let file = export(&trained, ExportFormat::TokenizerJson).unwrap().contents;
            let saved = Loader::new().open_bytes("saved", file.as_bytes()).unwrap();
            prop_assert_eq!(saved.encode(&other).unwrap(), trained.encode(&other).unwrap());
            if algorithm == Algorithm::Unigram {
                prop_assert_eq!(saved.decode(&saved.encode(&other).unwrap()).unwrap(), other.clone());
            }
        }
    }

    #[test]
    fn unigrams_losses_are_those_of_listing_every_cut(text in "([abc]{1,6} ){1,8}") {
        fn best(tokens: &[(String, f64)], word: &str) -> f64 {
            let starts = tokens.iter().filter_map(|(token, score)| Some(score + best(tokens, word.strip_prefix(token)?)));
            if word.is_empty() { 0.0 } else { starts.fold(f64::NEG_INFINITY, f64::max) }
        }
        let mut trainer = Recipe::default().pattern("whitespace").unwrap().start_unigram(&text).unwrap();
        while trainer.advance() {}
        for stage in trainer.stages() {
            let all = || stage.removable().chain(stage.characters().iter().copied());
            let loss_without = |removed: Option<Candidate>| {
                let tokens = Vec::from_iter(all().filter(|&token| Some(token) != removed).map(|token| (trainer.label(&token), token.score)));
                -trainer.words().map(|(word, count)| count as f64 * best(&tokens, word)).sum::<f64>()
            };
            prop_assert!((all().map(|token| token.score.exp()).sum::<f64>() - 1.0).abs() < 1e-9);
            prop_assert!((stage.loss - loss_without(None)).abs() < 1e-9);
            for token in stage.removable() {
                prop_assert!((stage.loss + token.loss.unwrap() - loss_without(Some(token))).abs() < 1e-9);
            }
        }
        prop_assert_eq!(trainer.stage().removable().len(), 0);
    }
}

#[test]
fn wordpiece_lets_a_rare_pair_win_as_in_the_course() {
    let (recipe, text) = course();
    let mut trainer = recipe.algorithm(Algorithm::WordPiece).start(text).unwrap();
    assert_eq!(
        trainer.verdict().to_string(),
        "##g + ##s wins with 5 / (20 × 5) = 1/20, against 20 / (36 × 20) = 1/36 for the most frequent pair, ##u + ##g."
    );
    trainer.seek(3);
    assert_eq!(made(&trainer), "##gs hu hugs");
    let ids = trainer.encode("bugs mug").unwrap();
    assert_eq!(Vec::from_iter(ids.iter().map(|&id| trainer.label(id))), [&b"b"[..], b"##u", b"##gs", b"[UNK]"]);
}

#[test]
fn unigram_starts_with_the_figures_of_the_course() {
    let (recipe, text) = course();
    let trainer = recipe.start_unigram(text).unwrap();
    let stage = trainer.stage();
    let token = |label: &str| stage.removable().find(|token| trainer.label(token) == label).unwrap();
    assert_eq!(stage.removable().len() + stage.characters().len(), 15);
    assert_eq!(format!("{:.0}", token("ug").score.exp() * 210.0), "20");
    assert_eq!(
        format!("{:.1} {:.1} {:.1}", stage.loss, token("hug").loss.unwrap(), token("pu").loss.unwrap()),
        "169.8 23.5 0.0"
    );
}

#[test]
fn em_weighs_every_cut_by_its_probability() {
    // With all three at 1/3, `ab` whole is three times as likely as `a b`, so the counts are 1/4, 1/4 and 3/4.
    // From the shares 1/5, 1/5 and 3/5 it is fifteen times as likely, which gives 1/17, 1/17 and 15/17.
    let mut trainer = Recipe::default().pattern("whitespace").unwrap().start_unigram("ab ab").unwrap();
    trainer.advance();
    assert!((trainer.stage().removable().next().unwrap().score.exp() - 15.0 / 17.0).abs() < 1e-12);
}
