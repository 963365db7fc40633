//! `vocab.json` with `merges.txt`. Neither says how text is split, so the configuration must.

use super::{
    Problem, Result,
    config::{Config, Numbering},
    json::Entries,
    vocab_txt::BERT_SPECIALS,
};
use crate::{
    Tokenizer,
    account::Remark,
    model::{Missing, Model},
    pipeline::{
        AddedTokens, Format, Matching, Template,
        decode::{DecodeStep, Decoder},
        normalize::{Form, Normalizer},
        split::{CharKind, Dialect, Known, Matcher, Prefixing, Splitter, Splitters},
    },
    text::{counted, visible_within},
    vocab::{Notation, Shadowed, TokenKind, Vocab, VocabError, notation},
};
use std::{path::Path, sync::Arc};

pub(super) const WORD_END: &str = "</w>";
/// A vocabulary may have this many ordinary-looking tokens that no merge makes.
const MAX_ADDED_TOKENS: usize = 100;
pub(super) const CLIP_PATTERN: &str =
    r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+";

/// Families that cut words with Moses, spaCy or rules of their own.
const OTHER_SPLITTERS: [&str; 8] =
    ["xlm", "fsmt", "flaubert", "biogpt", "herbert", "ctrl", "openaigpt", "blenderbotsmall"];

/// The conventions that such a pair of files may follow.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Gpt2,
    /// GPT-2 after NFC.
    NeoX,
    Roberta,
    /// GPT-2 with BERT's special tokens.
    Deberta,
    Qwen2,
    Clip,
    /// Characters, with `▁` for a space.
    Metaspace,
    /// Characters, within words that are split at spaces, with or without `</w>`.
    Words,
}

pub(super) fn is_merges_file(text: &str, path: Option<&Path>) -> bool {
    text.trim_start().starts_with("#version") || path.is_some_and(|path| path.ends_with("merges.txt"))
}

/// The name of the other file in a pair, such as `gpt2-merges.txt` for `gpt2-vocab.json`, or `vocab.bpe` for
/// `encoder.json`.
pub(super) fn partner_of(path: Option<&Path>) -> Option<String> {
    let name = path?.file_name()?.to_str()?;
    let pairs = [["vocab.json", "merges.txt"], ["encoder.json", "vocab.bpe"]];
    let mut ways = pairs.into_iter().flat_map(|[vocab, merges]| [(vocab, merges), (merges, vocab)]);
    ways.find_map(|(own, other)| Some(format!("{}{other}", name.strip_suffix(own)?)))
}

pub(super) fn read(entries: &Entries, merges: &str, config: &Config) -> Result<Tokenizer> {
    let pairs = if merges.trim().is_empty() {
        Err(Problem::damaged("the file is empty"))
    } else {
        pairs_of((1..).zip(merges.lines()))
    };
    read_pairs(entries, &pairs.map_err(|problem| problem.within("merges.txt"))?, config).map_err(
        |problem| match problem {
            Problem::Vocab(VocabError::MergeWithoutToken { .. }) => problem.within("merges.txt"),
            other => other,
        },
    )
}

