//! Turns stages of the pipeline back into the components of `tokenizer.json`.

use super::Attempt;
use crate::{
    Tokenizer,
    load::json::schema,
    model::Role,
    pipeline::{
        Slot, Template,
        decode::{DecodeStep, Decoder},
        normalize::{Form, Normalizer, SpaceRule},
        split::{Behavior, CharKind, Dialect, Known, Matcher, Prefixing, Splitter},
    },
    vocab::{Vocab, notation::SPACE_MARKER},
};
use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use std::collections::BTreeMap;

fn pattern(matcher: &Matcher) -> Attempt<schema::Pattern> {
    match matcher {
        Matcher::Literal(literal) => Ok(schema::Pattern::String(literal.clone())),
        Matcher::Known(known) if !known.as_llama_cpp => Ok(schema::Pattern::Regex(known.portable_source().into())),
        Matcher::Regex(regex)
            if regex.dialect == Dialect::Oniguruma
                || (regex.dialect == Dialect::Tiktoken && reads_alike(regex.source())) =>
        {
            Ok(schema::Pattern::Regex(regex.source().into()))
        }
        _ => Err(format!("Hugging Face would read {matcher} differently; choose a split with --pattern")),
    }
}

/// Whether an expression avoids the syntax on which tiktoken and Oniguruma disagree.
fn reads_alike(source: &str) -> bool {
    let interval_then_modifier =
        |(at, _): (usize, &str)| source[..at].ends_with(|c: char| c.is_ascii_digit() || c == ',');
    let plain = source.replace(r"\\", "").replace(r"\$", "").replace(r"\^", "").replace("[^", "");
    let has_modified_interval =
        source.match_indices("}+").chain(source.match_indices("}?")).any(interval_then_modifier);
    !has_modified_interval
        && !["$", "^", "[:", "(?m", "(?s", "(?P", r"\<", r"\>", r"\w", r"\W", r"\b", r"\B"]
            .iter()
            .any(|syntax| plain.contains(syntax))
}

pub(super) fn normalizer(tokenizer: &Tokenizer) -> Attempt<Option<schema::Normalizer>> {
    use schema::Normalizer as Json;
    let bert = |clean_text, handle_chinese_chars, strips| Json::Bert {
        clean_text,
        handle_chinese_chars,
        strip_accents: Some(strips),
        lowercase: false,
    };
    let convert = |normalizer: &Normalizer| {
        Ok(match normalizer {
            Normalizer::Unicode(Form::Nfc) => Json::Nfc,
            Normalizer::Unicode(Form::Nfd) => Json::Nfd,
            Normalizer::Unicode(Form::Nfkc) => Json::Nfkc,
            Normalizer::Unicode(Form::Nfkd) => Json::Nfkd,
            Normalizer::Lowercase => Json::Lowercase,
            Normalizer::StripAccents => Json::StripAccents,
            Normalizer::Strip { left, right } => Json::Strip { strip_left: *left, strip_right: *right },
            Normalizer::Replace { matcher, with } => {
                Json::Replace { pattern: pattern(matcher)?, content: with.clone() }
            }
            Normalizer::Prepend(prefix) => Json::Prepend { prepend: prefix.clone() },
            Normalizer::Nmt => Json::Nmt,
            Normalizer::Precompiled(map) => {
                Json::Precompiled { precompiled_charsmap: Some(BASE64.encode(map.to_bytes())) }
            }
            Normalizer::ByteChars => Json::ByteLevel,
            Normalizer::BertClean => bert(true, false, false),
            Normalizer::BertPadCjk => bert(false, true, false),
            Normalizer::BertStripMarks => bert(false, false, true),
            Normalizer::SentencePiece(own)
                if own.charsmap.is_none()
                    && !own.collapse_spaces
                    && own.escape_spaces
                    && matches!(own.dummy_space, SpaceRule::None | SpaceRule::Prefix) =>
            {
                let prefix =
                    (own.dummy_space == SpaceRule::Prefix).then(|| Json::Prepend { prepend: SPACE_MARKER.into() });
                let spaces =
                    Json::Replace { pattern: schema::Pattern::String(" ".into()), content: SPACE_MARKER.into() };
                Json::Sequence { normalizers: prefix.into_iter().chain([spaces]).collect() }
            }
            other => return Err(format!("Hugging Face has no normalizer that works exactly like this one ({other})")),
        })
    };
    let all = tokenizer.normalizers.iter().map(convert).collect::<Attempt<_>>()?;
    Ok(one_or_sequence(all, |normalizers| Json::Sequence { normalizers }))
}

