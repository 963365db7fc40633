//! The texts to try, from those that break most converted tokenizers to a broad sweep.

use super::structure::{Structure, lone_added, text_of};
use crate::{
    Tokenizer,
    compare::gallery,
    pipeline::{
        normalize::Normalizer,
        split::{Matcher, Splitter},
    },
    text::AWKWARD,
    vocab::{ListedMerge, TokenId},
};
use rustc_hash::FxHashMap;

/// How many differing merges are set against their rivals, and how many rivals each.
const MAX_SUSPECT_MERGES: usize = 64;
const MAX_RIVALS: usize = 2000;
const RANDOM_TEXTS: usize = 20_000;
/// Each of these words is about five tokens.
const LONG_TEXT_WORDS: [usize; 2] = [200, 3000];
/// Longer tokens are tried by themselves, and not side by side.
const MAX_RANDOM_TOKEN_LEN: usize = 128;

/// Texts that anyone might write, the most common first.
pub(super) const EVERYDAY: [&str; 14] = [
    "Hello, world.",
    "It's 2024, and it costs $1,250.",
    "Dear Ann,\nThank you.",
    "Steps:\n\n1. Mix\n2. Bake",
    "Yes.\n\nNo.\n",
    " Hello",
    "Hello ",
    "One.  Two.",
    "if x:\n    return 1",
    "name\tage",
    "A café in Zürich",
    "你好，世界。",
    "Thanks 🙂",
    "Yes.\r\nNo.",
];

fn fixed() -> impl Iterator<Item = String> {
    let long_runs = [" ", "\n", "a", "1", "-", "中"].into_iter().map(|unit| unit.repeat(130));
    AWKWARD.iter().copied().chain(gallery().into_iter().map(|sample| sample.text)).map(str::to_owned).chain(long_runs)
}

pub(super) fn texts<'a>(tokenizers: [&'a Tokenizer; 2], structure: &'a Structure) -> impl Iterator<Item = String> + 'a {
    let tokens_of = move |ids: Vec<TokenId>| {
        ids.into_iter().flat_map(move |id| tokenizers.map(|tokenizer| text_of(tokenizer, id))).flatten()
    };
    sweep(tokenizers, tokens_of(structure.other_tokens.clone()).chain(contests(tokenizers, structure)))
}

/// The texts for a tokenizer whose counterpart cannot be inspected, and may also truncate, or have a fixed buffer.
pub(super) fn of_one(tokenizer: &Tokenizer) -> impl Iterator<Item = String> {
    let long = LONG_TEXT_WORDS.into_iter().map(|words| Vec::from_iter(random_texts(tokenizer).take(words)).join(" "));
    sweep([tokenizer; 2], std::iter::empty()).chain(long)
}

/// The texts that tell the stages around one vocabulary apart.
pub(super) fn of_stages(tokenizers: [&Tokenizer; 2]) -> impl Iterator<Item = String> {
    let random = random_texts(tokenizers[0]).take(RANDOM_TEXTS / 10);
    fixed().chain(settings(tokenizers)).chain(added_texts(tokenizers)).chain(random)
}

fn sweep(tokenizers: [&Tokenizer; 2], suspects: impl Iterator<Item = Vec<u8>>) -> impl Iterator<Item = String> {
    let all_tokens = (0..tokenizers[0].vocab().id_limit()).filter_map(move |id| text_of(tokenizers[0], id));
    fixed()
        .chain(settings(tokenizers))
        .chain(suspects.chain(all_tokens).flat_map(|bytes| in_context(&bytes)))
        .chain(added_texts(tokenizers))
        .chain(every_character())
        .chain(random_texts(tokenizers[0]))
}

/// Bytes alone and within a word, with any half characters at their ends completed.
fn in_context(bytes: &[u8]) -> [String; 2] {
    let stray = bytes.iter().take_while(|&&byte| !crate::text::starts_char(byte)).count();
    let lead: &[u8] = [&[][..], &[0xC3], &[0xE4], &[0xF1]].get(stray).unwrap_or(&&[][..]);
    let completions = (0..=3)
        .map(|missing| [lead, bytes, &[0xA0; 3][..missing]].concat())
        .chain((1..=3).map(|missing| [lead, bytes, &[0x80; 3][..missing]].concat()));
    let text = completions
        .into_iter()
        .find_map(|bytes| String::from_utf8(bytes).ok())
        .unwrap_or_else(|| String::from_utf8_lossy(bytes).into_owned());
    [format!("a{text}"), text]
}