pub(super) fn read_pairs(entries: &Entries, merges: &[(&str, &str)], config: &Config) -> Result<Tokenizer> {
    let has_word_ends = entries.iter().filter(|(spelling, _)| spelling.ends_with(WORD_END)).count() > 1;
    let style = style_of(entries, has_word_ends, config)?;
    let notation = Notation {
        byte_level: !matches!(style, Style::Metaspace | Style::Words),
        word_end: has_word_ends.then(|| WORD_END.into()),
        space_marker: (style == Style::Metaspace).then_some(notation::SPACE_MARKER),
        ..Notation::default()
    };
    let vocab = entries.builder(notation).build_as_found(Shadowed::LeavesHole)?;
    let mut vocab = vocab.ranked_by_list(merges.iter().copied())?;

    let unknown = config.id_of(&vocab, "unk_token", "<unk>").filter(|_| !vocab.is_byte_level());
    if let Some(id) = unknown {
        vocab.set_kind(id, TokenKind::Unknown);
    }
    let is_blenderbot = config.family().as_deref() == Some("blenderbot");
    let specials = if is_blenderbot { Style::Roberta } else { style }.specials();
    let mut added = config.declare_added(&mut vocab, specials, Numbering::Counted)?;
    if style == Style::Roberta && config.token("mask_token").is_none() {
        added.iter_mut().filter(|token| token.content == "<mask>").for_each(|mask| mask.lstrip = true);
    }
    let template = style.template(&vocab, config);

    let mut tokenizer = Tokenizer::new(Model::bpe(vocab, unknown.map_or_else(Missing::default, Missing::becomes)));
    let (normalizers, mut splitters, decoders) = style.stages(has_word_ends)?;
    let prefixes = config.flag("add_prefix_space").unwrap_or(is_blenderbot);
    if prefixes && matches!(style, Style::Gpt2 | Style::NeoX | Style::Roberta | Style::Deberta) {
        splitters.insert(0, Splitter::PrefixSpace);
    }
    tokenizer.added = Arc::new(AddedTokens::new(added, Matching::Leftmost, &normalizers)?);
    tokenizer.normalizers = normalizers.into();
    tokenizer.splitters = Arc::new(Splitters::new(splitters));
    tokenizer.template = template;
    tokenizer.decoder = Arc::new(if decoders.is_empty() { Decoder::Spaced } else { Decoder::Chain(decoders) });
    tokenizer.dialect = Dialect::Oniguruma;
    tokenizer.about.format = Format::VocabAndMerges;
    if config.family().is_none() {
        let assumed = tokenizer.describe(crate::pipeline::Stage::Split).join(", ");
        let note = format!("no configuration says how to split; assumed: {assumed} (--pattern overrides it)");
        tokenizer.about.account.add(Remark::assumed(note));
    }
    tokenizer.about.account.extend(note_on_missing_merges(entries, merges.len()).map(Remark::assumed));
    Ok(tokenizer)
}

/// A list that was truncated at the end of a line can only be detected from the tokens that no merge produces.
fn note_on_missing_merges(entries: &Entries, listed: usize) -> Option<String> {
    let is_merged = |spelling: &str| {
        !spelling.starts_with(['<', '[']) && spelling.trim_end_matches(WORD_END).chars().nth(1).is_some()
    };
    let needed = entries.iter().filter(|(spelling, _)| is_merged(spelling)).count();
    (needed > listed + MAX_ADDED_TOKENS).then(|| {
        format!(
            "the list of merges may be cut short: it has {} for {}",
            counted(listed, "merge"),
            counted(needed, "merged token")
        )
    })
}

/// Parses merges from lines that are paired with their line numbers.
pub(super) fn pairs_of<'a>(lines: impl Iterator<Item = (usize, &'a str)>) -> Result<Vec<(&'a str, &'a str)>> {
    let pair = |(number, line): (usize, &'a str)| {
        let pair = line.trim_matches([' ', '\t']).split_once(' ').filter(|(_, right)| !right.contains(' '));
        let damaged = || format!("line {number} is `{}`, not two tokens", visible_within(line.as_bytes(), 40));
        pair.ok_or_else(|| Problem::Damaged(damaged()))
    };
    lines.filter(|(_, line)| !line.trim().is_empty() && !line.starts_with("#version")).map(pair).collect()
}

fn style_of(entries: &Entries, has_word_ends: bool, config: &Config) -> Result<Style> {
    let has = |token: &str| entries.iter().any(|(spelling, _)| spelling == token);
    Ok(match config.family().as_deref() {
        Some(family) if OTHER_SPLITTERS.contains(&family) => {
            return Err(Problem::Unsupported(format!("the word splitter of `{family}` tokenizers")));
        }
        Some(family) if family.starts_with("qwen") => Style::Qwen2,
        Some("roberta" | "bart" | "longformer" | "led" | "mvp") => Style::Roberta,
        Some("gpt2") => Style::Gpt2,
        Some("gptneox" | "gpt_neox") => Style::NeoX,
        Some("deberta") => Style::Deberta,
        _ if has("Ġ") && has_word_ends => Style::Clip,
        None if has("Ġ") && ["<s>", "</s>", "<mask>"].into_iter().all(has) => Style::Roberta,
        _ if has("Ġ") => Style::Gpt2,
        _ if has("▁") => Style::Metaspace,
        _ => Style::Words,
    })
}

