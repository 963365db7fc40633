//! The tokenizers that need no file.

mod chess;
mod openai;

use super::{Result, tiktoken};
use crate::{
    Tokenizer,
    model::{Algorithm, Lookup, LookupUnit, Missing, Model},
    pipeline::{AddedToken, AddedTokens, Format, Matching, Template, split::Known},
    vocab::{Aligned, TokenId, TokenKind, TokenTable, Vocab},
};
use std::sync::Arc;

/// A tokenizer that is part of mergewalk.
#[derive(Debug)]
pub struct BuiltIn {
    /// The name that opens it.
    pub name: &'static str,
    /// What it is, in a few words.
    pub summary: &'static str,
    aliases: &'static [&'static str],
    /// The number of tokens, which is a quick first test of whether a file holds the same vocabulary.
    len: usize,
    make: fn() -> Result<Tokenizer>,
}

macro_rules! prepared {
    ($name:literal) => {{
        static INDEX: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".index")));
        static PARTS: [&[u8]; 3] = [
            include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".keys")),
            include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".offsets")),
            &INDEX.0,
        ];
        Vocab::prepared(TokenTable::from_parts(PARTS))
    }};
}

static BUILT_INS: &[BuiltIn] = &[
    BuiltIn { name: "cl100k", summary: "GPT-4 and GPT-3.5", aliases: &["cl100k_base"], len: 100_261, make: cl100k },
    BuiltIn { name: "o200k", summary: "GPT-4o and later", aliases: &["o200k_base"], len: 200_000, make: o200k },
    BuiltIn {
        name: "gpt2",
        summary: "GPT-2 and GPT-3",
        aliases: &["gpt-2", "r50k", "r50k_base"],
        len: 50_257,
        make: gpt2,
    },
    BuiltIn { name: "o200k_harmony", summary: "gpt-oss", aliases: &[], len: 201_088, make: o200k_harmony },
    BuiltIn { name: "p50k", summary: "Codex", aliases: &["p50k_base"], len: 50_281, make: p50k },
    BuiltIn { name: "tiny", summary: "one token per character", aliases: &[], len: 21_091, make: tiny },
    BuiltIn {
        name: "chess-atomic",
        summary: "chess: side, piece, squares; lossy",
        aliases: &[],
        len: 81,
        make: chess::atomic,
    },
    BuiltIn {
        name: "chess-lossless",
        summary: "chess: side, piece, squares, flags",
        aliases: &[],
        len: 86,
        make: chess::lossless,
    },
    BuiltIn { name: "chess-uci", summary: "chess: one token per move", aliases: &[], len: 1_972, make: chess::uci },
    BuiltIn {
        name: "chess-squares",
        summary: "chess: one token per square",
        aliases: &[],
        len: 72,
        make: chess::squares,
    },
    BuiltIn {
        name: "chess-chars",
        summary: "chess: one token per character",
        aliases: &[],
        len: 33,
        make: chess::chars,
    },
    BuiltIn { name: "chess-fen", summary: "chess: a position as 77 tokens", aliases: &[], len: 31, make: chess::fen },
];

/// The tokenizers that open by name, offline.
pub fn built_ins() -> &'static [BuiltIn] {
    BUILT_INS
}

pub(super) fn find(name: &str) -> Option<&'static BuiltIn> {
    BUILT_INS.iter().find(|built_in| built_in.names().any(|known| known == name))
}

/// The built-in that one of OpenAI's models uses, such as `o200k` for `gpt-4o`.
pub(super) fn of_model(name: &str) -> Option<&'static BuiltIn> {
    find(openai::encoding_of(name)?)
}

/// The built-in whose name `name` is a misspelling of.
pub(super) fn closest(name: &str) -> Option<&'static str> {
    let distances = BUILT_INS
        .iter()
        .flat_map(BuiltIn::names)
        .map(|known| (strsim::osa_distance(known, &name.to_lowercase()), known));
    distances.min().filter(|&(distance, known)| distance <= 1 + known.len() / 8).map(|(_, known)| known)
}

/// The first built-in with about `len` tokens that `is_same` accepts.
pub(super) fn recognise(len: usize, is_same: impl Fn(&Vocab) -> bool) -> Option<(&'static str, Tokenizer)> {
    let similar = BUILT_INS.iter().filter(|built_in| built_in.len.abs_diff(len) <= 8);
    similar
        .filter_map(|built_in| Some((built_in.name, built_in.build().ok()?)))
        .find(|(_, tokenizer)| is_same(tokenizer.vocab()))
}

impl BuiltIn {
    fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    pub(super) fn build(&self) -> Result<Tokenizer> {
        let mut tokenizer = (self.make)()?;
        tokenizer.about.format = Format::BuiltIn;
        Ok(tokenizer)
    }
}

