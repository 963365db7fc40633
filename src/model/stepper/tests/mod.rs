mod steering;

use super::*;
use crate::{
    model::{
        Algorithm, BatchedMerger, Bpe, Missing, Precision, Resolve, Scratch, Unigram, Unmatched, WholePiece, WordPiece,
    },
    testing::seeded,
    vocab::{Rank, TokenId, TokenKind, Vocab, VocabBuilder},
};
use proptest::{collection::vec, prelude::*};

/// Tokens numbered from 0. `<unk>`, `<0xNN>`, `##x` and `!x` (unused) have their own kinds.
fn vocab_of(tokens: &[&str]) -> Vocab {
    let mut builder = VocabBuilder::default();
    for (id, token) in (0..).zip(tokens) {
        if let Some(byte) = crate::vocab::notation::fallback_byte(token.as_bytes()) {
            builder.token(id, &[byte], TokenKind::ByteFallback);
        } else if let Some(rest) = token.strip_prefix("##") {
            builder.token(id, rest.as_bytes(), TokenKind::Continuation);
        } else if let Some(rest) = token.strip_prefix('!') {
            builder.push_key(id, rest.as_bytes(), TokenKind::Unused);
        } else {
            builder.token(
                id,
                token.as_bytes(),
                if *token == "<unk>" { TokenKind::Unknown } else { TokenKind::Ordinary },
            );
        }
    }
    builder.build().unwrap()
}

fn bpe(vocab: Vocab, missing: Missing, resolve: Resolve, whole_piece: WholePiece) -> Model {
    let mut bpe = Bpe::new(&vocab, Unmatched::new(&vocab, missing), resolve, whole_piece);
    bpe.splits_unused = true;
    Model::new(vocab, Algorithm::Bpe(bpe))
}

fn labels(walk: &Stepper) -> String {
    walk.spans().map(|span| walk.show(&span)).collect::<Vec<_>>().join(" ")
}

/// The kind of each step and the spans after it.
fn steps(model: &Model, text: &str) -> Vec<(StepKind, String)> {
    let mut walk = Stepper::new(model, [text]).unwrap();
    std::iter::from_fn(|| Some((walk.merge()?.kind, labels(&walk)))).collect()
}

#[track_caller]
fn assert_steps(model: &Model, text: &str, expected: &[(StepKind, &str)]) {
    let steps = steps(model, text);
    assert_eq!(steps.iter().map(|(kind, spans)| (*kind, spans.as_str())).collect::<Vec<_>>(), expected);
}

#[test]
fn equal_ranks_go_leftmost_whatever_the_ids() {
    let vocab = vocab_of(&["a", "b", "c", "bc", "ab"]).ranked_by_score(vec![0.0, 0.0, 0.0, -1.0, -1.0]);
    assert_steps(&Model::bpe(vocab, Missing::default()), "abc", &[(StepKind::Merge, "ab c")]);
    let vocab = vocab_of(&["a", "aa"]).ranked_by_id();
    assert_steps(&Model::bpe(vocab, Missing::default()), "aaa", &[(StepKind::Merge, "aa a")]);
}

#[test]
fn unknown_characters_keep_their_length_beside_mergeable_ones() {
    let vocab = || vocab_of(&["<unk>", "a", "b", "ab"]).ranked_by_list([("a", "b")]).unwrap();
    let spans = |missing| {
        let mut walk = Stepper::new(&Model::bpe(vocab(), missing), ["é中abxa\nb"]).unwrap();
        walk.seek(usize::MAX);
        walk.spans().map(|span| (span.id.unwrap(), span.source)).collect::<Vec<_>>()
    };
    let each = [(0, 0..2), (0, 2..5), (3, 5..7), (0, 7..8), (1, 8..9), (0, 9..10), (2, 10..11)];
    assert_eq!(spans(Missing::becomes(0)), each);
    assert_eq!(spans(Missing::becomes(0).fused(true))[..2], [(0, 0..5), (3, 5..7)]);
    assert_eq!(spans(Missing::default()), [(3, 5..7), (3, 8..11)], "neighbours merge across dropped text");
}

