//! Compares two tokenizers part by part, without encoding anything.

use crate::{
    Tokenizer,
    model::{MergeOrder, Model},
    pipeline::{AddedToken, Format, Stage, split::Splitter},
    text::{Sentence, counted, grouped, list, quote},
    vocab::{ListedMerge, Token, TokenId, TokenKind},
};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) const SIDES: [&str; 2] = ["the first", "the second"];
const EXAMPLES: usize = 3;

pub(super) struct Structure {
    /// The ids that are not the same token in both.
    pub other_tokens: Vec<TokenId>,
    /// The merges of each that can fire, in order.
    pub merges: [Vec<ListedMerge>; 2],
    /// Those of each that the other lacks.
    pub lone_merges: [Vec<ListedMerge>; 2],
    /// The common merges that are in another place, the furthest moved first.
    pub moved_merges: Vec<ListedMerge>,
    /// Whether the two must give the same ids for every text.
    pub is_equivalent: bool,
}

impl Structure {
    pub fn of(tokenizers: [&Tokenizer; 2]) -> Self {
        let vocabs = tokenizers.map(Tokenizer::vocab);
        // llama.cpp marks the start of a word, where other WordPieces mark its continuation.
        let meaning = |token: Token<'_>| token.text().trim_ascii_start().to_vec();
        let differs = |&id: &TokenId| match vocabs.map(|vocab| vocab.token(id)) {
            [Some(first), Some(second)] if first.label() == second.label() => false,
            [Some(first), Some(second)] if vocabs[0].notation().continuation != vocabs[1].notation().continuation => {
                meaning(first) != meaning(second)
            }
            [first, second] => first.map(Token::text) != second.map(Token::text),
        };
        let other_tokens = (0..vocabs[0].id_limit().max(vocabs[1].id_limit())).filter(differs).collect();

        let orders = tokenizers.map(|tokenizer| MergeOrder::of(&tokenizer.model));
        let is_equivalent =
            have_same_stages(tokenizers) && Model::is_equivalent(tokenizers.map(Tokenizer::model), orders.each_ref());
        let merges = orders.map(|order| order.pairs().collect::<Vec<_>>());
        // A merge is the same one under other ids.
        let key = |side: usize, merge: &ListedMerge| {
            [merge.left, merge.right].map(|id| vocabs[side].token(id).map(|token| token.bytes()))
        };
        let sets = [0, 1].map(|side| merges[side].iter().map(|merge| key(side, merge)).collect::<FxHashSet<_>>());
        let [(first, lone_first), (second, lone_second)]: [(Vec<_>, Vec<_>); 2] = [0, 1]
            .map(|side| merges[side].iter().copied().partition(|merge| sets[1 - side].contains(&key(side, merge))));
        let places: FxHashMap<_, _> = second.iter().map(|merge| key(1, merge)).zip(0_usize..).collect();
        let mut moved: Vec<_> = first
            .into_iter()
            .enumerate()
            .map(|(place, merge)| (place.abs_diff(places[&key(0, &merge)]), merge))
            .collect();
        moved.retain(|&(distance, _)| distance > 0);
        moved.sort_by_key(|&(distance, _)| std::cmp::Reverse(distance));
        Structure {
            is_equivalent,
            other_tokens,
            merges,
            lone_merges: [lone_first, lone_second],
            moved_merges: moved.into_iter().map(|(_, merge)| merge).collect(),
        }
    }

