//! The supported tokenizer classes, and which one each version of transformers picks.

use crate::{
    load::config::Config,
    pipeline::{Claim, Stage},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// Takes `tokenizer.json` as it is.
    Generic,
    Llama,
    Gemma,
    T5,
    XlmRoberta,
    DebertaV2,
    Albert,
    Marian,
    Gpt2,
    GptNeoX,
    Qwen2,
    Roberta,
    Bert,
    MpNet,
}

use Class::*;

/// Each class with its names, without the suffixes `Tokenizer` and `Fast`.
const NAMES: [(Class, &str); 14] = [
    (Generic, "PreTrained TokenizersBackend PythonBackend"),
    (Llama, "Llama"),
    (Gemma, "Gemma"),
    (T5, "T5 MT5"),
    (XlmRoberta, "XLMRoberta"),
    (DebertaV2, "DebertaV2"),
    (Albert, "Albert"),
    (Marian, "Marian"),
    (Gpt2, "GPT2"),
    (GptNeoX, "GPTNeoX"),
    (Qwen2, "Qwen2"),
    (Roberta, "Roberta Bart Longformer"),
    (Bert, "Bert DistilBert Electra ConvBert MobileBert SqueezeBert"),
    (MpNet, "MPNet"),
];

/// How transformers 5 chooses the class for a model type.
#[derive(Clone, Copy)]
enum InFive {
    /// The class that the files name, or else this one.
    Default(Class),
    /// This class, whatever the files name.
    Always(Class),
}

use InFive::{Always, Default};

/// Model types, with their class in transformers 4 and in 5.
const MODEL_TYPES: &[(Class, InFive, &str)] = &[
    (Albert, Default(Albert), "albert yoso"),
    (Albert, Always(Generic), "nystromformer"),
    (
        Bert,
        Default(Bert),
        "align bark bert blip bros chinese_clip convbert distilbert electra ernie git grounding-dino megatron-bert \
        mobilebert nezha nomic_bert squeezebert vilt visual_bert",
    ),
    (DebertaV2, Default(DebertaV2), "deberta-v2"),
    (
        Gemma,
        Default(Gemma),
        "gemma gemma2 gemma3 gemma3_text gemma3n gemma3n_text recurrent_gemma shieldgemma2 t5gemma",
    ),
    (Generic, Default(Generic), "bitnet bloom falcon gpt_oss helium moonshine smollm3"),
    (
        Generic,
        Always(Generic),
        "arctic chatlm fuyu glm glm4 glm4_moe glm4_moe_lite glm4v glm4v_moe got_ocr2 h2ovl_chat hyperclovax \
        internlm2 internlm3 iquestcoder kimi_k25 kimi_linear mimo_v2_flash minicpm3 minicpmv minimax_m2 ministral3 \
        modernbert modernbert-decoder molmo molmo2 nemotron olmo_hybrid openvla paddleocr_vl phi3_v pixtral smolvlm \
        step3_vl voxtral",
    ),
    (Gpt2, Default(Gpt2), "blip-2 dbrx emu3 gpt2 gpt_neo gptj instructblip opt starcoder2"),
    (Gpt2, Default(Generic), "exaone4 minimax"),
    (Gpt2, Always(Generic), "flex_olmo gpt_bigcode granite granitemoe granitemoehybrid granitemoeshared olmo3"),
    (GptNeoX, Default(GptNeoX), "falcon_mamba gpt_neox mamba mamba2 mpt olmo olmoe rwkv xlstm"),
    (GptNeoX, Always(Generic), "olmo2 stablelm"),
    (Llama, Default(Llama), "idefics idefics2"),
    (
        Llama,
        Default(Generic),
        "arcee chameleon deepseek_v2 deepseek_v3 deepseek_vl diffllama idefics3 janus jetmoe llama llama4 \
        llama4_text llava_next_video llava_onevision mllama paligemma video_llava zamba zamba2",
    ),
    (
        Llama,
        Always(Generic),
        "aria ernie4_5 ernie4_5_moe jamba llava llava_next ministral mistral mistral3 mixtral persimmon phi3 phimoe \
        vipllava",
    ),
    (Marian, Default(Marian), "marian"),
    (MpNet, Default(MpNet), "mpnet"),
    (Qwen2, Always(Qwen2), "qwen2"),
    (
        Qwen2,
        Default(Qwen2),
        "internvl qwen2_5_omni qwen2_5_vl qwen2_audio qwen2_moe qwen2_vl qwen3 qwen3_moe qwen3_next qwen3_omni_moe \
        qwen3_vl qwen3_vl_moe",
    ),
    (
        Roberta,
        Default(Roberta),
        "bart bridgetower clap data2vec-text ibert longformer mega mra roberta roberta-prelayernorm",
    ),
    (T5, Default(T5), "mt5 musicgen musicgen_melody switch_transformers t5"),
    (T5, Default(Generic), "longt5"),
    (T5, Always(Generic), "pix2struct umt5"),
    (XlmRoberta, Default(XlmRoberta), "gte jina_embeddings_v3 xlm-roberta xmod"),
    (XlmRoberta, Always(Generic), "kosmos-2 xlm-roberta-xl"),
];