impl Style {
    fn specials(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Style::Deberta => &BERT_SPECIALS,
            Style::Gpt2 | Style::NeoX | Style::Qwen2 => &[("eos_token", "<|endoftext|>")],
            Style::Clip => &[("bos_token", "<|startoftext|>"), ("eos_token", "<|endoftext|>")],
            Style::Roberta => &[
                ("bos_token", "<s>"),
                ("eos_token", "</s>"),
                ("unk_token", "<unk>"),
                ("pad_token", "<pad>"),
                ("mask_token", "<mask>"),
            ],
            Style::Metaspace | Style::Words => &[("unk_token", "<unk>")],
        }
    }

    fn template(self, vocab: &Vocab, config: &Config) -> Template {
        let asked_for =
            |flag, role| config.id_of(vocab, role, "<|endoftext|>").filter(|_| config.flag(flag) == Some(true));
        let ends = match self {
            Style::Roberta => config.id_of(vocab, "cls_token", "<s>").zip(config.id_of(vocab, "sep_token", "</s>")),
            Style::Clip => config.id_of(vocab, "bos_token", "<|startoftext|>").zip(config.id_of(
                vocab,
                "eos_token",
                "<|endoftext|>",
            )),
            Style::Deberta => config.id_of(vocab, "cls_token", "[CLS]").zip(config.id_of(vocab, "sep_token", "[SEP]")),
            _ => {
                return Template::around(
                    asked_for("add_bos_token", "bos_token"),
                    asked_for("add_eos_token", "eos_token"),
                );
            }
        };
        let template = if self == Style::Deberta { Template::bert } else { Template::roberta };
        ends.map_or_else(Template::default, |(cls, sep)| template(cls, sep))
    }

    fn stages(self, has_word_ends: bool) -> Result<(Vec<Normalizer>, Vec<Splitter>, Vec<DecodeStep>)> {
        let by = |pattern| vec![Splitter::isolating(Matcher::Known(pattern))];
        let regex = |source| Matcher::regex(source, Dialect::Oniguruma);
        let marker = notation::SPACE_MARKER;
        let word_ends = DecodeStep::WordSuffix(WORD_END.into());
        Ok(match self {
            Style::NeoX => (vec![Normalizer::Unicode(Form::Nfc)], by(Known::GPT2), vec![DecodeStep::ByteLevel]),
            Style::Gpt2 | Style::Roberta | Style::Deberta => (Vec::new(), by(Known::GPT2), vec![DecodeStep::ByteLevel]),
            Style::Qwen2 => (vec![Normalizer::Unicode(Form::Nfc)], by(Known::QWEN2), vec![DecodeStep::ByteLevel]),
            Style::Clip => (
                vec![
                    Normalizer::Unicode(Form::Nfc),
                    Normalizer::Replace { matcher: regex(r"\s+")?, with: " ".into() },
                    Normalizer::Lowercase,
                ],
                [vec![Splitter::keeping(regex(CLIP_PATTERN)?)], by(Known::GPT2)].concat(),
                vec![word_ends, DecodeStep::ByteLevel],
            ),
            Style::Metaspace => (
                vec![Normalizer::Unicode(Form::Nfkc)],
                vec![Splitter::Metaspace { marker, prefixing: Prefixing::Always, split: true }],
                vec![DecodeStep::Metaspace { marker, strips_first: true }],
            ),
            Style::Words if has_word_ends => (Vec::new(), Splitter::bert(), vec![word_ends]),
            Style::Words => (Vec::new(), vec![Splitter::removing(CharKind::Whitespace)], Vec::new()),
        })
    }
}
