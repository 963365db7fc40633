//! Turns the components of `tokenizer.json` into stages of the pipeline.

use super::schema;
use crate::{
    load::{Problem, Result, sentencepiece::charsmap_of},
    model::Role,
    pipeline::{
        OffsetTrimming, Slot, Template,
        decode::DecodeStep,
        normalize::{Form, Normalizer},
        split::{Behavior, CharKind, Dialect, Known, Matcher, Prefixing, Splitter},
    },
};
use base64::{Engine, engine::general_purpose::STANDARD as BASE64};

const DEFAULT_FIXED_LENGTH: usize = 5;

fn matcher(pattern: schema::Pattern) -> Result<Matcher> {
    Ok(match pattern {
        schema::Pattern::String(literal) => Matcher::Literal(literal),
        schema::Pattern::Regex(source) => Matcher::regex(&source, Dialect::Oniguruma)?,
    })
}

fn flatten<T, U>(components: Vec<T>, convert: fn(T) -> Result<Vec<U>>) -> Result<Vec<U>> {
    Ok(components.into_iter().map(convert).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

pub(crate) fn bert_normalizers(
    cleans: bool,
    pads_cjk: bool,
    strip_accents: Option<bool>,
    lowercase: bool,
) -> Vec<Normalizer> {
    let strips = strip_accents.unwrap_or(lowercase);
    let steps = [
        (cleans, Normalizer::BertClean),
        (pads_cjk, Normalizer::BertPadCjk),
        (strips, Normalizer::Unicode(Form::Nfd)),
        (strips, Normalizer::BertStripMarks),
        (lowercase, Normalizer::Lowercase),
    ];
    steps.into_iter().filter_map(|(wanted, step)| wanted.then_some(step)).collect()
}

pub(super) fn normalizers(component: schema::Normalizer) -> Result<Vec<Normalizer>> {
    use schema::Normalizer as Json;
    Ok(vec![match component {
        Json::Sequence { normalizers: all } => return flatten(all, normalizers),
        Json::Bert { clean_text, handle_chinese_chars, strip_accents, lowercase } => {
            return Ok(bert_normalizers(clean_text, handle_chinese_chars, strip_accents, lowercase));
        }
        Json::Precompiled { precompiled_charsmap } => {
            let blob = BASE64
                .decode(precompiled_charsmap.unwrap_or_default())
                .map_err(|_| Problem::damaged("the character map is not base64"))?;
            return Ok(charsmap_of(&blob)?.map(Normalizer::Precompiled).into_iter().collect());
        }
        Json::Strip { strip_left, strip_right } => Normalizer::Strip { left: strip_left, right: strip_right },
        Json::StripAccents => Normalizer::StripAccents,
        Json::Nfc => Normalizer::Unicode(Form::Nfc),
        Json::Nfd => Normalizer::Unicode(Form::Nfd),
        Json::Nfkc => Normalizer::Unicode(Form::Nfkc),
        Json::Nfkd => Normalizer::Unicode(Form::Nfkd),
        Json::Lowercase => Normalizer::Lowercase,
        Json::Nmt => Normalizer::Nmt,
        Json::Replace { pattern, content } => Normalizer::Replace { matcher: matcher(pattern)?, with: content },
        Json::Prepend { prepend } => Normalizer::Prepend(prepend),
        Json::ByteLevel => Normalizer::ByteChars,
    }])
}

pub(super) fn splitters(component: schema::PreTokenizer) -> Result<Vec<Splitter>> {
    use schema::PreTokenizer as Json;
    let split = |matcher, behavior| Splitter::Split { matcher, behavior, invert: false };
    Ok(vec![match component {
        Json::Sequence { pretokenizers: all } => return flatten(all, splitters),
        Json::Bert => return Ok(Splitter::bert()),
        Json::ByteLevel(options) => {
            let prefix = options.add_prefix_space.then_some(Splitter::PrefixSpace);
            let pattern = options.use_regex.then(|| Splitter::isolating(Matcher::Known(Known::GPT2)));
            return Ok(prefix.into_iter().chain(pattern).chain([Splitter::ByteChars]).collect());
        }
        Json::CharDelimiterSplit { delimiter } => split(Matcher::Literal(delimiter.into()), Behavior::Removed),
        Json::Metaspace(options) => Splitter::Metaspace {
            marker: options.replacement,
            prefixing: options.prefixing(),
            split: options.split.unwrap_or(true),
        },
        Json::Whitespace => Splitter::keeping(Matcher::WordsAndSymbols),
        Json::WhitespaceSplit => Splitter::removing(CharKind::Whitespace),
        Json::Split { pattern, behavior, invert } => Splitter::Split { matcher: matcher(pattern)?, behavior, invert },
        Json::Punctuation { behavior } => {
            split(Matcher::Kind(CharKind::Punctuation), behavior.unwrap_or(Behavior::Isolated))
        }
        Json::Digits { individual_digits: true } => split(Matcher::Kind(CharKind::Numeric), Behavior::Isolated),
        Json::Digits { individual_digits: false } => split(Matcher::Kind(CharKind::Numeric), Behavior::Contiguous),
        Json::UnicodeScripts => Splitter::Scripts,
        Json::FixedLength { length: Some(0) } => return Err(Problem::damaged("FixedLength has a length of 0")),
        Json::FixedLength { length } => Splitter::FixedLength(length.unwrap_or(DEFAULT_FIXED_LENGTH)),
    }])
}

/// How the post-processor trims offsets, if it does.
pub(super) fn offset_trimming(component: &schema::PostProcessor) -> Option<OffsetTrimming> {
    use schema::PostProcessor as Json;
    match *component {
        Json::Sequence { ref processors } => processors.iter().find_map(offset_trimming),
        Json::ByteLevel(schema::ByteLevel { trim_offsets, add_prefix_space, .. })
        | Json::Roberta { trim_offsets, add_prefix_space, .. } => {
            trim_offsets.then_some(OffsetTrimming { keeps_first_space: add_prefix_space })
        }
        Json::Bert { .. } | Json::Template { .. } => None,
    }
}

pub(super) fn templates(component: schema::PostProcessor) -> Result<Vec<Template>> {
    use schema::{PostProcessor as Json, Sequence, TemplatePiece};
    Ok(vec![match component {
        Json::Sequence { processors } => return flatten(processors, templates),
        Json::ByteLevel(_) => return Ok(Vec::new()),
        Json::Bert { cls, sep } => Template::bert(cls.1, sep.1),
        Json::Roberta { cls, sep, .. } => Template::roberta(cls.1, sep.1),
        Json::Template { single, pair, special_tokens } => {
            let slots_of = |piece: TemplatePiece| match piece {
                TemplatePiece::Sequence { id: Sequence::A, type_id } => {
                    Ok(vec![Slot::Input { role: Role::Text, type_id }])
                }
                TemplatePiece::Sequence { id: Sequence::B, type_id } => {
                    Ok(vec![Slot::Input { role: Role::Pair, type_id }])
                }
                TemplatePiece::SpecialToken { id, type_id } => match special_tokens.get(&id) {
                    Some(token) => Ok(token.ids.iter().map(|&id| Slot::Token { id, type_id }).collect()),
                    None => Err(Problem::Damaged(format!(
                        "the template uses `{id}`, which its special_tokens do not define"
                    ))),
                },
            };
            let slots = |pieces: Vec<_>| {
                Ok::<_, Problem>(pieces.into_iter().map(slots_of).collect::<Result<Vec<_>>>()?.concat())
            };
            Template { single: slots(single)?, pair: slots(pair)? }
        }
    }])
}

pub(super) fn decode_steps(component: schema::Decoder) -> Result<Vec<DecodeStep>> {
    use schema::Decoder as Json;
    Ok(vec![match component {
        Json::Sequence { decoders } => return flatten(decoders, decode_steps),
        Json::Bpe { suffix } => DecodeStep::WordSuffix(suffix),
        Json::ByteLevel(_) => DecodeStep::ByteLevel,
        Json::WordPiece { prefix, cleanup } => DecodeStep::WordPiece { prefix, cleanup },
        Json::Metaspace(options) => {
            DecodeStep::Metaspace { marker: options.replacement, strips_first: options.prefixing() != Prefixing::Never }
        }
        Json::Ctc { pad_token, word_delimiter_token, cleanup } => {
            DecodeStep::Ctc { pad: pad_token, delimiter: word_delimiter_token, cleanup }
        }
        Json::Replace { pattern, content } => DecodeStep::Replace { matcher: matcher(pattern)?, with: content },
        Json::Fuse => DecodeStep::Fuse,
        Json::Strip { content, start, stop } => DecodeStep::Strip { content, start, stop },
        Json::ByteFallback => DecodeStep::ByteFallback,
    }])
}