/// For these model types, transformers 5 always uses a class that mergewalk does not implement.
const UNFOLLOWED_TYPES: &str = "qwen3_5 qwen3_5_moe qwen3_5_moe_text qwen4_exp siglip2";

fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

impl Class {
    /// The class in transformers 4 and in 5. For an unsupported class, the error describes it.
    pub fn of(config: &Config, is_byte_level: bool) -> Result<[Class; 2], Claim<String>> {
        let model_type = config.model_type();
        let is_of_type = |names: &str| model_type.as_ref().is_some_and(|own| lists(names, own.value));
        let by_type = MODEL_TYPES.iter().find(|(.., names)| is_of_type(names));
        let unknown_type = |own: Claim<&str>| own.place.claims(format!("the class for model type `{}`", own.value));
        let named = match (config.class(), model_type.clone()) {
            (_, Some(own)) if is_of_type(UNFOLLOWED_TYPES) => return Err(unknown_type(own)),
            (Some(named), _) => Some(Class::named(named.value).ok_or_else(|| named.place.claims(named.value.into()))?),
            (None, Some(own)) if by_type.is_none() => return Err(unknown_type(own)),
            (None, _) => None,
        };
        let (in_four, in_five) = by_type.map_or((Generic, Default(Generic)), |&(four, five, _)| (four, five));
        let in_five = match (named, in_five) {
            (_, Always(class)) | (None, Default(class)) => class,
            (Some(Llama), _) if is_byte_level => Generic,
            (Some(class), _) => class,
        };
        Ok([named.unwrap_or(in_four), in_five])
    }

    fn named(name: &str) -> Option<Class> {
        let stem = name.trim_end_matches("Fast").trim_end_matches("Tokenizer");
        NAMES.iter().find(|(_, names)| lists(names, stem)).map(|&(class, _)| class)
    }

    pub fn name(self) -> &'static str {
        match self {
            Generic => "the generic class",
            Llama => "LlamaTokenizer",
            Gemma => "GemmaTokenizer",
            T5 => "T5Tokenizer",
            XlmRoberta => "XLMRobertaTokenizer",
            DebertaV2 => "DebertaV2Tokenizer",
            Albert => "AlbertTokenizer",
            Marian => "MarianTokenizer",
            Gpt2 => "GPT2Tokenizer",
            GptNeoX => "GPTNeoXTokenizer",
            Qwen2 => "Qwen2Tokenizer",
            Roberta => "RobertaTokenizer",
            Bert => "BertTokenizer",
            MpNet => "MPNetTokenizer",
        }
    }

    pub fn default_tokens(self) -> Vec<(&'static str, &'static str)> {
        const ROLES: [&str; 7] =
            ["bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"];
        let tokens = match self {
            Generic => "",
            Llama => "<s> </s> <unk>",
            Gemma => "<bos> <eos> <unk> - <pad>",
            T5 | Marian => "- </s> <unk> - <pad>",
            XlmRoberta | Roberta => "<s> </s> <unk> </s> <pad> <s> <mask>",
            DebertaV2 => "[CLS] [SEP] [UNK] [SEP] [PAD] [CLS] [MASK]",
            Albert => "[CLS] [SEP] <unk> [SEP] <pad> [CLS] [MASK]",
            Gpt2 | GptNeoX => "<|endoftext|> <|endoftext|> <|endoftext|>",
            Qwen2 => "- <|endoftext|> <|endoftext|> - <|endoftext|>",
            Bert => "- - [UNK] [SEP] [PAD] [CLS] [MASK]",
            MpNet => "<s> </s> [UNK] </s> <pad> <s> <mask>",
        };
        ROLES.into_iter().zip(tokens.split_whitespace()).filter(|&(_, token)| token != "-").collect()
    }

    /// The settings that it reads, each with its stage.
    pub fn settings(self) -> &'static [(Stage, &'static str)] {
        const PREFIX: (Stage, &str) = (Stage::Split, "add_prefix_space");
        const LEGACY: (Stage, &str) = (Stage::Split, "legacy");
        const LOWER: (Stage, &str) = (Stage::Normalize, "do_lower_case");
        const BOS: (Stage, &str) = (Stage::Template, "add_bos_token");
        const EOS: (Stage, &str) = (Stage::Template, "add_eos_token");
        match self {
            Generic | Marian | Qwen2 => &[],
            Llama => &[PREFIX, LEGACY, BOS, EOS],
            Gemma => &[BOS, EOS],
            T5 => &[(Stage::AddedTokens, "extra_ids"), PREFIX, LEGACY],
            DebertaV2 => &[LOWER, (Stage::Split, "split_by_punct")],
            Albert => &[LOWER, (Stage::Normalize, "keep_accents")],
            XlmRoberta | Gpt2 | Roberta => &[PREFIX],
            GptNeoX => &[PREFIX, BOS, EOS],
            Bert | MpNet => &[LOWER, (Stage::Normalize, "strip_accents"), (Stage::Normalize, "tokenize_chinese_chars")],
        }
    }
}
