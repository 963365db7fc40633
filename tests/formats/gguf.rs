use crate::support::*;
use mergewalk::{Options, chat::InProcess, check::check, load::Loader};

/// Encoded metadata entries.
pub struct Gguf(Vec<Vec<u8>>);

fn string(text: &str) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}

impl Gguf {
    fn entry(mut self, key: &str, value_type: u32, value: &[u8]) -> Self {
        let key = if key.contains('.') { key.to_owned() } else { format!("tokenizer.ggml.{key}") };
        self.0.push([&string(&key), &value_type.to_le_bytes()[..], value].concat());
        self
    }

    pub fn text(self, key: &str, text: &str) -> Self {
        self.entry(key, 8, &string(text))
    }

    pub fn id(self, key: &str, id: u32) -> Self {
        self.entry(key, 4, &id.to_le_bytes())
    }

    pub fn array(self, key: &str, item_type: u32, items: impl Iterator<Item = Vec<u8>>) -> Self {
        let items: Vec<_> = items.collect();
        self.entry(
            key,
            9,
            &[&item_type.to_le_bytes()[..], &(items.len() as u64).to_le_bytes(), &items.concat()].concat(),
        )
    }

    pub fn merges(self, merges: &[&str]) -> Self {
        self.array("merges", 8, merges.iter().map(|merge| string(merge)))
    }

    /// `<unk>`, `<s>`, `</s>` and the user-defined `<x>`, then `tokens`.
    pub fn new(model: &str, tokens: &[&str]) -> Self {
        let types =
            [2, 3, 3, 4].into_iter().chain(tokens.iter().map(|token| if token.starts_with("<0x") { 6 } else { 1 }));
        Gguf(Vec::new())
            .text("model", model)
            .array("tokens", 8, ["<unk>", "<s>", "</s>", "<x>"].iter().chain(tokens).map(|token| string(token)))
            .array("token_type", 5, types.map(|token_type: i32| token_type.to_le_bytes().into()))
    }

    pub fn bytes(self) -> Vec<u8> {
        [b"GGUF\x03\0\0\0", &[0; 8], &(self.0.len() as u64).to_le_bytes(), &self.0.concat()[..]].concat()
    }
}

pub fn byte_bpe(pre: &str) -> Gguf {
    let alphabet = byte_alphabet();
    let tokens: Vec<_> = alphabet.iter().map(String::as_str).chain(["ab", "abc"]).collect();
    Gguf::new("gpt2", &tokens).text("pre", pre).merges(&["a b"]).id("bos_token_id", 1)
}

pub fn scored(model: &str) -> Gguf {
    let tokens = ["ab", "▁ab", "▁", "a", "b", "c", "▁.", "<0x78>"];
    let scores = (0..12_u8).map(|id| (-f32::from(id)).to_le_bytes().into());
    let ids = [("unknown", 0), ("bos", 1), ("eos", 2), ("seperator", 2)];
    let file = Gguf::new(model, &tokens).array("scores", 6, scores);
    ids.into_iter().fold(file, |file, (role, id)| file.id(&format!("{role}_token_id"), id))
}

#[test]
fn each_scored_model_has_its_own_rules() {
    assert_eq!(tokens(&open(scored("llama").bytes()), templated("abx</s>c")), "<s>|▁ab|<0x78>|</s>|▁|c");
    assert_eq!(tokens(&open(scored("t5").bytes()), templated("ab abyy")), "ab|▁ab|<unk>|</s>");
    assert_eq!(tokens(&open(scored("bert").bytes()), templated("ÁBc. y")), "<s>|▁ab|c|▁.|<unk>|</s>");
}

#[test]
fn gemma4_merges_characters_and_tidies_decoded_spaces() {
    let file = Gguf::new("gemma4", &["▁", "a", "▁a", ".", "\n", "\n\n"]).merges(&["▁ a"]).id("bos_token_id", 1);
    let tokenizer = open(file.bytes());
    assert_eq!(tokens(&tokenizer, templated("a a\n\n")), "<s>|a|▁a|\n\n");
    assert_eq!(tokenizer.decode(&ids(&tokenizer, "a a .")).unwrap(), "a a.");
}

#[test]
fn the_pre_name_chooses_the_splits() {
    for (pre, text, expected) in [
        ("gpt-2", "a 12345", "a| 12345"),
        ("llama-bpe", "a 12345", "a| |123|45"),
        ("qwen2", "a 12", "a| |1|2"),
        ("falcon", "a.12345", "a|.|123|45"),
        ("gpt-4o", "aB's éÉ", "a|B's| éÉ"),
        ("deepseek-v3", "a中.b", "a|中|.b"),
        ("tiny_aya", "aB 12345", "aB| |12|345"),
        ("afmoe", "a 12345中b", "a| |12|345|中|b"),
        ("superbpe", "a b1234", "a b|1|234"),
        ("kimi-k2", "a's 中文b", "a's| |中文|b"),
        ("youtu", "a한中12", "a|한|中|1|2"),
        ("jais-2", "       a", "    |  | a"),
        ("chameleon", "a  b12", "a|  |b|1|2"),
    ] {
        assert_eq!(pieces(&open(byte_bpe(pre).bytes()), text), expected, "{pre}");
    }
}

#[test]
fn the_pre_name_also_sets_bos_and_the_whole_word_shortcut() {
    let names = ["llama-bpe", "dbrx", "youtu", "chameleon"];
    let encoded = names.map(|pre| tokens(&open(byte_bpe(pre).bytes()), templated("abc")));
    assert_eq!(encoded, ["<s>|abc", "ab|c", "abc", "<s>|ab|c"]);
}

