//! Names the earliest stage that changes the ids of a text.
//!
//! Two formats can do the same thing at different stages, as with `▁`, and a stage can differ
//! without changing any id. So a stage is blamed only if its difference reaches the ids.

use crate::{
    Tokenizer,
    model::{Missing, Model, ModelKind, Scratch},
    pipeline::{Input, Part, Stage, split::Splitters},
    vocab::{TokenId, Vocab, notation::SPACE_MARKER},
};
use std::sync::Arc;

pub(super) fn first_stage(tokenizers @ [first, second]: [&Tokenizer; 2], input: Input<'_>) -> Stage {
    let bare = input.options.add_special(false).input(input.text);
    let ids = |tokenizer: &Tokenizer| tokenizer.encode(bare).ok();
    if ids(first) == ids(second) {
        return Stage::Template;
    }
    let swaps = [(first, second), (second, first)];
    if swaps
        .iter()
        .any(|(own, other)| ids(&Tokenizer { added: Arc::clone(&other.added), ..(*own).clone() }) != ids(own))
    {
        return Stage::AddedTokens;
    }

    let [normalized, pieces] =
        [false, true].map(|is_split| tokenizers.map(|tokenizer| before_model(tokenizer, bare, is_split)));
    let splits_alike =
        |side: usize| with_pieces(tokenizers[side], tokenizers[1 - side], &pieces[1 - side]) == ids(tokenizers[side]);
    let has_words = tokenizers.iter().any(|tokenizer| tokenizer.model.kind() == ModelKind::WordPiece);
    let differ = |parts: &[Vec<Part>; 2], counts_spaces: bool| {
        let [ours, theirs] = [0, 1].map(|side| plain_text(tokenizers[side], &parts[side], counts_spaces));
        ours != theirs
    };
    let sees_other_text = differ(&pieces, !has_words);
    let other_words = |parts: &[Vec<Part>; 2]| {
        tokenizers.iter().all(|tokenizer| tokenizer.model.kind() == ModelKind::WordPiece)
            && words(first, &parts[0]) != words(second, &parts[1])
    };
    let is_cut_apart = !sees_other_text && other_words(&pieces);
    if (sees_other_text && differ(&normalized, !has_words && !differ(&pieces, false)))
        || (is_cut_apart && other_words(&normalized))
    {
        Stage::Normalize
    } else if sees_other_text
        || is_cut_apart
        || (first.vocab().notation() == second.vocab().notation() || !has_words)
            && !(splits_alike(0) && splits_alike(1))
    {
        Stage::Split
    } else {
        Stage::Model
    }
}

/// The output of the normalizer or of the split, even if the model would fail on it.
fn before_model(tokenizer: &Tokenizer, input: Input<'_>, is_split: bool) -> Vec<Part> {
    let splitters = if is_split { Arc::clone(&tokenizer.splitters) } else { Arc::new(Splitters::default()) };
    let Ok(empty) = Vocab::builder().build() else { return Vec::new() };
    let model = Model::bpe(empty, Missing::default());
    let stages = Tokenizer { splitters, model, ..tokenizer.clone() }.stages(input);
    stages.map_or_else(|_| Vec::new(), |stages| stages.after(Stage::Split).to_vec())
}

fn respell(bytes: &[u8], from: char, to: char) -> Vec<u8> {
    let chunks = bytes
        .utf8_chunks()
        .map(|chunk| [chunk.valid().replace(from, to.encode_utf8(&mut [0; 4])).as_bytes(), chunk.invalid()].concat());
    chunks.flatten().collect()
}

fn marker_of(tokenizer: &Tokenizer) -> char {
    tokenizer.vocab().notation().space_marker.unwrap_or(' ')
}

/// The parts end to end, with a space for a marker.
fn plain_text(tokenizer: &Tokenizer, parts: &[Part], counts_spaces: bool) -> Vec<u8> {
    let marker = if marker_of(tokenizer) == ' ' { SPACE_MARKER } else { marker_of(tokenizer) };
    parts
        .iter()
        .flat_map(|part| respell(&part.bytes, marker, ' '))
        .filter(|byte| counts_spaces || !byte.is_ascii_whitespace())
        .collect()
}

/// The runs of text within the parts that have no space or marker.
fn words(tokenizer: &Tokenizer, parts: &[Part]) -> Vec<Vec<u8>> {
    let texts: Vec<_> = parts.chunks(1).map(|part| plain_text(tokenizer, part, true)).collect();
    let words = texts.iter().flat_map(|text| text.split(u8::is_ascii_whitespace));
    words.filter(|word| !word.is_empty()).map(<[u8]>::to_vec).collect()
}

/// What the model of `own` makes of the pieces that `other` cut.
fn with_pieces(own: &Tokenizer, other: &Tokenizer, pieces: &[Part]) -> Option<Vec<TokenId>> {
    let mut ids = Vec::new();
    let mut tokens = Vec::new();
    for piece in pieces {
        if let Some(id) = piece.id {
            ids.push(id);
            continue;
        }
        own.model
            .tokenize(&respell(&piece.bytes, marker_of(other), marker_of(own)), &mut Scratch::default(), &mut tokens)
            .ok()?;
        ids.extend(tokens.iter().map(|token| token.id));
    }
    Some(ids)
}