#[test]
fn byte_fallback_comes_before_or_after_merging() {
    let vocab = || vocab_of(&["<0xC3>", "<0xA9>", "a", "aé"]).ranked_by_score(Vec::new());
    let missing = Missing::default().with_byte_fallback(true);

    let after = bpe(vocab(), missing, Resolve::AfterMerging, WholePiece::Never);
    assert_steps(&after, "aéé", &[(StepKind::Merge, "aé é"), (StepKind::ByteFallback, "aé <0xC3> <0xA9>")]);
    let step = Stepper::new(&after, ["aé"]).unwrap().merge().unwrap();
    assert_eq!(step.joined.unwrap().map(|half| half.id), [Some(2), None]);

    let before = Stepper::new(&Model::bpe(vocab().ranked_by_list([]).unwrap(), missing), ["aé"]).unwrap();
    assert_eq!(before.spans().map(|span| span.source).collect::<Vec<_>>(), [0..1, 1..2, 2..3]);
    assert_eq!(before.ids(), [2, 0, 1]);
}

#[test]
fn a_piece_that_merges_cannot_reach_ends_with_a_whole_piece_step() {
    let vocab = vocab_of(&["a", "b", "c", "d", "bc", "abcd"]).ranked_by_id();
    let model = bpe(vocab, Missing::default(), Resolve::AfterMerging, WholePiece::Always);
    assert_steps(&model, "abcd", &[(StepKind::Merge, "a bc d"), (StepKind::WholePiece, "abcd")]);
    assert_steps(&model, "bc", &[(StepKind::Merge, "bc")]);
    assert!(model.merge_tree(5).unwrap().is_unreachable());
    assert_eq!(model.merge_tree(4).unwrap().to_string(), "bc (rank 4)\n├─ b\n╰─ c\n");
}

#[test]
fn an_unused_token_is_merged_through_then_split_back() {
    let vocab = vocab_of(&["a", "b", "c", "!ab", "abc"]).ranked_by_id();
    let model = bpe(vocab, Missing::default(), Resolve::AfterMerging, WholePiece::Never);
    assert_steps(&model, "abc", &[(StepKind::Merge, "ab c"), (StepKind::Merge, "abc")]);
    assert_steps(&model, "abx", &[(StepKind::Merge, "ab x"), (StepKind::SplitBack, "a b x"), (StepKind::Drop, "a b")]);
}

#[test]
fn wordpiece_shows_the_prefixes_it_tried() {
    let vocab = vocab_of(&["<unk>", "u", "un", "##do"]);
    let model = Model::new(vocab.clone(), Algorithm::WordPiece(WordPiece::new(&vocab, Some(0), 100)));
    assert_steps(&model, "undo", &[(StepKind::Prefix, "un d o"), (StepKind::Prefix, "un ##do")]);
    assert_steps(&model, "unx", &[(StepKind::Unknown, "<unk>")]);

    let mut walk = Stepper::new(&model, ["undo"]).unwrap();
    let step = walk.merge().unwrap();
    let tried: Vec<_> =
        walk.candidates(&step, 9).iter().map(|tried| (walk.show(&tried.spans[0]), tried.chosen)).collect();
    assert_eq!(tried, [("undo".into(), false), ("und".into(), false), ("un".into(), true)]);
}