fn one_or_sequence<T>(mut all: Vec<T>, sequence: impl FnOnce(Vec<T>) -> T) -> Option<T> {
    if all.len() > 1 { Some(sequence(all)) } else { all.pop() }
}

fn byte_level(add_prefix_space: bool, use_regex: bool) -> schema::ByteLevel {
    schema::ByteLevel { add_prefix_space, trim_offsets: false, use_regex }
}

fn metaspace(replacement: char, prefixing: Prefixing, split: bool) -> schema::Metaspace {
    schema::Metaspace { replacement, add_prefix_space: None, prepend_scheme: Some(prefixing), split: Some(split) }
}

pub(super) fn pre_tokenizer(tokenizer: &Tokenizer) -> Attempt<Option<schema::PreTokenizer>> {
    use schema::PreTokenizer as Json;
    let mut stages = tokenizer.splitters.stages.clone();
    if tokenizer.vocab().is_byte_level() && !tokenizer.splitters.ends_spelled {
        stages.push(Splitter::ByteChars);
    }
    let is_gpt2 = |stage: &Splitter| {
        matches!(stage, Splitter::Split { matcher: Matcher::Known(Known::GPT2), behavior, invert }
            if *behavior == Behavior::Isolated || (*behavior == Behavior::Removed && *invert))
    };
    let mut rest = &stages[..];
    let mut all = Vec::new();
    while let Some(first) = rest.first() {
        let (used, component) = match rest {
            [Splitter::PrefixSpace, split, Splitter::ByteChars, ..] if is_gpt2(split) => {
                (3, Json::ByteLevel(byte_level(true, true)))
            }
            [Splitter::PrefixSpace, Splitter::ByteChars, ..] => (2, Json::ByteLevel(byte_level(true, false))),
            [split, Splitter::ByteChars, ..] if is_gpt2(split) => (2, Json::ByteLevel(byte_level(false, true))),
            _ => (1, splitter(first)?),
        };
        all.push(component);
        rest = &rest[used..];
    }
    Ok(one_or_sequence(all, |pretokenizers| Json::Sequence { pretokenizers }))
}

fn splitter(stage: &Splitter) -> Attempt<schema::PreTokenizer> {
    use schema::PreTokenizer as Json;
    Ok(match *stage {
        Splitter::Split { ref matcher, behavior, invert } => match matcher {
            Matcher::Kind(CharKind::Whitespace) => Json::WhitespaceSplit,
            Matcher::Kind(CharKind::Punctuation) => Json::Punctuation { behavior: Some(behavior) },
            Matcher::Kind(CharKind::Numeric) => Json::Digits { individual_digits: behavior == Behavior::Isolated },
            Matcher::WordsAndSymbols => Json::Whitespace,
            // A well-known pattern matches every character, so the more common `Isolated` gives the same split.
            Matcher::Known(_) if behavior == Behavior::Removed && invert => {
                Json::Split { pattern: pattern(matcher)?, behavior: Behavior::Isolated, invert: false }
            }
            _ => Json::Split { pattern: pattern(matcher)?, behavior, invert },
        },
        Splitter::Metaspace { marker, prefixing, split } => Json::Metaspace(metaspace(marker, prefixing, split)),
        Splitter::PrefixSpace => Json::Metaspace(metaspace(' ', Prefixing::Always, false)),
        Splitter::ByteChars => Json::ByteLevel(byte_level(false, false)),
        Splitter::FixedLength(length) => Json::FixedLength { length: Some(length) },
        Splitter::Scripts => Json::UnicodeScripts,
        Splitter::Prefix(_) => return Err(format!("Hugging Face has no pre-tokenizer like this one ({stage})")),
    })
}

