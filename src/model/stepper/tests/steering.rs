//! Steered walks and lattices, held equal to naive versions.

use super::*;
use crate::model::{Dropout, Steering};

fn walk_taking(model: &Model, texts: &[String], takes: &[Take]) -> Stepper {
    let plain = Stepper::new(model, texts.iter().map(String::as_str)).unwrap();
    Stepper::from_layout(model.clone(), Layout::clone(&plain.layout), takes).unwrap()
}

/// Every list of `tokens` that spells `text`, as their indices.
fn spellings(tokens: &[String], text: &str) -> Vec<Vec<usize>> {
    if text.is_empty() {
        return vec![Vec::new()];
    }
    let starts = tokens.iter().enumerate().filter_map(|(id, token)| Some((id, text.strip_prefix(token.as_str())?)));
    starts
        .flat_map(|(id, rest)| spellings(tokens, rest).into_iter().map(move |rest| [vec![id], rest].concat()))
        .collect()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_steered_walk_is_a_naive_bpe_under_the_same_changes(
        random in RandomBpe::strategy(),
        texts in vec("[abé]{1,14}", 1..4),
        bans in vec(3..20_u32, 0..3),
        picks in vec(prop_oneof![3 => Just(0), 1 => 1..6_usize], 45),
    ) {
        let banned = Vec::from_iter(bans.into_iter().filter(|&id| (id as usize) < random.tokens.len()));
        let model = random.model(WholePiece::Never).with_steering(Steering { banned: banned.clone(), dropout: None });
        let mut pieces: Vec<Vec<String>> = texts.iter().map(|text| text.chars().map(String::from).collect()).collect();
        let mut takes = Vec::new();
        let mut states = Vec::new();
        for (step, pick) in (1..).zip(picks) {
            let made = |&(_, piece, at): &(Rank, usize, usize)| random.id(&pieces[piece][at - 1..=at].concat()).unwrap();
            let mut queue = random.naive_queue(&pieces);
            queue.retain(|entry| !banned.contains(&made(entry)));
            let ids = Vec::from_iter(pieces.iter().flatten().filter_map(|text| random.id(text)));
            states.push((ids, Vec::from_iter(queue.iter().map(|entry| entry.0))));
            let Some(entry @ &(_, piece, at)) = queue.get(pick).or(queue.first()) else { break };
            if entry != &queue[0] {
                let before = pieces[..piece].iter().flatten().chain(&pieces[piece][..at]).map(String::len).sum();
                takes.push(Take { step, at: before, id: made(entry) });
            }
            let right = pieces[piece].remove(at);
            pieces[piece][at - 1].push_str(&right);
        }

        let mut walk = walk_taking(&model, &texts, &takes);
        prop_assert_eq!(walk.step_count() + 1, states.len());
        for step in (0..states.len()).chain((0..states.len()).rev()) {
            walk.seek(step);
            prop_assert_eq!(&(walk.ids(), Vec::from_iter(walk.queue().map(|pair| pair.rank))), &states[step]);
        }
    }

    #[test]
    fn dropout_only_makes_queued_merges_and_its_extremes_are_all_or_none(
        random in RandomBpe::strategy(),
        texts in vec("[abé]{1,14}", 1..4),
        probability in prop::sample::select(&[0.0, 0.3, 1.0][..]),
        seed in any::<u64>(),
    ) {
        let plain = random.model(WholePiece::Never);
        let dropout = Some(Dropout { probability: probability.try_into().unwrap(), seed });
        let mut walk = walk_taking(&plain.with_steering(Steering { banned: Vec::new(), dropout }), &texts, &[]);
        while let Some(next) = walk.next_pair() {
            prop_assert!(walk.is_queued(&next));
            prop_assert_eq!(walk.merge().unwrap().pair(), Some(next));
        }
        prop_assert_eq!(walk.position(), walk.step_count());
        if probability == 0.0 {
            prop_assert_eq!(walk.ids(), Vec::from_iter(walk_taking(&plain, &texts, &[]).final_ids()));
        } else if probability == 1.0 {
            prop_assert_eq!(walk.step_count(), 0);
        }
    }

    #[test]
    fn a_lattice_counts_and_ranks_the_spellings_that_listing_finds(random in RandomBpe::strategy(), text in "[abé]{1,9}") {
        let all = spellings(&random.tokens, &text);
        let walk = Stepper::new(&random.model(WholePiece::Never), [text.as_str()]).unwrap();
        let lattice = walk.lattice(0..text.len());
        prop_assert_eq!(lattice.ways(), all.len().into());
        prop_assert_eq!(lattice.fewest(), all.iter().map(Vec::len).min());

        let scores = Vec::from_iter(random.scores.iter().map(|score| score - 0.5));
        let vocab = vocab_of(&Vec::from_iter(random.tokens.iter().map(String::as_str))).with_scores(scores.clone());
        let unigram = Unigram::new(&vocab, |_| true, -9.0, Unmatched::new(&vocab, Missing::default()), Precision::Double);
        let walk = Stepper::new(&Model::new(vocab, Algorithm::Unigram(unigram)), [text.as_str()]).unwrap();
        let mut expected = Vec::from_iter(all.iter().map(|ids| ids.iter().map(|&id| scores[id]).sum::<f64>()));
        expected.sort_by(|a, b| b.total_cmp(a));
        expected.truncate(12);
        let paths = walk.best_paths(&walk.lattice(0..text.len()), 12);
        prop_assert_eq!(Vec::from_iter(paths.iter().filter_map(|path| path.score)), expected);
        prop_assert!(paths[0].chosen);
        prop_assert!(paths.iter().enumerate().all(|(index, path)| !paths[..index].contains(path)));
    }
}
