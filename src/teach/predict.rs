//! "Which pair merges next?", asked of a walk or of a trainer, with a reason for every answer.

use crate::{
    Stepper,
    model::{Pair, Span},
    text::{Sentence, quote},
    train::Trainer,
};

const MAX_CHOICES: usize = 4;
/// How far down a queue, or along a text, wrong answers are looked for.
const MAX_SEARCHED: usize = 64;
/// The places in the ranking that are offered: near misses, and one that is further off.
const OFFERED_PLACES: [usize; MAX_CHOICES] = [0, 1, 3, 7];

/// One pair that might merge next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The labels of its two tokens.
    pub pair: [Vec<u8>; 2],
    /// Whether it does merge next, or in training has the highest count.
    pub is_right: bool,
    /// Why, or why not and what does.
    pub explanation: Sentence,
}

/// The pairs to choose from before the next step of a walk, from left to right. Exactly one is
/// right. There are none if the next step is not the merge of the lowest rank.
pub fn predict_walk(walk: &Stepper) -> Vec<Choice> {
    let Some(best) = walk.queue().next().filter(|best| walk.next_pair().as_ref() == Some(best)) else {
        return Vec::new();
    };
    let name = |left: &Span, right: &Span| format!("{} + {}", quote(walk.label(left)), quote(walk.label(right)));
    let winner = name(&best.left, &best.right);
    let why_queued = |pair: &Pair| match name(&pair.left, &pair.right) {
        _ if *pair == best => format!("{winner} has rank {}, and nothing in the queue is lower.", best.rank),
        own if pair.rank == best.rank => format!("{own} has rank {} too, but {winner} is further left.", pair.rank),
        own => format!("{own} has rank {}, so it waits: {winner} has rank {}.", pair.rank, best.rank),
    };
    let queued = walk.queue().take(MAX_SEARCHED).map(|pair| (why_queued(&pair), pair.left, pair.right));

    let mut nearby: Vec<_> = walk.spans_before(best.left.at.start).take(MAX_CHOICES).collect();
    nearby.reverse();
    nearby.extend(walk.spans_from(best.left.at.start).take(MAX_SEARCHED));
    let stuck = nearby.windows(2).filter(|two| walk.pair_of(&two[0], &two[1]).is_none()).map(|two| {
        let obstacle = if walk.banned_join(&two[0], &two[1]).is_some() {
            "would make a banned token"
        } else if two[0].piece == two[1].piece {
            "has no merge"
        } else {
            "lies across a split, which no merge crosses"
        };
        let reason = format!("{} {obstacle}. {winner} is next, at rank {}.", name(&two[0], &two[1]), best.rank);
        (reason, two[0].clone(), two[1].clone())
    });

    let mut choices: Vec<(usize, Choice)> = Vec::new();
    let mut offer = |(reason, left, right): (String, Span, Span), limit: usize| {
        let pair = [&left, &right].map(|span| walk.label(span).to_vec());
        if choices.len() < limit && choices.iter().all(|(_, known)| known.pair != pair) {
            choices.push((left.at.start, Choice { pair, is_right: left == best.left, explanation: Sentence(reason) }));
        }
    };
    queued.for_each(|choice| offer(choice, MAX_CHOICES - 1));
    stuck.for_each(|choice| offer(choice, MAX_CHOICES));
    choices.sort_by_key(|&(at, _)| at);
    choices.into_iter().map(|(_, choice)| choice).collect()
}

/// The pairs to choose from before a trainer's next merge, in the order of their bytes. The
/// winner is right, and so is a pair that ties with it. There are none if no pair is left.
pub fn predict_training(trainer: &Trainer) -> Vec<Choice> {
    let ranking = trainer.ranking(OFFERED_PLACES[MAX_CHOICES - 1] + 1);
    let verdict = trainer.verdict();
    let choice = |place: usize| {
        let pair = ranking.get(place)?;
        let own = trainer.quote_pair(pair.left, pair.right);

        let is_right = pair.score == ranking[0].score;
        let explanation = match place {
            0 => verdict.0.clone(),
            _ if verdict.0.contains(&own) => verdict.0.clone(),
            _ if is_right => format!("{own} ties. {}", verdict.0),
            _ => format!("{own} {}. {}", trainer.standing(pair), verdict.0),
        };
        let pair = [pair.left, pair.right].map(|id| trainer.label(id).to_vec());
        Some(Choice { pair, is_right, explanation: Sentence(explanation) })
    };
    let mut choices: Vec<_> = OFFERED_PLACES.into_iter().filter_map(choice).collect();
    choices.sort_by(|a, b| a.pair.cmp(&b.pair));
    choices
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{load, testing, train::Recipe};
    use proptest::prelude::*;

    fn right_pairs(choices: Vec<Choice>) -> Vec<[Vec<u8>; 2]> {
        choices.into_iter().filter(|choice| choice.is_right).map(|choice| choice.pair).collect()
    }

    proptest! {
        #![proptest_config(testing::seeded(100))]

        #[test]
        fn the_one_right_choice_is_the_next_step(text in testing::awkward_text()) {
            let mut walk = load::open("cl100k").unwrap().walk(&text).unwrap();
            loop {
                let right = right_pairs(predict_walk(&walk));
                let joined = walk.merge().and_then(|step| step.joined);
                let joined = joined.map(|halves| halves.map(|half| walk.label(&half).to_vec()));
                prop_assert_eq!(right, Vec::from_iter(joined.clone()));
                if joined.is_none() {
                    break;
                }
            }
        }

        #[test]
        fn the_right_choices_are_those_with_the_highest_count(text in "[abc ]{1,30}") {
            let mut trainer = Recipe::default().start(&text).unwrap();
            while let Some(&best) = trainer.ranking(1).first() {
                let labels = |pair: &crate::train::PairCount| [pair.left, pair.right].map(|id| trainer.label(id).to_vec());
                let tied = Vec::from_iter(trainer.ranking(99).iter().filter(|pair| pair.count == best.count).map(labels));
                let choices = predict_training(&trainer);
                prop_assert!(choices.iter().all(|choice| choice.is_right == tied.contains(&choice.pair)));
                prop_assert!(right_pairs(choices).contains(&labels(&best)));
                trainer.merge();
            }
        }
    }

    #[test]
    fn each_wrong_answer_has_its_own_reason() {
        let walk = load::open("cl100k").unwrap().walk("a jam").unwrap();
        let reasons: Vec<_> = predict_walk(&walk).iter().map(|choice| choice.explanation.to_string()).collect();
        assert_eq!(
            reasons,
            [
                "a + · lies across a split, which no merge crosses. a + m is next, at rank 309.",
                "· + j has rank 503, so it waits: a + m has rank 309.",
                "j + a has rank 5697, so it waits: a + m has rank 309.",
                "a + m has rank 309, and nothing in the queue is lower.",
            ]
        );
    }
}