#[test]
fn an_unknown_pre_name_needs_a_pattern() {
    let file = byte_bpe("brand-new").bytes();
    assert_refused(try_open(&file), "`brand-new` is not known; give the split pattern with --pattern");
    assert_eq!(pieces(&Loader::new().pattern(Some("qwen2")).open_bytes("test", &file).unwrap(), "12"), "1|2");
}

#[test]
fn user_defined_tokens_always_match_and_phi3_strips_after_them() {
    let plain = Options::default().parse_special(false);
    assert_eq!(tokens(&open(byte_bpe("gpt-2").bytes()), plain.input("<x> <s>")), "<x>|Ġ|<|s|>");
    assert_eq!(tokens(&open(byte_bpe("gpt-2").text("general.name", "Phi-3").bytes()), "<x> a"), "<x>|a");
}

#[test]
#[cfg(unix)]
fn only_the_header_of_a_40_gb_model_is_read() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    std::io::Write::write_all(&mut file, &scored("llama").bytes()).unwrap();
    file.as_file().set_len(40 << 30).unwrap();
    assert_eq!(tokens(&Loader::new().open_path(file.path()).unwrap(), "ab"), "▁ab");
}

#[test]
fn a_length_beyond_the_file_is_refused_before_it_is_allocated() {
    let huge = (1_u64 << 60).to_le_bytes();
    assert_refused(try_open(scored("llama").entry("name", 8, &huge).bytes()), "cut short");
    assert_refused(
        try_open(scored("llama").entry("list", 9, &[&[8, 0, 0, 0], &huge[..]].concat()).bytes()),
        "cut short",
    );
}

#[test]
fn other_models_are_refused_by_name() {
    assert_refused(try_open(scored("rwkv").bytes()), "`rwkv` is not supported");
    assert_refused(try_open(Gguf(Vec::new()).bytes()), "has no tokenizer");
}

#[test]
fn later_names_split_as_their_source_says() {
    let split = |pre, text| pieces(&open(byte_bpe(pre).bytes()), text);
    assert_eq!(split("tekken-num3", "1234567"), "1|234|567");
    assert_eq!(split("ufakzeka", "it'sa"), "it|'sa");
    assert_eq!(split("laguna", "a.\n\nb"), "a|.|\n\n|b");
    assert_eq!(
        [split("pixtral", "e\u{301}aB12"), split("tekken", "e\u{301}aB12")],
        ["e\u{301}a|B|1|2", "e|\u{301}a|B|1|2"]
    );
    assert_eq!([split("hy_v4", "~é"), split("deepseek-v3", "~é")], ["~|é", "~é"]);
    assert_eq!(
        [tokens(&open(byte_bpe("glm4").bytes()), "abc"), tokens(&open(byte_bpe("chatglm-bpe").bytes()), "abc")],
        ["abc", "ab|c"]
    );
    let marked = |pre| Gguf::new("gpt2", &["▁", "a", "\n"]).text("pre", pre).merges(&[]);
    assert_eq!(pieces(&open(marked("mmbert").bytes()), "a a\na"), "▁a|▁a|\n|▁a");
    let first = marked("domyn-small").text("tokenizer.ggml.metaspace.prepend_scheme", "first");
    assert_eq!(tokens(&open(first.bytes()), "a<x>a"), "▁|a|<x>|a");
}

#[test]
fn a_name_whose_splits_changed_after_b9222_is_reported() {
    let kinds =
        |pre| Vec::from_iter(check(&open(byte_bpe(pre).bytes()), &InProcess).findings.iter().map(|found| found.kind));
    assert_eq!(kinds("llama-bpe"), []);
    let alphabet = byte_alphabet();
    let tokens: Vec<_> = alphabet.iter().map(String::as_str).chain(["eÌ"]).collect();
    let tokenizer = open(Gguf::new("gpt2", &tokens).text("pre", "gpt-4o").merges(&["e Ì"]).bytes());
    assert_eq!(check(&tokenizer, &InProcess).findings[0].example.as_ref().unwrap().text, "e\u{301}");
}

#[test]
fn a_cased_wordpiece_follows_its_normalizer_keys() {
    let cased = scored("bert").entry("tokenizer.ggml.normalizer.lowercase", 7, &[0]);
    assert_eq!(tokens(&open(cased.bytes()), "Ab ab"), "<unk>|▁ab");
}

#[test]
fn the_embedding_and_the_stop_ids_are_read_from_the_header() {
    let file = byte_bpe("gpt-2")
        .id("eos_token_id", 0)
        .text("tokenizer.chat_template", "{% for m in messages %}{{ m.content }}</s>{% endfor %}");
    let mut bytes = file.bytes();
    bytes[8] = 1;
    bytes.extend(
        [
            string("token_embd.weight"),
            2_u32.to_le_bytes().into(),
            8_u64.to_le_bytes().into(),
            261_u64.to_le_bytes().into(),
            vec![0; 4 + 8],
        ]
        .concat(),
    );
    let found = check(&open(bytes), &InProcess).findings;
    let found = Vec::from_iter(found.iter().map(|found| (found.kind.name(), found.severity.name(), &found.ids[..])));
    assert_eq!(found, [("id-past-embedding", "error", &[261][..]), ("never-stops", "warning", &[2])]);
}
