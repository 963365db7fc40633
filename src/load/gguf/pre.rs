//! What each name in `tokenizer.ggml.pre` means in llama.cpp. Names that release b9222 knows use that release's splits.
//! Names that were added later use the splits of commit f5e6915c2.
//!
//! llama.cpp runs its patterns through `std::regex` on a simplified copy of the text. The expressions here are written
//! to give the same results: only ASCII letters have case, and character ranges exclude non-ASCII spaces.

use crate::{
    load::Result,
    pipeline::{
        normalize::Normalizer,
        split::{Behavior, Dialect, Known, Matcher, Splitter},
    },
    vocab::notation::SPACE_MARKER,
};

#[derive(Clone, Copy)]
enum Pass {
    Scanner(Known),
    Regex(&'static str),
    /// Fragments that are concatenated into one regex.
    Parts(&'static [&'static str]),
    /// Cuts after each match, and not before it.
    After(&'static str),
    /// Cuts before each match, and not after it.
    Before(&'static str),
    /// The pass in b9222, and the pass in later releases.
    Changed(&'static Pass, &'static Pass),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Release {
    B9222,
    Later,
}

use Pass::{After, Before, Changed, Parts, Regex, Scanner};

const GPT2: Pass = Scanner(Known::GPT2.in_llama_cpp());
const LLAMA3: Pass = Scanner(Known::LLAMA3.in_llama_cpp());
const QWEN2: Pass = Scanner(Known::QWEN2.in_llama_cpp());
const EACH_DIGIT: Pass = Regex(r"\p{N}");
const THREE_DIGITS: Pass = Regex("[0-9][0-9][0-9]");
const NEWLINE: Pass = Regex(r"[\r\n]");
const LINES: Pass = Regex(r"[^\n]+|\n+");
const BLOOM: Pass = Regex(r" ?[^(\s|.,!?…。，、।۔،)]+");
const DEEPSEEK_CJK: Pass = Regex("[\u{800}-\u{9FA5}\u{AC00}-\u{D7FF}&&\\S]+");

const CONTRACTION: &str = "(?:'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD])";
const LEAD: &str = r"[^\r\n\p{L}\p{N}]?";
const SPACES: &str = r"|\s*[\r\n]+|\s+(?!\S)|\s+";
const SYMBOLS_AND_SLASH: &str = r"| ?[^\s\p{L}\p{N}]+[\r\n/]*";
const CASELESS_WORD: &str = r"[\p{L}\p{M}]+";
const ASCII_CASED_WORD: &str = r"(?:[\p{L}&&[^a-z]]*[\p{L}&&[^A-Z]]+|[\p{L}&&[^a-z]]+[\p{L}&&[^A-Z]]*)";

const ASCII_CASED_WORD_WITH_MARKS: &str =
    r"(?:[\p{L}\p{M}&&[^a-z]]*[\p{L}\p{M}&&[^A-Z]]+|[\p{L}\p{M}&&[^a-z]]+[\p{L}\p{M}&&[^A-Z]]*)";
const SYMBOLS: &str = r"| ?[^\s\p{L}\p{N}]+[\r\n]*";
const UP_TO_THREE_DIGITS: Pass = Regex(r"\p{N}{1,3}");
const HAN_AND_KANA: Pass = Regex("[\u{4E00}-\u{9FA5}\u{3040}-\u{30FF}]+");

const TEKKEN: Pass = Changed(
    &Parts(&[LEAD, ASCII_CASED_WORD, r"|\p{N}", SYMBOLS_AND_SLASH, SPACES]),
    &Parts(&[LEAD, ASCII_CASED_WORD_WITH_MARKS, r"|\p{N}", SYMBOLS_AND_SLASH, SPACES]),
);
const GPT_4O: Pass = Changed(
    &Parts(&[LEAD, ASCII_CASED_WORD, CONTRACTION, r"?|\p{N}{1,3}", SYMBOLS_AND_SLASH, SPACES]),
    &Parts(&[LEAD, ASCII_CASED_WORD_WITH_MARKS, CONTRACTION, r"?|\p{N}{1,3}", SYMBOLS_AND_SLASH, SPACES]),
);

const DEEPSEEK_LETTERS: &str = "A-Za-z\u{B5}\u{C0}-\u{D6}\u{D8}-\u{F6}\u{F8}-\u{1BA}\u{1BC}-\u{1BF}\u{1C4}-\u{293}\u{295}-\u{2AF}\
    \u{370}-\u{373}\u{376}\u{377}\u{37B}-\u{37D}\u{37F}\u{386}\u{388}-\u{38A}\u{38C}\u{38E}-\u{3A1}\
    \u{3A3}-\u{3F5}\u{3F7}-\u{481}\u{48A}-\u{52F}\u{531}-\u{556}\u{10A0}-\u{10C5}\u{13A0}-\u{13F5}\
    \u{13F8}-\u{13FD}\u{1C90}-\u{1CBA}\u{1CBD}-\u{1CBF}\u{1D00}-\u{1D2B}\u{1D6B}-\u{1D77}\u{1D79}-\u{1D9A}\
    \u{1E00}-\u{1F15}\u{1F18}-\u{1F1D}\u{1F20}-\u{1F45}\u{1F48}-\u{1F4D}\u{1F50}-\u{1F57}\u{1F59}\u{1F5B}\
    \u{1F5D}\u{1F5F}-\u{1F7D}\u{1F80}-\u{1FB4}\u{1FB6}-\u{1FBC}\u{1FBE}\u{1FC2}-\u{1FC4}\u{1FC6}-\u{1FCC}\
    \u{1FD0}-\u{1FD3}\u{1FD6}-\u{1FDB}\u{1FE0}-\u{1FEC}\u{1FF2}-\u{1FF4}\u{1FF6}-\u{1FFC}\u{2102}\u{2107}\
    \u{210A}-\u{2113}\u{2115}\u{2119}-\u{211D}\u{2124}\u{2126}\u{2128}\u{212A}-\u{212D}\u{212F}-\u{2134}\u{2139}\
    \u{213C}-\u{213F}\u{2145}-\u{2149}\u{214E}\u{2183}\u{2184}\u{2C00}-\u{2C7B}\u{2C7E}-\u{2CE4}\
    \u{2CEB}-\u{2CEE}\u{2CF2}\u{2CF3}\u{A640}-\u{A66D}\u{A680}-\u{A69B}\u{A722}-\u{A76F}\u{A771}-\u{A787}\
    \u{A78B}-\u{A78E}\u{AB70}-\u{ABBF}\u{FB00}-\u{FB06}\u{FB13}-\u{FB17}\u{FF21}-\u{FF3A}\u{FF41}-\u{FF5A}\
    \u{10400}-\u{1044F}\u{104B0}-\u{104D3}\u{104D8}-\u{104FB}\u{10C80}-\u{10CB2}\u{10CC0}-\u{10CF2}\
    \u{118A0}-\u{118DF}\u{1E900}-\u{1E943}";

const DEEPSEEK_LLM: &[Pass] = &[
    NEWLINE,
    Parts(&[r"\s?[", DEEPSEEK_LETTERS, "]+"]),
    Regex("\\s?[!-/:-~\u{FF01}-\u{FF0F}\u{FF1A}-\u{FF5E}\u{2018}-\u{201F}\u{3001}-\u{3002}]+"),
    Regex(r"\s+$"),
    DEEPSEEK_CJK,
    Regex(r"\p{N}+"),
];

/// Groups digits in threes from the right. The first group stays with the text before it.
const THOUSANDS: Pass = After(r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))");

const WORD_AFTER_SYMBOL: &str = r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+";
// b9222 does not count `~` as a symbol.
const DEEPSEEK_WORDS: Pass = Changed(
    &Parts(&[
        r"[!-/:-@\[-`{-~][A-Za-z]+|(?:~|[^\r\n\p{L}\p{P}\p{S}])?[\p{L}\p{M}]+| ?[\p{P}\p{S}&&[^~]]+[\r\n]*",
        SPACES,
    ]),
    &Parts(&[WORD_AFTER_SYMBOL, r"| ?[\p{P}\p{S}]+[\r\n]*", SPACES]),
);
const DEEPSEEK_V3: &[Pass] = &[UP_TO_THREE_DIGITS, HAN_AND_KANA, DEEPSEEK_WORDS];

/// The range that starts at U+8C48 is copied from llama.cpp, where U+F900 was probably meant.
const AFMOE_SCRIPTS: &str = "[\u{4E00}-\u{9FFF}\u{3400}-\u{4DBF}\u{8C48}-\u{FAFF}\u{3040}-\u{30FF}\u{FF65}-\u{FF9F}\
    \u{2F00}-\u{2FDF}\u{E40}-\u{EFF}\u{1780}-\u{17FF}\u{1000}-\u{109F}\u{AA60}-\u{AA7F}\u{A9E0}-\u{A9FF}\
    \u{AC00}-\u{D7AF}\u{1100}-\u{11FF}]+";

const YOUTU_SCRIPTS: &str = "[\u{AC00}-\u{D7A3}\u{3131}-\u{318E}]+|[！…“”‘’—：；，\u{3001}-\u{303F}\u{FE30}-\u{FE4F}]+\
    |[\u{3105}-\u{312F}]+|[\u{4E00}-\u{9FA5}\u{3040}-\u{30FF}]+";

const KIMI_HAN: &str = "\u{3400}-\u{4DBF}\u{4E00}-\u{9FFF}\u{F900}-\u{FAFF}\u{20000}-\u{2A6DF}\u{2A700}-\u{2EBEF}\
    \u{2F800}-\u{2FA1F}";
const KIMI: Pass = Parts(&[
    "[",
    KIMI_HAN,
    "]+|",
    LEAD,
    r"[\p{L}&&[^",
    KIMI_HAN,
    "]]+",
    CONTRACTION,
    r"?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*",
    SPACES,
]);

const JAIS2: Pass = Parts(&[
    CONTRACTION,
    "|",
    LEAD,
    r"\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+",
    r"|(?:\s{512}|\s{256}|\s{128}|\s{64}|\s{32}|\s{16}|\s{8}|\s{4}|\s{1,2})(?!\S)|\s",
]);

const CHAMELEON: &[Pass] = &[
    Regex("<sentinel:[0-9]+>"),
    Regex("IMGIMG[A-I]{1,4}Z"),
    Regex(r"[\t\n]| {4}| {2}"),
    EACH_DIGIT,
    Regex(r"[\p{P}!-/:-@\[-`{-~]"),
    GPT2,
];

/// A family of names that split text the same way.
struct Pre {
    names: &'static str,
    passes: &'static [Pass],
}

const FAMILIES: &[Pre] = &[
    Pre { names: "default", passes: &[Regex(r"[\p{P}$+<=>^~|]+"), GPT2, Regex(r"\p{N}+"), THREE_DIGITS] },
    Pre {
        names: "gpt-2 phi-2 mpt olmo jais trillion granite-docling jina-es jina-de jina-v2-es jina-v2-de jina-v1-en \
            jina-v2-code roberta-bpe gigachat a.x-4.0 mellum modern-bert exaone4",
        passes: &[GPT2],
    },
    Pre {
        names: "llama3 llama-v3 llama-bpe falcon3 falcon-h1 midm-2.0 lfm2 jina-v5-nano dbrx smaug-bpe glm4 glm5 \
            chatglm-bpe",
        passes: &[LLAMA3],
    },
    Pre {
        names: "qwen2 deepseek-r1-qwen kormo f2llmv2 megrez stablelm2 hunyuan solar-open grok-2 domyn-edge",
        passes: &[QWEN2],
    },
    Pre { names: "bailingmoe bailingmoe2 llada-moe", passes: &[QWEN2] },
    Pre {
        names: "qwen35",
        passes: &[Parts(&[CONTRACTION, "|", LEAD, r"[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*", SPACES])],
    },
    Pre { names: "starcoder refact smollm command-r codeshell exaone minerva-7b mellum2", passes: &[EACH_DIGIT, GPT2] },
    Pre { names: "falcon", passes: &[Regex(r"[\p{P}$+<=>^~|`]+"), GPT2, THREE_DIGITS] },
    Pre { names: "deepseek-llm", passes: DEEPSEEK_LLM },
    Pre {
        names: "deepseek-coder",
        passes: &[NEWLINE, Regex(r"\s?\p{L}+"), Regex(r"\s?\p{P}+"), DEEPSEEK_CJK, EACH_DIGIT],
    },
    Pre { names: "deepseek-v3 hunyuan-dense joyai-llm hy_v4", passes: DEEPSEEK_V3 },
    Pre { names: "tekken pixtral nemotron-3.5-embed", passes: &[TEKKEN] },
    Pre { names: "gpt-4o llama4 kanana2 minimax-m2 talkie inkling2 granite-embed-multi-97m", passes: &[GPT_4O] },
    Pre {
        names: "seed-coder",
        passes: &[Parts(&[CONTRACTION, "|", LEAD, r"\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+", SPACES])],
    },
    Pre {
        names: "exaone-moe",
        passes: &[Parts(&[
            CONTRACTION,
            "|",
            LEAD,
            r"(?:\p{L}\p{M}*(?: \p{L}\p{M}*)*)+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]?",
            SPACES,
        ])],
    },
    Pre { names: "poro-chat bloom gpt3-finnish", passes: &[BLOOM] },
    Pre { names: "viking", passes: &[BLOOM, EACH_DIGIT] },
    Pre { names: "afmoe", passes: &[THOUSANDS, Regex(AFMOE_SCRIPTS), DEEPSEEK_WORDS] },
    Pre {
        names: "tiny_aya cohere2moe",
        passes: &[THOUSANDS, Parts(&[LEAD, CASELESS_WORD, CONTRACTION, r"?|\p{N}{1,3}", SYMBOLS_AND_SLASH, SPACES])],
    },
    Pre {
        names: "youtu",
        passes: &[
            Regex(YOUTU_SCRIPTS),
            Parts(&[LEAD, CASELESS_WORD, CONTRACTION, r"?|\p{N}", SYMBOLS_AND_SLASH, SPACES]),
        ],
    },
    Pre { names: "superbpe", passes: &[Regex(r"\p{N}+"), Regex("(?=(?:[0-9]{3})+(?![0-9]))")] },
    Pre { names: "kimi-k2", passes: &[KIMI] },
    Pre { names: "jais-2", passes: &[JAIS2] },
    Pre { names: "chameleon", passes: CHAMELEON },
    Pre { names: "gemma4 sarvam-moe granite-embed-multi-311m domyn-small", passes: &[LINES] },
    Pre { names: "mmbert", passes: &[LINES, Before("▁")] },
    Pre { names: "laguna", passes: &[LINES, QWEN2] },
    Pre { names: "ufakzeka", passes: &[Parts(&[LEAD, r"\p{L}+|\p{N}", SYMBOLS, SPACES])] },
    Pre {
        names: "minicpm5",
        passes: &[UP_TO_THREE_DIGITS, Parts(&[CONTRACTION, "|", LEAD, r"\p{L}+|\p{N}+", SYMBOLS, SPACES])],
    },
    Pre {
        names: "k2-horizon",
        passes: &[Parts(&[CONTRACTION, "|", LEAD, "[\\p{L}\\p{M}\u{200C}\u{200D}]+", r"|\p{N}{1,3}", SYMBOLS, SPACES])],
    },
    Pre {
        names: "flint",
        passes: &[
            UP_TO_THREE_DIGITS,
            HAN_AND_KANA,
            Parts(&[LEAD, CASELESS_WORD, CONTRACTION, r"?| ?[\p{P}\p{S}]+[\r\n]*", SPACES]),
        ],
    },
    Pre {
        names: "spark2_5",
        passes: &[
            UP_TO_THREE_DIGITS,
            HAN_AND_KANA,
            Parts(&[WORD_AFTER_SYMBOL, r"| ?[\p{P}\p{S}]+|[\r\n]|\s+(?!\S)|\s+"]),
            EACH_DIGIT,
        ],
    },
    Pre {
        names: "tekken-num3",
        passes: &[Parts(&[
            LEAD,
            ASCII_CASED_WORD_WITH_MARKS,
            r"|\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))|\p{N}{1,2}",
            SYMBOLS_AND_SLASH,
            SPACES,
        ])],
    },
    Pre { names: "zonos3", passes: &[Regex(r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]{2,}[\r\n/]*| +(?!\S)")] },
    Pre { names: "soprano", passes: &[EACH_DIGIT, Regex(r"\s+|[\p{L}\p{N}_]+|[^\p{L}\p{N}_\s]+")] },
    Pre { names: "whitespace", passes: &[Regex(r"\S+")] },
];

/// These skip merging when a whole piece is in the vocabulary, and add BOS by default.
const WHOLE_PIECE_AND_BOS: &str = "llama3 llama-v3 llama-bpe falcon3 falcon-h1 pixtral midm-2.0 lfm2 jina-v5-nano tekken tekken-num3 \
    nemotron-3.5-embed";
const WHOLE_PIECE: &str = "youtu glm4 glm5 minicpm5 inkling2 granite-embed-multi-97m";

/// These were added after b9222, or their splits have changed since.
const LATER: &str = "pixtral nemotron-3.5-embed talkie inkling2 granite-embed-multi-97m hy_v4";

/// These decode without tidying the spaces before punctuation.
const KEEPS_SPACES: &str = "deepseek-llm deepseek-coder deepseek-v3 sarvam-moe command-r qwen2 deepseek-r1-qwen \
    kormo f2llmv2 qwen35 poro-chat viking tekken smollm gpt-4o llama4 kanana2 trillion granite-docling bailingmoe \
    bailingmoe2 llada-moe seed-coder hunyuan hunyuan-dense joyai-llm grok-2 minimax-m2 solar-open afmoe tiny_aya \
    youtu superbpe kimi-k2 chameleon cohere2moe domyn-edge flint glm5 granite-embed-multi-311m \
    granite-embed-multi-97m hy_v4 inkling2 k2-horizon laguna mellum2 minicpm5 pixtral spark2_5 talkie tekken-num3 \
    ufakzeka zonos3";

fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

pub(super) fn takes_whole_pieces(name: &str) -> bool {
    lists(WHOLE_PIECE_AND_BOS, name) || lists(WHOLE_PIECE, name)
}

pub(super) fn adds_bos(name: &str) -> bool {
    lists(WHOLE_PIECE_AND_BOS, name) || name == "chameleon"
}

pub(super) fn cleans_spaces(name: &str) -> bool {
    !lists(KEEPS_SPACES, name)
}

/// Whether merges run over characters with `▁` for a space.
pub(super) fn marks_spaces(name: &str) -> bool {
    lists("gemma4 sarvam-moe granite-embed-multi-311m domyn-small mmbert", name)
}

pub(super) fn is_byte_level(name: &str) -> bool {
    !marks_spaces(name) && !lists("soprano whitespace", name)
}

/// These always add BOS.
pub(super) fn is_gemma4(name: &str) -> bool {
    lists("gemma4 granite-embed-multi-311m", name)
}

pub(super) fn normalizers(name: &str) -> Result<Vec<Normalizer>> {
    let replace = |pattern: &str, with: &str| -> Result<_> {
        Ok(Normalizer::Replace { matcher: Matcher::regex(pattern, Dialect::LlamaCpp)?, with: with.into() })
    };
    Ok(match name {
        "soprano" => vec![replace(r"\s+", " ")?, Normalizer::Lowercase],
        "nemotron-3.5-embed" => vec![replace("(?<=[\\[<])\u{200C}", "")?],
        // Each line starts with the marker.
        "mmbert" => vec![Normalizer::replace_spaces(SPACE_MARKER), replace(r"(?<![^\n])(?=[^\n▁])", "▁")?],
        _ => marks_spaces(name).then(|| Normalizer::replace_spaces(SPACE_MARKER)).into_iter().collect(),
    })
}

/// The successive splits of `name`, if it is known.
pub(super) fn splitters(name: &str, release: Release) -> Result<Option<Vec<Splitter>>> {
    let Some(family) = FAMILIES.iter().find(|family| lists(family.names, name)) else { return Ok(None) };
    let release = if lists(LATER, name) { Release::Later } else { release };
    Ok(Some(family.passes.iter().map(|pass| pass.splitter(release)).collect::<Result<_>>()?))
}

/// Whether later releases split text differently from b9222 for this name.
pub(super) fn has_changed(name: &str) -> bool {
    let mut passes = FAMILIES.iter().filter(|family| lists(family.names, name)).flat_map(|family| family.passes);
    !lists(LATER, name) && passes.any(|pass| matches!(pass, Changed(..)))
}

impl Pass {
    fn splitter(&self, release: Release) -> Result<Splitter> {
        let split = |source: &str, behavior| {
            Ok(Splitter::Split { matcher: Matcher::regex(source, Dialect::LlamaCpp)?, behavior, invert: false })
        };
        match *self {
            Scanner(known) => Ok(Splitter::isolating(Matcher::Known(known))),
            Regex(source) => split(source, Behavior::Isolated),
            Parts(parts) => split(&parts.concat(), Behavior::Isolated),
            After(source) => split(source, Behavior::MergedWithPrevious),
            Before(source) => split(source, Behavior::MergedWithNext),
            Changed(older, newer) => if release == Release::B9222 { older } else { newer }.splitter(release),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_family_compiles_and_every_flag_names_a_family() {
        let first_names = FAMILIES.iter().filter_map(|family| family.names.split(' ').next());
        let stages =
            first_names.flat_map(|name| [Release::B9222, Release::Later].map(|release| splitters(name, release)));
        assert!(stages.into_iter().all(|stages| stages.is_ok_and(|stages| stages.is_some())));
        for name in [WHOLE_PIECE_AND_BOS, WHOLE_PIECE, LATER, KEEPS_SPACES].into_iter().flat_map(str::split_whitespace)
        {
            assert!(FAMILIES.iter().any(|family| lists(family.names, name)), "{name}");
        }
    }
}
