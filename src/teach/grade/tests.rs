use super::*;
use crate::train::{Ties, samples};
use std::collections::BTreeMap;

type Merges = Vec<[Vec<u8>; 2]>;

fn story() -> &'static str {
    samples().iter().find(|sample| sample.name == "story").unwrap().text
}

fn trained(recipe: &Recipe, text: &str) -> Merges {
    let mut trainer = recipe.start(text).unwrap();
    trainer.seek(80);
    trainer.merges().iter().map(|merge| [merge.left, merge.right].map(|id| trainer.label(id).to_vec())).collect()
}

fn grade(recipe: &Recipe, text: &str, merges: &Merges) -> Grade {
    let restart = |recipe: &Recipe| recipe.start(text).ok();
    let checks_ties = recipe.tie_rule() != Ties::LowestIds;
    Grader::new(recipe.start(text).unwrap(), &restart).checking_ties(checks_ties).grade(merges)
}

fn merges(pairs: &[[&str; 2]]) -> Merges {
    pairs.iter().map(|pair| pair.map(|half| half.as_bytes().to_vec())).collect()
}

#[test]
fn any_rule_for_ties_is_right_until_one_is_asked_for() {
    let by = |ties| Recipe::default().ties(ties);
    for ties in [Ties::LowestIds, Ties::FirstSeen, Ties::Greatest] {
        assert!(grade(&Recipe::default(), story(), &trained(&by(ties), story())).correct);
    }
    for ties in [Ties::LowestIds, Ties::FirstSeen] {
        let grade = grade(&by(Ties::Greatest), story(), &trained(&by(ties), story()));
        assert_eq!((grade.cause, grade.slip), (Some(Cause::Tie), Some(Slip::TiesBy(ties))));
    }
}

/// A trainer that adds the counts of new pairs, and forgets to take off those of the old ones.
#[test]
fn stale_counts_are_recognised() {
    let start = Recipe::default().start(story()).unwrap();
    let mut words =
        Vec::from_iter(start.words().map(|word| (word.count, Vec::from_iter(word.ids.map(|id| vec![id as u8])))));
    let mut counts = BTreeMap::<[Vec<u8>; 2], u64>::new();
    let mut learned = Merges::new();
    while learned.len() < 40 {
        for (count, word) in &words {
            let newest = learned.last().map(|pair| pair.concat());
            for two in word.windows(2).filter(|two| newest.as_ref().is_none_or(|newest| two.contains(newest))) {
                *counts.entry([two[0].clone(), two[1].clone()]).or_default() += count;
            }
        }
        let best = counts.iter().max_by_key(|&(_, count)| count).unwrap().0.clone();
        counts.remove(&best);
        for (_, word) in &mut words {
            while let Some(at) = word.windows(2).position(|two| two == best) {
                word.splice(at..at + 2, [best.concat()]);
            }
        }
        learned.push(best);
    }
    let grade = grade(&Recipe::default(), story(), &learned);
    assert_eq!(grade.slip, Some(Slip::StaleCounts));
    assert!(grade.sentence.to_string().ends_with("reproduces all of their merges."));
}

#[test]
fn slips_in_reading_the_corpus_are_recognised() {
    let unsplit = grade(&Recipe::default(), story(), &trained(&Recipe::default().pattern("none").unwrap(), story()));
    assert_eq!((unsplit.cause, unsplit.slip), (Some(Cause::AcrossPieces), Some(Slip::Pattern("none"))));

    let text = story().replace(". ", ".<|endoftext|>");
    let with_special = Recipe::default().special_token("<|endoftext|>").unwrap();
    let kept = grade(&with_special, &text, &trained(&Recipe::default(), &text));
    assert_eq!((kept.cause, kept.slip), (Some(Cause::SpecialToken), Some(Slip::KeepsSpecials)));
    assert_eq!(grade(&Recipe::default(), &text, &trained(&with_special, &text)).slip, Some(Slip::CutsEndOfText));
}

#[test]
fn each_cause_is_told_at_its_step() {
    let fault = |pairs: &[[&str; 2]]| {
        let grade = grade(&Recipe::default(), "abc abc ab", &merges(pairs));
        grade.step.zip(grade.cause)
    };
    assert_eq!(fault(&[["a", "b"], ["ab", "c"]]), None);
    assert_eq!(fault(&[["b", "c"]]), Some((1, Cause::NotMostFrequent)));
    assert_eq!(fault(&[["ab", "c"], ["a", "b"]]), Some((1, Cause::MissingPart)));
    assert_eq!(fault(&[["a", "b"], ["a", "b"]]), Some((2, Cause::Repeated)));
    assert_eq!(fault(&[["a", "b"], ["c", " "]]), Some((2, Cause::AcrossPieces)));

    let mut grader = Grader::new(Recipe::default().start("abc abc ab").unwrap(), &|_| None).expecting(Some(2));
    assert_eq!(grader.grade(&merges(&[["a", "b"]])).cause, Some(Cause::WrongSize));
    assert_eq!(grader.grade(&merges(&[["a", "b"], ["ab", "c"], [" ", "abc"]])).step, Some(3));
}