    pub fn describe(&self, tokenizers: [&Tokenizer; 2]) -> Vec<Sentence> {
        let label = |side: usize, id| {
            tokenizers[side].vocab().token(id).map_or_else(|| "missing".to_owned(), |token| quote(token.label()))
        };
        let merge =
            |side: usize, merge: &ListedMerge| format!("{} + {}", label(side, merge.left), label(side, merge.right));
        let mut lines = Vec::new();
        let mut report = |topic: &str, count: usize, noun: &str, how: &str, examples: Vec<String>| {
            lines.extend(
                (count > 0)
                    .then(|| format!("{topic}: {} {how}, such as {}.", counted(count, noun), list(examples, "and"))),
            );
        };

        let tokens = self
            .other_tokens
            .iter()
            .take(EXAMPLES)
            .map(|&id| format!("{id} ({} against {})", label(0, id), label(1, id)));
        let sizes = tokenizers.map(|tokenizer| grouped(tokenizer.vocab().len())).join(" against ");
        report(
            &format!("Vocabulary ({sizes} tokens)"),
            self.other_tokens.len(),
            "id",
            "with another token",
            tokens.collect(),
        );
        for (side, lone) in self.lone_merges.iter().enumerate() {
            report(
                "Merges",
                lone.len(),
                "merge",
                &format!("only in {}", SIDES[side]),
                lone.iter().take(EXAMPLES).map(|lone| merge(side, lone)).collect(),
            );
        }
        report(
            "Merges",
            self.moved_merges.len(),
            "merge",
            "in another order",
            self.moved_merges.iter().take(EXAMPLES).map(|moved| merge(0, moved)).collect(),
        );
        for side in 0..2 {
            let lone = lone_added(tokenizers[side], tokenizers[1 - side]);
            let examples = lone.iter().take(EXAMPLES).map(|token| quote(token.content.as_bytes())).collect();
            report(
                "Special and added tokens",
                lone.len(),
                "token",
                &format!("only in {}, or with another id or setting there", SIDES[side]),
                examples,
            );
        }

        for &stage in &Stage::ALL[1..] {
            let [first, second] = tokenizers
                .map(|tokenizer| Some(tokenizer.describe(stage).join(", ")).filter(|setup| !setup.is_empty()));
            if first != second {
                let [first, second] = [first, second].map(|setup| setup.unwrap_or_else(|| "none".to_owned()));
                lines.push(format!("Stage {}: {first} in the first; {second} in the second.", stage.name()));
            }
        }
        lines.into_iter().map(Sentence).collect()
    }
}

/// Only `tokenizer.json` records how to join a pair, so other formats are not held to it.
pub(super) fn have_pairs(tokenizers: [&Tokenizer; 2]) -> bool {
    tokenizers.iter().all(|tokenizer| tokenizer.about().format == Format::TokenizerJson)
}

/// Every stage but the model.
fn have_same_stages(tokenizers @ [first, second]: [&Tokenizer; 2]) -> bool {
    let [ours, theirs] = tokenizers.map(|tokenizer| {
        let added = &tokenizer.added;
        let splitters = &tokenizer.splitters;
        // Without a normalizer, one pass before it is the same as one pass after it.
        let is_one_pass = tokenizer.normalizers.is_empty() && added.tokens().iter().all(|token| token.normalized);
        let mut tokens = added.tokens().to_vec();
        tokens.iter_mut().for_each(|token| token.normalized &= !is_one_pass);
        tokens.sort_by(|a, b| a.content.cmp(&b.content));
        let stages = Vec::from_iter(splitters.stages.iter().map(Splitter::canonical));
        (
            tokens,
            added.matching,
            added.splits_special,
            &added.language_codes,
            stages,
            splitters.ends_spelled,
            &tokenizer.template.single,
        )
    });
    ours == theirs
        && first.normalizers == second.normalizers
        && (!have_pairs(tokenizers) || first.template == second.template)
}

/// The added tokens of `own` that `other` does not have just so.
pub(super) fn lone_added<'t>(own: &'t Tokenizer, other: &Tokenizer) -> Vec<&'t AddedToken> {
    fn behaviour(token: &AddedToken) -> (TokenId, &str, [bool; 4]) {
        (token.id, &token.content, [token.special, token.lstrip, token.rstrip, token.single_word])
    }
    let theirs: FxHashSet<_> = other.added.tokens().iter().map(behaviour).collect();
    own.added.tokens().iter().filter(|token| !theirs.contains(&behaviour(token))).collect()
}

/// A token's text, if it is one that a text can hold.
pub(super) fn text_of(tokenizer: &Tokenizer, id: TokenId) -> Option<Vec<u8>> {
    let token = tokenizer.vocab().token(id).filter(|token| token.kind() != TokenKind::Unused)?;
    let text = token.text();
    let word_end = tokenizer.vocab().notation().word_end.as_deref();
    Some(
        word_end
            .and_then(|mark| text.strip_suffix(mark.as_bytes()))
            .map_or_else(|| text.to_vec(), |stem| [stem, b" "].concat()),
    )
}