#[test]
fn unigram_shows_the_competing_paths() {
    let vocab = vocab_of(&["<unk>", "a", "b", "c", "ab", "bc"]).with_scores(vec![0.0, -1.0, -5.0, -3.0, -2.0, -2.5]);
    let unmatched = Unmatched::new(&vocab, Missing::becomes(0).fused(true));
    let model = Model::new(
        vocab.clone(),
        Algorithm::Unigram(Unigram::new(&vocab, |_| true, -5.0, unmatched, Precision::Double)),
    );
    let expected =
        [(StepKind::BestPath, "a b c x y"), (StepKind::BestPath, "a bc x y"), (StepKind::Unknown, "a bc <unk>")];
    assert_steps(&model, "abcxy", &expected);

    let mut walk = Stepper::new(&model, ["abc"]).unwrap();
    let step = walk.merge().unwrap();
    let paths: Vec<_> =
        walk.candidates(&step, 9).iter().map(|path| (path.spans.len(), path.score, path.chosen)).collect();
    assert_eq!(paths, [(2, Some(-3.5), true), (2, Some(-5.0), false), (3, Some(-9.0), false)]);
}

#[test]
fn displays_its_text_tokens_and_queue() {
    let vocab = vocab_of(&["a", "b", " ", "ab", " ab"]).ranked_by_id();
    let mut walk = Stepper::new(&Model::bpe(vocab, Missing::default()), ["ab", " ab"]).unwrap();
    walk.merge();
    let expected = "text    ab·ab\nstep    1/3\ntokens  ab ┊ · a b\nqueue   1 waiting\n  rank 3: a + b → ab at 3\n";
    assert_eq!(walk.to_string(), expected);
}

/// A random vocabulary over a few letters, under each of the three merge rules.
#[derive(Clone, Debug)]
struct RandomBpe {
    tokens: Vec<String>,
    merges: Vec<(String, String)>,
    scores: Vec<f64>,
    rule: u8,
}

impl RandomBpe {
    fn strategy() -> impl Strategy<Value = Self> {
        (vec((0..100_usize, 0..100_usize, 0..4_u8), 0..25), 0..3_u8).prop_map(|(picks, rule)| {
            let mut tokens: Vec<String> = ["a", "b", "é"].map(String::from).into();
            let mut merges = Vec::new();
            let mut scores = vec![0.0; 3];
            for (left, right, score) in picks {
                let pair = (tokens[left % tokens.len()].clone(), tokens[right % tokens.len()].clone());
                let joined = [pair.0.as_str(), &pair.1].concat();
                if !tokens.contains(&joined) {
                    tokens.push(joined);
                    scores.push(-1.0 - f64::from(score));
                }
                merges.insert(left % (merges.len() + 1), pair);
            }
            RandomBpe { tokens, merges, scores, rule }
        })
    }

    fn model(&self, whole_piece: WholePiece) -> Model {
        let vocab = vocab_of(&self.tokens.iter().map(String::as_str).collect::<Vec<_>>());
        let vocab = match self.rule {
            0 => vocab.ranked_by_list(self.merges.iter().map(|(left, right)| (left.as_str(), right.as_str()))).unwrap(),
            1 => vocab.ranked_by_id(),
            _ => vocab.ranked_by_score(self.scores.clone()),
        };
        bpe(vocab, Missing::default(), Resolve::AfterMerging, whole_piece)
    }

    fn id(&self, text: &str) -> Option<TokenId> {
        self.tokens.iter().position(|token| token == text).map(|id| id as TokenId)
    }

    fn rank(&self, left: &str, right: &str) -> Option<Rank> {
        let rank = match self.rule {
            0 => self.merges.iter().rposition(|pair| (pair.0.as_str(), pair.1.as_str()) == (left, right))?,
            1 => self.id(&[left, right].concat())? as usize,
            _ => {
                let score = self.scores[self.id(&[left, right].concat())? as usize];
                self.scores[3..].iter().filter(|&&other| other > score).count()
            }
        };
        Some(rank as Rank)
    }

    /// Every pair that can merge, best first: its rank, piece and place in the piece.
    fn naive_queue(&self, pieces: &[Vec<String>]) -> Vec<(Rank, usize, usize)> {
        let places =
            pieces.iter().enumerate().flat_map(|(piece, symbols)| (1..symbols.len()).map(move |at| (piece, at)));
        let mut queue: Vec<_> = places
            .filter_map(|(piece, at)| Some((self.rank(&pieces[piece][at - 1], &pieces[piece][at])?, piece, at)))
            .collect();
        queue.sort_unstable();
        queue
    }
}