pub(super) fn post_processor(tokenizer: &Tokenizer) -> Option<schema::PostProcessor> {
    let trimming = tokenizer.offset_trimming.map(|trimming| {
        let add_prefix_space = trimming.keeps_first_space;
        schema::PostProcessor::ByteLevel(schema::ByteLevel { add_prefix_space, trim_offsets: true, use_regex: true })
    });
    let processors = trimming.into_iter().chain(template(&tokenizer.template, tokenizer.vocab()));
    one_or_sequence(processors.collect(), |processors| schema::PostProcessor::Sequence { processors })
}

fn template(template: &Template, vocab: &Vocab) -> Option<schema::PostProcessor> {
    let mut special_tokens = BTreeMap::new();
    let mut piece = |slot: &Slot| match *slot {
        Slot::Input { role: Role::Pair, type_id } => {
            schema::TemplatePiece::Sequence { id: schema::Sequence::B, type_id }
        }
        Slot::Input { type_id, .. } => schema::TemplatePiece::Sequence { id: schema::Sequence::A, type_id },
        Slot::Token { id, type_id } => {
            let name = vocab.token(id).map_or_else(|| id.to_string(), |token| token.spelling().into_owned());
            special_tokens.insert(
                name.clone(),
                schema::TemplateToken { id: name.clone(), ids: vec![id], tokens: vec![name.clone()] },
            );
            schema::TemplatePiece::SpecialToken { id: name, type_id }
        }
    };
    let single = template.single.iter().map(&mut piece).collect();
    let pair = template.pair.iter().map(&mut piece).collect();
    (*template != Template::default()).then_some(schema::PostProcessor::Template { single, pair, special_tokens })
}

pub(super) fn decoder(tokenizer: &Tokenizer) -> Attempt<Option<schema::Decoder>> {
    use schema::Decoder as Json;
    let plain = |strips_first_space: bool| {
        let notation = tokenizer.vocab().notation();
        let spaces = notation
            .space_marker
            .map(|marker| DecodeStep::Replace { matcher: Matcher::Literal(marker.into()), with: " ".into() });
        let join = if notation.byte_level { DecodeStep::ByteLevel } else { DecodeStep::Fuse };
        let strip = strips_first_space.then_some(DecodeStep::Strip { content: ' ', start: 1, stop: 0 });
        [spaces, notation.byte_fallback.then_some(DecodeStep::ByteFallback), Some(join), strip]
            .into_iter()
            .flatten()
            .collect()
    };
    let steps: Vec<DecodeStep> = match &*tokenizer.decoder {
        Decoder::Spaced => return Ok(None),
        Decoder::Chain(steps) if !steps.is_empty() => steps.clone(),
        Decoder::SentencePiece { strips_first_space, .. } | Decoder::LlamaCpp { strips_first_space, .. } => {
            plain(*strips_first_space)
        }
        Decoder::Ctc { blank, word_delimiter, .. } => {
            vec![DecodeStep::Ctc { pad: blank.clone(), delimiter: word_delimiter.clone(), cleanup: true }]
        }
        _ => plain(false),
    };
    let convert = |step| {
        Ok(match step {
            DecodeStep::ByteLevel => Json::ByteLevel(byte_level(false, true)),
            DecodeStep::ByteFallback => Json::ByteFallback,
            DecodeStep::Fuse => Json::Fuse,
            DecodeStep::Replace { matcher, with } => Json::Replace { pattern: pattern(&matcher)?, content: with },
            DecodeStep::Strip { content, start, stop } => Json::Strip { content, start, stop },
            DecodeStep::Metaspace { marker, strips_first } => Json::Metaspace(metaspace(
                marker,
                if strips_first { Prefixing::Always } else { Prefixing::Never },
                true,
            )),
            DecodeStep::WordPiece { prefix, cleanup } => Json::WordPiece { prefix, cleanup },
            DecodeStep::WordSuffix(suffix) => Json::Bpe { suffix },
            DecodeStep::Ctc { pad, delimiter, cleanup } => {
                Json::Ctc { pad_token: pad, word_delimiter_token: delimiter, cleanup }
            }
        })
    };
    Ok(one_or_sequence(steps.into_iter().map(convert).collect::<Attempt<_>>()?, |decoders| Json::Sequence { decoders }))
}