const END_OF_TEXT: &str = "<|endoftext|>";
const END_OF_PROMPT: &str = "<|endofprompt|>";

fn specials(named: &[(TokenId, &str)]) -> Vec<AddedToken> {
    named.iter().map(|&(id, content)| AddedToken::special(id, content)).collect()
}

fn gpt2_ranks() -> Vocab {
    prepared!("gpt2")
}

fn o200k_ranks() -> Vocab {
    prepared!("o200k")
}

fn gpt2() -> Result<Tokenizer> {
    tiktoken::assemble(gpt2_ranks(), Some(Known::GPT2), specials(&[(50_256, END_OF_TEXT)]))
}

/// GPT-2's tokens, then runs of 2 to 25 spaces.
fn p50k() -> Result<Tokenizer> {
    let gpt2 = gpt2_ranks();
    let mut builder = Vocab::byte_level_builder();
    for token in gpt2.tokens() {
        builder.token(token.id(), token.bytes(), TokenKind::Ordinary);
    }
    for (id, len) in (50_257..).zip(2..=25) {
        builder.token(id, &vec![b' '; len], TokenKind::Ordinary);
    }
    tiktoken::assemble(builder.build()?, Some(Known::GPT2), specials(&[(50_256, END_OF_TEXT)]))
}

fn cl100k() -> Result<Tokenizer> {
    let named = [
        (100_257, END_OF_TEXT),
        (100_258, "<|fim_prefix|>"),
        (100_259, "<|fim_middle|>"),
        (100_260, "<|fim_suffix|>"),
        (100_276, END_OF_PROMPT),
    ];
    tiktoken::assemble(prepared!("cl100k"), Some(Known::CL100K), specials(&named))
}

fn o200k() -> Result<Tokenizer> {
    tiktoken::assemble(o200k_ranks(), Some(Known::O200K), specials(&[(199_999, END_OF_TEXT), (200_018, END_OF_PROMPT)]))
}

fn o200k_harmony() -> Result<Tokenizer> {
    let named = [
        (199_998, "<|startoftext|>"),
        (199_999, END_OF_TEXT),
        (200_002, "<|return|>"),
        (200_003, "<|constrain|>"),
        (200_005, "<|channel|>"),
        (200_006, "<|start|>"),
        (200_007, "<|end|>"),
        (200_008, "<|message|>"),
        (200_012, "<|call|>"),
    ];
    let reserved = (200_000..201_088).filter(|id| named.iter().all(|(taken, _)| taken != id));
    let mut tokens = specials(&named);
    tokens.extend(reserved.map(|id| AddedToken::special(id, &format!("<|reserved_{id}|>"))));
    // A second name for a reserved id.
    tokens.push(AddedToken::special(200_018, END_OF_PROMPT));
    tiktoken::assemble(o200k_ranks(), Some(Known::O200K), tokens)
}

fn tiny() -> Result<Tokenizer> {
    let [pad, unknown, cls, sep] = [0, 1, 2, 3];
    let specials = specials(&[(pad, "[PAD]"), (unknown, "[UNK]"), (cls, "[CLS]"), (sep, "[SEP]")]);
    let mut builder = Vocab::builder();
    for token in &specials {
        builder.token(
            token.id,
            token.content.as_bytes(),
            if token.id == unknown { TokenKind::Unknown } else { TokenKind::Special },
        );
    }
    for (id, c) in (4..).zip((' '..='~').chain('\u{4E00}'..='\u{9FFF}')) {
        builder.token(id, c.encode_utf8(&mut [0; 4]).as_bytes(), TokenKind::Ordinary);
    }
    let vocab = builder.build()?;
    let lookup = Lookup::new(&vocab, LookupUnit::Char, Missing::becomes(unknown));
    let mut tokenizer = Tokenizer::new(Model::new(vocab, Algorithm::Lookup(lookup)));
    tokenizer.added = Arc::new(AddedTokens::verbatim(specials, Matching::Leftmost));
    tokenizer.template = Template::bert(cls, sep);
    tokenizer.about.max_length = Some(512);
    Ok(tokenizer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_has_its_stated_size_and_only_chess_atomic_has_a_fault() {
        for built_in in built_ins() {
            let tokenizer = built_in.build().unwrap();
            assert_eq!(
                (tokenizer.vocab().len(), tokenizer.vocab().faults().len()),
                (built_in.len, usize::from(built_in.name == "chess-atomic")),
                "{}",
                built_in.name
            );
        }
    }

    #[test]
    fn a_slip_is_matched_to_its_name_but_a_model_is_not() {
        assert_eq!(
            ["cl100", "GPT2", "o200k-base", "gpt2-xl"].map(closest),
            [Some("cl100k"), Some("gpt2"), Some("o200k_base"), None]
        );
    }
}