fn state(walk: &Stepper) -> (Vec<Span>, Vec<Pair>, Option<Step>) {
    (walk.spans().collect(), walk.queue().collect(), walk.last_step())
}

/// The spans that a tree has grown to after `position` steps.
fn spans_standing(tree: &StepTree, position: usize, spans: &mut Vec<Span>) {
    match tree.growth {
        Some(growth) if growth.step > position => {
            tree.parts.iter().for_each(|part| spans_standing(part, position, spans))
        }
        _ => spans.extend(tree.spans.iter().cloned()),
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_step_is_that_of_a_naive_bpe(random in RandomBpe::strategy(), texts in vec("[abé]{1,20}", 0..4)) {
        let mut walk = Stepper::new(&random.model(WholePiece::Never), texts.iter().map(String::as_str)).unwrap();
        let mut pieces: Vec<Vec<String>> = texts.iter().map(|text| text.chars().map(String::from).collect()).collect();
        loop {
            let queue = random.naive_queue(&pieces);
            let waiting: Vec<_> = walk.queue().collect();
            prop_assert!(waiting.iter().map(|pair| (pair.rank, pair.left.piece)).eq(queue.iter().map(|entry| (entry.0, entry.1))));
            prop_assert_eq!(walk.ids(), pieces.iter().flatten().filter_map(|text| random.id(text)).collect::<Vec<_>>());

            let Some(&(rank, piece, at)) = queue.first() else { break };
            let right = pieces[piece].remove(at);
            pieces[piece][at - 1].push_str(&right);
            let step = walk.merge().unwrap();
            prop_assert_eq!(step.rank, Some(rank));

            let now: Vec<_> = walk.queue().collect();
            let only_in = |these: &[Pair], those: &[Pair]| {
                let mut pairs: Vec<_> = these.iter().filter(|pair| !those.contains(pair)).cloned().collect();
                pairs.sort_by_key(|pair| pair.left.at.start);
                pairs
            };
            prop_assert_eq!(step.cancelled, only_in(&waiting[1..], &now));
            prop_assert_eq!(step.queued, only_in(&now, &waiting));
            prop_assert!(waiting.iter().all(|pair| walk.is_queued(pair) == now.contains(pair)));
        }
        prop_assert_eq!((walk.merge(), walk.position()), (None, walk.step_count()));
    }

    #[test]
    fn undo_is_the_inverse_of_merge(random in RandomBpe::strategy(), texts in vec("[abéx]{1,8}", 0..4), jump in 0..20_usize) {
        let mut walk = Stepper::new(&random.model(WholePiece::Always), texts.iter().map(String::as_str)).unwrap();
        let mut states = vec![state(&walk)];
        while walk.merge().is_some() {
            states.push(state(&walk));
        }
        for earlier in states.iter().rev() {
            prop_assert_eq!(&state(&walk), earlier);
            prop_assert_eq!(walk.span_count(), earlier.0.len());
            for offset in 0..=walk.text().len() {
                let mut around: Vec<_> = walk.spans_before(offset).collect();
                around.reverse();
                around.extend(walk.spans_from(offset));
                prop_assert_eq!(&around, &earlier.0);
            }
            prop_assert_eq!(&walk.undo(), &earlier.2);
        }
        walk.seek(jump);
        prop_assert_eq!(&state(&walk), &states[jump.min(states.len() - 1)]);
    }

    #[test]
    fn the_timeline_tells_what_walking_finds(random in RandomBpe::strategy(), texts in vec("[abéx]{1,12}|[ab]{50,60}", 0..4)) {
        let start = Stepper::new(&random.model(WholePiece::Always), texts.iter().map(String::as_str)).unwrap();
        let mut walk = start.clone();
        let forest = start.forest(0..usize::MAX);
        let mut beaten = Vec::new();
        let mut worst_ranks = vec![None];
        loop {
            let mut standing = Vec::new();
            forest.iter().for_each(|tree| spans_standing(tree, walk.position(), &mut standing));
            prop_assert_eq!(standing, walk.spans().collect::<Vec<_>>());

            let mut groups: Vec<(Pair, usize)> = Vec::new();
            for pair in walk.queue() {
                match groups.iter_mut().find(|(first, _)| (first.left.id, first.right.id) == (pair.left.id, pair.right.id)) {
                    Some((_, count)) => *count += 1,
                    None => groups.push((pair, 1)),
                }
            }
            prop_assert_eq!(walk.grouped_queue_len(), groups.len());
            prop_assert_eq!(walk.grouped_queue().collect::<Vec<_>>(), groups);

            let Some(step) = walk.merge() else { break };
            beaten.extend(step.cancelled.into_iter().map(|pair| (walk.position(), pair)));
            worst_ranks.push(step.rank.max(step.rank.and(worst_ranks[walk.position() - 1])));
        }

        let last = walk.step_count();
        let ends_round = |&at: &usize| worst_ranks[at].is_none() || worst_ranks.get(at + 1) != Some(&worst_ranks[at]);
        for at in 0..=last {
            let round = (0..at).rfind(ends_round).unwrap_or(0)..(at + 1..=last).find(ends_round).unwrap_or(last);
            prop_assert_eq!(start.round_around(at), round);
        }
        for tree in &forest {
            prop_assert_eq!(&start.forest(tree.at.end - 1..tree.at.end), std::slice::from_ref(tree));
            let across: Vec<_> = beaten.iter().filter(|(_, pair)| pair.right.at.start == tree.at.start).cloned().collect();
            prop_assert_eq!(start.beaten_across(tree.at.start), across);
            let mut within: Vec<_> = start.steps_within(tree.at.clone()).collect();
            within.sort_unstable();
            prop_assert!((1..=last).filter(|&number| tree.at.contains(&start.step(number).unwrap().at.start)).eq(within));
        }
    }

    #[test]
    fn bulk_encoding_equals_the_stepper(random in RandomBpe::strategy(), text in "[abéx]{1,6}|[abé]{40,200}", whole in any::<bool>()) {
        let model = random.model(if whole { WholePiece::Always } else { WholePiece::Never });
        let mut walk = Stepper::new(&model, [text.as_str()]).unwrap();
        walk.seek(usize::MAX);
        let mut tokens = Vec::new();
        model.tokenize(text.as_bytes(), &mut Scratch::default(), &mut tokens).unwrap();
        prop_assert!(walk.spans().map(|span| (span.id, span.at)).eq(tokens.iter().map(|token| (Some(token.id), token.range()))));
    }

    #[test]
    fn merging_in_a_batch_equals_merging_in_turn(random in RandomBpe::strategy(), limit in 0..40_usize, pieces in vec("[abéx]{1,6}|[ab]{28,34}", 0..8)) {
        let model = random.model(WholePiece::Never).with_max_merges(limit).unwrap();
        let mut merger = BatchedMerger::new();
        let bpe = model.as_bpe().unwrap();
        let vocab = model.vocab();
        let mut tokens = Vec::new();
        for lot in pieces.chunks(4) {
            merger.clear();
            let taken: Vec<_> = lot.iter().filter(|piece| merger.add(bpe, vocab, piece.as_bytes(), 0..piece.len())).collect();
            // A character without a token may be dropped, which leaves a gap.
            prop_assert!(lot.iter().all(|piece| piece.contains(['é', 'x']) || taken.contains(&piece) == (piece.len() < 32)));
            merger.merge(bpe, vocab);
            for (number, piece) in taken.iter().enumerate() {
                model.tokenize(piece.as_bytes(), &mut Scratch::default(), &mut tokens).unwrap();
                let mut ids = Vec::new();
                prop_assert!(merger.append_ids(bpe, vocab, number, &mut ids));
                prop_assert_eq!(ids, Vec::from_iter(tokens.iter().map(|token| token.id)));
            }
        }
    }
}