/// The added and special tokens, with those that differ first, in the contexts that their flags affect.
pub(super) fn added_texts(tokenizers: [&Tokenizer; 2]) -> impl Iterator<Item = String> {
    let lone = [lone_added(tokenizers[0], tokenizers[1]), lone_added(tokenizers[1], tokenizers[0])].concat();
    let all = lone.into_iter().chain(tokenizers[0].added.tokens());
    all.flat_map(|token| {
        [("", ""), ("a", "b"), ("a ", " b"), ("\n", "\n")]
            .map(|(before, after)| [before, &token.content, after].concat())
    })
    .chain(
        tokenizers[0]
            .added
            .tokens()
            .iter()
            .flat_map(|token| [token.content.to_uppercase(), token.content.to_lowercase()]),
    )
}

/// The strings that the normalizers and splitters look for.
fn settings(tokenizers: [&Tokenizer; 2]) -> impl Iterator<Item = String> {
    let replaced = tokenizers.into_iter().flat_map(|tokenizer| tokenizer.normalizers.iter());
    let replaced =
        replaced.filter_map(
            |normalizer| if let Normalizer::Replace { matcher, .. } = normalizer { Some(matcher) } else { None },
        );
    let split = tokenizers.into_iter().flat_map(|tokenizer| &tokenizer.splitters.stages);
    let split =
        split.filter_map(|stage| if let Splitter::Split { matcher, .. } = stage { Some(matcher) } else { None });
    let sought = replaced.chain(split).filter_map(|matcher| match matcher {
        Matcher::Literal(literal) => Some(literal.clone()),
        Matcher::Regex(regex) => Some(regex.source().replace(['\\', '[', ']', '(', ')', '?', '+', '*'], "")),
        _ => None,
    });
    sought.flat_map(|text| [format!("a{text}{text}b"), text])
}

/// Texts in which a merge that differs competes with another for one half.
fn contests(tokenizers: [&Tokenizer; 2], structure: &Structure) -> Vec<Vec<u8>> {
    let mut texts = Vec::new();
    for (side, tokenizer) in tokenizers.into_iter().enumerate() {
        let suspects: Vec<_> =
            structure.lone_merges[side].iter().chain(&structure.moved_merges).take(MAX_SUSPECT_MERGES).collect();
        let (mut by_left, mut by_right) =
            (FxHashMap::<_, Vec<&ListedMerge>>::default(), FxHashMap::<_, Vec<&ListedMerge>>::default());
        for merge in structure.merges[side].iter().filter(|_| !suspects.is_empty()) {
            by_left.entry(merge.left).or_default().push(merge);
            by_right.entry(merge.right).or_default().push(merge);
        }
        let join = |ids: &[TokenId]| ids.iter().filter_map(|&id| text_of(tokenizer, id)).flatten().collect::<Vec<u8>>();
        for suspect in &suspects {
            texts.push(join(&[suspect.merged]));
            texts.extend(
                by_left
                    .get(&suspect.right)
                    .into_iter()
                    .flatten()
                    .take(MAX_RIVALS)
                    .map(|rival| join(&[suspect.merged, rival.right])),
            );
            texts.extend(
                by_right
                    .get(&suspect.left)
                    .into_iter()
                    .flatten()
                    .take(MAX_RIVALS)
                    .map(|rival| join(&[rival.left, suspect.merged])),
            );
            texts.extend(suspects.iter().map(|other| join(&[suspect.merged, other.merged])));
        }
    }
    texts
}

/// Every character of the planes in use, a few dozen at a time, between letters and after a space.
fn every_character() -> impl Iterator<Item = String> {
    let blocks = (0..0x3_2400).chain(0xE_0000..0xE_0200).step_by(32);
    blocks.map(|first| (first..first + 32).filter_map(char::from_u32).map(|c| format!("a{c}s {c}1")).collect())
}

/// Tokens side by side, the same ones on every run.
fn random_texts(tokenizer: &Tokenizer) -> impl Iterator<Item = String> {
    let mut state = 0x9E37_79B9_7F4A_7C15_u64;
    let limit = u64::from(tokenizer.vocab().id_limit().max(1));
    let mut next_id = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        // Squaring favours the low ids, which are the short and common tokens.
        let fraction = state >> 48;
        ((fraction * fraction * limit) >> 32) as TokenId
    };
    (0..RANDOM_TEXTS).map(move |_| {
        let bytes: Vec<u8> = (0..5)
            .filter_map(|_| text_of(tokenizer, next_id()))
            .filter(|text| text.len() <= MAX_RANDOM_TOKEN_LEN)
            .flatten()
            .collect();
        bytes.utf8_chunks().map(|chunk| chunk.valid()).collect()
    })
}
